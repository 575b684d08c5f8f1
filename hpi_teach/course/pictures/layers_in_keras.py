"""Lesson 5's pictures: layers, backpropagation and learning curves. `playground` has its widget."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from hpi_teach.course.pictures.diagram import arrow, box, canvas, panels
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


def draw_backpropagation(x: float = 5, y: float = 4.5) -> Axes:
    """Both passes through 0.5 relu(0.8 x - 1) + 1, for one tract."""
    z = 0.8 * x - 1
    h, slope = max(z, 0), int(z > 0)
    prediction = 0.5 * h + 1
    at_output = 2 * (prediction - y)
    at_z = at_output * 0.5 * slope
    values = [f"x\n{x:g}", f"z\n{z:g}", f"h\n{h:g}", f"ŷ\n{prediction:g}"]
    values.append(f"loss\n{(prediction - y) ** 2:g}")
    gradients = [
        f"w: {at_z:g} × x = {at_z * x:g}\nb: {at_z:g}",
        f"v: {at_output:g} × h = {at_output * h:g}\nc: {at_output:g}",
    ]
    words = f"Forward: {'; '.join(values)}. Backward, the gradients: {'; '.join(gradients)}."
    ax = canvas(3.3, " ".join(words.split()))
    places = [0.4, 2.2, 3.8, 5.6, 7.5]

    ax.text(0.1, 3.05, "Forward: the values", color=BLUE, weight="bold")
    forward = [box(ax, at, 2.5, text, BLUE) for at, text in zip(places, values, strict=True)]
    steps = ["× 0.8 − 1", "ReLU", "× 0.5 + 1", f"(ŷ − {y:g})²"]
    for (start, end), step in zip(pairwise(forward), steps, strict=True):
        arrow(ax, start, end, step)

    ax.text(0.1, 1.75, "Backward: how fast each one moves the loss", color=RED, weight="bold")
    rates = zip(places[1:], [at_z, at_output * 0.5, at_output, 1], strict=True)
    backward = [box(ax, at, 1.25, f"{rate:g}", RED) for at, rate in rates]
    links = [f"× {slope}", "× 0.5", f"× 2 (ŷ − {y:g})"]
    for (end, start), link in zip(pairwise(backward), links, strict=True):
        arrow(ax, start, end, link)
    for neuron, text in zip(backward[::2], gradients, strict=True):
        arrow(ax, neuron, box(ax, neuron.get_position()[0], 0.35, text, GREEN))
    return ax


def plot_curves(curves: pd.DataFrame, title: str = "", ax: Axes | None = None) -> Axes:
    """Draw a table of ``training`` and ``validation`` RMSE by epoch. A dot marks the best epoch."""
    ax = new_axes(ax)
    ax.plot(curves["training"], color=BLUE, label="training")
    ax.plot(curves["validation"], color=RED, label="validation")
    ax.plot(curves["validation"].idxmin(), curves["validation"].min(), "o", color=BLACK, ms=4)
    ax.set(xlabel="Epoch", ylabel="RMSE (1,000 dollars)", ylim=(0, 10))
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    ax.set_title(title)
    ax.legend()
    return ax


def plot_effects(effects: pd.DataFrame) -> list[Axes]:
    """A bar for each feature (the rows): what happens when it is ``shuffled``, and ``raised``."""
    axes, effects = panels(2), effects.sort_values("shuffled")
    labels = {"shuffled": "Shuffled: rise in RMSE", "raised": "Raised: change in value"}
    for ax, (column, label) in zip(axes, labels.items(), strict=True):
        ax.barh(effects.index, effects[column], color=np.where(effects[column] > 0, BLUE, ORANGE))
        ax.set(xlabel=f"{label} (1,000 dollars)", ymargin=0.01)
    return axes
