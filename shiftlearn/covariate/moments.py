"""Weights that match finitely many moments of the target (chapter 9)."""

import warnings
from contextlib import suppress
from math import comb
from typing import Any, Self

import numpy as np
from scipy.special import logsumexp, softmax
from sklearn.preprocessing import PolynomialFeatures

from shiftlearn._data import Array, Table, check_count
from shiftlearn._solvers import ConvergenceError, newton
from shiftlearn._tuning.matching import candidate_penalties, is_costly_noise
from shiftlearn.covariate.support import LOG_LIMIT, WeightEstimator
from shiftlearn.kernels import mean_of, subsample

MAX_MOMENTS = 2000
LEAST_PENALTY = 1e-8  # just large enough to keep θ finite when a weight must be 0


def tilt(gaps: Array, penalty: float) -> Array:
    """The θ that minimises J(θ) = log Σ exp(θᵀg) + (λ/2)‖θ‖².

    Row i of ``gaps`` is g = φ(x_i) less the target's mean of φ. The gradient is the
    mean of g under weights ∝ exp(θᵀg), so at λ = 0 the moments match.
    """
    k = gaps.shape[1]

    def objective(theta: Array) -> tuple[float, Array, Array]:
        scores = gaps @ theta
        shares = softmax(scores)  # the weights β, divided by n
        mismatch = shares @ gaps
        spread = (gaps - mismatch) * np.sqrt(shares)[:, None]
        J = logsumexp(scores) + penalty * theta @ theta / 2
        return J, mismatch + penalty * theta, spread.T @ spread + penalty * np.eye(k)

    return newton(objective, np.zeros(k))


def mismatch(gaps: Array, theta: Array) -> float:
    return float(np.linalg.norm(softmax(gaps @ theta) @ gaps))


class MomentMatching(WeightEstimator):
    """The weights nearest to 1, in relative entropy, that give the source the target's moments.

    They have the form w ∝ exp(θᵀφ), where φ holds the products of up to ``order`` numeric
    columns, and an indicator for each category. A ``penalty`` λ on θ (for whitened φ) trades
    the match for steadier weights, and 0 insists on the match. "auto" matches exactly, with two
    exceptions: with many moments for the rows, gaps that look like sampling noise and would be
    costly to close are left alone; and moments that no weights can reach are approached, with
    a warning.

    ``fit`` sets ``weights_``, ``overlap_`` and ``mismatch_``, the distance left between the
    moments, in the source's standard deviations.

    >>> source, target = [0, 1, 2, 3] * 25, [1, 2, 2, 3] * 25
    >>> weights = MomentMatching(order=1).fit(source, target).weights_
    >>> round(float(weights @ source / 100), 4)
    2.0
    """

    def __init__(
        self, order: int = 1, penalty: float | str = "auto", *, check_overlap: bool = True
    ) -> None:
        self.order, self.penalty, self.check_overlap = order, penalty, check_overlap

    def fit(self, X_source: Table, X_target: Table, groups: Any = None) -> Self:
        """``groups`` is (source_groups, target_groups), as in `overlap`."""
        check_count("order", self.order)
        penalty = candidate_penalties(self.penalty, np.zeros(1))[0]
        samples = self._read(X_source, X_target, groups, keep_outliers=True)
        if (count := comb(self.encoder_.numeric_.sum() + self.order, self.order)) > MAX_MOMENTS:
            raise ValueError(
                f"order {self.order} makes {count - 1:,} moments and the limit is {MAX_MOMENTS:,}; "
                "lower the order, or use KernelMeanMatching"
            )
        moments, goal = self._moments(samples.source), mean_of(self._moments, samples.target)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(moments.T, bias=True)))
        varies = variances > 1e-12 * max(variances[-1], 1e-6)  # no weights can move the others
        whiten = axes[:, varies] / np.sqrt(variances[varies])
        gaps = (moments - goal) @ whiten

        theta = np.zeros(varies.sum())
        target_gaps = (self._moments(subsample(samples.target, 5000)) - goal) @ whiten
        if not (self.penalty == "auto" and is_costly_noise(gaps, target_gaps, samples)):
            theta = self._solve(gaps, penalty)
        self.coef_, self.mismatch_ = whiten @ theta, mismatch(gaps, theta)
        self.log_mean_ = logsumexp(moments @ self.coef_, b=1 / len(moments))
        self.weights_ = np.exp(moments @ self.coef_ - self.log_mean_)
        return self

    def _solve(self, gaps: Array, penalty: float) -> Array:
        if penalty > 0:
            return tilt(gaps, penalty)
        with suppress(ConvergenceError):
            theta = tilt(gaps, LEAST_PENALTY)
            if mismatch(gaps, theta) < 1e-4:
                return theta
        problem = f"no weights give the source the target's moments of order {self.order}"
        if self.penalty != "auto":
            raise ValueError(f"{problem}; lower the order or set a penalty above 0")
        warnings.warn(f"{problem}; they are matched in part (see mismatch_)", stacklevel=3)
        return tilt(gaps, max(1, mismatch(gaps, np.zeros(gaps.shape[1]))))

    def _moments(self, X: Array) -> Array:
        numeric = self.encoder_.numeric_
        if self.order == 1 or not numeric.any():
            return X
        products = PolynomialFeatures(self.order, include_bias=False).fit_transform(X[:, numeric])
        return np.hstack([products, X[:, ~numeric]])

    def ratio(self, X: Table) -> Array:
        """w(x) at any rows, on the scale of ``weights_``."""
        log_w = self._moments(self._encode_new(X)) @ self.coef_ - self.log_mean_
        return np.exp(log_w.clip(max=LOG_LIMIT))
