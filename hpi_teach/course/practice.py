"""The practice files of lesson 17: real Seattle sales, saved and spoilt as real files are."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from hpi_teach.data import datasets
from hpi_teach.data.saving import replacing
from hpi_teach.indices.hedonic import hedonic_index

_TITLE = "Register of home sales, Seattle\r\nPractice extract: prices in US dollars\r\n\r\n"
_SQUARE_METRES = 0.092903  # in a square foot


def practice_file(folder: str | Path = ".") -> Path:
    """Put ``practice_sales.csv`` in a folder, unless it is there already, and return its path."""
    return _kept(Path(folder) / "practice_sales.csv", _register)


def practice_series(folder: str | Path = ".") -> tuple[Path, Path]:
    """Likewise, two stand-ins: invented consumer prices, and an index in an official's place."""
    return (
        _kept(Path(folder) / "practice_cpi.csv", _consumer_prices),
        _kept(Path(folder) / "practice_official.csv", _yearly_index),
    )


def _kept(path: Path, make: Callable[[], str]) -> Path:
    if not path.exists():
        with replacing(path) as draft:
            draft.write_bytes(make().encode("cp1252"))
    return path


def _consumer_prices() -> str:
    months = pd.period_range("2009-01", "2017-12", freq="M", name="Month")
    prices = pd.Series(200 * 1.02 ** (np.arange(len(months)) / 12), months, name="Invented CPI")
    return prices.round(1).to_csv()


def _yearly_index() -> str:
    index = hedonic_index(datasets.seattle_sales("year"), datasets.SEATTLE_FEATURES).rebase("2015")
    return index.values.rename("Stand-in index").rename_axis("Year").round(1).to_csv()


def _register() -> str:
    table = _spoilt(_as_exported(_one_home_in_eight()))
    return _TITLE + table.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")


def _one_home_in_eight() -> pd.DataFrame:
    """Whole homes are kept, so that their repeat sales are too."""
    sales = datasets.seattle()
    sales = sales[sales["pinx"].isin(sales["pinx"].unique()[::8])]
    return sales.sort_values(["sale_date", "sale_id"], ignore_index=True)


def _as_exported(sales: pd.DataFrame) -> pd.DataFrame:
    """Dates with the day first, and points between thousands, as in much of Europe."""
    floor_area = sales["tot_sf"] * _SQUARE_METRES
    return pd.DataFrame(
        {
            "Deed": sales["sale_id"].str.replace("..", "-"),
            "Parcel": sales["pinx"].str.lstrip("."),
            "Date": sales["sale_date"].dt.strftime("%d/%m/%Y"),
            "Price": sales["sale_price"].map("{:,}".format).str.replace(",", "."),
            "Area m²": floor_area.round(1),
            "Price per m²": (sales["sale_price"] / floor_area).round().astype(int),
            "Grade": sales["bldg_grade"],
            "Age": sales["age"],
            "District": sales["area"],
        }
    )


def _spoilt(table: pd.DataFrame) -> pd.DataFrame:
    table.loc[40::150, "Price"] = "10"
    table.loc[75::400, "Price"] = " - "
    table.loc[33::90, "Area m²"] = None
    table.loc[1234::3000, "Date"] = "01/01/1900"
    return pd.concat([table, table.loc[101::200]]).sort_index(kind="stable")
