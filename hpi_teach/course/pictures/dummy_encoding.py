"""Pictures for lesson 2: dummy columns, parallel and separate slopes, and the reference level."""

from functools import partial

import ipywidgets
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle
from matplotlib.typing import ColorType
from sklearn.linear_model import LinearRegression

from hpi_teach.course.pictures.diagram import canvas, panels
from hpi_teach.course.pictures.linear_models import plot_homes
from hpi_teach.views.style import BLACK, BLUE, GREEN, ORANGE, PURPLE, RED, new_axes
from hpi_teach.views.widget import Explorer

TYPE_COLORS = {"Duplex": ORANGE, "OneFam": BLUE, "Twnhs": GREEN, "TwnhsE": RED, "TwoFmCon": PURPLE}


def plot_parallel_lines(homes: pd.DataFrame, model: LinearRegression) -> Axes:
    """The two lines of a model fitted on living area and the `remodeled` dummy, in that order."""
    return _plot_two_lines(
        homes, homes["remodeled"], "remodeled", [model.intercept_, *model.coef_, 0]
    )


def plot_separate_slopes(homes: pd.DataFrame, slopes: pd.Series) -> Axes:
    """The two lines from an intercept and the coefficients of area, duplex and their product."""
    return _plot_two_lines(homes, homes["Bldg_Type"] == "Duplex", "duplex", list(slopes))


def _plot_two_lines(homes: pd.DataFrame, dummy: pd.Series, name: str, terms: list[float]) -> Axes:
    ax = new_axes()
    for value, color in [(0, BLUE), (1, ORANGE)]:
        group = homes[dummy == value]
        plot_homes(group, color, ax).lines[-1].set_alpha(0.35 if len(group) > 100 else 1)
        intercept, slope = terms[0] + terms[2] * value, terms[1] + terms[3] * value
        label = f"{name} = {value}:  {intercept:,.0f} + {slope:.2f} × area"
        ax.axline((0, intercept), slope=slope, color=color, lw=2, label=label)
    ax.legend(loc="upper left")
    return ax


def draw_dummy_columns(building_types: pd.Series) -> Axes:
    """A few homes' building types, and beside them the 0/1 columns that they become."""
    words = (
        f"A column of building types ({', '.join(building_types)}) becomes one column for each "
        "type. A home has a 1 under its own type and 0 under the others, so each row sums to 1."
    )
    ax = canvas(3.0, words)
    for column, name in [(-1.7, "Bldg_Type"), *enumerate(TYPE_COLORS), (5.3, "row sum")]:
        ax.text(column, -0.9, name, ha="center", va="center", weight="bold")
    for row, building_type in enumerate(building_types):
        tint = to_rgba(TYPE_COLORS[building_type], 0.45)
        draw_cell(ax, -1.7, row, building_type, tint, width=1.2)
        ax.text(-0.78, row, "→", ha="center", va="center")
        dummies = [int(level == building_type) for level in TYPE_COLORS]
        for column, dummy in enumerate(dummies):
            draw_cell(ax, column, row, str(dummy), tint if dummy else "#F2F2F2")
        ax.text(5.3, row, str(sum(dummies)), ha="center", va="center")
    ax.set(xlim=(-2.35, 5.75), ylim=(len(building_types) - 0.5, -1.3))
    return ax


def draw_cell(ax: Axes, x: float, y: float, text: str, fill: ColorType, width: float = 1) -> None:
    """One shaded cell of a drawn table, centred on a point."""
    ax.add_patch(Rectangle((x - width / 2, y - 0.5), width, 1, fc=fill, ec="white", lw=3))
    ax.text(x, y, text, ha="center", va="center")


def plot_reference_level(homes: pd.DataFrame, reference: str) -> tuple[Axes, Axes]:
    """Fit price on area and building type without one level's dummy: its lines and coefficients."""
    dummies = pd.get_dummies(homes["Bldg_Type"], dtype=int).drop(columns=reference)
    columns = pd.concat([homes["Gr_Liv_Area"], dummies], axis=1)
    model = LinearRegression().fit(columns, homes["Sale_Price"])
    shifts = dict(zip(dummies, model.coef_[1:], strict=True)) | {reference: 0.0}

    lines, bars = panels(2)
    plot_homes(homes, ax=lines).set(xlim=(500, 2500), ylim=(0, 400_000), title="The five lines")
    for row, (level, color) in enumerate(TYPE_COLORS.items()):
        shift, is_reference = shifts[level], level == reference
        start = (0, model.intercept_ + shift)
        lines.axline(start, slope=model.coef_[0], color=color, lw=3.5 if is_reference else 1.2)
        bars.barh(level, shift, color=color)
        text = "reference" if is_reference else f"{shift:+,.0f}"
        bars.text(max(shift, 0) + 3000, row, text, va="center")
    bars.axvline(0, color=BLACK, lw=1)
    bars.set(xlim=(-90_000, 145_000), xticks=[], xlabel=f"Dollars above {reference}")
    bars.set_title(f"Intercept {model.intercept_:,.0f}, slope {model.coef_[0]:.2f}")
    bars.grid(False)
    return lines, bars


def explore_reference_level(homes: pd.DataFrame) -> Explorer:
    """Change the reference level, and watch the coefficients move while the lines stay put."""
    choice = ipywidgets.Dropdown(options=[*TYPE_COLORS], value="OneFam", description="Reference")
    return Explorer(partial(plot_reference_level, homes), {"reference": choice})
