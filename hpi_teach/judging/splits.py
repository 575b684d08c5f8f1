"""Which sales a back-test hides from a method: homes that sold twice, and whole clusters."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hpi_teach.data.choosing.clocks import period_design
from hpi_teach.data.encoder import Encoder
from hpi_teach.data.errors import InputError
from hpi_teach.data.features import Features
from hpi_teach.data.sales import Sales
from hpi_teach.stats.clusters import Clusters, cross
from hpi_teach.stats.estimable import NormalEquations
from hpi_teach.stats.rushes import find_rushes

LEAST_DAYS = 540  # between two sales: quicker resales are often renovations, and show little gain
MOST_STRATA = 10


class Resales(NamedTuple):
    """A number for each sale's home, and the positions of each pair's first and second sale."""

    homes: np.ndarray
    first: np.ndarray
    second: np.ndarray
    by_id: bool


def find_resales(sales: Sales, features: Features) -> Resales:
    """Consecutive sales of one home. Without an id, homes alike in every feature stand in."""
    try:
        homes, histories, by_id = sales.home_codes, sales.history_codes, True
    except InputError:
        columns = [sales.table[name] for name in features.columns]
        homes = histories = cross(columns) if columns else np.full(len(sales), -1)
        by_id = False
    days = sales.table[sales.date].to_numpy("datetime64[D]").astype(int)
    # Sales of one day are taken in a random order, because the dearest or first is not typical.
    order = np.lexsort((_lottery(sales), days, histories))
    first, second = order[:-1], order[1:]
    is_pair = (histories[first] == histories[second]) & (histories[first] >= 0)
    is_pair &= days[second] - days[first] >= min(LEAST_DAYS, np.ptp(days) / 3)
    is_pair &= sales.period_codes[second] > sales.period_codes[first]
    return Resales(homes, first[is_pair], second[is_pair], by_id)


def resale_folds(sales: Sales, resales: Resales, count: int) -> np.ndarray:
    """Deal the homes that have a pair into folds, each with all its sales. The others get -1."""
    resold = np.isin(resales.homes, resales.homes[resales.first])
    return np.where(resold, _deal(sales, np.where(resold, resales.homes, -1), count), -1)


def half_by_cluster(sales: Sales, features: Features, by: str | None) -> np.ndarray:
    """A mask of half of the sales, dealt by cluster, such as one estate's sales in one period.

    Split by row, both halves would hold a cluster's error, and agree on a wrong index.
    """
    encoder = Encoder.learn(sales, features)
    encoded = encoder.encode(sales.table)
    design = period_design(sales, encoder, encoded)
    fitted = design.predict(NormalEquations(design).coefficients(sales.log_prices))
    columns = encoder.traits(encoded)
    rushes = find_rushes(sales.period_codes, columns).codes
    clusters = Clusters.find(sales.period_codes, columns, sales.log_prices - fitted, rushes).codes
    # A few kinds of home, or the local markets, are strata and not clusters: each half needs all.
    shared = [column for column in columns if cross([clusters, column]).max() == clusters.max()]
    kinds = cross([0 * clusters, *shared]).max() + 1
    if kinds <= max(MOST_STRATA, sales.column(by).nunique(dropna=False) if by else 0):
        clusters = cross([sales.period_codes, *columns, sales.log_prices])
    return _deal(sales, clusters, 2) == 0


def _deal(sales: Sales, groups: np.ndarray, count: int) -> np.ndarray:
    """Deal out whole groups like cards, period by period, so that each fold has every period."""
    order = np.lexsort((_lottery(sales), sales.period_codes))
    folds = np.empty(len(sales), int)
    folds[order] = pd.factorize(groups[order])[0] % count
    return folds


def _lottery(sales: Sales) -> np.ndarray:
    """A random number for each sale, which does not depend on the order of the rows."""
    return pd.util.hash_pandas_object(sales.table, index=False, categorize=False).to_numpy()
