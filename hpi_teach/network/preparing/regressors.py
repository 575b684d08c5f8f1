"""`Regressors`: the network's inputs as the columns of a regression, a block of sales at a time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from hpi_teach.data.encoder import Encoded
from hpi_teach.network.preparing.inputs import Arrays, Inputs, blocks
from hpi_teach.stats.design import Design
from hpi_teach.stats.ridge import Moments

MOST_KEPT = 100_000_000  # numbers; later blocks are rebuilt whenever needed, to bound the memory


class Regressors:
    """The matrix X: a dummy for each level, then the numbers. The sales are in order of period."""

    def __init__(
        self, inputs: Inputs, periods: np.ndarray, markets: np.ndarray, encoded: Encoded
    ) -> None:
        self.inputs, self.periods, self.markets, self.encoded = inputs, periods, markets, encoded
        self._kept: dict[int, Design] = {}

    def __len__(self) -> int:
        return len(self.periods)

    def blocks(self) -> Iterator[tuple[slice, Design]]:
        for number, rows in enumerate(blocks(len(self))):
            design = self._kept.get(number) or self.inputs.design(self.encoded.rows(rows))
            per_sale = design.numbers.shape[1] + 3 * len(self.inputs.level_counts)  # in float32s
            if rows.stop * per_sale < MOST_KEPT:
                self._kept[number] = design
            yield rows, design

    def arrays(self) -> Iterator[Arrays]:
        """The same blocks as inputs of the Keras model."""
        for rows, design in self.blocks():
            yield self.inputs.arrays(self.periods[rows], self.markets[rows], design)

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """X coefficients."""
        return np.concatenate([design.predict(coefficients) for _, design in self.blocks()])

    def means(self, codes: np.ndarray, size: int, weights: np.ndarray) -> np.ndarray:
        """The weighted mean of each column, with a row for each of `size` codes."""
        shares = weights / np.bincount(codes, weights)[codes]
        picker = sparse.csc_array((shares, codes, np.arange(len(self) + 1)), (size, len(self)))
        means = np.zeros((size, len(self.inputs.kinds)))
        for rows, design in self.blocks():
            part = picker[:, rows]
            means += np.hstack([(part @ design.dummies).toarray(), part @ design.numbers])
        return means

    def market_means(self, values: np.ndarray) -> np.ndarray:
        """The mean of each column of `values`, with a row for each local market."""
        return pd.DataFrame(values).groupby(self.markets).mean().to_numpy()

    def centred(self, values: np.ndarray) -> np.ndarray:
        """`values` less their local market's mean."""
        return values - self.market_means(values)[self.markets]


class WithinPeriods:
    """Weighted least squares with a free level for each period.

    That is the same as comparing each sale with its period's mean (Frisch, Waugh and Lovell).
    """

    def __init__(self, regressors: Regressors, weights: np.ndarray) -> None:
        self.regressors, self.weights = regressors, weights
        size = len(regressors.inputs.periods)
        self.period_weights = np.bincount(regressors.periods, weights, size)
        self.period_means = regressors.means(regressors.periods, size, weights)
        self.gram = -(self.period_means.T * self.period_weights) @ self.period_means
        for rows, design in regressors.blocks():
            self.gram += design.weighted(weights[rows]).gram()

    def levels(self, values: np.ndarray) -> np.ndarray:
        """The weighted mean of `values` in each period, or NaN where there is no sale."""
        sums = np.bincount(self.regressors.periods, self.weights * values, len(self.period_weights))
        return sums / np.where(self.period_weights > 0, self.period_weights, np.nan)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """`values` less their period's mean."""
        return values - self.levels(values)[self.regressors.periods]

    def moments(self, target: np.ndarray) -> Moments:
        centred = self.centred(target)
        weighted = self.weights * centred
        crosses = [design.moments(weighted[rows]) for rows, design in self.regressors.blocks()]
        count = len(target) - int(np.count_nonzero(self.period_weights))
        return Moments(self.gram, np.sum(crosses, axis=0), weighted @ centred, count)
