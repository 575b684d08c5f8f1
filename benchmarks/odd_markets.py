"""Simulated registers for `screening.py`, and ways to make one look odd while it stays honest.

Each register draws its homes (Seattle's, Ames's or invented ones), its market and the drift of its
mix from its seed. Each oddity takes a register and a random generator, and gives a new register.
"""

from functools import cache

import numpy as np
import pandas as pd

import hpi_teach as hpi

Random = np.random.Generator


@cache
def real_homes() -> list[pd.DataFrame]:
    names = ["value", "area", "rooms", "district", "lot", "age"]
    seattle = hpi.datasets.seattle().query("sale_date.dt.year == 2014")
    ames = hpi.datasets.ames().eval("age = 2011 - Year_Built")
    tables = [
        seattle[["sale_price", "tot_sf", "beds", "area", "lot_sf", "age"]],
        ames[["Sale_Price", "Gr_Liv_Area", "TotRms_AbvGrd", "Neighborhood", "Lot_Area", "age"]],
    ]
    return [table.set_axis(names, axis=1).astype({"district": str}) for table in tables]


def invented_homes(size: int, random: Random) -> pd.DataFrame:
    """From a town where the area is nearly all, to a country where the district is."""
    area, district = random.lognormal(4.5, 0.35, size).round(1), random.integers(6, size=size)
    value = random.uniform(0.6, 1) * np.log(area / 90) + random.uniform(0.03, 0.25) * district
    columns = {
        "value": 10 ** random.uniform(5, 6.5) * np.exp(value + random.normal(0, 0.12, size)),
        "area": area,
        "rooms": (area / 25 + random.normal(0, 0.7, size)).round().clip(1, 9),
        "district": np.array([*"ABCDEF"])[district],
        "lot": (area * random.lognormal(1.5, 0.6, size)).round(),
        "age": random.integers(1, 90, size),
    }
    return pd.DataFrame(columns)


def register(size: int, random: Random) -> pd.DataFrame:
    """Three to eight years, growth of -3% to 8% a year, and a drift of -0.3 to 0.5 or none."""
    source, years = random.integers(4), random.integers(3, 9)
    homes = real_homes()[source] if source < 2 else invented_homes(size, random)
    table = homes.sample(size, random_state=random).reset_index(drop=True)
    drift, quality = random.choice([0, random.uniform(-0.3, 0.5)]), np.log(table["value"])
    lateness = drift * quality / quality.std() + np.sqrt(1 - drift**2) * random.normal(size=size)
    days = lateness.to_numpy().argsort().argsort() * 365 * years // size
    wander = random.normal(0, random.uniform(0, 0.002), 365 * years)
    table["market"] = np.cumsum(random.uniform(-0.03, 0.08) / 365 + wander)[days]
    table["sold"] = pd.Timestamp("2015-01-01") + pd.to_timedelta(days, "D")
    table["value"] *= np.exp(table["market"])
    return table.assign(price=(table["value"] * random.lognormal(0, 0.07, size)).round(-2))


def _years(table: pd.DataFrame) -> pd.Series:
    return (table["sold"] - table["sold"].min()).dt.days / 365


def _times(table: pd.DataFrame, rows: object, factor: object) -> pd.DataFrame:
    return table.assign(price=(table["price"] * np.where(rows, factor, 1)).round(-2))


def _some(table: pd.DataFrame, random: Random, most: float = 0.4) -> np.ndarray:
    return random.random(len(table)) < random.uniform(most / 4, most)


def cheap_district(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    cheap = _some(table, random)
    table = _times(table, cheap, random.uniform(0.25, 0.6))
    return table.assign(district=np.where(cheap, "Docks", "Town"))


def run_down_district(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    """Its homes are older and cheaper, and their prices scatter far more."""
    poor = _some(table, random)
    table = _times(table, poor, random.lognormal(-0.8, 0.4, len(table)))
    return table.assign(district=np.where(poor, "Docks", "Town"), age=table["age"] + 30 * poor)


def late_district(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    """It is far dearer or far cheaper, and has most of the sales once it opens."""
    is_late = _years(table) > random.uniform(0.5, 0.8) * _years(table).max()
    new = is_late & (random.random(len(table)) < random.uniform(0.7, 0.95))
    table = _times(table, new, random.choice([0.3, 0.45, 2.5, 4]))
    return table.assign(district=table["district"].mask(new, "Docks"))


def launches(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    """The homes of each estate complete on one day."""
    new = random.random(len(table)) < 0.5 * _years(table) / _years(table).max()
    day = table["sold"].groupby(np.arange(len(table)) % 2 + 2 * table["sold"].dt.year)
    sold = table["sold"].mask(new, day.transform("first"))
    return _times(table, new, 1.2).assign(sold=sold, new=np.where(new, "Y", "N"))


def identical_units(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    """A quarter of the sales are equal flats, sold thirty at a time at one list price."""
    units = _times(table.sample(max(len(table) // 90, 1), random_state=random), True, 1.15)
    return pd.concat([table, *[units] * 30], ignore_index=True)


def weekday_districts(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    """Each district's deeds are registered on its own day of the week."""
    days = pd.factorize(table["district"])[0] % 5 - table["sold"].dt.day_of_week + 7
    return table.assign(sold=table["sold"] + pd.to_timedelta(days, "D"))


def plots_beside_flats(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    land = _some(table, random)
    table = _times(table, land, random.uniform(0.15, 1) * random.lognormal(0, 0.4, len(table)))
    area, kind = table["area"] * np.where(land, 11, 1), np.where(land, "land", "flat")
    return table.assign(area=area, rooms=table["rooms"].mask(land), kind=kind)


def shops_then_homes(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    shop = random.random(len(table)) < np.where(_years(table) < _years(table).median(), 0.95, 0.1)
    table = _times(table, shop, random.uniform(2, 5))
    return table.assign(area=table["area"] * (1 + shop), kind=np.where(shop, "shop", "home"))


def shared_ownership(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    shared = _some(table, random, 0.25)
    return _times(table, shared, random.uniform(0.35, 0.7)).assign(sale_type=shared)


def inflation_and_a_gap(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    is_late = _years(table) > _years(table).median()
    table = table.assign(sold=table["sold"] + pd.to_timedelta(730 * is_late, "D"))
    return _times(table, True, np.exp(random.uniform(0.2, 0.7) * _years(table)))


def devaluation(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    return _times(table, _years(table) > _years(table).median(), random.uniform(1.5, 4))


def crash(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    """Prices fall by up to a half within a year."""
    fallen = (_years(table) - _years(table).median()).clip(0, 1)
    return _times(table, True, random.uniform(0.5, 0.7) ** fallen)


def flat_market(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    """Whatever moves the mean price is then the mix of homes."""
    return _times(table, True, np.exp(-table["market"]))


def pasted_twice(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    return pd.concat([table, table], ignore_index=True)


def round_prices_by_month(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    prices = table["price"].map("{:.2g}".format).astype(float)
    return table.assign(price=prices, sold=table["sold"].dt.to_period("M").dt.start_time)


ODDITIES = [
    *(cheap_district, run_down_district, late_district, launches, identical_units),
    *(weekday_districts, plots_beside_flats, shops_then_homes, shared_ownership),
    *(inflation_and_a_gap, devaluation, crash, flat_market, pasted_twice, round_prices_by_month),
]
