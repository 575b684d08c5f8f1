"""Which homes gained most, if the sales show that any did."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.data.sales import Sales
from hpi_teach.indices.steps.real_prices import REAL
from hpi_teach.indices.steps.seasons import ADJUSTED
from hpi_teach.views.plots.home_plots import Growth
from hpi_teach.views.report.changes import Change, near
from hpi_teach.views.report.findings import Finding

if TYPE_CHECKING:
    from hpi_teach.network.two_branch import TwoBranchNetwork

MOST_FEATURES = 4
LEAST_DIFFERENCE = 1  # in percentage points: less is not worth a chart, however sure


@dataclass(frozen=True)
class Gains:
    """The growth of groups of homes, and the best and worst group of the most telling feature."""

    growth: Growth
    tables: dict[str, pd.DataFrame]
    feature: str
    highest: str
    lowest: str

    def of(self, group: str) -> Change:
        return Change(self.growth.start, self.growth.end, *self.tables[self.feature].loc[group])


def clear_gains(network: "TwoBranchNetwork", sales: Sales, found: list[Finding]) -> Gains | None:
    """Over the headline's span and in its money. None unless two groups clearly differ."""
    index, quoted, span = network.residual_index(), found[0], found[0].overall
    if index.source not in (None, sales.source):
        raise InputError(
            f"The network was fitted to {index.source}, but the indices come from other sales."
        )
    if span is None or not (index.can_be_base(span.start) and index.can_be_base(span.end)):
        return None
    # Inflation and the season are the same for all homes, so the headline's own share is theirs.
    is_adjusted = quoted.method.reading and {*quoted.index.adjustments} <= {REAL, ADJUSTED}
    nominal = Change.between(index, span.start, span.end)
    scale = (100 + span.percent) / (100 + nominal.percent) if is_adjusted else 1
    growth = Growth(network, sales.table, span.start, span.end, scale)
    if not growth.gains.max() - growth.gains.min() > LEAST_DIFFERENCE:
        return None
    sold = pd.PeriodIndex(growth.homes[sales.date].dt.to_period(span.end.freq))

    tables = {}
    markets = {finding.index.by for finding in found}  # they have a table of their own
    for name in [name for name in growth.telling if name not in markets][:MOST_FEATURES]:
        first, last = (set(growth.groups[name][near(it, sold)]) for it in (span.start, span.end))
        table = growth.by(name)
        if len(table := table[table.index.isin(first & last)]) > 1:
            tables[name] = table
    for name, table in tables.items():
        gains = Gains(growth, tables, name, table["gain"].idxmax(), table["gain"].idxmin())
        if gains.of(gains.highest).exceeds(gains.of(gains.lowest)):
            return gains
    return None
