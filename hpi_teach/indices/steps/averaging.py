"""The average of an index over longer periods."""

from typing import TypeVar

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.data.sales import FREQUENCIES
from hpi_teach.indices.steps.estimate import Estimate, Index
from hpi_teach.indices.steps.frequencies import frequency_of, holding, is_longer, mean_level

Other = TypeVar("Other", bound=Estimate)


def averaged(index: Index, freq: str) -> Index:
    """The mean level in each longer period that the index covers in full."""
    longer = holding(index.periods, FREQUENCIES[freq])
    periods = longer.dropna().unique().rename("period")
    if periods.empty or is_longer(index.periods, periods):
        raise InputError(
            f"The {index.name} index has a value for each {frequency_of(index.periods)} from "
            f"{index.periods[0]} to {index.periods[-1]}, so it has no average for a whole {freq}."
        )
    members = np.array([longer == period for period in periods])
    levels, gradients = zip(*(mean_level(index.log_path, row) for row in members), strict=True)
    base = index.base
    if isinstance(base, pd.Period) and is_longer(periods, base):
        base = longer[index.periods.get_loc(base)] if base in index.periods else None
    return index._mapped(
        np.array(levels),
        np.array(gradients),
        _counts=pd.Series(members @ index.counts.to_numpy(), periods),
        base=base,
        _filled=members @ index.filled.to_numpy(),
    )


def on_one_frequency(one: Index, other: Other) -> tuple[Index, Other]:
    """The index with the shorter periods is averaged over those of the other."""
    if is_longer(other.periods, one.periods):
        return averaged(one, frequency_of(other.periods)), other
    if is_longer(one.periods, other.periods):
        return one, averaged(other, frequency_of(one.periods))
    return one, other
