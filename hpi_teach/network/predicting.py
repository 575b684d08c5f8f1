"""`Members`: the layers of the network in training, and what they say about each sale."""

from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from hpi_teach.network.batches import as_tensors
from hpi_teach.network.fitting.calibration import Predictions
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.preparing.sample import Sample
from hpi_teach.stats.design import Design, blocks


@dataclass(frozen=True)
class Members:
    """The inputs, and the outputs of some layers. Column j of each belongs to member j % 5."""

    given: dict[str, Any]
    prediction: Any  # of the warm start's residual
    linear: Any
    added: Any
    exposures: Any
    movements: Any
    general: int  # how many of a member's movements are general; they come first

    def scored_twice(self) -> keras.Model:
        """The model to train, with its prediction under two names, so that each can have a loss."""
        inputs = [self.given[name] for name in ("numbers", "levels", "period")]
        # Keras averages a loss over the last axis, so a spare one keeps the members apart.
        return keras.Model(inputs, dict.fromkeys(["own", "held_out"], self.prediction[:, :, None]))

    def predict(self, sample: Sample, first: Design, inputs: Inputs) -> Predictions:
        """A few thousand sales at a time. `first` is the design of the first sales, or of all."""
        calendar = np.arange(len(inputs.model_periods))[:, None]
        movements = np.asarray(keras.Model(self.given["period"], self.movements)(calendar))

        home = [self.given["numbers"], self.given["levels"]]
        branch, parts = keras.Model(home, [self.linear, self.added, self.exposures]), []
        for rows in blocks(len(sample)):
            is_made = min(rows.stop, len(sample)) <= len(first.numbers)
            design = first.rows(rows) if is_made else inputs.design(sample.homes.rows(rows))
            parts.append(branch(as_tensors([design.numbers, design.codes])))
        linear, added, exposures = (np.concatenate(part) for part in zip(*parts, strict=True))

        count = linear.shape[1]
        added += added.mean() - added.mean(axis=0)  # so that all members have one level
        centres = sample.market_means(exposures)
        products = (exposures - centres[sample.markets]) * movements[sample.periods]
        kinds = np.split(products.reshape(len(sample), -1, count), [self.general], axis=1)
        general, by_category = (kind.sum(axis=1) for kind in kinds)
        of_all, of_some = np.split(movements.astype(float) / count, [self.general * count], axis=1)
        return Predictions(linear, added, general, by_category, of_all, of_some, exposures, centres)
