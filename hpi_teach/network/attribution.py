"""SHAP values for any Keras model, from ``shap.DeepExplainer`` (lesson 10)."""

import math
from typing import Any

import keras
import numpy as np
import shap
import tensorflow as tf

from hpi_teach.data.errors import InputError
from hpi_teach.network.any_model import input_names, predict
from hpi_teach.network.preparing.inputs import Arrays
from hpi_teach.network.shap_support import explainable, shap_rules
from hpi_teach.network.unexplainable import advice

TOLERANCE = 1e-4  # in log price; SHAP's own check would let 1% of a price pass
PAIRS_PER_CALL = 4_096


def attribute(model: keras.Model, rows: Arrays, background: Arrays) -> tuple[Arrays, float]:
    """Each input's contribution to how far each row's prediction lies from the background's mean.

    Both arguments hold one array for each of the model's inputs, under its name.
    Returns the contributions, shaped like `rows`, and that mean.
    """
    try:
        return _attribute(model, rows, background)
    except Exception as error:  # a student's model can hold any layer
        step = max(1, len(next(iter(rows.values()))) // 8)
        some = [tf.constant(rows[name][::step]) for name in input_names(model)]
        raise InputError(advice(model, some, _attribute)) from error


def _attribute(model: keras.Model, rows: Arrays, background: Arrays) -> tuple[Arrays, float]:
    shape = [len(arrays[input_names(model)[0]]) for arrays in (rows, background)]
    everyone = np.broadcast_to(np.arange(shape[1]), shape)
    found, bases = attribute_against(model, rows, background, everyone, 1 / shape[1])
    return found, float(bases[0])


def attribute_against(
    model: keras.Model, rows: Arrays, references: Arrays, chosen: np.ndarray, weights: Any
) -> tuple[Arrays, np.ndarray]:
    """The same, where each row has a background of its own: some of the `references`, weighted.

    `chosen` and `weights` have a row for each row. Also returns each background's mean prediction.
    """
    names, (count, each) = input_names(model), chosen.shape
    weights = np.broadcast_to(weights, chosen.shape)
    # DeepExplainer pays a millisecond for each row, so we hand it bundles of pairs instead.
    size = min(count, math.ceil(PAIRS_PER_CALL / each))
    padded = np.arange(math.ceil(count / size) * size).reshape(-1, size) % count

    def bundled(arrays: Arrays, which: np.ndarray) -> list[np.ndarray]:
        return [arrays[name][which.reshape(1, -1)].astype("float32", copy=False) for name in names]

    parts: dict[str, list[np.ndarray]] = {name: [] for name in names}
    with shap_rules():
        first = bundled(references, chosen[padded[0]])
        explainer = shap.DeepExplainer(_summed(explainable(model), first), first)
        for some in padded:
            explainer.explainer.data = bundled(references, chosen[some])
            values = explainer.shap_values(bundled(rows, some.repeat(each)), check_additivity=False)
            for name, value in zip(names, values if len(names) > 1 else [values], strict=True):
                pairs = value.reshape(size, each, *rows[name].shape[1:])
                parts[name].append(np.einsum("rb,rb...->r...", weights[some], pairs))
    found = {name: np.concatenate(its)[:count] for name, its in parts.items()}

    bases = np.sum(weights * predict(model, references)[chosen], axis=1)
    total = bases + sum(part.reshape(count, -1).sum(axis=1) for part in found.values())
    if not (gap := np.abs(total - predict(model, rows)).max()) <= TOLERANCE:
        raise ArithmeticError(f"The SHAP values are {gap:.2g} away from the prediction.")
    return found, bases


def _summed(model: keras.Model, example: list[np.ndarray]) -> keras.Model:
    """The sum of a bundle's predictions. A row's contributions to it are those to its own."""
    bundles = [keras.Input(array.shape[1:]) for array in example]
    outputs = model([keras.ops.reshape(bundle, (-1, *bundle.shape[2:])) for bundle in bundles])
    by_bundle = keras.ops.reshape(outputs, (-1, example[0].shape[1]))
    return keras.Model(bundles, keras.ops.sum(by_bundle, axis=1, keepdims=True))
