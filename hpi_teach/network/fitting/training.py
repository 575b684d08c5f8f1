"""Train the three terms together with ``model.fit``, each member without one fold (lesson 10)."""

import logging
import math
from collections.abc import Iterable
from typing import Any

import keras
import numpy as np
import pandas as pd
import tensorflow as tf
from keras import ops
from tqdm import tqdm

from hpi_teach.data.errors import InputError
from hpi_teach.network.preparing.inputs import Arrays
from hpi_teach.network.settings import Settings

STEPS = 600  # how long to train if num_epochs is not given
MOST_EPOCHS = 30
BATCHES_PER_EXTRA_EPOCH = 40  # a large market can teach more, so it gets more epochs
MOST_TRAINED_ON = 200_000  # sales; the linear start and the smoother use them all
DECAY_PER_EPOCH = 10  # AdamW's weight decay, shared out over the batches of an epoch
HUBER_LIMIT = 0.5  # a miss of more than this share of the expected scatter pulls no harder
# Training starts from the outputs of these layers. What lies before them is solved, and stays put.
FIXED = ("period", "levels", "seen", "linear", "comparables", "average_exposure")

# Each fit traces once, as it must. TensorFlow takes a few short fits in a row for a mistake.
logging.getLogger("tensorflow").addFilter(lambda record: "multi_step" not in record.getMessage())


def train(
    model: keras.Model, blocks: Iterable[Arrays], targets: np.ndarray, settings: Settings, bar: tqdm
) -> pd.DataFrame:
    """Each row of `targets` is a log price, its expected scatter and its fold. Returns the loss."""
    fixed = [model.get_layer(name).output for name in FIXED]
    members = keras.Model(fixed, model.get_layer("members").output[:, :, 0])
    batches, count = _batches(keras.Model(model.input, fixed), blocks, targets, settings)
    usual = max(math.ceil(STEPS / count), count // BATCHES_PER_EXTRA_EPOCH)
    bar.total = epochs = settings.num_epochs or min(usual, MOST_EPOCHS)

    rate = keras.optimizers.schedules.CosineDecay(settings.learning_rate, epochs * count)
    optimizer = keras.optimizers.AdamW(rate, min(DECAY_PER_EPOCH / count, 1), beta_2=0.99)
    market_branch = [model.get_layer(name).embeddings for name in ("level", "movement")]
    optimizer.exclude_from_weight_decay(market_branch)
    optimizer.build(members.trainable_variables)  # or TensorFlow would trace the training twice
    watch = keras.metrics.MeanMetricWrapper(held_out_loss, "held_out_loss")
    members.compile(optimizer, loss, metrics=[watch], steps_per_execution=count)

    tick = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: bar.update())
    fit = members.fit(
        batches, epochs=epochs, steps_per_epoch=count, shuffle=False, verbose=0, callbacks=[tick]
    )
    history = pd.DataFrame(fit.history, pd.RangeIndex(1, epochs + 1, name="epoch"))
    if not np.isfinite(history).all(axis=None):
        raise InputError("The loss grew without limit in training. Lower the learning_rate.")
    return history[["loss", "held_out_loss"]]


def loss(targets: Any, predictions: Any) -> Any:
    """The members' mean Huber loss on the sales that they may learn from."""
    return _mean_huber(targets, predictions, held_out=False)


def held_out_loss(targets: Any, predictions: Any) -> Any:
    """The same on the sales in their own folds."""
    return _mean_huber(targets, predictions, held_out=True)


def _mean_huber(targets: Any, predictions: Any, held_out: bool) -> Any:
    log_price, scatter, fold = ops.split(targets, 3, axis=1)
    misses = (predictions - log_price) / scatter
    losses = keras.losses.huber(0.0, misses[:, :, None], HUBER_LIMIT)
    in_fold = ops.equal(fold, np.arange(predictions.shape[1], dtype="float32"))
    counted = ops.cast(in_fold if held_out else ~in_fold, "float32")
    return ops.sum(losses * counted) / ops.maximum(ops.sum(counted), 1)


def _batches(
    prepare: keras.Model, blocks: Iterable[Arrays], targets: np.ndarray, settings: Settings
) -> tuple[tf.data.Dataset, int]:
    """An endless stream of batches, of one size for speed, and how many make an epoch."""
    # Adding a month leaves the earlier sales in their order, so training revises little.
    turns = np.random.default_rng(settings.seed).random(len(targets))
    chosen = turns < MOST_TRAINED_ON / len(targets)
    parts, start = [], 0
    for block in blocks:
        rows = slice(start, start := start + len(block["period"]))
        parts.append([np.asarray(a)[chosen[rows]] for a in (*prepare(block), targets[rows])])
    count = math.ceil(chosen.sum() / settings.batch_size)
    order = np.resize(np.argsort(turns[chosen]), (count, math.ceil(chosen.sum() / count)))
    *given, wanted = (np.concatenate(column)[order] for column in zip(*parts, strict=True))
    batches = tf.data.Dataset.from_tensor_slices((tuple(given), wanted.astype("float32")))
    return batches.repeat(), count
