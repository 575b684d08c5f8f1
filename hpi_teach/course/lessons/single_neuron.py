"""Exercises and questions for lesson 4."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from hpi_teach.course.checks.exercise import Function
from hpi_teach.course.lesson import Lesson
from hpi_teach.course.pictures import single_neuron as pictures
from hpi_teach.data import datasets

lesson = Lesson("04_single_neuron", "A single neuron")
Table: TypeAlias = pd.DataFrame


@lesson.given
def boston() -> Table:
    return datasets.boston()


@lesson.given
def features(boston: Table) -> list[str]:
    return list(boston.loc[:, "CRIM":"LSTAT"])


@lesson.given
def train() -> Table:
    return pictures.boston_split()[0]


@lesson.given
def test() -> Table:
    return pictures.boston_split()[1]


@lesson.given
def centre(train: Table, features: list[str]) -> pd.Series:
    return train[features].mean()


@lesson.given
def spread(train: Table, features: list[str]) -> pd.Series:
    return train[features].std()


@lesson.given
def descend() -> Function:
    return pictures.descend


@lesson.given
def trained(train: Table, features: list[str]) -> tuple[np.ndarray, float, list[float]]:
    return pictures.descend(_standardised(train[features], train), train["CMEDV"], 0.1, 1000)


@lesson.given
def weights(trained: tuple[np.ndarray, float, list[float]]) -> np.ndarray:
    return trained[0]


@lesson.given
def bias(trained: tuple[np.ndarray, float, list[float]]) -> float:
    return trained[1]


def _standardised(table: Table, source: Table) -> Table:
    return (table - source[table.columns].mean()) / source[table.columns].std()


def _rmse(inputs: Table, tracts: Table, weights: np.ndarray, bias: float) -> float:
    return np.sqrt(np.mean((inputs @ weights + bias - tracts["CMEDV"]) ** 2))


@lesson.exercise(hint='`boston.groupby("CHAS")["CMEDV"].mean()` gives both means.', atol=0.05)
def river_gap(boston: Table) -> float:
    """River tracts are dearer by about 6,350 dollars on average. They differ in other ways too, so
    this is not the price of the river alone."""
    means = boston.groupby("CHAS")["CMEDV"].mean()
    river_gap = means[1] - means[0]
    return river_gap


@river_gap.mistake
def river_mean_only(boston: Table) -> float:
    """That is the mean of the river tracts. Now subtract the mean of the others."""
    return boston.query("CHAS == 1")["CMEDV"].mean()


@river_gap.mistake
def compared_with_all(boston: Table) -> float:
    """You subtracted the mean of all tracts, which includes those on the river. Compare with the
    tracts where `CHAS` is 0."""
    return river_mean_only(boston) - boston["CMEDV"].mean()


@river_gap.mistake
def took_the_uncorrected_values(boston: Table) -> float:
    """Close, but that is the column `MEDV`, with its miscoded rows. Use `CMEDV`."""
    return river_gap.solution(boston.assign(CMEDV=boston["MEDV"]))


@lesson.exercise(
    hint="Reuse `centre` and `spread`. Compute nothing new from `test`.", rtol=5e-3, atol=0.005
)
def scaled_test(test: Table, features: list[str], centre: pd.Series, spread: pd.Series) -> Table:
    """These columns have means near 0, but not exactly 0, and that is as it should be: six rooms
    must become the same number in every table that the model sees."""
    scaled_test = (test[features] - centre) / spread
    return scaled_test


@scaled_test.mistake
def scaled_with_test_data(test: Table, features: list[str]) -> Table:
    """You scaled with the test tracts' own mean and standard deviation, so the same tract would get
    one number in training and another here. Use the training values, `centre` and `spread`."""
    return _standardised(test[features], test)


def _try_neuron(neuron: Function) -> list[Any]:
    inputs = np.array([1.5, -1.0, 0.5])
    cases = [([4.0, -2.0, -1.0], 22.0), ([-3.0, 2.0, 1.0], 1.0), ([1.0, 0.5, 2.0], -5.0)]
    return [neuron(inputs.copy(), np.array(weights), bias) for weights, bias in cases]


@lesson.exercise(
    hint="The sum is `inputs @ weights + bias`, and ReLU is `np.maximum(0, total)`.",
    probe=_try_neuron,
)
def relu_neuron() -> Function:
    """Multiply, add, bend. The networks in this course are made of this function, many times
    over."""

    def relu_neuron(inputs: np.ndarray, weights: np.ndarray, bias: float) -> float:
        return np.maximum(0, inputs @ weights + bias)

    return relu_neuron


@relu_neuron.mistake
def no_activation() -> Function:
    """That is the sum, which can be negative. ReLU must then turn a negative sum into 0. (Use
    `np.maximum`, which compares two values. `np.max` does not.)"""
    return lambda inputs, weights, bias: inputs @ weights + bias


@relu_neuron.mistake
def bias_after_activation() -> Function:
    """You added the bias after the activation. It belongs inside, where it moves the bend."""
    return lambda inputs, weights, bias: max(0, inputs @ weights) + bias


@relu_neuron.mistake
def bent_the_inputs() -> Function:
    """You applied ReLU to the inputs. It comes last, after the sum and the bias."""
    return lambda inputs, weights, bias: np.maximum(0, inputs) @ weights + bias


@relu_neuron.mistake
def dropped_the_sign() -> Function:
    """`abs` turns a negative sum positive. ReLU turns it into 0."""
    return lambda inputs, weights, bias: abs(inputs @ weights + bias)


@lesson.exercise(hint="New weight = old weight − learning rate × gradient. Mind the two minuses.")
def next_weight() -> float:
    """A negative gradient says that the loss falls as the weight grows, so the weight grows."""
    next_weight = 2 - 0.1 * -9
    return next_weight


@next_weight.mistake
def uphill() -> float:
    """You added the gradient, which climbs the loss. Subtract it to go down."""
    return 2 + 0.1 * -9


@lesson.exercise(
    hint="First the two errors, prediction minus truth. Then twice the mean of error × input for "
    "the weight, and twice the mean error for the bias.",
    second_hint="The predictions are 23 and 14, so the errors are −3 and 2.",
)
def first_gradient() -> tuple[float, float]:
    """Both are negative, so a step downhill raises the weight and the bias."""
    two_inputs, two_values = np.array([1, -2]), np.array([26, 12])
    two_errors = 3 * two_inputs + 20 - two_values
    first_gradient = (2 * np.mean(two_errors * two_inputs), 2 * np.mean(two_errors))
    return first_gradient


@first_gradient.mistake
def summed_the_tracts() -> tuple[float, float]:
    """You added the two tracts' gradients. The loss is their mean, so divide by 2."""
    return -14, -2


@first_gradient.mistake
def lost_the_two() -> tuple[float, float]:
    """A factor is missing: the derivative of the squared error is 2 × error."""
    return -3.5, -0.5


@first_gradient.mistake
def multiplied_the_means() -> tuple[float, float]:
    """You multiplied the mean error by the mean input. Multiply tract by tract, then average."""
    return 0.5, -1


@lesson.exercise(
    hint='Pass `boston[["CHAS"]]` (two pairs of brackets make a table) and `boston["CMEDV"]`. '
    "`descend` returns three things, and the weights come first.",
    second_hint="With the result stored as `river_fit`, `river_fit[0]` is an array of weights, "
    "which here has one value.",
    atol=0.05,
)
def river_weight(boston: Table, descend: Function) -> float:
    """It is the gap of exercise 1. As in lesson 2, a dummy on its own has a difference of two means
    for its coefficient, and the neuron found it without being told about groups."""
    river_fit = descend(boston[["CHAS"]], boston["CMEDV"], learning_rate=0.1, steps=1000)
    river_weight = river_fit[0][0]
    return river_weight


@river_weight.mistake
def took_the_bias(boston: Table, descend: Function) -> float:
    """That is the bias, the mean value away from the river. The weights are returned first."""
    return descend(boston[["CHAS"]], boston["CMEDV"], 0.1, 1000)[1]


@river_weight.mistake
def learned_the_uncorrected_values(boston: Table, descend: Function) -> float:
    """Close, but your target is `MEDV`, with its miscoded rows. Use `CMEDV`."""
    return descend(boston[["CHAS"]], boston["MEDV"], 0.1, 1000)[0][0]


@river_weight.mistake
def standardised_the_dummy(boston: Table, descend: Function) -> float:
    """That is the weight of a standardised `CHAS`. Leave it as 0 and 1."""
    return river_weight.solution(boston, descend) * boston["CHAS"].std()


@lesson.exercise(
    hint="Standardise `test[features]` with `centre` and `spread`, predict with `@ weights + "
    'bias`, subtract `test["CMEDV"]`, then square, average and take the root.',
    second_hint="With the predictions in `predicted`, the RMSE is `np.sqrt(np.mean((predicted - "
    'test["CMEDV"]) ** 2))`.',
    atol=0.006,
)
def test_rmse(
    test: Table,
    features: list[str],
    centre: pd.Series,
    spread: pd.Series,
    weights: np.ndarray,
    bias: float,
) -> float:
    """On an unseen tract the neuron errs by about 5,300 dollars, more than on the tracts that it
    learned from. With only 127 test tracts, another split would give a rather different figure."""
    test_predictions = ((test[features] - centre) / spread) @ weights + bias
    test_rmse = np.sqrt(np.mean((test_predictions - test["CMEDV"]) ** 2))
    return test_rmse


@test_rmse.mistake
def rescaled_with_test_data(
    test: Table, features: list[str], weights: np.ndarray, bias: float
) -> float:
    """You scaled with the test tracts' own mean and standard deviation. The weights were learned on
    the training scale, so use `centre` and `spread`."""
    return _rmse(_standardised(test[features], test), test, weights, bias)


@test_rmse.mistake
def not_scaled(test: Table, features: list[str], weights: np.ndarray, bias: float) -> float:
    """The weights expect standardised inputs, and these were raw. Scale the test tracts first."""
    return _rmse(test[features], test, weights, bias)


lesson.open_question(
    "hand_trained",
    "Get the RMSE under 6,700 dollars with the linear activation. Then get under 6,500 with the "
    "sigmoid. Why can it do better?",
    "Linear: a weight of 0.12 and a bias of 0.46 give about 6,640. Sigmoid: 0.60 and −0.22 give "
    "about 6,450. The sigmoid flattens at the bottom, as the values do: tracts with very few "
    "rooms are not as cheap as a straight line says.",
    settings={
        "activation": ["linear", "sigmoid"],
        "weight": [0, 0.12, 0.3, 0.6],
        "bias": [-0.22, 0, 0.2, 0.46],
    },
)
lesson.open_question(
    "hinge",
    "Choose ReLU and move the sliders. Where is the hinge?",
    "Where the sum is 0, which is at rooms = −bias / weight. With a weight of 0.2 and a bias of "
    "0.2 it is at −1. The bias slides the hinge along, and the sign of the weight decides which "
    "side of it is flat.",
    settings={"activation": "relu", "weight": [-0.2, 0.2, 0.4], "bias": [-0.2, 0, 0.2, 0.4]},
)
lesson.open_question(
    "overshoot",
    "Raise the learning rate to 0.5, then 0.9, then 1.05. When do the steps overshoot? When do "
    "they diverge, landing higher each time?",
    "At 0.5 the first step lands on the star. At 0.9 each step jumps over it, but lands nearer "
    "than the last, so the walk zigzags home. At 1.05 each jump lands farther away, and the loss "
    "grows without end. These limits belong to this bowl: other data have others.",
    settings={"learning_rate": [0.1, 0.5, 0.9, 1.05], "steps": [1, 2, 5, 10]},
)
lesson.open_question(
    "raw_rooms",
    "Go back to 0.1 and untick Standardise. Can any of the rates reach the star in 30 steps?",
    "No. From 0.03 up the steps diverge. The three smaller rates drop into the valley, and then "
    "hardly move along it: after 30 steps the loss is still near 59, against 44 at the star.",
    settings={
        "learning_rate": [0.003, 0.01, 0.02, 0.03, 0.1],
        "standardise": False,
        "steps": [5, 30],
    },
)
lesson.question(
    "bias_is",
    "A linear neuron's bias plays the part of what, in a regression?",
    right=("The intercept", "Both are the prediction when every input is 0."),
    wrong=[
        ("A slope", "The weights are the slopes. The bias is multiplied by no input."),
        ("A residual", "A residual belongs to one tract. The bias is the same for all."),
        ("The mean error", "In statistics bias can mean that. In a neuron it is an added number."),
    ],
)
lesson.question(
    "loss_explodes",
    "The loss grows at every step: 600, 900, 2,000, 9,000. What do you try first?",
    right=("A smaller learning rate", "Each step jumps across the valley and lands higher up."),
    wrong=[
        ("A larger learning rate", "The steps already overshoot. Longer ones overshoot more."),
        (
            "Many more steps at this rate",
            "Every step makes things worse, so more of them will not help.",
        ),
        ("More training tracts", "The loss is a mean: more tracts do not shorten the steps."),
    ],
)
lesson.question(
    "train_for_ever",
    "Can a linear neuron, trained for long enough, get a lower training loss than a regression on "
    "the same features?",
    right=("No, at best it ties", "Least squares already gives the lowest loss of any weights."),
    wrong=[
        ("Yes, with enough steps", "At the bottom the gradient is 0, and steps change nothing."),
        ("Yes, with scaled inputs", "Scaling changes the route down, not the lowest loss."),
        ("No, it stays above", "It got there: its weights matched the regression's."),
    ],
)
lesson.question(
    "weight_meaning",
    "The weight of standardised `RM` is about 2.5. Other features being equal, what goes with a "
    "prediction that is 2,500 dollars higher?",
    right=("One standard deviation more rooms", "That is one unit of a standardised input."),
    wrong=[
        ("One more room in the average home", "That would hold for a weight on the raw column."),
        ("One percent more rooms", "Percentages come from logarithms, and we took none."),
    ],
)
lesson.open_question(
    "dropping_b",
    "We left out `B`. Is a model trained on the other columns now free of race?",
    "No. Where neighbourhoods are segregated, columns such as `LSTAT`, `CRIM` and `NOX` are "
    "correlated with race and can stand in for it, and the target itself records what a "
    "discriminating market paid. Dropping a column removes one assumption of the authors. Whether "
    "a model treats groups fairly has to be measured, which needs honest data about those groups.",
)
