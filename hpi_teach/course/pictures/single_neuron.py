"""Lesson 4's pictures: Boston's flaws, one neuron, and its walk down the loss."""

from collections.abc import Callable
from functools import cache
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from hpi_teach.course.pictures.diagram import canvas, panels
from hpi_teach.data import datasets
from hpi_teach.data.errors import require_known
from hpi_teach.views.style import BLACK, BLUE, GREY, ORANGE, RED, SKY, new_axes
from hpi_teach.views.widget import Explorer

CAP = 50  # thousands of dollars
ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "linear": lambda total: total,
    "relu": lambda total: np.maximum(0, total),
    "sigmoid": lambda total: 1 / (1 + np.exp(-total)),
    "tanh": np.tanh,
}


@cache
def boston_split() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Lesson 4's training and test tracts."""
    from sklearn.model_selection import train_test_split  # slow to import

    train, test = train_test_split(datasets.boston(), test_size=0.25, random_state=0)
    return train, test


def descend(
    inputs: ArrayLike, target: ArrayLike, learning_rate: float, steps: int
) -> tuple[np.ndarray, float, list[float]]:
    """Train a linear neuron from zero, as lesson 4 does. Return its weights, bias and losses.

    >>> weights, bias, losses = descend([[-1], [1]], [1, 5], learning_rate=0.5, steps=1)
    >>> print(weights, bias, losses[0])
    [2.] 3.0 13.0
    """
    inputs, target = np.asarray(inputs), np.asarray(target)
    weights, bias, losses = np.zeros(inputs.shape[1]), 0.0, []
    for _ in range(steps):
        errors = inputs @ weights + bias - target
        losses.append(np.mean(errors**2))
        weights = weights - learning_rate * 2 * (errors @ inputs) / len(errors)
        bias = bias - learning_rate * 2 * errors.mean()
    return weights, bias, losses


def plot_flaws() -> None:
    """The pile of values at the cap, beside the formula that makes the column ``B``."""
    left, right = panels(2)
    values = datasets.boston()["CMEDV"]
    bins = np.arange(5, CAP + 2).tolist()
    left.hist([values[values < CAP], values[values == CAP]], bins, stacked=True, color=[SKY, RED])
    left.annotate("the cap", (CAP + 1, 17), ha="right", color=RED)
    left.set(xlabel="Median value (thousands of dollars)", ylabel="Tracts", title="The target")
    proportion = np.linspace(0, 1, 101)
    right.plot(100 * proportion, 1000 * (proportion - 0.63) ** 2, color=BLUE)
    twins = np.array([0.3, 0.96])
    right.plot(100 * twins, 1000 * (twins - 0.63) ** 2, "o--", color=RED)
    right.annotate("30% and 96%:\nthe same B", (63, 125), ha="center", color=RED)
    right.set(xlabel="Black residents (%)", ylabel="B", title="The column B")


def draw_neuron() -> None:
    """One neuron at work on one tract, with made-up weights."""
    names, inputs, weights, bias = ["rooms", "pollution", "crime"], [1.5, -1, 0.5], [4, -2, -1], 22
    total = np.dot(inputs, weights) + bias
    terms = ", ".join(map("{} {} × {}".format, names, inputs, weights))
    words = (
        f"A neuron multiplies each input by a weight: {terms}. It adds these and a bias of {bias}. "
        f"The sum, {total:g}, goes through the activation f, and the output is f({total:g})."
    )
    ax = canvas(2.6, words)
    for name, value, weight, height in zip(names, inputs, weights, [1.9, 1.15, 0.4], strict=True):
        color = BLUE if weight > 0 else ORANGE
        ax.text(0.9, height, name, ha="right", va="center")
        ax.plot([1.25, 3.9], [height, 1.15], color=color, linewidth=1.5 * abs(weight))
        _bubble(ax, (1.25, height), 0.28, f"{value:g}".replace("-", "−"), GREY)
        ax.text(2.4, 0.57 * height + 0.62, f"× {weight}".replace("-", "−"), ha="center")
    _bubble(ax, (3.9, 1.15), 0.36, f"{total:g}", BLACK)
    _bubble(ax, (5.6, 1.15), 0.36, "f", BLACK)
    _bubble(ax, (7.25, 1.15), 0.4, f"f({total:g})", BLUE)
    arrows = [((3.9, 0.4), (3.9, 0.79)), ((4.26, 1.15), (5.24, 1.15)), ((5.96, 1.15), (6.85, 1.15))]
    for start, end in arrows:
        ax.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": BLACK})
    ax.text(3.9, 0.2, f"+ bias of {bias}", ha="center")
    headings = {1.25: "inputs", 2.4: "weights", 3.9: "sum", 5.6: "activation", 7.25: "output"}
    for position, heading in headings.items():
        ax.text(position, 2.38, heading, ha="center", weight="bold")


def plot_activations() -> None:
    """What each of the four activations does to the sum."""
    totals = np.linspace(-3, 3, 61)
    for ax, name in zip(panels(4, height=2.2), ACTIVATIONS, strict=True):
        ax.plot(totals, ACTIVATIONS[name](totals), color=BLUE, linewidth=2)
        ax.set(title=name, xlabel="Sum", ylim=(-1.6, 2.6), yticks=[-1, 0, 1, 2])
    plt.gcf().axes[0].set_ylabel("Output")


def plot_neuron(weight: float = 0.0, bias: float = 0.2, activation: str = "linear") -> None:
    """A neuron with one input, over the training tracts. An output of 1 stands for the cap."""
    require_known(activation, ACTIVATIONS, "activation")
    rooms, values = _rooms_and_values(standardise=True)
    sweep = np.linspace(-4.2, 3.8, 200)
    outputs, curve = (ACTIVATIONS[activation](weight * x + bias) for x in (rooms, sweep))
    error = np.sqrt(np.mean((CAP * outputs - values) ** 2))
    ax = new_axes()
    ax.plot(rooms, values / CAP, ".", color=GREY, alpha=0.5)
    ax.plot(sweep, curve, color=BLUE, linewidth=2.5)
    ax.set(xlabel="Rooms (standardised)", ylabel="Value (1 = 50,000 dollars)", ylim=(-0.25, 1.25))
    formula = f"{activation}({weight:.2f} × rooms {'−' if bias < 0 else '+'} {abs(bias):.2f})"
    ax.set_title(f"{formula}        RMSE {1000 * error:,.0f} dollars")


def explore_neuron() -> Explorer:
    """Set the weight, the bias and the activation by hand."""
    controls = {
        "weight": ipywidgets.FloatSlider(0, min=-1, max=1, step=0.02, description="Weight"),
        "bias": ipywidgets.FloatSlider(0.2, min=-1, max=1, step=0.02, description="Bias"),
        "activation": ipywidgets.Dropdown(options=list(ACTIVATIONS), description="Activation"),
    }
    return Explorer(plot_neuron, controls)


def plot_descent(learning_rate: float = 0.1, steps: int = 5, standardise: bool = True) -> None:
    """The steps of gradient descent on a map of the loss, and the line after each step."""
    rooms, values = _rooms_and_values(standardise)
    stops = [descend(rooms[:, None], values, learning_rate, n) for n in range(steps + 1)]
    path = np.array([(weights[0], bias) for weights, bias, _ in stops])
    losses = np.mean((path[:, :1] * rooms + path[:, 1:] - values) ** 2, axis=1)
    path = path[np.abs(path).max(axis=1) < 1e6]  # the rest is far outside the picture
    left, right = panels(2)
    _draw_loss_map(left, rooms, values)
    left.plot(*path.T, "o-", color=BLUE, markersize=4, linewidth=1)
    ends = np.array([rooms.min(), rooms.max()])
    lines = path[:, :1] * ends + path[:, 1:]
    right.plot(rooms, values, ".", color=GREY, alpha=0.5)
    right.plot(ends, lines.T, color=SKY, linewidth=0.7)
    right.plot(ends, lines[-1], color=BLUE, linewidth=2.5)
    right.set(xlabel="Rooms (standardised)" if standardise else "Rooms", ylim=(-5, 55))
    right.set_ylabel("Value (thousands of dollars)")
    outcome = "diverging" if losses[-1] > losses[0] else f"loss {losses[-1]:.1f}"
    right.set_title(f"Step {steps}: {outcome}")


def explore_descent() -> Explorer:
    """Choose the learning rate and the number of steps."""
    rates = [0.003, 0.01, 0.02, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 1.05]
    controls = {
        "learning_rate": ipywidgets.SelectionSlider(
            options=rates, value=0.1, description="Learning rate"
        ),
        "steps": ipywidgets.IntSlider(5, min=0, max=30, description="Steps"),
        "standardise": ipywidgets.Checkbox(True, description="Standardise"),
    }
    return Explorer(plot_descent, controls)


def _draw_loss_map(ax: Axes, rooms: np.ndarray, values: np.ndarray) -> None:
    best = np.polyfit(rooms, values, 1)
    least = np.mean((np.polyval(best, rooms) - values) ** 2)
    reach = 1.3 * np.abs(best).max()
    weight, bias = np.meshgrid(*np.linspace(best - reach, best + reach, 80).T)
    # The loss is an exact quadratic around its minimum, so the map needs no pass over the tracts.
    shift = (weight - best[0]) * rooms.mean() + bias - best[1]
    excess = shift**2 + (weight - best[0]) ** 2 * rooms.var()
    ax.contourf(weight, bias, np.sqrt(excess), levels=12, cmap="Oranges", alpha=0.7)
    ax.plot(*best, "*", color=BLACK, markersize=12)
    ax.set(xlabel="Weight", ylabel="Bias", title=f"Lowest loss, at the star: {least:.1f}")
    ax.grid(False)
    ax.autoscale(False)


def _rooms_and_values(standardise: bool) -> tuple[np.ndarray, np.ndarray]:
    train = boston_split()[0]
    rooms = (train["RM"] - train["RM"].mean()) / train["RM"].std() if standardise else train["RM"]
    return rooms.to_numpy(), train["CMEDV"].to_numpy()


def _bubble(ax: Axes, centre: tuple[float, float], radius: float, text: str, color: str) -> None:
    ax.add_patch(plt.Circle(centre, radius, facecolor="white", edgecolor=color, lw=2, zorder=3))
    ax.text(*centre, text, ha="center", va="center", zorder=4)
