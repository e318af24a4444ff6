"""Models of p(y | x), from which follows the loss that a prediction should expect.

Each lets the columns ``X`` correct the judged model's ``outputs``. Both hold the source's rows and
then the target's. ``fit(w)`` learns from the source's labels ``y`` with weights w, and gives every
row some possible labels and the chance of each. Every coefficient has the prior N(0, 1).
"""

import numpy as np
from scipy.special import log_softmax

from shiftlearn._data import Array
from shiftlearn._solvers import minimize
from shiftlearn.evaluation.predictions import Predictions

FLOOR = 1e-3  # is added to probabilities, since a forest's can be 0, which has no logarithm
POSSIBLE_NUMBERS = 20  # so many equally likely values stand for the spread of a number
TOLERANCE = 0.1  # `minimize` aims at a hundredth of this; leaving a fold out moves a slope by 0.1


class ClassModel:
    """A multinomial logistic model: log p(y | x) = a · s_y(x) + θ_y · x + constant.

    s_y holds the judged model's log probability of class y and that probability itself, so a
    recalibrates. Without probabilities it holds the margin, and whether y is the predicted class.
    """

    def __init__(self, X: Array, outputs: Predictions, y: Array, classes: Array) -> None:
        self.F, self.y = np.column_stack([np.full(len(X), 2.0), X]), classes[:, None] == y
        self.labels = np.broadcast_to(classes, (len(X), len(classes)))
        if outputs.probabilities is not None:
            scores = [np.log(outputs.probabilities + FLOOR), outputs.probabilities]
        else:
            scores = [2.0 * (outputs.predicted[:, None] == classes)]
            scores += (
                [] if outputs.margins is None else [outputs.margins / (outputs.margins.std() or 1)]
            )
        self.S = np.array([score.T for score in scores])
        self.coef = np.zeros(len(self.S) + len(classes) * self.F.shape[1])

    def fit(self, w: Array) -> tuple[Array, Array]:
        n = len(w)
        S, F = self.S[:, :, :n].copy(), self.F[:n]

        def log_chances(coef: Array, S: Array, F: Array) -> Array:
            a, theta = coef[: len(S)], coef[len(S) :].reshape(len(self.y), -1)
            return log_softmax(np.tensordot(a, S, 1) + theta @ F.T, axis=0)

        def objective(coef: Array) -> tuple[float, Array]:
            log_p = log_chances(coef, S, F)
            slope = w * (np.exp(log_p) - self.y)
            loss = coef @ coef / 2 - np.vdot(w * self.y, log_p)
            return loss / n**0.5, (coef + np.append(np.tensordot(S, slope), slope @ F)) / n**0.5

        self.coef = minimize(objective, self.coef, TOLERANCE)
        return self.labels, np.exp(log_chances(self.coef, self.S, self.F)).T


class NumberModel:
    """A location-scale model: y = f(x) + μ(x) + σ(x) ε, with ε like the standardised residuals.

    μ and log σ are linear in the columns, the prediction f(x), and their squares.
    """

    def __init__(self, X: Array, outputs: Predictions, y: Array) -> None:
        self.f = f = outputs.predicted
        X = np.column_stack([X, (f - f.mean()) / (f.std() or 1)])
        self.F = np.column_stack([np.full(len(X), 10.0), X, np.minimum(X**2, 9) / 2])
        self.G = self.F.clip(-4, 4) / 10  # a column changes the spread by a tenth or so
        self.residuals, self.least = y - f[: len(y)], y.min() / 2 if y.min() >= 0 else -np.inf
        self.coef = np.zeros(self.F.shape[1])

    def fit(self, w: Array) -> tuple[Array, Array]:
        n = len(w)
        F, G = self.F[:n], self.G[:n]
        gram = F.T @ (w[:, None] * F) + np.eye(F.shape[1])
        mu = self.F @ np.linalg.solve(gram, (w * self.residuals) @ F)
        noise = self.residuals - mu[:n]
        size = np.abs(noise) / (np.average(np.abs(noise), weights=w) or 1) + 0.01

        def objective(coef: Array) -> tuple[float, Array]:  # by Laplace's likelihood
            log_sigma = G @ coef
            scaled = size * np.exp(-log_sigma)
            loss = coef @ coef / 2 + w @ (log_sigma + scaled)
            return loss / n**0.5, (coef + w * (1 - scaled) @ G) / n**0.5

        self.coef = minimize(objective, self.coef, TOLERANCE)
        sigma = np.exp(self.G @ self.coef)
        ordered = np.sort((noise / sigma[:n])[w > 0])
        parts = np.repeat(ordered, POSSIBLE_NUMBERS).reshape(POSSIBLE_NUMBERS, -1)
        epsilon = np.sign(parts.sum(axis=1)) * np.sqrt(np.mean(parts**2, axis=1))
        labels = ((self.f + mu)[:, None] + np.outer(sigma, epsilon)).clip(self.least)
        return labels, np.full(labels.shape, 1 / POSSIBLE_NUMBERS)
