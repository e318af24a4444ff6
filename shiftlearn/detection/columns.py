"""Compare one column of the source with the same column of the target (chapter 7)."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special, stats

from shiftlearn._data import Array, category_names, column_values, is_numeric
from shiftlearn._data.columns import RARE, column_kind
from shiftlearn._data.text import TextMeasures, holds_codes
from shiftlearn.detection.design_effect import Grouping

WELL_FILLED = 10  # χ² is an approximation that smaller expected counts spoil


class Change(NamedTuple):
    """One test's finding, with the share of each sample that lies ``where`` they differ most."""

    distance: float
    where: str
    source: float
    target: float
    pvalue: float


def largest_gap(source: Array, target: Array) -> tuple[float, float]:
    """The Kolmogorov-Smirnov distance, max over v of |F_s(v) − F_t(v)|, and the v that gives it.

    SciPy's ``ks_2samp`` spends most of its time on a p-value that holds only for independent rows.
    """
    n, m = len(source), len(target)
    pooled = np.concatenate([np.sort(source), np.sort(target)])
    order = pooled.argsort(kind="stable")  # quick, since it only merges two sorted halves
    values, gaps = pooled[order], np.abs(np.cumsum(np.where(order < n, m, -n)))
    gaps[:-1][values[:-1] == values[1:]] = 0  # F(v) counts all the rows that are tied at v
    return gaps.max() / (n * m), values[gaps.argmax()]


def compare_column(source: pd.Series, target: pd.Series, grouping: Grouping) -> Change:
    """The largest change in a column of two aligned tables."""
    if is_numeric(source):
        values = column_values(source), column_values(target)
        return _largest(_compare_numbers(*values, grouping, source.dtype.kind))
    pooled, n = pd.concat([category_names(source), category_names(target)]), len(source)
    codes, names = pd.factorize(pooled, sort=True)
    parts = _compare_counts(codes[:n], codes[n:], [name or "blank" for name in names], grouping)
    if column_kind(source, target) == "text" and not holds_codes(pooled):
        parts += _compare_text(pooled, n, grouping)
    return _largest(parts)


def _largest(parts: list[Change]) -> Change:
    """The largest of some changes, with a Bonferroni p-value over the tests that they took."""
    if not parts:
        return Change(0.0, "", 1.0, 1.0, 1.0)
    pvalue = len(parts) * min(part.pvalue for part in parts)
    largest = max(parts, key=lambda part: (part.pvalue <= pvalue, part.distance))
    return largest._replace(pvalue=pvalue)


def _compare_numbers(source: Array, target: Array, grouping: Grouping, kind: str) -> list[Change]:
    """The share of blanks, and the Kolmogorov-Smirnov distance between the other values."""
    filled = ~np.isnan(source), ~np.isnan(target)
    parts = []
    if not (filled[0].all() and filled[1].all()):
        parts = _compare_counts(*filled, ["blank", "filled"], grouping)
        if not (filled[0].any() and filled[1].any()):
            return parts
        source, target, grouping = source[filled[0]], target[filled[1]], grouping.select(*filled)
    pooled = np.concatenate([source, target])
    low, high = pooled.min(), pooled.max()
    if not np.any((low < pooled) & (pooled < high)):  # two values: counts have more power than KS
        names = [_show(high, kind), _show(low, kind)]
        return parts + _compare_counts(source < high, target < high, names, grouping)
    distance, at = largest_gap(source, target)
    effects = np.ones(2)
    if not grouping.independent:
        effects = grouping.design_effects(_by_quartile(source), _by_quartile(target)).mean(axis=1)
    standard_error = np.sqrt(effects[0] / len(source) + effects[1] / len(target))
    pvalue = grouping.student(special.kolmogorov(distance / standard_error))
    shares = float(np.mean(source <= at)), float(np.mean(target <= at))
    return [*parts, Change(distance, f"≤ {_show(at, kind)}", *shares, pvalue)]


def _by_quartile(values: Array) -> Array:
    """Whether each value is at most each quartile, or is below it if that is the largest value."""
    quartiles = np.quantile(values, [0.25, 0.5, 0.75])
    return 1.0 * ((values[:, None] <= quartiles) & (values[:, None] < values.max()))


def _compare_text(pooled: pd.Series, n: int, grouping: Grouping) -> list[Change]:
    """Free text and ids, by their length, their alphabetical position and their common words."""
    measures, parts, words = TextMeasures(pooled), [], []
    for name, values in measures.quantities(pooled).items():
        for change in _compare_numbers(values[:n], values[n:], grouping, "f"):
            parts.append(change._replace(where=f"{name} {change.where}"))
    for word, has in measures.indicators(pooled).items():
        names = [f"the word {word!r}", f"without {word!r}"]
        words += _compare_counts(~has[:n], ~has[n:], names, grouping)
    return [*parts, _largest(words)] if words else parts


def _compare_counts(
    source: Array, target: Array, names: list[str], grouping: Grouping
) -> list[Change]:
    """Tests on the counts of categories, which are given as positions in ``names``."""
    n, m, codes = len(source), len(target), np.concatenate([source, target]).astype(int)
    if (rare := np.bincount(codes, minlength=len(names)) < RARE).sum() > 1:
        codes = np.where(rare, np.sum(~rare), np.cumsum(~rare) - 1)[codes]
        names = [*np.array(names, dtype=object)[~rare], "rare values"]
    if not np.ptp(codes):
        return []
    one_hot = sparse.csr_array((np.ones(n + m), codes, np.arange(n + m + 1)))
    sides = one_hot[:n], one_hot[n:]
    counts = np.array([side.sum(axis=0) for side in sides])
    totals, shares = counts.sum(axis=0), counts / [[n], [m]]
    gaps = np.abs(shares[0] - shares[1])
    at = gaps.round(12).argmax()
    # With many categories, luck alone gives a large total variation, so its mean is discounted.
    null_mean = (
        np.sqrt(totals * (n + m - totals) / (2 * np.pi * n * m * (n + m))).sum().clip(max=0.99)
    )
    distance = max(gaps[at], (gaps.sum() / 2 - null_mean) / (1 - null_mean))
    pvalues = _count_pvalues(counts, grouping.design_effects(*sides), grouping)
    return [Change(distance, names[at], shares[0, at], shares[1, at], p) for p in pvalues]


def _count_pvalues(counts: Array, effects: Array, grouping: Grouping) -> list[float]:
    """Fisher's test for each category, and χ² over the well-filled ones, on a 2 × k table.

    The counts are divided by their design ``effects``, after Rao and Scott.
    """
    k, effective_sizes = counts.shape[1], counts.sum(axis=1, keepdims=True) / effects
    hits, rows = np.round(counts / effects), np.round(effective_sizes)
    tail = stats.hypergeom.sf(hits - 1, rows.sum(axis=0), hits.sum(axis=0), rows).min()
    pvalues = [2 * grouping.student(tail) * (k if k > 2 else 1)]  # two categories are one test
    filled = counts.sum(axis=0) * effective_sizes.min(axis=0) / counts.sum() >= WELL_FILLED
    if filled.sum() > 2 and counts[:, filled].any(axis=1).all():
        table = counts[:, filled] / effects[:, filled].max(axis=1, keepdims=True)
        pvalues.append(grouping.student(stats.chi2_contingency(table).pvalue))
    return pvalues


def _show(value: float, kind: str) -> str:
    if kind == "M":
        return str(pd.Timestamp(round(value), unit="s")).removesuffix(" 00:00:00")
    if kind == "m":
        return str(pd.Timedelta(seconds=value))
    if kind == "b":
        return str(bool(value))
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
