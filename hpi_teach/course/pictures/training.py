"""Pictures for lesson 9: learning curves, and the symptoms of each fault in training."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import ipywidgets
import keras
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

import hpi_teach as hpi
from hpi_teach.course.checks.training import Checkup, examine, first_fault
from hpi_teach.course.lesson_network import FEATURES, Inputs, build, prepare, take, train
from hpi_teach.course.pictures.diagram import panels
from hpi_teach.course.pictures.two_branch_network import draw_baseline
from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.views.plots.index_plots import date_axis
from hpi_teach.views.style import BLACK, BLUE, GREY, METHOD_COLORS, PURPLE, new_axes
from hpi_teach.views.widget import Explorer


def plot_learning(
    history: keras.callbacks.History, regression_error: float, ax: Axes | None = None
) -> Axes:
    """The training and held-out errors by epoch, with a regression's held-out error for scale."""
    ax, epochs = new_axes(ax), np.array(history.epoch) + 1
    ax.plot(epochs, np.sqrt(history.history["loss"]), ".-", color=GREY, label="training")
    ax.plot(epochs, np.sqrt(history.history["val_loss"]), ".-", color=BLUE, label="held out")
    ax.axhline(regression_error, color=METHOD_COLORS["hedonic"], ls="--", label="regression")
    ax.set(xlabel="Epoch", ylabel="RMSE (log price)")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    ax.legend(loc="upper right")
    return ax


def plot_symptoms(
    patients: Mapping[str, tuple[keras.Model, Inputs]],
    sales: Sales,
    baseline: PriceIndex,
    held_out: np.ndarray,
) -> list[Axes]:
    """The index and the mean residuals of one or two networks, each given with its inputs."""
    checkups = {
        name: examine(model, inputs, sales, baseline, held_out)
        for name, (model, inputs) in patients.items()
    }
    axes = panels(2)
    _draw_symptoms(checkups, baseline, *axes)
    return axes


def _draw_symptoms(
    checkups: Mapping[str, Checkup], baseline: PriceIndex, paths: Axes, residuals: Axes
) -> None:
    draw_baseline(paths, baseline)
    residuals.axhline(0, color=BLACK, lw=0.8)
    for (name, checkup), color in zip(checkups.items(), (BLUE, PURPLE), strict=False):
        paths.plot(baseline.periods.to_timestamp(), checkup.index.values, color=color, label=name)
        residuals.plot(
            checkup.period_residuals.index.to_timestamp(),
            checkup.period_residuals,
            ".-",
            color=color,
        )
    limit = max(0.25, *np.abs(residuals.get_ylim()))  # or tiny residuals would fill the picture
    residuals.set(ylabel="Mean residual", ylim=(-limit, limit))
    paths.legend(loc="upper left")
    for ax in (paths, residuals):
        date_axis(ax, most_ticks=5)


def explore_faults(sales: Sales, held_out: np.ndarray) -> Explorer:
    """Train with any settings, read the symptoms, and then ask for the diagnosis."""
    clean = prepare(sales)
    date = (sales.period_codes - sales.period_codes.mean()) / sales.period_codes.std()
    leaky = clean | {"numbers": np.column_stack([clean["numbers"], date])}

    @cache
    def trained(
        rate: float, epochs: int, every: int, centred: bool, dated: bool, **design: Any
    ) -> tuple[keras.callbacks.History, Checkup]:
        rows = ~held_out & (np.cumsum(~held_out) % every == 0)
        inputs = leaky if dated else clean
        target = sales.log_prices - centred * sales.log_prices.mean()
        model, others = build(inputs, **design), (take(inputs, ~rows), target[~rows])
        history = train(
            model, take(inputs, rows), target[rows], epochs, rate, validation_data=others
        )
        baseline = hpi.hedonic_index(sales.subset(rows), FEATURES)
        return history, examine(model, inputs, sales, baseline, ~rows)

    def plot(diagnose: bool, **settings: Any) -> None:
        history, checkup = trained(**settings)
        learning, *others = panels(3)
        plot_learning(history, checkup.errors["held out"]["regression"], learning)
        _draw_symptoms({"network": checkup}, checkup.baseline, *others)
        fault = (first_fault(checkup) or "healthy").replace("_", " ")
        learning.figure.suptitle(f"Diagnosis: {fault if diagnose else '?'}")

    def choice(description: str, options: list[object], index: int = 0) -> ipywidgets.Dropdown:
        layout = {"width": "max-content"}
        return ipywidgets.Dropdown(
            options=options, index=index, description=description, layout=layout
        )

    def tick(description: str, value: bool) -> ipywidgets.Checkbox:
        layout = {"width": "max-content", "margin": "2px 2px 2px 16px"}
        return ipywidgets.Checkbox(value, description=description, indent=False, layout=layout)

    controls = {
        "rate": choice("Rate", [0.001, 0.003, 0.015, 0.3], 1),
        "epochs": choice("Epochs", [4, 8, 24]),
        "width": choice("Width", [4, 32, 128], 1),
        "embedding": choice("Embedding", [1, 2, 8], 1),
        "dropout": choice("Dropout", [0.0, 0.25, 0.5]),
        "every": choice("Training sales", [("all", 1), ("a sixth", 6)]),
        "centred": tick("Centre the target", True),
        "dated": tick("Add the date", False),
        "diagnose": tick("Show the diagnosis", False),
    }
    return Explorer(plot, controls, busy="Training")
