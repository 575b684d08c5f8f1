"""Step 3: measure the market branch on the sales that each member never saw, and smooth it.

Each period's held-out residuals give its level, and their slope on an exposure gives that
movement. The smoother (lesson 13) takes the noise out of these, and gives each a covariance.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hpi_teach.network.fitting.sample import Sample
from hpi_teach.stats.clusters import Clusters
from hpi_teach.stats.least_squares import robust_scale
from hpi_teach.stats.robust import student_step, weighted_medians, winsorize
from hpi_teach.stats.smoother import DEVIATION, Path, smooth_deviations, smooth_path

CLEAR = 4  # an exposure must predict held-out sales by so many standard errors
STEEPEST = 2  # a calibration slope; more would only magnify rounding, where prices have no noise
SALES_TO_TRUST_A_MEDIAN = 10  # a first guess at a local market goes half way to so many sales'


@dataclass(frozen=True)
class Market:
    """Paths over the periods of the sales and the next, and the sales' residuals around them.

    A local market's `deviations` are from the level, for a home without exposures.
    """

    level: Path
    deviations: list[Path]
    movements: list[Path]
    degrees_of_freedom: float
    residuals: np.ndarray
    shares: np.ndarray


def calibrate(
    sample: Sample, residuals: np.ndarray, votes: np.ndarray, movement: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A matrix that turns what the hidden layers say into a quality and separate exposures.

    `votes` are their outputs for each sale: those of the member that never saw it, and the mean of
    all. `residuals` are the warm start's. Also returns the movement of each new exposure.
    """
    # Principal components make the exposures uncorrelated, each with a standard deviation of 1.
    mean = movement[sample.periods].mean(axis=0)
    spread = np.linalg.cholesky(np.cov(votes[1, :, 1:].T) + 1e-12 * np.eye(len(mean)))
    axes, sizes, shapes = np.linalg.svd(spread.T @ (movement - mean).T)
    movement = np.pad(shapes[: len(sizes)].T * sizes, [(0, 0), (0, len(mean) - len(sizes))])
    matrix = np.eye(1 + len(mean))
    matrix[1:] = np.column_stack([mean, np.linalg.solve(spread.T, axes)])

    # The calibration slope of each part. In a thin market the quality's is well below 1.
    weights, factors = sample.weights, np.insert(movement, 0, 1, axis=1)[sample.periods]
    residuals = sample.centred(winsorize(residuals, sample.periods))
    slopes = np.zeros(len(matrix))
    for n, (held_out, of_all) in enumerate(np.moveaxis(votes @ matrix * factors, 2, 0)):
        held_out, of_all = sample.centred(held_out), sample.centred(of_all)
        products = weights * held_out * residuals
        if products.sum() > CLEAR * (n > 0) * np.linalg.norm(
            np.bincount(sample.clusters, products)
        ):
            # Averaging takes out the members' own errors, so the mean's variance is what counts.
            slopes[n] = min(products.sum() / (weights @ of_all**2), STEEPEST)
            residuals = residuals - slopes[n] * held_out
    matrix[:, 0] *= slopes[0]
    matrix[:, 1:] *= slopes[1:] > 0
    return matrix, movement * slopes[1:]


def measure_market(
    sample: Sample,
    votes: np.ndarray,
    movement: np.ndarray,
    level_errors: np.ndarray,
    periods: pd.PeriodIndex,
) -> Market:
    """`votes` are each sale's quality and exposures: held out, and the mean of all members."""
    sold_in, size, count = sample.periods, len(periods), sample.markets.max() + 1
    cells = sample.markets * size + sold_in
    # A local market's own sales say how it moved. Exposures say how homes differ within it.
    centres = pd.DataFrame(votes[1, :, 1:]).groupby(sample.markets).mean().to_numpy()
    exposures = votes[:, :, 1:] - centres[sample.markets]
    held_out, of_all = sample.log_prices - votes[:, :, 0] - np.sum(exposures * movement[sold_in], 2)

    clusters = Clusters.find(sold_in, sample.columns, held_out, sample.markets)
    weights = clusters.weights * sample.precisions
    totals = np.bincount(cells, weights, count * size)
    period_totals = totals.reshape(count, size).sum(axis=0)

    def smooth_level(measured: np.ndarray, variance: float) -> Path:
        noise = np.diag(1 / period_totals.clip(1e-9)) + np.pad(level_errors, (0, 1))
        return smooth_path(measured, variance * noise, periods)

    def means(values: np.ndarray, codes: np.ndarray, totals: np.ndarray) -> np.ndarray:
        return np.bincount(codes, weights * values, len(totals)) / np.where(totals, totals, np.nan)

    # Medians give a first guess. Around it, a wild price counts for almost nothing.
    medians = weighted_medians(held_out, weights, sold_in, size)
    gaps = pd.Series(held_out).groupby(sold_in).diff().dropna().to_numpy()
    scale = robust_scale(gaps) / np.sqrt(2) if len(gaps) else 0
    guess = first = smooth_level(medians, np.pi / 2 * scale**2).mean[sold_in]
    if count > 1:
        medians = weighted_medians(held_out - first, weights, cells, len(totals))
        guess = first + (medians * totals / (totals + SALES_TO_TRUST_A_MEDIAN))[cells]
    raw, held_out = held_out, guess + student_step(held_out - guess, sample.precisions)
    of_all = guess + student_step(of_all - guess, sample.precisions)

    # The variance of a sale of weight 1, from the sums of whole clusters.
    sums = np.bincount(clusters.codes, weights * (held_out - means(held_out, cells, totals)[cells]))
    spare = len(sums) - np.count_nonzero(totals)
    variance = max(sums @ sums / weights.sum() * len(sums) / max(spare, 0.5), 1e-14)

    deviations = [Path(np.zeros(size), np.zeros((size, size)))]
    if count > 1:
        measured = means(held_out - first, cells, totals).reshape(count, size)
        noise = variance / totals.reshape(count, size).clip(1e-9)
        deviations = list(smooth_deviations(measured, noise, periods))
    local = np.concatenate([path.mean for path in deviations])[cells]
    # One member's own errors would change with every fit, and so revise the past. None of them
    # sees the date, so none can take up the level, and all together can measure it.
    level = smooth_level(means(of_all - local, sold_in, period_totals), variance)
    if spare < 1:  # nothing tells how noisy a price is
        level = Path(level.mean, level.covariance * np.nan)

    residuals, raw = (values - local - level.mean[sold_in] for values in (held_out, raw))
    movements = []
    for (own, mean), trained in zip(np.moveaxis(exposures, 2, 0), movement.T, strict=True):
        path = Path(trained, np.zeros((size, size)))
        if trained.any():
            own, mean = sample.centred(own), sample.centred(mean)
            precision, cross, spread = (
                np.bincount(sold_in, weights * product, size)
                for product in (mean**2, own * (residuals + own * trained[sold_in]), own**2)
            )
            precision = np.where(precision > 1e-3, precision, np.nan)
            noise = np.diag(variance * spread / precision**2)
            path = smooth_path(cross / precision, noise, periods, DEVIATION)
            change = own * (path.mean - trained)[sold_in]
            residuals, raw = residuals - change, raw - change
        movements.append(path)
    shifts = centres @ np.array([path.mean for path in movements])
    deviations = [
        Path(it.mean - by, it.covariance) for it, by in zip(deviations, shifts, strict=True)
    ]
    return Market(level, deviations, movements, max(spare, 1), raw, clusters.weights)
