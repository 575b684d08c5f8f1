"""`TwoBranchNetwork`: its indices, settings, explanations and files."""

import copy
import json
import pickle

import keras
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shap
import sklearn
from paths import REFERENCE

import hpi_teach as hpi

pytestmark = pytest.mark.slow
FEATURES = hpi.datasets.SEATTLE_FEATURES


def fit(sales, features=FEATURES, **settings):
    return hpi.TwoBranchNetwork(features, **settings).fit(sales, progress=False)


@pytest.fixture(scope="module")
def tangle():
    """Prices that depend on the product of two features, which only hidden layers can learn."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(2000, 2)), columns=["a", "b"])
    table["kind"] = random.choice([*"xyz"], 2000)
    table["on"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(360, size=2000), "D")
    table["price"] = np.exp(12 + 0.2 * table["a"] * table["b"] + random.normal(0, 0.03, 2000))
    return hpi.Sales(table, "on", "price"), hpi.Features(["a", "b"], categorical="kind")


@pytest.fixture(scope="module")
def brief(tangle):
    return fit(*tangle, num_epochs=3).predict(tangle[0].table)


def test_seattle_rose_by_about_55_percent_and_shap_agrees(seattle):
    network = fit(seattle)
    residual = network.residual_index()
    assert residual.values["2016-12"] == pytest.approx(155, abs=3)
    pd.testing.assert_frame_equal(
        network.attributional_index().to_frame(), residual.to_frame(), rtol=1e-6
    )


def test_explanations_add_up_and_feed_the_plots_of_shap(network, seattle):
    homes = seattle.table.iloc[::2000]
    explanation = network.explain(homes)
    assert explanation.feature_names == ["sale_date", *FEATURES.columns]
    total = explanation.base_values + explanation.values.sum(axis=1)
    np.testing.assert_allclose(total, network.predict(homes), atol=1e-4)
    for plot, shown in [(shap.plots.waterfall, explanation[0]), (shap.plots.beeswarm, explanation)]:
        plt.figure()
        labels = [
            label.get_text() for label in plot(shown, show=False).figure.axes[0].get_yticklabels()
        ]
        assert any("sale_date" in label for label in labels)


def test_only_what_differs_from_the_background_gets_a_share(network, seattle):
    home = seattle.table.iloc[[0]]
    explanation = network.explain(home.assign(tot_sf=2 * home["tot_sf"]), background=home)[0]
    shares = pd.Series(explanation.values, explanation.feature_names)
    assert shares.pop("tot_sf") > 0.1 and shares.abs().max() < 1e-6


@pytest.mark.parametrize("settings", [{"size": 3000}, {"cycle": 0, "shock": -0.12}])
def test_has_half_the_error_of_the_hedonic_index(settings):
    sales, truth = hpi.simulate_market(**{"size": 15_000, "seed": 7} | settings)
    error = hpi.error_against(fit(sales).residual_index(), truth)
    assert error < hpi.error_against(hpi.hedonic_index(sales, FEATURES), truth) / 2


def test_one_network_finds_each_local_trend(tmp_path):
    sales, truth = hpi.simulate_market(15_000, local_trends=0.02, seed=7, freq="quarter")
    network = fit(sales, by="area")
    residual, attributional = network.residual_index(), network.attributional_index()
    areas = [area for area, index in truth.local.items() if index.counts.sum() > 100]
    own = [hpi.error_against(residual.local[area], truth.local[area]) for area in areas]
    common = [hpi.error_against(truth, truth.local[area]) for area in areas]
    assert np.mean(own) < np.mean(common) / 2 and hpi.error_against(residual, truth) < 1
    network.save(tmp_path / "local.npz")
    loaded = hpi.TwoBranchNetwork.load(tmp_path / "local.npz").residual_index()
    for other in (attributional, loaded):
        pd.testing.assert_frame_equal(other.local[6].to_frame(), residual.local[6].to_frame())


def test_wild_prices_hardly_move_the_index():
    sales = hpi.simulate_market(5000, years=2).sales
    table = sales.table.copy()
    table.loc[table.index[sales.period_codes == 23][:10], "sale_price"] *= 100
    wild = hpi.Sales(table, "sale_date", "sale_price")
    clean, moved = (fit(s, hidden_dims=()).residual_index().values for s in (sales, wild))
    assert (moved / clean - 1).abs().max() < 0.01


def test_hidden_layers_learn_what_no_line_can(tangle):
    sales, features = tangle
    network, linear = fit(sales, features), fit(sales, features, hidden_dims=())
    misses = [np.std(each.predict(sales.table) - sales.log_prices) for each in (network, linear)]
    assert misses[0] < misses[1] / 2
    assert network.history["held_out_loss"].iloc[-1] < network.history["held_out_loss"].iloc[0] / 4


def test_the_same_seed_gives_the_same_network_in_any_row_order(tangle, brief):
    sales, features = tangle
    shuffled = hpi.Sales(sales.table.sample(frac=1, random_state=0), "on", "price")
    np.testing.assert_allclose(fit(shuffled, features, num_epochs=3).predict(sales.table), brief)
    assert fit(sales, features, num_epochs=3).predict(sales.table).equals(brief)


@pytest.mark.parametrize(
    "setting",
    [
        {"num_models": 1},
        {"num_epochs": 2},
        {"batch_size": 100},
        {"hidden_dims": [8, 8]},
        {"emb_size": 2},
        {"dropout_rate": 0.3},
        {"learning_rate": 0.03},
        {"seed": 1},
    ],
    ids=str,
)
def test_each_setting_has_an_effect(tangle, brief, setting):
    network = fit(*tangle, **{"num_epochs": 3} | setting)
    assert 1e-3 < (network.predict(tangle[0].table) - brief).abs().max() < 5
    assert len(network.history) == setting.get("num_epochs", 3)


def test_training_that_blows_up_is_an_error(tangle):
    with pytest.raises(hpi.InputError, match="Lower the learning_rate"):
        fit(*tangle, learning_rate=1e6)


@pytest.mark.parametrize(
    "setting", [{"num_models": 0}, {"hidden_dims": [1.5]}, {"dropout_rate": 1}, {"seed": None}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(hpi.InputError, match=next(iter(setting))):
        hpi.TwoBranchNetwork(**setting)


def test_slips_are_named(network, seattle):
    with pytest.raises(hpi.InputError, match="not fitted"):
        hpi.TwoBranchNetwork().residual_index()
    with pytest.raises(hpi.InputError, match="2010Q1 to 2016Q4"):
        network.predict(seattle.table.head(1).assign(sale_date="2020-01-01"))


def test_the_progress_bar_counts_epochs(tangle, capsys):
    hpi.TwoBranchNetwork(tangle[1], num_epochs=2).fit(tangle[0])
    shown = capsys.readouterr()
    assert "epoch 2/2" in shown.out and shown.err == ""


def test_a_saved_network_comes_back_whole(network, seattle, tmp_path):
    network.save(tmp_path / "mine")
    loaded, homes = hpi.TwoBranchNetwork.load(tmp_path / "mine"), seattle.table.head(5)
    assert loaded.predict(homes).equals(network.predict(homes))
    assert loaded.residual_index().to_frame().equals(network.residual_index().to_frame())
    assert loaded.value(homes).equals(network.value(homes))
    assert loaded.gains(homes).equals(network.gains(homes))
    assert loaded.history.equals(network.history) and loaded.get_params() == network.get_params()
    np.testing.assert_array_equal(loaded.explain(homes).values, network.explain(homes).values)


def test_it_is_an_ordinary_python_object(network, unseen, tmp_path):
    expected = network.predict(homes := unseen.head(3))
    for twin in (pickle.loads(pickle.dumps(network)), copy.deepcopy(network)):
        assert twin.predict(homes).equals(expected)
    blank = sklearn.clone(network)
    assert blank.get_params() == network.get_params() and "not fitted" in repr(blank)
    network.keras_model.save(tmp_path / "model.keras")
    model = keras.saving.load_model(tmp_path / "model.keras")
    assert model.count_params() == network.keras_model.count_params()


def test_a_changed_setting_and_another_float_type_both_work(tangle, brief):
    network = hpi.TwoBranchNetwork(tangle[1])
    network.num_epochs = 3
    keras.config.set_floatx("float64")
    keras.config.set_dtype_policy("float64")
    try:
        found = network.fit(tangle[0], progress=False).predict(tangle[0].table)
        network.attributional_index()
        assert keras.config.floatx() == "float64"
    finally:
        keras.config.set_floatx("float32")
        keras.config.set_dtype_policy("float32")
    assert found.equals(brief)


def test_a_flipped_bit_is_refused_or_harmless(tangle, tmp_path):
    network, homes = fit(*tangle, hidden_dims=()), tangle[0].table.head(3)
    network.save(path := tmp_path / "mine.npz")
    whole, refused = path.read_bytes(), 0
    for place in np.random.default_rng(0).integers(8 * len(whole), size=40):
        damaged = bytearray(whole)
        damaged[place // 8] ^= 1 << place % 8
        path.write_bytes(damaged)
        try:
            assert hpi.TwoBranchNetwork.load(path).value(homes).equals(network.value(homes))
        except hpi.InputError:
            refused += 1
    assert refused > 20


def test_a_file_of_format_1_still_predicts_what_it_did(seattle):
    loaded = hpi.TwoBranchNetwork.load(REFERENCE / "network_format_1.npz")
    expected = json.loads((REFERENCE / "network_format_1.json").read_text())
    np.testing.assert_allclose(
        loaded.predict(seattle.table.head(5)), expected["log_price"], atol=1e-4
    )
    np.testing.assert_allclose(loaded.residual_index().upper, expected["upper"], rtol=1e-5)


def test_a_damaged_newer_or_pickled_file_is_refused(tmp_path):
    (tmp_path / "cut.npz").write_bytes((REFERENCE / "network_format_1.npz").read_bytes()[:5000])
    np.savez(tmp_path / "newer.npz", header=json.dumps({"format": 99}))
    np.savez(tmp_path / "pickled.npz", header=np.array({"format": 1}, dtype=object))
    for name, cause in [("cut", "damaged"), ("newer", "Upgrade"), ("pickled", "not a saved")]:
        with pytest.raises(hpi.InputError, match=cause):
            hpi.TwoBranchNetwork.load(tmp_path / f"{name}.npz")
