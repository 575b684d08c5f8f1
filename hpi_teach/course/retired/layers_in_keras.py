"""What has left lesson 5."""

from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.course.lessons import layers_in_keras
from hpi_teach.course.lessons.layers_in_keras import Table, _fit_scaler
from hpi_teach.course.retired import retired_from

lesson = retired_from(layers_in_keras.lesson)


@lesson.given
def scaled_train(train: Table, features: list[str], scaler: Any) -> np.ndarray:
    return scaler.transform(train[features])


@lesson.exercise(
    hint="The scaler has been fitted already. It only needs to `transform`.", rtol=5e-3, atol=0.005
)
def scaled_test(test: Table, features: list[str], scaler: Any) -> np.ndarray:
    """Fit once, on the training data, and transform everything else."""
    scaled_test = scaler.transform(test[features])
    return scaled_test


@scaled_test.mistake
def scaled_with_test_data(test: Table, features: list[str]) -> np.ndarray:
    """You fitted a scaler on the test tracts, so they are on a scale of their own. Use `transform`,
    not `fit_transform`. If you refitted `scaler` itself, first rerun the cell that made it."""
    return _fit_scaler(test[features]).transform(test[features])


@scaled_test.mistake
def scaled_with_validation_data(
    test: Table, train: Table, validation: Table, features: list[str]
) -> np.ndarray:
    """That scaler has seen the validation tracts too. The network learns on the scale of `train`
    alone, so use `scaler`."""
    return _fit_scaler(pd.concat([train, validation])[features]).transform(test[features])


@scaled_test.mistake
def scaled_with_all_data(test: Table, boston: Table, features: list[str]) -> np.ndarray:
    """That scaler has seen all the tracts, the test tracts among them. Use one that was fitted on
    the training tracts alone."""
    return _fit_scaler(boston[features]).transform(test[features])


@lesson.exercise(
    hint="The hidden layer is `np.maximum(0, scaled_train @ w1 + b1)`. The output layer does the "
    "same to that result, with `w2` and `b2` and no ReLU.",
    second_hint="Store the hidden layer as `hidden`, which has a row for each tract and 16 "
    "columns. The output is `hidden @ w2 + b2`.",
    atol=1e-3,
)
def by_hand(network: Any, scaled_train: np.ndarray) -> np.ndarray:
    """These are the numbers that `network(scaled_train)` gives. Keras hides nothing more."""
    w1, b1, w2, b2 = network.get_weights()
    by_hand = np.maximum(0, scaled_train @ w1 + b1) @ w2 + b2
    return by_hand


@by_hand.mistake
def no_relu(network: Any, scaled_train: np.ndarray) -> np.ndarray:
    """The ReLU is missing. Turn the hidden layer's negative sums into 0 before going on."""
    w1, b1, w2, b2 = network.get_weights()
    return (scaled_train @ w1 + b1) @ w2 + b2


@by_hand.mistake
def no_biases(network: Any, scaled_train: np.ndarray) -> np.ndarray:
    """The biases are missing. Add `b1` before the ReLU, and `b2` at the end."""
    w1, _, w2, _ = network.get_weights()
    return np.maximum(0, scaled_train @ w1) @ w2


@by_hand.mistake
def relu_twice(network: Any, scaled_train: np.ndarray) -> np.ndarray:
    """You applied ReLU to the output too. The output neuron is linear."""
    return np.maximum(0, by_hand.solution(network, scaled_train))


lesson.open_question(
    "no_hidden_layer",
    "Set Hidden layers to 0. Where does the validation curve end up, and why?",
    "On the dashed line, at about 5.9. With no hidden layer the network is one linear neuron, and "
    "lesson 4 showed that this is a regression.",
)


lesson.open_question(
    "beat_it",
    "Back on all the tracts, get the validation error below 4.2. Does your design survive a "
    "change of Seed?",
    "Three tanh layers of 16 units do it. Over six seeds that design scored from about 3.7 to "
    "4.2, so two designs that differ by 0.2 may differ only by luck. And after many tries on the "
    "same validation tracts, your best score flatters too.",
)
