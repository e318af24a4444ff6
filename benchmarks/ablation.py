"""Switch one heuristic off, and measure what is lost.

A switch edits one function's source for the length of a measurement, so the library needs no
option for it.
"""

import inspect
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import pandas as pd
from scipy.stats import gmean

from benchmarks.measure import Cost, Row

FLOOR = 0.002  # added to both errors, so that an error of 0 does not decide a ratio


class Switch(NamedTuple):
    """With ``old`` replaced by ``new``, the ``function`` does without the heuristic."""

    function: Any
    old: str
    new: str

    @contextmanager
    def off(self) -> Iterator[None]:
        source, code = textwrap.dedent(inspect.getsource(self.function)), self.function.__code__
        if self.old not in source:
            raise ValueError(f"{self.function.__qualname__} no longer holds {self.old!r}")
        edited: dict[str, Any] = {}
        exec(source.replace(self.old, self.new), self.function.__globals__, edited)
        self.function.__code__ = edited[self.function.__name__].__code__
        try:
            yield
        finally:
            self.function.__code__ = code


def mean_by_case(results: list[tuple[str, Any]]) -> pd.Series:
    """Each case's mean error, from a pair of the case's name and an error for each draw."""
    return pd.DataFrame(results, columns=["case", "error"]).groupby("case")["error"].mean()


def ablate(switches: dict[str, Switch], errors: Callable[[], pd.Series]) -> Iterator[Row]:
    """Each heuristic on the case that it helps most, and its geometric mean effect on them all."""
    kept = errors()
    for name, switch in switches.items():
        with switch.off():
            without = errors()
        factors = (without + FLOOR) / (kept + FLOOR)
        case, overall = factors.idxmax(), f"{gmean(factors):.3g}x over all cases"
        yield Row(
            name, case, Cost(error=kept[case]), "without it", Cost(error=without[case]), overall
        )
