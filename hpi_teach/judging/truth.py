"""`Truth`: the index of a simulated market, which also knows the index of each of its homes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import LocalIndices, PriceIndex


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Truth(PriceIndex):
    """The true index of the average home. A home's log path is its exposures times the movements.

    Examples
    --------
    >>> import hpi_teach as hpi
    >>> sales, truth = hpi.simulate_market(size=500, differences=1, freq="year")
    >>> truth.home_indices(sales.table.head(3)).shape
    (3, 7)
    """

    _exposures: np.ndarray
    _movements: np.ndarray

    def of(self, homes: pd.DataFrame) -> PriceIndex:
        """The true index of some rows of the simulated sales: the mean of their log paths."""
        rows = self._rows(homes)
        path = self._movements @ self._exposures[rows].mean(axis=0)
        return PriceIndex(self.method, self.counts, path, self.covariance, base=self.base)

    def home_indices(self, homes: pd.DataFrame) -> pd.DataFrame:
        """The true index of each of those rows, with a column for each period and 100 first."""
        paths = self._exposures[self._rows(homes)] @ self._movements.T
        return pd.DataFrame(100 * np.exp(paths - paths[:, :1]), homes.index, self.periods)

    def _rows(self, homes: pd.DataFrame) -> np.ndarray:
        known = pd.RangeIndex(len(self._exposures))
        rows = known.get_indexer(homes.index) if isinstance(homes, pd.DataFrame) else []
        if len(rows) == 0 or min(rows) < 0:
            raise InputError(
                "Expected one or more rows of the simulated sales under their own labels, "
                "such as sales.table.iloc[[0]]."
            )
        return np.asarray(rows)


def true_index(
    sales: Sales,
    exposures: np.ndarray,
    movements: np.ndarray,
    by: str,
    markets: dict[str, np.ndarray],
) -> Truth:
    """The truth behind some sales. `markets` holds a mask over them for each local market."""
    size, local = len(sales.periods), {}
    exact = np.zeros((size, size))
    for name, inside in markets.items():
        sold_in, path = sales.period_codes[inside], movements @ exposures[inside].mean(axis=0)
        counts = pd.Series(np.bincount(sold_in, minlength=size), sales.periods)
        base = sales.periods[sold_in.min()]
        local[name] = PriceIndex("truth", counts, path, exact, base=base, by=by, market=name)
    return Truth(
        "truth",
        sales.counts,
        movements @ exposures.mean(axis=0),
        exact,
        by=by if local else None,
        local=LocalIndices(local),
        _exposures=exposures,
        _movements=movements,
    )
