"""`Comparables`: what the sales of homes just like this one say, beyond what the network found.

Flats of one size in one estate, or houses of one grade in one street, share something that no
smooth function of their features draws. So a few features are *crossed*: homes that agree on all of
them form a cell. Each cell gets its sales' mean residual, shrunk toward zero (a random effect).
"""

from dataclasses import dataclass, field

import numpy as np

from hpi_teach.stats.design import Design

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # odd, and with well-mixed bits


def cell_keys(homes: Design, columns: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """A hash of some columns, each rounded to its step. The codes of levels come before numbers."""
    levels = homes.codes
    keys, count = np.zeros(len(levels), np.uint64), levels.shape[1]
    for column, step in zip(columns, steps, strict=True):
        values = levels[:, column] if column < count else homes.numbers[:, column - count]
        keys = mixed(keys, np.rint(values / step).astype(np.int64).view(np.uint64))
    return keys


def mixed(keys: np.ndarray, more: np.ndarray) -> np.ndarray:
    """One hash for each pair."""
    product = (keys + more) * MULTIPLIER
    return product ^ (product >> np.uint64(32))


@dataclass(frozen=True)
class Comparables:
    """By default there are none.

    Attributes
    ----------
    columns, steps : ndarray
        What `cell_keys` crosses.
    keys : ndarray
        Of the cells that had enough sales, in order.
    effects, variances : ndarray
        For each of those and then for any other: what it adds to the log price, and the variance of
        that over the variance of a price.
    """

    columns: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    steps: np.ndarray = field(default_factory=lambda: np.zeros(0))
    keys: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))
    effects: np.ndarray = field(default_factory=lambda: np.zeros(1))
    variances: np.ndarray = field(default_factory=lambda: np.zeros(1))

    def cells(self, homes: Design) -> np.ndarray:
        """Each home's position in `effects` and `variances`."""
        if not len(self.keys):
            return np.zeros(len(homes.numbers), int)
        keys = cell_keys(homes, self.columns, self.steps)
        found = np.searchsorted(self.keys, keys)
        return np.where(self.keys.take(found, mode="clip") == keys, found, len(self.keys))
