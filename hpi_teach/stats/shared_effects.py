"""The effect of each feature, where features overlap as a town and its streets do.

Least squares would split what they share by a few odd sales, into large effects that cancel. So
each feature gets a ridge regression of its own, in which it has no penalty and no near copy. It
then takes all that it shares with the others.
"""

import numpy as np
from scipy import linalg, special

from hpi_teach.stats.design import Design
from hpi_teach.stats.least_squares import EXACT

NEAR_COPY = 0.9  # the share of a feature's variance that another explains


def near_copies(gram: np.ndarray, totals: np.ndarray, count: int, owns: np.ndarray) -> np.ndarray:
    """For each feature, the columns of its near copies. `owns` has a mask of each one's own.

    `totals` are the columns' sums over `count` rows.
    """
    cross = gram - np.outer(totals, totals / count)
    explained = owns / (np.diag(gram) + EXACT) @ cross**2 @ owns.T
    shares = explained / (owns @ np.diag(cross) + EXACT)
    return (np.maximum(shares, shares.T) >= NEAR_COPY) @ owns & ~owns


class OwnRegression:
    """A ridge regression in which the `own` columns are free, and their `copies` are left out."""

    def __init__(
        self,
        design: Design,
        gram: np.ndarray,
        target: np.ndarray,
        penalties: np.ndarray,
        own: np.ndarray,
        copies: np.ndarray,
    ) -> None:
        self.design, self.own = design, own
        self.slight = EXACT * len(target)  # a penalty that only makes the equations solvable
        penalties = np.where(own, 0, penalties)
        self.freedom = max(len(target) - np.sum((penalties == 0) & (np.diag(gram) > 0)), 1)
        penalties = np.where(copies, 1 / EXACT**2, penalties + self.slight)
        self.factor = linalg.cho_factor(gram + np.diag(penalties))
        coefficients = linalg.cho_solve(self.factor, design.moments(target))
        self.coefficients, self.residuals = coefficients[own], target - design.predict(coefficients)
        self.variance = target @ self.residuals / self.freedom

    def estimate(self, contrast: np.ndarray) -> np.ndarray | None:
        """A blend of the own coefficients and its 90% interval, unless the rows do not tell it.

        The interval is the wider of the model's own and White's.
        """
        padded = np.zeros(len(self.own))
        padded[self.own] = contrast
        solved = linalg.cho_solve(self.factor, padded)
        if 2 * self.slight * solved @ solved >= padded @ solved:  # the slight penalty decides it
            return None
        whites = np.sum((self.design.predict(solved) * self.residuals) ** 2)
        error = np.sqrt(max(padded @ solved * self.variance, whites))
        margin = special.stdtrit(self.freedom, 0.95) * error
        return contrast @ self.coefficients + np.array([0, -margin, margin])
