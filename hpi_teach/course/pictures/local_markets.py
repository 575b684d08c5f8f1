"""Pictures for lesson 15: a race against the truth, and how far indices move."""

from collections.abc import Mapping
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

import hpi_teach as hpi
from hpi_teach.course.pictures.diagram import panels
from hpi_teach.data.datasets import SEATTLE_FEATURES
from hpi_teach.indices.hedonic import hedonic_index
from hpi_teach.indices.median import median_index
from hpi_teach.judging.criteria import error_against
from hpi_teach.judging.simulation import simulate_market
from hpi_teach.views.plots.index_plots import date_axis
from hpi_teach.views.style import BLACK, METHOD_COLORS, new_axes
from hpi_teach.views.widget import Explorer

MARKETS: dict[str, dict[str, Any]] = {
    "boom and bust": {},
    "sudden crash": {"shock": -0.15},
    "crash in the last month": {"shock": -0.15, "shock_at": 0.988},
    "random walk": {"cycle": 0, "season": 0, "wander": 0.15},
    "flat": {"trend": 0, "cycle": 0, "season": 0, "roughness": 0},
}


def plot_race(market: str, size: int, seed: int = 0, network: bool = True) -> tuple[Axes, Axes]:
    """Three methods and perhaps the network on one of `MARKETS`, beside each one's error against
    the truth."""
    sales, truth = simulate_market(size, seed=seed, **MARKETS[market])
    hedonic = hedonic_index(sales, SEATTLE_FEATURES)
    racers = [median_index(sales), hedonic, hedonic.smooth()]
    if network:
        fitted = hpi.TwoBranchNetwork(SEATTLE_FEATURES).fit(sales, progress=False)
        racers.append(fitted.residual_index())

    paths, scores = panels(2, (3, 1))
    faint = to_rgba(METHOD_COLORS["hedonic"], 0.4)  # so that its smoothed twin stands out
    colors = [faint if index is hedonic else METHOD_COLORS[index.method] for index in racers]
    dates = truth.periods.to_timestamp()
    for index, color in zip(racers, colors, strict=True):
        # Level with the truth on average, as the error is: a lucky first month should not count.
        level = _geometric_mean(truth.values) / _geometric_mean(index.values)
        paths.plot(dates, level * index.values, color=color, lw=1.6 if index in racers[2:] else 1)
    paths.plot(dates, truth.values, "--", color=BLACK, lw=1.2, label="truth")
    paths.set(ylabel="Index, level with the truth")
    # The median may leave the frame, or it would flatten the other lines.
    paths.set_ylim(0.8 * truth.values.min(), 1.2 * truth.values.max())
    paths.legend(loc="upper left")
    date_axis(paths)

    names = [index.name.replace(" ", "\n") for index in racers]
    errors = [error_against(index, truth) for index in racers]
    bars = scores.barh(names, errors, color=colors)
    scores.bar_label(bars, fmt="%.2f", padding=2)
    scores.set(xlabel="Error (%)", xlim=(0, 1.4 * max(errors)))
    scores.invert_yaxis()
    return paths, scores


def explore_race() -> Explorer:
    """Choose a market, its number of sales and its luck, and fit every method afresh."""
    sizes = [(f"{size:,}", size) for size in (1_000, 3_000, 10_000, 40_000)]
    controls = {
        "size": ipywidgets.SelectionSlider(options=sizes, value=3_000, description="Sales"),
        "market": ipywidgets.Dropdown(options=[*MARKETS], description="Market"),
        "seed": ipywidgets.BoundedIntText(0, max=99, description="Seed", layout={"width": "110px"}),
        "network": ipywidgets.Checkbox(
            False, description="Network (slow)", indent=False, layout={"width": "max-content"}
        ),
    }
    return Explorer(plot_race, controls, busy="Fitting")


def plot_changes(changes: Mapping[str, pd.Series], ylabel: str) -> Axes:
    """A line for each method, in its own colour, of how far its index moved, in percent."""
    ax = new_axes()
    ax.axhline(0, color=BLACK, lw=0.8)
    for method, change in changes.items():
        ax.plot(change.index.to_timestamp(), change, ".-", c=METHOD_COLORS[method], label=method)
    ax.set_ylabel(ylabel)
    ax.legend()
    date_axis(ax)
    return ax


def _geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))
