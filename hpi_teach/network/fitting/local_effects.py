"""Step 3 goes on: give cells of like homes a random effect, where held-out residuals show one.

A cell's effect is a premium and a path of its own. Their variances are measured too, and tell a
home's interval how much local movement the network leaves unexplained.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from hpi_teach.network.fitting.sample import Sample
from hpi_teach.network.preparing.cells import CellEffects, cell_keys
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.stats.clusters import SHRINKAGE, best_cross, cross, left_out_means
from hpi_teach.stats.design import Design
from hpi_teach.stats.random_effects import fit_premiums_and_paths
from hpi_teach.stats.robust import winsorize

GRIDS = (1 / 160, 1 / 40, 1 / 10)  # the sides of squares on the map, in standard deviations
EXACT = 1e-4  # any other number must agree to within so many standard deviations
FEWEST_SALES = 3  # in a cell that is kept, so that a saved network gives no single price away
MOST_SEARCHED = 60_000  # sales
CLEAR = 2  # standard errors by which paths must help

Cross = list[tuple[int, float]]  # the column and the step of each feature that homes must share


def find_effects(
    sample: Sample, inputs: Inputs, residuals: np.ndarray
) -> tuple[tuple[CellEffects, ...], np.ndarray, np.ndarray]:
    """The effects of the finest label, of the features that make homes comparable, and of clusters.

    Also returns each sale's residual as if its home had been left out of its cells, and the
    variance of what those cells add.
    """
    homes = inputs.plain_design(sample.homes)
    places, others, finest = _parts(inputs)
    effects = []
    variances = np.zeros(len(sample))
    basis = inputs.cell_basis
    if finest:
        guesses = np.zeros(len(sample))
        for _ in range(3):  # a level that is far off looks wild at first, so the limits follow it
            tamed = guesses + winsorize(residuals - guesses, sample.markets)
            effect, guesses, variances = _fit(finest, homes, sample, basis, tamed)
        effects, residuals = [effect], residuals - guesses

    tamed = winsorize(residuals, sample.markets)
    if alike := _comparable(homes, places, others, tamed):
        with_paths = _paths_help(alike, homes, sample, basis, tamed)
        effect, guesses, doubts = _fit(
            alike, homes, sample, basis if with_paths else basis[:, :1], tamed
        )
        effects.append(effect)
        residuals = residuals - guesses
        variances = variances + doubts
    if alike and sample.shares.min() < 1:
        # What a cluster shares is noise to an index, but it is in the price of each of its homes.
        each = replace(sample, shares=np.ones(len(sample)))
        tamed = winsorize(residuals, sample.markets)
        effect, guesses, doubts = _fit(alike, homes, each, basis[:, :1], tamed, dated=True)
        effects.append(effect)
        residuals = residuals - guesses
        variances = variances + doubts
    return tuple(effects), residuals, variances


def _parts(inputs: Inputs) -> tuple[list[Cross], list[Cross], Cross]:
    """What says where a home is (grids, and the two finest labels); the rest; the finest label."""
    place = inputs.shapes.place
    first = len(inputs.level_counts)
    names = [*inputs.encoder.levels]
    finest_first = np.argsort(inputs.level_counts)[::-1][: len(names)]
    labels: list[Cross] = [[(int(column), 1)] for column in finest_first]
    grids = [[(first + column, side) for column in place] for side in GRIDS if place]
    numbers = [[(first + n, EXACT)] for n in range(len(inputs.shapes.limits)) if n not in place]
    finest = next((label for label in labels if names[label[0][0]] != inputs.by), [])
    return grids + labels[:2], labels[2:] + numbers, finest


def _comparable(
    homes: Design, places: list[Cross], others: list[Cross], residuals: np.ndarray
) -> Cross:
    """The features on which other sales must agree with a sale to predict its residual best."""
    parts = places + others
    homes = homes.rows(slice(MOST_SEARCHED))
    residuals = residuals[:MOST_SEARCHED]

    def gains(cells: np.ndarray) -> np.ndarray:
        return residuals**2 - (residuals - left_out_means(cells, residuals, SHRINKAGE)) ** 2

    columns = [cell_keys(homes, *zip(*part, strict=True)) for part in parts]
    chosen = best_cross(columns, gains, [[n] for n in range(len(places))] or [[]])
    return [feature for n in chosen for feature in parts[n]]


def _paths_help(
    alike: Cross, homes: Design, sample: Sample, basis: np.ndarray, residuals: np.ndarray
) -> bool:
    """In so small a cell one odd price can pass for a path, so the paths must prove themselves."""
    some = cell_keys(homes, *zip(*alike, strict=True)) % math.ceil(len(sample) / MOST_SEARCHED) == 0
    homes = homes.rows(some)
    sample = sample.rows(some)
    residuals = residuals[some]
    flat, moving = (_fit(alike, homes, sample, it, residuals)[1] for it in (basis[:, :1], basis))
    gains = sample.weights * ((residuals - flat) ** 2 - (residuals - moving) ** 2)
    return bool(gains.sum() > CLEAR * np.linalg.norm(np.bincount(sample.clusters, gains)))


def _fit(
    alike: Cross,
    homes: Design,
    sample: Sample,
    basis: np.ndarray,
    residuals: np.ndarray,
    dated: bool = False,
) -> tuple[CellEffects, np.ndarray, np.ndarray]:
    """The effects, what each sale's cell says without that home's sales, and the variance of that.

    `basis` has a row for each period: a 1 for the premium, then any cosines for the path.
    """
    columns, steps = map(np.array, zip(*alike, strict=True))
    keys = cell_keys(homes, columns, steps) + np.uint64(dated * sample.periods)
    keys, cells = np.unique(keys, return_inverse=True)
    counts, size = np.bincount(cells), basis.shape[1]
    kept = counts >= FEWEST_SALES
    totals = np.bincount(cells, sample.weights)
    within = residuals - (np.bincount(cells, sample.weights * residuals) / totals)[cells]
    noise = sample.weights @ within**2 / max(sample.shares @ (1 - 1 / counts[cells]), 1)
    weights = sample.weights / (noise + 1e-8)

    def by_period(values: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((values, (cells, sample.periods)), (len(keys), len(basis)))[kept]

    squares = (basis[:, :, None] * basis[:, None]).reshape(len(basis), -1)
    gram = (by_period(weights).astype(np.float32) @ squares.astype(np.float32)).reshape(
        -1, size, size
    )
    found = fit_premiums_and_paths(gram, by_period(weights * residuals) @ basis)
    effect = CellEffects(columns, steps, keys[kept], *found, dated)

    # A sale's pull on its own fitted value is its leverage. It tells what the fit would be without
    # the home's sales, with no refitting. They may make at most half of their cell's effect.
    added, variances = effect.at(homes, basis, sample.periods)
    pulls = weights * variances * kept[cells]
    home_in_cell = cross([cells, sample.addresses])
    pulls /= np.maximum(2 * np.bincount(home_in_cell, pulls), 1)[home_in_cell]
    leverage = np.bincount(home_in_cell, pulls)[home_in_cell]
    guesses = (added - np.bincount(home_in_cell, pulls * residuals)[home_in_cell]) / (1 - leverage)
    return effect, guesses, variances / (1 - leverage)
