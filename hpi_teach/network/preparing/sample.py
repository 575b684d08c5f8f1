"""`Sample`: the sales as arrays, shuffled in a way that does not depend on the table's order.

A sale's weight is its *share* times its *precision*. Thirty flats that one estate sold in one month
are a *cluster*: they have much of their error in common, so each has a small share. A noisy price
has a low precision.
"""

from contextlib import suppress
from dataclasses import dataclass, fields, replace

import numpy as np

from hpi_teach.data.encoder import Encoded, Encoder
from hpi_teach.data.errors import InputError
from hpi_teach.data.features import Features
from hpi_teach.data.lifetimes import is_covered
from hpi_teach.data.sales import Sales
from hpi_teach.indices.markets import find_markets
from hpi_teach.indices.time_dummies import time_dummies
from hpi_teach.network.preparing.inputs import Arrays, Inputs
from hpi_teach.network.settings import Settings
from hpi_teach.stats.robust import weighted_means
from hpi_teach.stats.rushes import find_rushes

BACKGROUND = 100  # sales that SHAP compares with


@dataclass(frozen=True)
class Sample:
    """Each array has an entry for each sale."""

    homes: Encoded  # the features
    log_prices: np.ndarray
    periods: np.ndarray
    markets: np.ndarray  # all 0, unless `by` divides the sales into local markets (lesson 15)
    positions: np.ndarray  # in the user's table
    home_ids: np.ndarray
    covered: np.ndarray  # 1, or nearly 0 for a kind of home that the index should not follow
    lots: np.ndarray  # random, and shared in a cluster; a new month leaves the earlier ones alone
    rushes: np.ndarray  # a code for the rush of alike homes that it sold in, or -1
    clusters: np.ndarray
    shares: np.ndarray
    precisions: np.ndarray  # one over the variance of the price, where about 1 is usual

    def __len__(self) -> int:
        return len(self.periods)

    @property
    def weights(self) -> np.ndarray:
        return self.shares * self.precisions

    def rows(self, which: np.ndarray | slice) -> "Sample":
        arrays = {it.name: getattr(self, it.name)[which] for it in fields(self)[1:]}
        return replace(self, homes=self.homes.rows(which), **arrays)

    def first(self, count: int) -> "Sample":
        return self.rows(slice(count))

    def folds(self, members: int) -> np.ndarray:
        """A fold for each sale, the same within a cluster. A lone member leaves out a fifth."""
        return self.lots % (members if members > 1 else 5)

    def is_held_out(self, members: int) -> np.ndarray:
        """A column for each member, which is true for the sales in its fold."""
        return self.folds(members)[:, None] == np.arange(members)

    def judging_weights(self, members: int) -> np.ndarray:
        """The weights, but 0 for the sales that no member left out: most, if there is just one."""
        return self.weights * (self.folds(members) < members)

    def held_out(self, by_member: np.ndarray) -> np.ndarray:
        """From a column for each member, the entry of the one that left the sale out."""
        members = by_member.shape[1]
        return by_member[np.arange(len(self)), self.folds(members) % members]

    def is_clear(self, terms: np.ndarray, standard_errors: float) -> bool:
        """Whether the sum of a term for each sale lies so many standard errors above 0."""
        cluster_totals = np.bincount(self.clusters, terms)
        standard_error = np.sqrt(cluster_totals @ cluster_totals)
        return bool(terms.sum() > standard_errors * standard_error)

    def market_means(self, values: np.ndarray) -> np.ndarray:
        """The mean of each market's rows, for the kinds of home that the index follows."""
        means = [weighted_means(column, self.covered, self.markets) for column in values.T]
        return np.column_stack(means).astype("f")

    def market_periods(self, size: int) -> np.ndarray:
        """One code for each sale's local market and its period, of which there are `size`."""
        return self.markets * size + self.periods

    def counts(self, inputs: Inputs) -> np.ndarray:
        """A row of sales by period for each local market."""
        size = len(inputs.periods)
        counts = np.bincount(self.market_periods(size), minlength=inputs.market_count * size)
        return counts.reshape(-1, size)

    def background(self, inputs: Inputs) -> Arrays:
        few = self.first(BACKGROUND)
        return inputs.arrays(few.periods, few.markets, inputs.design(few.homes))


def prepare(sales: Sales, features: Features, settings: Settings) -> tuple[Inputs, Sample]:
    """Encode the sales and shuffle them."""
    encoder = Encoder.learn(sales, features)
    homes = encoder.encode(sales.table)
    by = settings.by
    names, markets = find_markets(sales, by) if by else ([], np.zeros(len(sales), int))
    time_dummies(sales, encoder, homes)  # refuses a feature that gives away the date

    draws = np.empty(len(sales))
    draws[homes.standard_order(sales)] = np.random.default_rng(settings.seed).random(len(sales))
    home_ids = draws  # without an id, or with one that is no home's, each sale is of another home
    with suppress(InputError):
        home_ids = np.where(sales.history_codes < 0, draws, sales.history_codes)

    sample = Sample(
        homes,
        sales.log_prices,
        sales.period_codes,
        markets,
        positions=np.arange(len(sales)),
        home_ids=home_ids,
        covered=is_covered(sales, encoder, homes) + 1e-9,  # a period may have no other kind
        lots=(draws * 1e6).astype(int),
        rushes=find_rushes(sales.period_codes, encoder.traits(homes)).codes,
        clusters=np.arange(len(sales)),  # each is alone, until `weigh` finds the clusters
        shares=np.ones(len(sales)),
        precisions=np.ones(len(sales)),
    ).rows(np.argsort(draws))
    return Inputs.learn(sales, encoder, sample.homes, by, names), sample
