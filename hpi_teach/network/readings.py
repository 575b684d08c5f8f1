"""Read paths of log prices from a fitted network: the average home's, or those of any homes."""

from collections.abc import Iterator
from dataclasses import dataclass

import keras
import numpy as np
import pandas as pd

from hpi_teach.network.any_model import input_names
from hpi_teach.network.fitting import weights
from hpi_teach.network.fitting.steps import Fitted
from hpi_teach.network.preparing.inputs import Arrays, blocks
from hpi_teach.network.settings import MOVEMENTS
from hpi_teach.stats.design import Design

# The linear exposures' posterior takes its own priors and its map's grain as known. This factor on
# its covariance makes up for that, and was chosen on simulated markets.
EXPOSURE_INFLATION = 2


@dataclass(frozen=True)
class Basket:
    """The average of some homes. A path is linear in these, so its own is the mean of theirs.

    Attributes
    ----------
    shares : ndarray
        Of the homes, in each local market.
    exposures : ndarray
        A row for each member of the ensemble.
    traits : ndarray
        What the linear exposures are made from.
    """

    shares: np.ndarray
    exposures: np.ndarray
    traits: np.ndarray

    @classmethod
    def of(cls, fitted: Fitted, homes: pd.DataFrame) -> "Basket":
        exposures = traits = shares = np.zeros(1)
        for design, arrays in in_blocks(fitted, homes):
            markets = arrays["market"][:, 0]
            own = design.predict(fitted.exposures.traits) - fitted.exposures.centres[markets]
            traits = traits + own.sum(axis=0)
            shares = shares + np.bincount(markets, minlength=fitted.inputs.market_count)
            of_members = weights.outputs(fitted.model, "exposure", [arrays])
            exposures = exposures + of_members.sum(axis=0, dtype=float)
        return cls(shares / len(homes), exposures / len(homes), traits / len(homes))

    def covariance(self, fitted: Fitted) -> np.ndarray:
        """Of the basket's path: from the level, the local deviations, movements and exposures."""
        market, linear = fitted.market, fitted.exposures
        covariance = market.level_covariance.copy()
        for share, local in zip(self.shares, market.local_covariances, strict=False):
            covariance += share**2 * (local - market.level_covariance) if share else 0
        covariance += np.tensordot(self.exposures.mean(axis=0) ** 2, market.movement_covariances, 1)
        traits = np.kron(np.eye(MOVEMENTS, linear.slopes.shape[1]), self.traits)
        of_exposures = EXPOSURE_INFLATION * traits @ linear.covariance @ traits.T
        of_exposures += np.cov(self.exposures.T, bias=True)  # where the members disagree
        return covariance + market.movement @ of_exposures @ market.movement.T


def in_blocks(
    fitted: Fitted, homes: pd.DataFrame, periods: np.ndarray | None = None
) -> Iterator[tuple[Design, Arrays]]:
    """Any homes, a block at a time: as regressors, and as the model's inputs."""
    markets, encoded = fitted.inputs.read(homes)
    periods = 0 * markets if periods is None else periods
    for rows in blocks(len(markets)):
        design = fitted.inputs.design(encoded.rows(rows))
        yield design, fitted.inputs.arrays(periods[rows], markets[rows], design)


def market_paths(fitted: Fitted) -> tuple[np.ndarray, np.ndarray]:
    """The market branch's level, and each local market's deviation from it."""
    size = len(fitted.inputs.periods)
    return fitted.market.level[:size], fitted.market.deviation[:, :size]


def home_paths(fitted: Fitted, homes: pd.DataFrame) -> np.ndarray:
    """A row for each home: its log price in each period, less its quality."""
    level, deviation = market_paths(fitted)
    markets, exposures = [], []
    for _, arrays in in_blocks(fitted, homes):
        markets.append(arrays["market"][:, 0])
        exposures.append(weights.outputs(fitted.model, "exposure", [arrays]).mean(axis=1))
    paths = np.concatenate(exposures) @ fitted.market.movement[: len(level)].T
    paths += (level + deviation)[np.concatenate(markets)] if len(deviation) else level
    return paths


def shap_paths(fitted: Fitted, exposures: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The same two paths as `market_paths`, as SHAP values of time for a home with these exposures.

    The home is explained against itself in the first period. Against other homes, Shapley values
    would give half of exposure × movement to its features, and the index would miss that half.
    The property branch then gives the same on both sides, so DeepExplainer starts from its outputs.
    """
    from hpi_teach.network.attribution import attribute  # importing SHAP takes two seconds

    model, inputs, size = fitted.model, fitted.inputs, len(fitted.inputs.periods)
    markets, periods = np.divmod(np.arange(inputs.market_count * size), size)
    clock = inputs.clock(periods, markets)
    home = {"quality": 0.0, "exposure": exposures}
    top = keras.Model([model.get_layer(name).output for name in [*clock, *home]], model.output)
    still = [
        np.broadcast_to(np.float32(value), (len(periods), *tensor.shape[1:]))
        for value, tensor in zip(home.values(), top.inputs[-2:], strict=True)
    ]
    rows = dict(zip(input_names(top), [*clock.values(), *still], strict=True))
    shares, _ = attribute(top, rows, {name: array[:1] for name, array in rows.items()})
    of_period, *of_market = (shares[name].astype(float) for name in input_names(top)[:-2])
    return of_period[:size, 0], np.reshape(of_market, (len(inputs.markets), size))
