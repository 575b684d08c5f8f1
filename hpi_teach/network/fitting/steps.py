"""From sales to a fitted network: a warm start, ``model.fit``, and then measuring and smoothing."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from hpi_teach.data.features import Features
from hpi_teach.data.lifetimes import Lifetimes, is_covered
from hpi_teach.data.sales import Sales
from hpi_teach.network.fitted import Fitted
from hpi_teach.network.fitting.local_effects import find_effects
from hpi_teach.network.fitting.market_branch import write_market_branch
from hpi_teach.network.fitting.measuring import measure_market
from hpi_teach.network.fitting.ranges import Noise, Ranges
from hpi_teach.network.fitting.sample import Sample, prepare
from hpi_teach.network.fitting.votes import calibrate
from hpi_teach.network.fitting.warm_start import warm_start
from hpi_teach.network.preparing.inputs import Inputs, blocks
from hpi_teach.network.settings import Settings
from hpi_teach.stats.design import Design

if TYPE_CHECKING:
    import keras

# Steps 1 and 2 take at most so many sales, and so many numbers in all. Step 3 takes every sale.
MOST_SALES, MOST_NUMBERS = 200_000, 36_000_000
BACKGROUND = 100  # sales that SHAP compares with


def fit_network(sales: Sales, features: Features, settings: Settings, bar: tqdm) -> Fitted:
    inputs, sample, table_order = prepare(sales, features, settings)

    # 1. The warm start. TensorFlow loads only after it, once the sales are known to be usable.
    bar.set_postfix_str("the warm start")
    some = sample.rows(slice(min(MOST_SALES, MOST_NUMBERS // len(inputs.number_kinds))))
    design = inputs.design(some.homes)
    start = warm_start(some, design, inputs, settings.num_models)
    from hpi_teach.network.fitting.training import train

    # 2. Each member learns what its warm start left, without one fold.
    bar.set_postfix_str("model.fit")
    graph, movement, history = train(inputs, design, start, settings, bar)

    # 3. Judge each sale by the member that left it out. Then measure the market, and smooth it.
    bar.set_postfix_str("the smoother")
    linear, hidden, variances = _outputs(graph, inputs, sample, design, start.noise)
    sample = replace(sample.with_clusters_of(start.sample), precisions=1 / variances)
    votes = calibrate(graph, sample, linear, hidden, movement, settings)
    del design, linear, hidden  # the largest arrays
    covered = is_covered(sales, inputs.encoder, sample.homes)
    market = measure_market(sample, votes, covered, start.level_errors, inputs.model_periods)
    effects, residuals, cell_variances = find_effects(market.sample, inputs, market.residuals)
    inputs = replace(inputs, effects=effects)

    # Write down what was measured: the market branch, and the doubt about it and about a price.
    homes = sample.homes.rows(table_order)
    shares = market.sample.shares[table_order]
    lifetimes = Lifetimes.learn(sales, inputs.encoder, homes, shares)
    stock, covariances = write_market_branch(graph, inputs, market, votes, lifetimes)
    market_variances = np.diag(covariances.level) + covariances.deviations.diagonal(0, 1, 2)
    by_sale = residuals[table_order], variances[table_order], cell_variances[table_order]
    ranges = Ranges.learn(sales, start.noise, *by_sale, market_variances)
    bar.set_postfix_str("done")

    counts = np.zeros((inputs.market_count, len(inputs.periods)), int)
    np.add.at(counts, (sample.markets, sample.periods), 1)
    some = sample.rows(slice(BACKGROUND))
    background = inputs.arrays(some.periods, some.markets, inputs.design(some.homes))
    learned = inputs, graph, covariances, lifetimes, stock, ranges
    return Fitted(*learned, counts, history, background, sales.source)


def _outputs(
    graph: "keras.Model", inputs: Inputs, sample: Sample, trained_on: Design, noise: Noise
) -> list[np.ndarray]:
    """For each sale: each member's warm start and hidden outputs, and the variance of its price."""
    members = type(graph)(graph.input, [graph.get_layer(it).output for it in ("linear", "hidden")])
    parts = []
    for rows in blocks(len(sample)):
        some = sample.rows(rows)
        is_kept = min(rows.stop, len(sample)) <= len(trained_on.numbers)
        design = trained_on.rows(rows) if is_kept else inputs.design(some.homes)
        arrays = inputs.arrays(some.periods, some.markets, design)
        parts.append([*members(arrays), noise.variances(design)])
    return [np.concatenate(column) for column in zip(*parts, strict=True)]
