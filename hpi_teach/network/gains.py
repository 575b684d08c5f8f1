"""What homes gained between two periods, one by one or in groups, with 90% intervals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.data.names import find_column
from hpi_teach.data.sales import as_names
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.frequencies import When, as_period, in_base
from hpi_teach.network.homes import Homes
from hpi_teach.network.readings import Readings

PERIODS = {"start": object, "end": object}  # or pandas would warn when a table is rounded


def span(market: PriceIndex, start: When | None, end: When | None) -> tuple[pd.Period, pd.Period]:
    """The two periods that a user means: by default, the market's base and its latest."""
    ends = market.base if start is None else start, market.latest if end is None else end
    market.change_between(*ends)  # refuses a period that the index does not cover
    first, last = (as_period(when, market.periods) for when in ends)
    if last.end_time < first.start_time:
        raise InputError(f"The start, {first}, must come before the end, {last}.")
    return first, last


def of_homes(readings: Readings, homes: Homes, start: pd.Period, end: pd.Period) -> pd.DataFrame:
    periods = readings.fitted.inputs.periods
    blocks = readings.changes(homes, in_base(periods, start), in_base(periods, end)[None])
    first, change, margin = (np.concatenate(part).ravel() for part in zip(*blocks, strict=True))
    starts = np.array([_own_start(period, start) for period in periods], object)[first]
    logs = {"gain": change, "lower": change - margin, "upper": change + margin}
    percent = {name: 100 * np.expm1(values) for name, values in logs.items()}
    return homes.frame(percent | {"start": starts, "end": end}).astype(PERIODS)


def of_groups(
    readings: Readings, homes: Homes, by: str | Sequence[str], start: pd.Period, end: pd.Period
) -> pd.DataFrame:
    """Each group's gain is that of its `attributional_index`."""
    columns = [find_column(homes.given, name) for name in as_names(by)]
    groups = homes.given[homes.known].groupby(columns, observed=True, dropna=False)
    rows = []
    for basket in readings.baskets(homes, groups.ngroup().to_numpy()):
        index = readings.basket(basket, readings.fitted.paths)
        own = _own_start(index.periods[basket[0].first.min()], start)
        gain = index.change_between(own, end) if index.can_be_base(end) else [np.nan] * 3
        rows.append([*gain, own, end])
    table = pd.DataFrame(rows, groups.size().index, ["gain", "lower", "upper", "start", "end"])
    return table.assign(homes=groups.size().to_numpy()).astype(PERIODS)


def _own_start(first: pd.Period, start: pd.Period) -> pd.Period:
    return first if first.start_time > start.end_time else start
