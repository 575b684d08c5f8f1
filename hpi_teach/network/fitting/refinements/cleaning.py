"""Evidence for the whole market: without wild prices, and without the local markets' own paths.

Medians give a first guess at the market. A price far from that counts for almost nothing.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hpi_teach.network.fitting.calibration import Calibrated
from hpi_teach.network.fitting.refinements.local_markets import local_deviations, local_guesses
from hpi_teach.network.fitting.refinements.weights import variance_of_one_sale
from hpi_teach.network.preparing.sample import Sample
from hpi_teach.stats.robust import OUTVOTED, running_medians, tame, weighted_medians
from hpi_teach.stats.smoother import Path, smooth_path


class Cleaned(NamedTuple):
    evidence: np.ndarray  # by all members, and tamed
    held_out: np.ndarray  # by the member that left the sale out, and not tamed
    weights: np.ndarray  # nearly 0 for a kind that the index should not follow, such as shops
    errors: np.ndarray  # the covariance of the periods' means
    degrees_of_freedom: int  # about the number of sales; with few, intervals are wider
    deviations: list[Path]  # of each local market's average home from the level


def clean_evidence(
    sample: Sample, calibrated: Calibrated, of_warm_start: np.ndarray, periods: pd.PeriodIndex
) -> Cleaned:
    held_out, size = sample.held_out(calibrated.evidence), len(periods)
    weights = sample.weights * sample.covered
    # If one sale has a variance of 1, the mean of n has 1 / n. The warm start adds its errors.
    errors = np.diag(1 / np.bincount(sample.periods, weights, size).clip(1e-9)) + of_warm_start

    of_median = _noise_of_medians(sample, held_out, size)
    nearby_vote = OUTVOTED + 0.5 if of_median else 0  # no price is wild if none shows any noise
    medians = _medians(sample, held_out, size, nearby_vote)
    level = smooth_path(medians, of_median * errors, periods).mean[sample.periods]
    guess = level + local_guesses(sample, held_out - level, size)

    # The members' mean is the steadier, but only held-out evidence shows how noisy a sale is.
    both = held_out, calibrated.evidence.mean(axis=1)
    tamed_held_out, evidence = (guess + tame(it - guess, sample.precisions) for it in both)
    variance, freedom = variance_of_one_sale(sample, tamed_held_out, size)

    deviations = local_deviations(sample, evidence - level, variance, periods)
    local = np.array([path.mean for path in deviations])[sample.markets, sample.periods]
    return Cleaned(
        evidence - local, held_out - local, weights, variance * errors, freedom, deviations
    )


def _medians(sample: Sample, evidence: np.ndarray, size: int, nearby_vote: float) -> np.ndarray:
    """Each period's median, in which the periods around it vote as so many sales.

    So a wild price is outvoted even where it is the only one of its period, and so is a lone rush.
    """
    votes, periods = sample.shares * sample.covered, sample.periods
    nearby = running_medians(weighted_medians(evidence, votes, periods, size))
    sold = np.unique(periods)
    evidence, votes = np.append(evidence, nearby[sold]), np.append(votes, [nearby_vote] * len(sold))
    return weighted_medians(evidence, votes, np.append(periods, sold), size)


def _noise_of_medians(sample: Sample, evidence: np.ndarray, size: int) -> float:
    """A median's variance times its sales, from the gaps between two halves of each period.

    The formula for normal noise would give far too little where prices have two humps.
    """
    halves, weights = 2 * sample.periods + sample.lots % 2, sample.weights * sample.covered
    medians = weighted_medians(evidence, weights, halves, 2 * size).reshape(-1, 2)
    sales = np.bincount(halves, weights, 2 * size).reshape(-1, 2).clip(1e-9)
    squares = np.diff(medians)[:, 0] ** 2 / np.sum(1 / sales, axis=1)
    return np.nansum(squares) / max(np.isfinite(squares).sum(), 1)
