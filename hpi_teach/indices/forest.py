"""The forest index: ask a random forest what the same homes fetch in each period (lesson 12)."""

from collections.abc import Sequence

import numpy as np

from hpi_teach.data.errors import require_whole
from hpi_teach.data.features import Features
from hpi_teach.data.lifetimes import Lifetimes
from hpi_teach.data.sales import Sales
from hpi_teach.indices.hedonic_fit import HedonicFit
from hpi_teach.indices.markets import measure
from hpi_teach.indices.paths import cell_errors, period_index
from hpi_teach.indices.price_index import PriceIndex

BASKET = 200  # homes priced in every period
SALES_PER_TREE = 15_000


def forest_index(
    sales: Sales,
    features: Features | Sequence[str] | None = None,
    num_trees: int = 50,
    seed: int = 0,
    by: str | None = None,
) -> PriceIndex:
    """The forest's mean log price for a fixed basket of homes, plus what it missed in each period.

    A forest pools neighbouring periods, which flattens booms and both ends of the index. Adding
    each period's mean out-of-bag residual undoes that, and gives the interval.

    Examples
    --------
    >>> from hpi_teach import datasets
    >>> forest_index(datasets.seattle_sales("year"), ["tot_sf", "area"], num_trees=10)
    forest: 1... in 2016 (90% interval ...), 2010 = 100
    Features(...)
    """
    require_whole(num_trees, "num_trees", at_least=1)
    require_whole(seed, "seed", at_least=0)
    return measure(
        _forest, sales, by, forest_index, features=features, num_trees=num_trees, seed=seed
    )


def _forest(sales: Sales, features: Features, num_trees: int, seed: int) -> PriceIndex:
    from sklearn.ensemble import RandomForestRegressor  # takes a second, so not at the top

    hedonic = HedonicFit(sales, features)
    encoded, size = hedonic.encoded, len(sales.periods)
    order = encoded.standard_order(sales)
    columns = [sales.period_codes, encoded.numbers, *encoded.codes.values()]
    inputs, target = np.column_stack(columns).astype("float32")[order], sales.log_prices[order]
    forest = RandomForestRegressor(
        num_trees,
        min_samples_leaf=5,
        max_features=0.6,
        max_samples=min(len(sales), SALES_PER_TREE),
        random_state=seed,
        n_jobs=-1,
    ).fit(inputs, target)

    basket = np.random.default_rng(seed).choice(len(inputs), BASKET)
    # The basket's change from one period to the next is that of its homes that existed in both.
    lives = Lifetimes.learn(sales, hedonic.encoder, encoded) if sales.screen else Lifetimes(size)
    (first, last), steps = lives.of(encoded.rows(order[basket])).T, np.arange(1, size)[:, None]
    existed = ((first < steps) & (steps <= last)) + 1e-9
    redated = np.tile(inputs[basket], (size, 1))
    redated[:, 0] = np.repeat(np.arange(size), BASKET)

    # A home's quality is a tree's price for it, less its price for the basket in that period.
    # Each sale is judged by the trees that never saw it; the rest count for a mere tie-break.
    quality, votes = np.zeros(len(sales)), np.zeros(len(sales))
    for tree, seen in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        prices = tree.predict(redated, check_input=False).reshape(-1, BASKET)
        changes = np.average(np.diff(prices, axis=0), axis=1, weights=existed)
        level = prices[0].mean() + np.append(0, changes.cumsum())
        vote = np.ones(len(sales))
        vote[seen] = 1e-9
        quality += vote * (
            tree.predict(inputs, check_input=False) - level[inputs[:, 0].astype(int)]
        )
        votes += vote
    adjusted = (target - quality / votes)[np.argsort(order)]
    period = sales.period_codes
    shares = hedonic.weights / np.bincount(period, hedonic.weights)[period]
    path = np.where(sales.counts, np.bincount(period, shares * adjusted), np.nan)
    noise, freedom = cell_errors(period, adjusted - path[period])
    noise *= shares * np.bincount(period)[period] * np.sqrt(hedonic.design_effects)
    return period_index("forest", sales, path, noise, freedom, features=features)
