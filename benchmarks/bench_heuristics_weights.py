"""What each heuristic of the importance weights buys, on 25 kinds of shift with a known ratio.

The error is that of `bench_covariate_accuracy`, averaged over the draws of a kind.
"""

import warnings
from collections.abc import Iterator
from functools import cache, partial

import pandas as pd

import shiftlearn as sl
from benchmarks.ablation import Switch, ablate
from benchmarks.measure import Row
from benchmarks.shifts import cases, harder_cases, ratio_error
from shiftlearn._data.encoder import Encoder
from shiftlearn._tuning import matching
from shiftlearn._tuning.default_classifier import (
    DefaultClassifier,
    TailCalibration,
    maximize_evidence,
)
from shiftlearn._tuning.ratio_features import RatioFeatures
from shiftlearn.datasets import make_gaussian_shift

SEEDS = range(600, 610)

fit, features, sets = DefaultClassifier._fit, RatioFeatures._families, RatioFeatures.sets
CLASSIFIER = {
    "Equal weights unless the evidence is clear": Switch(fit, "< threshold", "< -np.inf"),
    "More evidence in a wide table": Switch(fit, "np.clip(len(sets) / len(y), 1, 2)", "1"),
    "Margins in MacKay's update": Switch(sets, "np.array(margins)", "0 * np.array(margins)"),
    "A prior variance for each column": Switch(sets, "if count > 1", "if False"),
    "Tail calibration": Switch(TailCalibration.__init__, "- LINEAR_PRIOR", "- 1e9"),
    "Its prior for linear log odds": Switch(TailCalibration.__init__, "- LINEAR_PRIOR", ""),
    "Logarithms of skewed columns": Switch(RatioFeatures.fit, "> 0.5", "> np.inf"),
    "Squares": Switch(features, "(values**2, one_a_column),", ""),
    "Products": Switch(features, "d <= 12", "False"),
    "Cosines of the rank": Switch(features, "d <= 60", "False"),
    "Kernel features": Switch(features, "self.kernels_", "[]"),
    "Cluster memberships": Switch(features, "self.clusters_", "[]"),
    "Clipping at four standard deviations": Switch(features, "MAX_DEVIATIONS", "np.inf"),
    "Pulling in gross outliers": Switch(Encoder._scale, "self.keep_outliers", "True"),
}
SEPARATED = {"A cap on the prior variances": Switch(maximize_evidence, "MAX_VARIANCE", "np.inf")}
search, held_out = matching.best_by_log_loss, matching.held_out_weights
ULSIF = {
    "Two standard errors in the search": Switch(search, "MARGIN", "0"),
    "Smoothing the weights that are scored": Switch(search, "SMOOTHING", "1e-9"),
    "Holding out a bump with its row": Switch(held_out, "centers, train", "centers, centers"),
}
kmm = sl.KernelMeanMatching.fit
KMM = {
    "Three widths, and not the median": Switch(kmm, '"median" if exact and', '"median" if'),
    "A penalty by the evidence": Switch(kmm, "noise / PRIORS", "np.array([2 * noise])"),
}
MOMENTS = {
    "Leaving costly noise alone": Switch(matching.is_costly_noise, "SMALL_GAP", "np.inf"),
}


@cache
def shifts(seed: int) -> dict:
    return cases(seed) | harder_cases(seed)


def errors(method) -> pd.Series:
    def error(shift) -> float:
        with warnings.catch_warnings(action="ignore"):
            fit = method(check_overlap=False).fit(shift.X_source, shift.X_target, "independent")
        return ratio_error(fit.weights_, shift)

    table = [{kind: error(shift) for kind, shift in shifts(seed).items()} for seed in SEEDS]
    return pd.DataFrame(table).mean()


def missed_shifts() -> pd.Series:
    """How often a small target, three standard deviations away, leaves the weights all equal."""

    def is_missed(m: int, seed: int) -> bool:
        shift = make_gaussian_shift(1000, m, 1, 3, random_state=seed)
        ratio = sl.ClassifierRatio(check_overlap=False)
        return ratio.fit(shift.X_source, shift.X_target, "independent").weights_.std() < 1e-6

    table = [{f"{m} target rows": is_missed(m, seed) for m in (10, 30)} for seed in range(600, 640)]
    return pd.DataFrame(table).mean()


def run() -> Iterator[Row]:
    yield from ablate(CLASSIFIER, partial(errors, sl.ClassifierRatio))
    yield from ablate(SEPARATED, missed_shifts)
    yield from ablate(ULSIF, partial(errors, sl.ULSIF))
    yield from ablate(KMM, partial(errors, sl.KernelMeanMatching))
    yield from ablate(MOMENTS, partial(errors, sl.MomentMatching))
