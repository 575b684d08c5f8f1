"""The linear start: the three terms without hidden layers, solved by ridge regression (lesson 10).

Gradient descent would need thousands of steps to find what one regression gives at once. The
answer goes into the network's skip connections, and the hidden layers learn what it missed.
"""

from dataclasses import dataclass

import numpy as np

from hpi_teach.network.fitting.bends import Bends
from hpi_teach.network.fitting.exposures import Exposures, find_movements
from hpi_teach.network.preparing.regressors import Regressors, WithinPeriods
from hpi_teach.stats.ridge import Ridge, fit_ridge
from hpi_teach.stats.robust import student_step, winsorize

USUAL_COEFFICIENT = 0.03  # in log price
SALES_TO_TRUST_SCATTER = 1_000


@dataclass(frozen=True)
class LinearStart:
    """`ridge` fits the quality. `scatter` has coefficients like it, and `movement` has columns."""

    level: np.ndarray
    exposures: Exposures
    bends: Bends
    movement: np.ndarray
    scatter: np.ndarray
    within: WithinPeriods
    ridge: Ridge

    @property
    def degrees_of_freedom(self) -> float:
        periods = np.count_nonzero(self.within.period_weights)
        return len(self.within.weights) - periods - self.ridge.determined.sum()

    def noise_variance(self, residuals: np.ndarray) -> float:
        """Of a sale of weight 1."""
        squares = self.within.weights @ self.within.centred(residuals) ** 2
        # Weights and robust residuals come from these same sales, which understates the variance.
        inflation = 1 + self.ridge.determined.sum() / len(residuals)
        return max(inflation * squares / max(self.degrees_of_freedom, 0.5), 1e-14)

    def level_noise(self, variance: float) -> np.ndarray:
        """The covariance of the periods' measured levels, if a sale of weight 1 has this variance.

        A level errs by its sales' noise, and by errors in the coefficients times its mix of homes.
        """
        within, exposures = self.within, self.exposures
        own = np.diag(1 / np.where(within.period_weights > 0, within.period_weights, np.inf))
        mix = within.period_means - np.average(within.period_means, 0, within.period_weights)
        exposed = np.einsum("tk,tq->tkq", self.movement, mix @ exposures.traits).reshape(
            len(mix), -1
        )
        shared = self.ridge.covariance(mix) + exposed @ exposures.covariance @ exposed.T
        return variance * (own + shared / self.ridge.variance)


def linear_start(regressors: Regressors, log_prices: np.ndarray) -> LinearStart:
    groups = np.unique(regressors.inputs.kinds, return_inverse=True)[1]

    # Quality, with wild prices pulled in.
    within = WithinPeriods(regressors, np.ones(len(regressors)))
    ridge = fit_ridge(within.moments(log_prices), groups, USUAL_COEFFICIENT, rounds=4)
    quality, fitted, tamed = _without_wild_prices(within, ridge, log_prices)
    residuals = within.centred(tamed - fitted)

    # Weights: trust most the kinds of home whose prices scatter least, within limits.
    sizes = np.abs(residuals) + 1e-9
    scatter = fit_ridge(within.moments(sizes), groups, USUAL_COEFFICIENT, rounds=3).coefficients
    scatter = scatter * len(sizes) / (len(sizes) + SALES_TO_TRUST_SCATTER) / sizes.mean()
    expected = regressors.times(scatter)
    within = WithinPeriods(regressors, relative_scatter(expected, expected.mean()) ** -2)

    # Exposures and movements, from what quality left over. Then quality again, given them.
    exposures, bends, movement = find_movements(within, within.centred(residuals), quality)
    exposed = bends.apply(regressors.times(exposures.traits @ exposures.slopes))
    own_growth = np.sum(regressors.centred(exposed) * movement[regressors.periods], axis=1)
    fitted += within.levels(tamed - own_growth - fitted)[regressors.periods]
    target = fitted + student_step(log_prices - own_growth - fitted, within.weights)
    ridge = fit_ridge(within.moments(target), groups, USUAL_COEFFICIENT, 2, ridge.prior_variances)
    level = within.levels(target - regressors.times(ridge.coefficients))
    return LinearStart(level, exposures, bends, movement, scatter, within, ridge)


def _without_wild_prices(
    within: WithinPeriods, ridge: Ridge, log_prices: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Winsorize the prices and fit again, twice. Returns the coefficients, fit and those prices."""
    regressors, scale = within.regressors, np.sqrt(ridge.variance)
    fitted = regressors.times(ridge.coefficients)
    for _ in range(2):
        tamed = fitted + winsorize(log_prices - fitted, regressors.periods, scale)
        moments = within.moments(tamed)
        coefficients = ridge.solve(moments.cross)
        fitted = regressors.times(coefficients)
        residuals = within.centred(tamed - fitted)
        scale = np.sqrt(residuals @ residuals / max(moments.count - ridge.determined.sum(), 1))
    return coefficients, fitted, tamed


def relative_scatter(scatter: np.ndarray, mean: float) -> np.ndarray:
    """How widely each price is expected to scatter, where the average home's is 1."""
    return (1 + scatter - mean).clip(0.6, 3)
