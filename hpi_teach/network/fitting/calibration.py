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
    """The first four are parts of a log price, with a column for each member."""

    linear: np.ndarray  # the warm start's quality
    added: np.ndarray  # what the hidden layers add to that
    general_growth: np.ndarray  # the exposures times the general movements
    category_growth: np.ndarray  # and times the others
    general_movements: np.ndarray  # of all members, divided by their number to give a mean
    category_movements: np.ndarray
    exposures: np.ndarray  # these two are only passed on
    centres: np.ndarray


@dataclass(frozen=True)
class Calibrated:
    evidence: np.ndarray  # (sales, members): each log price less what its home explains
    slope: float  # of the added quality
    exposures: np.ndarray
    centres: np.ndarray  # the mean exposures
    movements: np.ndarray  # each multiplied by its slope


def calibrate(sample: Sample, said: Predictions) -> Calibrated:
    left = sample.log_prices[:, None] - said.linear
    weights = sample.judging_weights(members=left.shape[1])

    def less_period_mean(values: np.ndarray) -> np.ndarray:
        """What all the sales of a period share belongs to the level."""
        return centred_within(values, weights, sample.periods)

    # `held_out` takes each sale from the column of the member that left it out.
    y = less_period_mean(winsorize(sample.held_out(left), sample.periods))
    added = less_period_mean(sample.held_out(said.added))
    general = less_period_mean(sample.held_out(said.general_growth))
    by_category = less_period_mean(sample.held_out(said.category_growth))

    # A prediction whose covariance with y is not clearly positive is dropped.
    if not sample.is_clear(weights * added * y, CLEAR):
        added = 0 * y
    if not sample.is_clear(weights * (general + by_category) * y, CLEAR):
        general = by_category = 0 * y

    slopes = nonnegative_slopes([added, general, by_category], y, weights)
    a, b, c = slopes.clip(max=MOST_STRETCH).tolist()
    evidence = left - a * said.added - b * said.general_growth - c * said.category_growth
    movements = np.hstack([b * said.general_movements, c * said.category_movements])
    return Calibrated(evidence, a, said.exposures, said.centres, movements)
