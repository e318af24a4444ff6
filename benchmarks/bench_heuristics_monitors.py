"""What each heuristic of the monitors buys: fewer false alarms, or a shorter delay."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.ablation import Switch, ablate, mean_by_case
from benchmarks.measure import Row
from shiftlearn import CusumMonitor, MartingaleMonitor
from shiftlearn.datasets import load_bike_hourly
from shiftlearn.detection import signals, spells
from shiftlearn.detection.streams import Monitor

SEED, RUNS = 600, 200

chart, evidence = CusumMonitor._chart, MartingaleMonitor._evidence
CUSUM = {
    "Simulating the autocorrelation": Switch(chart, "horizon, tau, self", "horizon, 1.0, self"),
    "A cautious correlation time": Switch(spells.cautious_time, "2 * np.sqrt", "0 * np.sqrt"),
    "An allowance for slow wander": Switch(chart, "MARGIN", "0"),
    "Headroom over the reference's peak": Switch(chart, "HEADROOM", "0"),
    "A cap on an uneven series' scores": Switch(chart, "not signal.is_uneven", "True"),
    "A spread takes its level's spells": Switch(Monitor._scores, "is_uneven", "is_quantity"),
}
MARTINGALE = {
    "Means of blocks": Switch(spells.block_size, "not has_spells(scores)", "True"),
    "Doubling the blocks": Switch(spells.block_size, "while certain", "while False"),
    "Spells in the values' sizes": Switch(spells.has_spells, "np.abs(scores)", "scores"),
    "A handicap for slow wander": Switch(evidence, "self.handicaps_[j]", "0"),
    "Smaller bets after a short reference": Switch(evidence, "UNSEEN", "0"),
    "A spread takes its level's blocks": CUSUM["A spread takes its level's spells"],
}
DELAYS = {
    "A control limit for far values": Switch(
        Monitor._evidence_by_row, "and signal.is_q", "and False and signal.is_q"
    ),
    "A control limit for stuck values": Switch(signals.stuck_beyond_limit, "STUCK_EXTRA", "np.inf"),
    "Watching the spread": Switch(Monitor.fit, 'self.direction == "both"', "False"),
}
WEEKS = load_bike_hourly()[: 100 * 168]


def series(rng, n, rho):
    return lfilter([1], [1, -rho], rng.normal(size=n + 200))[200:]


def weeks(rng, column):
    return rng.permutation(WEEKS[column].to_numpy().reshape(100, 168)).ravel()[:3000]


def seasons(rng):
    return 50 + 22 * np.sin(np.arange(1460) * 2 * np.pi / 365) + 8 * rng.normal(size=1460)


# Each kind has the length of its reference, and a draw of the reference and the stream together.
CALM = {
    "a series": (200, lambda rng: series(rng, 565, 0.7)),
    "a series, after 30 rows": (30, lambda rng: series(rng, 395, 0.3)),
    "a faint slow drift": (200, lambda rng: rng.normal(size=565) + series(rng, 565, 0.95) / 10),
    "a slower drift": (1000, lambda rng: rng.normal(size=3000) + series(rng, 3000, 0.99) / 20),
    "spells of high variance": (
        200,
        lambda rng: rng.normal(size=565) * np.exp(series(rng, 565, 0.9) / 4),
    ),
    "rare bad spells": (
        1000,
        lambda rng: np.exp(series(rng, 3000, 0.98) / 8) * np.abs(series(rng, 3000, 0.8)),
    ),
    "shuffled weeks of wind": (1000, partial(weeks, column="wind_norm")),
    "shuffled weeks of humidity": (1000, partial(weeks, column="humidity_norm")),
}


@cache
def calm_streams(kind: str) -> list:
    rng, (n, draw) = np.random.default_rng(SEED), CALM[kind]
    return [np.split(draw(rng), [n]) for _ in range(RUNS)]


def false_alarms(make_monitor) -> pd.Series:
    """The share of calm streams that raise an alarm, among those whose reference is accepted."""
    alarms = []
    for kind in CALM:
        for reference, stream in calm_streams(kind):
            with suppress(ValueError):
                result = make_monitor(len(stream)).fit(reference).watch(stream)
                alarms.append((kind, result.alarm is not None))
    return mean_by_case(alarms)


def delays() -> pd.Series:
    """The mean number of days until CUSUM raises the alarm, with 365 for none."""
    rng, days = np.random.default_rng(SEED), []
    for _ in range(40):
        (past, year), noise = np.split(seasons(rng), [1095]), rng.normal(size=(2, 365))
        changes = {
            "a far jump in a seasonal series": (past, year + 1000),
            "a stuck sensor in a seasonal series": (past, np.full(365, 50.0)),
            "a third of the spread": (noise[0], noise[1] / 3),
        }
        for kind, (reference, stream) in changes.items():
            position = CusumMonitor().fit(reference).watch(stream).position
            days.append((kind, 365 if position is None else position + 1))
    return mean_by_case(days)


def run() -> Iterator[Row]:
    yield from ablate(CUSUM, partial(false_alarms, lambda steps: CusumMonitor(horizon=steps)))
    yield from ablate(MARTINGALE, partial(false_alarms, lambda _: MartingaleMonitor()))
    yield from ablate(DELAYS, delays)
