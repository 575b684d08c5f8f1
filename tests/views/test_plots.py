"""Each plot draws the numbers that it is named after."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text

import hpi_teach as hpi
from hpi_teach.views.style import METHOD_COLORS


@pytest.fixture(scope="module")
def market():
    return hpi.simulate_market(10_000, freq="quarter", local_trends=0.02)


@pytest.fixture(scope="module")
def hedonic(market):
    return hpi.hedonic_index(market.sales, hpi.datasets.SEATTLE_FEATURES, by="area")


def has_line(ax, values):
    lines = [np.asarray(line.get_ydata(), float) for line in ax.lines]
    return any(
        len(line) == len(values) and np.allclose(line, values, equal_nan=True) for line in lines
    )


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_indices_share_a_base_and_have_bands(market, hedonic):
    median = hpi.median_index(market.sales)
    ax = hpi.plot_indices(hedonic, median.rebase("2015Q1"))
    assert has_line(ax, hedonic.values) and has_line(ax, median.values)
    assert legend(ax) == ["hedonic", "median"]
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == hedonic.upper.max()


def test_a_line_breaks_where_a_period_has_no_value(market):
    index = hpi.median_index(market.sales.subset(market.sales.period_codes != 5))
    ax = hpi.plot_indices(index)
    assert np.isnan(index.values.iloc[5]) and has_line(ax, index.values)


def test_a_label_is_not_read_as_a_formula(hedonic):
    ax = hpi.plot_indices(hedonic, labels=[r"_from $\nonsense to $5"])
    ax.figure.canvas.draw()
    assert "nonsense" in legend(ax)[0]


def test_local_markets_get_a_panel_each_and_a_map(market, hedonic):
    panels = hpi.plot_markets(hedonic, most=6).axes
    busiest = max(hedonic.local.values(), key=lambda index: index.counts.sum())
    assert sum(has_line(ax, busiest.values) for ax in panels) == 1
    west, east = hpi.plot_map(hedonic).dataLim.intervalx
    assert -122.5 < west < east < -122.2
    with pytest.raises(hpi.InputError, match="no local markets"):
        hpi.plot_markets(hpi.median_index(market.sales))


def collide(figure, texts):
    figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in texts]  # without any line to the point
    return any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_long_names_overprint_neither_on_panels_nor_on_the_map(market):
    names = [f"Green Park West {letter}" for letter in "ABCDEFGH"] + [
        "W" * 60 + "1",
        "W" * 60 + "2",
    ]
    sales = market.sales.with_column("neighbourhood", np.resize(names, len(market.sales)))
    index = hpi.median_index(sales, by="neighbourhood")  # all with their centre in one spot
    figure = hpi.plot_markets(index)
    assert not collide(figure, [ax.title for ax in figure.axes])
    assert len({ax.get_title() for ax in figure.axes}) == len(names)
    ax = hpi.plot_map(index, ("latitude", "longitude"))
    assert len(ax.texts) >= 8 and not collide(ax.figure, ax.texts)


@pytest.mark.parametrize("top", [150, 15_000])
def test_no_curve_runs_through_the_legend(top):
    months = pd.period_range("2020-01", periods=60, freq="M")
    ax = hpi.plot_indices(*(pd.Series(np.resize([100, top - n], 60), months) for n in (20, 10, 0)))
    ax.figure.draw_without_rendering()
    highest = ax.transData.transform((0, top))[1]
    assert ax.get_legend().get_window_extent().y0 > highest


@pytest.mark.parametrize(
    "methods", [("hedonic", "residual"), ("hedonic", "rolling"), ("attributional", "truth")]
)
def test_equal_lines_are_both_seen(methods):
    levels = pd.Series(np.linspace(100, 150, 24), pd.period_range("2020-01", periods=24, freq="M"))
    ax = hpi.plot_indices(*(hpi.PriceIndex.from_series(levels, method) for method in methods))
    ax.get_legend().remove()
    ax.figure.set_dpi(200)
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[..., :3] / 255
    (left, bottom), (right, top) = ax.bbox.padded(-10).get_points().astype(int)
    inside = pixels[::-1][bottom:top, left:right]
    for method in methods:
        assert (abs(inside - to_rgb(METHOD_COLORS[method])).max(axis=2) < 0.1).sum() > 200


@pytest.mark.parametrize(("rise", "scale"), [(5, "linear"), (12, "log"), (1e6, "log")])
def test_only_a_very_wide_index_gets_a_log_axis_and_its_ticks_are_plain(rise, scale):
    years = pd.date_range("1980", periods=40, freq="YS")
    table = pd.DataFrame({"date": years, "price": np.geomspace(1e4, 1e4 * rise, 40)})
    table = table.merge(pd.DataFrame({"town": [*"ABCDEF"] * 10}), how="cross")
    sales = hpi.Sales(table, "date", "price", freq="year", screen=False)
    index = hpi.median_index(sales, by="town")
    for ax in hpi.plot_indices(index), hpi.plot_markets(index).axes[-1]:
        ax.figure.draw_without_rendering()
        low, high = ax.get_ylim()
        ticks = [
            it for it in ax.get_yticklabels(which="both") if low <= it.get_position()[1] <= high
        ]
        assert ax.get_yscale() == scale and low < 100 < 100 * rise < high
        assert len(ticks) > 1 and not collide(ax.figure, ticks)
        assert all(float(it.get_text()) == it.get_position()[1] for it in ticks)


@pytest.mark.slow
def test_a_handful_of_homes_is_not_ranked_as_a_group():
    sales, _ = hpi.simulate_market(2_000, freq="year")
    rare = np.arange(len(sales)) % 200 == 0
    sales = sales.with_column("use", np.where(rare, "church", np.resize(["flat", "house"], 2_000)))
    sales = sales.with_column("floors", np.where(rare, 9, np.resize([1, 2, 3], 2_000)))
    features = hpi.Features(ordinal=["floors"], categorical=["use"])
    network = hpi.TwoBranchNetwork(features, hidden_dims=[]).fit(sales, progress=False)

    def named(homes):
        panels = hpi.plot_gains_by_feature(network, homes).axes
        return {label.get_text() for ax in panels for label in ax.get_yticklabels()}

    assert named(sales.table) == {"flat", "house", "1", "2", "3"}
    assert named(sales.table.assign(floors=np.nan)) == {"flat", "house"}


def test_a_year_is_drawn_in_the_middle_of_its_quarters(hedonic):
    ax = hpi.plot_indices(hedonic, hedonic.averaged("year"))
    quarters, years = (line.get_xydata()[:, 0] for line in ax.lines if len(line.get_xdata()))
    np.testing.assert_allclose(years, quarters.reshape(-1, 4).mean(axis=1), atol=2)


def test_each_criterion_has_a_plot_with_its_score(market, hedonic):
    error = hpi.error_against(hedonic, market.truth)
    assert f"{error:.2f}%" in legend(hpi.plot_error(hedonic, truth=market.truth))[0]
    assert f"{hedonic.volatility():.2%}" in legend(hpi.plot_volatility(hedonic))[0]
    assert len(legend(hpi.plot_revision(hpi.repeat_sales_index(market.sales), vintages=2))) == 2


def test_the_interval_of_a_lone_sale_does_not_flatten_the_lines():
    sold = pd.period_range("2020-01", periods=4, freq="M").to_timestamp().repeat([400, 400, 1, 400])
    paid = np.where(sold.month == 3, 1, np.random.default_rng(0).lognormal(0, 0.6, len(sold)))
    index = hpi.median_index(hpi.Sales(pd.DataFrame({"sold": sold, "paid": paid}), "sold", "paid"))
    top = hpi.plot_indices(index).get_ylim()[1]
    assert index.upper.iloc[[1, 3]].max() < top < 130 < index.upper.iloc[2]
