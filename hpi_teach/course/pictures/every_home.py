"""Pictures for lesson 14: the three terms, what they learn, and one home picked on the map."""

from functools import partial
from itertools import pairwise

import ipywidgets
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from hpi_teach.course.checks.home_paths import as_index
from hpi_teach.course.pictures.diagram import arrow, box, canvas, panels
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.views.plots.index_plots import date_axis
from hpi_teach.views.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    METHOD_COLORS,
    RED,
    new_axes,
)
from hpi_teach.views.widget import Explorer

MOST_DOTS = 4_000
SIZES = ["small", "middling", "large"]


def plot_fan(home_indices: pd.DataFrame, hedonic: PriceIndex) -> Axes:
    """A thin line for each home's true index, behind the one line that a regression gives them."""
    ax, dates = new_axes(), hedonic.periods.to_timestamp()
    lines = ax.plot(dates, home_indices.T, color=GREY, lw=0.7, alpha=0.5)
    lines[0].set_label(f"the truth for {len(lines)} homes")
    ax.plot(dates, hedonic.values, color=METHOD_COLORS["hedonic"], lw=3.5, label="hedonic")
    return _over_time(ax, f"Index ({hedonic.base} = 100)")


def draw_three_terms() -> None:
    """Each branch has a second output, and the two are multiplied."""
    words = (
        "The market branch turns the period into the level and, through cosines, the factors. The "
        "property branch turns the home, through hidden layers, into its quality and its loadings. "
        "The log price is the level, plus the quality, plus the loadings times the factors."
    )
    ax = canvas(3.2, words)
    ax.axhspan(1.65, 3.15, 0.005, 0.62, color=BLUE, alpha=0.08, lw=0)
    ax.axhspan(0.05, 1.55, 0.005, 0.62, color=GREEN, alpha=0.08, lw=0)
    ax.text(0.15, 2.92, "market branch", color=BLUE, weight="bold")
    ax.text(0.15, 1.32, "property branch", color=GREEN, weight="bold")
    period, home = box(ax, 0.7, 2.4, "period"), box(ax, 0.7, 0.8, "home")
    cosines, hidden = box(ax, 2.3, 2.0, "cosines", BLUE), box(ax, 2.3, 0.8, "hidden layers", GREEN)
    level, movement = box(ax, 4.2, 2.75, "level", BLUE), box(ax, 4.2, 2.0, "factors", BLUE)
    exposure, quality = box(ax, 4.2, 1.2, "loadings", GREEN), box(ax, 4.2, 0.45, "quality", GREEN)
    product = box(ax, 5.4, 1.6, "\N{MULTIPLICATION SIGN}", RED)
    total, price = box(ax, 6.4, 1.6, "+", BLACK), box(ax, 7.4, 1.6, "log price", BLACK)
    for path in [
        (period, level, total, price),
        (period, cosines, movement, product, total),
        (home, hidden, exposure, product),
        (hidden, quality, total),
    ]:
        for start, end in pairwise(path):
            arrow(ax, start, end)


def plot_curves(curves: np.ndarray, periods: pd.PeriodIndex, name: str, ylabel: str) -> Axes:
    """A line for each column of `curves`, which has a row for each period."""
    ax = new_axes()
    ax.axhline(0, color=BLACK, lw=0.8)
    for number, curve in enumerate(curves.reshape(len(periods), -1).T, start=1):
        ax.plot(
            periods.to_timestamp(), curve, label=f"{name} {number}" if curves.ndim > 1 else name
        )
    _over_time(ax, ylabel).legend(loc="lower left", bbox_to_anchor=(0, 0.98), ncols=4)
    return ax


def plot_readings(readings: dict[str, np.ndarray], truth: PriceIndex) -> Axes:
    """Two log paths as indices: a wrong reading of the network, and then the right one."""
    ax, dates = new_axes(), truth.periods.to_timestamp()
    for (label, path), color in zip(readings.items(), [GREY, BLUE], strict=True):
        ax.plot(dates, as_index(path), label=label, color=color, lw=2.2)
    ax.plot(dates, truth.values, "--", color=BLACK, lw=1.2, label="truth")
    return _over_time(ax, f"Index ({truth.base} = 100)")


def plot_home(
    homes: pd.DataFrame,
    paths: np.ndarray,
    true_paths: np.ndarray,
    hedonic: PriceIndex,
    latitude: float,
    longitude: float,
    size: str,
) -> tuple[Axes, Axes]:
    """The nearest home of one size: on a map of the network's growth, and over time.

    `paths` and `true_paths` are logs, with a row for each of the `homes`.
    """
    north, east = homes["latitude"].to_numpy(), homes["longitude"].to_numpy()
    squeeze = np.cos(np.radians(latitude))  # a degree of longitude is shorter by this factor
    distance = np.hypot(north - latitude, squeeze * (east - longitude))
    of_size = np.asarray(pd.qcut(homes["tot_sf"], 3, SIZES) == size)
    row = np.where(of_size, distance, np.inf).argmin()

    city, ax = panels(2, (1, 2))
    growth, some = as_index(paths[:, [0, -1]])[:, 1] - 100, np.flatnonzero(of_size)[:MOST_DOTS]
    low, high = np.percentile(growth, [1, 99])
    dots = city.scatter(east[some], north[some], 4, growth[some], vmin=low, vmax=high)
    city.plot(east[row], north[row], "*", ms=20, mfc=RED, mec="white")
    city.figure.colorbar(dots, ax=city, label="Growth, by the network (%)")
    city.set(aspect=1 / squeeze, title=f"{size.capitalize()} homes")
    city.axis("off")

    dates = hedonic.periods.to_timestamp()
    ax.plot(dates, hedonic.values, color=METHOD_COLORS["hedonic"], label="hedonic, for all homes")
    ax.plot(dates, as_index(paths[row]), color=BLUE, lw=2.5, label="network, for this home")
    ax.plot(dates, as_index(true_paths[row]), "--", color=BLACK, lw=1.2, label="its truth")
    home = homes.iloc[row]
    ax.set(title=f"{home['tot_sf']:,.0f} square feet, in area {home['area']}", ylim=(85, 215))
    return city, _over_time(ax, f"Index ({hedonic.base} = 100)")


def explore_homes(
    homes: pd.DataFrame, paths: np.ndarray, true_paths: np.ndarray, hedonic: PriceIndex
) -> Explorer:
    """Move a star over the map, and choose the size of the home beneath it."""

    def slider(column: str, description: str) -> ipywidgets.FloatSlider:
        low, middle, high = homes[column].quantile([0, 0.5, 1]).round(2)
        return ipywidgets.FloatSlider(
            middle, min=low, max=high, step=0.01, description=description, readout=False
        )

    controls = {
        "latitude": slider("latitude", "South to north"),
        "longitude": slider("longitude", "West to east"),
        "size": ipywidgets.Dropdown(
            options=SIZES, value="large", description="Size", layout={"width": "150px"}
        ),
    }
    return Explorer(partial(plot_home, homes, paths, true_paths, hedonic), controls)


def _over_time(ax: Axes, ylabel: str) -> Axes:
    ax.set_ylabel(ylabel)
    ax.legend(loc="upper left")
    date_axis(ax)
    return ax
