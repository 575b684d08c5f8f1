"""Assignment 1: what is central air worth, and does a line or a tree value homes better?"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error, root_mean_squared_error
from sklearn.tree import DecisionTreeRegressor

from hpi_teach.course.assignments import data
from hpi_teach.course.classroom.assignment import Assignment, built_in_notebook

assignment = Assignment(
    built_in_notebook("1_dummies_and_trees"),
    "Dummies and trees",
    rubric=[
        (2, "Explains the fall from task 1 to task 2: homes with air are also larger and newer."),
        (1, "Does not read the premium as the effect of installing air: other differences remain."),
        (2, "Chooses a model by its test error, quoting the student's own figures."),
        (1, "Names a limit of that choice, such as one small split, or few features for the tree."),
    ],
)
assignment.unpack(data.ames_homes, "train", "test")


@assignment.given
def fitting(train: pd.DataFrame, format: int) -> pd.DataFrame:
    return train if format == 1 else train[:750]


@assignment.given
def validation(train: pd.DataFrame, test: pd.DataFrame, format: int) -> pd.DataFrame:
    """Handouts of format 1 ask for the trees' errors on the test homes."""
    return test if format == 1 else train[750:]


def _columns(homes: pd.DataFrame, features: list[str]) -> pd.DataFrame:
    return pd.get_dummies(homes[features], drop_first=True, dtype=int)


def _line(train: pd.DataFrame, features: list[str]) -> LinearRegression:
    return LinearRegression().fit(_columns(train, features), train["Sale_Price"])


_ALL = ["Gr_Liv_Area", "Year_Built", "Central_Air", "Bldg_Type"]


@assignment.task(marks=1, hint="Lesson 2 compares the means of two groups.")
def air_gap(train: pd.DataFrame) -> float:
    """The difference of two group means."""
    means = train.groupby("Central_Air", observed=True)["Sale_Price"].mean()
    air_gap = means["Y"] - means["N"]
    return air_gap


@air_gap.mistake
def subtracted_the_other_way(train: pd.DataFrame) -> float:
    """The subtraction is the wrong way round."""
    return -air_gap.solution(train)


@air_gap.mistake
def used_medians(train: pd.DataFrame) -> float:
    """You compared medians, and the task asks for means."""
    return train.groupby("Central_Air", observed=True)["Sale_Price"].median().diff()["Y"]


@assignment.task(marks=2, hint="Lesson 2 reads a dummy's coefficient as a gap between lines.")
def air_premium(train: pd.DataFrame) -> float:
    """The coefficient of the dummy, with area and age held fixed."""
    columns = train[["Gr_Liv_Area", "Year_Built"]].assign(air=train["Central_Air"] == "Y")
    air_premium = LinearRegression().fit(columns, train["Sale_Price"]).coef_[-1]
    return air_premium


@air_premium.mistake
def left_out_the_year(train: pd.DataFrame) -> float:
    """Your model holds the area fixed, but not the year built."""
    return _line(train, ["Gr_Liv_Area", "Central_Air"]).coef_[-1]


@air_premium.mistake
def kept_both_air_dummies(train: pd.DataFrame) -> float:
    """You kept a dummy for both levels, so neither coefficient is the gap between them."""
    return air_premium.solution(train) / 2


@assignment.task(marks=2, hint="Lesson 2 shows which column to leave out, and why.")
def type_dummies(test: pd.DataFrame) -> pd.DataFrame:
    """One column for each level but the reference."""
    type_dummies = pd.get_dummies(test["Bldg_Type"], dtype=int).drop(columns="OneFam")
    return type_dummies


@type_dummies.mistake
def kept_every_level(test: pd.DataFrame) -> pd.DataFrame:
    """You kept a column for every level. With an intercept, that is multicollinearity."""
    return pd.get_dummies(test["Bldg_Type"])


@type_dummies.mistake
def dropped_the_first_level(test: pd.DataFrame) -> pd.DataFrame:
    """Your reference is the first level in the alphabet, not the one that the task names."""
    return _columns(test, ["Bldg_Type"])


@assignment.task(marks=2, hint="See what the reference level does to coefficients in lesson 2.")
def type_effects(train: pd.DataFrame) -> pd.Series:
    """Each type's gap to a one-family home of the same area and age."""
    dummies = pd.get_dummies(train["Bldg_Type"], dtype=int).drop(columns="OneFam")
    columns = pd.concat([train[["Gr_Liv_Area", "Year_Built"]], dummies], axis=1)
    model = LinearRegression().fit(columns, train["Sale_Price"])
    type_effects = pd.Series(model.coef_[2:], index=dummies.columns)
    return type_effects


@type_effects.accepts
def from_the_dummies(train: pd.DataFrame, test: pd.DataFrame, type_dummies: Any) -> np.ndarray:
    """With the reference level of task 3."""
    is_reference = ~np.asarray(type_dummies, dtype=bool).any(axis=1)
    [reference] = set(test["Bldg_Type"][is_reference])
    dummies = pd.get_dummies(train["Bldg_Type"], dtype=int).drop(columns=reference)
    columns = pd.concat([train[["Gr_Liv_Area", "Year_Built"]], dummies], axis=1)
    return LinearRegression().fit(columns, train["Sale_Price"]).coef_[2:]


@type_effects.mistake
def measured_against_duplexes(train: pd.DataFrame) -> np.ndarray:
    """These gaps are measured from another reference level than the one that the task names."""
    return _line(train, ["Gr_Liv_Area", "Year_Built", "Bldg_Type"]).coef_[2:]


@assignment.task(marks=1, hint="Lesson 2 changes the reference level without refitting.")
def duplex_gap(train: pd.DataFrame) -> float:
    """With end units as the reference, this is the coefficient of the duplex dummy."""
    dummies = pd.get_dummies(train["Bldg_Type"], dtype=int).drop(columns="TwnhsE")
    columns = pd.concat([dummies, train[["Gr_Liv_Area", "Year_Built"]]], axis=1)
    duplex_gap = LinearRegression().fit(columns, train["Sale_Price"]).coef_[0]
    return duplex_gap


@duplex_gap.accepts
def from_the_effects(type_effects: Any) -> float:
    duplex, _, end_unit, _ = np.ravel(type_effects)
    return duplex - end_unit


@duplex_gap.mistake
def kept_the_old_reference(train: pd.DataFrame) -> float:
    """That compares a duplex with a one-family home, not with an end unit."""
    return type_effects.solution(train)["Duplex"]


@duplex_gap.mistake
def reversed_the_comparison(train: pd.DataFrame) -> float:
    """The subtraction is the wrong way round."""
    return -duplex_gap.solution(train)


@assignment.task(marks=2, hint="Lesson 1 measures a model's error on held-out homes.")
def line_mae(train: pd.DataFrame, test: pd.DataFrame) -> float:
    """Fit to the training homes, and encode the test homes in the same way."""
    features = ["Gr_Liv_Area", "Year_Built", "Central_Air", "Bldg_Type"]
    columns = pd.get_dummies(train[features], drop_first=True)
    model = LinearRegression().fit(columns, train["Sale_Price"])
    predicted = model.predict(pd.get_dummies(test[features], drop_first=True))
    line_mae = mean_absolute_error(test["Sale_Price"], predicted)
    return line_mae


@line_mae.mistake
def scored_the_line_on_training_homes(train: pd.DataFrame) -> float:
    """That is the error on the homes that the model was fitted to."""
    return line_mae.solution(train, train)


@line_mae.mistake
def refitted_to_the_test_homes(test: pd.DataFrame) -> float:
    """You fitted the model to the test homes, so they are no longer a test."""
    return line_mae.solution(test, test)


@line_mae.mistake
def used_rmse(train: pd.DataFrame, test: pd.DataFrame) -> float:
    """That is the root mean squared error, not the mean absolute error."""
    predicted = _line(train, _ALL).predict(_columns(test, _ALL))
    return root_mean_squared_error(test["Sale_Price"], predicted)


@assignment.task(marks=2, hint="Lesson 3 makes one split by hand.")
def split_mae(train: pd.DataFrame, test: pd.DataFrame) -> float:
    """Each side predicts the mean of its training homes."""
    means = train.groupby(train["Year_Built"] <= 1980)["Sale_Price"].mean()
    predicted = (test["Year_Built"] <= 1980).map(means)
    split_mae = mean_absolute_error(test["Sale_Price"], predicted)
    return split_mae


@split_mae.mistake
def took_means_from_the_test_homes(test: pd.DataFrame) -> float:
    """Your two means come from the test homes, whose prices the rule must not see."""
    return split_mae.solution(test, test)


@split_mae.mistake
def scored_the_split_on_training_homes(train: pd.DataFrame) -> float:
    """That is the error on the training homes."""
    return split_mae.solution(train, train)


@assignment.task(marks=2, hint="Lesson 3 scores trees of growing depth.")
def tree_maes(fitting: pd.DataFrame, validation: pd.DataFrame) -> list[float]:
    """With 20 homes to a leaf no two splits tie, so the trees do not depend on chance."""
    features, tree_maes = ["Gr_Liv_Area", "Year_Built"], []
    for depth in range(1, 9):
        tree = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=20)
        tree.fit(fitting[features], fitting["Sale_Price"])
        predicted = tree.predict(validation[features])
        tree_maes.append(mean_absolute_error(validation["Sale_Price"], predicted))
    return tree_maes


@tree_maes.mistake
def scored_trees_on_training_homes(fitting: pd.DataFrame) -> list[float]:
    """These are errors on the homes that the trees were fitted to, which flatter a deep tree."""
    return tree_maes.solution(fitting, fitting)


@tree_maes.mistake
def fitted_to_the_validation_homes(train: pd.DataFrame, validation: pd.DataFrame) -> list[float]:
    """You fitted the trees to all of `train`, so they have seen the validation homes."""
    return tree_maes.solution(train, validation)


@tree_maes.mistake
def chose_on_the_test_homes(fitting: pd.DataFrame, test: pd.DataFrame) -> list[float]:
    """These are test errors. A depth chosen by them would flatter the tree's final score."""
    return tree_maes.solution(fitting, test)


@assignment.figures
def reported(answers: dict[str, Any]) -> dict[str, Any]:
    return {
        "Gap between the means (task 1)": answers.get("air_gap"),
        "Premium at equal area and age (task 2)": answers.get("air_premium"),
        "Test MAE of the line": answers.get("line_mae"),
        "Test MAE of one split": answers.get("split_mae"),
    }


@assignment.figures
def best_tree(answers: dict[str, Any], train: pd.DataFrame, test: pd.DataFrame) -> dict[str, Any]:
    depth = int(np.argmin(answers["tree_maes"])) + 1
    tree = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=20, random_state=0)

    def test_mae(features: list[str]) -> float:
        tree.fit(_columns(train, features), train["Sale_Price"])
        return mean_absolute_error(test["Sale_Price"], tree.predict(_columns(test, features)))

    return {
        "Best depth in task 8": depth,
        "Its MAE there": np.min(answers["tree_maes"]),
        "Test MAE of that tree": test_mae(_ALL[:2]),
        "The same on all four features": test_mae(_ALL),
    }
