"""The market's index follows the *stock*: the homes that existed at each time.

The measured level is that of one fixed average home, which may be partly of an estate that was not
yet built. So each period is linked to the one before by the homes that existed in both.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from hpi_teach.data.lifetimes import Lifetimes
from hpi_teach.data.sales import Sales
from hpi_teach.network.cohorts import Cohorts
from hpi_teach.network.fitted import centred
from hpi_teach.network.fitting.refinements.jackknife import jackknife_errors
from hpi_teach.network.fitting.refinements.main_movements import Remeasured
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.preparing.sample import Sample
from hpi_teach.stats.robust import weighted_means


class Stock(NamedTuple):
    """When each kind of home existed, and what those homes gained beyond the measured level."""

    lifetimes: Lifetimes
    homes: Cohorts
    gain: np.ndarray
    covariance: np.ndarray  # of that gain


def follow_the_stock(
    sales: Sales,
    inputs: Inputs,
    sample: Sample,
    calibrated: Remeasured,
    deviation: np.ndarray,
    movement: np.ndarray,
) -> Stock:
    """A home's path is its market's `deviation`, plus its exposures times the `movement`."""
    in_table = np.argsort(sample.positions)
    described = sample.homes.rows(in_table)
    lifetimes = Lifetimes.learn(sales, inputs.encoder, described, sample.shares[in_table])
    first, last = lifetimes.of(sample.homes).T

    # The weights of a cell's path are its homes' exposures to the cosines.
    cells = list(zip(inputs.moving_effects, inputs.cells(sample.homes), strict=True))
    of_cells = np.zeros((len(sample), inputs.cosine_count), np.float32)
    of_cells += sum(effect.means[its, 1:] for effect, its in cells)
    exposures, ones = np.hstack([calibrated.exposures, of_cells]), np.ones(len(sample))
    each_sale = Cohorts(ones, sample.markets, first, last, exposures, errors=0 * ones[:, None])
    stock, *without_a_fold = _pooled(each_sale, sample)

    def gain(homes: Cohorts) -> np.ndarray:
        """In each period, and then the next."""
        paths = deviation[homes.markets] + homes.exposures @ movement.T
        chained = pd.Series(homes.chain(paths[:, :-1])).bfill().to_numpy()
        return np.append(chained, chained[-1])

    # Where a few estates make up the market, their weights and their own paths are in doubt too.
    gains = np.column_stack([gain(rest) for rest in without_a_fold])
    of_weights = (len(without_a_fold) - 1) * np.cov(gains, bias=True)  # a jackknife
    of_paths = sum(effect.chained_covariance(its, first, inputs.cosines) for effect, its in cells)
    of_movements = _of_main_movements(stock, sample, calibrated)
    learned = stock.exposures[:, : calibrated.movements.shape[1]]
    stock = replace(stock, errors=jackknife_errors(learned, calibrated.evidence.shape[1]))
    return Stock(lifetimes, stock, gain(stock), centred(of_weights + of_paths + of_movements))


def _of_main_movements(stock: Cohorts, sample: Sample, calibrated: Remeasured) -> np.ndarray:
    """The covariance that their errors add to the index.

    The level took each movement out by the exposure of the period's sales, and the chain puts it
    back by the stock's. So an error counts as far as those two differ.
    """
    size, width = calibrated.movements.shape
    total, steps = np.zeros((size, size)), np.diff(np.eye(size), axis=0, prepend=np.eye(1, size))
    for blend, covariance in calibrated.main:
        centres = calibrated.centres @ blend
        of_sales = calibrated.exposures @ blend.astype("f") - centres[sample.markets]
        of_cohorts = stock.exposures[:, :width] @ blend - centres[stock.markets]
        taken = weighted_means(of_sales, sample.weights, sample.periods, size)
        chained = np.diff(stock.chain(np.outer(of_cohorts, np.arange(size - 1))))
        chained = np.pad(np.nan_to_num(chained), 1, "edge")
        reach = np.cumsum(chained[:, None] * steps, axis=0)
        reach -= np.diag(np.where(np.isnan(taken), chained, taken))
        total += reach @ covariance @ reach.T
    return total


def _pooled(homes: Cohorts, sample: Sample) -> list[Cohorts]:
    """The homes that sold, pooled and weighted for the market's index: all, then less each fold."""
    # The members' folds will not do: they keep together what only the first regression missed.
    folds, sales = sample.clusters % 5, np.bincount(sample.periods)
    parts = [homes.rows(folds == fold).pooled() for fold in np.unique(folds)]
    rests = [parts[:n] + parts[n + 1 :] for n in range(len(parts))] if parts[1:] else [parts]
    return [Cohorts.joined(some).pooled().at_their_rates(sales) for some in [parts, *rests]]
