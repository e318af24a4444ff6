"""Tell copies of a row, such as a join makes, from rows that are equal by chance."""

import numpy as np
import pandas as pd

from shiftlearn._data.types import Array

MIN_SHARE = (
    0.02  # a smaller share of repeats moves no p-value and no held-out error that one would see
)
BEYOND_CHANCE = 5  # correlated columns tie a few times as often as independent ones would
DETAILED = 100  # with fewer distinct rows, each often repeated, the rows may be categories
WIDE = 20  # but a row of so many graded columns is a measurement, such as a picture


def first_copies(columns: Array) -> Array | None:
    """For each row, the position of the row that it copies, or its own. None if none is a copy.

    A row far more common than the others, such as a dormant account's zeros, is a point mass of
    the distribution. Its occurrences are independent draws, so each keeps its own position.
    """
    n = columns.shape[1]
    if len(pd.unique(columns[0])) > (1 - MIN_SHARE) * n:
        return None
    codes = pd.factorize(sum(_hash(column, j) for j, column in enumerate(columns)))[0]
    counts = np.bincount(codes)
    ordinary = counts <= max(10 * np.median(counts), np.sqrt(n))
    if (counts[ordinary] - 1).sum() < MIN_SHARE * n:
        return None
    columns, counts = columns[:, ordinary[codes]], counts[ordinary]
    if not (_detailed(columns, len(counts)) and (_too_regular(counts) or _too_many(columns))):
        return None
    first = np.unique(codes, return_index=True)[1]
    return np.where(ordinary[codes], first[codes], np.arange(n))


def _hash(column: Array, position: int) -> Array:
    """A 64-bit number for each cell. Their sum along a row identifies the row."""
    return pd.util.hash_array(pd.util.hash_array(column + 0.0) + np.uint64(position))


def _detailed(columns: Array, distinct: int) -> bool:
    """Whether the distinct rows are too many, or too finely measured, to be mere categories."""
    if distinct >= min(DETAILED, columns.shape[1] / 2):
        return True
    if sum(len(pd.unique(column)) > 2 for column in columns) >= WIDE:
        return True
    fractions = [len(pd.unique(column[column % 1 > 0])) for column in columns]
    return sum(count > max(10, distinct / 2) for count in fractions) >= 2


def _too_regular(counts: Array) -> bool:
    """Whether one multiplicity is too common, as when every row is there twice.

    Let f_k distinct rows occur k times each. Independent draws from any distribution give nearly
    Poisson counts, for which f_k² ≤ f_(k−1) f_(k+1) (k + 1) / k, by Cauchy and Schwarz.
    """
    f = np.append(np.bincount(counts), 0)
    k = np.arange(2, len(f) - 1)
    low, high = (np.sqrt(f) - 1.5).clip(0) ** 2, (np.sqrt(f) + 1.5) ** 2  # three standard errors
    return bool(np.any(low[k] ** 2 > high[k - 1] * high[k + 1] * (k + 1) / k))


def _too_many(columns: Array) -> bool:
    """Whether equal rows far outnumber what the near misses lead one to expect.

    Chance ties come with many pairs that differ in a single column. If that column agrees with
    probability c, there are c / (1 − c) ties for each such pair. Copies come with none.
    """
    levels = np.array([len(pd.unique(column)) for column in columns])
    cells = np.array([_hash(column, j) for j, column in enumerate(columns)])
    hashes = list(cells[levels > 2])
    if (levels == 2).any():  # indicators of one category change together, so they count as one
        hashes.append(cells[levels == 2].sum(axis=0))
    if len(hashes) < 2:
        return False
    whole, n = np.sum(hashes, axis=0), columns.shape[1]
    ties, expected = _equal_pairs(whole), 0.0
    for column in hashes:
        agree = _equal_pairs(column)
        odds = (agree - ties) / (n * (n - 1) / 2 - agree)
        expected = max(expected, odds * (_equal_pairs(whole - column) - ties))
    return ties > BEYOND_CHANCE * (expected + 1)


def _equal_pairs(values: Array) -> float:
    counts = np.bincount(pd.factorize(values)[0])
    return float(counts @ (counts - 1) / 2)
