"""Which homes gained most, if the sales show that any did."""

from typing import Any, NamedTuple

import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.data.sales import Sales
from hpi_teach.indices.steps.real_prices import REAL
from hpi_teach.indices.steps.seasons import ADJUSTED
from hpi_teach.views.plots.home_plots import Growth
from hpi_teach.views.report.changes import Change, near
from hpi_teach.views.report.findings import Finding

MOST_FEATURES = 4
LEAST_DIFFERENCE = 1  # in percentage points: less is not worth a chart, however sure


class Gains(NamedTuple):
    """The `tables` of some features' groups. By one `feature`, two groups clearly differ."""

    growth: Growth
    tables: dict[str, pd.DataFrame]
    feature: str
    extremes: list[tuple[str, Change]]  # the group that gained most, and the one that gained least


def clear_gains(network: Any, sales: Sales, found: list[Finding]) -> Gains | None:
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
    early, late = near(span.start, sold), near(span.end, sold)

    tables = {}
    markets = {finding.index.by for finding in found}  # they have a table of their own
    telling = [(name, groups) for name, groups in growth.groups().items() if name not in markets]
    for name, groups in telling[:MOST_FEATURES]:
        at_both_ends = set(groups[early]) & set(groups[late])
        if len(both := [it for it in groups.categories if it in at_both_ends]) > 1:
            tables[name] = growth.by(groups.set_categories(both))
    for name, table in tables.items():
        ends = table.sort_values("gain").iloc[[-1, 0]]
        most, least = [(it, Change(span.start, span.end, *row)) for it, row in ends.iterrows()]
        if most[1].exceeds(least[1]):
            return Gains(growth, tables, name, [most, least])
    return None
