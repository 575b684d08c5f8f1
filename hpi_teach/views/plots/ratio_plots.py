"""The pictures of a ratio study (lesson 16)."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from hpi_teach.data.errors import InputError, require_known
from hpi_teach.judging.ratios import STANDARDS, RatioStudy
from hpi_teach.views.plots.labels import add_legend, fitted
from hpi_teach.views.style import BLUE, GREY, ORANGE, new_axes, plain_label

_LABELS = {"median_ratio": "Median of value ÷ price", "cod": "COD", "prd": "PRD", "prb": "PRB"}


def plot_ratios(
    study: RatioStudy, by: str | None = None, measure: str = "median_ratio", ax: Axes | None = None
) -> Axes:
    """A measure in each decile or group, with its 90% interval, over the IAAO's range.

    Parameters
    ----------
    by : {"price", "value", "group"}, optional
        By default both kinds of decile are drawn.
    measure : {"median_ratio", "cod", "prd", "prb"}
    """
    if not isinstance(study, RatioStudy):
        raise InputError("Expected a ratio study: plot_ratios(ratio_study(values, prices)).")
    require_known(by, [None, "price", "value", "group"], "grouping")
    require_known(measure, STANDARDS, "measure")
    columns = [measure, f"{measure}_lower", f"{measure}_upper"]
    band: dict[str, Any] = {"color": GREY, "alpha": 0.15, "linewidth": 0, "label": "IAAO range"}
    if by == "group":
        table, is_new = study.by_group.sort_values(measure), ax is None
        ax, rows = new_axes(ax), np.arange(len(table))
        ax.axvspan(*STANDARDS[measure], **band)
        ax.hlines(rows, table[columns[1]], table[columns[2]], color=BLUE)
        ax.plot(table[measure], rows, "o", color=BLUE)
        names = [f"{fitted(name, 3, 12)} ({count:,})" for name, count in table["sales"].items()]
        ax.set_yticks(rows, [plain_label(name) for name in names])
        ax.set(xlabel=_LABELS[measure], ylabel="Group (sales)", ylim=(-0.7, len(table) - 0.3))
        if is_new:
            ax.figure.figure.set_figheight(max(3.4, 1 + 0.22 * len(table)))
            ax.figure.figure.set_layout_engine("constrained")
    else:
        ax = new_axes(ax)
        ax.axhspan(*STANDARDS[measure], **band)
        for kind, color, marker in [("price", ORANGE, "s"), ("value", BLUE, "o")]:
            if by in (None, kind):
                table = getattr(study, f"by_{kind}")
                ax.vlines(table.index, table[columns[1]], table[columns[2]], color=color)
                ax.plot(table[measure], marker=marker, color=color, label=f"by {kind}")
        ax.set(xticks=range(1, 11), xlabel="Decile, from cheapest to dearest")
        ax.set_ylabel(_LABELS[measure])
    add_legend(ax)
    return ax
