"""How far a home's price is likely to lie from the network's value for it."""

from dataclasses import dataclass, field

import numpy as np
from scipy import optimize

from hpi_teach.data.errors import InputError
from hpi_teach.data.sales import Sales
from hpi_teach.indices.pairs import pair_rows
from hpi_teach.stats.design import Design

USUAL_PERSISTENCE = (0.5, 20)  # where no resale says otherwise, and how many resales that is worth


@dataclass(frozen=True)
class Noise:
    """Some kinds of home vary more in price than others: heteroskedasticity (lesson 7).

    The standard deviation is linear in the regressors, with these `slopes` and this `mean`.
    `levels` has the variance of each level's coefficient. All is relative to the average home's.
    """

    slopes: np.ndarray
    mean: float
    levels: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def variances(self, homes: Design) -> np.ndarray:
        own = (1 + homes.predict(self.slopes) - self.mean).clip(0.6, 3) ** 2
        return own + homes.dummies @ self.levels if len(self.levels) else own


@dataclass(frozen=True)
class Ranges:
    """A range is two quantiles of held-out residuals, scaled for each home (Lei and others 2018).

    Attributes
    ----------
    variance : float
        Of the average home's log price around its value.
    market_variances : ndarray
        What the doubt about each local market in each period adds to it.
    quantiles : ndarray
        The 5% and 95% points of the residuals, each over its own standard deviation.
    bias : float
        The log of the total of held-out prices over that of their values.
    persistence, resale_scale : float
        How much of a sale's residual returns when the home sells again, and by what factor the
        range then narrows.
    """

    noise: Noise
    variance: float
    market_variances: np.ndarray
    quantiles: np.ndarray
    bias: float = 0.0
    persistence: float = USUAL_PERSISTENCE[0]
    resale_scale: float = (1 - USUAL_PERSISTENCE[0] ** 2) ** 0.5

    @classmethod
    def learn(
        cls,
        sales: Sales,
        noise: Noise,
        residuals: np.ndarray,
        variances: np.ndarray,
        of_cells: np.ndarray,
        of_markets: np.ndarray,
    ) -> "Ranges":
        """For each sale: its held-out residual, its variance by `noise`, and that of its cells."""
        squares = residuals**2 / variances
        variance = max(np.mean(squares - of_cells / variances), np.median(squares), 1e-14)
        standard = residuals / np.sqrt(variance * variances + of_cells)
        quantiles = np.quantile(standard, [0.05, 0.95], method="weibull")
        prices = np.exp(sales.log_prices)
        tamed = residuals.clip(*np.quantile(residuals, [0.005, 0.995]))
        bias = np.log(prices.sum() / (prices @ np.exp(-tamed)))
        return cls(noise, variance, of_markets, quantiles, bias, *_persistence(sales, standard))


def _persistence(sales: Sales, residuals: np.ndarray) -> tuple[float, ...]:
    """The slope of a home's residual on its previous one, and how far that narrows a range.

    It is the slope of least absolute deviations, so that renovations do not rule it.
    """
    try:
        earlier, later = (residuals[rows] for rows in pair_rows(sales))
    except InputError:  # no home is known to have sold twice
        return ()
    usual, worth = USUAL_PERSISTENCE
    if len(later) < worth:
        return ()
    fit = optimize.minimize_scalar(lambda b: np.abs(later - b * earlier).sum(), bounds=(0, 1))
    slope = (len(later) * fit.x + worth * usual) / (len(later) + worth)
    widths = [np.quantile(np.abs(it), 0.9) for it in (later - slope * earlier, residuals)]
    return float(slope), float(widths[0] / (widths[1] + 1e-9))
