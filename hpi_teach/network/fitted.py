"""`Fitted`: all that a network has learned, and the way from homes through its Keras graph."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from hpi_teach.data.encoder import Encoded
from hpi_teach.data.lifetimes import Lifetimes
from hpi_teach.network.cohorts import Cohorts
from hpi_teach.network.fitting.refinements.ranges import Ranges
from hpi_teach.network.preparing.inputs import Arrays, Inputs

if TYPE_CHECKING:
    import keras


class Tables(NamedTuple):
    """The market branch's weights: by period, by local market and period, and by period again."""

    level: np.ndarray
    deviation: np.ndarray
    movement: np.ndarray


@dataclass(frozen=True)
class Covariances:
    """Of the level and each local market's deviation. Saved formats 1 and 2 add the movements'."""

    level: np.ndarray
    deviations: np.ndarray
    degrees_of_freedom: float
    movements: np.ndarray = field(default_factory=lambda: np.zeros((0, 0, 0)))

    @property
    def of_markets(self) -> np.ndarray:
        """The variance of each local market's path in each period."""
        return np.diag(self.level) + np.diagonal(self.deviations, 0, 1, 2)


@dataclass(frozen=True)
class Fitted:
    """The market branch is in the graph's tables: ``level``, ``deviation`` and ``movement``.

    Attributes
    ----------
    graph : keras.Model
        It gives each home's ``log_price``, ``exposure`` and ``errors``.
    stock : Cohorts
        The homes that sold. Their index is the level.
    counts : ndarray
        A row of sales by period for each local market.
    background : dict
        The inputs of some of the sales, for SHAP to compare with.
    """

    inputs: Inputs
    graph: "keras.Model"
    covariances: Covariances
    lifetimes: Lifetimes
    stock: Cohorts
    ranges: Ranges | None
    counts: np.ndarray
    history: pd.DataFrame
    background: Arrays
    source: str | None

    @property
    def price_model(self) -> "keras.Model":
        """The graph with the log price as its only output."""
        import keras

        return keras.Model(self.graph.input, self.graph.output["log_price"], name=self.graph.name)

    def table(self, name: str) -> np.ndarray:
        return self.graph.get_layer(name).get_weights()[0].astype(float)

    def paths(self, cohorts: Cohorts) -> np.ndarray:
        """A row for each cohort: its log price in each period of the sales, less its quality."""
        common = self.table("level").T + self.table("deviation").reshape(len(self.counts), -1)
        return (common[cohorts.markets] + cohorts.exposures @ self.table("movement").T)[:, :-1]

    def cohorts(self, homes: Encoded, markets: np.ndarray) -> Iterator[tuple[slice, Cohorts]]:
        """A row for each home, a block at a time. Once it exists, a home goes on existing."""
        for rows, _, arrays in self.inputs.in_blocks(homes, 0 * markets, markets):
            found = self.graph(arrays)
            first = self.lifetimes.of(homes.rows(rows))[:, 0]
            ones = np.ones(len(first))
            last = np.full(len(first), self.lifetimes.size - 1)
            exposures, errors = (np.asarray(found[name]) for name in ("exposure", "errors"))
            yield rows, Cohorts(ones, markets[rows], first, last, exposures, errors)


def centred(covariance: np.ndarray) -> np.ndarray:
    """The covariance of a path less its mean. That of a change stays, and survives float32."""
    means = covariance.mean(axis=0)
    return covariance - means - means[:, None] + means.mean()
