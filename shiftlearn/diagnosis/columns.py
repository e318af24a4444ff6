"""Which columns count: not those that the model never reads, nor row ids and timestamps."""

import re
from dataclasses import replace
from functools import cache
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline

from shiftlearn._data import Seed, Table, align, column_names, is_numeric, row_count, take_rows
from shiftlearn._data.columns import column_kind
from shiftlearn._data.models import layers
from shiftlearn._data.text import is_identifier
from shiftlearn.detection import feature_test
from shiftlearn.diagnosis.case import Case, in_form_of
from shiftlearn.evaluation.predictions import ask_model

ID_NAME = re.compile(r"(^|[\W_])(id|uuid|guid)$|^(id|row|row_?(no|num|number)|index|unnamed: 0)$")
TIME_NAME = re.compile(r"date$|^date|timestamp|_at$|^(time|ts|year|yr|month|week|day|epoch)$")
SAMPLE_NAME = re.compile(
    r"(^|[\W_])(site|split|source|domain|dataset|batch|cohort|version|train|test)$"
)
DATE = r"\d{4}[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
APART = 0.9  # a column with this `feature_test` distance tells the samples apart on its own
PROBE_ROWS = 300


def sort_columns(case: Case) -> Case:
    """The case with its used columns, its free text and its markers, and notes on them."""
    X, notes = case.source.X, []
    markers = find_markers(X, (case.target or case.source).X)
    unread = [name for name in _unread(case) if name not in markers]
    used = [name for name in X if name not in markers and name not in unread]
    if not used:
        used, markers, unread = list(X), {}, []
    if found := ", ".join(f"{name!r} looks like {kind}" for name, kind in markers.items()):
        notes.append(f"Column {found}. Such a column differs by construction, and is no shift.")
    if prose := [name for name in used if _is_prose(X[name])]:
        notes.append(
            f"Only your model can read the free text in {prose}, so like texts are those that it "
            "scores alike. A poor fit to the text may be missed."
        )
    if unread:
        more = f" and {len(unread) - 5} more" if len(unread) > 5 else ""
        notes.append(f"The model does not read {unread[:5]}{more}, so we set that aside.")
    return replace(case, used=used, prose=prose, markers=list(markers), notes=notes)


def _unread(case: Case) -> list[Any]:
    """The columns whose values can be exchanged with no effect on what the last step receives.

    A column that the last step receives and ignores may be one that it ought to use, so it stays.
    The exception is one that tells the samples apart, since it would hide every other finding.
    """
    source, target = case.source, case.target or case.source
    if case.estimator is None or source.X.shape[1] == 1:
        return []
    rows, donors = source.at_most(PROBE_ROWS).given, (source.given, target.given)
    before = cache(lambda read: read(rows))

    def ignores(read: Any, column: int) -> bool:
        try:
            changed = (exchange(rows, donor, [column], case.seed) for donor in donors)
            return all(_same(before(read), read(X)) for X in changed)
        except ValueError:  # it refuses the target's values, so it reads them
            return False

    def scores(X: Table) -> Any:
        outputs = ask_model(case.model, X, case.classes)
        return outputs.predicted if outputs.scores is None else outputs.scores

    pipelines = [model for model in layers(case.model) if isinstance(model, Pipeline)]
    steps = pipelines[0][:-1] if pipelines and len(pipelines[0]) > 1 else None
    test = feature_test(source.X.head(2000), target.X.head(2000), groups="independent")
    apart = test.columns["distance"] > APART
    return [
        name
        for j, name in enumerate(source.X)
        if (steps and ignores(steps.transform, j)) or (apart[name] and ignores(scores, j))
    ]


def _same(first: Any, second: Any) -> bool:
    if sparse.issparse(first):
        return (first != second).nnz == 0
    first, second = (pd.DataFrame(np.asarray(part)) for part in (first, second))
    if first.equals(second) or any(dtype.kind != "f" for dtype in first.dtypes):
        return first.equals(second)
    return np.allclose(first, second, rtol=1e-9, atol=0, equal_nan=True)


def exchange(X: Table, donor: Table, positions: list[int], seed: Seed) -> Table:
    """``X`` in its own type, with the columns at these positions from random rows of ``donor``."""
    donor = take_rows(
        donor, np.random.default_rng(seed).integers(row_count(donor), size=row_count(X))
    )
    if isinstance(X, pd.DataFrame):
        X = X.copy()
        for j in positions:
            X.isetitem(j, donor.iloc[:, j].array)
        return X
    if (names := column_names(X)) is None:
        return np.where(np.isin(np.arange(np.shape(X)[1]), positions), donor, X)
    columns = [nw.from_native(donor, eager_only=True)[name] for name in names[positions]]
    return nw.from_native(X).with_columns(columns).to_native()


def find_markers(source: pd.DataFrame, target: pd.DataFrame) -> dict[Any, str]:
    """Each column that only marks a row or its sample, and what it seems to be.

    Disjoint values are not enough, or a real shift beyond the source's range would be excused:
    the column must also look like a counter, a name or a time.
    """
    kinds = {name: _kind(name, source[name], target[name]) for name in source}
    markers = {name: kind for name, kind in kinds.items() if kind}
    return markers if len(markers) < source.shape[1] else {}


def _is_prose(column: pd.Series) -> bool:
    some = column.head(2000)
    return column_kind(some) == "text" and not is_identifier(some)


def _kind(name: Any, source: pd.Series, target: pd.Series) -> str | None:
    """What kind of marker a column is, going by its name and its values, or None."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(name)).lower()
    text = source.head(0 if is_numeric(source) else 2000).dropna().astype(str)
    dated = source.dtype.kind == "M" or (len(text) and text.str.match(DATE).all())
    if len(text) >= 20 and text.nunique() > 0.95 * len(text):
        if dated:
            return "a timestamp"
        return None if _is_prose(source) else "a row id"
    if SAMPLE_NAME.search(words) and source.nunique() == 1:
        return "the name of a sample" if feature_test(source, target).statistic > APART else None
    sure, timed = dated or ID_NAME.search(words) or _counts(source), TIME_NAME.search(words)
    if sure or timed:
        test, varied = feature_test(source, target), source.nunique() > len(source) / 2
        if test.statistic > APART or (sure and varied and test.shifted):
            return "a timestamp" if dated or timed else "a row id"
    return None


def _counts(column: pd.Series) -> bool:
    """Whether a column holds whole numbers, all different, that rise or leave few gaps."""
    if column.dtype.kind not in "fiu" or len(column) < 20 or not column.head(2000).is_unique:
        return False
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if column.is_monotonic_increasing and values[0] > 1e9:  # seconds since 1970
        return True
    orderly = column.is_monotonic_increasing or np.ptp(values) < 3 * len(values)
    return bool(orderly and (values % 1 == 0).all() and column.is_unique)


def hide_markers(X_source: Table, X_target: Table, random_state: Seed = 0) -> Table:
    """``X_target`` with its row ids and timestamps replaced by ones drawn from the source.

    Such a column tells the samples apart perfectly, which leaves no overlap to weight by. If you
    can, drop it from both tables. If your pipeline expects the column, hide it with this.

    >>> source = pd.DataFrame({"id": range(50), "age": [30, 40] * 25})
    >>> bool(hide_markers(source, source.assign(id=range(50, 100)))["id"].max() < 50)
    True
    """
    source, target = align(X_source, X_target)
    X, Z = in_form_of(X_source, X_source, source), in_form_of(X_source, X_target, target)
    positions = source.columns.get_indexer(list(find_markers(source, target))).tolist()
    return exchange(Z, X, positions, random_state) if positions else Z
