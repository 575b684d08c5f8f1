"""Sales that share their error, such as the flats of one estate that sell in one month.

Thirty such sales say less about the market than thirty unrelated ones. Which features make homes
alike in this sense differs between registers, so the residuals decide. A rush is a cluster too.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hpi_teach.stats.least_squares import robust_scale
from hpi_teach.stats.robust import group_medians, winsorize

MOST_CROSSED = 5  # columns
MOST_SEARCHED = 60_000  # rows; more would cost time and change little
SHRINKAGE = 3  # in the search, a cell's mean is taken as if it also held so many residuals of zero
CLEAR = 5  # standard errors; fewer would be chance, because many crosses are tried


@dataclass(frozen=True)
class Clusters:
    """For each sale: a code for its cluster, and what it counts for."""

    codes: np.ndarray
    weights: np.ndarray

    @classmethod
    def find(
        cls,
        periods: np.ndarray,
        columns: Sequence[np.ndarray],
        residuals: np.ndarray,
        rushes: np.ndarray,
        markets: np.ndarray | int = 0,
    ) -> "Clusters":
        """Sales of one period that agree on some `columns`. Each may be a cluster of its own.

        `rushes` has the code of each sale's rush, or -1.

        >>> estates = np.arange(600) // 10
        >>> errors = np.random.default_rng(0).normal(size=60)[estates]
        >>> round(Clusters.find(estates // 20, [estates], errors, np.full(600, -1)).weights.sum())
        60
        """
        codes, correlation = _by_residuals(periods, columns, residuals, markets)
        weights = _weight(np.bincount(codes)[codes], correlation)
        if rushes.max() < 0:
            return cls(codes, weights)
        residuals = residuals - group_medians(residuals, periods)
        standard = residuals / (robust_scale(residuals) + 1e-9)
        for code in range(rushes.max() + 1):
            in_rush = rushes == code
            others = (periods == periods[in_rush][0]) & (rushes < 0)
            own = _own_correlation(standard[in_rush], standard[others])
            weights[in_rush] = weights[in_rush].clip(max=_weight(in_rush.sum(), own))
            codes[in_rush] = -1 - code
        return cls(cross([codes]), weights)


def _weight(size: np.ndarray, correlation: float) -> np.ndarray:
    """One over the design effect of a cluster of this size (Kish 1965)."""
    return 1 / (1 + (size - 1) * correlation)


def _own_correlation(rush: np.ndarray, others: np.ndarray) -> float:
    """A rush shares its gap from its period's other residuals, which is unsure if they are few."""
    if not len(others):
        return 1
    return min((np.median(rush) - np.median(others)) ** 2 + 1 / len(others), 1)


def _by_residuals(
    periods: np.ndarray,
    columns: Sequence[np.ndarray],
    residuals: np.ndarray,
    markets: np.ndarray | int,
) -> tuple[np.ndarray, float]:
    """The clusters that best predict a sale's residual, and one correlation for all of them.

    What such homes also share with their like of some periods before is a fault of the model.
    It is no error of their period, and does not count. Nor does what all the sales of one of
    the local `markets` share.
    """
    lag = 1 + periods.max() // 12
    periods = periods + markets * (periods.max() + 1 + lag)
    residuals = winsorize(residuals, periods)
    newest = np.argsort(periods, kind="stable")[-MOST_SEARCHED:]
    when, values = periods[newest], residuals[newest]

    def guesses(cells: np.ndarray, shrinkage: float) -> tuple[np.ndarray, ...]:
        """Each sale's error, and the mean of its like's: in its period, and `lag` before."""
        keys = cells * (when.max() + 1 + lag) + when
        now, before = pd.factorize(np.concatenate([keys, keys - lag]))[0].reshape(2, -1)
        counts = np.bincount(now, None, 2 * len(now))
        # A cluster with most of its period's sales would hide in their mean, so it counts less.
        votes = np.sqrt((np.bincount(when)[when] + 1) / counts[now] - 1).clip(max=1)
        errors = values - np.bincount(when, votes * values)[when] / np.bincount(when, votes)[when]
        earlier = np.bincount(now, errors, len(counts))[before] / (counts[before] + shrinkage)
        return errors, left_out_means(now, errors, shrinkage), earlier

    def gains(cells: np.ndarray) -> np.ndarray:
        errors, *means = guesses(cells, SHRINKAGE)
        now, before = (errors**2 - (errors - mean) ** 2 for mean in means)
        return now - before * (before.sum() > 0)

    chosen = best_cross([column[newest] for column in columns], gains)
    if not chosen:
        return np.arange(len(periods)), 0.0
    errors, now, before = guesses(cross([columns[n][newest] for n in chosen]), 1e-9)
    lasting = max(errors @ before, 0)
    correlation = (errors @ now - lasting) / (errors**2 @ (now != 0) - lasting)
    codes = cross([periods, *(columns[n] for n in chosen)])
    return codes, float(np.clip(correlation, 0, 1))


def cross(columns: Sequence[np.ndarray]) -> np.ndarray:
    """A code for each row, the same for rows that agree in every column."""
    codes = np.zeros(len(columns[0]), int)
    for column in columns:
        codes = _both(codes, pd.factorize(column, use_na_sentinel=False)[0])
    return codes


def left_out_means(cells: np.ndarray, values: np.ndarray, shrinkage: float) -> np.ndarray:
    """For each row, the mean of the others in its cell and of `shrinkage` zeros."""
    others = np.bincount(cells, values)[cells] - values
    return others / (np.bincount(cells)[cells] - 1 + shrinkage)


def best_cross(
    columns: Sequence[np.ndarray],
    gains: Callable[[np.ndarray], np.ndarray],
    starts: Sequence[Sequence[int]] = ((),),
) -> list[int]:
    """Forward selection of the columns on which rows must agree, from the best of some `starts`.

    `gains` takes a cell for each row, and says how much better each row is predicted by it.
    The result is empty unless the total gain is clear.
    """
    if not (codes := [cross([column]) for column in columns]):
        return []

    def trials(start: Sequence[int]) -> Iterator[tuple[float, list[int]]]:
        cells = cross([0 * codes[0], *(codes[n] for n in start)])
        for n, code in enumerate(codes):
            yield gains(_both(cells, code)).sum(), list(dict.fromkeys([*start, n]))

    most, best = max(trial for start in starts for trial in trials(start))
    while len(best) < MOST_CROSSED and (longer := max(trials(best)))[0] > most:
        most, best = longer
    return best if most > CLEAR * np.linalg.norm(gains(cross([codes[n] for n in best]))) else []


def _both(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return pd.factorize(first * (second.max() + 1) + second)[0]
