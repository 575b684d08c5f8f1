"""Seasonal adjustment by STL, the seasonal-trend decomposition that statsmodels provides."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.indices.steps.base import reliable_periods
from hpi_teach.indices.steps.estimate import Estimate, Index
from hpi_teach.indices.steps.frequencies import one_year

ADJUSTED = "seasonally adjusted"
FEWEST_YEARS = 3
SEASONAL_WINDOW = 13  # years: a season that changes faster would soak up sampling noise
TOO_SHORT = f"A season shows only in {FEWEST_YEARS} years or more of weeks, months or quarters."


def shows_seasons(index: Estimate) -> bool:
    per_year = one_year(index.periods)
    return per_year > 1 and np.isfinite(index.log_path).sum() >= FEWEST_YEARS * per_year


def require_seasons(index: Estimate) -> None:
    if not shows_seasons(index):
        raise InputError(f"{TOO_SHORT} The {index.name} index has too few values.")


def remainder(index: Estimate) -> np.ndarray:
    """What is neither trend nor season in the log index, in the periods that have a value."""
    path = pd.Series(index.log_path).interpolate(limit_area="inside").dropna()
    parts = _decompose(path.to_numpy(), one_year(index.periods))
    return parts.resid[np.isfinite(index.log_path[path.index])]


def seasonally_adjust(index: Index) -> Index:
    """STL is a linear filter F, so the path becomes F path and its covariance F C F'."""
    index = replace(index, adjustments=(*index.adjustments, ADJUSTED))
    if not shows_seasons(index):
        blank = index._with_path(np.nan * index.log_path, index.covariance)
        return blank.noting(f"No index here. {TOO_SHORT}")
    known, same = np.flatnonzero(np.isfinite(index.log_path)), np.eye(len(index.periods))
    # A wild value from a handful of sales at either end must not shape every year's season.
    first, last = index.periods.get_indexer(reliable_periods(index)[[0, -1]])
    span, used = np.arange(known[0], known[-1] + 1), known[(first <= known) & (known <= last)]
    bridge = np.column_stack([np.interp(span, used, unit) for unit in np.eye(len(used))])
    season = np.zeros_like(same)
    season[np.ix_(span, used)] = _seasonal_filter(len(span), one_year(index.periods)) @ bridge
    path = index.log_path - season @ np.nan_to_num(index.log_path)
    # A period that `fill` bridged has no interval, and adds nothing to the others'.
    return index._mapped(path, same - season * np.isfinite(np.diag(index.covariance)))


def _decompose(path: np.ndarray, per_year: int) -> Any:
    from statsmodels.tsa.seasonal import STL  # takes a second, so not at the top

    jump = 1 + per_year // 13  # for speed, a weekly trend is fitted at every fifth week
    jumps = {"trend_jump": jump, "low_pass_jump": jump}
    return STL(path, per_year, seasonal=SEASONAL_WINDOW, seasonal_deg=0, **jumps).fit()


@lru_cache(maxsize=8)
def _seasonal_filter(size: int, per_year: int) -> np.ndarray:
    """The matrix that turns a path into its season. Local markets share it."""
    return np.column_stack([_decompose(unit, per_year).seasonal for unit in np.eye(size)])
