"""How closely the methods of chapter 9 match the samples when their settings are "auto"."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import chdtri

from shiftlearn._data import Array, as_vector, check_range
from shiftlearn._tuning.samples import Samples, excess_over_first
from shiftlearn.kernels import squared_distances

BUMP_WIDTHS = (10, 2, 1, 0.7, 0.5, 0.35, 0.25, 0.1)  # as multiples of the median distance
BUMP_FOLDS = 3
SMALL_GAP = 0.05  # a squared gap below this costs under 5% of the effective size to close
SMALL_NOISE = 0.03  # and if noise alone gives less than this, the moments are few for the rows
MARGIN = 2  # in standard errors: a rough fit is often lucky on a few rows
SMOOTHING = 0.1  # the share of 1 in a weight that is scored, so a row out of reach costs little


def candidate_penalties(penalty: Any, grid: Array) -> Array:
    """The penalties to try, largest first: the ``grid`` for "auto", or else the ones given."""
    if isinstance(penalty, str):
        if penalty != "auto":
            raise ValueError(f'penalty must be a number or "auto", not {penalty!r}')
        return grid
    values = as_vector(np.atleast_1d(penalty), "penalty")
    check_range("penalty", float(values.min()))
    return np.sort(values)[::-1]


def is_costly_noise(gaps: Array, target_gaps: Array, samples: Samples) -> bool:
    """Whether whitened moments differ enough to spoil the weights, yet pass Hotelling's test.

    Closing a gap g divides the effective size by about 1 + ‖g‖². The test has a level of 0.5%.
    """
    (n, k), m, gap = gaps.shape, len(samples.target), gaps.mean(axis=0)
    noise = samples.gap_variance()
    if k * noise <= SMALL_NOISE or gap @ gap <= SMALL_GAP:
        return False
    pooled = (n * np.eye(k) + m * target_gaps.T @ target_gaps / len(target_gaps)) / (n + m)
    pooled += np.outer(gap, gap) * n * m / (n + m) ** 2
    return bool(gap @ np.linalg.solve(pooled, gap) < noise * chdtri(k, 0.005))


def kernel_evidence(source: Array, target: Array, noise: float, priors: Array) -> Array:
    """How well the prior w − 1 ~ N(0, τκ) explains the gap between mean features, for each τ.

    ``noise`` is the gap's sampling variance, and the prior is the penalty λ = noise / τ. Along a
    principal axis of variance e, the programme closes the share h = e / (e + λ) of a gap of z
    standard errors, and twice the log evidence is Σ h z² + log(1 − h).
    """
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(source.T, bias=True)))
    variances = variances.clip(1e-12)
    z2 = ((target.mean(axis=0) - source.mean(axis=0)) @ axes) ** 2 / (noise * variances)
    signal = np.outer(priors, variances) / noise  # e / λ
    return signal / (1 + signal) @ z2 - np.log1p(signal).sum(axis=1)


def held_out_weights(
    solve: Callable[[Array, Array], Array],
    samples: Samples,
    centers: Array,
    widths: Array,
    rng: np.random.Generator,
) -> Array:
    """w at each pooled row when its fold is held out, with one row for each candidate.

    ``solve`` takes the bumps at each sample's rows, and gives coefficients for each penalty.
    ``centers`` are positions among the pooled rows. A bump on a held-out row is held out with it.
    """
    X, y = samples.pooled, samples.is_target
    squares, folds = squared_distances(X, X[centers]), samples.folds(BUMP_FOLDS, rng)
    candidates = []
    for width in widths:
        bumps, fits = np.exp(squares * (-0.5 / width**2)), []
        for train, held_out in folds:
            known = bumps.compress(np.isin(centers, train), axis=1)
            if known.size:
                source, target = (known[train[y[train] == side]] for side in (0, 1))
                fits.append((held_out, np.atleast_2d(solve(source, target)) @ known[held_out].T))
        weights = np.ones((len(fits[0][1]), len(X)))
        for held_out, values in fits:
            weights[:, held_out] = values.clip(0)
        candidates.append(weights)
    return np.vstack(candidates)


def best_by_log_loss(weights: Array, samples: Samples) -> int:
    """The candidate that beats the first, the flattest, by most beyond its sampling error.

    Its loss is the log loss of w / (1 + w) as the probability that a row is the target's.
    """
    n, groups = len(samples.source), samples.groups
    scale = weights[:, :n].mean(axis=1, keepdims=True).clip(1e-30)
    w = (1 - SMOOTHING) * weights / scale + SMOOTHING
    excess, variance = np.zeros((2, len(w)))
    for rows, odds in (np.s_[:n], w[:, :n]), (np.s_[n:], 1 / w[:, n:]):
        side = excess_over_first(np.log1p(odds), None if groups is None else groups[rows])
        excess, variance = excess + side[0], variance + side[1]
    return int(np.argmin(excess + MARGIN * np.sqrt(variance)))
