"""What only the released notebooks on smoothing use."""

import numpy as np
import pandas as pd

from hpi_teach.course.lessons import borrowing
from hpi_teach.course.retired import retired_from
from hpi_teach.data.sales import Sales

lesson = retired_from(borrowing.lesson)
Array = np.ndarray


@lesson.given
def grade(sales: Sales) -> Array:
    return sales.table["bldg_grade"].clip(6, 10).to_numpy()


@lesson.given
def scatter() -> pd.Series:
    return pd.Series([0.2, 0.17, 0.16, 0.19, 0.22], index=range(6, 11))


@lesson.exercise(
    hint="`scatter.loc[grade]` looks up each sale's scatter. Square it, invert it, and divide the "
    "result by its own mean.",
    atol=0.005,
)
def weights(scatter: pd.Series, grade: Array) -> Array:
    """Here they differ little, and so does the index. They matter in a town that mixes very
    different homes, such as flats in one block and farms."""
    weights = 1 / scatter.loc[grade].to_numpy() ** 2
    weights = weights / weights.mean()
    return weights


def _powers(scatter: pd.Series, grade: Array, power: int) -> Array:
    powers = scatter.loc[grade].to_numpy() ** power
    return powers / powers.mean()


@weights.mistake
def not_squared_scatter(scatter: pd.Series, grade: Array) -> Array:
    """Twice the scatter should give a quarter of the weight. Square it."""
    return _powers(scatter, grade, -1)


@weights.mistake
def upside_down(scatter: pd.Series, grade: Array) -> Array:
    """That gives the most say to the homes that are hardest to value. Divide 1 by the square."""
    return _powers(scatter, grade, 2)


@weights.mistake
def not_scaled(scatter: pd.Series, grade: Array) -> Array:
    """The proportions are right, but each sale now counts some 30 times. Divide by the mean."""
    return 1 / scatter.loc[grade].to_numpy() ** 2


@lesson.exercise(
    hint="Put the distances in an array, and give the formula to `np.exp`. Then divide the result "
    "by its own sum.",
    atol=0.006,
)
def patch_shares() -> Array:
    """Move the home a little, and its shares change a little. So the regression draws a map with
    no borders, on which each sale informs the homes around it."""
    closeness = np.exp(-(np.array([1, 2, 4]) ** 2) / (2 * 2**2))
    patch_shares = closeness / closeness.sum()
    return patch_shares


@patch_shares.mistake
def only_closeness() -> Array:
    """That is the closeness to each patch. Divide by the sum, so that the shares add up to 1."""
    return np.exp(-np.square([1, 2, 4]) / 8)


@patch_shares.mistake
def half_the_divisor() -> Array:
    """The divisor is twice the radius squared, which is 8."""
    closeness = only_closeness() ** 2
    return closeness / closeness.sum()


@lesson.exercise(
    hint="Keep the weights in one array and the gradients in another. Apply the formula in a loop, "
    "100 times.",
    atol=0.006,
)
def decayed() -> Array:
    """The weight that no sale needs fades away. The other would have grown without end, and now
    settles toward 2, where the pull matches the push."""
    decayed, gradients = np.ones(2), np.array([0, -0.4])
    for _ in range(100):
        decayed = decayed - 0.1 * (gradients + 0.2 * decayed)
    return decayed


@decayed.mistake
def one_step() -> list[float]:
    """That is one step. Take 100, each from where the last one ended."""
    return [0.98, 1.02]


@decayed.mistake
def decay_without_the_rate() -> list[float]:
    """The pull is ten times too strong. The rate multiplies the decay as well as the gradient."""
    return [0.0, 0.2]
