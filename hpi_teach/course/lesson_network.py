"""What lessons 8 and 13 write out, for later lessons to import: a network, and its smoother."""

from typing import Any

import keras
import numpy as np
from keras import layers

from hpi_teach.data.features import Features
from hpi_teach.data.sales import Sales

Inputs = dict[str, np.ndarray]

FEATURES = Features(
    log=["tot_sf", "lot_sf"],
    numeric=["age", "wfnt", "latitude", "longitude"],
    ordinal=["bldg_grade", "beds", "baths"],
    categorical=["area"],
)
NUMBERS = [*FEATURES.log, *FEATURES.numeric, *FEATURES.ordinal]
AREAS = 26
BATCHES = 40  # in each epoch, however many sales there are


def prepare(sales: Sales) -> Inputs:
    """The network's three inputs, for real or simulated Seattle sales."""
    numbers = sales.table[NUMBERS].astype(float)
    numbers[["tot_sf", "lot_sf"]] = np.log(numbers[["tot_sf", "lot_sf"]])
    return {
        "period": np.eye(len(sales.periods))[sales.period_codes],
        "numbers": ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy(),
        "area": sales.table["area"].cat.codes.to_numpy().reshape(-1, 1),
    }


def take(inputs: Inputs, rows: Any) -> Inputs:
    """The same rows of every input."""
    return {name: array[rows] for name, array in inputs.items()}


def build(
    inputs: Inputs,
    width: int = 32,
    embedding: int = 2,
    dropout: float = 0.0,
    penalty: keras.Regularizer | None = None,
    seed: int = 0,
) -> keras.Model:
    """log price = level(period) + quality(numbers, area).

    Parameters
    ----------
    inputs : dict
        From `prepare`. Only the arrays' widths are used.
    width, embedding, dropout
        The units of the first hidden layer (the second has half as many), the numbers that stand
        for an area, and the fraction of hidden units that each training step silences (lesson 9).
    penalty : keras.Regularizer, optional
        On the level layer's weights. Keras adds it to the loss (lesson 13).
    seed : int
        The same seed gives the same starting weights.
    """
    keras.utils.set_random_seed(seed)
    period = keras.Input(inputs["period"].shape[1:], name="period")
    numbers = keras.Input(inputs["numbers"].shape[1:], name="numbers")
    area = keras.Input((1,), dtype="int32", name="area")

    level = layers.Dense(
        1, use_bias=False, kernel_initializer="zeros", kernel_regularizer=penalty, name="level"
    )(period)

    place = layers.Embedding(AREAS, embedding, name="embedding")(area)
    hidden = layers.Concatenate()([numbers, layers.Flatten()(place)])
    for units in (width, width // 2):
        hidden = layers.Dense(units, activation="relu")(hidden)
        if dropout:
            hidden = layers.Dropout(dropout)(hidden)
    quality = layers.Dense(1, name="quality")(hidden)

    return keras.Model([period, numbers, area], layers.Add()([level, quality]))


def train(
    model: keras.Model,
    inputs: Inputs,
    target: np.ndarray,
    epochs: int = 8,
    rate: float = 0.015,
    loss: Any = "mse",
    **options: Any,
) -> keras.callbacks.History:
    """Adam, with a learning rate that falls from `rate` to 0. `options` go to ``model.fit``."""
    schedule = keras.optimizers.schedules.CosineDecay(rate, epochs * BATCHES)
    model.compile(keras.optimizers.Adam(schedule), loss, steps_per_execution=4)
    model.optimizer.build(model.trainable_variables)  # or `fit` would trace its step twice
    batch_size = len(target) // BATCHES + 1
    options.setdefault("validation_batch_size", 10_000)  # only to save time
    return model.fit(inputs, target, batch_size, epochs, verbose=0, **options)


class StepPenalty(keras.Regularizer):
    """Charge for the steps between neighbouring levels, beside the mean loss of `count` sales."""

    def __init__(self, strength: float, count: int) -> None:
        self.charge = strength / count

    def __call__(self, levels: Any) -> Any:
        steps = levels[1:] - levels[:-1]
        return self.charge * keras.ops.sum(steps**2)


def smooth(
    evidence: np.ndarray, period: np.ndarray, weights: np.ndarray, strength: float
) -> np.ndarray:
    """The levels with the least weighted squared residuals plus `StepPenalty` (lesson 13).

    `evidence` is each sale's log price less its quality, and `period` holds its dummies.
    """
    counts, sums = weights @ period, (weights * evidence) @ period
    steps = np.diff(np.eye(len(counts)), axis=0)
    return np.linalg.solve(np.diag(counts) + strength * steps.T @ steps, sums)
