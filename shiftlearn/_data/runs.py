"""Tell runs of like neighbours, such as hours of a day, from a table that is merely sorted.

Sorting makes neighbours alike too. So rows are compared only with others that share their sort
keys and lie in the same short window, where independent rows are in random order.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from shiftlearn._data.types import Array

EXAMINED = 20_000  # rows at most, from the middle of the table
WINDOWS, SHORTEST_WINDOW = 12, 25
FEWEST_WINDOWS, ROOMY_WINDOW = 5, 75  # for small tables: a short window hides part of a cluster
LONG_STRETCH = 50  # rows of one value, on average, that make a column a sort key
MIN_CORRELATION = (
    0.02  # a smaller correlation between neighbours moves no p-value that one would see
)
LAGS = 5  # a row is compared with the one before, and with five, which shows weak clusters
BLOCK = 8  # correlation times in a block, so that its ends hide about 6% of the variance
SHORTEST_BLOCK = 2.5  # correlation times, whose ends hide about 20%
FEWEST_BLOCKS = 10  # with fewer on a side, a test could reject next to nothing


def correlation_time(values: Array) -> float:
    """τ = 1 + 2 Σ ρ_lag, summed while positive: so many observations count as one independent."""
    if not np.ptp(values):
        return 1.0
    size = fft.next_fast_len(2 * len(values), real=True)
    covariances = fft.irfft(np.abs(fft.rfft(values - values.mean(), size)) ** 2, size)
    rho = covariances[: len(values)] / covariances[0]
    pairs = rho[:-1:2] + rho[1::2]  # Geyer's rule: true sums of neighbouring lags are positive
    positive = np.minimum.accumulate(pairs).clip(0)
    return max(2 * positive.sum() - 1, (1 + rho[1]) / (1 - rho[1]), 1.0)


class Blocks(NamedTuple):
    """The rows that start a block, and the blocks' length, which is 0 without runs.

    ``stepped`` says that there are no runs, but a few steps or a trend. A table that was sorted by
    something that it lacks has those, and so has one of a few large groups.
    """

    starts: Array
    length: int
    stepped: bool = False


def find_blocks(samples: list[Array], is_time: list[Array], level: float) -> Blocks:
    """Cut the samples into blocks, if any of them has runs.

    A sample has one array row for each of its columns. All samples get blocks of one length, so
    that blocks can be exchanged. Independent rows are taken for runs at about the rate ``level``.
    """
    examined = list(map(_examined, samples, is_time))
    scores = [_likeness(*side) for side in examined]
    # Weak clusters show only in both samples together. They must pass for runs in each, or one
    # sample's step, such as a fault in its first rows, would be blamed on the other.
    shared = min(map(len, samples))  # only one sample may have labels
    pooled = sum(z[:, : 1 + shared] for z in scores) / np.sqrt(len(scores))
    in_each = [_running(ranks[:shared], new_key, pooled, level) for ranks, new_key in examined]
    weak, time, jumps = reduce(np.intersect1d, in_each), 0.0, []
    for columns, (ranks, new_key), z in zip(samples, examined, scores, strict=True):
        running = np.union1d(_running(ranks, new_key, z, level), weak)
        time = max([time, *map(correlation_time, ranks[running])])
        steps = (np.diff(_ranks(columns[j]), prepend=0) ** 2 for j in running)
        jumps.append(sum(steps, np.zeros(columns.shape[1])))
    if not time:
        return Blocks(np.array([]), 0, any(_is_stepped(ranks) for ranks, _ in examined))
    length = _block_length(time, np.array([max(len(side), 1) for side in jumps]))
    return Blocks(np.concatenate([_cut_into_blocks(side, length) for side in jumps]), length)


def _is_stepped(ranks: Array) -> bool:
    """Whether neighbours are alike in any column, beyond all doubt and enough to matter."""
    products = ranks[:, 1:] * ranks[:, :-1]
    least = np.maximum(
        5 * np.linalg.norm(products, axis=1), MIN_CORRELATION * np.vecdot(ranks, ranks)
    )
    return bool(np.any(products.sum(axis=1) > least + 1e-9))


def _block_length(time: float, sizes: Array) -> int:
    size = np.exp(np.log(sizes).mean())
    # A sample much smaller than the other gets its share of blocks only while they stay useful.
    wanted = np.clip(sizes.min() / FEWEST_BLOCKS, SHORTEST_BLOCK * time, BLOCK * time)
    return max(2, round(min(wanted, size / max(FEWEST_BLOCKS, np.cbrt(size)))))


def _cut_into_blocks(jumps: Array, length: int) -> Array:
    """Mark the rows that start a block. A cut moves to a jump nearby, to leave clusters whole."""
    n = len(jumps)
    cuts = np.linspace(0, n, max(min(n, 2), round(n / length)) + 1)[1:-1].astype(int)
    reach = min(length, n // 2) // 4
    offsets = np.array(sorted(range(-reach, reach + 1), key=abs))
    near = cuts[:, None] + offsets
    starts = np.arange(n) == 0
    starts[cuts + offsets[jumps[near].argmax(axis=1)]] = True
    return starts


def _examined(columns: Array, is_time: Array) -> tuple[Array, Array]:
    """The middle rows' ranks, less their mean among rows of equal keys, and where keys change."""
    n = columns.shape[1]
    if n < SHORTEST_WINDOW:
        return np.zeros((len(columns), 1)), np.zeros(1, bool)
    keys, new_key = _sort_keys(columns, is_time)
    middle = slice(max(0, (n - EXAMINED) // 2), (n + EXAMINED) // 2)
    ranks = np.array([_ranks(column) for column in columns[:, middle]]) * ~keys[:, None]
    return _centred(ranks, new_key[middle]), new_key[middle]


def _sort_keys(columns: Array, is_time: Array) -> tuple[Array, Array]:
    """Mark the columns that the table is sorted by, and the rows at which any of them changes.

    If the last key is a time or a counter, the order is that of the making, and no row is marked.
    """
    keys, changes = np.zeros(len(columns), bool), np.zeros(columns.shape[1] - 1, bool)
    rises, falls = columns[:, 1:] > columns[:, :-1], columns[:, 1:] < columns[:, :-1]
    # Long stretches of one value each are sorted too, in an order of their own: low, middle, high.
    moves = (rises | falls).sum(axis=1)
    for j in np.flatnonzero((moves > 1) & (moves < columns.shape[1] / LONG_STRETCH)):
        if len(np.unique(columns[j])) == moves[j] + 1:
            rises[j], falls[j] = rises[j] | falls[j], False
    clock = False
    while (found := (rises & ~changes).any(axis=1) != (falls & ~changes).any(axis=1)).any():
        keys |= found
        clock = is_time[found].any() or any(_counts(np.diff(k)[~changes]) for k in columns[found])
        blank = np.isnan(columns[found])
        changes |= (rises[found] | falls[found] | np.diff(blank)).any(axis=0)
    return keys, np.append(False, changes & (not clock))


def _counts(steps: Array) -> bool:
    """Whether a key nearly always moves by one whole step, as a row number or an hour does."""
    usual = np.nanmedian(steps)
    regular = np.count_nonzero(steps == usual)
    return bool(usual and usual % 1 == 0 and regular >= max(0.8 * len(steps), SHORTEST_WINDOW))


def _ranks(column: Array) -> Array:
    """Each value's place among some 64 of the column's values, from 0 to 1. Blanks come last."""
    marks = np.sort(column[:: 1 + len(column) // 64])
    return (marks.searchsorted(column) + marks.searchsorted(column, "right")) / (2 * len(marks))


def _centred(values: Array, starts: Array) -> Array:
    """Each value less the mean of its stretch."""
    first = np.flatnonzero(np.append(True, starts[1:]))
    sizes = np.diff(first, append=len(starts))
    return values - np.repeat(np.add.reduceat(values, first, axis=1) / sizes, sizes, axis=1)


def _likeness(ranks: Array, new_key: Array) -> Array:
    """By how many standard errors values resemble their predecessors more than their window.

    There is a row for one lag and a row for `LAGS`. The first entry is for all columns together.
    """
    products = _within_windows(ranks, new_key, _window(len(new_key)), LAGS)[1]
    terms = np.array([products[0], sum(products)])
    terms = np.concatenate([terms.sum(axis=1, keepdims=True), terms], axis=1)
    return terms.sum(axis=2) / (np.sqrt(np.vecdot(terms, terms)) + 1e-9)


def _window(n: int) -> int:
    return max(n // WINDOWS, min(n // FEWEST_WINDOWS, ROOMY_WINDOW), SHORTEST_WINDOW)


def _running(ranks: Array, new_key: Array, z: Array, level: float) -> Array:
    """The columns that have runs, given their `_likeness` scores ``z``."""
    n, z = len(new_key), z.max(axis=0)
    together, alone = -special.ndtri(level / 4 / np.array([1, len(ranks)]))  # after Bonferroni
    clear = z[1:] > (1 if z[0] > together else alone)
    if not clear.any():
        return np.flatnonzero(clear)

    # Sorting by a label that is not in the table leaves a few steps or a slow trend. That likeness
    # lies mostly between the windows, and the typical short window shows none of it.
    local, products = _within_windows(ranks, new_key, _window(n), 1)
    covariance, overall = products[0].sum(axis=1), np.vecdot(ranks[:, 1:], ranks[:, :-1])
    fades = covariance > np.maximum(0.5 * overall, MIN_CORRELATION * np.vecdot(local, local))
    fades &= covariance[clear].sum() > 0.5 * overall[clear].sum()
    size = max(n // (4 * WINDOWS), SHORTEST_WINDOW)
    local, products = _within_windows(ranks, new_key, size, 1)
    sums = np.add.reduceat([products[0], local**2], np.arange(0, n, size), axis=2)
    typical = np.median(sums[0] / (sums[1] + 1e-9), axis=1)
    return np.flatnonzero(clear & (fades | (typical > MIN_CORRELATION + 5 / np.sqrt(n))))


def _within_windows(
    ranks: Array, new_key: Array, size: int, lags: int
) -> tuple[Array, list[Array]]:
    """The ranks centred in each window, and at each lag their products, of mean 0 without runs."""
    starts = new_key | (np.arange(len(new_key)) % size == 0)
    window, local = np.cumsum(starts), _centred(ranks, starts)
    # Centring makes any two rows of a window covary by −variance / (size − 1), which is put back.
    bias = local**2 / np.maximum(np.bincount(window)[window] - 1, 1)
    products = [np.zeros_like(local) for _ in range(lags)]
    for lag, product in enumerate(products, start=1):
        together = window[lag:] == window[:-lag]
        product[:, lag:] = together * (local[:, lag:] * local[:, :-lag] + bias[:, lag:])
    return local, products
