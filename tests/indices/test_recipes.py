"""The code that the report prints, and the refits, make the same index as the first call did."""

import numpy as np
import pandas as pd
import pytest

import hpi_teach as hpi
from hpi_teach.indices.markets import measure
from hpi_teach.judging.refits import Refits
from hpi_teach.views.report.script import script

FEATURES = ["tot_sf", "bldg_grade"]
CPI = pd.Series(np.linspace(90, 110, 7), pd.date_range("2010", periods=7, freq="YS"))


@pytest.fixture(scope="module")
def table():
    homes = hpi.datasets.seattle()
    return homes[homes["area"].isin([6, 15])].sample(frac=1, random_state=0)


@pytest.fixture(scope="module")
def sales(table):
    return hpi.Sales(table, "sale_date", "sale_price", "pinx", freq="quarter")


def weights_of(sales):
    return (sales.table["lot_sf"] / 7).sort_values()


def houses(sales):
    return sales.subset(sales.table["use_type"] == "sfr")


def assert_refitted(indices, make, sales):
    """The vintage before the last is what the same calls make of the earlier sales."""
    earlier = make(sales.subset(sales.period_codes < sales.period_codes.max()))
    for table, index in zip(Refits(indices, vintages=1).as_they_stood(), earlier, strict=True):
        found = table.iloc[:-1, 0]
        np.testing.assert_allclose(found / found.mean(), index.values / index.values.mean())


def assert_made_again(indices, **given):
    exec(script(indices), given)
    for again, index in zip(given["indices"], indices, strict=True):
        pd.testing.assert_frame_equal(again.to_frame(), index.to_frame())
        assert (again.name, again.market) == (index.name, index.market)
        for market, part in index.local.items():
            pd.testing.assert_frame_equal(again.local[market].to_frame(), part.to_frame())


CASES = {
    "median": lambda s: hpi.median_index(s, by="area").rebase("2013Q2"),
    "robust": lambda s: hpi.hedonic_index(s, FEATURES, "robust").smooth().rebase("2016Q3"),
    "weights by name": lambda s: hpi.hedonic_index(s, FEATURES, weights="lot_sf"),
    "weights by label": lambda s: hpi.hedonic_index(s, FEATURES, weights=weights_of(s), by="area"),
    "weights in order": lambda s: hpi.hedonic_index(s, weights=s.table["tot_sf"].to_numpy()),
    "repeat sales": lambda s: hpi.repeat_sales_index(s, "weighted", "all", np.int64(2)).fill(),
    "forest": lambda s: hpi.forest_index(s, FEATURES, num_trees=3, seed=4),
    "rolling": lambda s: hpi.rolling_index(s, FEATURES, 3).seasonally_adjusted().rebase(2015),
    "imputation": lambda s: hpi.imputation_index(s, FEATURES, "Paasche", True),
    "stratified": lambda s: hpi.stratified_index(s, ["use_type", "beds"], "mean", by="area"),
    "spar": lambda s: hpi.spar_index(s, "tot_sf", "area"),
    "real stock": lambda s: hpi.median_index(s, "area").for_stock({6: 1, 15: 2}).deflate(CPI),
    "subset": lambda s: hpi.hedonic_index(houses(s), FEATURES, weights=weights_of(s)),
}


@pytest.mark.slow
@pytest.mark.parametrize("make", CASES.values(), ids=CASES)
def test_the_printed_code_gives_the_same_numbers(make, sales, table):
    assert_made_again([make(sales)], table=table)


def test_tables_are_named_and_not_printed(sales, table):
    homes = table.head(50)
    index = hpi.imputation_index(sales, FEATURES, homes=homes)
    assert "# First define, as you had them: table, homes" in script([index])
    assert_made_again([index], table=table, homes=homes)


@pytest.mark.slow
def test_one_network_is_printed_and_refitted_for_all_its_readings(
    sales, table, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    homes = table[FEATURES].head(20)
    homes.to_csv("stock.csv", index=False)

    def readings(sales):
        network = hpi.TwoBranchNetwork(FEATURES, hidden_dims=[]).fit(sales, progress=False)
        of_homes = [network.attributional_index(given) for given in (homes, "stock.csv")]
        return [network.residual_index().rebase(2012), *of_homes]

    indices = readings(sales)
    assert script(indices).count("TwoBranchNetwork") == 1
    assert_made_again(indices, table=table, homes=homes)
    assert_refitted(indices, readings, sales)


def test_a_local_market_and_other_sales_are_printed_too(sales, table):
    whole = hpi.hedonic_index(sales, FEATURES, by="area").smooth()
    indices = [
        whole,
        whole.local[15].relative_to(whole),
        whole.local[6].rebase("2012Q1"),
        hpi.median_index(houses(sales)),
    ]
    assert_made_again([*indices, whole.averaged("year")], table=table)


@pytest.mark.slow
@pytest.mark.parametrize("make", CASES.values(), ids=CASES)
def test_a_refit_is_the_same_call_on_fewer_sales(make, sales):
    assert_refitted([make(sales)], lambda fewer: [make(fewer)], sales)


def test_a_late_base_does_not_stop_earlier_vintages(sales):
    index = hpi.hedonic_index(sales, FEATURES)
    assert hpi.revision(index.rebase("2016Q4")) == pytest.approx(hpi.revision(index))


def test_a_method_of_ones_own_is_refitted_whatever_it_is_called(sales):
    def mean(sales):
        return hpi.PriceIndex.from_series(
            pd.Series(
                sales.table["sale_price"].groupby(sales.period_codes).mean().array, sales.periods
            ),
            "median",
        )

    index = measure(mean, sales, "area")
    assert_refitted([index], lambda fewer: [mean(fewer)], sales)
    assert "median_index" not in script([index])


def test_a_market_that_is_not_there_is_none(sales):
    local = hpi.median_index(sales, by="area").local
    assert local.get("nope") is None and local.get(6) is local["6"]
