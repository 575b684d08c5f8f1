"""Pair the sales of one home (lesson 12)."""

import numpy as np
import pandas as pd

from hpi_teach.data import limits
from hpi_teach.data.errors import InputError, require_known, require_whole
from hpi_teach.data.sales import Sales, require_sales


def pair_rows(
    sales: Sales, pairing: str = "consecutive", min_gap: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The positions, among the sales, of the earlier and the later sale of each pair."""
    require_sales(sales)
    require_known(pairing, ["consecutive", "all"], "pairing")
    require_whole(min_gap, "min_gap", at_least=1)
    home, period = sales.history_codes, sales.period_codes
    rows = np.flatnonzero((home >= 0) & (np.bincount(home + 1)[home + 1] > 1))
    rows = rows[np.lexsort((-sales.log_prices[rows], period[rows], home[rows]))]
    # Of a home's sales in one period, only the dearest counts.
    rows = rows[np.diff(home[rows] * len(sales.periods) + period[rows], prepend=-1) != 0]

    sales_of_home = np.bincount(home[rows], minlength=1)
    if pairing == "all":
        count = int(np.sum(sales_of_home * (sales_of_home - 1) // 2))
        limits.require_at_most(count, limits.MAX_ROWS, "pairs", "Pair consecutive sales instead.")
    steps = range(1, max(sales_of_home.max(), 2)) if pairing == "all" else [1]
    starts = [np.flatnonzero(home[rows[:-step]] == home[rows[step:]]) for step in steps]
    first = rows[np.concatenate(starts)]
    second = rows[np.concatenate([at + step for at, step in zip(starts, steps, strict=True)])]
    apart = period[second] - period[first] >= min_gap
    if not apart.any():
        raise InputError(
            f"There is no repeat sale: no home sold twice at least {min_gap} {sales.freq}(s) apart."
        )
    return first[apart], second[apart]


def pair_table(sales: Sales, first: np.ndarray, second: np.ndarray) -> pd.DataFrame:
    """Describe the pairs whose sales stand at the positions `first` and `second`."""
    period, price = sales.period_codes, sales.table[sales.price].to_numpy()
    columns = {name: sales.table[name].array[first] for name in sales.property_id}
    columns |= {
        "first_period": sales.periods[period[first]],
        "second_period": sales.periods[period[second]],
        "gap": period[second] - period[first],
        "first_price": price[first],
        "second_price": price[second],
        "log_change": sales.log_prices[second] - sales.log_prices[first],
    }
    return pd.DataFrame(columns)


def repeat_pairs(sales: Sales, pairing: str = "consecutive", min_gap: int = 1) -> pd.DataFrame:
    """A table with one row for each pair of sales of the same home.

    Screened sales give no pair across a flip or a rebuilding: see ``sales.unpaired``.

    Parameters
    ----------
    pairing : {"consecutive", "all"}
        Pair each sale with the home's next one, or with all its later ones.
    min_gap : int
        Leave out pairs fewer than this many periods apart.

    Examples
    --------
    >>> from hpi_teach import datasets
    >>> len(repeat_pairs(datasets.seattle_sales(screen=False)))
    4823
    """
    return pair_table(sales, *pair_rows(sales, pairing, min_gap))
