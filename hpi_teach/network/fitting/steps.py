"""From sales to a fitted network, in three steps.

    log price = level(period) + quality(home) + exposure(home) · movement(period)

This is lesson 14's network, five times over: each copy, or *member*, leaves out one fold of the
sales. Training gives the quality, the exposures and the movements. The level is measured afterwards
and smoothed, as in lesson 13. So there are two Keras models: one to train, and a final one to keep.

Read this file, then the six beside it as they are called. Take all else on trust, as the lessons
take ``LinearRegression``, the calls marked "refinement" too.
"""

from dataclasses import replace

from tqdm import tqdm

from hpi_teach.data.features import Features
from hpi_teach.data.sales import Sales
from hpi_teach.network.fitted import Fitted
from hpi_teach.network.fitting.calibration import calibrate
from hpi_teach.network.fitting.measuring import measure_market
from hpi_teach.network.fitting.refinements.local_effects import find_effects
from hpi_teach.network.fitting.refinements.main_movements import remeasure_main_movements
from hpi_teach.network.fitting.refinements.ranges import Ranges
from hpi_teach.network.fitting.refinements.tables import make_tables
from hpi_teach.network.fitting.refinements.weights import reweigh, weigh
from hpi_teach.network.fitting.warm_start import warm_start
from hpi_teach.network.preparing.sample import prepare
from hpi_teach.network.settings import Settings


def fit_network(sales: Sales, features: Features, settings: Settings, bar: tqdm) -> Fitted:
    # `sample` is the sales, shuffled, as arrays: `homes`, `log_prices`, `periods` and `weights`.
    # `inputs` turns any homes into the network's inputs, and knows the periods.
    inputs, sample = prepare(sales, features, settings)
    calendar = inputs.model_periods  # the periods of the sales, and the next one

    # Refinement: a sale weighs less among many alike sales of one period, or if its price is noisy.
    sample, noise = weigh(sample, inputs)

    # 1. A ridge regression finds most of the level and the quality.
    training = sample.first(inputs.most_sales)  # all, unless there are very many
    design = inputs.design(training.homes)  # their table X: dummies, numbers, splines and a map
    start = warm_start(training, design, inputs, settings.num_models)

    # 2. Each member learns what that left. TensorFlow is slow to load, so bad sales fail first.
    from hpi_teach.network.fitting.final_model import final_model
    from hpi_teach.network.fitting.members import build_members
    from hpi_teach.network.fitting.training import train

    members = build_members(training, design, inputs, start, settings)
    history = train(members, training, design, start, settings, bar)
    predictions = members.predict(sample, design, inputs)  # centred, as in lesson 14
    del design  # the largest array

    # 3. Judge each sale by the member that left it out, and calibrate the members.
    calibrated = calibrate(sample, predictions)
    del predictions

    # Refinements: more exact movements, and then better weights.
    calibrated = remeasure_main_movements(sample, calibrated, calendar)
    sample, noise = reweigh(sample, sample.held_out(calibrated.evidence), noise, inputs)

    # Measure the level in each period, and smooth it.
    market = measure_market(sample, calibrated, start.level_covariance, calendar)

    # Refinements: what is still left gives each street, say, a premium and a path. The level and
    # the movements go into `tables`, and held-out errors give the intervals and a price's range.
    local = find_effects(sample, inputs, market.residuals)
    inputs = replace(inputs, effects=local.effects)
    tables, stock, covariances = make_tables(sales, inputs, sample, calibrated, market)
    ranges = Ranges.learn(sales, sample, local, noise, covariances.of_markets)

    # The model to keep, and all that its indices and intervals will need.
    return Fitted(
        inputs,
        final_model(members, calibrated, tables, inputs),
        covariances,
        stock.lifetimes,
        stock.homes,
        ranges,
        counts=sample.counts(inputs),
        history=history,
        background=sample.background(inputs),
        source=sales.source,
    )
