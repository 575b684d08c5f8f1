"""The Keras model, as lessons 9 and 13 build it.

    log price = level(period) + quality(home) + exposure(home) · movement(period)

The market branch sees only the period, and the property branch only the home. They meet in the
last lines. Until the very end, a tensor's shape is (sales, members of the ensemble, numbers).
"""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from hpi_teach.network.layers import Gradual, SideBySide
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.settings import MOVEMENTS, SIGMOIDS, Settings

# What an output of 1 from the hidden layers adds to the quality and to each exposure, in log price.
UNITS = [0.15, *[0.03] * MOVEMENTS]


def build_model(inputs: Inputs, settings: Settings) -> keras.Model:
    period = keras.Input((1,), dtype="int32", name="period")
    market = keras.Input((1,), dtype="int32", name="market")
    numbers = keras.Input((len(inputs.number_kinds),), name="numbers")
    levels = keras.Input((len(inputs.level_counts),), dtype="int32", name="levels")
    comparables = keras.Input((1,), name="comparables")
    given = {tensor.name: tensor for tensor in (period, market, numbers, levels, comparables)}

    # The market branch: the common level, and a few movements that homes follow more or less.
    periods = inputs.period_count
    level = _table(periods, 1, "level")(period)
    movement = _table(periods, MOVEMENTS, "movement", Gradual(periods))(period)

    # The property branch: the linear start as a skip connection, plus what hidden layers add to it.
    of_numbers = layers.Dense(1 + MOVEMENTS, kernel_initializer="zeros", name="linear_numbers")
    of_levels = _table(sum(inputs.level_counts), 1 + MOVEMENTS, "linear_levels")
    linear = of_numbers(numbers) + ops.sum(of_levels(levels), axis=1)
    # One small layer of sigmoids bends its exposures, as the edge of a district needs.
    sigmoids = layers.Dense(MOVEMENTS * SIGMOIDS, "sigmoid", name="linear_sigmoids")(linear)
    bends = layers.Dense(1 + MOVEMENTS, use_bias=False, name="linear_bends")(sigmoids)
    home = linear = layers.Reshape((1, -1), name="linear")(linear + bends)
    if settings.hidden_dims and inputs.encoder.features.columns:
        seen = layers.Concatenate(name="seen")([numbers[:, : inputs.seen], linear[:, 0, :1]])
        home = linear + _hidden_layers(seen, levels, sum(inputs.level_counts), settings)
    quality = layers.Add(name="quality")([home[:, :, :1], comparables[:, None]])
    # The average home has no exposure, so the level is its index.
    average = _table(inputs.market_count, MOVEMENTS, "average_exposure")(market)
    exposure = layers.Subtract(name="exposure")([home[:, :, 1:], average])

    own_growth = ops.sum(layers.Multiply()([exposure, movement]), axis=2, keepdims=True)
    members = layers.Add(name="members")([level, quality, own_growth])
    log_price = layers.GlobalAveragePooling1D(name="ensemble")(members)
    if inputs.markets:  # each local market also has a path of its own, beside the common one
        given["market_period"] = keras.Input((1,), dtype="int32", name="market_period")
        deviation = _table(inputs.market_count * periods, 1, "deviation")(given["market_period"])
        log_price = layers.Add(name="local")([log_price, deviation[:, 0]])
    return keras.Model(given, log_price, name="two_branch")


def _hidden_layers(seen: Any, levels: Any, level_count: int, settings: Settings) -> Any:
    """From numbers and embedded levels to what each member adds to the quality and exposures."""
    members, (width, *later_widths) = settings.num_models, settings.hidden_dims
    seeds = iter(np.random.default_rng(settings.seed).integers(2**30, size=999).tolist())

    def random(inputs: int) -> keras.Initializer:
        return keras.initializers.RandomNormal(stddev=inputs**-0.5, seed=next(seeds))

    def activate(signal: Any) -> Any:
        return layers.Dropout(settings.dropout_rate, seed=next(seeds))(layers.ReLU()(signal))

    size = members * settings.emb_size
    vectors = layers.Embedding(level_count, size, random(100), name="embedding")(levels)
    vectors = layers.Reshape((members, -1))(layers.Permute((2, 1))(vectors))
    # The first layer has a part for the numbers, which all members see, and one for the vectors.
    first = layers.Dense(
        members * width, None, False, random(seen.shape[-1]), name="hidden_numbers"
    )
    hidden = layers.Reshape((members, width))(first(seen))
    hidden = activate(hidden + SideBySide(width, random(vectors.shape[-1]), "hidden_1")(vectors))
    for number, width in enumerate(later_widths, start=2):
        hidden = activate(SideBySide(width, random(hidden.shape[-1]), f"hidden_{number}")(hidden))
    hidden = SideBySide(1 + MOVEMENTS, "zeros", "hidden_output")(hidden)
    return layers.Rescaling(UNITS, name="hidden")(hidden)


def _table(rows: int, width: int, name: str, constraint: Any = None) -> keras.Layer:
    """A row of weights for each code: the coefficients of dummies, without the dummies."""
    return layers.Embedding(rows, width, "zeros", embeddings_constraint=constraint, name=name)
