"""Take sampling noise out of an index, and bridge its empty periods."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hpi_teach.indices.steps.estimate import BIAS, Estimate, Index
from hpi_teach.stats.smoother import smooth_path


def has_intervals(index: Estimate) -> bool:
    """Whether the errors of all measured values are known, as the smoother needs."""
    return bool(np.isfinite(index.covariance[np.ix_(index.measured, index.measured)]).all())


def smooth(index: Index) -> Index:
    if np.isfinite(index.log_path).sum() < 2:
        return index
    if not has_intervals(index):
        return index.noting("Too few sales to smooth.")
    measured = np.where(index.measured, index.log_path, np.nan)
    # Noise averages out and a bias does not, so the bias that the method knows of comes off first.
    bias = index.error_sources.get(BIAS, np.zeros((len(measured), 1)))[:, 0]
    path = smooth_path(measured - bias, index.covariance - np.outer(bias, bias), index.periods)
    return index._with_path(
        path.mean, path.covariance, smoothed=True, _filled=~index.measured, _unsmoothed=index
    )


def fill(index: Index) -> Index:
    path = pd.Series(index.log_path).interpolate(limit_area="inside").to_numpy()
    return replace(index, log_path=path, _filled=np.isfinite(path) & ~index.measured)
