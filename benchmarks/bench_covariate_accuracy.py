"""How near the weights come to the true ratio, beside other packages, on 1,000 rows a side.

The error is the mean squared difference at the source rows, with both scaled to mean 1.
"""

import warnings
from collections.abc import Callable, Iterator

import numpy as np
from densratio import densratio
from scipy.stats import gmean
from skada import KLIEPReweightAdapter, KMMReweightAdapter
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures, SplineTransformer

import shiftlearn as sl
from benchmarks.measure import Cost, Row, goal
from benchmarks.shifts import cases, ratio_error
from shiftlearn._data.encoder import encode

SEEDS = (10, 11, 12, 13)


def stacked(source, target):
    return np.vstack([source, target]), np.repeat([1, -2], [len(source), len(target)])


def skada_weights(adapter, source, target):
    X, domain = stacked(source, target)
    with warnings.catch_warnings(action="ignore"):
        adapter.fit(X, sample_domain=domain)
    return adapter.compute_weights(X, sample_domain=domain)[: len(source)]


def skada_kmm(source, target):
    return skada_weights(KMMReweightAdapter(), source, target)


def skada_kliep(source, target):
    widths = [factor / source.shape[1] for factor in (0.1, 1, 10)]
    return skada_weights(KLIEPReweightAdapter(widths, random_state=0), source, target)


def densratio_ulsif(source, target):
    np.random.seed(0)  # noqa: NPY002 (densratio draws its centres from the global generator)
    return densratio(target, source, method="uLSIF", verbose=False).compute_density_ratio(source)


def feature_search(source, target):
    """What a careful user of scikit-learn would write: a search over features and the penalty."""
    X, domain = stacked(source, target)
    features = [SplineTransformer(knots="quantile"), *map(PolynomialFeatures, (1, 2))]
    features += [Nystroem(gamma=g / X.shape[1], random_state=0) for g in (0.3, 3, 30)]
    model = Pipeline([("features", None), ("fit", LogisticRegression(max_iter=300))])
    grid = {"features": features, "fit__C": [0.01, 0.1, 1, 10]}
    with warnings.catch_warnings(action="ignore"):
        search = GridSearchCV(model, grid, scoring="neg_log_loss", cv=3).fit(X, domain < 0)
    return np.exp(search.decision_function(source))


def no_weights(source, target):
    return np.ones(len(source))


def run() -> Iterator[Row]:
    shifts = [shift for seed in SEEDS for shift in cases(seed).values()]
    size = f"geometric mean of {len(shifts) // len(SEEDS)} cases"

    def peer_error(peer: Callable) -> float:
        return gmean([ratio_error(peer(*encode(s.X_source, s.X_target)), s) for s in shifts])

    for method, name, peer, reference in [
        (sl.ClassifierRatio, "scikit-learn, a search over features", feature_search, 0.0329),
        (sl.KernelMeanMatching, "skada KMM, its defaults", skada_kmm, 0.140),
        (sl.ULSIF, "densratio uLSIF", densratio_ulsif, 0.166),
        (sl.KLIEP, "skada KLIEP, three widths", skada_kliep, 0.229),
    ]:
        error = gmean(
            [ratio_error(method().fit(s.X_source, s.X_target).weights_, s) for s in shifts]
        )
        theirs, limit = peer_error(peer), 1.15 * reference
        verdict = goal(f"at most {limit:.2g}", error <= limit)
        yield Row(method.__name__, size, Cost(error=error), name, Cost(error=theirs), verdict)
        if peer is skada_kmm:  # its defaults are worse than not weighting at all
            unweighted = Cost(error=peer_error(no_weights))
            yield Row("No weights", size, unweighted, name, Cost(error=theirs))
