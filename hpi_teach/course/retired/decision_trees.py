"""What has left lesson 3."""

from collections.abc import Callable

import pandas as pd
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeRegressor

from hpi_teach.course.lessons import decision_trees
from hpi_teach.course.lessons.decision_trees import _grow
from hpi_teach.course.retired import retired_from

lesson = retired_from(decision_trees.lesson)


DepthErrors = Callable[[list[str]], pd.DataFrame]


def _mae(tree: DecisionTreeRegressor, homes: pd.DataFrame) -> float:
    return mean_absolute_error(homes["Sale_Price"], tree.predict(homes[tree.feature_names_in_]))


@lesson.given
def errors_by_depth(train: pd.DataFrame) -> DepthErrors:
    fitting, validation = train_test_split(train, test_size=0.25, random_state=0)

    def errors_by_depth(features: list[str]) -> pd.DataFrame:
        trees = pd.Series({depth: _grow(fitting, features, depth) for depth in range(1, 21)})
        parts = {"fitting": fitting, "validation": validation}
        return pd.DataFrame({name: trees.apply(_mae, homes=part) for name, part in parts.items()})

    return errors_by_depth


@lesson.exercise(hint="Call `errors_by_depth(location)`. Which column should judge?", rtol=0)
def location_depth(errors_by_depth: DepthErrors, location: list[str]) -> int:
    """Much deeper than for area: location has real detail to find. Plot the errors, though. The
    validation curve is nearly flat past depth 9, so the exact winner is partly luck."""
    location_depth = int(errors_by_depth(location)["validation"].idxmin())
    return location_depth


@location_depth.mistake
def chose_by_training_error(errors_by_depth: DepthErrors, location: list[str]) -> int:
    """You judged by the homes that the trees were fitted to, which favours the deepest tree. Use
    the validation column."""
    return int(errors_by_depth(location)["fitting"].idxmin())


@location_depth.mistake
def counted_from_zero(errors_by_depth: DepthErrors, location: list[str]) -> int:
    """One too few: that is a position, counted from 0. `.idxmin()` gives the row's label."""
    return int(errors_by_depth(location)["validation"].argmin())


@location_depth.mistake
def kept_the_area_depth(errors_by_depth: DepthErrors) -> int:
    """That is the best depth for area. Each set of features has its own."""
    return int(errors_by_depth(["Gr_Liv_Area"])["validation"].idxmin())
