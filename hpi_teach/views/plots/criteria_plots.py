"""A picture for each way of judging an index (lesson 15)."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hpi_teach.data.errors import InputError
from hpi_teach.indices.lineup import as_indices, distinct_names
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.judging import criteria
from hpi_teach.judging.comparison import Comparison, paired
from hpi_teach.judging.coverage import DISAGREE, NARROW
from hpi_teach.judging.refits import VINTAGES, Refits
from hpi_teach.judging.verdict import Backtest
from hpi_teach.views.plots.index_plots import dates_of, draw_line, label_over_time, line_styles
from hpi_teach.views.plots.panels import draw_dots, new_panels
from hpi_teach.views.style import BLACK, FIGURE_SIZE, GREY, new_axes, plain_label

_KEY = "Lines: 90% interval of the gap to the best (dashed). Filled: clearly worse."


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
    """Each index's median error in second prices, with a paired 90% interval against the best."""
    drawn = as_indices(indices)
    errors = [100 * criteria.pair_errors(index, test, n_jobs=n_jobs) for index in drawn]
    table = paired(dict(zip(distinct_names(drawn), errors, strict=True)), test)
    ax = _dots(table, ax or _panels(1, len(table)).axes[0])
    ax.set_xlabel(f"Median error in the second price, {test} (%)")
    ax.set_title(_KEY, fontsize="small")
    return ax


def plot_comparison(table: Comparison) -> Figure:
    """A panel for each criterion of `compare`, with each method's score and its paired interval."""
    if not isinstance(table, Comparison):
        raise InputError("Expected the table just as compare returns it, without rounding.")
    shown = table.intervals.dropna(subset="score").groupby("criterion", sort=False)
    figure = _panels(shown.ngroups, len(table))
    for ax, (criterion, rows) in zip(figure.axes, shown, strict=True):
        _dots(rows.droplevel(0).reindex(table.index), ax).set_title(criterion)
    figure.supxlabel(_KEY, fontsize="small")
    return figure


def plot_backtest(result: Backtest) -> Figure:
    """The errors on held-out gains, and how often each kind of 90% interval held."""
    if not isinstance(result, Backtest):
        raise InputError("Expected a back-test: plot_backtest(backtest(method, sales)).")
    gains, intervals = result.gains, result.intervals
    rows = [len(gains) + 1, len(intervals) + 1]
    height = 0.25 + 0.27 * sum(rows) / 2
    figure = new_panels(2, 1, FIGURE_SIZE[0], height, height_ratios=rows, layout="constrained")
    top, bottom = figure.axes
    if len(gains):
        clear = (gains["lower"] > criteria.ROUNDING) | (gains["upper"] < -criteria.ROUNDING)
        _dots(gains.rename(columns={"error": "score"}).assign(clear=clear), top)
        top.set_xlabel("Error in held-out gains (%). Filled: clearly differs from the dashed line")
    if len(intervals):
        table = intervals[["coverage", "lower", "upper"]] - 90
        table = table.assign(score=intervals["coverage"], difference=table["coverage"])
        table = table.assign(clear=intervals["finding"].isin([NARROW, DISAGREE]))
        _dots(table.set_axis([", ".join(name) for name in table.index]), bottom)
        bottom.set_xlabel("Coverage of 90% intervals (%). Filled: clearly too low")
    top.set_visible(not gains.empty)
    bottom.set_visible(not intervals.empty)
    return figure


def plot_revision(
    index: PriceIndex,
    vintages: int = VINTAGES,
    n_jobs: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """How far each earlier vintage stood from the index as it is now."""
    history = Refits([index], vintages=vintages, n_jobs=n_jobs).as_they_stood()[0]
    table = np.log(history)
    gaps = 100 * table.iloc[:, :-1].sub(table.iloc[:, -1], axis=0)
    ax, colors = new_axes(ax), plt.get_cmap("viridis")(np.linspace(0.15, 0.85, gaps.shape[1]))
    for end, color in zip(gaps, colors, strict=True):
        draw_line(ax, gaps[end].to_timestamp(), f"as of {end}", {"color": color})
    ax.axhline(0, color=BLACK, linewidth=0.8)
    revision = criteria.revisions(history).mean()
    ax.set_title(plain_label(f"{index.name}: revised by {revision:.3f}% for each added period"))
    return label_over_time(ax, "Gap from the latest vintage (%)")


def _panels(count: int, methods: int) -> Figure:
    """Up to three abreast, sharing the names of the methods."""
    columns, height = 2 if count == 4 else 3, 0.6 + 0.25 * methods
    return new_panels(count, columns, FIGURE_SIZE[0], height, sharey=True, layout="constrained")


def _dots(table: pd.DataFrame, ax: Axes) -> Axes:
    """A dot for each score, with the interval of its difference from a dashed reference."""
    reference = (table["score"] - table["difference"]).max()
    ax.axvline(reference, color=GREY, linewidth=0.8, linestyle="--")
    lower, upper = reference + table["lower"], reference + table["upper"]
    draw_dots(ax, table["score"], lower, upper, filled=table["clear"].eq(True))
    return ax


def _scored_lines(
    indices: list[PriceIndex], lines: list[pd.Series], scores: list[float], ax: Axes | None
) -> Axes:
    ax, all_dates = new_axes(ax), dates_of([line.index for line in lines])
    each = zip(distinct_names(indices), line_styles(indices), lines, all_dates, scores, strict=True)
    for name, style, line, dates, score in each:
        draw_line(ax, line.set_axis(dates), f"{name}: {score:.2f}%", style)
    return ax
