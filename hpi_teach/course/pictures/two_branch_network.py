"""Pictures for lesson 8: the two branches, the embedding, and the index as it forms."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import ipywidgets
import keras
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from hpi_teach.course.pictures.diagram import arrow, box, canvas
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.judging.criteria import error_against
from hpi_teach.views.plots.index_plots import date_axis
from hpi_teach.views.plots.labels import label_points
from hpi_teach.views.style import BLACK, BLUE, GREEN, METHOD_COLORS, new_axes
from hpi_teach.views.widget import Explorer

SNAPSHOTS_PER_EPOCH = 10  # the lesson trains 40 batches an epoch, and keeps one copy in four


class Recorder(keras.callbacks.Callback):
    """Keeps the level layer's weights in `snapshots`, from before the first step of training."""

    def on_train_begin(self, logs: Any = None) -> None:
        self.snapshots = self.model.get_layer("level").get_weights()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.snapshots += self.model.get_layer("level").get_weights()


def draw_branches() -> None:
    """The network of lesson 8, from its three inputs to the log price."""
    words = (
        "The market branch sees only the date: period dummies, with one weight for each period, "
        "give the level, log P. The property branch never sees the date: the home's numbers and "
        "an embedding of its area go through hidden layers, and give the quality, log Q. The sum "
        "of the two is the log price."
    )
    ax = canvas(3.0, words)
    ax.axhspan(1.95, 2.95, 0.005, 0.76, color=BLUE, alpha=0.08, lw=0)
    ax.axhspan(0.05, 1.85, 0.005, 0.76, color=GREEN, alpha=0.08, lw=0)
    ax.text(0.15, 2.74, "market branch: sees only the date", color=BLUE, weight="bold")
    ax.text(0.15, 1.64, "property branch: never sees the date", color=GREEN, weight="bold")
    period = box(ax, 0.8, 2.33, "period\ndummies")
    numbers = box(ax, 0.8, 1.2, "size, age,\ngrade, …")
    area = box(ax, 0.8, 0.45, "area")
    weights = box(ax, 3.1, 2.33, "one weight for each period", BLUE)
    embedding = box(ax, 2.25, 0.45, "embedding", GREEN)
    hidden = box(ax, 3.95, 0.95, "hidden layers\n(ReLU)", GREEN)
    market, quality = (
        box(ax, 5.5, 2.33, "level\nlog P", BLUE),
        box(ax, 5.5, 0.95, "quality\nlog Q", GREEN),
    )
    total, price = box(ax, 6.5, 1.64, "+", BLACK), box(ax, 7.45, 1.64, "log price", BLACK)
    for path in [
        (period, weights, market, total, price),
        (numbers, hidden, quality, total),
        (area, embedding, hidden),
    ]:
        for start, end in pairwise(path):
            arrow(ax, start, end)


def plot_embedding(vectors: np.ndarray, table: pd.DataFrame) -> Axes:
    """Each Seattle area at its two learned numbers, coloured by its median price."""
    prices = table.groupby("area", observed=False)["sale_price"].median() / 1000
    ax = new_axes()
    dots = ax.scatter(vectors[:, 0], vectors[:, 1], s=520, c=prices, alpha=0.6, lw=0)
    ax.margins(0.08)
    ax.figure.colorbar(dots, ax=ax, label="Median price (1,000 dollars)")
    ax.set(xlabel="First number of the embedding", ylabel="Second number")
    label_points(ax, vectors[:, 0], vectors[:, 1], prices.index)
    return ax


def plot_beside(index: PriceIndex, baseline: PriceIndex, ax: Axes | None = None) -> Axes:
    """A network's index and its baseline, with the gap between them."""
    return _over_baseline(new_axes(ax), index, f"network, {index.method}", baseline)


def draw_baseline(ax: Axes, hedonic: PriceIndex) -> None:
    """The hedonic index as a broad line, which a thin one on top cannot hide."""
    dates, color = hedonic.periods.to_timestamp(), METHOD_COLORS["hedonic"]
    ax.plot(dates, hedonic.values, color=color, lw=6, alpha=0.4, label=hedonic.method)
    ax.set_ylabel(f"Index ({hedonic.base} = 100)")


def _over_baseline(ax: Axes, index: PriceIndex, label: str, baseline: PriceIndex) -> Axes:
    draw_baseline(ax, baseline)
    color = METHOD_COLORS.get(index.method, BLUE)
    ax.plot(baseline.periods.to_timestamp(), index.values, color=color, lw=1.6, label=label)
    ax.set_title(f"Gap between the two: {error_against(index, baseline):.1f}%")
    ax.legend(loc="upper left")
    date_axis(ax)
    return ax


def plot_epoch(snapshots: Sequence[np.ndarray], hedonic: PriceIndex, epoch: float) -> Axes:
    """The index at a point in training. `snapshots` holds the market's weights from epoch 0 on."""
    paths = [100 * np.exp(np.ravel(weights - weights[0])) for weights in snapshots]
    dates, ax = hedonic.periods.to_timestamp(), new_axes()
    step = round(epoch * SNAPSHOTS_PER_EPOCH)
    for earlier in paths[max(step - 5, 0) : step]:
        ax.plot(dates, earlier, color=BLUE, alpha=0.15, lw=1)
    ax.set_ylim(np.min(paths) - 5, max(np.max(paths), hedonic.values.max()) + 5)
    index = PriceIndex.from_series(pd.Series(paths[step], hedonic.periods))
    return _over_baseline(ax, index, f"market branch at epoch {epoch:g}", hedonic)


def explore_epochs(snapshots: Sequence[np.ndarray], hedonic: PriceIndex) -> Explorer:
    """Replay a training run, one snapshot at a time."""
    step = 1 / SNAPSHOTS_PER_EPOCH
    epoch = ipywidgets.FloatSlider(
        2 * step, max=(len(snapshots) - 1) * step, step=step, description="Epoch"
    )
    epoch.layout.width = "600px"
    return Explorer(partial(plot_epoch, snapshots, hedonic), {"epoch": epoch})
