"""What each view of the overlap, and each guard of the bias-aware models, buys."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

import shiftlearn as sl
from benchmarks.ablation import Switch, ablate, mean_by_case
from benchmarks.measure import Row
from shiftlearn._tuning.support_factor import SupportFactor
from shiftlearn.covariate import support
from shiftlearn.datasets import load_digits, load_king_county
from shiftlearn.minimax import bias_aware_regressor

SEEDS = range(600, 610)

views = support.read_samples
OVERLAP = {
    "Each column's range": Switch(views, "[share for _, share in columns]", "[1]"),
    "A column's widest gap": Switch(support._share_in_range, ">= 100", "> np.inf"),
    "Fisher's direction": Switch(views, "(_discriminant, _isolation)", "[_isolation]"),
    "The nearest source row": Switch(views, "(_discriminant, _isolation)", "[_discriminant]"),
}
SUPPORT = {
    "The support factor": Switch(SupportFactor.__call__, "np.maximum(u - 1, 0)", "(0 * u)"),
    "Its nearest source row": Switch(SupportFactor.__call__, "/ self.radius", "* 0"),
    "Its columns' ranges": Switch(SupportFactor.__call__, ", beyond)", ", 0)"),
    "Its line between the means": Switch(SupportFactor.__init__, "> 3 * noise", "> np.inf"),
    "No line if noise explains it": Switch(SupportFactor.__init__, "> 3 * noise", "> 0"),
    "A wider unit if the source has stragglers": Switch(SupportFactor.__init__, "0.98", "0"),
}
guard = bias_aware_regressor._guard_against_overfitting
REGRESSOR = {
    "Ridge where least squares overfits": Switch(guard, "OVERFIT", "np.inf"),
    "Its one-standard-error rule": Switch(guard, "np.sqrt(2 / len(y))", "0"),
}


def partly_outside(seed: int, share: float, n: int = 500) -> dict:
    """Sources, and targets whose first rows, a ``share`` of them, lie where no source row does."""
    rng, m = np.random.default_rng(seed), int(share * n)

    def pair(inside, outside):
        return inside(n), np.vstack([outside(m), inside(n - m)])

    def normal(d, mean=0.0):
        return lambda k: rng.normal(size=(k, d)) + mean

    def first_of_20(draw):
        return lambda k: np.c_[draw(k), normal(19)(k)]

    def ring(k):
        return 3 * (z := normal(2)(k)) / np.linalg.norm(z, axis=1)[:, None] + 0.2 * normal(2)(k)

    def between(*lows):
        return lambda k: rng.choice(lows, k) + 0.4 * rng.random(k)

    uniform = first_of_20(rng.random)
    return {
        "beyond one column of 20": pair(uniform, first_of_20(between(1.3))),
        "beyond both ends of one of 20": pair(uniform, first_of_20(between(-0.7, 1.3))),
        "between two modes of one of 20": pair(first_of_20(between(-3, 3)), uniform),
        "along a diagonal of 50 columns": pair(normal(50), normal(50, 1.0)),
        "in a ring's hole": pair(ring, lambda k: 0.5 * normal(2)(k)),
        "no shift, 50 rows of 100 columns": (normal(100)(50), normal(100)(50)),
        "no shift, skewed columns": (np.exp(normal(30)(100)), np.exp(normal(30)(100))),
    }


def by_kind(share: float, error) -> pd.Series:
    table = [
        {k: error(X, Z, 0 if k.startswith("no shift") else share) for k, (X, Z) in pairs.items()}
        for pairs in (partly_outside(seed, share) for seed in SEEDS)
    ]
    return pd.DataFrame(table).mean()


def overlap_errors() -> pd.Series:
    return by_kind(0.8, lambda X, Z, share: abs(sl.overlap(X, Z, "independent") - (1 - share)))


def fallback_errors() -> pd.Series:
    """The mean ρ outside the source, where it should be 0; without a shift, its gap from 1."""

    def error(X, Z, share):
        model = sl.RobustBiasAwareClassifier().fit(X, np.arange(len(X)) % 2, Z, "independent")
        rho = model.rho(Z)
        return rho[: int(share * len(Z))].mean() if share else 1 - rho.mean()

    return by_kind(0.3, error)


def regression_errors() -> pd.Series:
    """The squared error on new rows over the label's variance, after a fit to a few rows."""
    digits, king = load_digits(), load_king_county().drop(columns=["sale_date", "zip_code"])
    tables = {
        "digits": (digits.iloc[:, :64].to_numpy(), digits.digit.to_numpy()),
        "log prices": (king.drop(columns="price").to_numpy(), np.log(king.price.to_numpy())),
    }
    rng, errors = np.random.default_rng(SEEDS[0]), []
    for (name, (X, y)), n, _ in product(tables.items(), (20, 40, 200), range(40)):
        old, new = np.split(rng.permutation(len(y))[: n + 500], [n])
        model = sl.RobustBiasAwareRegressor().fit(X[old], y[old], groups="independent")
        errors.append(
            (f"{n} rows of {name}", np.mean((model.predict(X[new]) - y[new]) ** 2) / y.var())
        )
    return mean_by_case(errors)


def run() -> Iterator[Row]:
    yield from ablate(OVERLAP, overlap_errors)
    yield from ablate(SUPPORT, fallback_errors)
    yield from ablate(REGRESSOR, regression_errors)
