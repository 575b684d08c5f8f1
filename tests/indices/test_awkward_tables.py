"""Awkward tables, each given to every method."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hpi_teach as hpi


def network(sales, features=None, by=None):
    """Without hidden layers, which test_network.py covers, a fit takes a tenth of the time."""
    return hpi.TwoBranchNetwork(features, hidden_dims=(), by=by).fit(sales, progress=False)


WITH_FEATURES = {
    "rolling": hpi.rolling_index,
    "imputation": hpi.imputation_index,
    "hedonic": lambda sales, features=None, by=None: hpi.hedonic_index(sales, features, by=by),
    "forest": lambda sales, features=None, by=None: hpi.forest_index(sales, features, 10, by=by),
    "network": lambda *given, **named: network(*given, **named).residual_index(),
}
METHODS = WITH_FEATURES | {
    "median": lambda sales, features=None, by=None: hpi.median_index(sales, by),
    "repeat-sales": lambda sales, features=None, by=None: hpi.repeat_sales_index(sales, by=by),
}


def each_of(*names):
    slow = {"network": pytest.mark.slow}
    cases = [pytest.param(METHODS[name], id=name, marks=slow.get(name, ())) for name in names]
    return pytest.mark.parametrize("method", cases)


each_method, each_with_features = each_of(*METHODS), each_of(*WITH_FEATURES)
GROWTH = 100 * np.exp(0.02 * np.arange(12))


@pytest.fixture
def table():
    """600 sales of 200 homes in 2020, while log prices rise by 0.02 a month."""
    random = np.random.default_rng(0)
    home, month = random.integers(200, size=600), np.arange(600) % 12
    size, kind = random.uniform(50, 200, 200)[home], np.array(["flat", "house"])[home % 2]
    price = 2000 * size * np.where(kind == "flat", 0.8, 1) * np.exp(0.02 * month)
    sold = pd.to_datetime({"year": 2020, "month": month + 1, "day": random.integers(1, 29, 600)})
    columns = {"sold": sold, "home": home, "size": size, "kind": kind}
    return pd.DataFrame(columns).assign(price=price * np.exp(random.normal(0, 0.02, 600)))


def sales_of(table, **options):
    return hpi.Sales(table, "sold", "price", "home", **options)


def identical_homes(prices, homes):
    rows = [
        (home, f"2020-{month:02}-15", prices[month]) for home in range(homes) for month in prices
    ]
    return sales_of(pd.DataFrame(rows, columns=["home", "sold", "price"]))


@each_method
@pytest.mark.parametrize("homes", [1, 20])
def test_an_empty_month_keeps_its_place(method, homes):
    index = method(identical_homes({1: 100_000, 2: 110_000, 4: 130_000}, homes))
    frame = index.to_frame()
    assert frame.index.astype(str).tolist() == ["2020-01", "2020-02", "2020-03", "2020-04"]
    assert frame["sales"].tolist() == [homes, homes, 0, homes]
    np.testing.assert_allclose(frame["index"].iloc[[0, 1, 3]], [100, 110, 130], rtol=1e-4)
    bridged = index if index.method == "residual" else index.fill()
    assert np.isnan(frame["index"].iloc[2]) == (bridged is not index)
    assert 110 <= bridged.values.iloc[2] <= 130
    assert bridged.filled.tolist() == [False, False, True, False]


@each_method
def test_a_month_at_exactly_100_stays_there(method):
    index = method(identical_homes({1: 100_000, 2: 120_000, 3: 100_000, 4: 130_000}, 20))
    np.testing.assert_allclose(index.fill().values, [100, 120, 100, 130], rtol=1e-4)
    assert not index.fill().filled.any()


def test_repeat_sales_gives_no_number_to_months_that_no_pair_links():
    dates = ["2020-01-05", "2020-02-05", "2020-03-05", "2020-04-05"]
    table = pd.DataFrame({"home": [*"AABB"], "sold": dates, "price": [1e5, 1.1e5, 2e5, 3e5]})
    index = hpi.repeat_sales_index(sales_of(table))
    np.testing.assert_allclose(index.values, [100, 110, np.nan, np.nan])
    assert "Not linked to 2020-01" in repr(index) and "2020-03, 2020-04" in repr(index)


@each_method
def test_row_order_column_names_and_time_zone_do_not_matter(method, table):
    before = table.copy()
    expected = method(sales_of(table), ["size", "kind"]).to_frame()
    pd.testing.assert_frame_equal(table, before)

    other = table.sample(frac=1, random_state=1).set_axis([7] * len(table))
    other["sold"] = other["sold"].dt.tz_localize("Pacific/Auckland")
    other.columns = ["period", "index", "size ~ $m^2$", "C(kind)", "y + 1"]
    sales = hpi.Sales(other, "period", "y + 1", "index")
    found = method(sales, ["size ~ $m^2$", "C(kind)"]).to_frame()
    pd.testing.assert_frame_equal(found, expected, rtol=1e-5)


@each_method
@pytest.mark.parametrize(("freq", "count"), [("week", 105), ("quarter", 8), ("year", 2)])
def test_every_frequency_fits_prints_and_plots(method, table, freq, count):
    later = table.assign(sold=table["sold"] + pd.Timedelta(days=366), price=table["price"] * 1.5)
    index = method(sales_of(pd.concat([table, later]), freq=freq), ["size", "kind"])
    assert len(index.values) == count
    assert index.values.dropna().iloc[-1] > 130
    assert str(index.base) in repr(index) and str(index.base) in index._repr_html_()
    if index.method == "median":
        hpi.plot_indices(index).figure.canvas.draw()


def test_weights_follow_their_rows(table):
    table["weight"] = 1 / table["size"]
    expected = hpi.hedonic_index(sales_of(table), ["size"], weights="weight").values
    shuffled = table.sample(frac=1, random_state=1)
    shuffled.loc[-1] = table.iloc[0].replace({table["price"][0]: np.nan})
    found = hpi.hedonic_index(sales_of(shuffled), ["size"], weights=table["weight"]).values
    np.testing.assert_allclose(found, expected)
    assert not np.allclose(hpi.hedonic_index(sales_of(table), ["size"]).values, expected)


def test_each_bad_row_is_set_aside_with_its_reason(table):
    table["deed"] = np.arange(600).astype(str)
    table.loc[1:5, "price"] = [np.nan, 0, -5, 1, 10]
    table.loc[6:8, "sold"] = pd.to_datetime([None, "1970-01-01", "2099-01-01"])
    table.loc[9:11, "deed"] = ["0", "n/a", "n/a"]
    sales = sales_of(table, sale_id="deed")
    reasons = sales.set_aside.set_index("row")["reason"].str.split(r" \(").str[0]
    assert reasons.to_dict() == {
        1: "missing price",
        **dict.fromkeys([2, 3], "zero or negative price"),
        **dict.fromkeys([4, 5], "nominal price"),
        6: "missing date",
        **dict.fromkeys([7, 8], "stray date"),
        9: "repeated sale id",
    }
    assert (len(sales), str(sales.periods[0]), len(sales.periods)) == (591, "2020-01", 12)


@settings(max_examples=15)
@given(st.lists(st.one_of(st.none(), st.floats()), min_size=1, max_size=20))
def test_every_row_is_used_or_set_aside(prices):
    sold = ["2020-01-01", "2020-02-01"] * 50 + ["2020-03-01"] * len(prices)
    sales = hpi.Sales(pd.DataFrame({"on": sold, "price": [2e5] * 100 + prices}), "on", "price")
    assert sorted([*sales.table.index, *sales.set_aside["row"]]) == list(range(len(sold)))
    assert np.isfinite(sales.log_prices).all()


@each_with_features
def test_gaps_and_odd_types_in_features_cost_no_sale(method, table):
    table.loc[:9, "size"] = [np.nan, 0] * 5
    table["flat"] = (table["kind"] == "flat").astype("boolean").mask(table.index % 50 == 0)
    table["rooms"] = (table["home"] % 4).astype("Int64").mask(table.index % 40 == 0)
    table["zone"] = pd.Categorical(np.array([*"xyz"])[table["home"] % 3], categories=[*"wxyz"])
    table["town"], table["one"], table["blank"] = "Ames", 1.0, np.nan
    features = ["kind", "flat", "rooms", "zone", "town", "one", "blank"]
    kinds = hpi.hedonic_index(sales_of(table), features).features + hpi.Features(log=["size"])
    index = method(sales_of(table), kinds)
    assert index.counts.sum() == 600
    assert hpi.error_against(index, pd.Series(GROWTH, index.periods)) < 2.5


@each_of("hedonic", "network")
def test_text_is_never_fitted_as_a_number(method, table):
    with pytest.raises(hpi.InputError, match=r"'kind'.*text.*categorical"):
        method(sales_of(table), hpi.Features(numeric=["kind"]))


def test_none_and_na_are_levels_apart_from_blank_cells(table):
    code = table["home"] % 4
    table["porch"] = np.array(["Brick", "None", "NA", None])[code]
    table["price"] *= np.exp(0.1 * code)
    fit = hpi.hedonic_index(
        sales_of(table), hpi.Features(log="size", categorical=["kind", "porch"])
    )
    assert hpi.error_against(fit, pd.Series(GROWTH, fit.periods)) < 0.5
    fit = hpi.hedonic_index(sales_of(table), hpi.Features(log="size", categorical="porch"))
    assert fit.coefficients.index.str.startswith("porch").sum() == 3


@pytest.mark.slow
def test_an_unseen_level_is_named(table):
    fitted = network(sales_of(table), ["kind"])
    with pytest.raises(hpi.InputError, match=r"(?s)'kind'.*'castle'|'castle'.*'kind'"):
        fitted.predict(table.head(1).assign(kind="castle"))


@each_with_features
def test_hundreds_of_levels_with_one_sale_each(method, table):
    table["street"] = np.where(table.index < 300, table.index.astype(str), "High")
    index = method(sales_of(table), hpi.Features(log="size", categorical=["kind", "street"]))
    assert hpi.error_against(index, pd.Series(GROWTH, index.periods)) < 2.5


@each_of("hedonic", "network")  # the others run the hedonic index's check
@pytest.mark.parametrize("leak", [["year"], ["age", "built"], ["wave"]])
def test_a_feature_that_gives_away_the_date_is_named(method, table, leak):
    table["sold"] = table["sold"].mask(table.index % 2 == 0, table["sold"] + pd.Timedelta(days=366))
    table["year"], table["built"] = table["sold"].dt.year, 1900 + table["home"] % 97
    table["age"] = table["year"] - table["built"]
    table["wave"] = np.where(table["sold"].dt.to_period("M") == "2020-04", "first", "later")
    with pytest.raises(hpi.InputError, match="away the date") as error:
        method(sales_of(table), ["size", *leak])
    assert all(repr(name) in str(error.value) for name in leak)
    assert "'size'" not in str(error.value)


@pytest.mark.parametrize("kind", ["castle", "tower"], ids=["reference level", "other level"])
@pytest.mark.parametrize("month", [0, 5, 11])
def test_a_lone_sale_of_a_lone_kind_costs_only_its_own_month(table, kind, month):
    others = table[table.index % 12 != month]
    lone = table.iloc[[month]].assign(kind=kind, price=5e6)
    sales, features = sales_of(pd.concat([others, lone])), ["size", "kind"]
    found, expected = (hpi.hedonic_index(s, features) for s in (sales, sales_of(others)))
    np.testing.assert_allclose(found.values, expected.values.reindex(sales.periods))
    assert "alone of their kind" in repr(found)


@pytest.mark.slow
def test_the_network_gives_a_value_to_a_lone_sale_of_a_lone_kind(table):
    rows = pd.concat(
        [table[table.index % 12 != 5], table.iloc[[5]].assign(kind="tower", price=5e6)]
    )
    assert network(sales_of(rows), ["size", "kind"]).residual_index().values.notna().all()


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda t: sales_of(t, freq="year"), "one period, 2020"),
        (lambda t: sales_of(t.assign(price=0)), "no usable sale.*600 zero or negative"),
        (lambda t: sales_of(t, freq="mnth"), "'month'"),
        (lambda t: hpi.Sales(t, "sold", "prise"), "'price'"),
        (lambda t: hpi.hedonic_index(sales_of(t), ["sise"]), "'size'"),
        (lambda t: hpi.hedonic_index(sales_of(t), ["price"]), "is the price"),
        (lambda t: hpi.hedonic_index(sales_of(t), ["sold"]), "holds dates"),
        (lambda t: hpi.hedonic_index(sales_of(t), hpi.Features("sold")), "is a date"),
        (lambda t: hpi.hedonic_index(sales_of(t), estimator="robst"), "'robust'"),
        (lambda t: hpi.hedonic_index(sales_of(t), weights=-t["size"]), "positive weight"),
        (lambda t: hpi.hedonic_index(t), "Expected Sales"),
        (lambda t: hpi.median_index(sales_of(t), by="knd"), "'kind'"),
        (lambda t: hpi.repeat_sales_index(sales_of(t), pairing="al"), "'all'"),
        (lambda t: hpi.repeat_sales_index(sales_of(t.assign(home=t.index))), "no repeat sale"),
        (lambda t: hpi.repeat_sales_index(hpi.Sales(t, "sold", "price")), "property_id"),
    ],
)
def test_an_error_names_the_cause_and_the_nearest_name(table, attempt, cause):
    with pytest.raises(hpi.InputError, match=cause):
        attempt(table)


@each_method
def test_a_local_market_that_starts_late_states_its_base(method, table):
    table = table[(table["kind"] == "house") | (table["sold"] >= "2020-03")]
    index = method(sales_of(table), ["size"], by="kind")
    late = index.local["flat"]
    assert (str(index.local["house"].base), str(late.base)) == ("2020-01", "2020-03")
    assert late.values["2020-03"] == 100 and "base, is 2020-03" in repr(late)
    assert late.counts.sum() == (table["kind"] == "flat").sum()
