"""What screening lets through, and what it costs the honest, on simulated registers.

Usage: python benchmarks/screening.py [--registers 100] [--first-seed 2000]

Each register draws its homes (Seattle's, Ames's or invented ones), its other columns, its market
and the drift of its mix from its seed. No column has a telling name.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
import pandas as pd
from measuring import print_table

import hpi_teach as hpi
from hpi_teach.data.choosing.suggestions import suggest_features

SIZES = 100, 300, 1_500
MATERIAL = 2  # percent, root mean square
# Each gives the column from the register, and a noise of 8% to 25%.
FOLLOWERS: dict[str, Callable[[pd.DataFrame, np.ndarray], pd.Series]] = {
    "fee": lambda t, noise: (300 + 0.02 * t["price"] * noise).round(),
    "loan": lambda t, noise: (0.7 * t["price"] * noise * (t.index % 4 > 0)).round(-2),
    "valuation": lambda t, noise: (t["value"] * noise).round(-3),
    "tax": lambda t, noise: (0.01 * t["value"] * noise).round(),
    "capped tax": lambda t, noise: (0.01 * t["value"] * noise / np.exp(t["market"] / 2)).round(),
    "price per area": lambda t, noise: (t["price"] / t["area"]).round(),
}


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


def invented_homes(size: int, random: np.random.Generator) -> pd.DataFrame:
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


def register(size: int, random: np.random.Generator) -> pd.DataFrame:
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


def sales_of(table: pd.DataFrame, columns: list[str]) -> hpi.Sales:
    """The columns are called x0, x1 and so on."""
    unnamed = table[columns].set_axis([f"x{n}" for n in range(len(columns))], axis=1)
    return hpi.Sales(unnamed.join(table[["sold", "price"]]), "sold", "price", freq="year")


def fate(sales: hpi.Sales) -> str:
    """What becomes of the column x0."""
    chosen = suggest_features(sales)
    if "x0" not in chosen:
        return "refused" if "x0" in sales.followers else "left out"
    others = [name for name in chosen if name != "x0"]
    moved = hpi.error_against(hpi.hedonic_index(sales, chosen), hpi.hedonic_index(sales, others))
    if "x0" in sales.doubts:
        return "chosen, in doubt"
    return "chosen, moves the index" if moved > MATERIAL else "chosen, harmless"


def cases(size: int, seed: int) -> Iterator[tuple[str, pd.DataFrame, list[str]]]:
    """Each kind of column, a register that has it, and its columns, of which that is the first."""
    random = np.random.default_rng([seed, size])
    table = register(size, random)
    others = [name for name in ("rooms", "district", "lot", "age") if random.random() < 0.7]
    noise = random.lognormal(0, random.uniform(0.08, 0.25), size)
    table = table.assign(**{name: make(table, noise) for name, make in FOLLOWERS.items()})
    money = [*FOLLOWERS][seed % 5]
    yield "fee, loan, valuation or tax", table, [money, *others, *["area"] * (seed % 3 > 0)]
    yield "price per area, with no area", table, ["price per area", *others]
    yield "the true floor area", table, ["area", *others]


def columns(seeds: range) -> Iterator[list[object]]:
    for size in SIZES:
        fates: dict[str, list[str]] = {}
        for seed in seeds:
            for kind, table, names in cases(size, seed):
                fates.setdefault(kind, []).append(fate(sales_of(table, names)))
        yield from ([kind, size, *map(found.count, FATES)] for kind, found in fates.items())


def deals(seeds: range) -> Iterator[list[object]]:
    """In the last year, a fifth of the homes sell in twos, for 95% of what both are worth."""
    for names in ([], ["area", "rooms", "district"]):
        for size in SIZES[1:]:
            scores = []
            for seed in seeds:
                table = register(size, np.random.default_rng([seed, size]))
                clean = sales_of(table, names)
                last = table.index[table["sold"].dt.year == table["sold"].dt.year.max()]
                rows = last[: len(last) // 10 * 2]
                twos = table.loc[rows].groupby(np.arange(len(rows)) // 2)
                table.loc[rows, "price"] = (0.95 * twos["price"].transform("sum")).round(-2)
                table.loc[rows, "sold"] = twos["sold"].transform("first")
                sales = sales_of(table, names)
                gone, rest = sales.set_aside["row"].isin(rows), sales_of(table.drop(rows), names)
                found, right = (hpi.hedonic_index(it, suggest_features(it)) for it in (sales, rest))
                gap = abs(found.values.iloc[-1] / right.values.iloc[-1] - 1)
                lost = (~gone).sum() / size, len(clean.set_aside) / size
                scores.append([gone.sum() / len(rows), gap, *lost])
            yield [len(names), size, *(100 * np.mean(scores, axis=0))]


FATES = ["refused", "left out", "chosen, in doubt", "chosen, harmless", "chosen, moves the index"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--registers", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=2000, help="the tuning used lower ones")
    count, first = vars(parser.parse_args()).values()
    print_table(["column", "sales", *FATES], columns(range(first, first + count)))
    header = "features|sales|deals found %|last year off by %|honest lost %|lost if no deals %"
    print_table(header.split("|"), deals(range(first, first + count // 4)))
