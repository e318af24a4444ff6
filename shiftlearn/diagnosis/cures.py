"""Try each cure on target rows that it has not seen, and keep the one that helps most."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.frozen import FrozenEstimator

from shiftlearn._data import stack_rows
from shiftlearn._data.folds import Folds
from shiftlearn._data.resampling import Estimate
from shiftlearn.concept import RecalibratedClassifier, RecalibratedRegressor
from shiftlearn.covariate.fitting import fit_weighted
from shiftlearn.covariate.ratios import fit_ratio
from shiftlearn.covariate.support import MIN_OVERLAP
from shiftlearn.diagnosis.case import Case, Sample, group_argument
from shiftlearn.diagnosis.changes import Comparison
from shiftlearn.diagnosis.findings import Rule
from shiftlearn.diagnosis.fit import REFERENCE_ROWS, Fit, reference_settings
from shiftlearn.diagnosis.held_out import cross_predict, held_rows, some_folds
from shiftlearn.diagnosis.reference import reference_model, tree_count
from shiftlearn.evaluation.metrics import as_metric
from shiftlearn.evaluation.predictions import Predictions, most_probable
from shiftlearn.label import LabelShiftClassifier

TRAINING_ROWS = 100_000  # of the smaller sample, in the trial; the winner then learns from all rows
TRIAL_ROWS = 2000  # held-out target rows; they measure a gain to within about a point
MAX_HARM = 0.02  # the most error that a chosen cure may add, at the wrong end of its interval


class Trial(NamedTuple):
    gains: dict[str, Estimate]  # the best first
    winner: str | None
    repaired: Any
    notes: list[str]


def weight_the_source(case: Case, ratio: Any = None) -> Any:
    source, target = case.source, case.target
    X, Z, groups = source.X[case.used], target.X[case.used], group_argument(source, target)
    weights = fit_ratio(ratio, X, Z, groups=groups, random_state=case.seed).weights()
    return fit_weighted(case.estimator, source.given, source.y, weights, 1)


def correct_the_class_rates(case: Case) -> Any:
    model = LabelShiftClassifier(case.estimator, check_overlap=False, random_state=case.seed)
    return model.fit(case.source.given, case.source.y, X_target=case.target.given)


def recalibrate(case: Case) -> Any:
    repair = RecalibratedRegressor if case.classes is None else RecalibratedClassifier
    return repair(case.model).fit(case.target.given, case.target.y)


def pool(case: Case) -> Any:
    source, target = case.source, case.target
    X, y = stack_rows(source.given, target.given), np.concatenate([source.y, target.y])
    return clone(case.estimator).fit(X, y)


def standard_model(case: Case, kind: str) -> Any:
    """A reference, fitted to both samples with the same total weight on each.

    It learns from no more rows than the reference did: a forest takes minutes on a million.
    """
    source, target = case.source.at_most(REFERENCE_ROWS), case.target.at_most(REFERENCE_ROWS)
    X, y = stack_rows(source.X, target.X), np.concatenate([source.y, target.y])
    settings = reference_settings(case, kind, source)
    model = reference_model(**settings, trees=tree_count(len(X)), random_state=case.seed)
    sizes = np.array([len(source), len(target)])
    return fit_weighted(model, X, y, np.repeat(1 / sizes, sizes), 1)


def average(case: Case) -> Any:
    """The mean of three cures, whose errors from a few labels partly cancel."""
    parts = [(name, FrozenEstimator(CURES[name](case))) for name in AVERAGED]
    vote = VotingRegressor if case.classes is None else partial(VotingClassifier, voting="soft")
    return vote(parts).fit(case.source.given, case.source.y)  # frozen parts learn nothing from this


WEIGHT, RATES, SOURCE = "weight the source", "correct the class rates", "refit on the source"
WITHOUT_LABELS = WEIGHT, RATES, SOURCE
AVERAGED = RECALIBRATE, REFIT, POOL = "recalibrate", "refit on the target", "pool both samples"
AVERAGE = "average three repairs"
STANDARD = {"forest": "use a standard forest", "linear": "use a linear model"}
CURES: dict[str, Callable[[Case], Any]] = {
    WEIGHT: weight_the_source,
    RATES: correct_the_class_rates,
    SOURCE: lambda case: case.refit(case.source),
    RECALIBRATE: recalibrate,
    REFIT: lambda case: case.refit(case.target),
    POOL: pool,
    AVERAGE: average,
    **{name: partial(standard_model, kind=kind) for kind, name in STANDARD.items()},
}


def applicable(both: Comparison, fit: Fit, misled: bool) -> list[str]:
    """The cures that are worth their fits. Weights need a change of inputs, and an overlap."""
    case, standard = both.case, STANDARD[fit.reference["kind"]]
    if case.estimator is None:
        return [RECALIBRATE, standard]
    weigh = both.inputs_moved and both.overlap >= MIN_OVERLAP and not both.broken
    worth_trying = {
        SOURCE: fit.stale,
        standard: misled or any(found.verdict != "not found" for found in fit.findings.values()),
        WEIGHT: weigh and case.takes_weights,
        RATES: weigh and case.classes is not None and both.labels_moved,
    }
    return [*AVERAGED, *(name for name, worth in worth_trying.items() if worth)]


def try_cures(both: Comparison, names: list[str]) -> Trial:
    """Cross-validate the named cures over the target's rows, against the model as it is."""
    case, notes, tried = _thinned(both.case), [], {}
    folds = some_folds(case.target, case, TRIAL_ROWS)

    @contextmanager
    def attempt(name: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            notes.append(f"We could not {name}: {str(error).splitlines()[0]}")

    for name in names:
        with attempt(name):
            tried[name] = _cross_validate(name, case, folds, both)
    if tried.keys() >= set(AVERAGED) and (mean := _mean([tried[n] for n in AVERAGED], both.case)):
        tried[AVERAGE] = mean
    gains, clear = _rank(case.predicted(case.target.take(held_rows(folds))), tried, both.rule)
    for name in clear:
        with attempt(name):
            return Trial(gains, name, CURES[name](both.case), notes)
    return Trial(gains, None, None, notes)


def _thinned(case: Case) -> Case:
    """The same share of both samples, so that pooling mixes them as it would in full."""
    sides = case.source, case.target
    share = TRAINING_ROWS / min(map(len, sides))
    source, target = (side.at_most(round(share * len(side))) for side in sides)
    return replace(case, source=source, target=target)


def _cross_validate(name: str, case: Case, folds: Folds, both: Comparison) -> Sample:
    cure, target = CURES[name], case.target
    if name == WEIGHT and not case.prose:  # the ratio of these columns is known already
        cure = partial(weight_the_source, ratio=both.ratio.estimator)
    if name in WITHOUT_LABELS:
        return case.ask(cure(case), target.take(held_rows(folds)))
    rows = replace(target, given=target.X) if name in STANDARD.values() else target
    return cross_predict(case, lambda t: cure(replace(case, target=target.take(t))), rows, folds)


def _mean(parts: list[Sample], case: Case) -> Sample | None:
    """What `average` would say, without new fits. Its parts must know the same classes."""
    if case.classes is None:
        return replace(
            parts[0], outputs=Predictions(np.mean([p.outputs.predicted for p in parts], 0))
        )
    if set(pd.unique(case.target.y)) != set(case.classes):
        return None
    chances = np.mean([part.outputs.probabilities for part in parts], axis=0)
    return replace(parts[0], outputs=most_probable(chances, case.classes))


def _rank(
    rows: Sample, tried: dict[str, Sample], rule: Rule
) -> tuple[dict[str, Estimate], list[str]]:
    """Each cure's gain, and the cures whose gain is beyond noise. Both have the best first.

    A few hundred labels measure a change in the error rate poorly, since most rows keep their
    class. The Brier score hears from every row, so it has an equal say. It also rewards a cure that
    merely tempers the probabilities, so the error rate must still rule out any real harm.
    """

    def gains_by(rule: Rule) -> dict[str, Estimate]:
        before = rule.measure(rows)
        return {name: rule.cost(rule.measure(new), before) for name, new in tried.items()}

    gains = steadier = gains_by(rule)
    probable = all(part.outputs.probabilities is not None for part in [rows, *tried.values()])
    if probable and RECALIBRATE in tried and rule.metric.name in ("error rate", "accuracy"):
        brier = as_metric("neg_brier_score", rows.y, rule.metric.classes)
        steadier = gains_by(replace(rule, metric=brier))
    safe = [name for name, gain in gains.items() if gain.value > 0 and gain.low > -MAX_HARM]
    clear = [name for name in safe if max(gains[name].low, steadier[name].low) > 0]
    clear.sort(key=lambda name: -gains[name].value - steadier[name].value)
    return dict(sorted(gains.items(), key=lambda item: -item[1].value)), clear
