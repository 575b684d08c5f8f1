"""What DeepExplainer needs before it can follow the layers that students use.

It works by swapping TensorFlow's gradient of each operation for DeepLIFT's rule: the change in
the output divided by the change in the input. Here are the rules that it lacks.
"""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import keras
import tensorflow as tf
from shap.explainers._deep import deep_tf

LINEAR = ["Einsum", "BatchMatMulV2", "Neg", "Cumsum", "AddN", "Slice", "Split", "SplitV"]
CURVED = [
    "LeakyRelu",
    "Relu6",
    "Erf",
    "Erfc",
    "Softsign",
    "Sin",
    "Cos",
    "Abs",
    "Sqrt",
    "Log",
    "Pow",
]
LOOKUPS = (keras.layers.Embedding, keras.layers.CategoryEncoding, keras.layers.IntegerLookup)


@contextmanager
def _gradients_restored() -> Iterator[None]:
    """SHAP does not always swap TensorFlow's gradients back when it fails or is stopped."""
    registry = deep_tf.tf_ops._gradient_registry._registry
    copies = {name: dict(entry) for name, entry in registry.items()}
    hook = deep_tf.tf_execute.record_gradient
    with patch.dict(registry, copies), patch.object(deep_tf.tf_execute, "record_gradient", hook):
        yield


# No network could train after such a failure, so every call is guarded, however it is made.
deep_tf.TFDeep.shap_values = _gradients_restored()(deep_tf.TFDeep.shap_values)
# Each explainer traces once, as it must. TensorFlow takes a few of them for a mistake.
logging.getLogger("tensorflow").addFilter(lambda record: "TFDeep.phi" not in record.getMessage())


@contextmanager
def shap_rules() -> Iterator[None]:
    """Add the rules for as long as the ``with`` block lasts."""
    rules = dict.fromkeys(LINEAR, deep_tf.passthrough)
    rules |= dict.fromkeys(CURVED, deep_tf.nonlinearity_1d(0))
    with (
        patch.dict(deep_tf.op_handlers, rules),
        # TensorFlow's silu brings a gradient of its own, which SHAP takes for DeepLIFT's.
        patch.object(tf.nn, "silu", lambda x: x * tf.sigmoid(x)),
        # AutoGraph would rewrite SHAP's own source, which takes longer than the explanation.
        patch.object(tf, "function", partial(tf.function, autograph=False)),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Your TensorFlow version is newer")
        yield


def explainable(model: keras.Model) -> keras.Model:
    """The same layers and weights, on float inputs and with a DeepLIFT rule for each lookup."""

    def call(layer: Any, *args: Any, **options: Any) -> Any:
        if isinstance(layer, LOOKUPS):
            return _Lookup(layer)(*args)
        if isinstance(layer, keras.Model) and getattr(layer, "inputs", None):
            return explainable(layer)(keras.tree.flatten(args))
        return layer(*args, **options)

    flat = keras.Model(model.inputs, model.output if len(model.outputs) > 1 else model.outputs[0])
    floats = [keras.Input(tensor.shape[1:]) for tensor in model.inputs]
    return keras.models.clone_model(flat, floats, lambda layer: layer, call)


class _Lookup(keras.Layer):
    """A code has no gradient. But it has a change, and so has what it looks up."""

    def __init__(self, layer: keras.Layer) -> None:
        super().__init__()
        self.layer = layer

    def call(self, codes: tf.Tensor) -> tf.Tensor:
        found = tf.stop_gradient(tf.cast(self.layer(tf.cast(codes, "int32")), "float32"))

        @tf.custom_gradient
        def looked_up(codes: tf.Tensor) -> Any:
            def rule(upstream: tf.Tensor) -> tf.Tensor:
                # SHAP's batch holds the rows to explain, then their references.
                change = tf.subtract(*tf.split(found, 2))
                effect = upstream * tf.concat([change, change], 0)
                effect = tf.reduce_sum(tf.reshape(effect, [*tf.unstack(tf.shape(codes)), -1]), -1)
                step = tf.subtract(*tf.split(codes, 2))
                return tf.math.divide_no_nan(effect, tf.concat([step, step], 0))

            return found, rule

        return looked_up(codes)
