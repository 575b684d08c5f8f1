"""Move between periods of different lengths. A week belongs to the month that holds its middle."""

from functools import lru_cache
from typing import TypeAlias

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.data.sales import FREQUENCIES
from hpi_teach.stats.path_prior import periods_per_year

When: TypeAlias = str | int | pd.Period
_SHORTEST_FIRST = {code: name for name, code in FREQUENCIES.items()}


def frequency_of(periods: pd.PeriodIndex | pd.Period) -> str:
    """The name of their length: "week", "month", "quarter" or "year"."""
    return _SHORTEST_FIRST[periods.freqstr[0]]


def one_year(periods: pd.PeriodIndex) -> int:
    """The whole number of these periods that is nearest to a year: 52, 12, 4 or 1."""
    return round(periods_per_year(periods))


def is_longer(first: pd.PeriodIndex | pd.Period, second: pd.PeriodIndex | pd.Period) -> bool:
    """Whether the first periods are longer than the second. A day is shorter than any."""
    order = "".join(_SHORTEST_FIRST)
    return order.find(first.freqstr[0]) > order.find(second.freqstr[0])


def as_period(period: When, periods: pd.PeriodIndex) -> pd.Period:
    """The period that a user means: a longer one as it is, or the one that holds a shorter one.

    >>> months = pd.period_range("2020-01", "2021-12", freq="M")
    >>> str(as_period(2020, months)), str(as_period("2020-05-17", months))
    ('2020', '2020-05')
    """
    try:
        base = period if isinstance(period, pd.Period) else pd.Period(str(period))
        return base if is_longer(base, periods) else base.asfreq(periods.freq, "start")
    except (ValueError, AttributeError):
        raise InputError(f"{period!r} is not a period like {str(periods[0])!r}.") from None


def middles(periods: pd.PeriodIndex | pd.Period) -> pd.DatetimeIndex:
    return periods.start_time + (periods.end_time - periods.start_time) / 2


def holding(periods: pd.PeriodIndex, freq: str) -> pd.PeriodIndex:
    """The period of `freq` that holds each one, or NaT if `periods` cover only a part of that.

    >>> holding(pd.period_range("2020-01", "2020-04", freq="M"), "Q").tolist()
    [Period('2020Q1', 'Q-DEC'), Period('2020Q1', 'Q-DEC'), Period('2020Q1', 'Q-DEC'), NaT]
    """
    longer = middles(pd.period_range(periods[0] - 1, periods[-1] + 1)).to_period(freq)
    return longer[1:-1].where(~longer[1:-1].isin(longer[[0, -1]]))


def in_base(periods: pd.PeriodIndex, base: pd.Period) -> np.ndarray:
    """Which periods make up the base: none, unless they cover all of it."""
    return _in_base(periods[0], periods[-1], base)


@lru_cache(maxsize=32)  # every local market asks, for each of its values and bounds
def _in_base(first: pd.Period, last: pd.Period, base: pd.Period) -> np.ndarray:
    periods = pd.period_range(first, last)
    return (holding(periods, base.freqstr) if is_longer(base, periods) else periods) == base


def mean_level(log_path: np.ndarray, inside: np.ndarray) -> tuple[float, np.ndarray]:
    """The log of the mean price level in some periods, and its gradient for the delta method."""
    inside = inside & np.isfinite(log_path)
    if not inside.any():
        return np.nan, np.zeros(len(log_path))
    highest = log_path[inside].max()
    levels = np.where(inside, np.exp(log_path - highest), 0)
    return highest + np.log(levels.sum() / inside.sum()), levels / levels.sum()


def propagate(gradients: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """J C J', the covariance of some functions of a path. NaN where it rests on a NaN in C."""
    used, unknown = (gradients != 0).astype(float), np.isnan(covariance)
    result = gradients @ np.where(unknown, 0, covariance) @ gradients.T
    return np.where(used @ unknown @ used.T > 0, np.nan, result)
