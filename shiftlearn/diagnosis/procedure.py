"""The whole course in one call (chapter 15)."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from shiftlearn._data import Seed, Table, check_range, source_groups
from shiftlearn._data.dependence import find_dependence, find_pair_dependence
from shiftlearn._data.models import layers
from shiftlearn.detection import feature_test
from shiftlearn.diagnosis import cures
from shiftlearn.diagnosis.advice import next_steps
from shiftlearn.diagnosis.case import Case, Sample, group_argument, read_case
from shiftlearn.diagnosis.changes import Comparison, compare
from shiftlearn.diagnosis.columns import sort_columns
from shiftlearn.diagnosis.faults import find_faults
from shiftlearn.diagnosis.findings import ALPHA, CAUSES, Finding, make_rule
from shiftlearn.diagnosis.fit import examine_fit
from shiftlearn.diagnosis.held_out import predict_rows, was_trained_on_source
from shiftlearn.diagnosis.labelled import examine_labelled
from shiftlearn.diagnosis.profiles import profile
from shiftlearn.diagnosis.report import SHOWN, Diagnosis
from shiftlearn.diagnosis.unlabelled import examine_unlabelled
from shiftlearn.evaluation.metrics import as_metric
from shiftlearn.label import estimate_prior

TRAINED = (
    "The model seems to have been trained on the source's rows, so the costs are those of copies "
    "that were fitted without them. The target's loss is the model's own."
)
MAY_BE_SEEN = (
    "On the source the model is far ahead of a reference. If it was trained on any of those rows, "
    "its loss there is too low, and the cost of a shift too high."
)
NO_MODEL = (
    "Without the model we cannot tell underfitting from overfitting, see which columns it reads, "
    "or try refitting it."
)
NO_TARGET = "No target was given."


def diagnose(
    estimator: Any,
    X_source: Table,
    y_source: Any,
    X_target: Table = None,
    y_target: Any = None,
    *,
    predictions: Any = None,
    loss: Any = None,
    groups: Any = None,
    tolerance: float = 0.15,
    n_jobs: int | None = None,
    random_state: Seed = 0,
) -> Diagnosis:
    """Say why a scikit-learn classifier, regressor or pipeline fails, and what to do next.

    A fitted ``estimator`` is judged as it is, and an unfitted one is cloned and fitted to the
    source. Copies of either are cross-validated beside a forest and a linear model. Without a
    model, pass None and ``predictions=(source, target)``: numbers, classes or probabilities that
    were logged before the model saw those rows' labels.

    Every cause is judged by one rule. It is named if its cost is beyond noise and above the bar::

        bar = tolerance × max(the held-out loss, a fifth of a constant answer's loss)

    A shift that costs less is listed in ``harmless``. With ``y_target``, cures are tried on
    held-out target rows. Without it, concept shift is never named, and the target's loss is an
    estimate that assumes there is none. Without overlap, or with a broken column, there is no
    estimate.

    ``loss`` is a scorer name of scikit-learn's ("roc_auc", "f1", "neg_log_loss"), "error rate",
    "balanced error rate", "mean absolute error", "mean squared error", or a function
    ``loss(y_true, y_predicted)`` with one value a row. The default is the mean absolute error or
    the error rate, which is balanced if a class is rare over both samples.

    Rows that share a label in ``groups=(source_groups, target_groups)`` are held out and resampled
    together. By default so are copies and runs of like neighbours; "independent" turns that off.
    About 10,000 rows a side are examined. Cures are compared on about 100,000, and the winner is
    fitted to all of them. ``n_jobs`` folds are fitted at once.

    >>> from sklearn.linear_model import LinearRegression
    >>> from shiftlearn.datasets import load_bike_daily
    >>> days = load_bike_daily()
    >>> X, y = days[["temp_norm"]], days["rentals"]
    >>> diagnose(LinearRegression(), X[:365], y[:365], X[365:], y[365:]).causes
    ['concept shift']
    """
    check_range("tolerance", tolerance)
    samples = (X_source, y_source), (X_target, y_target)
    case = read_case(estimator, *samples, predictions, loss, random_state, n_jobs)
    metric = as_metric(loss, case.source.y, case.classes)
    case = _find_groups(sort_columns(case), groups)

    # Is the measurement sound?
    faults = find_faults(case.source.X, case.target.X, case.used) if case.target else {}
    texts = {name: f"Column {name!r} {fault.text}." for name, fault in faults.items()}
    try:
        views = predict_rows(case)
    except ValueError as error:
        error.add_note(" ".join(["The model failed on these tables.", *texts.values()]))
        raise
    seen = was_trained_on_source(case, views, metric)  # then its copies must speak for it
    source = views.held_out if seen else views.source
    target = views.copies_on_target if seen else views.hidden
    rates: Any = None
    if target and case.classes is not None:
        rates = _class_rates(case, source, target)
        if case.labelled or not faults:  # a broken column spoils the estimated rates
            metric = as_metric(loss, _labels_at(rates, len(source)), case.classes)
    rule = make_rule(metric, source, tolerance)

    # Is the fit at fault?
    fit = examine_fit(case, views, source, rule)
    lead = metric.worsening(metric(source.y, source.outputs), fit.losses["reference"].value)
    may_be_seen = bool(target and not seen and lead > 2 * rule.bar)
    notes = {TRAINED: seen and case.as_found, MAY_BE_SEEN: may_be_seen, NO_MODEL: estimator is None}
    report = Diagnosis(
        model="Logged predictions" if estimator is None else type(layers(case.model)[-1]).__name__,
        sizes=(len(case.source), len(case.target or [])),
        metric=metric,
        bar=rule.bar,
        findings=fit.findings | dict.fromkeys(CAUSES[2:], Finding("unknown", NO_TARGET)),
        losses=fit.losses,
        faults=texts,
        markers=case.markers,
        stale=fit.stale,
        repaired=None if estimator is None else case.model,
        notes=case.notes + [note for note, applies in notes.items() if applies],
        class_rates=rates,
    )

    # What stayed the same, what does each change cost, and does a cure work?
    if target:
        faulty = [name for name, fault in faults.items() if fault.sure]
        both = compare(case, rule, source, target, faulty, may_be_seen)
        if case.labelled:
            report = examine_labelled(report, both, views, fit)
        else:
            report = examine_unlabelled(report, both, rates)
        report = _with_columns(report, both)
    return replace(report, steps=next_steps(report, case, fit.reference))


def apply_cure(
    cure: str,
    estimator: Any,
    X_source: Table,
    y_source: Any,
    X_target: Table = None,
    y_target: Any = None,
    *,
    predictions: Any = None,
    groups: Any = None,
    random_state: Seed = 0,
) -> Any:
    """Fit one of the cures that `diagnose` tries, with the same arguments and without a trial.

    ``cure`` is "refit on the source"; "weight the source" or "correct the class rates", which need
    the target's inputs; or one that also needs its labels: "recalibrate", "refit on the target",
    "pool both samples", "average three repairs" (those three), "use a standard forest" or "use a
    linear model" (a `reference_model`, with half of its weight on each sample).

    >>> from sklearn.linear_model import LinearRegression
    >>> x = np.arange(20.0)[:, None] / 2
    >>> apply_cure("recalibrate", LinearRegression(), x, x, x, 3 * x).predict([[2]]).round(6)
    array([6.])
    """
    if cure not in cures.CURES:
        raise ValueError(f"cure must be one of {list(cures.CURES)}, not {cure!r}")
    if y_target is None and cure not in cures.WITHOUT_LABELS:
        raise ValueError(f"to {cure}, pass y_target")
    if X_target is None and cure != cures.SOURCE:
        raise ValueError(f"to {cure}, pass X_target")
    if estimator is None and cure not in (cures.RECALIBRATE, *cures.STANDARD.values()):
        raise ValueError(f"to {cure}, pass estimator")
    samples = (X_source, y_source), (X_target, y_target)
    case = read_case(estimator, *samples, predictions, None, random_state)
    return cures.CURES[cure](_find_groups(sort_columns(case), groups))


def _find_groups(case: Case, groups: Any) -> Case:
    """The case with the groups of its rows, and a note on them."""
    source, target, X = case.source, case.target, case.source.X[case.used]
    if target is None:
        first, note = find_dependence(X, source.y, source_groups(groups))
    else:
        Z = target.X[case.used]
        first, second, note = find_pair_dependence(X, Z, source.y, target.y, groups)
        # A target that was drawn at random is not cut into blocks because the source has runs.
        found: Any = first if groups is None else None
        apart = found is not None and not np.isin(np.asarray(second), found).any()
        if apart and find_dependence(Z, target.y).groups is None:
            second, note = found.max() + 1 + np.arange(len(Z)), find_dependence(X, source.y).note
        target = replace(target, groups=second)
    notes = [*case.notes, note] if note else case.notes
    return replace(case, source=replace(source, groups=first), target=target, notes=notes)


def _class_rates(case: Case, source: Sample, target: Sample) -> pd.DataFrame:
    """Each class's rate on both sides. If the target's is estimated, "low" and "high" bound it."""
    old, new = (pd.Series(side.y).value_counts(normalize=True) for side in (source, target))
    if target.y is not None:
        return pd.DataFrame({"source": old, "target": new}).fillna(0)
    common = np.sort(old.index[old > 1.5 / len(source)])  # calibration needs two rows of a class
    source = source.take(np.flatnonzero(np.isin(source.y, common)))
    known, groups = np.isin(case.classes, common), group_argument(source, target)
    P, Q = (
        normalize(s.outputs.chances(case.classes)[:, known] + 1e-9, "l1") for s in (source, target)
    )
    found = estimate_prior(source.y, P, Q, random_state=case.seed, groups=groups)
    estimates = np.column_stack([found.prior, found.interval(0.68)])
    rates = pd.DataFrame(estimates, common, ["target", "low", "high"])
    return rates.reindex(old.index, fill_value=0).assign(source=old)


def _labels_at(rates: pd.DataFrame, n: int) -> Any:
    """About ``n`` labels at the mean rates of both samples, which choose the default measure."""
    counts = ((rates["source"] + rates["target"]) * n / 2).round().astype(int)
    counts = counts[counts >= min(5, counts.max())]  # a stray label is no rare class
    return np.repeat(counts.index.to_numpy(), counts)


def _with_columns(report: Diagnosis, both: Comparison) -> Diagnosis:
    """Add the columns that moved, the faulty ones first. Beside a fault no shift is harmless."""
    X, Z = both.source.X[both.case.used], both.target.X[both.case.used]
    test = feature_test(X, Z, alpha=ALPHA, groups=both.groups)
    moved = sorted(test.shifted, key=lambda name: name not in report.faults)
    excused = report.harmless if report.faults else []
    unsettled = {
        name: report.findings[name].unsettled("Mend the faults first.") for name in excused
    }
    return replace(
        report,
        findings=report.findings | unsettled,
        moved=moved,
        columns=test.columns,
        profiles=[profile(X[name], Z[name]) for name in moved[:SHOWN]],
        overlap=both.overlap,
    )
