"""What only the released notebooks on your own sales use."""

import pandas as pd

import hpi_teach as hpi
from hpi_teach.course.lessons import your_own_sales
from hpi_teach.course.retired import retired_from
from hpi_teach.data.sales import Sales

lesson = retired_from(your_own_sales.lesson)


@lesson.given
def home_values(sales: Sales) -> pd.Series:
    """A stand-in. The notebook passes its network's values."""
    return sales.table["Grade"] * sales.table["Area m2"].fillna(150)


@lesson.exercise(
    hint="`sales.subset` takes True or False for each sale. An index has `rebase`, and then "
    "`lower` and `upper`.",
    second_hint="Start from `sales.subset(home_values < home_values.median())`.",
    atol=0.3,  # the homes at the median itself may go either way
)
def cheap_half(sales: Sales, features: list[str], home_values: pd.Series) -> tuple[float, float]:
    """Even half of the sales leave several points of doubt each way, and a third leave more. Do not
    make a story of a gap between tiers that is smaller than that."""
    cheap = sales.subset(home_values < home_values.median())
    index = hpi.hedonic_index(cheap, features).rebase("2010")
    cheap_half = (index.lower.iloc[-1], index.upper.iloc[-1])
    return cheap_half


@cheap_half.mistake
def cut_by_price(sales: Sales, features: list[str]) -> tuple[float, float]:
    """You cut by sale price, so the homes that gained most have left. Cut by `home_values`."""
    return cheap_half.solution(sales, features, sales.table["Price"])


@cheap_half.mistake
def the_dear_half(sales: Sales, features: list[str], home_values: pd.Series) -> tuple[float, float]:
    """That is the half *above* the median."""
    return cheap_half.solution(sales, features, -home_values)


@cheap_half.mistake
def first_quarter_as_base(
    sales: Sales, features: list[str], home_values: pd.Series
) -> tuple[float, float]:
    """That has 2010Q1 as its base. `rebase("2010")` makes it the whole year, which is steadier."""
    index = hpi.hedonic_index(sales.subset(home_values < home_values.median()), features)
    return index.lower.iloc[-1], index.upper.iloc[-1]
