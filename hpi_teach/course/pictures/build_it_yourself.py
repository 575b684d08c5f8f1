"""Pictures for lesson 11: the learner's own indices, beside the truth."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from hpi_teach.course.town import Town
from hpi_teach.data.errors import InputError
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.judging.criteria import error_against
from hpi_teach.views.plots.index_plots import date_axis
from hpi_teach.views.style import BLACK, GREEN, METHOD_COLORS, new_axes
from hpi_teach.views.widget import Explorer

TRUTHS = ["hidden", "the town's", "your home's"]
STYLES: dict[str, dict[str, Any]] = {  # so that lines which agree can all be seen
    "hedonic": {"lw": 5, "alpha": 0.6},
    "attributional": {"ls": ":", "lw": 2.5},
}


def plot_score(town: Town, indices: Mapping[str, Any], truth: str) -> Axes:
    """The median and whichever `indices` are finished, each with its error against one truth."""
    records, periods = town.records, town.truth.periods
    median = records.groupby(records["sold"].dt.to_period("Q"))["price"].median()
    true = town.truth.of(records.loc[[town.my_row]]) if truth == TRUTHS[2] else town.truth
    ax, dates = new_axes(), periods.to_timestamp()
    ax.figure.subplots_adjust(right=0.7)
    for name, index in {"median": 100 * median / median.iloc[0], **indices}.items():
        if index is not ...:
            values = _values(name, index, periods)
            score = "" if truth == TRUTHS[0] else f": {error_against(values, true):.1f}%"
            color = METHOD_COLORS.get(name, GREEN)
            ax.plot(dates, values, color=color, label=name + score, **STYLES.get(name, {}))
    if truth != TRUTHS[0]:
        ax.plot(dates, true.values, "--", color=BLACK, lw=1.2, label=f"{truth} truth")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    ax.set_ylabel(f"Index ({periods[0]} = 100)")
    date_axis(ax)
    return ax


def explore_score(town: Town, indices: Mapping[str, Any]) -> Explorer:
    """Uncover the truth, when you are ready."""
    options = TRUTHS if "my home" in indices else TRUTHS[:2]
    truth = ipywidgets.ToggleButtons(options=options, description="Truth")
    return Explorer(partial(plot_score, town, indices), {"truth": truth})


def _values(name: str, index: Any, periods: pd.PeriodIndex) -> pd.Series:
    values = np.ravel(index.values if isinstance(index, PriceIndex) else index)
    if len(values) != len(periods) or values.dtype.kind not in "if" or not (values > 0).all():
        raise InputError(f"Your {name} index needs one positive value for each quarter.")
    return pd.Series(values, periods)
