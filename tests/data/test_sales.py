"""`Sales` is whole when it is built, knows where it came from, and matches values by row label."""

import numpy as np
import pandas as pd
import pytest

import hpi_teach as hpi
from hpi_teach.data.errors import InputError

TABLE = pd.DataFrame(
    {"sold": ["2020-01-15", None, "2020-02-15", "2020-03-15"], "price": [1e5, 2e5, 3e5, 4e5]}
)


def test_a_mask_in_another_order_keeps_the_rows_that_it_names(seattle):
    mask = (seattle.table["use_type"] == "townhouse").sample(frac=1, random_state=0)
    assert set(seattle.subset(mask).table["use_type"]) == {"townhouse"}
    assert len(seattle.subset(mask)) == mask.sum()


def test_values_made_from_the_whole_table_skip_the_rows_set_aside():
    sales = hpi.Sales(TABLE, "sold", "price")
    assert sales.subset(TABLE["price"] < 4e5).table.index.tolist() == [0, 2]
    assert len(sales.subset(pd.Series([True, True, None, True], dtype="boolean"))) == 2
    weighted = sales.with_column("weight", TABLE["price"][::-1] / 1e5)
    assert weighted.table["weight"].tolist() == [1, 3, 4] and "weight" not in sales.table


@pytest.mark.parametrize(
    ("labels", "keep", "message"),
    [
        (range(4), np.ones(4, bool), "4 true or false values for 3 usable sales"),
        (range(4), pd.Series([True] * 3), "no row labelled 3"),
        (range(4), np.array([0, 2, 1]), "needs true or false"),
        ([0, 1, 0, 1], pd.Series([True] * 3), "row labels repeat"),
    ],
)
def test_a_mask_that_cannot_be_matched_is_refused(labels, keep, message):
    with pytest.raises(InputError, match=message):
        hpi.Sales(TABLE.set_axis(labels), "sold", "price").subset(keep)


def test_sales_know_their_source_and_the_call_that_makes_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("it's a table.csv", index=False)
    sales = hpi.read_sales(tmp_path / "it's a table.csv", screen=False)
    again = hpi.read_sales(*sales.origin.files, **sales.origin.options)
    assert again.origin == sales.origin and again.table.equals(sales.table) and not again.screen
    assert sales.subset(np.array([True, True, False])).source == "it's a table.csv"
    assert hpi.Sales(TABLE, "sold", "price").source is None
