"""Refit on a few new labels, with a penalty for straying from the old model (chapter 14)."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from shiftlearn._data import Array, Table
from shiftlearn._data.encoder import Encoder
from shiftlearn.concept.base import Repair
from shiftlearn.regularization import ridge_path

PENALTIES = np.logspace(-4, 3, 29)


def shrink_to_old(
    Z: Array,
    y: Array,
    f: Array,
    penalties: Any,
    groups: Any = None,
) -> tuple[float, Array, float, float]:
    """Ridge regression on the residuals of the old predictions f::

        minimise  mean (y − f − δ₀ − δᵀz)²  +  λ‖δ‖²

    Returns δ₀, δ, the λ with the least leave-one-out error, and that error.
    """
    path = ridge_path(Z, y - f, penalties, groups=groups)
    ties = path.loo_error <= path.loo_error.min() * (1 + 1e-9)
    best = np.flatnonzero(ties)[-1]  # of equals, the nearest to the old model
    penalty, error = float(path.penalties[best]), float(path.loo_error[best])
    return float(path.intercepts[best]), path.coefs[best], penalty, error


class ShrunkRegressor(RegressorMixin, Repair):
    """Add a penalised linear correction to the fitted ``model`` f (chapter 14)::

        minimise  mean (y − f(x) − δ₀ − δᵀx)²  +  λ‖δ‖²

    For a linear f this is a refit with the penalty λ‖θ − θ_old‖². Here x is the standardised row,
    with categories and blanks as indicators. ``penalty`` is λ; "auto" takes the least
    leave-one-out error, with ``groups`` as in `RecalibratedRegressor`. Sets ``penalty_``,
    ``loo_error_``, ``coef_`` (δ) and ``intercept_`` (δ₀).

    >>> from sklearn.linear_model import LinearRegression
    >>> old = LinearRegression().fit([[0], [1]], [0, 10])
    >>> new = ShrunkRegressor(old, penalty=1).fit([[-1], [1]], [-20, 20])
    >>> new.predict([[1]]).round(6)  # halfway between the old slope and the new
    array([15.])
    """

    def __init__(self, model: Any, penalty: float | str = "auto") -> None:
        self.model, self.penalty = model, penalty

    def fit(self, X: Table, y: Any, groups: Any = None) -> Self:
        """Find the correction from newly labelled rows. The old model is not refitted."""
        if isinstance(self.penalty, str) and self.penalty != "auto":
            raise ValueError(f"penalty must be a number or 'auto', not {self.penalty!r}")
        old, y = self._old_and_new(X, y)
        self.encoder_ = Encoder(keep_outliers=True).fit(X)
        penalties = PENALTIES if self.penalty == "auto" else [self.penalty]
        groups = self._groups(X, old, y, groups).as_argument
        fit = shrink_to_old(self.encoder_.transform(X), y, old, penalties, groups)
        self.intercept_, self.coef_, self.penalty_, self.loo_error_ = fit
        return self

    def predict(self, X: Table) -> Array:
        """f(x) + δ₀ + δᵀx for each row."""
        old = np.ravel(self._old("predict", X))
        return old + self.intercept_ + self.encoder_.transform(X) @ self.coef_
