"""Columns that were broken on their way to the model. No theory of shift applies to them."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shiftlearn._data import Array, category_names, column_values, is_numeric
from shiftlearn._data.columns import MAX_CATEGORIES, RARE
from shiftlearn.evaluation.metrics import number

JUMP = 10  # a share that grows so many times over has not drifted there
NOTABLE = 0.05  # the least share of rows for a fault that ordinary values could also produce
MAX_GRADES = 10  # a column with no more values than this holds grades or settings
FACTORS = np.geomspace(2, 1e6, 330)  # between units, in steps of 4%


class Fault(NamedTuple):
    text: str
    sure: bool = True  # if not, a real change could look the same, so the column is still compared


def find_faults(X: pd.DataFrame, Z: pd.DataFrame, columns: Iterable[Any]) -> dict[Any, Fault]:
    faults = {name: _fault(X[name], Z[name]) for name in columns}
    return {name: fault for name, fault in faults.items() if fault}


def _fault(source: pd.Series, target: pd.Series) -> Fault | None:
    old, new = source.isna().mean(), target.isna().mean()
    if _jumped(old, new, len(source), len(target)) or (new > 0.99 and old < 0.5):
        return Fault(f"is blank in {new:.0%} of the target's rows, and {old:.0%} of the source's")
    source, target = source.dropna(), target.dropna()
    if source.empty or len(target) < 2 * RARE or source.dtype.kind in "mM":
        return None
    if not is_numeric(source):
        old, new = (category_names(side).value_counts() for side in (source, target))
        return None if len(old) < 2 else _renamed(old, new) or _stuck(old, new)
    x, z = np.sort(column_values(source)), np.sort(column_values(target))
    old, new = _counts(x), _counts(z)
    if len(old) < 2:
        return None
    return _code(old, new) or _stuck(old, new) or _unit(x, z) or _far_out(x, z)


def _counts(values: Array) -> pd.Series:
    """How often each value occurs, in the order of the values."""
    distinct, counts = np.unique(values, return_counts=True)
    return pd.Series(counts, distinct)


def _jumped(old: float, new: float, n: int, m: int) -> bool:
    return new >= max(NOTABLE, RARE / m, JUMP * max(old, 0.5 / n))


def _code(old: pd.Series, new: pd.Series) -> Fault | None:
    """One repeated value, such as −999, that stands alone beyond all the others."""
    values, varied = new.index.to_numpy(), len(old) > MAX_GRADES
    for value, count in new.iloc[[0, -1]].items():
        others = np.append(old.index, values[values != value])
        gap = max(others.min() - value, value - others.max())
        far = gap > np.ptp(others) * (0.5 if varied else 2)
        if count >= 3 and (far or value < 0 <= others.min()):
            text = f"holds {value:g} in {_share(count / new.sum())} of the target's rows, and never"
            return Fault(f"{text} in the source; it may be a code for a missing value", varied)
    return None


def _stuck(old: pd.Series, new: pd.Series) -> Fault | None:
    """One value in every row, or in far more rows than either the source or the next value has."""
    n, m, top = old.sum(), new.sum(), new.nlargest(2)
    value, share, varied = top.index[0], top.iloc[0] / m, len(old) > MAX_CATEGORIES
    before = old[old.index == value].sum() / n
    spike = varied and top.iloc[0] >= 5 * top.iloc[1:].sum() and _jumped(before, share, n, m)
    if not (spike or (share == 1 and before < 0.9 and before**m < 1e-4)):
        return None
    shown = repr(value) if isinstance(value, str) else f"{value:g}"
    text = f"is stuck at {shown} in {share:.0%} of the target's rows ({before:.0%} of the source's)"
    return Fault(text if varied else f"{text}, unless the rows were chosen by it", varied)


def _unit(x: Array, z: Array) -> Fault | None:
    """Whether the target is the source with a share q of its rows in another unit.

    Then F_t = (1 − q) F_s + q F_u, where F_u is the distribution function of the converted source.
    Both samples are sorted.
    """
    x, z = x[x != 0], z[z != 0]  # zero is zero in any unit
    if np.count_nonzero(np.diff(x)) < MAX_GRADES or len(z) < 2 * RARE:
        return None
    grid = np.quantile(z, np.linspace(0.005, 0.995, 100))
    units = [(f, 0.0) for f in np.r_[FACTORS, 1 / FACTORS]] + [(1.8, 32), (1 / 1.8, -32 / 1.8)]
    best = _fit_units(x, z, grid, np.array(units))
    if not best[1]:  # refine the factor, which a narrow column needs
        best = _fit_units(x, z, grid, np.outer(np.geomspace(0.96, 1.04, 41), best[:2]))
    factor, offset, q, misfit = best
    low, high = np.quantile(x, [0.01, 0.99])
    converted = factor * x + offset
    distinct = np.mean((converted < low) | (converted > high)) > 0.85 or max(factor, 1 / factor) > 9
    reached = z[0] <= np.quantile(converted, 0.15) and np.quantile(converted, 0.85) <= z[-1]
    noise = np.sqrt(1 / len(x) + 1 / len(z))
    if not (distinct and reached and q >= max(NOTABLE, 3 * noise) and misfit < 0.1 * q + noise):
        return None
    change = f"about {number(float(f'{factor:.2g}'))} times the source's values"
    text = f"seems to be in another unit in {round(q, 1) or q:.0%} of the target's rows"
    return Fault(f"{text}: {'Celsius and Fahrenheit mixed up' if offset else change}")


def _fit_units(x: Array, z: Array, grid: Array, units: Array) -> tuple[float, float, float, float]:
    """The factor, offset and share q that fit best, and the largest gap that they leave."""
    F_s, F_t, F_u = (
        np.searchsorted(values, at, side="right") / len(values)
        for values, at in [(x, grid), (z, grid), (x, (grid - units[:, 1:]) / units[:, :1])]
    )
    moved, would_move = F_t - F_s, F_u - F_s
    q = (would_move @ moved / (np.sum(would_move**2, axis=1) + 1e-12)).clip(0, 1)
    misfit = np.abs(moved - q[:, None] * would_move).max(axis=1)
    best = misfit.argmin()
    return units[best, 0], units[best, 1], q[best], misfit[best]


def _far_out(x: Array, z: Array) -> Fault | None:
    """Values that lie beyond the source's range by over three times its width."""
    share = np.mean((z < x.min() - 3 * np.ptp(x)) | (z > x.max() + 3 * np.ptp(x)))
    if share < max(0.01, RARE / len(z), JUMP / len(x)):
        return None
    text = f"lies far outside its old range, {number(x.min())} to {number(x.max())}"
    return Fault(f"{text}, in {share:.0%} of the target's rows", sure=False)


def _renamed(old: pd.Series, new: pd.Series) -> Fault | None:
    """A category that is new, and has either the spelling or the rows of one that shrank."""
    least = RARE / min(old.sum(), new.sum())
    old, new = old / old.sum(), new / new.sum()
    lost = old.sub(new, fill_value=0).nlargest(MAX_CATEGORIES)
    fresh = new[~new.index.isin(old.index) & (new >= least)]
    for name, share in fresh.head(MAX_CATEGORIES).items():
        for was in lost.index[(lost > share / 2) & (lost < 2 * share)]:
            spelling = SequenceMatcher(None, name.lower().strip(), was.lower().strip()).ratio()
            if spelling > 0.8 or was not in new:
                text = f"has a new category, {name!r}, in {_share(share)} of the target's rows"
                return Fault(f"{text}; it may be the old {was!r} under another name")
    return None


def _share(share: float) -> str:
    return f"{share:.{0 if share >= 0.01 else 1}%}"
