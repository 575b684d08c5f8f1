"""Exercises and questions for lesson 8."""

from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.course.checks import training
from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.checks.keras_models import layers_of, outputs, require_model
from hpi_teach.course.lesson import Lesson
from hpi_teach.data import datasets
from hpi_teach.data.sales import Sales

lesson = Lesson("08_two_branch_network", "The two-branch network")


@lesson.given
def sales() -> Sales:
    return datasets.seattle_sales("quarter")


@lesson.given
def table(sales: Sales) -> pd.DataFrame:
    return sales.table


training.give_recipe(lesson)


@lesson.given
def vectors() -> np.ndarray:
    """A stand-in. The notebook passes the embedding that it trained."""
    return np.random.default_rng(0).normal(size=(26, 2))


@lesson.given
def zeroed() -> np.ndarray:
    """A stand-in. The notebook passes its own network's outputs."""
    return np.linspace(13.0, 13.45, 28)


def _wire(
    activation: str | None = "relu",
    units: int = 8,
    ending: str | None = None,
    leak: bool = False,
    swapped: bool = False,
    added: bool = True,
) -> Any:
    """The network of exercise 2, or one of its faulty cousins."""
    import keras
    from keras import layers

    period, numbers = keras.Input((28,)), keras.Input((9,))
    shallow, deep = (numbers, period) if swapped else (period, numbers)
    seen = layers.Concatenate()([deep, shallow]) if leak else deep
    quality = layers.Dense(1, ending)(layers.Dense(units, activation)(seen))
    join = layers.Add() if added else layers.Concatenate()
    return keras.Model([period, numbers], join([layers.Dense(1)(shallow), quality]))


def _settings(layer: Any) -> dict[str, Any]:
    kind = type(layer).__name__
    return {"activation": kind.lower()} if kind.endswith("ReLU") else layer.get_config()


def _wiring(model: Any) -> str:
    """How a model behaves, whatever its layers are called. A copy with random weights shows it."""
    import keras

    require_model(model)
    twin, random = keras.models.clone_model(model), np.random.default_rng(0)
    twin.set_weights([random.normal(size=part.shape) for part in twin.get_weights()])
    if sorted(tensor.shape[1:] for tensor in twin.inputs) != [(9,), (28,)]:
        raise NotYet("The model needs two inputs, of 28 and of 9 columns.")
    if [output.shape[1:] for output in twin.outputs] != [(1,)]:
        return "several outputs"
    homes = np.linspace(-3, 3, 7)[:, None] * random.normal(size=9)  # evenly along a line
    by_width = {28: np.eye(28).repeat(len(homes), axis=0), 9: np.tile(homes, (28, 1))}
    rows = [by_width[tensor.shape[1]] for tensor in twin.inputs]
    grid = outputs(twin, rows).reshape(28, len(homes))
    changes = np.diff(grid, axis=0)
    if np.ptp(changes, axis=1).max() > 1e-3:
        return "each home has its own path"
    settings = [_settings(layer) for layer in layers_of(twin)]
    if [setting["units"] for setting in settings if setting.get("units", 1) > 1] != [8]:
        return "other hidden layers"
    bent = [setting for setting in settings if setting.get("activation", "linear") != "linear"]
    if len(bent) > 1 or any(setting.get("units") == 1 for setting in bent):
        return "a bent ending"
    if any(setting["activation"] != "relu" for setting in bent):
        return "another activation"
    if np.abs(np.diff(grid, 2, axis=1)).max() < 1e-3:
        return "the bend misses the home" if bent else "no bend"
    return f"follows the period: {np.abs(changes).max() > 1e-3}"


@lesson.exercise(
    hint="Take `np.log` first. Then subtract the mean, and divide by `std()`.", atol=1e-3
)
def scaled_lot(table: pd.DataFrame) -> pd.Series:
    """Without the log, the largest lot would lie dozens of standard deviations out."""
    logs = np.log(table["lot_sf"])
    scaled_lot = (logs - logs.mean()) / logs.std()
    return scaled_lot


@lesson.exercise(
    hint="Follow `build`, without the area. `period` goes through one `Dense(1)`, `numbers` "
    "through two `Dense` layers, and `layers.Add()` joins the two results.",
    second_hint="Start with `period = keras.Input((28,))` and `numbers = keras.Input((9,))`. End "
    "with `keras.Model([period, numbers], layers.Add()([level, quality]))`.",
    probe=_wiring,
)
def small_network() -> Any:
    """Whatever weights it learns, a change of period will move every home's log price alike."""
    import keras
    from keras import layers

    period, numbers = keras.Input((28,)), keras.Input((9,))
    level = layers.Dense(1, use_bias=False)(period)
    quality = layers.Dense(1)(layers.Dense(8, activation="relu")(numbers))
    small_network = keras.Model([period, numbers], layers.Add()([level, quality]))
    return small_network


@small_network.mistake
def time_in_the_property_branch() -> Any:
    """The period and the home are tangled, so each home gets a path of its own. Keep `period` out
    of the hidden layer, and let a plain sum be the last step."""
    return _wire(leak=True)


@small_network.mistake
def no_activation() -> Any:
    """Nothing bends, so you have rebuilt the hedonic regression. The hidden layer needs
    `activation="relu"`."""
    return _wire(activation=None)


@small_network.mistake
def another_activation() -> Any:
    """The wiring is right, but we asked for ReLU units."""
    return _wire(activation="tanh")


@small_network.mistake
def another_size() -> Any:
    """We asked for one hidden layer, of 8 units. Every other `Dense` layer has one unit."""
    return _wire(units=16)


@small_network.mistake
def bent_ending() -> Any:
    """Only the hidden layer should have an activation. End each branch in a linear unit, so that
    it can give any number."""
    return _wire(ending="relu")


@small_network.mistake
def branches_swapped() -> Any:
    """The hidden layer is in the wrong branch. It should see the 9 numbers, not the period."""
    return _wire(swapped=True)


@small_network.mistake
def not_added() -> Any:
    """This gives several numbers for each sale. End each branch in one unit, and join the two with
    `layers.Add()`."""
    return _wire(added=False)


@lesson.exercise(
    hint='The rows are in the order of `table["area"].cat.categories`. Its `get_loc` method finds '
    "a label's position.",
    atol=0.005,
)
def area_vector(vectors: np.ndarray, table: pd.DataFrame) -> np.ndarray:
    """The layer does the same: code in, row out. Find this point in the picture above."""
    area_vector = vectors[table["area"].cat.categories.get_loc(14)]
    return area_vector


@area_vector.mistake
def label_taken_for_position(vectors: np.ndarray) -> np.ndarray:
    """That is row 14, which belongs to another area. 14 is a label: find its position first."""
    return vectors[14]


@area_vector.mistake
def counted_from_one(vectors: np.ndarray) -> np.ndarray:
    """That is the 14th row. The labels do not start at 1, so find the position of 14 among them."""
    return vectors[13]


@lesson.exercise(
    hint="Subtract the first value from them all. Then undo the log, and scale to 100."
)
def my_index(zeroed: np.ndarray) -> np.ndarray:
    """Subtracting the base period removes the blank home's log Q, and leaves only the market."""
    my_index = 100 * np.exp(zeroed - zeroed[0])
    return my_index


@lesson.exercise(
    hint="2012Q1 is position 8, and 2016Q4 is the last. Only the market's part of the log price "
    "changes, by the same amount as for the blank home."
)
def later_value(zeroed: np.ndarray) -> float:
    """You needed to know nothing about the home. That is what the plus sign buys."""
    later_value = 400_000 * np.exp(zeroed[-1] - zeroed[8])
    return later_value


@later_value.mistake
def from_the_base(zeroed: np.ndarray) -> float:
    """That is the growth since 2010Q1. Measure it from 2012Q1 instead."""
    return 400_000 * np.exp(zeroed[-1] - zeroed[0])


@later_value.mistake
def index_points(zeroed: np.ndarray) -> float:
    """You took index points for a percentage. Divide one value of the index by the other."""
    return 400_000 * (1 + np.exp(zeroed[-1] - zeroed[0]) - np.exp(zeroed[8] - zeroed[0]))


@lesson.exercise(
    hint="Of each column, ask: with it and `age`, could I work out when the home sold?"
)
def keep_out() -> set[str]:
    """The rate follows the quarter, and the year built plus the age is the year of sale."""
    keep_out = {"year_sold", "mortgage_rate", "year_built"}
    return keep_out


@keep_out.mistake
def missed_the_sum() -> set[str]:
    """Both are right, and there is one more. What can be added to `age` to give a date?"""
    return {"year_sold", "mortgage_rate"}


@keep_out.mistake
def missed_the_rate() -> set[str]:
    """Both are right, and there is one more. Which column is the same for all sales of a
    quarter?"""
    return {"year_sold", "year_built"}


@keep_out.diagnosis
def kept_out_too_much(names: Any) -> bool:
    """A garage or a view describes the home, and says nothing of when it sold. List only the
    columns that do."""
    return pd.api.types.is_list_like(names) and bool(
        {"garage_size", "has_view"} & {*map(str, names)}
    )


def _own_network(model: Any, inputs: Any, sales: Sales, baseline: Any) -> training.Checkup:
    require_model(model)
    if 4 not in [getattr(layer, "output_dim", 0) for layer in layers_of(model)]:
        raise NotYet("The area should go through an `Embedding` with 4 numbers in each row.")
    return training.examine(model, inputs, sales, baseline)


@lesson.exercise(
    hint="Three inputs, a `level` layer, an embedding that joins the numbers, hidden layers, one "
    "linear unit, and `Add`. Then call `train` on your model.",
    second_hint='The area needs `keras.Input((1,), dtype="int32", name="area")`, then '
    "`layers.Embedding(26, 4)`, then `layers.Flatten()`. Start `level` at zeros, and train with "
    "`train(my_network, inputs, target)`.",
    probe=_own_network,
    **training.BY_BEHAVIOUR,
)
def my_network(inputs: Any, target: np.ndarray, train: Any) -> Any:
    """Another property branch, and the same market."""
    import keras
    from keras import layers

    period, numbers = keras.Input((28,), name="period"), keras.Input((9,), name="numbers")
    area = keras.Input((1,), dtype="int32", name="area")
    level = layers.Dense(1, use_bias=False, kernel_initializer="zeros")(period)
    place = layers.Flatten()(layers.Embedding(26, 4)(area))
    hidden = layers.Dense(24, activation="relu")(layers.Concatenate()([numbers, place]))
    quality = layers.Dense(1)(hidden)
    my_network = keras.Model([period, numbers, area], layers.Add()([level, quality]))
    train(my_network, inputs, target)
    return my_network


@my_network.mistake
def undertrained(inputs: Any, build: Any) -> Any:
    return build(inputs, embedding=4)


lesson.question(
    "why_a_sum",
    "Why do the two branches meet only in a sum?",
    right=(
        "So that all homes have one path",
        "A change of period moves every log price alike, so any home will reveal the index.",
    ),
    wrong=[
        (
            "Because that always predicts best",
            "A freer wiring may predict better. It has no one index.",
        ),
        ("Because Keras has no other way to join them", "It has several, such as `Concatenate`."),
        ("So that the network cannot overfit", "The property branch can still memorise homes."),
    ],
)
lesson.question(
    "ones_for_zeros",
    "You read the index with every property input set to 1 instead of 0. What changes?",
    right=(
        "The index stays the same",
        "The property branch adds another constant, and rebasing removes it.",
    ),
    wrong=[
        ("The whole index is higher", "The outputs shift, but the index starts at 100 again."),
        ("The index is steeper", "That would need the home and the period to interact."),
        ("The index is flat", "The period input still changes, and the market branch with it."),
    ],
)
lesson.question(
    "embedding_size",
    "How many weights has an embedding of length 4 for 300 postcodes?",
    right=("1,200", "It is a table with a row for each postcode, and four numbers in a row."),
    wrong=[
        ("4", "Each postcode has four numbers of its own."),
        ("300", "That is length 1: a coefficient for each dummy."),
        ("1,204", "That counts four biases, and an embedding has none."),
    ],
)
lesson.question(
    "leak_shows",
    "The date has leaked into the property branch. How will you notice?",
    right=(
        "The baseline disagrees",
        "Part of the trend has gone to the other branch. Always draw the hedonic index too.",
    ),
    wrong=[
        (
            "The training loss is much higher",
            "The sum is as good as before. Only its split is wrong.",
        ),
        ("The validation loss climbs", "Held-out sales have dates too, and are predicted well."),
        ("Keras raises an error", "To Keras the date is a column like any other."),
    ],
)
lesson.open_question(
    "first_epochs",
    "How soon does the climb appear? What do the later epochs add?",
    "Most of it is there within one epoch, since a flat market leaves large residuals in early "
    "and late sales, and those give steady gradients. After that the line trembles around the "
    "baseline with the luck of each batch. The last epochs, with their small steps, take the "
    "tremble out.",
    settings={"epoch": [0, 0.2, 0.5, 1, 2, 3, 4, 6, 8]},
)
lesson.open_question(
    "stopped_early",
    "Suppose that you had stopped at epoch 0.2. What would you have told a home owner?",
    "That prices rose far less than they did. The weights start from a flat market, so a network "
    "that stops too soon errs on the side of no change. Its line looks plausible, and only the "
    "baseline beside it gives it away.",
    settings={},
)
lesson.open_question(
    "renovations",
    "Suppose that more and more owners renovate before they sell, and that no column records it. "
    "Which branch gets the credit? Would more hidden layers help?",
    "The market branch. Later sales fetch more than their recorded features explain, and only the "
    "period can account for it, so the index rises too fast. This is lesson 7's "
    "omitted-variable bias. Hidden layers can find a better shape for the features that they are "
    "given, but they cannot recover one that left no trace in them. The remedy is better data.",
)
