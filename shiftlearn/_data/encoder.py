"""Turn a real table (raw units, text, blanks) into numbers that distances make sense of."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from shiftlearn._data.columns import (
    MAX_CATEGORIES,
    category_names,
    column_kind,
    column_values,
    read_as,
)
from shiftlearn._data.tables import align, as_table, match_columns
from shiftlearn._data.text import TextMeasures, holds_codes, is_identifier
from shiftlearn._data.types import Array, Table

OUTLIER_GAP = 20  # a value so many times further out than all the others is a code or a slip


class Scale(NamedTuple):
    """How one quantity is encoded."""

    median: float  # stands in for a blank
    limits: tuple[float, float] = (-np.inf, np.inf)
    center: float = 0.0
    deviation: float = 1.0

    def apply(self, values: Array) -> Array:
        filled = np.where(np.isnan(values), self.median, values)
        return (filled.clip(*self.limits) - self.center) / self.deviation


@dataclass(eq=False)
class Encoder:
    """Encode source and target alike, from the pooled rows and without regard to their origin.

    A quantity is standardised; its blanks get the median and an indicator of their own. Gross
    outliers, such as 999999 for "unknown", are first pulled in to `ordinary_range`, or they would
    squeeze all the others into a point; ``keep_outliers`` or ``standardize=False`` leaves them.
    Any other column gets one indicator for each common category, a blank being a category. Free
    text also gets its `TextMeasures`, and so do identifiers if ``identifiers`` is set: a test must
    see them, but they are of no use to a model. Constant outputs are dropped, unless
    ``keep_constant`` is set because later rows may differ.

    ``names_`` gives the input column behind each output column, ``parts_`` says what it measures
    there, and ``numeric_`` marks the outputs that are quantities and not indicators.
    """

    standardize: bool = True
    keep_outliers: bool = False
    identifiers: bool = False
    keep_constant: bool = False

    def fit(self, X_source: Table, X_target: Table | None = None) -> Self:
        tables = [as_table(X_source)] if X_target is None else align(X_source, X_target)
        self.columns_ = tables[0].columns
        self.kinds_ = {name: column_kind(*(X[name] for X in tables)) for name in self.columns_}
        self.categories_: dict[Any, pd.Index] = {}
        self.texts_: dict[Any, TextMeasures] = {}
        self.scales_: dict[tuple[Any, str], Scale] = {}
        outputs = []
        for name, kind in self.kinds_.items():
            sides = [X[name] for X in tables]
            if kind in ("category", "text"):
                sides = [pd.concat(map(category_names, sides))]
                self._fit_categories(name, sides[0])
            measures = [self._measure(name, side) for side in sides]
            for part in measures[0]:
                values = np.concatenate([side[part] for side in measures])
                if values.dtype == bool:
                    if self.keep_constant or (values.any() and not values.all()):
                        outputs.append((name, part))
                elif scale := self._scale(values):
                    self.scales_[name, part] = scale
                    outputs.append((name, part))
        outputs = outputs or [(self.columns_[0], "constant")]  # one column of zeros
        self.names_, self.parts_ = [name for name, _ in outputs], [part for _, part in outputs]
        self.numeric_ = np.array([output in self.scales_ for output in outputs])
        return self

    def transform(self, X: Table) -> Array:
        table = match_columns(X, self.columns_, "X")
        encoded = np.zeros((len(table), len(self.names_)))
        at = {output: j for j, output in enumerate(zip(self.names_, self.parts_, strict=True))}
        for name in dict.fromkeys(self.names_):
            for part, values in self._measure(name, table[name]).items():
                if (name, part) in at:
                    scale = self.scales_.get((name, part))
                    encoded[:, at[name, part]] = scale.apply(values) if scale else values
        return encoded

    def _fit_categories(self, name: Any, pooled: pd.Series) -> None:
        counts = pooled.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        self.categories_[name] = counts.index[counts > 1][:MAX_CATEGORIES]
        is_text = self.kinds_[name] == "text" and not holds_codes(pooled)
        if is_text and (self.identifiers or not is_identifier(pooled)):
            self.texts_[name] = TextMeasures(pooled)

    def _measure(self, name: Any, column: pd.Series) -> dict[str, Array]:
        """A column's quantities, as floats, and its indicators, as booleans."""
        if name not in self.categories_:
            values = column_values(read_as(column, self.kinds_[name]))
            return {"value": values, "blank": np.isnan(values)}
        common, column = self.categories_[name], category_names(column)
        codes = common.get_indexer(column)
        measures = {repr(value) if value else "blank": codes == j for j, value in enumerate(common)}
        measures["other values"] = codes < 0
        if text := self.texts_.get(name):
            measures |= text.quantities(column)
            measures |= {f"the word {word!r}": has for word, has in text.indicators(column).items()}
        return measures

    def _scale(self, values: Array) -> Scale | None:
        """None for a quantity that varies by no more than round-off."""
        seen = np.sort(values[~np.isnan(values)])
        if not len(seen) or seen[-1] - seen[0] <= 1e-14 * max(-seen[0], seen[-1]):
            return Scale(seen[0]) if self.keep_constant and len(seen) else None
        if not self.standardize:
            return Scale(np.median(seen))
        limits = (-np.inf, np.inf) if self.keep_outliers else ordinary_range(seen)
        seen = seen.clip(*limits)
        return Scale(np.median(seen), limits, seen.mean(), seen.std())


def ordinary_range(ordered: Array) -> tuple[float, float]:
    """Limits just outside a sorted column's ordinary values, if a few others lie far beyond.

    It takes a gap to make an outlier, so a long tail is left as it is.
    """
    distinct = ordered[np.append(True, ordered[1:] > ordered[:-1])]
    if len(distinct) < 5:
        return -np.inf, np.inf
    middle = distinct[len(distinct) // 2]
    outer = np.sort(np.abs(distinct - middle))[int(0.8 * (len(distinct) - 1)) :]
    gaps = outer[1:] > OUTLIER_GAP * outer[:-1]
    reach = 1.1 * outer[gaps.argmax()] if gaps.any() else np.inf
    return middle - reach, middle + reach


def encode(X_source: Table, X_target: Table, **options: bool) -> tuple[Array, Array]:
    """Both samples as matrices of numbers, by an `Encoder` with these ``options``."""
    encoder = Encoder(**options).fit(X_source, X_target)
    return encoder.transform(X_source), encoder.transform(X_target)
