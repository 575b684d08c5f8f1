"""The report's pictures, as data inside the page. Most are drawn again for a phone's screen."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.views.plots import drivers
from hpi_teach.views.plots.index_plots import date_axis, plot_counts, plot_indices
from hpi_teach.views.plots.local_plots import plot_markets
from hpi_teach.views.report.gains import Gains
from hpi_teach.views.style import as_png, new_axes

WIDE, NARROW = 8.0, 4.0  # inches


@dataclass(frozen=True)
class Picture:
    """Two addresses for an ``img``."""

    wide: str
    narrow: str | None = None

    @classmethod
    def of(cls, draw: Callable[[float], Any]) -> "Picture":
        """`draw` takes the width in inches."""
        return cls(_embedded(lambda: draw(WIDE), 160), _embedded(lambda: draw(NARROW), 200))


def of_indices(indices: Sequence[PriceIndex], names: Sequence[str]) -> Picture:
    return _over_time(lambda ax: plot_indices(*indices, labels=names, ax=ax), height=3.6)


def of_sales(counts: pd.Series) -> Picture:
    return _over_time(lambda ax: plot_counts(counts, ax), height=2.2)


def of_markets(index: PriceIndex) -> Picture:
    """The busiest 24 markets, or on a phone 6."""

    def draw(width: float) -> None:
        most, columns = (24, 4) if width == WIDE else (6, 2)
        plot_markets(index, most=most, columns=columns, width=width)

    return Picture.of(draw)


def of_gains_map(gains: Gains) -> Picture:
    return Picture(_embedded(gains.growth.plot_map, 160))


def of_gains_by_feature(gains: Gains) -> Picture:
    return Picture.of(lambda width: gains.growth.plot_groups(gains.tables, int(width / NARROW)))


def of_importance(sizes: pd.Series) -> Picture:
    return Picture.of(lambda width: drivers.plot_importance(sizes, width))


def _over_time(draw: Callable[[Axes], Axes], height: float) -> Picture:
    def at_width(width: float) -> None:
        ax = new_axes()
        ax.figure.figure.set_size_inches(width, height)
        ax.figure.subplots_adjust(0.8 / width, 0.45 / height, 0.97, 0.97)
        date_axis(draw(ax), most_ticks=int(width) + 1)

    return Picture.of(at_width)


def _embedded(draw: Callable[[], Any], dpi: int) -> str:
    return "data:image/png;base64," + base64.b64encode(as_png(draw, dpi)).decode()
