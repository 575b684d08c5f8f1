"""The classical indices against published values and against statsmodels on the full table."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from paths import CASES, ROOT

import hpi_teach as hpi

REFERENCE = pd.read_csv(ROOT / "tests/reference/seattle_monthly.csv")
PLAIN = hpi.Features(numeric=["tot_sf", "beds", "baths"])
LOGGED = hpi.Features(log=["tot_sf"], numeric=["beds", "baths"])
RECIPES = {
    "median": hpi.median_index,
    "hedonic_ols": lambda s: hpi.hedonic_index(s, PLAIN),
    "hedonic_ols_log_sqft": lambda s: hpi.hedonic_index(s, LOGGED),
    "hedonic_huber": lambda s: hpi.hedonic_index(s, PLAIN, "robust"),
    "hedonic_weighted": lambda s: hpi.hedonic_index(s, PLAIN, weights=1 / s.table["tot_sf"]),
    "repeat_ols": hpi.repeat_sales_index,
    "repeat_huber": lambda s: hpi.repeat_sales_index(s, "robust"),
    "repeat_ols_all_pairs": lambda s: hpi.repeat_sales_index(s, pairing="all"),
    "repeat_ols_min_gap_12": lambda s: hpi.repeat_sales_index(s, min_gap=12),
    "repeat_arithmetic": lambda s: hpi.repeat_sales_index(s, "arithmetic"),
}


@pytest.mark.parametrize("column", REFERENCE.columns[1:])
def test_seattle_matches_the_reference(seattle, column):
    np.testing.assert_allclose(RECIPES[column](seattle).values, REFERENCE[column], atol=1e-4)


def test_seattle_has_the_published_numbers_of_pairs(seattle):
    choices = [{}, {"pairing": "all"}, {"min_gap": 12}]
    assert [len(hpi.repeat_pairs(seattle, **choice)) for choice in choices] == [4823, 5102, 3795]


@pytest.mark.parametrize("estimator", ["ols", "robust", "weighted"])
def test_hedonic_table_and_interval_are_those_of_a_formula_in_statsmodels(estimator):
    sales = hpi.simulate_market(6000, mix_drift=0, years=2, freq="quarter").sales
    table = sales.table.assign(period=sales.period_codes)
    formula = "np.log(sale_price) ~ C(period) + use_type + np.log(tot_sf)"
    expected = {
        "ols": lambda: smf.ols(formula, table).fit(cov_type="HC2"),
        "robust": lambda: smf.rlm(formula, table).fit(maxiter=500, tol=1e-12),
        "weighted": lambda: smf.wls(formula, table, weights=table["tot_sf"]).fit(cov_type="HC2"),
    }[estimator]()
    features = hpi.Features(log="tot_sf", categorical="use_type")
    index = hpi.hedonic_index(sales, features, estimator, "tot_sf" if "w" in estimator else None)
    np.testing.assert_allclose(index.coefficients["coefficient"], expected.params, atol=1e-6)
    np.testing.assert_allclose(
        index.coefficients["std_error"], expected.bse, rtol=0.1 if estimator == "robust" else 0.02
    )
    bounds = 100 * np.exp(expected.conf_int(0.10).iloc[1:8])
    np.testing.assert_allclose(index.to_frame()[["lower", "upper"]][1:], bounds, rtol=3e-3)


def share_covered(index, truth):
    return truth.values.between(index.lower, index.upper).iloc[1:].mean()


@pytest.mark.slow
def test_the_hedonic_interval_is_honest_under_sampling_weights():
    shares = []
    for seed in range(60):
        sales, truth = hpi.simulate_market(600, mix_drift=0, seed=seed, years=2, freq="quarter")
        weights = np.random.default_rng(seed).lognormal(0, 1, 600)
        shares.append(share_covered(hpi.hedonic_index(sales, ["tot_sf"], weights=weights), truth))
    assert 0.84 < np.mean(shares) < 0.96


def test_the_hedonic_interval_is_honest_where_the_mix_drifts_along_a_curve():
    shares = []
    for seed in range(10):
        random, month = np.random.default_rng(seed), np.arange(6000) % 12
        size = random.normal(month / 6, 1)
        price = np.exp(12 + 0.3 * size + 0.03 * size**2 + random.normal(0, 0.05, 6000))
        table = pd.DataFrame({"size": size, "sold": [f"2020-{m + 1:02}" for m in month]})
        index = hpi.hedonic_index(hpi.Sales(table.assign(price=price), "sold", "price"), ["size"])
        smooth = index.smooth()
        shares.append([((i.lower <= 100) & (i.upper >= 100))[1:].mean() for i in (index, smooth)])
    assert (np.mean(shares, axis=0) > 0.8).all()


def test_smoothing_takes_off_the_bias_of_a_drifting_mix():
    sales, truth = hpi.simulate_market(20_000, mix_drift=0.7, seed=1, freq="quarter")
    index = hpi.hedonic_index(sales, hpi.datasets.SEATTLE_FEATURES)
    assert hpi.error_against(index.smooth(), truth) < 0.6 * hpi.error_against(index, truth)


def test_all_pairs_of_homes_that_sell_every_year_have_the_interval_of_yearly_means():
    noise = np.random.default_rng(0).normal(0, 0.1, 2000)
    sold = np.tile([f"{year}-06-01" for year in range(2015, 2020)], 400)
    table = pd.DataFrame({"home": np.arange(2000) // 5, "sold": sold, "price": np.exp(12 + noise)})
    sales = hpi.Sales(table, "sold", "price", "home", freq="year", screen=False)
    variances = np.diag(hpi.repeat_sales_index(sales, pairing="all").covariance)[1:]
    np.testing.assert_allclose(variances, 2 * 0.1**2 / 400, rtol=0.1)


def test_a_period_with_one_sale_has_a_wide_interval():
    sales = hpi.simulate_market(2000, mix_drift=0, years=1, freq="quarter").sales
    in_third = sales.period_codes == 2
    index = hpi.hedonic_index(sales.subset(~in_third | (in_third.cumsum() == 1)), PLAIN)
    width = np.log(index.upper / index.lower)
    assert width.iloc[2] > 10 * width.iloc[1]


def test_case_shiller_is_three_regressions_when_noise_grows_with_the_gap():
    random, months = np.random.default_rng(0), pd.period_range("2020-01", periods=24, freq="M")
    bought, sold = np.sort([random.choice(24, 2, replace=False) for _ in range(2000)]).T
    change = 0.01 * (sold - bought) + random.normal(0, np.sqrt(0.001 + 0.001 * (sold - bought)))
    table = pd.DataFrame(
        {
            "home": np.tile(np.arange(2000), 2),
            "sold": months[np.append(bought, sold)].to_timestamp(),
            "price": 1e5 * np.exp(np.append(0 * change, change)),
        }
    )
    matrix = (np.eye(24)[sold] - np.eye(24)[bought])[:, 1:]
    first = sm.OLS(change, matrix).fit()
    second = sm.OLS(first.resid**2, sm.add_constant(sold - bought)).fit()
    third = sm.WLS(change, matrix, weights=1 / second.fittedvalues).fit()

    index = hpi.repeat_sales_index(hpi.Sales(table, "sold", "price", "home"), "weighted")
    np.testing.assert_allclose(index.values[1:], 100 * np.exp(third.params))
    np.testing.assert_allclose(index.upper[1:], 100 * np.exp(third.conf_int(0.10)[:, 1]))
    assert not np.allclose(first.params, third.params)


def test_the_arithmetic_interval_is_as_wide_as_the_scatter_over_new_noise():
    random, errors = np.random.default_rng(0), []
    quarter, home = random.integers(6, size=600), np.arange(600) // 2
    table = pd.DataFrame(
        {"home": home, "sold": pd.period_range("2020", periods=6, freq="Q").start_time[quarter]}
    )
    for _ in range(40):
        logs = random.normal(12, 0.5, 300)[home] + 0.1 * quarter + random.normal(0, 0.1, 600)
        sales = hpi.Sales(
            table.assign(price=np.exp(logs)), "sold", "price", "home", freq="quarter", screen=False
        )
        index = hpi.repeat_sales_index(sales, "arithmetic")
        errors += [
            *((index.log_path - 0.1 * np.arange(6))[1:] / np.log(index.upper / index.values)[1:])
        ]
    assert 0.85 < 1.645 * np.sqrt(np.mean(np.square(errors))) < 1.15


def test_a_few_pairs_give_no_interval_but_advice():
    sales = hpi.read_sales(CASES / "few_pairs.csv", property_id="parcel")
    index = hpi.repeat_sales_index(sales)
    assert np.isnan(index.upper[index.latest]) and "longer period" in repr(index)
    yearly = hpi.repeat_sales_index(
        hpi.read_sales(CASES / "few_pairs.csv", property_id="parcel", freq="year")
    )
    assert yearly.lower["2016"] < 100 < yearly.upper["2016"]


def test_a_stray_first_pair_does_not_cut_off_all_the_others():
    sold = ["2020-01", "2020-02", *["2020-03", "2020-04"] * 3]
    table = pd.DataFrame({"home": [*"AABBCCDD"], "sold": sold, "price": [1e5, 1.1e5] * 4})
    assert hpi.repeat_sales_index(hpi.Sales(table, "sold", "price", "home"))[
        "2020-04"
    ] == pytest.approx(110)


def test_case_shiller_says_when_it_falls_back_on_equal_weights(seattle):
    index = hpi.repeat_sales_index(seattle, "weighted")
    np.testing.assert_allclose(index.values, REFERENCE["repeat_ols"], atol=1e-4)
    assert "same weight" in repr(index)


def test_a_local_index_is_the_method_on_that_market_alone(seattle):
    index = hpi.hedonic_index(seattle, PLAIN, by="area")
    alone = hpi.Sales(seattle.table.query("area == 13"), "sale_date", "sale_price")
    np.testing.assert_allclose(index.local[13].values, hpi.hedonic_index(alone, PLAIN).values)
    np.testing.assert_allclose(index.values, REFERENCE["hedonic_ols"], atol=1e-4)
    assert "No index here" in repr(index.local[23])  # it has one sale


def test_the_forest_sees_through_a_drifting_mix_and_the_median_does_not():
    sales, truth = hpi.simulate_market(8000, freq="quarter", mix_drift=0.5)
    forest = hpi.forest_index(sales, hpi.datasets.SEATTLE_FEATURES, num_trees=20)
    assert hpi.error_against(forest, truth) < hpi.error_against(hpi.median_index(sales), truth) / 3


@settings(max_examples=15)
@given(
    path=st.lists(st.floats(0.3, 3), min_size=2, max_size=8),
    currency=st.floats(1e-3, 1e6),
    estimator=st.sampled_from([None, "robust", "weighted"]),
)
def test_prices_without_noise_give_back_their_path_in_any_currency(path, currency, estimator):
    rows = [
        (size, f"2020-{month + 1:02}-10", currency * level * size**0.7)
        for month, level in enumerate(path)
        for size in range(50 + month, 70 + month)
    ]
    sales = hpi.Sales(pd.DataFrame(rows, columns=["size", "on", "price"]), "on", "price", "size")
    hedonic = hpi.hedonic_index(sales, hpi.Features(log="size"), estimator)
    for index in (hedonic, hpi.repeat_sales_index(sales, estimator or "arithmetic")):
        np.testing.assert_allclose(index.values, 100 * np.divide(path, path[0]), rtol=1e-6)
