"""`Inputs`: from encoded homes to the arrays that the Keras model takes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.data.encoder import Encoded, Encoder
from hpi_teach.data.sales import Sales
from hpi_teach.network.preparing.cells import CellEffects
from hpi_teach.network.preparing.shapes import Shapes
from hpi_teach.stats.design import BLOCK, Design, blocks
from hpi_teach.stats.path_prior import periods_per_year

Arrays = dict[str, np.ndarray]
MOST_EFFECTS = 3  # those of the finest label, of comparable homes, and of their clusters
COSINES_PER_YEAR, MOST_COSINES = 2, 32
MOST_SALES, MOST_NUMBERS = 200_000, 36_000_000  # to train on: these bound the time and the memory


@dataclass(frozen=True)
class Inputs:
    """The model's inputs.

    ``period`` is a code, and ``market_period`` is one code for a local market and a period.
    ``numbers`` come from `Shapes`. ``levels`` has a code for each categorical feature, counted on
    from the feature before it. Keras has no empty inputs, so either may be one column of zeros.
    ``cells`` is what each of the `effects` adds to a home's quality, and to its exposure to each of
    the `cosines`. `spelling` says how the sales wrote their dates and prices.
    """

    encoder: Encoder
    shapes: Shapes
    spelling: dict[str, Any]
    periods: pd.PeriodIndex
    by: str | None
    markets: list[str]
    cosine_count: int
    effects: tuple[CellEffects, ...] = ()

    @classmethod
    def learn(
        cls, sales: Sales, encoder: Encoder, shuffled: Encoded, by: str | None, markets: list[str]
    ) -> "Inputs":
        years = len(sales.periods) / periods_per_year(sales.periods)
        cosines = min(2 + int(COSINES_PER_YEAR * years), MOST_COSINES, len(sales.periods) - 1)
        shapes = Shapes.learn(encoder, shuffled.numbers[:MOST_SALES])
        return cls(encoder, shapes, dict(sales.spelling), sales.periods, by, markets, cosines)

    @property
    def most_sales(self) -> int:
        """How many to train on. Measuring takes them all."""
        return min(MOST_SALES, MOST_NUMBERS // len(self.number_kinds))

    @property
    def level_counts(self) -> list[int]:
        return [len(levels) for levels in self.encoder.levels.values()] or [1]

    @property
    def number_kinds(self) -> np.ndarray:
        return self.shapes.kinds if self.shapes.limits else np.array(["number"])

    @property
    def groups(self) -> np.ndarray:
        """A code for the kind of each column of `design`. Each categorical feature is a kind."""
        labels = np.repeat(np.arange(len(self.level_counts)), self.level_counts).astype(str)
        return np.unique([*labels, *self.number_kinds], return_inverse=True)[1]

    @property
    def model_periods(self) -> pd.PeriodIndex:
        """The periods that the model has weights for: those of the sales, and the next one."""
        return pd.period_range(self.periods[0], periods=len(self.periods) + 1)

    @property
    def market_count(self) -> int:
        return len(self.markets) or 1

    @property
    def cells_shape(self) -> tuple[int, int]:
        return MOST_EFFECTS, 1 + self.cosine_count

    @property
    def cosines(self) -> np.ndarray:
        """The cosines, with a row for each of the model's periods. The k-th has k half waves.

        With heights of 1/k and random coefficients, their sum is a random walk.
        """
        time = (np.arange(len(self.periods) + 1) + 0.5) / len(self.periods)
        k = 1 + np.arange(self.cosine_count)
        return np.cos(np.pi * np.outer(time, k)) / k

    @property
    def cell_basis(self) -> np.ndarray:
        """A 1 for a cell's premium, and then the cosines for its path."""
        return np.insert(self.cosines, 0, 1, axis=1)

    def design(self, encoded: Encoded) -> Design:
        """The homes as the columns of a regression: a dummy for each level, then the numbers."""
        zeros = np.zeros((len(encoded.numbers), 1), np.float32)
        codes = [*encoded.codes.values()] or [zeros[:, 0]]
        numbers = self.shapes.numbers(encoded.numbers) if self.shapes.limits else zeros
        return Design.from_codes(codes, self.level_counts, numbers)

    def without_fine_map(self, numbers: Any) -> Any:
        """The numbers without the finest patches of the map, which are many."""
        return numbers[:, : numbers.shape[1] - sum(map(len, self.shapes.covers[1:]))]

    def equal_variance(self, numbers: Any, design: Design) -> Any:
        """Each kind of number gets a total variance of 1, or its many splines would outvote all."""
        kinds = np.unique(self.number_kinds, return_inverse=True)[1]
        totals = np.bincount(kinds, design.numbers[:BLOCK].var(axis=0))
        return numbers * (totals[kinds] + 1e-3).astype(np.float32) ** -0.5

    @property
    def plain(self) -> "Inputs":
        """Without splines or a map. Its `design` is just the first columns of this one's."""
        return replace(self, shapes=replace(self.shapes, ramps=[], covers=[]))

    @property
    def moving_effects(self) -> list[CellEffects]:
        """Those whose cells have paths."""
        return [effect for effect in self.effects if effect.width > 1]

    def cells(self, encoded: Encoded) -> list[np.ndarray]:
        """Each home's cell in each of the `moving_effects`."""
        design = self.plain.design(encoded)
        return [effect.cells(design) for effect in self.moving_effects]

    def arrays(self, periods: np.ndarray, markets: np.ndarray, homes: Design) -> Arrays:
        """The model's inputs for homes that sold in these periods and markets."""
        cells = np.zeros((len(periods), *self.cells_shape), np.float32)
        for position, effect in enumerate(self.effects):
            cells[:, position, : effect.width] = effect.means[effect.cells(homes, periods)]
        home = {"numbers": homes.numbers, "levels": homes.codes.astype(np.int32), "cells": cells}
        return self.clock(periods, markets) | home

    def in_blocks(
        self, homes: Encoded, periods: np.ndarray, markets: np.ndarray
    ) -> Iterator[tuple[slice, Design, Arrays]]:
        """Any number of homes in bounded memory: some rows, their `design` and their `arrays`."""
        for rows in blocks(len(periods)):
            design = self.design(homes.rows(rows))
            yield rows, design, self.arrays(periods[rows], markets[rows], design)

    def clock(self, periods: np.ndarray, markets: np.ndarray) -> Arrays:
        """The inputs that tell the time."""
        codes = {"period": periods, "market_period": markets * (len(self.periods) + 1) + periods}
        return {name: code.astype(np.int32)[:, None] for name, code in codes.items()}
