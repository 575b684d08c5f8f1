"""Least squares and Huber regression for many rows, through the normal equations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import linalg, optimize, special

from hpi_teach.stats.design import Design

ESTIMATORS = ("ols", "robust", "weighted")
EXACT = 1e-9  # a share of variance this small is rounding error
HUBER_LIMIT = 1.345  # robust standard deviations; keeps 95% of OLS's precision on normal noise


@dataclass(frozen=True)
class LeastSquares:
    """Some columns of a design, ready for any target. Rows are scaled by `root_weights`."""

    design: Design
    columns: np.ndarray
    root_weights: np.ndarray | float
    root: np.ndarray  # of X'X, by Cholesky

    def coefficients(self, target: np.ndarray) -> np.ndarray:
        """(X'X)⁻¹ X'y, for a target whose rows are scaled too."""
        moments = self.design.moments(target)[self.columns]
        return linalg.cho_solve((self.root, False), moments, check_finite=False)

    def predict(self, coefficients: np.ndarray) -> np.ndarray:
        every = np.zeros(self.design.width)
        every[self.columns] = coefficients
        return self.design.predict(every)

    @cached_property
    def inverse(self) -> np.ndarray:
        """(X'X)⁻¹."""
        upper = np.triu(linalg.lapack.dpotri(self.root)[0])
        return upper + np.triu(upper, 1).T


@dataclass(frozen=True)
class Regression:
    """A fit. `noise` is what standard errors are made from: for least squares, the `residuals`."""

    solver: LeastSquares
    coefficients: np.ndarray
    residuals: np.ndarray
    noise: np.ndarray

    @property
    def degrees_of_freedom(self) -> float:
        return len(self.residuals) - len(self.coefficients) or np.nan

    @property
    def covariance(self) -> np.ndarray:
        """The classical s² (X'X)⁻¹, which takes every scaled row to be equally noisy."""
        return self.solver.inverse * (self.noise @ self.noise / self.degrees_of_freedom)

    def table(self, estimates: np.ndarray, variances: np.ndarray, names: list[str]) -> pd.DataFrame:
        """The t tests and 90% intervals of estimates that come from this fit."""
        errors = np.sqrt(variances.clip(1e-200))
        margins = special.stdtrit(self.degrees_of_freedom, 0.95) * errors
        columns = {
            "coefficient": estimates,
            "std_error": errors,
            "t": estimates / errors,
            "p_value": 2 * special.stdtr(self.degrees_of_freedom, -np.abs(estimates / errors)),
            "lower": estimates - margins,
            "upper": estimates + margins,
        }
        return pd.DataFrame(columns, pd.Index(names, name="term"))


def robust_scale(residuals: np.ndarray) -> float:
    """A standard deviation that a few wild residuals cannot inflate."""
    return float(np.median(np.abs(residuals))) / 0.6744897501960817


def independent_columns(correlations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A largest set of columns of which none is a blend of the others, and their Cholesky root."""
    if not (np.diag(correlations) > EXACT).any():
        return np.array([], dtype=int), np.empty((0, 0))
    root, pivots, rank, _ = linalg.lapack.dpstrf(correlations, tol=EXACT)
    return pivots[:rank] - 1, root[:rank, :rank]


def regress(
    design: Design,
    target: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray | None = None,
    robust: bool = False,
    gram: np.ndarray | None = None,
) -> Regression:
    """Regress `target` on some columns of a design. Pass its `gram` if you have it already."""
    root_weights = 1.0 if weights is None else np.sqrt(weights)
    if weights is not None:
        design = design.weighted(weights)
        target = target * root_weights
        gram = None
    gram = design.gram() if gram is None else gram
    solver = LeastSquares(
        design, columns, root_weights, linalg.cholesky(gram[np.ix_(columns, columns)])
    )
    coefficients = solver.coefficients(target)
    residuals = target - solver.predict(coefficients)
    for _ in range(500 if robust else 0):
        step = solver.coefficients(_clipped(residuals))
        change = solver.predict(step)
        coefficients = coefficients + step
        residuals = residuals - change
        if np.abs(change).max() < 1e-10:
            break
    noise = _huber_noise(residuals, len(columns)) if robust else residuals
    return Regression(solver, coefficients, residuals, noise)


def _clipped(residuals: np.ndarray) -> np.ndarray:
    """Huber's idea: a residual beyond the limit pulls no harder than one at the limit."""
    limit = HUBER_LIMIT * robust_scale(residuals)
    return np.clip(residuals, -limit, limit) if limit > 1e-12 else residuals


def _huber_noise(residuals: np.ndarray, columns: int) -> np.ndarray:
    """Residuals for which the OLS formula gives Huber's standard errors (statsmodels' "H1")."""
    clipped = _clipped(residuals)
    inside = np.mean(clipped == residuals)
    return clipped / inside * (1 + columns / len(residuals) * (1 - inside) / inside)


def nonnegative_slopes(columns: list[np.ndarray], y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted least squares without an intercept, and with no slope below 0."""
    roots = np.sqrt(weights)
    return optimize.nnls(np.column_stack(columns) * roots[:, None], y * roots)[0]
