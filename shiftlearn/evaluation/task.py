"""Read the labels, and what was predicted for both samples, from a model or from its log."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from shiftlearn._data import (
    Array,
    Table,
    as_labels,
    as_table,
    as_vector,
    column_names,
    in_column_order,
    pooled_class_codes,
)
from shiftlearn.evaluation.metrics import Metric, is_for_numbers
from shiftlearn.evaluation.predictions import Predictions, ask_model, concatenate, read_predictions


def read_task(
    model: Any, logged: Any, X_source: Table, y_source: Any, X_target: Table, loss: Any
) -> tuple[Array, Array | None, Predictions]:
    """The labels, the classes (None for numbers), and what was said of source and target rows."""
    logged_pair(model, logged, X_target)
    if logged is None and (not hasattr(model, "predict") or isinstance(model, type)):
        raise ValueError(f"model must be a fitted classifier or regressor, not {model!r}")
    y = as_labels(y_source, "y_source", X_source)
    tables = X_source, in_column_order(X_target, column_names(X_source), "X_target")

    classes = getattr(model, "classes_", None)
    if classes is None and not isinstance(model, BaseEstimator):
        classes = logged_classes(y, model.predict(X_source) if logged is None else logged[0], loss)
    if classes is not None:
        classes = pooled_class_codes(y, as_labels(classes))[0]
    if logged is None:
        sides = [ask_model(model, X, classes) for X in tables]
    else:
        names = "the source's predictions", "the target's predictions"
        sides = list(map(read_predictions, logged, tables, (classes, classes), names))
    return as_vector(y, "y_source") if classes is None else y, classes, concatenate(sides)


def logged_pair(model: Any, logged: Any, X_target: Table) -> tuple[Any, Any]:
    """What was logged for the source and for the target: nothing, if there is a model to ask."""
    if (model is None) == (logged is None):
        raise ValueError("pass either a model, or None and predictions=(source, target)")
    if logged is None:
        return None, None
    pair = isinstance(logged, tuple | list) and len(logged) == 2
    if not pair or [side is None for side in logged] != [False, X_target is None]:
        raise ValueError("predictions must be a pair, (source, target), with None for no X_target")
    return logged


def logged_classes(y: Array, logged: Any, loss: Any) -> Array | None:
    """The sorted classes, or None if the labels are amounts, when there is no model to ask."""
    if isinstance(loss, Metric):
        return loss.classes
    values = np.unique(y)
    if isinstance(loss, str):
        return None if is_for_numbers(loss) else values
    outputs = as_table(logged, "the source's predictions")
    if isinstance(y[0], str) or outputs.shape[1] > 1 or len(values) <= 2:
        return values
    if (values % 1).any() or (as_vector(outputs, "the source's predictions") % 1).any():
        return None
    raise ValueError(
        "the labels and the predictions are whole numbers, which could be classes or amounts; "
        'say which with loss="error rate", loss="mean absolute error" or another name'
    )
