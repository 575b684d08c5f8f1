"""Measure the market branch afresh from each period's sales, and smooth it.

Gradient descent leaves each period's level with that period's noise in it, and cosines cannot draw
a sudden event. The smoother (lesson 12) mends both, and gives every path a covariance.
"""

import math
from dataclasses import dataclass

import numpy as np

from hpi_teach.network.fitting.ensemble import Votes
from hpi_teach.network.fitting.linear_start import LinearStart
from hpi_teach.network.preparing.regressors import WithinPeriods
from hpi_teach.stats.robust import student_step, winsorize
from hpi_teach.stats.smoother import DEVIATION, Path, smooth_deviations, smooth_path

SALES_TO_TRUST_A_CELL = 10  # a first guess at a market's period goes half way to so many sales


@dataclass(frozen=True)
class MarketBranch:
    """Paths over the periods of the sales and the next one.

    Attributes
    ----------
    level : ndarray
        The whole market's log price.
    movement : ndarray
        A column for each movement.
    deviation : ndarray
        A row for each local market, if there are any: its log price less the level.
    level_covariance, movement_covariances, local_covariances : ndarray
        Of the level, of each movement, and of the level plus each deviation.
    degrees_of_freedom : float
        Behind the variance of a price.
    """

    level: np.ndarray
    movement: np.ndarray
    deviation: np.ndarray
    level_covariance: np.ndarray
    movement_covariances: np.ndarray
    local_covariances: np.ndarray
    degrees_of_freedom: float

    def variances(self, periods: np.ndarray, markets: np.ndarray) -> np.ndarray:
        """Of the log price of these markets in these periods."""
        if len(self.deviation):
            return self.local_covariances[markets, periods, periods]
        return self.level_covariance[periods, periods]

    def log_prices(
        self, periods: np.ndarray, markets: np.ndarray, exposures: np.ndarray
    ) -> np.ndarray:
        """All of each sale's log price but its quality."""
        local = self.deviation[markets, periods] if len(self.deviation) else 0
        return self.level[periods] + local + np.sum(exposures * self.movement[periods], axis=1)


def smooth_market(
    start: LinearStart, log_prices: np.ndarray, homes: Votes, movement: np.ndarray
) -> MarketBranch:
    """The noise, the local markets and the movements are measured on held-out residuals.

    The level is measured on those of all members together. One member's own errors would add to
    it, and would change with every refit. No member can take up the level, for none sees the date.
    """
    within, regressors = start.within, start.within.regressors
    sold_in, cells = regressors.periods, _Cells(within)
    factors = np.insert(movement, 0, 1, axis=1)[sold_in]  # of the quality and of each exposure
    common, of_all = (log_prices - np.sum(h * factors, 1) for h in (homes.held_out, homes.mean))

    # A first guess at each sale's market, and then robust residuals around it.
    tamed = winsorize(common, sold_in, np.sqrt(start.ridge.variance / within.weights))
    guess = first_level = _smooth_level(start, tamed, start.ridge.variance).mean[sold_in]
    if regressors.inputs.markets:
        guess = guess + cells.at_sales(cells.means(tamed - guess, SALES_TO_TRUST_A_CELL))
    residuals = student_step(common - guess, within.weights)
    common, variance = guess + residuals, start.noise_variance(residuals)
    of_all = guess + student_step(of_all - guess, within.weights)

    deviation, local_covariances = _smooth_local_markets(cells, common - first_level, variance)
    local = cells.at_sales(deviation) if regressors.inputs.markets else 0
    level = _smooth_level(start, of_all - local, variance)
    # The markets average to the whole, so a sudden event in one is a small one in the level too.
    shared = np.bincount(regressors.markets) @ deviation / len(sold_in) if len(deviation) else 0

    residuals, paths = within.centred(common - local), []
    for exposure, trained in zip(homes.held_out[:, 1:].T, movement.T, strict=True):
        paths.append(_smooth_movement(within, residuals, exposure, trained, variance))
        residuals = residuals - exposure * (paths[-1].mean - trained)[sold_in]

    # With one sale in each period, nothing tells how noisy a price is.
    level_covariance = level.covariance * (1 if start.degrees_of_freedom >= 0.5 else np.nan)
    local_covariances += _centred(level_covariance)
    return MarketBranch(
        level.mean + shared,
        np.column_stack([path.mean for path in paths]),
        deviation - shared,
        level_covariance,
        np.array([path.covariance for path in paths]),
        local_covariances,
        start.degrees_of_freedom,
    )


def _smooth_level(start: LinearStart, values: np.ndarray, variance: float) -> Path:
    measured = np.append(start.within.levels(values), np.nan)
    noise = np.pad(start.level_noise(variance), (0, 1))
    return smooth_path(measured, noise, start.within.regressors.inputs.model_periods)


def _smooth_local_markets(
    cells: "_Cells", residuals: np.ndarray, variance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each local market's deviation from the level, and its covariance."""
    inputs = cells.within.regressors.inputs
    count, size = len(inputs.markets), inputs.period_count
    deviation, covariances = np.zeros((count, size)), np.zeros((count, size, size), np.float32)
    if not count:
        return deviation, covariances
    weights = np.where(cells.weights > 0, cells.weights, np.nan)
    measured = cells.sums(residuals) / weights
    paths = smooth_deviations(measured, variance / weights, inputs.model_periods)
    for market, path in enumerate(paths):
        deviation[market], covariances[market] = path.mean, _centred(path.covariance)
    # A market's dearness is in its homes' quality.
    deviation -= np.average(deviation, axis=1, weights=cells.weights, keepdims=True)
    return deviation, covariances


def _smooth_movement(
    within: WithinPeriods,
    residuals: np.ndarray,
    exposure: np.ndarray,
    trained: np.ndarray,
    variance: float,
) -> Path:
    """In each period, the slope of the residuals on the exposure says what training missed."""
    sold_in, periods = within.regressors.periods, within.regressors.inputs.model_periods
    if not (size := exposure.std()):
        return Path(0 * trained, np.zeros((len(periods), len(periods))))
    exposure = within.centred(exposure) / size  # so that the path is in log price
    precision = np.bincount(sold_in, within.weights * exposure**2, len(periods))
    cross = np.bincount(sold_in, within.weights * exposure * residuals, len(periods))
    # Change the shape alone. The exposures were shrunk on purpose, and a larger size would undo it.
    cross -= precision * trained * (cross @ trained) / (precision @ trained**2)
    precision = np.where(precision > 1e-3, precision, np.nan)
    measured = size * trained + cross / precision
    path = smooth_path(measured, np.diag(variance / precision), periods, DEVIATION)
    return Path(path.mean / size, path.covariance / size**2)


def _centred(covariance: np.ndarray) -> np.ndarray:
    """The covariance of a path less its mean. That of a change stays, and survives float32."""
    means = covariance.mean(axis=0)
    return covariance - means - means[:, None] + means.mean()


class _Cells:
    """A table of the sales, with a row for each local market and a column for each period."""

    def __init__(self, within: WithinPeriods) -> None:
        regressors, inputs = within.regressors, within.regressors.inputs
        self.within, self.shape = within, (inputs.market_count, inputs.period_count)
        self.codes = regressors.markets * inputs.period_count + regressors.periods
        self.weights = self.sums(np.ones(len(regressors)))

    def sums(self, values: np.ndarray) -> np.ndarray:
        sums = np.bincount(self.codes, self.within.weights * values, math.prod(self.shape))
        return sums.reshape(self.shape)

    def means(self, values: np.ndarray, zeros: float) -> np.ndarray:
        """Shrunk, as if each cell also held so many `zeros`."""
        return self.sums(values) / (self.weights + zeros)

    def at_sales(self, table: np.ndarray) -> np.ndarray:
        return table.ravel()[self.codes]
