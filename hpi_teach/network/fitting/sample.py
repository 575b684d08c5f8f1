"""`Sample`: the sales as arrays, in an order that does not depend on that of the table's rows.

Here ``np.bincount(codes, values)`` does what ``groupby(codes).sum()`` does in the lessons, faster.
"""

from contextlib import suppress
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from hpi_teach.data.encoder import Encoded, Encoder
from hpi_teach.data.errors import InputError
from hpi_teach.data.features import Features
from hpi_teach.data.sales import Sales
from hpi_teach.indices.markets import find_markets
from hpi_teach.indices.time_dummies import time_dummies
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.preparing.shapes import Shapes
from hpi_teach.network.settings import Settings
from hpi_teach.stats.path_prior import periods_per_year

COSINES_PER_YEAR = 2
MOST_COSINES = 32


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

    def with_clusters_of(self, first: "Sample") -> "Sample":
        """These sales, of which the `first` have been put in clusters. Each other one is alone."""
        rest = np.arange(len(first), len(self))
        clusters = np.append(first.clusters, rest)
        shares = np.append(first.shares, self.shares[rest])
        return replace(self, clusters=clusters, shares=shares)

    def folds(self, members: int) -> np.ndarray:
        """A fold for each sale, the same within a cluster. A lone member leaves out a fifth."""
        lots = pd.Series(self.lots).groupby(self.clusters).transform("first").to_numpy()
        return (lots * 1e6).astype(int) % (members if members > 1 else 5)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """`values` less the weighted mean of their period."""
        sums, totals = (np.bincount(self.periods, self.weights * v) for v in (values, 1))
        return values - (sums / totals.clip(1e-9))[self.periods]


def prepare(
    sales: Sales, features: Features, settings: Settings
) -> tuple[Inputs, Sample, np.ndarray]:
    """Encode the sales and shuffle them. Indexing by the last result undoes the shuffle."""
    by, ones = settings.by, np.ones(len(sales))
    names, markets = find_markets(sales, by) if by else ([], np.zeros(len(sales), int))
    encoder = Encoder.learn(sales, features)
    homes = encoder.encode(sales.table)
    time_dummies(sales, encoder, homes)  # refuses a feature that gives away the date
    lots = np.empty(len(sales))
    lots[homes.standard_order(sales)] = np.random.default_rng(settings.seed).random(len(sales))
    addresses = lots  # without an id, each sale is of another home
    with suppress(InputError):
        addresses = np.where(sales.history_codes < 0, lots, sales.history_codes)
    known = homes, sales.log_prices, sales.period_codes, markets, addresses
    # Each sale is a cluster of its own, until the warm start finds those that share their error.
    sample = Sample(*known, lots, clusters=lots, shares=ones, precisions=ones)
    sample = sample.rows(shuffled := np.argsort(lots))
    years = len(sales.periods) / periods_per_year(sales.periods)
    cosines = min(2 + int(COSINES_PER_YEAR * years), MOST_COSINES, len(sales.periods) - 1)
    shapes = Shapes.learn(encoder, sample.homes.numbers)
    inputs = Inputs(encoder, shapes, dict(sales.spelling), sales.periods, by, names, cosines)
    return inputs, sample, np.argsort(shuffled)
