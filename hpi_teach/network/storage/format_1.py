"""Turn a saved network of format 1 into format 2, with the same predictions and intervals.

Format 1 is the network without movements. Its market branch was one table, with the periods of the
whole market and then those of each local one, and its hidden layers saw the ramps but no waves.
"""

from typing import Any

import numpy as np

from hpi_teach.network.model import UNITS
from hpi_teach.network.preparing.inputs import Arrays
from hpi_teach.network.settings import MOVEMENTS, SIGMOIDS


def migrate(header: dict[str, Any], old: Arrays) -> tuple[dict[str, Any], Arrays]:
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
