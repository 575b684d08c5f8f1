"""The simulated markets that the benchmarks score methods on."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

import hpi_teach as hpi
from hpi_teach.judging.simulation import SimulatedMarket
from hpi_teach.judging.truth import true_index

SEATTLE = hpi.datasets.SEATTLE_FEATURES
AMES = hpi.Features(
    numeric=["Year_Built", "Total_Bsmt_SF"],
    log=["Gr_Liv_Area", "Lot_Area"],
    ordinal=["Overall_Cond", "Garage_Cars", "Full_Bath"],
    categorical=["Neighborhood", "Bldg_Type"],
    location=["Latitude", "Longitude"],
)
TOWN = hpi.Features(numeric=["built"], log=["size"], ordinal=["rooms"], categorical=["zip", "kind"])


@cache
def ames() -> hpi.Sales:
    homes = hpi.datasets.ames()
    sold = pd.to_datetime({"year": homes["Year_Sold"], "month": homes["Mo_Sold"], "day": 15})
    return hpi.Sales(homes.assign(sold=sold), "sold", "Sale_Price")


def invented_town(seed: int, size: int = 20_000, differences: float = 0) -> SimulatedMarket:
    """Nothing like Seattle: 150 postcodes, features that interact, and 2% of prices far off."""
    random = np.random.default_rng(seed)
    code, kind = random.zipf(1.3, size) % 150, random.integers(3, size=size)
    area, built = random.lognormal(4.5, 0.45, size), random.integers(1880, 2010, size)
    rooms = (area / 25 + random.normal(0, 0.8, size)).round().clip(1, 12)
    value = 12 + random.normal(0, 0.3, 150)[code] + (0.5 + 0.25 * kind) * (np.log(area) - 4.5)
    value += 0.3 * np.abs(built - 1960) / 50 * (kind > 0) + 0.15 * (rooms >= 4)
    value += 0.25 * random.normal(size=size) + (random.random(size) < 0.02) * random.normal(
        -1, 1, size
    )
    sold = pd.Timestamp("2000-01-01") + pd.to_timedelta(random.integers(60, size=size), "D")
    columns = {"zip": code, "kind": kind, "size": area, "built": built, "rooms": rooms}
    homes = hpi.Sales(pd.DataFrame(columns).assign(sold=sold, price=np.exp(value)), "sold", "price")
    market = {"years": 10, "wander": 0.015, "differences": differences, "by": "zip"}
    return hpi.simulate_market(
        size, 0.02, 0.15, 0.01, seed=seed, homes=homes, features=TOWN, **market
    )


def in_ames(seed: int) -> SimulatedMarket:
    return hpi.simulate_market(2_930, seed=seed, years=5, homes=ames(), features=AMES)


def by_areas(seed: int) -> SimulatedMarket:
    """Without a location, the district that takes off is made of whole areas."""
    homes, features = hpi.datasets.seattle_sales(), replace(SEATTLE, location=())
    return hpi.simulate_market(seed=seed, differences=1, homes=homes, features=features)


def tangled(seed: int) -> SimulatedMarket:
    """Three movements: a hill on the map, a swing of small homes, and old homes of a low grade."""
    (homes, truth), time = _without_market(43_313, seed), np.arange(84) / 84
    place = homes[["latitude", "longitude"]].to_numpy() * [111, 75]  # in kilometres
    squares = np.sum((place - np.random.default_rng(seed).choice(place)) ** 2, axis=1)
    size, old = np.log(homes["tot_sf"]), (homes["age"] > 60) & (homes["bldg_grade"] <= 7)
    exposures = np.column_stack([np.exp(-squares / 18), -size / size.std(), old])
    exposures -= exposures.mean(axis=0)
    movements = np.column_stack(
        [0.35 * (2 * time - 0.8).clip(0, 1), 0.05 * np.sin(7 * time), 0.12 * time]
    )
    return _planted(homes, truth, exposures, movements)


def estates(seed: int) -> SimulatedMarket:
    """A quarter of the sales are identical units, sold thirty at a time at nearly one price."""
    homes, truth = _without_market(15_170, seed)
    units = homes.iloc[np.arange(170).repeat(30)]
    own = np.random.default_rng(seed).lognormal(0, 0.02, len(units))
    homes = pd.concat([homes[170:], units.assign(sale_price=units["sale_price"] * own)])
    return _planted(
        homes.reset_index(drop=True), truth, np.empty((len(homes), 0)), np.empty((84, 0))
    )


def healing_fall(seed: int) -> SimulatedMarket:
    """The largest area falls by 15% in one month, and is back within a year."""
    homes, truth = _without_market(43_313, seed)
    struck, since = (homes["area"] == 6).to_numpy(), np.arange(84) - 30 - 7 * seed % 30
    fall = np.log(0.85) * (since >= 0) * (1 - since / 12).clip(0)
    return _planted(homes, truth, struck, fall, {"6": struck})


def built_later(seed: int) -> SimulatedMarket:
    """A quarter of the homes are in a district that opens after four years, and gains fast."""
    homes, truth = _without_market(20_000, seed)
    is_new, opens = homes["area"].isin([6, 15, 77, 82]).to_numpy(), pd.Timestamp("2014-01-01")
    late = opens + (homes["sale_date"] - pd.Timestamp("2010-01-01")) * 3 / 7
    homes = homes.assign(sale_date=late.dt.floor("D").where(is_new, homes["sale_date"]))
    gain = 0.05 * (np.arange(84) - 48).clip(0) / 12
    sales, planted = _planted(homes.assign(first_period=48 * is_new), truth, is_new, gain)
    # In a chained index the district counts by its share of the sales since it opened.
    share = is_new[homes["sale_date"] >= opens].mean()
    return SimulatedMarket(sales, replace(planted, log_path=truth.log_path + share * gain))


def _without_market(size: int, seed: int) -> tuple[pd.DataFrame, hpi.PriceIndex]:
    """Seattle's homes on new dates, with no market in their prices, and a path to give them."""
    flat = hpi.simulate_market(size, trend=0, cycle=0, season=0, roughness=0, seed=seed)
    return flat.sales.table, hpi.simulate_market(size, seed=seed).truth


def _planted(
    homes: pd.DataFrame,
    common: hpi.PriceIndex,
    exposures: np.ndarray,
    movements: np.ndarray,
    markets: dict[str, np.ndarray] | None = None,
) -> SimulatedMarket:
    """Give each home the common path, plus its exposures times the movements."""
    exposures = np.column_stack([np.ones(len(homes)), exposures])
    movements = np.column_stack([common.log_path, movements])
    dated = hpi.Sales(homes, "sale_date", "sale_price", screen=False)
    prices = homes["sale_price"] * np.exp(np.sum(exposures * movements[dated.period_codes], 1))
    sales = hpi.Sales(homes.assign(sale_price=prices), "sale_date", "sale_price", screen=False)
    return SimulatedMarket(sales, true_index(sales, exposures, movements, "area", markets or {}))


def scored_markets(truth: hpi.PriceIndex) -> dict[str, hpi.PriceIndex]:
    """The whole market's truth or, with local trends, that of each area with 100 sales or more."""
    return {name: part for name, part in parts_of(truth).items() if part.counts.sum() >= 100}


def parts_of(index: hpi.PriceIndex) -> dict[str, hpi.PriceIndex]:
    """The local markets if there are any, and else the whole."""
    return dict(index.local) or {"all": index}


Maker = Callable[..., SimulatedMarket]
simulate = hpi.simulate_market

# Each entry: what makes the market from a seed, the features, and the column of local markets.
AGAINST_HPIPY: dict[str, tuple[Maker, hpi.Features, str | None]] = {
    "boom and bust": (simulate, SEATTLE, None),
    "sudden shock": (partial(simulate, cycle=0, shock=-0.12), SEATTLE, None),
    "thin": (partial(simulate, size=3_000), SEATTLE, None),
    "local trends": (partial(simulate, local_trends=0.015), SEATTLE, "area"),
}
OTHERS: dict[str, tuple[Maker, hpi.Features, str | None]] = {
    "random walk on top": (partial(simulate, size=20_000, wander=0.02), SEATTLE, None),
    "thin, with a shock": (partial(simulate, size=3_000, shock=-0.12), SEATTLE, None),
    "late turn": (partial(simulate, size=8_000, late_turn=-0.025), SEATTLE, None),
    "300 sales": (partial(simulate, size=300), SEATTLE, None),
    "weekly": (partial(simulate, size=20_000, freq="week"), SEATTLE, None),
    "no features, steady mix": (partial(simulate, size=10_000, mix_drift=0), hpi.Features(), None),
    "twice the noise": (partial(simulate, size=10_000, noise=2), SEATTLE, None),
    "local fall": (partial(simulate, local_event=-0.15), SEATTLE, "area"),
    "district of whole areas": (by_areas, SEATTLE, None),
    "Ames": (in_ames, AMES, None),
    "invented town": (invented_town, TOWN, None),
}
FOR_HOMES: dict[str, tuple[Maker, hpi.Features, str | None]] = {
    "round district": (partial(simulate, differences=1), SEATTLE, None),
    "round district, thin": (partial(simulate, size=8_000, differences=1), SEATTLE, None),
    "three movements": (tangled, SEATTLE, None),
    "town with a district": (partial(invented_town, differences=1), TOWN, None),
    "estates": (estates, SEATTLE, None),
    "healing fall": (healing_fall, SEATTLE, "area"),
    "built later": (built_later, SEATTLE, None),
}
MARKETS = FOR_HOMES | AGAINST_HPIPY | OTHERS
