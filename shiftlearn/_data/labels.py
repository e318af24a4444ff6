"""Read class labels, class probabilities and the labels of groups."""

from typing import Any

import numpy as np
import pandas as pd

from shiftlearn._data.numbers import as_numbers
from shiftlearn._data.tables import as_table, check_rows, column_names
from shiftlearn._data.types import Array, Table


def as_labels(y: Any, name: str = "y", rows: Table | None = None) -> Array:
    """One label a row, none blank, and either all text or none."""
    table = as_table(y, name)
    if table.shape[1] != 1:
        raise ValueError(f"{name} must hold one label a row, but has shape {table.shape}")
    check_rows(y, name, rows)
    column = table.iloc[:, 0]
    if column.isna().any():
        raise ValueError(f"some labels of {name} are blank (NaN); drop those rows")
    if len({isinstance(label, str) for label in column.unique()}) > 1:
        raise ValueError(f"the labels of {name} mix text and numbers; give them one type")
    return y.ravel() if isinstance(y, np.ndarray) and y.dtype != object else column.to_numpy()


def class_codes(y: Any, rows: Table | None = None, name: str = "y") -> tuple[Array, Array]:
    """The sorted classes, two or more, and each label's position among them."""
    classes, codes = _classes(as_labels(y, name, rows))
    if len(classes) < 2:
        raise ValueError(f"the labels hold only one class, {classes.tolist()}; two are needed")
    return classes, codes


def pooled_class_codes(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """The classes of two results of `as_labels` together, and the codes of each.

    One of the two may be a model's ``classes_`` or its predictions.
    """
    if isinstance(first[0], str) != isinstance(second[0], str):
        one, other = first[:1].tolist()[0], second[:1].tolist()[0]
        raise ValueError(
            f"the labels are text on one side and numbers on the other, such as {one!r} and "
            f"{other!r}; give them one type"
        )
    classes, codes = _classes(np.concatenate([first, second]))
    return classes, codes[: len(first)], codes[len(first) :]


def _classes(labels: Array) -> tuple[Array, Array]:
    codes, classes = pd.factorize(labels, sort=True)
    if any(isinstance(c, float | np.floating) and not c.is_integer() for c in classes):
        raise ValueError("the labels are continuous, but classes are needed")
    return classes.astype(labels.dtype), codes


def as_probabilities(proba: Any, name: str, classes: Any = None) -> Array:
    """One row of class probabilities an input, with its columns in the order of ``classes``.

    Columns that are named after the classes are matched by name, and others by position.
    """
    matrix = as_numbers(proba, name)
    if classes is not None:
        if matrix.shape[1] != len(classes):
            raise ValueError(
                f"{name} needs one column for each of {len(classes)} classes, "
                f"but has {matrix.shape[1]}"
            )
        if (names := column_names(proba)) is not None:
            order = names.map(str).get_indexer([str(label) for label in classes])
            matrix = matrix[:, order] if order.min() >= 0 else matrix
    if matrix.min() < 0 or np.abs(matrix.sum(axis=1) - 1).max() > 0.01:
        raise ValueError(f"{name} must hold probabilities: rows that are ≥ 0 and sum to 1")
    return matrix


def as_groups(groups: Any, rows: Table, name: str = "groups") -> Array:
    """Each row's group as a number from 0. Rows that share a group are not independent."""
    return pd.factorize(as_labels(groups, name, rows))[0]


def source_groups(groups: Any) -> Any:
    """The source's part of a ``groups`` argument, which may be a pair."""
    return groups[0] if isinstance(groups, tuple | list) and len(groups) == 2 else groups


def group_pair(groups: Any, X_source: Table, X_target: Table) -> tuple[Array, Array]:
    """``groups=(source_groups, target_groups)`` as numbers. A label on both sides is one group."""
    if not isinstance(groups, tuple | list) or len(groups) != 2:
        raise ValueError(
            "groups must be a pair, (source_groups, target_groups), of one label a row"
        )
    source = as_labels(groups[0], "source_groups", X_source)
    target = as_labels(groups[1], "target_groups", X_target)
    codes = pd.factorize(pd.concat([pd.Series(source), pd.Series(target)]))[0]
    return codes[: len(source)], codes[len(source) :]
