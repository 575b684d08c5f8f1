"""Lesson 5's widget: build a small Keras network, and watch it learn from two features."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from hpi_teach.course.pictures.layers_in_keras import plot_curves
from hpi_teach.course.pictures.single_neuron import ACTIVATIONS, CAP, boston_split
from hpi_teach.views.style import BLUE, FIGURE_SIZE, GREY, ORANGE
from hpi_teach.views.widget import Explorer, Stage

EPOCHS = 300  # each is one step, on all the training tracts at once
_FRAMES = {0, 10, 25, 50, 100, 180, EPOCHS}  # closer together early on, when most changes
_INPUTS = ["RM", "NOX"]
_EXTENT = (3.4, 9.0, 0.36, 0.9)  # the range of rooms, then of pollution
_PIXELS = 60
_MOST_DRAWN = 8  # neurons in a layer


@dataclass(frozen=True)
class Snapshot:
    """A network part of the way through its training."""

    outputs: list[np.ndarray]  # of each layer, inputs first: pollution x rooms x neuron
    weights: list[np.ndarray]  # of the links between one layer and the next
    values: np.ndarray  # predicted, in thousands of dollars: pollution x rooms
    curves: pd.DataFrame
    train: pd.DataFrame
    line_rmse: float

    @property
    def epoch(self) -> int:
        return self.curves.index[-1]


@cache
def validation_split() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Lesson 5's training and validation tracts: a split of lesson 4's training tracts."""
    from sklearn.model_selection import train_test_split  # slow to import

    train, validation = train_test_split(boston_split()[0], test_size=0.25, random_state=0)
    return train, validation


def build_network(layers: int, units: int, activation: str, dropout: float, seed: int) -> Any:
    """A compiled Keras model. It has its own seeds, and leaves the notebook's alone."""
    import keras

    model = keras.Sequential([keras.Input((len(_INPUTS),))])
    for depth in range(layers + 1):
        start = keras.initializers.GlorotUniform(seed=10 * seed + depth)
        if depth == layers:
            model.add(keras.layers.Dense(1, kernel_initializer=start))
        else:
            model.add(keras.layers.Dense(units, activation, kernel_initializer=start))
            model.add(keras.layers.Dropout(dropout, seed=10 * seed + depth))
    model.compile(keras.optimizers.Adam(0.02), "mse")
    return model


def watch_training(model: Any, tracts: int) -> Iterator[Snapshot]:
    """Train a model on the first `tracts` training tracts, pausing now and then for a picture."""
    train, validation = validation_split()
    train, columns = train.head(tracts), [*_INPUTS, "CMEDV"]
    centre, spread = train[columns].mean().to_numpy(), train[columns].std().to_numpy()
    scaled = (pd.concat([train, validation])[columns].to_numpy() - centre) / spread
    inputs, target = np.split(scaled.astype("float32"), [len(_INPUTS)], axis=1)
    grid = (_grid() - centre[:-1]) / spread[:-1]

    def score(predictions: np.ndarray) -> list[float]:
        errors = np.split(spread[-1] * (predictions - target), [len(train)])
        return [float(np.sqrt(np.mean(part**2))) for part in errors]

    design = np.column_stack([inputs, np.ones(len(inputs))])
    line = np.linalg.lstsq(design[: len(train)], target[: len(train)], rcond=None)[0]
    scores = {}
    for epoch in range(EPOCHS + 1):
        if epoch > 0:  # `fit` would spend far longer setting up each epoch
            model.train_on_batch(inputs[: len(train)], target[: len(train)])
        if epoch % 5 == 0:
            scores[epoch] = score(model(inputs).numpy())
        if epoch in _FRAMES:
            outputs = _outputs_by_layer(model, grid)
            values = outputs[-1][..., 0] * spread[-1] + centre[-1]
            curves = pd.DataFrame(scores, index=["training", "validation"]).T
            weights = model.get_weights()[::2]
            yield Snapshot(outputs, weights, values, curves, train, score(design @ line)[1])


def plot_snapshot(snapshot: Snapshot) -> None:
    """The neurons, the fit and the learning curves, side by side."""
    figure = plt.figure(figsize=(FIGURE_SIZE[0], 3.2))  # below three rows of controls
    sizes = ", ".join(str(output.shape[-1]) for output in snapshot.outputs)
    figure.set_label(f"Layers of {sizes} neurons, each drawn as a map of its output. Two charts")
    _draw_neurons(figure.add_axes((0, 0.02, 0.32, 0.88)), snapshot)
    _draw_fit(figure.add_axes((0.4, 0.18, 0.22, 0.72)), snapshot)
    ax = figure.add_axes((0.77, 0.18, 0.2, 0.66))
    ax.axhline(snapshot.line_rmse, color=GREY, linestyle="--", label="regression")
    training, validation = snapshot.curves.iloc[-1]
    scores = f"Training {training:.2f}\nValidation {validation:.2f}"
    unfinished = f"Unfinished:\nepoch {snapshot.epoch} of {EPOCHS}"
    plot_curves(snapshot.curves, ax=ax).legend(loc="upper right", borderaxespad=0, borderpad=0)
    ax.set_title(scores if snapshot.epoch == EPOCHS else unfinished)
    ax.set(xlim=(0, EPOCHS), ylim=(0, 14), yticks=[0, 5, 10])


def plot_playground(
    layers: int = 1,
    units: int = 4,
    activation: str = "relu",
    dropout: float = 0.0,
    tracts: int = 284,
    seed: int = 0,
) -> None:
    """Train a network and plot the result."""
    *_, last = watch_training(build_network(layers, units, activation, dropout, seed), tracts)
    plot_snapshot(last)


def _stages(tracts: int, **design: Any) -> Iterator[Stage]:
    for snapshot in watch_training(build_network(**design), tracts):
        yield partial(plot_snapshot, snapshot), snapshot.epoch / EPOCHS


def explore_network() -> Explorer:
    """Choose a network's shape. Each change trains it afresh."""
    sizes, counts = [1, 2, 3, 4, 6, 8, 16, 32, 64], [20, 40, 100, len(validation_split()[0])]
    controls = {
        "layers": ipywidgets.IntSlider(1, min=0, max=3, description="Hidden layers"),
        "units": ipywidgets.SelectionSlider(options=sizes, value=4, description="Units"),
        "activation": ipywidgets.Dropdown(
            options=list(ACTIVATIONS), value="relu", description="Activation"
        ),
        "dropout": ipywidgets.FloatSlider(0, min=0, max=0.7, step=0.1, description="Dropout"),
        "tracts": ipywidgets.SelectionSlider(
            options=counts, value=counts[-1], description="Training tracts"
        ),
        "seed": ipywidgets.IntSlider(0, min=0, max=9, description="Seed"),
    }
    return Explorer(plot_playground, controls, busy="Training", stages=_stages)


def _grid() -> np.ndarray:
    rooms, pollution = np.linspace(*_EXTENT[:2], _PIXELS), np.linspace(*_EXTENT[2:], _PIXELS)
    return np.stack(np.meshgrid(rooms, pollution), axis=-1)


def _outputs_by_layer(model: Any, grid: np.ndarray) -> list[np.ndarray]:
    outputs = [grid.reshape(-1, len(_INPUTS))]
    for layer in model.layers[::2]:  # between them are the dropout layers, idle outside training
        outputs.append(layer(outputs[-1]).numpy())
    return [output.reshape(_PIXELS, _PIXELS, -1) for output in outputs]


def _draw_neurons(ax: Axes, snapshot: Snapshot) -> None:
    """Each neuron is a small map of its own output."""
    sizes = [output.shape[-1] for output in snapshot.outputs]
    places = np.linspace(1.9, 9.9, len(sizes))
    rows = [min(size, _MOST_DRAWN) for size in sizes]
    pitch = min(1.6, _MOST_DRAWN / max(rows), 5 / len(sizes))  # from one row to the next
    half = 0.43 * pitch
    columns = [
        [(x, pitch * ((count - 1) / 2 - row)) for row in range(count)]
        for x, count in zip(places, rows, strict=True)
    ]
    for (left, right), weights in zip(pairwise(columns), snapshot.weights, strict=True):
        drawn = weights[: len(left), : len(right)].ravel()
        links = [[(x + half, y), (u - half, v)] for x, y in left for u, v in right]
        colors, widths = np.where(drawn > 0, BLUE, ORANGE).tolist(), np.minimum(1.5 * abs(drawn), 4)
        ax.add_collection(LineCollection(links, colors=colors, linewidths=widths, alpha=0.7))
    for column, output in zip(columns, snapshot.outputs, strict=True):
        for neuron, (x, y) in enumerate(column):
            square = (x - half, x + half, y - half, y + half)
            ax.imshow(output[::3, ::3, neuron], extent=square, origin="lower", zorder=3)
        if (more := output.shape[-1] - len(column)) > 0:
            ax.text(column[0][0], -4.6, f"+{more}", ha="center")
    for name, (x, y) in zip(_INPUTS, columns[0], strict=True):
        ax.text(x - half - 0.1, y, name, ha="right", va="center")
    ax.set(xlim=(-0.8, 10.8), ylim=(-4.8, 4.2), aspect="auto")
    ax.set_title("What each neuron puts out")
    ax.axis("off")


def _draw_fit(ax: Axes, snapshot: Snapshot) -> None:
    train = snapshot.train
    image = ax.imshow(snapshot.values, extent=_EXTENT, origin="lower", aspect="auto")
    image.set_clim(5, CAP)
    rooms, pollution = train[_INPUTS].T.to_numpy()
    ax.scatter(rooms, pollution, 18, train["CMEDV"], vmin=5, vmax=CAP, ec="w", lw=0.5)
    ax.set(xlabel="Rooms (RM)", ylabel="Pollution (NOX)")
    ax.set_title("Value (1,000 dollars)")
    ax.grid(False)
    plt.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.04, 1)))
