"""Step 3 begins: judge each sale by the member that left it out, and calibrate the members.

To calibrate is to regress held-out prices on a prediction, and scale it by the slope. That shrinks
whatever the hidden layers only memorised. A lone member has left out just a fifth of the sales.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hpi_teach.network.fitting.sample import Sample
from hpi_teach.network.settings import Settings
from hpi_teach.stats.robust import winsorize

if TYPE_CHECKING:
    import keras

CLEAR = 4  # an exposure must predict held-out sales by so many standard errors
STEEPEST = 2  # a calibration slope; more would only magnify rounding, where prices have no noise


@dataclass(frozen=True)
class Votes:
    """Each sale's quality and exposures, a column for each.

    `held_out` comes from the member that left the sale out, and `mean` from all members.
    `errors` say how far each member's exposures lie from the mean. This is the jackknife: it
    leaves folds out where a bootstrap would redraw. `movement` has a column for each exposure.
    """

    held_out: np.ndarray
    mean: np.ndarray
    errors: np.ndarray
    movement: np.ndarray


def calibrate(
    graph: "keras.Model",
    sample: Sample,
    linear: np.ndarray,
    hidden: np.ndarray,
    movement: np.ndarray,
    settings: Settings,
) -> Votes:
    """Set the graph's ``calibration`` layer, from each member's outputs for each sale."""
    members, centres = linear.shape[1], hidden.mean(axis=0)  # a member's constant tells nothing
    # Indexing by `judges` picks, for each sale, the member whose fold it is in.
    judges = np.arange(len(sample)), sample.folds(members) % members
    held_out = (hidden - centres)[judges]
    mean = hidden.mean(axis=1) - centres.mean(axis=0)
    matrix, movement = _principal_components(mean[:, 1:], movement, sample.periods)

    # The calibration slope of each part, from what the warm start left. Averaging takes out the
    # members' own errors, so the variance of their mean is what counts.
    residuals = sample.centred(winsorize(sample.log_prices - linear[judges], sample.periods))
    factors = np.insert(movement, 0, 1, axis=1)[sample.periods]
    slopes = np.zeros(len(matrix))
    for n, column in enumerate(matrix.T):
        term = sample.centred(held_out @ column * factors[:, n])
        mean_term = sample.centred(mean @ column * factors[:, n])
        weighted = sample.weights * term
        covariation = weighted @ residuals
        left = residuals - term * covariation / (weighted @ term + 1e-18)
        error = np.linalg.norm(np.bincount(sample.clusters, weighted * left))
        needed = CLEAR * error if n else 0  # part 0, the quality, need only be positive
        if covariation > needed:
            slopes[n] = min(covariation / (sample.weights @ mean_term**2), STEEPEST)
            residuals = residuals - slopes[n] * term
    # The quality is scaled by its slope. An exposure is kept or zeroed, and its movement is scaled.
    matrix *= [slopes[0], *(slopes[1:] > 0)]
    graph.get_layer("calibration").set_weights([matrix, -centres.mean(axis=0) @ matrix])

    held_out, mean = held_out @ matrix, mean @ matrix
    held_out[:, 0] += linear[judges]
    mean[:, 0] += linear.mean(axis=1)
    spreads = (hidden - hidden.mean(axis=1, keepdims=True)) @ matrix[:, 1:].astype(np.float32)
    return Votes(held_out, mean, spreads * settings.jackknife_factor, movement * slopes[1:])


def _principal_components(
    exposures: np.ndarray, movement: np.ndarray, periods: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The same third term, with exposures that are uncorrelated and have a variance of 1.

    Returns the matrix that turns the hidden layers' outputs into a quality and those exposures, and
    the new movements. They average zero, because a constant belongs to the quality.
    """
    mean = movement[periods].mean(axis=0)
    # Cholesky's root makes the exposures uncorrelated. The SVD orders them by their effect.
    root = np.linalg.cholesky(np.cov(exposures.T) + 1e-12 * np.eye(len(mean)))
    axes, sizes, shapes = np.linalg.svd(root.T @ (movement - mean).T)
    matrix = np.eye(1 + len(mean))
    matrix[1:] = np.column_stack([mean, np.linalg.solve(root.T, axes)])
    return matrix, np.pad(shapes[: len(sizes)].T * sizes, [(0, 0), (0, len(mean) - len(sizes))])
