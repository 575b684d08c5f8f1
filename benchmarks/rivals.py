"""Rivals for each home's index. All get the network's features, and prices deflated alike.

A rival is fitted to prices less the smoothed hedonic index. It returns a function that gives the
log price of some homes in some periods. LightGBM and GPBoost must be installed separately.
"""

import time
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from sklearn.cluster import KMeans
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, SplineTransformer

import hpi_teach as hpi

Pricer = Callable[[pd.DataFrame, np.ndarray], np.ndarray]
COSINES = 12  # and twice as many where the features are few


def rival_prices(
    name: str,
    fingerprint: str,
    given: tuple[hpi.Sales, hpi.Features, str],
    homes: pd.DataFrame,
    periods: np.ndarray,
) -> tuple[np.ndarray, float]:
    """The log price of each home in each of its row of periods, and the fit's CPU seconds.

    A cache knows the sales by their `fingerprint`.
    """
    start = time.process_time()
    pricer = fit_rival(name, *given)
    seconds = time.process_time() - start
    repeated = homes.iloc[np.arange(len(homes)).repeat(periods.shape[1])]
    return pricer(repeated, periods.ravel()).reshape(periods.shape), seconds


def fit_rival(name: str, sales: hpi.Sales, features: hpi.Features, area: str) -> Pricer:
    common = hpi.hedonic_index(sales, features).smooth().log_path
    common = pd.Series(common - np.nanmean(common)).interpolate(limit_direction="both").to_numpy()
    prices = np.exp(sales.log_prices - common[sales.period_codes])
    table = sales.table[[sales.date, *features.columns]].assign(price=prices)
    deflated = hpi.Sales(table, sales.date, "price", freq=sales.freq, screen=False)
    pricer = RIVALS[name](deflated, features, area)
    return lambda homes, periods: pricer(homes, periods) + common[periods]


def common_index(*_: object) -> Pricer:
    return lambda homes, periods: np.zeros(len(homes))


def area_indices(sales: hpi.Sales, features: hpi.Features, area: str) -> Pricer:
    """A smoothed hedonic index of each area's gap to the common one."""
    local = hpi.hedonic_index(sales, features, by=area).smooth().local
    paths = pd.DataFrame({name: index.log_path for name, index in local.items()})
    paths = paths.interpolate(limit_direction="both").fillna(0)
    return lambda homes, periods: paths.to_numpy()[
        periods, paths.columns.get_indexer(homes[area].map(str))
    ]


def lightgbm(sales: hpi.Sales, features: hpi.Features, _: str) -> Pricer:
    import lightgbm

    columns = _tree_columns(sales, features)
    data = lightgbm.Dataset(columns(sales.table, sales.period_codes), sales.log_prices)
    settings = {"objective": "huber", "alpha": 0.15, "learning_rate": 0.04, "num_leaves": 63}
    settings |= {"feature_fraction": 0.7, "cat_smooth": 20, "num_threads": 1, "verbose": -1}
    model = lightgbm.train(settings, data, 1500)
    return lambda homes, periods: model.predict(columns(homes, periods))


def gpboost(sales: hpi.Sales, features: hpi.Features, area: str) -> Pricer:
    """Trees, and for each place a random level and random coefficients on cosines of time."""
    import gpboost

    columns, labels = _tree_columns(sales, features), _labels(sales, features)
    place = "patch" if features.location else labels(sales.table).nunique().idxmax()
    waves = _cosines(sales, 8)
    effects = gpboost.GPModel(
        group_data=labels(sales.table)[place].to_numpy(),
        group_rand_coef_data=waves[sales.period_codes],
        ind_effect_group_rand_coef=[1] * waves.shape[1],
        matrix_inversion_method="cholesky",
        num_parallel_threads=1,
    )
    data = gpboost.Dataset(columns(sales.table, sales.period_codes), sales.log_prices)
    settings = {"learning_rate": 0.1, "num_leaves": 31, "num_threads": 1, "verbose": -1}
    # The variances are estimated once, from what plain trees without the period leave over.
    timeless = columns(sales.table, 0 * sales.period_codes)
    trees = gpboost.train(settings, gpboost.Dataset(timeless, sales.log_prices), 60)
    effects.fit(sales.log_prices - trees.predict(timeless), params={"maxit": 50})
    settings["learning_rate"] *= np.ravel(effects.get_cov_pars())[0]  # gradients are divided by it
    model = gpboost.train(settings, data, 500, gp_model=effects, train_gp_model_cov_pars=False)
    return lambda homes, periods: model.predict(
        columns(homes, periods),
        group_data_pred=labels(homes)[place].to_numpy(),
        group_rand_coef_data_pred=waves[periods],
    )["response_mean"]


def ridge(sales: hpi.Sales, features: hpi.Features, _: str) -> Pricer:
    """Splines and dummies, and numbers and dummies times cosines of time.

    A fifth of the sales chooses the penalty on the products. Huber's weights tame outliers.
    """
    labels = _labels(sales, features)
    waves = _cosines(sales, COSINES * (2 if labels(sales.table).nunique().sum() < 100 else 1))
    raw = _numbers(sales.table, features)
    low, middle, high = (raw.quantile(share) for share in (0.001, 0.5, 0.999))
    spread = raw.clip(low, high, axis=1).std().replace(0, 1)

    def numbers(homes: pd.DataFrame) -> np.ndarray:
        clipped = _numbers(homes, features).clip(low, high, axis=1)
        return ((clipped - middle) / spread).fillna(0).to_numpy()

    dummies = OneHotEncoder(handle_unknown="ignore").fit(labels(sales.table))
    # Where all features are labels, there is no column to bend.
    splines = FunctionTransformer() if raw.empty else SplineTransformer(8, 1, sparse_output=True)
    bends = splines.fit_transform(numbers(sales.table)).shape[1]

    def design(homes: pd.DataFrame, periods: np.ndarray) -> sparse.csr_array:
        levels, scaled = dummies.transform(labels(homes)), numbers(homes)
        linear = sparse.hstack([levels, scaled / 3, np.ones((len(homes), 1))], "csr")
        products = [sparse.diags(wave) @ linear for wave in waves[periods].T]
        return sparse.csr_array(sparse.hstack([levels, splines.transform(scaled), *products]))

    rows, target = (
        design(sales.table, sales.period_codes),
        sales.log_prices - sales.log_prices.mean(),
    )
    timeless = sum(map(len, dummies.categories_)) + bends

    def solver(weights: np.ndarray, width: int) -> Callable[[float], np.ndarray]:
        weighted = rows[:, :width].T * weights
        gram, moments = (weighted @ rows[:, :width]).toarray(), weighted @ target

        def solve(penalty: float) -> np.ndarray:
            penalised = gram + np.diag(np.where(np.arange(width) < timeless, 0.3, penalty))
            return linalg.cho_solve(linalg.cho_factor(penalised, overwrite_a=True), moments)

        return solve

    misses = np.abs(target - rows[:, :timeless] @ solver(np.ones(len(sales)), timeless)(0))
    weights = np.minimum(1, 2 * np.median(misses) / (misses + 1e-9))
    is_test = np.random.default_rng(0).random(len(sales)) < 0.2
    solve = solver(weights * ~is_test, rows.shape[1])
    loss = cache(lambda penalty: (weights * is_test) @ (target - rows @ solve(penalty)) ** 2)
    penalty = 3.0
    for factor in (1 / 3, 3):  # walk downhill
        while 0.01 < penalty * factor < 3000 and loss(penalty * factor) < loss(penalty):
            penalty *= factor
    coefficients = solver(weights, rows.shape[1])(penalty)
    return lambda homes, periods: design(homes, periods) @ coefficients + sales.log_prices.mean()


def _cosines(sales: hpi.Sales, count: int) -> np.ndarray:
    """The k-th is divided by k, so that one penalty prefers slow movements."""
    when, orders = (
        (np.arange(len(sales.periods)) + 0.5) / len(sales.periods),
        np.arange(count) + 1,
    )
    return np.cos(np.pi * np.outer(when, orders)) / orders


def _numbers(homes: pd.DataFrame, features: hpi.Features) -> pd.DataFrame:
    table = homes[[name for name in features.columns if name not in features.categorical]]
    table = table.apply(lambda c: c.cat.codes if c.dtype == "category" else c).astype(float)
    return table.assign(
        **{name: np.log(table[name].where(table[name] > 0)) for name in features.log}
    )


def _labels(sales: hpi.Sales, features: hpi.Features) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """The categorical features, and with a location one of a hundred patches of the map."""
    names, place = list(features.categorical), list(features.location)
    if not place:
        return lambda homes: homes[names].map(str)
    patches = KMeans(100, n_init=1, random_state=0).fit(sales.table[place])
    return lambda homes: homes[names].assign(patch=patches.predict(homes[place])).map(str)


def _tree_columns(sales: hpi.Sales, features: hpi.Features) -> Callable[..., pd.DataFrame]:
    kinds = {
        name: pd.CategoricalDtype(sales.table[name].map(str).unique())
        for name in features.categorical
    }

    def columns(homes: pd.DataFrame, periods: np.ndarray) -> pd.DataFrame:
        levels = {name: homes[name].map(str).astype(kind) for name, kind in kinds.items()}
        table = _numbers(homes, features).assign(**levels, period=periods)
        return table.set_axis([f"column_{n}" for n in range(table.shape[1])], axis=1)

    return columns


RIVALS = {
    "common": common_index,
    "areas": area_indices,
    "ridge": ridge,
    "lightgbm": lightgbm,
    "gpboost": gpboost,
}
PRICE_HOMES = ("ridge", "lightgbm", "gpboost")  # the others give only indices
