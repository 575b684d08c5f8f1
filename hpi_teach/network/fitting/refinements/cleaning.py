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
    variance: float  # of a sale of weight 1
    degrees_of_freedom: int  # about the number of sales; with few, intervals are wider
    deviations: list[Path]  # of each local market's average home from the level


def clean_evidence(
    sample: Sample, calibrated: Calibrated, errors: np.ndarray, periods: pd.PeriodIndex
) -> Cleaned:
    """`errors` is the covariance of the periods' means, if a sale's variance is 1."""
    held_out, size = sample.held_out(calibrated.evidence), len(periods)
    medians = weighted_medians(held_out, sample.index_weights, sample.periods, size)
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
    return Cleaned(evidence - local, held_out - local, variance, freedom, deviations)
