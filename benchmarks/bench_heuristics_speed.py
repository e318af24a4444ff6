"""What each second route buys in time, on a job large enough for a user to wait."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import shiftlearn as sl
from benchmarks.ablation import Switch
from benchmarks.measure import Row, measure
from shiftlearn._solvers import matching, zero_one
from shiftlearn.datasets import load_digits, make_gaussian_shift
from shiftlearn.regularization import lasso, ridge
from shiftlearn.regularization.minimum_norm import decompose

ROUTES = {
    "Ridge by the normal equations": Switch(ridge.fit_ridge, "X.size > LARGE", "False"),
    "The SVD from the Gram matrix": Switch(decompose, "X.size > LARGE", "False"),
    "Seeking dependent rows in three components": Switch(sl.ridge_path, "MAX_SEARCHED", "np.inf"),
    "The lasso's working set": Switch(lasso._fit_working_set, "theta != 0", "theta == theta"),
    "Its rough first pass": Switch(lasso._fit_working_set, "0.05, 1e-8", "[1e-8]"),
    "Woodbury's identity": Switch(zero_one._best_reply, "len(rows) < len(gradient)", "False"),
    "A low-rank curvature in the programme": Switch(matching._low_rank, "RANK", "1"),
    "Newton's method after EM": Switch(sl.mlls, "min(500, EM_BUDGET // g.size)", "10**6"),
}


def run() -> Iterator[Row]:
    rng, digits = np.random.default_rng(0), load_digits()[:800]
    tall, wide = (
        (X, X[:, :10].sum(axis=1) + rng.normal(size=len(X)))
        for X in (rng.normal(size=(50_000, 200)), rng.normal(size=(300, 20_000)))
    )
    path = "300 × 20,000", partial(sl.ridge_path, *wide, np.logspace(-3, 2, 50))
    shift, weak = make_gaussian_shift(2000, 2000, 10, 0.5), rng.dirichlet([20] * 10, 20_000)
    game, programme = sl.AdversarialZeroOneClassifier(), sl.KernelMeanMatching(penalty=0)
    jobs = [
        ("50,000 × 200", partial(sl.RidgeRegression().fit, *tall)),
        path,
        path,
        ("300 × 20,000, λ = 0.3", partial(sl.LassoRegression(0.3).fit, *wide)),
        ("300 × 20,000, λ = 0.03", partial(sl.LassoRegression(0.03).fit, *wide)),
        ("800 digits", partial(game.fit, digits.iloc[:, :64], digits.digit)),
        ("2,000 × 10", partial(programme.fit, shift.X_source, shift.X_target)),
        ("20,000 rows, 10 classes", partial(sl.mlls, weak, [0.1] * 10)),
    ]
    for (name, switch), (size, job) in zip(ROUTES.items(), jobs, strict=True):
        kept = measure(job, memory=False)
        with switch.off():
            without = measure(job, memory=False)
        yield Row(name, size, kept, "without it", without)
