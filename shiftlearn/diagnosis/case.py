"""What `diagnose` was given, read once and checked."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from shiftlearn._data import (
    Array,
    Seed,
    Table,
    align,
    as_labels,
    as_table,
    as_vector,
    column_names,
    in_column_order,
    pooled_class_codes,
    take_rows,
)
from shiftlearn._data.dependence import INDEPENDENT
from shiftlearn._data.folds import Folds, make_folds
from shiftlearn.covariate.fitting import weight_argument
from shiftlearn.evaluation.predictions import ask_model, read_predictions
from shiftlearn.evaluation.task import logged_classes, logged_pair
from shiftlearn.kernels import subsample

MIN_ROWS = 10


@dataclass(frozen=True)
class Sample:
    """The rows of one side: as ``given``, for the user's model, and as ``X``, for our own tests."""

    given: Table
    X: pd.DataFrame
    y: Any  # None if the labels are unknown
    seed: int  # of this side's resamples, so that results on the same rows are paired
    outputs: Any = None  # the `Predictions` for these rows, once there are any
    groups: Any = None  # None if the rows are independent

    def __len__(self) -> int:
        return len(self.X)

    def take(self, rows: Array) -> "Sample":
        y, groups = (None if part is None else part[rows] for part in (self.y, self.groups))
        outputs = self.outputs and self.outputs.take(rows)
        return Sample(take_rows(self.given, rows), self.X.iloc[rows], y, self.seed, outputs, groups)

    def at_most(self, count: int) -> "Sample":
        return self.take(np.sort(subsample(np.arange(len(self)), count, self.seed)))


class Logged(BaseEstimator):
    """Stands in for a model that is not at hand. Its input is the prediction that was logged."""

    def __init__(self, classes_: Array | None) -> None:
        self.classes_ = classes_

    def predict(self, logged: Table) -> Array:
        return read_predictions(logged, logged, self.classes_, "the predictions").predicted

    def predict_proba(self, logged: Table) -> Array:
        return read_predictions(logged, logged, self.classes_, "X").chances(self.classes_)


@dataclass(frozen=True)
class Case:
    """``estimator`` is unfitted. ``model`` is the user's own if ``as_found``, and else our fit."""

    estimator: Any  # None if there are only predictions; the model is then `Logged`
    model: Any
    as_found: bool
    source: Sample
    target: Any  # a Sample, or None
    classes: Any  # None for a regressor
    seed: int
    n_jobs: int | None
    used: list[Any] = field(default_factory=list)  # the columns that our tests and models get
    prose: list[Any] = field(default_factory=list)  # those of them that hold free text
    markers: list[Any] = field(default_factory=list)  # the row ids and timestamps
    notes: list[str] = field(default_factory=list)  # on the columns, and on the groups of rows

    @property
    def labelled(self) -> bool:
        return self.target is not None and self.target.y is not None

    @property
    def takes_weights(self) -> bool:
        try:
            return self.estimator is not None and bool(weight_argument(self.estimator))
        except ValueError:
            return False

    def refit(self, rows: Sample) -> Any:
        return clone(self.estimator).fit(rows.given, rows.y)

    def ask(self, model: Any, rows: Sample) -> Sample:
        """The rows with what a fitted ``model`` says of them."""
        return replace(rows, outputs=ask_model(model, rows.given, self.classes))

    def predicted(self, rows: Sample) -> Sample:
        """The rows with what the model as it is says of them, or said when they were logged."""
        return rows if rows.outputs else self.ask(self.model, rows)

    def folds(self, rows: Sample, count: int) -> Folds:
        """Folds that keep the groups whole, and spread the classes evenly."""
        strata = None if self.classes is None else np.unique(rows.y, return_inverse=True)[1]
        return make_folds(
            len(rows), count, strata=strata, groups=rows.groups, random_state=self.seed
        )


def group_argument(source: Sample, target: Sample) -> Any:
    """The samples' groups, as the library's tests take them."""
    return INDEPENDENT if source.groups is None else (source.groups, target.groups)


def read_case(
    estimator: Any,
    source: tuple[Table, Any],
    target: tuple[Table, Any],
    predictions: Any,
    loss: Any,
    random_state: Seed,
    n_jobs: int | None = None,
) -> Case:
    (X_source, y_source), (X_target, y_target) = source, target
    if X_target is None and y_target is not None:
        raise ValueError("y_target was given without X_target")
    logged = logged_pair(estimator, predictions, X_target)
    classifier = _classifies(estimator, y_source, logged[0], loss)
    tables = [as_table(X_source, "X_source")] if X_target is None else align(X_source, X_target)
    samples, classes = list[Sample](), None
    seed = int(np.random.default_rng(random_state).integers(2**31))
    sides = zip(["source", "target"], [source, target], tables, logged, strict=False)
    for side, (X, y), table, log in sides:
        if len(table) < MIN_ROWS:
            raise ValueError(f"a diagnosis needs {MIN_ROWS} rows, but X_{side} has {len(table)}")
        if y is not None or side == "source":
            y = (as_labels if classifier else as_vector)(y, f"y_{side}", X)
            classes = _classes(y, classes) if classifier else None
        given = in_form_of(X_source, X, table) if log is None else log
        name = f"the {side}'s predictions"
        outputs = None if log is None else read_predictions(log, X, classes, name)
        samples.append(Sample(given, table, y, seed + len(samples), outputs))

    first, as_found, model = samples[0], _is_fitted(estimator), estimator
    while isinstance(estimator, FrozenEstimator):
        estimator = estimator.estimator
    if estimator is None:
        model = Logged(classes)
    else:
        estimator = clone(estimator)
        model = model if as_found else clone(estimator).fit(first.given, first.y)
    second = samples[1] if X_target is not None else None
    return Case(estimator, model, as_found, first, second, classes, seed, n_jobs)


def in_form_of(X_source: Table, X: Table, table: pd.DataFrame) -> Table:
    """``X`` as a model that was fitted to ``X_source`` expects it. ``table`` is ``X``, aligned."""
    names = column_names(X_source)
    if isinstance(X_source, dict) or (names is not None and type(X) is not type(X_source)):
        return table
    if names is None and column_names(X) is not None:
        return table.to_numpy()
    return in_column_order(X, names)


def _classifies(estimator: Any, y_source: Any, logged: Any, loss: Any) -> bool:
    """Whether the task is classification. Without a model, the labels and the loss must say."""
    if estimator is None:
        return logged_classes(as_labels(y_source, "y_source"), logged, loss) is not None
    if not hasattr(estimator, "__sklearn_tags__") or isinstance(estimator, type):
        raise ValueError(
            f"estimator must be a scikit-learn model, such as Ridge(): {estimator!r}. For any "
            "other model, pass None and predictions=(source, target)"
        )
    if not (is_classifier(estimator) or is_regressor(estimator)):
        raise ValueError(f"estimator must be a classifier or a regressor, not {estimator!r}")
    return is_classifier(estimator)


def _classes(y: Array, of_source: Array | None) -> Array:
    """The source's classes, if there are enough of them and the target's labels match."""
    if y.dtype.kind == "f" and (y % 1).any():
        raise ValueError("the labels hold fractions, which are not classes; use a regressor")
    if of_source is not None:
        _, old, new = pooled_class_codes(of_source, y)
        if not np.isin(new, old).any():
            raise ValueError(f"y_target has none of the source's classes, {of_source.tolist()}")
        return of_source
    classes, counts = np.unique(y, return_counts=True)
    if np.sum(counts > 1) < 2:
        raise ValueError("y_source needs two classes that have at least 2 rows each")
    return classes


def _is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except (NotFittedError, TypeError):
        return False
    return True
