"""Write what was solved into the Keras layers, so that prices, indices and SHAP share one model."""

from collections.abc import Iterable
from dataclasses import astuple
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hpi_teach.network.fitting.bends import Bends
from hpi_teach.network.fitting.linear_start import LinearStart
from hpi_teach.network.fitting.smoothing import MarketBranch
from hpi_teach.network.preparing.inputs import Arrays
from hpi_teach.network.preparing.regressors import Regressors
from hpi_teach.network.settings import MOVEMENTS, SIGMOIDS
from hpi_teach.stats.low_rank import cosines

if TYPE_CHECKING:
    import keras


def read(model: "keras.Model", name: str) -> np.ndarray:
    """The table of an Embedding layer."""
    return model.get_layer(name).get_weights()[0].astype(float)


def outputs(model: "keras.Model", name: str, blocks: Iterable[Arrays]) -> np.ndarray:
    """What comes out of one layer."""
    import keras

    part = keras.Model(model.input, model.get_layer(name).output)
    return np.concatenate([part(block) for block in blocks])


def write_start(model: "keras.Model", start: LinearStart) -> np.ndarray:
    """Returns each sale's quality and exposures. The mean quality goes into the level."""
    regressors, exposures = start.within.regressors, start.exposures
    inputs, rank = regressors.inputs, exposures.slopes.shape[1]
    slopes = np.pad(exposures.slopes, [(0, 0), (0, MOVEMENTS - rank)])
    coefficients = np.column_stack([start.ridge.coefficients, exposures.traits @ slopes])
    home = regressors.times(coefficients)
    home[:, 1 : 1 + rank] = start.bends.apply(home[:, 1 : 1 + rank])
    mean_quality, levels = home[:, 0].mean(), sum(inputs.level_counts)
    _write(model, "linear_levels", coefficients[:levels])
    _write(model, "linear_numbers", coefficients[levels:], np.pad([-mean_quality], (0, MOVEMENTS)))
    _write(model, "average_exposure", regressors.market_means(home[:, 1:]))
    _write_bends(model, start.bends)

    # Movements that the linear start did not need begin as cosines, for the hidden layers to try.
    time = (np.arange(inputs.period_count) + 0.5) / inputs.period_count
    movement = np.sqrt(2) * cosines(time, MOVEMENTS - rank)
    _write(
        model, "movement", np.hstack([np.pad(start.movement, [(0, 1), (0, 0)], "edge"), movement])
    )
    level = pd.Series([*start.level, np.nan]).interpolate().to_numpy() + mean_quality
    _write(model, "level", level[:, None])
    return np.column_stack([home[:, 0] - mean_quality, regressors.centred(home[:, 1:])])


def _write_bends(model: "keras.Model", bends: Bends) -> None:
    unused = [(0, MOVEMENTS - len(bends.slopes)), (0, 0)]
    slopes, biases, heights = (np.pad(part, unused).ravel() for part in astuple(bends))
    # Each sigmoid reads one exposure and adds to the same one. The first row is the quality's.
    links = np.eye(1 + MOVEMENTS)[:, 1:].repeat(SIGMOIDS, axis=1)
    _write(model, "linear_sigmoids", links * slopes, biases)
    _write(model, "linear_bends", (links * heights).T)


def write_trust(
    model: "keras.Model", shares: np.ndarray, hidden: np.ndarray, regressors: Regressors
) -> None:
    """Scale the hidden layers' outputs. Centre the quality again, and each market's exposures."""
    layer, units = model.get_layer("hidden_output"), model.get_layer("hidden").scale
    kernel, bias = layer.get_weights()
    bias[:, 0] -= hidden[:, 0].mean() / units[0]
    layer.set_weights([shares * kernel, shares * bias])
    centres = regressors.market_means(shares[1:] * hidden[:, 1:])
    _write(model, "average_exposure", read(model, "average_exposure") + centres)


def write_market(model: "keras.Model", market: MarketBranch) -> None:
    _write(model, "level", market.level[:, None])
    _write(model, "movement", market.movement)
    if len(market.deviation):
        _write(model, "deviation", market.deviation.reshape(-1, 1))


def _write(model: "keras.Model", name: str, *weights: np.ndarray) -> None:
    model.get_layer(name).set_weights(list(weights))
