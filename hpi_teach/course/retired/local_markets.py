"""What only the released notebooks on local markets use."""

import pandas as pd

from hpi_teach.course.lessons import local_markets
from hpi_teach.course.retired import retired_from

lesson = retired_from(local_markets.lesson)


@lesson.exercise(
    hint="`values.rolling(12)` makes windows that end in the month that labels them.", rtol=1e-4
)
def trailing(values: pd.Series) -> pd.Series:
    """Plot it with `values`. It is far calmer, and in the boom it is always months behind."""
    trailing = values.rolling(12).mean()
    return trailing


@trailing.mistake
def sees_the_future(values: pd.Series) -> pd.Series:
    """A centred window uses later months, which a publisher does not have yet."""
    return values.rolling(12, center=True).mean()


@trailing.mistake
def short_windows(values: pd.Series) -> pd.Series:
    """The first 11 months have no full year behind them. Leave them as missing values."""
    return values.rolling(12, min_periods=1).mean()


@trailing.mistake
def eleven_months(values: pd.Series) -> pd.Series:
    """A window includes its own month, so a month and the 11 before it make a window of 12."""
    return values.rolling(11).mean()


@trailing.mistake
def gaps_dropped(values: pd.Series) -> pd.Series:
    """Nearly. Keep all 84 months, with missing values in the first 11."""
    return values.rolling(12).mean().dropna()
