"""Draw local markets: a small panel for each, or their growth on a map (lesson 15)."""

import math

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hpi_teach.data.errors import InputError
from hpi_teach.indices.lineup import as_indices, distinct_names, on_one_base
from hpi_teach.indices.markets import find_markets
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.base import reliable_periods
from hpi_teach.views.plots.index_plots import date_axis, dates_of, is_wide, line_styles, log_axis
from hpi_teach.views.plots.labels import fitted, label_points
from hpi_teach.views.plots.panels import new_panels
from hpi_teach.views.style import plain_label

MOST_DOTS = 15_000
MOST_NAMES = 40  # on a map


def plot_markets(
    *indices: PriceIndex, most: int = 30, columns: int = 5, width: float = 9
) -> Figure:
    """Small multiples of the `most` busiest markets, with the first index's overall path in grey.

    `width` is that of the figure, in inches.

    Examples
    --------
    >>> import hpi_teach as hpi
    >>> median = hpi.median_index(hpi.datasets.seattle_sales("year"), by="use_type")
    >>> [ax.get_title() for ax in plot_markets(median).axes]
    ['use_type sfr', 'use_type townhouse']
    """
    drawn = as_indices(indices)
    first = drawn[0]
    for index in drawn:
        _require_local(index)
    busiest = sorted(first.local, key=lambda market: -first.local[market].counts.sum())[:most]
    markets = [market for market in first.local if market in busiest]
    row = 1.4 if len(markets) > columns else 2.8
    figure = new_panels(len(markets), columns, width, row)
    panels, styles, height = figure.axes, line_styles(drawn), figure.get_figheight()
    figure.subplots_adjust(0.72 / width, 0.35 / height, 0.99, 1 - 0.7 / height, 0.08, 0.45)
    titles = _titles(str(first.by), markets, panels[0].get_position().width * width)
    for ax, market, title in zip(panels, markets, titles, strict=True):
        *parts, overall = on_one_base([*(index.local[market] for index in drawn), first])
        overall_dates, *all_dates = dates_of([index.periods for index in (overall, *parts)])
        lines = ax.plot(overall_dates, overall.values, color="#BBBBBB")
        for part, dates, style in zip(parts, all_dates, styles, strict=True):
            shown = _while_selling(part)
            ax.fill_between(dates, shown.lower, shown.upper, fc=style["color"], alpha=0.13, lw=0)
            thinner = style | {"linewidth": 0.7 * style["linewidth"]}
            lines += ax.plot(dates, shown["index"], **thinner)
        late = "" if parts[0].base == first.base else f"\n{parts[0].base} = 100"
        ax.set_title(plain_label(title), fontsize=9, pad=2, y=1)
        ax.text(0.03, 1.05, late, transform=ax.transAxes, va="top", fontsize=8)

    # The intervals of a very thin market must not flatten all the lines.
    values = np.concatenate([line.get_ydata() for ax in figure.axes for line in ax.lines])
    low, high = np.nanquantile(values, [0.001, 0.999])
    panels[0].set_ylim(low - 0.1 * (high - low) - 1, high + 0.1 * (high - low) + 1)
    if wide := is_wide(first):
        for ax in panels:
            ax.set_ylim(low / 1.2, high * 1.2)
            log_axis(ax)
    date_axis(panels[0], most_ticks=5)
    _copy_scales(panels, columns)
    names = [plain_label(name) for name in ["whole market", *distinct_names(drawn)]]
    figure.legend(lines, names, loc="upper center", ncols=len(names), frameon=False)
    figure.supylabel(f"Index ({first.base} = 100){', log scale' * wide}", fontsize=10, x=0.01)
    return figure


def plot_map(
    index: PriceIndex, location: tuple[str, str] | None = None, ax: Axes | None = None
) -> Axes:
    """A dot for each home, coloured by how much its local market has grown.

    `location` names the latitude and longitude, unless they are among the index's features.
    """
    _require_local(index)
    names = location or (index.features.location if index.features else ())
    if len(names) != 2 or index.sales is None or index.by is None:
        raise InputError("A map needs location=(latitude column, longitude column).")
    latitude, longitude = (index.sales.column(name).astype(float) for name in names)
    markets, codes = find_markets(index.sales, index.by)
    start, end = reliable_periods(index)[[0, -1]]
    paths = [index.local[market].values for market in markets]
    growth = np.array([100 * (path[end] / path[start] - 1) for path in paths])

    ax = ax or plt.subplots(layout="constrained")[1]
    some = slice(None, None, math.ceil(len(codes) / MOST_DOTS))
    colors = plt.get_cmap("viridis").with_extremes(bad="#DDDDDD")
    dots = ax.scatter(
        longitude[some], latitude[some], 3, growth[codes][some], cmap=colors, plotnonfinite=True
    )
    ax.figure.colorbar(dots, ax=ax, label=f"Growth\nfrom {start} to {end} (%)")
    as_map(ax, latitude)
    if len(markets) <= MOST_NAMES:
        ax.set_adjustable("datalim")  # which leaves room for names beside a narrow city
        label_points(
            ax, longitude.groupby(codes).median(), latitude.groupby(codes).median(), markets
        )
    return ax


def as_map(ax: Axes, latitude: pd.Series) -> None:
    """Label the axes, and make a kilometre as long from east to west as from north to south."""
    ax.set(xlabel="Longitude", ylabel="Latitude", aspect=1 / np.cos(np.radians(latitude.median())))
    ax.locator_params(axis="x", nbins=3)
    ax.grid(False)


def _while_selling(index: PriceIndex) -> pd.DataFrame:
    """A market's values from its first sale to its last. Beyond, they are the whole market's."""
    sold = index.counts > 0
    inside = (sold.cummax() & sold[::-1].cummax()) | ~sold.any()
    return index.to_frame()[["index", "lower", "upper"]].where(inside, axis=0)


def _copy_scales(panels: list[Axes], columns: int) -> None:
    """`sharex` and `sharey` take a time that grows with the square of the number of panels."""
    first = panels[0]
    x, y, dates = first.get_xticks(), first.get_yticks(), first.xaxis.get_major_formatter()
    for place, ax in enumerate(panels):
        is_lowest = place + columns >= len(panels)
        ax.set(xticks=x, yticks=y, xlim=first.get_xlim(), ylim=first.get_ylim())
        ax.tick_params(labelsize=8, labelleft=place % columns == 0, labelbottom=is_lowest)
        ax.xaxis.set_major_formatter(dates)
        ax.xaxis.offsetText.set_visible(is_lowest)


def _titles(by: str, markets: list[str], inches: float) -> list[str]:
    """Such as "area 6". The column's name goes if it would cost any title a second line."""
    titles = [fitted(f"{by} {market}", inches, 9) for market in markets]
    if any("\n" in title for title in titles):
        return [fitted(market, inches, 9) for market in markets]
    return titles


def _require_local(index: PriceIndex) -> None:
    if not index.local:
        raise InputError(f"The {index.name} index has no local markets. Make it with by=COLUMN.")
