"""How far a home's price is likely to lie from the network's value for it."""

from dataclasses import dataclass, field

import numpy as np
from scipy import optimize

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


def persistence(earlier: np.ndarray, later: np.ndarray) -> tuple[float, float]:
    """From the standardised residuals of pairs of sales: the two last fields of `Ranges`.

    The slope is that of least absolute deviations, so that renovations do not rule it.
    """
    usual, worth = USUAL_PERSISTENCE
    if len(later) < worth:
        return Ranges.persistence, Ranges.resale_scale
    fit = optimize.minimize_scalar(lambda b: np.abs(later - b * earlier).sum(), bounds=(0, 1))
    slope = (len(later) * fit.x + worth * usual) / (len(later) + worth)
    before, after = (np.quantile(np.abs(it), 0.9) for it in (later, later - slope * earlier))
    return float(slope), float(after / (before + 1e-9))
