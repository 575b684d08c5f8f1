"""Plots of land that a register describes by the house that stands on them today.

Many registers give each past sale the home's present features. A sale before the year built was
then of a plot, or of a home sold off plan. Its price tells which.
"""

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np

from hpi_teach.data.screening.model import Appraisal
from hpi_teach.data.screening.sample import ENOUGH, Column, Sample

Key = TypeVar("Key")


def year_built(columns: Mapping[Key, np.ndarray], last_year: int) -> Key | None:
    """Of the columns that hold past years, the earliest: a home is built before it is renovated.

    >>> year_built({"renovated": np.array([1999, 0]), "built": np.array([1950, 2010])}, 2020)
    'built'
    """
    means = {}
    for key, numbers in columns.items():
        known = numbers[numbers > 0]  # a zero stands for none
        if len(known) and known.mean() > 1800 and np.quantile(known, 0.999) < last_year + 10:
            means[key] = known.mean()
    return min(means, key=means.__getitem__, default=None)


def are_plots(
    sample: Sample,
    rows: np.ndarray,
    days: np.ndarray,
    prices: np.ndarray,
    appraise: Callable[[np.ndarray], Appraisal],
) -> np.ndarray:
    """Which `rows` sold by their year built, for under half of what such a finished home fetched.

    A street of plots would pass for a cheap street, so `appraise` fits the model to the other rows.
    None goes unless most sales before that year are so cheap. If they are not, homes sell off plan.
    """
    years, plots = days.astype("datetime64[Y]").astype(int) + 1970, np.zeros(len(rows), bool)
    name = year_built({name: it.numbers for name, it in sample.columns.items()}, years[-1])
    if name is None:
        return plots
    built = Column.of(sample.table[name]).numbers[rows]
    early, before = years <= built, years < built
    if before.sum() >= ENOUGH and early.mean() < 1 / 2:
        finished = appraise(rows[~early])
        misses = finished.premiums(days[early], prices[early]) - finished.quality_of(rows[early])
        plots[early] = misses < np.log(1 / 2)
    return plots & (2 * plots[before].sum() > before.sum())
