"""Step 3 goes on: measure the market branch from the held-out residuals, and smooth it.

Each period's held-out residuals give its level, and their slope on an exposure gives that
movement. The smoother (lesson 13) takes the noise out of these, and gives each a covariance.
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
    sold_in, size, markets = sample.periods, len(periods), sample.markets
    count, cells = markets.max() + 1, markets * size + sold_in
    # A local market's own sales say how it moved. Exposures say how homes differ within it.
    part = covered + 1e-9  # a period or a market may have no others
    centres = np.column_stack([_means(it, part, markets, count) for it in votes.mean[:, 1:].T])
    exposures = [home[:, 1:] - centres[markets] for home in (votes.held_out, votes.mean)]
    raw, of_all = (
        sample.log_prices - home[:, 0] - np.sum(exposure * votes.movement[sold_in], axis=1)
        for home, exposure in zip((votes.held_out, votes.mean), exposures, strict=True)
    )
    clusters = Clusters.find(sold_in, sample.columns, raw, markets)
    sample = replace(sample, clusters=clusters.codes, shares=clusters.weights)
    weights, in_level = sample.weights, sample.weights * part
    totals = np.bincount(cells, weights, count * size)
    noise = np.diag(1 / np.bincount(sold_in, in_level, size).clip(1e-9)) + level_errors

    # Medians give a first guess. Around it, a wild price counts for almost nothing.
    gaps = pd.Series(raw).groupby(sold_in).diff().dropna().to_numpy()
    of_median = np.pi / 4 * robust_scale(gaps) ** 2 if len(gaps) else 0
    medians = weighted_medians(raw, in_level, sold_in, size)
    guess = first = smooth_path(medians, of_median * noise, periods).mean[sold_in]
    if count > 1:
        guess = first + _local_guesses(sample, raw - first, cells, totals)[cells]
    held_out, of_all = (guess + student_step(it - guess, sample.precisions) for it in (raw, of_all))

    # The variance of a sale of weight 1, from the sums of whole clusters.
    sums = np.bincount(
        clusters.codes, weights * (held_out - _means(held_out, weights, cells, 0)[cells])
    )
    spare = len(sums) - int(np.count_nonzero(totals))
    variance = max(sums @ sums / weights.sum() * len(sums) / max(spare, 0.5), 1e-14)

    deviations = [Path(np.zeros(size), np.zeros((size, size)))]
    if count > 1:
        measured = _means(held_out - first, weights, cells, len(totals)).reshape(count, size)
        of_cells = variance / totals.reshape(count, size).clip(1e-9)
        paths = smooth_deviations(measured, of_cells, periods)
        deviations = [Path(it.mean, centred(it.covariance).astype(np.float32)) for it in paths]
    local = np.concatenate([path.mean for path in deviations])[cells]
    raw, held_out, of_all, movements = raw - local, held_out - local, of_all - local, []
    for own, mean, trained in zip(*(it.T for it in exposures), votes.movement.T, strict=True):
        movements.append(_movement(sample, held_out, own, mean, trained, variance, periods))
        change = (movements[-1].mean - trained)[sold_in]
        raw, held_out, of_all = raw - own * change, held_out - own * change, of_all - mean * change
    # One member's own errors would change with every fit, and so revise the past. None of them
    # sees the date, so none can take up the level, and all together can measure it.
    level = smooth_path(_means(of_all, in_level, sold_in, size), variance * noise, periods)
    if spare < 1:  # nothing tells how noisy a price is
        level = Path(level.mean, level.covariance * np.nan)
    shifts = centres @ np.array([path.mean for path in movements])
    deviations = [replace(it, mean=it.mean - by) for it, by in zip(deviations, shifts, strict=True)]
    return Market(level, deviations, movements, max(spare, 1), sample, raw - level.mean[sold_in])


def _means(values: np.ndarray, weights: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
    sums, totals = (np.bincount(codes, weights * it, count) for it in (values, 1))
    return sums / np.where(totals, totals, np.nan)


def _local_guesses(
    sample: Sample, residuals: np.ndarray, cells: np.ndarray, totals: np.ndarray
) -> np.ndarray:
    """Each local market's median in each period, shrunk toward that of its periods nearby."""
    medians = pd.Series(weighted_medians(residuals, sample.weights, cells, len(totals))).dropna()
    markets = medians.index // (len(totals) // (sample.markets.max() + 1))
    nearby = medians.groupby(markets).rolling(NEARBY, 1, center=True).median().to_numpy()
    trust = totals[medians.index] / (totals[medians.index] + NEARBY)
    return (nearby + trust * (medians - nearby)).reindex(range(len(totals))).to_numpy()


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
    cross, squares, own_squares = (
        np.bincount(sample.periods, sample.weights * product, len(periods))
        for product in (held_out * prices, mean**2, held_out**2)
    )
    squares = np.where(squares > 1e-3, squares, np.nan)
    noise = np.diag(variance * own_squares / squares**2)
    return smooth_path(cross / squares, noise, periods, DEVIATION)
