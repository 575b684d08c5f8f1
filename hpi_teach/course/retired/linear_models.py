"""What has left lesson 1."""

import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error

from hpi_teach.course.lessons import linear_models
from hpi_teach.course.lessons.linear_models import Columns
from hpi_teach.course.retired import retired_from

lesson = retired_from(linear_models.lesson)


@lesson.exercise(
    hint="Build the same three columns for `train` and for `test`. Fit to one, predict the other.",
    second_hint='`age_columns(train).join(train["Gr_Liv_Area"])` is the table to fit to.',
    rtol=0.002,
)
def curve_mae(train: pd.DataFrame, test: pd.DataFrame, age_columns: Columns) -> float:
    """Without the square it is about 27,500, so beside the area the bend helps only a little. Much
    of it was size in disguise: the newest homes and the oldest are larger than those between."""
    train_columns = age_columns(train).join(train["Gr_Liv_Area"])
    test_columns = age_columns(test).join(test["Gr_Liv_Area"])
    bent = LinearRegression().fit(train_columns, train["Sale_Price"])
    curve_mae = mean_absolute_error(test["Sale_Price"], bent.predict(test_columns))
    return curve_mae


@curve_mae.mistake
def left_out_the_square(train: pd.DataFrame, test: pd.DataFrame, age_columns: Columns) -> float:
    """That model has the area and the age, but not the square of the age."""
    return curve_mae.solution(train, test, lambda homes: age_columns(homes)[["age"]])


@curve_mae.mistake
def left_out_the_age(train: pd.DataFrame, test: pd.DataFrame, age_columns: Columns) -> float:
    """Keep `age` beside its square. Alone, the square forces the curve to be flat at age 0."""
    return curve_mae.solution(train, test, lambda homes: age_columns(homes)[["age_squared"]])


@curve_mae.mistake
def scored_on_seen_homes(train: pd.DataFrame, age_columns: Columns) -> float:
    """That is the error on the training homes. Score on `test`."""
    return curve_mae.solution(train, train, age_columns)


@curve_mae.mistake
def learned_from_the_test_homes(test: pd.DataFrame, age_columns: Columns) -> float:
    """That model was fitted to `test`. Fit to `train`, and only predict the test homes."""
    return curve_mae.solution(test, test, age_columns)
