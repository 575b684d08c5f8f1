"""What screening sets aside or leaves unpaired, and that honest sales survive it."""

import re
import runpy
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from paths import CASES, ROOT
from registers import GROWTH, error_of, register, sales_of

import hpi_teach as hpi
from hpi_teach.data.choosing.suggestions import suggest_features
from hpi_teach.data.screening.deals import Groups

odd_markets = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / "odd_markets.py")))
HOME = ["x1", "x2", "x3"]
with_and_without_features = pytest.mark.parametrize("dropped", [[], HOME], ids=["with", "without"])


def rows_of(frame, reason=""):
    return set(frame.loc[frame["reason"].str.contains(reason), "row"])


def test_one_deed_for_many_parcels():
    path = CASES / "one_deed_many_parcels.csv"
    sales, unscreened = hpi.read_sales(path), hpi.read_sales(path, screen=False)
    assert hpi.hedonic_index(sales, ["FloorArea"]).values.round(1).tolist() == [100, 99.4, 100.8]
    assert hpi.hedonic_index(unscreened, ["FloorArea"]).values.round(1).iloc[1] == 227.9
    assert rows_of(sales.set_aside, "bulk deal") == set(range(26, 34))
    assert len(hpi.read_sales(path, sale_id="LegalReference")) == 36


@pytest.mark.parametrize(
    ("case", "home", "right", "textbook", "unpaired"),
    [("flips", "home", 116, 122.8, 70), ("lot_then_house", "ParcelID", 110, 188.1, 4)],
)
def test_homes_that_changed_are_not_paired(case, home, right, textbook, unpaired):
    options = {"path": CASES / f"{case}.csv", "property_id": home, "freq": "year"}
    sales, unscreened = hpi.read_sales(**options), hpi.read_sales(**options, screen=False)
    index = hpi.repeat_sales_index(sales)
    assert index.values.iloc[-1] == pytest.approx(right, abs=2)
    assert hpi.repeat_sales_index(unscreened).values.round(1).iloc[-1] == textbook
    assert len(sales) == len(unscreened) and len(sales.unpaired) == unpaired
    assert f"Not paired:   {unpaired} " in repr(sales)


@with_and_without_features
@pytest.mark.parametrize("sizes", [[143], [8], [3, 4, 5, 6] * 10], ids=["tower", "one", "many"])
def test_bulk_deals_are_set_aside(sizes, dropped):
    table = register()
    deal = pd.Series(np.repeat(np.arange(len(sizes)), sizes))
    parts = table.loc[deal.index].groupby(deal)
    table.loc[deal.index, "price"] = 0.9 * parts["price"].transform("sum")
    table.loc[deal.index, "sold"] = parts["sold"].transform("first")
    found = rows_of(sales_of(table.drop(columns=dropped)).set_aside, "bulk deal")
    assert found <= set(deal.index) and len(found) >= 0.9 * len(deal)


def test_deals_of_two_homes_are_found_without_features():
    table = register(600).drop(columns=HOME)
    twos = table[:40].groupby(np.arange(40) // 2)
    table.loc[:39, "price"] = twos["price"].transform("sum")
    table.loc[:39, "sold"] = twos["sold"].transform("first")
    assert rows_of(sales_of(table).set_aside, "bulk deal") == set(range(40))


@pytest.mark.parametrize(("factor", "said"), [(1000, "larger"), (1 / 1.96, "smaller")])
def test_prices_that_change_their_unit_are_refused(factor, said):
    table = register()
    table["price"] *= np.where(table["sold"] < "2018", 1, factor)
    with pytest.raises(hpi.InputError, match=rf"'price' becomes .* {said} around 2018-01.*--where"):
        sales_of(table)
    assert len(sales_of(table, screen=False)) > 1900


@pytest.mark.parametrize(("size", "growth"), [(120, 0.2), (400, -0.12)])
def test_a_boom_or_a_bust_among_the_few_early_sales_is_no_sudden_step(size, growth):
    for seed in range(12):
        random = np.random.default_rng(seed)
        years, area = 30 * random.random(size) ** 0.6, random.lognormal(4.3, 0.3, size).round()
        price = 9000 * area * np.exp(growth * years.clip(0, 9) + random.normal(0, 0.15, size))
        sold = pd.Timestamp("1994") + pd.to_timedelta((years * 365).round(), "D")
        table = pd.DataFrame({"sold": sold, "price": price.round(-2), "area": area})
        assert "Sudden step" not in hpi.Sales(table, "sold", "price").summary()


def test_a_devaluation_is_read_and_remarked_on():
    table = register()
    table["price"] *= np.where(table["sold"] < "2018", 1, 3)
    sales = sales_of(table)
    assert sales.set_aside.empty and "times larger around 2018-01" in sales.summary()["Sudden step"]


def test_a_deal_does_not_explain_itself_by_a_code_of_its_own():
    sales = hpi.read_sales(CASES / "deal_with_its_own_use_code.csv")
    assert len(rows_of(sales.set_aside, "bulk deal")) == len(sales.set_aside) == 60
    assert hpi.median_index(sales).values.iloc[-1] == pytest.approx(100, abs=3)


def test_a_kind_of_home_that_sells_only_in_deals_does_not_explain_them():
    table = register().assign(use="house")
    deal = pd.Series(np.repeat(np.arange(10), np.arange(20, 40, 2)))
    parts = table.loc[deal.index].groupby(deal)
    table.loc[deal.index, "price"] = 0.3 * parts["price"].transform("sum")
    table.loc[deal.index, "sold"] = parts["sold"].transform("first")
    table.loc[deal.index, "use"] = "rental flat"
    assert rows_of(sales_of(table).set_aside, "bulk deal") == set(deal.index)


def test_a_cheap_area_of_seattle_is_no_mark():
    table = hpi.datasets.seattle().query("area in [11, 22]")
    assert hpi.Sales(table, "sale_date", "sale_price").set_aside.empty


def test_a_register_that_changes_what_it_covers_says_so():
    sales = hpi.read_sales(CASES / "shops_then_homes.csv")
    assert re.match("97% of the early sales .*Commercial", sales.summary()["Mix of homes"])
    assert "PropType" in suggest_features(sales) and sales.set_aside.empty
    assert "Mix of homes" not in sales.subset(sales.table["PropType"] == "Commercial").summary()
    assert "Mix of homes" not in sales_of(register(drift=0.3)).summary()


def test_the_index_follows_the_homes_of_a_register_that_began_with_shops():
    sales, features = hpi.read_sales(CASES / "shops_then_homes.csv"), ["sqft", "PropType"]
    assert sales.summary()["Mix of homes"].endswith("follow all but 'Commercial'")
    last = hpi.hedonic_index(sales, features).to_frame().iloc[-1]
    assert last["lower"] < 117.2 < last["upper"] and last["index"] == pytest.approx(117.2, abs=4)
    shops = hpi.hedonic_index(sales, features, by="PropType").local["Commercial"]
    assert shops.values.iloc[-12:].mean() > 160


@pytest.mark.parametrize("method", [hpi.rolling_index, hpi.imputation_index])
def test_linked_indices_follow_the_homes_too(method):
    sales = hpi.read_sales(CASES / "shops_then_homes.csv")
    index = method(sales, ["sqft", "PropType"], by="PropType")
    assert index.lower.iloc[-1] < 117.2 < index.upper.iloc[-1] < 135
    assert index.local["Commercial"].values.iloc[-12:].mean() > 160


@pytest.mark.parametrize(("early_share", "own_growth"), [(0.03, 0), (0, 0.1), (0.3, 0.1)])
def test_kinds_that_move_alike_or_are_new_or_only_grow_commoner_all_count(early_share, own_growth):
    table = register()
    share = np.where(table["sold"] < "2017", early_share, 0.9)
    is_flat = np.random.default_rng(1).random(len(table)) < share
    table["price"] *= np.exp(is_flat * (own_growth * (table["sold"].dt.year - 2015) - 0.5))
    line = sales_of(table.assign(kind=np.where(is_flat, "flat", "house"))).summary()["Mix of homes"]
    assert line.endswith("of the later ones")


@pytest.mark.parametrize("method", [hpi.median_index, lambda it: hpi.hedonic_index(it, ["x3"])])
def test_a_table_pasted_twice_says_what_it_said_once(method):
    table = register().drop(columns=["home", "x1", "x2"])
    table = pd.concat([table, table[:5]])  # honest twins stay
    once, twice = (sales_of(pd.concat([table] * n, ignore_index=True), None) for n in (1, 2))
    assert once.set_aside.empty and len(rows_of(twice.set_aside, "repeats a stretch")) == 2005
    pd.testing.assert_frame_equal(method(twice).to_frame(), method(once).to_frame())


@pytest.mark.parametrize(
    ("part", "order"),
    [("x3 == 'A'", None), ("x3 == 'A'", "x3"), ("sold < '2016'", "x1")],
    ids=["a district", "sorted by district", "a year, sorted by size"],
)
@pytest.mark.parametrize("times", [1, 2])
def test_a_part_pasted_again_counts_once(part, order, times):
    table = register()
    pasted = pd.concat([table, *[table.query(part)] * times], ignore_index=True)
    sales = sales_of(pasted.sort_values(order, kind="stable") if order else pasted)
    assert rows_of(sales.set_aside) == set(pasted.index[len(table) :])


def test_equal_flats_and_coincidences_are_no_copies():
    table, random = register(), np.random.default_rng(0)
    times = np.where(table.index < 300, random.integers(1, 7, len(table)), 1)
    launches = table.loc[table.index.repeat(times)].drop(columns="home")
    coarse = register(50_000)[["sold", "price", "value"]]
    coarse = coarse.assign(sold=coarse["sold"].dt.to_period("M"), price=coarse["price"].round(-3))
    for honest in (launches, coarse):
        assert not rows_of(sales_of(honest, None).set_aside, "copy")


@pytest.mark.slow
@pytest.mark.parametrize("oddity", odd_markets.ODDITIES, ids=lambda it: it.__name__)
def test_an_honest_market_that_looks_odd_loses_nothing(oddity):
    for seed in range(3):
        random = np.random.default_rng([seed, 99])
        table = oddity(odd_markets.register(1000, random), random).drop(columns=["value", "market"])
        names = {name: f"x{n}" for n, name in enumerate(table.columns.drop(["sold", "price"]))}
        sales = hpi.Sales(table.rename(columns=names), "sold", "price", freq="year")
        assert len(sales) == (1000 if oddity is odd_markets.pasted_twice else len(table))
        assert suggest_features(sales) == [*names.values()]


@pytest.mark.parametrize(("factor", "every"), [(1000, 20), (0.001, 20), (0.001, 2)])
def test_scattered_prices_in_another_unit_are_set_aside(factor, every):
    table = register()
    table.loc[::every, "price"] *= factor
    assert rows_of(sales_of(table).set_aside) == set(range(0, 2000, every))


@pytest.mark.parametrize(("late", "strays"), [(2, {0, 1}), (40, set())])
def test_a_gap_of_two_years_cuts_off_two_sales_but_not_a_month_of_them(late, strays):
    table = register()
    table.loc[: late - 1, "sold"] = pd.date_range("2022-01-01", periods=late)
    assert rows_of(sales_of(table).set_aside, "stray date") == strays


def test_a_cellar_that_carries_the_price_of_its_flat_is_set_aside():
    table = register(600)
    table.loc[:29, "x1"] = np.nan  # homes whose area is unknown stay
    cellars = table[30:230].assign(x1=np.nan, x2=0)
    sales = sales_of(pd.concat([table, cellars], ignore_index=True), None)
    assert rows_of(sales.set_aside) == rows_of(sales.set_aside, "annex") == set(range(600, 800))


def test_two_homes_on_one_deed_are_set_aside_but_one_home_twice_is_kept_once():
    table = register().assign(deed=lambda t: t.index)
    table.loc[1, ["sold", "price", "deed"]] = table.loc[0, ["sold", "price", "deed"]]
    table.loc[3] = table.loc[2]
    set_aside = sales_of(table, sale_id="deed").set_aside
    assert (rows_of(set_aside, "bulk deal"), rows_of(set_aside, "repeated")) == ({0, 1}, {3})


def test_copies_of_a_sale_are_no_deal():
    table = hpi.datasets.seattle()[:5000].drop(columns="pinx")
    thrice = pd.concat([table] * 3, ignore_index=True)
    sales = hpi.Sales(thrice, "sale_date", "sale_price", sale_id="sale_id")
    assert sales.table.index.equals(table.index)
    assert set(sales.set_aside["reason"]) == {"repeated sale id"}


@with_and_without_features
@pytest.mark.parametrize("area", [40, 90, 220])
def test_equal_flats_at_list_price_stay(area, dropped):
    table = register()
    flat = table.loc[(table["x1"] - area).abs().idxmin()]
    flats = pd.DataFrame([flat] * 30).assign(home=range(9000, 9030), price=1.25 * flat["price"])
    sales = sales_of(pd.concat([table, flats], ignore_index=True).drop(columns=dropped))
    assert sales.set_aside.empty


@with_and_without_features
def test_round_prices_on_the_first_of_the_month_stay(dropped):
    table = register(20_000).drop(columns=dropped)
    table["sold"] = table["sold"].dt.to_period("M").dt.start_time
    assert len(sales_of(table.assign(price=table["price"].round(-4))).set_aside) <= 20


@pytest.mark.parametrize(
    ("marks", "lowest", "highest", "dropped"),
    [
        (["Q", "U"], 0.1, 0.9, "home"),
        ([None, "x"], 0.1, 0.9, []),
        ([1, 0], 0.6, 0.6, []),
        ([False, True], 0.2, 1.0, "home"),
    ],
)
def test_sales_marked_as_not_at_market_price_are_set_aside(marks, lowest, highest, dropped):
    table, random = register(), np.random.default_rng(1)
    marked = random.random(len(table)) < 0.08 * (table["sold"].dt.year - 2014)
    table["x4"] = [marks[mark] for mark in marked.astype(int)]
    table["x5"] = table["x4"].map(str) + ", in words"
    table["price"] *= np.where(marked, random.uniform(lowest, highest, len(table)), 1)
    sales = sales_of(table.drop(columns=dropped), None)
    assert rows_of(sales.set_aside, r"not at market price \('x[45]'") == set(table.index[marked])
    assert error_of(hpi.hedonic_index(sales, HOME)) < 2


@pytest.mark.parametrize("name", ["deed_type", "tipo", "leasehold"])
def test_a_steady_discount_is_held_fixed_whatever_its_column_is_called(name):
    table = register().drop(columns="home")
    marked = np.random.default_rng(1).random(2000) < 0.08 * (table["sold"].dt.year - 2014)
    table = table.assign(price=table["price"] * np.where(marked, 0.4, 1), **{name: marked})
    sales = sales_of(table, None)
    assert sales.set_aside.empty and error_of(hpi.hedonic_index(sales, suggest_features(sales))) < 2


def test_no_pair_spans_a_mark_that_stays_in_a_file_without_features():
    table = register().drop(columns=HOME)
    table["x4"] = np.random.default_rng(1).random(2000) < 0.08 * (table["sold"].dt.year - 2014)
    table["price"] *= np.where(table["x4"], 0.6, 1)
    screened, textbook = sales_of(table), sales_of(table, screen=False)
    assert screened.set_aside.empty
    errors = [error_of(hpi.repeat_sales_index(sales)) for sales in (screened, textbook)]
    assert errors[0] < 2.5 and errors[1] > 5


@pytest.mark.parametrize("property_id", ["home", ["x3", "home"], "x3"])
def test_naming_an_id_does_not_change_what_is_set_aside(property_id):
    table = register().assign(x4=lambda t: t.index % 10 == 0)
    table["price"] *= np.where(table["x4"], 0.6, 1) * np.where(table["x3"] == "E", 3, 1)
    table.loc[1:6, ["sold", "price"]] = table.loc[1, "sold"], 5e6
    set_aside = sales_of(table, None).set_aside
    assert len(set_aside) == 206 and sales_of(table, property_id).set_aside.equals(set_aside)


def test_resales_stay_beside_new_homes_at_dearer_list_prices():
    table = register().assign(sale_type=lambda t: np.where(t.index % 5 < 2, "new", "resale"))
    luck = np.random.default_rng(1).lognormal(-0.3, 0.3, len(table))
    table["price"] *= np.where(table["sale_type"] == "new", 1, luck)
    assert sales_of(table, None).set_aside.empty


@pytest.mark.parametrize(("scatter", "property_id"), [(0, None), (0.4, None), (0.4, "home")])
def test_a_poor_district_stays(scatter, property_id):
    table = register()
    luck = np.random.default_rng(1).lognormal(0, scatter, len(table))
    table["price"] *= np.where(table["x3"] == "A", 0.5 * luck, 1)
    assert sales_of(table, property_id).set_aside.empty


def test_no_pair_spans_a_flip_and_honest_quick_resales_stay():
    table = register(4000).sort_values("sold")
    gap = table.groupby("home")["sold"].diff().dt.days
    flips = (gap < 300) & (table["home"] % 2 == 0)
    table["price"] *= 1.6 ** flips.groupby(table["home"]).cumsum()
    sales = sales_of(table)
    found = rows_of(sales.unpaired, "resold within a year")
    assert len(found & set(table.index[flips])) > 0.95 * flips.sum()
    assert len(found - set(table.index[flips])) < 0.2 * ((gap < 365) & ~flips).sum()
    for pairing in ("consecutive", "all"):
        assert error_of(hpi.repeat_sales_index(sales, pairing=pairing)) < 2
    assert error_of(hpi.repeat_sales_index(sales_of(table, screen=False))) > 3


@with_and_without_features
def test_a_postcode_is_refused_as_an_id_only_where_pairs_are_needed(dropped):
    table = register().assign(postcode=lambda t: t["x3"] + (t["home"] % 60).astype(str))
    sales = sales_of(table.drop(columns=dropped), "postcode")
    with pytest.raises(hpi.InputError, match="'postcode' cannot be the id of a home"):
        hpi.repeat_sales_index(sales)
    assert "Not paired:   all" in repr(sales) and hpi.median_index(sales).counts.sum() == 2000


def test_flats_do_not_come_and_go_under_the_id_of_a_postcode():
    table = register().assign(postcode=lambda t: t["home"] // 7, flat=lambda t: t["home"] % 4 == 0)
    table["price"] *= np.where(table["flat"], 0.7, 1)
    assert sales_of(table, "postcode").set_aside.empty


def test_a_stand_in_id_pairs_nothing():
    table = register()
    table.loc[:99, "home"] = 999_999
    sales = sales_of(table)
    assert rows_of(sales.unpaired, "too many sales") == set(range(100))
    assert 999_999 not in hpi.repeat_pairs(sales)["home"].to_numpy()


def test_ids_that_floating_point_has_merged_are_refused():
    with pytest.raises(hpi.InputError, match="'home' are too long"):
        sales_of(register(50).assign(home=lambda t: t["home"] + 1e17))


@pytest.mark.parametrize("size", [100, 2000])
def test_under_strong_inflation_only_token_prices_go(size):
    table = register(size)
    table["price"] *= np.exp(2.5 * (table["sold"] - table["sold"].min()).dt.days / 365)
    table.loc[:4, "price"] = 10
    sales = sales_of(table, freq="year")
    assert rows_of(sales.set_aside) == set(range(5)) and not sales.followers
    assert len(sales.unpaired) <= size / 200
    growth = np.log(hpi.hedonic_index(sales, HOME).values.iloc[-1] / 100) / 4
    assert growth == pytest.approx(2.5 + GROWTH, rel=0.05)


@pytest.mark.parametrize("size", [30, 200, 5000])
@pytest.mark.parametrize("drift", [0, 0.7])
def test_a_clean_register_loses_almost_nothing(size, drift):
    sales = sales_of(register(size, drift, seed=size))
    assert sales.set_aside.empty and not sales.followers
    assert len(hpi.repeat_pairs(sales)) > 0 and len(sales.unpaired) <= 1 + size / 200


def test_seattle_loses_no_sale_and_repeat_sales_comes_nearer_to_the_hedonic_index(seattle):
    sales = hpi.datasets.seattle_sales()
    assert len(sales) == len(seattle) and not sales.followers
    hedonic = hpi.hedonic_index(sales, hpi.datasets.SEATTLE_FEATURES)
    screened, textbook = (hpi.repeat_sales_index(s) for s in (sales, seattle))
    assert hpi.error_against(screened, hedonic) < 0.7 * hpi.error_against(textbook, hedonic)


def test_a_subset_keeps_the_verdicts_on_the_whole():
    sales = hpi.read_sales(CASES / "flips.csv", property_id="home")
    flipped = sales.table["home"].isin(sales.table.loc[sales.unpaired["row"], "home"])
    with pytest.raises(hpi.InputError, match="no repeat sale"):
        hpi.repeat_pairs(sales.subset(flipped))


cells = st.one_of(st.none(), st.integers(0, 5), st.floats(), st.sampled_from(["a", "7", [1]]))


@given(
    st.lists(st.tuples(st.integers(1, 4), st.integers(1, 9), st.integers(0, 5), cells), max_size=60)
)
def test_any_small_table_is_accounted_for_in_any_order(rows):
    table = pd.DataFrame(
        [(1, 1, 0, 1), (4, 1, 0, 1), *rows], columns=["sold", "price", "home", "x"]
    )
    table["sold"] = table["sold"].map("2020-0{}-01".format)
    sales, backward = (hpi.Sales(t, "sold", "price", "home") for t in (table, table[::-1]))
    assert sorted([*sales.table.index, *sales.set_aside["row"]]) == list(table.index)
    assert rows_of(sales.set_aside) == rows_of(backward.set_aside)


def test_a_flip_is_found_where_dates_are_years_alone():
    table = register(4000).sort_values("sold")
    table["sold"] = table["sold"].dt.to_period("Y").dt.start_time
    flips = table.groupby("home")["sold"].diff().dt.days.between(365, 366) & (
        table["home"] % 2 == 0
    )
    table["price"] *= 1.4 ** flips.groupby(table["home"]).cumsum()
    found = rows_of(sales_of(table, freq="year").unpaired, "resold within a year")
    assert len(found & set(table.index[flips])) > 0.8 * flips.sum()


def test_round_prices_of_one_year_all_teach_the_model():
    table = register(60_000)
    days = table["sold"].to_numpy("datetime64[Y]").astype("datetime64[D]")
    prices = table["price"].round(-4).to_numpy()
    order = np.lexsort((prices, days))
    assert Groups(days[order], prices[order]).votes().mean() > 0.9


@pytest.mark.parametrize(("share", "are_plots"), [(0.25, True), (0.85, False)])
def test_plots_that_sold_before_their_house_was_built_go_and_homes_sold_off_plan_stay(
    share, are_plots
):
    table, random = register(), np.random.default_rng(1)
    built = np.where(np.arange(2000) % 5, random.integers(1900, 2010, 2000), 2017)
    table["built"], table["renovated"] = built[table["home"]], 2018 - table["home"] % 30
    year = table["sold"].dt.year
    is_early = (year < table["built"]) | ((year == table["built"]) & (table.index % 2 == 0))
    table["price"] *= np.where(is_early, share, 1)
    sales = sales_of(table)
    assert rows_of(sales.set_aside) == (set(table.index[is_early]) if are_plots else set())
    if are_plots:
        assert error_of(hpi.hedonic_index(sales, [*HOME, "built"])) < 1.5
