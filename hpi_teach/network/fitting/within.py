"""A regression with a free level for each period compares each sale with its period's mean.

That is the theorem of Frisch, Waugh and Lovell, and the *within* estimator of fixed effects.
"""

import numpy as np
from scipy import sparse

from hpi_teach.network.preparing.inputs import blocks
from hpi_teach.stats.design import Design
from hpi_teach.stats.ridge import Moments


def gram_with_periods(design: Design, periods: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """X'WX, where X is a dummy for each period and then the design."""
    size, rows = periods.max() + 1, np.flatnonzero(weights)
    gram = np.zeros((size + design.width,) * 2)
    for some in (rows[block] for block in blocks(len(rows))):
        part = design.rows(some)
        of_periods = sparse.eye_array(size, format="csr")[periods[some]]
        part = Design(sparse.hstack([of_periods, part.dummies], "csr"), part.numbers)
        gram += part.weighted(weights[some]).gram()
    return gram


class Within:
    """The sums for a regression of values less their period's mean.

    `gram` is that of `gram_with_periods`, if it is at hand.
    """

    def __init__(
        self,
        design: Design,
        periods: np.ndarray,
        weights: np.ndarray,
        gram: np.ndarray | None = None,
    ) -> None:
        gram = gram_with_periods(design, periods, weights) if gram is None else gram
        self.design, self.periods, self.weights = design, periods, weights
        self.totals = np.bincount(periods, weights).clip(1e-9)
        size = len(self.totals)
        self.column_means = gram[:size, size:] / self.totals[:, None]  # in each period
        self.gram = gram[size:, size:] - gram[size:, :size] @ self.column_means

    def means(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.periods, self.weights * values) / self.totals

    def centred(self, values: np.ndarray) -> np.ndarray:
        return values - self.means(values)[self.periods]

    def moments(self, target: np.ndarray) -> Moments:
        centred = self.centred(target)
        weighted = self.weights * centred
        count = int(np.count_nonzero(self.weights) - np.sum(self.totals > 1e-9))
        return Moments(self.gram, self.design.moments(weighted), weighted @ centred, count)
