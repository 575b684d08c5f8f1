"""Pieces that several plots share: a grid of panels, and rows of dots with intervals."""

import math
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hpi_teach.views.style import BLUE, GRID, plain_label


def new_panels(count: int, columns: int, width: float, row: float, **options: Any) -> Figure:
    """So many panels, in rows that are `row` inches high. The `options` go to ``plt.subplots``."""
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = plt.subplots(rows, columns, figsize=(width, 0.7 + rows * row), **options)[0]
    for spare in figure.axes[count:]:
        spare.remove()
    for ax in figure.axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure


def draw_dots(ax: Any, values: pd.Series, lower: Any, upper: Any, filled: Any = True) -> None:
    """A named row for each value, from the top down: a dot, and a line for its interval."""
    rows = np.arange(len(values))
    ax.hlines(rows, lower, upper, color=BLUE)
    ax.scatter(values, rows, c=np.where(filled, [BLUE], ["white"]), edgecolors=BLUE, zorder=3)
    ax.set_yticks(rows, [plain_label(name) for name in values.index])
    ax.set(ylim=(len(values) - 0.4, -0.6), xmargin=0.08, axisbelow=True)
    ax.locator_params("x", nbins=5)
    ax.ticklabel_format(axis="x", useOffset=False)
    ax.grid(False, axis="x")
    ax.grid(True, axis="y", color=GRID)
