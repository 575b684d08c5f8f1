"""Exercises and quiz for lesson 2."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.checks.sklearn_models import last_step
from hpi_teach.course.lesson import Lesson
from hpi_teach.course.lessons import linear_models
from hpi_teach.data import datasets

lesson = Lesson("02_dummy_encoding", "Dummy encoding")

PriceRule = Callable[[Any, Any], Any]


@lesson.given
def homes() -> pd.DataFrame:
    homes = pd.concat(datasets.ames_split()).sort_index()
    return homes.assign(remodeled=(homes["Year_Remod_Add"] != homes["Year_Built"]).astype(int))


lesson.given(linear_models.train)
lesson.given(linear_models.test)


@lesson.given
def effects(train: pd.DataFrame) -> pd.Series:
    dummies = pd.get_dummies(train["Bldg_Type"], dtype=int).drop(columns="OneFam")
    columns = pd.concat([train["Gr_Liv_Area"], dummies], axis=1)
    model = LinearRegression().fit(columns, train["Sale_Price"])
    return pd.Series([model.intercept_, *model.coef_], index=["intercept", *columns])


@lesson.given
def slopes(train: pd.DataFrame) -> pd.Series:
    area, duplex = train["Gr_Liv_Area"], train["Bldg_Type"] == "Duplex"
    terms = pd.DataFrame({"area": area, "duplex": duplex, "duplex_x_area": duplex * area})
    model = LinearRegression().fit(terms, train["Sale_Price"])
    return pd.Series([model.intercept_, *model.coef_], index=["intercept", *terms])


@lesson.exercise(hint='`homes["Central_Air"] == "Y"` is a dummy. Take its mean.', atol=0.005)
def air_share(homes: pd.DataFrame) -> float:
    """Most Ames homes have central air. Any proportion is the mean of a dummy."""
    air_share = (homes["Central_Air"] == "Y").mean()
    return air_share


@air_share.mistake
def only_training_homes(train: pd.DataFrame) -> float:
    """Close, but that is the proportion of `train`. The task asks about all of `homes`."""
    return air_share.solution(train)


@air_share.mistake
def only_test_homes(test: pd.DataFrame) -> float:
    """Close, but that is the proportion of `test`. The task asks about all of `homes`."""
    return air_share.solution(test)


@air_share.mistake
def took_the_unfiltered_sales() -> float:
    """Close, but that includes the sales that lesson 1 set aside. Use `homes`."""
    return air_share.solution(datasets.ames())


def _on_whole_columns(rule: PriceRule) -> Any:
    try:
        return rule(pd.Series([1000, 1000, 2500, 2500]), pd.Series([0, 1, 0, 1]))
    except ValueError:  # what pandas raises when an `if` is given a column
        return "one home at a time"


@lesson.exercise(
    hint="Start from the `else` line. Add the difference between the two, times `has_air`. "
    "An `if` cannot work here, because the check passes whole columns.",
    second_hint="The two branches differ by 30,000 - 5,000. That amount times `has_air` is 0 "
    "without air, and all of it with.",
    probe=_on_whole_columns,
)
def price_rule() -> PriceRule:
    """The dummy's coefficient is the difference between the branches. The intercept belongs to
    the branch where the dummy is 0."""

    def price_rule(area: float, has_air: int) -> float:
        return 5_000 + 100 * area + 25_000 * has_air

    return price_rule


@price_rule.mistake
def used_the_level_not_the_gap() -> PriceRule:
    """A home with air now starts from 5,000 + 30,000. The dummy should add only the difference
    between the two branches."""
    return lambda area, has_air: 5_000 + 100 * area + 30_000 * has_air


@price_rule.mistake
def kept_the_if() -> PriceRule:
    """This fails on whole columns, as an `if` does: it can ask about only one home at a time.
    Multiply by `has_air` instead."""
    return lambda area, has_air: (30_000 if has_air else 5_000) + 100 * area


@price_rule.mistake
def swapped_the_branches() -> PriceRule:
    """The branches are swapped: your homes without air get the higher price."""
    return lambda area, has_air: 30_000 + 100 * area - 25_000 * has_air


@price_rule.mistake
def lost_the_else() -> PriceRule:
    """A home without air now starts from 0. Begin with its 5,000, and let the dummy add the
    rest."""
    return lambda area, has_air: 100 * area + 30_000 * has_air


@lesson.exercise(
    hint="Use `pd.get_dummies` on the column, then `.drop(columns=...)`.",
    second_hint='The column is `test["Bldg_Type"]`. Drop the level that `type_model` has as its '
    "reference.",
)
def type_dummies(test: pd.DataFrame) -> pd.DataFrame:
    """Five levels, four columns. A one-family home is a row of zeros."""
    type_dummies = pd.get_dummies(test["Bldg_Type"], dtype=int).drop(columns="OneFam")
    return type_dummies


@type_dummies.mistake
def dummy_trap(test: pd.DataFrame) -> pd.DataFrame:
    """You kept all five dummies: the dummy trap. They add up to 1 in every row, so they are
    perfectly multicollinear with the intercept. Drop the reference level's column."""
    return pd.get_dummies(test["Bldg_Type"])


@type_dummies.mistake
def dropped_the_first(test: pd.DataFrame) -> pd.DataFrame:
    """You dropped `Duplex`, as `drop_first=True` does because it comes first in the alphabet.
    Our model's reference level is `OneFam`."""
    return pd.get_dummies(test["Bldg_Type"], drop_first=True)


@type_dummies.diagnosis
def another_reference(answer: Any) -> bool:
    """You dropped another level. Our model's reference is `OneFam`, so that column must go."""
    names = {str(name).rpartition("_")[2] for name in getattr(answer, "columns", [])}
    return len(names) == 4 and {"OneFam", "Duplex"} <= names


@lesson.exercise(hint="Intercept, plus slope times area, plus the one dummy that is switched on.")
def duplex_price(effects: pd.Series) -> float:
    """The other three dummies are 0 for a duplex, so their coefficients drop out."""
    duplex_price = effects["intercept"] + effects["Gr_Liv_Area"] * 1500 + effects["Duplex"]
    return duplex_price


@lesson.exercise(
    hint="Both coefficients are measured from `OneFam`. How far is `TwnhsE` above `Twnhs`?",
    rtol=0.002,
)
def end_unit_gap(effects: pd.Series) -> float:
    """Choose `Twnhs` in the widget to see it. A new reference needs no new fit, only
    subtraction."""
    end_unit_gap = effects["TwnhsE"] - effects["Twnhs"]
    return end_unit_gap


@end_unit_gap.mistake
def kept_the_old_reference(effects: pd.Series) -> float:
    """That compares an end unit with a one-family home. Compare it with `Twnhs`."""
    return effects["TwnhsE"]


@end_unit_gap.mistake
def lost_a_minus(effects: pd.Series) -> float:
    """`Twnhs` lies below `OneFam` and `TwnhsE` above it, so the two distances add up. Mind the
    minus sign of the `Twnhs` coefficient."""
    return effects["TwnhsE"] + effects["Twnhs"]


def _count_and_gap(fitted: Any) -> tuple[int, float]:
    """Neither the order of the columns, the reference level nor a scaled area changes these."""
    coefficients = np.ravel(last_step(fitted, LinearRegression).coef_)
    if len(coefficients) == 1:
        raise NotYet("This model has one feature. It needs the area and a dummy.", "one_feature")
    trapped = np.isclose(coefficients[:, None], -coefficients).any()  # Y and N split the gap
    return len(coefficients), 0 if trapped else np.abs(coefficients).max()


@lesson.exercise(
    hint='Two levels need one dummy: `train[["Gr_Liv_Area"]].assign(has_air=...)`.',
    second_hint='The dummy is `train["Central_Air"] == "Y"`. Pass the table and '
    '`train["Sale_Price"]` to `LinearRegression().fit`.',
    probe=_count_and_gap,
)
def air_model(train: pd.DataFrame) -> LinearRegression:
    """Homes with central air sold for about 56,000 dollars more than others of their size. Keep
    some doubt about that figure: the model knows nothing of their age."""
    with_air = train[["Gr_Liv_Area"]].assign(has_air=train["Central_Air"] == "Y")
    air_model = LinearRegression().fit(with_air, train["Sale_Price"])
    return air_model


@air_model.mistake
def dummy_trap_with_two_levels(train: pd.DataFrame) -> LinearRegression:
    """The dummy trap: you have a column for Y and one for N. scikit-learn did not complain, but
    neither coefficient is now the gap between the levels. Keep one column."""
    both = pd.get_dummies(train[["Gr_Liv_Area", "Central_Air"]])
    return LinearRegression().fit(both, train["Sale_Price"])


@air_model.mistake
def scaled_the_dummy(train: pd.DataFrame) -> LinearRegression:
    """The dummy has been scaled, so its coefficient is no longer the gap between the two levels.
    Leave it as 0 and 1."""
    has_air = (train["Central_Air"] == "Y").to_numpy()
    scaled = train[["Gr_Liv_Area"]].assign(has_air=has_air).pipe(lambda t: t / t.std(ddof=0))
    return LinearRegression().fit(scaled, train["Sale_Price"])


@lesson.exercise(
    hint="The gap is the dummy's coefficient, plus the product's coefficient times the area.",
    second_hint='A duplex adds `slopes["duplex"]` once, and `slopes["duplex_x_area"]` for each of '
    "its 2,000 square feet. All else is the same for both homes.",
    rtol=0.002,
)
def duplex_gap(slopes: pd.Series) -> float:
    """About 78,000 dollars less, where at 1,000 square feet it is about 26,000 less. With separate
    slopes there is no such thing as the one effect of being a duplex."""
    duplex_gap = slopes["duplex"] + slopes["duplex_x_area"] * 2000
    return duplex_gap


@duplex_gap.mistake
def read_the_dummy_alone(slopes: pd.Series) -> float:
    """That is the gap at an area of 0. The lines are not parallel, so add the product's term."""
    return slopes["duplex"]


@duplex_gap.mistake
def priced_the_duplex(slopes: pd.Series) -> float:
    """That is the price of the duplex. Subtract the price of another home of the same size."""
    return slopes @ [1, 2000, 1, 2000]


@duplex_gap.mistake
def used_the_whole_slope(slopes: pd.Series) -> float:
    """Both homes get the `area` term, so it cancels. Only the product's coefficient differs."""
    return duplex_gap.solution(slopes) + slopes["area"] * 2000


@lesson.exercise(
    hint="You need three columns: the area, a dummy for central air, and their product.",
    second_hint="The area's coefficient is the slope where the dummy is 0. The product's "
    "coefficient is how much steeper the line is where the dummy is 1.",
    atol=0.05,
)
def air_slope(train: pd.DataFrame) -> float:
    """About 110 dollars, against 48 without central air. A line fitted to the homes with air alone
    has just this slope: one model with a product is two separate lines."""
    area, has_air = train["Gr_Liv_Area"], train["Central_Air"] == "Y"
    terms = pd.DataFrame({"area": area, "has_air": has_air, "product": has_air * area})
    base, _, extra = LinearRegression().fit(terms, train["Sale_Price"]).coef_
    air_slope = base + extra
    return air_slope


def _slope(homes: pd.DataFrame) -> float:
    return np.polyfit(homes["Gr_Liv_Area"], homes["Sale_Price"], 1)[0]


@air_slope.mistake
def gave_the_reference_slope(train: pd.DataFrame) -> float:
    """That is the slope of the homes without central air. Add the product's coefficient."""
    return _slope(train.query("Central_Air == 'N'"))


@air_slope.mistake
def gave_the_difference(train: pd.DataFrame) -> float:
    """That is how much steeper their line is. Add the slope of the reference level."""
    return air_slope.solution(train) - gave_the_reference_slope(train)


@air_slope.mistake
def kept_the_lines_parallel(train: pd.DataFrame) -> float:
    """That is the slope that both groups have when there is no product. Add that column."""
    return air_model.solution(train).coef_[0]


@air_slope.mistake
def left_out_the_dummy(train: pd.DataFrame) -> float:
    """Keep the dummy beside the product. Without it, both lines must start from one intercept."""
    area = train["Gr_Liv_Area"]
    terms = pd.DataFrame({"area": area, "product": (train["Central_Air"] == "Y") * area})
    return LinearRegression().fit(terms, train["Sale_Price"]).coef_.sum()


@lesson.exercise(
    hint='Join two conditions with `&`, each in brackets. One is about `"Year_Remod_Add"`.',
    second_hint='The form is `(homes["remodeled"] == 1) & (...)`. Python\'s `and` does not work on '
    "columns.",
)
def strict_dummy(homes: pd.DataFrame) -> pd.Series:
    """835 homes are left. Some of the 274 probably were remodeled, so this dummy is not the truth
    either, but you can say exactly what it means."""
    strict_dummy = (homes["remodeled"] == 1) & (homes["Year_Remod_Add"] > 1950)
    return strict_dummy


@strict_dummy.mistake
def kept_1950(homes: pd.DataFrame) -> pd.Series:
    """This is still `remodeled`. The year 1950 itself must not count."""
    return homes["remodeled"]


@strict_dummy.mistake
def left_out_the_brackets(homes: pd.DataFrame) -> pd.Series:
    """Every value is 0. Python works out `&` before `>`, so put each condition in brackets."""
    return (homes["remodeled"] & homes["Year_Remod_Add"]) > 1950


@strict_dummy.mistake
def cleared_every_old_home(homes: pd.DataFrame) -> pd.Series:
    """A home built in 1920 and remodeled in 1995 should keep its 1. Put the condition on
    `Year_Remod_Add`, not on `Year_Built`."""
    return (homes["remodeled"] == 1) & (homes["Year_Built"] > 1950)


lesson.open_question(
    "right_reference",
    "Try each reference. Was `OneFam` the right one?",
    "No reference is right or wrong: all five give the same lines and the same predictions. "
    "`OneFam` is the handiest. Most homes are of that type, so its line is the surest, and every "
    "reader knows what the comparison means.",
    settings={"reference": ...},
)
lesson.open_question(
    "year_as_category",
    "`Year_Sold` is already a number. Why might you still turn it into dummies?",
    "As a number it gets one coefficient, so the model must move prices by the same amount every "
    "year. With dummies each year gets its own shift from the reference year, so prices can rise "
    "and then fall. With living area in the model too, those shifts compare homes of the same size "
    "across years. That is most of a house price index, and lesson 7 builds the rest.",
)

lesson.question(
    "how_many_columns",
    "A regression has an intercept, 5 building types and 4 seasons. How many dummies does it need?",
    right=("7", "Each feature gives up one reference level: 4 + 3."),
    wrong=[
        ("9", "That is the dummy trap twice over: each full set adds up to 1."),
        ("8", "One feature would still have a full set, which repeats the intercept."),
        ("2", "One column for each feature would put its levels in order on a line."),
    ],
)
lesson.question(
    "new_reference",
    "You refit by least squares with another reference level. What changes?",
    right=("The intercept", "It now belongs to the new reference, and the dummies shift to match."),
    wrong=[
        ("The predictions", "The lines stay where they are. Only their description changes."),
        ("The area's slope", "All the lines have one slope, whichever is the reference."),
        ("The test error", "The predictions are the same, so their errors are too."),
    ],
)
lesson.question(
    "reading_a_dummy",
    "With area in the model and `OneFam` as reference, `Duplex` has -63,000. That is the gap from…",
    right=(
        "a one-family home of equal size",
        "A dummy compares with the reference, all else fixed.",
    ),
    wrong=[
        (
            "the average Ames home of equal size",
            "The comparison is with the reference level alone.",
        ),
        ("a one-family home of any size", "Area is in the model, so size is held fixed."),
    ],
)
lesson.question(
    "product_term",
    "price = 20,000 + 100 × area + 5,000 × dummy − 30 × dummy × area. What is the slope of the "
    "homes whose dummy is 1?",
    right=("70", "The reference's slope of 100, plus the product's coefficient of −30."),
    wrong=[
        ("−30", "That is how much their slope differs from the reference's."),
        ("100", "That is the slope where the dummy is 0, and the product vanishes."),
        ("5,100", "The 5,000 shifts their line. It is not multiplied by the area."),
    ],
)


lesson.question(
    "nearly_collinear",
    "You add a column that is almost a copy of living area. What suffers most?",
    right=("Their standard errors", "The data can hardly tell the two effects apart."),
    wrong=[
        ("The training R²", "One more column never lowers it."),
        ("The predictions for similar homes", "The two coefficients' errors cancel in the sum."),
    ],
)
lesson.question(
    "unseen_level",
    "A home of an unseen level gets 0 in each of the k - 1 dummies. How does the model price it?",
    right=("As the reference level", "All zeros is the reference level's code. Nothing warns you."),
    wrong=[
        ("As the average level", "Nothing is averaged: each dummy's term is just zero."),
        ("As the most similar level", "Dummies say nothing about which levels are alike."),
    ],
)
