"""The series of numbers that a monitor follows in a table, and their limits (chapter 14)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shiftlearn._data import Array
from shiftlearn._data.encoder import Encoder
from shiftlearn.detection.spells import is_uneven

COMMON = 10  # a category seen fewer times in the reference is watched among the "other values"
IN_A_ROW = 3  # values beyond the control limit that raise the alarm, so that no one slip does
STUCK_FACTOR, STUCK_EXTRA = 3, 4  # how much longer than the reference's longest a run may last
TAIL, FEWEST_IN_TAIL = 0.1, 10  # the part of one side of the reference that shows its tail


@dataclass
class Signal:
    """The level or the spread of one encoded column, or of the sum of several indicators."""

    column: Any
    name: str
    outputs: list[int]
    is_quantity: bool = False
    is_spread: bool = False
    is_uneven: bool = False

    def read(self, encoded: Array) -> Array:
        """A value a row, or for a spread the distance within each pair of rows.

        Unlike a distance from the median, this ignores a slow season, and it is 0 wherever a
        sensor sticks. The pairs do not overlap, so independent rows give independent distances.
        """
        values = encoded[:, self.outputs].sum(axis=1)
        return np.abs(values[1::2] - values[:-1:2]) if self.is_spread else values

    def spread(self) -> "Signal":
        return replace(self, name=f"the spread of {self.name}", is_quantity=False, is_spread=True)

    @property
    def rows(self) -> int:
        """How many rows go into one value."""
        return 2 if self.is_spread else 1


def find_signals(encoder: Encoder, reference: Array, spreads: bool) -> list[Signal]:
    """The signals of every column, given the encoded ``reference``."""
    signals: list[Signal] = []
    rare: dict[Any, list[int]] = {}
    for j, (column, part) in enumerate(zip(encoder.names_, encoder.parts_, strict=True)):
        label = column if isinstance(column, str) else f"column {column}"
        if encoder.numeric_[j]:
            name = label if part == "value" else f"the {part} of {label}"
            uneven = is_uneven(reference[:, j])
            level = Signal(column, name, [j], is_quantity=True, is_uneven=uneven)
            signals.append(level)
            if spreads and part == "value" and len(np.unique(reference[:, j])) > 2:
                signals.append(level.spread())
        elif part == "other values":
            signals.append(Signal(column, f"the share of {part} in {label}", [j]))
            signals[-1].outputs += rare.get(column, [])
        elif part == "blank" or reference[:, j].sum() >= COMMON:
            what = "blanks" if part == "blank" else part
            signals.append(Signal(column, f"the share of {what} in {label}", [j]))
        else:
            rare.setdefault(column, []).append(j)
    return signals


def beyond_limit(values: Array, reference: Array, alpha: float, sign: int) -> Array:
    """How many times as far out as the control limit the last `IN_A_ROW` values all lie.

    A rank cannot tell a value just beyond the reference from one a thousand times further, so
    this looks at the distance from the median. If large distances have a power law's tail, with
    Hill's estimate γ, a stream as long as the reference passes its record by a factor of
    α^(−γ) with a probability of about α. The limit is never under twice the record, and it
    recedes as the stream grows longer, so that the chances have a finite sum.
    """
    median = np.median(reference)
    far = sign * (reference - median)
    if np.sum(far > 0) <= FEWEST_IN_TAIL:  # few rows, or a floor such as no rain: use both sides
        far = np.abs(far)
    far = np.sort(far[far > 0])[::-1]
    tail = far[: 1 + max(FEWEST_IN_TAIL, int(TAIL * len(far)))]
    if len(tail) <= FEWEST_IN_TAIL:
        return np.zeros(len(values))
    gamma = np.log(tail[:-1] / tail[-1]).mean()
    length = 1 + np.arange(len(values)) / len(reference)
    limit = far[0] * max(2, alpha**-gamma) * length ** (2 * gamma)
    multiples = np.append(np.zeros(IN_A_ROW - 1), sign * (values - median) / limit)
    return sliding_window_view(multiples, IN_A_ROW).min(axis=1)


def stuck_beyond_limit(distances: Array, reference: Array) -> Array:
    """The length of the current run of zero distances, as a multiple of its control limit.

    If the longest run of a reference of n values has chance 1/n, one three times as long has about
    1/n³. This limit too recedes as the stream grows.
    """
    limit = STUCK_FACTOR * _zeros_in_a_row(reference).max() + STUCK_EXTRA
    growth = np.log(np.e + np.arange(len(distances)) / len(reference))
    return _zeros_in_a_row(distances) / (limit * growth)


def _zeros_in_a_row(values: Array) -> Array:
    steps = np.arange(1, len(values) + 1)
    return steps - np.maximum.accumulate(steps * (values != 0))
