"""From sales to a fitted network: a warm start, ``model.fit``, and then measuring and smoothing."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from hpi_teach.data.encoder import Encoder
from hpi_teach.data.errors import InputError
from hpi_teach.data.features import Features
from hpi_teach.data.lifetimes import Lifetimes
from hpi_teach.data.sales import Sales
from hpi_teach.indices.markets import find_markets
from hpi_teach.indices.pairs import pair_rows
from hpi_teach.indices.time_dummies import time_dummies
from hpi_teach.network.cohorts import Cohorts
from hpi_teach.network.fitted import Covariances, Fitted, centred
from hpi_teach.network.fitting.local_effects import find_effects
from hpi_teach.network.fitting.measuring import Market, calibrate, measure_market
from hpi_teach.network.fitting.ranges import Noise, Ranges, persistence
from hpi_teach.network.fitting.sample import Sample
from hpi_teach.network.fitting.warm_start import warm_start
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.preparing.shapes import Shapes
from hpi_teach.network.settings import Settings, in_float32
from hpi_teach.stats.least_squares import robust_scale
from hpi_teach.stats.path_prior import periods_per_year

if TYPE_CHECKING:
    import keras

MOST_TRAINED_ON = 200_000  # sales, in steps 1 and 2; step 3 uses them all
COSINES_PER_YEAR = 2
MOST_COSINES = 32
PENALTY = 5  # on the squared weights of exposures and movements, beside the loss of one sale
BACKGROUND = 100  # sales that SHAP compares with


def fit_network(sales: Sales, features: Features, settings: Settings, bar: tqdm) -> Fitted:
    inputs, sample, order = _prepare(sales, features, settings)

    # 1. The warm start. TensorFlow loads only after it, once the sales are known to be usable.
    bar.set_postfix_str("the warm start")
    design = inputs.design(sample.homes.rows(slice(MOST_TRAINED_ON)))
    start = warm_start(sample.rows(slice(MOST_TRAINED_ON)), design, inputs, settings.num_models)
    from hpi_teach.network.fitting.training import train
    from hpi_teach.network.model import build_model

    # 2. Each member learns what its warm start left, without one fold.
    bar.set_postfix_str("model.fit")
    trained, linear = start.sample, design.predict(start.coefficients)
    means, level_count = linear.mean(axis=0), design.dummies.shape[1]
    linear -= means
    residuals = (trained.log_prices - start.level[trained.periods] - means.mean())[:, None] - linear
    in_fold = trained.folds(settings.num_models)[:, None] == np.arange(settings.num_models)
    scale, weights = robust_scale(residuals) + 1e-6, trained.weights[:, None]
    targets = np.stack([residuals / scale, weights * ~in_fold, weights * in_fold], 1, dtype="f")
    sizes, l2 = inputs.sizes(design, linear.mean(axis=1)), PENALTY / weights.sum()
    seen = np.column_stack([design.numbers[:, sizes[:-1] > 0], linear.mean(axis=1, dtype="f")])
    cosines = inputs.cell_basis[:, 1:]
    given = seen, design.codes.astype(np.int32), cosines.astype("f")[trained.periods]
    del design, seen
    with in_float32():
        graph = build_model(inputs, settings, sizes, l2)
        _write(graph, "linear_levels", start.coefficients[:level_count])
        _write(graph, "linear_numbers", start.coefficients[level_count:], -means)
        of_cosines, history = train(graph, given, targets, l2, settings, bar)
    del given

    # 3. Judge each sale by the member that never saw it. Measure the market on that, and smooth it.
    bar.set_postfix_str("the smoother")
    sample = sample.after(trained)
    linear, hidden, variances = _outputs(graph, inputs, sample, start.noise)
    sample, centres = replace(sample, precisions=1 / variances), hidden.mean(axis=0)
    judges = np.arange(len(sample)), sample.folds(settings.num_models) % settings.num_models
    hidden -= centres
    votes = scale * np.stack([hidden[judges], hidden.mean(axis=1)])
    matrix, movement = calibrate(
        sample, sample.log_prices - linear[judges], votes, cosines @ of_cosines
    )
    _write(graph, "calibration", scale * matrix, -scale * centres.mean(axis=0) @ matrix)
    votes = votes @ matrix
    votes[:, :, 0] += [linear[judges], linear.mean(axis=1)]
    market = measure_market(sample, votes, movement, start.level_errors, inputs.model_periods)
    sample = replace(sample, shares=market.shares)
    effects, residuals, cell_variances = find_effects(sample, inputs, market.residuals)
    inputs = replace(inputs, effects=effects)

    # The level is the index of the homes that sold, each for as long as homes like it did.
    lifetimes = Lifetimes.learn(
        sales, inputs.encoder, sample.homes.rows(order), sample.shares[order]
    )
    errors = np.sqrt(1 - 1 / settings.num_models) * (
        hidden - hidden.mean(1, keepdims=True) + centres - centres.mean(0)
    )
    plain = inputs.plain_design(sample.homes)
    of_cells = sum(
        (it.means[it.cells(plain), 1:] for it in effects), np.zeros((len(sample), inputs.cosines))
    )
    stock = (
        Cohorts(
            np.ones(len(sample)),
            sample.markets,
            *lifetimes.of(sample.homes).T,
            np.hstack([votes[1, :, 1:], of_cells]),
            scale * errors @ matrix[:, 1:],
        )
        .pooled()
        .at_their_rates(np.bincount(sample.periods))
    )
    covariances = _write_market(graph, market, stock, cosines)
    ranges = _ranges(sales, sample, order, start.noise, covariances, residuals, cell_variances)
    bar.set_postfix_str("done")

    counts = np.zeros((inputs.market_count, len(inputs.periods)), int)
    np.add.at(counts, (sample.markets, sample.periods), 1)
    some = sample.rows(slice(BACKGROUND))
    background = inputs.arrays(some.periods, some.markets, inputs.design(some.homes))
    return Fitted(
        inputs,
        graph,
        covariances,
        lifetimes,
        stock,
        ranges,
        counts,
        history,
        background,
        sales.source,
    )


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
    sample = Sample(homes, sales.log_prices, sales.period_codes, markets, lots, lots, ones, ones)
    sample = sample.rows(shuffled := np.argsort(lots))
    years = len(sales.periods) / periods_per_year(sales.periods)
    cosines = min(2 + int(COSINES_PER_YEAR * years), MOST_COSINES, len(sales.periods) - 1)
    shapes = Shapes.learn(encoder, sample.homes.numbers)
    inputs = Inputs(encoder, shapes, dict(sales.spelling), sales.periods, by, names, cosines)
    return inputs, sample, np.argsort(shuffled)


def _outputs(
    graph: "keras.Model", inputs: Inputs, sample: Sample, noise: Noise
) -> list[np.ndarray]:
    """For each sale: each member's warm start and hidden outputs, and the variance of its price."""
    members = type(graph)(graph.input, [graph.get_layer(it).output for it in ("linear", "hidden")])
    blocks = inputs.in_blocks(sample.homes, sample.periods, sample.markets)
    parts = [(*members(arrays), noise.variances(design)) for _, design, arrays in blocks]
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def _write_market(
    graph: "keras.Model", market: Market, stock: Cohorts, cosines: np.ndarray
) -> Covariances:
    """Fill the market branch's tables. What the whole stock gains belongs in the level."""
    movement = np.column_stack([*(path.mean for path in market.movements), cosines])
    deviation = np.array([path.mean for path in market.deviations])
    beside = (deviation[stock.markets] + stock.exposures @ movement.T)[:, :-1]
    shared = np.pad(np.nan_to_num(stock.chain(beside)), (0, 1), "edge")
    _write(graph, "level", (market.level.mean + shared)[:, None])
    _write(graph, "deviation", (deviation - shared).reshape(-1, 1))
    _write(graph, "movement", movement)
    deviations, movements = (
        np.array([centred(path.covariance) for path in paths], np.float32)
        for paths in (market.deviations, market.movements)
    )
    return Covariances(market.level.covariance, deviations, movements, market.degrees_of_freedom)


def _ranges(
    sales: Sales,
    sample: Sample,
    order: np.ndarray,
    noise: Noise,
    covariances: Covariances,
    residuals: np.ndarray,
    of_cells: np.ndarray,
) -> Ranges:
    """From the held-out `residuals`, and the variance that their cells add."""
    variance = max(
        np.mean((residuals**2 - of_cells) * sample.precisions), np.mean(residuals**2) / 20, 1e-14
    )
    standard = residuals / np.sqrt(variance / sample.precisions + of_cells)
    quantiles = np.quantile(standard, [0.05, 0.95], method="weibull")
    prices = np.exp(sample.log_prices)
    bias = np.log(
        prices.sum() / (prices @ np.exp(-residuals.clip(*np.quantile(residuals, [0.005, 0.995]))))
    )
    try:
        earlier, later = (standard[order[rows]] for rows in pair_rows(sales))
    except InputError:  # no home is known to have sold twice
        earlier = later = np.zeros(0)
    of_markets = np.diag(covariances.level) + np.einsum("mtt->mt", covariances.deviations)
    return Ranges(noise, variance, of_markets, quantiles, bias, *persistence(earlier, later))


def _write(graph: "keras.Model", name: str, *weights: np.ndarray) -> None:
    graph.get_layer(name).set_weights(list(weights))
