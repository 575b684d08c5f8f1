"""The Keras model: that of lesson 14, as an ensemble on a warm start.

    log price = level(period) + quality(home) + exposure(home) · movement(period)

The market branch sees the period, and the property branch the home. They meet in `join`, which also
adds each local market's deviation, and the random effects of cells of like homes. The members of
the ensemble stand side by side in each layer, with no weight between them, because five separate
models would take longer to trace than to train.
"""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.settings import Settings

MOVEMENTS = 6


def build_model(inputs: Inputs, settings: Settings, sizes: np.ndarray, l2: float) -> keras.Model:
    """`sizes` scale the numbers for the exposures, and `l2` is their penalty."""
    given = model_inputs(inputs)
    members = settings.num_models
    numbers = given["numbers"]
    levels = given["levels"]
    level_count = sum(inputs.level_counts)

    # The warm start is a skip connection: it reaches the quality past the hidden layers.
    of_numbers = layers.Dense(members, kernel_initializer="zeros", name="linear_numbers")(numbers)
    of_levels = table(level_count, members, "linear_levels", levels)
    linear = layers.Add(name="linear")([of_numbers, of_levels])
    linear = ops.mean(linear, axis=1, keepdims=True)

    seen = layers.Concatenate(name="seen")([numbers, linear])
    codes = layers.Identity(name="codes")(levels)
    hidden = _hidden_layers(seen, sizes, codes, level_count, settings, l2)
    # Step 3 writes this layer's weights, and those of the tables in `join`. They are not trained.
    votes = layers.Dense(1 + MOVEMENTS, kernel_initializer="zeros", name="calibration")(hidden)
    home = ops.mean(votes, axis=1)
    # How far the members disagree says how far the exposures may be off: the jackknife.
    errors = (votes - home[:, None])[:, :, 1:] * settings.jackknife_factor
    return join(inputs, given, linear + home[:, :1], home[:, 1:], errors)


def model_inputs(inputs: Inputs) -> dict[str, Any]:
    tensors = [
        keras.Input((1,), dtype="int32", name="period"),
        keras.Input((1,), dtype="int32", name="market_period"),
        keras.Input((len(inputs.number_kinds),), name="numbers"),
        keras.Input((len(inputs.level_counts),), dtype="int32", name="levels"),
        keras.Input(inputs.cells_shape, name="cells"),
    ]
    return {tensor.name: tensor for tensor in tensors}


def join(inputs: Inputs, given: dict[str, Any], quality: Any, exposure: Any, errors: Any) -> Any:
    """Add the cells' effects to the property branch, and join it to the market branch."""
    cells = ops.sum(given["cells"], axis=1)
    size = len(inputs.model_periods)
    quality = layers.Add(name="quality")([quality, cells[:, :1]])
    exposure = layers.Concatenate(name="exposure")([exposure, cells[:, 1:]])

    # A part of a graph must start from layers alone, or Keras can no longer save the whole.
    period, pair = (
        layers.Identity(name=f"{it}_code")(given[it]) for it in ("period", "market_period")
    )
    level = table(size, 1, "level", period)
    deviation = table(inputs.market_count * size, 1, "deviation", pair)
    movement = table(size, exposure.shape[1], "movement", period)

    own_growth = ops.sum(layers.Multiply()([exposure, movement]), axis=1, keepdims=True)
    log_price = layers.Add(name="log_price")([level, deviation, quality, own_growth])
    outputs = {"log_price": log_price, "exposure": exposure, "errors": errors}
    return keras.Model(given, outputs, name="two_branch")


def table(rows: int, width: int, name: str, codes: Any) -> Any:
    """The sum of a row of weights for each code: the coefficients of dummies, without dummies."""
    return ops.sum(layers.Embedding(rows, width, "zeros", name=name)(codes), axis=1)


class OwnMember(keras.constraints.Constraint):
    """Unit j of a layer belongs to member j % `members`. Weights between members stay zero."""

    def __init__(self, members: int) -> None:
        self.members = members

    def __call__(self, kernel: Any) -> Any:
        rows, columns = (np.arange(size) % self.members for size in kernel.shape)
        return kernel * (rows[:, None] == columns).astype("float32")


def _hidden_layers(
    seen: Any, sizes: np.ndarray, levels: Any, level_count: int, settings: Settings, l2: float
) -> Any:
    """Each member's quality and exposures, with the shape (sales, members, 1 + movements)."""
    members = settings.num_models
    penalty = keras.regularizers.L2(l2)
    random = np.random.default_rng(settings.seed)

    def dense(signal: Any, units: int, size: float, name: str, penalty: Any = None) -> Any:
        """So many units for each member, from that member's units before."""
        layer = layers.Dense(members * units, kernel_regularizer=penalty, name=name)
        output, own = layer(signal), OwnMember(members)
        layer.kernel.assign(own(start(layer, size * (signal.shape[1] / members) ** -0.5)))
        layer.kernel.constraint = own
        return output

    def shared(signal: Any, units: int, size: float, name: str, penalty: Any = None) -> Any:
        """The same from numbers that all members see."""
        layer = layers.Dense(members * units, use_bias=False, kernel_regularizer=penalty, name=name)
        output = layer(signal)
        layer.kernel.assign(start(layer, size * signal.shape[1] ** -0.5))
        return output

    def embedding(units: int, size: float, name: str, penalty: Any = None) -> Any:
        layer = layers.Embedding(level_count, members * units, "zeros", penalty, name=name)
        output = layer(levels)
        layer.embeddings.assign(start(layer, size))
        return output

    def start(layer: keras.Layer, size: float) -> np.ndarray:
        return random.normal(0, size, layer.weights[0].shape).astype("float32")

    signal = layers.Flatten()(embedding(settings.emb_size, 0.1, "embedding"))
    for number, width in enumerate(settings.widths, start=1):
        signal = dense(signal, width, 1, f"hidden_{number}")
        if number == 1:
            signal += shared(seen, width, 1, "hidden_numbers")
        signal = layers.Activation("relu")(signal)
        if settings.dropout_rate:
            signal = layers.Dropout(settings.dropout_rate, seed=settings.seed + number)(signal)

    # The exposures start small and random. They are linear in the inputs and in the last layer.
    parts = [
        ops.sum(embedding(MOVEMENTS, 0.001, "exposure_of_levels", penalty), axis=1),
        shared(seen * sizes.astype("float32"), MOVEMENTS, 0.01, "exposure_of_numbers", penalty),
        dense(signal, MOVEMENTS, 0.01, "exposure_of_hidden", penalty),
    ]
    both = [dense(signal, 1, 0, "added"), layers.Add(name="exposures")(parts)]
    by_member = layers.Reshape((1 + MOVEMENTS, members))(layers.Concatenate()(both))
    return layers.Permute((2, 1), name="hidden")(by_member)
