"""Each home's own index and value, and the events that the network used to miss."""

import numpy as np
import pandas as pd
import pytest

import hpi_teach as hpi

pytestmark = pytest.mark.slow
FEATURES = hpi.datasets.SEATTLE_FEATURES


def fit(sales, features=FEATURES, **settings):
    return hpi.TwoBranchNetwork(features, **settings).fit(sales, progress=False)


def test_own_indices_have_under_half_the_error_of_the_common_one(market, network, unseen):
    true = np.log(market.truth.home_indices(unseen))
    own = (np.log(network.home_indices(unseen)) - true).std(axis=1).mean()
    assert own < (np.log(network.residual_index().values) - true).std(axis=1).mean() / 2


def test_a_home_gains_what_its_index_gains_and_what_shap_gives_its_date(market, network, unseen):
    home, dates = unseen.iloc[[3]], market.sales.periods.to_timestamp()
    redated = home.iloc[[0] * len(dates)].assign(sale_date=dates)
    logs = network.predict(redated).to_numpy()
    index = network.attributional_index(home.drop(columns=["sale_date", "sale_price"]))
    np.testing.assert_allclose(index.values, 100 * np.exp(logs - logs[0]), rtol=1e-5)
    np.testing.assert_allclose(network.home_indices(home).iloc[0], index.values, rtol=1e-5)
    # DeepExplainer on the whole model, hidden layers and all.
    shares = network.explain(redated, background=redated.head(1)).values
    np.testing.assert_allclose(shares[:, 0], logs - logs[0], atol=1e-5)


def test_against_another_home_the_date_gets_half_of_what_is_particular(network, unseen):
    growth = np.log(network.home_indices(unseen).iloc[:, -1] / 100)
    best = unseen.loc[[growth.idxmax()]].assign(sale_date="2016-12-01")
    worst = unseen.loc[[growth.idxmin()]].assign(sale_date="2010-01-01")
    assert growth.max() - growth.min() > 0.2
    of_date = network.explain(best, background=worst).values[0, 0]
    assert of_date == pytest.approx((growth.max() + growth.min()) / 2, abs=1e-5)


def test_the_training_sales_together_are_the_whole_market(market, network):
    together = network.attributional_index(market.sales.table.iloc[2_000:])
    np.testing.assert_allclose(together.values, network.residual_index().values, rtol=1e-4)


def test_a_group_is_the_geometric_mean_of_its_homes_and_is_better_known(network, unseen, tmp_path):
    tier = unseen.nsmallest(500, "tot_sf")
    index, one = network.attributional_index(tier), network.attributional_index(tier.head(1))
    np.testing.assert_allclose(
        np.log(index.values), np.log(network.home_indices(tier)).mean(), 1e-5
    )
    assert (index.upper / index.lower).iloc[-1] < (one.upper / one.lower).iloc[-1]
    tier[FEATURES.columns].to_csv(tmp_path / "stock.csv", index=False)
    from_file = network.attributional_index(tmp_path / "stock.csv")
    pd.testing.assert_frame_equal(from_file.to_frame(), index.to_frame())


def test_a_few_homes_of_a_kind_that_never_sold_are_left_out_of_a_stock(network, unseen):
    stock = unseen.head(100).assign(area=[999, *unseen["area"][1:100]])
    index = network.attributional_index(stock)
    assert index.values.equals(network.attributional_index(unseen[1:100]).values)
    assert "1 of 100 homes" in index.notes[0] and "999" in index.notes[0]
    with pytest.raises(hpi.InputError, match=r"area.*999"):
        network.attributional_index(stock.head(1))


def test_homes_that_agree_on_two_features_share_their_luck(tmp_path):
    """Each estate, a town and a year built, has a premium that neither feature shows alone."""
    random = np.random.default_rng(0)
    town, built = random.integers(20, size=(2, 6_000))
    built[:2] = 20  # too few sales to be stored
    premium = random.normal(0, 0.1, (20, 21))[town, built]
    table = pd.DataFrame({"town": town, "built": 1980 + built, "size": random.random(6_000)})
    table["sold"] = pd.Timestamp("2020") + pd.to_timedelta(random.integers(360, size=6_000), "D")
    table["price"] = np.exp(12 + premium + random.normal(0, 0.03, 6_000))
    features = hpi.Features(["built", "size"], categorical=["town"])
    network = fit(hpi.Sales(table[:5_000], "sold", "price"), features, hidden_dims=())
    network.save(tmp_path / "estates.npz")
    values = hpi.TwoBranchNetwork.load(tmp_path / "estates.npz").value(homes := table[5_000:])
    assert np.std(np.log(values["price"]) - premium[5_000:]) < 0.02
    assert 0.86 < homes["price"].between(values["lower"], values["upper"]).mean() < 0.94
    new = network.value(homes.assign(built=homes["built"] + 0.5))
    width = np.log(new["upper"] / new["lower"]).median()
    assert width == pytest.approx(2 * 1.645 * np.hypot(0.1, 0.03), rel=0.2)
    stored = network._fitted.inputs.effects[-1].keys
    assert len(stored) == (table[:5_000].groupby(["town", "built"]).size() >= 3).sum()
    shares = network.explain(homes.head(50)).abs.mean(axis=0)
    by_name = dict(zip(shares.feature_names, shares.values, strict=True))
    assert min(by_name["town"], by_name["built"]) > 10 * by_name["size"]


def test_where_homes_share_one_path_their_own_indices_cost_little():
    sales, truth = hpi.simulate_market(8_000, freq="quarter", seed=7)
    network = fit(sales)
    own = 100 * (np.log(network.home_indices(sales.table)) - truth.log_path).std(axis=1, ddof=0)
    assert own.mean() < 1.2 * hpi.error_against(network.residual_index(), truth)
    assert own.groupby(sales.table["area"], observed=True).std().max() < 0.01  # no exposure is kept


def test_ranges_hold_nine_prices_in_ten_and_widen_for_hard_homes(network, unseen):
    values = network.value(unseen)
    np.testing.assert_allclose(np.log(values["price"]), network.predict(unseen), rtol=1e-6)
    held = unseen["sale_price"].between(values["lower"], values["upper"])
    thirds = pd.qcut(values["upper"] / values["lower"], 3, labels=False)
    assert held.groupby(thirds).mean().between(0.84, 0.95).all()
    misses = np.log(unseen["sale_price"] / values["price"]).abs().groupby(thirds).mean()
    assert misses[2] > 1.3 * misses[0]


def test_the_period_after_the_last_is_valued_less_surely_and_no_later_one(network, unseen):
    home = unseen.head(1)
    last, ahead = (network.value(home.assign(sale_date=d)).iloc[0] for d in ("2016-11", "2017-02"))
    assert network.value(home.drop(columns="sale_date")).iloc[0].equals(last)
    assert ahead["price"] == pytest.approx(last["price"], rel=0.1)
    assert ahead["upper"] / ahead["lower"] > last["upper"] / last["lower"]
    with pytest.raises(hpi.InputError, match="2010Q1 to 2017Q1"):
        network.value(home.assign(sale_date="2017-04"))


@pytest.mark.parametrize("months", [1, 99], ids=["brief", "lasting"])
def test_a_sudden_drop_in_one_area_is_found(months):
    sales, truth = hpi.simulate_market(25_000, years=4, seed=7)
    struck = (
        (sales.table["area"] == 6) & (sales.period_codes >= 20) & (sales.period_codes < 20 + months)
    )
    table = sales.table.assign(sale_price=sales.table["sale_price"] * np.where(struck, 0.85, 1))
    local = (
        fit(hpi.Sales(table, "sale_date", "sale_price"), by="area", hidden_dims=())
        .residual_index()
        .local
    )
    found, true = local[6].change().iloc[20], truth.change()["change"].iloc[20]
    assert found["change"] == pytest.approx(true - 15, abs=5) and found["upper"] < -5
    assert local[13].change()["change"].iloc[20] == pytest.approx(true, abs=1.5)


def test_a_turn_in_the_last_three_months_is_mostly_inside_its_interval():
    held = []
    for seed in range(24):
        sales, truth = hpi.simulate_market(8_000, late_turn=-0.025, seed=seed)
        found = fit(sales, hidden_dims=()).residual_index().change(3).iloc[-1]
        held.append(found["lower"] < truth.change(3)["change"].iloc[-1] < found["upper"])
    assert np.mean(held) >= 0.75
