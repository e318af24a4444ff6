"""Calibrate a classifier's probabilities, and correct them for new class rates (chapter 11)."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from shiftlearn._data import (
    Array,
    as_probabilities,
    as_weights,
    check_range,
    class_codes,
    column_names,
)
from shiftlearn._solvers import minimize

LEAST_PENALTY = 0.01  # divided by n; it only keeps the fit finite where the classes separate
SMOOTHING = 1e-6, 1e-2  # the least tames naive Bayes, and the most suits a few neighbours' votes


def adjust_posteriors(proba: Any, weights: Any) -> Array:
    """Move class probabilities from the source to the target, by Bayes' rule (chapter 11)::

        p_t(y | x) = w_y p_s(y | x) / Σ_j w_j p_s(j | x)

    The result keeps the order of the columns of ``proba``, to which a Series of weights is matched
    by name. A row that is certain of classes whose weight is 0 gets probabilities in proportion
    to w.

    >>> adjust_posteriors([[0.5, 0.5], [0.9, 0.1]], weights=[0.5, 1.5]).round(2).tolist()
    [[0.25, 0.75], [0.75, 0.25]]
    """
    w, names = as_weights(weights), column_names(proba)
    if names is not None and isinstance(weights, pd.Series):
        order = weights.index.map(str).get_indexer(names.map(str))
        w = w[order] if order.min() >= 0 and len(order) == len(w) else w
    g = as_probabilities(proba, "proba")
    if g.shape[1] != len(w):
        raise ValueError(f"proba has {g.shape[1]} columns, but weights has {len(w)} classes")
    products = g * w
    products[~products.any(axis=1)] = w
    return products / products.sum(axis=1, keepdims=True)


def scale_and_offsets(
    logs: Array, y: Array, penalty: float, weights: Array | float = 1.0
) -> tuple[float, Array]:
    """Fit P(y given x) = softmax(a logs + b), for a number a and one b a class::

        minimise  weighted mean log loss + (λ/2) ((a − 1)² + ‖b‖²)

    ``logs`` holds a classifier's log probabilities, and ``y`` the classes' positions.
    """
    logs = np.asfortranarray(logs)  # sums over a few classes are faster this way
    truth = np.asfortranarray(np.eye(logs.shape[1])[y])
    shares = np.reshape(weights, (-1, 1)) / len(y)

    def objective(step: Array) -> tuple[float, Array]:
        log_p = log_softmax((1 + step[0]) * logs + step[1:], axis=1)
        loss = -np.sum(shares * truth * log_p) + penalty / 2 * step @ step
        errors = shares * (np.exp(log_p) - truth)
        gradient = np.append(np.sum(errors * logs), errors.sum(axis=0))
        return loss, gradient + penalty * step

    step = minimize(objective, np.zeros(1 + logs.shape[1]))
    return 1 + float(step[0]), step[1:]


class Calibration(NamedTuple):
    """The function that `calibrate` fits."""

    classes: Array
    smoothing: float
    scale: float
    offsets: Array

    def __call__(self, proba: Any) -> Array:
        logs = np.log(as_probabilities(proba, "proba", self.classes) + self.smoothing, order="F")
        return softmax(self.scale * logs + self.offsets, axis=1)


def calibrate(y: Any, proba: Any, penalty: float | None = None) -> Calibration:
    """Fit a function that turns a classifier's probabilities g into calibrated ones (chapter 11).

    It is the bias-corrected temperature scaling of Alexandari, Kundaje and Shrikumar (2020),
    fitted by log loss on held-out source rows::

        p(· | x) = softmax(a log(g + ε) + b)

    A forest's 0 only means "less than one vote", so ε is the smallest positive entry of ``proba``,
    kept between 10⁻⁶ and 0.01. The ``penalty``, 0.01/n by default, pulls toward a = 1 and b = 0.

    >>> y = [0] * 80 + [1] * 20 + [0] * 20 + [1] * 80  # certain, and right 80% of the time
    >>> calibrated = calibrate(y, [[1, 0]] * 100 + [[0, 1]] * 100)
    >>> calibrated([[1, 0]]).round(2).tolist()
    [[0.8, 0.2]]
    """
    classes, codes = class_codes(y, proba)
    penalty = LEAST_PENALTY / len(codes) if penalty is None else penalty
    check_range("penalty", penalty, strict=True)
    g = as_probabilities(proba, "proba", classes)
    epsilon = g[g > 0].min().clip(*SMOOTHING)
    return Calibration(classes, epsilon, *scale_and_offsets(np.log(g + epsilon), codes, penalty))
