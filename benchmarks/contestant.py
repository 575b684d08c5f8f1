"""Make one index with hpi_teach or hpipy, in a new process. against_hpipy.py calls this.

Arguments: the package, the method, and a folder with sales.csv and features.json. The result
goes to result.json there. The clock runs from the DataFrame to the index, with imports done.
"""

import json
import string
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

Levels = dict[str, pd.Series]  # the index of each market
Method = Callable[[pd.DataFrame], Levels]
PLAIN = ["tot_sf", "beds", "baths"]  # for the hedonic index


def ours(method: str, kinds: dict[str, list[str]]) -> Method:
    import statsmodels.regression.linear_model  # noqa: F401

    import hpi_teach as hpi
    from hpi_teach import Features, Sales, TwoBranchNetwork, hedonic_index, repeat_sales_index

    if method in ("network", "local"):
        import hpi_teach.network.fitting.training
        import hpi_teach.network.readings

    def run(table: pd.DataFrame) -> Levels:
        sales = Sales(table, "sale_date", "sale_price", "pinx", "sale_id")
        if method == "hedonic":
            return {"all": hedonic_index(sales, hpi.Features(numeric=PLAIN)).values}
        if method == "repeat-sales":
            return {"all": repeat_sales_index(sales).values}
        network = TwoBranchNetwork(Features(**kinds), by="area" if method == "local" else None)
        index = network.fit(sales, progress=False).residual_index()
        return {name: part.values for name, part in (index.local or {"all": index}).items()}

    return run


def theirs(method: str, kinds: dict[str, list[str]]) -> Method:
    from hpipy.price_index import HedonicIndex, RepeatTransactionIndex

    if method in ("network", "local"):
        from hpipy.extensions import NeuralNetworkIndex

    roles = {"prop_id": "pinx", "trans_id": "sale_id", "price": "sale_price", "date": "sale_date"}
    roles |= {"periodicity": "M"}
    neural = {
        "dep_var": "price",
        "ind_var": [name for names in kinds.values() for name in names],
        "feature_dict": {
            "numerics": kinds["numeric"] + kinds["location"],
            "log_numerics": kinds["log"],
            "ordinals": kinds["ordinal"],
            "categoricals": [*kinds["categorical"], "sale_date"],
            "hpi": ["sale_date", "area"] if method == "local" else ["sale_date"],
        },
    }

    def run(table: pd.DataFrame) -> Levels:
        if method == "hedonic":
            index = HedonicIndex.create_index(table, dep_var="price", ind_var=PLAIN, **roles)
        elif method == "repeat-sales":
            index = RepeatTransactionIndex.create_index(
                table, estimator="base", log_dep=True, **roles
            )
        elif method == "network":
            index = NeuralNetworkIndex.create_index(table, estimator="residual", **roles, **neural)
        else:
            return run_local(table)
        return {"all": index.value}

    def run_local(table: pd.DataFrame) -> Levels:
        # hpipy keeps only the first letter of a market's name.
        letters = dict(zip(table["area"].unique(), string.ascii_letters, strict=False))
        table = table.assign(area=table["area"].map(letters))
        sales = NeuralNetworkIndex._create_transactions(table, **roles)
        found = NeuralNetworkIndex.get_model()(sales).fit(date="sale_date", **neural).coefficients
        return {
            str(area): np.exp(found.loc[found["area"] == letter, "coefficient"])
            for area, letter in letters.items()
        }

    return run


def main(package: str, method: str, folder: Path) -> None:
    kinds = json.loads((folder / "features.json").read_text())
    run = {"hpi_teach": ours, "hpipy": theirs}[package](method, kinds)
    texts = dict.fromkeys(["pinx", "sale_id", "area"], str)
    table = pd.read_csv(folder / "sales.csv", dtype=texts, parse_dates=["sale_date"])
    before, start = psutil.Process().memory_info().rss, time.process_time()
    levels = run(table)
    result = {
        "cpu_seconds": time.process_time() - start,
        "gb_before": before / 1e9,
        "levels": {market: list(map(float, values)) for market, values in levels.items()},
    }
    (folder / "result.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
