"""`Design`: the columns of a regression, with its dummies stored sparsely.

A million sales by a thousand dummies would take 8 GB as an ordinary matrix. Least squares needs
only the products X'X and X'y, and those are small.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

BLOCK = 8_192  # sales that are worked on at once


def blocks(count: int, size: int = BLOCK) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


@dataclass(frozen=True)
class Design:
    """The matrix X = [dummies, numbers]."""

    dummies: sparse.csr_array
    numbers: np.ndarray

    @classmethod
    def from_codes(
        cls, codes: Sequence[np.ndarray], sizes: Sequence[int], numbers: np.ndarray
    ) -> "Design":
        """One dummy for each level of each array of codes, none left out."""
        rows, per_row = len(numbers), len(codes)
        starts = np.cumsum([0, *sizes], dtype=np.int32)
        columns = np.empty((rows, per_row), dtype=np.int32)
        for position, code in enumerate(codes):
            columns[:, position] = code + starts[position]
        row_starts = np.arange(rows + 1, dtype=np.int32) * per_row
        entries = (np.ones(columns.size), columns.ravel(), row_starts)
        return cls(sparse.csr_array(entries, shape=(rows, starts[-1])), numbers)

    @property
    def width(self) -> int:
        return self.dummies.shape[1] + self.numbers.shape[1]

    @property
    def codes(self) -> np.ndarray:
        """For a design made by `from_codes`: the columns in which each row has its ones."""
        return self.dummies.indices.reshape(len(self.numbers), -1)

    def weighted(self, weights: np.ndarray) -> "Design":
        """Scale each row by the root of its weight, which turns weighted least squares into OLS."""
        root = np.sqrt(weights)[:, None]
        dummies = self.dummies.astype(float)
        dummies.data *= np.repeat(root, np.diff(dummies.indptr))
        return Design(dummies, self.numbers * self._like(root))

    def rows(self, which: np.ndarray | slice) -> "Design":
        return Design(sparse.csr_array(self.dummies[which]), self.numbers[which])

    def cross(self, other: "Design", middle: sparse.sparray) -> np.ndarray:
        """X' middle Z, for another design Z."""
        dummies, numbers = middle @ other.dummies, middle @ other.numbers
        top = [(self.dummies.T @ dummies).toarray(), self.dummies.T @ numbers]
        return np.block([top, [self.numbers.T @ dummies, self.numbers.T @ numbers]])

    def gram(self) -> np.ndarray:
        """X'X."""
        by_dummy = self.dummies.T.tocsr()
        cross = by_dummy @ self.numbers  # in float64, because a level can sum very many rows
        top = [(by_dummy @ self.dummies).toarray(), cross]
        return np.block([top, [cross.T, self.numbers.T @ self.numbers]])

    def moments(self, values: np.ndarray) -> np.ndarray:
        """X'values."""
        return np.concatenate([self.dummies.T @ values, self.numbers.T @ self._like(values)])

    def predict(self, coefficients: np.ndarray) -> np.ndarray:
        """X coefficients."""
        split = self.dummies.shape[1]
        return self.dummies @ coefficients[:split] + self.numbers @ self._like(coefficients[split:])

    def _like(self, values: np.ndarray) -> np.ndarray:
        """The network's numbers are float32, and NumPy would copy them all to match a float64."""
        return values.astype(self.numbers.dtype, copy=False)
