"""The end of step 3: give cells of like homes a random effect, where held-out residuals show one.

A cell's effect is a premium and a path of its own. Their variances are measured too, and tell a
home's interval how much local movement the network leaves unexplained.
"""

import numpy as np
from scipy import sparse

from hpi_teach.network.fitting.sample import Sample
from hpi_teach.network.preparing.cells import CellEffects, cell_keys
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.stats.clusters import SHRINKAGE, best_cross, left_out_means
from hpi_teach.stats.design import Design
from hpi_teach.stats.random_effects import fit_random_effects
from hpi_teach.stats.robust import winsorize

GRIDS = (1 / 160, 1 / 40, 1 / 10)  # the sides of squares on the map, in standard deviations
EXACT = 1e-4  # any other number must agree to within so many standard deviations
FEWEST_SALES = 3  # in a cell that is kept, so that a saved network gives no single price away
MOST_SEARCHED = 100_000  # sales

Cross = list[tuple[int, float]]  # the column and the step of each feature that homes must share


def find_effects(
    sample: Sample, inputs: Inputs, residuals: np.ndarray
) -> tuple[tuple[CellEffects, ...], np.ndarray, np.ndarray]:
    """The effects of the finest label, then those of the features that make homes comparable.

    Also returns each sale's residual as if it had been left out of its cells, and the variance of
    what those cells add.
    """
    homes = inputs.plain_design(sample.homes)
    places, others, finest = _parts(inputs)
    basis, effects, variances = inputs.cell_basis, [], np.zeros(len(sample))
    for is_label in (True, False):
        tamed = winsorize(residuals, sample.markets, None)
        cross = finest if is_label else _comparable(homes, places, others, tamed)
        if cross:
            effect = _fit(cross, homes, sample, basis, tamed)
            added, variance = effect.at(homes, basis[sample.periods])
            # The leverage says how far a sale pulled its own cell. It has none in an unkept one.
            noise = np.average(tamed**2 * sample.precisions, weights=sample.shares) + 1e-14
            leverage = sample.weights * variance / noise * (effect.cells(homes) < len(effect.keys))
            leverage = leverage.clip(0, 1 / 2)
            residuals = residuals - (added - leverage * tamed) / (1 - leverage)
            variances += variance / (1 - leverage)
            effects.append(effect)
    return tuple(effects), residuals, variances


def _parts(inputs: Inputs) -> tuple[list[Cross], list[Cross], Cross]:
    """What says where a home is (grids, and the two finest labels); the rest; the finest label."""
    place, first, names = inputs.shapes.place, len(inputs.level_counts), [*inputs.encoder.levels]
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
    parts, homes = places + others, homes.rows(slice(MOST_SEARCHED))
    residuals = residuals[:MOST_SEARCHED]

    def gains(cells: np.ndarray) -> np.ndarray:
        return residuals**2 - (residuals - left_out_means(cells, residuals, SHRINKAGE)) ** 2

    columns = [cell_keys(homes, *zip(*part, strict=True)) for part in parts]
    chosen = best_cross(columns, gains, [[n] for n in range(len(places))] or [[]])
    return [feature for n in chosen for feature in parts[n]]


def _fit(
    cross: Cross, homes: Design, sample: Sample, basis: np.ndarray, residuals: np.ndarray
) -> CellEffects:
    """`basis` has a row for each period: a 1, then its cosines."""
    columns, steps = map(np.array, zip(*cross, strict=True))
    keys, cells = np.unique(cell_keys(homes, columns, steps), return_inverse=True)
    kept, size = np.bincount(cells) >= FEWEST_SALES, basis.shape[1]

    def by_period(values: np.ndarray) -> sparse.csr_array:
        shape = len(keys), len(basis)
        return sparse.csr_array((values, (cells, sample.periods)), shape)[kept]

    # The noise is the variance within cells, and the premium is the first coefficient.
    weights = sample.weights
    within = (
        residuals - (np.bincount(cells, weights * residuals) / np.bincount(cells, weights))[cells]
    )
    spare = sample.shares @ (1 - 1 / np.bincount(cells)[cells])
    weights = weights / (weights @ within**2 / max(spare, 1) + 1e-8)
    squares = (basis[:, :, None] * basis[:, None]).reshape(len(basis), -1)
    gram = (by_period(weights) @ squares).reshape(-1, size, size)
    crosses = by_period(weights * residuals) @ basis
    # A path is measured from the cell's own mean date, which makes it independent of the premium.
    centring = np.tile(np.eye(size), (len(gram), 1, 1))
    centring[:, 0, 1:] = -gram[:, 0, 1:] / gram[:, 0, :1]
    gram = centring.transpose(0, 2, 1) @ gram @ centring
    crosses = np.einsum("cij,ci->cj", centring, crosses)

    means, covariances = np.zeros((len(gram) + 1, size)), np.zeros((len(gram) + 1, size, size))
    for part in (slice(1), slice(1, size)) if len(gram) else ():
        means[:, part], covariances[:, part, part] = fit_random_effects(
            gram[:, part, part], crosses[:, part]
        )
    means[:-1] = np.einsum("cij,cj->ci", centring, means[:-1])
    covariances[:-1] = centring @ covariances[:-1] @ centring.transpose(0, 2, 1)
    return CellEffects(columns, steps, keys[kept], means, covariances.astype(np.float32))
