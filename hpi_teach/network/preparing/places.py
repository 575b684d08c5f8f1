"""Turn a latitude and a longitude into columns, so that a weighted sum can draw a map.

Fourier features, here *waves*, cross the whole map in all directions, and suit the fine pattern of
prices. Normalised radial basis functions, here *patches*, each cover one neighbourhood, and suit
what happens in one district alone.
"""

import numpy as np

MOST_WAVES = 128
SALES_PER_WAVE = 100
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))  # turning by it never repeats a direction
PATCH_COUNTS = (16, 64)  # a coarse cover of the map and a fine one
SALES_PER_PATCH = 15


def learn_waves(place: np.ndarray, squeeze: np.ndarray) -> list[list[float]]:
    """Long waves first, then ever shorter ones for as long as there are sales to pin them down.

    Each is how fast it turns, in radians per degree of latitude and of longitude. `squeeze` is the
    length of a degree of each.
    """
    radius = np.median(np.hypot(*((place - np.median(place, axis=0)) * squeeze).T))
    number = np.arange(min(MOST_WAVES, 8 + len(place) // SALES_PER_WAVE) if radius else 0)
    directions = np.column_stack([np.cos(GOLDEN_ANGLE * number), np.sin(GOLDEN_ANGLE * number)])
    return (3 * np.sqrt(number + 0.5)[:, None] * directions * squeeze / radius).tolist()


def wave_columns(place: np.ndarray, waves: list[list[float]]) -> np.ndarray:
    """The sine and the cosine of each wave in turn. Short waves are lower, as hills are."""
    speeds = np.array(waves, np.float32).reshape(len(waves), place.shape[1])
    angles = place.astype(np.float32) @ speeds.T
    heights = np.arange(1, len(speeds) + 1, dtype=np.float32) ** -0.5
    columns = np.empty((len(place), 2 * len(speeds)), np.float32)
    columns[:, 0::2], columns[:, 1::2] = np.sin(angles), np.cos(angles)
    columns *= heights.repeat(2)
    return columns


def learn_patches(place: np.ndarray, squeeze: np.ndarray) -> list[list[list[float]]]:
    """Halve the sales along their longer side, again and again, as a k-d tree does.

    Returns the patches of each cover: a centre and a radius, each in latitude and longitude.
    """
    cells, covers = [place * squeeze], []
    while len(cells) < max(PATCH_COUNTS) and len(cells[-1]) >= 2 * SALES_PER_PATCH:
        in_order = [cell[np.argsort(cell[:, cell.std(axis=0).argmax()])] for cell in cells]
        cells = [half for cell in in_order for half in np.array_split(cell, 2)]
        if len(cells) in PATCH_COUNTS:
            centres = np.array([np.median(cell, axis=0) for cell in cells])
            radii = np.array([np.sqrt(cell.var(axis=0).sum()) for cell in cells])
            typical = np.median(radii) + 1e-6
            radii = radii.clip(typical / 4, 4 * typical)  # one address, or one wrong coordinate
            covers.append(np.hstack([centres / squeeze, radii[:, None] / squeeze]).tolist())
    return covers


def patch_columns(place: np.ndarray, cover: list[list[float]]) -> np.ndarray:
    """How far each home belongs to each patch. The shares add up to 1."""
    latitude, longitude, height, width = np.array(cover, np.float32).T[:, :, None]
    north, east = np.ascontiguousarray(place.T, np.float32)
    squares = ((north - latitude) / height) ** 2 + ((east - longitude) / width) ** 2
    # Cutting off the far patches spares the processor numbers so tiny that they slow it down.
    nearness = np.exp((squares.min(axis=0) - squares).clip(-30) / 2)
    return (nearness / nearness.sum(axis=0)).T
