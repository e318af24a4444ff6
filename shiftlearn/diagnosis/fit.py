"""Is the fit at fault? Compare it with models that learned from the same rows."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shiftlearn._data import Array
from shiftlearn._data.models import layers
from shiftlearn._data.resampling import Estimate, summarize
from shiftlearn.diagnosis.case import Case, Sample
from shiftlearn.diagnosis.findings import ALPHA, CAUSES, LEVEL, Finding, Findings, Rule
from shiftlearn.diagnosis.held_out import Views, cross_predict
from shiftlearn.diagnosis.reference import leaf_size, reference_model, tree_count
from shiftlearn.evaluation.metrics import as_metric
from shiftlearn.kernels import subsample

NAMES = {"forest": "a standard forest", "linear": "a penalised linear model"}
REFERENCE_ROWS = 40_000  # with more, the model alone learns from them, which can only flatter it


class Fit(NamedTuple):
    findings: Findings
    losses: dict[str, Estimate]
    stale: Estimate | None  # by how much a fresh copy beats the fitted model, if that matters
    reference: dict[str, Any]  # the arguments of the best `reference_model`


def reference_settings(case: Case, kind: str, rows: Sample) -> dict[str, Any]:
    """A reference that weights the classes equally if the model does, as its predictions show."""
    task = "regression" if case.classes is None else "classification"
    settings: dict[str, Any] = dict(kind=kind, task=task)
    if kind == "forest":
        settings["leaf"] = leaf_size(len(case.source))
    if case.classes is not None:
        rates = np.mean(case.source.y[:, None] == case.classes, axis=0)
        outputs = case.predicted(rows).outputs
        if np.mean(outputs.predicted == case.classes[rates.argmin()]) > 1.5 * rates.min():
            settings["class_weight"] = "balanced"
    if aside := [name for name in case.source.X if name not in case.used]:
        settings["drop"] = aside
    return settings


def examine_fit(case: Case, views: Views, source: Sample, rule: Rule) -> Fit:
    """Split the model's excess loss over the better reference in two::

        held-out − reference = (training − reference) + (held-out − training)

    It underfits if the first part is the larger, or is itself above the bar. It overfits if
    the second part is clearly the larger.

    An ensemble of trees fits its training rows closely by design, so the split cannot say why it
    trails a linear model. It faces the forest alone, and so does a loss that needs probabilities.
    """
    ensemble = type(layers(case.model)[-1]).__module__.startswith("sklearn.ensemble")
    kinds = ["forest"] if ensemble or rule.metric.needs == "probabilities" else list(NAMES)
    settings = {kind: reference_settings(case, kind, source) for kind in kinds}
    rivals = {kind: _cross_validate(case, views, settings[kind]) for kind in kinds}
    best = min(
        kinds, key=lambda k: rule.metric.worsening(0, rule.metric(source.y, rivals[k].outputs))
    )

    own, stale = rule.measure(source), None
    means: dict[str, Any] = {
        "training": views.training and rule.measure(views.training),
        "reference": rule.measure(rivals[best]),
        "held-out": rule.measure(views.held_out) if case.as_found else own,
        "source, as it is": rule.measure(views.source) if case.as_found else None,
    }
    if rule.matters(behind := rule.cost(means["held-out"], own)):  # then judge the fresh copies
        source, own, stale = views.held_out, means["held-out"], behind
    findings = judge_fit(means["training"], means["reference"], own, NAMES[best], rule)
    if rule.metric.is_one_sided:  # a reference must not win by its threshold alone
        fair = as_metric("balanced error rate", source.y, case.classes)
        ours, theirs = fair(source.y, source.outputs), fair(source.y, rivals[best].outputs)
        if ours - theirs <= rule.bar:
            evidence = f"On both classes together, {NAMES[best]} is not enough better to matter."
            findings = dict.fromkeys(findings, Finding("not found", evidence))
    losses = {name: summarize(m, LEVEL) for name, m in means.items() if m is not None}
    return Fit(findings, losses, stale, settings[best])


def _cross_validate(case: Case, views: Views, settings: dict[str, Any]) -> Sample:
    source = replace(case.source, given=case.source.X)

    def fit(train: Array) -> Any:
        rows = source.take(subsample(train, REFERENCE_ROWS, case.seed))
        model = reference_model(**settings, trees=tree_count(len(rows)), random_state=case.seed)
        return model.fit(rows.X, rows.y)

    return cross_predict(case, fit, source, views.folds)


def judge_fit(
    training: Array | None, reference: Array, held_out: Array, rival: str, rule: Rule
) -> Findings:
    """The findings on the fit, from the three resampled losses."""
    excess = rule.cost(reference, held_out)
    if excess.value <= rule.bar:
        evidence = f"On held-out rows, {rival} does no better, or not by enough to matter."
        return dict.fromkeys(CAUSES[:2], Finding("not found", evidence, excess))
    if training is None:
        evidence = f"It trails {rival}. Only its training loss could say which way it fails."
        return dict.fromkeys(CAUSES[:2], Finding("unclear", evidence, excess))

    bias, gap = rule.cost(reference, training), rule.cost(training, held_out)
    rigid, verdict = bias.value > min(rule.bar, gap.value), "cause"
    if rule.cost(reference, held_out, 1 - 2 * ALPHA).low <= 0:  # no test has gone before this
        verdict, evidence = "unclear", f"It trails {rival}, but by no more than luck could explain."
    elif rigid:
        evidence = f"Even on its training rows it does worse than {rival} does on new ones."
    elif bias.high > max(0, gap.low):
        verdict = "unclear"
        evidence = f"It trails {rival}, but its training loss does not say which way it fails."
    else:
        evidence = f"It does well on its training rows, yet {rival} beats it on new ones."
    cleared = {
        "underfitting": Finding("not found", "Its training loss is not what holds it back."),
        "overfitting": Finding("not found", "It does about as well on new rows as on its own."),
    }
    fault = "underfitting" if rigid else "overfitting"
    return cleared | {fault: Finding(verdict, evidence, excess)}
