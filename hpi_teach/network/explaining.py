"""Ask SHAP's DeepExplainer about a fitted network: its dates, its prices and its homes' gains."""

import keras
import numpy as np
import pandas as pd
import shap
from scipy.special import exprel

from hpi_teach.data.errors import InputError
from hpi_teach.indices.steps.frequencies import in_base
from hpi_teach.network.any_model import input_names
from hpi_teach.network.attribution import attribute, attribute_against
from hpi_teach.network.cohorts import Cohorts
from hpi_teach.network.fitted import Fitted
from hpi_teach.network.homes import Homes
from hpi_teach.network.preparing.inputs import Arrays, Inputs
from hpi_teach.network.settings import in_float32


@in_float32()
def shap_paths(fitted: Fitted, cohorts: Cohorts) -> np.ndarray:
    """The SHAP value of the date, for each cohort in each period.

    A home is explained against itself in the first period. Against other homes, Shapley values
    would give half of exposure × movement to its features, and the index would lose that half.
    The property branch then gives the same on both sides, so DeepExplainer starts from its outputs.
    """
    graph, size = fitted.graph, len(fitted.inputs.periods)
    cohort, periods = np.divmod(np.arange(len(cohorts.counts) * size), size)
    clock = fitted.inputs.clock(periods, cohorts.markets[cohort])
    home = {
        "quality": np.zeros((len(cohort), 1), "f"),
        "exposure": cohorts.exposures.astype("f")[cohort],
    }
    cut = [graph.get_layer(name).output for name in [*(f"{it}_code" for it in clock), *home]]
    top = keras.Model(cut, graph.output["log_price"])
    rows = dict(zip(input_names(top), (clock | home).values(), strict=True))
    found, _ = attribute_against(top, rows, rows, size * cohort[:, None], 1.0)
    of_period, of_market = (found[name] for name in input_names(top)[:2])
    return (of_period + of_market).reshape(-1, size)


@in_float32()
def explain_prices(fitted: Fitted, homes: Homes, background: Homes | None) -> shap.Explanation:
    inputs, references = fitted.inputs, fitted.background
    if background is not None:
        references = _arrays(inputs, background, background.periods(inputs))
    rows = _arrays(inputs, homes, homes.periods(inputs))
    found, base = attribute(fitted.price_model, rows, references)
    table = _by_feature(inputs, found)
    date = inputs.spelling["date"]
    table.insert(0, date, found["period"] + found["market_period"])
    sold = homes.table[date]
    features = _features(inputs, homes)
    colors = features.assign(**{date: sold.dt.year + (sold.dt.day_of_year - 1) / 366})
    labels = features.assign(**{date: homes.sold(inputs).astype(str)})
    return _explanation(homes, table, np.full(len(table), base), colors, labels)


@in_float32()
def explain_gains(
    fitted: Fitted, homes: Homes, start: pd.Period, end: pd.Period
) -> shap.Explanation:
    """Explain the function from features to gain. Two prices would each give half to the date."""
    inputs, graph, background = fitted.inputs, fitted.graph, fitted.background
    first = fitted.lifetimes.of(homes.encoded)[:, 0]
    if not (since := in_base(inputs.periods, end))[first.max() :].any():
        raise InputError(f"Homes like some of these had not sold by {end}, so they have no gain.")
    firsts, which = np.unique(first, return_inverse=True)
    size = len(since)
    before = in_base(inputs.periods, start)
    periods = np.arange(size)
    marks = np.array(
        [[before if before[n:].any() else periods == n, since] * (periods >= n) for n in firsts]
    )
    weights = marks / marks.sum(axis=2, keepdims=True)
    contrasts = weights[:, 1] - weights[:, 0]  # a row for each distinct first period
    moved = (contrasts @ fitted.table("movement")[:-1]).astype("float32")
    local = contrasts @ fitted.table("deviation").reshape(len(fitted.counts), -1)[:, :-1].T

    exposure = graph.output["exposure"]
    change = keras.Input(moved.shape[1:], name="change")
    gain = keras.ops.sum(keras.layers.Multiply()([exposure, change]), axis=1, keepdims=True)
    model = keras.Model([*(graph.input[it] for it in ("numbers", "levels", "cells")), change], gain)

    # The background's gain differs a little from the market's. Weights on its sales undo that.
    count = len(background["period"])
    markets = background["market_period"][:, 0] // (size + 1)
    ahead = moved @ np.asarray(graph(background)["exposure"]).T + local[:, markets]
    above, below = (side.clip(0).sum(axis=1, keepdims=True) for side in (ahead, -ahead))
    weights = np.where(ahead > 0, below, above) + 1e-12
    weights /= weights.sum(axis=1, keepdims=True)
    references = {name: np.concatenate([array] * len(firsts)) for name, array in background.items()}
    references["change"] = moved.repeat(count, axis=0)
    rows = _arrays(inputs, homes, 0 * first) | {"change": moved[which]}
    chosen = count * which[:, None] + np.arange(count)
    found, _ = attribute_against(model, rows, references, chosen, weights[which])
    table = _by_feature(inputs, found)
    if inputs.by:
        usual = np.sum(weights * local[:, markets], axis=1)
        table[inputs.by] += local[which, homes.markets] - usual[which]
    market = contrasts @ fitted.table("level")[:-1, 0] + np.sum(weights * ahead, axis=1)
    return _in_percent(inputs, homes, table, market[which])


def _in_percent(
    inputs: Inputs, homes: Homes, logs: pd.DataFrame, market: np.ndarray
) -> shap.Explanation:
    """A home's lead over the market in percentage points, shared out as its logarithm was."""
    table = logs.mul(100 * np.exp(market) * exprel(logs.sum(axis=1)), axis=0)
    labels = _features(inputs, homes)
    if inputs.encoder.features.location:  # one part, since a latitude alone is no place
        north, east = inputs.encoder.features.location
        name = "location" if "location" not in table else f"{north}, {east}"
        table[name] = table.pop(north) + table.pop(east)
        labels[name] = [f"{y}, {x}" for y, x in labels[[north, east]].round(3).to_numpy()]
    return _explanation(homes, table, 100 * np.expm1(market), labels, labels)


def _arrays(inputs: Inputs, homes: Homes, periods: np.ndarray) -> Arrays:
    return inputs.arrays(periods, homes.markets, inputs.design(homes.encoded))


def _by_feature(inputs: Inputs, found: Arrays) -> pd.DataFrame:
    """Add up contributions that are shaped like the model's inputs into one for each feature."""
    encoder, owners = inputs.encoder, inputs.shapes.owners()
    names = [*(encoder.levels or [""]), *encoder.number_owners]
    parts = [
        *zip(encoder.number_owners, (found["numbers"][:, : len(owners)] @ owners).T, strict=True),
        *zip(encoder.levels, found["levels"].T, strict=False),
    ]
    for effect, values in zip(inputs.effects, found["cells"].sum(axis=2).T, strict=False):
        parts += [(names[column], values / len(effect.columns)) for column in effect.columns]
    table = pd.DataFrame(0.0, range(len(found["numbers"])), encoder.features.columns)
    for name, values in parts:
        table[name] += values
    return table


def _features(inputs: Inputs, homes: Homes) -> pd.DataFrame:
    table = homes.table[inputs.encoder.features.columns]
    numbers = table.select_dtypes(["number", "bool"]).columns.difference([*inputs.encoder.levels])
    return table.astype(dict.fromkeys(numbers, float))


def _explanation(
    homes: Homes, parts: pd.DataFrame, bases: np.ndarray, colors: pd.DataFrame, labels: pd.DataFrame
) -> shap.Explanation:
    """SHAP's plots colour each part by one of the home's values, and label it with another."""
    data, shown = (homes.frame(it[list(parts)].to_numpy(object)) for it in (colors, labels))
    values = homes.frame(parts.to_numpy()).to_numpy()
    bases = homes.frame(bases)[0].to_numpy()
    return shap.Explanation(values, bases, data.values, shown.values, feature_names=list(parts))
