"""Step 3 goes on: a period's level is its mean evidence, smoothed (lesson 13).

As in that lesson's `smooth`, an unsure period leans on its neighbours, but here the strength is
chosen for us.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hpi_teach.network.fitting.calibration import Calibrated
from hpi_teach.network.fitting.refinements.cleaning import Cleaned, clean_evidence
from hpi_teach.network.preparing.sample import Sample
from hpi_teach.stats.robust import weighted_means
from hpi_teach.stats.smoother import Path, smooth_path


class Market(NamedTuple):
    level: Path  # a `mean` for each period, and the `covariance` of their errors
    residuals: np.ndarray  # of each sale around the level, by its held-out member
    cleaned: Cleaned


def measure_market(
    sample: Sample, calibrated: Calibrated, warm_errors: np.ndarray, calendar: pd.PeriodIndex
) -> Market:
    weights, size = sample.index_weights, len(calendar)

    # If one sale has a variance of 1, the mean of n sales has 1 / n. Those variances go on the
    # diagonal of a table. The warm start adds its errors, which neighbouring periods may share.
    counts = np.bincount(sample.periods, weights, size)  # as groupby(periods).sum() would give
    errors = np.diag(1 / counts.clip(1e-9)) + warm_errors

    # Refinement: the members' mean evidence without wild prices, and the variance of one sale.
    cleaned = clean_evidence(sample, calibrated, errors, calendar)

    means = weighted_means(cleaned.evidence, weights, sample.periods, size)
    level = smooth_path(means, cleaned.variance * errors, calendar)
    return Market(level, cleaned.held_out - level.mean[sample.periods], cleaned)
