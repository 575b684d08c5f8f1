"""Step 3 goes on: measure the market, and smooth it.

A price less what the home explains is evidence on the market (lesson 13). Its mean in a period is
the level. The smoother takes the noise out of those means, and gives a covariance, which says how
the errors in any two periods go together.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hpi_teach.network.fitted import centred
from hpi_teach.network.fitting.calibration import Calibrated
from hpi_teach.network.fitting.sample import Sample
from hpi_teach.stats.least_squares import robust_scale
from hpi_teach.stats.robust import centred_within, tame, weighted_means, weighted_medians
from hpi_teach.stats.smoother import Path, smooth_deviations, smooth_path

NEARBY = 11  # periods with sales, in a first guess at a local market; they count as so many sales


@dataclass(frozen=True)
class Market:
    """Paths over the periods of the sales and the next."""

    level: Path
    deviations: list[Path]  # of each local market's average home from the level
    degrees_of_freedom: float
    residuals: np.ndarray  # of each sale around those paths, by its held-out member


def measure_market(
    sample: Sample, calibrated: Calibrated, warm_covariance: np.ndarray, periods: pd.PeriodIndex
) -> Market:
    """`warm_covariance` is what the warm start's errors add to the noise of the periods' means."""
    sold_in, size = sample.periods, len(periods)
    market_periods = sample.market_periods(size)

    # The variance of a period's mean, if that of a sale is 1, is one over its number of sales.
    weights = sample.weights * sample.covered
    noise = np.diag(1 / np.bincount(sold_in, weights, size).clip(1e-9))
    noise += np.pad(warm_covariance, (0, size - len(warm_covariance)))

    # Medians give a first guess. Around it, a wild price is tamed to count for almost nothing.
    evidence = calibrated.evidence
    medians = weighted_medians(evidence, weights, sold_in, size)
    rough = smooth_path(medians, _variance_of_medians(sample, evidence) * noise, periods)
    common = rough.mean[sold_in]
    guess = common + _local_guesses(sample, evidence - common, market_periods, size)
    held_out = guess + tame(evidence - guess, sample.precisions)
    by_all = guess + tame(calibrated.mean_evidence - guess, sample.precisions)

    # Held-out sales give the variance. All members together give the paths, because one member's
    # own errors would change with every fit, and so revise the past.
    variance, spare = _variance(sample, held_out, market_periods)
    deviations = _deviations(sample, by_all - common, market_periods, variance, periods)
    local = np.concatenate([path.mean for path in deviations])[market_periods]
    means = weighted_means(by_all - local, weights, sold_in, size)
    level = smooth_path(means, variance * noise, periods)
    if spare < 1:  # nothing tells how noisy a price is
        level = replace(level, covariance=level.covariance * np.nan)
    return Market(level, deviations, max(spare, 1), evidence - level.mean[sold_in] - local)


def _variance_of_medians(sample: Sample, evidence: np.ndarray) -> float:
    """A median has π/2 of a mean's variance. The gap between two sales has twice that of one."""
    gaps = pd.Series(evidence).groupby(sample.periods).diff().dropna().to_numpy()
    return np.pi / 2 * robust_scale(gaps) ** 2 / 2 if len(gaps) else 0


def _local_guesses(
    sample: Sample, residuals: np.ndarray, market_periods: np.ndarray, size: int
) -> np.ndarray:
    """For each sale, its local market's median of that period, shrunk toward the periods nearby."""
    if not sample.markets.any():
        return np.zeros(len(sample))
    medians = pd.Series(weighted_medians(residuals, sample.weights, market_periods, 0)).dropna()
    by_market = medians.groupby(medians.index // size)
    nearby = by_market.rolling(NEARBY, min_periods=1, center=True).median().to_numpy()
    sales = np.bincount(market_periods, sample.weights)[medians.index]
    shrunk = nearby + sales / (sales + NEARBY) * (medians - nearby)
    return shrunk[market_periods].to_numpy()


def _variance(
    sample: Sample, evidence: np.ndarray, market_periods: np.ndarray
) -> tuple[float, int]:
    """That of a sale of weight 1, and its *degrees of freedom*: the clusters less the means taken.

    A cluster's residuals are added up before they are squared, since they do not cancel.
    """
    residuals = centred_within(evidence, sample.weights, market_periods)
    sums = np.bincount(sample.clusters, sample.weights * residuals)
    spare = len(sums) - int(np.count_nonzero(np.bincount(market_periods)))
    mean_square = sums @ sums / sample.weights.sum()
    return max(mean_square * len(sums) / max(spare, 0.5), 1e-14), spare


def _deviations(
    sample: Sample,
    residuals: np.ndarray,
    market_periods: np.ndarray,
    variance: float,
    periods: pd.PeriodIndex,
) -> list[Path]:
    """Each local market's smoothed distance from the whole. A lone market has none."""
    count, size = sample.markets.max() + 1, len(periods)
    if count == 1:
        return [Path(np.zeros(size), np.zeros((size, size)))]
    means = weighted_means(residuals, sample.weights, market_periods, count * size)
    noise = variance / np.bincount(market_periods, sample.weights, count * size).clip(1e-9)
    paths = smooth_deviations(means.reshape(count, size), noise.reshape(count, size), periods)
    return [Path(path.mean, centred(path.covariance).astype(np.float32)) for path in paths]
