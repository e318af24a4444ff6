"""Every ridge fit and its leave-one-out error from one factorisation (chapter 5)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shiftlearn._data import Array, Table, as_numbers, as_vector, check_range
from shiftlearn._data.dependence import INDEPENDENT, find_dependence
from shiftlearn._data.folds import make_folds
from shiftlearn._data.predictors import row_shares
from shiftlearn.regularization.linear import Centered, center
from shiftlearn.regularization.minimum_norm import decompose

MAX_SEARCHED = 10  # with more columns, dependent rows are first sought in a summary of them
FOLDS = 10  # whole groups are left out in this many turns, and one at a time if they are fewer


def loo_residuals(U: Array, s: Array, y: Array, penalties: Array, h0: Array) -> Array:
    """The left-out residuals (y_i − ŷ_i) / (1 − h_i), one column for each λ > 0.

    The centred X/√n is U diag(s) Vᵀ, and ``h0`` is the intercept's leverage, 1/n.
    """
    # Start from least squares. A row of leverage 1 has a residual of exactly 0.
    leverage = h0 + np.sum(U**2, axis=1)
    free = leverage < 1 - 1e-9
    residual, one_less_h = free * (y - U @ (y @ U)), free * (1 - leverage)
    # Ridge gives up a share of each direction, which adds to both.
    given_up = penalties / (s[:, None] ** 2 + penalties)
    residuals = residual[:, None] + U @ (given_up * (y @ U)[:, None])
    return residuals / (one_less_h[:, None] + U**2 @ given_up)


@dataclass(frozen=True)
class RidgePath:
    """What ``ridge_path`` returns. Each array has one entry, or one row, a penalty."""

    penalties: Array
    coefs: Array
    intercepts: Array
    loo_error: Array
    degrees_of_freedom: Array

    @property
    def best_penalty(self) -> float:
        """The penalty with the least leave-one-out error."""
        return float(self.penalties[self.loo_error.argmin()])


def ridge_path(
    X: Table, y: Any, penalties: Any, sample_weight: Any = None, *, groups: Any = None
) -> RidgePath:
    """``RidgeRegression`` at each penalty, for tall or wide data (chapter 5).

    The effective degrees of freedom are Σ s² / (s² + λ), over the singular values of X/√n.
    Leaving a row out deletes its term from the objective and changes nothing else, as in
    scikit-learn's ``RidgeCV``. That equals a fit to the other rows with the penalty λn/(n − 1).

    A row's twin would give its label away, so rows that share a label in ``groups`` are left out
    together, in ten folds. By default the groups are the copies and the runs of like neighbours
    that the table shows; ``groups="independent"`` says that there are none.

    >>> from shiftlearn import ridge_path
    >>> path = ridge_path([[0], [1], [2], [3]], [0, 2, 1, 3], penalties=[0, 1, 100])
    >>> path.coefs.ravel().round(2), path.loo_error.round(2)
    (array([0.8 , 0.44, 0.01]), array([1.33, 1.89, 2.22]))
    """
    penalties = as_vector(np.atleast_1d(penalties), "penalties")
    check_range("each penalty", float(penalties.min()))
    table, X, y = X, as_numbers(X), as_vector(y, "y", X)
    shares = row_shares(sample_weight, table)
    if np.count_nonzero(shares) < 2:
        raise ValueError("leaving one row out needs at least two rows")
    data = center(X, y, shares)
    spread = np.sqrt(np.einsum("ij,ij->j", data.X, data.X) / len(y))
    if ((spread < 1e-10 * spread.max()) & (spread**2 > 1e-6 * penalties.min())).any():
        raise ValueError("the columns of X differ in scale by more than 1e10; standardise them")
    coefs, U, s, V = _all_fits(data, penalties)
    if groups is None and len(s) > MAX_SEARCHED:
        # Searching every column would take longer than the fit. Copies and runs that matter show
        # in y or in the leading principal components too, so look there first.
        components = (X @ V[:, :3]).astype(np.float32)  # rounded, so that copies stay equal
        groups = None if find_dependence(components, y).note else INDEPENDENT
    if (groups := find_dependence(table, y, groups).groups) is None:
        positive = np.maximum(penalties, 1e-16 * s.min(initial=1) ** 2)  # λ = 0 is a limit
        error = np.mean(loo_residuals(U, s, data.y, positive, shares) ** 2, axis=0)
    else:
        X, y, groups, shares = (values[shares > 0] for values in (X, y, groups, shares))
        error = np.zeros(len(penalties))
        for train, test in make_folds(len(y), FOLDS, groups=groups):
            rest = center(X[train], y[train], shares[train] / shares[train].sum())
            fits = _all_fits(rest, penalties / shares[train].sum())[0]
            error += shares[test] @ (y[test, None] - X[test] @ fits.T - rest.intercept(fits)) ** 2
    freedom = np.sum(s**2 / (s**2 + penalties[:, None]), axis=1)
    return RidgePath(penalties, coefs, data.intercept(coefs), error, freedom)


def _all_fits(data: Centered, penalties: Array) -> tuple[Array, Array, Array, Array]:
    """`solve_ridge` at every penalty from one decomposition, and that decomposition."""
    U, s, V = decompose(data.X)
    c = data.y @ U / np.sqrt(len(U))
    return (s * c / (s**2 + penalties[:, None])) @ V.T, U, s, V
