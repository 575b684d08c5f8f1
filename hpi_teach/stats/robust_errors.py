"""How far a regression's coefficients may be off when its assumptions do not hold."""

import numpy as np
from scipy import optimize, special

from hpi_teach.stats.least_squares import Regression

_POOLING = 10  # a group with this many rows leans half on its own residuals, half on all
_KNOTS = [0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99]  # quantiles
_WAVES = 6  # cosines of time


def row_variances(fit: Regression, groups: np.ndarray) -> np.ndarray:
    """Each scaled row's squared residual, over one less its leverage (HC2). NaN if none is left.

    The leverage is that from the dummy of its group, and the other columns count as in HC1. A
    group's only row has no residual at all, so where leverage is high a pooled variance takes over.
    """
    weights = np.broadcast_to(fit.solver.root_weights**2, fit.noise.shape)
    leverage = weights / np.bincount(groups, weights)[groups]
    squares = fit.noise**2 * np.sum(1 - leverage) / fit.degrees_of_freedom
    if not np.isfinite(squares).all():
        return np.full(len(squares), np.nan)
    # A scaled row's variance is constant under precision weights, and grows with sampling weights.
    terms = np.column_stack([np.ones(len(weights)), weights / weights.mean()])
    pooled = terms @ optimize.nnls(terms * (1 - leverage)[:, None], squares)[0]
    return (squares + _POOLING * leverage * pooled) / (1 + (_POOLING - 1) * leverage)


def curvature(
    fit: Regression, score: np.ndarray, groups: np.ndarray, changing_slope: bool = False
) -> np.ndarray:
    """What the fit misses in each row because the target is a curve in `score`, and not a line.

    As in Ramsey's RESET test, functions of the fitted score are added to the regression. By the
    formula for omitted variables, regressing the curve on the design gives the coefficients' bias.
    The curve is zero unless the score differs between `groups` by more than sampling, which the
    residuals already count. With `changing_slope` the groups are periods, and the slope on the
    score may also change slowly with them.
    """
    solver = fit.solver
    if not (fit.degrees_of_freedom > 20 * len(_KNOTS) and _differs(score, groups)):
        return np.zeros(len(score))
    knots = np.unique(np.quantile(score, _KNOTS))
    terms = np.maximum(score - knots[:, None], 0)
    if changing_slope:
        time = (groups + 0.5) / (groups.max() + 1)
        waves = np.cos(np.pi * np.outer(np.arange(1, min(_WAVES, groups.max()) + 1), time))
        terms = np.vstack([terms, (score - score.mean()) * waves])
    scaled = (term * solver.root_weights for term in terms)
    rest = np.array([term - solver.predict(solver.coefficients(term)) for term in scaled])
    ridge = 1e-6 * np.mean(solver.root_weights**2) * np.eye(len(terms))
    return np.linalg.solve(rest @ rest.T + ridge, rest @ fit.noise) @ terms


def _differs(values: np.ndarray, groups: np.ndarray) -> bool:
    """One-way analysis of variance: whether the groups' means differ, at the 1% level."""
    counts = np.bincount(groups)
    between = np.sum(np.bincount(groups, values - values.mean()) ** 2 / counts.clip(1))
    return bool(between > values.var() * special.chdtri(np.count_nonzero(counts) - 1, 0.01))
