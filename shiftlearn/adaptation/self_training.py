"""Fit a classifier again to its own predictions on the target (chapter 17)."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, clone

from shiftlearn._data import Table, as_labels, check_range, check_rows, take_rows
from shiftlearn._data.wrappers import Wrapper, delegate, reading_target


def self_train(model: Any, batches: Iterable[Table], keep: float = 0.9) -> Any:
    """For each batch in turn, fit a new model to the last model's predictions::

        f ← argmin_g Σ ℓ(g(x), f(x))

    The sum is over the most confident share ``keep`` of each predicted class.
    ``model`` is a fitted classifier, and is left as it is.
    """
    check_range("keep", keep, 1e-9, 1)
    for X in batches:
        guesses = model.predict(X)
        if len(np.unique(guesses)) < 2:
            raise ValueError("the model puts a whole batch in one class")
        uncertainty = pd.Series(1 - model.predict_proba(X).max(axis=1))
        limit = uncertainty.groupby(guesses).transform("quantile", keep)
        sure = (uncertainty <= limit).to_numpy()
        model = clone(model).fit(take_rows(X, sure), guesses[sure])
    return model


class SelfTrainedClassifier(ClassifierMixin, Wrapper):
    """Fit ``estimator`` to the source, then `self_train` it on the target.

    ``estimator`` needs ``predict_proba``, and a penalty: without one it only repeats itself. A
    class that it never predicts on the target is dropped from ``classes_``.

    >>> from sklearn.linear_model import LogisticRegression
    >>> model = SelfTrainedClassifier(LogisticRegression())
    >>> model.fit([[-2], [2]], ["a", "b"], X_target=[[-1], [3]]).predict([[0.5]]).tolist()
    ['a']
    """

    __metadata_request__fit = {"X_target": True}

    def __init__(self, estimator: Any, keep: float = 0.9) -> None:
        self.estimator, self.keep = estimator, keep

    def fit(self, X: Table, y: Any, X_target: Table = None, times: Any = None) -> Self:
        """``times``, one a target row, makes it gradual: each time is a batch, earliest first."""
        if y is not None:
            check_rows(y, "y", X)
        self._adopt(clone(self.estimator).fit(X, y), X)
        if X_target is not None:
            with reading_target(X, X_target):
                batches = [target := self._matched(X_target, "X_target")]
            if times is not None:
                times = as_labels(times, "times", X_target)
                if isinstance(times[0], str):
                    raise ValueError("times is text, which has no order; give numbers or dates")
                batches = [take_rows(target, times == time) for time in np.unique(times)]
            self._adopt(self_train(self.estimator_, batches, self.keep), X)
        return self

    predict = delegate("predict")
    predict_proba = delegate("predict_proba")
    decision_function = delegate("decision_function")
