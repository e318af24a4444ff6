"""How many independent rows a sample of groups is worth (chapter 7)."""

from typing import Any

import numpy as np
from scipy import special

from shiftlearn._data import Array, Table, row_count
from shiftlearn._data.dependence import find_pair_dependence
from shiftlearn._data.resampling import group_sums

FEWEST_GROUPS = 4  # with fewer, a sample says little about its own intraclass correlation
# Clusters too weak to prove still spoil a p-value, and blocks cost independent rows little power.
SEARCH_LEVEL = 0.02


class Grouping:
    """The group code of each row in both samples. An independent row is a group of its own."""

    def __init__(self, source: Array, target: Array, note: str = "") -> None:
        self.source, self.target, self.note = source, target, note
        self.sizes = np.array([_typical_size(source), _typical_size(target)])
        self.counts = [len(source), len(target)] / self.sizes  # of groups, were they of equal size
        self.independent = self.sizes.max() == 1

    def select(self, source_rows: Array, target_rows: Array) -> "Grouping":
        """The grouping of some of the rows."""
        return Grouping(self.source[source_rows], self.target[target_rows])

    def design_effects(self, source: Any, target: Any) -> Array:
        """For each sample and each column of its scores, by what factor the mean's variance grows.

        It is 1 + (b − 1) ρ, where b is the size of the typical row's group and ρ the intraclass
        correlation. A sample of few groups takes the other's ρ if that is larger. Where neither
        sample can show its ρ, it is taken to be 1.
        """
        rho = np.array([_correlation(source, self.source), _correlation(target, self.target)])
        unreliable = np.isnan(rho) | (self.counts < FEWEST_GROUPS)[:, None]
        rho = np.nan_to_num(np.where(unreliable, np.fmax(*rho), rho), nan=1).clip(0, 1)
        return 1 + (self.sizes[:, None] - 1) * rho

    def student(self, pvalue: float) -> float:
        """The p-value with Student's tails, since the design effects are only estimates."""
        if self.independent or pvalue >= 0.5:
            return pvalue
        own = np.maximum(self.counts, FEWEST_GROUPS) - 1
        freedom = np.sum(1 / self.counts) ** 2 / np.sum(1 / self.counts**2 / own)  # after Welch
        return float(special.stdtr(freedom, special.ndtri(max(pvalue, 1e-300))))


def find_grouping(X_source: Table, X_target: Table, groups: Any) -> Grouping:
    """The ``groups`` that the user gave, or else those that the tables show."""
    found = find_pair_dependence(X_source, X_target, groups=groups, level=SEARCH_LEVEL)
    if found.source is None or found.target is None:
        n, m = row_count(X_source), row_count(X_target)
        return Grouping(np.arange(n), n + np.arange(m), found.note)
    return Grouping(found.source, found.target, found.note)


def _typical_size(groups: Array) -> float:
    """The size of a row's group, averaged over the rows."""
    return float(np.bincount(groups)[groups].mean())


def _correlation(scores: Any, groups: Array) -> Array:
    """Each column's ρ, from the variance of the groups' sums. ``scores`` may be sparse."""
    n, b = len(groups), _typical_size(groups)
    if b == 1 or n / b < 1.5:
        return np.full(scores.shape[1], np.nan)
    sums, sizes, mean = group_sums(scores, groups), np.bincount(groups), scores.sum(axis=0) / n
    of_groups = (sums**2).sum(axis=0) - 2 * mean * (sizes @ sums) + mean**2 * n * b
    of_rows = (scores**2).sum(axis=0) - n * mean**2
    effect = of_groups / (1 - b / n) / np.where(of_rows > 1e-9, of_rows, np.nan)
    return (effect - 1) / (b - 1)
