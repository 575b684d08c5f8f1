"""Networks saved in formats 1 and 2 also draw their map with Fourier features."""

from dataclasses import dataclass

import numpy as np

from hpi_teach.network.preparing.shapes import Shapes


@dataclass(frozen=True)
class ShapesWithWaves(Shapes):
    """A wave is how fast it turns, in radians per degree of latitude and of longitude."""

    waves: list[list[float]]

    def _map(self, place: np.ndarray) -> list[np.ndarray]:
        speeds = np.array(self.waves, np.float32).reshape(len(self.waves), place.shape[1])
        angles = place.astype(np.float32) @ speeds.T
        heights = np.arange(1, len(speeds) + 1, dtype=np.float32)[:, None] ** -0.5
        pairs = np.stack([np.sin(angles), np.cos(angles)], axis=2) * heights
        return [*pairs.transpose(1, 0, 2), *super()._map(place)]

    @property
    def _map_kinds(self) -> list[str]:
        return ["wave"] * 2 * len(self.waves) + super()._map_kinds
