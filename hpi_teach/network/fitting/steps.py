"""From sales to a fitted network, step by step.

Steps 1, 4 and 5 are solved with linear algebra, and step 2 is trained by gradient descent.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from tqdm import tqdm

from hpi_teach.data.encoder import Encoder
from hpi_teach.data.features import Features
from hpi_teach.data.sales import Sales
from hpi_teach.indices.markets import find_markets
from hpi_teach.indices.time_dummies import time_dummies
from hpi_teach.network.fitting import weights
from hpi_teach.network.fitting.crossing import find_comparables
from hpi_teach.network.fitting.ensemble import Votes, deal_folds, for_the_ensemble, trust
from hpi_teach.network.fitting.exposures import Exposures
from hpi_teach.network.fitting.linear_start import LinearStart, linear_start
from hpi_teach.network.fitting.ranges import Ranges
from hpi_teach.network.fitting.smoothing import MarketBranch, smooth_market
from hpi_teach.network.preparing.inputs import Arrays, Inputs
from hpi_teach.network.preparing.regressors import Regressors
from hpi_teach.network.preparing.shapes import Shapes
from hpi_teach.network.settings import Settings

if TYPE_CHECKING:
    import keras

BACKGROUND = 100  # sales that SHAP compares with
SHAPES_SEEN = 128  # by the hidden layers, beside the numbers: ramps first, then waves and patches


@dataclass(frozen=True)
class Fitted:
    """All that a network has learned. `counts` has a row of sales by period for each market."""

    inputs: Inputs
    model: "keras.Model"
    market: MarketBranch
    exposures: Exposures
    ranges: Ranges | None
    counts: np.ndarray
    history: pd.DataFrame
    background: Arrays
    source: str | None


def fit_network(sales: Sales, features: Features, settings: Settings, bar: tqdm) -> Fitted:
    regressors, log_prices = _prepare(sales, features, settings.by)
    inputs, sold_in, markets = regressors.inputs, regressors.periods, regressors.markets

    # 1. The linear start. TensorFlow loads only after it, once the sales are known to be usable.
    bar.set_postfix_str("the linear start")
    start = linear_start(regressors, log_prices)
    from hpi_teach.network.model import build_model

    model = build_model(inputs, settings)
    linear = weights.write_start(model, start)

    # 2 and 3. Train all three terms together, and judge each sale by a member that never saw it.
    homes, history = Votes(linear, linear), pd.DataFrame(columns=["loss", "held_out_loss"])
    if settings.hidden_dims and features.columns:
        bar.set_postfix_str("model.fit")
        homes, history = _train(model, start, linear, log_prices, settings, bar)

    # 4. The smoother.
    bar.set_postfix_str("the smoother")
    market = smooth_market(start, log_prices, homes, weights.read(model, "movement"))
    weights.write_market(model, market)

    # 5. For prices alone: comparable sales, and ranges.
    quality, exposures = homes.held_out[:, 0], homes.held_out[:, 1:]
    residuals = log_prices - quality - market.log_prices(sold_in, markets, exposures)
    comparables, left_out = find_comparables(start.within, residuals)
    inputs = replace(inputs, comparables=comparables)
    ranges = Ranges.learn(start, residuals, left_out)
    bar.set_postfix_str("done")

    counts = np.zeros((inputs.market_count, len(inputs.periods)), int)
    np.add.at(counts, (markets, sold_in), 1)
    some = np.random.default_rng(settings.seed).permutation(len(sales))[:BACKGROUND]
    design = inputs.design(regressors.encoded.rows(some))
    background = inputs.arrays(sold_in[some], markets[some], design)
    return Fitted(
        inputs, model, market, start.exposures, ranges, counts, history, background, sales.source
    )


def _prepare(sales: Sales, features: Features, by: str | None) -> tuple[Regressors, np.ndarray]:
    """Encode the sales, in an order that does not depend on the order of the table's rows."""
    names, markets = find_markets(sales, by) if by else ([], np.zeros(len(sales), int))
    encoder = Encoder.learn(sales, features)
    encoded = encoder.encode(sales.table)
    time_dummies(sales, encoder, encoded)  # refuses a feature that gives away the date
    order = encoded.standard_order(sales)
    encoded = encoded.rows(order)
    shapes = Shapes.learn(encoder, encoded.numbers)
    seen = min(len(shapes.limits) + SHAPES_SEEN, len(shapes.kinds))
    inputs = Inputs(encoder, shapes, sales.date, sales.periods, by, names, seen)
    regressors = Regressors(inputs, sales.period_codes[order], markets[order], encoded)
    return regressors, sales.log_prices[order]


def _train(
    model: "keras.Model",
    start: LinearStart,
    linear: np.ndarray,
    log_prices: np.ndarray,
    settings: Settings,
    bar: tqdm,
) -> tuple[Votes, pd.DataFrame]:
    """Returns each sale's quality and exposures, hidden layers and all, and the losses."""
    from hpi_teach.network.fitting.training import train

    regressors, folds = start.within.regressors, deal_folds(len(linear), settings.num_models)
    scatter = np.sqrt(start.ridge.variance / start.within.weights).clip(1e-3)
    targets = np.column_stack([log_prices, scatter, folds])
    history = train(model, regressors.arrays(), targets, settings, bar)

    votes = Votes.count(weights.outputs(model, "hidden", regressors.arrays()), folds)
    movement = weights.read(model, "movement")
    own_growth = np.sum(linear[:, 1:] * movement[regressors.periods], axis=1)
    missed = log_prices - linear[:, 0] - own_growth
    shares = trust(votes, movement, missed, folds < settings.num_models, start.within)
    weights.write_trust(model, for_the_ensemble(shares), votes.mean, regressors)
    return votes.added_to(linear, shares, regressors), history
