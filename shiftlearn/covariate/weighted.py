"""Fit any model for the target, by weighting the source's rows (chapters 8 and 10)."""

from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.base import is_classifier

from shiftlearn._data import Array, Seed, Table, check_range, check_rows, source_groups
from shiftlearn._data.wrappers import PIPELINE_HINT, Wrapper, delegate, reading_target
from shiftlearn._tuning.samples import excess_over_first
from shiftlearn.covariate.cross_validation import grouped_folds, held_out_losses, prediction_losses
from shiftlearn.covariate.fitting import fit_weighted, weight_argument
from shiftlearn.covariate.ratios import fit_ratio, needs_fitting
from shiftlearn.covariate.weights import effective_sample_size

FLATTENINGS = (0.0, 0.25, 0.5, 0.75, 1.0)


class ImportanceWeighted(Wrapper):
    """Minimise mean(w^γ ℓ): fit ``estimator`` with the weights that ``ratio`` estimates.

    ``estimator`` is any model that takes ``sample_weight``, or a pipeline that ends in one.
    ``ratio`` is a `ClassifierRatio` unless you give another estimator of weights, a fitted one, or
    a function of the rows. ``flattening`` is γ. With "auto", weighted cross-validation (on squared
    error or Brier score) tries five values, and γ stays 0 unless weighting wins by more than its
    standard error.

    ``fit`` sets ``estimator_``, ``ratio_``, ``weights_`` (before flattening) and ``flattening_``.
    With no ``X_target`` to fit the ratio to, it is the plain fit.

    As a pipeline's last step it needs ``X_target`` transformed like ``X``::

        with sklearn.config_context(enable_metadata_routing=True):
            model = make_pipeline(scaler, ImportanceWeighted(ridge), transform_input=["X_target"])
            model.fit(X, y, X_target=X_target)

    >>> from sklearn.linear_model import LinearRegression
    >>> from shiftlearn.datasets import make_cubic_shift
    >>> shift = make_cubic_shift(500, 500)
    >>> model = ImportanceWeighted(LinearRegression())
    >>> model = model.fit(shift.X_source, shift.y_source, X_target=shift.X_target)
    >>> round(float(((model.predict(shift.X_target) - shift.y_target) ** 2).mean()), 1)
    0.1
    """

    __metadata_request__fit = {"X_target": True}

    def __init__(
        self,
        estimator: Any,
        ratio: Any = None,
        flattening: float | str = "auto",
        *,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.estimator, self.ratio, self.flattening = estimator, ratio, flattening
        self.cv, self.n_jobs, self.random_state = cv, n_jobs, random_state

    def fit(self, X: Table, y: Any, X_target: Table = None, groups: Any = None) -> Self:
        """``groups`` is (source_groups, target_groups), as in `overlap`."""
        if self.flattening != "auto":
            check_range("flattening", self.flattening, 0, 1)  # type: ignore[arg-type]
        if y is not None and not issparse(X):  # the model has its own errors for those
            check_rows(y, "y", X)
        self.ratio_, self.flattening_, weights = None, 0.0, np.ones(0)
        if X_target is not None or not needs_fitting(self.ratio):
            weight_argument(self.estimator)  # refuse a model that takes no weights before any work
            if isinstance(X, np.ndarray) and hasattr(X_target, "columns"):
                raise ValueError(f"X is an array but X_target is a DataFrame. {PIPELINE_HINT}")
            with reading_target(X, X_target):
                ratio = fit_ratio(
                    self.ratio, X, X_target, groups=groups, random_state=self.random_state
                )
            self.ratio_, weights = ratio.estimator, ratio.weights()
            self.flattening_ = self._choose_flattening(X, y, weights, source_groups(groups))
        self._adopt(fit_weighted(self.estimator, X, y, weights, self.flattening_), X)
        self.weights_ = weights if len(weights) else np.ones(len(np.asarray(y)))
        return self

    def _choose_flattening(self, X: Table, y: Any, w: Array, groups: Any) -> float:
        if self.flattening != "auto":
            return float(self.flattening)
        if effective_sample_size(w) > 0.99 * len(w):
            return 0.0
        folds, groups = grouped_folds(X, y, self.cv, groups, self.random_state)
        if is_classifier(self.estimator):  # a fold may hold out the whole of a rare class
            labels = np.asarray(y)
            folds = [(fit, held) for fit, held in folds if (labels[fit] != labels[fit[0]]).any()]
        if not folds:
            return 0.0
        losses = [
            held_out_losses(self.estimator, X, y, w, gamma, folds, _smooth_losses, self.n_jobs)
            for gamma in FLATTENINGS
        ]
        rows = np.concatenate([held_out for _, held_out in folds])
        excess, variance = excess_over_first(
            w[rows] * losses, None if groups is None else groups[rows]
        )
        return FLATTENINGS[np.argmin(np.where(excess + np.sqrt(variance) < 0, excess, 0))]

    predict = delegate("predict")
    predict_proba = delegate("predict_proba")
    predict_log_proba = delegate("predict_log_proba")
    decision_function = delegate("decision_function")

    def score(self, X: Table, y: Any, sample_weight: Any = None) -> float:
        """The weighted model's ``score``."""
        X = self._matched(X)
        with config_context(enable_metadata_routing=False):
            weights = {} if sample_weight is None else {"sample_weight": sample_weight}
            return self.estimator_.score(X, y, **weights)


def _smooth_losses(model: Any, X: Table, y: Any) -> Array:
    """The Brier score where there are probabilities: it is steadier than the 0-1 loss."""
    if not (is_classifier(model) and hasattr(model, "predict_proba")):
        return prediction_losses(model, X, y)
    p = model.predict_proba(X)
    return 1 + np.sum(p * (p - 2 * (np.asarray(y).reshape(-1, 1) == model.classes_)), axis=1)
