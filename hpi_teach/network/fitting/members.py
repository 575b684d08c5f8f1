"""The network of lesson 14, on a warm start. Five copies, the *members*, make an ensemble."""

import keras
import numpy as np
from keras import layers, ops

from hpi_teach.network.fitting.calibration import Calibrated, Votes
from hpi_teach.network.fitting.sample import Sample
from hpi_teach.network.fitting.warm_start import WarmStart
from hpi_teach.network.model import join, model_inputs, table
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.settings import Settings, in_float32
from hpi_teach.network.side_by_side import SideBySide
from hpi_teach.stats.design import Design, blocks

MOVEMENTS = 6  # of each member
# The strengths of the penalties on squared weights (lesson 13), beside the loss of one sale.
EXPOSURE_PENALTY, MOVEMENT_PENALTY = 25, 2.5


class Members:
    """`model` goes from a home and its period to its log price, less the warm start's level.

    It has an output for each member. A *skip connection* leads from the features straight to an
    output, past the hidden layers.
    """

    @in_float32()
    def __init__(self, inputs: Inputs, start: WarmStart, settings: Settings) -> None:
        self.inputs, self.noise, self.given = inputs, start.noise, model_inputs(inputs)
        numbers, levels, period = (self.given[it] for it in ("numbers", "levels", "period"))
        count, level_count = settings.num_models, sum(inputs.level_counts)
        each = SideBySide(count, settings.seed)
        one_sale = 1 / (count * start.sample.weights.sum())  # its part in the mean loss

        # The quality is the warm start's regression, as a skip connection, and what is added to it.
        of_levels = table(level_count, count, "linear_levels", levels)
        of_numbers = layers.Dense(count, kernel_initializer="zeros", name="linear_numbers")(numbers)
        self.linear = of_levels + of_numbers
        quality = self.linear * start.quality_factor

        # A member's hidden layers see the features, and what its own regression makes of them.
        vectors = each.embedding(levels, level_count, settings.emb_size, "embedding", 0.1)
        hidden = layers.Concatenate()([layers.Flatten()(vectors), self.linear])
        for number, width in enumerate(settings.widths, start=1):
            hidden = each.dense(hidden, width, f"hidden_{number}", bias=True)
            if number == 1:
                hidden += each.shared(numbers, width, "hidden_numbers")
            hidden = layers.Activation("relu")(hidden)
            if settings.dropout_rate:
                hidden = layers.Dropout(settings.dropout_rate, seed=settings.seed + number)(hidden)
        # Weights learn best at sizes near 1, so an output counts in units of a residual's size.
        self.added = each.dense(hidden, 1, "added_quality", size=0) * start.scale

        # Exposures start small and random. They too have skip connections.
        l2 = EXPOSURE_PENALTY * one_sale
        vectors = each.embedding(levels, level_count, MOVEMENTS, "exposure_of_levels", 0.001, l2)
        scaled, own = numbers * start.number_factors, layers.Concatenate()([hidden, quality])
        exposures = ops.sum(vectors, axis=1)
        exposures += each.shared(scaled, MOVEMENTS, "exposure_of_numbers", 0.01, l2)
        exposures += each.dense(own, MOVEMENTS, "exposure_of_hidden", 0.01, l2)
        self.exposures = each.apart(exposures, "exposures")

        # Movements are weighted sums of cosines, which are centred because a constant is quality.
        # They start random, so that the small exposures have a gradient from the first step.
        l2 = MOVEMENT_PENALTY * one_sale
        waves = inputs.waves - inputs.waves[start.sample.periods].mean(axis=0)
        cosines = ops.take(waves.astype("f"), period[:, 0], axis=0)
        size = 1 if settings.widths else 0  # without hidden layers, nothing is trained
        movements = each.shared(cosines, MOVEMENTS, "of_cosines", size, l2) * start.scale
        movements = each.apart(movements, "movements")
        self.market_branch = keras.Model(period, movements)
        # The level may shift, or movements would make up for its errors. Step 3 measures it anew.
        shift = each.embedding(period, len(waves), 1, "shift", 0, l2)[:, 0] * start.scale

        log_prices = shift + self.linear + self.added + ops.sum(self.exposures * movements, axis=1)
        self.model = keras.Model([numbers, levels, period], log_prices)
        of_levels, of_numbers = np.split(start.coefficients, [level_count])
        self._freeze("linear_levels", [of_levels])
        self._freeze("linear_numbers", [of_numbers, start.intercepts])

    def votes(self, sample: Sample, trained_on: Design) -> Votes:
        """What each member says of each sale. The first sales' design is at hand."""
        outputs = [self.linear, self.added, self.exposures]
        property_branch = keras.Model(self.model.input[:2], outputs)
        parts = []
        for rows in blocks(len(sample)):
            if min(rows.stop, len(sample)) <= len(trained_on.numbers):
                homes = trained_on.rows(rows)
            else:
                homes = self.inputs.design(sample.homes.rows(rows))
            said = property_branch([homes.numbers, homes.codes])
            parts.append([*said, self.noise.variances(homes)])
        by_sale = (np.concatenate(part) for part in zip(*parts, strict=True))
        periods = np.arange(len(self.inputs.model_periods))[:, None]
        return Votes(np.asarray(self.market_branch(periods)), *by_sale)

    @in_float32()
    def ensemble(self, calibrated: Calibrated) -> keras.Model:
        """The whole model, with the members' mean quality and all their exposures."""
        qualities = self.linear + calibrated.slope * self.added + calibrated.offset
        quality = ops.mean(qualities, axis=1, keepdims=True)
        exposure = layers.Flatten()(self.exposures)
        return join(self.inputs, self.given, quality, exposure, calibrated.errors(exposure))

    def _freeze(self, name: str, weights: list[np.ndarray]) -> None:
        layer = self.model.get_layer(name)
        layer.set_weights(weights)
        layer.trainable = False
