"""Step 3 begins: judge each sale by the member that left it out, and calibrate the members.

To calibrate is to regress held-out prices on a prediction, and scale it by the slope. What the
members only memorised gets a slope near 0, and what training shrank is stretched again.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hpi_teach.network.preparing.sample import Sample
from hpi_teach.stats.least_squares import nonnegative_slopes
from hpi_teach.stats.robust import centred_within, winsorize

MOST_STRETCH = 2  # more would only magnify rounding, where prices have no noise
CLEAR = 3  # standard errors by which a prediction must help, or it is dropped


class Predictions(NamedTuple):
    """Four parts of each log price, with a row for each sale and a column for each member."""

    linear: np.ndarray  # the warm start's quality
    added: np.ndarray  # what the hidden layers add to that
    general: np.ndarray  # own growth: centred exposures times the general movements
    by_category: np.ndarray  # and times the others

    # All members' exposures and their means, and the movements that give the members' mean growth.
    exposures: np.ndarray
    centres: np.ndarray
    general_movements: np.ndarray
    category_movements: np.ndarray


@dataclass(frozen=True)
class Calibrated:
    evidence: np.ndarray  # (sales, members): each log price less what its home explains
    slope: float  # of the added quality
    exposures: np.ndarray
    centres: np.ndarray
    movements: np.ndarray  # each multiplied by its slope


def calibrate(sample: Sample, said: Predictions) -> Calibrated:
    left = sample.log_prices[:, None] - said.linear
    weights = sample.judging_weights(members=left.shape[1])

    # Take each sale from the member that held it out. What all the sales of a period share belongs
    # to the level, so subtract the period's mean.
    y = centred_within(winsorize(sample.held_out(left), sample.periods), weights, sample.periods)
    added, general, by_category = (
        centred_within(sample.held_out(part), weights, sample.periods)
        for part in (said.added, said.general, said.by_category)
    )

    # Keep a prediction only if its covariance with y is clearly positive.
    if not sample.is_clear(weights * added * y, CLEAR):
        added[:] = 0
    if not sample.is_clear(weights * (general + by_category) * y, CLEAR):
        general[:] = by_category[:] = 0

    slopes = nonnegative_slopes([added, general, by_category], y, weights)
    a, b, c = slopes.clip(max=MOST_STRETCH).tolist()
    evidence = left - a * said.added - b * said.general - c * said.by_category
    movements = np.hstack([b * said.general_movements, c * said.category_movements])
    return Calibrated(evidence, a, said.exposures, said.centres, movements)
