"""Class rates on real tables beside QuaPy's, their intervals' coverage, and the test's level.

Every method uses its default settings. All share one set of five cross-validated fits, which each
would otherwise make for itself. Targets are drawn with replacement from a pool that stands for the
population, so their rows are declared independent.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from quapy.method.aggregative import EMQ, PACC, BBSEhard, KDEyML
from sklearn.base import clone

from benchmarks.bench_label import GIVEN, bootstrap_interval
from benchmarks.label_tasks import CLASSIFIERS, cross_fit, shifted_rows, split, tasks
from benchmarks.measure import Cost, Row, goal
from shiftlearn import datasets, estimate_prior, label_shift_test


def aggregate(quantifier, y, source, target):
    """QuaPy's estimate from given probabilities."""
    if isinstance(quantifier, BBSEhard):
        source, target = source.argmax(axis=1), target.argmax(axis=1)
    quantifier.train_prevalence = np.bincount(y) / len(y)
    quantifier.aggregation_fit(source, y)
    return quantifier.aggregate(target)


def squared_errors(classifier, table, rng) -> Iterator[dict[str, float]]:
    for _ in range(5):
        X, y, pool, labels = split(*table, 1000, rng)
        pool, labels = pool[:8000], labels[:8000]
        source, scored = cross_fit(classifier, X, y, pool)
        model = clone(classifier).fit(X, y)
        full = model.predict_proba(pool)
        for _ in range(4):
            rows, _ = shifted_rows(labels, 1000, rng)
            found = {"ours": estimate_prior(y, source, scored[:, rows], groups="independent").prior}
            for peer in BBSEhard, EMQ, PACC, KDEyML:
                found[peer.__name__] = aggregate(peer(model, **GIVEN), y, source, full[rows])
            truth = np.bincount(labels[rows], minlength=y.max() + 1) / len(rows)
            yield {name: np.sum((prior - truth) ** 2) for name, prior in found.items()}


def accuracy(rng) -> Iterator[Row]:
    errors = pd.DataFrame(
        {
            (name, task): pd.DataFrame(squared_errors(classifier, table, rng)).mean()
            for name, classifier in CLASSIFIERS.items()
            for task, table in tasks().items()
        }
    )
    means = np.exp(np.log(errors).mean(axis=1))
    ours, best = means["ours"], means.drop("ours").idxmin()
    yield Row(
        "Squared error of the prior, geometric mean",
        "6 tasks, 3 classifiers",
        Cost(error=ours),
        f"QuaPy's best, {best}",
        Cost(error=means[best]),
        goal(f"{ours / means[best]:.2f} of its error; at most 0.85", ours <= 0.85 * means[best]),
    )


def coverage(task, n, m, draws, rng) -> Iterator[Row]:
    table, classifier = tasks()[task], CLASSIFIERS["naive Bayes"]
    ours, theirs = [], []
    for draw in range(draws):
        X, y, pool, labels = split(*table, n, rng)
        rows, prior = shifted_rows(labels, m, rng)
        source, scored = cross_fit(classifier, X, y, pool[rows])
        low, high = estimate_prior(y, source, scored, groups="independent").interval().T
        ours.append([np.mean((prior < low) | (high < prior)), np.mean(high - low)])
        if draw < 50:
            model = clone(classifier).fit(X, y)
            low, high = bootstrap_interval(model, y, source, model.predict_proba(pool[rows]))
            theirs.append([np.mean((prior < low) | (high < prior)), np.mean(high - low)])
    (missed, width), (peer_missed, peer_width) = np.mean(ours, axis=0), np.mean(theirs, axis=0)
    size, name = f"{task}, {n:,} and {m:,} rows", "QuaPy bootstrap, 50 draws"
    met = goal("2 to 8%", 0.02 <= missed <= 0.08)
    yield Row(
        "95% interval: share missed", size, Cost(error=missed), name, Cost(error=peer_missed), met
    )
    yield Row("95% interval: mean width", size, Cost(error=width), name, Cost(error=peer_width))


def level(task, rng) -> Row:
    table, pvalues = tasks()[task], []
    for _ in range(300):
        X, y, pool, labels = split(*table, 300, rng)
        prior = rng.dirichlet(np.ones(y.max() + 1))
        Z, _ = datasets.draw_label_shift(pool, labels, prior, 300, False, rng)
        pvalues.append(label_shift_test(X, y, Z).pvalue)
    rate = np.mean(np.array(pvalues) <= 0.05)
    met = goal("5%, within two standard errors", rate <= 0.075)
    return Row("label_shift_test: false alarms", task, Cost(error=rate), goal=met)


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    yield from accuracy(rng)
    yield from coverage("built before 1950", 300, 3000, 300, rng)
    yield from coverage("time of day", 1000, 1000, 150, rng)
    yield level("built before 1950", rng)
