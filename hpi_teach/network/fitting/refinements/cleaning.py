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
from hpi_teach.stats.least_squares import robust_scale
from hpi_teach.stats.robust import tame, weighted_medians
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

    medians = weighted_medians(held_out, weights, sample.periods, size)
    # A median has π/2 of a mean's variance. The gap between two sales has twice that of one.
    gaps = pd.Series(held_out).groupby(sample.periods).diff().dropna().to_numpy()
    of_median = np.pi / 2 * robust_scale(gaps) ** 2 / 2 if len(gaps) else 0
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
