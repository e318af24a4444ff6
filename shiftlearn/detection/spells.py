"""How a monitor allows for errors that come in spells, judged from its reference (chapter 14).

An argument named ``scores`` holds the `normal_scores` of a signal's reference, in time order.
"""

import numpy as np
from scipy import special

from shiftlearn._data import Array
from shiftlearn._data.runs import correlation_time

FEWEST_SPELLS = 4  # a reference with fewer independent stretches cannot show what is normal
STRETCHES = 6  # a reference is cut into so many to see how far its level wanders
NULL_MARGIN = 7  # independent values seldom have a correlation time above 1 + NULL_MARGIN / √n
MAX_CORRELATION = 0.1  # a correlation between the means of neighbouring blocks that does no harm
FEWEST_BLOCKS = 16  # fewer cannot show that correlation
UNEVEN = 2.5  # standard errors by which the spread must follow the level


def normal_scores(values: Array, reference: Array) -> Array:
    """Each value's mid-rank in the reference, as a standard normal quantile."""
    ordered = np.sort(reference)
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return special.ndtri((ranks + 1) / (2 * len(reference) + 2))


def has_spells(scores: Array) -> bool:
    """Whether the values, or their sizes, are more autocorrelated than luck would make them."""
    return _is_autocorrelated(scores) or _is_autocorrelated(np.abs(scores))


def is_uneven(values: Array) -> bool:
    """Whether a series has spells, and is rougher at some levels than at others, as smog is.

    The worst spells of such a series are rare, so a short reference has seldom seen them.
    """
    pairs = block_means(values, 2), np.abs(values[1::2] - values[:-1:2])
    level, spread = (normal_scores(series, series) for series in pairs)
    covariances = np.cov([spread, level, np.abs(level)])
    standard_errors = np.sqrt(covariances[0, 0] * covariances.diagonal()[1:] / len(level))
    follows = np.any(np.abs(covariances[0, 1:]) > UNEVEN * standard_errors)
    return bool(follows) and has_spells(normal_scores(values, values))


def _is_autocorrelated(scores: Array, times: float = 1) -> bool:
    return correlation_time(scores) > 1 + times * NULL_MARGIN / np.sqrt(len(scores))


def cautious_time(scores: Array) -> float:
    """The correlation time τ and about one standard error, since a low τ costs false alarms."""
    tau = correlation_time(scores)
    return tau * (1 + 2 * np.sqrt(tau / len(scores)))


def block_size(scores: Array) -> int:
    """How many values to average for nearly independent means: 1.5 τ, or more if that fails."""
    if not has_spells(scores):
        return 1
    block = int(np.ceil(1.5 * max(correlation_time(scores), correlation_time(np.abs(scores)))))
    certain = _is_autocorrelated(scores, 2)  # or else luck would often lengthen the blocks further
    while certain and block <= len(scores) / FEWEST_BLOCKS:
        means = block_means(scores, block) - scores.mean()
        if means[1:] @ means[:-1] <= MAX_CORRELATION * means @ means:
            break
        block *= 2
    return block


def block_means(values: Array, block: int) -> Array:
    """The mean of each whole block."""
    return values[: len(values) // block * block].reshape(-1, block).mean(axis=1)


def wander(scores: Array, tau: float = 1) -> float:
    """How far the means of long stretches stray, beyond what a correlation time of ``tau`` gives.

    Noise can hide a faint slow drift from `correlation_time`, but not from these means. Their own
    noise, tau / length, could hide it in turn, so half of one value's share of that is left in.
    """
    stretches = np.array_split(scores, min(STRETCHES, len(scores)))
    variance = np.var([stretch.mean() for stretch in stretches], ddof=1)
    return float(np.sqrt(max(variance - (tau - 0.5) * STRETCHES / len(scores), 0)))
