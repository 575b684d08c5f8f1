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
from hpi_teach.network.settings import Settings

STEPS = 600  # how long to train if num_epochs is not given
MOST_EPOCHS = 60
LEAST_EPOCHS = 6
DECAY_PER_EPOCH = 5  # AdamW's weight decay, shared out over the batches of an epoch
HUBER_LIMIT = 0.6  # a residual of more standard deviations than this pulls no harder
LOSSES = ["loss", "held_out_loss"]

# Each fit traces once, as it must. TensorFlow takes a few short fits in a row for a mistake.
logging.getLogger("tensorflow").addFilter(lambda record: "multi_step" not in record.getMessage())


def train(
    model: keras.Model,
    given: tuple[np.ndarray, ...],
    targets: np.ndarray,
    l2: float,
    settings: Settings,
    bar: tqdm,
) -> tuple[np.ndarray, pd.DataFrame]:
    """Train the hidden layers, and movements that are weighted sums of cosines.

    `given` has what the hidden layers see of each sale, its levels, and its period's cosines.
    `targets` has the shape (sales, 3, members): the residual, its weight in training, and its
    weight as a held-out sale. Returns the weights of the cosines, and the losses in each epoch.
    """
    hidden, cosines = model.get_layer("hidden").output, keras.Input(given[-1].shape[1:])
    if not settings.widths:
        return np.zeros((cosines.shape[1], hidden.shape[-1] - 1)), pd.DataFrame(columns=LOSSES)
    movement = keras.layers.Dense(
        hidden.shape[-1] - 1,
        use_bias=False,
        kernel_initializer=keras.initializers.RandomNormal(0, 0.3, settings.seed),
        kernel_regularizer=keras.regularizers.L2(l2),
    )
    added = hidden[:, :, 0] + ops.sum(hidden[:, :, 1:] * movement(cosines)[:, None], axis=2)
    members = keras.Model(
        [*(model.get_layer(it).output for it in ("seen", "codes")), cosines], added
    )

    count = math.ceil(len(targets) / settings.batch_size)
    rows = np.resize(np.arange(len(targets)), (count, math.ceil(len(targets) / count)))
    batches = tf.data.Dataset.from_tensor_slices((tuple(a[rows] for a in given), targets[rows]))
    usual = min(max(math.ceil(STEPS / count), LEAST_EPOCHS), MOST_EPOCHS)
    bar.total = epochs = settings.num_epochs or usual

    rate = keras.optimizers.schedules.CosineDecay(settings.learning_rate, epochs * count)
    optimizer = keras.optimizers.AdamW(rate, min(DECAY_PER_EPOCH / count, 1), beta_2=0.99)
    optimizer.exclude_from_weight_decay([w for w in members.trainable_variables if w.regularizer])
    optimizer.build(members.trainable_variables)  # or TensorFlow would trace the training twice
    watch = keras.metrics.MeanMetricWrapper(held_out_loss, "held_out_loss")
    members.compile(optimizer, loss, metrics=[watch], steps_per_execution=count)
    fit = members.fit(
        batches.repeat(),
        epochs=epochs,
        steps_per_epoch=count,
        shuffle=False,
        verbose=0,
        callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: bar.update())],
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
