"""The features from which the default classifier builds a log ratio (chapter 8)."""

from typing import Self

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import block_diag
from scipy.special import softmax

from shiftlearn._data import Array
from shiftlearn.kernels import KernelFeatures, candidate_bandwidths, squared_distances, subsample

# How many standard errors a family of features must clear as a whole, and one column's alone.
FAMILY_MARGIN, COLUMN_MARGIN = 4.0, 8.0
KERNEL_WIDTHS = (0.5, 0.2)  # as multiples of the median distance
MAX_DEVIATIONS = 4  # columns are clipped here, so that no far row decides a slope


class RatioFeatures:
    """Families of features, each suited to one kind of shift, fitted without the rows' origin.

    The columns serve a shift in mean; their logarithms, a skewed table; squares and products, a
    shift in spread; cosines of the rank, any curve along one column; kernel features, any smooth
    shape; and cluster memberships, a change in the shares of several modes.
    """

    def fit(self, X: Array, rng: np.random.Generator) -> Self:
        X = subsample(X, 2000, rng)
        self.sorted_ = np.sort(X, axis=0)
        graded = (np.diff(self.sorted_, axis=0) > 0).sum(axis=0) > 1  # more than two values
        self.graded_ = np.flatnonzero(graded)[:300]
        values = X[:, self.graded_]
        skew = np.mean((values - values.mean(axis=0)) ** 3, axis=0) / values.std(axis=0) ** 3
        self.skewed_, self.signs_ = self.graded_[abs(skew) > 0.5], np.sign(skew[abs(skew) > 0.5])
        tails = X[:, self.skewed_] * self.signs_  # each with its long tail on the right
        self.least_ = tails.min(axis=0)
        self.offset_ = 0.2 * (np.median(tails, axis=0) - self.least_) + 1e-3  # keeps a log finite
        widths = candidate_bandwidths("auto", X, KERNEL_WIDTHS, rng)
        landmarks = subsample(X, 50, rng)
        self.kernels_ = [KernelFeatures(width, tol=1e-3).fit(landmarks) for width in widths]
        self.clusters_ = _separate_clusters(X, rng)
        self.center_ = np.hstack([family for family, _ in self._families(X[:500])]).mean(axis=0)
        return self

    def _families(self, X: Array) -> list[tuple[Array, Array]]:
        """Each family's features, and the relative prior variances of those that a column gives."""
        tails = X[:, self.skewed_] * self.signs_
        values, d = X[:, self.graded_], len(self.graded_)
        ranks = np.empty_like(values)
        for j, known in enumerate(self.sorted_.T[self.graded_]):
            below = known.searchsorted(values[:, j]) + known.searchsorted(values[:, j], "right")
            ranks[:, j] = below / (2 * len(known))
        k = np.arange(2, 2 + (np.clip(120 // max(d, 1), 3, 24) if d <= 60 else 0))  # frequencies
        cosines = np.cos(np.pi * (ranks[:, :, None] * k).astype(np.float32)).reshape(len(X), -1)
        columns, values = (x.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS) for x in (X, values))
        left, right = np.triu_indices(d if d <= 12 else 0)
        one_a_column, joint = np.ones(1), np.ones(0)
        families = [
            (columns, one_a_column),
            (np.log(np.maximum(tails - self.least_, 0) + self.offset_), one_a_column),
            (values**2, one_a_column),
            (cosines, (2 / k) ** 3),  # a smooth curve has little of the high frequencies
            (values[:, left] * values[:, right], joint),
        ]
        # These features are small. The factors start them level with the others in the search.
        families += [(3 * kernel.transform(X), joint) for kernel in self.kernels_]
        for centers, spread in self.clusters_:
            families += [(2 * softmax(-squared_distances(X, centers) / spread, axis=1), joint)]
        return [family for family in families if family[0].size]

    def transform(self, X: Array) -> Array:
        """A column of ones, then every family, centred."""
        F = np.hstack([np.ones((len(X), 1)), *(family for family, _ in self._families(X))])
        F[:, 1:] -= self.center_
        return F

    def sets(self) -> tuple[Array, Array]:
        """The sets of features that share a prior variance, one row a set, and their margins.

        Each family is a set, and so are the features that it makes of any one column.
        """
        parts, margins = [], []
        for family, profile in self._families(self.sorted_[:1]):
            width = family.shape[1]
            count = width // len(profile) if len(profile) else 1  # of columns behind the family
            whole = np.tile(profile, count) if len(profile) else np.ones(width)
            each = np.kron(np.eye(count), profile) if count > 1 else np.empty((0, width))
            parts.append(np.vstack([whole, each]))
            margins += [FAMILY_MARGIN] + [COLUMN_MARGIN] * len(each)
        return np.pad(block_diag(*parts), [(0, 0), (1, 0)]), np.array(margins)


def _separate_clusters(X: Array, rng: np.random.Generator) -> list[tuple[Array, float]]:
    """The centres and spread of each cut of Ward's tree that leaves clear gaps."""
    some = subsample(X, 300, rng)
    tree, found = linkage(some, "ward"), []
    for count in 2, 3, 4, 6, 9:
        labels = fcluster(tree, count, "maxclust")
        centers = np.array([some[labels == label].mean(axis=0) for label in np.unique(labels)])
        squares = np.sort(squared_distances(X, centers), axis=1)
        if len(centers) > 1 and np.mean(squares[:, 1] > 2 * squares[:, 0]) > 0.97:
            found.append((centers, 2 * squares[:, 0].mean() / X.shape[1] + 1e-9))
    return found
