"""Robust bias-aware regression (chapter 13)."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from shiftlearn._data import Array, Seed, Table, check_range, source_groups
from shiftlearn._data.dependence import find_dependence
from shiftlearn._data.predictors import read_labels, read_table
from shiftlearn._solvers import newton
from shiftlearn.minimax.bias_aware import BiasAware
from shiftlearn.regularization import ridge_path

NOISE_FLOOR = 1e-8  # added to the moment of y², so that a perfect fit has a finite a
OVERFIT = 1.2  # held-out over training error, for least squares with about ten rows a parameter


def gaussian_forecast(a: float, b: Array, Phi: Array, rho: Array) -> tuple[Array, ...]:
    """The mean and variance of y at each row, in units that make the base N(0, 1)::

        σ² = 1 / (1 + 2aρ),    μ = −2ρσ² bᵀφ

    ``Phi`` has one row of features φ(x) for each entry of ``rho``.
    """
    variance = 1 / (1 + 2 * a * rho)
    return -2 * rho * variance * (Phi @ b), variance


def _fit_gaussian(Phi: Array, y: Array, rho: Array, penalty: float, noise: float) -> Array:
    """The (a, b) with a ≥ 0 that minimises J, with ``noise`` added to the moment of y²."""
    n, d = Phi.shape
    ridge = np.r_[0, np.full(d - 1, penalty), 0]

    def objective(point: Array) -> tuple[float, Array, Array]:
        gain = 2 * rho * point[0]  # the precision that the model adds to the base's
        if gain.min() <= -1:
            return np.inf, point, point
        mean, var = gaussian_forecast(point[0], point[1:], Phi, rho)
        loss = (gain * (y - mean) ** 2 + mean * (mean - 2 * y) - np.log1p(gain)) / (2 * rho)
        value = loss.mean() + noise * point[0] + ridge @ point**2 / 2
        gradient = np.r_[np.mean(y**2 - mean**2 - var) + noise, 2 * (y - mean) @ Phi / n]
        G = 2 * np.c_[mean, Phi] * np.sqrt(rho * var / n)[:, None]
        hessian = G.T @ G + np.diag(ridge)  # ρ times the model's covariance of (y², 2yφ)
        hessian[0, 0] += 2 * np.mean(rho * var**2)
        hessian += np.diag(1e-13 * hessian.diagonal() + 1e-300)  # solvable even if columns repeat
        return value, gradient + ridge * point, hessian

    # At a = 0, J is quadratic in b. Its minimum there is the answer unless raising a lowers J.
    _, gradient, hessian = objective(np.zeros(d + 1))
    start = np.r_[0, -np.linalg.solve(hessian[1:, 1:], gradient[1:])]
    return start if objective(start)[1][0] >= 0 else newton(objective, start)


def _guard_against_overfitting(Phi: Array, y: Array, groups: Any) -> tuple[float, float]:
    """The penalty and the noise for `_fit_gaussian`. Both are 0 unless least squares overfits.

    Otherwise, at ρ = 1, they make μ a ridge fit and σ² at least its leave-one-out error.
    There σ² = mean(y² − μ²) + noise, and the penalty λ acts as a ridge penalty of λ / 4σ².
    """
    path = ridge_path(Phi, y, np.r_[0, np.logspace(-4, 3, 29)], groups=groups)
    fits = Phi @ path.coefs.T + path.intercepts
    if path.loo_error[0] <= OVERFIT * np.mean((y - fits[:, 0]) ** 2) + NOISE_FLOOR:
        return 0, 0
    # Few rows judge noisily, so take the largest penalty within a standard error of the best.
    best = np.flatnonzero(path.loo_error <= path.loo_error.min() * (1 + np.sqrt(2 / len(y))))[-1]
    unexplained = np.mean(y**2 - fits[:, best] ** 2)
    variance = max(path.loo_error[best], unexplained)
    return 4 * variance * path.penalties[best], variance - unexplained


class RobustBiasAwareRegressor(RegressorMixin, BiasAware):
    """Least squares that returns to a base density where the source has little data.

    With y in units that make the base standard normal, ρ = p_source / p_target and features
    φ = (standardised x, 1), the prediction is Gaussian (chapter 13)::

        σ²(x) = 1 / (1 + 2ρa),      μ(x) = −2ρ σ²(x) bᵀφ.

    ``a_`` ≥ 0 and ``b_`` minimise the importance-weighted log loss relative to the base (Chen,
    Monfort, Liu and Ziebart, 2016). Where ρ is 0 the prediction is the base. With ρ = 1 and no
    penalty, μ is the least-squares fit and σ² its mean squared residual. Text, blanks, pipelines
    and ``groups`` are handled as in `RobustBiasAwareClassifier`.

    Parameters
    ----------
    penalty
        λ in (λ/2)‖b‖², the intercept left out. By default there is none, unless least squares
        overfits the source: then leave-one-out error chooses λ and sets the least σ.
    ratio, degree, max_rho
        As in `RobustBiasAwareClassifier`.
    base_mean, base_std
        What you would say of y with no x to go on. σ(x) never exceeds ``base_std``, so make it
        wide. The defaults are the mean of y and √2 times its spread about ``base_mean``, as if
        the target's level were as uncertain as one more label. The paper takes the middle of y's
        range and a quarter of that range, which lie far from most values of a skewed y.

    Examples
    --------
    >>> import numpy as np
    >>> from shiftlearn import RobustBiasAwareRegressor
    >>> X = np.linspace(-1, 1, 200)[:, None]
    >>> y = 2 * X[:, 0] + 0.1 * (-1) ** np.arange(200)
    >>> model = RobustBiasAwareRegressor(base_mean=1, base_std=5).fit(X, y, X_target=2 * X + 1)
    >>> mean, std = model.predict([[0.0], [3.0]], return_std=True)
    >>> abs(mean).round(1).tolist(), std.round(1).tolist()
    ([0.0, 1.0], [0.1, 5.0])
    """

    def __init__(
        self,
        penalty: float | None = None,
        *,
        ratio: Any = None,
        degree: int = 1,
        max_rho: float = 1.0,
        base_mean: float | None = None,
        base_std: float | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.penalty, self.ratio, self.degree = penalty, ratio, degree
        self.base_mean, self.base_std = base_mean, base_std
        self.max_rho, self.random_state = max_rho, random_state

    def fit(self, X: Table, y: Any, X_target: Table = None, groups: Any = None) -> Self:
        """Estimate ρ from ``X`` and ``X_target``, then fit to the source's labels."""
        read_table(self, X, fitting=True)
        y = read_labels(self, y, X)
        mean = y.mean() if self.base_mean is None else self.base_mean
        check_range("base_mean", mean, -np.inf, strict=True)
        spread = np.sqrt(2 * np.mean((y - mean) ** 2)) or 1.0
        std = spread if self.base_std is None else self.base_std
        check_range("base_std", std, strict=True)
        self.base_mean_, self.base_std_, y = float(mean), float(std), (y - mean) / std
        Phi, rho = self._prepare(X, X_target, groups)
        penalty, noise = self.penalty, 0.0
        if penalty is None:
            found = find_dependence(X, y, source_groups(groups))
            penalty, noise = _guard_against_overfitting(Phi, y, found.as_argument)
        check_range("penalty", penalty)
        point = _fit_gaussian(Phi, y, rho, penalty, noise + NOISE_FLOOR)
        self.a_, self.b_ = float(point[0]), point[1:]
        return self

    def predict(self, X: Table, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The predicted mean μ(x), and with ``return_std`` also σ(x), in the units of y."""
        Phi, rho = self._at(X)
        mean, var = gaussian_forecast(self.a_, self.b_, Phi, rho)
        mean = self.base_mean_ + self.base_std_ * mean
        return (mean, self.base_std_ * np.sqrt(var)) if return_std else mean
