"""Exercises and quiz for lesson 6."""

import numpy as np
import pandas as pd

import hpi_teach as hpi
from hpi_teach.course.lesson import Lesson

lesson = Lesson("06_median_misleads", "Why the median misleads")


@lesson.given
def table() -> pd.DataFrame:
    table = hpi.datasets.seattle()
    return table.assign(quarter=table["sale_date"].dt.to_period("Q"))


@lesson.given
def index(table: pd.DataFrame) -> pd.Series:
    medians = table.groupby("quarter")["sale_price"].median()
    return 100 * medians / medians.iloc[0]


@lesson.given
def base(table: pd.DataFrame) -> pd.Series:
    return table.loc[table["quarter"] == "2010Q1", "sale_price"]


@lesson.given
def invented() -> pd.DataFrame:
    random = np.random.default_rng(0)
    time = np.repeat(np.arange(12), 500)
    log_q = random.normal(0.02 * time, 0.4)
    noise = random.normal(0, 0.15, len(time))
    log_v = 13 - 0.01 * time + log_q + noise
    return pd.DataFrame({"time": time, "log_v": log_v, "log_q": log_q})


@lesson.exercise(hint="Divide every value by the new base's value, and multiply by 100.")
def rebased(index: pd.Series) -> pd.Series:
    """Every value has changed, and every ratio between two values is as it was."""
    rebased = 100 * index / index["2014Q1"]
    return rebased


@rebased.mistake
def shifted_instead(index: pd.Series) -> pd.Series:
    """2014Q1 is 100, but sliding the curve down changes the ratios between its values. Divide
    instead of subtracting."""
    return index - index["2014Q1"] + 100


@lesson.exercise(hint="Divide the later value by the earlier. 1.25 is a rise of 25%.", atol=0.05)
def yearly_rise(index: pd.Series) -> float:
    """You would get the same from `rebased`. A growth rate does not depend on the base."""
    yearly_rise = 100 * (index["2016Q1"] / index["2015Q1"] - 1)
    return yearly_rise


@lesson.exercise(
    hint="Redraw `base` many times, and keep each draw's mean. How much do those means vary?",
    second_hint="One draw is `random.choice(base, len(base))`. Collect 1,000 means in a list, and "
    "take its `np.std`.",
    rtol=0.09,  # four times the luck of 1,000 draws
)
def mean_error(base: pd.Series) -> float:
    """For a mean there is also a formula: `base.std() / np.sqrt(len(base))`. Try it. The bootstrap
    found the same, and it works where no formula is known."""
    generator = np.random.default_rng(0)
    means = [generator.choice(base, len(base)).mean() for _ in range(4000)]
    mean_error = np.std(means)
    return mean_error


@mean_error.mistake
def spread_of_the_prices(base: pd.Series) -> float:
    """That is how much single prices vary. We want how much their mean varies between draws."""
    return base.std()


@mean_error.mistake
def gave_the_mean(base: pd.Series) -> float:
    """That is the mean itself. Take the standard deviation of the draws' means."""
    return base.mean()


@mean_error.mistake
def drew_without_replacement() -> float:
    """All your draws are the same. Draw with replacement, and afresh each time, as `random.choice`
    does."""
    return 0.0


@mean_error.mistake
def bootstrapped_the_median(base: pd.Series) -> float:
    """That is the standard error of the median. Take each draw's mean."""
    generator = np.random.default_rng(0)
    return float(np.std([np.median(generator.choice(base, len(base))) for _ in range(1000)]))


@mean_error.mistake
def used_all_quarters(table: pd.DataFrame) -> float:
    """That is the standard error of the mean of all sales. Redraw `base` alone."""
    return table["sale_price"].sem()


@mean_error.mistake
def divided_by_the_draws(base: pd.Series) -> float:
    """The standard deviation of the draws' means is the standard error already. More draws only
    measure it better, so do not divide by their number."""
    return base.sem() / np.sqrt(1000)


@lesson.exercise(
    hint="Divide `sale_price` by `tot_sf` first, then take each quarter's median of the result.",
    second_hint='`(table["sale_price"] / table["tot_sf"]).groupby(table["quarter"]).median()` has '
    "a value for each quarter. Compare two of them as in exercise 2.",
    atol=0.05,
)
def per_foot_change(table: pd.DataFrame) -> float:
    """Most of the boom of 8.8% has gone. Lesson 7 allows for all that we know of each home, and
    finds that prices in fact fell."""
    per_foot = (table["sale_price"] / table["tot_sf"]).groupby(table["quarter"]).median()
    per_foot_change = 100 * (per_foot["2010Q3"] / per_foot["2010Q1"] - 1)
    return per_foot_change


@per_foot_change.mistake
def gave_the_log_change(table: pd.DataFrame) -> float:
    """Close, but that is the change in the log. Divide the two medians, and subtract 1."""
    return 100 * np.log1p(per_foot_change.solution(table) / 100)


@per_foot_change.mistake
def divided_the_medians(table: pd.DataFrame) -> float:
    """You divided the median price by the median size, and those belong to different homes.
    Divide sale by sale, and take the median afterwards."""
    medians = table.groupby("quarter")[["sale_price", "tot_sf"]].median()
    per_foot = medians["sale_price"] / medians["tot_sf"]
    return 100 * (per_foot["2010Q3"] / per_foot["2010Q1"] - 1)


@lesson.exercise(
    hint="You need a table of medians, with a row for each quarter and a column for each type, "
    "and one weight for each type.",
    second_hint='The weights are `table["use_type"].value_counts(normalize=True)`.',
)
def type_index(table: pd.DataFrame) -> pd.Series:
    """It ends at 151, where the plain median ends at 155. But it still shows a boom in 2010: the
    houses that sold were larger too, and these strata do not see that."""
    by_type = table.groupby(["quarter", "use_type"], observed=True)["sale_price"].median().unstack()
    levels = (by_type * table["use_type"].value_counts(normalize=True)).sum(axis=1)
    type_index = 100 * levels / levels.iloc[0]
    return type_index


def _by_type(table: pd.DataFrame, statistic: str) -> pd.DataFrame:
    prices = table.groupby(["quarter", "use_type"], observed=True)["sale_price"]
    return prices.agg(statistic).unstack()


@type_index.mistake
def let_the_weights_move(table: pd.DataFrame) -> pd.Series:
    """Your weights change with each quarter's sales, which lets the composition back in. Use one
    set of weights, from the whole table."""
    counts = _by_type(table, "size")
    levels = (_by_type(table, "median") * counts).sum(axis=1) / counts.sum(axis=1)
    return 100 * levels / levels.iloc[0]


@type_index.mistake
def not_stratified(index: pd.Series) -> pd.Series:
    """That is the plain median. Take a median for each type first, and then weight them."""
    return index


@lesson.exercise(
    hint="Subtract to get the change in log P. Then undo the log.",
    second_hint="`np.exp` of the change in log P is a ratio, and a ratio of 1.25 is a rise of 25%.",
    atol=0.05,
)
def market_rise() -> float:
    """Sale prices rose by 65%, but the market by only 35%. Better homes account for the rest."""
    market_rise = 100 * (np.exp(0.50 - 0.20) - 1)
    return market_rise


@market_rise.mistake
def ignored_quality() -> float:
    """That is the rise in V, which includes the better homes. Subtract the change in log Q."""
    return 100 * np.expm1(0.50)


@lesson.exercise(
    hint='Group `log_v - log_q` by `invented["time"]` and take the mean. Subtract the first mean '
    "from all of them, apply `np.exp`, and multiply by 100.",
    second_hint='The means are `(invented["log_v"] - '
    'invented["log_q"]).groupby(invented["time"]).mean()`.',
)
def adjusted_index(invented: pd.DataFrame) -> pd.Series:
    """It ends near 90, as the truth does. With quality taken out, only the market and a little
    noise are left. Every method in this course is a way of doing this without being told Q."""
    levels = (invented["log_v"] - invented["log_q"]).groupby(invented["time"]).mean()
    adjusted_index = 100 * np.exp(levels - levels.iloc[0])
    return adjusted_index


@adjusted_index.mistake
def averaged_dollars(invented: pd.DataFrame) -> pd.Series:
    """Nearly the same, and a fair index too, but you undid the logs before averaging. The noise
    averages zero in logs, so take the means first and use `np.exp` afterwards."""
    means = np.exp(invented["log_v"] - invented["log_q"]).groupby(invented["time"]).mean()
    return 100 * means / means.iloc[0]


lesson.open_question(
    "no_drift",
    "With no drift, move from 1,000 sales to 40,000. What happens to the error?",
    "It falls from nearly 10% to about 1%. With a steady composition the only error is the luck "
    "of which homes sold, and that averages out.",
    settings={"size": ...},
)
lesson.open_question(
    "with_drift",
    "Do the same with a drift of 0.3.",
    "The curve gets smoother, but the error only falls from about 13% to between 10% and 11%. The "
    "drift is in a large sample just as it is in a small one.",
    settings={"mix_drift": 0.3, "size": ...},
)
lesson.open_question(
    "hidden_boom",
    "With 10,000 sales, find a drift at which the median ends where it began, although prices "
    "rose by about half.",
    "Near −0.2. Ever smaller and plainer homes sell, as the right panel shows, and that cancels "
    "the whole rise. A change of composition can hide a boom as well as invent one.",
    settings={"mix_drift": [-0.4, -0.3, -0.2, -0.1, 0, 0.1]},
)
lesson.open_question(
    "per_foot_enough",
    "Is the median price per square foot safe from changes in composition?",
    "No. It allows for size only, so a shift toward a dear neighbourhood or toward newer homes "
    "still looks like a rise. It does not even get size right: a home twice as large usually sells "
    "for less than twice as much, so the figure goes up when more small homes sell. We need to "
    "allow for many features at once, and to learn from the data what each is worth.",
)

lesson.question(
    "points_and_percent",
    "An index goes from 200 to 220. By how much did prices rise?",
    right=("10%", "220 / 200 = 1.1."),
    wrong=[
        ("20%", "That is 20 points. A percentage is measured from where you start, here 200."),
        ("120%", "That is the rise since the base period, when the index was 100."),
    ],
)
lesson.question(
    "starter_homes",
    "A grant brings many more sales of small, cheap homes. No home changes in value. The median…",
    right=("falls", "The middle sale is now a cheaper home, though P has not moved."),
    wrong=[
        ("stays the same", "A median resists a few extreme prices, but not a new composition."),
        ("rises", "The number of sales does not enter it. Only the middle price does."),
    ],
)
lesson.question(
    "more_sales",
    "Which of the median's troubles would ten times as many sales reduce?",
    right=("Its zigzag from period to period", "Chance averages out as the sample grows."),
    wrong=[
        ("Its drift when better homes sell", "That is bias. More sales drift alike."),
        ("Both the zigzag and the drift", "With a drift of 0.3, it gets smoother and stays wrong."),
    ],
)


lesson.question(
    "a_bootstrap_draw",
    "A quarter has 900 sales. What is one bootstrap sample of it?",
    right=("900 of them, with repeats", "The same size gives the same sampling error."),
    wrong=[
        ("All 900, in a new order", "The median would be the same every time."),
        ("A random 90 of them", "A smaller sample varies more, so the interval would be too wide."),
    ],
)
lesson.question(
    "why_simulate",
    "Why do we test a method on a simulated market?",
    right=(
        "Its true index is known to us",
        "We chose P, so we can measure how far the method is from it.",
    ),
    wrong=[
        ("Its prices have no noise", "It has noise on purpose. A method must cope with that too."),
        (
            "Success there proves it right",
            "It shows only that the method copes with the troubles that we built in.",
        ),
    ],
)
