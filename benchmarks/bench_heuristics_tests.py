"""What each heuristic of the two-sample tests, and of the search for dependent rows, buys."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import shiftlearn as sl
from benchmarks.ablation import Switch, ablate
from benchmarks.measure import Row
from shiftlearn._data import copies, dependence, runs
from shiftlearn.datasets import load_bike_hourly, load_digits, load_king_county
from shiftlearn.detection import columns, mmd
from shiftlearn.detection.design_effect import Grouping, find_grouping

SEED, RUNS = 600, 300

first_copies = copies.first_copies
LEVEL = {
    "Finding copies": Switch(dependence._shown, "first_copies(content)", "None"),
    "Copies that are too regular": Switch(first_copies, "_too_regular(counts)", "False"),
    "Copies that are too many": Switch(first_copies, "_too_many(columns)", "False"),
    "Finding runs": Switch(runs.find_blocks, "if not time", "if True"),
    "Student's tails": Switch(Grouping.student, "self.independent or", "True or"),
    "Borrowing the other sample's correlation": Switch(
        Grouping.design_effects, "FEWEST_GROUPS", "0"
    ),
}
CLUSTERS = {
    "A laxer search before a test": Switch(find_grouping, "SEARCH_LEVEL", "0.002"),
    "Five lags": Switch(runs._likeness, "sum(products)", "products[0]"),
    "Both samples together": Switch(runs.find_blocks, "level), weak)", "level), weak[:0])"),
    "Cuts that move to a jump": Switch(runs._cut_into_blocks, "min(length, n // 2) // 4", "0"),
}
GROUPED_MMD = {
    "Studentising the MMD": Switch(mmd._UnitKernel.standardized, "not self.grouped", "True"),
}
INDEPENDENCE = {
    "Setting sort keys aside": Switch(runs._sort_keys, "while (", "while False and ("),
    "Long stretches as sort keys": Switch(runs._sort_keys, "LONG_STRETCH", "np.inf"),
    "Telling a trend from runs": Switch(runs._running, "(fades |", "(True |"),
    "Leaving point masses alone": Switch(first_copies, "10 * np.median(counts)", "n"),
    "Leaving categories alone": Switch(first_copies, "_detailed(columns, len(counts))", "True"),
}
POWER = {
    "Counts for two values": Switch(columns._compare_numbers, "not np.any(", "False and np.any("),
    "χ² beside Fisher's test": Switch(columns._count_pvalues, "filled.sum() > 2", "False"),
    "Measures of free text": Switch(columns.compare_column, '== "text"', '== ""'),
}
HOUSES, DIGITS = load_king_county().drop(columns="sale_date"), load_digits()
WEATHER = load_bike_hourly()[["temp_norm", "humidity_norm", "wind_norm"]].to_numpy()


def clusters(rng, count=40, size=10, correlation=0.5, columns=3):
    shared = rng.normal(size=(count, columns)).repeat(size, axis=0)
    return correlation**0.5 * shared + (1 - correlation) ** 0.5 * rng.normal(size=shared.shape)


def twice(draw):
    return lambda rng: (draw(rng), draw(rng))


def random_days(rng):
    days = rng.permutation(WEATHER[: 24 * 60].reshape(60, 24, 3))
    return days[:30].reshape(-1, 3), days[30:].reshape(-1, 3)


def joined(rng):
    rows = HOUSES.sample(200, random_state=rng).to_numpy()
    return rng.permutation(rows.repeat(rng.geometric(0.3, 200), axis=0))


def one_side_in_few_groups(rng, count):
    groups = np.arange(400) // 10, 40 + np.arange(50 * count) // 50
    return clusters(rng), clusters(rng, count, 50), groups


UNSHIFTED = {
    "one column, each row twice": twice(lambda r: r.permutation(r.normal(size=200).repeat(2))),
    "houses copied by a join": twice(joined),
    "clusters of ten": twice(clusters),
    "weak clusters": twice(partial(clusters, correlation=0.1, columns=1)),
    "weak clusters of twenty": twice(partial(clusters, count=20, size=20, correlation=0.1)),
    "a series": twice(lambda rng: lfilter([1], [1, -0.8], rng.normal(size=(300, 3)), axis=0)),
    "random days of weather": random_days,
    "a target of two groups": partial(one_side_in_few_groups, count=2),
    "a target of three groups": partial(one_side_in_few_groups, count=3),
}
INDEPENDENT = {
    "houses by rooms and area": lambda rng: HOUSES.sample(1000, random_state=rng).sort_values(
        ["bedrooms", "sqft"]
    ),
    "houses by zip code, in no order": lambda rng: pd.concat(
        rows for _, rows in HOUSES.sample(5000, random_state=rng).groupby("zip_code", sort=False)
    ),
    "digits by a label that is absent": lambda rng: (
        DIGITS.sample(1000, random_state=rng).sort_values("digit").iloc[:, :64]
    ),
    "dormant accounts": lambda rng: rng.lognormal(size=(1000, 5)) * (rng.random((1000, 1)) < 0.7),
    "a balanced design": lambda rng: rng.permutation(
        np.indices((4, 5)).reshape(2, -1).T.repeat(10, 0)
    ),
}


def phrases(rng, lengths):
    words = np.array([f"word{i}" for i in range(500)])
    return [" ".join(rng.choice(words, n)) for n in rng.choice(lengths, 300)]


SHIFTED = {
    "a flag, from 2% to 7%": lambda rng: rng.random((2, 400)) < [[0.02], [0.07]],
    "twelve categories, all a little": lambda rng: [
        rng.choice(list("abcdefghijkl"), 600, p=(1 + np.resize([d, -d], 12)) / 12)
        for d in (0, 0.25)
    ],
    "shorter reviews": lambda rng: (phrases(rng, range(5, 15)), phrases(rng, range(4, 13))),
}


def rates(kinds: dict, happens, runs: int = RUNS) -> pd.Series:
    """For each kind of table, the share of its draws on which something ``happens``."""
    rng = np.random.default_rng(SEED)
    return pd.Series(
        {kind: np.mean([happens(draw(rng)) for _ in range(runs)]) for kind, draw in kinds.items()}
    )


def rejects(test, tables) -> bool:
    source, target, *groups = tables
    return test(source, target, groups=groups[0] if groups else None).pvalue <= 0.05


def false_alarms() -> pd.Series:
    return rates(UNSHIFTED, partial(rejects, sl.feature_test))


def false_alarms_in_clusters() -> pd.Series:
    """These effects are of a point or two, so they take ten times the runs to measure."""
    kinds = {kind: draw for kind, draw in UNSHIFTED.items() if "clusters" in kind}
    return rates(kinds, partial(rejects, sl.feature_test), 10 * RUNS)


def false_alarms_of_mmd() -> pd.Series:
    def draw(rng):
        groups = np.arange(300) // 10, 30 + np.arange(15)
        return rng.normal(size=(300, 3)), rng.normal(size=(15, 3)), groups

    return rates({"groups of ten against single rows": draw}, partial(rejects, sl.mmd_test))


def false_groups() -> pd.Series:
    return rates(INDEPENDENT, lambda X: dependence.find_dependence(X).groups is not None, 100)


def missed_shifts() -> pd.Series:
    return 1 - rates(SHIFTED, partial(rejects, sl.feature_test), 100)


def run() -> Iterator[Row]:
    yield from ablate(LEVEL, false_alarms)
    yield from ablate(CLUSTERS, false_alarms_in_clusters)
    yield from ablate(GROUPED_MMD, false_alarms_of_mmd)
    yield from ablate(INDEPENDENCE, false_groups)
    yield from ablate(POWER, missed_shifts)
