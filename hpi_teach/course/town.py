"""The town of lesson 11: the homes of Ames, in a simulated market that a name decides."""

import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hpi_teach.data import datasets
from hpi_teach.data.features import Features
from hpi_teach.data.sales import Sales
from hpi_teach.judging.simulation import simulate_market
from hpi_teach.judging.truth import Truth

SIZE = 9_000
FEATURES = Features(
    log=["floor_area", "plot_area"],
    numeric=["age", "basement_area", "latitude", "longitude"],
    ordinal=["condition", "garage_cars"],
    categorical=["district"],
)
_FROM_AMES = {
    "Sale_Price": "price",
    "Gr_Liv_Area": "floor_area",
    "Lot_Area": "plot_area",
    "Total_Bsmt_SF": "basement_area",
    "Garage_Cars": "garage_cars",
    "Neighborhood": "district",
    "Latitude": "latitude",
    "Longitude": "longitude",
}


@dataclass(frozen=True, eq=False, repr=False)
class Town:
    """A town's records of sales, and the truth. Released notebooks follow the home `my_row`."""

    name: str
    _records: pd.DataFrame
    my_row: int
    truth: Truth

    @property
    def records(self) -> pd.DataFrame:
        """A fresh copy, so that an experiment on one table cannot spoil the checks."""
        return self._records.copy()

    def __repr__(self) -> str:
        return f"{self.name}: {len(self._records):,} sales"


def found_town(name: str) -> Town:
    """The same name always gives the same town.

    Examples
    --------
    >>> found_town("Ada").records.equals(found_town("Ada").records)
    True
    """
    seed = zlib.crc32(str(name).encode())
    random = np.random.default_rng(seed)
    sales, truth = simulate_market(
        SIZE,
        trend=random.uniform(0.03, 0.07) * random.choice([-1, 1], p=[0.2, 0.8]),
        cycle=random.uniform(-0.12, 0.12),
        shock=random.uniform(-0.1, 0.1),
        shock_at=random.uniform(0.3, 0.8),
        mix_drift=random.uniform(0.2, 0.4) * random.choice([-1, 1]),
        differences=1,
        years=int(random.integers(5, 7)),
        freq="quarter",
        seed=seed,
        homes=_ames(),
        features=FEATURES,
        by="district",
    )
    records = sales.table.assign(
        plot_area=sales.table["plot_area"].mask(random.random(SIZE) < 0.02),
        deed_number=sales.table["sold"].rank(method="first").astype(int) + 40_000,
        agent_fee=(0.025 * sales.table["price"]).round(),
    )
    # The learner lives in the middle of the homes that gain most, well away from the town's path.
    gainers = truth.home_indices(records).iloc[:, -1].nlargest(SIZE // 7).index
    places = records.loc[gainers, ["latitude", "longitude"]]
    my_row = ((places - places.median()) ** 2).sum(axis=1).idxmin()
    return Town(str(name), records, int(my_row), truth)


def _ames() -> Sales:
    ames = pd.concat(datasets.ames_split(), ignore_index=True)
    homes = ames[list(_FROM_AMES)].rename(columns=_FROM_AMES)
    homes["district"] = homes["district"].astype("str")
    homes.insert(0, "sold", pd.to_datetime(ames["Year_Sold"].astype("str"), format="%Y"))
    homes.insert(5, "age", ames["Year_Sold"] - ames["Year_Built"])
    homes.insert(6, "condition", ames["Overall_Cond"].cat.codes + 1)
    return Sales(homes, date="sold", price="price", freq="year", screen=False)
