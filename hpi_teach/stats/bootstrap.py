"""The bootstrap: draw the rows again, with replacement, and see how far a statistic moves."""

import warnings
from collections.abc import Callable

import numpy as np

DRAWS = 500
MOST_ROWS = 5_000  # in one draw


def bootstrap(
    statistic: Callable[[np.ndarray], np.ndarray],
    rows: np.ndarray,
    in_time: bool = False,
    seed: int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """The statistic of the rows, and its value in each draw.

    Rows `in_time` resemble their neighbours, so they are drawn in blocks. From very many rows
    fewer are drawn, and the spread is scaled down to match: the m-out-of-n bootstrap.

    >>> mean, draws = bootstrap(np.mean, np.arange(1200.0))
    >>> float(mean), round(draws.std())
    (599.5, 10)
    """
    random, count = np.random.default_rng(seed), len(rows)
    size = min(count, MOST_ROWS)
    block = int(np.sqrt(count)) if in_time else 1
    starts = random.integers(count, size=(DRAWS, -(-size // block), 1))
    picks = (starts + np.arange(block)).reshape(DRAWS, -1)[:, :size] % count
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # 0 / 0 is just NaN
        estimate = np.asarray(statistic(rows))
        draws = np.array([statistic(rows[pick]) for pick in picks])
    if count == 1:  # one row shows no spread
        return estimate, draws * np.nan
    return estimate, estimate + (draws - estimate) * np.sqrt(size / count)


def interval(draws: np.ndarray) -> np.ndarray:
    """The lower and the upper end of the middle 90% of the draws."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanquantile(draws, [0.05, 0.95], axis=0)


def differences(
    scores: Callable[[np.ndarray], np.ndarray],
    rows: np.ndarray,
    in_time: bool = False,
    among: np.ndarray | bool = True,
) -> np.ndarray:
    """A row for each score: itself, its gap to the lowest `among` them, and that gap's interval."""
    found, draws = bootstrap(scores, rows, in_time)
    best = np.where(among & np.isfinite(found), found, np.inf).argmin()
    return np.column_stack([found, found - found[best], *interval(draws - draws[:, [best]])])
