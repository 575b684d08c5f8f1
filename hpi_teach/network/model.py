"""The Keras model's inputs, its market branch, and where the two branches meet.

    log price = level(period) + quality(home) + exposure(home) · movement(period)

``fitting/members.py`` has the property branch. `join` also adds each local market's deviation, and
the effects of cells of like homes.
"""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from hpi_teach.network.fitted import Tables
from hpi_teach.network.preparing.inputs import Inputs


def model_inputs(inputs: Inputs) -> dict[str, Any]:
    tensors = [
        keras.Input((1,), dtype="int32", name="period"),
        keras.Input((1,), dtype="int32", name="market_period"),
        keras.Input((len(inputs.number_kinds),), name="numbers"),
        keras.Input((len(inputs.level_counts),), dtype="int32", name="levels"),
        keras.Input(inputs.cells_shape, name="cells"),
    ]
    return {tensor.name: tensor for tensor in tensors}


def join(
    inputs: Inputs, given: dict[str, Any], quality: Any, exposure: Any, errors: Any, tables: Tables
) -> Any:
    """Add the cells' effects to the property branch, and join it to the market branch."""
    cells = ops.sum(given["cells"], axis=1)
    size = len(inputs.model_periods)
    quality = layers.Add(name="quality")([quality, cells[:, :1]])
    exposure = layers.Concatenate(name="exposure")([exposure, cells[:, 1:]])

    # A part of a graph must start from layers alone, or Keras can no longer save the whole.
    period, pair = (
        layers.Identity(name=f"{it}_code")(given[it]) for it in ("period", "market_period")
    )
    level = look_up(period, size, 1, "level")
    deviation = look_up(pair, inputs.market_count * size, 1, "deviation")
    movement = look_up(period, size, exposure.shape[1], "movement")

    own_growth = ops.sum(layers.Multiply()([exposure, movement]), axis=1, keepdims=True)
    log_price = layers.Add(name="log_price")([level, deviation, quality, own_growth])
    outputs = {"log_price": log_price, "exposure": exposure, "errors": errors}
    model = keras.Model(given, outputs, name="two_branch")
    for name, table in tables._asdict().items():
        layer = model.get_layer(name)
        layer.set_weights([table.reshape(layer.embeddings.shape)])
    return model


def look_up(codes: Any, rows: int, width: int, name: str, fixed: np.ndarray | None = None) -> Any:
    """The sum of a row of weights for each code: the coefficients of dummies, without dummies."""
    layer = layers.Embedding(
        rows, width, "zeros", weights=fixed, trainable=fixed is None, name=name
    )
    return ops.sum(layer(codes), axis=1)
