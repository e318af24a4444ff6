"""Three estimates of a metric on the target, cross-fitted, and again with each fold left out."""

from typing import Any

import numpy as np

from shiftlearn._data import Array
from shiftlearn.evaluation.confidence import confidence_risk
from shiftlearn.evaluation.doubly_robust import doubly_robust_risk
from shiftlearn.evaluation.metrics import Metric
from shiftlearn.evaluation.predictions import Predictions

FLATTENING = 0.5  # the label model learns with weights w^γ: near the target, yet from many rows


def cross_fit(
    metric: Metric, label_model: Any, y: Array, outputs: Predictions, w: Array, fold: Array
) -> tuple[dict[str, float], list[dict[str, float]]]:
    """The estimates, and their jackknife replicates. ``fold`` numbers source and target rows.

    One fit of the label model a fold serves both. It forecasts the rows that it never saw, which
    keeps the correction honest, and it gives the estimates without them, which shows their noise.
    """
    outputs = (
        Predictions(outputs.predicted) if metric.needs == "predicted" else outputs
    )  # saves memory
    light = w**FLATTENING / np.mean(w**FLATTENING)
    labels, chances = (np.empty_like(part, order="C") for part in label_model.fit(light))
    replicates = []
    for kept in (fold != k for k in np.unique(fold)):
        possible, likely = label_model.fit(light * kept[: len(y)])
        labels[~kept], chances[~kept] = possible[~kept], likely[~kept]
        replicates.append(_estimates(metric, y, outputs, w, possible, likely, kept))
    everything = np.ones(len(fold), dtype=bool)
    return _estimates(metric, y, outputs, w, labels, chances, everything), replicates


def _estimates(
    metric: Metric, y: Array, outputs: Predictions, w: Array, labels: Any, chances: Any, kept: Array
) -> dict[str, float]:
    """Each method's estimate from the ``kept`` rows, given the ``chances`` of possible ``labels``.

    A metric that is no mean over rows, such as the AUC, is computed on a table that holds each row
    once for every possible label, weighted by its chance. Its correction is the difference that
    these labels make on the weighted source, and is doubly robust for the same reason.
    """
    n, k = len(y), labels.shape[1]
    source, target = np.flatnonzero(kept[:n]), n + np.flatnonzero(kept[n:])
    target = target if len(target) else np.arange(n, len(kept))  # it was a single group
    y, w = y[source], w[source]
    actual = metric.of_weights(y, outputs.take(source))
    if metric.per_row:
        possible = np.column_stack([metric.rows(column, outputs) for column in labels.T])
        expected, losses = np.sum(chances * possible, axis=1), metric.rows(y, outputs.take(source))
        confidence = confidence_risk(possible[target], chances[target])
        robust = doubly_robust_risk(losses, w, expected[source], expected[target])
    else:
        confidence, forecast = (
            metric(labels[rows].ravel(), outputs.take(rows.repeat(k)), (chances[rows] * v).ravel())
            for rows, v in [(target, 1), (source, w[:, None])]
        )
        robust = confidence + actual(w) - forecast
    return {
        "source": float(actual(np.ones(len(y)))),
        "confidence": confidence,
        "weighted": float(actual(w)),
        "doubly-robust": float(robust),
    }
