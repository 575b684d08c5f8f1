"""From sales to a fitted network: a warm start, ``model.fit``, and then measuring and smoothing."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from tqdm import tqdm

from hpi_teach.data.encoder import Encoder
from hpi_teach.data.errors import InputError
from hpi_teach.data.features import Features
from hpi_teach.data.lifetimes import Lifetimes, is_covered
from hpi_teach.data.sales import Sales
from hpi_teach.indices.markets import find_markets
from hpi_teach.indices.time_dummies import time_dummies
from hpi_teach.network.cohorts import Cohorts
from hpi_teach.network.fitted import Covariances, Fitted, centred
from hpi_teach.network.fitting.local_effects import find_effects
from hpi_teach.network.fitting.measuring import Market, measure_market
from hpi_teach.network.fitting.ranges import Noise, Ranges
from hpi_teach.network.fitting.sample import Sample
from hpi_teach.network.fitting.votes import calibrate
from hpi_teach.network.fitting.warm_start import warm_start
from hpi_teach.network.preparing.inputs import Inputs, blocks
from hpi_teach.network.preparing.shapes import Shapes
from hpi_teach.network.settings import Settings
from hpi_teach.stats.design import Design
from hpi_teach.stats.path_prior import periods_per_year

if TYPE_CHECKING:
    import keras

# Steps 1 and 2 take at most so many sales, and so many numbers in all. Step 3 takes every sale.
MOST_SALES, MOST_NUMBERS = 200_000, 36_000_000
COSINES_PER_YEAR = 2
MOST_COSINES = 32
BACKGROUND = 100  # sales that SHAP compares with


def fit_network(sales: Sales, features: Features, settings: Settings, bar: tqdm) -> Fitted:
    inputs, sample, places = _prepare(sales, features, settings)

    # 1. The warm start. TensorFlow loads only after it, once the sales are known to be usable.
    bar.set_postfix_str("the warm start")
    some = sample.rows(slice(min(MOST_SALES, MOST_NUMBERS // len(inputs.number_kinds))))
    design = inputs.design(some.homes)
    start = warm_start(some, design, inputs, settings.num_models)
    from hpi_teach.network.fitting.training import train

    # 2. Each member learns what its warm start left, without one fold.
    bar.set_postfix_str("model.fit")
    graph, movement, history = train(inputs, design, start, settings, bar)

    # 3. Judge each sale by the member that never saw it. Measure the market on that, and smooth it.
    bar.set_postfix_str("the smoother")
    linear, hidden, variances = _outputs(graph, inputs, sample, design, start.noise)
    sample = replace(sample.after(start.sample), precisions=1 / variances)
    votes = calibrate(graph, sample, linear, hidden, movement)
    del design, linear, hidden  # the largest arrays
    covered = is_covered(sales, inputs.encoder, sample.homes)
    market = measure_market(sample, votes, covered, start.level_errors, inputs.model_periods)
    effects, residuals, of_cells = find_effects(market.sample, inputs, market.residuals)
    inputs = replace(inputs, effects=effects)

    # Write down what was measured: the market branch, and the doubt about it and about a price.
    homes, shares = sample.homes.rows(places), market.sample.shares[places]
    lifetimes = Lifetimes.learn(sales, inputs.encoder, homes, shares)
    cells, doubt = _cells_paths(inputs, sample)
    exposures = np.hstack([votes.mean[:, 1:], cells])
    stocks = _stocks(market.sample, lifetimes, exposures, votes.spreads * settings.jackknife_factor)
    covariances = _write_market(graph, market, stocks, inputs.cell_basis[:, 1:], doubt)
    of_markets = np.diag(covariances.level) + np.einsum("mtt->mt", covariances.deviations)
    by_sale = residuals[places], variances[places], of_cells[places]
    ranges = Ranges.learn(sales, start.noise, *by_sale, of_markets)
    bar.set_postfix_str("done")

    counts = np.zeros((inputs.market_count, len(inputs.periods)), int)
    np.add.at(counts, (sample.markets, sample.periods), 1)
    some = sample.rows(slice(BACKGROUND))
    background = inputs.arrays(some.periods, some.markets, inputs.design(some.homes))
    learned = inputs, graph, covariances, lifetimes, stocks[0], ranges
    return Fitted(*learned, counts, history, background, sales.source)


def _prepare(
    sales: Sales, features: Features, settings: Settings
) -> tuple[Inputs, Sample, np.ndarray]:
    """Encode the sales and shuffle them. The last result is each sale's place in the sample."""
    by, ones = settings.by, np.ones(len(sales))
    names, markets = find_markets(sales, by) if by else ([], np.zeros(len(sales), int))
    encoder = Encoder.learn(sales, features)
    homes = encoder.encode(sales.table)
    time_dummies(sales, encoder, homes)  # refuses a feature that gives away the date
    lots = np.empty(len(sales))
    lots[homes.standard_order(sales)] = np.random.default_rng(settings.seed).random(len(sales))
    addresses = lots  # without an id, each sale is of another home
    with suppress(InputError):
        addresses = np.where(sales.history_codes < 0, lots, sales.history_codes)
    known = homes, sales.log_prices, sales.period_codes, markets, addresses
    sample = Sample(*known, lots, clusters=lots, shares=ones, precisions=ones)
    sample = sample.rows(shuffled := np.argsort(lots))
    years = len(sales.periods) / periods_per_year(sales.periods)
    cosines = min(2 + int(COSINES_PER_YEAR * years), MOST_COSINES, len(sales.periods) - 1)
    shapes = Shapes.learn(encoder, sample.homes.numbers)
    inputs = Inputs(encoder, shapes, dict(sales.spelling), sales.periods, by, names, cosines)
    return inputs, sample, np.argsort(shuffled)


def _outputs(
    graph: "keras.Model", inputs: Inputs, sample: Sample, trained_on: Design, noise: Noise
) -> list[np.ndarray]:
    """For each sale: each member's warm start and hidden outputs, and the variance of its price."""
    members = type(graph)(graph.input, [graph.get_layer(it).output for it in ("linear", "hidden")])
    parts = []
    for rows in blocks(len(sample)):
        some, is_kept = sample.rows(rows), min(rows.stop, len(sample)) <= len(trained_on.numbers)
        design = trained_on.rows(rows) if is_kept else inputs.design(some.homes)
        arrays = inputs.arrays(some.periods, some.markets, design)
        parts.append([*members(arrays), noise.variances(design)])
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def _cells_paths(inputs: Inputs, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Each sale's exposures to the cosines, by its cells, and the covariance of their mean."""
    exposures = np.zeros((len(sample), inputs.cosines), np.float32)
    doubt = np.zeros((inputs.cosines, inputs.cosines))
    for effect, cells in zip(inputs.moving_effects, inputs.cells(sample.homes), strict=True):
        exposures += effect.means[cells, 1:]
        doubt += effect.mean_covariance(cells)[1:, 1:]
    return exposures, doubt


def _stocks(
    sample: Sample, lifetimes: Lifetimes, exposures: np.ndarray, errors: np.ndarray
) -> list[Cohorts]:
    """The homes that sold, with their weights in the market's index: all, then less each fold."""
    first, last = lifetimes.of(sample.homes).T
    homes = Cohorts(np.ones(len(sample)), sample.markets, first, last, exposures, errors)
    folds, sales = sample.folds(5), np.bincount(sample.periods)
    parts = [homes.rows(folds == fold).pooled() for fold in np.unique(folds)]
    rests = [parts[:n] + parts[n + 1 :] or parts for n in range(len(parts))]
    return [Cohorts.joined(some).pooled().at_their_rates(sales) for some in [parts, *rests]]


def _write_market(
    graph: "keras.Model",
    market: Market,
    stocks: list[Cohorts],
    cosines: np.ndarray,
    of_cells: np.ndarray,
) -> Covariances:
    """Fill the market branch's tables. What the whole stock gains belongs in the level."""
    movement = np.column_stack([*(path.mean for path in market.movements), cosines])
    deviation = np.array([path.mean for path in market.deviations])
    paths = [it.chain((deviation[it.markets] + it.exposures @ movement.T)[:, :-1]) for it in stocks]
    shared, *rests = np.pad(pd.DataFrame(paths).bfill(axis=1), [(0, 0), (0, 1)], "edge")
    graph.get_layer("level").set_weights([(market.level.mean + shared)[:, None]])
    graph.get_layer("deviation").set_weights([(deviation - shared).reshape(-1, 1)])
    graph.get_layer("movement").set_weights([movement])
    # Where a few large clusters rule the weights, other sales would have given another index.
    jackknife = (len(rests) - 1) * np.cov(np.transpose(rests), bias=True)
    deviations, movements = (
        np.array([centred(path.covariance) for path in paths], np.float32)
        for paths in (market.deviations, market.movements)
    )
    # Where a few estates make up the market, their own paths do not average out.
    level = market.level.covariance + centred(jackknife + cosines @ of_cells @ cosines.T)
    return Covariances(level, deviations, movements, market.degrees_of_freedom)
