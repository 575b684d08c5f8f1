"""`Bends`: let each linear exposure follow a curve, as in projection pursuit regression.

A weighted sum of patches blurs the edge of a district, and is never quite flat on either side. A
curve that is flat at both ends and steep between them mends both. Where the exposure is right as it
is, the curve stays a straight line (Friedman and Stuetzle 1981).
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from hpi_teach.network.preparing.regressors import WithinPeriods
from hpi_teach.network.settings import SIGMOIDS
from hpi_teach.stats.ridge import Moments, fit_ridge
from hpi_teach.stats.robust import student_step

USUAL_HEIGHT = 0.02  # of a sigmoid, in log price


@dataclass(frozen=True)
class Bends:
    """A hidden layer of sigmoids, evenly spaced along each exposure. Each array has a row for each.

    An exposure x gains the sum of ``heights * sigmoid(slopes * x + biases)``.
    """

    slopes: np.ndarray
    biases: np.ndarray
    heights: np.ndarray

    @classmethod
    def learn(
        cls, within: WithinPeriods, held_out: np.ndarray, movement: np.ndarray, target: np.ndarray
    ) -> "Bends":
        """For each sale: `held_out` exposures from a fit without it, and its date's `movement`."""
        low, high = np.quantile(held_out, [0.002, 0.998], axis=0)[:, :, None]
        spacing = (high - low) / SIGMOIDS + 1e-9
        slopes = np.repeat(4 / spacing, SIGMOIDS, axis=1)  # so that each ends as the next begins
        biases = -slopes * (low + spacing * (np.arange(SIGMOIDS) + 0.5))
        units = _sigmoids(held_out, slopes, biases)
        columns = within.regressors.centred(units.reshape(len(units), -1))
        columns *= movement.repeat(SIGMOIDS, axis=1)
        columns = np.apply_along_axis(within.centred, 0, columns)

        missed = within.centred(target - np.sum(within.regressors.centred(held_out) * movement, 1))
        missed, weighted = student_step(missed, within.weights), columns.T * within.weights
        total = within.weights @ missed**2
        moments = Moments(weighted @ columns, weighted @ missed, total, len(missed))
        groups = np.repeat(np.arange(len(slopes)), SIGMOIDS)
        heights = fit_ridge(moments, groups, USUAL_HEIGHT, rounds=6).coefficients
        return cls(slopes, biases, heights.reshape(slopes.shape))

    def apply(self, exposures: np.ndarray) -> np.ndarray:
        units = _sigmoids(exposures, self.slopes, self.biases)
        return exposures + np.sum(self.heights * units, axis=2)


def _sigmoids(exposures: np.ndarray, slopes: np.ndarray, biases: np.ndarray) -> np.ndarray:
    return special.expit(slopes * exposures[:, :, None] + biases)
