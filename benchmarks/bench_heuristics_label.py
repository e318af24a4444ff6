"""What each heuristic of the label-shift methods and of recalibration buys."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

import shiftlearn as sl
from benchmarks.ablation import Switch, ablate, mean_by_case
from benchmarks.label_tasks import CLASSIFIERS, cross_fit, shifted_rows, split, tasks
from benchmarks.measure import Row
from shiftlearn.datasets import draw_label_shift
from shiftlearn.label import assumption, moments, prior

SEEDS = range(600, 604)

RATES = {
    "Adjusting the scores before soft BBSE": Switch(sl.estimate_prior, "MIN_WEIGHT", "1"),
    "A floor under that adjustment": Switch(sl.estimate_prior, "MIN_WEIGHT", "1e-9"),
    "Shrinking toward the source's rates": Switch(prior.shrunk_prior, "k / np.sqrt(2)", "0"),
    "Reading 0 as less than one vote": Switch(sl.calibrate, "g[g > 0].min()", "np.float64(0)"),
}
INTERVALS = {"A borrowed spread": Switch(moments.Moments.__init__, "= 1 / (", "= 1e-6 / (")}
LEVEL = {"Student's tails in the test": Switch(sl.label_shift_test, "scales * ", "")}
POWER = {
    "The largest entry": Switch(sl.label_shift_test, "-sizes.round", "-sizes[:1].round"),
    "Squared ranks": Switch(assumption._features, "6 * ranks", "0 * ranks"),
    "Kernel features": Switch(assumption._features, "2 * kernel", "0 * kernel"),
}
recalibrate = sl.RecalibratedClassifier.fit
RECALIBRATION = {"Fading class weights": Switch(recalibrate, "np.ptp(weights) and", "False and")}
CLASS_WEIGHTED = {
    "a balanced forest": RandomForestClassifier(50, class_weight="balanced", random_state=0),
    "balanced boosting": HistGradientBoostingClassifier(class_weight="balanced", random_state=0),
}


@cache
def scored_shifts(seed: int) -> list:
    """Each kind's labels, its classifier's scores on both sides, and the target's true rates."""
    rng, shifts = np.random.default_rng(seed), []
    for task, table in tasks().items():
        for name, classifier in CLASSIFIERS.items():
            for n in 200, 1000:
                X, y, pool, labels = split(*table, n, rng)
                source, scored = cross_fit(classifier, X, y, pool[:4000])
                for _ in range(4):
                    rows, truth = shifted_rows(labels[:4000], 1000, rng)
                    shifts.append((f"{task}, {name}, {n} rows", y, source, scored[:, rows], truth))
    return shifts


def by_kind(measure) -> pd.Series:
    rows = [
        (kind, measure(sl.estimate_prior(y, source, target, groups="independent"), truth))
        for seed in SEEDS
        for kind, y, source, target, truth in scored_shifts(seed)
    ]
    return mean_by_case(rows)


def squared_errors() -> pd.Series:
    return by_kind(lambda found, truth: np.sum((found.prior - truth) ** 2))


def interval_misses() -> pd.Series:
    def missed(found, truth):
        low, high = found.interval().T
        return np.mean((truth < low) | (high < truth))

    return by_kind(missed)


def rejections(table, n: int, change=lambda Z, rng: Z, runs: int = 200) -> float:
    """How often the test rejects a label shift of this table, after a ``change`` to the target."""
    rng, pvalues = np.random.default_rng(SEEDS[0]), []
    for _ in range(runs):
        X, y, pool, labels = split(*table, n, rng)
        rates = rng.dirichlet(np.ones(labels.max() + 1))
        Z = change(draw_label_shift(pool, labels, rates, 300, False, rng)[0], rng)
        if y.max() == labels.max() and np.bincount(y).all():
            pvalues.append(sl.label_shift_test(X, y, Z, groups="independent").pvalue)
    return float(np.mean(np.array(pvalues) <= 0.05))


def false_alarms() -> pd.Series:
    names, tables = ["built before 1950", "time of day", "bedrooms"], tasks()
    rates = {f"{k}, {n} rows": rejections(tables[k], n, runs=1000) for k in names for n in (20, 60)}
    return pd.Series(rates)


def missed_changes() -> pd.Series:
    def stretched(j, factor, offset=0.0):
        def change(Z, rng):
            Z[:, j] = Z[:, j].mean() + factor * (Z[:, j] - Z[:, j].mean()) + offset * Z[:, j].std()
            return Z

        return change

    def shuffled(Z, rng):
        return np.c_[rng.permutation(Z[:, 0]), Z[:, 1:]]

    tables = tasks()
    kinds = {
        "humidity rises": ("time of day", stretched(1, 1, 0.3)),
        "temperatures spread": ("time of day", stretched(0, 1.25)),
        "prices part from areas": ("bedrooms", shuffled),
    }
    rates = {k: 1 - rejections(tables[task], 300, change) for k, (task, change) in kinds.items()}
    return pd.Series(rates)


def changed_decisions() -> pd.Series:
    """The share of the rare class's decisions that a recalibration changes when nothing shifted."""
    rng, shares = np.random.default_rng(SEEDS[0]), []
    for name, model in CLASS_WEIGHTED.items():
        for _ in range(10):
            y = rng.random(6000) < 0.1
            X = rng.normal(size=(6000, 2)) + y[:, None]
            old, rare = clone(model).fit(X[:2000], y[:2000]), X[4000:][y[4000:]]
            new = sl.RecalibratedClassifier(old).fit(X[2000:4000], y[2000:4000], "independent")
            shares.append((name, np.mean(new.predict(rare) != old.predict(rare))))
    return mean_by_case(shares)


def run() -> Iterator[Row]:
    yield from ablate(RATES, squared_errors)
    yield from ablate(INTERVALS, interval_misses)
    yield from ablate(LEVEL, false_alarms)
    yield from ablate(POWER, missed_changes)
    yield from ablate(RECALIBRATION, changed_decisions)
