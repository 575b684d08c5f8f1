"""Step 3 goes on: measure the main movements period by period, as lesson 14 did with size.

Training shrinks a movement, and cosines round its corners. Where the mix of homes drifts, what they
miss would pass into the level. So this is here for the level's interval, and not for resales.
"""

import numpy as np
import pandas as pd

from hpi_teach.network.fitting.sample import Sample
from hpi_teach.stats.design import BLOCK
from hpi_teach.stats.robust import centred_within, winsorize
from hpi_teach.stats.smoother import DEVIATION, smooth_path

MAIN = 2  # movements
CLEAR = 3  # standard errors by which a path must predict held-out prices


def main_movements(exposures: np.ndarray, movement: np.ndarray) -> list[tuple[np.ndarray, ...]]:
    """The members say much the same in many columns. These are the principal components of it.

    Each is a blend of the exposures that has a variance of 1, and the path that goes with it.
    """
    covariance = np.cov(exposures[:BLOCK].T)
    variances, paths = np.linalg.eigh(movement @ covariance @ movement.T)  # the largest come last
    largest = np.flatnonzero(variances > 1e-12)[::-1][:MAIN]
    scaled = zip(np.sqrt(variances[largest]), paths.T[largest], strict=True)
    return [(movement.T @ path / size, path * size) for size, path in scaled]


def measured_path(
    sample: Sample,
    evidence: np.ndarray,
    exposure: np.ndarray,
    mean_exposure: np.ndarray,
    trained: np.ndarray,
    periods: pd.PeriodIndex,
) -> np.ndarray:
    """Each period's slope of prices on one held-out exposure, smoothed.

    The `evidence` has had the `trained` path taken out. As in a calibration slope, the divisor
    takes the members' mean exposure.
    """
    market_periods = sample.market_periods(len(periods))
    residuals, x, mean_x = (
        centred_within(it, sample.weights, market_periods)
        for it in (winsorize(evidence, market_periods), exposure, mean_exposure)
    )
    y = residuals + x * trained[sample.periods]
    if not sample.is_clear(sample.weights * x * trained[sample.periods] * y, CLEAR):
        return trained  # the members' disagreement may be all there is to this exposure
    products, divisors, squares = (
        np.bincount(sample.periods, sample.weights * it, len(periods))
        for it in (x * y, mean_x**2, x**2)
    )
    divisors = np.where(divisors > 1e-3, divisors, np.nan)  # a period's homes may all be alike
    noise = np.mean(sample.weights * residuals**2) * squares / divisors**2
    return smooth_path(products / divisors, np.diag(noise), periods, DEVIATION).mean
