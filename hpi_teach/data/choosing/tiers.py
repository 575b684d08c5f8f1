"""Recognise a grouping of the sales that was cut from their prices.

When the market rises, homes cross from the cheap tier into the dear one. Each tier then keeps
to its own range of prices, and every one of them can end below the whole market.

The test: take two sales of one period at nearly the same price, but in different groups. If the
groups are places or kinds of home, either sale may be the dearer. If they were cut by price, it is
always the one in the dearer group.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hpi_teach.data.sales import Sales
from hpi_teach.data.screening.sample import IN_ORDER

CLOSE = 0.05  # in log price
FEWEST_PAIRS = 20
_MOST_SALES, _MOST_COLUMNS, _BATCH = 20_000, 30, 25


def price_tiers(sales: Sales, by: str, codes: np.ndarray) -> str | None:
    """What the groups in `codes` were cut from, if it is the price or is made from the price."""
    some = np.random.default_rng(0).permutation(len(sales))[:_MOST_SALES]
    for what, values, strata in _candidates(sales, by, some):
        if _is_cut_from(values, codes[some], strata):
            return what
    return None


def _candidates(
    sales: Sales, by: str, some: np.ndarray
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """The price, the price within each level of a column, and the price per unit of a column."""
    prices, period = sales.log_prices[some], sales.period_codes[some]
    yield "the price", prices, period
    names = sales.table.columns.drop([sales.price, sales.date, by])[:_MOST_COLUMNS]
    for name, column in sales.table[names].iloc[some].items():
        levels = pd.factorize(column, use_na_sentinel=False)[0]
        if levels.max() < len(some) / _BATCH:
            yield f"the price within each {name!r}", prices, period * (levels.max() + 1) + levels
        if column.dtype.kind in "iuf":
            units = np.log(column.astype(float).where(column > 0)).to_numpy()
            # Price per m2 follows the market. The price divided by that, a size, does not.
            if _drift(prices - units, period) > _drift(units, period):
                yield f"the price per {name!r}", prices - units, period


def _drift(values: np.ndarray, period: np.ndarray) -> float:
    return pd.Series(values).groupby(period).transform("mean").std()


def _is_cut_from(values: np.ndarray, codes: np.ndarray, strata: np.ndarray) -> bool:
    """Neighbours are found in small batches, so that a boundary gives many independent pairs."""
    by_stratum = pd.Series(values).groupby(strata)
    dearness = (values - by_stratum.transform("mean")).groupby(codes).transform("mean").to_numpy()
    batch = by_stratum.cumcount().to_numpy() // _BATCH
    order = np.lexsort((values, batch, strata))
    gaps, steps = np.diff(values[order]), np.diff(dearness[order])
    together = (np.diff(strata[order]) == 0) & (np.diff(batch[order]) == 0)
    pairs = together & (gaps > 1e-9) & (gaps < CLOSE) & (steps != 0)
    return bool(pairs.sum() >= FEWEST_PAIRS and np.mean(steps[pairs] > 0) >= IN_ORDER)
