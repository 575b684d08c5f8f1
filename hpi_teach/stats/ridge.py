"""Ridge regression that chooses its own penalties.

Each group of coefficients is taken to be drawn around zero with some variance. A group that
explains little gets a small variance and is shrunk hard, so a thin market is not overfitted. The
variances maximise the marginal likelihood: empirical Bayes, as in scikit-learn's ``BayesianRidge``
(Bishop 2006, Pattern Recognition and Machine Learning, equations 3.86 and 3.91 to 3.95).
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

USUAL_WEIGHT = 0.1  # the usual size of a coefficient counts for this many coefficients


@dataclass(frozen=True)
class Moments:
    """All that least squares needs: X'WX, X'Wy, y'Wy, and the rows less any means taken out."""

    gram: np.ndarray
    cross: np.ndarray
    total: float
    count: float


@dataclass(frozen=True)
class Ridge:
    """A fit.

    Attributes
    ----------
    penalties, prior_variances : ndarray
        For each coefficient. A later fit may start from the variances.
    root : ndarray
        ``root @ root.T`` is the inverse of X'WX plus the penalties.
    variance : float
        Of the noise in a row of weight 1.
    """

    coefficients: np.ndarray
    penalties: np.ndarray
    prior_variances: np.ndarray
    root: np.ndarray
    variance: float

    def refit(self, moments: Moments) -> np.ndarray:
        """The coefficients for other rows, under the same penalties."""
        factor = linalg.cho_factor(moments.gram + np.diag(self.penalties), check_finite=False)
        return linalg.cho_solve(factor, moments.cross, check_finite=False)

    def covariance(self, combinations: np.ndarray) -> np.ndarray:
        """The posterior covariance of ``combinations @ coefficients``."""
        spread = combinations @ self.root
        return self.variance * spread @ spread.T


def fit_ridge(
    moments: Moments, groups: np.ndarray, usual: float, rounds: int, start: np.ndarray | None = None
) -> Ridge:
    """`groups` numbers each column's group, and `usual` is the expected size of a coefficient."""
    gram, cross = moments.gram, moments.cross
    priors = np.full(len(groups), usual**2) if start is None else start
    variance = max(moments.total / max(moments.count, 1), 1e-14)
    # The least penalty covers the rounding of a gram matrix made from float32, which grows with it.
    least = 1e-5 * np.abs(np.diag(gram)) + 1e-6 * max(moments.count, 1)
    for _ in range(rounds):
        penalties = np.maximum(variance / priors, least)
        factor = linalg.cholesky(gram + np.diag(penalties), overwrite_a=True, check_finite=False)
        root = linalg.lapack.dtrtri(factor, overwrite_c=True)[0]
        coefficients = root @ (cross @ root)
        # From 0 for a coefficient that is shrunk to nothing, to 1 for one that is left free.
        determined = 1 - penalties * np.einsum("ij,ij->i", root, root)
        left = moments.total - coefficients @ (cross + penalties * coefficients)
        variance = max(left / max(moments.count - determined.sum(), 0.5), 1e-14)
        squares = np.bincount(groups, coefficients**2) + USUAL_WEIGHT * usual**2
        priors = (squares / (np.bincount(groups, determined) + USUAL_WEIGHT))[groups]
    return Ridge(coefficients, penalties, priors, root, variance)
