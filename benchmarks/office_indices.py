"""Error and interval coverage of the classical indices on simulated markets.

Usage: python benchmarks/office_indices.py [SEEDS]
"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd

import hpi_teach as hpi

METHODS = {
    "hedonic": hpi.hedonic_index,
    "rolling": hpi.rolling_index,
    "Fisher": hpi.imputation_index,
    "chained Fisher": partial(hpi.imputation_index, chained=True),
    "stratified": lambda sales, _: hpi.stratified_index(sales, ["area", "bldg_grade"]),
}
MARKETS = {
    "10,000 sales, quarters": {"size": 10_000, "freq": "quarter"},
    "3,000 sales, quarters": {"size": 3000, "freq": "quarter"},
    "10,000 sales, quarters, no drift of mix": {"size": 10_000, "freq": "quarter", "mix_drift": 0},
    "10,000 sales, quarters, homes differ": {"size": 10_000, "freq": "quarter", "differences": 1},
}


def covered(found: pd.DataFrame, true: pd.Series) -> float:
    """The share of the intervals that hold the true value."""
    found = found[found["lower"] < found["upper"]]
    return 100 * true[found.index].between(found["lower"], found["upper"]).mean()


def main(seeds: int) -> None:
    rows = []
    for market, settings in MARKETS.items():
        for seed in range(seeds):
            sales, truth = hpi.simulate_market(seed=seed, **settings)
            for name, method in METHODS.items():
                start = time.process_time()
                index = method(sales, hpi.datasets.SEATTLE_FEATURES)
                seconds = time.process_time() - start
                levels = covered(index.to_frame(), truth.rebase(index.base).values)
                changes = covered(index.change("year"), truth.change("year")["change"])
                error = hpi.error_against(index, truth)
                rows.append((market, name, error, levels, changes, seconds))
    columns = ["market", "method", "error %", "levels covered %", "changes covered %", "CPU s"]
    table = pd.DataFrame(rows, columns=columns).groupby(columns[:2], sort=False).mean()
    print(np.round(table, 2).to_string())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
