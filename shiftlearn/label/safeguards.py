"""Two cases in which an estimate of the prior would look confident and be wrong (chapter 11)."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline

from shiftlearn._data import Array, Seed, Table, align
from shiftlearn._data.dependence import PairDependence
from shiftlearn._data.models import layers
from shiftlearn.kernels import subsample
from shiftlearn.label.assumption import label_shift_test

ALPHA = 0.01  # how often a test raises a false alarm
MAX_ROWS, MAX_COLUMNS = 5000, 200  # more would slow the comparison and hardly sharpen it


def as_seen_by(model: Any, X: Table, X_target: Table) -> list[tuple[Table, Table]]:
    """The samples as given, and then as each pipeline in the model hands them to its last step."""
    stages, views = [(X, X_target)], []
    for layer in layers(model):
        if isinstance(layer, Pipeline) and len(layer) > 1:
            stages.append(tuple(layer[:-1].transform(rows) for rows in stages[-1]))
    for stage in stages:
        with suppress(ValueError):  # lists of words, say, make no table until they are counted
            views.append(align(*as_tables(*stage)))
    return views


def as_tables(X: Table, X_target: Table) -> tuple[Table, Table]:
    """Of word counts and the like, the commonest columns; of pictures, some of the pixels."""
    if sparse.issparse(X):
        X, X_target = sparse.csr_array(X), sparse.csr_array(X_target)
        kept = np.argsort(-(X != 0).sum(axis=0) - (X_target != 0).sum(axis=0))[:MAX_COLUMNS]
        return X[:, kept].toarray(), X_target[:, kept].toarray()
    if getattr(X, "ndim", 2) > 2:
        kept = subsample(np.arange(X[0].size), MAX_COLUMNS)
        return X.reshape(len(X), -1)[:, kept], X_target.reshape(len(X_target), -1)[:, kept]
    return X, X_target


def explained_share(
    views: list[tuple[Table, Table]], y: Array, groups: PairDependence, random_state: Seed
) -> float:
    """1, or if `label_shift_test` rejects, the share of the change that new class rates explain.

    The kindest of the ``views`` counts. The raw one may hold a column that the model drops, and
    an encoder that has memorised the source makes any target look unlike it.
    """
    first_of_class = np.unique(y, return_index=True)[1]
    old = np.union1d(subsample(np.arange(len(y)), MAX_ROWS), first_of_class)
    new = np.sort(subsample(np.arange(len(views[0][1])), MAX_ROWS))
    if groups.source is not None and groups.target is not None:
        groups = PairDependence(groups.source[old], groups.target[new])
    share = 0.0
    for source, target in views:
        columns = slice(None, None, 1 + source.shape[1] // (MAX_COLUMNS + 1))
        X, Z = source.iloc[old, columns], target.iloc[new, columns]
        test = label_shift_test(X, y[old], Z, 999, random_state, groups=groups.as_argument)
        if test.pvalue > ALPHA:
            return 1.0
        share = max(share, test.explained)
    return share


def require_unseen(y: Array, source: Array, target: Array) -> None:
    """Refuse scores that show the source to be the model's own training rows.

    Under label shift the model's mean confidence on the target is an average of its means on the
    classes. So it cannot be clearly below them all, as it is when the source was memorised.
    """
    lowest = min(source[y == j].max(axis=1).mean() for j in range(source.shape[1]))
    confidence = target.max(axis=1)
    noise = confidence.std() * np.sqrt(1 / len(target) + 1 / np.bincount(y).min())
    if np.mean(source.argmax(axis=1) == y) > 0.98 and lowest - confidence.mean() > 0.01 + 2 * noise:
        raise ValueError(
            "the frozen model is almost never wrong on X, and is surer of every class there than "
            "it is of X_target. Either X holds its training rows or more than the class rates has "
            "changed; pass labelled rows that it has never seen, or an estimator that is not frozen"
        )
