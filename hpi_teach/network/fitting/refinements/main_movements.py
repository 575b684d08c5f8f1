"""Measure the two main movements again, period by period, as lesson 14 did with size.

Training shrinks a movement, and cosines round its corners. Where the mix of homes drifts, what they
miss would pass into the level, whose interval would then not hold. Resales gain nothing by it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hpi_teach.network.fitting.calibration import CLEAR, Calibrated
from hpi_teach.network.preparing.sample import Sample
from hpi_teach.stats.design import BLOCK
from hpi_teach.stats.robust import centred_within, winsorize
from hpi_teach.stats.smoother import DEVIATION, Path, smooth_path

MAIN = 2  # movements


@dataclass(frozen=True)
class Remeasured(Calibrated):
    """`main` has each main movement's blend of the exposures, and the covariance of its path."""

    main: list[tuple[np.ndarray, np.ndarray]]


def remeasure_main_movements(
    sample: Sample, calibrated: Calibrated, periods: pd.PeriodIndex
) -> Remeasured:
    """The same members, with better movements and the evidence that goes with those."""
    members = calibrated.evidence.shape[1]
    beside_market = calibrated.exposures - calibrated.centres[sample.markets]
    movement, evidence = calibrated.movements.copy(), calibrated.evidence.copy()
    of_member = np.tile(members * np.eye(members), (beside_market.shape[1] // members, 1))
    main = []
    for blend, trained in _main_movements(beside_market, calibrated.movements):
        exposures = beside_market @ (blend[:, None] * of_member).astype("f")  # to this, by member
        if path := _measured(sample, sample.held_out(evidence), exposures, trained, periods):
            evidence -= exposures * (path.mean - trained)[sample.periods, None]
            movement += np.outer(path.mean - trained, blend)
            main.append((blend, path.covariance))
    return Remeasured(
        evidence, calibrated.slope, calibrated.exposures, calibrated.centres, movement, main
    )


def _main_movements(exposures: np.ndarray, movement: np.ndarray) -> list[tuple[np.ndarray, ...]]:
    """Thirty movements mostly repeat a few patterns: their principal components.

    Each is a blend of the exposures that has a variance of 1, and the path that goes with it.
    """
    covariance = np.cov(exposures[:BLOCK].T)
    variances, paths = np.linalg.eigh(movement @ covariance @ movement.T)  # the largest come last
    largest = np.flatnonzero(variances > 1e-12)[::-1][:MAIN]
    scaled = zip(np.sqrt(variances[largest]), paths.T[largest], strict=True)
    return [(movement.T @ path / size, path * size) for size, path in scaled]


def _measured(
    sample: Sample,
    evidence: np.ndarray,
    exposures: np.ndarray,
    trained: np.ndarray,
    periods: pd.PeriodIndex,
) -> Path | None:
    """A calibration slope for each period, smoothed. The `trained` path is not in the evidence.

    The final model takes the members' mean exposure, so the slope is divided by that one's size.
    """
    market_periods = sample.market_periods(len(periods))
    weights = sample.judging_weights(members=exposures.shape[1])
    columns = (
        winsorize(evidence, market_periods),
        sample.held_out(exposures),
        exposures.mean(axis=1),
    )
    residuals, x, mean_x = (centred_within(it, weights, market_periods) for it in columns)
    y = residuals + x * trained[sample.periods]
    if not sample.is_clear(weights * x * trained[sample.periods] * y, CLEAR):
        return None  # the members' disagreement may be all there is to this exposure
    products, divisors, squares = (
        np.bincount(sample.periods, weights * it, len(periods)) for it in (x * y, mean_x**2, x**2)
    )
    divisors = np.where(divisors > 1e-3, divisors, np.nan)  # a period's homes may all be alike
    noise = np.mean(weights * residuals**2) * squares / divisors**2
    return smooth_path(products / divisors, np.diag(noise), periods, DEVIATION)
