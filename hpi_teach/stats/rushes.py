"""A *rush*: one kind of home sells far more often in one period than in those nearby.

It may be a launch, or a block sold off cheaply to its tenants. Either way its sales have one cause,
and so one error. A rush can rule its period's mean and median, and then no test on residuals finds
it. Counts do. Notes and docs call it a batch, which in code means a step of training.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

from hpi_teach.stats.clusters import cross

RATIO = 3  # times the kind's usual sales
NEARBY = np.array([-4, -3, -2, -1, 1, 2, 3, 4])  # periods; four quarters reach the same season
CLEAR = 5  # standard errors; fewer would be chance, because many kinds and periods are tried


class Rushes(NamedTuple):
    """A code for each sale's rush, or -1. For each rush, a mask of its kind's sales at any time."""

    codes: np.ndarray
    kinds: list[np.ndarray]

    @property
    def votes(self) -> np.ndarray:
        """Weights under which each rush counts as one sale."""
        return np.where(self.codes < 0, 1, 1 / np.bincount(self.codes + 1)[self.codes + 1])


def find_rushes(periods: np.ndarray, columns: Sequence[np.ndarray]) -> Rushes:
    """A kind is the homes that agree on one of the `columns`, or on all.

    >>> estates = np.append(np.arange(200) % 10, [3] * 30)
    >>> periods = np.append(np.arange(200) // 10, [7] * 30)
    >>> int(np.sum(find_rushes(periods, [estates]).codes >= 0))
    31
    """
    ways = [pd.factorize(column)[0] for column in columns]
    ways.append(cross([0 * periods, *ways]))
    found = [(*rush, kinds) for kinds in ways for rush in _clear_rushes(periods, kinds)]

    codes, taken = np.full(len(periods), -1), list[np.ndarray]()
    for _, kind, period, kinds in sorted(found, key=lambda it: -it[0]):
        in_rush = (kinds == kind) & (periods == period)
        if np.mean(codes[in_rush] < 0) > 1 / 2:  # or it is a clearer rush, seen by another column
            codes[in_rush & (codes < 0)] = len(taken)
            taken.append(kinds == kind)
    return Rushes(codes, taken)


def _clear_rushes(periods: np.ndarray, kinds: np.ndarray) -> list[tuple[float, int, int]]:
    """Each one's size in standard errors, its kind and its period."""
    sales = sparse.csr_array((np.ones(len(kinds)), (kinds, periods)))
    totals, cells = sales.sum(axis=0), sales.tocoo()
    # A small rush is no matter: the error that it shares is less than the other sales' own errors.
    # And a kind that makes most of the market is as busy as the market is.
    is_large = (cells.data**2 >= totals[cells.col]) & (cells.data > RATIO)
    is_minor = 2 * (sales.sum(axis=1)[cells.row] - cells.data) < len(kinds) - totals[cells.col]
    kind, period, count = (it[is_large & is_minor] for it in (cells.row, cells.col, cells.data))
    if not len(kind):
        return []

    # Each nearby period says what is usual, and more if the other kinds have since got busier.
    # Beyond either end of the sales, the nearest other period stands in.
    nearby = (period[:, None] + NEARBY).clip(0, len(totals) - 1)
    nearby -= np.sign(NEARBY) * (nearby == period[:, None])
    own = sales[kind[:, None], nearby].toarray()
    busier = (totals[period] - count)[:, None] / (totals[nearby] - own + 1)
    usual = np.sort((own + 1) * busier.clip(1))[:, -2]  # a rush may spill into one of them
    scores = np.sqrt(2 * special.kl_div(count, usual))  # a Poisson count's deviance residual
    is_rush = (count > RATIO * usual) & (scores > CLEAR)
    scores *= count < totals[period]  # a narrower kind would leave some sales to compare it with
    return list(zip(scores[is_rush], kind[is_rush], period[is_rush], strict=True))
