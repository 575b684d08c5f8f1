"""The third term of the linear start: exposures that are linear in a home's traits (lesson 13)."""

from dataclasses import dataclass

import numpy as np

from hpi_teach.network.fitting.bends import Bends
from hpi_teach.network.preparing.regressors import WithinPeriods
from hpi_teach.network.settings import MOVEMENTS, SIGMOIDS
from hpi_teach.stats.low_rank import COSINES, cosines, fit_low_rank
from hpi_teach.stats.ridge import Moments, Ridge

MOST_SPANS = 42  # of time, for finding the movements
MOST_EXPOSED_LEVELS = 150  # the commonest levels get an exposure of their own
MOST_EXPOSED_RAMPS = 100  # those of the first dozen numbers; more would cost much time
FOLDS = 64  # in each block of sales


@dataclass(frozen=True)
class Exposures:
    """With the regressors x, a home's exposures are ``x @ traits @ slopes``, bent and centred.

    Attributes
    ----------
    traits : ndarray
        Makes the columns that exposures may depend on: quality, numbers, ramps, patches, levels.
    centres : ndarray
        Their mean in each local market.
    slopes : ndarray
        A column for each movement that the sales showed. There may be none.
    covariance : ndarray
        Of the slopes, one movement after another.
    """

    traits: np.ndarray
    centres: np.ndarray
    slopes: np.ndarray
    covariance: np.ndarray


def find_movements(
    within: WithinPeriods, residuals: np.ndarray, quality: np.ndarray
) -> tuple[Exposures, Bends, np.ndarray]:
    """Exposures, their bends, and a column for each movement that `residuals` clearly show."""
    regressors, inputs = within.regressors, within.regressors.inputs
    ones, size = np.ones(len(regressors)), len(inputs.periods)
    means = regressors.means(regressors.markets, inputs.market_count, ones)
    traits, groups = _traits(within, quality, np.bincount(regressors.markets) @ means)
    centres = means @ traits

    span_of_period = np.arange(size) * min(size, MOST_SPANS) // size
    spans = _moments_by_span(within, residuals, traits, centres, span_of_period)
    curves = cosines((np.arange(size) + 0.5) / size, min(COSINES, size - 1))
    by_span = np.array([curves[span_of_period == span].mean(axis=0) for span in range(len(spans))])
    mean = np.average(curves, 0, within.period_weights)  # which is part of quality

    shapes, ridge = fit_low_rank(spans, by_span - mean, groups, MOVEMENTS)
    if ridge is None:
        exposures = Exposures(traits, centres, np.empty((len(groups), 0)), np.empty((0, 0)))
        return exposures, Bends(*np.empty((3, 0, SIGMOIDS))), curves @ shapes
    slopes = ridge.coefficients.reshape(-1, len(groups)).T
    exposures = Exposures(traits, centres, slopes, ridge.covariance(np.eye(slopes.size)))
    at_sales = ((curves - mean) @ shapes)[regressors.periods]
    held_out = _held_out(within, exposures, ridge, at_sales, residuals)
    return exposures, Bends.learn(within, held_out, at_sales, residuals), curves @ shapes


def _held_out(
    within: WithinPeriods,
    exposures: Exposures,
    ridge: Ridge,
    movement: np.ndarray,
    target: np.ndarray,
) -> np.ndarray:
    """Each sale's exposures, less what its own fold added to the slopes: a one-step jackknife."""
    regressors = within.regressors
    found = regressors.times(exposures.traits @ exposures.slopes)
    missed = within.centred(target - np.sum(regressors.centred(found) * movement, axis=1))
    scores = (within.weights * missed)[:, None] * movement
    for rows, design in regressors.blocks():
        values = design.predict(exposures.traits) - exposures.centres[regressors.markets[rows]]
        for fold in (slice(first, None, FOLDS) for first in range(FOLDS)):
            added = ridge.solve((scores[rows][fold].T @ values[fold]).ravel())
            found[rows][fold] -= values[fold] @ added.reshape(-1, values.shape[1]).T
    return found


def _traits(
    within: WithinPeriods, quality: np.ndarray, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The matrix that turns regressors into traits, and the group of each trait.

    Cheap and dear homes often move apart, so two traits say how dear a home is: its quality, and
    the broad part of that which the plainer traits explain.
    """
    inputs, gram = within.regressors.inputs, within.gram
    kinds, levels = inputs.kinds, sum(inputs.level_counts)
    common = np.sort(np.argsort(-totals[:levels], kind="stable")[:MOST_EXPOSED_LEVELS])
    plain = np.concatenate([common, np.flatnonzero(kinds == "number")])
    ramps = np.flatnonzero(kinds == "ramp")[:MOST_EXPOSED_RAMPS]
    chosen = np.concatenate([plain, ramps, np.flatnonzero(np.char.startswith(kinds, "patch"))])
    traits = np.zeros((len(kinds), 2 + len(chosen)))
    traits[:, 0] = quality / (within.regressors.times(quality).std() + 1e-3)
    traits[plain, 1] = np.linalg.lstsq(
        gram[np.ix_(plain, plain)], gram[plain] @ traits[:, 0], 1e-6
    )[0]
    traits[chosen, 2 + np.arange(len(chosen))] = 1
    return traits, np.unique(["quality", "quality", *kinds[chosen]], return_inverse=True)[1]


def _moments_by_span(
    within: WithinPeriods,
    residuals: np.ndarray,
    traits: np.ndarray,
    centres: np.ndarray,
    span_of_period: np.ndarray,
) -> list[Moments]:
    """The moments of the traits and the residuals in each span of time, about their means."""
    regressors = within.regressors
    sums = np.zeros((span_of_period[-1] + 1, traits.shape[1] + 2, traits.shape[1] + 2))
    span = span_of_period[regressors.periods]
    for rows, design in regressors.blocks():
        values = design.predict(traits) - centres[regressors.markets[rows]]
        values = np.column_stack([values, residuals[rows], np.ones(len(values))])
        values *= np.sqrt(within.weights[rows, None])
        for one in np.unique(span[rows]):
            part = values[span[rows] == one]
            sums[one] += part.T @ part
    sums -= sums[:, :, -1:] * sums[:, -1:] / (sums[:, -1:, -1:] + 1e-12)
    counts = np.bincount(span, minlength=len(sums))
    return [
        Moments(s[:-2, :-2], s[:-2, -2], s[-2, -2], max(count - 1, 0))
        for s, count in zip(sums, counts, strict=True)
    ]
