"""A classifier's scores on source rows that it never saw, and on the target (chapter 11)."""

from typing import Any

from sklearn.base import clone

from shiftlearn._data import Array, Table, take_rows
from shiftlearn._data.folds import Folds, for_each_fold, in_row_order
from shiftlearn._data.models import class_scores


def held_out_scores(
    estimator: Any, X: Table, y: Array, X_target: Table, folds: Folds, n_jobs: int | None
) -> tuple[Array, list[Array]]:
    """Scores of each fold by a model fitted to the others, and of the target by each such model.

    The identity Cw = μ holds for one fixed classifier, so the same models must score both sides.
    """

    def score(train: Array, held_out: Array) -> tuple[Array, Array]:
        if lacking := set(y.tolist()) - set(y[train].tolist()):
            raise ValueError(
                f"the classes {sorted(lacking)} have fewer than 2 source rows, counting a group or "
                "copies as one, so none can be held out; merge them into others or drop them"
            )
        model = clone(estimator).fit(take_rows(X, train), y[train])
        return class_scores(model, take_rows(X, held_out)), class_scores(model, X_target)

    source, targets = zip(*for_each_fold(score, folds, n_jobs), strict=True)
    return in_row_order(list(source), folds), list(targets)
