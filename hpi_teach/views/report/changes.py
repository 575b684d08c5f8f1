"""How much an index changed between two periods, as a figure and in words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.base import first_base, reliable_periods
from hpi_teach.indices.steps.frequencies import frequency_of, middles, one_year


@dataclass(frozen=True)
class Change:
    """In percent, with its 90% interval. The bounds are NaN if the index has none."""

    start: pd.Period
    end: pd.Period
    percent: float
    lower: float
    upper: float

    @classmethod
    def between(cls, index: PriceIndex, start: pd.Period, end: pd.Period) -> "Change":
        return cls(start, end, *index.change_between(start, end))

    @property
    def span(self) -> str:
        return f"from {spoken(self.start)} to {spoken(self.end)}"

    @property
    def has_interval(self) -> bool:
        return self.lower <= self.upper

    def exceeds(self, other: "Change") -> bool:
        """Whether it is clearly the greater: their intervals do not overlap."""
        return self.lower > other.upper

    @property
    def words(self) -> str:
        """What prices did. A change that chance could explain is not called a rise or a fall.

        >>> Change(pd.Period("2020"), pd.Period("2021"), -3.04, -4.0, -2.0).words
        'fell 3.0%'
        """
        if self.lower <= 0 <= self.upper or round(self.percent, 1) == 0:
            return "showed no clear change"
        return f"{'rose' if self.percent > 0 else 'fell'} {abs(self.percent):,.1f}%"


def overall_change(index: PriceIndex, like: Change | None = None) -> Change | None:
    """From the first to the last period that it can quote, or those of `like` if it saw them."""
    periods = reliable_periods(index).intersection(_with_sales(index))
    if len(periods) < 2:
        return None
    wanted = like.start if like else first_base(index)  # a whole year, if the first sales are few
    start = wanted if wanted is not None and _saw(index, wanted) else periods[0]
    end = like.end if like and _saw(index, like.end) else periods[-1]
    return Change.between(index, start, end) if start.start_time < end.start_time else None


def annual_change(index: PriceIndex, end: pd.Period) -> Change | None:
    """Over the year to `end`, if the index saw both ends."""
    start = end - one_year(index.periods)
    return Change.between(index, start, end) if _saw(index, start) and _saw(index, end) else None


def near(period: pd.Period, periods: pd.PeriodIndex) -> np.ndarray:
    """Which of the periods lie within half a year of the middle of this one."""
    return np.asarray(abs(middles(periods) - middles(period)) <= pd.Timedelta(days=186))


def _saw(index: PriceIndex, period: pd.Period) -> bool:
    """A smoothed index has a value even where nothing sold, which is then only the market's."""
    sold = index.counts[near(period, index.periods)].any() or not index.counts.any()
    return index.can_be_base(period) and bool(sold)


def _with_sales(index: PriceIndex) -> pd.PeriodIndex:
    return index.periods[index.counts > 0] if index.counts.any() else index.periods


def spoken(period: object) -> str:
    """A period as a sentence would name it.

    >>> [spoken(pd.Period("2020-05-17", freq)) for freq in "WMQY"]
    ['the week of 11 May 2020', 'May 2020', 'Q2 2020', '2020']
    """
    if not isinstance(period, pd.Period):
        return str(period)
    if frequency_of(period) == "week":
        return f"the week of {period.start_time.day} {period.start_time:%B %Y}"
    forms = {"month": "%B %Y", "quarter": "Q%q %F", "year": "%Y"}
    return period.strftime(forms[frequency_of(period)])
