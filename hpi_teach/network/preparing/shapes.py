"""`Shapes`: give a linear layer the columns that it needs to bend with a number and with place.

A number with over two values also becomes a linear spline: a few *ramps*, each of which climbs by 1
between two knots. A weighted sum of them is any broken line. For a location, see ``places.py``.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hpi_teach.data.encoder import Encoder
from hpi_teach.network.preparing.places import learn_patches, patch_columns
from hpi_teach.stats.design import blocks

CACHED = 1_024  # sales whose columns fit in a processor's cache
MOST_RAMPS = 8  # for each number; an ordinal feature gets one for each step, up to twice as many


@dataclass(frozen=True)
class Shapes:
    """What the training sales taught about the spread of each of the encoder's numbers.

    Attributes
    ----------
    limits : list of (low, high, centre, scale)
        A number is clipped, so that one typing error cannot tilt the fit, then standardised.
    ramps : list of (column, start, end)
    place : list of int
        The columns of the latitude and the longitude, if there is a location.
    covers : list
        What `learn_patches` returns.
    """

    limits: list[list[float]]
    ramps: list[list[float]]
    place: list[int]
    covers: list[list[list[float]]]

    @classmethod
    def learn(cls, encoder: Encoder, numbers: np.ndarray) -> "Shapes":
        limits, ramps = [], []
        for column, (name, values) in enumerate(zip(encoder.number_owners, numbers.T, strict=True)):
            low, high = np.quantile(values, [0.002, 0.998], method="nearest")
            if low == high:  # a rare flag, such as "on the waterfront"
                low, high = values.min(), values.max()
            margin = (high - low) / 2
            clipped = values.clip(low - margin, high + margin)
            limits.append([low - margin, high + margin, clipped.mean(), clipped.std() or 1.0])
            knots = np.unique(values.clip(low, high))
            if len(knots) > MOST_RAMPS * (2 if name in encoder.features.ordinal else 1):
                shares = np.sin(np.linspace(0, np.pi / 2, MOST_RAMPS + 1)) ** 2  # dense at the ends
                knots = np.unique(np.quantile(values.clip(low, high), shares, method="nearest"))
            if len(knots) > 2:
                ramps += [[column, *pair] for pair in pairwise(knots)]
        place = [encoder.number_owners.index(name) for name in encoder.features.location]
        if not place:
            return cls(limits, ramps, place, [])
        latitude = encoder.means[encoder.features.location[0]] + np.median(numbers[:, place[0]])
        squeeze = np.array([1, np.cos(np.radians(latitude)) if abs(latitude) < 90 else 1])
        return cls(limits, ramps, place, learn_patches(numbers[:, place], squeeze))

    def numbers(self, numbers: np.ndarray) -> np.ndarray:
        """The standardised numbers, the ramps and the patches."""
        low, high, centre, scale = np.reshape(self.limits, (-1, 4)).T
        column, start, end = np.reshape(self.ramps, (-1, 3)).T
        table = np.empty((len(numbers), len(self.kinds)), np.float32)
        for rows in blocks(len(numbers), CACHED):
            some = numbers[rows]
            standard = (some.clip(low, high) - centre) / scale
            ramps = ((some[:, column.astype(int)] - start) / (end - start)).clip(0, 1) - 0.5
            np.concatenate([standard, ramps, *self._map(some[:, self.place])], 1, table[rows])
        return table

    @property
    def kinds(self) -> np.ndarray:
        """The kind of each column that `numbers` returns."""
        plain = ["number"] * len(self.limits) + ["ramp"] * len(self.ramps)
        return np.array(plain + self._map_kinds)

    def owners(self) -> np.ndarray:
        """For each of those columns, the share of it that each of the encoder's columns makes."""
        owners = np.zeros((len(self.kinds), len(self.limits)))
        alone = np.eye(len(self.limits))
        owners[:, self.place] = 1 / 2  # a patch needs both coordinates
        owners[self.kinds == "number"] = alone
        owners[self.kinds == "ramp"] = alone[[int(ramp[0]) for ramp in self.ramps]]
        return owners

    def _map(self, place: np.ndarray) -> list[np.ndarray]:
        return [patch_columns(place, cover) for cover in self.covers]

    @property
    def _map_kinds(self) -> list[str]:
        return [f"patch of {len(cover)}" for cover in self.covers for _ in cover]
