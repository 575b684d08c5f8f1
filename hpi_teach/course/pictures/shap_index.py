"""Pictures for lesson 10: DeepLIFT's chord and flow, and one home's price taken apart."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.text import Text

from hpi_teach.course.pictures.diagram import arrow, box, canvas, panels
from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.views.plots.index_plots import date_axis, plot_indices
from hpi_teach.views.style import BLACK, BLUE, GREY, LABEL_POINTS, RED, SKY, new_axes
from hpi_teach.views.widget import Explorer

BACKGROUND_SIZE = 30  # sales; few enough that the widget answers quickly


def plot_chord(reference: float, home: float) -> Axes:
    """The ReLU, and the straight line that DeepLIFT puts in its place between two inputs."""
    ax, ends = new_axes(), np.array([reference, home])
    heights = np.maximum(ends, 0)
    span = np.array([min(*ends, 0) - 1, 0, max(*ends, 0) + 1])
    rise, run = heights[1] - heights[0], home - reference
    ax.plot(span, np.maximum(span, 0), color=BLUE, lw=2.2, label="ReLU")
    ax.plot(ends, heights, "o-", color=RED, lw=2.2, label=f"chord, of slope {rise:g}/{run:g}")
    ax.plot([reference, home, home], [heights[0], *heights], color=GREY, ls=":")
    for name, point in zip(("reference", "home"), zip(ends, heights, strict=True), strict=True):
        ax.annotate(name, point, (-4, 8), textcoords="offset points", ha="right")
    ax.set(xlabel="What goes in, z", ylabel="What comes out")
    ax.legend(loc="upper left")
    return ax


def draw_flow(size: float = 1, date: float = 1) -> Axes:
    """DeepLIFT on 0.5 relu(3 size + 2 date - 2), from a reference of zeros: forward, then back."""
    parts = np.array([3 * size, 2 * date])
    change = parts.sum()
    active = max(change - 2, 0)
    multiplier = active / change if change else 0
    contributions = 0.5 * multiplier * parts

    words = (
        f"Forward, from the reference to this home: size changes by {size:g} and date by {date:g}. "
        f"Times 3 and 2, they move the sum from −2 to {change - 2:g}, the ReLU from 0 to "
        f"{active:g}, and the output to {0.5 * active:g}. Back: the output's weight of 0.5, times "
        f"the chord's slope of {active:g}/{change:g}, times each input's weight and change, gives "
        f"size a contribution of {contributions[0]:g} and date {contributions[1]:g}."
    )
    ax = canvas(3.2, words)
    ax.text(0.1, 2.98, "Forward: from the reference → to this home", color=BLUE, weight="bold")
    total = box(ax, 3.1, 2.25, f"sum − 2\n−2 → {change - 2:g}", BLUE)
    relu = box(ax, 5.1, 2.25, f"ReLU\n0 → {active:g}", BLUE)
    arrow(ax, box(ax, 0.95, 2.55, f"size: 0 → {size:g}", BLUE), total, "× 3")
    arrow(ax, box(ax, 0.95, 1.95, f"date: 0 → {date:g}", BLUE), total, "× 2")
    arrow(ax, total, relu)
    arrow(ax, relu, box(ax, 7.2, 2.25, f"output\n0 → {0.5 * active:g}", BLUE), "× 0.5")

    ax.text(0.1, 1.3, "Back: what a unit of each change is worth", color=RED, weight="bold")
    total, relu = box(ax, 3.5, 0.6, f"{0.5 * multiplier:g}", RED), box(ax, 5.5, 0.6, "0.5", RED)
    arrow(ax, box(ax, 7.2, 0.6, "1", RED), relu, "× 0.5")
    arrow(ax, relu, total, f"× {active:g}/{change:g}")
    for y, name, weight, value, contribution in zip(
        (0.9, 0.3), ("size", "date"), (3, 2), (size, date), contributions, strict=True
    ):
        text = f"{name}: {0.5 * multiplier * weight:g} × {value:g} = {contribution:g}"
        arrow(ax, total, box(ax, 1.15, y, text, RED), f"× {weight}")
    return ax


def enlarge_labels() -> None:
    """Give the labels of the plot that SHAP has just drawn the size that a slide needs."""
    for text in plt.gcf().findobj(Text):
        text.set_fontsize(LABEL_POINTS)


def plot_own_paths(model: Any, homes: np.ndarray, *indices: PriceIndex) -> Axes:
    """Indices, over the path that the model predicts for each of `homes`."""
    periods, ax = indices[0].periods, new_axes()
    logs = model(_in_every_period(model, homes, len(periods))).numpy().reshape(len(homes), -1)
    paths = 100 * np.exp(logs - logs[:, :1])
    lines = ax.plot(periods.to_timestamp(), paths.T, color=GREY, alpha=0.3, lw=0.7)
    lines[0].set_label("single homes")
    return plot_indices(*indices, ax=ax, bands=False)


def explain_in_every_period(
    model: Any, homes: np.ndarray, background: Sequence[np.ndarray]
) -> tuple[np.ndarray, float]:
    """SHAP values by home, period and input (the date first), and the base value."""
    from hpi_teach.network.attribution import attribute

    count = background[0].shape[1]
    rows, names = _in_every_period(model, homes, count), [tensor.name for tensor in model.inputs]
    contributions, base = attribute(
        model, dict(zip(names, rows, strict=True)), dict(zip(names, background, strict=True))
    )
    of_period, *of_home = (contributions[name] for name in names)
    table = np.column_stack([of_period.sum(axis=1), *of_home])
    return table.reshape(len(homes), count, -1), base


def plot_contributions(contributions: pd.DataFrame, base: float, month: str) -> tuple[Axes, Axes]:
    """One period's waterfall, beside the date's SHAP value in every period. A row is a period."""
    fall, path = panels(2)
    steps = contributions.loc[month]
    ends = base + steps.cumsum()
    colors = [RED if name == "date" else SKY for name in steps.index]
    bars = fall.barh(steps.index, steps, left=ends - steps, color=colors)
    fall.bar_label(bars, [f"{step:+.2f}" for step in steps], padding=2)
    fall.axvline(base, color=GREY, ls=":")
    fall.use_sticky_edges = False
    fall.margins(x=0.3)
    fall.invert_yaxis()
    start, end = np.exp([base, ends.iloc[-1]]).round(-3)
    fall.set(title=f"From {start:,.0f} to {end:,.0f} dollars", xlabel="Log price")

    path.axhline(0, color=BLACK, lw=0.8)
    path.plot(contributions.index.to_timestamp(), contributions["date"], color=RED)
    path.plot(steps.name.to_timestamp(), steps["date"], "o", color=BLACK)
    path.set(title="The date's SHAP value", ylabel="Log price", ylim=(-0.7, 0.7))
    date_axis(path, most_ticks=5)
    return fall, path


def explore_contributions(
    networks: Mapping[str, Any], homes: pd.DataFrame, sales: Sales, centre: float = 0.0
) -> Explorer:
    """Pick a home, a month, a background and, if there are several, a network.

    `homes` holds the columns of every input after the period, and `centre` is what was subtracted
    from the log prices.
    """
    codes, features = sales.period_codes, homes.to_numpy()
    by_price = np.argsort(sales.log_prices, kind="stable")
    chosen = features[by_price[(len(sales) * np.array([0.05, 0.5, 0.98])).astype(int)]]
    pools = {
        "any sales": np.arange(len(sales)),
        f"sales of {sales.periods[0]}": np.flatnonzero(codes == 0),
        f"sales of {sales.periods[-1]}": np.flatnonzero(codes == codes.max()),
        "the dearest tenth": by_price[-len(sales) // 10 :],
    }

    @cache
    def explained(network: str, background: str) -> tuple[np.ndarray, float]:
        rows = np.random.default_rng(0).permutation(pools[background])[:BACKGROUND_SIZE]
        model, periods = networks[network], np.eye(len(sales.periods))[codes[rows]]
        return explain_in_every_period(model, chosen, [periods, *_split(model, features[rows])])

    def plot(month: str, home: int, background: str, network: str = next(iter(networks))) -> None:
        contributions, base = explained(network, background)
        table = pd.DataFrame(contributions[home], sales.periods, ["date", *homes])
        plot_contributions(table, centre + base, month)

    months, narrow = list(sales.periods.astype(str)), {"width": "max-content"}
    period = sales.freq.capitalize()
    kinds = [("cheap", 0), ("middling", 1), ("dear", 2)]
    controls = {
        "month": ipywidgets.SelectionSlider(options=months, value=months[-6], description=period),
        "home": ipywidgets.Dropdown(options=kinds, value=2, description="Home", layout=narrow),
        "background": ipywidgets.Dropdown(
            options=[*pools], description="Background", layout=narrow
        ),
    }
    if len(networks) > 1:
        controls["network"] = ipywidgets.Dropdown(
            options=[*networks], description="Network", layout=narrow
        )
    return Explorer(plot, controls, busy="Explaining")


def _split(model: Any, homes: np.ndarray) -> list[np.ndarray]:
    """Deal the columns of `homes` out to the model's inputs that follow the period."""
    return np.hsplit(
        homes, np.cumsum([tensor.shape[1] for tensor in model.inputs[1:-1]], dtype=int)
    )


def _in_every_period(model: Any, homes: np.ndarray, count: int) -> list[np.ndarray]:
    """The period dummies and the features, for each home sold once in each period."""
    return [np.tile(np.eye(count), (len(homes), 1)), *_split(model, homes.repeat(count, axis=0))]


explore_shares = explore_contributions  # in released notebooks
