"""Seasonal adjustment by STL, the seasonal-trend decomposition that statsmodels provides."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.indices.steps.base import reliable_periods
from hpi_teach.indices.steps.estimate import Estimate, Index
from hpi_teach.indices.steps.frequencies import one_year, propagate
from hpi_teach.stats.shared_errors import combined

ADJUSTED = "seasonally adjusted"
FEWEST_YEARS = 3
SEASONAL_WINDOW = 13  # years: a season that changes faster would soak up sampling noise
TOO_SHORT = f"A season shows only in {FEWEST_YEARS} years or more of weeks, months or quarters."


def shows_seasons(index: Estimate) -> bool:
    per_year = one_year(index.periods)
    return per_year > 1 and np.isfinite(index.log_path).sum() >= FEWEST_YEARS * per_year


def remainder(index: Estimate) -> np.ndarray:
    """What is neither trend nor season in the log index, in the periods that have a value."""
    path = pd.Series(index.log_path).interpolate(limit_area="inside").dropna()
    parts = _decompose(path.to_numpy(), one_year(index.periods))
    return parts.resid[np.isfinite(index.log_path[path.index])]


def seasonally_adjust(index: Index) -> Index:
    """STL is a linear filter F, so the path becomes F path and its covariance F C F'."""
    size, known = len(index.periods), np.flatnonzero(np.isfinite(index.log_path))
    path, covariance = np.full(size, np.nan), np.full((size, size), np.nan)
    whole_filter = np.zeros((size, size))
    if shows_seasons(index):
        span = np.arange(known[0], known[-1] + 1)
        # A wild value from a handful of sales at either end must not shape every year's season.
        reliable = reliable_periods(index)
        used = (index.periods[known] >= reliable[0]) & (index.periods[known] <= reliable[-1])
        units = np.eye(len(known))[:, used]
        bridge = np.column_stack([np.interp(span, known[used], unit) for unit in units])
        season = _seasonal_filter(len(span), one_year(index.periods)) @ bridge
        adjust = np.eye(len(known)) - season[known - known[0]]
        path[known], whole_filter[np.ix_(known, known)] = adjust @ index.log_path[known], adjust
        # A period that `fill` bridged has no interval, and adds nothing to the others'.
        exact = np.isfinite(np.diag(index.covariance)[known])
        block = np.ix_(known[exact], known[exact])
        covariance[block] = propagate(adjust[np.ix_(exact, exact)], index.covariance[block])
    else:
        index = index.noting(f"No index here. {TOO_SHORT}")
    adjustments = (*index.adjustments, ADJUSTED)
    sources = combined([(whole_filter, index.error_sources)])
    return index._with_path(path, covariance, adjustments=adjustments, error_sources=sources)


def _decompose(path: np.ndarray, per_year: int) -> Any:
    from statsmodels.tsa.seasonal import STL  # takes a second, so not at the top

    jump = 1 + per_year // 13  # for speed, a weekly trend is fitted at every fifth week
    jumps = {"trend_jump": jump, "low_pass_jump": jump}
    return STL(path, per_year, seasonal=SEASONAL_WINDOW, seasonal_deg=0, **jumps).fit()


@lru_cache(maxsize=8)
def _seasonal_filter(size: int, per_year: int) -> np.ndarray:
    """The matrix that turns a path into its season. Local markets share it."""
    return np.column_stack([_decompose(unit, per_year).seasonal for unit in np.eye(size)])
