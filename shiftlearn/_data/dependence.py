"""Find the groups of rows that are not independent of one another (chapter 7).

Whatever holds out, permutes or resamples rows does so by these groups. A user's ``groups`` are
trusted as they are, and ``groups="independent"`` declares that there are none. By default the
groups are those that the table shows: exact copies, and runs of like neighbours. Rows that are
related, but neither equal nor adjacent, can be known only from the user's labels.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shiftlearn._data.columns import column_values, is_numeric
from shiftlearn._data.copies import first_copies
from shiftlearn._data.labels import as_groups, group_pair
from shiftlearn._data.runs import find_blocks
from shiftlearn._data.tables import align, as_table, check_rows
from shiftlearn._data.text import is_identifier
from shiftlearn._data.types import Array, Table

INDEPENDENT = "independent"
LEVEL = 0.002  # about how often independent rows are taken for runs
STEPPED = (
    "Values step or drift along the table, which was taken for the order of sorting. If the rows "
    "come in a few large groups, such as sites or batches, pass groups=."
)


class Dependence(NamedTuple):
    """A group code a row, or None for independent rows, and a sentence about the finding."""

    groups: Array | None = None
    note: str = ""

    @property
    def as_argument(self) -> Any:
        """The finding as another function's ``groups``, which spares it the search."""
        return INDEPENDENT if self.groups is None else self.groups


class PairDependence(NamedTuple):
    """The same for two samples, in one numbering: a code on both sides is one group."""

    source: Array | None = None
    target: Array | None = None
    note: str = ""

    @property
    def pooled(self) -> Array | None:
        """The codes of the source's rows and then the target's."""
        if self.source is None or self.target is None:
            return None
        return np.concatenate([self.source, self.target])

    @property
    def as_argument(self) -> Any:
        """The finding as another function's ``groups``, which spares it the search."""
        return INDEPENDENT if self.source is None else (self.source, self.target)


def find_dependence(X: Table, y: Any = None, groups: Any = None) -> Dependence:
    """The groups of one table, whose rows must be in the order in which the user gave them."""
    if groups is None:
        return _shown([as_table(X)], [_label_table(y, "y", X)], LEVEL)
    return Dependence() if _declared_independent(groups) else _given(as_groups(groups, X))


def find_pair_dependence(
    X_source: Table,
    X_target: Table,
    y_source: Any = None,
    y_target: Any = None,
    groups: Any = None,
    level: float = LEVEL,
) -> PairDependence:
    """The groups of a source and a target. ``groups`` is a pair, with one label a row in each."""
    if _declared_independent(groups):
        return PairDependence()
    if groups is None:
        tables = list(align(X_source, X_target))
        labels = [
            _label_table(y_source, "y_source", X_source),
            _label_table(y_target, "y_target", X_target),
        ]
        n, (codes, note) = len(tables[0]), _shown(tables, labels, level)
    else:
        sides = group_pair(groups, X_source, X_target)
        n, (codes, note) = len(sides[0]), _given(np.concatenate(sides))
    return (
        PairDependence(note=note) if codes is None else PairDependence(codes[:n], codes[n:], note)
    )


def _declared_independent(groups: Any) -> bool:
    if isinstance(groups, str) and groups != INDEPENDENT:
        raise ValueError(
            f"groups takes the labels themselves, one a row, or {INDEPENDENT!r}, not {groups!r}"
        )
    return isinstance(groups, str)


def _label_table(y: Any, name: str, rows: Table) -> pd.DataFrame | None:
    if y is None:
        return None
    check_rows(y, name, rows)
    return as_table(y, name)


def _given(codes: Array) -> Dependence:
    if (count := codes.max() + 1) == len(codes):
        return Dependence()
    return Dependence(codes, f"The {len(codes):,} rows count as {count:,} groups, as given.")


def _shown(
    tables: list[pd.DataFrame], labels: list[pd.DataFrame | None], level: float
) -> Dependence:
    """Join each copy to its first occurrence, and cut the other rows into blocks if they run."""
    pooled = _as_floats(*tables)
    ids = [_numbers_rows(column) for _, column in tables[0].items()]
    content = pooled[np.logical_not(ids)] if any(ids) and not all(ids) else pooled
    first = first_copies(content)
    if first is None and all(y is not None for y in labels):
        first = first_copies(np.vstack([content, _as_floats(*labels)]))
    rows = np.arange(pooled.shape[1])
    first = rows if first is None else first
    ends = np.cumsum([len(table) for table in tables])[:-1]
    sides, originals = np.split(pooled, ends, axis=1), np.split(first == rows, ends)
    samples, is_time = [], []
    for values, table, y, kept in zip(sides, tables, labels, originals, strict=True):
        times = [dtype.kind == "M" for dtype in table.dtypes]
        if y is not None:
            values, times = np.vstack([values, _as_floats(y)]), times + [False] * y.shape[1]
        samples.append(values if kept.all() else values[:, kept])
        is_time.append(np.array(times))
    starts, length, stepped = find_blocks(samples, is_time, level)

    findings, codes = [], rows.copy()
    if copies := np.count_nonzero(first != rows):
        findings.append(f"{copies:,} rows are exact copies of others")
    if length:
        findings.append(f"neighbouring rows are alike, and stay in blocks of about {length:,}")
        codes[first == rows] = np.cumsum(starts)
    if not findings:
        return Dependence(None, STEPPED * stepped)
    codes = pd.factorize(codes[first])[0]
    note = f"The {len(rows):,} rows count as {codes.max() + 1:,} groups: {'; '.join(findings)}."
    return Dependence(codes, f"{note} {STEPPED}" if stepped else note)


def _numbers_rows(column: pd.Series) -> bool:
    """Whether a column gives each row an id of its own, which would hide that it is a copy."""
    return not is_numeric(column) and is_identifier(column.head(100)) and column.is_unique


def _as_floats(*tables: Any) -> Array:
    """The tables end to end, one array row for each column, with text as its place in order."""
    pooled = pd.concat([table.set_axis(range(table.shape[1]), axis=1) for table in tables])
    if all(dtype.kind in "fiub" for dtype in set(pooled.dtypes)):
        return np.ascontiguousarray(pooled.to_numpy(dtype=float, na_value=np.nan).T)
    return np.array([_ordered_values(column) for _, column in pooled.items()])


def _ordered_values(column: pd.Series) -> Array:
    if is_numeric(column):
        return column_values(column)
    codes = pd.factorize(column, sort=True)[0]
    return np.where(codes < 0, np.nan, codes)
