"""Set an index beside an official series, over the periods that they share."""

from dataclasses import dataclass

import pandas as pd

from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.averaging import on_one_frequency
from hpi_teach.indices.steps.frequencies import frequency_of
from hpi_teach.indices.steps.real_prices import mixed_money
from hpi_teach.judging.criteria import error_against, gaps_from
from hpi_teach.views.report.changes import Change


@dataclass(frozen=True)
class Beside:
    """How an index and an official series compare.

    Attributes
    ----------
    series : PriceIndex
        The official one at its own frequency, cut to the time that the index covers.
    ours, theirs : Change
        From the first to the last period that they share.
    table : DataFrame
        Both in each shared period, from 100 in the first, and their difference in percent.
    """

    source: str
    series: PriceIndex
    ours: Change
    theirs: Change
    gap: float
    table: pd.DataFrame
    cautions: list[str]

    @classmethod
    def of(cls, index: PriceIndex, official: PriceIndex) -> "Beside":
        shared = gaps_from(index, official).dropna().index
        pair = on_one_frequency(index, official)
        ours, theirs = (Change.between(one, shared[0], shared[-1]) for one in pair)
        levels = [100 * one.values[shared] / one.values[shared[0]] for one in pair]
        periods, covered = official.periods, index.periods
        within = (periods.end_time > covered[0].start_time) & (
            periods.start_time < covered[-1].end_time
        )
        return cls(
            official.source or official.name,
            PriceIndex.from_series(official.values[within], official.method),
            ours,
            theirs,
            error_against(index, official),
            pd.concat([*levels, 100 * (levels[0] / levels[1] - 1)], axis=1),
            mixed_money(index, official),
        )

    @property
    def period(self) -> str:
        return frequency_of(self.table.index)
