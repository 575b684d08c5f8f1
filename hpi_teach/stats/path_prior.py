"""What the smoother expects of a market before it sees one: gradual parts, and rare events."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg

VARIANCE_SPREAD = 3.0  # the prior standard deviation of each part's log variance


def periods_per_year(periods: pd.PeriodIndex) -> float:
    return {"W": 365.25 / 7, "M": 12, "Q": 4, "Y": 1}[periods.freqstr[0]]


@dataclass(frozen=True)
class PathPrior:
    """A log price path is a sum of Gaussian processes, plus a few events.

    Attributes
    ----------
    kernels : ndarray
        For each part, the covariance between any two periods when its variance is 1.
    usual : ndarray
        The centre of the prior for each part's log variance.
    events : ndarray
        A column for each event that could happen, at one standard deviation of its size.
    log_odds : ndarray
        The prior log odds of each event.
    """

    kernels: np.ndarray
    usual: np.ndarray
    events: np.ndarray
    log_odds: np.ndarray

    @classmethod
    def over(cls, periods: pd.PeriodIndex, scale: float = 1.0) -> "PathPrior":
        """`scale` multiplies the sizes of the parts, and its square the rates of the events."""
        per_year = periods_per_year(periods)
        years = np.arange(len(periods)) / per_year
        sizes, kernels = zip(*_parts(years, per_year), strict=True)
        yearly_rates, events = zip(*_events(years, per_year), strict=True)
        rates = np.concatenate(yearly_rates) * scale**2 / per_year
        usual = 2 * np.log(scale * np.array(sizes))
        return cls(np.array(kernels), usual, np.hstack(events), np.log(rates))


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
        (0.015, waves[0] if waves else 0 * years),  # the season
        (0.002, overtones),  # and its finer shape
    ]
    parts = [(usual, _from_first(linalg.toeplitz(shape))) for usual, shape in by_distance]
    return [*parts, (0.05, np.outer(years, years))]  # steady growth


def _events(years: np.ndarray, per_year: float) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each kind of event and each period that it could start in: its yearly rate and shape."""
    since = np.arange(len(years))[:, None] - np.arange(len(years) - 1)  # 1 in its first period
    always = np.ones(len(years) - 1)
    # A turn in the newest four months has had little time to show, and those are the months that
    # people read. It gets 30 times the odds, which costs a steady market about 2% more error.
    turns = np.where(since[-1] / per_year < 0.35, 6, 1 / 5)
    return [
        (always / 10, 0.10 * (since >= 1)),  # a jump
        (always / 30, 0.10 * (since == 1)),  # a spike, over by the next period
        (turns, 0.15 * (2 * since / per_year).clip(0, 1)),  # a turn that lasts half a year
    ]


def _from_first(covariance: np.ndarray) -> np.ndarray:
    """The covariance of x - x[0]."""
    return covariance - covariance[0] - covariance[:, [0]] + covariance[0, 0]
