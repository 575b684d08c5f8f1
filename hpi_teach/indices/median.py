"""The median index: what the middle home sold for, whichever homes sold (lesson 6)."""

import numpy as np

from hpi_teach.data.sales import Sales
from hpi_teach.indices.markets import measure
from hpi_teach.indices.paths import cell_errors, period_index
from hpi_teach.indices.price_index import PriceIndex


def median_index(sales: Sales, by: str | None = None) -> PriceIndex:
    """The median price of each period, relative to the first.

    Its interval allows for sampling noise, but not for a change in the mix of homes.

    Examples
    --------
    >>> from hpi_teach import datasets
    >>> median_index(datasets.seattle_sales())
    median: 1... in 2016-12 (90% interval ...), 2010-01 = 100
    """
    return measure(_median, sales, by, median_index)


def _median(sales: Sales) -> PriceIndex:
    medians = sales.table[sales.price].groupby(sales.period_codes).median()
    path = np.log(medians.reindex(range(len(sales.periods))).to_numpy())
    errors = cell_errors(sales.period_codes, sales.log_prices - path[sales.period_codes], True)
    return period_index("median", sales, path, *errors)
