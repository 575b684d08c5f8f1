"""A picture for each way of judging an index (lesson 15)."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from hpi_teach.indices.lineup import as_indices, distinct_names
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.judging import criteria
from hpi_teach.views.plots.index_plots import dates_of, draw_line, label_over_time, line_styles
from hpi_teach.views.plots.labels import add_legend
from hpi_teach.views.style import BLACK, new_axes, plain_label


def plot_volatility(*indices: PriceIndex, window: int = 3, ax: Axes | None = None) -> Axes:
    """The rolling standard deviation of each index's changes. The legend has its mean."""
    drawn = as_indices(indices)
    spreads = [100 * index.rolling_volatility(window) for index in drawn]
    ax = _scored_lines(drawn, spreads, [spread.mean() for spread in spreads], ax)
    return label_over_time(ax, f"Spread of the last {window} changes (%)")


def plot_error(*indices: PriceIndex, truth: PriceIndex, ax: Axes | None = None) -> Axes:
    """Each index's gap from the truth. The legend has its root mean square."""
    drawn = as_indices(indices)
    gaps = [criteria.gaps_from(index, truth) for index in drawn]
    ax = _scored_lines(drawn, gaps, [criteria.error_against(index, truth) for index in drawn], ax)
    ax.axhline(0, color=BLACK, linewidth=0.8)
    return label_over_time(ax, "Gap from the truth (%)")


def plot_accuracy(
    *indices: PriceIndex, test: str = "in sample", n_jobs: int | None = None, ax: Axes | None = None
) -> Axes:
    """The share of second sales predicted to within each margin. The legend has the median."""
    ax = new_axes(ax)
    for index, name, style in _each(indices):
        errors = criteria.pair_errors(index, test, criteria.FOLDS, criteria.VINTAGES, None, n_jobs)
        label = plain_label(f"{name}: {100 * criteria.typical(errors):.2f}%")
        sns.ecdfplot(100 * np.abs(errors), stat="percent", label=label, ax=ax, **style)
    ax.set(xlim=(0, 40), xlabel=f"Error in the second price, {test} (%)")
    ax.set_ylabel("Pairs within that error (%)")
    add_legend(ax)
    return ax


def plot_revision(
    index: PriceIndex,
    vintages: int = criteria.VINTAGES,
    n_jobs: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """How far each earlier vintage stood from the index as it is now."""
    history = criteria.past_vintages([index], vintages, n_jobs)[0]
    table = np.log(criteria.vintage_table(history))
    gaps = 100 * table.iloc[:, :-1].sub(table.iloc[:, -1], axis=0)
    ax = new_axes(ax)
    for end, color in zip(gaps, sns.color_palette("viridis", gaps.shape[1]), strict=True):
        draw_line(ax, gaps[end].to_timestamp(), f"as of {end}", {"color": color})
    ax.axhline(0, color=BLACK, linewidth=0.8)
    revision = criteria.mean_revision(history)
    ax.set_title(plain_label(f"{index.name}: revised by {revision:.3f}% for each added period"))
    return label_over_time(ax, "Gap from the latest vintage (%)")


def _scored_lines(
    indices: list[PriceIndex], lines: list[pd.Series], scores: list[float], ax: Axes | None
) -> Axes:
    ax, all_dates = new_axes(ax), dates_of([line.index for line in lines])
    for (_, name, style), line, dates, score in zip(
        _each(indices), lines, all_dates, scores, strict=True
    ):
        draw_line(ax, line.set_axis(dates), f"{name}: {score:.2f}%", style)
    return ax


def _each(indices: Sequence[PriceIndex]) -> Iterator[tuple[PriceIndex, str, dict[str, Any]]]:
    drawn = as_indices(indices)
    return zip(drawn, distinct_names(drawn), line_styles(drawn), strict=True)
