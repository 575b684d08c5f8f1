"""The pictures of a ratio study (lesson 16)."""

from typing import Any

from matplotlib.axes import Axes

from hpi_teach.data.errors import InputError, require_known
from hpi_teach.judging.ratios import STANDARDS, RatioStudy
from hpi_teach.views.plots.labels import add_legend, fitted
from hpi_teach.views.plots.panels import draw_dots, new_panels
from hpi_teach.views.style import BLUE, FIGURE_SIZE, GREY, ORANGE, new_axes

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
    lower, upper = f"{measure}_lower", f"{measure}_upper"
    band: dict[str, Any] = {"color": GREY, "alpha": 0.15, "linewidth": 0, "label": "IAAO range"}
    if by == "group":
        table = study.by_group.sort_values(measure)
        height = max(2.7, 0.3 + 0.22 * len(table))
        ax = ax or new_panels(1, 1, FIGURE_SIZE[0], height, layout="constrained").axes[0]
        ax.axvspan(*STANDARDS[measure], **band)
        names = [f"{fitted(name, 3, 12)} ({count:,})" for name, count in table["sales"].items()]
        draw_dots(ax, table[measure].set_axis(names), table[lower], table[upper])
        ax.set(xlabel=_LABELS[measure], ylabel="Group (sales)")
    else:
        ax = new_axes(ax)
        ax.axhspan(*STANDARDS[measure], **band)
        for kind, color, marker in [("price", ORANGE, "s"), ("value", BLUE, "o")]:
            if by in (None, kind):
                table = getattr(study, f"by_{kind}")
                ax.vlines(table.index, table[lower], table[upper], color=color)
                ax.plot(table[measure], marker=marker, color=color, label=f"by {kind}")
        ax.set(xticks=range(1, 11), xlabel="Decile, from cheapest to dearest")
        ax.set_ylabel(_LABELS[measure])
    add_legend(ax)
    return ax
