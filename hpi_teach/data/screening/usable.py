"""Rows that no method can use, screened or not: no date, no price, or only a token of one."""

import numpy as np
import pandas as pd

from hpi_teach.data.parsing import cells
from hpi_teach.data.screening.sample import Column

NOMINAL_SHARE = 0.01  # of the median price at the time
YEAR = np.timedelta64(365, "D")
STRAY_GAP = 3 * YEAR
_ENOUGH_PRICES = 20  # for a median


def unreadable_or_empty(
    date_cells: pd.Series, dates: pd.Series, price_cells: pd.Series, prices: pd.Series
) -> dict[str, np.ndarray]:
    """For each reason, the rows that it holds for, given the cells and what was read from them."""
    return {
        "unreadable date": cells.unreadable(date_cells, dates),
        "missing date": dates.isna().to_numpy(),
        "unreadable price": cells.unreadable(price_cells, prices),
        "missing price": ~np.isfinite(prices.to_numpy()),
        "zero or negative price": prices.to_numpy() <= 0,
    }


def are_nominal(days: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """Which prices are tokens. The sales come in order of date.

    A token is tiny beside the prices of its own time too, because under strong inflation the early
    prices are a hundredth of the rest. There a price counts once a month, however many $1 deeds.
    """
    step = max(1, len(days) // 50_000)
    seen = pd.DataFrame({"month": days[::step].astype("datetime64[M]"), "price": prices[::step]})
    seen = seen.drop_duplicates()
    runs = np.array_split(np.arange(len(seen)), np.clip(len(seen) // _ENOUGH_PRICES, 1, 50))
    middles = [days[seen.index[run[len(run) // 2]] * step] for run in runs]
    typical = [typical_price(seen["price"].to_numpy()[run]) for run in runs]
    at_the_time = np.interp(days.view("int64"), np.array(middles).view("int64"), np.log(typical))
    return prices < NOMINAL_SHARE * np.minimum(np.exp(at_the_time), typical_price(prices))


def are_copies(table: pd.DataFrame, deeds: np.ndarray) -> np.ndarray:
    """Which rows have a sale id, and are the same as an earlier row in every column."""
    rows = (deeds >= 0) & pd.Index(deeds).duplicated(keep=False)
    if rows.any():
        codes = [Column.of(column[rows]).codes for _, column in table.items()]
        rows[rows.copy()] = pd.DataFrame(dict(enumerate(codes))).duplicated()
    return rows


def are_strays(days: np.ndarray) -> np.ndarray:
    """Which of these sorted dates are among a few at either end that a long gap cuts off."""
    few = max(len(days) // 20, min(3, len(days) // 4))
    after_gap = np.flatnonzero(np.diff(days) > STRAY_GAP) + 1
    start = after_gap[after_gap <= few].max(initial=0)
    stop = after_gap[after_gap >= len(days) - few].min(initial=len(days))
    return (days < days[start]) | (days > days[stop - 1])


def typical_price(prices: np.ndarray) -> float:
    """The median price. Where most deeds are for a few dollars, that of the real prices."""
    real = prices > np.quantile(prices, 0.9, method="lower") / 200
    return float(np.median(prices[real]))
