"""The classifier of source against target that `ClassifierRatio` uses by default (chapter 8).

It is Bayesian logistic regression, with prior variances chosen by the evidence (MacKay, 1992).
Column 0 of the features ``F`` is the intercept. The log likelihood is divided by the design
effect, so that dependent rows count for no more than they are worth.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from shiftlearn._data import Array, Seed
from shiftlearn._data.folds import Folds
from shiftlearn._solvers.descent import newton
from shiftlearn._tuning.ratio_features import RatioFeatures
from shiftlearn._tuning.samples import Samples
from shiftlearn.kernels import blocks, subsample

FIT_ROWS = 20_000  # of each sample; more would cost time and gain little
FOLDS = 10  # if there are groups
FLAT_PRIOR = 1e4  # the prior variance of an intercept
MAX_VARIANCE = 25  # of a slope; where the samples separate, the update would raise it without end
NEGLIGIBLE = 0.01  # a prior variance this small beside the sampling variance removes its feature
TAILS = np.array([0.2, 0.12, 0.06, 0.02])  # the shares of rows beyond which log odds may level off
LINEAR_PRIOR = 2.5  # the prior log odds that they do not, against each way in which they might


class DefaultClassifier:
    """Logistic regression on `RatioFeatures`, with penalties chosen by the evidence."""

    def __init__(self, groups: Array | None, random_state: Seed) -> None:
        self.groups, self.rng = groups, np.random.default_rng(random_state)

    def cross_fit(self, X: Array, y: Array) -> Array:
        """Fit, set each row's ``log_odds_``, and give them as they are with its group held out."""
        s, t = (subsample(np.flatnonzero(y == side), FIT_ROWS, self.rng) for side in (0, 1))
        rows = np.r_[s, t]
        samples = Samples(X[s], X[t], None if self.groups is None else self.groups[rows])
        fitted, held_out = self._fit(samples)
        self.calibration_ = TailCalibration(held_out, y[rows])
        self.offset_ = logit(y.mean()) - logit(y[rows].mean())  # undoes the subsampling
        self.log_odds_ = (
            self.decision_function(X) if len(rows) < len(X) else self.calibration_(fitted)
        )
        log_odds = self.log_odds_.copy()
        log_odds[rows] = self.calibration_(held_out) + self.offset_
        return log_odds

    def _fit(self, samples: Samples) -> tuple[Array, Array]:
        X, y, effect = samples.pooled, samples.is_target, samples.design_effect()
        self.features_ = RatioFeatures().fit(X, self.rng)
        sets, margins = self.features_.sets()
        F = np.empty((len(X), sets.shape[1]))
        for block, out in zip(blocks(X), blocks(F), strict=True):
            out[:] = self.features_.transform(block)
        kept, variances, fit = maximize_evidence(F, y, sets, margins, effect)
        self.coef_, F = np.zeros(F.shape[1]), F[:, kept]

        # The best of many sets of features has some evidence even if nothing has shifted. Where the
        # sets outnumber the rows, so has the best pair, and it would spoil the weights.
        threshold = 1 + np.log(len(sets)) * np.clip(len(sets) / len(y), 1, 2)
        if log_bayes_factor(fit, y, variances, effect) < threshold:
            self.coef_[0] = logit(y.mean())
            return np.full(len(y), self.coef_[0]), np.full(len(y), self.coef_[0])

        self.coef_[kept] = fit.theta
        folds = None if samples.groups is None else samples.folds(FOLDS, self.rng)
        return F @ fit.theta, held_out_log_odds(F, y, fit.theta, effect * fit.hessian, folds)

    def decision_function(self, X: Array) -> Array:
        scores = (self.features_.transform(block) @ self.coef_ for block in blocks(X))
        return np.concatenate([self.calibration_(block) for block in scores]) + self.offset_


class LogisticFit(NamedTuple):
    """The likeliest coefficients, and the penalised loss and its Hessian there."""

    theta: Array
    loss: float
    hessian: Array


def log_loss(logits: Array, y: Array) -> float:
    return np.logaddexp(0, (1 - 2 * y) * logits).sum()


def curvature(F: Array, p: Array) -> Array:
    """The Hessian of the log loss, Σ p (1 − p) φφᵀ."""
    roots = map(np.multiply, blocks(F), blocks(np.sqrt(p * (1 - p))[:, None]))
    return np.sum([root.T @ root for root in roots], axis=0)


def fit_logistic(F: Array, y: Array, variances: Array, design_effect: float = 1) -> LogisticFit:
    """Logistic regression under the prior θ ~ N(0, ``variances``)."""

    def objective(theta: Array) -> tuple[float, Array, Array]:
        logits = F @ theta
        p = expit(logits)
        loss = log_loss(logits, y) / design_effect + theta**2 @ (0.5 / variances)
        gradient = (p - y) @ F / design_effect + theta / variances
        return loss, gradient, curvature(F, p) / design_effect + np.diag(1 / variances)

    theta = newton(objective, np.zeros(F.shape[1]), tol=1e-8)
    loss, _, hessian = objective(theta)
    return LogisticFit(theta, loss, hessian)


def log_bayes_factor(fit: LogisticFit, y: Array, variances: Array, design_effect: float) -> float:
    """The log evidence for a fit against the intercept alone, by Laplace's approximation."""
    posterior = np.linalg.inv(fit.hessian)[1:, 1:]
    occam_factor = (np.linalg.slogdet(posterior)[1] - np.log(variances[1:]).sum()) / 2
    return log_loss(logit(y.mean()), y) / design_effect - fit.loss + occam_factor


def maximize_evidence(
    F: Array, y: Array, sets: Array, margins: Array, design_effect: float
) -> tuple[Array, Array, LogisticFit]:
    """The features that are kept, their prior variances τ @ ``sets``, and the fit to them.

    Each row of ``sets`` marks features that share a factor τ. Each round replaces the log loss by
    a quadratic and takes steps of MacKay's update, which multiplies τ by the ratio of its
    coefficients' observed size to the size expected under the prior. To keep chance findings out,
    the expected size is raised by ``margins`` standard errors while the data say little.
    """
    kept, logits = np.arange(F.shape[1]), np.full(len(y), logit(y.mean()))
    tau, intercept = 0.02 / np.sqrt(sets.sum(axis=1)), FLAT_PRIOR * (kept == 0)
    variances = intercept + tau @ sets
    observed, expected, spread = np.zeros((3, len(kept)))  # a removed feature keeps its last values
    for _ in range(3):
        p = expit(logits)
        H = curvature(F, p) / design_effect
        b = (y - p + p * (1 - p) * logits) @ F / design_effect
        used = np.arange(len(kept))
        for _ in range(7):
            posterior = np.linalg.inv(H + np.diag(1 / variances))
            shrinkage = posterior.diagonal() / variances  # 1 where the data say nothing
            observed[kept] = (posterior @ b / variances) ** 2
            expected[kept] = (1 - shrinkage).clip(1e-12) / variances
            spread[kept] = expected[kept] * shrinkage
            tau *= sets @ observed / (sets @ expected + margins * np.sqrt(sets**2 @ spread**2))
            tau = tau.clip(max=MAX_VARIANCE)
            variances = (intercept + tau @ sets)[kept]
            stays = variances * H.diagonal() > NEGLIGIBLE
            kept, used, variances = kept[stays], used[stays], variances[stays]
            b, H = b[stays], H[stays][:, stays]
        F = F[:, used]
        fit = fit_logistic(F, y, variances, design_effect)
        logits = F @ fit.theta
    return kept, variances, fit


def held_out_log_odds(F: Array, y: Array, theta: Array, H: Array, folds: Folds | None) -> Array:
    """The log odds after one Newton step takes the slopes to where they would be without a fold.

    With no ``folds`` each row is left out alone, and the Sherman-Morrison formula gives the step.
    """
    log_odds, G, H = F @ theta, F[:, 1:], H[1:, 1:]
    p = expit(log_odds)
    if folds is None:
        leverage = np.vecdot(G @ np.linalg.inv(H), G)
        return log_odds + leverage * (p - y) / (1 - p * (1 - p) * leverage)
    for _, fold in folds:
        step = np.linalg.solve(H - curvature(G[fold], p[fold]), (p - y)[fold] @ G[fold])
        log_odds[fold] += G[fold] @ step
    return log_odds


class TailCalibration:
    """Let the log odds level off in their tails, if held-out rows show that they should.

    Linear log odds grow without end, so one far row of a skewed column can take most of the
    weight. This averages the log odds as they are with recalibrated versions that are clipped at
    a quantile, above or on both sides, each counted by its posterior probability.
    """

    def __init__(self, held_out: Array, y: Array) -> None:
        lows, highs = np.quantile(held_out, [TAILS, 1 - TAILS])
        self.limits = [(-np.inf, np.inf), *((-np.inf, high) for high in highs)]
        self.limits += zip(lows, highs, strict=True)
        lines, losses = np.empty((len(self.limits), 2)), np.empty(len(self.limits))
        for k, limits in enumerate(self.limits):
            F = np.column_stack([np.ones(len(y)), soft_clip(held_out, *limits)])
            lines[k], losses[k], _ = fit_logistic(F, y, np.r_[FLAT_PRIOR, 100])
        lines[0], losses[0] = (0, 1), losses[0] - LINEAR_PRIOR
        self.intercepts, self.slopes = softmax(-losses) * lines.T

    def __call__(self, log_odds: Array) -> Array:
        clipped = [soft_clip(log_odds, *limits) for limits in self.limits]
        return self.intercepts.sum() + self.slopes @ clipped


def soft_clip(x: Array, low: float, high: float) -> Array:
    return np.logaddexp(-np.logaddexp(-3 * x, -3 * high), 3 * low) / 3
