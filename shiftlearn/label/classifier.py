"""A classifier that estimates the target's class rates and corrects itself for them."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from shiftlearn._data import (
    Array,
    Seed,
    Table,
    align,
    check_count,
    check_rows,
    class_codes,
    in_model_order,
    pooled_class_codes,
)
from shiftlearn._data.dependence import find_pair_dependence
from shiftlearn._data.encoder import Encoder
from shiftlearn._data.folds import make_folds
from shiftlearn._data.models import THRESHOLDED, class_scores, layers
from shiftlearn._data.wrappers import Wrapper, reading_target
from shiftlearn.covariate.fitting import fit_weighted, weight_argument
from shiftlearn.covariate.support import read_samples, require_overlap
from shiftlearn.label.held_out import held_out_scores
from shiftlearn.label.moments import means_differ
from shiftlearn.label.operating_point import class_weight, costs
from shiftlearn.label.posteriors import Calibration, adjust_posteriors, calibrate
from shiftlearn.label.prior import METHODS, PriorEstimate, estimate_prior
from shiftlearn.label.safeguards import ALPHA, as_seen_by, explained_share, require_unseen

MIN_WEIGHT = 0.01  # a class estimated to be absent may only be rare, and must stay possible


class LabelShiftClassifier(ClassifierMixin, Wrapper):
    """Fit a classifier on the source, and correct it for the target's class rates (chapter 11).

    ``estimator`` is any classifier or pipeline. Its held-out scores come from ``cv`` folds and go
    to `estimate_prior`, which explains ``method``. ``correction`` is "adjust" (`calibrate`, then
    `adjust_posteriors`) or "refit" (fit again, with each row given its class's weight). ``groups``
    is as in `label_shift_test`.

    The "auto" method also runs `label_shift_test`. If that rejects at the 1% level, and new class
    rates explain a share e of the change in the inputs, the estimate q is trusted for that share
    alone: the prior is e q + (1 − e) p, with p the source's, and its interval widens by 1 − e.
    The other methods take label shift on trust. All refuse a target that lies outside the source.

    The model is corrected only if its scores have moved by more than sampling noise, at the 1%
    level. Its ``class_weight`` or threshold is read as the costs of mistakes, and is kept:
    ``predict`` moves the decision boundary by as much as the class rates have moved, and no more.

    ``fit`` sets ``source_prior_``, ``target_prior_`` and ``weights_``, each with one entry a class,
    ``explained_`` (e), ``corrected_`` and ``estimator_``. Without ``X_target`` it is the plain fit.

    As everywhere in scikit-learn, ``fit`` trains a fresh copy of ``estimator``; it warns if that
    discards an earlier fit. To keep a fitted model, wrap it in ``sklearn.frozen.FrozenEstimator``
    and give ``fit`` labelled rows that the model has never seen. On its own training rows it
    looks more accurate than it is and the estimate is wrong, which ``fit`` can detect only in
    plain cases, such as a forest's.

    As a pipeline's last step it needs ``X_target`` transformed like ``X``::

        with sklearn.config_context(enable_metadata_routing=True):
            model = make_pipeline(scaler, LabelShiftClassifier(svm), transform_input=["X_target"])
            model.fit(X, y, X_target=X_target)

    >>> from sklearn.naive_bayes import GaussianNB
    >>> from shiftlearn.datasets import load_breast_cancer
    >>> biopsies = load_breast_cancer().dropna()
    >>> X, y = biopsies.iloc[:, 1:10], biopsies["diagnosis"]
    >>> model = LabelShiftClassifier(GaussianNB()).fit(X[:350], y[:350], X_target=X[350:])
    >>> model.source_prior_.round(1).tolist(), model.target_prior_.round(1).tolist()
    ([0.5, 0.5], [0.7, 0.3])
    """

    estimate_: PriorEstimate | None
    calibration_: Calibration | None

    __metadata_request__fit = {"X_target": True}

    def __init__(
        self,
        estimator: Any,
        method: str = "auto",
        *,
        correction: str = "adjust",
        cv: int = 5,
        check_overlap: bool = True,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.estimator, self.method, self.correction, self.cv = estimator, method, correction, cv
        self.check_overlap, self.n_jobs, self.random_state = check_overlap, n_jobs, random_state

    def fit(self, X: Table, y: Any, X_target: Table = None, groups: Any = None) -> Self:
        """Fit to the source and, given ``X_target``, estimate the target's class rates."""
        self._check_settings()
        if isinstance(self.estimator, FrozenEstimator):
            X = in_model_order(self.estimator, X)
        self._adopt(clone(self.estimator).fit(X, y), X)
        check_rows(y, "y", None if sparse.issparse(X) else X)
        self.source_prior_ = np.mean(np.reshape(np.asarray(y), (-1, 1)) == self.classes_, axis=0)
        self.target_prior_, self.weights_ = self.source_prior_, np.ones(len(self.classes_))
        self.estimate_, self.calibration_, self.corrected_ = None, None, False
        self.explained_ = 1.0
        if X_target is not None:
            self._estimate_and_correct(X, *class_codes(y, X), X_target, groups)
        return self

    def _estimate_and_correct(
        self, X: Table, classes: Array, y: Array, X_target: Table, groups: Any
    ) -> None:
        if classes.tolist() != self.classes_.tolist():
            pooled_class_codes(classes, self.classes_)  # tells of text against numbers
            raise ValueError(f"y has the classes {classes}, but the model has {self.classes_}")
        with reading_target(X, X_target):
            X_target = self._matched(X_target, "X_target")
            scores = [class_scores(self.estimator_, rows) for rows in (X, X_target)]
            views = as_seen_by(self.estimator_, X, X_target) or [align(*scores)]
            dependence = find_pair_dependence(*views[0], y, groups=groups)
            if self.check_overlap:  # a column that the model drops does no harm
                _, share, apart = read_samples(Encoder(), *views[-1], groups)
                require_overlap(share, apart)

        source, targets = scores[0], scores[1:]
        if isinstance(self.estimator, FrozenEstimator):
            require_unseen(y, *scores)
        else:
            folds = make_folds(
                len(y), self.cv, strata=y, groups=dependence.source, random_state=self.random_state
            )
            source, targets = held_out_scores(
                self.estimator, X, classes[y], X_target, folds, self.n_jobs
            )
        groups = dependence.as_argument
        found = estimate_prior(classes[y], source, targets, self.method, groups=groups)
        e = explained_share(views, y, dependence, self.random_state) if self.method == "auto" else 1
        prior = e * found.prior + (1 - e) * found.source_prior
        self.estimate_ = replace(found, prior=prior, dependence=dependence.note, explained=e)
        self.target_prior_, self.weights_, self.explained_ = prior, self.estimate_.weights, e

        calibration = calibrate(y, source)
        before, after = calibration(source), np.mean([calibration(g) for g in targets], axis=0)
        self.corrected_ = e > 0 and means_differ(before[:, 1:], after[:, 1:], dependence) < ALPHA
        if self.correction == "adjust":
            predicted = np.append(self.estimator_.predict(X), self.estimator_.predict(X_target))
            self._adjust(calibration, costs(self.estimator_, np.vstack(scores), predicted))
        elif self.corrected_:
            self._refit(X, y)

    def _adjust(self, calibration: Calibration, costs: Array) -> None:
        """Keep the operating point: offsets would undo class weights, and move a threshold."""
        if class_weight(self.estimator_) is not None:
            calibration = calibration._replace(offsets=0 * calibration.offsets)
        thresholded = not np.allclose(costs, costs[0], atol=1e-3)
        self._threshold = calibration([costs[::-1]]) if thresholded else 1.0
        self.calibration_ = calibration

    def _refit(self, X: Table, y: Array) -> None:
        """The class weight "balanced" would cancel ours, so it is pinned to the source's rates."""
        balancing = 1 / (len(self.classes_) * self.source_prior_)
        pinned = dict(zip(self.classes_, balancing, strict=True))
        names = [name for name in self.estimator.get_params() if name.endswith("class_weight")]
        balanced = names if class_weight(self.estimator_) == "balanced" else []
        estimator = clone(self.estimator).set_params(**dict.fromkeys(balanced, pinned))
        weights = self.weights_.clip(MIN_WEIGHT)[y]
        self.estimator_ = fit_weighted(estimator, X, self.classes_[y], weights, flattening=1)

    def prior_interval(self, level: float = 0.95) -> Array:
        """Limits for each class's target rate, of shape (classes, 2): see `PriorEstimate`."""
        check_is_fitted(self)
        if self.estimate_ is None:
            raise ValueError("there is no interval without a target: pass X_target to fit")
        return self.estimate_.interval(level)

    @available_if(
        lambda self: getattr(self, "calibration_", None) or hasattr(self.estimator, "predict_proba")
    )
    def predict_proba(self, X: Table) -> Array:
        """Class probabilities in the target, still weighted by any ``class_weight``."""
        X = self._matched(X)
        as_fitted = not self.corrected_ and hasattr(self.estimator_, "predict_proba")
        if self.calibration_ is None or as_fitted:
            return self.estimator_.predict_proba(X)
        calibrated = self.calibration_(class_scores(self.estimator_, X))
        return adjust_posteriors(calibrated, self.weights_.clip(MIN_WEIGHT) ** self.corrected_)

    def predict(self, X: Table) -> Array:
        """The class that is likeliest in the target, or cheapest at the model's operating point."""
        X = self._matched(X)
        if self.calibration_ is None or not self.corrected_:
            return self.estimator_.predict(X)
        return self.classes_[(self.predict_proba(X) / self._threshold).argmax(axis=1)]

    def _check_settings(self) -> None:
        check_count("cv", self.cv, 2)
        for name, allowed in ("method", METHODS), ("correction", ("adjust", "refit")):
            if (value := getattr(self, name)) not in allowed:
                raise ValueError(f"{name} must be one of {allowed}, not {value!r}")
        if get_tags(self.estimator).estimator_type != "classifier":
            raise ValueError(f"estimator must be a classifier, not {self.estimator!r}")
        if self.correction == "refit":
            if any(isinstance(m, (FrozenEstimator, *THRESHOLDED)) for m in layers(self.estimator)):
                raise ValueError(
                    "a frozen or thresholded estimator cannot be refitted with weights; "
                    'use correction="adjust"'
                )
            weight_argument(self.estimator)  # refuse now, and not only once something has shifted
        if hasattr(self.estimator, "classes_") and not isinstance(self.estimator, FrozenEstimator):
            warnings.warn(
                "estimator is already fitted, but a fresh copy is fitted to X in its place. To "
                "keep it, pass sklearn.frozen.FrozenEstimator(estimator) and rows that it has "
                "never seen; to refit without this warning, pass sklearn.clone(estimator)",
                stacklevel=3,
            )
