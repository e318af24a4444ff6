"""The bootstrap and the jackknife, of rows or of whole groups."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from shiftlearn._data.settings import Seed
from shiftlearn._data.types import Array

DRAWS = 400  # leaves ten resamples beyond each end of a 95% interval


class Estimate(NamedTuple):
    """A ``value`` and the two ends of its interval."""

    value: float
    low: float
    high: float


def unit_codes(n: int, groups: Array | None) -> Array:
    """The groups of ``n`` rows, numbered without gaps. Without groups, each row is its own."""
    return np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]


def group_sums(values: Array, groups: Array | None) -> Array:
    """The sum of the rows of each group. Without groups, each row is its own."""
    if groups is None:
        return values
    return sparse.coo_array((np.ones(len(groups)), (groups, np.arange(len(groups))))) @ values


def bootstrap_counts(
    n: int, random_state: Seed, groups: Array | None = None, draws: int = DRAWS
) -> Iterator[Array]:
    """How often each of ``n`` rows is drawn: once each at first, and then in ``draws`` resamples.

    One integer seed gives one set of resamples, so statistics of the same rows stay paired and
    can be subtracted. Give each independent sample a seed of its own.
    """
    rng, unit = np.random.default_rng(random_state), unit_codes(n, groups)
    units = unit.max() + 1
    yield np.ones(n, dtype=int)
    for _ in range(draws):
        counts = np.bincount(rng.integers(units, size=units), minlength=units)
        yield counts if groups is None else counts[unit]


def resampled_means(
    values: Array, weights: Array | float, seed: Seed, groups: Array | None = None
) -> Array:
    """Σwv / Σw under each of the `bootstrap_counts`."""
    w = np.broadcast_to(weights, len(values)) + 1e-12  # a resample may miss every weighted row
    terms = np.column_stack([w * values, w])
    sums = np.array([counts @ terms for counts in bootstrap_counts(len(values), seed, groups)])
    return sums[:, 0] / sums[:, 1]


def summarize(statistics: Array, level: float = 0.95) -> Estimate:
    """The first of the ``statistics``, with the percentile interval of the others."""
    value, resamples = statistics[0], statistics[1:]
    low, high = np.quantile(resamples, [0.5 - level / 2, 0.5 + level / 2])
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def mean_interval(
    values: Array, weights: Array | None = None, groups: Array | None = None, level: float = 0.95
) -> Estimate:
    """The mean Σwv / Σw, with an interval that allows for skewed values.

    It is Student's interval, with the jackknife's standard error s and the effective number of
    groups. A sample that lacks the rare large values has both a low mean and a low spread, so the
    interval is stretched on the side of the long tail, until Hall's (1992) correction reaches t::

        g(T) = T + a T² + a² T³/3 + a/2,    T = (mean − truth)/s,    a = skewness of the mean / 3
    """
    shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
    mean, unit = float(shares @ values), unit_codes(len(values), groups)
    deviations, shares = np.bincount(unit, shares * (values - mean)), np.bincount(unit, shares)
    size = 1 / np.sum(shares**2)
    if size < 1.5:
        return Estimate(mean, -np.inf, np.inf)
    influence = deviations / (1 - shares)  # how far the mean moves when a group is left out
    norm = np.linalg.norm(influence)
    a = np.sum((influence / (norm or 1)) ** 3) / 3
    t = special.stdtrit(size - 1, (1 + level) / 2) * np.array([1, -1])
    root = np.cbrt(1 + 3 * a * (t - a / 2))
    T = 3 * (t - a / 2) / (root**2 + root + 1)  # solves g(T) = t, also at a = 0
    ends = mean - np.append(t, T) * norm * np.sqrt(1 - 1 / np.count_nonzero(shares))
    return Estimate(mean, float(ends.min()), float(ends.max()))


def exact_margin(size: float, level: float) -> float:
    """The end of the exact binomial interval for an error rate, if ``size`` rows show none."""
    return 1 - ((1 - level) / 2) ** (1 / size)


def possible_risks(low: float, high: float, losses: Array) -> tuple[float, float]:
    """An interval cut off at 0 if no loss is negative, and at 1 if the losses count mistakes."""
    floor = 0.0 if losses.min() >= 0 else -np.inf
    ceiling = 1.0 if np.isin(losses, (0, 1)).all() else np.inf
    return max(low, floor), min(high, ceiling)
