"""Which columns become features, of what kind, and which are refused."""

import re

import numpy as np
import pandas as pd
import pytest
from paths import CASES
from registers import GROWTH, error_of, register, sales_of

import hpi_teach as hpi
from hpi_teach.data.choosing.kinds import infer_features
from hpi_teach.data.choosing.suggestions import review_columns, suggest_features, without_features

HOME = ["x1", "x2", "x3"]
WITH_FEATURES = [
    hpi.hedonic_index,
    hpi.forest_index,
    lambda sales, features: hpi.TwoBranchNetwork(features).fit(sales, progress=False),
]
FOLLOWERS = {
    "commission": lambda t, luck: 0.02 * t["price"] * luck**3,
    "fixed fee and a share": lambda t, luck: 1500 + 0.005 * t["price"],
    "loan, or none": lambda t, luck: 0.7 * t["price"] * luck * (t.index % 4 > 0),
    "valuation": lambda t, luck: t["value"] * luck,
    "tax on the valuation": lambda t, luck: 0.01 * t["value"] * luck,
    "duty above a threshold": lambda t, luck: 0.05 * (t["price"] - 300_000).clip(0),
    "price per area": lambda t, luck: (t["price"] / t["x1"]).round(),
    "in today's money": lambda t, luck: t["price"] * 1.06 ** (2020 - t["sold"].dt.year),
    "asking price per area": lambda t, luck: (t["price"] * luck**0.2 / t["x1"]).round(),
    "as text": lambda t, luck: (0.7 * t["price"] * luck).map("${:,.0f}".format),
    "logarithm": lambda t, luck: np.log(t["price"]),
    "band": lambda t, luck: pd.qcut(t["price"], 4, labels=[*"ABCD"]),
}


@pytest.mark.parametrize(
    ("case", "freq", "features", "expected"),
    [
        ("fees_as_features", "year", ["floor_area"], [100, 119.3, 134.8]),
        ("hoa_per_month", "month", ["SQUARE FEET", "HOA/MONTH"], [100, 101.8, 105.1]),
    ],
)
def test_a_case_gives_its_right_values(case, freq, features, expected):
    sales = hpi.read_sales(CASES / f"{case}.csv", freq=freq)
    assert suggest_features(sales) == features
    assert hpi.hedonic_index(sales, features).values.round(1).tolist() == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "ids", "left_out", "growth"),
    [
        ("launches", None, [], 0.05),
        ("weekday_districts", None, [], 0.05),
        ("land_and_flats", None, [], 0.05),
        ("late_district", None, [], 0.05),
        ("suburb_in_id", ["Suburb", "Address"], ["Address"], 0.06),
        ("misnamed_columns", None, ["Taxkey", "LocationStartNumber"], 0.06),
    ],
)
def test_an_honest_case_keeps_its_sales_and_its_features(case, ids, left_out, growth):
    sales = hpi.read_sales(CASES / f"{case}.csv", property_id=ids, freq="year")
    reasons = review_columns(sales)
    assert {*reasons, sales.date, sales.price} == {*sales.table} and sales.set_aside.empty
    assert [name for name in reasons if reasons[name]] == left_out and not sales.doubts
    values = hpi.hedonic_index(sales, suggest_features(sales)).values
    np.testing.assert_allclose(np.diff(np.log(values)).mean(), growth, atol=0.015)


def test_inflation_across_missing_years_is_read():
    sales = hpi.read_sales(CASES / "inflation_gap.csv")
    assert len(sales) == 2325 and len(suggest_features(sales)) == 4


@pytest.mark.parametrize(
    ("columns", "location"),
    [
        ({"Lattitude": "latitude", "Longtitude": "longitude"}, ("Lattitude", "Longtitude")),
        ({"経度": "longitude", "緯度": "latitude"}, ("緯度", "経度")),
        ({"a": "log_size", "b": "log_lot"}, ()),
    ],
)
def test_a_location_is_found_whatever_its_columns_are_called(columns, location):
    table = hpi.datasets.seattle()[::50].eval("log_size = log(tot_sf)\nlog_lot = log(lot_sf)")
    table = pd.DataFrame({name: table[source] for name, source in columns.items()})
    assert infer_features(table, [*table]).location == location


def test_a_home_id_is_no_feature_and_points_to_repeat_sales():
    table = register().assign(home=lambda t: "H" + (t["home"] % 300).astype(str))
    table["price"] = table.groupby("home")["price"].transform("first") * (1 + table.index / 1e5)
    sales = sales_of(table.drop(columns=HOME))
    assert review_columns(sales) == {"home": "like an id"}
    assert "repeat sales" in without_features(sales)
    assert "repeat sales" not in without_features(sales_of(table, None))


def test_blanks_do_not_make_a_measurement_look_set_by_the_date():
    table = register().assign(x1=lambda t: (t["x1"] + t.index / 2000).mask(t.index % 50 == 0))
    assert suggest_features(sales_of(table)) == HOME


@pytest.mark.slow
@pytest.mark.parametrize("drift", [0, 0.3])
@pytest.mark.parametrize("make", FOLLOWERS.values(), ids=list(FOLLOWERS))
def test_a_column_that_follows_the_price_is_found_under_any_name(make, drift):
    table = register(drift=drift)
    table.insert(0, "x0", make(table, np.random.default_rng(1).lognormal(0, 0.1, len(table))))
    sales = sales_of(table)
    assert list(sales.followers) == ["x0"] and "'x0'" in repr(sales)
    assert suggest_features(sales) == HOME


def with_list_prices():
    """Cheap homes go furthest below their list price, and sellers give way ever more."""
    table, random = register(), np.random.default_rng(1)
    years = (table["sold"] - table["sold"].min()).dt.days / 365
    bargain = random.normal(0, 0.06, len(table))
    table["price"] = (table["price"] * np.exp(2 * bargain)).round(-2)
    return table.assign(x4=(table["price"] * np.exp(0.02 * years - bargain)).round(-3))


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda paid, asked: (100 * paid / asked).round(2), id="percentage"),
        pytest.param(lambda paid, asked: (100 * paid / asked).round(), id="whole percentage"),
        pytest.param(lambda paid, asked: (asked / paid).round(3), id="inverse"),
        pytest.param(lambda paid, asked: (paid / asked - 1).round(3), id="share over"),
        pytest.param(lambda paid, asked: asked - paid, id="difference"),
    ],
)
def test_neither_a_list_price_nor_what_is_worked_out_from_it_is_a_feature(make):
    table = with_list_prices()
    sales = sales_of(table.assign(x0=make(table["price"], table["x4"])), freq="year")
    values = hpi.hedonic_index(sales, suggest_features(sales)).values
    assert values.iloc[-1] == pytest.approx(100 * np.exp(4 * GROWTH), rel=0.03)
    assert suggest_features(sales) == HOME
    assert sales.followers["x0"] == "is worked out from the price and 'x4'"


@pytest.mark.parametrize("make", [np.divide, np.subtract, lambda paid, value: value / paid])
def test_a_valuation_of_one_date_stays_when_its_comparison_with_the_price_goes(make):
    table = register()
    years = (table["sold"] - table["sold"].min()).dt.days / 365
    table["x4"] = (table["value"] / np.exp(GROWTH * years)).round(-3)
    sales = sales_of(table.assign(x0=make(table["price"], table["x4"])))
    assert suggest_features(sales) == [*HOME, "x4"]


def test_a_price_per_square_foot_is_no_list_price_beside_prices_in_thousands():
    table = register().assign(x1=lambda t: (10.76 * t["x1"]).round())
    table["price"] *= np.exp(0.3 * table["x3"].rank(method="dense") - 1) / 1000
    sales = sales_of(table.assign(x0=(1000 * table["price"] / table["x1"]).round()))
    assert suggest_features(sales) == HOME


def test_a_price_per_area_of_each_homes_last_sale_is_refused():
    table = register().sort_values("sold")
    table["price"] *= np.exp(0.3 * (table["sold"].dt.year - 2015))
    rates = (table["price"] / table["x1"]).round().groupby(table["home"]).transform("last")
    assert sales_of(table.assign(x0=rates)).followers == {"x0": "is the price divided by 'x1'"}


@pytest.mark.parametrize("early", [("NA", "NA"), ("Nej", "Ja")])
def test_a_column_that_is_written_another_way_from_some_date_is_not_chosen(early):
    table = register()
    is_early = table["sold"] + pd.to_timedelta(table.index % 60, "D") < "2017-01"
    spellings = np.array([["0", "1"], early])
    table["x0"] = spellings[is_early.astype(int), table["home"] % 2]
    assert suggest_features(sales_of(table)) == HOME


def test_a_tax_whose_rate_changed_is_refused_though_it_is_as_large_as_an_area():
    table = register()
    table["x0"] = (table["price"] * np.where(table["sold"] < "2016-06", 0.0013, 0.0039)).round(2)
    assert 600 < table["x0"].median() < 2_500
    assert sales_of(table).followers == {"x0": "is worked out from the price"}


def test_an_impossible_year_is_a_blank_and_hides_no_year_of_assessment():
    table = register()
    table["built"] = (1900 + table["home"] % 110).mask(table.index % 20 == 0)
    table["year2"] = table["sold"].dt.year.mask(table.index % 100 == 0, table["sold"].dt.year - 1)
    table.loc[[3, 7], "year2"] = 0
    blank, zero = sales_of(table), sales_of(table.fillna({"built": 0}))
    indices = [hpi.hedonic_index(it, [*HOME, "built"]).values for it in (blank, zero)]
    np.testing.assert_allclose(*indices)
    assert "year2" not in suggest_features(zero)


def test_a_price_per_room_goes_and_the_rooms_stay():
    sales = sales_of(register().assign(x0=lambda t: (t["price"] / t["x2"]).round()))
    assert sales.followers == {"x0": "is worked out from the price and 'x2'"}


@pytest.mark.parametrize("method", WITH_FEATURES, ids=["hedonic", "forest", "network"])
def test_every_method_refuses_a_follower_and_clocks(method):
    table = register().assign(fee=lambda t: 0.02 * t["price"])
    table["block"] = (table["home"] % 40).astype(str)
    quarters = 4 * (table["home"] % 40 - table["sold"].dt.year) - table["sold"].dt.quarter
    table["lease"] = (quarters + table.index % 2).map("lease {}".format)
    with pytest.raises(hpi.InputError, match=r"'fee' is worked out from the price.*no-screen"):
        method(sales_of(table, freq="year"), [*HOME, "fee"])
    with pytest.raises(hpi.InputError, match="'block', 'lease' nearly give away the date"):
        method(sales_of(table), [*HOME, "block", "lease"])


@pytest.mark.slow
@pytest.mark.parametrize(("size", "most_missed"), [(100, 3), (1500, 0)])
@pytest.mark.parametrize(
    ("kind", "dropped"),
    [("commission", []), ("valuation", []), ("tax on the valuation", ["x1"])],
)
def test_a_follower_is_not_chosen_while_the_mix_drifts(kind, dropped, size, most_missed):
    missed = 0
    for seed in range(10):
        table, random = register(size, 0.4, seed), np.random.default_rng(100 + seed)
        table["x0"] = FOLLOWERS[kind](table, random.lognormal(0, 0.1, size))
        missed += "x0" in suggest_features(sales_of(table.drop(columns=dropped), None))
    assert missed <= most_missed


def test_a_column_in_doubt_is_left_out_with_both_answers_but_may_be_named():
    table = register(100).drop(columns=["x2", "x3"])
    capped = table["value"] / np.exp(GROWTH / 2 * (table["sold"].dt.year - 2015))
    table["x0"] = capped * np.random.default_rng(1).lognormal(0, 0.1, len(table))
    sales = sales_of(table.drop(columns="x1"), freq="year")
    assert suggest_features(sales) == [] and not sales.followers
    with_it, without = map(int, re.findall(r"([-+]\d+)%", sales.summary()["In doubt"]))
    named, chosen = (hpi.hedonic_index(sales, names) for names in (hpi.Features(log="x0"), []))
    assert named.values.max() == pytest.approx(100 + with_it, rel=0.1)
    assert chosen.values.max() == pytest.approx(100 + without, rel=0.1)
    assert with_it + 10 < without


def test_ever_larger_homes_in_a_flat_market_keep_their_size_and_the_doubt_is_stated():
    table = register(drift=0.5).drop(columns=["x2", "x3"])
    table["price"] /= np.exp(GROWTH * (table["sold"] - table["sold"].min()).dt.days / 365)
    assert not sales_of(table, None).doubts  # a home keeps its size when it is resold
    table = table.drop(columns="home")
    sales = sales_of(table, None)
    assert suggest_features(sales) == ["x1"] and "taken for a feature" in sales.doubts["x1"]
    assert "taken for a feature" in repr(hpi.hedonic_index(sales, ["x1"]))
    assert not sales_of(table.rename(columns={"x1": "floor area"}), None).doubts


@pytest.mark.parametrize("drift", [0, 0.3])
def test_a_price_per_area_with_no_area_is_not_chosen_in_a_small_register(drift):
    for seed in range(5):
        table = register(100, drift, seed).assign(x1=lambda t: (t["price"] / t["x1"]).round())
        assert suggest_features(sales_of(table)) == ["x2", "x3"]


@pytest.mark.parametrize("make", [np.log, lambda value: pd.qcut(value, 6, labels=[*"ABCDEF"])])
def test_a_valuation_in_disguise_is_never_chosen_in_silence(make):
    table = register()
    table["x0"] = make(table["value"] * np.random.default_rng(1).lognormal(0, 0.1, len(table)))
    sales = sales_of(table)
    assert "x0" in sales.followers | sales.doubts and "x0" not in suggest_features(sales)


@pytest.mark.parametrize("factor", [10.76, 3.3])
def test_an_area_that_changes_its_unit_is_refused(factor):
    table = register(500)
    table["x1"] *= np.where(table["sold"] < "2018", factor, 1)
    with pytest.raises(
        hpi.InputError, match=r"'x1' becomes .* smaller around 2018-01.* unit changed"
    ):
        hpi.hedonic_index(sales_of(table), HOME)


def test_an_area_in_feet_for_some_homes_and_metres_for_others_is_refused():
    table = register(500)
    table.loc[::3, "x1"] *= 10.76
    assert "two units" in sales_of(table).followers["x1"]


def test_the_codes_of_a_town_that_joins_the_register_are_no_other_unit():
    random, day = np.random.default_rng(0), np.arange(1200)
    place = random.integers(40, size=1200)
    is_added = (day > 600) & (day % 10 > 0)
    table = pd.DataFrame({"sold": pd.Timestamp("2020") + pd.to_timedelta(day, "D")})
    table["nbhd"] = (300 + 3 * place) * np.where(is_added, 11, 1)
    table["price"] = random.lognormal(12 + 0.02 * place, 0.1)
    index = hpi.hedonic_index(hpi.Sales(table, "sold", "price", freq="year"), ["nbhd"])
    np.testing.assert_allclose(index.values, 100, atol=3)


def test_no_feature_of_a_seattle_district_is_refused_as_new_estates_come_and_go():
    names = ["tot_sf", "lot_sf", "age", "eff_age", "bldg_grade"]
    for area in (6, 13, 19):
        table = hpi.datasets.seattle().query(f"area == {area}")
        homes = table[names].set_axis([*"abcde"], axis=1).join(table[["sale_date", "sale_price"]])
        assert suggest_features(hpi.Sales(homes, "sale_date", "sale_price")) == [*"abcde"]


def test_a_valuation_of_one_date_is_a_fair_feature():
    table = register(drift=0.3)
    table["x0"] = table["value"] / np.exp(
        GROWTH * (table["sold"] - table["sold"].min()).dt.days / 365
    )
    sales = sales_of(table)
    assert "x0" in suggest_features(sales)


def test_a_follower_is_refused_in_a_subset_and_if_added_later_but_not_unscreened():
    table = register().assign(fee=lambda t: 0.02 * t["price"])
    late = sales_of(table.drop(columns="fee")).with_column("fee", table["fee"])
    for sales in (sales_of(table).subset(table.index < 15), late):
        with pytest.raises(hpi.InputError, match="'fee'"):
            hpi.hedonic_index(sales, ["fee"])
    textbook = hpi.hedonic_index(sales_of(table, screen=False), hpi.Features(log="fee"))
    np.testing.assert_allclose(textbook.values, 100)


def test_of_a_building_its_year_and_its_remaining_lease_the_lease_goes():
    table = register(4000)
    block = table["home"] % 40
    table["price"] *= np.exp(0.01 * block)
    months = 12 * (block - table["sold"].dt.year) - table["sold"].dt.month + table.index % 3
    table = table.assign(lease=months.map("lease {}".format), block="B" + block.astype(str))
    sales = sales_of(table.assign(began=1970 + block))
    assert suggest_features(sales) == [*HOME, "block", "began"]
    assert error_of(hpi.hedonic_index(sales, suggest_features(sales))) < 2
    without_building = sales_of(table.drop(columns="block").assign(began=1970 + block))
    assert suggest_features(without_building) == [*HOME, "began"]


def test_the_age_also_goes_beside_a_label_that_a_few_buildings_share():
    table = register(4000)
    block = table["home"] % 40
    began = 1960 + block + 12 * (table["home"] % 7 == 0)
    table["price"] *= np.exp(0.01 * began - 20)
    lease = began + 99 - table["sold"].dt.year - table["sold"].dt.month / 12
    sales = sales_of(table.assign(lease=lease, block="B" + block.astype(str), began=began))
    assert suggest_features(sales) == [*HOME, "block", "began"]


@pytest.mark.parametrize("size", [150, 3000])
@pytest.mark.parametrize(("trend", "drift"), [(0, 0.5), (0.04, -0.5), (0.04, 0.3), (0.2, 0.8)])
def test_true_features_survive_a_drifting_mix_under_any_name(size, trend, drift):
    table = hpi.simulate_market(size, trend, mix_drift=drift, seed=5).sales.table
    table = table.assign(age=table["age"] + table["sale_date"].dt.year - 2009)
    names = ["tot_sf", "lot_sf", "beds", "bldg_grade", "age", "latitude"]
    homes = table[names].set_axis([*"abcdef"], axis=1).assign(sold=table["sale_date"])
    sales = hpi.Sales(homes.assign(price=table["sale_price"]), "sold", "price", freq="quarter")
    assert suggest_features(sales) == [*"abcdef"]


def test_ames_loses_only_the_parts_of_its_date():
    table = hpi.datasets.ames()
    sold = pd.to_datetime({"year": table["Year_Sold"], "month": table["Mo_Sold"], "day": 1})
    sales = hpi.Sales(table.assign(sold=sold), "sold", "Sale_Price", freq="year")
    assert len(sales) == len(table)
    assert set(table) - set(suggest_features(sales)) == {"Year_Sold", "Mo_Sold", "Sale_Price"}


def test_numberings_and_what_the_date_sets_are_not_suggested():
    table, random = register(), np.random.default_rng(1)
    number = random.integers(1, 200, len(table))
    table = table.assign(
        huisnr=number,
        door=pd.Series(number).astype(str) + "A",
        line=np.arange(len(table)),
        unit=table.groupby(["x3", "home"]).ngroup(),  # by district, and again for each resale
        lot=number + 300 * (table["x3"] == "E"),
        rente=np.sin(table["sold"].dt.year * 12 + table["sold"].dt.month),
        leap=np.sin((table["sold"] + pd.Timedelta(days=14)).dt.to_period("Q").array.asi8),
        deed=(7 * table["sold"].rank(method="first")).where(table.index % 50 > 0, 0),
        RecordID_Int=3 * table.sort_values("x3").index.argsort(),
        kausi=table["sold"].dt.quarter.map("K{}".format),
    )
    assert suggest_features(sales_of(table)) == HOME


def test_a_few_codes_are_a_feature_though_named_like_the_id_of_a_sale():
    table = register()
    assert "SaleTypeID" in suggest_features(sales_of(table.assign(SaleTypeID=table.index % 4)))


@pytest.mark.parametrize("share_of_zeros", [0.025, 0.9])
def test_a_year_with_zeros_for_none_is_a_feature(share_of_zeros):
    table = register().query("sold < '2016'")
    table["built"] = np.where(table.index % 40 < 40 * share_of_zeros, 0, 1950 + table["home"] % 60)
    assert "built" in suggest_features(sales_of(table))


def test_classes_such_as_2a_are_labels_and_a_lot_of_some_size_is_a_feature(tmp_path):
    table = register(400).drop(columns=["value", "home"]).rename(columns={"price": "SALE_PRC"})
    table = table.assign(x4=["1", "2", "4"] * 130 + ["2A"] * 10, lot=table["x1"] * 3)
    table.to_csv(tmp_path / "a.csv", index=False)
    sales = hpi.read_sales(tmp_path / "a.csv")
    kinds = infer_features(sales.table, suggest_features(sales)).kinds
    assert (kinds["x4"], kinds["lot"]) == ("categorical", "log") and not sales.unreadable_cells


def test_one_slip_does_not_make_a_count_look_like_house_numbers():
    table = register(500).assign(x4=lambda t: np.where(t.index == 7, 2031, 1 + t.index % 4))
    assert "x4" in suggest_features(sales_of(table))


def test_a_column_that_some_years_lack_or_spell_anew_is_not_suggested():
    table = register()
    is_old = table["sold"] < "2017"
    table["x4"] = (table["home"] % 90 + 0.5).mask(is_old)
    table["x5"] = (table["home"] % 3).astype(str) + np.where(is_old, " old", " new")
    assert suggest_features(sales_of(table)) == HOME


def test_a_column_that_stops_is_not_suggested_though_it_had_some_blanks_before():
    table = register()
    table["x1"] = table["x1"].mask((table["sold"] > "2018-02-14") | (table["x2"] == 1))
    assert suggest_features(sales_of(table)) == ["x2", "x3"]


def test_a_tiny_register_gets_no_more_features_than_it_can_bear():
    table = hpi.datasets.ames().query("Year_Sold == 2009 and Mo_Sold < 3")
    sales = hpi.Sales(table.assign(on=table["Mo_Sold"].map("2009-0{}".format)), "on", "Sale_Price")
    index = hpi.hedonic_index(sales, suggest_features(sales))
    assert index.lower.iloc[1] < 100 < index.upper.iloc[1] < 125


def test_of_too_many_columns_those_that_tell_of_the_price_are_kept():
    table = register(500)
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 250))).add_prefix("n")
    chosen = suggest_features(sales_of(noise.join(table)))
    assert set(HOME) <= set(chosen) and len(chosen) < 15


def test_arrow_types_give_the_same_index():
    table = register(500).assign(x3=lambda t: t["x3"] == "A")
    arrow = sales_of(table.convert_dtypes(dtype_backend="pyarrow"))
    assert str(arrow.table["x3"].dtype) == "bool[pyarrow]" and suggest_features(arrow) == HOME
    expected = hpi.hedonic_index(sales_of(table), HOME).values
    np.testing.assert_allclose(hpi.hedonic_index(arrow, HOME).values, expected)


def test_seattle_from_a_file_gets_the_kinds_that_the_course_gives_it(tmp_path):
    hpi.datasets.seattle().iloc[::10].to_csv(tmp_path / "sales.csv")
    sales = hpi.read_sales(tmp_path / "sales.csv")
    inferred = infer_features(sales.table, suggest_features(sales))
    assert inferred.kinds == hpi.datasets.SEATTLE_FEATURES.kinds


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("Postcode", range(1000, 1200), "categorical"),
        ("x", [98101, 98105, 98199] * 20, "categorical"),
        ("TAX CLASS AT PRESENT", [1, 2, 4], "categorical"),
        ("community_district_num", range(3, 33), "categorical"),
        ("num_rooms", range(1, 9), "ordinal"),
        ("size of block", range(200, 900), "log"),
        ("days_on_market", range(200), "numeric"),
        ("energy_use", range(80, 300), "numeric"),
        ("HOA/MONTH", [0] * 100 + list(range(50, 700, 25)), "numeric"),
        ("land_use", [101] * 50 + list(range(102, 150)), "categorical"),
        ("month", list(range(1, 13)) * 3, "categorical"),
        ("Wohnfläche", range(40, 200), "log"),
        ("area", range(40, 200), "log"),
        ("area", [6, 7, 11, 79] * 20, "categorical"),
        ("distance_to_city", np.linspace(0, 30, 50), "numeric"),
        ("built", range(1900, 2020), "numeric"),
        ("baths", [1, 1.5, 2.25, 3], "ordinal"),
        ("garage", [True, False], "numeric"),
        ("heating", ["gas", "None"], "categorical"),
    ],
)
def test_a_kind_is_inferred_from_name_and_values(name, values, kind):
    assert infer_features(pd.DataFrame({name: values}), [name]).kinds == {name: kind}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ({"rate": "rate", "size": "tot_sf"}, ["tot_sf"]),
        ({"rate": "first", "size": "second"}, ["second"]),
        ({"size": "area m2", "rate": "rate m2"}, ["area m2"]),
        ({"rate": "€/m²", "age": "age"}, ["age"]),
        ({"rate": "$/SQUARE FEET", "age": "age"}, ["age"]),
    ],
)
def test_a_price_per_area_is_not_suggested_wherever_it_stands(names, expected):
    table = hpi.datasets.seattle().iloc[::10]
    table = table.assign(size=table["tot_sf"], rate=(table["sale_price"] / table["tot_sf"]).round())
    table = table[["sale_date", "sale_price", *names]].rename(columns=names)
    assert suggest_features(hpi.Sales(table, "sale_date", "sale_price")) == expected


@pytest.mark.parametrize(
    ("price", "rate"), [("成交价（万元）", "单价每平"), ("総額価格", "坪単価")]
)
def test_a_price_is_told_from_its_unit_price_by_their_chinese_or_japanese_names(
    price, rate, tmp_path
):
    table = register().query("sold < '2015-10'")
    columns = {price: table["price"] / 1e4, rate: (table["price"] / table["x1"]).round()}
    table[["sold", "x3"]].assign(**columns).to_csv(tmp_path / "sales.csv", index=False)
    sales = hpi.read_sales(tmp_path / "sales.csv")
    assert sales.table[sales.price].median() == pytest.approx(columns[price].median())
    assert suggest_features(sales) == ["x3"]


@pytest.mark.parametrize("rating", ["小区评价", "社區評價", "評価"])
def test_a_rating_is_a_feature_and_never_the_price(rating, tmp_path):
    table, path = register().query("sold < '2015-10'"), tmp_path / "sales.csv"
    table = table[["sold", "price", "x3"]].rename(columns={"x3": rating})
    table.rename(columns={"price": "成交价"}).to_csv(path, index=False)
    sales = hpi.read_sales(path)
    assert (sales.price, suggest_features(sales)) == ("成交价", [rating])
    table.rename(columns={"price": "成交金额"}).to_csv(path, index=False)
    with pytest.raises(hpi.InputError, match="No column is plainly the price"):
        hpi.read_sales(path)


def test_columns_that_give_away_price_or_date_are_not_suggested():
    table = hpi.datasets.seattle().iloc[::10]
    price, year = table["sale_price"], table["sale_date"].dt.year
    table = table[["sale_date", "sale_price", "tot_sf", "age"]].assign(
        duty=0.03 * price,
        rate=price / table["tot_sf"],
        built=year - table["age"],
        batch="B" + year.astype("str"),
        owner=[f"s{number}" for number in range(len(table))],
    )
    assert suggest_features(hpi.Sales(table, "sale_date", "sale_price")) == ["tot_sf", "built"]


def test_a_loan_is_no_feature_even_where_too_few_have_one_to_move_the_index():
    table, random = register(), np.random.default_rng(0)
    table["price"] *= np.exp(-0.08 * (table["sold"] - table["sold"].min()).dt.days / 365)
    loan = table["price"] * random.uniform(0.5, 0.8, len(table)) * (table.index % 5 == 0)
    assert suggest_features(sales_of(table.assign(x4=loan.round()))) == HOME


def test_a_size_that_cannot_be_told_from_its_price_per_area_may_be_named():
    table, random = register()[["sold", "value"]], np.random.default_rng(0)
    table = table.assign(x1=random.lognormal(3, 0.4, 2000), x2=random.lognormal(3, 0.4, 2000))
    sales = sales_of(table.assign(price=table["x1"] * table["x2"]), None)
    [name] = sales.doubts
    assert suggest_features(sales) == [*{"x1", "x2"} - {name}]
    assert hpi.hedonic_index(sales, [name]).features.columns == [name]


def test_a_rate_that_steps_in_mid_month_is_no_feature_of_a_few_sales():
    random = np.random.default_rng(0)
    days = np.sort(7 * random.integers(100, size=300))  # auctions, each Saturday
    table = pd.DataFrame(
        {
            "date": pd.Timestamp("2020-01-04") + pd.to_timedelta(days, "D"),
            "price": random.lognormal(13, 0.2, 300),
            "cash": np.array([1.5, 0.75, 0.25, 0.85])[days // 70 % 4],
            "rooms": random.integers(1, 6, size=300),
        }
    )
    sales = hpi.Sales(table, "date", "price", freq="year")
    assert list(suggest_features(sales)) == ["rooms"]
