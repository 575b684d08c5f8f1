"""Markets that gave a wrong index with a narrow interval."""

import numpy as np
import pandas as pd
import pytest
from paths import CASES

import hpi_teach as hpi
from hpi_teach.network.preparing.cells import CellEffects

pytestmark = pytest.mark.slow
FEATURES = hpi.Features(log=["size"], categorical=["estate"])


def fit(table, features=FEATURES, **settings):
    sales = hpi.Sales(table, "sold", "price")
    return hpi.TwoBranchNetwork(features, **{"hidden_dims": ()} | settings).fit(sales, False)


def town(seed, size=3_000, months=36, estates=12, noise=0.1):
    """Prices rise by half a percent a month."""
    random = np.random.default_rng(seed)
    month, estate = random.integers(months, size=size), random.integers(estates, size=size)
    area = random.lognormal(4.4, 0.3, size).round(1)
    logs = 8 + 0.8 * np.log(area) + 0.03 * estate + 0.005 * month + random.normal(0, noise, size)
    sold = pd.period_range("2015-01", periods=months, freq="M")[month].to_timestamp()
    return pd.DataFrame(
        {"month": month, "estate": estate, "size": area, "sold": sold, "price": np.exp(logs)}
    )


def test_a_month_ruled_by_one_cheap_estate_is_no_crash():
    table = town(0, size=1_500)
    batch = table[table["month"] == 20].iloc[[0] * 200]
    wobble = np.random.default_rng(0).normal(1, 0.01, 200)
    index = fit(pd.concat([table, batch.assign(price=0.55 * batch["price"] * wobble)]))
    change = index.residual_index().change()["change"]
    assert change.iloc[19:23].abs().max() < 2.5


@pytest.mark.parametrize(("batch", "others"), [(30, 3), (100, 3), (100, 12), (30, 40)])
def test_a_lone_cheap_batch_of_homes_that_differ_a_little_is_no_crash(batch, others):
    table = town(1, size=36 * max(others, 12), noise=0.07)
    table = table.drop(table.index[table["month"] == 20][others:])
    block = town(2, size=36 * 12 * 2 * batch, noise=0.07).query("month == 20 and estate == 3")
    table = pd.concat([table, block[:batch].assign(price=0.6 * block["price"][:batch])])
    hedonic = hpi.hedonic_index(hpi.Sales(table, "sold", "price"), FEATURES)
    for index in hedonic, fit(table).residual_index():
        assert index.log_path[20] == pytest.approx(index.log_path[14:27].mean(), abs=0.08)


@pytest.mark.parametrize("month", [20, 35])
@pytest.mark.parametrize("sales", [1, 2, 14])
def test_one_or_two_wild_prices_or_a_batch_alone_in_their_month_are_no_crash(sales, month):
    table = town(3, size=200, noise=0.05)
    wild = table[table["month"] == month].iloc[[0] * sales]
    wild = wild.assign(price=wild["price"] * np.linspace(0.5, 0.52, sales))
    table = pd.concat([table[table["month"] != month], wild], ignore_index=True)
    change = fit(table).residual_index().change().iloc[month]
    assert change["change"] == pytest.approx(0.5, abs=5)


def test_a_fall_of_one_month_that_many_kinds_of_home_show_is_kept():
    table = town(3, size=400, noise=0.05)
    table["price"] *= np.where(table["month"] == 20, 0.7, 1)
    assert fit(table).residual_index().change()["change"].iloc[20] == pytest.approx(-30, abs=4)


def test_prices_with_two_humps_do_not_make_the_index_jump_between_them():
    for seed in range(3):
        table = town(seed, size=600, noise=0.05)
        table["price"] *= np.where(np.random.default_rng(seed).random(600) < 0.4, 0.6, 1)
        assert fit(table).residual_index().change()["change"].abs().max() < 5


def test_identical_units_sold_thirty_at_a_time_count_once():
    held = []
    for seed in range(8):
        table = town(seed)
        index = fit(pd.concat([table, table.iloc[np.arange(33).repeat(29)]])).residual_index()
        change = index.change(6).dropna()
        held.append((change["lower"] < 100 * np.expm1(0.03)) & (change["upper"] > 3.045))
    assert np.mean(held) > 0.85


def test_what_a_cluster_shares_is_in_its_prices_and_in_no_index():
    random, table = np.random.default_rng(1), town(0, size=6_000, noise=0.03)
    table["size"] = random.choice([60, 80, 100], 6_000)
    cluster = table.groupby(["estate", "size", "month"]).ngroup()
    logs = 8 + 0.8 * np.log(table["size"]) + 0.005 * table["month"]
    logs += random.normal(0, 0.1, (12, 101))[table["estate"], table["size"]]
    logs += random.normal(0, 0.06, cluster.max() + 1)[cluster]
    table["price"] = np.exp(logs + random.normal(0, 0.03, 6_000))
    network, homes = fit(table[500:]), table[:500]
    assert (network.predict(homes) - logs[:500]).std() < 0.04
    paths = np.log(network.home_indices(homes)) - 0.005 * np.arange(36)
    assert paths.std(axis=1).mean() < 0.01


def test_thin_and_noisy_early_years_get_wide_intervals_and_ranges():
    held, ranges = [], []
    for seed in range(6):
        table = town(seed, size=6_000, months=60, noise=0.05)
        early = table["month"] < 12
        table["price"] *= np.exp(early * np.random.default_rng(seed).normal(0, 0.25, 6_000))
        is_seen = ~early | (table.index % 10 == 0)
        network, unseen = fit(table[is_seen]), table[~is_seen]
        change = network.residual_index().change(3).iloc[3:13]
        held.append((change["lower"] < 1.511) & (change["upper"] > 1.511))
        ranges.append(unseen["price"].between(*network.value(unseen)[["lower", "upper"]].T.values))
    assert np.mean(held) > 0.85
    assert pd.concat(ranges).mean() > 0.75


def test_ranges_hold_for_the_kind_of_home_that_often_sells_cheap_and_for_the_rest():
    table = town(0, size=12_000, noise=0.05)
    is_odd = table["estate"] < 3
    table["price"] *= np.where(is_odd & (table.index % 4 == 0), 0.3, 1)
    values = fit(table[4_000:]).value(unseen := table[:4_000])
    held = unseen["price"].between(values["lower"], values["upper"]).groupby(is_odd).mean()
    assert held.tolist() == pytest.approx([0.9, 0.9], abs=0.03)


def test_a_file_pasted_twice_gives_the_same_interval():
    table = town(0)
    once, twice = (fit(pd.concat([table] * n)).residual_index() for n in (1, 2))
    widths = [np.log(it.upper / it.lower).iloc[-1] for it in (once, twice)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


@pytest.mark.parametrize("shape", ["heals", "vee", "step"])
def test_a_local_interval_holds_a_plain_event_of_any_shape(shape):
    since = np.arange(48) - 20
    event = {
        "heals": -0.16 * (since >= 0) * (1 - since / 12).clip(0),
        "vee": -0.16 * (1 - abs(since) / 6).clip(0),
        "step": 0.08 * (since >= 0),
    }[shape]
    contrast = np.r_[np.full(12, -1 / 12), np.zeros(8), np.full(3, 1 / 3), np.zeros(25)]
    held = []
    for seed in range(6):
        table = town(seed, size=12_000, months=48)
        table["price"] *= np.exp(event[table["month"]] * (table["estate"] == 3))
        local = fit(table, by="estate").residual_index().local
        for estate, true in [(3, contrast @ event), (4, 0)]:
            path = local[estate].log_path - 0.005 * np.arange(48)
            margin = 1.645 * np.sqrt(contrast @ local[estate].covariance @ contrast)
            held.append(abs(contrast @ path - true) < margin < 0.035)
    assert np.reshape(held, (6, 2)).sum(axis=0).min() >= 4


@pytest.fixture(scope="module")
def harbour():
    sales = hpi.read_sales(CASES / "estate_built_later.csv", freq="year")
    network = hpi.TwoBranchNetwork(["floor_area", "year_built", "district"])
    return network.fit(sales, progress=False), sales.table


def test_an_estate_shapes_the_index_only_once_it_is_built(harbour):
    index = harbour[0].residual_index()
    assert index.lower["2006"] < 173.3 < index.upper["2006"] < 180
    assert index.upper["2018"] / index.lower["2018"] < 1.06  # 240 sales a year tell it that well
    assert index["2018"] == pytest.approx(403, rel=0.07)  # as the hedonic index has it


def test_a_few_plots_do_not_make_their_houses_exist_early():
    table, random = town(0, size=8_000, months=96), np.random.default_rng(1)
    is_new, year = random.random(8_000) < 0.3, table["sold"].dt.year
    table["built"] = np.where(is_new, 2019, random.integers(1950, 2010, 8_000))
    is_plot = is_new & (year < 2019)
    table["price"] *= np.where(is_plot, 0.4, 1)
    table = table[~is_plot | ((year > 2015) & (random.random(8_000) < 0.03))]
    features = FEATURES + hpi.Features(numeric=["built"])
    index = hpi.hedonic_index(hpi.Sales(table, "sold", "price"), features)
    assert index.change_between("2015", "2022")["change"] == pytest.approx(52.2, abs=4)
    paths = fit(table, features).home_indices(table.query("built == 2019").head(1))
    assert str(paths.iloc[0].first_valid_index()) == "2019-01"


def test_a_home_exists_before_its_renovation_and_a_blank_year_is_no_late_one():
    table, random = town(0, months=96), np.random.default_rng(1)
    year = table["sold"].dt.year
    table["built"] = (year - random.integers(3, size=3_000)).mask(table.index % 10 == 0)
    table["renovated"] = table["built"] + random.integers(1, 3, 3_000)
    network = fit(table, FEATURES + hpi.Features(numeric=["built", "renovated"]))
    homes = table.head(2).assign(built=[2014, np.nan], renovated=[2020, np.nan])
    assert network.home_indices(homes).notna().all(axis=None)


def test_a_home_has_no_index_and_no_gain_before_it_was_built(harbour):
    network, table = harbour
    homes = table[table["district"] == "Harbour"].sort_values("year_built").iloc[[0, -1]]
    indices = network.home_indices(homes)
    assert indices.iloc[0].first_valid_index() == pd.Period("2007")
    assert indices.iloc[1].first_valid_index().year >= homes["year_built"].iloc[1]
    assert indices.iloc[0]["2007"] == 100
    own = network.attributional_index(homes.head(1)).values
    np.testing.assert_allclose(own, indices.iloc[0], rtol=1e-5)
    starts = network.gains(table, by="district")["start"].astype(str)
    assert starts.to_dict() == dict.fromkeys(starts.index, "1995") | {"Harbour": "2007"}
    explained = network.explain_gain(homes)
    whole = explained.base_values + explained.values.sum(axis=1)
    np.testing.assert_allclose(whole, network.gains(homes)["gain"], atol=0.02)


@pytest.mark.parametrize("settings", [{}, {"by": "PropType", "hidden_dims": ()}])
def test_the_index_follows_homes_where_shops_rule_the_early_sales(settings):
    sales = hpi.read_sales(CASES / "shops_then_homes.csv")
    network = hpi.TwoBranchNetwork(["sqft", "PropType"], **settings).fit(sales, False)
    index = network.residual_index()
    assert 100 < index.lower.iloc[-1] < 117.2 < index.upper.iloc[-1] < 130
    assert network.gains(sales.table, by="PropType")["gain"]["Commercial"] > 60


def test_a_cell_adds_doubt_to_the_market_only_once_it_exists():
    waves = np.array([[0.0], [1], [3], [6]])
    covariances = np.array([np.diag([0, 4.0]), np.diag([0, 9.0]), np.zeros((2, 2))])
    effect = CellEffects(*[np.arange(2)] * 3, np.zeros((3, 2)), covariances)
    cells, first = np.array([0, 1, 1, 1]), np.array([0, 2, 2, 3])
    old, new = np.array([0, 1, 3, 3 + 3 / 4]), np.array([0, 0, 0, 3 * 3 / 4])
    expected = 4 * np.outer(old, old) + 9 * np.outer(new, new)
    np.testing.assert_allclose(effect.chained_covariance(cells, first, waves), expected)


def test_an_undated_home_is_valued_in_the_period_that_the_index_quotes(harbour):
    table = harbour[1]
    sales = hpi.read_sales(CASES / "estate_built_later.csv", freq="year")
    straggler = table.tail(1).assign(**{sales.date: pd.Timestamp("2019-01-02")})
    sales = hpi.Sales(pd.concat([table, straggler]), sales.date, sales.price, freq="year")
    network = hpi.TwoBranchNetwork(["floor_area", "district"], hidden_dims=()).fit(sales, False)
    home = table.head(1)[["floor_area", "district"]]
    assert str(sales.periods[-1]) == "2019"
    assert str(network.value(home)["period"].item()) == str(network.revalue(home).period) == "2018"


def test_a_lone_member_may_leave_out_every_sale():
    table = pd.DataFrame({"sold": ["2020-01-05", "2020-02-05"], "price": [1e5, 1.1e5], "size": 1})
    network = fit(table, ["size"], num_models=1, seed=98, hidden_dims=4)  # both in fold 0
    assert network.residual_index().values.iloc[-1] == pytest.approx(110, abs=0.1)
