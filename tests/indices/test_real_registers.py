"""What real registers do to a hedonic index: batches of alike homes, and estates built late."""

import numpy as np
import pandas as pd
import pytest
from paths import CASES

import hpi_teach as hpi

FEATURES = hpi.Features(log="size", numeric="floor", categorical="district")
MONTHS = pd.period_range("2020-01", periods=12, freq="M")
METHODS = {
    "hedonic": hpi.hedonic_index,
    "rolling": hpi.rolling_index,
    "imputation": hpi.imputation_index,
}
each_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def town(seed=0, blocks=20):
    """1,800 single homes, and blocks of 30 flats that differ only in their floor."""
    random = np.random.default_rng(seed)
    building = np.append(np.arange(1800), 1800 + np.repeat(np.arange(blocks), 30))
    month, district = (random.integers(n, size=1800 + blocks)[building] for n in (12, 4))
    size = np.exp(random.normal(4.5, 0.3, 1800 + blocks)).round()[building]
    noise = random.normal(0, 0.1, 1800 + blocks)[building] + random.normal(0, 0.02, len(month))
    price = 3000 * size * np.exp(0.01 * month + 0.05 * district + noise)
    columns = {"size": size, "floor": random.integers(1, 15, len(month)), "district": district}
    return pd.DataFrame({"date": MONTHS.start_time[month], "m": month, "price": price} | columns)


def sales_of(table, **options):
    return hpi.Sales(table, "date", "price", **options)


@each_method
def test_a_block_sold_off_at_half_price_is_no_crash(method):
    table = town()
    block = table.query("m == 6").iloc[[0] * 600].assign(size=77.5, floor=np.arange(600) % 14 + 1)
    block["price"] = 1500 * 77.5 * np.exp(np.random.default_rng(0).normal(0, 0.02, 600))
    both = pd.concat([table, block], ignore_index=True)
    july = method(sales_of(both), FEATURES).to_frame().loc["2020-07"]
    assert july["lower"] < 106.2 < july["upper"] and july["index"] == pytest.approx(106.2, abs=5)
    assert hpi.hedonic_index(sales_of(both, screen=False), FEATURES)["2020-07"] < 90


@pytest.mark.parametrize("method", ["hedonic", "robust", "repeat-sales", "spar"])
def test_a_wild_price_alone_in_its_month_widens_the_interval_and_is_smoothed_away(method):
    table = town(blocks=0).assign(home=np.arange(1800) % 600)
    table["value"] = 3000 * table["size"].groupby(table["home"]).transform("first")
    table["price"] *= table["value"] / 3000 / table["size"]
    table = table.drop(table.query("m == 6").index[1:]).assign(size=lambda it: it["value"] / 3000)
    table["price"] *= np.where(table["m"] == 6, 0.5, 1)
    sales = sales_of(table, property_id="home")
    index = {
        "hedonic": lambda: hpi.hedonic_index(sales, FEATURES),
        "robust": lambda: hpi.hedonic_index(sales, FEATURES, "robust"),
        "repeat-sales": lambda: hpi.repeat_sales_index(sales),
        "spar": lambda: hpi.spar_index(sales, "value"),
    }[method]()
    assert index["2020-07"] < 70 and index.upper["2020-07"] > 106.2
    assert index.smooth()["2020-07"] == pytest.approx(106.2, abs=3)


@pytest.mark.slow
@each_method
def test_intervals_are_honest_where_a_quarter_of_the_sales_come_in_blocks(method):
    changes = pd.concat(method(sales_of(town(seed)), FEATURES).change()[1:] for seed in range(12))
    assert 0.82 < np.mean((changes["lower"] < 1.005) & (changes["upper"] > 1.005)) < 0.97


def test_a_label_that_is_no_longer_recorded_ends_no_kind_of_home():
    table = town(blocks=0)
    is_late = (table["m"] > 10) | ((table["m"] == 10) & (table.index % 2 == 0))
    table["district"] = table["district"].astype(str).mask(is_late)
    index = hpi.hedonic_index(sales_of(table), FEATURES)
    plain = hpi.hedonic_index(sales_of(table, screen=False), FEATURES)
    np.testing.assert_allclose(index.values, plain.values)
    assert not index.notes


@each_method
def test_a_file_pasted_twice_says_no_more_than_once(method):
    table = town(blocks=0)
    once, twice = (method(sales_of(pd.concat([table] * n)), FEATURES) for n in (1, 2))
    np.testing.assert_allclose(twice.values, once.values, rtol=3e-3)
    assert (twice.upper - twice.lower).sum() / (once.upper - once.lower).sum() == pytest.approx(
        1, abs=0.07
    )


def test_districts_with_paths_of_their_own_count_by_their_sales():
    table = town(blocks=0).assign(district=lambda rows: np.minimum(rows["district"], 1))
    table["price"] *= np.exp(0.2 * np.sin(table["m"]) * (table["district"] == 0))
    default, textbook = (hpi.hedonic_index(sales_of(table), FEATURES, it) for it in (None, "ols"))
    np.testing.assert_allclose(default.values, textbook.values)


@pytest.mark.parametrize("method", [*METHODS.values(), lambda *given: hpi.forest_index(*given, 10)])
def test_an_estate_shapes_no_year_before_it_was_built(method):
    sales = hpi.read_sales(CASES / "estate_built_later.csv", freq="year")
    index = method(sales, hpi.Features("year_built", "floor_area", categorical="district"))
    np.testing.assert_allclose(index["2006":"2007"], [173.3, 182.2], rtol=0.015)


def test_a_district_that_stops_selling_takes_none_of_its_gain_with_it():
    table = pd.concat(town(seed, blocks=0) for seed in range(3)).query("district > 1 or m < 6")
    table["price"] *= np.exp(0.06 * table["m"] * (table["district"] < 2))
    index = hpi.hedonic_index(sales_of(table), FEATURES)  # least squares gives 0.17
    assert np.log(index["2020-12"] / 100) == pytest.approx(0.11 + 0.06 * 5 / 2, abs=0.03)


def test_a_handful_of_homes_that_span_all_periods_count_as_a_handful():
    """One district sells for eight months, and a busier one for the last seven. Both are flat."""
    spans = {"early": (0, 8, 60), "late": (5, 12, 400), "rare": (0, 12, 1)}
    months = {name: np.arange(first, end).repeat(n) for name, (first, end, n) in spans.items()}
    table = pd.concat(pd.DataFrame({"district": name, "m": m}) for name, m in months.items())
    noise = np.random.default_rng(0).normal(0, 0.02, len(table))
    table["price"] = 2e5 * np.exp(noise + 0.05 * table["m"] * (table["district"] == "rare"))
    table["date"] = MONTHS.start_time[table["m"]]
    index = hpi.hedonic_index(hpi.Sales(table, "date", "price"), ["district"])
    np.testing.assert_allclose(index.values, 100, atol=1.5)


@pytest.mark.parametrize("seed", range(3))
def test_estates_that_are_seldom_resold_leave_a_flat_market_flat(seed):
    """Each sells 60 homes in two months, and then one a year."""
    months = {"old": np.arange(96).repeat(40)}
    months |= {f"new {n}": [*[n, n + 1] * 30, *range(n + 6, 96, 12)] for n in range(14, 80, 11)}
    table = pd.concat(pd.DataFrame({"estate": name, "m": m}) for name, m in months.items())
    table["price"] = np.random.default_rng(seed).lognormal(12, 0.1, len(table))
    table["date"] = pd.period_range("2010-01", periods=96, freq="M").start_time[table["m"]]
    index = hpi.hedonic_index(sales_of(table), ["estate"])
    gain = index.change_between("2010", "2017")
    assert abs(gain["change"]) < 1.5 and gain["upper"] - gain["lower"] < 2.5


def test_labels_of_one_month_lend_no_weight_to_the_path_of_a_small_new_kind():
    months = np.repeat([*range(48), 43, 44, 45, 46, 47], [60] * 48 + [40, 40, 40, 10, 10])
    kind = np.repeat(["usual", "a", "b", "c", "new"], [60 * 48, 40, 40, 40, 20])
    noise = np.random.default_rng(0).normal(0, 0.1, len(months))
    price = 2e5 * np.exp(noise + 0.3 * (kind == "new") * (months == 47))
    dates = pd.period_range("2015-01", periods=48, freq="M").start_time[months]
    table = pd.DataFrame({"date": dates, "price": price, "kind": kind})
    index = hpi.hedonic_index(hpi.Sales(table, "date", "price"), ["kind"])
    assert abs(index.change_between("2017", "2018-11")["change"]) < 3


def test_a_market_that_starts_with_stray_sales_takes_none_of_them_as_its_base():
    index = hpi.hedonic_index(
        hpi.read_sales(CASES / "shops_then_homes.csv"), ["sqft"], by="PropType"
    )
    assert str(index.local["Residential"].base) == "2019-01"


@each_method
def test_a_young_market_keeps_its_index_though_its_first_sales_are_alone_of_their_kind(method):
    table = town(blocks=0).assign(side="old")
    young = town(1, blocks=0).query("m >= 8").assign(side="young")
    strays = table.head(6).assign(side="young", date=MONTHS.start_time[[0, 1, 2, 2, 2, 2]])
    table["district"] += 4 * (table.index % 2)
    sales = sales_of(pd.concat([table, young, strays.assign(district=[4, 5, 6, 6, 6, 6])]))
    local = method(sales, FEATURES, by="side").local["young"]
    assert local.features == FEATURES and local.values[:8].isna().all()
    gain = local.change_between("2020-09", "2020-12")
    assert gain["lower"] < 3.05 < gain["upper"]


def test_a_feature_that_gives_the_date_in_one_market_is_left_out_there():
    table = town(blocks=0)
    built = np.where(table["district"] == 0, 0, np.random.default_rng(1).integers(240, size=1800))
    sales = sales_of(table.assign(age=table["m"] + built))
    local = hpi.hedonic_index(sales, FEATURES + hpi.Features("age"), by="district").local
    assert "'age'" in local[0].notes[-1] and "age" in local[1].features.columns
    assert local[0].values.equals(hpi.hedonic_index(sales, FEATURES, by="district").local[0].values)


def test_townhouses_that_share_little_of_their_error_are_no_batch():
    sales = hpi.datasets.seattle_sales(freq="quarter")
    assert not hpi.hedonic_index(sales, hpi.datasets.SEATTLE_FEATURES).notes
