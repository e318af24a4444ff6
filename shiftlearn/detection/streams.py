"""What both monitors share: a table becomes signals, and their evidence becomes an alarm."""

from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from shiftlearn._data import Array, Table, as_table, check_range, match_columns
from shiftlearn._data.encoder import Encoder
from shiftlearn._data.time_order import refuse_newest_first
from shiftlearn.detection.results import MonitorResult
from shiftlearn.detection.signals import (
    IN_A_ROW,
    Signal,
    beyond_limit,
    find_signals,
    stuck_beyond_limit,
)
from shiftlearn.detection.spells import block_means, normal_scores

SIGNS = {"both": [1, -1], "up": [1], "down": [-1]}
MIN_REFERENCE = 20
LIMIT_SHARE = 0.2  # of the budget, for the control limit, which spends next to none of it
FEWEST_IDS = 10  # a column with no more values than this holds categories
RECENT = 10  # values whose mean describes a change


class Monitor(BaseEstimator):
    """Learn what is normal with ``fit(reference)``, then ``watch(stream)``."""

    false_alarm: float
    direction: str
    threshold_: float

    def fit(self, reference: Table) -> Self:
        """Take ``reference``, in time order, as normal: one number a step, or a table."""
        check_range("false_alarm", self.false_alarm, 0, 1, strict=True)
        if self.direction not in SIGNS:
            raise ValueError(f"direction must be one of {list(SIGNS)}, not {self.direction!r}")
        table = as_table(reference, "reference")
        if len(table) < MIN_REFERENCE:
            raise ValueError(f"the reference has {len(table)} rows; it needs {MIN_REFERENCE}")
        refuse_newest_first(table, "reference")
        self.encoder_ = Encoder(standardize=False, keep_constant=True).fit(table)
        self.ignored_ = _identifiers(self.encoder_, table)
        encoded = self.encoder_.transform(table)
        signals = find_signals(self.encoder_, encoded, spreads=self.direction == "both")
        self.signals_ = [signal for signal in signals if signal.column not in self.ignored_]
        self.reference_ = [signal.read(encoded) for signal in self.signals_]
        self._calibrate()
        self.min_delay_ = max(map(self._min_delay, table.columns.drop(self.ignored_)))
        return self

    def watch(self, stream: Table) -> MonitorResult:
        """Follow the stream from its start. The evidence at a step never depends on later rows."""
        if not hasattr(self, "min_delay_"):
            raise NotFittedError("call fit(reference) before watch(stream)")
        table = match_columns(stream, self.encoder_.columns_, "stream")
        refuse_newest_first(table, "stream")
        encoded = self.encoder_.transform(table)
        total, leader = np.zeros(len(table)), np.zeros((len(table), 2), dtype=int)
        for j, signal in enumerate(self.signals_):
            for sign in SIGNS[self.direction]:
                evidence = self._evidence_by_row(j, signal.read(encoded), sign, len(table))
                leader[evidence > total] = j, sign
                total = np.maximum(total, evidence)
        series = pd.Series(total, index=table.index, name="evidence")
        if not (total > self.threshold_).any():
            return MonitorResult(series, self.threshold_, note=self._note(alarmed=False))
        position = int((total > self.threshold_).argmax())
        j, sign = leader[position]
        signal = self.signals_[j]
        recent = signal.read(encoded[: position + 1])[-RECENT:]
        change = (
            f"{signal.name} {'rose' if sign > 0 else 'fell'}, from a mean of "
            f"{self.reference_[j].mean():.4g} to {recent.mean():.4g} "
            f"in the last {len(recent) * signal.rows}"
        )
        alarm, note = table.index[position], self._note(alarmed=True)
        return MonitorResult(series, self.threshold_, alarm, position, signal.column, change, note)

    def _scores(self, j: int) -> list[Array]:
        """The scores of signal j's reference, and of any other whose spells it must allow for.

        An uneven spread will have the spells of its level, even if the reference shows none.
        """
        series = [self.reference_[j]]
        if self.signals_[j].is_spread and self.signals_[j].is_uneven:
            series.append(block_means(self.reference_[j - 1], 2))
        return [normal_scores(values, values) for values in series]

    def _evidence_by_row(self, j: int, values: Array, sign: int, rows: int) -> Array:
        """A signal's latest evidence at each row, or a control limit's where that is passed."""
        signal = self.signals_[j]
        beyond = np.zeros(len(values))
        if self._has_limits() and signal.is_quantity:
            alpha = LIMIT_SHARE * self.false_alarm / sum(s.is_quantity for s in self.signals_)
            beyond = beyond_limit(values, self.reference_[j], alpha, sign)
        elif self._has_limits() and signal.is_spread and sign < 0:
            beyond = stuck_beyond_limit(values, self.reference_[j])
        return np.maximum(
            _by_row(self._evidence(j, values, sign), signal.rows * self._block(j), rows),
            _by_row(self.threshold_ * beyond * (beyond > 1), signal.rows, rows),
        )

    def _min_delay(self, column: Any) -> int:
        """The fewest rows in which a column's ranks can raise the alarm."""
        own = [j for j, signal in enumerate(self.signals_) if signal.column == column]
        # A quantity is judged by its level, and a category by its commonest and its other values.
        judged = [j for j in own if self.signals_[j].is_quantity][:1] or [own[0], own[-1]]
        delays = []
        for j, sign in product(judged, SIGNS[self.direction]):
            steps, values = np.arange(1, self._patience(j) + 1), self.reference_[j]
            if self.signals_[j].is_quantity:  # each value sets a new record
                extreme = sign * (1 + np.abs(values).max()) * steps
            else:
                extreme = np.full(len(steps), float(sign > 0))
            if (passed := self._evidence(j, extreme, sign) > self.threshold_).any():
                delays.append(int(passed.argmax() + 1) * self._block(j))
        if not delays:
            symptom = f"no alarm is possible in a horizon of {self._patience(judged[0]):,} steps"
            raise too_short(self.signals_[judged[0]], symptom)
        return min(delays)

    def _note(self, alarmed: bool) -> str:
        ids = f"Not watched, since ids are always new: {self.ignored_}. " if self.ignored_ else ""
        delay = f"A change needs at least {self.min_delay_:,} steps to show"
        if self._has_limits() and self.min_delay_ > IN_A_ROW:
            delay += f", or {IN_A_ROW} if it lies far beyond the reference"
        return ids.strip() if alarmed else f"{ids}{delay}."

    def _calibrate(self) -> None:
        """Set ``threshold_``, and whatever `_evidence` needs to know of each signal."""
        raise NotImplementedError

    def _evidence(self, j: int, values: Array, sign: int) -> Array:
        """The evidence that signal j has moved toward ``sign``, after each block of its values."""
        raise NotImplementedError

    def _patience(self, j: int) -> int:
        """The number of steps within which a monitor must be able to alarm, to be of any use."""
        raise NotImplementedError

    def _block(self, j: int) -> int:
        return 1

    def _has_limits(self) -> bool:
        return True


def _by_row(evidence: Array, step: int, rows: int) -> Array:
    """At each row, the latest of the values that arrive every ``step`` rows."""
    return np.append(0, evidence)[np.arange(1, rows + 1) // step]


def too_short(signal: Signal, symptom: str) -> ValueError:
    """The error for a reference that cannot show what is normal."""
    return ValueError(
        f"the reference is too short for {signal.name}: {symptom}. "
        "Remove its trend or season, give a longer reference, or drop it if it is an id or counter"
    )


def _identifiers(encoder: Encoder, table: pd.DataFrame) -> list[Any]:
    """The columns of ids, which are left out. Others that no monitor can watch are refused."""
    for name, kind in encoder.kinds_.items():
        if table[name].isna().all():
            raise ValueError(f"column {name!r} of the reference is entirely blank")
        if kind == "time":
            raise ValueError(f"column {name!r} holds dates, which always drift; make it the index")
    ids = [c for c in encoder.categories_ if c not in encoder.texts_ and _always_new(table[c])]
    if len(ids) == table.shape[1]:
        raise ValueError(f"the reference holds nothing but ids, which are always new: {ids}")
    return ids


def _always_new(column: pd.Series) -> bool:
    """Whether most values are distinct, or soon give way to new ones, as sessions' numbers do."""
    values = column.dropna()
    early, late = values.iloc[: len(values) // 2], values.iloc[len(values) // 2 :]
    distinct = values.nunique()
    return distinct > FEWEST_IDS and (distinct > len(values) / 2 or late.isin(early).mean() < 0.5)
