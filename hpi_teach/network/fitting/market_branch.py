"""Step 3 ends: write what was measured into the market branch.

The level so far is that of one fixed average home. The market's index should follow the *stock*:
the homes that existed at each time. So what those gain together moves into the level, as in lesson
14's `centre`. `Lifetimes` knows when each home existed.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hpi_teach.data.lifetimes import Lifetimes
from hpi_teach.network.cohorts import Cohorts
from hpi_teach.network.fitted import Covariances, centred
from hpi_teach.network.fitting.calibration import Calibrated
from hpi_teach.network.fitting.measuring import Market
from hpi_teach.network.fitting.sample import Sample
from hpi_teach.network.preparing.inputs import Inputs

if TYPE_CHECKING:
    import keras


def write_market_branch(
    graph: "keras.Model",
    inputs: Inputs,
    sample: Sample,
    calibrated: Calibrated,
    market: Market,
    lifetimes: Lifetimes,
) -> tuple[Cohorts, Covariances]:
    """Fill its tables. Returns the stock, and the doubt about the tables."""
    # A cell's path is a weighted sum of cosines. So those are movements too, and the weights are
    # the exposures of the cell's homes.
    cells = list(zip(inputs.moving_effects, inputs.cells(sample.homes), strict=True))
    of_cells = np.zeros((len(sample), inputs.cosines), np.float32)
    of_cells += sum(effect.means[its, 1:] for effect, its in cells)
    exposures = np.hstack([calibrated.exposures, of_cells])
    movement = np.hstack([calibrated.movement, inputs.waves])

    # The graph's exposures are not centred, so each market gives back its average home's growth.
    deviation = np.array([path.mean for path in market.deviations])
    deviation -= calibrated.centres @ calibrated.movement.T

    def gain(homes: Cohorts) -> np.ndarray:
        """Of these homes together, beyond the level, in each period and then the next."""
        paths = deviation[homes.markets] + homes.exposures @ movement.T
        chained = pd.Series(homes.chain(paths[:, :-1])).bfill().to_numpy()
        return np.append(chained, chained[-1])

    first, last = lifetimes.of(sample.homes).T
    ones = np.ones(len(sample))
    each = Cohorts(ones, sample.markets, first, last, exposures, errors=0 * ones[:, None])
    stock, *without_a_fold = _stocks(each, sample)
    shared = gain(stock)
    graph.get_layer("level").set_weights([(market.level.mean + shared)[:, None]])
    graph.get_layer("deviation").set_weights([(deviation - shared).reshape(-1, 1)])
    graph.get_layer("movement").set_weights([movement])

    # Where a few estates make up the market, their weights and their own paths are in doubt too.
    gains = np.column_stack([gain(rest) for rest in without_a_fold])
    of_weights = (len(without_a_fold) - 1) * np.cov(gains, bias=True)  # the jackknife again
    of_paths = sum(effect.chained_covariance(its, first, inputs.waves) for effect, its in cells)
    level = market.level.covariance + centred(of_weights + of_paths)
    deviations = np.array([path.covariance for path in market.deviations], np.float32)
    covariances = Covariances(level, deviations, deviations[:0], market.degrees_of_freedom)
    errors = calibrated.errors(stock.exposures[:, : calibrated.movement.shape[1]])
    return replace(stock, errors=errors), covariances


def _stocks(homes: Cohorts, sample: Sample) -> list[Cohorts]:
    """The homes that sold, pooled and weighted for the market's index: all, then less each fold."""
    folds, sales = sample.folds(5), np.bincount(sample.periods)
    parts = [homes.rows(folds == fold).pooled() for fold in np.unique(folds)]
    rests = [parts[:n] + parts[n + 1 :] for n in range(len(parts))] if parts[1:] else [parts]
    return [Cohorts.joined(some).pooled().at_their_rates(sales) for some in [parts, *rests]]
