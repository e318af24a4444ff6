"""Look inside a user's model, and read its scores, whichever kind it offers."""

from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from shiftlearn._data.types import Array, Table

THRESHOLDED = FixedThresholdClassifier, TunedThresholdClassifierCV


def layers(model: Any) -> list[Any]:
    """A model and those that it wraps, down to the one that computes the scores."""
    if isinstance(model, Pipeline):
        inner = model[-1]
    elif isinstance(model, (FrozenEstimator, *THRESHOLDED)):
        inner = vars(model).get("estimator_", model.estimator)
    else:
        inner = getattr(model, "best_estimator_", None)
    return [model] if inner is None else [model, *layers(inner)]


def class_scores(model: Any, X: Table) -> Array:
    """Class probabilities, or the nearest thing to them that the model offers."""
    if hasattr(model, "predict_proba"):
        proba = model.predict_proba(X)
        return proba / proba.sum(axis=1, keepdims=True)  # in float32, the sums can be far from 1
    if hasattr(model, "decision_function"):
        margins = model.decision_function(X)
        return softmax(np.outer(margins, [0, 1]) if margins.ndim == 1 else margins, axis=1)
    return 1.0 * (model.predict(X)[:, None] == model.classes_)
