"""Step 3 goes on: measure the market branch, and smooth it.

A price less what the home explains is evidence on the market (lesson 13). Its mean in a period is
the level, and its slope on an exposure is that movement. The smoother takes the noise out of these,
and gives each a covariance, which says how its errors in any two periods go together.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hpi_teach.network.fitted import centred
from hpi_teach.network.fitting.sample import Sample
from hpi_teach.network.fitting.votes import Votes
from hpi_teach.stats.clusters import Clusters
from hpi_teach.stats.least_squares import robust_scale
from hpi_teach.stats.robust import student_step, weighted_medians
from hpi_teach.stats.smoother import DEVIATION, Path, smooth_deviations, smooth_path

NEARBY = 11  # periods with sales, in a first guess at a local market; they count as so many sales


@dataclass(frozen=True)
class Market:
    """Paths over the periods of the sales and the next, and the sales' residuals around them.

    A local market's `deviations` are from the level, for a home without exposures. The `sample`
    has its clusters as the held-out residuals show them.
    """

    level: Path
    deviations: list[Path]
    movements: list[Path]
    degrees_of_freedom: float
    sample: Sample
    residuals: np.ndarray


def measure_market(
    sample: Sample,
    votes: Votes,
    covered: np.ndarray,
    level_errors: np.ndarray,
    periods: pd.PeriodIndex,
) -> Market:
    """The level is that of the `covered` sales. `level_errors` is the warm start's."""
    sold_in, markets = sample.periods, sample.markets
    shape = markets.max() + 1, len(periods)  # of a table of local markets by periods
    market_periods = np.ravel_multi_index((markets, sold_in), shape)
    counted = covered + 1e-9  # a period or a market may have no others

    # A local market's own sales say how it moved. Exposures say how homes differ within it.
    centres = np.column_stack([_means(it, counted, markets, shape[0]) for it in votes.mean.T[1:]])
    own_exposures = votes.held_out[:, 1:] - centres[markets]
    mean_exposures = votes.mean[:, 1:] - centres[markets]

    # Take the home out of each price, by the member that left it out and by the whole ensemble.
    trained = votes.movement[sold_in]
    evidence = sample.log_prices - votes.held_out[:, 0] - np.sum(own_exposures * trained, axis=1)
    ensemble = sample.log_prices - votes.mean[:, 0] - np.sum(mean_exposures * trained, axis=1)
    clusters = Clusters.find(sold_in, sample.columns, evidence, markets)
    sample = replace(sample, clusters=clusters.codes, shares=clusters.weights)
    in_level = sample.weights * counted
    noise = np.diag(1 / np.bincount(sold_in, in_level, len(periods)).clip(1e-9)) + level_errors
    totals = np.bincount(market_periods, sample.weights, np.prod(shape)).reshape(shape)

    # Medians give a first guess. Around it, a wild price counts for almost nothing.
    first_level = _median_level(evidence, in_level, sold_in, noise, periods)[sold_in]
    guess = first_level + _local_guesses(sample, evidence - first_level, market_periods, totals)
    tamed = guess + student_step(evidence - guess, sample.precisions)
    ensemble = guess + student_step(ensemble - guess, sample.precisions)
    variance, spare = _variance(sample, tamed, market_periods)

    # Measure the local markets, then each movement, then the level, each on what is left.
    deviations = _deviations(sample, tamed - first_level, market_periods, variance, totals, periods)
    local = np.concatenate([path.mean for path in deviations])[market_periods]
    evidence, tamed, ensemble = evidence - local, tamed - local, ensemble - local
    movements = []
    for own, mean, path in zip(own_exposures.T, mean_exposures.T, votes.movement.T, strict=True):
        movements.append(_movement(sample, tamed, own, mean, path, variance, periods))
        change = (movements[-1].mean - path)[sold_in]
        evidence -= own * change
        tamed -= own * change
        ensemble -= mean * change
    # One member's own errors would change with every fit, and so revise the past. None of them
    # sees the date, so none can take up the level, and all together can measure it.
    measured = _means(ensemble, in_level, sold_in, len(periods))
    level = smooth_path(measured, variance * noise, periods)
    if spare < 1:  # nothing tells how noisy a price is
        level = Path(level.mean, level.covariance * np.nan)

    shifts = centres @ np.array([path.mean for path in movements])
    deviations = [replace(it, mean=it.mean - by) for it, by in zip(deviations, shifts, strict=True)]
    residuals = evidence - level.mean[sold_in]
    return Market(level, deviations, movements, max(spare, 1), sample, residuals)


def _means(values: np.ndarray, weights: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
    totals = np.bincount(codes, weights, count)
    return np.bincount(codes, weights * values, count) / np.where(totals, totals, np.nan)


def _median_level(
    residuals: np.ndarray,
    weights: np.ndarray,
    sold_in: np.ndarray,
    noise: np.ndarray,
    periods: pd.PeriodIndex,
) -> np.ndarray:
    """The smoothed medians. A median has π/2 of a mean's variance, and a gap twice a sale's."""
    gaps = pd.Series(residuals).groupby(sold_in).diff().dropna().to_numpy()
    variance = np.pi / 4 * robust_scale(gaps) ** 2 if len(gaps) else 0
    medians = weighted_medians(residuals, weights, sold_in, len(periods))
    return smooth_path(medians, variance * noise, periods).mean


def _local_guesses(
    sample: Sample, residuals: np.ndarray, market_periods: np.ndarray, totals: np.ndarray
) -> np.ndarray:
    """For each sale, its local market's median of that period, shrunk toward the periods nearby."""
    if len(totals) == 1:
        return np.zeros(len(sample))
    found = weighted_medians(residuals, sample.weights, market_periods, totals.size)
    medians = pd.Series(found).dropna()
    markets = medians.index // totals.shape[1]
    nearby = medians.groupby(markets).rolling(NEARBY, 1, center=True).median().to_numpy()
    sales = totals.ravel()[medians.index]
    shrunk = nearby + sales / (sales + NEARBY) * (medians - nearby)
    return shrunk.reindex(range(totals.size)).to_numpy()[market_periods]


def _variance(
    sample: Sample, residuals: np.ndarray, market_periods: np.ndarray
) -> tuple[float, int]:
    """That of a sale of weight 1, from the sums of whole clusters; and its degrees of freedom."""
    within = residuals - _means(residuals, sample.weights, market_periods, 0)[market_periods]
    sums = np.bincount(sample.clusters, sample.weights * within)
    spare = len(sums) - int(np.count_nonzero(np.bincount(market_periods)))
    return max(sums @ sums / sample.weights.sum() * len(sums) / max(spare, 0.5), 1e-14), spare


def _deviations(
    sample: Sample,
    residuals: np.ndarray,
    market_periods: np.ndarray,
    variance: float,
    totals: np.ndarray,
    periods: pd.PeriodIndex,
) -> list[Path]:
    """Each local market's smoothed distance from the whole. A lone market has none."""
    if len(totals) == 1:
        return [Path(np.zeros(len(periods)), np.zeros((len(periods), len(periods))))]
    measured = _means(residuals, sample.weights, market_periods, totals.size).reshape(totals.shape)
    paths = smooth_deviations(measured, variance / totals.clip(1e-9), periods)
    return [Path(path.mean, centred(path.covariance).astype(np.float32)) for path in paths]


def _movement(
    sample: Sample,
    residuals: np.ndarray,
    held_out: np.ndarray,
    mean: np.ndarray,
    trained: np.ndarray,
    variance: float,
    periods: pd.PeriodIndex,
) -> Path:
    """In each period, the slope of prices on one exposure. It is a calibration slope, too."""
    if not trained.any():
        return Path(trained, np.zeros((len(periods), len(periods))))
    held_out, mean = sample.centred(held_out), sample.centred(mean)
    prices = residuals + held_out * trained[sample.periods]
    # A slope is sum(exposure * price) / sum(exposure²). One member's own errors would inflate the
    # divisor, so it takes the members' mean exposure.
    cross, squares, own_squares = (
        np.bincount(sample.periods, sample.weights * product, len(periods))
        for product in (held_out * prices, mean**2, held_out**2)
    )
    squares = np.where(squares > 1e-3, squares, np.nan)
    noise = np.diag(variance * own_squares / squares**2)
    return smooth_path(cross / squares, noise, periods, DEVIATION)
