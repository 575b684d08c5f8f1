"""Step 2: ``model.fit``. Each member learns what its warm start left, without one fold."""

import logging
import math
from typing import Any

import keras
import numpy as np
import pandas as pd
import tensorflow as tf
from keras import ops
from tqdm import tqdm

from hpi_teach.data.errors import InputError
from hpi_teach.network.fitting.warm_start import WarmStart
from hpi_teach.network.model import MOVEMENTS, build_model
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.settings import Settings, in_float32
from hpi_teach.stats.design import Design
from hpi_teach.stats.least_squares import robust_scale

PENALTY = 5  # on the squared weights of exposures and movements, beside the loss of one sale
STEPS = 500  # how long to train if num_epochs is not given
MOST_EPOCHS = 60
LEAST_EPOCHS = 6
DECAY_PER_EPOCH = 5  # AdamW's weight decay, shared out over the batches of an epoch
HUBER_LIMIT = 0.6  # a residual of more standard deviations than this pulls no harder
LOSSES = ["loss", "held_out_loss"]

# Each fit traces once, as it must. TensorFlow takes a few short fits in a row for a mistake.
logging.getLogger("tensorflow").addFilter(lambda record: "multi_step" not in record.getMessage())


@in_float32()
def train(
    inputs: Inputs, design: Design, start: WarmStart, settings: Settings, bar: tqdm
) -> tuple[keras.Model, np.ndarray, pd.DataFrame]:
    """Build the graph on the warm start and train it. Also returns the movements and losses."""
    sample = start.sample
    linear = design.predict(start.coefficients)
    means = linear.mean(axis=0)
    level_count = design.dummies.shape[1]
    deflated = sample.log_prices - start.level[sample.periods] - means.mean()
    residuals = deflated[:, None] - linear + means  # a column for each member
    quality = (linear - means).mean(axis=1, dtype="f")
    scale = robust_scale(residuals) + 1e-6

    sizes = inputs.sizes(design, quality)
    l2 = PENALTY / sample.weights.sum()
    graph = build_model(inputs, settings, sizes, l2)
    graph.get_layer("linear_levels").set_weights([start.coefficients[:level_count]])
    graph.get_layer("linear_numbers").set_weights([start.coefficients[level_count:], -means])
    cosines = inputs.cell_basis[:, 1:].astype("f")
    if not settings.widths:
        return graph, np.zeros((len(cosines), MOVEMENTS)), pd.DataFrame(columns=LOSSES)

    # A target is a residual for each member, its weight in training, and its weight if held out.
    in_fold = sample.folds(settings.num_models)[:, None] == np.arange(settings.num_models)
    weights = sample.weights[:, None]
    targets = np.stack([residuals / scale, weights * ~in_fold, weights * in_fold], 1, dtype="f")
    seen = np.column_stack([design.numbers, quality])
    given = seen, design.codes.astype(np.int32), cosines[sample.periods]
    of_cosines, history = _fit(graph, given, targets, l2, settings, bar)
    added = graph.get_layer("added")
    added.set_weights([scale * weights for weights in added.get_weights()])
    return graph, scale * cosines @ of_cosines, history


def _fit(
    model: keras.Model,
    given: tuple[np.ndarray, ...],
    targets: np.ndarray,
    l2: float,
    settings: Settings,
    bar: tqdm,
) -> tuple[np.ndarray, pd.DataFrame]:
    """Train the hidden layers, beside movements that are weighted sums of cosines.

    What is trained is a temporary model. It shares the graph's hidden layers, so they keep what it
    learns. Its movements are not in the graph: their weights are returned.
    """
    added_quality, exposures = (model.get_layer(it).output for it in ("added", "exposures"))
    exposures = keras.layers.Reshape((MOVEMENTS, settings.num_models))(exposures)
    cosines = keras.Input(given[-1].shape[1:])
    movement = keras.layers.Dense(
        MOVEMENTS,
        use_bias=False,
        kernel_initializer=keras.initializers.RandomNormal(0, 0.3, settings.seed),
        kernel_regularizer=keras.regularizers.L2(l2),
    )
    added = added_quality + ops.sum(exposures * ops.expand_dims(movement(cosines), 2), axis=1)
    members = keras.Model(
        [*(model.get_layer(it).output for it in ("seen", "codes")), cosines], added
    )

    batch_count = math.ceil(len(targets) / settings.batch_size)
    # The batches are of one size, so the last is filled up with the first sales.
    rows = np.resize(np.arange(len(targets)), (batch_count, math.ceil(len(targets) / batch_count)))
    batches = tf.data.Dataset.from_tensor_slices((tuple(a[rows] for a in given), targets[rows]))
    usual = min(max(math.ceil(STEPS / batch_count), LEAST_EPOCHS), MOST_EPOCHS)
    bar.total = epochs = settings.num_epochs or usual

    rates = settings.learning_rate * np.cos(np.pi / 2 * (np.arange(epochs) + 0.5) / epochs) ** 2
    optimizer = keras.optimizers.AdamW(rates[0], min(DECAY_PER_EPOCH / batch_count, 1), beta_2=0.99)
    optimizer.exclude_from_weight_decay([w for w in members.trainable_variables if w.regularizer])
    optimizer.build(members.trainable_variables)  # or TensorFlow would trace the training twice
    watch = keras.metrics.MeanMetricWrapper(held_out_loss, "held_out_loss")
    members.compile(optimizer, loss, metrics=[watch], steps_per_execution=batch_count)
    fit = members.fit(
        batches.repeat(),
        epochs=epochs,
        steps_per_epoch=batch_count,
        shuffle=False,
        verbose=0,
        callbacks=[
            keras.callbacks.LearningRateScheduler(lambda epoch: float(rates[epoch])),
            keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: bar.update()),
        ],
    )
    history = pd.DataFrame(fit.history, pd.RangeIndex(1, epochs + 1, name="epoch"))
    if not (history.abs() < 1e6).all(axis=None):
        raise InputError("The loss grew without limit in training. Lower the learning_rate.")
    return movement.get_weights()[0], history[LOSSES]


def loss(targets: Any, predictions: Any) -> Any:
    """The members' mean Huber loss on the sales that they may learn from."""
    return _mean_huber(targets[:, 0] - predictions, targets[:, 1])


def held_out_loss(targets: Any, predictions: Any) -> Any:
    """The same on the sales in their own folds."""
    return _mean_huber(targets[:, 0] - predictions, targets[:, 2])


def _mean_huber(errors: Any, weights: Any) -> Any:
    losses = keras.losses.huber(0.0, errors[:, :, None], HUBER_LIMIT)
    return ops.sum(losses * weights) / ops.maximum(ops.sum(weights), 1e-6)
