"""Pictures for lesson 16: ratios by decile, and an assessor whose faults you choose."""

from collections.abc import Mapping

import ipywidgets
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from hpi_teach.views.style import BLACK, BLUE, GREY, ORANGE, new_axes
from hpi_teach.views.widget import Explorer

HOMES = 40_000
_STYLES = [(ORANGE, "o-"), (BLUE, "s-"), (BLACK, "--")]


def plot_deciles(lines: Mapping[str, pd.Series]) -> Axes:
    """Up to three lines, each with the median ratio of ten groups."""
    ax = new_axes()
    ax.axhline(1, color=GREY, lw=0.8)
    for (label, medians), (color, style) in zip(lines.items(), _STYLES, strict=False):
        ax.plot(range(1, 11), medians, style, color=color, label=label)
    ax.set(xlabel="Decile, from cheapest to dearest", ylabel="Median of value ÷ price")
    ax.set_xticks(range(1, 11))
    ax.legend(loc="upper right")
    return ax


def plot_assessor(luck: float, unseen: float, timidity: float) -> Axes:
    """A simulated town's ratios, with its homes sorted in three ways.

    `luck` and `unseen` are standard deviations of log price. `timidity` is the part of each
    home's distance from the middle that the assessor leaves out.
    """
    recorded, quality, noise = np.random.default_rng(0).normal(size=(3, HOMES))
    worth = 0.4 * recorded + unseen * quality
    price, value = worth + luck * noise, (1 - timidity) * 0.4 * recorded
    ratio = pd.Series(np.exp(value - price))
    keys = {"by price": price, "by value": value, "by true worth": worth}
    ax = plot_deciles(
        {name: ratio.groupby(pd.qcut(key, 10, labels=False)).median() for name, key in keys.items()}
    )
    ax.set_ylim(0.65, 1.5)
    return ax


def explore_assessor() -> Explorer:
    """Set the luck in a price, the quality that no record shows, and the assessor's timidity."""

    def slider(start: float, description: str) -> ipywidgets.FloatSlider:
        return ipywidgets.FloatSlider(start, min=0, max=0.3, step=0.05, description=description)

    controls = {
        "luck": slider(0.15, "Luck"),
        "unseen": slider(0, "Unseen quality"),
        "timidity": slider(0, "Timidity"),
    }
    return Explorer(plot_assessor, controls)
