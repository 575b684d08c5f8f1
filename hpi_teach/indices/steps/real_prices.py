"""Real prices: the index divided by consumer prices."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError, listing
from hpi_teach.indices.steps.estimate import Estimate, Index
from hpi_teach.indices.steps.frequencies import frequency_of, holding, is_longer, middles

REAL = "real"


def deflate(index: Index, cpi: pd.Series) -> Index:
    """Consumer prices are taken as exact, so the intervals keep their width."""
    path = index.log_path - _log_prices_in(index.periods, cpi)
    lost = index.periods[np.isnan(path) & np.isfinite(index.log_path)]
    real = replace(index, log_path=path, adjustments=(*index.adjustments, REAL), _published=None)
    if is_longer(cpi.index, index.periods):
        real = real.noting(f"Consumer prices are interpolated between {frequency_of(cpi.index)}s.")
    if len(lost):
        real = real.noting(f"No consumer prices, so no value: {listing(lost)}.")
    return real


def require_deflatable(index: Estimate, cpi: pd.Series) -> None:
    if REAL in index.adjustments:
        raise InputError("This index is in real prices already.")
    if np.isfinite(index.log_path - _log_prices_in(index.periods, cpi)).sum() < 2:
        raise InputError(
            f"The consumer prices run from {cpi.index[0]} to {cpi.index[-1]}, and the index from "
            f"{index.periods[0]} to {index.periods[-1]}. They must share at least two periods."
        )


def mixed_money(index: Estimate, other: Estimate) -> list[str]:
    """A warning, if just one of two indices that are set side by side is known to be real."""
    if (REAL in index.adjustments) == (REAL in other.adjustments):
        return []
    real, nominal = (index, other) if REAL in index.adjustments else (other, index)
    return [
        f"The {real.method} index is in real prices, and the {nominal.method} one was not "
        "deflated. Unless it is real already, the gap between them includes inflation."
    ]


def _log_prices_in(periods: pd.PeriodIndex, cpi: pd.Series) -> np.ndarray:
    """Shorter periods are averaged. Longer ones are joined at their middles by steady growth."""
    if not is_longer(cpi.index, periods):
        means = cpi.groupby(holding(cpi.index, periods.freqstr)).mean()
        return np.log(means.reindex(periods).to_numpy(float))
    from scipy.interpolate import make_interp_spline

    def days(of: pd.PeriodIndex) -> np.ndarray:
        return ((middles(of) - periods[0].start_time) / pd.Timedelta(days=1)).to_numpy()

    known = cpi.dropna()
    line = make_interp_spline(days(known.index), np.log(known), k=min(1, len(known) - 1))
    covered = middles(periods).to_period(cpi.index.freqstr).isin(known.index)
    return np.where(covered, line(days(periods)), np.nan)
