"""Keep the old classifier, and refit only a scale and offsets on its log odds (chapter 14)."""

from typing import Any, Self

import numpy as np
from scipy import optimize, special
from sklearn.base import ClassifierMixin
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, SGDClassifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import TunedThresholdClassifierCV

from shiftlearn._data import (
    Array,
    Table,
    as_labels,
    check_range,
    in_model_order,
    pooled_class_codes,
)
from shiftlearn._data.models import layers
from shiftlearn.concept.base import Repair, clearly_positive
from shiftlearn.label.operating_point import class_weight, costs
from shiftlearn.label.posteriors import scale_and_offsets

FLOOR = 1e-6  # forests give exact zeros, which have no logarithm
LINEAR = LogisticRegression, LogisticRegressionCV, SGDClassifier


class RecalibratedClassifier(ClassifierMixin, Repair):
    """Adjust a fitted classifier's probabilities f(x) on new labels (chapter 14)::

        P(y given x) ∝ exp(a log f_y(x) + b_y),    minimise  mean log loss + (λ/2)((a − 1)² + ‖b‖²)

    The b follow the class rates, and a < 1 tempers a model that is now too sure. ``penalty`` is λ,
    1/n by default, so a few labels (even all of one class) move the model only a little.
    If the gain in log loss is within a standard error, the model stays as it is. ``groups`` is as
    in `RecalibratedRegressor`. Sets ``scale_`` (a) and ``offset_`` (b).

    The model keeps its operating point. Its ``class_weight`` weights the new labels too, and its
    threshold is applied to the new probabilities. A ``TunedThresholdClassifierCV`` keeps its old
    decisions unless the new ones are better by its own ``scoring``. Under "balanced", new class
    rates alone call for no change. New labels cannot tell a shift from a model that was always
    miscalibrated, as naive Bayes is, so that is repaired too.

    >>> from sklearn.linear_model import LogisticRegression
    >>> old = LogisticRegression().fit([[0], [1], [2], [3]], ["no", "no", "yes", "yes"])
    >>> new = RecalibratedClassifier(old).fit([[1], [2]] * 10, ["no"] * 20)
    >>> old.predict([[2]]).tolist(), new.predict([[2]]).tolist()
    (['yes'], ['no'])
    """

    def __init__(self, model: Any, penalty: float | None = None) -> None:
        self.model, self.penalty = model, penalty

    def fit(self, X: Table, y: Any, groups: Any = None) -> Self:
        """Find a and b from newly labelled rows. The old model is not refitted."""
        proba, labels = self._old("predict_proba", X, fitting=True), as_labels(y, "y", X)
        self.classes_ = np.asarray(self.model.classes_)
        pooled, known, codes = pooled_class_codes(self.classes_, labels)
        if unknown := np.delete(pooled, known).tolist():
            raise ValueError(f"the old model has no class {unknown[0]!r}; refit it")
        codes = known.argsort()[codes]
        penalty = 1 / len(codes) if self.penalty is None else self.penalty
        check_range("penalty", penalty, strict=True)
        self._costs = costs(self.model, proba, self._old("predict", X))

        logs, weights = np.log(proba.clip(FLOOR)), self._row_weights(codes)
        if np.ptp(weights) and not isinstance(layers(self.model)[-1], LINEAR):
            weights = _faded(weights, logs, codes, penalty)
        a, b = scale_and_offsets(logs, codes, penalty, weights / weights.mean())

        gains = special.log_softmax(a * logs + b, axis=1) - special.log_softmax(logs, axis=1)
        gains = weights * gains[np.arange(len(codes)), codes]
        self._moved = clearly_positive(gains, self._groups(X, proba, codes, groups).groups)
        self.scale_, self.offset_ = (a, b) if self._moved else (1.0, 0 * b)
        self._decides = self._moved
        for layer in layers(self.model):
            if isinstance(layer, TunedThresholdClassifierCV):
                score, X = check_scoring(layer, layer.scoring), in_model_order(self.model, X)
                self._decides = score(self, X, labels) > score(self.model, X, labels)
        return self

    def _row_weights(self, codes: Array) -> Array:
        given = class_weight(self.model)
        if given == "balanced":
            return 1 / np.bincount(codes)[codes]
        given = given if isinstance(given, dict) else {}
        return np.array([given.get(label, 1) for label in self.classes_], dtype=float)[codes]

    def predict_proba(self, X: Table) -> Array:
        """The adjusted probabilities, one column for each of ``classes_``."""
        proba = self._old("predict_proba", X)
        logs = self.scale_ * np.log(proba.clip(FLOOR)) + self.offset_
        return special.softmax(logs, axis=1) if self._moved else proba

    def predict(self, X: Table) -> Array:
        """The class of each row after the adjustment."""
        proba = self.predict_proba(X)
        if not self._decides:
            return self._old("predict", X)
        return self.classes_[(proba * self._costs).argmax(axis=1)]


def _faded(weights: Array, logs: Array, y: Array, penalty: float) -> Array:
    """The power of the class weights, between 0 and 1, that calls for the least offsets.

    Weights fade in a model that can fit every row, such as a forest, by an unknown amount.
    """

    def offsets(power: float) -> float:
        faded = weights**power
        return np.ptp(scale_and_offsets(logs, y, penalty, faded / faded.mean())[1]) ** 2

    return weights ** optimize.minimize_scalar(offsets, bounds=(0, 1), options={"xatol": 1e-3}).x
