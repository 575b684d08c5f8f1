"""The simulated market, and the criteria against values worked out another way."""

from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import hpi_teach as hpi
from hpi_teach.judging.comparison import paired

PLAIN = hpi.Features(numeric=["tot_sf", "beds", "baths"])
FEATURES = hpi.datasets.SEATTLE_FEATURES
FLAT = {"roughness": 0, "trend": 0, "cycle": 0, "season": 0}


@pytest.mark.parametrize(
    ("setting", "month", "level"),
    [
        ({"trend": 0.05}, "2012-01", 100 * np.exp(0.10)),
        ({"cycle": 0.2}, "2011-04", 100 * np.exp(0.2)),
        ({"season": 0.03}, "2013-10", 100 * np.exp(-0.03)),
        ({"shock": -0.2, "shock_at": 0.5}, "2013-06", 100),
        ({"shock": -0.2, "shock_at": 0.5}, "2013-07", 80),
    ],
)
def test_each_setting_shapes_the_truth_and_the_prices_follow_it(setting, month, level):
    sales, truth = hpi.simulate_market(3000, **FLAT | setting, noise=0)
    assert truth.values[month] == pytest.approx(level)
    np.testing.assert_allclose(hpi.hedonic_index(sales, FEATURES).values, truth.values, rtol=1e-4)


def test_local_prices_follow_the_local_truth():
    sales, truth = hpi.simulate_market(8000, local_trends=0.03, noise=0, freq="year")
    found = hpi.hedonic_index(sales, FEATURES, by="area")
    np.testing.assert_allclose(found.local[6].values, truth.local[6].values, rtol=1e-4)
    assert np.std([index.values.iloc[-1] for index in truth.local.values()]) > 10


def test_the_mix_drifts_only_when_asked_and_the_seed_decides_the_market():
    def growth(**settings):
        sales = hpi.simulate_market(20_000, **FLAT, freq="year", **settings).sales
        return hpi.median_index(sales).values.iloc[-1]

    assert (
        growth(mix_drift=-0.5) < 80 < 97 < growth(mix_drift=0) < 103 < 120 < growth(mix_drift=0.5)
    )
    assert growth(seed=1) == growth(seed=1) != growth(seed=2)


def test_error_ignores_the_base():
    months = pd.period_range("2020-01", periods=4, freq="M")
    truth = pd.Series([100, 110, 120, 130], months)
    assert hpi.error_against(3 * truth * np.exp([0.02, -0.02] * 2), truth) == pytest.approx(2)


def test_accuracy_matches_the_reference(seattle):
    repeat = hpi.repeat_sales_index(seattle)
    assert hpi.accuracy(repeat) == pytest.approx(0.107434, abs=1e-6)
    assert hpi.accuracy(hpi.hedonic_index(seattle, PLAIN)) == pytest.approx(0.093941, abs=1e-6)
    assert hpi.accuracy(repeat) < hpi.accuracy(repeat, "held out", folds=10) < 0.112


def test_a_held_out_home_has_no_say_in_its_own_prediction():
    rows = [(home, "2020-01-01", 100) for home in "AB"]
    rows += [("A", "2020-02-01", 110), ("B", "2020-02-01", 121)]
    sales = hpi.Sales(pd.DataFrame(rows, columns=["home", "on", "price"]), "on", "price", "home")
    found = hpi.accuracy(hpi.repeat_sales_index(sales), "held out", folds=2)
    assert found == pytest.approx((121 / 110 - 1 + 1 - 110 / 121) / 2)


def test_revision_and_looking_ahead_use_only_the_earlier_sales(seattle):
    table = seattle.table.query("sale_date < '2016-12-01'")
    then = hpi.repeat_sales_index(
        hpi.Sales(table, "sale_date", "sale_price", "pinx", screen=False)
    ).values
    now = hpi.repeat_sales_index(seattle)
    expected = 100 * np.log(now.values / then).abs().mean()
    assert hpi.revision(now, vintages=1) == pytest.approx(expected)

    pairs = now.pairs[now.pairs["second_period"] == "2016-12"]
    predicted = pairs["first_price"] * then.iloc[-1] / then[pairs["first_period"]].to_numpy()
    expected = (predicted / pairs["second_price"] - 1).abs().median()
    assert hpi.accuracy(now, "ahead", vintages=1) == pytest.approx(expected)


@pytest.mark.slow
def test_compare_gathers_the_criteria_and_is_the_same_on_several_cores():
    sales, truth = hpi.simulate_market(10_000, freq="quarter")

    def median(sales):
        return hpi.median_index(sales).values

    hedonic = hpi.hedonic_index(sales, PLAIN).smooth()
    table = hpi.compare(hedonic, median, truth=truth, folds=2, vintages=2)
    assert table.index.tolist() == ["hedonic, smoothed", "median"]
    assert table.notna().all(axis=None)
    assert table.iloc[0].tolist() == pytest.approx(
        [
            hpi.error_against(hedonic, truth),
            100 * hedonic.volatility(),
            hpi.stl_volatility(hedonic),
            100 * hpi.accuracy(hedonic),
            100 * hpi.accuracy(hedonic, "held out", folds=2),
            100 * hpi.accuracy(hedonic, "ahead", vintages=2),
            100 * hpi.assistive_accuracy(hedonic, vintages=2),
            hpi.revision(hedonic, vintages=2),
        ]
    )
    with joblib.parallel_config("loky", n_jobs=2):
        again = hpi.compare(hedonic, median, truth=truth, folds=2, vintages=2)
    pd.testing.assert_frame_equal(again.intervals, table.intervals, rtol=1e-4)


def test_criteria_that_cannot_be_had_are_left_out(seattle):
    without_ids = hpi.median_index(hpi.Sales(seattle.table, "sale_date", "sale_price"))
    assert hpi.compare(without_ids).columns.tolist() == [
        "volatility %",
        "STL volatility %",
        "revision %",
    ]
    assert hpi.compare(hpi.median_index(seattle).averaged("year")).columns.tolist() == [
        "volatility %"
    ]
    with pytest.raises(hpi.InputError, match="cannot be refitted"):
        hpi.revision(hpi.PriceIndex.from_series(without_ids.values))


def test_assistive_accuracy_values_each_period_from_the_ones_before(seattle):
    table = seattle.table.iloc[::10].assign(year=lambda rows: rows["sale_date"].dt.year)
    errors = {"sale_price": [], "updated": []}
    for year in (2015, 2016):
        earlier, homes = table[table["year"] < year], table[table["year"] == year]
        medians = earlier.groupby("year")["sale_price"].transform("median")
        latest = earlier.loc[earlier["year"] == year - 1, "sale_price"].median()
        earlier = earlier.assign(updated=earlier["sale_price"] * latest / medians)
        for price, found in errors.items():
            model = smf.ols(f"np.log({price}) ~ tot_sf + beds + baths", earlier).fit()
            found += list(np.abs(model.predict(homes) - np.log(homes["sale_price"])))
    index = hpi.median_index(hpi.Sales(table, "sale_date", "sale_price", freq="year"))
    expected = np.median(errors["updated"]) / np.median(errors["sale_price"])
    assert hpi.assistive_accuracy(index, PLAIN, vintages=2) == pytest.approx(expected)


def test_methods_far_apart_are_named_with_a_cause_and_others_are_not():
    sales, _ = hpi.simulate_market(6000, mix_drift=0.6, freq="year")
    hedonic = hpi.hedonic_index(sales, hpi.datasets.SEATTLE_FEATURES)
    words = hpi.disagreement(hpi.median_index(sales).rebase(2013), hedonic)
    assert f"hedonic gives {hedonic.values.iloc[-1] - 100:+.1f}%" in words and "mix" in words
    assert "(tot_sf)" in hpi.disagreement(
        hpi.hedonic_index(sales), hpi.hedonic_index(sales, ["tot_sf"])
    )
    real = hedonic.deflate(pd.Series(1.1 ** np.arange(7), sales.periods))
    assert hpi.disagreement(hedonic, hpi.rolling_index(sales, hedonic.features), real) is None

    # The same sales and features, so neither they nor a method's known weakness may be blamed.
    wrong = replace(hedonic, method="residual", log_path=2 * hedonic.log_path)
    assert "Cause" not in hpi.disagreement(hedonic, wrong)


def test_a_first_period_too_weak_to_be_the_base_starts_no_disagreement():
    sales = hpi.simulate_market(6000, freq="quarter").sales
    sales = sales.subset((sales.period_codes > 0) | (np.arange(len(sales)) % 4 == 0))
    hedonic = hpi.hedonic_index(sales, FEATURES)
    dip = 0.3 * (sales.periods == sales.periods[0])
    other = replace(hedonic, method="rolling", log_path=hedonic.log_path - dip)
    assert str(hedonic.base) == "2010" and hpi.disagreement(hedonic, other) is None
    assert "From 2010 to" in hpi.disagreement(hedonic, replace(other, log_path=3 * other.log_path))


def test_homes_that_sold_twice_are_blamed_only_if_their_prices_moved_differently():
    sales = hpi.simulate_market(20_000, freq="year", noise=0.3).sales
    resold = sales.table.duplicated("pinx", keep=False)
    prices = sales.table["sale_price"] * np.exp(0.05 * resold * sales.period_codes)
    sales = hpi.Sales(sales.table.assign(sale_price=prices), **sales.roles, screen=False)
    words = hpi.disagreement(hpi.repeat_sales_index(sales), hpi.hedonic_index(sales, FEATURES))
    assert "different sales" in words


def test_only_clear_differences_are_marked_and_drawn_filled(seattle):
    hedonic = hpi.hedonic_index(seattle, FEATURES)
    indices = [
        hedonic,
        hpi.hedonic_index(seattle, replace(FEATURES, ordinal=["bldg_grade"])),
        hpi.median_index(seattle),
        hedonic,
    ]
    table = hpi.compare(*indices, refit=False)
    assert table.marked()["in sample %"].str.endswith("*").tolist() == [False, False, True, False]
    np.testing.assert_allclose(table.intervals["score"].unstack(0).reindex_like(table), table)
    assert "*" in repr(table) and table.round(2).T.shape == (3, 4)

    *_, panel = hpi.plot_comparison(table).axes
    for ax in (panel, hpi.plot_accuracy(*indices)):
        dots = ax.collections[-1]
        np.testing.assert_allclose(dots.get_offsets()[:, 0], table["in sample %"])
        assert (dots.get_facecolors() == 1).all(axis=1).tolist() == [True, True, False, True]


def test_a_paired_interval_is_that_of_the_difference():
    random = np.random.default_rng(0)
    shared = 50 + random.normal(0, 10, 900)
    table = paired({"a": shared, "b": shared + random.normal(0.2, 1, 900)}, "volatility %")
    lower, upper = table.loc["b", ["lower", "upper"]]
    assert upper - lower == pytest.approx(2 * 1.645 / 30, rel=0.25) and table.loc["b", "clear"]


@pytest.mark.slow
def test_a_students_own_keras_network_gets_every_criterion():
    import keras

    def my_network(sales):
        period = keras.Input((len(sales.periods),), name="period")
        model = keras.Model(period, keras.layers.Dense(1, use_bias=False)(period))
        means = pd.Series(sales.log_prices).groupby(sales.period_codes).mean().to_numpy()
        model.set_weights([means[:, None]])  # where training would end
        return hpi.residual_index(model, np.eye(len(means))[sales.period_codes], sales)

    sales = hpi.simulate_market(10_000, freq="year").sales
    same, other = hpi.hedonic_index(sales), hpi.hedonic_index(sales, PLAIN)
    table = hpi.compare(my_network, same, other, folds=2, vintages=2)
    assert {"held out %", "ahead %", "assistive %", "revision %"} <= set(table)
    np.testing.assert_allclose(table.loc["my_network"], table.loc["hedonic"], atol=0.2)
    with pytest.raises(hpi.InputError, match="sales="):
        hpi.compare(my_network)
