"""Find the features that make homes comparable, by how well each cell's other sales predict a sale.

This comes after the smoother, so it changes prices and their ranges, but no index.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from hpi_teach.network.preparing.comparables import Comparables, cell_keys, mixed
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.preparing.regressors import WithinPeriods
from hpi_teach.stats.design import Design
from hpi_teach.stats.least_squares import robust_scale
from hpi_teach.stats.robust import WINSOR_LIMIT

GRIDS = (1 / 160, 1 / 40, 1 / 10)  # the sides of squares on the map, in standard deviations
EXACT = 1e-4  # any other number must agree to within so many standard deviations
FEWEST_SALES = 3  # in a cell that counts, so that a saved network gives no single price away
MOST_CROSSED = 5
MOST_SEARCHED = 100_000  # the newest sales
USUAL_PENALTY = 3  # in the search, a cell is shrunk as if it also held so many residuals of zero
LEAST_T = 5  # the gain must be so many standard errors

Part = tuple[tuple[int, float], ...]  # the column and step of a feature, or of both coordinates


@dataclass(frozen=True)
class LeftOut:
    """For each sale: what its comparables say without it, and that guess's relative variance."""

    guesses: np.ndarray
    variances: np.ndarray


def find_comparables(within: WithinPeriods, residuals: np.ndarray) -> tuple[Comparables, LeftOut]:
    regressors, weights = within.regressors, within.weights
    limit = WINSOR_LIMIT * robust_scale(residuals * np.sqrt(weights)) / np.sqrt(weights)
    residuals = residuals.clip(-limit, limit)
    inputs = regressors.inputs
    plain = replace(inputs.shapes, ramps=[], waves=[], covers=[])  # no cross needs those
    homes = replace(inputs, shapes=plain).design(regressors.encoded)
    cross = sum(_best_cross(inputs, homes, residuals, weights), ())
    if cross:
        keys, cells = np.unique(_keys(homes, cross), return_inverse=True)
        penalty = _penalty(cells, residuals, weights)
        left_out = _left_out(cells, residuals, weights, penalty)
        gains = weights * (residuals**2 - (residuals - left_out.guesses) ** 2)
        if gains.sum() > LEAST_T * np.linalg.norm(gains):
            kept = np.bincount(cells) >= FEWEST_SALES
            variances = 1 / (np.append(np.bincount(cells, weights)[kept], 0) + penalty)
            effects = np.append(np.bincount(cells, weights * residuals)[kept], 0) * variances
            columns, steps = map(np.array, zip(*cross, strict=True))
            return Comparables(columns, steps, keys[kept], effects, variances), left_out
    return Comparables(), LeftOut(0 * residuals, 0 * residuals)


def _best_cross(
    inputs: Inputs, homes: Design, residuals: np.ndarray, weights: np.ndarray
) -> list[Part]:
    """Forward selection. The network has fitted each feature alone, so it starts from pairs."""
    groups, others = _parts(inputs)
    newest = slice(-MOST_SEARCHED, None)
    keys = {part: _keys(homes, part)[newest] for part in groups + others}

    def loss(cross: list[Part]) -> float:
        crossed = reduce(mixed, (keys[part] for part in cross), np.zeros(1, np.uint64))
        cells = pd.factorize(crossed)[0]
        guesses = _left_out(cells, residuals[newest], weights[newest], USUAL_PENALTY).guesses
        return weights[newest] @ (residuals[newest] - guesses) ** 2

    best: list[Part] = []
    least, trials = np.inf, [[group, other] for group in groups for other in keys]
    while trials and min(losses := list(map(loss, trials))) < least:
        least, best = min(losses), list(dict.fromkeys(trials[np.argmin(losses)]))
        trials = [[*best, part] for part in keys if part not in best and len(best) < MOST_CROSSED]
    return best


def _parts(inputs: Inputs) -> tuple[list[Part], list[Part]]:
    """What says where a home is (the grids, and the two finest labels), and the other features."""
    place, first = inputs.shapes.place, len(inputs.level_counts)
    finest_first = np.argsort(inputs.level_counts)[::-1][: len(inputs.encoder.levels)]
    labels: list[Part] = [((int(column), 1),) for column in finest_first]
    grids = [tuple((first + column, side) for column in place) for side in GRIDS if place]
    numbers = [((first + n, EXACT),) for n in range(len(inputs.shapes.limits)) if n not in place]
    return grids + labels[:2], labels[2:] + numbers


def _keys(homes: Design, cross: Part) -> np.ndarray:
    columns, steps = map(np.array, zip(*cross, strict=True))
    return cell_keys(homes, columns, steps)


def _left_out(
    cells: np.ndarray, residuals: np.ndarray, weights: np.ndarray, penalty: float
) -> LeftOut:
    weights = _if_enough_others(cells, weights)
    variances = 1 / (np.bincount(cells, weights)[cells] - weights + penalty)
    weighted = weights * residuals
    return LeftOut((np.bincount(cells, weighted)[cells] - weighted) * variances, variances)


def _if_enough_others(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights * (np.bincount(cells) > FEWEST_SALES)[cells]


def _penalty(cells: np.ndarray, residuals: np.ndarray, weights: np.ndarray) -> float:
    """The variance within cells over that between them, by the method of moments."""
    has_others = _if_enough_others(cells, weights)
    others = _left_out(cells, residuals, weights, 1e-9).guesses
    between = has_others @ (residuals * others) / (has_others.sum() + 1e-9)
    within = np.mean(weights * (residuals**2 - between))
    return max(within / between, 0.01) if between > 0 else np.inf
