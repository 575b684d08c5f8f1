"""Pictures for lesson 1: homes and a line, a curve, and a prediction taken apart."""

from functools import partial

import ipywidgets
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter
from sklearn.linear_model import LinearRegression

from hpi_teach.course.pictures.diagram import canvas
from hpi_teach.views.style import BLACK, BLUE, GREY, ORANGE, new_axes
from hpi_teach.views.widget import Explorer

WITH_COMMAS = "{x:,.0f}"


def plot_homes(homes: pd.DataFrame, color: str = GREY, ax: Axes | None = None) -> Axes:
    """Price against living area, one dot for each Ames home, on the same scales every time."""
    ax = new_axes(ax)
    ax.plot(homes["Gr_Liv_Area"], homes["Sale_Price"], ".", color=color, alpha=0.35, ms=5, mew=0)
    ax.set(xlim=(0, 4000), xlabel="Living area (square feet)", xticks=range(0, 4001, 1000))
    ax.set(ylim=(0, 650_000), ylabel="Price (dollars)", yticks=range(0, 600_001, 200_000))
    _tidy_ticks(ax)
    return ax


def _tidy_ticks(ax: Axes) -> None:
    ax.xaxis.set_major_formatter(StrMethodFormatter(WITH_COMMAS))
    ax.yaxis.set_major_formatter(StrMethodFormatter(WITH_COMMAS))
    ax.tick_params(pad=1)
    ax.yaxis.labelpad = 1


def plot_line(homes: pd.DataFrame, intercept: float, slope: float) -> Axes:
    """A line through the homes, with the residuals of a few of them and the errors of all."""
    ax = plot_homes(homes)
    area, price = homes["Gr_Liv_Area"].to_numpy(), homes["Sale_Price"].to_numpy()
    predicted = intercept + slope * area
    few = slice(None, None, 40)
    ax.vlines(area[few], predicted[few], price[few], color=ORANGE, label="Some of the residuals")
    ax.plot(area[few], price[few], "o", color=ORANGE, ms=4)
    ax.axline((0, intercept), slope=slope, color=BLUE, label=f"{intercept:,.0f} + {slope:g} × area")
    residuals = price - predicted
    mae, rmse = np.abs(residuals).mean(), np.sqrt(np.mean(residuals**2))
    ax.set_title(f"MAE {mae:,.0f} dollars        RMSE {rmse:,.0f} dollars")
    ax.legend(loc="upper left")
    return ax


def explore_line(homes: pd.DataFrame) -> Explorer:
    """Fit the line by hand."""
    slope = ipywidgets.IntSlider(50, min=0, max=200, description="Slope")
    # An IntSlider's readout is a text box, which would read its own "40,000" as 40.
    dollars = {f"{value:,}": value for value in range(-50_000, 200_001, 2_000)}
    intercept = ipywidgets.SelectionSlider(options=dollars, value=40_000, description="Intercept")
    return Explorer(partial(plot_line, homes), {"slope": slope, "intercept": intercept})


def plot_age_curve(columns: pd.DataFrame, prices: pd.Series, curve: LinearRegression) -> Axes:
    """Price against age, with a straight line and the curve of a model that has age squared too."""
    ax, sweep = new_axes(), columns.drop_duplicates().sort_values("age")
    ax.plot(columns["age"], prices, ".", color=GREY, alpha=0.35, ms=5, mew=0)
    straight = np.polyval(np.polyfit(columns["age"], prices, 1), sweep["age"])
    ax.plot(sweep["age"], straight, "--", color=ORANGE, lw=2, label="age alone")
    ax.plot(sweep["age"], curve.predict(sweep), color=BLUE, lw=2.5, label="age and age²")
    ax.set(xlabel="Age when sold (years)", ylabel="Price (dollars)", ylim=(0, 650_000))
    _tidy_ticks(ax)
    ax.legend(loc="upper center", ncols=2)
    return ax


def draw_multiply_and_add(model: LinearRegression, home: pd.Series) -> Axes:
    """One home's prediction, set out as a sum on paper."""
    values = home[model.feature_names_in_].to_numpy(dtype=float)
    products = values * model.coef_
    terms = zip(model.feature_names_in_, values, model.coef_, products, strict=True)
    rows = [
        ["", "this home", "", "coefficient", "", "dollars"],
        *([name, f"{x:g}", "×", f"{b:,.2f}", "=", f"{term:,.0f}"] for name, x, b, term in terms),
        ["intercept", "", "", "", "", f"{model.intercept_:,.0f}"],
        ["prediction", "", "", "", "", f"{model.intercept_ + products.sum():,.0f}"],
    ]
    words = "; ".join(" ".join(filter(None, row)) for row in rows[1:])
    ax = canvas(3.0, f"Each of a home's values is multiplied by a coefficient, and added: {words}.")
    right_edges, colors = [2, 4, 4.7, 6.6, 7.3, 9.5], [BLACK, BLACK, GREY, BLUE, GREY, BLACK]
    for line, row in enumerate(rows):
        weight = "bold" if line in (0, len(rows) - 1) else "normal"
        for x, color, text in zip(right_edges, colors, row, strict=True):
            ax.text(x, line, text, ha="right", va="center", color=color, weight=weight)
    ax.hlines(len(rows) - 1.5, 7.6, 9.6, color=BLACK)
    ax.set(xlim=(0, 10), ylim=(len(rows) - 0.5, -0.5))
    return ax
