"""Least squares with the L2 penalty (chapter 5)."""

from typing import Any, Self

import numpy as np

from shiftlearn._data import Array, Table
from shiftlearn.regularization.linear import LinearRegressor, check_penalty
from shiftlearn.regularization.minimum_norm import LARGE, decompose
from shiftlearn.regularization.tikhonov import tikhonov


def solve_ridge(X: Array, y: Array, penalty: float) -> Array:
    """The θ that minimises mean (y − θᵀx)² + λ‖θ‖², for centred X and y::

        θ = Σ_j s_j² / (s_j² + λ) · (c_j / s_j) v_j

    ``penalty`` is λ. At 0 this is the least-squares fit of minimum norm.
    """
    U, s, V = decompose(X)
    c = y @ U / np.sqrt(len(y))
    shrinkage = s**2 / (s**2 + penalty)
    return V @ (shrinkage * c / s)


def fit_ridge(X: Array, y: Array, penalty: float) -> Array:
    """`solve_ridge`, except on the two kinds of table where the SVD would serve badly."""
    (n, d), variances = X.shape, np.einsum("ij,ij->j", X, X) / len(X)
    if d <= n and variances.max(initial=0) > 1e6 * variances[variances > 0].min(initial=np.inf):
        # In such unlike units, round-off in the large columns would swamp the small ones.
        return tikhonov(X, y, penalty, np.eye(d), prior=np.zeros(d))
    if X.size > LARGE and penalty > 1e-7 * variances.sum():
        # The normal equations are quicker, and this penalty keeps them accurate.
        if d > n:
            return np.linalg.solve(X @ X.T + n * penalty * np.eye(n), y) @ X
        return np.linalg.solve(X.T @ X + n * penalty * np.eye(d), y @ X)
    return solve_ridge(X, y, penalty)


class RidgeRegression(LinearRegressor):
    """Least squares with the L2 penalty and a free intercept (chapter 5)::

        minimise  mean (y − θ₀ − θᵀx)²  +  λ‖θ‖²

    ``penalty`` is λ; scikit-learn's ``Ridge`` agrees at ``alpha`` = nλ. With ``sample_weight`` the
    mean is weighted, so the scale of the weights does not matter. With λ = 0 this is least
    squares, and the fit of minimum norm when several fit equally well. The penalty depends on
    the columns' units: standardise them first unless they share one.

    >>> from shiftlearn import RidgeRegression
    >>> model = RidgeRegression(penalty=1).fit([[-1], [1]], [8, 12])
    >>> model.coef_.round(6), round(model.intercept_, 6)
    (array([1.]), 10.0)
    """

    def __init__(self, penalty: float = 0.01) -> None:
        self.penalty = penalty

    def fit(self, X: Table, y: Any, sample_weight: Any = None) -> Self:
        """Minimise the objective above, each row counted in proportion to its weight."""
        check_penalty(self.penalty)
        data = self._centered(X, y, sample_weight)
        return self._fitted(data, fit_ridge(data.X, data.y, self.penalty))
