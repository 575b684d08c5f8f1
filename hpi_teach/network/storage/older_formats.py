"""Turn a saved network of format 1 or 2 into today's, with the same indices, values and ranges.

Those formats hold weights but no graph. This module is the only place that knows their layers.
"""

from typing import Any

import keras
import numpy as np
import pandas as pd
from keras import layers, ops

from hpi_teach.data.encoder import Encoder
from hpi_teach.data.features import Features
from hpi_teach.data.lifetimes import Lifetimes
from hpi_teach.network.cohorts import Cohorts
from hpi_teach.network.fitted import Covariances, Fitted, centred
from hpi_teach.network.fitting.ranges import Noise, Ranges
from hpi_teach.network.model import join, model_inputs
from hpi_teach.network.preparing.cells import CellEffects
from hpi_teach.network.preparing.inputs import Arrays, Inputs
from hpi_teach.network.preparing.shapes import Shapes

MOVEMENTS, SIGMOIDS = 3, 10
UNITS = [0.15, 0.03, 0.03, 0.03]  # of the hidden layers' quality and exposures


def convert(header: dict[str, Any], old: Arrays) -> tuple[Fitted, dict[str, Any]]:
    if header["format"] == 1:
        header, old = _format_1_as_2(header, old)
    saved, counts = header["encoder"], old["counts"]
    means, levels, orders = (dict(saved[name]) for name in ("means", "levels", "orders"))
    encoder = Encoder(Features(**saved["features"]), means, saved["gaps"], levels, orders)
    markets, size = counts.shape
    periods = pd.period_range(header["first_period"], None, size, header["freq"], "period")

    level, local = old["market.level_covariance"], old["market.local_covariances"]
    deviations = local - centred(level) if len(local) else 0 * level[None]
    freedom = max(float(old["market.degrees_of_freedom"]), 1)
    covariances = Covariances(level, deviations, old["market.movement_covariances"], freedom)
    ranges, effects = None, []
    if "ranges.variance" in old:
        variance, slopes = float(old["ranges.variance"]), old["ranges.scatter"]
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
    shapes, spelling = Shapes(**header["shapes"]), {"date": header["date"]}
    inputs = Inputs(
        encoder, shapes, spelling, periods, header["by"], header["markets"], 0, (*effects,)
    )

    graph, errors = _graph(inputs, header, old)
    stock = Cohorts(
        counts.sum(axis=1),
        np.arange(markets),
        np.zeros(markets, int),
        np.full(markets, size - 1),
        old["weights.average_exposure.embeddings"],
        errors,
    )
    background = inputs.clock(old["background.period"][:, 0], old["background.market"][:, 0])
    background |= {name: old[f"background.{name}"] for name in ("numbers", "levels")}
    background["cells"] = np.pad(old["background.comparables"], [(0, 0), (0, 1)])[:, :, None]
    history = pd.DataFrame(**header["history"]).rename_axis("epoch")
    learned = inputs, graph, covariances, Lifetimes(size), stock, ranges
    options = header["settings"] | {"features": encoder.features}
    return Fitted(*learned, counts, history, background, header["source"]), options


def _graph(inputs: Inputs, header: dict[str, Any], old: Arrays) -> tuple[keras.Model, np.ndarray]:
    """The layers of format 2, and the `errors` of each market's average home."""
    given, settings = model_inputs(inputs), header["settings"]
    numbers, levels, members = given["numbers"], given["levels"], settings["num_models"]

    def apply(signal: Any, kernel: np.ndarray, bias: np.ndarray | None = None) -> Any:
        """An Embedding for the levels, a Dense layer for each member, or one for all."""
        if signal is levels:
            layer = layers.Embedding(*kernel.shape)
        elif kernel.ndim == 3:
            layer = layers.EinsumDense("smi,mio->smo", kernel.shape[::2], bias_axes="mo")
        else:
            layer = layers.Dense(kernel.shape[1], use_bias=bias is not None)
        output = layer(signal)
        layer.set_weights([kernel] if bias is None else [kernel, bias])
        return output

    def saved(name: str, signal: Any) -> Any:
        keys = [f"weights.{name}.{part}" for part in ("embeddings", "kernel", "bias")]
        return apply(signal, *(old[key] for key in keys if key in old))

    linear = saved("linear_numbers", numbers) + ops.sum(saved("linear_levels", levels), axis=1)
    linear += saved("linear_bends", ops.sigmoid(saved("linear_sigmoids", linear)))
    votes = linear[:, None]
    if "weights.hidden_output.kernel" in old:
        seen = layers.Concatenate()([numbers[:, : header["seen"]], linear[:, :1]])
        vectors = layers.Reshape((members, -1))(layers.Permute((2, 1))(saved("embedding", levels)))
        hidden = layers.Reshape((members, -1))(saved("hidden_numbers", seen)) + saved(
            "hidden_1", vectors
        )
        for number in range(2, len(settings["hidden_dims"]) + 1):
            hidden = saved(f"hidden_{number}", ops.relu(hidden))
        votes += layers.Rescaling(UNITS)(saved("hidden_output", ops.relu(hidden)))
    home = ops.mean(votes, axis=1)
    errors = (votes - home[:, None])[:, :, 1:] * votes.shape[1] ** -0.5
    of_markets = np.zeros((inputs.market_count, *errors.shape[1:]))

    # The exposures also erred by twice the posterior covariance of their slopes on some traits.
    traits, rank = old["exposures.traits"], old["exposures.slopes"].shape[1]
    if rank:
        variances, axes = np.linalg.eigh(2 * old["exposures.covariance"])
        root = (axes * np.sqrt(variances.clip(0))).reshape(rank, traits.shape[1], -1)
        root = np.pad(root, [(0, MOVEMENTS - rank), (0, 0), (0, 0)]).transpose(1, 2, 0)
        split = sum(inputs.level_counts)
        own = ops.sum(apply(levels, traits[:split]), axis=1) + apply(numbers, traits[split:])
        own = layers.Reshape(root.shape[1:])(apply(own, root.reshape(len(root), -1)))
        errors = layers.Concatenate(axis=1)([errors, own])
        of_markets = np.hstack([of_markets, np.tensordot(old["exposures.centres"], root, 1)])

    graph = join(inputs, given, home[:, :1], home[:, 1:], errors)
    movement, deviation = old["market.movement"], old["market.deviation"]
    deviation = (deviation if len(deviation) else 0) - old[
        "weights.average_exposure.embeddings"
    ] @ movement.T
    tables = {"level": old["market.level"], "deviation": deviation, "movement": movement}
    for name, table in tables.items():
        graph.get_layer(name).set_weights([table.reshape(graph.get_layer(name).embeddings.shape)])
    return graph, of_markets


def _format_1_as_2(header: dict[str, Any], old: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Format 1 has no movements. Its market branch was one table, with the periods of the whole
    market and then those of each local one, and its hidden layers saw the splines but no waves.
    """
    shapes, (rows, size) = header["shapes"], old["counts"].shape
    numbers, waves, ramps = (len(shapes[part]) for part in ("limits", "waves", "ramps"))
    # The numbers were [standardised, ramps], with [sines, cosines] in an input of their own.
    interleaved = np.arange(2 * waves).reshape(2, waves).T.ravel()
    order = np.r_[: numbers + ramps, numbers + ramps + interleaved]

    def joined(name: str, axis: int, empty: tuple[int, int]) -> np.ndarray:
        parts = [old[key] for part in ("numbers", "location") if (key := name % part) in old]
        return np.concatenate(parts, axis).take(order, axis) if parts else np.zeros(empty, "f")

    markets, periods = np.divmod(old["background.period"], size)
    markets = (markets - 1).clip(0)
    background = {
        "period": periods,
        "market": markets,
        "numbers": joined("background.%s", 1, (len(periods), 1)),
        "levels": old.get("background.levels", 0 * periods),
        "comparables": np.zeros((len(periods), 1), np.float32),
    } | ({"market_period": markets * (size + 1) + periods} if rows > 1 else {})

    paths = np.pad(old["weights.market_branch.embeddings"].reshape(rows, size), [(0, 0), (0, 1)])
    covariances = np.pad(old["covariances"], [(0, 0), (0, 1), (0, 1)])
    market = {
        "level": paths[0].astype(float),
        "movement": np.zeros((size + 1, MOVEMENTS)),
        "deviation": paths[1:].astype(float) - paths[0],
        "level_covariance": covariances[0],
        "movement_covariances": np.zeros((MOVEMENTS, size + 1, size + 1)),
        "local_covariances": covariances[1:],
        "degrees_of_freedom": np.array(header["spare"]),
    }

    of_numbers = joined("weights.%s_linear.kernel", 0, (1, 1))
    of_levels = old.get("weights.levels_linear.embeddings", np.zeros((1, 1)))
    weights = {
        "level.embeddings": paths[0][:, None],
        "movement.embeddings": market["movement"],
        "deviation.embeddings": market["deviation"].reshape(-1, 1),
        "linear_numbers.kernel": _without_exposures(of_numbers),
        "linear_numbers.bias": np.zeros(1 + MOVEMENTS),
        "linear_levels.embeddings": _without_exposures(of_levels),
        "linear_sigmoids.kernel": np.zeros((1 + MOVEMENTS, MOVEMENTS * SIGMOIDS)),
        "linear_sigmoids.bias": np.zeros(MOVEMENTS * SIGMOIDS),
        "linear_bends.kernel": np.zeros((MOVEMENTS * SIGMOIDS, 1 + MOVEMENTS)),
        "average_exposure.embeddings": np.zeros((max(rows - 1, 1), MOVEMENTS)),
    }
    if "weights.ensemble.kernel" in old:
        weights |= _hidden_layers(header["settings"], old, order)
    exposures = {
        "traits": np.zeros((len(of_levels) + len(of_numbers), 1)),
        "centres": np.zeros((max(rows - 1, 1), 1)),
        "slopes": np.zeros((1, 0)),
        "covariance": np.zeros((0, 0)),
    }

    parts = {"background": background, "market": market, "weights": weights, "exposures": exposures}
    new = {f"{part}.{name}": a for part, arrays in parts.items() for name, a in arrays.items()}
    changes = {"shapes": shapes | {"covers": []}, "seen": len(order), "source": None}
    return header | changes, new | {"counts": old["counts"][min(rows - 1, 1) :]}


def _hidden_layers(settings: dict[str, Any], old: Arrays, order: np.ndarray) -> Arrays:
    members, widths, size = settings["num_models"], settings["hidden_dims"], settings["emb_size"]
    first = (members, widths[0])

    def weight(name: str, *empty: int) -> np.ndarray:
        return old.get(f"weights.{name}", np.zeros(empty))

    # The waves and the linear quality get weights of zero.
    of_numbers = weight("from_numbers.kernel", 0, *first).reshape(-1, members * widths[0])
    of_numbers = np.pad(of_numbers, [(0, len(order) + 1 - len(of_numbers)), (0, 0)])
    of_levels = weight("from_levels.kernel", 1, members, size, widths[0])
    # Each member's share of the vote moves into its last layer.
    votes = old["weights.ensemble.kernel"] * members / UNITS[0]
    last = {"kernel": votes[:, None], "bias": votes}
    return {
        "embedding.embeddings": weight("embeddings.embeddings", 1, members * size),
        "hidden_numbers.kernel": of_numbers[[*order, -1]],
        "hidden_1.kernel": of_levels.transpose(1, 2, 0, 3).reshape(members, -1, widths[0]),
        "hidden_1.bias": weight("from_numbers.bias", *first) + weight("from_levels.bias", *first),
        **{
            f"hidden_{number}.{part}": weight(f"hidden_{number}.{part}")
            for number in range(2, len(widths) + 1)
            for part in last
        },
        **{
            f"hidden_output.{part}": _without_exposures(share * weight(f"member_outputs.{part}"))
            for part, share in last.items()
        },
    }


def _without_exposures(quality: np.ndarray) -> np.ndarray:
    return np.concatenate([quality, np.zeros((*quality.shape[:-1], MOVEMENTS))], axis=-1)
