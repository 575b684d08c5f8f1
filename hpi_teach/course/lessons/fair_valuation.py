"""Exercises and questions for lesson 16."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

import hpi_teach as hpi
from hpi_teach.course.lesson import Lesson

lesson = Lesson("16_fair_valuation", "Is the valuation fair?")


@lesson.given
def homes() -> pd.DataFrame:
    """The held-out sales, with the assessor's values."""
    table = hpi.datasets.seattle().rename(columns={"sale_price": "price"})
    table["day"] = (table["sale_date"] - table["sale_date"].min()).dt.days
    columns = ["day", "tot_sf", "lot_sf", "bldg_grade", "age", "baths", "latitude", "longitude"]
    held_out = table["pinx"].factorize()[0] % 2 == 0
    known, homes = table[~held_out], table[held_out].copy()
    assessor = HistGradientBoostingRegressor(max_iter=200, early_stopping=False)
    assessor.fit(known[columns], np.log(known["price"]))
    homes["value"] = np.exp(assessor.predict(homes[columns]))
    return homes.assign(ratio=homes["value"] / homes["price"])


@lesson.given
def timid(homes: pd.DataFrame) -> pd.Series:
    return homes["value"].median() * (homes["value"] / homes["value"].median()) ** 0.85


@lesson.given
def twice(homes: pd.DataFrame) -> pd.DataFrame:
    homes["rank"] = homes.groupby(homes["sale_date"].dt.year)["price"].rank(pct=True)
    days = homes.groupby("pinx")["day"]
    held = days.transform("max") - days.transform("min")
    twice = homes[(days.transform("size") == 2) & (held > 730)].copy()
    return twice.assign(other_rank=twice.groupby("pinx")["rank"].transform("sum") - twice["rank"])


@lesson.given
def study(homes: pd.DataFrame) -> Any:
    return hpi.ratio_study(homes["value"], homes["price"], by=homes["area"])


def _medians(ratios: pd.Series, key: pd.Series, count: int = 10) -> pd.Series:
    return ratios.groupby(pd.qcut(key, count, labels=False)).median()


@lesson.exercise(
    hint="Work out each owner's tax, and divide it by the worth of her home. Then compare the two "
    "rates.",
    atol=0.05,
)
def tax_gap() -> float:
    """The 1% cancels. Only the two ratios matter, 1.15 and 0.92, and only how they compare."""
    modest, grand = 230_000 / 200_000, 920_000 / 1_000_000
    tax_gap = 100 * (modest / grand - 1)
    return tax_gap


@tax_gap.mistake
def ratios_subtracted() -> float:
    """That is the gap between the two ratios, in points. Divide one rate by the other."""
    return 115 - 92


@tax_gap.mistake
def compared_the_bills() -> float:
    """That compares the two bills in dollars. Divide each by its home's worth first."""
    return 100 * (9200 / 2300 - 1)


@tax_gap.mistake
def one_owner_only() -> float:
    """That compares the first owner with a correct valuation. Compare her with the second owner."""
    return 15


@lesson.exercise(
    hint='Subtract the median from `homes["ratio"]`, drop the signs, and take the mean. Then '
    "divide by the median.",
    atol=0.02,
)
def cod(homes: pd.DataFrame) -> float:
    """That is inside the usual range of 5 to 15. Much of it is the luck of a sale, which no
    assessor could predict."""
    median = homes["ratio"].median()
    cod = 100 * (homes["ratio"] - median).abs().mean() / median
    return cod


@cod.mistake
def standard_deviation(homes: pd.DataFrame) -> float:
    """That is a standard deviation, which squares the distances. Take their absolute values."""
    return 100 * homes["ratio"].std() / homes["ratio"].median()


@lesson.exercise(
    hint='The weighted mean is the sum of `homes["value"]` over the sum of `homes["price"]`. '
    "Divide the plain mean of the ratios by it.",
    atol=6e-4,
    rtol=1e-4,
)
def prd(homes: pd.DataFrame) -> float:
    """It is just above the limit of 1.03. So this measure, too, points to
    regressivity."""
    weighted = homes["value"].sum() / homes["price"].sum()
    prd = homes["ratio"].mean() / weighted
    return prd


@prd.mistake
def weighted_by_value(homes: pd.DataFrame) -> float:
    """You weighted the ratios by value. Weight them by price."""
    return homes["ratio"].mean() / np.average(homes["ratio"], weights=homes["value"])


@lesson.exercise(hint='Cut `homes["value"]` with `pd.qcut`, and group the ratios by the result.')
def by_value(homes: pd.DataFrame) -> pd.Series:
    """The same sales and the same ratios, and now every decile is within about 0.02 of the
    others."""
    by_value = homes["ratio"].groupby(pd.qcut(homes["value"], 10, labels=False)).median()
    return by_value


@by_value.mistake
def sorted_by_price(homes: pd.DataFrame) -> pd.Series:
    """Those are the deciles of price again. Cut by `value`."""
    return _medians(homes["ratio"], homes["price"])


@by_value.mistake
def ratio_of_medians(homes: pd.DataFrame) -> pd.Series:
    """That divides one median by another. Take the median of each home's own ratio."""
    return _medians(homes["value"], homes["value"]) / _medians(homes["price"], homes["value"])


@lesson.exercise(
    hint="First find the luck that you expect in the log price. A perfect value has none of it, "
    "so the log ratio is minus that luck.",
    second_hint="The luck is 0.8 times 0.15² / (0.4² + 0.15²). The ratio is `np.exp` of minus "
    "that.",
    atol=0.005,
)
def expected_ratio() -> float:
    """A perfect assessor seems to undervalue this home by 9%, only because we picked it for its
    price."""
    luck = 0.8 * 0.15**2 / (0.4**2 + 0.15**2)
    expected_ratio = np.exp(-luck)
    return expected_ratio


@expected_ratio.mistake
def log_as_percentage() -> float:
    """Close, but the luck is a log. Take `np.exp` of minus it, and not 1 minus it."""
    return 1 + np.log(expected_ratio.solution())


@expected_ratio.mistake
def luck_averages_out() -> float:
    """Luck averages 0 over all sales, but not over the sales that were picked for a high price."""
    return 1.0


@lesson.exercise(
    hint='Her ratios are `timid / homes["price"]`. Group them by deciles of `timid`, and take the '
    "first and the last median.",
    atol=0.006,
)
def timid_ends(homes: pd.DataFrame, timid: pd.Series) -> tuple[float, float]:
    """So deciles of value can show a real tilt. That makes it worth something that ours were
    flat."""
    medians = (timid / homes["price"]).groupby(pd.qcut(timid, 10, labels=False)).median()
    timid_ends = (medians.iloc[0], medians.iloc[-1])
    return timid_ends


@timid_ends.mistake
def over_our_values(homes: pd.DataFrame, timid: pd.Series) -> list[float]:
    """That compares her with our own assessor. A ratio divides by the sale price."""
    return _medians(timid / homes["value"], timid).iloc[[0, -1]].tolist()


@timid_ends.mistake
def cut_by_price(homes: pd.DataFrame, timid: pd.Series) -> list[float]:
    """Those are deciles of price, which add regression to the mean to her tilt. Cut by `timid`."""
    return _medians(timid / homes["price"], homes["price"]).iloc[[0, -1]].tolist()


@timid_ends.mistake
def the_old_ratios(homes: pd.DataFrame) -> list[float]:
    """Those are our own assessor's ratios. Divide `timid` by the price first."""
    return by_value.solution(homes).iloc[[0, -1]].tolist()


@lesson.exercise(
    hint='`pd.qcut(twice["other_rank"], 5, labels=False)` makes the groups. Take the median '
    "`ratio` of each."
)
def by_other_sale(twice: pd.DataFrame) -> pd.Series:
    """Four of the five groups are level, and the dearest is a few points lower. Some tilt is
    real."""
    by_other_sale = twice["ratio"].groupby(pd.qcut(twice["other_rank"], 5, labels=False)).median()
    return by_other_sale


@by_other_sale.mistake
def by_its_own_rank(twice: pd.DataFrame) -> pd.Series:
    """`rank` comes from the price that is in the ratio, luck and all. Use `other_rank`."""
    return _medians(twice["ratio"], twice["rank"], 5)


@lesson.exercise(
    hint="`study.by_group` has the columns `median_ratio_lower` and `median_ratio_upper`. Compare "
    'each with `homes["ratio"].median()`.',
    second_hint="An interval lies wholly on one side if its lower end is above the city's median, "
    "or its upper end is below it. Join the two conditions with `|`, and sum.",
    rtol=0,
)
def areas_apart(study: Any, homes: pd.DataFrame) -> int:
    """By chance alone, one 90% interval in ten would do that: two or three areas. So areas really
    differ. Now look at the sizes: with so many sales, even a gap of 2% is clear."""
    areas, city = study.by_group, homes["ratio"].median()
    areas_apart = (
        (areas["median_ratio_lower"] > city) | (areas["median_ratio_upper"] < city)
    ).sum()
    return areas_apart


@areas_apart.mistake
def compared_with_one(study: Any) -> int:
    """You compared with 1. A level that all areas share is not unfair: use the city's median."""
    areas = study.by_group
    return ((areas["median_ratio_lower"] > 1) | (areas["median_ratio_upper"] < 1)).sum()


lesson.open_question(
    "luck_alone",
    "Leave the other two at 0, and raise the luck. Which line tilts? Is anybody treated unfairly?",
    "Only the line by price. Every home is valued at exactly its worth, so nobody is.",
    settings={"luck": [0.0, 0.15, 0.25]},
)
lesson.open_question(
    "unseen_quality",
    "Set the luck to 0, and raise the unseen quality. Which line tells the truth now?",
    "The line by price, which now lies on the line by true worth. Homes that are better than "
    "their records really are undervalued, and the line by value stays flat and hides it. From "
    "one sale for each home, this case cannot be told from the last.",
    settings={"luck": 0.0, "unseen": [0.0, 0.15, 0.25]},
)
lesson.open_question(
    "real_tilt",
    "Now add some timidity. Which lines notice?",
    "All three. A tilt by value is therefore good evidence against an assessor, while a flat line "
    "by value does not clear her.",
    settings={"timidity": [0.0, 0.15, 0.3]},
)
lesson.open_question(
    "memo",
    "Write your memo, and then compare it with this one.",
    "To the council. Our valuations are close to even for most homes, but probably a few percent "
    "too low for the dearest fifth. We tested them on over 20,000 sales that the model had not "
    "seen. The typical error of 13% meets the professional standard. We narrowly fail the "
    "standard for tilt, but that measure, like the newspaper's chart, goes by sale price. This "
    "makes even a perfect valuation look unfair, since a lucky sale both raises a home's rank and "
    "lowers its ratio. Sorted by our value, there is no tilt. Sorted by the same home's other "
    "sale, the fairest test that we have, the dearest fifth is about 4% lower than the rest. That "
    "test covers only homes that sold twice, so it says little about run-down ones. Some areas "
    "also differ by more than chance. I advise against an across-the-board correction, which "
    "would mostly correct luck. We should record views and condition, starting with the dearest "
    "homes, and repeat this study each year.",
)

lesson.question(
    "level_or_tilt",
    "Every home is valued at exactly 80% of its worth, and the tax rate is set to raise a fixed "
    "sum. Who pays too much?",
    right=(
        "Nobody",
        "The rate makes up for the level. Only differences between ratios shift the tax.",
    ),
    wrong=[
        ("Owners of cheap homes", "Their ratio is the same as everyone's."),
        ("Owners of dear homes", "They are further off in dollars, but not in proportion."),
    ],
)
lesson.question(
    "why_held_out",
    "Why test a valuation on sales that it has not seen?",
    right=(
        "It could have copied the prices",
        "Sold homes would look perfect, and say nothing of the unsold. Assessors call that sales "
        "chasing.",
    ),
    wrong=[
        ("Held-out sales contain less luck than others", "They contain just as much."),
        ("It removes regression to the mean", "Our held-out sales showed plenty of it."),
    ],
)
lesson.question(
    "worst_schools",
    "The ten schools with the worst results get a new programme, and improve next year. What has "
    "been shown?",
    right=(
        "Little, without a comparison",
        "They were picked partly for bad luck, which does not repeat.",
    ),
    wrong=[
        (
            "That the programme works for weak schools",
            "They would tend to improve with no programme.",
        ),
        ("That the programme does nothing", "It may work. This design cannot tell."),
    ],
)
lesson.question(
    "more_sales",
    "With a hundred times as many sales, what happens to a perfect assessor's tilt by price?",
    right=("It stays", "It is a bias of the test. More sales only measure it more precisely."),
    wrong=[
        ("It falls to a tenth", "That is what happens to the width of its interval."),
        ("It vanishes", "The dearest decile still holds more than its part of the lucky sales."),
    ],
)
