"""Assignment 2: from one neuron to a network that values Boston's tracts."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error

from hpi_teach.course.assignments import data
from hpi_teach.course.classroom.answers.plain_network import PlainNetwork
from hpi_teach.course.classroom.assignment import Assignment, built_in_notebook

assignment = Assignment(
    built_in_notebook("2_networks"),
    "Networks",
    rubric=[
        (2, "Compares network and line on the test tracts, quoting the student's own figures."),
        (2, "Explains the gap: ReLU units find curves and interactions; her line has none."),
        (1, "Says why the training error flatters the network more than it does the line."),
        (1, "Gives a reason for doubt: one small split, one random start, or the capped values."),
    ],
)
assignment.unpack(data.boston_tracts, "train", "test")
assignment.unpack(data.neuron, "weights", "bias")
for maker in (data.new_tract, data.small_network, data.layer_widths):
    assignment.given(maker)


@assignment.given
def scaled_train(train: pd.DataFrame) -> np.ndarray:
    return data.standardised(train, train)


@assignment.given
def scaled_test(test: pd.DataFrame, train: pd.DataFrame) -> np.ndarray:
    return data.standardised(test, train)


# The tolerance admits a standard deviation that divides by n as well as by n - 1.
@assignment.task(marks=1, hint="Lesson 4 standardises features.", rtol=3e-3)
def scaled_tract(new_tract: pd.Series, train: pd.DataFrame) -> pd.Series:
    """Centre and spread both come from the training tracts."""
    known = train[new_tract.index]
    scaled_tract = (new_tract - known.mean()) / known.std()
    return scaled_tract


@scaled_tract.mistake
def scaled_by_the_test_tracts(new_tract: pd.Series, test: pd.DataFrame) -> pd.Series:
    """You used the test tracts' statistics, which the model never saw."""
    return scaled_tract.solution(new_tract, test)


@assignment.task(marks=1, hint="Lesson 4 takes a neuron apart.", atol=1e-5)
def neuron_outputs(scaled_test: np.ndarray, weights: np.ndarray, bias: float) -> np.ndarray:
    """Multiply, add, then activate."""
    neuron_outputs = np.maximum(scaled_test @ weights + bias, 0)
    return neuron_outputs


@neuron_outputs.mistake
def no_activation(scaled_test: np.ndarray, weights: np.ndarray, bias: float) -> np.ndarray:
    """These are the weighted sums: the activation is missing."""
    return scaled_test @ weights + bias


@neuron_outputs.mistake
def bias_added_last(scaled_test: np.ndarray, weights: np.ndarray, bias: float) -> np.ndarray:
    """You added the bias after the activation."""
    return np.maximum(scaled_test @ weights, 0) + bias


@assignment.task(marks=2, hint="Lesson 4 derives a step of gradient descent.", atol=1e-5)
def next_weights(
    scaled_train: np.ndarray, train: pd.DataFrame, weights: np.ndarray, bias: float
) -> np.ndarray:
    """One step against the gradient of the mean squared error."""
    errors = scaled_train @ weights + bias - train["CMEDV"].to_numpy()
    next_weights = weights - 0.05 * 2 * (errors @ scaled_train) / len(errors)
    return next_weights


@assignment.given
def step(scaled_train: np.ndarray, train: pd.DataFrame, weights: np.ndarray, bias: float) -> Any:
    return next_weights.solution(scaled_train, train, weights, bias) - weights


@next_weights.mistake
def stepped_uphill(weights: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Your step goes up the slope, so it makes the loss larger."""
    return weights - step


@next_weights.mistake
def lost_a_constant(weights: np.ndarray, step: np.ndarray) -> np.ndarray:
    """The direction is right, but differentiating the square gives a factor that you lost."""
    return weights + step / 2


@assignment.task(marks=2, hint="Lesson 4 repeats the step in a loop.")
def loss_after_20(
    scaled_train: np.ndarray, train: pd.DataFrame, weights: np.ndarray, bias: float
) -> float:
    """Weights and bias move together, from the same errors."""
    target, slopes, level = train["CMEDV"].to_numpy(), weights, bias
    for _ in range(20):
        errors = scaled_train @ slopes + level - target
        slopes = slopes - 0.05 * 2 * (errors @ scaled_train) / len(errors)
        level = level - 0.05 * 2 * errors.mean()
    loss_after_20 = np.mean((scaled_train @ slopes + level - target) ** 2)
    return loss_after_20


@loss_after_20.accepts
def with_the_same_step(
    next_weights: Any,
    step: np.ndarray,
    scaled_train: np.ndarray,
    train: pd.DataFrame,
    weights: np.ndarray,
    bias: float,
) -> float:
    """Twenty steps as long as that of task 3."""
    rate = 0.05 * (np.ravel(next_weights) - weights) @ step / (step @ step)
    columns = np.column_stack([scaled_train, np.ones(len(train))])
    errors = scaled_train @ weights + bias - train["CMEDV"].to_numpy()
    for _ in range(20):
        errors = errors - rate * 2 * columns @ (errors @ columns) / len(errors)
    return np.mean(errors**2)


@loss_after_20.mistake
def took_the_root(
    scaled_train: np.ndarray, train: pd.DataFrame, weights: np.ndarray, bias: float
) -> float:
    """That is the root of the loss, not the mean squared error itself."""
    return np.sqrt(loss_after_20.solution(scaled_train, train, weights, bias))


@assignment.task(marks=1, hint="Lesson 4 scores a regression on tracts that it has not seen.")
def line_rmse(train: pd.DataFrame, test: pd.DataFrame) -> float:
    """Scaling does not change a regression's predictions."""
    line = LinearRegression().fit(train.drop(columns="CMEDV"), train["CMEDV"])
    line_rmse = root_mean_squared_error(test["CMEDV"], line.predict(test.drop(columns="CMEDV")))
    return line_rmse


@line_rmse.mistake
def scored_on_training_tracts(train: pd.DataFrame) -> float:
    """That is the error on the tracts that the line was fitted to."""
    return line_rmse.solution(train, train)


@line_rmse.mistake
def forgot_the_root(train: pd.DataFrame, test: pd.DataFrame) -> float:
    """That is the mean squared error, which is not in thousands of dollars."""
    return line_rmse.solution(train, test) ** 2


@assignment.task(marks=2, hint="Lesson 5 runs a network with NumPy alone.", atol=1e-5)
def network_outputs(scaled_test: np.ndarray, small_network: list[np.ndarray]) -> np.ndarray:
    """The hidden layer's outputs are the output layer's inputs."""
    w1, b1, w2, b2 = small_network
    network_outputs = np.maximum(scaled_test @ w1 + b1, 0) @ w2 + b2
    return network_outputs


@network_outputs.mistake
def no_hidden_activation(scaled_test: np.ndarray, small_network: list[np.ndarray]) -> np.ndarray:
    """Your hidden layer has no activation, so the whole network is only a line."""
    w1, b1, w2, b2 = small_network
    return (scaled_test @ w1 + b1) @ w2 + b2


@assignment.task(marks=2, hint="Lesson 5 builds networks in Keras.", compare=False)
def built_network(layer_widths: tuple[int, int]) -> Any:
    """Dropout follows the layer whose outputs it drops."""
    import keras

    built_network = keras.Sequential([keras.Input(shape=(6,))])
    built_network.add(keras.layers.Dense(layer_widths[0], activation="relu"))
    built_network.add(keras.layers.Dropout(0.2))
    built_network.add(keras.layers.Dense(layer_widths[1], activation="relu"))
    built_network.add(keras.layers.Dense(1))
    return built_network


@built_network.requirement
def layer_sizes(network: PlainNetwork, layer_widths: tuple[int, int]) -> bool:
    """The number of inputs, or the sizes of the dense layers, are not those of your task."""
    return [layer.units for layer in network.layers if layer.units] == [6, *layer_widths, 1]


@built_network.requirement
def activations(network: PlainNetwork) -> bool:
    """A hidden layer or the output has the wrong activation."""
    steps = [step for layer in network.layers for step in (layer.kind, layer.activation)]
    found = [step for step in steps if step == "Dense" or (step.islower() and step != "linear")]
    return found == ["Dense", "relu", "Dense", "relu", "Dense"]


@built_network.requirement
def dropout(network: PlainNetwork) -> bool:
    """The dropout layer is missing, is in the wrong place, or has the wrong rate."""
    rates = [layer.rate for layer in network.layers if layer.kind in ("Dense", "Dropout")]
    return rates == [0, 0.2, 0, 0]


@assignment.task(marks=3, hint="Lesson 5 trains a network.", compare=False)
def trained_network(scaled_train: np.ndarray, train: pd.DataFrame) -> Any:
    """Any small network will do, if it is trained for long enough."""
    import keras

    keras.utils.set_random_seed(0)
    hidden = [keras.layers.Dense(32, activation="relu") for _ in range(2)]
    trained_network = keras.Sequential([keras.Input(shape=(6,)), *hidden, keras.layers.Dense(1)])
    trained_network.compile(keras.optimizers.Adam(0.01), "mse", steps_per_execution=12)
    trained_network.fit(scaled_train, train["CMEDV"].to_numpy(), epochs=40, verbose=0)
    return trained_network


@trained_network.requirement
def beats_the_line_in_training(
    network: PlainNetwork, scaled_train: np.ndarray, train: pd.DataFrame
) -> bool:
    """On the training tracts your network's error is no lower than the line's."""
    error = root_mean_squared_error(train["CMEDV"], network.predict(scaled_train))
    return error < line_rmse.solution(train, train)


@trained_network.requirement
def holds_up_in_testing(
    network: PlainNetwork, scaled_test: np.ndarray, train: pd.DataFrame, test: pd.DataFrame
) -> bool:
    """On the test tracts your network does much worse than the line: it has overfitted."""
    error = root_mean_squared_error(test["CMEDV"], network.predict(scaled_test))
    return error < 1.25 * line_rmse.solution(train, test)


@assignment.figures
def of_the_line(answers: dict[str, Any], train: pd.DataFrame) -> dict[str, Any]:
    return {
        "Training RMSE of the line": line_rmse.solution(train, train),
        "Test RMSE of the line (task 5)": answers.get("line_rmse"),
    }


@assignment.figures
def of_the_network(
    answers: dict[str, Any], train: Any, test: Any, scaled_train: Any, scaled_test: Any
) -> dict[str, float]:
    predict, rmse = answers["trained_network"].predict, root_mean_squared_error
    return {
        "Training RMSE of the network": rmse(train["CMEDV"], predict(scaled_train)),
        "Test RMSE of the network": rmse(test["CMEDV"], predict(scaled_test)),
    }
