"""Pictures for lesson 7: logs, a line for each quarter, and the choice of features."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from hpi_teach.course.pictures.diagram import panels
from hpi_teach.data import datasets
from hpi_teach.data.features import Features
from hpi_teach.data.sales import Sales
from hpi_teach.indices.hedonic import hedonic_index
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.judging.criteria import error_against
from hpi_teach.judging.simulation import simulate_market
from hpi_teach.views.plots.index_plots import plot_indices
from hpi_teach.views.style import BLUE, GREY, PALETTE, new_axes
from hpi_teach.views.widget import Explorer

CHOICES = {
    "size": Features(log=["tot_sf"]),
    "bedrooms": Features(numeric=["beds"]),
    "grade": Features(numeric=["bldg_grade"]),
    "district": Features(categorical=["area"]),
    "lot": Features(log=["lot_sf"]),
    "age": Features(numeric=["age"]),
    "waterfront": Features(numeric=["wfnt"]),
}
GRADE = 7  # Seattle's commonest


def plot_dollars_and_logs(table: pd.DataFrame) -> tuple[Axes, Axes]:
    """Price against living area for a sample of sales, as recorded and in logarithms."""
    dollars, logs = panels(2)
    sample = table.sample(4000, random_state=0)
    size, price = sample["tot_sf"], sample["sale_price"]
    dollars.plot(size, price / 1e6, ".", color=GREY, alpha=0.3, ms=4)
    dollars.set(xlabel="Living area (square feet)", ylabel="Price (millions of dollars)")
    dollars.set_title(f"{len(sample):,} of the sales")
    logs.plot(np.log(size), np.log(price), ".", color=BLUE, alpha=0.3, ms=4)
    logs.set(title="The same, in logs", xlabel="Log of living area", ylabel="Log of price")
    return dollars, logs


def plot_quarter_lines(table: pd.DataFrame, fit: Any, quarters: Sequence[str]) -> Axes:
    """Some quarters' sales of one grade, and the line that a statsmodels fit gives each quarter."""
    ax, sizes = new_axes(), np.array([600, 3500])
    for quarter, color in zip(quarters, PALETTE, strict=False):
        sold = table[(table["quarter"] == quarter) & (table["bldg_grade"] == GRADE)]
        ax.plot(*np.log(sold[["tot_sf", "sale_price"]]).T.to_numpy(), ".", color=color, alpha=0.2)
        ends = pd.DataFrame({"tot_sf": sizes, "quarter": quarter, "bldg_grade": GRADE})
        shift = fit.params.get(f"C(quarter)[T.{quarter}]")
        label = f"{quarter}: " + ("reference" if shift is None else f"{shift:+.3f}")
        ax.plot(np.log(sizes), fit.predict(ends), color=color, lw=2.5, label=label)
    ax.set(title=f"Homes of grade {GRADE}", xlabel="Log of living area", ylabel="Log of price")
    ax.legend(loc="upper left", reverse=True)
    return ax


def plot_chosen_features(simulated: bool, **ticked: bool) -> Axes:
    """The hedonic index from the ticked `CHOICES`, beside the best yardstick that there is."""
    sales, yardstick = _market(simulated)
    index = hedonic_index(sales, sum((CHOICES[n] for n in ticked if ticked[n]), Features()))
    labels = ["ticked features", "truth" if simulated else "every feature"]
    ax = plot_indices(index, yardstick, labels=labels)
    ax.set_title(f"{'Error' if simulated else 'Gap'}: {error_against(index, yardstick):.1f}%")
    return ax


def explore_features() -> Explorer:
    """Add and drop features, in a simulated market or the real one."""
    boxes = {
        name: ipywidgets.Checkbox(
            name == "size", description=name, indent=False, layout={"width": "105px"}
        )
        for name in CHOICES
    }
    market = ipywidgets.Dropdown(
        options={"simulated": True, "real Seattle": False}, layout={"width": "120px"}
    )
    return Explorer(plot_chosen_features, {**boxes, "simulated": market})


@cache
def _market(simulated: bool) -> tuple[Sales, PriceIndex]:
    if simulated:
        return simulate_market(freq="quarter")
    sales = datasets.seattle_sales("quarter")
    fullest = hedonic_index(sales, datasets.SEATTLE_FEATURES)
    return sales, PriceIndex.from_series(fullest.values, "truth")  # drawn as the truth would be
