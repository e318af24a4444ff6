"""Where a fitted classifier draws the line between its classes, which a repair must respect.

A threshold or class weights say what the user's mistakes cost. A shift does not change that.
"""

from typing import Any

import numpy as np

from shiftlearn._data import Array
from shiftlearn._data.models import THRESHOLDED, layers


def class_weight(model: Any) -> Any:
    """The ``class_weight`` with which the model's probabilities were fitted, or None."""
    weight = getattr(layers(model)[-1], "class_weight", None)
    return "balanced" if weight == "balanced_subsample" else weight


def costs(model: Any, proba: Array, predicted: Array) -> Array:
    """One number u a class, such that the model predicts the class with the largest u × proba.

    For two classes that is a threshold on the second's probability. It is the one that the model
    declares, or a half, moved as far as the model's ``predicted`` labels for ``proba`` demand.
    """
    if proba.shape[1] > 2:
        return np.ones(proba.shape[1])
    threshold = 0.5
    for layer in layers(model):
        if isinstance(layer, THRESHOLDED) and layer.response_method != "decision_function":
            declared: Any = getattr(layer, "best_threshold_", getattr(layer, "threshold", "auto"))
            if declared != "auto" and hasattr(layer, "predict_proba"):
                first_is_positive = getattr(layer, "pos_label", None) == model.classes_[0]
                threshold = 1 - declared if first_is_positive else declared
    flagged = predicted == model.classes_[1]
    low, high = proba[~flagged, 1].max(initial=0), proba[flagged, 1].min(initial=1)
    threshold = np.clip(threshold, *sorted([low + 1e-12, high - 1e-12]))
    return np.array([threshold, 1 - threshold])
