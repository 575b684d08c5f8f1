"""Ask SHAP's DeepExplainer about a fitted network: its dates, its prices and its homes' gains."""

import keras
import numpy as np
import pandas as pd
import shap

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
    table, date = _by_feature(inputs, found), inputs.spelling["date"]
    table.insert(0, date, found["period"] + found["market_period"])
    sold = homes.table[date]
    dates = sold.dt.year + (sold.dt.day_of_year - 1) / 366, homes.sold(inputs).astype(str)
    return _explanation(inputs, homes, table, np.full(len(table), base), dates)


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
    periods, before = np.arange(len(since)), in_base(inputs.periods, start)
    marks = np.array(
        [[before if before[n:].any() else periods == n, since] * (periods >= n) for n in firsts]
    )
    weights = marks / marks.sum(axis=2, keepdims=True)
    contrasts = weights[:, 1] - weights[:, 0]  # a row for each distinct first period
    moved = (contrasts @ fitted.table("movement")[:-1]).astype("float32")
    local = contrasts @ fitted.table("deviation").reshape(len(fitted.counts), -1)[:, :-1].T

    exposure, change = graph.output["exposure"], keras.Input(moved.shape[1:], name="change")
    gain = keras.ops.sum(keras.layers.Multiply()([exposure, change]), axis=1, keepdims=True)
    model = keras.Model([*(graph.input[it] for it in ("numbers", "levels", "cells")), change], gain)

    # The background's gain differs a little from the market's. Weights on its sales undo that.
    count, markets = (
        len(background["period"]),
        background["market_period"][:, 0] // (len(since) + 1),
    )
    ahead = moved @ np.asarray(graph(background)["exposure"]).T + local[:, markets]
    above, below = (
        np.abs(ahead).sum(axis=1, where=side, keepdims=True) for side in (ahead > 0, ahead <= 0)
    )
    weights = np.where(ahead > 0, below, above) + 1e-12
    weights /= weights.sum(axis=1, keepdims=True)
    references = {name: np.concatenate([array] * len(firsts)) for name, array in background.items()}
    references["change"] = moved.repeat(count, axis=0)
    rows = _arrays(inputs, homes, 0 * first) | {"change": moved[which]}
    chosen = count * which[:, None] + np.arange(count)
    table = _by_feature(
        inputs, attribute_against(model, rows, references, chosen, weights[which])[0]
    )
    if inputs.by:
        table[inputs.by] += (
            local[which, homes.markets] - np.sum(weights * local[:, markets], 1)[which]
        )
    market = contrasts @ fitted.table("level")[:-1, 0] + np.sum(weights * ahead, axis=1)
    return _explanation(inputs, homes, table, market[which])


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


def _explanation(
    inputs: Inputs, homes: Homes, table: pd.DataFrame, bases: np.ndarray, dates: tuple = ()
) -> shap.Explanation:
    """SHAP's plots colour by `data`, and label by `display_data`. `dates` has a column of each."""
    columns = []
    for name in inputs.encoder.features.columns:
        is_number = homes.table[name].dtype.kind in "iufb" and name not in inputs.encoder.levels
        columns.append(homes.table[name].astype(float if is_number else object))
    data, shown = (
        homes.frame(
            np.array([*dates[n : n + 1], *columns], object).T.reshape(table.shape)
        ).to_numpy()
        for n in (0, 1)
    )
    values, bases = homes.frame(table.to_numpy()).to_numpy(), homes.frame(bases).to_numpy()[:, 0]
    return shap.Explanation(values, bases, data, shown, feature_names=list(table))
