"""What the model says about rows that it has never seen, and about those that it has."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shiftlearn._data import Array, take_rows
from shiftlearn._data.folds import Folds, for_each_fold
from shiftlearn.diagnosis.case import Case, Sample
from shiftlearn.diagnosis.columns import exchange
from shiftlearn.evaluation.metrics import Metric
from shiftlearn.evaluation.predictions import ask_model, concatenate
from shiftlearn.kernels import subsample

MAX_ROWS = 10_000  # more rows than this would hardly narrow an interval...
RARE_ROWS = 200  # ...provided that they hold this many of the rarest class


class Views(NamedTuple):
    """The same source rows and the same target rows, as the model and its copies predict them."""

    folds: Folds
    source: Sample  # by the model as it is, which may have been trained on them
    target: Any
    hidden: Any  # the target again, with its ids and timestamps hidden from the model
    held_out: Any = None  # by copies that were fitted to the other folds, if there is a model
    training: Any = None  # by those copies, on rows that they were fitted to
    copies_on_target: Any = None


def some_folds(sample: Sample, case: Case, rows: int) -> Folds:
    """As many of five folds as it takes to hold out about this many ``rows``."""
    needed = case.folds(sample, 5)[: int(np.ceil(5 * rows / len(sample)))]
    return [(train, np.sort(subsample(held, rows, case.seed))) for train, held in needed]


def held_rows(folds: Folds) -> Array:
    return np.sort(np.concatenate([held for _, held in folds]))


def cross_predict(case: Case, fit: Callable[[Array], Any], sample: Sample, folds: Folds) -> Sample:
    """The held-out rows of the folds, each as the model ``fit(training_rows)`` predicts it."""
    models = for_each_fold(lambda train, _: fit(train), folds, case.n_jobs)
    return _predict_parts(case, models, sample, [held for _, held in folds])


def _predict_parts(case: Case, models: list[Any], sample: Sample, parts: list[Array]) -> Sample:
    """The rows of all the parts in the order of the table, with one model to predict each part."""
    tables, rows = [take_rows(sample.given, part) for part in parts], np.concatenate(parts)
    outputs = [ask_model(model, X, case.classes) for model, X in zip(models, tables, strict=True)]
    return replace(sample.take(np.sort(rows)), outputs=concatenate(outputs).take(rows.argsort()))


def predict_rows(case: Case) -> Views:
    """Ask the model as it is about enough rows of each sample, and cross-validate its copies."""
    limit = MAX_ROWS
    if case.classes is not None:
        rarest = np.unique(case.source.y, return_counts=True)[1].min()
        limit = int(np.clip(RARE_ROWS * len(case.source) // rarest, MAX_ROWS, 10 * MAX_ROWS))
    folds = some_folds(case.source, case, limit)
    source = case.predicted(case.source.take(held_rows(folds)))
    hidden = target = case.target and case.predicted(case.target.at_most(limit))
    if case.estimator is None:
        return Views(folds, source, target, hidden)
    if target and case.markers:
        at = source.X.columns.get_indexer(case.markers).tolist()
        given = exchange(target.given, case.source.given, at, case.seed)
        hidden = case.ask(case.model, replace(target, given=given))

    # Each copy predicts its held-out rows, as many training rows, and its share of the target. So
    # the three losses come from the same models, trained on equally many rows.
    held, k = [rows for _, rows in folds], len(folds)
    seen = held[1:] + held[:1] if k > 1 else [subsample(folds[0][0], len(held[0]), case.seed)]
    shares = [np.arange(fold, len(target or []), k) for fold in range(k)]
    copies = for_each_fold(lambda train, _: case.refit(case.source.take(train)), folds, case.n_jobs)
    held_out, training = (_predict_parts(case, copies, case.source, rows) for rows in (held, seen))
    on_target = hidden and _predict_parts(case, copies, hidden, shares)
    return Views(folds, source, target, hidden, held_out, training, on_target)


def was_trained_on_source(case: Case, views: Views, metric: Metric) -> bool:
    """Whether a fitted model does better on the source than it could on rows that are new to it.

    We ask if its loss is nearer to its copies' training loss than to their held-out loss. Logged
    predictions are taken at their word.
    """
    if not case.as_found:
        return case.estimator is not None
    own, training, held_out = (
        metric(rows.y, rows.outputs) for rows in (views.source, views.training, views.held_out)
    )
    return bool(metric.worsening(own, (training + held_out) / 2) > 0)
