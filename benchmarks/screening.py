"""What screening costs honest registers, and what it catches in spoiled ones.

Usage: python benchmarks/screening.py [--seeds 12] [--first-seed 7000] [--real FOLDER]

FOLDER holds singapore_resales, milwaukee_homes and daegu_flats, each as .csv.gz. To score another
version, put its checkout on PYTHONPATH. In simulated registers, no column has a telling name.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import print_table
from odd_markets import ODDITIES, register

import hpi_teach as hpi
from hpi_teach.data.choosing.suggestions import suggest_features

HARMS = ["refused", "lost a feature", "doubted one", "lost sales", "moved over 1%"]
# Each gives the column from the register, and a noise of 8% to 25%.
FOLLOWERS: dict[str, Callable[[pd.DataFrame, np.ndarray], pd.Series]] = {
    "fee": lambda t, noise: (300 + 0.02 * t["price"] * noise).round(),
    "loan": lambda t, noise: (0.7 * t["price"] * noise * (t.index % 4 > 0)).round(-2),
    "valuation": lambda t, noise: (t["value"] * noise).round(-3),
    "tax": lambda t, noise: (0.01 * t["value"] * noise).round(),
    "capped tax": lambda t, noise: (0.01 * t["value"] * noise / np.exp(t["market"] / 2)).round(),
    "price per area": lambda t, noise: (t["price"] / t["area"]).round(),
}


def unnamed(table: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """The date and the price, and these columns as x0, x1 and so on."""
    names = {name: f"x{n}" for n, name in enumerate(columns)}
    return table[["sold", "price", *names]].rename(columns=names)


def hedonic(table: pd.DataFrame, features: list[str] | None = None) -> pd.Series:
    """The yearly index: screened with chosen features, or else unscreened with those given."""
    sales = hpi.Sales(table, "sold", "price", freq=_freq(table), screen=features is None)
    features = suggest_features(sales) if features is None else features
    return hpi.hedonic_index(sales, features, estimator="ols").values


def _freq(table: pd.DataFrame) -> str:
    return "year" if table["sold"].dt.year.nunique() > 1 else "quarter"


def harms(table: pd.DataFrame) -> list[bool]:
    """The `HARMS` done to an honest register, all of whose columns describe the home."""
    features = [name for name in table.columns[2:] if table[name].nunique(dropna=False) > 1]
    try:
        sales = hpi.Sales(table, "sold", "price", freq=_freq(table))
    except hpi.InputError:
        return [True, False, False, False, False]
    lost = set(features) - set(suggest_features(sales))
    gone = not sales.set_aside["reason"].str.startswith("copy").all()  # a copy is no sale
    moved = (lost or gone) and (hedonic(table) / hedonic(table, features) - 1).abs().max() > 0.01
    return [False, bool(lost), bool(sales.doubts), gone, bool(moved)]


def odd_registers(seeds: range) -> Iterator[pd.DataFrame]:
    for number, oddity in enumerate(ODDITIES):
        for seed in seeds:
            random = np.random.default_rng([seed, number])
            table = oddity(register(random.choice([300, 1_000, 2_500]), random), random)
            absent = [name for name in ("rooms", "lot") if random.random() < 0.3]
            yield unnamed(table, table.columns.drop(["sold", "price", "value", "market", *absent]))


def real_registers(folder: Path | None) -> Iterator[tuple[pd.DataFrame, str, str]]:
    """Each register with its describing columns, and those that hold its districts and types."""

    def tidy(table: pd.DataFrame, sold: pd.Series, price: str, others: str) -> pd.DataFrame:
        homes = table.drop(columns=[price, *others.split()])
        return pd.DataFrame({"sold": pd.to_datetime(sold), "price": table[price], **homes})

    table = hpi.datasets.seattle()
    yield (
        tidy(table, table["sale_date"], "sale_price", "sale_date pinx sale_id"),
        "area",
        "use_type",
    )
    if folder:
        table = pd.read_csv(folder / "singapore_resales.csv.gz")
        others = "month remaining_lease block"
        yield tidy(table, table["month"], "resale_price", others), "town", "flat_type"
        table = pd.read_csv(folder / "milwaukee_homes.csv.gz")
        yield tidy(table, table["Sale_date"], "Sale_price", "Sale_date home"), "District", "Style"
        table = pd.read_csv(folder / "daegu_flats.csv.gz")
        sold = table["YrSold"].astype(str) + "-" + table["MonthSold"].astype(str)
        yield tidy(table, sold, "SalePrice", "YrSold MonthSold"), "SubwayStation", "HallwayType"


def real_subsets(folder: Path | None, seeds: range) -> Iterator[pd.DataFrame]:
    """Pairs of districts, single years and single types of home, of 300 sales or more."""
    for table, district, kind in real_registers(folder):
        random = np.random.default_rng(seeds[0])
        pairs = [random.choice(table[district].unique(), 2, replace=False) for _ in seeds]
        parts = [table[table[district].isin(pair)] for pair in pairs]
        for key in (table["sold"].dt.year, kind):
            groups = [part for _, part in table.groupby(key, observed=True) if len(part) >= 300]
            parts += [groups[at] for at in random.permutation(len(groups))[: len(seeds) // 3]]
        yield from (part for part in parts if len(part) >= 300)


def follower_is_left_out(seed: int, size: int, kinds: list[str]) -> bool:
    """Whether it is not chosen, or is too harmless to move the index by 1% (root mean square)."""
    random = np.random.default_rng([seed, size])
    table, kind = register(size, random), kinds[seed % len(kinds)]
    noise = random.lognormal(0, random.uniform(0.08, 0.25), size)
    table["follower"] = FOLLOWERS[kind](table, noise)
    names = ["rooms", "district", "lot", "age", *["area"] * (kind != "price per area")]
    table = unnamed(table, ["follower", *(name for name in names if random.random() < 0.7)])
    return np.log(hedonic(table) / hedonic(table, [*table.columns[3:]])).std() < 0.01


def spoiled_rows_do_not_count(seed: int, size: int, spoil: str) -> bool:
    """In the last year, a fifth of the sales are spoiled. Does that move the index under 2%?"""
    random = np.random.default_rng([seed, size])
    table = register(size, random).assign(mark=False)
    last = table.index[table["sold"].dt.year == table["sold"].dt.year.max()]
    rows = last[: len(last) // 10 * 2]
    if spoil == "deals":
        deals = table.loc[rows].groupby(np.arange(len(rows)) // random.choice([2, 2, 6, 30]))
        table.loc[rows, "price"] = (0.95 * deals["price"].transform("sum")).round(-2)
        table.loc[rows, "sold"] = deals["sold"].transform("first")
    else:
        rows = rows.union(table.index[::20])
        table.loc[rows, "price"] *= random.uniform(
            *random.choice([[0.1, 0.9], [0.6, 0.6]]), len(rows)
        )
        table.loc[rows, "mark"] = True
    names = ["area", "rooms", "district"] if spoil != "deals" or seed % 2 else []
    table = unnamed(table, ["mark", *names])
    clean = hedonic(table.drop(rows), [*table.columns[3:]])
    return abs(hedonic(table).iloc[-1] / clean.iloc[-1] - 1) < 0.02


def fixed_valuation_is_kept(seed: int, size: int, what: None) -> bool:
    """A valuation of one date describes the home."""
    random = np.random.default_rng([seed, size])
    table = register(size, random)
    table["value"] *= np.exp(random.normal(0, 0.1, size) - table["market"])
    return not harms(unnamed(table, ["value", "area", "district"]))[1]


def catches(seeds: range) -> Iterator[list[object]]:
    money, rate = [*FOLLOWERS][:-1], [*FOLLOWERS][-1:]
    for name, is_caught, what in [
        ("A fee, loan, valuation or tax", follower_is_left_out, money),
        ("A price per area, with no area", follower_is_left_out, rate),
        ("Bulk deals", spoiled_rows_do_not_count, "deals"),
        ("Sales marked as not at market price", spoiled_rows_do_not_count, "marks"),
        ("A valuation of one date, which is fair", fixed_valuation_is_kept, None),
    ]:
        every = range(seeds[0], seeds[0] + 4 * len(seeds))
        right = {300: 0, 1_500: 0}
        for seed, size in product(every, right):
            with suppress(hpi.InputError):  # a file that is refused is not right
                right[size] += is_caught(seed, size, what)
        yield [name, len(every), *right.values()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=12)
    parser.add_argument("--first-seed", type=int, default=7000, help="the tuning used lower ones")
    parser.add_argument("--real", type=Path)
    count, first, real = vars(parser.parse_args()).values()
    seeds = range(first, first + count)
    honest = {"Odd markets": odd_registers(seeds), "Real subsets": real_subsets(real, seeds)}
    found = ((name, [*map(harms, tables)]) for name, tables in honest.items())
    print_table(["honest", "files", *HARMS], ([n, len(it), *np.sum(it, 0)] for n, it in found))
    print_table(["with", "files", "right at 300 sales", "at 1,500"], catches(seeds))
