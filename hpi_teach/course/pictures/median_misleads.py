"""Pictures for lesson 6: the composition of the homes that sell, and what it does to the median."""

import ipywidgets
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from hpi_teach.course.pictures.diagram import panels
from hpi_teach.indices.median import median_index
from hpi_teach.judging.criteria import error_against
from hpi_teach.judging.simulation import simulate_market
from hpi_teach.views.plots.index_plots import plot_indices
from hpi_teach.views.style import BLUE, RED
from hpi_teach.views.widget import Explorer


def plot_composition(table: pd.DataFrame) -> tuple[Axes, Axes]:
    """The proportion of townhouses and the median size among each quarter's Seattle sales."""
    kinds, size = panels(2)
    year = _year_of_quarter(table)
    kinds.plot(100 * (table["use_type"] == "townhouse").groupby(year).mean(), ".-", color=RED)
    kinds.set(title="Townhouses", xlabel="Quarter", ylabel="Percent of sales")
    size.plot(table["tot_sf"].groupby(year).median(), ".-", color=BLUE)
    size.set(title="Size", xlabel="Quarter", ylabel="Median area (square feet)")
    return kinds, size


def plot_drifting_market(mix_drift: float, size: int) -> tuple[Axes, Axes]:
    """A simulated market's median index against its truth, beside the size of the homes sold."""
    sales, truth = simulate_market(size, mix_drift=mix_drift, freq="quarter")
    median = median_index(sales)
    prices, homes = panels(2, (2, 1))
    plot_indices(median, truth, ax=prices, bands=False)
    prices.set_title(f"The median's error: {error_against(median, truth):.1f}%")
    homes.plot(sales.table["tot_sf"].groupby(_year_of_quarter(sales.table)).median(), color=BLUE)
    homes.set(title="The homes that sold", ylabel="Median area (square feet)")
    homes.set_ylim(1000, 2600)
    homes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    return prices, homes


def explore_composition() -> Explorer:
    """Shift the composition and the number of sales, while the true index stays as it is."""
    drift = ipywidgets.FloatSlider(0, min=-0.4, max=0.4, step=0.05, description="Drift")
    sizes = [(f"{size:,}", size) for size in (1_000, 3_000, 10_000, 40_000)]
    size = ipywidgets.SelectionSlider(options=sizes, value=10_000, description="Sales")
    return Explorer(plot_drifting_market, {"mix_drift": drift, "size": size})


def _year_of_quarter(table: pd.DataFrame) -> pd.Series:
    """Each sale's quarter as a number, such as 2010.25 for 2010Q2."""
    dates = table["sale_date"].dt
    return dates.year + (dates.quarter - 1) / 4


plot_mix, explore_mix = plot_composition, explore_composition  # in released notebooks
