"""Layers that hold the units of several networks at once, with no weight between the networks.

Five separate models would take TensorFlow longer to set up than to train. So a layer of 16 units
becomes one of 80, in which unit j belongs to network j % 5. Concatenating such layers keeps that.
"""

from typing import Any, NamedTuple

import keras
import numpy as np
from keras import layers, ops

from hpi_teach.network.model import look_up
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.preparing.sample import Sample
from hpi_teach.network.settings import Settings


class Shared(NamedTuple):
    """Numbers that all the networks see."""

    numbers: Any


class SideBySide:
    """Each method gives each network a layer of so many `units`, with random weights."""

    shared = Shared

    def __init__(self, settings: Settings, sample: Sample, inputs: Inputs) -> None:
        self.count, self.dropout_rate = settings.num_models, settings.dropout_rate
        self.levels, self.periods = sum(inputs.level_counts), len(inputs.model_periods)
        self.random = np.random.default_rng(settings.seed)
        self.trains = bool(settings.widths)  # if not, the layers must add nothing
        # The loss is a weighted mean, so a penalty is divided by the total weight.
        self.total_weight = np.sum(sample.shares @ ~sample.is_held_out(self.count)) or 1

    def dense(
        self,
        x: list,
        units: int,
        name: str,
        initial: float = 1,
        penalty: float = 0,
        bias: bool = False,
    ) -> Any:
        """From each network's own units, and from any numbers that are `Shared`."""
        outputs, options = [], {"kernel_initializer": "zeros"}
        options["kernel_regularizer"] = self._regularizer(penalty)
        if own := [it for it in x if not isinstance(it, Shared)]:
            layer = layers.Dense(self.count * units, use_bias=bias, name=name, **options)
            outputs.append(layer(joined := layers.Concatenate()(own) if own[1:] else own[0]))
            apart = layer.kernel.constraint = _OwnNetwork(self.count)
            spread = initial * (self.count / joined.shape[1]) ** 0.5
            layer.kernel.assign(apart(self._start(layer, spread)))
        for n, (numbers,) in enumerate(it for it in x if isinstance(it, Shared)):
            layer = layers.Dense(self.count * units, use_bias=False, name=f"{name}_{n}", **options)
            outputs.append(layer(numbers))
            layer.kernel.assign(self._start(layer, initial / numbers.shape[1] ** 0.5))
        return sum(outputs[1:], outputs[0])

    def embedding(
        self, codes: Any, units: int, name: str, initial: float, penalty: float = 0
    ) -> Any:
        """A vector for each of a home's categories."""
        layer = self._embedding(self.levels, units, name, penalty)
        output = layer(codes)
        layer.embeddings.assign(self._start(layer, initial))
        return output

    def dummies(self, codes: Any, units: int, name: str, penalty: float) -> Any:
        """The same as a dense layer on the categories' dummies, starting near zero."""
        return ops.sum(self.embedding(codes, units, name, 0.001, penalty), axis=1)

    def level(self, period: Any, penalty: float) -> Any:
        """A weight for each period, starting at zero."""
        return self._embedding(self.periods, 1, "level", penalty)(period)[:, 0]

    def regression(
        self, numbers: Any, codes: Any, coefficients: np.ndarray, intercepts: np.ndarray
    ) -> Any:
        """Fixed coefficients of the dummies and then the numbers, in a column for each network."""
        of_dummies, of_numbers = np.split(coefficients, [self.levels])
        dense = layers.Dense(self.count, kernel_initializer="zeros", trainable=False, name="linear")
        output = look_up(codes, self.levels, self.count, "linear_dummies", of_dummies)
        output += dense(numbers)
        dense.set_weights([of_numbers, intercepts])
        return output

    def dropout(self, x: Any) -> Any:
        rate = self.dropout_rate
        return layers.Dropout(rate, seed=int(self.random.integers(2**31)))(x) if rate else x

    def sum_of_products(self, one: Any, other: Any) -> Any:
        """Of each network's own units in two layers."""
        return ops.sum(layers.Reshape((-1, self.count))(one * other), axis=1)

    def _embedding(self, rows: int, units: int, name: str, penalty: float) -> layers.Embedding:
        regularizer = self._regularizer(penalty)
        return layers.Embedding(rows, self.count * units, "zeros", regularizer, name=name)

    def _regularizer(self, penalty: float) -> Any:
        return keras.regularizers.L2(penalty / self.total_weight) if penalty else None

    def _start(self, layer: keras.Layer, initial: float) -> np.ndarray:
        weights = self.random.normal(0, initial * self.trains, layer.weights[0].shape)
        return weights.astype("float32")


class _OwnNetwork(keras.constraints.Constraint):
    """Keeps the weights between two networks at zero."""

    def __init__(self, count: int) -> None:
        self.count = count

    def __call__(self, kernel: Any) -> Any:
        rows, columns = (np.arange(size) % self.count for size in kernel.shape)
        return kernel * (rows[:, None] == columns).astype("float32")
