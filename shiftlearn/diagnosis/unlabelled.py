"""Without the target's labels: what its inputs suggest, and an estimate of its loss."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shiftlearn._data import Array
from shiftlearn._data.resampling import Estimate, summarize
from shiftlearn.covariate import effective_sample_size
from shiftlearn.covariate.fitting import fit_weighted
from shiftlearn.diagnosis.case import Sample
from shiftlearn.diagnosis.changes import (
    ACCOUNTED_FOR,
    FULL_OVERLAP,
    GOOD_OVERLAP,
    SOME_OVERLAP,
    Comparison,
)
from shiftlearn.diagnosis.findings import ALPHA, CONCEPT, COVARIATE, LABEL, LEVEL, Finding, Findings
from shiftlearn.diagnosis.held_out import cross_predict
from shiftlearn.diagnosis.report import Diagnosis
from shiftlearn.evaluation import estimate_risk
from shiftlearn.evaluation.predictions import most_probable
from shiftlearn.label import adjust_posteriors, calibrate

FEWEST_ROWS = 30  # the effective size that an estimate needs
ASSUMPTION = "The estimate of the target's loss holds only if there is no concept shift."
Account = tuple[Findings, Estimate | None]  # with the target's loss, if it can be estimated


def examine_unlabelled(report: Diagnosis, both: Comparison, rates: pd.DataFrame) -> Diagnosis:
    found = dict.fromkeys([COVARIATE, LABEL], both.unchanged)
    found[CONCEPT] = Finding("unknown", "Only target labels can show it, and there are none.")
    before, shifts = summarize(both.source_loss, LEVEL), dict[str, Finding]()
    if not both.inputs_moved:
        loss = None if both.broken else before
    elif objection := _against_label_shift(both):
        found[LABEL] = objection
        shifts, loss = _covariate_shift(both)
    else:
        shifts, loss = _label_shift(both, rates)
    margin = (before.high - before.low) / 2
    needed = len(both.source) * (margin / (both.rule.bar or 1)) ** 2  # a margin falls as 1/√n
    return replace(
        report,
        findings=report.findings | found | shifts,
        losses=report.losses | ({"estimated target": loss} if loss else {}),
        notes=report.notes + [ASSUMPTION] * bool(loss),
        class_rates=rates[["source", "target"]] if LABEL in shifts and not both.broken else None,
        labels_needed=50 * max(1, int(np.ceil(needed / 50))),
    )


def _against_label_shift(both: Comparison) -> Finding | None:
    if both.case.classes is None:
        return Finding("unknown", "With a numeric label, only target labels can show it.")
    if both.overlap < SOME_OVERLAP:
        return Finding("unknown", "Class rates cannot be read from such unlike inputs.")
    if both.mixture.pvalue < ALPHA:
        return Finding("not found", "No mixture of the source's classes gives such inputs.")
    return None


def _label_shift(both: Comparison, rates: pd.DataFrame) -> Account:
    text = "The inputs moved just as they would if only the class rates had changed."
    found = {COVARIATE: ACCOUNTED_FOR}
    if both.broken:
        return found | {LABEL: Finding("unclear", f"{text} The faults hide its cost.")}, None
    weights, loss = _at_new_rates(both, rates)
    rise = both.rule.cost(both.source_loss, loss)
    cured = None if both.rule.matters(rise) else _corrected_for_rates(both, weights)
    return found | {LABEL: _priced(both, rise, text, cured, weights)}, summarize(loss, LEVEL)


def _covariate_shift(both: Comparison) -> Account:
    rule, ratio, weights = both.rule, both.ratio, both.ratio.weights()
    size = effective_sample_size(weights)
    if both.overlap < GOOD_OVERLAP or size < FEWEST_ROWS:
        return {COVARIATE: Finding("cause", f"{both.outside} Its loss cannot be estimated.")}, None
    text = f"The inputs moved. Weighted to match, the source is worth {size:,.0f} rows."
    if both.broken:
        return {COVARIATE: rule.judge(both.weighted_rise(), text)}, None
    data, outputs = (
        (ratio.X_source, both.source.y, ratio.X_target),
        (both.source.outputs, both.target.outputs),
    )
    risk = estimate_risk(None, *data, rule.metric, level=LEVEL, predictions=outputs, **both.options)
    value, *ends = rule.metric.worsening(0, np.array(risk.change)).tolist()
    rise = Estimate(value, *sorted(ends))
    cured = None if rule.matters(rise) else _fitted_with_weights(both, weights)
    found = _priced(both, rise, text, cured, weights)
    if both.overlap < FULL_OVERLAP:
        found = found.unsettled(f"{both.outside} Its loss there is a guess.")
    return both.with_class_rates(found), Estimate(risk.estimate, risk.low, risk.high)


def _priced(both: Comparison, rise: Estimate, text: str, cured: Sample | None, w: Array) -> Finding:
    """A shift costs its rise in loss, or what a cure wins on the source, weighted as the target."""
    rule = both.rule
    gain = cured and rule.cost(rule.measure(cured, w), rule.measure(both.source, w))
    if gain and rule.matters(gain):
        return rule.judge(gain, f"{text} The cost is what a cure should win back.")
    return rule.judge(rise, text)


def _at_new_rates(both: Comparison, rates: pd.DataFrame) -> tuple[Array, Array]:
    """Each row's class weight, and the resamples of the weighted loss.

    The rates are estimates, so the resamples are shared between the kindest and the harshest
    rates within a standard error.
    """
    source, rule, y = both.source, both.rule, both.source.y

    def weights(target: pd.Series) -> Array:
        return (target / rates["source"]).reindex(y).to_numpy()

    w = weights(rates["target"])
    loss = rule.measure(source, w)
    doubled = np.array([rule.metric(y, source.outputs, w * (1 + (y == c))) for c in rates.index])
    for start, raised in (1, doubled > loss[0]), (2, doubled <= loss[0]):
        extreme = weights(rates["high"].where(raised, rates["low"]))
        loss[start::2] = rule.measure(source, extreme)[start::2]
    return w, loss


def _corrected_for_rates(both: Comparison, weights: Array) -> Sample | None:
    """The source's predictions, calibrated and moved to the new class rates."""
    classes = both.case.classes
    codes = np.searchsorted(classes, both.source.y)
    counts = np.bincount(codes, minlength=len(classes))
    if counts.min() < 2 or not both.rule.metric.per_row:
        return None
    chances, by_class = both.source.outputs.chances(classes), np.bincount(codes, weights) / counts
    chances = adjust_posteriors(calibrate(codes, chances)(chances), by_class + 1e-3)
    return replace(both.source, outputs=most_probable(chances, classes))


def _fitted_with_weights(both: Comparison, weights: Array) -> Sample | None:
    """Each half of the source, as a weighted fit to the other half predicts it."""
    case, rows = both.case, both.source

    def fit(train: Array) -> Any:
        half = rows.take(train)
        return fit_weighted(case.estimator, half.given, half.y, weights[train], 1)

    return cross_predict(case, fit, rows, case.folds(rows, 2)) if case.takes_weights else None
