"""Where the errors of an estimate come from, so that two estimates can tell which they share.

`Sources` maps each source to a matrix of loadings: a row for each period, and a column for each of
the source's own errors. Under a plain name those are independent, with variance 1, and different
names share nothing. Two `RowErrors` share the rows that are in both their tables.
"""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from hpi_teach.stats.design import Design

Sources: TypeAlias = Mapping[Hashable, np.ndarray]


@dataclass(frozen=True, eq=False)
class RowErrors:
    """The errors X'e of the sums behind a regression, where e has one for each row of a `table`.

    `noise` is each row's standard deviation, with the sign of its residual, so that the product
    of two fits' noises estimates their covariance. Errors of different `kinds` are not compared.
    """

    table: pd.DataFrame
    design: Design
    noise: np.ndarray
    kind: str = "sales"

    @cached_property
    def covariance(self) -> np.ndarray:
        return self.design.weighted(self.noise**2).gram()

    def covariance_with(self, other: "RowErrors") -> np.ndarray:
        own, theirs = shared_rows(self.table, other.table)
        products = sparse.diags_array(self.noise[own] * other.noise[theirs])
        return self.design.rows(own).cross(other.design.rows(theirs), products)


def shared_rows(one: pd.DataFrame, other: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The positions, in each table, of the rows that agree in every column that both have.

    >>> shared_rows(pd.DataFrame({"price": [5, 7, 7]}), pd.DataFrame({"price": [7.0, 9.0]}))
    (array([1]), array([0]))
    """
    if one is other:
        return np.arange(len(one)), np.arange(len(one))
    names = one.columns.drop_duplicates(keep=False).intersection(
        other.columns.drop_duplicates(keep=False)
    )
    tables = pd.concat([one[names], other[names]], ignore_index=True)
    keys = pd.util.hash_pandas_object(tables, index=False)
    # The second copy of a row in one table is the second copy in the other.
    copies = keys.groupby([keys, keys.index < len(one)]).cumcount().to_numpy(np.uint64)
    own, theirs = np.split(keys.to_numpy() + copies, [len(one)])
    return np.intersect1d(own, theirs, assume_unique=True, return_indices=True)[1:]


def covariance_between(one: Sources, other: Sources) -> np.ndarray | None:
    """Cov(a, b) of two estimates with these sources, or None if they cannot be compared."""
    parts = []
    for first, left in one.items():
        for second, right in other.items():
            if isinstance(first, RowErrors) and isinstance(second, RowErrors):
                if first.kind == second.kind:
                    parts.append(left @ first.covariance_with(second) @ right.T)
            elif first == second:
                parts.append(left @ right.T)
    return np.sum(parts, axis=0) if parts else None


def named_covariance(sources: Sources) -> np.ndarray:
    """The part of an estimate's covariance that comes from sources with a plain name."""
    named = (it for source, it in sources.items() if not isinstance(source, RowErrors))
    return np.asarray(sum(it @ it.T for it in map(np.nan_to_num, named)))


def combined(terms: Iterable[tuple[np.ndarray, Sources]]) -> Sources:
    """The sources of a sum of estimates, each multiplied by a matrix."""
    total: dict[Hashable, np.ndarray] = {}
    for matrix, sources in terms:
        for source, loadings in sources.items():
            total[source] = total.get(source, 0) + matrix @ np.nan_to_num(loadings)
    return total
