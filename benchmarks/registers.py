"""Four real registers, and the resales that are held out of each.

Seattle is bundled. The others are files, known by the word that their names start with:

- singapore: the Housing and Development Board's resale flat prices, from data.gov.sg
- milwaukee: the City of Milwaukee's sales of homes, with a column `home` for the tax key
- daegu: the public Daegu apartment data
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import hpi_teach as hpi
from hpi_teach.judging.splits import find_resales


class Register(NamedTuple):
    """`home` has the columns that single out a home.

    In each of some `turns`, another `share` of the resold homes is held out.
    """

    sales: hpi.Sales
    features: hpi.Features
    area: str
    home: list[str]
    share: float
    turns: int = 1

    def split(self, turn: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A mask of the sales that methods see, and the positions of each held-out pair."""
        table = self.sales.table
        homes, first, second, _ = find_resales(self.sales, hpi.Features(categorical=self.home))
        lots = pd.util.hash_pandas_object(table[self.home], index=False) % 1000
        drawn = lots // round(1000 * self.share) == turn
        seen = ~(drawn.to_numpy() & (np.bincount(homes)[homes] > 1))
        tested = ~seen
        for name in self.features.categorical:
            tested &= table[name].isin(table[name][seen]).to_numpy()
        both = tested[first] & tested[second]
        return seen, first[both], second[both]


def seattle(_: str) -> Register:
    table = hpi.datasets.seattle()
    table["built"] = table["sale_date"].dt.year - table.pop("age")
    table["renewed"] = table["sale_date"].dt.year - table.pop("eff_age")
    known = hpi.datasets.SEATTLE_FEATURES
    numeric = ["built", "renewed", "wfnt"]
    features = hpi.Features(numeric, known.log, known.ordinal, known.categorical, known.location)
    sales = hpi.Sales(table, "sale_date", "sale_price", sale_id="sale_id")
    return Register(sales, features, "area", ["pinx"], 1)


def singapore(path: str) -> Register:
    features = hpi.Features(
        numeric=["lease_commence_date"],
        log=["floor_area_sqm"],
        categorical=["town", "flat_type", "street_name", "storey_range", "flat_model"],
    )
    home = ["block", "street_name", "flat_type", "floor_area_sqm", "storey_range"]
    sales = hpi.Sales(pd.read_csv(path), "month", "resale_price")
    return Register(sales, features, "town", home, 0.2)


def milwaukee(path: str) -> Register:
    features = hpi.Features(
        numeric=["Year_Built"],
        log=["Fin_sqft", "Lotsize"],
        ordinal=["Stories", "Units", "Bdrms", "Fbath", "Hbath"],
        categorical=["PropType", "District", "Nbhd", "Style", "Extwall"],
    )
    sales = hpi.Sales(pd.read_csv(path), "Sale_date", "Sale_price", freq="quarter")
    return Register(sales, features, "District", ["home"], 1)


def daegu(path: str) -> Register:
    table = pd.read_csv(path)
    table["sold"] = pd.to_datetime({"year": table["YrSold"], "month": table["MonthSold"], "day": 1})
    parking = ["N_Parkinglot(Ground)", "N_Parkinglot(Basement)"]
    table["estate"] = table.groupby(["YearBuilt", *parking]).ngroup()
    features = hpi.Features(["YearBuilt", "Floor"], ["Size(sqf)"], categorical=["estate"])
    table = table[["sold", "SalePrice", *features.columns]]
    sales = hpi.Sales(table, "sold", "SalePrice", freq="quarter")
    return Register(sales, features, "estate", ["estate", "Size(sqf)", "Floor"], 0.3, turns=3)


def read_register(path: str) -> tuple[str, Register]:
    for reader in (seattle, singapore, milwaukee, daegu):
        if Path(path).name.lower().startswith(reader.__name__):
            return reader.__name__.title(), reader(path)
    raise SystemExit(f"{path} is none of the registers.\n\n{__doc__}")
