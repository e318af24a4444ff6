"""What each heuristic of `estimate_risk` and of the trial of cures buys."""

from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression

import shiftlearn as sl
from benchmarks.ablation import Switch, ablate, mean_by_case
from benchmarks.bench_diagnosis_accuracy import tables
from benchmarks.bench_evaluation import gaussian
from benchmarks.measure import Row
from shiftlearn.datasets import plant_failure
from shiftlearn.datasets.failures import PLANTS
from shiftlearn.diagnosis import cures
from shiftlearn.evaluation.cross_fitting import cross_fit

SEEDS = range(600, 602)

risk = sl.estimate_risk
ESTIMATE = {
    "Flattened weights for the label model": Switch(cross_fit, "FLATTENING", "1"),
    "Any weights for the label model": Switch(cross_fit, "FLATTENING", "0"),
    "Starting from the confidence": Switch(
        risk, 'clip(estimates["confidence"]', 'clip(estimates["doubly-robust"]'
    ),
}
COVERAGE = {
    "An allowance for extrapolation": Switch(risk, "plain.std(), reach", "plain.std(), 1"),
    "A binomial floor": Switch(risk, "if metric.is_rate", "if False"),
}
REPAIRS = {
    "Averaging three cures": Switch(cures.try_cures, "if tried.keys() >=", "if False and {} >="),
    "The Brier score's say": Switch(cures._rank, "if probable and", "if False and"),
}
HARM = {
    "Ruling out harm": Switch(cures._rank, "MAX_HARM", "np.inf"),
    "A gain beyond noise": Switch(cures._rank, ".low) > 0", ".low) > -np.inf"),
}


def nearly_separable(n, shift, model, rng):
    X = rng.normal(shift, 1, size=(n, 2))
    return X, X[:, 0] - X[:, 1] + rng.normal(0, 0.1, n) > 0


def noisy_corner(n, shift, model, rng):
    """The labels are random in a corner, which no linear model of the label can describe."""
    X = rng.normal(shift, 1, size=(n, 2))
    return X, np.where((X > 1).all(axis=1), rng.random(n) < 0.5, X[:, 0] + X[:, 1] > 0)


SHIFTS = [
    *product([gaussian], ["error rate", "mean squared error"], [400], [0.5, 1.2]),
    (nearly_separable, "error rate", 40, 0.3),
    (noisy_corner, "error rate", 2000, 0.8),
]


@cache
def covariate_shifts() -> list:
    """Each kind's arguments for `estimate_risk`, with a fitted ratio, and the true loss."""
    rng, shifts = np.random.default_rng(SEEDS[0]), []
    for draw, loss, n, shift in SHIFTS:
        model = LogisticRegression() if loss == "error rate" else LinearRegression()
        model.fit(*draw(500, 0, model, rng))
        Z, z = draw(200_000, shift, model, rng)
        truth = np.mean((1.0 * model.predict(Z) - z) ** 2)
        kind = f"{draw.__name__}, {loss}, {n} rows, shift {shift}"
        for _ in range(60):
            (X, y), (Z, _) = draw(n, 0, model, rng), draw(400, shift, model, rng)
            ratio = sl.ClassifierRatio(check_overlap=False).fit(X, Z, "independent")
            shifts.append((kind, (model, X, y, Z, loss), ratio, truth))
    return shifts


def by_shift(error) -> pd.Series:
    errors = [
        (kind, error(risk(*arguments, ratio=ratio, groups="independent"), truth))
        for kind, arguments, ratio, truth in covariate_shifts()
    ]
    return mean_by_case(errors)


def relative_misses() -> pd.Series:
    return by_shift(lambda found, truth: abs(found.estimate / truth - 1))


def interval_misses() -> pd.Series:
    return by_shift(lambda found, truth: not found.low <= truth <= found.high)


def repairs(labels: int, seeds: range) -> pd.DataFrame:
    """The error rates of ``.repaired`` and of the model as it was, on new target rows."""
    errors = []
    for (X, y, task), cause, seed in product(tables().values(), [None, *PLANTS[3:]], seeds):
        if task == "classification" and len(X) >= 3000:
            model, X, y, Z, z = plant_failure(X, y, cause, task, size=600, random_state=seed)
            found = sl.diagnose(model.fit(X, y), X, y, Z[:labels], z[:labels])
            scores = [fitted.score(Z[100:], z[100:]) for fitted in (found.repaired, model)]
            errors.append((str(cause), 1 - scores[0], 1 - scores[1]))
    return pd.DataFrame(errors, columns=["cause", "after", "before"]).set_index("cause")


def repair_errors() -> pd.Series:
    return repairs(100, SEEDS)["after"].groupby("cause").mean()


def harmful_repairs() -> pd.Series:
    """How often a repair from 30 labels adds over two points of error."""
    return repairs(30, range(600, 605)).eval("after > before + 0.02").groupby("cause").mean()


def run() -> Iterator[Row]:
    yield from ablate(ESTIMATE, relative_misses)
    yield from ablate(COVERAGE, interval_misses)
    yield from ablate(REPAIRS, repair_errors)
    yield from ablate(HARM, harmful_repairs)
