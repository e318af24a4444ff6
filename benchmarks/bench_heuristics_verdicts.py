"""What each rule of `diagnose` buys: the share of wrong verdicts on the case that it is there for.

Each case returns the arguments of `diagnose`, which should name exactly the causes beside it.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

from benchmarks.ablation import Switch, ablate
from benchmarks.measure import Row
from shiftlearn import diagnose
from shiftlearn.diagnosis import changes, findings, fit, labelled, reference
from shiftlearn.diagnosis.findings import CONCEPT, LABEL

SEEDS = range(600, 660)

name = labelled.name_the_shift
RULES = {
    "A floor under the bar": Switch(findings.make_rule, "blind / 5", "0"),
    "A linear reference": Switch(fit.examine_fit, "if ensemble or", "if True or"),
    "No linear reference for an ensemble": Switch(fit.examine_fit, "if ensemble or", "if"),
    "Leaves that grow with the rows": Switch(reference.leaf_size, "1, 5", "1, 1"),
    "Ranks for the forest": Switch(reference.reference_model, 'kind == "forest"', "False"),
    "A stricter test of the fit": Switch(fit.judge_fit, "1 - 2 * ALPHA", "0.9"),
    "Testing the model's scores": Switch(changes.compare, "not (faulty or may_be_seen)", "False"),
    "Pricing a shift by its cure": Switch(labelled._priced, "if won and", "if False and"),
    "Hearing the trial on concept shift": Switch(
        name, "_new_labels_beat_weights(both, gains)", "False"
    ),
    "Impure label shift": Switch(labelled._label_shift, "elif concept and", "elif False and"),
    "A rise that no test explains": Switch(name, "_unexplained_rise(both, gains)", "{}"),
    "Label shift must beat unmoved inputs": Switch(
        changes.Comparison.classes_held, "self.pvalue if concept_moved else 0", "0"
    ),
}


def tiny_offset(rng):
    """The label rises by a fiftieth of its deviation, so the line is still nearly perfect."""
    x, z = rng.normal(size=(2, 300, 1))
    return LinearRegression(), x, rng.normal(x[:, 0], 0.01), z, rng.normal(z[:, 0] + 0.02, 0.01)


def too_many_columns(rng):
    X = rng.normal(size=(130, 80))
    return LinearRegression(), X, rng.normal(X.sum(axis=1), 5)


def forest_on_a_plane(rng):
    X = rng.normal(size=(300, 5))
    return RandomForestRegressor(30, random_state=0), X, rng.normal(X.sum(axis=1))


def noisy_ring(rng):
    X = rng.normal(size=(1500, 2))
    return LogisticRegression(), X, (np.vecdot(X, X) < 1.4) ^ (rng.random(1500) < 0.33)


def skewed_columns(rng):
    logs = rng.normal(size=(300, 3))
    return LinearRegression(), np.exp(3 * logs), rng.normal(np.sin(2 * logs[:, 0]), 0.5)


def forest_on_few_rows(rng):
    X = rng.normal(size=(120, 4))
    y = rng.random(120) < expit(3 * X[:, 0] + X[:, 1])
    return RandomForestClassifier(30, random_state=0), X, y


def all_columns_a_little(rng):
    """The classes' rates move, and each of 40 columns shows only a little of it."""
    y, z = rng.random((2, 300)) < [[0.3], [0.6]]
    X, Z = (rng.normal(0.25 * labels[:, None], size=(300, 40)) for labels in (y, z))
    return LogisticRegression(C=0.05), X, y, Z, z


def less_noise_and_a_new_slope(rng):
    x, z = rng.normal(size=(2, 300, 1))
    return LinearRegression(), x, rng.normal(x[:, 0]), z, rng.normal(2 * z[:, 0], 0.3)


def in_batches(rng):
    """The inputs move, the label rises, and each of twelve batches a side has its own level."""
    x, z = rng.normal(size=(2, 600, 1)) + [[[0]], [[-0.6]]]
    noise = rng.normal(0, 0.3, (2, 600)) + rng.normal(0, 0.5, (2, 12)).repeat(50, axis=1)
    return LinearRegression(), x, x[:, 0] + noise[0], z, z[:, 0] + noise[1] + 0.7


def seven_small_slopes(rng):
    X, Z = rng.normal(size=(2, 150, 8))
    return LinearRegression(), X, rng.normal(X[:, 0]), Z, rng.normal(Z @ np.r_[1, [0.35] * 7])


def impure_label_shift(rng):
    y, z = rng.random((2, 600)) < [[0.2], [0.8]]
    X, Z = (rng.normal(labels[:, None], size=(600, 3)) for labels in (y, z))
    return LogisticRegression(), X, y, Z + [0, 0.3, -0.3], z


def new_threshold(rng):
    X, Z = rng.normal(size=(2, 150, 3))
    y, z = rng.random((2, 150)) < expit([X[:, 0] - 1, Z[:, 0] + 0.7])
    return LogisticRegression(), X, y, Z, z


CASES = [
    ("a nearly perfect line", tiny_offset, []),
    ("least squares on 80 columns", too_many_columns, ["overfitting"]),
    ("a forest on a plane", forest_on_a_plane, []),
    ("a line on a noisy ring", noisy_ring, ["underfitting"]),
    ("a line on skewed columns", skewed_columns, ["underfitting"]),
    ("a sound forest on 120 rows", forest_on_few_rows, []),
    ("40 columns that each move a little", all_columns_a_little, [LABEL]),
    ("a new slope with less noise", less_noise_and_a_new_slope, [CONCEPT]),
    ("a rise in twelve batches", in_batches, [CONCEPT]),
    ("classes that also move a little", impure_label_shift, [LABEL]),
    ("seven small new slopes", seven_small_slopes, [CONCEPT]),
    ("a new threshold on the same inputs", new_threshold, [CONCEPT]),
]


def wrong_verdicts(kind: str, draw, causes: list[str]) -> pd.Series:
    wrong = [diagnose(*draw(np.random.default_rng(seed))).causes != causes for seed in SEEDS]
    return pd.Series({kind: np.mean(wrong)})


def run() -> Iterator[Row]:
    for (rule, switch), case in zip(RULES.items(), CASES, strict=True):
        yield from ablate({rule: switch}, partial(wrong_verdicts, *case))
