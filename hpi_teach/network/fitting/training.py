"""Step 2 goes on: ``model.fit``. Each member learns what its warm start left, without one fold."""

import math

import keras
import pandas as pd
from tqdm import tqdm

from hpi_teach.data.errors import InputError
from hpi_teach.network.batches import batches, build_ahead
from hpi_teach.network.fitting.warm_start import WarmStart
from hpi_teach.network.predicting import Members
from hpi_teach.network.preparing.sample import Sample
from hpi_teach.network.settings import Settings, in_float32
from hpi_teach.stats.design import Design

STEPS = 500  # how long to train if num_epochs is not given
LEAST_EPOCHS, MOST_EPOCHS = 6, 60
DECAY_PER_EPOCH = 5  # AdamW's weight decay, shared out over the batches of an epoch
HUBER_LIMIT = 0.6  # a residual of more standard deviations than this pulls no harder


@in_float32()
def train(
    members: Members,
    sample: Sample,
    design: Design,
    start: WarmStart,
    settings: Settings,
    bar: tqdm,
) -> pd.DataFrame:
    """Train the members in place, and return each epoch's losses."""
    if not settings.widths:  # no hidden layers
        return pd.DataFrame(columns=["loss", "held_out_loss"])
    steps = math.ceil(len(sample) / settings.batch_size)  # in an epoch
    usual = min(max(math.ceil(STEPS / steps), LEAST_EPOCHS), MOST_EPOCHS)
    bar.total = epochs = settings.num_epochs or usual

    # A weight of 0 holds a sale out (lesson 13). There is a column of weights for each member.
    is_held_out = sample.is_held_out(settings.num_models)
    weights = sample.shares[:, None] * ~is_held_out  # a share is 1, or less among many alike sales
    held_out_weights = sample.shares[:, None] * is_held_out

    # The held-out sales are scored too, for the history, but nothing is learned from them.
    model = members.scored_twice()
    huber = keras.losses.Huber(HUBER_LIMIT, reduction="mean_with_sample_weight")
    model.compile(
        _optimizer(model, settings.learning_rate, epochs, steps),
        loss={"own": huber, "held_out": huber},
        loss_weights={"own": 1, "held_out": 0},
        steps_per_execution=steps,
    )
    build_ahead(model)  # this and steps_per_execution only save time

    x, y = (design.numbers, design.codes, sample.periods[:, None]), start.residuals[:, :, None]
    data = x, {"own": y, "held_out": y}, {"own": weights, "held_out": held_out_weights}
    fit = model.fit(
        batches(data, steps),
        epochs=epochs,
        steps_per_epoch=steps,
        shuffle=False,  # the sample is in random order
        verbose=0,
        callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: bar.update())],
    )
    history = pd.DataFrame(fit.history, pd.RangeIndex(1, epochs + 1, name="epoch"))
    if not (history.abs() < 1e6).all(axis=None):
        raise InputError("The loss grew without limit in training. Lower the learning_rate.")
    # Keras's own "loss" includes the penalties, and so would not compare with the held-out one.
    return history[["own_loss", "held_out_loss"]].rename(columns={"own_loss": "loss"})


def _optimizer(model: keras.Model, rate: float, epochs: int, steps: int) -> keras.Optimizer:
    """As in lesson 8, the rate falls to zero. AdamW also shrinks each weight in each step."""
    schedule = keras.optimizers.schedules.CosineDecay(rate, epochs * steps)
    decay = min(DECAY_PER_EPOCH / steps, 1)
    optimizer = keras.optimizers.AdamW(schedule, weight_decay=decay, beta_2=0.99)
    penalised = [weights for weights in model.trainable_variables if weights.regularizer]
    optimizer.exclude_from_weight_decay(penalised)
    return optimizer
