"""What the smoother expects of a market before it sees one: gradual parts, and rare bursts."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy import linalg

VARIANCE_SPREAD = 3.0  # the prior standard deviation of each part's log variance
BURSTS_PER_YEAR = 0.5
BURST_SIZES = (0.08, 0.25)  # standard deviations of a burst's whole change in log price
# A turn in the newest third of a year has had little time to show, and those are the periods that
# people read. Better odds for it cost a steady market about 2% more error.
NEWEST_ODDS = 10


def periods_per_year(periods: pd.PeriodIndex) -> float:
    return {"W": 365.25 / 7, "M": 12, "Q": 4, "Y": 1}[periods.freqstr[0]]


@dataclass(frozen=True)
class Bursts:
    """Stretches of equal length in which the path may take large steps, of any shape.

    Attributes
    ----------
    steps : ndarray
        A row for each stretch: the periods that its steps lead into. It may outlast the path.
    covariance : ndarray
        Of those steps.
    log_odds : ndarray
        That each stretch is a burst.
    """

    steps: np.ndarray
    covariance: np.ndarray
    log_odds: np.ndarray


@dataclass(frozen=True)
class PathPrior:
    """A log price path is a sum of Gaussian processes, plus rare bursts of large steps.

    Attributes
    ----------
    kernels : ndarray
        For each part, the covariance between any two periods when its variance is 1.
    usual : ndarray
        The centre of the prior for each part's log variance.
    """

    kernels: np.ndarray
    usual: np.ndarray
    bursts: list[Bursts]

    @classmethod
    def over(cls, periods: pd.PeriodIndex, scale: float = 1.0) -> "PathPrior":
        """`scale` multiplies the sizes of the parts, and the rate of bursts."""
        per_year = periods_per_year(periods)
        sizes, kernels = zip(*_parts(np.arange(len(periods)) / per_year, per_year), strict=True)
        bursts = _bursts(len(periods), per_year, scale * BURSTS_PER_YEAR)
        return cls(np.array(kernels), 2 * np.log(scale * np.array(sizes)), bursts)


def _parts(years: np.ndarray, per_year: float) -> list[tuple[float, np.ndarray]]:
    """Each part's usual size in log price, and its kernel (Rasmussen and Williams 2006, ch. 4)."""
    waves = [np.cos(2 * np.pi * k * years) for k in range(1, min(int(per_year) // 2, 6) + 1)]
    overtones = sum((wave / (k + 1) ** 2 for k, wave in enumerate(waves[1:])), 0 * years)
    by_distance = [
        (0.12, np.exp(-0.5 * (years / 2.0) ** 2)),  # long swings
        (0.06, np.exp(-0.5 * (years / 1.0) ** 2)),  # short swings
        (0.02, -(years + np.exp(-years))),  # growth that persists for about a year
        (0.005, -(4 * years + np.exp(-4 * years))),  # and for about three months
        (0.005, -years / 2),  # a random walk
        (0.002, 1.0 * (years == 0)),  # ups and downs that last for one period
        (0.015, waves[0] if waves else 0 * years),  # the season
        (0.002, overtones),  # and its finer shape
    ]
    parts = [(usual, _from_first(linalg.toeplitz(shape))) for usual, shape in by_distance]
    return [*parts, (0.05, np.outer(years, years))]  # steady growth


def _bursts(count: int, per_year: float, yearly_rate: float) -> list[Bursts]:
    """Lengths double from one period to about two years.

    A drift, a random walk and a jump at either end each have a quarter of a burst's variance. So
    one burst can be a fall that heals, a bubble that pops, or a slump.
    """
    lengths = [2**n for n in range(int(np.log2(2 * per_year)) + 1)]
    found = []
    starts = np.arange(1, count)
    rate = yearly_rate / per_year / len(lengths) / len(BURST_SIZES)
    log_odds = np.log(rate * NEWEST_ODDS ** (count - starts <= 1 + per_year / 3))
    for length, size in product(lengths, BURST_SIZES):
        steps = np.minimum(starts[:, None] + np.arange(length), count)
        jumps = np.diag(np.bincount([0, length - 1]))
        covariance = size**2 * (1 / length**2 + np.eye(length) / length + jumps) / 4
        found.append(Bursts(steps, covariance, log_odds))
    return found


def _from_first(covariance: np.ndarray) -> np.ndarray:
    """The covariance of x - x[0]."""
    return covariance - covariance[0] - covariance[:, [0]] + covariance[0, 0]
