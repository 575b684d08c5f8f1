"""Set an index beside an official series, over the periods that they share."""

import pandas as pd

from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.averaging import on_one_frequency
from hpi_teach.indices.steps.frequencies import frequency_of
from hpi_teach.indices.steps.real_prices import mixed_money
from hpi_teach.judging.criteria import error_against, gaps_from
from hpi_teach.views.report.changes import Change


class Beside:
    """`ours` and `theirs` are the two changes, and `table` has both series from 100."""

    def __init__(self, index: PriceIndex, official: PriceIndex) -> None:
        shared, pair = gaps_from(index, official).dropna().index, on_one_frequency(index, official)
        self.source, self.period = official.source or official.name, frequency_of(shared)
        self.ours, self.theirs = (Change.between(one, shared[0], shared[-1]) for one in pair)
        self.gap, self.cautions = error_against(index, official), mixed_money(index, official)
        levels = [100 * one.values[shared] / one.values[shared[0]] for one in pair]
        self.table = pd.concat([*levels, 100 * (levels[0] / levels[1] - 1)], axis=1)

        # It is drawn at its own frequency, over the time that the index covers.
        first, last = index.periods[0].start_time, index.periods[-1].end_time
        within = (official.periods.end_time > first) & (official.periods.start_time < last)
        self.series = PriceIndex.from_series(official.values[within], official.method)
