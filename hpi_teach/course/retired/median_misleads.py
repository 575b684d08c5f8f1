"""What has left lesson 6."""

import pandas as pd

import hpi_teach as hpi
from hpi_teach.course.lessons import median_misleads
from hpi_teach.course.retired import retired_from

lesson = retired_from(median_misleads.lesson)


@lesson.exercise(
    hint='Group by `table["sale_date"].dt.to_period("M")`, then follow the quarterly recipe.',
    second_hint="With the monthly medians stored as `by_month`, divide by `by_month.iloc[0]` and "
    "multiply by 100.",
)
def monthly_index(table: pd.DataFrame) -> pd.Series:
    """Plot it: with a third as many sales behind each value, it zigzags more. It also ends higher,
    at 165, partly because January 2010 happens to be a low base."""
    by_month = table.groupby(table["sale_date"].dt.to_period("M"))["sale_price"].median()
    monthly_index = 100 * by_month / by_month.iloc[0]
    return monthly_index


@monthly_index.mistake
def not_rebased(table: pd.DataFrame) -> pd.Series:
    """These are still medians in dollars. Divide by the first month's, and multiply by 100."""
    return table.groupby(table["sale_date"].dt.to_period("M"))["sale_price"].median()


@monthly_index.mistake
def started_at_one(table: pd.DataFrame) -> pd.Series:
    """The shape is right, but your base month is 1. Make it 100."""
    return monthly_index.solution(table) / 100


@monthly_index.mistake
def used_means(table: pd.DataFrame) -> pd.Series:
    """This follows each month's mean price. Use the median."""
    means = table.groupby(table["sale_date"].dt.to_period("M"))["sale_price"].mean()
    return 100 * means / means.iloc[0]


@monthly_index.mistake
def pooled_the_years(table: pd.DataFrame) -> pd.Series:
    """You have 12 values, because `dt.month` puts all seven Januaries together. Use
    `dt.to_period("M")`, which keeps the year."""
    medians = table.groupby(table["sale_date"].dt.month)["sale_price"].median()
    return 100 * medians / medians.iloc[0]


@lesson.exercise(hint="Copy the cell that made `simulated`, with `size=40_000`.", atol=0.05)
def larger_error() -> float:
    """Four times the data, and the error is much the same. More sales only give a more precise
    answer to the wrong question."""
    larger, its_truth = hpi.simulate_market(size=40_000, mix_drift=0.3, freq="quarter")
    larger_error = hpi.error_against(hpi.median_index(larger), its_truth)
    return larger_error


@larger_error.mistake
def halved_it() -> float:
    """Four times the sales would halve an error that came from chance alone. Does this one?
    Run the simulation."""
    sales, truth = hpi.simulate_market(size=10_000, mix_drift=0.3, freq="quarter")
    return hpi.error_against(hpi.median_index(sales), truth) / 2


@larger_error.mistake
def changed_to_months() -> float:
    """That market is monthly, which is the default. Keep `freq="quarter"`."""
    sales, truth = hpi.simulate_market(size=40_000, mix_drift=0.3)
    return hpi.error_against(hpi.median_index(sales), truth)


@larger_error.mistake
def kept_the_small_market() -> float:
    """That is the error with 10,000 sales. Simulate 40,000."""
    return 2 * halved_it()
