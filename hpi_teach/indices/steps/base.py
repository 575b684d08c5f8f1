"""Choose the period in which an index is 100."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hpi_teach.data.errors import listing
from hpi_teach.indices.steps.estimate import Estimate, Index
from hpi_teach.indices.steps.frequencies import holding, is_longer, one_year

WEAK_SHARE = 1 / 3  # of a usual period's sales; a quiet January has about half
ENOUGH_SALES = 100  # their mean price is good to about 1.5%, however busy the other periods are


def rebase(index: Index, base: pd.Period) -> Index:
    """The index on that base. A market that has no value there keeps its own."""
    if base == index.base or not index.can_be_base(base):
        return index
    return replace(index, base=base, _published=None)


def is_thin(counts: pd.Series) -> np.ndarray:
    """Which periods have only a handful of sales, beside the period of a typical sale.

    >>> is_thin(pd.Series([3, 480, 520, 30])).tolist()
    [True, False, False, False]
    """
    typical = np.sum(counts.to_numpy(float) ** 2) / max(counts.sum(), 1)
    return counts.to_numpy() < min(np.sqrt(typical), typical / 4)


def strong_periods(counts: pd.Series) -> pd.Index:
    """Those of these periods that have enough sales for all the others to be compared with."""
    return counts[counts >= min(counts.median() * WEAK_SHARE, ENOUGH_SALES)].index


def reliable_periods(index: Estimate) -> pd.PeriodIndex:
    """The periods with a value that rests on more than a handful of sales, if there are any.

    Weak periods at the end are not among them. Their sales may be just the first to be registered.
    """
    known, counts = np.isfinite(index.log_path), index.counts
    usual = counts.rolling(one_year(index.periods) + 1, 1).median()
    is_complete = (counts >= WEAK_SHARE * usual)[::-1].cummax()[::-1].to_numpy()
    reliable = known & ~is_thin(counts) & is_complete
    return index.periods[reliable if reliable.any() else known]


def first_base(index: Estimate) -> pd.Period | None:
    """The base to start with. Its error is in every value, so it must not rest on few sales.

    Past any handful at the start, it is the first period. If that is still weak, it is the first
    whole year, or failing that the first period that is not weak. Only the numbers of sales
    decide, so that all methods get the same base.
    """
    counts = index.counts[reliable_periods(index)]
    if counts.empty or index._published is not None:
        return None
    strong = strong_periods(counts)
    if counts.index[0] == strong[0]:
        return strong[0]
    years = holding(index.periods, "Y").dropna().unique()
    if len(years) < 2 or not is_longer(years, index.periods):
        return strong[0]
    return min(years[years.end_time > strong[0].start_time], default=strong[0])


def thin_ends(index: Estimate) -> list[str]:
    """A warning for each end of the index that rests on a handful of sales."""
    reliable, counts = reliable_periods(index), index.counts[index.measured]
    if reliable.empty:
        return []
    ends = {
        "start": counts[counts.index < reliable[0]],
        "end": counts[counts.index > reliable[-1]],
    }
    return [
        f"Far fewer sales than usual at the {end}, so not quoted: "
        f"{listing(f'{count:,} in {period}' for period, count in thin.items())}."
        for end, thin in ends.items()
        if len(thin)
    ]
