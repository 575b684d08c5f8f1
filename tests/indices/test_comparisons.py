"""One index against another, and one span against another."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import hpi_teach as hpi

QUARTERS = pd.period_range("2018Q1", periods=12, freq="Q", name="period")
SIZE = hpi.Features(log="size")
METHODS = {
    "median": lambda sales, by=None: hpi.median_index(sales, by),
    "hedonic": lambda sales, by=None: hpi.hedonic_index(sales, SIZE, by=by),
    "rolling": lambda sales, by=None: hpi.rolling_index(sales, SIZE, by=by),
    "imputation": lambda sales, by=None: hpi.imputation_index(sales, SIZE, by=by),
    "stratified": lambda sales, by=None: hpi.stratified_index(sales, "kind", by=by),
    "spar": lambda sales, by=None: hpi.spar_index(sales, "size", by),
    "repeat-sales": lambda sales, by=None: hpi.repeat_sales_index(sales, by=by),
}


def city(seed=0, count=1440):
    """Three sales in four are in the east, and both towns follow one path."""
    random, quarter = np.random.default_rng(seed), np.arange(count) % 12
    home = random.integers(count // 3, size=count)
    size = np.exp(random.normal(4.5, 0.1, count))[home]
    price = 2000 * size * np.exp(0.02 * quarter + random.normal(0, 0.1, count))
    columns = {
        "date": QUARTERS.start_time[quarter],
        "q": quarter,
        "home": home,
        "size": size,
        "kind": home % 3,
    }
    return pd.DataFrame(columns | {"town": np.where(home % 4, "east", "west"), "price": price})


def sales_of(table):
    return hpi.Sales(table, "date", "price", "home", freq="quarter", screen=False)


def margins(index):
    return np.log(index.upper / index.values).to_numpy()


@pytest.fixture(scope="module")
def hedonic():
    return METHODS["hedonic"](sales_of(city()), "town")


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_a_town_against_its_city_has_an_honest_interval(method):
    covered = []
    for seed in range(30 if method is METHODS["repeat-sales"] else 15):
        sales = sales_of(city(seed))
        ratio = method(sales.subset(sales.table["town"] == "east")).relative_to(method(sales))
        changes = ratio.change().dropna()
        covered += [*((changes["lower"] < 0) & (changes["upper"] > 0))]
        covered += [*((ratio.lower < 100) & (ratio.upper > 100))[1:]]
    assert 0.84 < np.mean(covered) < 0.96  # taken as independent, all would be covered


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_all_errors_cancel_against_itself_and_none_against_another_town(method):
    index = method(sales_of(city()), "town")
    np.testing.assert_allclose(index.relative_to(index).to_frame().iloc[:, :3], 100, atol=1e-4)
    east, west = index.local.values()
    ratio = east.relative_to(west)
    np.testing.assert_allclose(ratio.values, 100 * east.values / west.values)
    np.testing.assert_allclose(margins(ratio), np.hypot(margins(east), margins(west)), rtol=0.02)


def test_shared_sales_are_found_in_a_table_that_was_cut_shuffled_and_relabelled(hedonic):
    cut = city().query("town == 'east'").sample(frac=1, random_state=0).reset_index(drop=True)
    alone = METHODS["hedonic"](sales_of(cut.drop(columns="q").astype({"town": "category"})))
    expected = hedonic.local["east"].relative_to(hedonic)
    np.testing.assert_allclose(alone.relative_to(hedonic).upper, expected.upper)
    assert "in town east, relative to the whole market" in expected.headline()


@pytest.mark.parametrize(
    "step",
    [
        lambda index: index.rebase(2019),
        lambda index: index.averaged("year"),
        lambda index: index.seasonally_adjusted(),
        lambda index: index.deflate(pd.Series(np.linspace(100, 120, 12), QUARTERS)),
    ],
)
def test_shared_errors_still_cancel_after_a_step(hedonic, step):
    after = step(hedonic)
    first = margins(after.local["east"].relative_to(after))
    assert first.mean() < 0.7 * margins(after).mean()  # 1.5 times, were they independent


@pytest.mark.slow
def test_a_smoothed_town_against_its_smoothed_city_has_an_honest_interval():
    covered, widths = [], []
    for seed in range(20):
        table, own = city(seed), np.random.default_rng(seed).normal(0, 0.008, 12).cumsum()
        table["price"] *= np.exp(own[table["q"]] * (table["town"] == "east"))
        whole = METHODS["hedonic"](sales_of(table), "town").smooth().rebase("2018Q2")
        ratio = (east := whole.local["east"]).relative_to(whole)
        np.testing.assert_allclose(ratio.values, 100 * east.values / whole.values)
        changes, true = ratio.change(4)[4:], 100 * (own[4:] - own[:-4]) / 4
        covered += [*((changes["lower"] < true) & (true < changes["upper"]))]
        widths.append(margins(ratio).mean() / np.hypot(margins(east), margins(whole)).mean())
    assert 0.84 < np.mean(covered) < 0.98 and np.mean(widths) < 0.5


def test_a_span_that_ends_in_a_period_without_sales_names_the_nearest_with_a_value():
    index = hpi.median_index(sales_of(city().query("q not in [4, 5]")))
    with pytest.raises(hpi.InputError, match=r"2019Q1.* no sales.*2018Q4, 2019Q3"):
        index.change_between("2018Q1", "2019Q1")
    assert index.fill().change_between("2018Q1", "2019Q1")["change"] > 0


def test_named_sources_cancel_and_the_rest_adds_up():
    random = np.random.default_rng(0)
    common, own = random.normal(0, 0.01, (2, 12, 5))

    def index(sources, rest):
        covariance = sum(part @ part.T for part in sources.values()) + rest * np.eye(12)
        counts = pd.Series(9, QUARTERS)
        return hpi.PriceIndex("mine", counts, np.zeros(12), covariance, error_sources=sources)

    ratio = index({"level": common, "own": own}, 0.1).relative_to(index({"level": common}, 0.2))
    np.testing.assert_allclose(ratio.covariance, own @ own.T + 0.3 * np.eye(12))


def test_errors_that_cannot_be_compared_are_said_to_be_taken_as_independent(hedonic):
    assert "independent" in repr(hpi.repeat_sales_index(hedonic.sales).relative_to(hedonic))
    assert not hedonic.local["west"].relative_to(hedonic).notes


def test_a_ratio_covers_the_longer_periods_that_both_have(hedonic):
    official = hpi.PriceIndex.from_series(pd.Series({"2019": 50, "2020": 55, "2021": 70}))
    ratio, years = hedonic.relative_to(official), hedonic.averaged("year")
    assert ratio[2020] == pytest.approx(100 * years[2020] / years[2019] / 1.1)
    with pytest.raises(hpi.InputError, match="two periods"):
        hedonic.relative_to(hpi.PriceIndex.from_series(pd.Series({"2020": 1, "2021": 2})))


def test_the_change_in_a_span_and_between_two_spans_are_contrasts_of_dummies():
    fit = smf.ols("np.log(price) ~ 0 + C(q)", city()).fit()
    path, covariance = fit.params.to_numpy(), fit.cov_params().to_numpy()
    index, unit = (
        hpi.PriceIndex("ols", pd.Series(9, QUARTERS), path, covariance, fit.df_resid),
        np.eye(12),
    )
    for found, contrast in [
        (index.change_between("2018Q2", "2020Q1"), unit[8] - unit[1]),
        (
            index.change_between("2019Q1", "2020Q1", ("2018Q1", "2019Q1")),
            unit[8] - 2 * unit[4] + unit[0],
        ),
        (index.change_between("2018Q1", "2020Q1", yearly=True), (unit[8] - unit[0]) / 2),
    ]:
        test = fit.t_test(contrast)
        expected = 100 * np.expm1([test.effect[0], *test.conf_int(0.1)[0]])
        np.testing.assert_allclose(found, expected, rtol=2e-3)
    by_years = index.averaged("year").change(2).iloc[-1]
    np.testing.assert_allclose(index.change_between(2018, 2020), by_years)


def test_an_index_is_looked_up_and_drawn_as_a_series_is(hedonic):
    values = hedonic.values
    assert hedonic["2019Q2"] == hedonic["2019-05-17"] == values["2019Q2"]
    assert hedonic[2019].equals(values["2019"]) and hedonic["2019Q2":].equals(values["2019Q2":])
    assert hedonic[:2018].equals(values[:4])
    with pytest.raises(hpi.InputError, match="2018Q1 to 2020Q4"):
        hedonic["2030Q1"]
    ax = hedonic.local["west"].plot(hedonic.plot(), color="red")
    assert [line.get_ydata()[-1] for line in ax.lines] == [
        hedonic["2020Q4"],
        hedonic.local["west"]["2020Q4"],
    ]


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda index: pickle.loads(pickle.dumps(index))])
def test_a_copy_is_the_same_index(hedonic, copied):
    again = copied(hedonic)
    np.testing.assert_allclose(again.relative_to(hedonic).upper, 100, atol=1e-4)
    assert hpi.revision(again, vintages=1) == hpi.revision(hedonic, vintages=1)
