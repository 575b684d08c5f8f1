"""Assignment 5: train a network that gives each home an index, and set it against the hedonic one.

As in assignment 4, a figure that comes from a network is checked against the student's own.
"""

from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.course.assignments import data
from hpi_teach.course.classroom.answers.plain_network import PlainNetwork
from hpi_teach.course.classroom.assignment import Assignment, built_in_notebook

assignment = Assignment(
    built_in_notebook("5_every_home"),
    "An index for every home",
    rubric=[
        (2, "Explains the gain: a product, in any model, lets the date act unequally on homes."),
        (1, "Explains why the additive network, for all its better prices, has one index for all."),
        (2, "Advises the lender on small homes, quoting the student's own errors and index."),
        (
            1,
            "Gives a reason for doubt: no truth in real sales, noise in one home's path, one seed.",
        ),
    ],
)
assignment.unpack(data.varied_market, "table", "numbers", "period", "true_indices")
QUARTERS, NUMBERS, HOMES = 20, 8, 500  # the first two are the widths of inputs; the area's is 1


@assignment.given
def target(table: pd.DataFrame) -> np.ndarray:
    logs = np.log(table["sale_price"].to_numpy())
    return logs - logs.mean()


@assignment.given
def inputs(period: np.ndarray, numbers: np.ndarray, area: Any) -> list[np.ndarray]:
    return [period, numbers, np.reshape(area, (-1, 1))]


@assignment.task(marks=1, hint="Lesson 8 prepares a categorical feature for an embedding.")
def area(table: pd.DataFrame) -> np.ndarray:
    """An embedding looks up a row by its position."""
    area = pd.factorize(table["area"], sort=True)[0].reshape(-1, 1)
    return area


@area.mistake
def kept_the_labels(table: pd.DataFrame) -> pd.Series:
    """These are the areas' own labels, which leave gaps. An embedding needs codes from 0."""
    return table["area"]


@area.mistake
def coded_by_first_sale(table: pd.DataFrame) -> np.ndarray:
    """Your codes follow the order in which the areas first appear, not that of their labels."""
    return pd.factorize(table["area"])[0]


@assignment.task(marks=2, hint="Lesson 7 turns the coefficients of period dummies into an index.")
def hedonic_levels(period: Any, numbers: Any, table: pd.DataFrame, target: Any) -> np.ndarray:
    """The quarters' dummies stand in for the intercept."""
    columns = np.hstack([period, numbers, pd.get_dummies(table["area"], drop_first=True)])
    effects = np.linalg.lstsq(columns, target, rcond=None)[0][:20]
    hedonic_levels = 100 * np.exp(effects - effects[0])
    return hedonic_levels


@hedonic_levels.mistake
def left_out_the_area(period: Any, numbers: Any, table: pd.DataFrame, target: Any) -> np.ndarray:
    """Your regression has no dummies for the area, so it is a weaker baseline than it could be."""
    return hedonic_levels.solution(period, numbers, table.assign(area=0), target)


@assignment.task(marks=1, hint="Lesson 14 scores an index against every home.", rtol=1e-3)
def hedonic_error(hedonic_levels: Any, true_indices: np.ndarray) -> float:
    """Every home gets the same index."""
    gaps = np.log(np.ravel(hedonic_levels) / true_indices)
    hedonic_error = 100 * np.sqrt(gaps.var(axis=1).mean())
    return hedonic_error


@hedonic_error.mistake
def judged_the_average_home(hedonic_levels: Any, true_indices: np.ndarray) -> float:
    """You averaged the homes before you took the errors, which hides how much they differ."""
    return 100 * np.log(np.ravel(hedonic_levels) / true_indices).mean(axis=0).std()


def _error(indices: Any, true_indices: np.ndarray) -> float:
    return 100 * np.sqrt(np.log(np.asarray(indices) / true_indices).var(axis=1).mean())


def _indices_of(network: PlainNetwork, inputs: list[np.ndarray]) -> np.ndarray:
    homes = [part[:HOMES].repeat(QUARTERS, axis=0) for part in inputs[1:]]
    logs = network.predict(np.tile(np.eye(QUARTERS), (HOMES, 1)), *homes).reshape(HOMES, QUARTERS)
    return 100 * np.exp(logs - logs[:, :1])


def three_inputs(network: PlainNetwork) -> bool:
    """The network does not have one input each for `period`, `numbers` and `area`."""
    return sorted(layer.units for layer in network.of_kind("InputLayer")) == [1, NUMBERS, QUARTERS]


def embeds_the_area(network: PlainNetwork) -> bool:
    """The area must go through an `Embedding`. As a number, its code means nothing."""
    return any(layer.kind == "Embedding" for layer in network.fed_by(1))


def _where_branches_meet(network: PlainNetwork) -> set[str]:
    mixtures = [(QUARTERS, NUMBERS, 1), (QUARTERS, NUMBERS), (QUARTERS, 1)]
    return {layer.kind for widths in mixtures for layer in network.fed_by(*widths)}


def branches_meet_in_a_sum(network: PlainNetwork) -> bool:
    """The two branches must meet in a final sum, and nowhere else."""
    return _where_branches_meet(network) == {"Add"}


def branches_meet_in_a_product(network: PlainNetwork) -> bool:
    """The exposures must be multiplied by the movements."""
    return bool(_where_branches_meet(network) & {"Multiply", "Dot"})


def fits_the_prices(network: PlainNetwork, inputs: list[np.ndarray], target: np.ndarray) -> bool:
    """The network's error is above the bar. Is it undertrained, or is its target not `target`?"""
    return np.sqrt(np.mean((network.predict(*inputs) - target) ** 2)) < 0.2


@assignment.given
def baseline(period: Any, numbers: Any, table: pd.DataFrame, target: Any) -> np.ndarray:
    """The right hedonic index, so that a slip in task 2 or 3 cannot lower the bar."""
    return hedonic_levels.solution(period, numbers, table, target)


def beats_the_baseline(
    network: PlainNetwork, inputs: list, true_indices: np.ndarray, baseline: np.ndarray
) -> bool:
    """The homes' indices are not a tenth better than the hedonic one. Are they flat, or noisy?"""
    error = _error(_indices_of(network, inputs), true_indices)
    return error <= 0.9 * _error(baseline, true_indices)


@assignment.task(marks=2, hint="Lessons 8 and 9 build and train this network.", compare=False)
def additive_network(period: Any, numbers: Any, area: Any, target: Any) -> Any:
    """Both branches learn together, and meet only in the sum."""
    import keras
    from keras import layers

    given = [keras.Input((20,)), keras.Input((8,)), keras.Input((1,), dtype="int32")]
    place = layers.Flatten()(layers.Embedding(25, 2)(given[2]))
    hidden = layers.Dense(32, activation="relu")(layers.Concatenate()([given[1], place]))
    level = layers.Dense(1, use_bias=False, kernel_initializer="zeros")(given[0])
    additive_network = keras.Model(given, layers.Add()([level, layers.Dense(1)(hidden)]))
    rate = keras.optimizers.schedules.CosineDecay(0.015, 400)
    additive_network.compile(keras.optimizers.Adam(rate), "mse", steps_per_execution=8)
    additive_network.fit([period, numbers, area], target, 500, epochs=10, verbose=0)
    return additive_network


@assignment.task(marks=3, hint="Lesson 14 adds exposures and movements.", compare=False)
def exposure_network(period: Any, numbers: Any, area: Any, target: Any) -> Any:
    """log price = level(period) + quality(home) + exposure(home) · movement(period)."""
    import keras
    from keras import layers

    given = [keras.Input((20,)), keras.Input((8,)), keras.Input((1,), dtype="int32")]
    place = layers.Flatten()(layers.Embedding(25, 2)(given[2]))
    hidden = layers.Dense(32, activation="relu")(layers.Concatenate()([given[1], place]))
    level = layers.Dense(1, use_bias=False, kernel_initializer="zeros")(given[0])
    movement = layers.Dense(2, use_bias=False, kernel_initializer="zeros")(given[0])
    own_growth = layers.Dot(axes=1)([layers.Dense(2)(hidden), movement])
    log_price = layers.Add()([level, layers.Dense(1)(hidden), own_growth])
    exposure_network = keras.Model(given, log_price)
    rate = keras.optimizers.schedules.CosineDecay(0.015, 400)
    exposure_network.compile(keras.optimizers.Adam(rate), "mse", steps_per_execution=8)
    exposure_network.fit([period, numbers, area], target, 500, epochs=10, verbose=0)
    return exposure_network


_WIRING = [three_inputs, embeds_the_area]
additive_network.requirements.extend([*_WIRING, branches_meet_in_a_sum, fits_the_prices])
exposure_network.requirements.extend([*_WIRING, branches_meet_in_a_product, beats_the_baseline])


@assignment.task(marks=2, hint="Lesson 14 sells one home in every period.", compare=False)
def home_indices(exposure_network: Any, numbers: Any, area: Any) -> np.ndarray:
    """The home stays as it is, so only the date moves its price."""
    homes = [numbers[:500].repeat(20, axis=0), area[:500].repeat(20, axis=0)]
    logs = exposure_network([np.tile(np.eye(20), (500, 1)), *homes]).numpy().reshape(500, 20)
    home_indices = 100 * np.exp(logs - logs[:, :1])
    return home_indices


@home_indices.accepts
def from_the_network(answers: dict[str, Any], inputs: list[np.ndarray]) -> np.ndarray:
    return _indices_of(answers["exposure_network"], inputs)


@home_indices.requirement
def start_at_100(indices: Any) -> bool:
    """Each home's first quarter should be 100. A network predicts logarithms, with no base."""
    return np.allclose(np.asarray(indices)[:, 0], 100)


@assignment.task(marks=1, hint="Take the steps of task 3.", rtol=1e-3, compare=False)
def network_error(home_indices: Any, true_indices: np.ndarray) -> float:
    """Now each home has a row of its own on both sides."""
    network_error = 100 * np.sqrt(np.log(home_indices / true_indices).var(axis=1).mean())
    return network_error


@network_error.accepts
def of_the_homes_indices(answers: dict[str, Any], true_indices: np.ndarray) -> float:
    return _error(answers["home_indices"], true_indices)


@assignment.task(marks=2, hint="Lesson 14 reads the index of a tier.", compare=False)
def small_levels(home_indices: Any, table: pd.DataFrame) -> np.ndarray:
    """The index of several homes is the mean of their log paths."""
    is_small = table["tot_sf"].to_numpy()[:500] < 1200
    small_levels = np.exp(np.log(np.asarray(home_indices)[is_small]).mean(axis=0))
    return small_levels


@small_levels.accepts
def of_the_small_homes(answers: dict[str, Any], table: pd.DataFrame) -> np.ndarray:
    return small_levels.solution(answers["home_indices"], table)


@small_levels.mistake
def averaged_the_levels(answers: dict[str, Any], table: pd.DataFrame) -> np.ndarray:
    """You averaged the indices themselves, and the task asks for the mean of their logarithms."""
    return np.asarray(answers["home_indices"])[table["tot_sf"][:HOMES] < 1200].mean(axis=0)


@assignment.figures
def reported(answers: dict[str, Any]) -> dict[str, Any]:
    return {
        "Error for homes, hedonic (task 3)": answers.get("hedonic_error"),
        "Error for homes, with the product (task 7)": answers.get("network_error"),
    }


@assignment.figures
def without_the_product(answers: dict[str, Any], inputs: list, true_indices: Any) -> dict[str, Any]:
    indices = _indices_of(answers["additive_network"], inputs)
    return {"Error for homes, additive network": _error(indices, true_indices)}


@assignment.figures
def small_homes(answers: dict[str, Any], table: pd.DataFrame, true_indices: Any) -> dict[str, Any]:
    return {
        "Last quarter, hedonic index": np.ravel(answers.get("hedonic_levels", np.nan))[-1],
        "Last quarter, small homes (task 8)": np.ravel(answers.get("small_levels", np.nan))[-1],
        "Last quarter, their truth": small_levels.solution(true_indices, table)[-1],
    }
