"""The stratified, or mix-adjusted, index: the median price of each kind of home, with weights."""

from collections.abc import Sequence

import numpy as np

from hpi_teach.data import limits
from hpi_teach.data.errors import InputError, option, require_known
from hpi_teach.data.levels import find_levels, level_codes
from hpi_teach.data.sales import Sales, as_names, require_sales
from hpi_teach.indices.markets import find_markets, measure
from hpi_teach.indices.office.links import Link, chain
from hpi_teach.indices.paths import cell_errors, linear_index
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.base import is_thin
from hpi_teach.indices.steps.frequencies import middles, one_year
from hpi_teach.stats.clusters import cross
from hpi_teach.stats.shared_errors import RowErrors


def stratified_index(
    sales: Sales, strata: str | Sequence[str] = (), average: str = "median", by: str | None = None
) -> PriceIndex:
    """A Laspeyres index of each stratum's average price, with weights that are renewed each year.

    Parameters
    ----------
    sales, by
        As for `hedonic_index`.
    strata : str or list of str
        Columns of labels, such as district and type. Each combination is a stratum.
    average : {"median", "mean"}
        Of the prices in one stratum and period.

    Examples
    --------
    >>> from hpi_teach import datasets
    >>> stratified_index(datasets.seattle_sales("quarter"), ["area", "use_type"])
    stratified: 1... in 2016Q4 (90% interval ...), 2010Q1 = 100
    ...
    """
    require_sales(sales)
    require_known(average, ["median", "mean"], "average")
    if not (names := list(as_names(strata))):
        raise InputError(f"Name the columns that make the strata: {option('strata')}.")
    for name in names:
        find_markets(sales, name)  # refuses strata that were cut from the price
    return measure(_stratified, sales, by, stratified_index, strata=names, average=average)


def _stratified(sales: Sales, strata: list[str], average: str) -> PriceIndex:
    period, size = sales.period_codes, len(sales.periods)
    stratum = cross([level_codes(it, find_levels(it)) for it in map(sales.column, strata)])
    shape = (size, stratum.max() + 1)
    limits.require_at_most(size * shape[1], limits.MAX_MARKET_CELLS, "cells", "Use fewer strata.")
    cell = np.ravel_multi_index((period, stratum), shape)
    averages = sales.table[sales.price].groupby(cell).agg(average)
    prices = averages.reindex(range(size * shape[1]), fill_value=0).to_numpy().reshape(shape)
    counts = np.bincount(cell, minlength=prices.size).reshape(shape)

    # Each period is compared with the last one of the year before, or at first with the first.
    years, thin = middles(sales.periods).year, is_thin(sales.counts)
    start = latest = int(np.argmin(thin))
    links, changes, matched = [], [], counts[start].sum()
    for end in np.setdiff1d(np.flatnonzero(sales.counts), start):
        start = latest if years[end] > years[latest] else start
        quantities = counts[max(start + 1 - one_year(sales.periods), 0) : start + 1].sum(axis=0)
        if (both := counts[start] * counts[end] > 0).any():
            before, after = both * quantities * prices[[start, end]]
            rows = np.flatnonzero((period == start) | (period == end))
            shares = np.array([-before / before.sum(), after / after.sum()])
            links.append(Link(start, end, rows, shares[1 * (period[rows] == end), stratum[rows]]))
            changes.append(np.log(after.sum() / before.sum()))
            matched += counts[end, both].sum()
            latest = latest if thin[end] else end
    if not links:
        raise InputError(
            "No stratum has sales in two periods. Use fewer strata, or longer periods."
        )

    residuals = sales.log_prices - np.log(prices.ravel()[cell])
    noise, freedom = cell_errors(cell, residuals, average == "median")
    (total, effects), used = chain(links, sales), matched / len(sales)
    note = f"{shape[1]:,} strata. {used:.0%} of the sales have their like in the period compared."
    errors = RowErrors(sales.table, effects, noise)
    return linear_index("stratified", sales, total @ changes, total, errors, freedom, notes=(note,))
