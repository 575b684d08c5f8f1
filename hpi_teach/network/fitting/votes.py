"""Step 3 begins: judge each sale by the member that never saw it, and calibrate the members."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hpi_teach.network.fitting.sample import Sample
from hpi_teach.network.fitting.warm_start import WarmStart
from hpi_teach.stats.design import Design
from hpi_teach.stats.robust import winsorize

if TYPE_CHECKING:
    import keras

CLEAR = 4  # an exposure must predict held-out sales by so many standard errors
STEEPEST = 2  # a calibration slope; more would only magnify rounding, where prices have no noise
PARTS = 8  # of each fold, in `error_sizes`


@dataclass(frozen=True)
class Votes:
    """Each sale's quality and exposures, a column for each.

    `held_out` comes from the member that never saw the sale, and `mean` from all members.
    `spreads` has each member's exposures less that mean. `movement` has a column for each exposure.
    """

    held_out: np.ndarray
    mean: np.ndarray
    spreads: np.ndarray
    movement: np.ndarray


def calibrate(
    graph: "keras.Model",
    sample: Sample,
    linear: np.ndarray,
    hidden: np.ndarray,
    movement: np.ndarray,
) -> Votes:
    """Set the graph's ``calibration`` layer, from each member's outputs for each sale."""
    members, centres = linear.shape[1], hidden.mean(axis=0)  # a member's constant tells nothing
    judges = np.arange(len(sample)), sample.folds(members) % members
    held_out, mean = (hidden - centres)[judges], hidden.mean(axis=1) - centres.mean(axis=0)
    matrix, movement = _principal_components(mean[:, 1:], movement, sample.periods)

    # The calibration slope of each part, from what the warm start left. Averaging takes out the
    # members' own errors, so the variance of their mean is what counts.
    residuals = sample.centred(winsorize(sample.log_prices - linear[judges], sample.periods))
    factors, slopes = np.insert(movement, 0, 1, axis=1)[sample.periods], np.zeros(len(matrix))
    for n, column in enumerate(matrix.T):
        own, of_all = (sample.centred(votes @ column * factors[:, n]) for votes in (held_out, mean))
        weighted = sample.weights * own
        left = residuals - own * (weighted @ residuals) / (weighted @ own + 1e-18)
        error = np.linalg.norm(np.bincount(sample.clusters, weighted * left))
        if weighted @ residuals > CLEAR * (n > 0) * error:
            slopes[n] = min(weighted @ residuals / (sample.weights @ of_all**2), STEEPEST)
            residuals = residuals - slopes[n] * own
    matrix *= [slopes[0], *(slopes[1:] > 0)]
    graph.get_layer("calibration").set_weights([matrix, -centres.mean(axis=0) @ matrix])

    held_out, mean = held_out @ matrix, mean @ matrix
    held_out[:, 0] += linear[judges]
    mean[:, 0] += linear.mean(axis=1)
    spreads = (hidden - hidden.mean(axis=1, keepdims=True)) @ matrix[:, 1:].astype(np.float32)
    return Votes(held_out, mean, spreads, movement * slopes[1:])


def _principal_components(
    exposures: np.ndarray, movement: np.ndarray, periods: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The same third term, with exposures that are uncorrelated and have a variance of 1.

    Returns the matrix that turns the hidden layers' outputs into a quality and those exposures, and
    the new movements. They average zero, because a constant belongs to the quality.
    """
    mean = movement[periods].mean(axis=0)
    root = np.linalg.cholesky(np.cov(exposures.T) + 1e-12 * np.eye(len(mean)))
    axes, sizes, shapes = np.linalg.svd(root.T @ (movement - mean).T)
    matrix = np.eye(1 + len(mean))
    matrix[1:] = np.column_stack([mean, np.linalg.solve(root.T, axes)])
    return matrix, np.pad(shapes[: len(sizes)].T * sizes, [(0, 0), (0, len(mean) - len(sizes))])


def error_sizes(
    start: WarmStart, design: Design, votes: Votes, residuals: np.ndarray
) -> np.ndarray:
    """For each exposure, the factor that turns the members' `spreads` into its error.

    The jackknife's factor gives the variance, but not the bias of a penalty. So we also regress
    the held-out `residuals` on the features times the movement, in separate parts of each fold.
    The parts share their member's error and no noise: the mean product of their fits measures it.
    """
    sample, members = start.sample, votes.spreads.shape[1]
    movement, count = votes.movement, members if members > 1 else 5
    parts = sample.folds(count * PARTS)  # part p lies in fold p % count
    folds = np.arange(count * PARTS) % count
    pairs = (folds[:, None] == folds) & ~np.eye(len(folds), dtype=bool)
    residuals = winsorize(residuals[: len(sample)], sample.periods)
    spread = votes.spreads.var(axis=0).mean(axis=0) + 1e-12
    variances = (members - 1) * spread
    for n in np.flatnonzero(movement.any(axis=0)):
        moved = movement[sample.periods, n] - movement[sample.periods, n].mean()
        scores, sizes = sample.weights * moved * residuals, sample.weights * moved**2
        totals = np.bincount(parts, sizes, len(folds)).clip(1e-12)
        scores -= sizes * (np.bincount(parts, scores, len(folds)) / totals)[parts]
        by_part = np.zeros((len(parts), len(folds)), np.float32)
        by_part[np.arange(len(parts)), parts] = scores / totals[parts]
        fits = start.root.T @ design.moments(by_part)
        of_member = (fits.T @ fits)[pairs].mean() * sample.weights.sum()
        variances[n] = max(variances[n], of_member - spread[n])
    return np.sqrt(variances / spread / members)
