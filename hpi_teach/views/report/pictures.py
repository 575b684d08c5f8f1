"""The report's pictures, as data inside the page: one wide, and one narrow for a phone."""

import base64
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.views.plots.home_plots import Growth
from hpi_teach.views.plots.index_plots import date_axis, plot_counts, plot_indices
from hpi_teach.views.plots.local_plots import plot_markets
from hpi_teach.views.style import as_png, new_axes

WIDE, NARROW = 8, 4  # inches


def of_indices(indices: Sequence[PriceIndex], names: Sequence[str]) -> list[str]:
    return _over_time(lambda ax: plot_indices(*indices, labels=names, ax=ax), height=3.6)


def of_sales(counts: pd.Series) -> list[str]:
    return _over_time(lambda ax: plot_counts(counts, ax), height=2.2)


def of_markets(index: PriceIndex) -> list[str]:
    return _addresses(
        lambda: plot_markets(index, most=24, columns=4, width=WIDE),
        lambda: plot_markets(index, most=6, columns=2, width=NARROW),
    )


def of_gains_map(growth: Growth) -> list[str]:
    return _addresses(growth.plot_map)


def of_groups(growth: Growth, tables: dict[str, pd.DataFrame]) -> list[str]:
    return _addresses(lambda: growth.plot_groups(tables, 2), lambda: growth.plot_groups(tables, 1))


def _over_time(draw: Callable[[Axes], Axes], height: float) -> list[str]:
    def at_width(width: int) -> None:
        ax = new_axes()
        ax.figure.figure.set_size_inches(width, height)
        ax.figure.subplots_adjust(0.8 / width, 0.45 / height, 0.97, 0.97)
        date_axis(draw(ax), most_ticks=width + 1)

    return _addresses(lambda: at_width(WIDE), lambda: at_width(NARROW))


def _addresses(*drawings: Callable[[], Any]) -> list[str]:
    files = [as_png(draw, dpi=170) for draw in drawings]
    return ["data:image/png;base64," + base64.b64encode(file).decode() for file in files]
