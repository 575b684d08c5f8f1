"""Lesson 5's pictures: layers, hinges and learning curves. Its widget is in `playground`."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from hpi_teach.course.pictures.diagram import canvas, panels
from hpi_teach.views.style import BLACK, BLUE, GREEN, GREY, ORANGE, PURPLE, RED, new_axes


def draw_layers(inputs: Sequence[str], hidden: Sequence[int]) -> None:
    """A network with the named inputs, hidden layers of the given sizes, and one output."""
    sizes = [len(inputs), *hidden, 1]
    columns = [[(x, (size - 1) / 2 - row) for row in range(size)] for x, size in enumerate(sizes)]
    top = max(sizes) / 2
    words = (
        f"A network from left to right: the inputs {', '.join(inputs)}; hidden layers of "
        f"{' and '.join(map(str, hidden))} ReLU neurons; and one linear neuron, which gives the "
        "value. Each neuron is linked to all of the layer before it."
    )
    ax = canvas(2.9, words)
    ax.set(xlim=(-0.6, len(sizes) - 0.4), ylim=(-top - 0.5, top + 0.7))
    links = [link for left, right in pairwise(columns) for link in product(left, right)]
    ax.add_collection(LineCollection(links, colors="#BBBBBB", linewidths=0.8, zorder=1))
    layers = [
        ("input layer", "no arithmetic", GREY),
        *[("hidden layer", "ReLU neurons", BLUE)] * len(hidden),
        ("output layer", "a linear neuron", GREEN),
    ]
    for x, (heading, note, color) in enumerate(layers):
        ax.plot(*np.transpose(columns[x]), "o", ms=22, mfc="white", mec=color, mew=2)
        ax.text(x, top + 0.2, heading, ha="center", weight="bold", color=color)
        ax.text(x, -top - 0.3, note, ha="center", color=color)
    for name, (_, height) in zip(inputs, columns[0], strict=True):
        ax.text(-0.13, height, name, ha="right", va="center")
    ax.text(len(sizes) - 0.87, 0, "value", va="center")


def plot_hinges() -> None:
    """Three ReLU neurons on one input, and a weighted sum of their outputs."""
    x = np.linspace(-3, 3, 121)
    hinges = np.maximum(0, [-x - 1, x, x - 1.5])
    left, right = panels(2, height=2.7)
    labels = ["a = relu(−x − 1)", "b = relu(x)", "c = relu(x − 1.5)"]
    for hinge, label, color in zip(hinges, labels, [ORANGE, BLUE, PURPLE], strict=True):
        left.plot(x, hinge, color=color, label=label, linewidth=2)
    left.legend(loc="upper left", bbox_to_anchor=(0.15, 1.05))
    left.set(title="Three ReLU neurons", xlabel="Input x", ylabel="Output")
    right.plot(x, [-0.5, 2, -1.8] @ hinges + 1, color=GREEN, linewidth=2)
    right.set(title="Output: −0.5 a + 2 b − 1.8 c + 1", xlabel="Input x")


def plot_curves(curves: pd.DataFrame, title: str = "", ax: Axes | None = None) -> Axes:
    """Draw a table of ``training`` and ``validation`` RMSE by epoch. A dot marks the best epoch."""
    ax = new_axes(ax)
    ax.plot(curves["training"], color=BLUE, label="training")
    ax.plot(curves["validation"], color=RED, label="validation")
    ax.plot(curves["validation"].idxmin(), curves["validation"].min(), "o", color=BLACK, ms=4)
    ax.set(xlabel="Epoch", ylabel="RMSE (1,000 dollars)", ylim=(0, 10))
    ax.set_title(title)
    ax.legend()
    return ax
