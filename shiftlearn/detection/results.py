"""What the tests and monitors return, and how it prints."""

import textwrap
from dataclasses import dataclass
from typing import Any

import pandas as pd

SMALLEST_PVALUE = 1e-300  # no finite sample justifies a p-value of 0
SHOWN = 6  # columns listed when a result is printed
WIDTH = 80  # of a printed sentence


@dataclass(frozen=True, repr=False, eq=False)
class ShiftTestResult:
    """Whether two samples differ (``pvalue``), by how much (``statistic``) and where (``columns``).

    ``columns`` has one row for each input column, the most changed first:

    - ``distance``, from 0 (the same distribution) to 1 (no value in common);
    - ``where``, the range or category that changed most, with the share of the ``source`` and
      of the ``target`` that lies there;
    - ``pvalue``, ``adjusted`` (by Holm's method) and ``shifted`` (``adjusted`` ≤ ``alpha``).

    ``dependence`` says which rows were not taken as independent, or may not be. Else it is empty.

    >>> from shiftlearn import feature_test
    >>> print(feature_test({"pet": ["cat"] * 30 + ["dog"] * 10}, {"pet": ["dog"] * 40}))
    Feature test, 40 source and 40 target rows: shift detected (p = 1.9e-13)
    Largest distance in one column: 0.75 (0 if alike, 1 if disjoint)
            distance   where  source  target adjusted p
    pet         0.75     cat     75%      0%    1.9e-13
    """

    name: str
    statistic: float
    pvalue: float
    columns: pd.DataFrame
    sizes: tuple[int, int]
    meaning: str  # a sentence about the statistic, with {} in its place
    alpha: float = 0.05
    dependence: str = ""

    @property
    def shifted(self) -> list[Any]:
        """The columns whose own distribution changed, the most changed first."""
        return self.columns.index[self.columns["shifted"]].tolist()

    def __repr__(self) -> str:
        detected = self.pvalue <= self.alpha
        lines = [
            f"{self.name}, {self.sizes[0]:,} source and {self.sizes[1]:,} target rows: "
            f"{'shift' if detected else 'no shift'} detected ({_p(self.pvalue, 'p = ', 'p ')})",
            self.meaning.format(f"{self.statistic:.3g}"),
        ]
        if self.shifted:
            top = self.columns.head(min(SHOWN, len(self.shifted)))
            shown = top[["distance", "where", "source", "target", "adjusted"]]
            share = "{:.0%}".format
            formats = ["{:.2f}".format, lambda text: text[:30], share, share, _p]
            header = [*shown.columns[:-1], "adjusted p"]
            lines.append(shown.to_string(formatters=formats, header=header, col_space=7))
            if len(self.shifted) > SHOWN:
                lines.append(f"and {len(self.shifted) - SHOWN} more in .columns")
        elif detected:
            lines.append("No column changed detectably on its own.")
        if detected and "auc_drop" in self.columns:
            used = self.columns["auc_drop"].nlargest(3)
            named = ", ".join(f"{name} ({drop:.2f})" for name, drop in used.items() if drop > 0.005)
            lines.append(f"AUC lost by shuffling one column: {named or 'none above 0.005'}")
        return "\n".join(lines + textwrap.wrap(self.dependence, WIDTH))


def _p(pvalue: float, equals: str = "", below: str = "") -> str:
    return f"{below}< 1e-16" if pvalue < 1e-16 else f"{equals}{pvalue:.2g}"


@dataclass(frozen=True, repr=False, eq=False)
class MonitorResult:
    """A monitor's ``evidence`` along a stream, and its first passage of the ``threshold``.

    ``alarm`` is the stream's index label there (a date, say) and ``position`` its row number.
    ``column`` names what moved most and ``change`` says how. All four are None without an alarm.
    ``note`` says how soon the monitor could have alarmed, and names any column that it left out.

    >>> from shiftlearn import CusumMonitor
    >>> CusumMonitor().fit([3, 1, 4, 1, 5, 9, 2, 6] * 10).watch([5, 3, 5]).alarm is None
    True
    """

    evidence: pd.Series
    threshold: float
    alarm: Any = None
    position: int | None = None
    column: Any = None
    change: str | None = None
    note: str = ""

    def __repr__(self) -> str:
        if self.position is None:
            peak = max(self.evidence, default=0)
            verdict = f"No alarm: the evidence peaked at {peak:.3g}, below {self.threshold:.3g}"
        else:
            when = str(self.alarm).removesuffix(" 00:00:00")
            verdict = f"Alarm at {when}, after {self.position + 1:,} observations:\n{self.change}"
        return "\n".join([verdict, *textwrap.wrap(self.note, WIDTH)])
