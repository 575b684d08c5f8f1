"""The bundled tables are whole, typed, explained, and give the Ames lecture's figures."""

import numpy as np
import pandas as pd
import pytest

from hpi_teach import InputError, datasets

TABLES = {
    "ames": datasets.ames,
    "boston": lambda: datasets.boston(include_b=True),
    "seattle": datasets.seattle,
}
LOADERS = TABLES | {
    "boston without B": datasets.boston,
    "train": lambda: datasets.ames_split()[0],
    "test": lambda: datasets.ames_split()[1],
    "dictionary": lambda: datasets.dictionary("ames"),
}


def is_remodeled(homes):
    return homes["Year_Remod_Add"] != homes["Year_Built"]


@pytest.mark.parametrize(
    ("name", "shape"), [("ames", (2930, 74)), ("boston", (506, 20)), ("seattle", (43313, 16))]
)
def test_shape_and_no_missing_value(name, shape):
    table = TABLES[name]()
    assert table.shape == shape
    assert not table.isna().any(axis=None)


def test_ames_columns_are_numbers_or_categories():
    ames = datasets.ames()
    assert ames.select_dtypes(exclude=["number", "category"]).columns.empty
    assert ames["Sale_Price"].dtype == ames["Gr_Liv_Area"].dtype == "int64"
    assert (ames["Overall_Cond"].min(), ames["Overall_Cond"].max()) == ("Very_Poor", "Excellent")
    assert "WD" in ames["Sale_Type"].cat.categories  # the file spells it "WD "


def test_none_is_a_category_in_ames():
    assert (datasets.ames()["Mas_Vnr_Type"] == "None").sum() == 1775


def test_seattle_dtypes():
    seattle = datasets.seattle()
    assert list(seattle.select_dtypes("category")) == ["use_type", "area"]
    assert list(seattle.select_dtypes(exclude=["number", "category", "datetime"])) == [
        "pinx",
        "sale_id",
    ]
    assert seattle["sale_date"].dt.to_period("M").nunique() == 7 * 12


def test_boston_has_b_only_on_request():
    boston = datasets.boston()
    assert set(datasets.boston(include_b=True)) - set(boston) == {"B"}
    assert list(boston.select_dtypes(exclude="number")) == ["TOWN"]
    assert boston["TOWN"].dtype == "category"
    assert (boston["CMEDV"] != boston["MEDV"]).sum() == 8
    assert (boston["CMEDV"] == 50).sum() == 16


def test_split_divides_the_lectures_homes():
    train, test = datasets.ames_split()
    homes = pd.concat([train, test])
    assert (len(train), len(test), homes.index.nunique()) == (1608, 804, 2412)
    assert is_remodeled(homes).sum() == 1109
    assert test.iloc[0][["Gr_Liv_Area", "Sale_Price"]].tolist() == [1656, 215_000]
    pd.testing.assert_frame_equal(homes, datasets.ames().loc[homes.index])


def test_training_homes_give_the_lectures_fit_and_counts():
    train, _ = datasets.ames_split()
    design = np.column_stack([np.ones(len(train)), train["Gr_Liv_Area"], is_remodeled(train)])
    fit = np.linalg.lstsq(design, train["Sale_Price"])[0]
    assert fit == pytest.approx([22643.4248, 109.1132, -18424.0789], abs=1e-4)
    counts = {"OneFam": 1355, "TwoFmCon": 37, "Duplex": 43, "Twnhs": 56, "TwnhsE": 117}
    assert train["Bldg_Type"].value_counts().to_dict() == counts


@pytest.mark.parametrize("name", TABLES)
def test_dictionary_explains_every_column_in_order(name):
    meanings = datasets.dictionary(name)["meaning"]
    assert list(meanings.index) == list(TABLES[name]())
    assert meanings.notna().all()


def test_dictionary_names_the_choices_for_an_unknown_data_set():
    with pytest.raises(InputError, match="seattle"):
        datasets.dictionary("portland")


@pytest.mark.parametrize("name", LOADERS)
def test_changing_a_table_does_not_change_the_next(name):
    table = LOADERS[name]()
    before = table.copy(deep=True)
    for position in range(table.shape[1]):
        table.iloc[:, position] = table.iloc[-1, position]
    table["mine"] = 1
    pd.testing.assert_frame_equal(LOADERS[name](), before)
