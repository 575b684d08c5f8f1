"""Exercises and questions for lesson 5."""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from hpi_teach.course.checks import keras_models
from hpi_teach.course.checks.exercise import Function
from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.lesson import Lesson
from hpi_teach.course.lessons import single_neuron
from hpi_teach.course.pictures.playground import validation_split

lesson = Lesson("05_layers_in_keras", "Layers, in Keras")
Table: TypeAlias = pd.DataFrame
Array = np.ndarray

for maker in (single_neuron.boston, single_neuron.features, single_neuron.test):
    lesson.given(maker)


@lesson.given
def train() -> Table:
    return validation_split()[0]


@lesson.given
def validation() -> Table:
    return validation_split()[1]


@lesson.given
def scaler(train: Table, features: list[str]) -> Any:
    return _fit_scaler(train[features])


@lesson.given
def predict(train: Table, features: list[str], scaler: Any) -> Function:
    def predict(model: Any, tracts: Table) -> np.ndarray:
        outputs = model(scaler.transform(tracts[features])).numpy().ravel()
        return outputs * train["CMEDV"].std() + train["CMEDV"].mean()

    return predict


@lesson.given
def network() -> Any:
    """A stand-in with made-up weights. The notebook passes the network that it trained."""
    model, random = _sequential((16, "relu"), (1, "linear")), np.random.default_rng(0)
    model.set_weights([random.normal(0, 0.5, part.shape) for part in model.get_weights()])
    return model


@lesson.given
def wide_curves() -> Table:
    """A stand-in. The notebook passes the curves of its own training run."""
    return pd.DataFrame({"training": [6, 4, 2, 1], "validation": [7, 5.5, 6, 6.5]}, [1, 2, 3, 4])


# The wider layer's forward pass, as the notebook has it.
_W = np.array([[0.5, -1.0, 1.0], [1.0, 0.25, 0.5]])
lesson.makers |= {
    "x": lambda: np.array([1.0, 2.0]),
    "y": lambda: 1.0,
    "v": lambda: np.array([1.0, 3.0, -0.5]),
    "z": lambda x: x @ _W + [0.5, 0.0, -1.0],
    "prediction": lambda z, v: np.maximum(z, 0) @ v + 0.5,
}


def _fit_scaler(table: Table) -> Any:
    from sklearn.preprocessing import StandardScaler

    return StandardScaler().fit(table)


def _sequential(*layers: tuple[int, str] | float) -> Any:
    """A model of `Dense` layers, given as (units, activation), and dropout rates."""
    import keras

    model = keras.Sequential([keras.Input((12,))])
    for layer in layers:
        if isinstance(layer, tuple):
            model.add(keras.layers.Dense(*layer))
        else:
            model.add(keras.layers.Dropout(layer))
    return model


def _structure(model: Any) -> tuple[str, ...]:
    """What a model does, in order, however it was put together."""
    keras_models.outputs(model, np.zeros((1, 12)))  # refuses all but a model of twelve features
    steps = ", ".join(step for layer in keras_models.layers_of(model) for step in _steps(layer))
    steps = re.sub(r"(dropout [\d.]+), relu", r"relu, \1", steps)  # either order gives the same
    return tuple(steps.split(", "))


def _steps(layer: Any) -> Iterator[str]:
    kind, settings = type(layer).__name__.casefold(), layer.get_config()
    if not settings.get("use_bias", True):
        raise NotYet("One of your layers has no biases. Leave `use_bias` as it is.")
    if kind == "relu" and (layer.max_value or layer.negative_slope or layer.threshold):
        raise NotYet("Those settings make another activation. A plain `ReLU()` needs none.")
    if kind not in ("inputlayer", "activation", "flatten") and settings.get("rate") != 0:
        yield f"{kind} {settings.get('units', settings.get('rate', ''))}".strip()
    activation = settings.get("activation", "linear")
    if not isinstance(activation, str):  # a layer, such as `ReLU()`
        yield from _steps(layer.activation)
    elif activation != "linear":
        yield activation


def _rmse(predictions: np.ndarray, tracts: Table) -> float:
    return np.sqrt(np.mean((predictions - tracts["CMEDV"]) ** 2))


@lesson.exercise(
    hint="Each neuron has a weight for every output of the layer before, plus a bias.",
    second_hint="The first hidden layer has (12 + 1) × 8. Add the second, whose 4 units each see "
    "8 outputs, and then the output neuron.",
)
def parameter_count() -> int:
    """A regression on the same features has 13. With 145 parameters for a few hundred tracts, even
    this small network has room to memorise."""
    parameter_count = (12 + 1) * 8 + (8 + 1) * 4 + (4 + 1) * 1
    return parameter_count


@parameter_count.mistake
def weights_only() -> int:
    """Those are the weights. Every hidden and output neuron has a bias too."""
    return 12 * 8 + 8 * 4 + 4


@parameter_count.mistake
def biases_for_inputs() -> int:
    """That is 12 too many. The inputs are not neurons, and have no biases."""
    return parameter_count.solution() + 12


@parameter_count.mistake
def counted_the_units() -> int:
    """That counts the circles in the drawing. The weights are the lines between them."""
    return 12 + 8 + 4 + 1


@parameter_count.mistake
def multiplied_the_layers() -> int:
    """Weights join only neighbouring layers. Count them for each pair, and add."""
    return 12 * 8 * 4


@lesson.exercise(
    hint="Copy the definition of `network`, and list two hidden `Dense` layers before the last.",
    second_hint="The list has four entries: `keras.Input`, two `Dense` layers with "
    '`activation="relu"`, and `Dense(1)`. `deeper.summary()` shows what you have built.',
    probe=_structure,
)
def deeper() -> Any:
    """`deeper.count_params()` will confirm your answer to exercise 1."""
    import keras

    deeper = keras.Sequential(
        [
            keras.Input(shape=(12,)),
            keras.layers.Dense(8, activation="relu"),
            keras.layers.Dense(4, activation="relu"),
            keras.layers.Dense(1),
        ]
    )
    return deeper


@deeper.mistake
def no_activations() -> Any:
    """`Dense` is linear unless told otherwise, and a stack of linear layers is only a regression.
    Give each hidden layer `activation="relu"`."""
    return _sequential((8, "linear"), (4, "linear"), (1, "linear"))


@deeper.mistake
def relu_on_the_output() -> Any:
    """A ReLU output cannot go below 0, but a standardised value is negative for every tract below
    the mean. Leave the output layer linear."""
    return _sequential((8, "relu"), (4, "relu"), (1, "relu"))


@lesson.exercise(
    hint="Go forward first, for z, h and the prediction. Then go back from 2 × (prediction − y).",
    second_hint="z and h are 7, and the prediction is 4.5, so 3 arrives at the output neuron. v "
    "multiplies h. For w, go on through v and the ReLU, and multiply by x.",
)
def tiny_gradient() -> tuple[float, float]:
    """The prediction is too high, so both gradients are positive and a step lowers both weights.
    Put this tract into the Keras cell to see the same figures."""
    hidden = max(0.8 * 10 - 1, 0)
    at_output = 2 * (0.5 * hidden + 1 - 3)
    at_hidden = at_output * 0.5 * 1  # back through v, and through a ReLU that is on
    tiny_gradient = (at_hidden * 10, at_output * hidden)
    return tiny_gradient


@tiny_gradient.mistake
def skipped_the_output_weight() -> tuple[float, float]:
    """The gradient for v is right. On the way back to w, you must also multiply by v."""
    return 30, 21


@tiny_gradient.mistake
def gave_the_biases() -> tuple[float, float]:
    """Those numbers arrive at the two neurons, so they are the biases' gradients. For a weight,
    multiply by its input: x for w, and h for v."""
    return 1.5, 3


@tiny_gradient.mistake
def multiplied_v_by_x() -> tuple[float, float]:
    """The gradient for w is right. The input that v multiplies is h, not x."""
    return 15, 30


@tiny_gradient.mistake
def took_the_relus_output() -> tuple[float, float]:
    """On the way back you multiplied by the ReLU's output, 7. Use its slope, which is 1."""
    return 105, 21


@tiny_gradient.mistake
def kept_the_first_tract() -> tuple[float, float]:
    """Those belong to the tract in the picture. Go forward again, with x = 10 and y = 3."""
    return -10, -12


@lesson.exercise(
    hint="Find the three numbers that arrive at the hidden units. Each weight's gradient is its "
    "input times its unit's number.",
    second_hint="Start from `2 * (prediction - y)`. Multiply by `v`, and by each ReLU's slope, "
    "`(z > 0)`. Then use `np.outer` with `x` first.",
)
def layer_gradient(x: Array, y: float, v: Array, z: Array, prediction: float) -> Array:
    """The middle column is zero. That unit is off for this tract, so no gradient gets through it,
    and its weights learn nothing here."""
    at_units = 2 * (prediction - y) * v * (z > 0)
    layer_gradient = np.outer(x, at_units)
    return layer_gradient


@layer_gradient.mistake
def ignored_the_relu(x: Array, y: float, v: Array, prediction: float) -> Array:
    """The middle unit's sum is negative, so its ReLU has a slope of 0. Multiply by `(z > 0)`."""
    return np.outer(x, 2 * (prediction - y) * v)


@layer_gradient.mistake
def used_the_outputs(x: Array, y: float, v: Array, z: Array, prediction: float) -> Array:
    """You multiplied by each ReLU's output. The chain rule needs its slope, `(z > 0)`."""
    return np.outer(x, 2 * (prediction - y) * v * np.maximum(z, 0))


@layer_gradient.mistake
def lost_the_factor(x: Array, y: float, v: Array, z: Array, prediction: float) -> Array:
    """Every entry is half the size. The backward pass starts from 2 × the error."""
    return layer_gradient.solution(x, y, v, z, prediction) / 2


@lesson.exercise(hint="`idxmin()` gives the row label of a column's smallest value.")
def best_epoch(wide_curves: Table) -> int:
    """Later epochs bought nothing on unseen tracts. `keras.callbacks.EarlyStopping` can watch for
    this moment, and with `restore_best_weights=True` it goes back to it."""
    best_epoch = wide_curves["validation"].idxmin()
    return best_epoch


@best_epoch.mistake
def chosen_on_training_data(wide_curves: Table) -> Any:
    """That is where the training error is lowest, which rewards memorising. Use validation."""
    return wide_curves["training"].idxmin()


@best_epoch.mistake
def counted_from_zero(wide_curves: Table) -> Any:
    """One too few: that is a position, counted from 0. The epoch is the row's label."""
    return wide_curves["validation"].argmin()


@lesson.exercise(
    hint="After the input come three layers: `Dense`, `Dropout`, `Dense`.",
    second_hint="`keras.layers.Dropout(rate)` acts on the layer just before it, and `rate` is the "
    "fraction to silence.",
    probe=_structure,
)
def with_dropout() -> Any:
    """At each step about 8 of the 32 hidden outputs are silenced, differently for every tract."""
    import keras

    with_dropout = keras.Sequential(
        [
            keras.Input(shape=(12,)),
            keras.layers.Dense(32, activation="relu"),
            keras.layers.Dropout(0.25),
            keras.layers.Dense(1),
        ]
    )
    return with_dropout


@with_dropout.mistake
def fraction_kept() -> Any:
    """The rate is the fraction to silence, not the fraction to keep."""
    return _sequential((32, "relu"), 0.75, (1, "linear"))


@lesson.exercise(
    hint="`predict(network, tracts)` scales the tracts for you. Which have we not used yet?",
    second_hint='`root_mean_squared_error` takes the true values, `test["CMEDV"]`, and then the '
    "predictions.",
    atol=0.006,
)
def final_rmse(network: Any, test: Table, predict: Function) -> float:
    """No weight and no choice depended on the test tracts, so this is the figure to report."""
    final_rmse = np.sqrt(np.mean((predict(network, test) - test["CMEDV"]) ** 2))
    return final_rmse


@final_rmse.mistake
def scored_on_validation_data(network: Any, validation: Table, predict: Function) -> float:
    """That is the validation error. We used those tracts to compare models, and a winner's score
    includes some luck. Report the error on `test`."""
    return _rmse(predict(network, validation), validation)


lesson.open_question(
    "linear_depth",
    "Choose three layers and the linear activation. Does depth help?",
    "Not at all: it ends at 5.9 again, and the map is the same tilted plane. A weighted sum of "
    "weighted sums is a weighted sum. Bends come from activations.",
    settings={"layers": 3, "activation": "linear"},
)
lesson.open_question(
    "creases",
    "With one layer, compare relu with tanh. How do their maps differ?",
    "Each ReLU unit adds one straight crease, so the map is made of flat facets, and it keeps "
    "climbing beyond the data. Each tanh unit adds a soft step, so the map is smooth, and levels "
    "off. Both beat the regression.",
    settings={"activation": ["relu", "tanh"]},
)
lesson.open_question(
    "overfit_it",
    "Overfit: two ReLU layers of 64 units, on 40 tracts. What does it believe where there are no "
    "dots? Turn Dropout up to 0.5. Is the map calmer? Is the validation error lower?",
    "The training error falls below 1 while the validation error stays near 5 or 6. Away from the "
    "dots the map goes its own way, with some seeds to values below zero. Dropout makes it much "
    "calmer. But the validation error is usually no lower: 40 tracts are too few, with or without "
    "it.",
    settings={"layers": 2, "units": 64, "tracts": 40, "dropout": [0, 0.5]},
)
lesson.question(
    "linear_stack",
    "A network has three hidden layers of 64 units, all linear. What can it fit?",
    right=("Only what a regression can", "A weighted sum of weighted sums is a weighted sum."),
    wrong=[
        ("Curves with three bends", "Bends come from activations, and a linear one makes none."),
        ("Almost any continuous curve", "That takes an activation that bends, such as ReLU."),
        ("Steps, much like a tree", "Steps need thresholds. Nothing in this network has one."),
    ],
)


lesson.question(
    "unit_is_off",
    "A ReLU unit's sum is negative for a tract. What gradient does that tract give the unit's "
    "incoming weights?",
    right=("Zero", "The ReLU's slope is 0 there, and it is one factor in the chain."),
    wrong=[
        ("A negative one", "The sum is negative, but the chain rule uses the slope."),
        ("The same as if it were on", "A nudge to those weights would not change its output."),
    ],
)
lesson.question(
    "curves_part",
    "The training error keeps falling while the validation error climbs. What is happening?",
    right=("The network is overfitting", "It is learning quirks of the training tracts."),
    wrong=[
        ("The network is too small", "Too small a network leaves both errors high."),
        ("The learning rate is too high", "Diverging steps would raise the training error too."),
        ("Training has not gone far enough", "On this trend, more epochs only widen the gap."),
    ],
)
lesson.question(
    "dropout_when",
    "When does a dropout layer silence neurons?",
    right=("Only during training", "Predictions use every neuron, so they are not random."),
    wrong=[
        ("Only when predicting", "Then the same tract would get a new value every time."),
        ("Whenever the model runs", "Keras switches it off for validation and prediction."),
        ("Once, before training", "It draws afresh at every step. No neuron is lost for good."),
    ],
)
lesson.question(
    "steps_in_an_epoch",
    "With 320 training tracts and batches of 32, how often do the weights change in 5 epochs?",
    right=("50 times", "Ten batches make an epoch, and each batch makes one step."),
    wrong=[
        ("5 times", "That would be so if one batch held all the tracts."),
        ("160 times", "32 is the size of a batch. The number of batches is 320 / 32."),
        ("1,600 times", "That would be so with one tract in each batch."),
    ],
)
lesson.open_question(
    "network_or_line",
    "A tax office must value homes, and explain each value to its owner. A network has the lower "
    "test error. Should the office use it?",
    "Not on that evidence alone. Ask whether the lead survives other splits and seeds, whether the "
    "errors fall harder on some neighbourhoods, and what happens for homes unlike any in training. "
    "A regression explains itself through its coefficients. A network's weights do not, so it "
    "needs a further tool to split each prediction among the features: lesson 10 has one.",
)
