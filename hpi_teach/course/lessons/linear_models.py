"""Exercises and quiz for lesson 1."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error

from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.checks.sklearn_models import last_step, predictions
from hpi_teach.course.lesson import Lesson
from hpi_teach.data import datasets

lesson = Lesson("01_linear_models", "What a linear model computes")

Columns = Callable[[pd.DataFrame], pd.DataFrame]


@lesson.given
def ames() -> pd.DataFrame:
    return datasets.ames()


@lesson.given
def train() -> pd.DataFrame:
    return datasets.ames_split()[0]


@lesson.given
def test() -> pd.DataFrame:
    return datasets.ames_split()[1]


@lesson.given
def homes(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([train, test]).sort_index()


@lesson.given
def home(test: pd.DataFrame) -> pd.Series:
    return test.iloc[0]


@lesson.given
def line(train: pd.DataFrame) -> LinearRegression:
    return LinearRegression().fit(train[["Gr_Liv_Area"]], train["Sale_Price"])


@lesson.given
def features() -> list[str]:
    return ["Gr_Liv_Area", "Total_Bsmt_SF", "Garage_Cars", "Year_Built"]


@lesson.given
def model(train: pd.DataFrame, features: list[str]) -> LinearRegression:
    return LinearRegression().fit(train[features], train["Sale_Price"])


@lesson.given
def age_columns() -> Columns:
    def age_columns(homes: pd.DataFrame) -> pd.DataFrame:
        age = homes["Year_Sold"] - homes["Year_Built"]
        return pd.DataFrame({"age": age, "age_squared": age**2})

    return age_columns


@lesson.given
def curve(train: pd.DataFrame, age_columns: Columns) -> LinearRegression:
    return LinearRegression().fit(age_columns(train), train["Sale_Price"])


@lesson.given
def by_year(train: pd.DataFrame) -> pd.DataFrame:
    return train.groupby("Year_Sold")[["Sale_Price", "Gr_Liv_Area"]].mean()


@lesson.exercise(hint="`len(table)` counts rows. Compare `ames` with `homes`.", rtol=0)
def set_aside(ames: pd.DataFrame) -> int:
    """More than one sale in six is gone. Whatever we learn holds for normal sales, and need not
    hold for foreclosures."""
    kept = (ames["Gr_Liv_Area"] < 4000) & (ames["Sale_Condition"] == "Normal")
    set_aside = len(ames) - kept.sum()
    return set_aside


@set_aside.mistake
def counted_some_twice(ames: pd.DataFrame) -> int:
    """You added the two reasons together, so a sale that fails both is counted twice."""
    return (ames["Gr_Liv_Area"] >= 4000).sum() + (ames["Sale_Condition"] != "Normal").sum()


def _on_three_areas(predict: Callable[[float], float]) -> list[float]:
    return [predict(area) for area in (0, 1000, 2500)]


@lesson.exercise(
    hint="Multiply `area` by the slope, then add the intercept.", probe=_on_three_areas
)
def predict_price() -> Callable[[float], float]:
    """That function is a whole linear model. All that fitting does is choose its two numbers."""

    def predict_price(area: float) -> float:
        return 20_000 + 100 * area

    return predict_price


@predict_price.mistake
def priced_one_home(home: pd.Series) -> Callable[[float], float]:
    """That gives the example home's price whatever the size. Use the function's own `area`."""
    return lambda area: 20_000 + 100 * home["Gr_Liv_Area"]


@predict_price.mistake
def swapped_the_numbers() -> Callable[[float], float]:
    """The two numbers have changed places. The slope is the one that multiplies the area."""
    return lambda area: 100 + 20_000 * area


@predict_price.mistake
def kept_the_first_guess() -> Callable[[float], float]:
    """That is our first guess again. Use the task's intercept and slope."""
    return lambda area: 40_000 + 50 * area


@lesson.exercise(
    hint='The prediction is `line.intercept_ + line.coef_[0] * home["Gr_Liv_Area"]`.', rtol=0.005
)
def home_residual(home: pd.Series, line: LinearRegression) -> float:
    """The residual is positive: this home sold for more than its living area alone suggests."""
    predicted = line.intercept_ + line.coef_[0] * home["Gr_Liv_Area"]
    home_residual = home["Sale_Price"] - predicted
    return home_residual


@home_residual.mistake
def left_out_the_brackets(home: pd.Series, line: LinearRegression) -> float:
    """The minus sign reached only the intercept. Put brackets around the whole prediction."""
    return home["Sale_Price"] - line.intercept_ + line.coef_[0] * home["Gr_Liv_Area"]


@home_residual.mistake
def measured_from_the_guess(home: pd.Series) -> float:
    """That is the residual of our first guess. Use the two numbers of `line`."""
    return home["Sale_Price"] - (40_000 + 50 * home["Gr_Liv_Area"])


@lesson.exercise(
    hint="Predict from `test[features]`, and compare with the prices of those same homes.",
    second_hint='`mean_absolute_error(prices, predictions)` takes `test["Sale_Price"]`, and what '
    "`model.predict` returns.",
    rtol=0.003,
)
def model_mae(model: LinearRegression, features: list[str], test: pd.DataFrame) -> float:
    """Three more features take about 10,000 dollars off the mean absolute error, on homes that the
    model never saw."""
    model_mae = mean_absolute_error(test["Sale_Price"], model.predict(test[features]))
    return model_mae


def _prices(fitted: Any, train: pd.DataFrame) -> np.ndarray:
    if (count := last_step(fitted, LinearRegression).n_features_in_) > 2:
        raise NotYet(f"Your model has {count} features, not 2.", "too_many_features")
    return predictions(fitted, train, ["Gr_Liv_Area", "Bedroom_AbvGr"], "Sale_Price")


@lesson.exercise(
    hint="Call `LinearRegression().fit` with a table of the two columns, then the prices.",
    second_hint='The table is `train[["Gr_Liv_Area", "Bedroom_AbvGr"]]`, with two pairs of '
    "brackets. Hand in the model, not its predictions.",
    probe=_prices,
)
def bedroom_model(train: pd.DataFrame) -> LinearRegression:
    """Now look at `bedroom_model.coef_`. The coefficient of bedrooms is negative!"""
    columns = ["Gr_Liv_Area", "Bedroom_AbvGr"]
    bedroom_model = LinearRegression().fit(train[columns], train["Sale_Price"])
    return bedroom_model


@lesson.exercise(
    hint="Work out the curve's price at each age. The intercept is in both, so it cancels.",
    second_hint="From 10 to 20, `age` grows by 10 and `age_squared` by 400 - 100. Multiply each "
    "by its coefficient in `curve.coef_`, and add.",
    rtol=0.002,
)
def ageing(curve: LinearRegression) -> float:
    """About 25,000 dollars less. From 60 to 70 the same sum gives only about 6,000 less: with a
    square in the model, the slope depends on where you stand."""
    per_year, per_square = curve.coef_
    ageing = per_year * (20 - 10) + per_square * (20**2 - 10**2)
    return ageing


@ageing.mistake
def held_the_square_fixed(curve: LinearRegression) -> float:
    """That is the term for `age` alone. A home cannot grow older while the square of its age stays
    the same, so both terms change."""
    return 10 * curve.coef_[0]


@ageing.mistake
def squared_the_change(curve: LinearRegression) -> float:
    """You squared the ten years. The column holds the square of the age, which goes from 100 to
    400."""
    return curve.coef_ @ [10, 100]


@ageing.mistake
def kept_the_intercept(curve: LinearRegression) -> float:
    """The intercept is in both prices, so it cancels from their difference."""
    return curve.intercept_ + ageing.solution(curve)


@ageing.mistake
def gave_the_price(curve: LinearRegression) -> float:
    """That is the price at 20 years. Subtract the price at 10."""
    return curve.intercept_ + curve.coef_ @ [20, 400]


@ageing.mistake
def counted_from_new(curve: LinearRegression) -> float:
    """That is the change from 0 to 20 years. Subtract the change from 0 to 10."""
    return curve.coef_ @ [20, 400]


@lesson.exercise(
    hint="You need two means of squares, both over `test`: of the residuals, and of each price "
    "less the mean price.",
    second_hint='The residuals are `test["Sale_Price"] - model.predict(test[features])`.',
    atol=0.0006,
)
def r_squared(model: LinearRegression, features: list[str], test: pd.DataFrame) -> float:
    """Four features explain about three quarters of the variance. `model.score(test[features],
    test["Sale_Price"])` gives the same number."""
    residuals = test["Sale_Price"] - model.predict(test[features])
    deviations = test["Sale_Price"] - test["Sale_Price"].mean()
    r_squared = 1 - (residuals**2).mean() / (deviations**2).mean()
    return r_squared


@r_squared.mistake
def compared_the_roots(model: LinearRegression, features: list[str], test: pd.DataFrame) -> float:
    """That compares two RMSEs. R² compares the mean squares, with no square root."""
    return 1 - (1 - r_squared.solution(model, features, test)) ** 0.5


@r_squared.mistake
def scored_the_line(line: LinearRegression, test: pd.DataFrame) -> float:
    """That belongs to `line`, with area alone. Use `model` and its four `features`."""
    return r_squared.solution(line, ["Gr_Liv_Area"], test)


@r_squared.mistake
def read_it_off_the_table(line: LinearRegression, train: pd.DataFrame) -> float:
    """That is the R² of area alone, on the training homes. Score `model` on `test`."""
    return scored_the_line(line, train)


def _last_term(formula: str, homes: pd.DataFrame) -> tuple[float, float]:
    fit = smf.ols(formula, homes).fit()
    return fit.params.iloc[-1], fit.bse.iloc[-1]


@lesson.exercise(
    hint="To compare homes of the same living area, keep it in the formula. Add the lot with `+`.",
    second_hint="The new term is `np.log(Lot_Area)`. That is also its label in `.params` and "
    "`.bse`.",
    atol=0.0006,
)
def lot_elasticity(train: pd.DataFrame) -> tuple[float, float]:
    """A lot that is 10% larger goes with a price about 1% higher. That is small, yet many standard
    errors from zero: a sure effect need not be a large one."""
    with_lot = smf.ols("np.log(Sale_Price) ~ np.log(Gr_Liv_Area) + np.log(Lot_Area)", train).fit()
    lot_elasticity = (with_lot.params["np.log(Lot_Area)"], with_lot.bse["np.log(Lot_Area)"])
    return lot_elasticity


@lot_elasticity.mistake
def let_the_area_vary(train: pd.DataFrame) -> tuple[float, float]:
    """With the lot alone, it takes the credit for the larger homes that stand on larger lots. Keep
    `np.log(Gr_Liv_Area)` in the formula."""
    return _last_term("np.log(Sale_Price) ~ np.log(Lot_Area)", train)


@lot_elasticity.mistake
def left_the_lot_in_feet(train: pd.DataFrame) -> tuple[float, float]:
    """That is the effect of one square foot. An elasticity needs the log of the lot too."""
    return _last_term("np.log(Sale_Price) ~ np.log(Gr_Liv_Area) + Lot_Area", train)


@lot_elasticity.mistake
def read_the_other_row(train: pd.DataFrame) -> tuple[float, float]:
    """The model is right, but that is the row of the living area. Read the lot's."""
    return _last_term("np.log(Sale_Price) ~ np.log(Lot_Area) + np.log(Gr_Liv_Area)", train)


@lot_elasticity.mistake
def left_the_area_in_feet(train: pd.DataFrame) -> tuple[float, float]:
    """Very close, but living area should stay a log, as in `in_logs`."""
    return _last_term("np.log(Sale_Price) ~ Gr_Liv_Area + np.log(Lot_Area)", train)


@lesson.exercise(
    hint="How many square feet larger was the average home of 2009? Multiply by `line.coef_[0]`.",
    second_hint='Subtract `by_year.loc[2008, "Gr_Liv_Area"]` from the same for 2009. The '
    "intercept plays no part.",
    rtol=0.007,
)
def size_effect(by_year: pd.DataFrame, line: LinearRegression) -> float:
    """About half of the rise needs no change in the market at all: larger homes sold."""
    extra_area = by_year.loc[2009, "Gr_Liv_Area"] - by_year.loc[2008, "Gr_Liv_Area"]
    size_effect = line.coef_[0] * extra_area
    return size_effect


@size_effect.mistake
def gave_the_whole_rise(by_year: pd.DataFrame) -> float:
    """That is the whole rise in the mean price. How much would the extra area alone predict?"""
    return by_year["Sale_Price"].diff()[2009]


@size_effect.mistake
def added_the_intercept(by_year: pd.DataFrame, line: LinearRegression) -> float:
    """The intercept is in both years' predictions, so it cancels in their difference."""
    return line.intercept_ + size_effect.solution(by_year, line)


@size_effect.mistake
def gave_the_rest(by_year: pd.DataFrame, line: LinearRegression) -> float:
    """That is what the extra area leaves unexplained. Give the part that it explains."""
    return gave_the_whole_rise(by_year) - size_effect.solution(by_year, line)


lesson.open_question(
    "by_hand",
    "Can you get the RMSE below 49,000 dollars?",
    "A slope of 108 and an intercept of 16,000 give about 48,300, and no line does noticeably "
    "better. Slopes from about 92 to 124 can get under 49,000, each with its own intercept.",
    settings={"slope": [50, 80, 100, 108, 130], "intercept": [0, 16_000, 28_000, 40_000, 60_000]},
)
lesson.open_question(
    "sliders_linked",
    "Why does moving one slider change the best place for the other?",
    "The line should pass through the middle of the cloud, near 1,500 square feet. One dollar "
    "more of slope lifts it by about 1,500 dollars there, so the intercept must come down by as "
    "much.",
    settings={"slope": [92, 108, 124], "intercept": [-8_000, 16_000, 40_000]},
)
lesson.open_question(
    "negative_bedrooms",
    "With living area in the model, each bedroom has a coefficient of about -30,000 dollars. "
    "Do buyers dislike bedrooms?",
    "The coefficient compares homes of the same living area. Of two such homes, the one with more "
    "bedrooms has smaller rooms, and may well be older or plainer. Fit bedrooms alone and the "
    "coefficient is positive, because more bedrooms then also means more space. A coefficient's "
    "meaning depends on what else is in the model, and neither fit says what building one more "
    "bedroom would do to a given home's price.",
)

lesson.question(
    "slope",
    "A model says price = 16,000 + 108 × area. Two homes differ by 100 square feet. How far apart "
    "are their predictions?",
    right=("10,800 dollars", "The intercepts cancel, which leaves 108 × 100."),
    wrong=[
        ("26,800 dollars", "Both predictions contain the 16,000, so it cancels."),
        ("108 dollars", "That is the gap for a single square foot."),
        ("It depends on their size", "A straight line has the same slope at every size."),
    ],
)
lesson.question(
    "least_squares",
    "What does `LinearRegression().fit` make as small as it can?",
    right=("The training RMSE", "Least squares minimises the squared residuals that it can see."),
    wrong=[
        ("The training MAE", "A slightly different line does that. `fit` squares the residuals."),
        ("The test RMSE", "`fit` never sees the test homes. That is why they are a fair test."),
        ("The largest residual", "Large residuals weigh heavily, but every residual counts."),
    ],
)
lesson.question(
    "held_out",
    "Why do we keep a third of the homes out of the fit?",
    right=("To estimate the error on new homes", "The fit could not adapt to homes it never saw."),
    wrong=[
        ("To make the coefficients more precise", "Fewer homes make them less precise."),
        ("To get rid of the unusual sales", "The filter did that. The split is random."),
    ],
)


lesson.question(
    "reading_an_elasticity",
    "Log price is regressed on log area. The slope is 0.7, with a standard error of 0.02. What "
    "does that say?",
    right=("1% more area, about 0.7% more price", "With both sides in logs, it is an elasticity."),
    wrong=[
        ("Area explains 70% of the variance in price", "That would be an R² of 0.7."),
        ("Predictions are off by about 2%", "The standard error is the slope's, not a price's."),
    ],
)
lesson.question(
    "mean_price",
    "The mean sale price in a town rose 4% in a year. What follows about a given home's value?",
    right=("Nothing yet", "First ask whether the homes that sold in the two years were alike."),
    wrong=[
        ("It rose by 4%", "The mean also rises when larger or better homes happen to sell."),
        ("It rose, but by less", "If smaller homes sold this year, it may have risen by more."),
    ],
)
