"""Step 2 begins: the network of lesson 14, on the warm start, once for each member.

The members lie side by side in one Keras model: a layer's column j belongs to member j % 5, and no
weight joins two members. `each.dense` is a ``Dense`` layer for each member, `each.shared` one on
inputs that they all see, and `each.embedding` an ``Embedding``. A smaller `size` starts a layer
with smaller random weights.
"""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from hpi_teach.network.batches import as_tensors
from hpi_teach.network.fitting.calibration import GENERAL, MOVEMENTS, Calibrated, Predictions
from hpi_teach.network.fitting.refinements.jackknife import jackknife_errors
from hpi_teach.network.fitting.warm_start import WarmStart
from hpi_teach.network.model import join, look_up, model_inputs
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.preparing.sample import Sample
from hpi_teach.network.settings import Settings, in_float32
from hpi_teach.network.side_by_side import SideBySide
from hpi_teach.stats.design import Design, blocks

# The strengths of the penalties on squared weights (lesson 13), beside the loss of one sale.
EXPOSURE_PENALTY, MOVEMENT_PENALTY = 20, 2


class Members:
    """`model` predicts the warm start's residuals, with a column for each member."""

    @in_float32()
    def __init__(
        self, sample: Sample, design: Design, inputs: Inputs, start: WarmStart, settings: Settings
    ) -> None:
        self.inputs, self.start, self.settings = inputs, start, settings
        self.each = SideBySide(settings.num_models, settings.seed)
        self.given = model_inputs(inputs)
        numbers, period = self.given["numbers"], self.given["period"]
        categories = self.given["levels"]  # a code for each categorical feature, such as the area
        self.dummies = sum(inputs.level_counts)  # how many such codes there are
        # The loss is a weighted mean, so a penalty is divided by this, as in `StepPenalty`.
        self.total_weight = np.sum(sample.shares @ ~sample.is_held_out(settings.num_models)) or 1

        # The property branch. The quality will be `linear` plus `added`.
        self.linear = self._regression(numbers, categories)
        hidden = self._hidden_layers(numbers[:, : inputs.coarse_count], categories)
        self.added = self.each.dense(hidden, 1, "added_quality", size=0)
        balanced = numbers * inputs.number_multipliers(design)  # or many splines would outvote all
        self.exposures = self._exposures(balanced, categories, hidden)

        # The market branch. The cosines are centred, because a constant movement would be quality.
        cosines = inputs.cosines - inputs.cosines[sample.periods].mean(axis=0)
        self.movements = self._movements(period, cosines)

        own_growth = ops.sum(self.exposures * self.movements, axis=1)
        predicted = self._level(period) + self.added + own_growth
        # Keras averages a loss over the last axis, so a spare one keeps the members apart.
        outputs = dict.fromkeys(["own", "held_out"], predicted[:, :, None])  # `train` says why two
        self.model = keras.Model([numbers, categories, period], outputs)

    def _regression(self, numbers: Any, categories: Any) -> Any:
        """The warm start's quality, as two layers that do not train: the skip connection."""
        members, dummies = self.settings.num_models, self.dummies
        of_dummies, of_numbers = np.split(self.start.coefficients, [dummies])
        dense = layers.Dense(
            members, kernel_initializer="zeros", trainable=False, name="linear_numbers"
        )
        # `look_up` gives dummies @ coefficients, without making the dummies.
        linear = look_up(categories, dummies, members, "linear_categories", of_dummies)
        linear += dense(numbers)
        dense.set_weights([of_numbers, self.start.intercepts])
        return linear

    def _hidden_layers(self, numbers: Any, categories: Any) -> Any:
        """They see the features but for the finest map, and what the regression makes of them."""
        each, settings, dummies = self.each, self.settings, self.dummies
        vectors = each.embedding(categories, dummies, settings.emb_size, "embedding", size=0.1)
        hidden = layers.Concatenate()([layers.Flatten()(vectors), self.linear])
        for number, width in enumerate(settings.widths, start=1):
            hidden = each.dense(hidden, width, f"hidden_{number}", bias=True)
            if number == 1:  # the same as concatenating the numbers, as lesson 8 did
                hidden += each.shared(numbers, width, "hidden_numbers")
            hidden = layers.Activation("relu")(hidden)
            if settings.dropout_rate:
                hidden = layers.Dropout(settings.dropout_rate, seed=settings.seed + number)(hidden)
        return hidden

    def _exposures(self, numbers: Any, categories: Any, hidden: Any) -> Any:
        """A sum of parts from the categories, the numbers, and the hidden units and quality."""
        each, dummies = self.each, self.dummies
        penalty = EXPOSURE_PENALTY / self.total_weight
        quality = self.linear / self.start.quality_scale
        # With its absolute value, cheap homes and dear ones can each have a slope of their own.
        hidden = layers.Concatenate()([hidden, quality, ops.abs(quality)])

        general = each.shared(numbers, GENERAL, "exposure_of_numbers", size=0.01, penalty=penalty)
        general += each.dense(hidden, GENERAL, "exposure_of_hidden", size=0.01, penalty=penalty)
        name = "exposure_of_categories"
        vectors = each.embedding(categories, dummies, MOVEMENTS, name, size=0.001, penalty=penalty)
        total = ops.sum(vectors, axis=1)
        total += ops.pad(general, [(0, 0), (0, total.shape[1] - general.shape[1])])  # with zeros
        return each.apart(total, "exposures")  # in the shape (sales, movements, members)

    def _level(self, period: Any) -> Any:
        """A correction to the warm start's level, for training only, to spare the movements."""
        periods, penalty = len(self.inputs.model_periods), MOVEMENT_PENALTY / self.total_weight
        return self.each.embedding(period, periods, 1, "level", size=0, penalty=penalty)[:, 0]

    def _movements(self, period: Any, cosines: np.ndarray) -> Any:
        """Weighted sums of the cosines, in the shape (sales, movements, members)."""
        of_period = ops.take(cosines.astype("float32"), period[:, 0], axis=0)
        # In lesson 14 these started at zero. Here the exposures nearly do, so these must not.
        size = 1 if self.settings.widths else 0  # without hidden layers, nothing is trained
        penalty = MOVEMENT_PENALTY / self.total_weight
        movements = self.each.shared(of_period, MOVEMENTS, "of_cosines", size, penalty)
        return self.each.apart(movements, "movements")

    def predict(self, sample: Sample) -> Predictions:
        """Ask the trained branches about each period, and each sale: a few thousand at a time."""
        numbers, categories, period = self.model.inputs
        market_branch = keras.Model(period, self.movements)
        movements = market_branch(np.arange(len(self.inputs.model_periods))[:, None])

        outputs = [self.linear, self.added, self.exposures]
        property_branch = keras.Model([numbers, categories], outputs)
        parts = []
        for rows in blocks(len(sample)):
            design = self.inputs.design(sample.homes.rows(rows))
            parts.append(property_branch(as_tensors([design.numbers, design.codes])))
        linear, added, exposures = (np.concatenate(part) for part in zip(*parts, strict=True))
        return Predictions(linear, added, exposures, np.asarray(movements))

    @in_float32()
    def final_model(self, inputs: Inputs, calibrated: Calibrated) -> keras.Model:
        """The members' mean quality and all their exposures, joined to an empty market branch.

        `join` also adds the premiums and paths of like homes, which are in `inputs.effects`.
        """
        qualities = self.linear + calibrated.slope * self.added + calibrated.offset
        quality = ops.mean(qualities, axis=1, keepdims=True)
        exposure = layers.Flatten()(self.exposures)
        errors = jackknife_errors(exposure, self.settings.num_models)  # refinement: the intervals
        return join(inputs, self.given, quality, exposure, errors)
