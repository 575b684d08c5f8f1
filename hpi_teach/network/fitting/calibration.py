"""Step 3 begins: judge each sale by the member that left it out, and calibrate the members.

To calibrate is to regress held-out prices on a prediction, and scale it by the slope. That shrinks
whatever the hidden layers only memorised.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from hpi_teach.network.fitting.main_movements import CLEAR, main_movements, measured_path
from hpi_teach.network.fitting.sample import Sample
from hpi_teach.stats.robust import centred_within, weighted_means, winsorize

STEEPEST = 2  # a calibration slope; more would only magnify rounding, where prices have no noise


class Votes(NamedTuple):
    """The members' outputs. A last axis runs over the members."""

    movements: np.ndarray  # (periods, movements, members)
    linear: np.ndarray  # each sale's quality by the warm start
    added: np.ndarray  # what the hidden layers add to that
    exposures: np.ndarray  # (sales, movements, members)
    variances: np.ndarray  # of each price, on which the members agree


@dataclass(frozen=True)
class Calibrated:
    """The ensemble. It has all the members' exposures, in one row for a sale."""

    members: int
    slope: float  # scales the added quality
    offset: float  # and this centres it
    exposures: np.ndarray
    centres: np.ndarray  # the mean exposures in each local market
    movement: np.ndarray  # scaled, so that exposures @ movement.T is the members' mean
    evidence: np.ndarray  # each log price less what its home explains, by the held-out member
    mean_evidence: np.ndarray  # the same by all members

    def errors(self, exposures: Any) -> Any:
        """For each member, the exposures that give its own path less the ensemble's.

        How far the members disagree says how far the ensemble may be off. That is the *jackknife*,
        which leaves folds out where a bootstrap would redraw. The gaps are scaled so that their
        squares sum to a variance.
        """
        count, spare = self.members, max(self.members - 1, 1)
        gaps = np.tile(count * np.eye(count) - 1, exposures.shape[1] // count)
        # A spread of five numbers is itself unsure: 90% takes 2.13 standard errors, and not 1.64.
        factor = np.sqrt(spare / count) * stdtrit(spare, 0.95) / ndtri(0.95)
        return exposures[:, None] * (factor * gaps).astype("float32")


def calibrate(sample: Sample, votes: Votes, periods: pd.PeriodIndex) -> Calibrated:
    members = votes.linear.shape[1]
    folds = sample.folds(members)
    judge = np.arange(len(sample)), folds % members  # picks each sale's held-out member
    held_out = replace(sample, shares=sample.shares * (folds < members))  # all, with two or more

    # Centre the exposures (lesson 14), in each local market: its own sales will say how it moved.
    exposures = votes.exposures.reshape(len(sample), -1)
    means = [weighted_means(it, sample.covered, sample.markets) for it in exposures.T]
    centres = np.column_stack(means)
    centred = (exposures - centres.astype("f")[sample.markets]).reshape(votes.exposures.shape)
    growth = np.sum(centred * votes.movements[sample.periods], axis=1)
    added = votes.added - votes.added.mean(axis=0)

    # One slope for the added quality, and one for the homes' own growth, if that is clear.
    left = winsorize(sample.log_prices - votes.linear[judge], sample.periods)
    slope = _slope(held_out, left, added[judge], added.mean(axis=1), clear=0)
    left -= slope * added[judge]
    growth_slope = _slope(held_out, left, growth[judge], growth.mean(axis=1), CLEAR)

    evidence = sample.log_prices[:, None] - votes.linear - slope * added - growth_slope * growth
    movement = growth_slope / members * votes.movements.reshape(len(periods), -1).astype(float)

    # Then a slope for each period, but only for the main movements.
    for blend, trained in main_movements(centred.reshape(exposures.shape), movement):
        by_member = members * np.sum(centred * blend.reshape(-1, members).astype("f"), axis=1)
        own, mean = by_member[judge], by_member.mean(axis=1)
        change = measured_path(held_out, evidence[judge], own, mean, trained, periods) - trained
        evidence -= by_member * change[sample.periods, None]
        movement += np.outer(change, blend)

    return Calibrated(
        members,
        slope,
        offset=-slope * float(votes.added.mean()),
        exposures=exposures,
        centres=centres,
        movement=movement,
        evidence=evidence[judge],
        mean_evidence=evidence.mean(axis=1),
    )


def _slope(sample: Sample, y: np.ndarray, x: np.ndarray, mean_x: np.ndarray, clear: float) -> float:
    """sum(x * y) / sum(x²) within periods, or 0 unless it is `clear` standard errors above that.

    One member's own errors would inflate the divisor. The ensemble averages them out, so the
    divisor takes the members' mean.
    """
    y, x, mean_x = (centred_within(it, sample.weights, sample.periods) for it in (y, x, mean_x))
    products = sample.weights * x * y
    if not sample.is_clear(products, clear):
        return 0.0
    return float(min(products.sum() / (sample.weights @ mean_x**2), STEEPEST))
