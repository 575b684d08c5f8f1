"""Write what step 3 measured into the market branch, with the chained index as its level."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hpi_teach.data.lifetimes import Lifetimes
from hpi_teach.network.cohorts import Cohorts
from hpi_teach.network.fitted import Covariances, centred
from hpi_teach.network.fitting.measuring import Market
from hpi_teach.network.fitting.sample import Sample
from hpi_teach.network.fitting.votes import Votes
from hpi_teach.network.preparing.inputs import Inputs

if TYPE_CHECKING:
    import keras


def write_market_branch(
    graph: "keras.Model", inputs: Inputs, market: Market, votes: Votes, lifetimes: Lifetimes
) -> tuple[Cohorts, Covariances]:
    """Fill its tables. Returns the stock of homes that sold, and the doubt about the tables."""
    sample = market.sample
    cosines = inputs.cell_basis[:, 1:]
    cell_exposures, cell_covariance = _cells_paths(inputs, sample)
    exposures = np.hstack([votes.mean[:, 1:], cell_exposures])
    first, last = lifetimes.of(sample.homes).T
    homes = Cohorts(np.ones(len(sample)), sample.markets, first, last, exposures, votes.errors)
    stocks = _stocks(homes, sample)

    # What the whole stock gains belongs in the level.
    movement = np.column_stack([*(path.mean for path in market.movements), cosines])
    deviation = np.array([path.mean for path in market.deviations])
    paths = [it.chain((deviation[it.markets] + it.exposures @ movement.T)[:, :-1]) for it in stocks]
    filled = pd.DataFrame(paths).bfill(axis=1)
    shared, *without_a_fold = np.pad(filled, [(0, 0), (0, 1)], "edge")  # and the next period
    graph.get_layer("level").set_weights([(market.level.mean + shared)[:, None]])
    graph.get_layer("deviation").set_weights([(deviation - shared).reshape(-1, 1)])
    graph.get_layer("movement").set_weights([movement])

    # Where a few estates make up the market, their weights and their own paths are in doubt too.
    jackknife = (len(without_a_fold) - 1) * np.cov(np.transpose(without_a_fold), bias=True)
    level = market.level.covariance + centred(jackknife + cosines @ cell_covariance @ cosines.T)
    deviations, movements = (
        np.array([centred(path.covariance) for path in paths], np.float32)
        for paths in (market.deviations, market.movements)
    )
    return stocks[0], Covariances(level, deviations, movements, market.degrees_of_freedom)


def _cells_paths(inputs: Inputs, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Each sale's exposures to the cosines, by its cells, and the covariance of their mean."""
    exposures = np.zeros((len(sample), inputs.cosines), np.float32)
    doubt = np.zeros((inputs.cosines, inputs.cosines))
    for effect, cells in zip(inputs.moving_effects, inputs.cells(sample.homes), strict=True):
        exposures += effect.means[cells, 1:]
        doubt += effect.mean_covariance(cells)[1:, 1:]
    return exposures, doubt


def _stocks(homes: Cohorts, sample: Sample) -> list[Cohorts]:
    """The homes that sold, with their weights in the market's index: all, then less each fold."""
    folds = sample.folds(5)
    sales = np.bincount(sample.periods)
    parts = [homes.rows(folds == fold).pooled() for fold in np.unique(folds)]
    rests = [parts[:n] + parts[n + 1 :] or parts for n in range(len(parts))]
    return [Cohorts.joined(some).pooled().at_their_rates(sales) for some in [parts, *rests]]
