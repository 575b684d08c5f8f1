"""`PlainNetwork`: a Keras model as lists of numbers, which NumPy can run.

Loading a saved model can run code, so the grader never does. It receives this instead.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from hpi_teach.data.errors import InputError, listing

_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
    "softplus": lambda x: np.logaddexp(x, 0),
    "elu": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
}
_MERGES: dict[str, Callable[..., Any]] = {
    "Add": lambda *parts: reduce(np.add, parts),
    "Multiply": lambda *parts: reduce(np.multiply, parts),
    "Dot": lambda *pair: np.multiply(*pair).sum(axis=-1, keepdims=True),
}
_KINDS = (
    *("InputLayer", "Dense", "Embedding", "Dropout", "Activation", "ReLU", "Concatenate"),
    *("Flatten", *_MERGES, "Sum"),
)


@dataclass(frozen=True)
class PlainLayer:
    """One layer.

    `sources` names the layers that feed it, `units` is the width of an input or a dense layer, and
    `rate` is a dropout rate.
    """

    name: str
    kind: str
    sources: list[str]
    units: int
    activation: str
    rate: float
    weights: list[Any]

    def combine(self, values: dict[str, np.ndarray]) -> np.ndarray:
        """Multiply and add the values of the sources: all but the bias and the activation."""
        inputs = [values[name] for name in self.sources]
        if self.kind in _MERGES:
            return _MERGES[self.kind](*inputs)
        joined = np.concatenate(inputs, axis=-1)
        if self.kind == "Embedding":  # already flattened
            return np.array(self.weights[0])[joined.astype(int)].reshape(len(joined), -1)
        if self.kind == "Sum":
            return joined.sum(axis=-1, keepdims=True)
        return joined @ np.array(self.weights[0]) if self.kind == "Dense" else joined

    def activate(self, combined: np.ndarray) -> np.ndarray:
        """Add the bias, if there is one, and apply the activation."""
        return _ACTIVATIONS[self.activation](combined + np.sum(self.weights[1:], axis=0))


@dataclass(frozen=True)
class PlainNetwork:
    """The layers of a network with one output, each after the layers that feed it."""

    layers: list[PlainLayer]

    @classmethod
    def from_keras(cls, model: Any) -> "PlainNetwork":
        """Copy the structure and the weights of a Sequential or functional model."""
        if len(getattr(model, "outputs", None) or []) != 1:
            raise InputError("The network must start with `keras.Input` and have one output.")
        layers: list[PlainLayer] = []
        for entry in model.get_config()["layers"]:
            before = [layer.name for layer in layers[-1:]]  # a Sequential model lists no sources
            calls = entry.get("inbound_nodes")
            if calls and len(calls) > 1:
                raise InputError("Use each layer of the network once only.")
            layers.append(_copy(model, entry, before if calls is None else list(_sources(calls))))
        return cls(layers)

    def of_kind(self, kind: str) -> list[PlainLayer]:
        """The layers of one Keras class, such as ``"Dense"``."""
        return [layer for layer in self.layers if layer.kind == kind]

    def fed_by(self, *widths: int) -> list[PlainLayer]:
        """The layers that see the inputs of these widths, and no other input."""
        sees: dict[str, set[int]] = {}
        for layer in self.layers:
            inherited = {width for name in layer.sources for width in sees[name]}
            sees[layer.name] = inherited or {layer.units}
        return [layer for layer in self.layers if sees[layer.name] == set(widths)]

    def predict(self, *tables: Any) -> np.ndarray:
        """One number a row. Each input takes the table of its width, whatever its name or place."""
        values = self.feed(tables)
        for layer in self.layers:
            if layer.sources:
                values[layer.name] = layer.activate(layer.combine(values))
        return values[self.layers[-1].name].squeeze(axis=1)

    def feed(self, tables: Sequence[Any]) -> dict[str, np.ndarray]:
        """The values of the input layers, by name."""
        by_width = {np.shape(table)[-1]: np.asarray(table, dtype=float) for table in tables}
        return {layer.name: by_width[layer.units] for layer in self.of_kind("InputLayer")}


def _copy(model: Any, entry: dict[str, Any], sources: list[str]) -> PlainLayer:
    kind, settings = entry["class_name"], entry["config"]
    activation = "relu" if kind == "ReLU" else str(settings.get("activation", "linear"))
    if kind == "Matmul" and len(sources) == 1:  # as in `period @ waves`: a Dense layer, held fixed
        table = entry["inbound_nodes"][0]["args"][1]["config"]["value"]
        return PlainLayer(settings["name"], "Dense", sources, len(table[0]), "linear", 0, [table])
    if kind not in _KINDS:
        raise InputError(f"A {kind} layer cannot be marked. Use only: {listing(_KINDS[1:], 20)}.")
    if kind in _MERGES and len(sources) < 2:
        raise InputError(f"{kind} only layers. A constant belongs in a layer's bias or weights.")
    bent = any(map(settings.get, ["negative_slope", "max_value", "threshold", "normalize"]))
    if activation not in _ACTIVATIONS or bent:
        raise InputError(f"Use only these activations, given by name: {listing(_ACTIVATIONS)}.")
    name = settings["name"]
    weights = model.get_layer(name).get_weights() if kind in ("Dense", "Embedding") else []
    units = int(settings["batch_shape"][-1] if kind == "InputLayer" else settings.get("units", 0))
    rate = float(settings.get("rate", 0))
    return PlainLayer(name, kind, sources, units, activation, rate, [w.tolist() for w in weights])


def _sources(call: Any) -> Iterator[str]:
    """The layers named anywhere among the arguments of a layer's call."""
    if isinstance(call, dict) and "keras_history" in call:
        yield call["keras_history"][0]
    elif isinstance(call, dict | list | tuple):
        for part in call.values() if isinstance(call, dict) else call:
            yield from _sources(part)
