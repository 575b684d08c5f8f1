"""Pictures for lesson 3: a tree's questions, its stair steps and its map."""

from functools import partial

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from sklearn.tree import DecisionTreeRegressor

from hpi_teach.course.pictures.diagram import canvas, panels
from hpi_teach.course.pictures.dummy_encoding import TYPE_COLORS
from hpi_teach.course.pictures.linear_models import WITH_COMMAS, plot_homes
from hpi_teach.views.style import BLUE, FIGURE_SIZE, GREY, new_axes
from hpi_teach.views.widget import Explorer

_LOCATION = ["Longitude", "Latitude"]


def draw_tree(tree: DecisionTreeRegressor) -> Axes:
    """A tree of depth 3 or less, fitted on `Gr_Liv_Area` and dummies, as a flow chart."""
    ax = canvas(3.3, "A decision tree.")
    words = _draw_node(ax, tree, node=0, x=0.5, depth=0)
    ax.figure.set_label(f"{ax.figure.get_label()} {words}")
    ax.set(xlim=(0, 1), ylim=(tree.get_depth() + 0.35, -0.35))
    return ax


def _draw_node(ax: Axes, tree: DecisionTreeRegressor, node: int, x: float, depth: int) -> str:
    """Draw a node and all below it, and return the same in words."""
    nodes, below = tree.tree_, []
    if nodes.children_left[node] < 0:  # scikit-learn's mark for a leaf
        text, fill = f"{nodes.value[node].item():,.0f}", "#CCE3F0"
    else:
        feature, threshold = tree.feature_names_in_[nodes.feature[node]], nodes.threshold[node]
        question = f"area ≤ {threshold:,g}?" if feature == "Gr_Liv_Area" else f"{feature} = 0?"
        text, fill = question, "white"
        branches = [(nodes.children_left[node], -1, "yes"), (nodes.children_right[node], 1, "no")]
        for child, side, answer in branches:
            child_x = x + side / 2 ** (depth + 2)
            ax.plot([x, child_x], [depth, depth + 1], color=GREY, lw=1)
            middle = ((x + child_x) / 2, depth + 0.5)
            ax.text(*middle, answer, ha="center", va="center", backgroundcolor="white")
            below.append(f"If {answer}: {_draw_node(ax, tree, child, child_x, depth + 1)}.")
    box = {"boxstyle": "round,pad=0.15", "facecolor": fill, "edgecolor": GREY}
    label = f"{text}\n{nodes.n_node_samples[node]:,} homes"
    ax.text(x, depth, label, ha="center", va="center", bbox=box)
    return f"{text} ({' '.join(below)})" if below else f"{text} dollars"


def plot_sweep(sweep: pd.DataFrame) -> list[Axes]:
    """Predicted prices by living area (the rows), a panel for each building type (the columns)."""
    figure, axes = plt.subplots(
        1, sweep.shape[1], figsize=FIGURE_SIZE, sharex=True, sharey=True, layout="constrained"
    )
    for ax, building_type in zip(axes, sweep, strict=True):
        ax.plot(sweep[building_type], color=TYPE_COLORS[building_type], lw=2)
        ax.set(title=building_type, xticks=[1000, 3000])
    axes[0].set(ylabel="Predicted price (dollars)", ylim=(0, None))
    axes[0].yaxis.set_major_formatter(StrMethodFormatter(WITH_COMMAS))
    figure.supxlabel("Living area (square feet)")
    return list(axes)


def plot_price_map(
    tree: DecisionTreeRegressor, homes: pd.DataFrame, ax: Axes | None = None
) -> Axes:
    """Colour Ames by the predictions of a tree fitted on longitude and latitude, in that order."""
    ax = new_axes(ax)
    (west, south), (east, north) = homes[_LOCATION].min() - 0.002, homes[_LOCATION].max() + 0.002
    longitude, latitude = np.meshgrid(np.linspace(west, east, 220), np.linspace(south, north, 220))
    grid = pd.DataFrame({"Longitude": longitude.ravel(), "Latitude": latitude.ravel()})
    image = ax.imshow(
        tree.predict(grid).reshape(longitude.shape),
        extent=(west, east, south, north),
        origin="lower",
        aspect=1 / np.cos(np.radians(north)),  # a degree of longitude is the shorter one
        interpolation="nearest",
        vmin=50_000,
        vmax=400_000,
    )
    ax.plot(homes["Longitude"], homes["Latitude"], ".", color="white", ms=2, mew=0)
    ax.set(xlabel="Longitude", ylabel="Latitude")
    ax.locator_params(nbins=3)
    ax.grid(False)
    scale = ax.inset_axes((1.03, 0, 0.04, 1))
    ticks, commas = MaxNLocator(4), StrMethodFormatter(WITH_COMMAS)
    plt.colorbar(
        image, scale, label="Predicted (dollars)", ticks=ticks, format=commas, extend="both"
    )
    return ax


def plot_depth(train: pd.DataFrame, test: pd.DataFrame, depth: int) -> tuple[Axes, Axes]:
    """Two trees of one depth, with their errors: one on living area, one on location."""
    steps, town = panels(2)
    by_area = _fit_and_report(["Gr_Liv_Area"], train, test, depth, steps)
    areas = pd.DataFrame({"Gr_Liv_Area": range(300, 4000, 5)})
    plot_homes(train, ax=steps).plot(areas, by_area.predict(areas), color=BLUE, lw=1.2)
    plot_price_map(_fit_and_report(_LOCATION, train, test, depth, town), train, town)
    town.set(xticks=[], yticks=[])
    return steps, town


def _fit_and_report(
    features: list[str], train: pd.DataFrame, test: pd.DataFrame, depth: int, ax: Axes
) -> DecisionTreeRegressor:
    tree = DecisionTreeRegressor(max_depth=depth, random_state=0)
    tree.fit(train[features], train["Sale_Price"])
    seen, unseen = (
        (homes["Sale_Price"] - tree.predict(homes[features])).abs().mean()
        for homes in (train, test)
    )
    title = f"{tree.get_n_leaves():,} leaves\nMAE: training {seen:,.0f}, test {unseen:,.0f}"
    ax.set_title(title)
    return tree


def explore_depth(train: pd.DataFrame, test: pd.DataFrame) -> Explorer:
    """Deepen two trees, and watch their steps, their map and their errors."""
    depth = ipywidgets.IntSlider(3, min=1, max=30, description="Depth")
    return Explorer(partial(plot_depth, train, test), {"depth": depth})


def plot_refits(homes: pd.DataFrame, depths: list[int]) -> list[Axes]:
    """For each depth, trees on living area that were grown on eight random halves of the homes."""
    axes, areas = panels(len(depths)), pd.DataFrame({"Gr_Liv_Area": range(300, 4000, 10)})
    for ax, depth in zip(axes, depths, strict=True):
        plot_homes(homes, ax=ax).set(title=f"Depth {depth}", xticks=[1000, 3000])
        for seed in range(8):
            half = homes.sample(frac=0.5, random_state=seed)
            tree = DecisionTreeRegressor(max_depth=depth).fit(half[[*areas]], half["Sale_Price"])
            ax.plot(areas, tree.predict(areas), color=BLUE, lw=0.8, alpha=0.6)
        ax.label_outer()
    return axes
