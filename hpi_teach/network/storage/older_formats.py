"""Turn a saved network of format 1 or 2 into today's, with the same indices, values and ranges.

Those formats hold weights but no graph. This module is the only place that knows their layers.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from keras import layers, ops

from hpi_teach.data.encoder import Encoder
from hpi_teach.data.features import Features
from hpi_teach.data.lifetimes import Lifetimes
from hpi_teach.network.cohorts import Cohorts
from hpi_teach.network.fitted import Covariances, Fitted, Tables, centred
from hpi_teach.network.fitting.refinements.ranges import Ranges
from hpi_teach.network.fitting.refinements.weights import Noise
from hpi_teach.network.model import join, model_inputs
from hpi_teach.network.preparing.cells import CellEffects
from hpi_teach.network.preparing.inputs import Arrays, Inputs
from hpi_teach.network.storage.waves import ShapesWithWaves

MOVEMENTS = 3
UNITS = [0.15, 0.03, 0.03, 0.03]  # of the hidden layers' quality and exposures, in format 2
EACH_MEMBER = "smi,mio->smo"  # sale, member, input and output


def convert(header: dict[str, Any], old: Arrays) -> tuple[Fitted, dict[str, Any]]:
    if header["format"] == 1:
        old = old | _under_the_names_of_2(header, old)
    saved, counts = header["encoder"], old["counts"]
    means, levels, orders = (dict(saved[name]) for name in ("means", "levels", "orders"))
    encoder = Encoder(Features(**saved["features"]), means, saved["gaps"], levels, orders)
    markets, size = counts.shape
    periods = pd.period_range(header["first_period"], None, size, header["freq"], "period")

    level, local = old["market.level_covariance"], old["market.local_covariances"]
    deviations = local - centred(level) if len(local) else 0 * level[None]
    freedom = max(float(old["market.degrees_of_freedom"]), 1)
    covariances = Covariances(level, deviations, freedom, old["market.movement_covariances"])
    ranges, effects = None, []
    if "ranges.variance" in old:
        variance = float(old["ranges.variance"])
        slopes = old["ranges.scatter"]
        of_markets = np.einsum("mtt->mt", local if len(local) else level[None])
        columns, steps, keys, premiums, doubts = (
            old[f"comparables.{name}"]
            for name in ("columns", "steps", "keys", "effects", "variances")
        )
        if len(columns):
            doubts = variance * doubts[:, None, None]
            effects = [CellEffects(columns, steps, keys, premiums[:, None], doubts)]
        noise = Noise(
            slopes, float(old["ranges.mean_scatter"]), old["ranges.level_variances"] / variance
        )
        ranges = Ranges(noise, variance, of_markets, old["ranges.quantiles"])
    shapes = ShapesWithWaves(**{"covers": []} | header["shapes"])
    spelling = {"date": header["date"]}
    inputs = Inputs(
        encoder, shapes, spelling, periods, header["by"], header["markets"], 0, (*effects,)
    )

    given = model_inputs(inputs)
    average = old["weights.average_exposure.embeddings"]
    property_branch = _branch_1 if header["format"] == 1 else _branch_2
    quality, exposure, errors, of_markets = property_branch(inputs, given, header, old)
    movement, deviation = old["market.movement"], old["market.deviation"]
    deviation = (deviation if len(deviation) else 0) - average @ movement.T
    tables = Tables(old["market.level"], deviation, movement)
    graph = join(inputs, given, quality, exposure, errors, tables)

    first = np.zeros(markets, int)
    last = np.full(markets, size - 1)
    stock = Cohorts(counts.sum(axis=1), np.arange(markets), first, last, average, of_markets)
    background = inputs.clock(old["background.period"][:, 0], old["background.market"][:, 0])
    background |= {name: old[f"background.{name}"] for name in ("numbers", "levels")}
    background["cells"] = np.pad(old["background.comparables"], [(0, 0), (0, 2)])[:, :, None]
    history = pd.DataFrame(**header["history"]).rename_axis("epoch")
    learned = inputs, graph, covariances, Lifetimes(size), stock, ranges
    options = header["settings"] | {"features": encoder.features}
    return Fitted(*learned, counts, history, background, header.get("source")), options


def _branch_2(inputs: Inputs, given: dict, header: dict[str, Any], old: Arrays) -> tuple:
    """A home's quality, exposure and errors, and the errors of each market's average home."""
    numbers, levels, settings = given["numbers"], given["levels"], header["settings"]
    saved = partial(_saved_layer, old)
    by_member = (settings["num_models"], -1)

    linear = saved("linear_numbers", numbers) + ops.sum(saved("linear_levels", levels), axis=1)
    linear += saved("linear_bends", ops.sigmoid(saved("linear_sigmoids", linear)))
    votes = linear[:, None]
    if "weights.hidden_output.kernel" in old:
        seen = layers.Concatenate()([numbers[:, : header["seen"]], linear[:, :1]])
        vectors = layers.Reshape(by_member)(layers.Permute((2, 1))(saved("embedding", levels)))
        hidden = layers.Reshape(by_member)(saved("hidden_numbers", seen))
        hidden += saved("hidden_1", vectors, EACH_MEMBER)
        for number in [*range(2, len(settings["hidden_dims"]) + 1), "output"]:
            hidden = saved(f"hidden_{number}", ops.relu(hidden), EACH_MEMBER)
        votes += layers.Rescaling(UNITS)(hidden)
    home = ops.mean(votes, axis=1)
    errors = (votes - home[:, None])[:, :, 1:] * votes.shape[1] ** -0.5
    of_markets = np.zeros((inputs.market_count, *errors.shape[1:]))

    # The exposures also erred by twice the posterior covariance of their slopes on some traits.
    traits = old["exposures.traits"]
    rank = old["exposures.slopes"].shape[1]
    if rank:
        variances, axes = np.linalg.eigh(2 * old["exposures.covariance"])
        root = (axes * np.sqrt(variances.clip(0))).reshape(rank, traits.shape[1], -1)
        root = np.pad(root, [(0, MOVEMENTS - rank), (0, 0), (0, 0)]).transpose(1, 2, 0)
        of_levels, of_numbers = np.split(traits, [sum(inputs.level_counts)])
        own = ops.sum(_layer([of_levels], levels), axis=1) + _layer([of_numbers], numbers)
        errors = layers.Concatenate(axis=1)([errors, _layer([root], own, "si,imo->smo")])
        of_markets = np.hstack([of_markets, np.tensordot(old["exposures.centres"], root, 1)])
    return home[:, :1], home[:, 1:], errors, of_markets


def _branch_1(inputs: Inputs, given: dict, header: dict[str, Any], old: Arrays) -> tuple:
    """The same for format 1, in which every exposure is zero."""
    numbers, levels, settings = given["numbers"], given["levels"], header["settings"]
    saved = partial(_saved_layer, old)

    quality = saved("numbers_linear", numbers) + ops.sum(saved("levels_linear", levels), axis=1)
    if "weights.ensemble.kernel" in old:
        hidden: Any = 0
        if inputs.shapes.limits:
            no_waves = numbers[:, : len(old["weights.from_numbers.kernel"])]
            hidden += saved("from_numbers", no_waves, "si,imo->smo")
        if inputs.encoder.levels:
            shape = -1, settings["num_models"], settings["emb_size"]
            vectors = layers.Reshape(shape)(saved("embeddings", levels))
            hidden += saved("from_levels", vectors, "scme,cmeo->smo")
        later = [f"hidden_{number}" for number in range(2, len(settings["hidden_dims"]) + 1)]
        for name in [*later, "member_outputs"]:
            hidden = saved(name, ops.relu(hidden), EACH_MEMBER)
        quality += saved("ensemble", hidden[:, :, 0])
    exposure = _layer([np.zeros((1, MOVEMENTS))], quality)
    return quality, exposure, exposure[:, None], np.zeros((inputs.market_count, 1, MOVEMENTS))


def _under_the_names_of_2(header: dict[str, Any], old: Arrays) -> Arrays:
    """Format 1 has one table of paths: the whole market's, and then each local one's."""
    rows, size = old["counts"].shape
    paths = np.pad(old["weights.market_branch.embeddings"].reshape(rows, size), [(0, 0), (0, 1)])
    covariances = np.pad(old["covariances"], [(0, 0), (0, 1), (0, 1)])
    markets, periods = np.divmod(old["background.period"], size)
    numbers = old.get("background.numbers", np.zeros((len(periods), 1), np.float32))
    slopes = old.get("weights.numbers_linear.kernel", np.zeros((1, 1)))
    if waves := len(header["shapes"]["waves"]):  # an input of their own, with all the sines first
        in_pairs = np.arange(2 * waves).reshape(2, waves).T.ravel()
        numbers = np.hstack([numbers, old["background.location"][:, in_pairs]])
        slopes = np.vstack([slopes, old["weights.location_linear.kernel"][in_pairs]])
    of_levels = "weights.levels_linear.embeddings"
    return {
        "counts": old["counts"][1:] if rows > 1 else old["counts"],
        "market.level": paths[0],
        "market.movement": np.zeros((size + 1, MOVEMENTS)),
        "market.deviation": paths[1:] - paths[0],
        "market.level_covariance": covariances[0],
        "market.movement_covariances": np.zeros((MOVEMENTS, size + 1, size + 1)),
        "market.local_covariances": covariances[1:],
        "market.degrees_of_freedom": np.array(header["spare"]),
        "background.period": periods,
        "background.market": (markets - 1).clip(0),
        "background.numbers": numbers,
        "background.levels": old.get("background.levels", 0 * periods),
        "background.comparables": np.zeros((len(periods), 1), np.float32),
        "weights.numbers_linear.kernel": slopes,
        of_levels: old.get(of_levels, np.zeros((1, 1))),
        "weights.average_exposure.embeddings": np.zeros((max(rows - 1, 1), MOVEMENTS)),
    }


def _saved_layer(old: Arrays, name: str, signal: Any, equation: str = "si,io->so") -> Any:
    keys = [f"weights.{name}.{part}" for part in ("embeddings", "kernel", "bias")]
    return _layer([old[key] for key in keys if key in old], signal, equation)


def _layer(weights: list[np.ndarray], signal: Any, equation: str = "si,io->so") -> Any:
    """Pass codes through an Embedding, or numbers through a kernel and perhaps a bias."""
    if signal.dtype == "int32":
        layer = layers.Embedding(*weights[0].shape)
    else:
        shape = np.einsum(equation, np.zeros((1, *signal.shape[1:])), weights[0]).shape[1:]
        bias_axes = equation.split("->s")[1] if weights[1:] else None
        layer = layers.EinsumDense(equation, shape, bias_axes=bias_axes)
    output = layer(signal)
    layer.set_weights(weights)
    return output
