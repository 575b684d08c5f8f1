"""Evidence for the whole market: without wild prices, and without the local markets' own paths.

A first guess at the market takes each period's mean, with its median in place of any wild price.
Medians alone would jump where prices have two humps. A price far from the guess then counts little.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hpi_teach.network.fitting.calibration import Calibrated
from hpi_teach.network.fitting.refinements.local_markets import local_deviations, local_guesses
from hpi_teach.network.fitting.refinements.weights import variance_of_one_sale
from hpi_teach.network.preparing.sample import Sample
from hpi_teach.stats.robust import (
    OUTVOTED,
    running_medians,
    tame,
    weighted_means,
    weighted_medians,
    winsorize,
)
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

    medians = _medians(sample, held_out, size)[sample.periods]
    gaps = held_out - medians
    usual = np.where(winsorize(gaps, 0 * sample.periods) == gaps, held_out, medians)
    means = weighted_means(usual, weights, sample.periods, size)
    noise = variance_of_one_sale(sample, usual, size)[0] * errors
    level = smooth_path(means, noise, periods).mean[sample.periods]
    level += np.median(held_out - level)  # cheap sales pull a mean under the typical price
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


def _medians(sample: Sample, evidence: np.ndarray, size: int) -> np.ndarray:
    """Each period's median, in which the periods around it outvote one or two sales.

    So a wild price is found even where it is the only one of its period, and so is a lone rush.
    """
    votes, periods, sold = sample.shares * sample.covered, sample.periods, np.unique(sample.periods)
    nearby = running_medians(weighted_medians(evidence, votes, periods, size))[sold]
    vote = (OUTVOTED + 0.5) * (len(sold) < len(sample))  # none, if no two sales show any noise
    evidence, votes = np.append(evidence, nearby), np.append(votes, [vote] * len(sold))
    return weighted_medians(evidence, votes, np.append(periods, sold), size)
