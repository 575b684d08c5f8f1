"""Ridge regression with a free level for each period, which chooses its own penalties.

Each group of coefficients is taken to be drawn around zero with some variance. A group that
explains little gets a small variance and is shrunk hard, so a thin market is not overfitted. The
variances maximise the marginal likelihood: empirical Bayes, as in scikit-learn's ``BayesianRidge``
(Bishop 2006, Pattern Recognition and Machine Learning, equations 3.86 and 3.91 to 3.95).

The levels drop out when each sale is compared with its period's mean: the *within* estimator.
"""

from typing import Self

import numpy as np
from scipy import linalg, sparse

from hpi_teach.stats.design import Design, blocks
from hpi_teach.stats.robust import centred_within

USUAL_COEFFICIENT = 0.03  # in log price; the first guess at each group's size
USUAL_WEIGHT = 0.1  # that guess counts for this many coefficients
ROUNDS = 3  # of fitting, and then choosing the variances again


class Ridge:
    """`groups` numbers each column's group. `folds` are needed only for `without`.

    After `fit` it has ``coefficients``, and their ``penalties`` and ``prior_variances``.
    """

    def __init__(
        self,
        design: Design,
        groups: np.ndarray,
        periods: np.ndarray,
        weights: np.ndarray,
        folds: np.ndarray | int = 0,
    ) -> None:
        self.design, self.groups, self.periods = design, groups, periods
        self.weights, self.folds = weights, folds
        self.prior_variances = np.full(len(groups), USUAL_COEFFICIENT**2)
        self._grams = [self._gram(weights * (folds == n)) for n in range(np.max(folds) + 1)]
        self._total = sum(self._grams[1:], self._grams[0])

    def fit(self, target: np.ndarray) -> Self:
        """A second fit starts from the prior variances that the first one chose."""
        groups, priors, usual = self.groups, self.prior_variances, USUAL_COEFFICIENT**2
        gram = self._within(self._total)[0]
        centred = centred_within(target, self.weights, self.periods)
        cross, squares = self.design.moments(self.weights * centred), self.weights @ centred**2
        count = len(target) - int(np.count_nonzero(np.bincount(self.periods)))
        variance = max(squares / max(count, 1), 1e-14)
        # The least penalty covers the rounding of a gram matrix made from float32.
        least = 1e-5 * np.abs(np.diag(gram)) + 1e-6 * max(count, 1)
        for _ in range(ROUNDS):
            penalties = np.maximum(variance / priors, least)
            factor = linalg.cholesky(gram + np.diag(penalties), overwrite_a=True)
            root = linalg.lapack.dtrtri(factor, overwrite_c=True)[0]
            coefficients = root @ (cross @ root)
            # From 0 for a coefficient that is shrunk to nothing, to 1 for one that is left free.
            determined = 1 - penalties * np.einsum("ij,ij->i", root, root)
            left = squares - coefficients @ (cross + penalties * coefficients)
            variance = max(left / max(count - determined.sum(), 0.5), 1e-14)
            sizes = np.bincount(groups, coefficients**2) + USUAL_WEIGHT * usual
            priors = (sizes / (np.bincount(groups, determined) + USUAL_WEIGHT))[groups]
        self.coefficients, self.penalties, self.prior_variances = coefficients, penalties, priors
        self._target, self._root = target, root
        return self

    def without(self, fold: int) -> np.ndarray:
        """The coefficients from the other folds, under the same penalties."""
        weights = self.weights * (self.folds != fold)
        gram = self._within(self._total - sum(self._grams[fold : fold + 1]))[0]
        cross = self.design.moments(weights * centred_within(self._target, weights, self.periods))
        return linalg.cho_solve(linalg.cho_factor(gram + np.diag(self.penalties)), cross)

    def level_covariance(self, size: int) -> np.ndarray:
        """What errors in the coefficients add to the levels' covariance, if a sale's variance is 1.

        They reach a level as far as that period's homes differ from those of all periods. Of the
        `size` periods, the last may have no sales.
        """
        means = self._within(self._total)[1]
        spread = (
            means - np.average(means, 0, np.bincount(self.periods, self.weights))
        ) @ self._root
        return np.pad(spread @ spread.T, (0, size - len(spread)))

    def _gram(self, weights: np.ndarray) -> np.ndarray:
        """X'WX, where X is a dummy for each period and then the design. It is a sum over sales."""
        size, rows = self.periods.max() + 1, np.flatnonzero(weights)
        gram = np.zeros((size + self.design.width,) * 2)
        for some in (rows[block] for block in blocks(len(rows))):
            part = self.design.rows(some)
            of_periods = sparse.eye_array(size, format="csr")[self.periods[some]]
            part = Design(sparse.hstack([of_periods, part.dummies], "csr"), part.numbers)
            gram += part.weighted(weights[some]).gram()
        return gram

    def _within(self, gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gram matrix of the design less its means in each period, and those means."""
        size = len(gram) - self.design.width
        means = gram[:size, size:] / np.diag(gram)[:size, None].clip(1e-9)
        return gram[size:, size:] - gram[size:, :size] @ means, means
