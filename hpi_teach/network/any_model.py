"""Call any functional Keras model on arrays that are named after its inputs."""

import keras
import numpy as np
import tensorflow as tf

from hpi_teach.network.preparing.inputs import Arrays
from hpi_teach.stats.design import blocks


def predict(model: keras.Model, rows: Arrays) -> np.ndarray:
    """Any model's one output for each row."""
    flat = keras.Model(model.inputs, model.outputs[0])
    arrays = [rows[name] for name in input_names(model)]
    parts = [flat([tf.constant(a[block]) for a in arrays]) for block in blocks(len(arrays[0]))]
    return np.concatenate(parts).astype(float).ravel()


def input_names(model: keras.Model) -> list[str]:
    return [tensor.name for tensor in model.inputs]
