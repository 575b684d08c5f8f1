"""Which homes gained most, if the sales show that any did."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.data.sales import Sales
from hpi_teach.views.plots.home_plots import home_gains, telling_groups
from hpi_teach.views.report.changes import Change, overall_change

if TYPE_CHECKING:
    from hpi_teach.network.two_branch import TwoBranchNetwork

LEAST_DIFFERENCE = 0.01  # in log price: less is not worth a map, however sure


@dataclass(frozen=True)
class Gains:
    """How the growth of homes differs.

    Attributes
    ----------
    market, most, least : Change
        Of the average home, and of the tenths of the homes that gained most and least.
    feature, means
        The feature by which growth differs most, and the mean growth of its groups in percent.
    """

    market: Change
    most: Change
    least: Change
    feature: str
    means: pd.Series
    has_map: bool


def _margin(change: Change) -> float:
    return np.log((100 + change.upper) / (100 + change.lower)) / 2


def clear_gains(network: "TwoBranchNetwork", sales: Sales) -> Gains | None:
    """None unless the two tenths lie further apart than their own errors can explain."""
    index = network.residual_index()
    if index.source not in (None, sales.source):
        raise InputError(
            f"The network was fitted to {index.source}, but the indices come from other sales."
        )
    market = overall_change(index)
    homes, gains, _, _ = home_gains(network, sales.table)
    if market is None or index.features is None or np.ptp(gains) < 100 * LEAST_DIFFERENCE:
        return None
    tenth = len(homes) // 10 + 1
    most, least = (
        Change.between(network.attributional_index(homes.loc[some.index]), market.start, market.end)
        for some in (gains.nlargest(tenth), gains.nsmallest(tenth))
    )
    # The error of the market's level moves both tenths alike, so it is taken out of their margins.
    margins = (np.sqrt(max(_margin(one) ** 2 - _margin(market) ** 2, 0)) for one in (most, least))
    if np.log((100 + most.percent) / (100 + least.percent)) < max(sum(margins), LEAST_DIFFERENCE):
        return None
    feature, groups = next(iter(telling_groups(homes, index.features, gains).items()))
    means = gains.groupby(groups, observed=True).mean()
    return Gains(market, most, least, feature, means, bool(index.features.location))
