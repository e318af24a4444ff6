"""The one reading of ``loss=``: a loss or a score, with its name, its weights and its resamples."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer_names

from shiftlearn._data import Array, Seed, pooled_class_codes
from shiftlearn._data.resampling import bootstrap_counts
from shiftlearn.evaluation import formulas
from shiftlearn.evaluation.formulas import Statistic
from shiftlearn.evaluation.predictions import Predictions

RARE_CLASS = 0.4  # of an equal share; of two classes, one with under 20% of the rows is rare


@dataclass(frozen=True)
class Metric:
    """A measure of predictions. More is better if it ``is_score``, and worse if it is a loss.

    A metric has a ``per_row`` value, of which it is the mean, or else a ``formula``. It ``needs``
    one attribute of the `Predictions`. A rate lies in [0, 1] and reads well as a percentage.
    """

    name: str
    per_row: Callable[[Array, Predictions], Array] | None = None
    formula: Any = None
    is_score: bool = False
    is_rate: bool = False
    needs: str = "predicted"
    classes: Array | None = None  # None for a regressor
    coded: bool = True  # whether its functions take classes as codes from 0

    def __call__(self, y: Array, outputs: Predictions, weights: Array | None = None) -> float:
        return float(self.of_weights(y, outputs)(np.ones(len(y)) if weights is None else weights))

    def __str__(self) -> str:
        return f"{self.name} ({'higher' if self.is_score else 'lower'} is better)"

    @property
    def is_one_sided(self) -> bool:
        """Whether it counts one kind of mistake only, so that moving the threshold improves it."""
        return self.name.startswith(("recall of", "precision of"))

    @property
    def limits(self) -> tuple[float, float]:
        """Bounds on the metric's value. A user's own loss has none."""
        if self.is_rate or self.needs == "scores":
            return 0, 1
        if self.name in ("loss", "positive likelihood ratio", "mutual info score"):
            return -np.inf, np.inf
        return (-np.inf, 1) if self.is_score else (0, np.inf)

    def worsening(self, before: Any, after: Any) -> Any:
        """How much worse ``after`` is than ``before``: positive is bad, for a score too."""
        return before - after if self.is_score else after - before

    def format(self, value: float) -> str:
        """A rate as a percentage, and any other value as a `number`."""
        return f"{round(value, 3) + 0:.1%}".replace("-", "−") if self.is_rate else number(value)

    def format_change(self, difference: float) -> str:
        return self.format(difference).replace("%", " points")

    def rows(self, y: Array, outputs: Predictions) -> Array:
        """Each row's value, for a metric that has ``per_row``."""
        if self.per_row is None:
            raise ValueError(f"{self.name} is not a mean over rows")
        if np.shape(values := self.per_row(*self._read(y, outputs))) != y.shape:
            raise ValueError("loss(y_true, y_predicted) must give one value a row, not their mean")
        if not np.isfinite(values := np.asarray(values, dtype=float)).all():
            raise ValueError(f"the {self.name} is blank (NaN) or infinite for some rows")
        return values

    def of_weights(self, y: Array, outputs: Predictions) -> Statistic:
        """The metric of these rows, as a function of their weights."""
        if self.per_row:
            return formulas.share(self.rows(y, outputs), np.ones(len(y)))
        return self.formula(*self._read(y, outputs))

    def resampled(
        self,
        y: Array,
        outputs: Predictions,
        seed: Seed,
        weights: Any = 1,
        groups: Array | None = None,
    ) -> Array:
        """The metric, and then its value in each bootstrap resample; `summarize` takes these.

        Two models' results on the same rows and ``seed`` are paired, and can be subtracted.
        """
        statistic, w = (
            self.of_weights(y, outputs),
            weights + 1e-12,
        )  # a resample may miss every weight
        return np.array([statistic(w * count) for count in bootstrap_counts(len(y), seed, groups)])

    def _read(self, y: Array, outputs: Predictions) -> tuple[Array, Predictions]:
        """Only what the metric needs, with the classes as codes. New classes come last."""
        if (needed := getattr(outputs, self.needs)) is None:
            raise ValueError(f"{self.name} needs class probabilities, which these predictions lack")
        if self.classes is None or not self.coded:
            return y, outputs
        labels = np.concatenate([y, outputs.predicted])
        pooled, known, codes = pooled_class_codes(self.classes, labels)
        codes = np.append(known, np.setdiff1d(np.arange(len(pooled)), known)).argsort()[codes]
        y, predicted = np.split(codes, 2)
        if self.needs == "predicted":
            return y, Predictions(predicted)
        if len(pooled) > len(known):
            raise ValueError(
                f"{self.name} needs a score for each class, but the model has none for "
                f"{np.delete(pooled, known).tolist()}"
            )
        return y, Predictions(predicted, needed)


def number(value: float) -> str:
    """Three significant figures, with commas and a true minus sign."""
    text = f"{float(f'{value:.3g}'):,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
    return re.sub("^-", "−", text)


_rate = partial(Metric, is_rate=True)
_hit_rate = partial(Metric, is_rate=True, is_score=True)
_area = partial(Metric, is_score=True, needs="scores")
BINARY = {
    "recall": _hit_rate("recall", formula=partial(formulas.f_score, recall_share=1)),
    "precision": _hit_rate("precision", formula=partial(formulas.f_score, recall_share=0)),
    "f1": _hit_rate("F1", formula=partial(formulas.f_score, recall_share=0.5)),
    "roc_auc": _area("AUC", formula=partial(formulas.area_under, "roc")),
    "average_precision": _area("average precision", formula=partial(formulas.area_under, "pr")),
}
CLASSIFICATION = BINARY | {
    "error rate": _rate("error rate", lambda y, outputs: y != outputs.predicted),
    "accuracy": _hit_rate("accuracy", lambda y, outputs: y == outputs.predicted),
    "balanced error rate": _rate("balanced error rate", formula=formulas.balanced_error),
    "balanced_accuracy": _hit_rate("balanced accuracy", formula=formulas.balanced_accuracy),
    "neg_log_loss": Metric("log loss", formulas.log_losses, needs="probabilities"),
    "neg_brier_score": Metric("Brier score", formulas.brier_losses, needs="probabilities"),
}
REGRESSION = {
    "neg_mean_absolute_error": Metric("mean absolute error", formulas.absolute_errors),
    "neg_mean_squared_error": Metric("mean squared error", formulas.squared_errors),
    "neg_root_mean_squared_error": Metric("root mean squared error", formula=formulas.rmse),
    "r2": Metric("R²", formula=formulas.r2, is_score=True),
}


def as_metric(loss: Any, y: Array, classes: Array | None) -> Metric:
    """Read ``loss``, given the source's labels and its sorted ``classes`` (None for a regressor).

    `diagnose` lists the names. One that starts with "neg_" gives the loss itself, which is
    positive. The positive class of two is the second. If a class is rare, the default is the
    balanced error rate, because a model that ignores that class has a low error rate.
    """
    if isinstance(loss, Metric):
        return loss
    if type(loss).__module__.startswith("sklearn.metrics"):
        raise ValueError(f'loss takes a scorer by its name, such as "f1", and not as {loss!r}')
    if callable(loss):
        return Metric("loss", lambda y, s: loss(y, s.predicted), classes=classes, coded=False)
    if loss is None and classes is not None:
        counts = np.unique(y, return_counts=True)[1]
        loss = "balanced error rate" if counts.min() < RARE_CLASS * counts.mean() else "error rate"
    loss = "mean absolute error" if loss is None else str(loss)
    known = CLASSIFICATION | REGRESSION
    loss = {metric.name: key for key, metric in known.items()}.get(loss, loss)
    if loss not in known and (loss not in get_scorer_names() or loss.endswith("_samples")):
        raise ValueError(
            f"loss must be a function or one of {list(known)}, or another of scikit-learn's "
            f"scorer names for one label a row, not {loss!r}"
        )
    metric = known.get(loss) or _from_scorer(loss)
    for_numbers = is_for_numbers(loss)
    if classes is None and not for_numbers:
        raise ValueError(f"{metric.name} judges a classifier, but this model predicts numbers")
    if classes is not None and for_numbers and isinstance(classes[0], str):
        raise ValueError(f"{metric.name} needs numbers, but the labels are text")
    if classes is not None and loss in BINARY:
        if len(classes) != 2:
            raise ValueError(
                f"{loss} is for two classes, but there are {len(classes)}; try f1_macro, "
                "balanced_accuracy or roc_auc_ovr"
            )
        if loss != "roc_auc":
            metric = replace(metric, name=f"{metric.name} of class {classes.tolist()[1]!r}")
    return replace(metric, classes=classes, coded=not for_numbers)


def is_for_numbers(name: str) -> bool:
    """Whether a metric's name is one for regression."""
    return name in ("r2", "R²") or name.endswith(("error", "error_score", "deviance", "variance"))


def _from_scorer(scorer: str) -> Metric:
    needs = "predicted"
    if scorer.startswith(("roc_auc", "d2_brier", "d2_log", "top_k")):
        needs = "scores" if scorer.startswith("top_k") else "probabilities"
    name, formula = scorer.removeprefix("neg_"), partial(formulas.by_scorer, scorer)
    return Metric(name.replace("_", " "), None, formula, is_score=name == scorer, needs=needs)
