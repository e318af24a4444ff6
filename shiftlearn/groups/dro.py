"""Group DRO: minimise the mean loss of the worst group (chapter 16)."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from shiftlearn._data import Array, Table, as_labels, check_range
from shiftlearn._data.predictors import with_ones
from shiftlearn._solvers import ConvergenceError
from shiftlearn.generalization.binary import BinaryLinearClassifier
from shiftlearn.groups.worst_case import weighted_fit, worst_case_fit


def group_dro(
    X: Array, y: Array, groups: Array, penalty: float, step: float = 1.0
) -> tuple[Array, Array, Array]:
    """Fit to the group weights q, then raise q where the risk R is high::

        θ ← argmin Σ_g q_g R_g(θ) + (λ/2) ‖θ‖²,    q_g ∝ q_g exp(η R_g(θ))

    It takes plain arrays: ``y`` is ±1, and ``groups`` counts from 0. It returns
    θ, with the intercept last, and then q and R with one row for each round.

    >>> X, y = np.array([[-2.0], [1], [-1], [3], [1]]), np.array([-1, 1, -1, 1, -1])
    >>> theta, q, risks = group_dro(X, y, np.array([0, 0, 1, 1, 1]), penalty=0.1)
    >>> bool(risks[-1].max() < risks[0].max())
    True
    """
    sizes = np.bincount(groups)
    if not (np.isin(y, (-1, 1)).all() and sizes.all()):
        raise ValueError("y must be ±1, and groups 0, 1, 2, ... with none empty")
    signed = y[:, None] * with_ones(X)  # signed @ theta gives the margins
    q = np.ones(len(sizes)) / len(sizes)
    weights, history = [], []
    for _ in range(2000):
        theta = weighted_fit(signed, (q / sizes)[groups], penalty)
        risks = np.bincount(groups, np.logaddexp(0, -signed @ theta)) / sizes
        weights.append(q)
        history.append(risks)
        if risks.max() - q @ risks <= 1e-4:  # the duality gap
            return theta, np.array(weights), np.array(history)
        q = q * np.exp(step * (risks - risks.max()))  # less the max, against overflow
        q /= q.sum()
    raise ConvergenceError("the duality gap did not close; try another step")


class WorstCaseClassifier(BinaryLinearClassifier):
    """Two-class logistic regression against an adversary who reweights groups of rows.

    Group DRO lets one group take all of the weight. CVaR makes each row a group, with a cap.
    """

    penalty: float

    def _play(self, X: Array, signs: Array, groups: Array, cap: float, advice: str) -> Array:
        """Fit the model, and return the adversary's weights, none of which exceeds ``cap``."""
        check_range("penalty", self.penalty, strict=True)
        center = X.mean(axis=0)
        signed = signs[:, None] * with_ones(X - center)
        theta, q, self.objective_, self.gap_ = worst_case_fit(signed, groups, cap, self.penalty)
        self.coef_, self.intercept_ = theta[None, :-1], theta[-1:] - center @ theta[:-1]
        if not theta.any():
            message = f"no linear model beats a forecast of 50% for every row; {advice}"
            warnings.warn(message, stacklevel=3)
        return q

    def predict_proba(self, X: Table) -> Array:
        """The logistic function of the score. It suits the adversary's weights, not the source."""
        return expit(np.outer(self.decision_function(X), [-1, 1]))


class GroupDROClassifier(WorstCaseClassifier):
    """Two-class logistic regression for the worst group (chapter 16)::

        minimise  max_g mean_{i in g} log(1 + exp(−y_i (θ·x_i + b))) + (λ/2) ‖θ‖²

    λ is ``penalty``, and columns are not standardised. It solves the problem of `group_dro` by
    Newton's method, with no step to tune. ``objective_`` is within ``gap_`` (at most 1e-6) of the
    minimum. ``group_weights_`` is the adversary's q, by group.

    >>> from shiftlearn import GroupDROClassifier
    >>> X, y = [[-2], [2], [-1], [1], [0.5]], [0, 1, 0, 1, 0]
    >>> model = GroupDROClassifier().fit(X, y, groups=["far", "far", "near", "near", "near"])
    >>> model.group_weights_.round(2).to_dict()
    {'far': 0.0, 'near': 1.0}
    """

    __metadata_request__fit = {"groups": True}

    def __init__(self, penalty: float = 1e-2) -> None:
        self.penalty = penalty

    def fit(self, X: Table, y: Any, groups: Any = None) -> Self:
        """``groups`` has one label a row. Against a shortcut, cross it with the class.

        Without it all rows are one group, with a warning. A search hands ``groups`` on only
        after ``sklearn.set_config(enable_metadata_routing=True)``.
        """
        rows, signs = self._signed_rows(X, y)
        if groups is None:
            warnings.warn(
                "fit was given no groups, so this is plain logistic regression. A search passes "
                "them on only after sklearn.set_config(enable_metadata_routing=True)",
                stacklevel=2,
            )
            groups = np.zeros(len(rows), dtype=int)
        codes, names = pd.factorize(as_labels(groups, "groups", X), sort=True)
        q = self._play(rows, signs, codes, cap=1, advice="merge small groups, or add features")
        self.group_weights_ = pd.Series(q, index=names)
        return self
