"""Line several indices up, to draw or judge them side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.indices.methods import METHODS, method_named
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.base import rebase, reliable_periods
from hpi_teach.indices.steps.estimate import OVERALL
from hpi_teach.indices.steps.frequencies import one_year


def as_indices(given: Sequence[Any]) -> list[PriceIndex]:
    """Accept indices, one list of them, or Series of price levels labelled by period."""
    if len(given) == 1 and isinstance(given[0], list | tuple):
        given = given[0]
    indices = [
        PriceIndex.from_series(item, str(item.name or "mine"))
        if isinstance(item, pd.Series)
        else item
        for item in given
    ]
    if not indices or not all(isinstance(index, PriceIndex) for index in indices):
        raise InputError("Expected one or more indices, such as hedonic_index(sales, features).")
    return indices


def distinct_names(indices: Sequence[PriceIndex]) -> list[str]:
    """Each index's name, with its market if they differ, and a number if it still repeats."""
    several_markets = len({index.market for index in indices}) > 1
    names = [
        f"{index.name}, {index.by} {index.market}"
        if several_markets and index.market != OVERALL
        else index.name
        for index in indices
    ]
    return numbered(names, indices)


def numbered(names: Sequence[str], indices: Sequence[PriceIndex]) -> list[str]:
    """The second index of one name and market gets "(2)" after that name, and so on."""
    keys = [(name, index.market) for name, index in zip(names, indices, strict=True)]
    counts = [keys[: position + 1].count(key) for position, key in enumerate(keys)]
    return [name if n == 1 else f"{name} ({n})" for name, n in zip(names, counts, strict=True)]


def on_one_base(indices: Sequence[PriceIndex]) -> list[PriceIndex]:
    """Rebase to the first index's base, or else to the first period in which all have a value.

    With periods of several lengths, the base is one of the longest. Local markets keep theirs.
    """
    valued = [index for index in indices if np.isfinite(index.log_path).any()]
    if not valued:
        return list(indices)
    longest = min(valued, key=lambda index: one_year(index.periods))
    for base in [indices[0].base, *reliable_periods(longest)]:
        if all(index.can_be_base(base) for index in valued):
            return [rebase(index, base) for index in indices]
    return list(indices)


def are_twins(one: PriceIndex, other: PriceIndex) -> bool:
    """Whether they are one network's residual and attributional index of the same homes."""
    readings = {method_named(index.method).reading for index in (one, other)} - {None}
    is_alike = len(readings) == 2 and one.periods.equals(other.periods)
    return is_alike and np.allclose(one.values, other.values, rtol=1e-4, equal_nan=True)


def most_trusted(indices: Sequence[PriceIndex]) -> PriceIndex:
    """The index to believe first."""
    return min(indices, key=trust_rank)


def trust_rank(index: PriceIndex) -> float:
    """Its place in the table of methods. Without features, it is hardly better than the median."""
    rank = [*METHODS, index.method].index(index.method)
    return len(METHODS) - 1 - 1 / (2 + rank) if lacks_features(index) else rank


def lacks_features(index: PriceIndex) -> bool:
    """Whether its method holds features fixed, but was given none besides its markets."""
    return index.features is not None and not set(index.features.columns) - {index.by}
