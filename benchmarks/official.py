"""Every method's gap to Singapore's official Resale Price Index, and where it comes from.

Usage: python benchmarks/official.py RESALES.csv OFFICIAL.csv [--towns]

Both files are from data.gov.sg: "Resale flat prices based on registration date", from 2017 on, and
the Housing and Development Board's quarterly index. With --towns, each town is read alone
under the defaults, and compared with an index of flats within their blocks.
"""

import sys

import numpy as np
import pandas as pd

import hpi_teach as hpi
from hpi_teach.data.choosing.suggestions import suggest_features
from hpi_teach.judging.criteria import gaps_from

HOME = ["town", "flat_type", "street_name", "storey_range", "floor_area_sqm", "flat_model"]


def network(sales: hpi.Sales, features: list[str]) -> hpi.PriceIndex:
    return hpi.TwoBranchNetwork(features).fit(sales, progress=False).residual_index()


def towns(sales: hpi.Sales) -> pd.DataFrame:
    """The root mean square gap of each town's index, its largest, and that of its last value."""
    rows = {}
    for town, table in sales.table.groupby("town"):
        own = hpi.Sales(table, sales.date, sales.price, freq=sales.freq)
        blocks = own.with_column("building", own.table["block"] + own.table["street_name"])
        within = hpi.hedonic_index(blocks, ["building", "flat_type", *HOME[3:5]])
        for method in (network, hpi.hedonic_index):
            index = method(own, suggest_features(own)).rebase(within.base)
            gaps = 100 * np.log(index.values / within.values).dropna()
            rows[method.__name__, town] = np.sqrt(np.mean(gaps**2)), gaps.abs().max(), gaps.iloc[-1]
    return pd.DataFrame(rows, ["gap %", "largest %", "last %"]).T.sort_index()


def main(register: str, series: str, *options: str) -> None:
    sales = hpi.read_sales(register, date="month", freq="quarter")
    if "--towns" in options:
        print(towns(sales).round(2).to_string())
        return
    official = hpi.read_index(series).rebase(sales.periods[0])
    print(official.headline())
    methods = [network, hpi.hedonic_index, hpi.rolling_index, hpi.imputation_index]
    rows = {}
    for fixed in ("remaining_lease", "lease_commence_date"):
        for method in methods:
            index = method(sales, [*HOME, fixed])
            gaps = gaps_from(index, official).dropna()
            years = np.arange(len(gaps)) / 4
            line = np.polynomial.Polynomial.fit(years, gaps, 1).convert()
            rest = (gaps - line(years)).std(ddof=0)
            rows[fixed, method.__name__] = (
                index.values.iloc[-1],
                gaps.std(ddof=0),
                line.coef[1],
                rest,
            )
    table = pd.DataFrame(rows, ["last", "gap %", "drift % a year", "gap without drift %"]).T
    print(table.round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
