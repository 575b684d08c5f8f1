"""Exercises and quiz for lesson 3."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeRegressor

from hpi_teach.course.checks.sklearn_models import last_step
from hpi_teach.course.lesson import Lesson
from hpi_teach.course.lessons import linear_models

lesson = Lesson("03_decision_trees", "Decision trees")

SplitError = Callable[[str, float], float]
Scorer = Callable[[Any, list[str]], float]


def _grow(homes: pd.DataFrame, features: list[str], depth: int | None) -> DecisionTreeRegressor:
    tree = DecisionTreeRegressor(max_depth=depth, random_state=0)
    return tree.fit(homes[features], homes["Sale_Price"])


lesson.given(linear_models.train)
lesson.given(linear_models.test)
lesson.given(linear_models.homes)


@lesson.given
def split_rmse(train: pd.DataFrame) -> SplitError:
    def split_rmse(feature: str, threshold: float) -> float:
        predicted = train.groupby(train[feature] <= threshold)["Sale_Price"].transform("mean")
        return np.sqrt(((train["Sale_Price"] - predicted) ** 2).mean())

    return split_rmse


@lesson.given
def columns(train: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([train["Gr_Liv_Area"], pd.get_dummies(train["Bldg_Type"], dtype=int)], axis=1)


@lesson.given
def tree(train: pd.DataFrame, columns: pd.DataFrame) -> DecisionTreeRegressor:
    return _grow(columns.join(train["Sale_Price"]), list(columns), depth=3)


@lesson.given
def location() -> list[str]:
    return ["Longitude", "Latitude"]


@lesson.given
def deep(train: pd.DataFrame, location: list[str]) -> DecisionTreeRegressor:
    return _grow(train, location, depth=30)


@lesson.given
def cv_mae(train: pd.DataFrame) -> Scorer:
    folds, prices = KFold(5, shuffle=True, random_state=0), train["Sale_Price"]

    def cv_mae(model: Any, features: list[str]) -> float:
        scoring = "neg_mean_absolute_error"
        return -cross_val_score(model, train[features], prices, cv=folds, scoring=scoring).mean()

    return cv_mae


@lesson.exercise(
    hint='Select rows with `train["Year_Built"] <= 1980`; `~` gives the others.',
    second_hint='With that comparison stored as `older`, `train.loc[older, "Sale_Price"].mean()` '
    "is the first of the pair.",
)
def age_means(train: pd.DataFrame) -> tuple[float, float]:
    """A question and two means: that is a complete tree of depth 1."""
    older = train["Year_Built"] <= 1980
    age_means = (train.loc[older, "Sale_Price"].mean(), train.loc[~older, "Sale_Price"].mean())
    return age_means


@lesson.exercise(
    hint='Make a Series of `split_rmse("Year_Built", year)` by year, and use `.idxmin()`.',
    second_hint="Copy the line that made `scores`, and change the feature and the range.",
    rtol=0,
)
def best_year(split_rmse: SplitError) -> int:
    """A tree makes this search for every feature, and asks the one question that does best."""
    rmse = pd.Series({year: split_rmse("Year_Built", year) for year in range(1900, 2001, 5)})
    best_year = int(rmse.idxmin())
    return best_year


@best_year.mistake
def searched_the_area() -> int:
    """That is the threshold for living area. Search `Year_Built`."""
    return 1700


def _leaf_price(tree: DecisionTreeRegressor, area: int, building_type: str) -> float:
    home = pd.DataFrame([{"Gr_Liv_Area": area, building_type: 1}])
    return tree.predict(home.reindex(columns=tree.feature_names_in_, fill_value=0))[0]


@lesson.exercise(hint="Start at the top. For a duplex, the `OneFam` dummy is 0.")
def duplex_leaf(tree: DecisionTreeRegressor, columns: pd.DataFrame) -> float:
    """No, yes, yes: three questions lead to the leaf, and `predict` does no more than that."""
    duplex = pd.DataFrame([{"Gr_Liv_Area": 2000, "Duplex": 1}])
    duplex_leaf = tree.predict(duplex.reindex(columns=columns.columns, fill_value=0))[0]
    return duplex_leaf


@duplex_leaf.mistake
def took_the_one_family_leaf(tree: DecisionTreeRegressor) -> float:
    """That leaf is for one-family homes. A duplex has `OneFam` = 0, so its last answer is yes."""
    return _leaf_price(tree, 2000, "OneFam")


@duplex_leaf.mistake
def turned_left_at_the_top(tree: DecisionTreeRegressor) -> float:
    """That leaf is on the left half. 2,000 is more than 1,701.5, so the first answer is no."""
    return _leaf_price(tree, 1700, "Duplex")


@duplex_leaf.mistake
def turned_right_twice(tree: DecisionTreeRegressor) -> float:
    """That leaf is for larger homes. 2,000 is at most 2,373, so the second answer is yes."""
    return _leaf_price(tree, 3000, "Duplex")


@lesson.exercise(hint="Follow the drawing. Is there any question that tells 8,000 from 3,500?")
def mansion_leaf(tree: DecisionTreeRegressor, columns: pd.DataFrame) -> float:
    """The same as for 3,500 square feet. Past its last threshold a tree is flat for ever."""
    mansion = pd.DataFrame([{"Gr_Liv_Area": 8000, "OneFam": 1}])
    mansion_leaf = tree.predict(mansion.reindex(columns=columns.columns, fill_value=0))[0]
    return mansion_leaf


@mansion_leaf.mistake
def took_the_dearest_home(train: pd.DataFrame) -> float:
    """That is the dearest training home. A leaf predicts the mean of its homes."""
    return train["Sale_Price"].max()


@mansion_leaf.mistake
def stopped_a_step_short(tree: DecisionTreeRegressor) -> float:
    """That leaf ends at 3,225 square feet. There is one more step."""
    return _leaf_price(tree, 3000, "OneFam")


@mansion_leaf.mistake
def carried_the_trend_on(tree: DecisionTreeRegressor) -> float:
    """A tree does not scale its price up with size. Follow the questions to a leaf."""
    return 2 * _leaf_price(tree, 4000, "OneFam")


@lesson.exercise(hint="Predict from `test[location]`, and compare with `test`'s prices.", rtol=0.01)
def deep_mae(deep: DecisionTreeRegressor, location: list[str], test: pd.DataFrame) -> float:
    """Hundreds of times the training error. The tree had memorised its training homes."""
    deep_mae = mean_absolute_error(test["Sale_Price"], deep.predict(test[location]))
    return deep_mae


@lesson.exercise(
    hint="Call `cv_mae` on four trees, one for each size. Leave `max_depth` out.",
    second_hint='One score is `cv_mae(DecisionTreeRegressor(min_samples_leaf=10), ["Gr_Liv_Area", '
    "*location])`. Hand in the size with the lowest.",
    rtol=0,
)
def leaf_size(cv_mae: Scorer, location: list[str]) -> int:
    """Leaves of one home overfit, and leaves of 200 underfit. Any hyperparameter of any model can
    be chosen in this way."""
    mae_by_size = {}
    for size in (1, 10, 50, 200):
        candidate = DecisionTreeRegressor(min_samples_leaf=size, random_state=0)
        mae_by_size[size] = cv_mae(candidate, ["Gr_Liv_Area", *location])
    leaf_size = int(pd.Series(mae_by_size).idxmin())
    return leaf_size


@leaf_size.mistake
def chose_by_training_error() -> int:
    """Leaves of one home win on the training homes, which they memorise. Judge by `cv_mae`, and
    hand in the size itself, not its position."""
    return 1


@leaf_size.mistake
def took_the_largest_error() -> int:
    """That size has the largest error. `cv_mae` has removed the minus sign, so lower is better."""
    return 200


@leaf_size.mistake
def used_the_area_alone() -> int:
    """That size suits area alone. With the location too, there is more detail to find."""
    return 50


@leaf_size.diagnosis
def gave_a_score(answer: Any) -> bool:
    """That looks like an MAE. Hand in the size of leaf that has the lowest."""
    return isinstance(answer, float | int) and answer > 1000


def _depth_and_fit(answer: Any) -> tuple[int, int, float]:
    """Features, depth and training RMSE, which hardly depend on the seed or the columns' order."""
    fitted = last_step(answer, DecisionTreeRegressor)
    nodes = fitted.tree_
    leaves = nodes.children_left < 0
    mean_square = np.average(nodes.impurity[leaves], weights=nodes.n_node_samples[leaves])
    return fitted.n_features_in_, fitted.get_depth(), np.sqrt(mean_square)


@lesson.exercise(
    hint="`DecisionTreeRegressor(max_depth=...)`, then `.fit` as for a linear model.",
    second_hint='Fit it to `train[["Gr_Liv_Area", "Longitude", "Latitude"]]` and '
    '`train["Sale_Price"]`.',
    probe=_depth_and_fit,
    rtol=0.005,
)
def my_tree(train: pd.DataFrame, location: list[str]) -> DecisionTreeRegressor:
    """This tree can give each part of town its own staircase of prices by size."""
    my_tree = DecisionTreeRegressor(max_depth=6, random_state=0)
    my_tree.fit(train[["Gr_Liv_Area", *location]], train["Sale_Price"])
    return my_tree


@my_tree.mistake
def kept_the_depth_of_three(train: pd.DataFrame, location: list[str]) -> DecisionTreeRegressor:
    """This tree has the depth of our first one, 3. Set `max_depth=6`."""
    return _grow(train, ["Gr_Liv_Area", *location], depth=3)


lesson.open_question(
    "turning_point",
    "Raise the depth one step at a time. When does each test error stop falling?",
    "For area at depth 4, at about 34,800 dollars, and by depth 30 it is back up to 44,000. For "
    "location it is flat from about depth 7 to 11, near 30,000, and then creeps up. Location has "
    "more real detail to find, so its tree can grow deeper before it fits mostly noise.",
    settings={"depth": [1, 2, 3, 4, 5, 7, 9, 11, 15, 20, 30]},
)
lesson.open_question(
    "tree_on_time",
    "You give a tree the year of sale as a feature. Prices rose in every training year. What does "
    "it predict for next year?",
    "Just what it predicts for the last year that it saw, because every later year gives the same "
    "answer to each question. A line would carry the rise on, which may be as wrong. Within the "
    "years that it saw, a tree can still tell us how the price of one fixed home moved: lesson 12 "
    "makes an index that way.",
)

lesson.question(
    "leaf_value",
    "What does one of our trees predict for a home?",
    right=("The mean price in its leaf", "The mean of the training homes with the same answers."),
    wrong=[
        ("The price of the nearest home", "Only a very deep tree comes close to doing that."),
        ("A line fitted in its leaf", "A leaf holds one number, which is why the steps are flat."),
    ],
)
lesson.question(
    "most_leaves",
    "At most how many different prices can a tree of depth 4 predict?",
    right=("16", "Each question can double the number of leaves: 2 × 2 × 2 × 2."),
    wrong=[
        ("4", "That is the most questions that one home can be asked."),
        ("8", "That is depth 3. One more question can split each leaf in two."),
        ("15", "That counts the questions in the tree. It has one more leaf than that."),
    ],
)
lesson.question(
    "overfitting",
    "As a tree deepens, its training error falls and its validation error rises. What is it doing?",
    right=("Fitting the quirks of single sales", "That is overfitting: quirks do not carry over."),
    wrong=[
        ("Running short of useful features", "It still finds splits, but they follow noise."),
        (
            "Staying too simple for the pattern",
            "That is underfitting. More depth would lower both errors.",
        ),
    ],
)


lesson.question(
    "five_folds",
    "In five-fold cross-validation, how often is each training home scored?",
    right=("Once", "It is held out in one round, and helps to fit the model in the other four."),
    wrong=[
        ("Four times", "That is how often it is fitted to."),
        ("Five times", "A home is scored only by the model that did not see it."),
    ],
)
lesson.question(
    "high_variance",
    "Refitted to another sample, a model's predictions change a great deal. What does it have?",
    right=("High variance", "It follows the luck of its sample. Simplify it, or find more data."),
    wrong=[
        ("High bias", "A biased model is wrong in the same way on every sample."),
        ("Too few leaves", "Few leaves make a tree steadier, at the cost of bias."),
    ],
)
lesson.question(
    "rectangles",
    "Why is the tree's map made of rectangles?",
    right=("A split tests one feature", "Each cut runs either north-south or east-west."),
    wrong=[
        ("Ames has a grid of streets", "The tree knows nothing of streets, only coordinates."),
        ("The tree is too shallow", "A deeper tree draws smaller rectangles, but rectangles."),
    ],
)
