"""Turn a latitude and a longitude into columns, so that a weighted sum can draw a map.

They are normalised radial basis functions, here *patches*. Each covers one neighbourhood.
"""

import numpy as np

COARSE, FINEST = 16, 256  # patches in the two covers of the map
SALES_PER_PATCH = 15


def learn_patches(place: np.ndarray, squeeze: np.ndarray) -> list[list[list[float]]]:
    """Halve the sales along their longer side, again and again, as a k-d tree does.

    Returns a coarse cover of the map and the finest, as far as the sales allow. A patch is a centre
    and a radius, each in latitude and longitude. `squeeze` is the length of a degree of each.
    """
    cells = [place * squeeze]
    covers: list[list[np.ndarray]] = []
    while len(cells) < FINEST and len(cells[-1]) >= 2 * SALES_PER_PATCH:
        in_order = [cell[np.argsort(cell[:, cell.std(axis=0).argmax()])] for cell in cells]
        cells = [half for cell in in_order for half in np.array_split(cell, 2)]
        covers = [covers[0], cells] if len(cells) > COARSE else [cells]
    return [_patches(cover, squeeze) for cover in covers]


def _patches(cells: list[np.ndarray], squeeze: np.ndarray) -> list[list[float]]:
    centres = np.array([np.median(cell, axis=0) for cell in cells])
    radii = np.array([np.sqrt(cell.var(axis=0).sum()) for cell in cells])
    typical = np.median(radii) + 1e-6
    radii = radii.clip(typical / 4, 4 * typical)  # one address, or one wrong coordinate
    return np.hstack([centres / squeeze, radii[:, None] / squeeze]).tolist()


def patch_columns(place: np.ndarray, cover: list[list[float]]) -> np.ndarray:
    """How far each home belongs to each patch. The shares add up to 1."""
    latitude, longitude, height, width = np.array(cover, np.float32).T.copy()
    north, east = place.T.astype(np.float32)[:, :, None]
    squares = ((north - latitude) / height) ** 2 + ((east - longitude) / width) ** 2
    # Cutting off the far patches spares the processor numbers so tiny that they slow it down.
    nearness = np.exp((squares.min(axis=1, keepdims=True) - squares).clip(-30) / 2)
    return nearness / nearness.sum(axis=1, keepdims=True)
