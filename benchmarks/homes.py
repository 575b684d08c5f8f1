"""Each home's own index and price, beside gradient boosting, and what each step of the fit adds.

Run: python benchmarks/homes.py [paths] [prices] [resales] [steps] [RESALES.csv]

RESALES.csv is Singapore's register of resale flat prices, from data.gov.sg, for two more rows.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from markets import AMES, SEATTLE, WITH_HOMES, ames
from measuring import print_table
from sklearn.ensemble import HistGradientBoostingRegressor

import hpi_teach as hpi
from hpi_teach.indices.pairs import pair_rows
from hpi_teach.network.fitting import bends, crossing, ensemble, smoothing
from hpi_teach.network.settings import SIGMOIDS
from hpi_teach.stats import low_rank
from hpi_teach.stats.smoother import Path

SEEDS = (0, 1, 2)  # the defaults were chosen on seeds from 100 up
SINGAPORE = hpi.Features(
    numeric=["lease_commence_date"],
    log=["floor_area_sqm"],
    categorical=["town", "flat_type", "street_name", "storey_range", "flat_model"],
)


def fit(sales: hpi.Sales, features: hpi.Features, **settings: object) -> hpi.TwoBranchNetwork:
    return hpi.TwoBranchNetwork(features, **settings).fit(sales, progress=False)


def boosting(sales: hpi.Sales, features: hpi.Features, **settings: float) -> Callable:
    """Gradient boosting with the period as a feature. A level becomes its mean log price."""
    prices = pd.Series(sales.log_prices, sales.table.index)
    means = {
        name: prices.groupby(sales.table[name].astype(str)).mean() for name in features.categorical
    }

    def columns(homes: pd.DataFrame, periods: np.ndarray) -> np.ndarray:
        levels = {name: homes[name].astype(str).map(mean) for name, mean in means.items()}
        table = homes[features.columns].assign(**levels, period=periods)
        return table.apply(lambda c: c.cat.codes if c.dtype == "category" else c).to_numpy(float)

    model = HistGradientBoostingRegressor(random_state=0, **settings)
    model.fit(columns(sales.table, sales.period_codes), sales.log_prices)
    return lambda homes, periods: model.predict(columns(homes, periods))


def well_set(sales: hpi.Sales) -> dict[str, float]:
    """Far more trees and leaves than scikit-learn's defaults, growing with the sales."""
    leaves, rate = (
        (12, 0.05) if len(sales) < 5_000 else (63, 0.05) if len(sales) < 1e5 else (127, 0.15)
    )
    settings = {"max_iter": 500, "max_leaf_nodes": leaves, "learning_rate": rate}
    return settings | {"max_features": 0.5, "min_samples_leaf": 10, "early_stopping": False}


def path_error(log_paths: np.ndarray, true_paths: np.ndarray) -> float:
    """The mean over homes of `error_against`."""
    return 100 * (log_paths - true_paths).std(axis=1).mean()


def paths() -> Iterator[list[object]]:
    for name, (make, features) in WITH_HOMES.items():
        scores = []
        for seed in range(8):
            sales, truth = make(seed=seed)
            homes, size = sales.table.head(300), len(sales.periods)
            true, network = truth.home_indices(homes), fit(sales, features)
            redated = homes.loc[homes.index.repeat(size)], np.tile(np.arange(size), len(homes))
            found = [
                np.log(network.home_indices(homes).to_numpy()),
                boosting(sales, features, max_iter=300)(*redated).reshape(-1, size),
                network.residual_index().log_path,
            ]
            indices = {row: network.attributional_index(homes[row : row + 1]) for row in range(10)}
            held = [true.loc[row].between(i.lower, i.upper)[1:] for row, i in indices.items()]
            scores.append([*(path_error(f, np.log(true.to_numpy())) for f in found), np.mean(held)])
        ours, theirs, common, coverage = np.mean(scores, axis=0)
        yield [name, f"{len(sales):,}", ours, theirs, common, ours / theirs, f"{coverage:.0%}"]


def held_out(sales: hpi.Sales, features: hpi.Features, seed: int) -> tuple[hpi.Sales, np.ndarray]:
    """Four fifths of the sales, and a mask of the others whose levels occur among those."""
    left_out = np.random.default_rng(seed).random(len(sales)) < 0.2
    rest = sales.subset(~left_out)
    for name in features.categorical:
        left_out &= sales.table[name].isin(rest.table[name]).to_numpy()
    return rest, left_out


def price_error(log_values: np.ndarray, log_prices: np.ndarray) -> float:
    return 100 * np.median(np.abs(np.expm1(log_values - log_prices)))


def prices() -> Iterator[list[object]]:
    towns = {"Seattle": (hpi.datasets.seattle_sales(), SEATTLE, 3), "Ames": (ames(), AMES, 10)}
    for path in (word for word in sys.argv[1:] if word not in TABLES):
        flats = hpi.read_sales(path, date="month")
        labels = [name for name in SINGAPORE.categorical if name != "street_name"]
        towns["Singapore"] = flats, SINGAPORE, 2
        towns["Singapore, without streets"] = flats, replace(SINGAPORE, categorical=labels), 2
    for name, (sales, features, splits) in towns.items():
        scores = []
        for seed in range(splits):
            rest, test = held_out(sales, features, seed)
            homes, periods = sales.table[test], sales.period_codes[test]
            values = fit(rest, features).value(homes)
            found = [
                np.log(values["price"]),
                boosting(rest, features, **well_set(rest))(homes, periods),
                boosting(rest, features)(homes, periods),
            ]
            held = homes[sales.price].between(values["lower"], values["upper"]).mean()
            scores.append([*(price_error(f, sales.log_prices[test]) for f in found), held])
        ours, theirs, default, coverage = np.mean(scores, axis=0)
        yield [name, splits, ours, theirs, default, ours / theirs, f"{coverage:.0%}"]


def resales() -> Iterator[list[object]]:
    """Seattle's pairs a year or more apart, from networks that saw neither sale of the home."""
    sales = hpi.datasets.seattle_sales()
    first, second = pair_rows(sales, min_gap=12)
    bought, sold, folds = (
        sales.period_codes[first],
        sales.period_codes[second],
        sales.home_codes % 5,
    )
    own, common = np.empty((2, len(first)))
    for fold in range(5):
        network = fit(sales.subset(folds != fold), SEATTLE)
        pairs = np.flatnonzero(folds[first] == fold)
        homes = np.log(network.home_indices(sales.table.iloc[first[pairs]]).to_numpy())
        rows, level = np.arange(len(pairs)), network.residual_index().log_path
        own[pairs] = homes[rows, sold[pairs]] - homes[rows, bought[pairs]]
        common[pairs] = level[sold[pairs]] - level[bought[pairs]]
    change = sales.log_prices[second] - sales.log_prices[first]
    yield [f"{len(first):,}", price_error(own, change), price_error(common, change)]


def unsmoothed(measured: np.ndarray, noise: np.ndarray, *_: object) -> Path:
    return Path(pd.Series(measured).interpolate().to_numpy(), noise)


def steps() -> Iterator[list[object]]:
    """Each row adds one step. The later ones are switched off by patching the package."""
    no_smoother = [
        partial(patch.object, smoothing, "smooth_path", unsmoothed),
        partial(
            patch.object, smoothing, "_smooth_movement", lambda *a: Path(a[3], np.diag(0 * a[3]))
        ),
    ]
    no_movements = [
        partial(patch.object, low_rank, "LEAST_EVIDENCE", np.inf),
        partial(patch.object, ensemble, "LEAST_T", np.inf),
    ]
    straight = bends.Bends(*np.zeros((3, 1, SIGMOIDS)))
    no_bends = [partial(patch.object, bends.Bends, "learn", lambda *_: straight)]
    no_comparables = [partial(patch.object, crossing, "LEAST_T", np.inf)]
    after_movements = no_bends + no_smoother + no_comparables
    linear = {"hidden_dims": ()}
    rows = {
        "linear start, with one path for all homes": (no_movements + after_movements, linear),
        "+ hidden layers": (no_movements + after_movements, {}),
        "+ movements": (after_movements, {}),
        "+ bends": (no_smoother + no_comparables, {}),
        "+ smoother": (no_comparables, {}),
        "+ comparables": ([], {}),
        "all but the hidden layers": ([], linear),
    }
    real = hpi.datasets.seattle_sales()
    for name, (patches, settings) in rows.items():
        scores = []
        with ExitStack() as stack:
            for make_patch in patches:
                stack.enter_context(make_patch())
            for seed in SEEDS:
                sales, truth = hpi.simulate_market(differences=1, seed=seed)
                network, homes = fit(sales, SEATTLE, **settings), sales.table.head(300)
                logs = (np.log(each.home_indices(homes).to_numpy()) for each in (network, truth))
                rest, test = held_out(real, SEATTLE, seed)
                values = fit(rest, SEATTLE, **settings).predict(real.table[test])
                market = hpi.error_against(network.residual_index(), truth)
                scores.append(
                    [market, path_error(*logs), price_error(values, real.log_prices[test])]
                )
        yield [name, *np.mean(scores, axis=0)]


TABLES = {
    "paths": ("market|sales|network|boosting|common index|÷ boosting|coverage", paths),
    "prices": ("sales|splits|network|boosting|boosting's defaults|÷ boosting|coverage", prices),
    "resales": ("pairs|own index|common index", resales),
    "steps": ("step|whole market|each home|price", steps),
}

if __name__ == "__main__":
    for wanted in [word for word in sys.argv[1:] if word in TABLES] or TABLES:
        header, make_rows = TABLES[wanted]
        print_table(header.split("|"), make_rows())
