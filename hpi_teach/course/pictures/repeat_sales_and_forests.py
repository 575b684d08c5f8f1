"""Pictures for lesson 12: the matrix of pairs, flips, the minimum gap and a forest's basket."""

from functools import partial
from string import ascii_uppercase

import ipywidgets
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from hpi_teach.course.pictures.diagram import canvas
from hpi_teach.course.pictures.dummy_encoding import draw_cell
from hpi_teach.data import datasets
from hpi_teach.data.sales import Sales
from hpi_teach.indices.hedonic import hedonic_index
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.repeat_sales import repeat_sales_index
from hpi_teach.views.plots.index_plots import plot_indices
from hpi_teach.views.style import BLUE, GREEN, GREY, METHOD_COLORS, RED, new_axes
from hpi_teach.views.widget import Explorer


def draw_pair_matrix(pairs: pd.DataFrame) -> Axes:
    """A few pairs as stretches of time, and beside them the rows of -1 and +1 that they become."""
    homes = ", ".join(f"{pair.first} and {pair.second}" for pair in pairs.itertuples())
    words = (
        f"Homes are bought and sold in the periods {homes}. Each becomes a row with a column for "
        "each period: −1 where it was bought, +1 where it was sold, and 0 elsewhere. The row's "
        "target is its log change in price."
    )
    ax = canvas(3.0, words)
    count = pairs["second"].max() + 1
    line, last = 0.7 * np.arange(-count, 0) - 0.7, count + 0.4  # where the periods and target go
    titles = {line.mean(): "Bought and sold in period", (count - 1) / 2: "Column of period"}
    for x, title in (titles | {last: "Target"}).items():
        ax.text(x, -1.3, title, ha="center", weight="bold")
    for x, label in [*zip(line, range(count), strict=True), *enumerate(range(count))]:
        ax.text(x, -0.7, str(label), ha="center")
    ax.text(last, -0.7, "log change", ha="center")
    ax.vlines(line, -0.5, len(pairs) - 0.5, color="#E8E8E8")
    for row, pair in enumerate(pairs.itertuples()):
        ax.text(line[0] - 0.3, row, f"Home {ascii_uppercase[row]}", ha="right", va="center")
        ends = line[[pair.first, pair.second]]
        ax.plot(ends, [row, row], color=GREY, lw=2)
        ax.scatter(ends, [row, row], s=90, color=[RED, BLUE], zorder=3)
        marks = {pair.first: ("−1", to_rgba(RED, 0.45)), pair.second: ("+1", to_rgba(BLUE, 0.45))}
        for period in range(count):
            draw_cell(ax, period, row, *marks.get(period, ("0", "#F2F2F2")))
        ax.text(last, row, f"{pair.log_change:+.2f}".replace("-", "−"), ha="center", va="center")
    ax.set(xlim=(line[0] - 1.3, last + 0.8), ylim=(len(pairs) - 0.5, -1.5))
    return ax


def plot_gain_by_gap(pairs: pd.DataFrame) -> Axes:
    """The median rise in price of the pairs with each gap, in percent."""
    ax = new_axes()
    gains = 100 * np.expm1(pairs.groupby("gap")["log_change"].median())
    for part, color, label in [(gains.loc[:3], RED, "Under a year"), (gains.loc[4:], GREEN, None)]:
        ax.bar(part.index, part, color=color, label=label)
    ax.set(xlabel="Gap between the two sales (quarters)", ylabel="Median rise in price (%)")
    ax.legend(loc="upper center")
    return ax


def plot_min_gap(sales: Sales, hedonic: PriceIndex, min_gap: int) -> Axes:
    """The repeat-sales index without the pairs closer than `min_gap`, beside a hedonic index."""
    repeat = repeat_sales_index(sales, min_gap=min_gap)
    ax = plot_indices(repeat, hedonic)
    title = f"{len(repeat.pairs):,} pairs; the index ends at {repeat.values.iloc[-1]:.1f}"
    ax.set(title=title, ylim=(80, 185))
    return ax


def explore_min_gap(sales: Sales) -> Explorer:
    """Leave out Seattle's quick resales, and watch the index come down."""
    hedonic = hedonic_index(sales, datasets.SEATTLE_FEATURES)
    gap = ipywidgets.IntSlider(
        1, min=1, max=14, description="Minimum gap (quarters)", layout={"width": "450px"}
    )
    return Explorer(partial(plot_min_gap, sales, hedonic), {"min_gap": gap})


def plot_basket(repriced: pd.DataFrame, hedonic: PriceIndex) -> Axes:
    """Each basket home's own index, from a column of log prices, and the index of their mean."""
    ax, color = new_axes(), METHOD_COLORS["forest"]
    changes, dates = repriced - repriced.iloc[0], hedonic.periods.to_timestamp()
    ax.plot(dates, 100 * np.exp(changes), color=color, lw=0.5, alpha=0.2)
    ax.plot(dates, 100 * np.exp(changes.mean(axis=1)), color=color, lw=3.5, label="forest, average")
    ax.plot(dates, hedonic.values, color=METHOD_COLORS["hedonic"], lw=2, label="hedonic")
    ax.set_ylabel(f"Index ({hedonic.base} = 100)")
    ax.legend(loc="upper left")
    return ax
