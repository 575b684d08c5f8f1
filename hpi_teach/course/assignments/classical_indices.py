"""Assignment 3: three classical indices of one market, judged against its truth."""

from typing import Any

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

import hpi_teach as hpi
from hpi_teach.course.assignments import data
from hpi_teach.course.classroom.assignment import Assignment, built_in_notebook

assignment = Assignment(
    built_in_notebook("3_classical_indices"),
    "Classical indices",
    rubric=[
        (2, "Links the direction of the median's error to the drift in size found in task 2."),
        (2, "Recommends an index by its error against the truth, quoting the student's figures."),
        (1, "Names what that index assumes: no drift in omitted features, or unchanged homes."),
        (1, "Says how real sales differ: no truth to check, renovations, or selective pairs."),
    ],
)
assignment.unpack(data.drifting_market, "sales", "truth")


@assignment.given
def table(sales: hpi.Sales) -> pd.DataFrame:
    return data.sales_table(sales)


@assignment.given
def pairs(sales: hpi.Sales) -> pd.DataFrame:
    return hpi.repeat_pairs(sales)


@assignment.given
def regression(table: pd.DataFrame) -> Any:
    formula = "np.log(sale_price) ~ C(quarter) + np.log(tot_sf) + bldg_grade + latitude"
    return smf.ols(formula, table).fit()


@assignment.task(marks=1, hint="Lesson 6 builds an index from medians.")
def median_levels(table: pd.DataFrame) -> pd.Series:
    """Each quarter's median, as a percentage of the first."""
    medians = table.groupby("quarter")["sale_price"].median()
    median_levels = 100 * medians / medians.iloc[0]
    return median_levels


@median_levels.mistake
def not_rebased(table: pd.DataFrame) -> pd.Series:
    """These are prices in dollars. An index is measured against its base period."""
    return table.groupby("quarter")["sale_price"].median()


@median_levels.mistake
def used_means(table: pd.DataFrame) -> pd.Series:
    """This index follows the mean price, not the median."""
    means = table.groupby("quarter")["sale_price"].mean()
    return 100 * means / means.iloc[0]


@assignment.task(marks=1, hint="Lesson 6 follows the composition of sales.")
def size_drift(table: pd.DataFrame) -> float:
    """The change in the mean floor area, in percent."""
    areas = table.groupby("quarter")["tot_sf"].mean()
    size_drift = 100 * (areas.iloc[-1] / areas.iloc[0] - 1)
    return size_drift


@size_drift.mistake
def gave_a_fraction(table: pd.DataFrame) -> float:
    """That is a fraction, and the task asks for percent."""
    return size_drift.solution(table) / 100


@assignment.task(marks=3, hint="Lesson 7 turns the coefficients of period dummies into an index.")
def hedonic_levels(table: pd.DataFrame) -> np.ndarray:
    """The first quarter is the reference level, so its coefficient is zero."""
    formula = "np.log(sale_price) ~ C(quarter) + np.log(tot_sf) + bldg_grade + latitude"
    effects = smf.ols(formula, table).fit().params.filter(like="quarter")
    hedonic_levels = 100 * np.exp([0, *effects])
    return hedonic_levels


@hedonic_levels.mistake
def still_logs(regression: Any) -> np.ndarray:
    """These are the coefficients themselves, which are still logarithms."""
    return np.array([0, *regression.params.filter(like="quarter")])


@hedonic_levels.mistake
def read_logs_as_percent(regression: Any) -> np.ndarray:
    """You read a change in log price as a percentage. The two agree only when they are small."""
    return 100 * (1 + still_logs(regression))


@hedonic_levels.mistake
def area_not_logged(sales: hpi.Sales) -> pd.Series:
    """Your regression uses the floor area itself, and the task asks for its logarithm."""
    features = hpi.Features(numeric=["tot_sf", "bldg_grade", "latitude"])
    return hpi.hedonic_index(sales, features, "ols").to_series()


@assignment.task(marks=2, hint="Lesson 7 puts an interval around the index.")
def last_interval(table: pd.DataFrame) -> np.ndarray:
    """The ends of the coefficient's interval are transformed like the coefficient."""
    formula = "np.log(sale_price) ~ C(quarter) + np.log(tot_sf) + bldg_grade + latitude"
    ends = smf.ols(formula, table).fit().conf_int(alpha=0.1).filter(like="2012Q4", axis=0)
    last_interval = 100 * np.exp(ends.to_numpy()[0])
    return last_interval


@last_interval.accepts
def around_the_same_index(hedonic_levels: Any, table: pd.DataFrame) -> np.ndarray | None:
    """From the regression of task 3, with or without the logarithm, and read in the same way."""
    for area in ("np.log(tot_sf)", "tot_sf"):
        formula = f"np.log(sale_price) ~ C(quarter) + {area} + bldg_grade + latitude"
        fit = smf.ols(formula, table).fit()
        for read in (lambda x: 100 * np.exp(x), lambda x: 100 * (1 + x), lambda x: x):
            if np.isclose(
                read(fit.params.filter(like="2012Q4").item()), np.ravel(hedonic_levels)[-1]
            ):
                return read(fit.conf_int(alpha=0.1).filter(like="2012Q4", axis=0).to_numpy()[0])
    return None


@last_interval.mistake
def ninety_five_percent(regression: Any) -> np.ndarray:
    """That is the 95% interval, which statsmodels gives unless told otherwise."""
    return 100 * np.exp(regression.conf_int().filter(like="2012Q4", axis=0).to_numpy()[0])


@assignment.task(marks=2, hint="Lesson 12 builds the matrix of pairs.")
def pair_matrix(pairs: pd.DataFrame, sales: hpi.Sales) -> np.ndarray:
    """A row is the dummies of the second sale less those of the first."""
    first = sales.periods.get_indexer(pairs["first_period"][:10])
    second = sales.periods.get_indexer(pairs["second_period"][:10])
    pair_matrix = np.eye(12)[second] - np.eye(12)[first]
    return pair_matrix


@pair_matrix.mistake
def signs_swapped(pairs: pd.DataFrame, sales: hpi.Sales) -> np.ndarray:
    """The signs are swapped, so a rising market would seem to fall."""
    return -pair_matrix.solution(pairs, sales)


@assignment.task(marks=2, hint="Lesson 12 regresses the pairs' changes on their matrix.")
def repeat_levels(sales: hpi.Sales) -> pd.Series:
    """The gap is counted in periods, here quarters."""
    repeat_levels = hpi.repeat_sales_index(sales, min_gap=4).to_series()
    return repeat_levels


@repeat_levels.accepts
def with_the_same_signs(pair_matrix: Any, pairs: pd.DataFrame, sales: hpi.Sales) -> Any:
    """Swapped signs in the matrix of task 5 turn the index upside down."""
    if np.array_equal(pair_matrix, signs_swapped(pairs, sales)):
        return 100**2 / repeat_levels.solution(sales)
    return None


@repeat_levels.mistake
def kept_quick_resales(sales: hpi.Sales) -> pd.Series:
    """This index uses every pair, including those less than a year apart."""
    return hpi.repeat_sales_index(sales).to_series()


@repeat_levels.mistake
def dropped_a_gap_of_four(sales: hpi.Sales) -> pd.Series:
    """You left out the pairs that are exactly four quarters apart."""
    return hpi.repeat_sales_index(sales, min_gap=5).to_series()


@assignment.task(marks=1, hint="Lesson 6 reads a change from the ratio of two index values.")
def updated_price(hedonic_levels: Any) -> float:
    """A price moves by the ratio of the index at the two dates."""
    levels = np.ravel(hedonic_levels)
    updated_price = 500_000 * levels[11] / levels[4]
    return updated_price


@updated_price.mistake
def read_points_as_percent(regression: Any) -> float:
    """You treated a difference in index points as a percentage."""
    levels = np.exp(still_logs(regression))
    return 500_000 * (1 + levels[-1] - levels[4])


@updated_price.mistake
def started_from_the_base(regression: Any) -> float:
    """That would be right for a home bought in the base period."""
    return 500_000 * np.exp(still_logs(regression)[-1])


@assignment.task(marks=2, hint="Follow the task's formula one index at a time.", rtol=1e-3)
def index_errors(
    median_levels: Any, hedonic_levels: Any, repeat_levels: Any, truth: pd.Series
) -> list[float]:
    """Each index's root mean squared error, in index points."""
    indices = [median_levels, hedonic_levels, repeat_levels]
    index_errors = [np.sqrt(np.mean((np.ravel(index) - truth) ** 2)) for index in indices]
    return index_errors


@index_errors.mistake
def forgot_the_root(index_errors: list[float]) -> np.ndarray:
    """These are mean squares, which are not in index points."""
    return np.square(index_errors)


@assignment.figures
def drift(answers: dict[str, Any], truth: pd.Series) -> dict[str, Any]:
    return {
        "Drift in size, % (task 2)": answers.get("size_drift"),
        "Truth in 2012Q4": truth.iloc[-1],
    }


@assignment.figures
def last_values(answers: dict[str, Any]) -> dict[str, Any]:
    tasks = {
        "Median": "median_levels",
        "Hedonic": "hedonic_levels",
        "Repeat-sales": "repeat_levels",
    }
    return {
        f"{name} index then": np.ravel(answers.get(task, np.nan))[-1]
        for name, task in tasks.items()
    }


@assignment.figures
def errors(answers: dict[str, Any]) -> dict[str, Any]:
    names = ["median", "hedonic index", "repeat-sales index"]
    found = zip(names, np.ravel(answers["index_errors"]), strict=True)
    return {f"RMSE of the {name} (task 8)": error for name, error in found}
