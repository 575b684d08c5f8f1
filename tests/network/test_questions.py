"""What is my home worth, what did it gain, and why?"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shap

import hpi_teach as hpi

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def resold():
    """Each home sells twice, and has a quality of its own that no feature records."""
    random = np.random.default_rng(0)
    size, own = random.lognormal(4.5, 0.3, 3_000), random.normal(0, 0.12, 3_000)
    parts = []
    for year in (random.integers(2010, 2015, 3_000), np.full(3_000, 2015)):
        logs = 8 + np.log(size) + own + 0.06 * (year - 2010) + random.normal(0, 0.06, 3_000)
        parts.append({"id": range(3_000), "size": size, "sale_date": year, "price": np.exp(logs)})
    first, second = (pd.DataFrame(part) for part in parts)
    for table in (first, second):
        table["sale_date"] = pd.to_datetime(table["sale_date"].astype(str))
    seen = pd.concat([first[1_000:], second[1_000:]], ignore_index=True)
    sales = hpi.Sales(seen, "sale_date", "price", "id", freq="year")
    network = hpi.TwoBranchNetwork(hpi.Features(log=["size"]), hidden_dims=()).fit(sales, False)
    return network, first[:1_000], second[:1_000]


def test_a_price_paid_counts_as_far_as_it_predicts_resales(resold):
    network, bought, sold = resold
    found = network.revalue(bought).table
    # The best weight is 0.12² / (0.12² + 0.06²) = 0.8, and leaves an error of 0.0805.
    assert np.log(found["value"] / sold["price"]).std() == pytest.approx(0.0805, rel=0.08)
    assert 0.87 < sold["price"].between(found["lower"], found["upper"]).mean() < 0.93
    alone = network.revalue(bought[["size"]]).table
    assert np.log(alone["value"] / sold["price"]).std() > 0.12 and alone["gain"].isna().all()
    np.testing.assert_allclose(
        found["gain"], 100 * (found["value"] / bought["price"] - 1), atol=0.1
    )
    assert list(found) == [*bought, "value", "lower", "upper", "gain", "period"]
    assert set(found["period"].astype(str)) == {"2015"}


def test_a_homes_own_sales_do_not_hide_how_much_of_a_price_lasts():
    """Its two sales are half of its comparables. The best weight is 0.1² / (0.1² + 0.1²)."""
    random, home = np.random.default_rng(0), np.arange(4_000).repeat(2)
    town, built = np.divmod(home // 2, 50)
    lasting = random.normal(0, 0.15, 2_000)[home // 2] + random.normal(0, 0.1, 4_000)[home]
    table = pd.DataFrame({"id": home, "town": town, "built": 1950 + built})
    table["sold"] = pd.to_datetime(np.tile(["2015", "2019"], 4_000))
    table["price"] = np.exp(12 + lasting + random.normal(0, 0.1, 8_000))
    sales = hpi.Sales(table, "sold", "price", "id", freq="year")
    network = hpi.TwoBranchNetwork(hpi.Features(["built"], categorical=["town"]), hidden_dims=())
    fitted = network.fit(sales, progress=False)._fitted
    assert len(fitted.inputs.effects) > 1 and 0.45 < fitted.ranges.persistence < 0.8


def test_a_total_allows_for_the_errors_that_homes_share(resold):
    network, bought, sold = resold
    valuation = network.revalue(bought)
    table, total = valuation.table, valuation.total
    assert total["value"] == table["value"].sum()
    assert total["lower"] < sold["price"].sum() < total["upper"]
    independent = np.linalg.norm(table["upper"] - table["lower"])
    assert 1.3 * independent < total["upper"] - total["lower"] < 10 * independent
    one = network.revalue(bought.head(1))
    np.testing.assert_allclose(one.total, one.table.iloc[0][one.total.index].astype(float), 1e-5)


def test_a_token_price_or_an_early_purchase_is_not_used(resold):
    network, bought, _ = resold
    homes = bought.head(2).assign(price=[1, 1e5], sale_date=["2012-05-01", "1990-05-01"])
    valuation = network.revalue(homes)
    assert valuation.table["value"].equals(network.revalue(homes[["size"]]).table["value"])
    assert sum("1" in note for note in valuation.notes) >= 2
    with pytest.raises(hpi.InputError, match="2010 to 2016"):
        network.revalue(homes, "2030")


def test_homes_are_read_as_the_sales_were(network, unseen):
    homes = unseen.head(5)
    dates, expected = homes["sale_date"], network.value(homes)
    assert list(expected["period"]) == list(dates.dt.to_period("Q"))
    undated = homes.drop(columns="sale_date")
    for other in (
        {"Sale Date": dates.astype(str)},
        {"year": dates.dt.year, "month": dates.dt.month},
    ):
        pd.testing.assert_frame_equal(network.value(undated.assign(**other)), expected)


def test_one_unseen_level_blanks_only_its_own_home(network, unseen):
    homes = unseen.head(3).assign(area=[unseen["area"].iloc[0], 999, unseen["area"].iloc[2]])
    for found in [
        network.value(homes)["price"],
        network.predict(homes),
        network.home_indices(homes).iloc[:, -1],
        network.gains(homes)["gain"],
        network.revalue(homes).table["value"],
    ]:
        assert found.isna().tolist() == [False, True, False]
    assert "999" in repr(network.revalue(homes))


def test_a_homes_gain_and_interval_are_those_of_its_own_index(network, unseen):
    homes = unseen.head(2)
    lower, upper = network.home_intervals(homes)
    gains = network.gains(homes, start="2011", end="2015Q2")
    index = network.attributional_index(homes.tail(1))
    np.testing.assert_allclose([lower.iloc[1], upper.iloc[1]], [index.lower, index.upper], 1e-4)
    expected = index.change_between("2011", "2015Q2")
    np.testing.assert_allclose(gains.iloc[1, :3].astype(float), expected, atol=0.05)


def test_homes_intervals_hold_their_true_paths(market, network, unseen):
    lower, upper = (table.iloc[:, 1:] for table in network.home_intervals(unseen))
    true = market.truth.home_indices(unseen).iloc[:, 1:]
    assert 0.8 < ((lower < true) & (true < upper)).mean(axis=None) < 0.98


def test_groups_gains_have_counts_and_ratios_cancel_the_market(network, unseen):
    homes = unseen.assign(large=unseen["tot_sf"] > 2_000)
    table = network.gains(homes, by=["large", "use_type"])
    assert table["homes"].equals(homes.groupby(["large", "use_type"], observed=True).size())
    small, large = (network.attributional_index(part) for _, part in homes.groupby("large"))
    span = small.base, small.latest
    one = network.gains(homes, by="large").iloc[0, :3].astype(float)
    np.testing.assert_allclose(one, small.change_between(*span), atol=0.01)
    ratio = small.relative_to(network.residual_index())
    assert (ratio.upper / ratio.lower).iloc[-1] < (small.upper / small.lower).iloc[-1]
    assert small.relative_to(large).values.iloc[8] > 102  # cheap homes swing more


def test_the_parts_of_a_gain_lead_from_the_markets_to_the_homes(network, unseen):
    homes, market = unseen.head(40), network.residual_index()
    explanation = network.explain_gain(homes)
    np.testing.assert_allclose(explanation.base_values, market.values.iloc[-1] - 100, atol=0.01)
    own = network.home_indices(homes).iloc[:, -1] - 100
    np.testing.assert_allclose(explanation.base_values + explanation.values.sum(1), own, atol=0.02)
    sizes = pd.Series(abs(explanation.values).mean(axis=0), explanation.feature_names)
    assert "location" in sizes and "latitude" not in sizes
    assert sizes.idxmax() in ("location", "area")  # one district took off
    for plot, shown in [(shap.plots.waterfall, explanation[0]), (shap.plots.beeswarm, explanation)]:
        plt.figure()
        labels = plot(shown, show=False).figure.axes[0].get_yticklabels()
        assert any(sizes.idxmax() in label.get_text() for label in labels)
