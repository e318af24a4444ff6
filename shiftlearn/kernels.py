"""The Gaussian kernel, the choice of its width, and features that stand in for it."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import pdist

from shiftlearn._data import Array, Seed, as_vector, check_range

MULTIPLES = (1.5, 0.5, 0.15)  # of the median: for a shift of the whole, of its modes, within them
GRID_ROWS = 250  # enough to place a grid whose steps are factors of 1.4 or more


def squared_distances(X: Array, Z: Array) -> Array:
    """The matrix of ‖x − z‖² = ‖x‖² + ‖z‖² − 2 x·z, one row for each row of ``X``."""
    center = Z.mean(axis=0)  # far from the origin, the three terms would cancel to round-off
    X, Z = X - center, Z - center
    left = np.column_stack([np.vecdot(X, X), np.ones(len(X)), X])
    right = np.column_stack([np.ones(len(Z)), np.vecdot(Z, Z), -2 * Z])
    squares = left @ right.T  # all three terms in one pass over the matrix
    return np.maximum(squares, 0, out=squares)


def gaussian_kernel(X: Array, Z: Array, bandwidth: float) -> Array:
    """The matrix of κ(x, z) = exp(−‖x − z‖² / 2σ²), where σ is the ``bandwidth``."""
    check_range("bandwidth", bandwidth, strict=True)
    exponent = squared_distances(X, Z)
    exponent *= -0.5 / bandwidth**2
    return np.exp(exponent, out=exponent)


def subsample(X: Array, size: int, random_state: Seed = 0) -> Array:
    """At most ``size`` rows of ``X``, drawn without replacement."""
    if len(X) <= size:
        return X
    return X[np.random.default_rng(random_state).choice(len(X), size, replace=False)]


def blocks(X: Array, size: int = 4096) -> Iterator[Array]:
    """The rows of ``X``, few enough at a time that their features take little memory."""
    return (X[start : start + size] for start in range(0, len(X), size))


def mean_of(features: Callable[[Array], Array], X: Array) -> Array:
    """The mean of ``features(X)`` over the rows, without holding them all at once."""
    return np.sum([features(block).sum(axis=0) for block in blocks(X, 256)], axis=0) / len(X)


def median_bandwidth(X: Array, random_state: Seed = 0) -> float:
    """The median distance between unequal rows, among at most 1,000 of them."""
    distances = pdist(subsample(X, 1000, random_state))
    distances = distances[distances > 0]
    return float(np.median(distances)) if len(distances) else 1.0


def candidate_bandwidths(
    bandwidth: Any, pooled: Array, multiples: tuple[float, ...] = MULTIPLES, random_state: Seed = 0
) -> Array:
    """The bandwidths that a setting stands for, widest first, given both samples' encoded rows.

    A number or a list stands for itself, and "median" for the median heuristic. "auto" stands for
    these ``multiples`` of the median, among which the method chooses by its own criterion.
    """
    if not isinstance(bandwidth, str):
        widths = as_vector(np.atleast_1d(bandwidth), "bandwidth")
        check_range("bandwidth", float(widths.min()), strict=True)
    elif bandwidth == "median":
        widths = np.array([median_bandwidth(pooled, random_state)])
    elif bandwidth == "auto":
        widths = median_bandwidth(subsample(pooled, GRID_ROWS, random_state)) * np.array(multiples)
    else:
        raise ValueError(f'bandwidth must be a number, "median" or "auto", not {bandwidth!r}')
    return np.sort(widths)[::-1]


class KernelFeatures:
    """Nyström features φ, with φ(x)·φ(z) ≈ κ(x, z), from landmarks among a few rows.

    A pivoted Cholesky factorisation takes next the row that the landmarks so far describe worst.
    It stops at ``rank`` landmarks, or when no kernel entry among those rows is off by ``tol``.
    """

    def __init__(self, bandwidth: float, rank: int = 200, tol: float = 1e-6) -> None:
        self.bandwidth, self.rank, self.tol = bandwidth, rank, tol

    def fit(self, X: Array) -> Self:
        K = gaussian_kernel(X, X, self.bandwidth)
        np.fill_diagonal(K, 1)  # exactly, or round-off could choose one landmark again and again
        # LAPACK's routine cannot stop at a rank, and SciPy's threads would compete with NumPy's.
        factor, unexplained = np.zeros((min(self.rank, len(X)), len(X))), np.ones(len(X))
        chosen: list[int] = []
        for k in range(len(factor)):
            i = int(unexplained.argmax())
            if unexplained[i] <= self.tol:
                break
            factor[k] = (K[i] - factor[:k, i] @ factor[:k]) / np.sqrt(unexplained[i])
            unexplained -= factor[k] ** 2
            chosen.append(i)
        self.landmarks_ = X[chosen]
        self.whitening_ = np.linalg.inv(np.triu(factor[: len(chosen), chosen]))
        return self

    def transform(self, X: Array) -> Array:
        features = np.empty((len(X), len(self.landmarks_)))
        for rows, out in zip(blocks(X), blocks(features), strict=True):
            np.matmul(gaussian_kernel(rows, self.landmarks_, self.bandwidth), self.whitening_, out)
        return features
