"""What is done to an index once it is made, each step against a calculation by other means."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.tsa.seasonal import STL

import hpi_teach as hpi
from hpi_teach.cli import main

MONTHS = pd.period_range("2018-01", periods=48, freq="M", name="period")
SEASON = 0.03 * np.cos(2 * np.pi * np.arange(48) / 12)
TREND = 0.005 * np.arange(48)
CPI = pd.Series(100 * 1.002 ** np.arange(48), MONTHS)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def table():
    random, month = np.random.default_rng(0), np.arange(2880) % 48
    town = random.choice(["east", "=west"], 2880, p=[0.7, 0.3])
    size = random.uniform(50, 150, 2880)
    logs = 8 + np.log(size) + SEASON[month] + TREND[month] * np.where(town == "east", 1, 2)
    price = np.exp(logs + random.normal(0, 0.05, 2880))
    columns = {"date": MONTHS.start_time[month], "m": month, "town": town, "size": size}
    return pd.DataFrame(columns | {"price": price})


def hedonic_of(table, **options):
    sales = hpi.Sales(table, "date", "price", screen=False)
    return hpi.hedonic_index(sales, hpi.Features(log=["size"]), **options)


@pytest.fixture(scope="module")
def index(table):
    return hedonic_of(table, by="town")


def draws(index):
    """Paths drawn from the index's sampling distribution, as levels."""
    random = np.random.default_rng(0)
    return np.exp(random.multivariate_normal(index.log_path, index.covariance, 20_000))


def assert_interval(found, simulated):
    low, high = np.quantile(simulated, [0.05, 0.95], axis=0)
    np.testing.assert_allclose(found.upper - found.lower, high - low, rtol=0.04, atol=1e-9)


def test_a_year_as_base_means_its_average(index):
    rebased, levels = index.rebase("2020"), draws(index)
    np.testing.assert_allclose(rebased.values, 100 * index.values / index.values["2020"].mean())
    assert_interval(rebased, 100 * levels / levels[:, 24:36].mean(axis=1, keepdims=True))
    assert rebased.headline().endswith(", 2020 = 100")
    assert rebased.local["east"].values["2020"].mean() == pytest.approx(100)
    assert index.rebase("2019Q2").values["2019-04":"2019-06"].mean() == pytest.approx(100)
    assert rebased.rebase("2018-01-20").values.equals(index.values)


def test_a_part_of_a_year_is_no_base(table):
    with pytest.raises(hpi.InputError, match="whole of 2021"):
        hedonic_of(table[table["m"] < 45]).rebase(2021)


def test_thin_ends_are_neither_base_nor_headline(table):
    ends = table[table["m"].isin([0, 47])]
    odd = ends.groupby("m").head(2).assign(price=lambda rows: rows["price"] * [2, 0.5, 2, 0.5])
    index = hedonic_of(pd.concat([table.drop(ends.index), odd]), by="town")
    assert (str(index.base), str(index.latest)) == ("2018-02", "2021-11")
    assert "in 2021-11 (" in index.headline() and str(index.local["east"].base) == "2018-02"
    assert "2 in 2018-01" in index.warnings()[0] and "2 in 2021-12" in index.warnings()[1]
    assert hedonic_of(table).warnings() == []


def test_a_weak_first_period_gives_way_to_a_whole_year_for_every_method(table):
    weak = table[(table["m"] > 7) | (table["m"] == 7) & (table.index < 48 * 15)]
    sales = hpi.Sales(weak, "date", "price")
    for index in (hedonic_of(weak, by="town"), hpi.median_index(sales), hpi.rolling_index(sales)):
        assert str(index.base) == "2019" and index[2019].mean() == pytest.approx(100)
    assert str(hedonic_of(weak.query("m < 20")).base) == "2018-09"


def test_change_is_a_contrast_of_two_dummies(table):
    fit = smf.ols("np.log(price) ~ 0 + C(m) + np.log(size)", table).fit()
    contrast = fit.t_test(np.eye(49)[30] - np.eye(49)[18])
    expected = 100 * np.expm1([contrast.effect[0], *contrast.conf_int(0.1)[0]])
    index = hpi.PriceIndex(
        "ols",
        pd.Series(60, MONTHS),
        fit.params.to_numpy()[:48],
        fit.cov_params().to_numpy()[:48, :48],
        fit.df_resid,
    )
    np.testing.assert_allclose(index.change("year").loc["2020-07"], expected)
    assert index.change(12).head(12).isna().all(axis=None) and index.change(99).isna().all(
        axis=None
    )
    with pytest.raises(hpi.InputError, match="whole number"):
        index.change(0)


def test_averages_leave_out_a_part_of_a_quarter(table):
    index = hedonic_of(table[table["m"] > 0])
    quarters, means = index.averaged("quarter"), index.values[2:].to_numpy().reshape(-1, 3).mean(1)
    assert str(quarters.base) == "2018Q2" and set(quarters.counts) == {180}
    np.testing.assert_allclose(quarters.values, 100 * means / means[0])
    levels = draws(index)[:, 2:].reshape(-1, 15, 3).mean(axis=2)
    assert_interval(quarters, 100 * levels / levels[:, :1])


def test_real_prices_are_divided_by_consumer_prices_of_any_frequency(index):
    real = index.deflate(CPI)
    np.testing.assert_allclose(
        real.to_frame().iloc[:, :3], index.to_frame().iloc[:, :3].div(CPI / 100, axis=0)
    )
    np.testing.assert_allclose(real.local["east"].values, index.local["east"].values * 100 / CPI)
    by_quarter = CPI.groupby(MONTHS.asfreq("Q")).mean()
    np.testing.assert_allclose(index.deflate(by_quarter).values, real.values, rtol=5e-4)
    quarters = index.averaged("quarter")
    expected = quarters.values * by_quarter.iloc[0] / by_quarter
    np.testing.assert_allclose(quarters.deflate(CPI.to_timestamp()).values, expected)


def test_periods_without_consumer_prices_have_no_real_value(index):
    real = index.deflate(CPI[2:-1])
    assert np.flatnonzero(real.values.isna()).tolist() == [0, 1, 47]
    assert str(real.base) == "2018-03" and "No consumer prices" in repr(real)
    for wrong, cause in [(real, "already"), (index, "share at least two")]:
        with pytest.raises(hpi.InputError, match=cause):
            wrong.deflate(CPI.set_axis(MONTHS + 100))


def test_seasonal_adjustment_is_stl_and_finds_the_season(index):
    east = index.seasonally_adjusted().local["east"]
    raw = index.local["east"]
    parts = STL(raw.log_path, 12, seasonal=13, seasonal_deg=0).fit()
    np.testing.assert_allclose(east.log_path, raw.log_path - parts.seasonal)
    assert np.std(east.log_path - TREND) < 0.01 < 0.02 < np.std(raw.log_path - TREND)
    assert hpi.stl_volatility(raw) == pytest.approx(100 * parts.resid.std(ddof=1))
    paths = np.log(draws(raw)[:1000])
    paths -= [STL(path, 12, seasonal=13, seasonal_deg=0).fit().seasonal for path in paths]
    margins = np.log(east.upper / east.values)[1:] / (paths - paths[:, :1]).std(axis=0)[1:]
    np.testing.assert_allclose(margins, 1.645, rtol=0.1)
    with pytest.raises(hpi.InputError, match="3 years"):
        index.averaged("year").seasonally_adjusted()


@pytest.mark.parametrize("base", ["2018-01", "2019"])
@pytest.mark.parametrize("start", [0, 30])
def test_extending_a_saved_file_changes_no_published_line(table, base, start):
    published = hedonic_of(table[table["m"] < 40], by="town").rebase(base)
    newer = hedonic_of(table[table["m"] >= start], by="town")
    hpi.write_index("old.csv", published)
    extended = hpi.read_index("old.csv").extend(newer)
    hpi.write_index("new.csv", extended)
    old, new = (Path(name).read_text().splitlines() for name in ("old.csv", "new.csv"))
    assert set(old) < set(new) and len(new) == len(old) + 3 * 8 and str(extended.base) == base
    for market in [lambda index: index, lambda index: index.local["=west"]]:
        growth = market(newer).values["2021-12"] / market(newer).values["2021-04"]
        expected = market(published).values["2021-04"] * growth
        assert market(extended).values["2021-12"] == pytest.approx(expected)
    pd.testing.assert_frame_equal(published.extend(newer).to_frame(), extended.to_frame())
    pd.testing.assert_frame_equal(extended.change(3)[42:], newer.change(3)[-6:])
    assert extended.extend(newer).values.equals(extended.values)


def figures(name):
    return pd.read_csv(name, index_col=[0, 1, 2], dtype=str).stack().dropna()


@pytest.mark.slow
@pytest.mark.parametrize(("start", "change"), [(0, "year"), (38, 12), (38, None)])
def test_published_changes_stay_and_new_ones_have_intervals(table, start, change):
    hpi.write_index("old.csv", hedonic_of(table[table["m"] < 40], by="town"), change="year")
    for before, end in [("old.csv", 44), ("44.csv", 48)]:
        newer = hedonic_of(table[table["m"].between(start, end - 1)], by="town")
        hpi.write_index(f"{end}.csv", hpi.read_index(before).extend(newer), change=change)
        assert figures(f"{end}.csv")[figures(before).index].equals(figures(before))
    assert pd.read_csv("48.csv").query("period >= '2019'").notna().all(axis=None)
    found, whole = hpi.read_index("48.csv").change(12)[40:], hedonic_of(table).change(12)[40:]
    widths = (found["upper"] - found["lower"]) / (whole["upper"] - whole["lower"])
    assert widths.between(0.95, 2.2 if start else 1.05).all()
    with pytest.raises(hpi.InputError, match="12 period"):
        hpi.write_index("48.csv", hpi.read_index("48.csv"), change=1)


def test_an_index_in_memory_keeps_its_changes_too(table, index):
    published = hedonic_of(table[table["m"] < 40])
    extended = pickle.loads(pickle.dumps(published.extend(index)))
    pd.testing.assert_frame_equal(extended.change(5)[:40], published.change(5), check_exact=True)


@pytest.mark.slow
def test_a_month_that_waited_for_consumer_prices_is_filled_next_time(table):
    for end in range(44, 47):
        table[table["m"] < end].to_csv("sales.csv", index=False)
        CPI[: end - 1].to_csv("cpi.csv")
        before = figures("out.csv") if end > 44 else None
        options = "--method median --by town --deflate cpi.csv --change 1 --out out.csv"
        extend = [] if before is None else ["--extend", "out.csv"]
        assert main(["index", "sales.csv", *options.split(), *extend]) == 0
        assert before is None or figures("out.csv")[before.index].equals(before)
    found = hpi.read_index("out.csv").local["east"]
    expected = hpi.median_index(hpi.read_sales("sales.csv"), "town").deflate(CPI[:45]).local["east"]
    np.testing.assert_allclose(found.values, expected.values, rtol=1e-6)
    np.testing.assert_allclose(found.change()[:45], expected.change()[:45], atol=0.1)


def test_a_gap_in_a_published_index_is_filled_when_its_sales_arrive(table, index):
    published = hedonic_of(table[(table["m"] != 20) & (table["m"] < 40)])
    extended = published.extend(index)
    assert extended["2019-09"] == pytest.approx(index["2019-09"], rel=1e-3)
    assert extended.counts["2019-09"] == 60 and not extended.filled.any()


def test_a_real_index_beside_a_nominal_one_says_so(table, index, capsys):
    assert "inflation" in repr(index.deflate(CPI).relative_to(index))
    table.to_csv("sales.csv", index=False)
    CPI.to_csv("cpi.csv")
    for steps, warns in [([], False), (["--deflate", "cpi.csv"], True)]:
        main(["index", "sales.csv", "--method", "median", "--official", "cpi.csv", *steps])
        assert ("inflation" in capsys.readouterr().out) == warns


def test_an_interval_does_not_grow_with_each_extension(table):
    published = hedonic_of(table[table["m"] < 40])
    for end in range(41, 49):
        published = published.extend(newest := hedonic_of(table[table["m"] < end]))
    np.testing.assert_allclose(published.upper[40:], newest.upper[40:], rtol=0.003)


def test_unlike_indices_are_not_spliced(table, index):
    published = hedonic_of(table[table["m"] < 20])
    for newer, cause in [
        (index.deflate(CPI), "adjustments"),
        (index.averaged("quarter"), "periods"),
        (hedonic_of(table[table["m"] >= 20]), "reach back"),
    ]:
        with pytest.raises(hpi.InputError, match=cause):
            published.extend(newer)


def test_the_stock_weighs_markets_by_their_homes_and_not_their_sales(index):
    east, west = index.local["east"], index.local["=west"]
    stock = index.for_stock({"east": 1, "=west": 3}, "geometric")
    np.testing.assert_allclose(stock.values, east.values**0.25 * west.values**0.75)
    levels = draws(east) ** 0.25 * draws(west)[::-1] ** 0.75
    assert_interval(stock, 100 * levels / levels[:, :1])
    Path("homes.csv").write_text("Town,size\neast,70\n=west,80\n=west,90\n=west,60\n")
    Path("weights.csv").write_text("Town,homes\neast,2500\n=west,7500\n")
    assert index.for_stock("homes.csv").values.equals(stock.values)
    value = index.rebase(2020).for_stock("weights.csv")
    np.testing.assert_allclose(
        value.values, (east.rebase(2020).values + 3 * west.rebase(2020).values) / 4
    )
    first, second = (
        it / it[:, 24:36].mean(axis=1, keepdims=True) for it in (draws(east), draws(west)[::-1])
    )
    assert_interval(value, 25 * first + 75 * second)
    for wrong, cause in [
        ({"east": 1, "wets": 1}, "no index: wets"),
        ({"east": -1}, "zero or more"),
    ]:
        with pytest.raises(hpi.InputError, match=cause):
            index.for_stock(wrong)


def test_the_value_of_a_stock_whose_one_half_doubles_gains_half():
    table = pd.DataFrame(
        {"on": ["2020-01", "2020-02"] * 2, "town": [*"aabb"], "price": [1e5, 1e5, 1e5, 2e5]}
    )
    index = hpi.median_index(hpi.Sales(table, "on", "price", screen=False), by="town")
    assert index.for_stock({"a": 7e9, "b": 7e9})["2020-02"] == pytest.approx(150)


@pytest.mark.parametrize("mean", ["arithmetic", "geometric"])
def test_a_market_counts_for_the_stock_from_its_start(table, mean):
    index = hedonic_of(table.query("town == 'east' or m >= 24"), by="town")
    stock, (west, east) = index.for_stock({"east": 1, "=west": 1}, mean), index.local.values()
    pd.testing.assert_frame_equal(
        stock.to_frame().iloc[:25, :3], east.to_frame().iloc[:25, :3], rtol=1e-4
    )
    gains = [it.change_between("2020-01", "2021-12")["change"] for it in (east, stock, west)]
    assert gains[1] == pytest.approx((gains[0] + gains[2]) / 2, abs=1)


def test_smoothed_markets_weighted_by_their_sales_are_about_as_sure_as_the_whole(table):
    wards = table.query("town == 'east'").assign(ward=lambda rows: np.arange(len(rows)) // 48 % 6)
    whole = hedonic_of(wards, by="ward").smooth()
    stock = whole.for_stock(wards)
    ours, theirs = (np.log(one.upper / one.values)[1:].mean() for one in (stock, whole))
    assert theirs < ours < 1.5 * theirs
    true = 100 * np.exp(TREND + SEASON - SEASON[0])
    assert ((stock.lower <= true) & (true <= stock.upper)).mean() > 0.8


@pytest.mark.slow
@pytest.mark.parametrize(
    ("labels", "first"),
    [
        ("2019Q4 2020Q1 2020Q2", "2019Q4"),
        ("2019-Q4 2020-Q1 2020-Q2", "2019Q4"),
        ("2019-12-31 2020-03-31 2020-06-30", "2019Q4"),
        ("01/10/2019 01/01/2020 01/04/2020", "2019Q4"),
        ("10/01/2019 11/01/2019 12/01/2019", "2019-10"),
        ("2019M11 2019M12 2020M01", "2019-11"),
        ("Nov-2019 Dec-2019 Jan-2020", "2019-11"),
        ("Nov-19 Dec-19 Jan-20", "2019-11"),
        ("2019 2020 2021", "2019"),
        ("2020-01-03 2020-01-10 2020-01-17", "2019-12-30/2020-01-05"),
    ],
)
def test_an_official_series_keeps_its_values_and_frequency(labels, first):
    rows = [
        f"UK;{when};{level}"
        for when, level in zip(labels.split(), ["131,5", "133", "140"], strict=True)
    ]
    Path("official.csv").write_text("\n".join(["land;when;level", *reversed(rows)]))
    official = hpi.read_index("official.csv")
    assert official.values.tolist() == [131.5, 133, 140] and str(official.periods[0]) == first
    assert (official.name, official.source) == ("official", "official.csv")


@pytest.mark.parametrize(
    "text",
    [
        "Year,Month,CPI\n2019,11,131.5\n2019,12,133\n2020,1,140\n2020,2,141",
        "Title,CPI\nUnit,Index\n2018,120\n2019,130\n2019 Q3,129\n2019 Q4,132\n"
        "2019 NOV,131.5\n2019 DEC,133\n2020 JAN,140\n2020 FEB,141",
    ],
)
def test_months_are_found_in_two_columns_or_among_longer_periods(text):
    Path("cpi.csv").write_text(text)
    levels = hpi.read_index("cpi.csv").values
    assert (str(levels.index[0]), levels.tolist()) == ("2019-11", [131.5, 133, 140, 141])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("when,a,b\n2020Q1,1,2\n2020Q2,3,4", "Several columns"),
        ("when,a\n2020Q1,1\n2020Q1,2\n2020Q2,3", "2020Q1 has several"),
        ("when,a\nspring,1\nsummer,3", "no column of dates"),
        ("when,a\n2020Q1,0.5\n2020Q2,-0.3", "positive"),
    ],
)
def test_a_file_that_is_not_one_series_is_refused(text, cause):
    Path("official.csv").write_text(text)
    with pytest.raises(hpi.InputError, match=cause):
        hpi.read_index("official.csv")


@pytest.mark.parametrize("labels", ["2020,2021,2022", "2020-Q1,2020-Q2,2020-Q3"])
def test_a_series_may_run_across_the_columns(labels):
    Path("wide.csv").write_text(
        f"country,unit,{labels}\nNL,index,100,104.5,110\nDE,index,100,99,98"
    )
    assert hpi.read_index("wide.csv", column="NL").values.tolist() == [100, 104.5, 110]
    with pytest.raises(hpi.InputError, match=r"Several columns.*NL.*DE"):
        hpi.read_index("wide.csv")


def test_the_gap_to_a_quarterly_series_is_that_of_the_quarterly_means(index):
    quarters = pd.period_range("2017Q1", "2021Q2", freq="Q")
    official = pd.Series(np.linspace(120, 170, 18), quarters.end_time.normalize())
    gaps = np.log(index.values[:42].to_numpy().reshape(-1, 3).mean(axis=1) / official.iloc[4:])
    table = hpi.compare(index, official=official, refit=False)
    assert table["gap to official %"].item() == pytest.approx(100 * gaps.std(ddof=0))
    assert hpi.plot_indices(index, official).get_ylabel() == "Index (2018Q1 = 100)"


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.lists(st.floats(1, 1e3), min_size=13, max_size=30), st.sampled_from("WMQY"))
def test_a_saved_index_reads_back_the_same(tmp_path_factory, levels, freq):
    path = tmp_path_factory.mktemp("saved") / "index.csv"
    periods = pd.period_range("2001-01-01", periods=len(levels), freq=freq)
    index = hpi.PriceIndex.from_series(pd.Series(levels, periods))
    hpi.write_index(path, index)
    again = hpi.read_index(path)
    pd.testing.assert_series_equal(again.values, index.values, atol=1e-6)
    assert again.base == index.base


def test_an_index_with_another_fits_markets_can_be_refitted(table, index):
    whole = hedonic_of(table)
    assert hpi.revision(whole.with_local(index), vintages=1) == hpi.revision(whole, vintages=1)


def test_two_indices_by_one_method_are_both_read_back(index):
    hpi.write_index("both.csv", index, smoothed := index.smooth())
    for name, saved in {"hedonic": index, "hedonic (2)": smoothed}.items():
        again = hpi.read_index("both.csv", name)
        np.testing.assert_allclose(again.local["east"].values, saved.local["east"].values)
        assert again.method == "hedonic"


def test_volatility_does_not_take_an_empty_period_for_one_without_change():
    steady = pd.Series(np.exp(TREND), MONTHS).drop(MONTHS[20])
    assert hpi.PriceIndex.from_series(steady).volatility() == pytest.approx(0, abs=1e-9)
