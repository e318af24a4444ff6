"""How much of the target lies where the source has data (chapter 10).

Every estimator of weights begins by reading the two samples and measuring this overlap.
"""

from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from shiftlearn._data import Array, Table, align, category_names
from shiftlearn._data.columns import MAX_CATEGORIES
from shiftlearn._data.dependence import find_pair_dependence
from shiftlearn._data.encoder import Encoder
from shiftlearn._tuning.samples import Samples
from shiftlearn.kernels import squared_distances, subsample

MIN_OVERLAP = 0.1  # below this, the ratio estimators refuse to give weights
LOG_LIMIT = 300  # on log w: it keeps a weight, and its square, within floating point
MAX_ROWS = 10_000  # of each sample, for the views that look at several columns at once
PROBES = 200  # the rows of each sample whose nearest neighbours are sought


def overlap(X_source: Table, X_target: Table, groups: Any = None) -> float:
    """The share of the target that lies within the source's reach: 1 is all of it, 0 none.

    The rows are scored in several views: by each column, by the direction that best separates
    the samples, and by the distance to the nearest source row. In each view the source reaches
    as far as its third most extreme row, and the view with the least of the target within reach
    counts. The measure is one-sided, as weighting is: a narrow target inside a wide source has
    an overlap of 1.

    ``groups=(source_groups, target_groups)`` gives one label a row, and rows that share a label
    are not independent. By default copies of a row, and runs of like neighbours, are grouped;
    ``groups="independent"`` turns that off.

    >>> import numpy as np
    >>> source = np.linspace(0, 1, 1000)
    >>> [round(overlap(source, source + shift), 1) for shift in (0, 0.5, 2)]
    [1.0, 0.5, 0.0]
    """
    return read_samples(Encoder(), X_source, X_target, groups)[1]


def read_samples(
    encoder: Encoder, X_source: Table, X_target: Table, groups: Any
) -> tuple[Samples, float, list[Any]]:
    """Fit the ``encoder``, and give the samples, their `overlap`, and the columns that lack it."""
    tables = align(X_source, X_target)
    groups = find_pair_dependence(X_source, X_target, groups=groups).pooled
    if groups is not None:  # a sample that is all one group is described as it is, row by row
        for side in np.split(groups, [len(tables[0])]):
            if np.ptp(side) == 0:
                side[:] = groups.max() + 1 + np.arange(len(side))
    encoder.fit(*tables)
    samples = Samples(encoder.transform(tables[0]), encoder.transform(tables[1]), groups)
    source, target = samples.source, subsample(samples.target, MAX_ROWS)
    columns = list(zip(encoder.names_, map(_share_in_range, source.T, target.T), strict=True))
    for name, common in encoder.categories_.items():
        if len(common) == MAX_CATEGORIES:  # the encoding may have merged the others
            columns.append((name, _share_known(*(category_names(X[name]) for X in tables))))
    shares = [share for _, share in columns]
    if min(len(source), len(target)) >= 20:
        some = samples.at_most(MAX_ROWS)
        shares += [_share_below(*view(some)) for view in (_discriminant, _isolation)]
    apart = dict.fromkeys(name for name, share in columns if share < MIN_OVERLAP)
    return samples, float(min(shares)), list(apart)


def require_overlap(share: float, apart: list[Any]) -> None:
    """Refuse a target that lies outside the source, and name the columns that set it ``apart``."""
    if share < MIN_OVERLAP:
        where = f" (see columns {apart})" if apart else ""
        raise ValueError(
            f"too little overlap: {1 - share:.0%} of the target lies outside the source{where}, "
            "and no weights can make up for rows that are not there. Drop any column that only "
            "marks the sample (a date, an ID), label some target rows, or use "
            "RobustBiasAwareClassifier or RobustBiasAwareRegressor. To study the failure, pass "
            "check_overlap=False"
        )


class WeightEstimator(BaseEstimator):
    """An estimator whose ``fit(X_source, X_target)`` sets ``weights_`` and ``overlap_``."""

    check_overlap: bool

    def _read(self, X_source: Table, X_target: Table, groups: Any, **options: bool) -> Samples:
        self.encoder_ = Encoder(**options)
        samples, self.overlap_, apart = read_samples(self.encoder_, X_source, X_target, groups)
        n, m = len(samples.source), len(samples.target)
        if min(n, m) < 2:
            raise ValueError(
                "weights need at least 2 rows a side, but got "
                f"n_samples = {n} in the source and {m} in the target"
            )
        if self.check_overlap:
            require_overlap(self.overlap_, apart)
        self.checksums_ = [crc32(samples.source.data), crc32(samples.target.data)]
        return samples

    def _encode_new(self, X: Table) -> Array:
        check_is_fitted(self, "weights_")
        return self.encoder_.transform(X)

    def _was_fitted_to(self, X_source: Table, X_target: Table) -> bool:
        """Whether these are the rows that ``fit`` saw, in the same order. None is any target."""
        samples = zip((X_source, X_target), self.checksums_, strict=True)
        return all(X is None or crc32(self._encode_new(X).data) == known for X, known in samples)


def _share_below(source: Array, target: Array) -> float:
    """The share of target scores that the source's reach, relative to that share with no shift.

    The edge is the source's third highest score, so that a stray row or two do not move it.
    """
    n = len(source)
    if not (n and len(target)):
        return 1.0
    k = min(3, 1 + n // 30)
    edge = np.partition(source, n - k)[n - k]
    return min(1.0, np.mean(target <= edge + 1e-9) / (1 - k / (n + 1)))


def _share_in_range(source: Array, target: Array) -> float:
    """The share of the target that is not above a column's range, below it, or in a wide gap."""
    share = _share_below(source, target) + _share_below(-source, -target) - 1
    if len(inner := np.sort(source)[2:-2]) >= 100:
        widest = np.diff(inner).argmax()
        low, high = inner[widest : widest + 2]
        if high - low > (inner[-1] - inner[0]) / 4:
            share -= np.mean(np.abs(target - (low + high) / 2) < 0.45 * (high - low))
    return max(share, 0.0)


def _share_known(source: pd.Series, target: pd.Series) -> float:
    """How often the source has seen a target row's category, relative to one of its own rows'."""
    repeated = source.duplicated(keep=False).mean()
    if repeated < 0.5:  # mostly one of a kind, like a name: a new one is no news
        return 1.0
    return min(1.0, target.isin(source).mean() / repeated)


def _discriminant(samples: Samples) -> tuple[Array, Array]:
    """Fisher's direction, fitted to half of the groups and applied to the other half."""
    X, y = samples.pooled, samples.is_target
    train, held_out = samples.folds(2)[0]
    s, t = (X[train[y[train] == side]] for side in (0, 1))
    spread = np.atleast_2d(np.cov(s.T, bias=True) + np.cov(t.T, bias=True))
    spread += (1e-6 + len(spread) / len(train)) * np.diag(spread.diagonal() + 1e-6)
    scores = X[held_out] @ np.linalg.solve(spread, t.mean(axis=0) - s.mean(axis=0))
    return scores[y[held_out] == 0], scores[y[held_out] == 1]


def _isolation(samples: Samples) -> tuple[Array, Array]:
    """The distance from some rows of each sample to the nearest source row of another group."""
    source, target, groups = samples
    between = squared_distances(subsample(target, PROBES), source).min(axis=1)
    probes = subsample(np.arange(len(source)), PROBES)
    within = squared_distances(source[probes], source)
    within[np.arange(len(probes)), probes] = np.inf
    if groups is not None:
        within[groups[probes, None] == groups[: len(source)]] = np.inf
    return within.min(axis=1), between
