"""Keep odd prices from moving an estimate: a sale within a family, say, or a typing error."""

import numpy as np
import pandas as pd

from hpi_teach.stats.least_squares import robust_scale

TAILS = (4, 10, 40)  # degrees of freedom of Student-t noise, from heavy tails to nearly normal
WINSOR_LIMIT = 2.5  # standard deviations
NEARBY = 11  # periods in a running median
OUTVOTED = 2  # sales; so few, far from the running median, are more often wild than a spike


def group_medians(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each value, the median of its group."""
    return pd.Series(values).groupby(groups).transform("median").to_numpy()


def winsorize(
    residuals: np.ndarray, groups: np.ndarray, scale: float | np.ndarray | None = None
) -> np.ndarray:
    """Pull each residual in to within 2.5 standard deviations of the median of its group."""
    medians = group_medians(residuals, groups)
    if scale is None:
        scale = np.sqrt(np.pi / 2) * np.abs(residuals - medians).mean()  # as for a normal curve
    return residuals.clip(medians - WINSOR_LIMIT * scale, medians + WINSOR_LIMIT * scale)


def weighted_means(
    values: np.ndarray, weights: np.ndarray, groups: np.ndarray, count: int = 0
) -> np.ndarray:
    """The mean of each of at least `count` groups, or NaN for an empty one."""
    totals = np.bincount(groups, weights, count)
    return np.bincount(groups, weights * values, count) / np.where(totals, totals, np.nan)


def centred_within(values: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each value less the weighted mean of its group."""
    return values - np.nan_to_num(weighted_means(values, weights, groups))[groups]


def weighted_medians(
    values: np.ndarray, weights: np.ndarray, groups: np.ndarray, count: int
) -> np.ndarray:
    """The median of each of `count` groups, or NaN for an empty one.

    >>> weighted_medians(np.array([1.0, 2, 9]), np.array([1, 1, 3]), np.zeros(3, int), 2).tolist()
    [9.0, nan]
    """
    order = np.lexsort((values, groups))
    totals = np.bincount(groups, weights, count)
    so_far = np.cumsum(weights[order])
    halfway = np.cumsum(totals) - totals / 2
    middle = np.searchsorted(so_far, [halfway - 1e-9, halfway + 1e-9]).clip(max=len(values) - 1)
    return np.where(totals > 0, values[order][middle].mean(axis=0), np.nan)


def running_medians(path: np.ndarray) -> np.ndarray:
    """The median of the periods around each. It keeps a step, but no spike.

    The trend is taken out first, or the ends would lag behind it.

    >>> running_medians(np.array([0.0, 1, 2, np.nan, 4, 5, 6, 7, 99]))[-3:].tolist()
    [6.0, 7.0, 8.0]
    """

    def around(values: pd.Series) -> pd.Series:
        return values.rolling(NEARBY, min_periods=1, center=True).median()

    lag = NEARBY // 2
    growth = pd.Series(path).interpolate(limit_area="inside").diff(lag).shift(-(lag // 2)) / lag
    trend = around(growth).fillna(0).cumsum()
    return (trend + around(path - trend)).to_numpy()


def tame(residuals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Stretch a small residual a little, and make a very large one count for almost nothing.

    Their mean is then one Newton step toward the fit under Student-t noise, and their variance is
    that of this estimate. So we take the tails that make it smallest.
    """
    standard = residuals * np.sqrt(weights)
    squares = (standard / max(robust_scale(standard), 1e-6)) ** 2
    steps = []
    for tails in TAILS:
        damping = 1 / (1 + squares / tails)
        steps.append(residuals * damping / max(np.mean(damping * (2 * damping - 1)), 0.5))
    return min(steps, key=lambda step: weights @ step**2)
