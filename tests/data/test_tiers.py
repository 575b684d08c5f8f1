"""Markets that were cut from the price are refused under any name, and true markets are not."""

import numpy as np
import pandas as pd
import pytest

import hpi_teach as hpi
from hpi_teach.indices.markets import find_markets


def thirds(values):
    return pd.qcut(values, 3, labels=False)


def markets(grouping, size):
    table = hpi.datasets.seattle().sample(size, random_state=0)
    table = table.assign(x=grouping(table), per_sf=table["sale_price"] / table["tot_sf"])
    return find_markets(hpi.Sales(table, "sale_date", "sale_price", freq="year", screen=False), "x")


FROM_PRICE = {
    "thirds": lambda t: thirds(t["sale_price"]).map({0: "c", 1: "a", 2: "b"}),
    "a threshold": lambda t: t["sale_price"] > 500_000,
    "each year": lambda t: t.groupby(t["sale_date"].dt.year)["sale_price"].transform(thirds),
    "each area": lambda t: t.groupby("area", observed=True)["sale_price"].transform(thirds),
    "per square foot": lambda t: thirds(t["sale_price"] / t["tot_sf"]),
}
OF_HOMES = {
    "area": lambda t: t["area"],
    "grade": lambda t: t["bldg_grade"],
    "size": lambda t: thirds(t["tot_sf"]),
    "value": lambda t: thirds(np.log(t["tot_sf"]) + 0.4 * t["bldg_grade"] + 2 * t["wfnt"]),
}


@pytest.mark.parametrize("grouping", FROM_PRICE.values(), ids=FROM_PRICE)
def test_tiers_cut_by_price_are_refused(grouping):
    with pytest.raises(hpi.InputError, match="made from the price"):
        markets(grouping, 3000)


@pytest.mark.parametrize("size", [300, 20_000])
@pytest.mark.parametrize("grouping", OF_HOMES.values(), ids=OF_HOMES)
def test_kinds_of_home_are_markets(grouping, size):
    assert len(markets(grouping, size)[0]) >= 3


def test_towns_whose_prices_never_overlap_are_markets():
    random, dear = np.random.default_rng(0), np.arange(4000) % 2
    table = pd.DataFrame({"town": dear, "price": np.exp(random.normal(12 + dear, 0.1))})
    table["date"] = random.choice(["2020-01-01", "2020-02-01"], 4000)
    assert len(hpi.median_index(hpi.Sales(table, "date", "price"), by="town").local) == 2
