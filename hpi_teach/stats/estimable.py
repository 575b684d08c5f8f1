"""Least squares on a part of the sales, where some coefficients cannot be estimated.

A district may have no sale in one month. That month's regression still prices the homes of the
other districts: x'b is *estimable* whenever x is a combination of the rows that were fitted.
"""

import numpy as np
from scipy import linalg, sparse

from hpi_teach.stats.design import Design
from hpi_teach.stats.least_squares import independent_columns


class NormalEquations:
    """X'X b = X'y, solved by a Cholesky factorisation with pivoting.

    Attributes
    ----------
    null_vector : ndarray
        A random z with X z = 0. For any x, x'b is estimable if x'z is zero too.

    Examples
    --------
    >>> design = Design.from_codes([np.array([0, 0, 2])], [3], np.empty((3, 0)))
    >>> model = NormalEquations(design)
    >>> model.coefficients(np.array([1.0, 3.0, 7.0])).round(6), is_zero(model.null_vector)
    (array([2., 0., 7.]), array([ True, False,  True]))
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        dummies = design.dummies.shape[1]
        present = np.unique(design.dummies.indices)
        columns = np.concatenate([present, np.arange(dummies, design.width)])
        gram = Design(sparse.csr_array(design.dummies[:, present]), design.numbers).gram()
        lengths = np.sqrt(np.diag(gram))
        scale = 1 / np.where(lengths > 0, lengths, 1)
        kept, root = independent_columns(gram * scale * scale[:, None])
        self._root = np.asfortranarray(root)
        self._columns, self._scale = columns[kept], scale[kept]

        random = np.random.default_rng(0).uniform(1, 2, design.width)
        random[columns] *= scale
        random[self._columns] = 0
        self.null_vector = random - self.coefficients(design.predict(random))

    def solve(self, right: np.ndarray) -> np.ndarray:
        """A solution v of X'X v = right, for a vector or for each row of a matrix."""
        scaled = (right[..., self._columns] * self._scale).T
        solution = np.zeros(right.shape)
        solved = linalg.cho_solve((self._root, False), scaled, check_finite=False)
        solution[..., self._columns] = solved.T * self._scale
        return solution

    def coefficients(self, target: np.ndarray) -> np.ndarray:
        return self.solve(self.design.moments(target))


def is_zero(products: np.ndarray) -> np.ndarray:
    """Whether each product with a `null_vector` is zero but for rounding."""
    return np.abs(products) < 1e-7
