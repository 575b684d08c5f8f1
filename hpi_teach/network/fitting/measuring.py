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
    sample: Sample, calibrated: Calibrated, level_covariance: np.ndarray, calendar: pd.PeriodIndex
) -> Market:
    # Refinement: the members' mean evidence, without wild prices, and the `errors` of its means.
    # Those are about one sale's variance over the number of sales, plus the warm start's doubt.
    cleaned = clean_evidence(sample, calibrated, level_covariance, calendar)

    means = weighted_means(cleaned.evidence, cleaned.weights, sample.periods, len(calendar))
    level = smooth_path(means, cleaned.errors, calendar)
    return Market(level, cleaned.held_out - level.mean[sample.periods], cleaned)
