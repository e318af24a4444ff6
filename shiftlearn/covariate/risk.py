"""Estimate the target's risk from source losses and known weights (chapters 8 and 10)."""

from typing import Any, NamedTuple

import numpy as np

from shiftlearn._data import Array, as_groups, as_vector, as_weights, check_range
from shiftlearn._data.dependence import find_dependence
from shiftlearn._data.resampling import exact_margin, mean_interval, possible_risks
from shiftlearn.covariate.weights import effective_sample_size


def weighted_mean(losses: Array, w: Array) -> float:
    """The self-normalised weighted risk, Σ w ℓ / Σ w."""
    return float(np.sum(w * losses) / np.sum(w))


class RiskEstimate(NamedTuple):
    """An ``estimate`` of the target's mean loss, its interval, and the effective size.

    >>> weighted_risk([1, 2, 3], [1, 1, 1]).effective_size
    3.0
    """

    estimate: float
    low: float
    high: float
    effective_size: float


def weighted_risk(
    losses: Any, weights: Any, level: float = 0.95, groups: Any = None
) -> RiskEstimate:
    """The target's mean loss, Σwℓ / Σw, from the ``losses`` on held-out source rows.

    The interval is for known weights, and for the part of the target that the source visits;
    `estimate_risk` allows for estimated weights and for the rest. It is Student's interval with the
    jackknife's standard error, lengthened on the side to which the weighted losses are skewed. It
    stays above 0 if the losses do, and below 1 if they count mistakes. Rows that share a label in
    ``groups`` count as one, as by default do copies and runs of like neighbours.

    >>> risk = weighted_risk([0, 1] * 200, [1, 3] * 200)
    >>> [round(value, 2) for value in risk]
    [0.75, 0.71, 0.79, 320.0]
    """
    check_range("level", level, 0, 1, strict=True)
    values, w = as_vector(losses, "losses"), as_weights(weights, losses)
    if not (groups is None or isinstance(groups, str)):
        groups = as_groups(groups, losses)
    groups = find_dependence(np.column_stack([values, w]), groups=groups).groups
    estimate, (_, low, high) = weighted_mean(values, w), mean_interval(values, w, groups, level)
    if np.isin(values, (0, 1)).all() and np.ptp(values[w > 0]) == 0:
        # There is no spread to go by, so take the exact binomial interval.
        size = effective_sample_size(w if groups is None else np.bincount(groups, w))
        margin = exact_margin(size, level)
        low, high = estimate - margin, estimate + margin
    return RiskEstimate(estimate, *possible_risks(low, high, values), effective_sample_size(w))
