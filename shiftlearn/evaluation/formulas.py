"""Metrics as functions of the rows' weights, so that a resample costs one call.

Each takes the labels y and the `Predictions`, with classes as codes from 0. scikit-learn computes
any scorer. The few that are written out are common, and 400 calls of its own would take seconds.
"""

import re
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer

from shiftlearn._data import Array
from shiftlearn.evaluation.predictions import Predictions

Statistic: TypeAlias = Callable[[Array], float]

# These scorers take no weights, so each row is repeated in proportion to its weight. The median
# does take them, but scikit-learn 1.7 then gives the lower of the two middle values.
UNWEIGHTED = (
    "_ovo|_ratio|max_error|mutual_info|rand_|completeness|homogeneity|v_measure|fowlkes|median"
)


def absolute_errors(y: Array, outputs: Predictions) -> Array:
    return np.abs(np.subtract(y, outputs.predicted, dtype=float))


def squared_errors(y: Array, outputs: Predictions) -> Array:
    return absolute_errors(y, outputs) ** 2


def log_losses(y: Array, outputs: Any) -> Array:
    return -np.log(outputs.probabilities[np.arange(len(y)), y].clip(np.finfo(float).eps))


def brier_losses(y: Array, outputs: Any) -> Array:
    k = outputs.probabilities.shape[1]
    return np.sum((np.eye(k)[y] - outputs.probabilities) ** 2, axis=1) / (2 if k == 2 else 1)


def share(part: Array, whole: Array) -> Statistic:
    """Σ w·part / Σ w·whole, or 0 if there is nothing to divide by."""
    part, whole = part.astype(float), whole.astype(float)
    return lambda w: w @ part / (w @ whole or 1)


def f_score(y: Array, outputs: Predictions, recall_share: float) -> Statistic:
    """True positives over a mixture of the actual positives and the predicted ones."""
    actual, called = y == 1, outputs.predicted == 1
    return share(actual & called, recall_share * actual + (1 - recall_share) * called)


def balanced_error(y: Array, outputs: Predictions) -> Statistic:
    """The mean, over the classes that occur, of each one's error rate."""
    wrong = y != outputs.predicted

    def statistic(w: Array) -> float:
        totals = np.bincount(y, w)
        return float(np.mean(np.bincount(y, w * wrong)[totals > 0] / totals[totals > 0]))

    return statistic


def balanced_accuracy(y: Array, outputs: Predictions) -> Statistic:
    error = balanced_error(y, outputs)
    return lambda w: 1 - error(w)


def area_under(curve: str, y: Array, outputs: Any) -> Statistic:
    """The area under the "roc" or the "pr" (precision-recall) curve. Rows are sorted once."""
    levels, rank = np.unique(-outputs.scores[:, 1], return_inverse=True)
    cell = 2 * rank + y

    def statistic(w: Array) -> float:
        negative, positive = np.bincount(cell, w, 2 * len(levels)).reshape(-1, 2).T
        found = positive.cumsum()
        if curve == "roc":
            pairs = found[-1] * negative.sum()
            return negative @ (found - positive / 2) / pairs if pairs else 0.5
        return positive @ (found / (found + negative.cumsum()).clip(1e-300)) / (found[-1] or 1)

    return statistic


def rmse(y: Array, outputs: Predictions) -> Statistic:
    errors = squared_errors(y, outputs)
    return lambda w: np.sqrt(w @ errors / w.sum())


def r2(y: Array, outputs: Predictions) -> Statistic:
    errors = squared_errors(y, outputs)
    return lambda w: 1 - w @ errors / (w @ (y - w @ y / w.sum()) ** 2 or np.nan)


class _Replay(ClassifierMixin, BaseEstimator):
    """Stands in for the model before a scorer, and repeats the `Predictions` that it is handed."""

    classes_: Array

    def predict(self, outputs: Predictions) -> Array:
        return outputs.predicted

    def predict_proba(self, outputs: Predictions) -> Array | None:
        return outputs.scores


def by_scorer(name: str, y: Array, outputs: Predictions) -> Statistic:
    """Any scorer of scikit-learn's. Rows that are alike are merged, and their weights summed."""
    scorer, replay, sign = get_scorer(name), _Replay(), -1 if name.startswith("neg_") else 1
    replay.classes_ = np.arange(2 if outputs.scores is None else outputs.scores.shape[1])
    rows = np.column_stack([y, *(part for part in outputs if part is not None)])
    _, first, cell = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    y, outputs = y[first], outputs.take(first)

    def statistic(w: Array) -> float:
        totals = np.bincount(cell, w)
        if not re.search(UNWEIGHTED, name):
            return sign * scorer(replay, outputs, y, sample_weight=totals)
        ends = np.rint(totals.cumsum() * max(1, len(cell) / w.sum())).astype(int)
        copies = np.repeat(np.arange(len(y)), np.diff(ends, prepend=0))
        return sign * scorer(replay, outputs.take(copies), y[copies])

    return statistic
