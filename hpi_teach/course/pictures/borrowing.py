"""Pictures for lesson 13: a penalty's effect against a known truth, and the Huber loss."""

from collections.abc import Mapping
from functools import partial

import ipywidgets
import keras
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from hpi_teach.course.lesson_network import smooth
from hpi_teach.course.pictures.diagram import panels
from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.judging.criteria import error_against
from hpi_teach.views.plots.index_plots import date_axis
from hpi_teach.views.style import BLACK, BLUE, GREY, SKY, new_axes
from hpi_teach.views.widget import Explorer

STRENGTHS = [1, 3, 10, 30, 100, 300, 1000, 3000, 10000]
CRASH, CRASH_MONTH = np.log(0.8), 60


def plot_against_truth(
    indices: Mapping[str, PriceIndex], truth: PriceIndex, ax: Axes | None = None
) -> Axes:
    """One or two indices on the truth, with their errors. Each is drawn around its own mean.

    On a base period, the luck of that one month would shift a whole line.
    """
    ax, dates = new_axes(ax), truth.periods.to_timestamp()

    def around_mean(index: PriceIndex) -> pd.Series:
        return 100 * index.values / np.exp(np.log(index.values).mean())

    styles = [(SKY, 1.2), (BLUE, 2.0)][-len(indices) :]
    for (name, index), (color, width) in zip(indices.items(), styles, strict=True):
        label = f"{name}: error {error_against(index, truth):.1f}%"
        ax.plot(dates, around_mean(index), color=color, lw=width, label=label)
    ax.plot(dates, around_mean(truth), color=BLACK, ls=(0, (3, 2)), lw=1.3, label="truth")
    ax.set_ylabel("Index (average = 100)")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 0.98), ncols=3, columnspacing=1)
    date_axis(ax)
    return ax


def plot_huber(limit: float) -> Axes:
    """Half the squared residual, and the Huber loss, which equals it within the limit."""
    ax, residuals = new_axes(), np.linspace(-5 * limit, 5 * limit, 201)
    huber = keras.losses.huber(0.0, residuals[:, None], delta=limit)
    ax.plot(residuals, residuals**2 / 2, color=GREY, ls="--", label="half the square")
    ax.plot(residuals, huber, color=BLUE, lw=2.2, label="Huber")
    ax.plot([-limit, limit], [limit**2 / 2] * 2, "o", color=BLACK, label="the limit")
    ax.set(xlabel="Residual (log price)", ylabel="Loss")
    ax.legend(loc="upper center")
    return ax


def plot_strength(
    evidence: np.ndarray,
    sales: Sales,
    truth: PriceIndex,
    strength: int,
    every: int = 1,
    crash: bool = False,
) -> list[Axes]:
    """The index at one strength, and the error at each. One sale in `every` is used."""

    def as_index(levels: np.ndarray) -> PriceIndex:
        return PriceIndex.from_series(pd.Series(np.exp(levels), sales.periods))

    fall = crash * CRASH * (np.arange(len(sales.periods)) >= CRASH_MONTH)
    period = np.eye(len(sales.periods))[sales.period_codes]
    weights = (np.arange(len(sales)) % every == 0).astype(float)
    truth, evidence = as_index(truth.log_path + fall), evidence + period @ fall
    indices = {k: as_index(smooth(evidence, period, weights, k)) for k in STRENGTHS}
    errors = pd.Series({k: error_against(index, truth) for k, index in indices.items()})

    paths, curve = panels(2, widths=(2, 1))
    plot_against_truth({f"strength {strength:,}": indices[strength]}, truth, paths)
    curve.semilogx(errors.index, errors, color=GREY)
    curve.plot(strength, errors[strength], "o", color=BLUE, ms=8)
    curve.set(xlabel="Strength", ylabel="Error against the truth (%)", ylim=(0, None))
    curve.set_xticks([1, 100, 10000], ["1", "100", "10,000"])
    curve.minorticks_off()
    return [paths, curve]


def explore_strength(evidence: np.ndarray, sales: Sales, truth: PriceIndex) -> Explorer:
    """Move the penalty's strength, thin the market further, or add a crash."""
    strengths = [(f"{strength:,}", strength) for strength in STRENGTHS]
    amounts = [(f"{len(sales) // every:,}", every) for every in (1, 4)]
    narrow = {"width": "max-content"}
    controls = {
        "strength": ipywidgets.SelectionSlider(options=strengths, value=3, description="Strength"),
        "every": ipywidgets.Dropdown(options=amounts, description="Sales", layout=narrow),
        "crash": ipywidgets.Checkbox(
            False, description="A crash of 20%", indent=False, layout=narrow
        ),
    }
    return Explorer(partial(plot_strength, evidence, sales, truth), controls)
