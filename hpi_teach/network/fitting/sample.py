"""`Sample`: the sales as arrays, in an order that does not depend on that of the table's rows."""

from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from hpi_teach.data.encoder import Encoded


@dataclass(frozen=True)
class Sample:
    """Each array has an entry for each sale.

    Attributes
    ----------
    addresses : ndarray
        The same code for all sales of one home, as far as an id tells.
    lots : ndarray
        Random numbers from 0 to 1. A sale keeps its lot when a month is added, so the folds stay
        as they were, and a new fit revises the past little.
    clusters, shares : ndarray
        The code of its cluster, and what it counts for as one of those sales.
    precisions : ndarray
        One over the variance of its price, where the average home's is 1.
    """

    homes: Encoded
    log_prices: np.ndarray
    periods: np.ndarray
    markets: np.ndarray
    addresses: np.ndarray
    lots: np.ndarray
    clusters: np.ndarray
    shares: np.ndarray
    precisions: np.ndarray

    def __len__(self) -> int:
        return len(self.periods)

    @property
    def columns(self) -> list[np.ndarray]:
        return [*self.homes.codes.values(), *self.homes.numbers.T]

    @property
    def weights(self) -> np.ndarray:
        return self.shares * self.precisions

    def rows(self, which: np.ndarray | slice) -> "Sample":
        arrays = {it.name: getattr(self, it.name)[which] for it in fields(self)[1:]}
        return replace(self, homes=self.homes.rows(which), **arrays)

    def after(self, first: "Sample") -> "Sample":
        """These sales, of which the `first` have been put in clusters. Each other one is alone."""
        rest = np.arange(len(first), len(self))
        clusters, shares = (
            np.append(first.clusters, rest),
            np.append(first.shares, self.shares[rest]),
        )
        return replace(self, clusters=clusters, shares=shares)

    def folds(self, members: int) -> np.ndarray:
        """A fold for each sale, the same within a cluster. A lone member leaves out a fifth."""
        lots = pd.Series(self.lots).groupby(self.clusters).transform("first").to_numpy()
        return (lots * 1e6).astype(int) % (members if members > 1 else 5)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """`values` less the weighted mean of their period."""
        sums, totals = (np.bincount(self.periods, self.weights * v) for v in (values, 1))
        return values - (sums / totals.clip(1e-9))[self.periods]
