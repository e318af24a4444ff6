"""Estimate a fitted model's loss on a target that has no labels."""

from dataclasses import dataclass
from textwrap import fill
from typing import Any

import numpy as np

from shiftlearn._data import Array, Seed, Table, check_range, integer_seed
from shiftlearn._data.dependence import PairDependence, find_pair_dependence
from shiftlearn._data.encoder import encode
from shiftlearn._data.folds import make_folds
from shiftlearn._data.resampling import Estimate, exact_margin, mean_interval
from shiftlearn.covariate import effective_sample_size, overlap
from shiftlearn.covariate.ratios import fit_ratio
from shiftlearn.covariate.support import MIN_OVERLAP
from shiftlearn.evaluation.cross_fitting import cross_fit
from shiftlearn.evaluation.label_models import ClassModel, NumberModel
from shiftlearn.evaluation.metrics import Metric, as_metric
from shiftlearn.evaluation.task import read_task

METHODS = ("auto", "confidence", "weighted", "doubly-robust")
FOLDS = 20  # leaves Student's interval 19 degrees of freedom, and 7% wider than the normal one
MIN_ROWS = 20
POOR_OVERLAP = 0.7  # from about here on, the rows out of reach make much of the interval's width


@dataclass(frozen=True, repr=False)
class TargetRisk:
    """An ``estimate`` of a metric on the target, with its interval from ``low`` to ``high``.

    ``source`` is the metric on the source's rows, and ``change`` is target minus source, with an
    interval of its own. ``estimates`` holds every method's estimate. ``metric.name`` says what was
    measured, and ``metric.is_score`` whether more is better. ``overlap`` is as in `overlap`, and
    ``effective_size`` is that of the weights. Printing the result also gives its `notes`.
    """

    estimate: float
    low: float
    high: float
    source: float
    change: Estimate
    estimates: dict[str, float]
    metric: Metric
    method: str
    level: float
    overlap: float
    effective_size: float
    dependence: str

    @property
    def notes(self) -> list[str]:
        """What the estimate rests on, in sentences."""
        notes = [
            "No estimate without target labels can see concept shift. This one assumes that "
            "p(y | x) is unchanged; if it has changed, the truth can lie far outside the interval."
        ]
        if self.overlap < POOR_OVERLAP:
            notes.append(
                f"{1 - self.overlap:.0%} of the target lies outside the source, where the estimate "
                "is an extrapolation, so the interval is wide. Label some target rows. If a column "
                "only marks the sample (a date, an ID), drop it and pass predictions=."
            )
        return notes + [self.dependence] * bool(self.dependence)

    def __repr__(self) -> str:
        numbers = self.estimate, self.low, self.high, self.source
        estimate, low, high, source = map(self.metric.format, numbers)
        summary = (
            f"Estimated {self.metric} on the target: {estimate}, with a {100 * self.level:g}% "
            f"interval of {low} to {high}. On the source it is {source}."
        )
        return "\n".join(fill(text, 88) for text in [summary, *self.notes])


def estimate_risk(
    model: Any,
    X_source: Table,
    y_source: Any,
    X_target: Table,
    loss: Any = None,
    method: str = "auto",
    level: float = 0.95,
    *,
    predictions: tuple[Any, Any] | None = None,
    groups: Any = None,
    ratio: Any = None,
    random_state: Seed = 0,
) -> TargetRisk:
    """A fitted ``model``'s loss on the target, from source rows that it was not trained on.

    Every method assumes covariate shift, so none can see concept shift. "weighted" averages the
    source's losses with the importance weights, as `weighted_risk` does. "confidence" is
    `confidence_risk`, with chances from a model of the label that is fitted to the model's outputs
    and the columns. "doubly-robust" is `doubly_robust_risk`, which corrects the second by the
    first. "auto" is the confidence estimate, which is the least noisy, moved into the doubly
    robust interval if it lies outside. That interval serves every method. It comes from a
    jackknife that refits the label model, and it widens as the overlap falls.

    ``loss`` is a scorer name of scikit-learn's, such as "roc_auc" or "neg_log_loss" (given as the
    log loss itself), or a function ``loss(y_true, y_predicted)`` with one value a row. By default
    it is the mean absolute error, the error rate, or the balanced error rate if a class is rare.
    Without a model, pass None and ``predictions=(source, target)``: numbers, classes or class
    probabilities. ``groups=(source_groups, target_groups)`` marks rows that are not independent;
    by default copies and runs of like rows are found. ``ratio`` replaces `ClassifierRatio`.

    >>> from sklearn.linear_model import LinearRegression
    >>> rng = np.random.default_rng(0)
    >>> X, Z = rng.normal(size=(2000, 1)), rng.normal(1, 1, size=(1000, 1))
    >>> y = X[:, 0] ** 2 + rng.normal(size=2000)
    >>> model = LinearRegression().fit(X[:1000], y[:1000])
    >>> risk = estimate_risk(model, X[1000:], y[1000:], Z)  # the target's true loss is 1.9
    >>> round(risk.source, 1), risk.low < 1.9 < risk.high
    (1.3, True)
    """
    check_range("level", level, 0, 1, strict=True)
    method = str(method).replace("_", "-").replace(" ", "-")
    if method not in METHODS:
        raise ValueError(f"method must be one of {METHODS}, not {method!r}")
    source, target = encode(X_source, X_target)
    if (n := len(source)) < MIN_ROWS:
        raise ValueError(f"an estimate needs {MIN_ROWS} source rows, but X_source has {n}")
    if len(target) < 2:
        raise ValueError("an estimate needs 2 target rows, but X_target has 1")
    y, classes, outputs = read_task(model, predictions, X_source, y_source, X_target, loss)
    metric, seed = as_metric(loss, y, classes), integer_seed(random_state)
    metric(
        y, outputs.take(slice(n))
    )  # fails now, and not after the fits, if the loss does not suit

    found = find_pair_dependence(X_source, X_target, y_source, groups=groups)
    w, reach = _weights(ratio, X_source, X_target, found, seed)
    inside = (source.min(axis=0) <= target) & (target <= source.max(axis=0))
    X = np.vstack([source, target])[:, inside.mean(axis=0) >= MIN_OVERLAP]  # not a date, or an ID
    label_model = (
        NumberModel(X, outputs, y) if classes is None else ClassModel(X, outputs, y, classes)
    )
    fold = _fold_numbers(n, len(target), found, seed)
    estimates, replicates = cross_fit(metric, label_model, y, outputs, w, fold)

    robust, plain = (np.array([r[key] for r in replicates]) for key in ("doubly-robust", "source"))
    before, size = estimates.pop("source"), effective_sample_size(w)
    unseen = _extrapolation_error(np.sqrt(n * (len(replicates) - 1)) * plain.std(), reach)
    least = _binomial_margin(metric, y, w, level) if metric.is_rate else 0
    low, high = _interval(estimates["doubly-robust"], robust, level, unseen, least)
    estimates["auto"] = np.clip(estimates["confidence"], low, high)
    estimates = {key: float(np.clip(value, *metric.limits)) for key, value in estimates.items()}
    risk = _spanning(estimates[method], (low, high), metric.limits)
    rise = _interval(estimates["doubly-robust"] - before, robust - plain, level, unseen, least)
    change = _spanning(risk.value - before, rise, np.subtract(metric.limits, before))
    return TargetRisk(
        *risk, before, change, estimates, metric, method, level, reach, size, found.note
    )


def _weights(
    ratio: Any, X_source: Table, X_target: Table, found: PairDependence, seed: Seed
) -> tuple[Array, float]:
    """The source's weights, cross-fitted where the estimator allows, and the overlap."""
    fitted = fit_ratio(
        ratio, X_source, X_target, groups=found.as_argument, check_overlap=False, random_state=seed
    )
    w, reach = fitted.weights(), getattr(fitted.estimator, "overlap_", None)
    if fitted.on_own_rows and hasattr(fitted.estimator, "source_log_ratio_"):
        w = np.exp(fitted.estimator.source_log_ratio_ - fitted.estimator.source_log_ratio_.max())
    if reach is None or not fitted.on_own_rows:
        reach = overlap(X_source, X_target)
    return w / w.mean() + 1e-12, reach  # a fold may hold all of the weight


def _fold_numbers(n: int, m: int, found: PairDependence, seed: Seed) -> Array:
    """The fold of each source row and then of each target row. Every fold has a share of both."""
    fold = np.zeros(n + m, dtype=int)
    for k, (_, held) in enumerate(make_folds(n, FOLDS, groups=found.source, random_state=seed)):
        fold[held] = k
    if found.target is None or np.ptp(found.target):  # a single group cannot be split
        folds = make_folds(m, fold.max() + 1, groups=found.target, random_state=seed)
        for k, (_, held) in enumerate(folds):
            fold[n + held] = k
    return fold


def _extrapolation_error(deviation: float, reach: float) -> float:
    """An allowance for the target beyond the source's reach, which no resampling can show.

    There the forecast is unchecked. That share of the target may be off by two standard
    deviations of one row's loss times the odds of lying there, a rule chosen by simulation.
    """
    return 2 * deviation * (1 - reach) ** 2 / reach if reach else np.inf


def _binomial_margin(metric: Metric, y: Array, w: Array, level: float) -> float:
    """The rate that a sample without mistakes still allows, although it shows no noise.

    A rate within classes, such as the recall, rests on the rows of the rare class.
    """
    if metric.per_row is None:
        codes = np.unique(y, return_inverse=True)[1]
        w = w / np.bincount(codes, w)[codes]
    return exact_margin(effective_sample_size(w), level)


def _interval(value: float, replicates: Array, level: float, unseen: float, least: float) -> Array:
    """The interval of the jackknife's pseudo-values, with the ``unseen`` error added."""
    pseudo_values = value + (len(replicates) - 1) * (replicates.mean() - replicates)
    _, low, high = mean_interval(pseudo_values, level=level)
    margins = np.hypot([value - low, high - value], unseen).clip(least)
    return value + margins * [-1, 1]


def _spanning(value: float, ends: Any, limits: Any) -> Estimate:
    """The interval within the metric's ``limits``, stretched to hold the ``value``."""
    low, high = np.clip(ends, *limits).tolist()
    return Estimate(value, min(low, value), max(high, value))
