"""Exercises and quiz for lesson 7."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from hpi_teach.course.lesson import Lesson
from hpi_teach.data import datasets

lesson = Lesson("07_hedonic_index", "The hedonic index")

WeightRule = Callable[[np.ndarray, float], np.ndarray]


@lesson.given
def table() -> pd.DataFrame:
    table = datasets.seattle()
    return table.assign(quarter=table["sale_date"].dt.to_period("Q").astype(str).astype("category"))


@lesson.given
def homes_only(table: pd.DataFrame) -> Any:
    return smf.ols("np.log(sale_price) ~ np.log(tot_sf) + bldg_grade", table).fit()


@lesson.given
def fit(formula: str, table: pd.DataFrame) -> Any:
    return smf.ols(formula, table).fit()


@lesson.given
def formula() -> str:
    return "np.log(sale_price) ~ C(quarter) + np.log(tot_sf) + bldg_grade"


@lesson.exercise(
    hint='`np.exp(homes_only.params["bldg_grade"])` is the ratio of the two prices.', atol=0.06
)
def grade_premium(homes_only: Any) -> float:
    """The percentage is the same for every home, so a grade is worth more dollars on a larger
    one."""
    grade_premium = 100 * (np.exp(homes_only.params["bldg_grade"]) - 1)
    return grade_premium


@grade_premium.mistake
def took_the_later_model(fit: Any) -> float:
    """That coefficient is from `fit`, which has time dummies too. Use `homes_only`."""
    return grade_premium.solution(fit)


@lesson.exercise(hint='Start from `fit.params["C(quarter)[T.2016Q4]"]`, which is a log.')
def last_value(fit: Any) -> float:
    """A home of a given size and grade sold for about 50% more than in 2010Q1."""
    last_value = 100 * np.exp(fit.params["C(quarter)[T.2016Q4]"])
    return last_value


@last_value.mistake
def still_a_log(fit: Any) -> float:
    """That is the coefficient, which is still a log. Apply `np.exp`, and multiply by 100."""
    return fit.params["C(quarter)[T.2016Q4]"]


@last_value.mistake
def added_the_intercept(fit: Any) -> float:
    """Leave the intercept out. Both quarters have it, so it cancels from their ratio."""
    return 100 * np.exp(fit.params["Intercept"] + still_a_log(fit))


@lesson.exercise(
    hint="Add a `year` column, and put `C(year)` in the formula. "
    '`params.filter(like="year")` has six coefficients, and 2010 needs a 0 in front of them.',
    second_hint='`table.assign(year=table["sale_date"].dt.year)` adds the column. After the fit, '
    "`100 * np.exp([0, *coefficients])` is the index.",
)
def yearly_index(table: pd.DataFrame) -> np.ndarray:
    """It ends lower than you might expect from the quarters, because each value now averages a
    whole year."""
    with_year = table.assign(year=table["sale_date"].dt.year)
    by_year = smf.ols("np.log(sale_price) ~ C(year) + np.log(tot_sf) + bldg_grade", with_year).fit()
    yearly_index = 100 * np.exp([0, *by_year.params.filter(like="year")])
    return yearly_index


def _year_effects(table: pd.DataFrame, terms: str) -> np.ndarray:
    with_year = table.assign(year=table["sale_date"].dt.year)
    by_year = smf.ols(f"np.log(sale_price) ~ C(year) + {terms}", with_year).fit()
    return np.array([0, *by_year.params.filter(like="year")])


@yearly_index.mistake
def lost_the_base(table: pd.DataFrame) -> np.ndarray:
    """2010 is missing. As the reference level it has no coefficient, so put its 100 in front."""
    return yearly_index.solution(table)[1:]


@yearly_index.mistake
def left_out_the_features(table: pd.DataFrame) -> np.ndarray:
    """With the dummies alone, nothing is held fixed. Keep size and grade in the formula."""
    return 100 * np.exp(_year_effects(table, "1"))


@lesson.exercise(
    hint='`fit.conf_int(alpha=...).loc["C(quarter)[T.2016Q4]"]` holds the two ends, in logs.',
    second_hint="A 99% interval may fail one time in a hundred, so `alpha` is 0.01. Then treat "
    "both ends as in exercise 2.",
    rtol=5e-4,
)
def wide_interval(fit: Any) -> pd.Series:
    """To be right more often, an interval must be wider. It is a little lopsided too, because
    `np.exp` stretches the upper side."""
    wide_interval = 100 * np.exp(fit.conf_int(alpha=0.01).loc["C(quarter)[T.2016Q4]"])
    return wide_interval


@wide_interval.mistake
def kept_ninety(fit: Any) -> pd.Series:
    """That is the 90% interval. For 99%, `alpha` is 0.01."""
    return 100 * np.exp(fit.conf_int(alpha=0.10).loc["C(quarter)[T.2016Q4]"])


@wide_interval.mistake
def gave_the_coverage(fit: Any) -> pd.Series:
    """That is a 1% interval. `alpha` is 1 less the confidence."""
    return 100 * np.exp(fit.conf_int(alpha=0.99).loc["C(quarter)[T.2016Q4]"])


@wide_interval.mistake
def halved_alpha(fit: Any) -> pd.Series:
    """That is the 99.5% interval. `conf_int` divides `alpha` between the two ends for you."""
    return 100 * np.exp(fit.conf_int(alpha=0.005).loc["C(quarter)[T.2016Q4]"])


@lesson.exercise(
    hint='Fit `formula + " + wfnt"` twice, once with `cov_type="HC1"`. Each fit has '
    '`.bse["wfnt"]`.',
    atol=0.006,
)
def error_ratio(formula: str, table: pd.DataFrame) -> float:
    """Waterfront homes are hard to price, and this coefficient rests on them alone. The usual
    formula gives them the noise of an ordinary home, so its interval is too narrow."""
    with_water = smf.ols(formula + " + wfnt", table)
    error_ratio = with_water.fit(cov_type="HC1").bse["wfnt"] / with_water.fit().bse["wfnt"]
    return error_ratio


@error_ratio.mistake
def compared_like_with_like() -> float:
    """Your two numbers are the same. Compare `.bse`, not `.params`, and give only one fit
    `cov_type="HC1"`."""
    return 1.0


@lesson.exercise(
    hint="By how much do the extra views raise the mean log price? The time dummy takes all of it.",
    second_hint="Four more sales in ten carry the 0.30, so the mean log price rises by 0.4 × "
    "0.30. Turn that log into an index value.",
    atol=0.01,
)
def biased_value() -> float:
    """The bias, in logs, is the feature's effect times the change in its mean. If either is zero,
    there is none."""
    biased_value = 100 * np.exp(0.30 * (0.50 - 0.10))
    return biased_value


@biased_value.mistake
def used_the_proportion_not_its_change() -> float:
    """The base period had some views too. Only the change in their proportion counts."""
    return 100 * np.exp(0.30 * 0.50)


@biased_value.mistake
def trusted_the_model() -> float:
    """That is the truth, but the model cannot see views. Where does their value end up?"""
    return 100


@biased_value.mistake
def averaged_dollars() -> float:
    """That is how the mean price would move. Our regression averages log prices: find the change
    in their mean, and use `np.exp` afterwards."""
    return 100 * (0.5 + 0.5 * np.exp(0.30)) / (0.9 + 0.1 * np.exp(0.30))


def _on_some_residuals(rule: WeightRule) -> Any:
    residuals = np.array([-4.0, -0.5, -0.1, 0.2, 0.8, 2.0])
    return [rule(residuals.copy(), limit) for limit in (0.4, 1.0)]


@lesson.exercise(
    hint="`np.abs` gives the sizes, and `np.minimum(1, ...)` keeps each weight from passing 1.",
    second_hint="`limit / np.abs(residuals)` is right beyond the limit. Within it that ratio is "
    "above 1, and must be cut down to 1.",
    probe=_on_some_residuals,
)
def huber_weights() -> WeightRule:
    """A sale's pull is its weight times its residual, so the pull grows up to the limit and then
    stays there. statsmodels sets the limit at 1.345 times the residuals' typical spread."""

    def huber_weights(residuals: np.ndarray, limit: float) -> np.ndarray:
        return np.minimum(1, limit / np.abs(residuals))

    return huber_weights


@huber_weights.mistake
def spared_the_low_prices() -> WeightRule:
    """A large negative residual, such as a one-dollar sale's, keeps its full weight. Compare
    `np.abs(residuals)` with the limit."""
    return lambda residuals, limit: np.where(residuals <= limit, 1, limit / residuals)


@huber_weights.mistake
def dropped_the_outliers() -> WeightRule:
    """That throws the outliers away. Huber keeps them, weighted by the limit over their size."""
    return lambda residuals, limit: np.abs(residuals) <= limit


@huber_weights.mistake
def gave_the_limit() -> WeightRule:
    """Beyond the limit, the weight is the limit divided by the residual's size."""
    return lambda residuals, limit: np.where(np.abs(residuals) <= limit, 1, limit)


lesson.open_question(
    "no_features",
    "Untick everything. What is the index now, and how good is it?",
    "With only the time dummies, it follows each quarter's mean log price. Nothing is held fixed, "
    "so its error of about 12% is no better than the median's.",
    settings={"size": False},
)
lesson.open_question(
    "best_features",
    "Which single feature removes the most error? How few do you need to get below 1.5%?",
    "Size, which leaves just under 5%. Two are enough: size and district leave about 1.2%. Grade "
    "is a good single feature, but a poorer partner for size, because large homes tend to have "
    "high grades. The best second feature is the one that says something new.",
    settings={name: [False, True] for name in ("size", "grade", "district", "lot")},
)
lesson.open_question(
    "bedrooms_twice",
    "Tick bedrooms alone, and then together with size. Why does it help so little the second time?",
    "Alone it takes over 2 points off the error, as a rough measure of size. Once size itself is "
    "in the model, the number of bedrooms has almost nothing left to tell.",
    settings={"size": [False, True], "bedrooms": [False, True]},
)
lesson.open_question(
    "real_seattle",
    "Switch to the real Seattle. There is no truth to draw, so the dashed line uses every "
    "feature. Do the same features matter?",
    "Yes: size and district close most of the gap, from about 4% to 0.5%. The gaps are smaller "
    "than in the simulation, because the real composition moves less. But a small gap only shows "
    "agreement with the fullest model. A feature that nobody recorded is missing from both.",
    settings={"simulated": False, "size": [False, True], "district": [False, True]},
)
lesson.open_question(
    "fixed_prices_of_features",
    "Suppose that people start to work from home, and space becomes dearer relative to everything "
    "else. Which assumption of our model fails, and what could you do?",
    "The lines are no longer parallel: large homes gain more than small ones, so no one index fits "
    "every home, and ours reports an average over the homes that sold. You could fit a separate "
    "regression in each period and price one fixed set of homes with each, or publish indices for "
    "small and large homes. Either way, each estimate rests on fewer sales.",
)

lesson.question(
    "how_many_dummies",
    "A hedonic model has an intercept and covers 84 months. How many time dummies does it need?",
    right=("83", "The base month is the reference level."),
    wrong=[
        ("84", "They would add up to the intercept's column, and not be identified."),
        ("11", "That would give seasons. January 2011 needs a different dummy from January 2012."),
    ],
)
lesson.question(
    "reading_a_time_dummy",
    "A quarter's dummy has a coefficient of 0.69. What is the index in that quarter?",
    right=("About 200", "100 times `exp(0.69)`: prices have doubled."),
    wrong=[
        ("About 169", "That reads a log as a percentage, which works only for small changes."),
        ("About 69", "A positive coefficient puts the quarter above the base."),
    ],
)
lesson.question(
    "harmless_omission",
    "Garages add value, but are not in the model. Similar homes have one just as often in every "
    "quarter. The index is…",
    right=("noisier, but not biased", "Garages add to each residual, and lift all quarters alike."),
    wrong=[
        (
            "biased upward, by their value",
            "The base quarter has its garages too, so their value cancels.",
        ),
        ("biased downward, by their value", "Bias needs their proportion to change."),
    ],
)


lesson.question(
    "uneven_noise",
    "The residuals of dear homes have a larger variance than those of cheap ones. What does that "
    "spoil?",
    right=("The usual standard errors", "That is heteroskedasticity. Use robust standard errors."),
    wrong=[
        ("The index, which is biased upward", "Noise of any variance still averages zero."),
        ("The choice of base period", "Any period can still be the base."),
    ],
)
lesson.question(
    "what_an_interval_covers",
    "Your index has a very narrow 90% interval. What does that tell you?",
    right=(
        "Similar sales would give a similar index",
        "It measures sampling error, and nothing else.",
    ),
    wrong=[
        (
            "No important feature is missing from the model",
            "Without districts, 2010Q3 had a narrow interval and was too high.",
        ),
        (
            "90% of homes gained an amount inside it",
            "It is about the market's level. Single homes vary far more.",
        ),
    ],
)
