"""`Ranges`: how far a home's price is likely to lie from the network's value for it."""

from dataclasses import dataclass

import numpy as np

from hpi_teach.network.fitting.crossing import LeftOut
from hpi_teach.network.fitting.linear_start import LinearStart, relative_scatter
from hpi_teach.network.preparing.comparables import Comparables
from hpi_teach.stats.design import Design


@dataclass(frozen=True)
class Ranges:
    """A range is the quantiles of held-out residuals, scaled for each home (Lei and others 2018).

    Attributes
    ----------
    scatter, mean_scatter
        Coefficients that say which homes' prices scatter most, and their mean over the sales.
    variance : float
        Of the average home's log price around its value.
    level_variances : ndarray
        What each level adds to it. A street with two sales is known less well than one with fifty.
    quantiles : ndarray
        The 5% and 95% points of the residuals, each over its own standard deviation.
    """

    scatter: np.ndarray
    mean_scatter: float
    variance: float
    level_variances: np.ndarray
    quantiles: np.ndarray

    @classmethod
    def learn(cls, start: LinearStart, residuals: np.ndarray, left_out: LeftOut) -> "Ranges":
        ridge, regressors = start.ridge, start.within.regressors
        levels, count = sum(regressors.inputs.level_counts), len(residuals)
        precision = np.diag(start.within.gram)[:levels].clip(0) / ridge.variance
        level_variances = ridge.determined[:levels] / (
            precision + 1 / ridge.prior_variances[:levels]
        )
        standard = (residuals - left_out.guesses) / np.sqrt(
            1 / start.within.weights + left_out.variances
        )
        spread = standard.std() + 1e-9
        # The linear start saw these sales, so they lie closer to it than new ones will.
        leverage = min(ridge.determined.sum() / count, 0.5)
        inflation = (1 + ridge.determined[levels:].sum() / count) / (1 - leverage)
        mean = float(regressors.times(start.scatter).mean())
        quantiles = np.quantile(standard / spread, [0.05, 0.95], method="weibull")
        return cls(start.scatter, mean, spread**2 * inflation, level_variances, quantiles)

    def margins(
        self, homes: Design, comparables: Comparables, market_variances: np.ndarray
    ) -> np.ndarray:
        """For each home, what to add to its log value for the low end and for the high end."""
        scatter = relative_scatter(homes.predict(self.scatter), self.mean_scatter)
        variances = self.variance * (scatter**2 + comparables.variances[comparables.cells(homes)])
        variances += homes.dummies @ self.level_variances
        return np.outer(np.sqrt(variances + market_variances), self.quantiles)
