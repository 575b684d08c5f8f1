"""Step 3 begins: judge each sale by the member that left it out, and calibrate the members.

To calibrate is to regress held-out prices on a prediction, and scale it by the slope. That turns
the members' outputs back into log prices. What they only memorised gets a slope near 0, and what
training shrank is stretched again.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from hpi_teach.network.preparing.sample import Sample
from hpi_teach.stats.robust import centred_within, winsorize

# Each member has six movements: lesson 14's factors. An exposure is its loading. Four are general.
# The other two affect homes by their categories alone, such as the area, and so carry less noise.
MOVEMENTS, GENERAL = 6, 4
MOST_STRETCH = 2  # more would only magnify rounding, where prices have no noise
CLEAR = 3  # standard errors by which a prediction must help, or it is dropped


class Predictions(NamedTuple):
    """What the members say. The last axis of each array is the member."""

    linear: np.ndarray  # (sales, members): the quality by the warm start
    added: np.ndarray  # (sales, members): what the hidden layers add to that
    exposures: np.ndarray  # (sales, movements, members)
    movements: np.ndarray  # (periods, movements, members)


@dataclass(frozen=True)
class Calibrated:
    """The members together. Six movements of five members are now thirty columns."""

    slope: float  # scales the added quality
    offset: float  # and this centres it
    exposures: np.ndarray  # as the model gives them, not centred
    centres: np.ndarray  # their means, in a row for each market
    movement: np.ndarray  # scaled, so that exposures @ movement.T is the members' mean growth
    evidence: np.ndarray  # (sales, members): each log price less what its home explains
    main_movements: tuple[tuple[np.ndarray, np.ndarray], ...] = ()  # a refinement fills this in


def calibrate(sample: Sample, predictions: Predictions, scale: float) -> Calibrated:
    """`scale` is what the members' targets were divided by, so it is the slope to expect."""
    linear, added, exposures, movements = predictions
    periods, _, members = movements.shape

    # Centre the added quality, and the exposures as in lesson 14. A home's own growth is the sum of
    # its exposures times the movements. Each of the three parts has the shape (sales, members).
    centres = sample.market_means(exposures)
    growth = (exposures - centres[sample.markets]) * movements[sample.periods]
    general, of_categories = growth[:, :GENERAL].sum(axis=1), growth[:, GENERAL:].sum(axis=1)
    parts = [added - added.mean(axis=0), general, of_categories]

    # One regression gives each part a slope.
    left = sample.log_prices[:, None] - linear
    slopes = _slopes(sample, left, parts).clip(max=MOST_STRETCH * scale)
    of_movements = np.repeat(slopes[1:], [GENERAL, MOVEMENTS - GENERAL])

    return Calibrated(
        slope=float(slopes[0]),
        offset=-float(slopes[0] * added.mean()),
        exposures=exposures.reshape(len(sample), -1),
        centres=centres.reshape(len(centres), -1),
        movement=(of_movements[:, None] * movements).reshape(periods, -1) / members,
        evidence=left - sum(slope * part for slope, part in zip(slopes, parts, strict=True)),
    )


def _slopes(sample: Sample, target: np.ndarray, parts: list[np.ndarray]) -> np.ndarray:
    """Weighted least squares on held-out sales, with no slope below 0 (`nnls`).

    What all the sales of a period share belongs to the level, so it is taken from every column.
    """
    weights = sample.judging_weights(members=target.shape[1])
    y = centred_within(winsorize(sample.held_out(target), sample.periods), weights, sample.periods)
    columns = [centred_within(sample.held_out(part), weights, sample.periods) for part in parts]
    x = np.column_stack([it * sample.is_clear(weights * it * y, CLEAR) for it in columns])
    return nnls(x * np.sqrt(weights)[:, None], y * np.sqrt(weights))[0]
