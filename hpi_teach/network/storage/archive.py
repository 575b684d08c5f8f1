"""Save a fitted network as a NumPy ``.npz`` archive of arrays and one JSON text. No pickle."""

import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.data.encoder import Encoder
from hpi_teach.data.errors import InputError
from hpi_teach.data.features import Features
from hpi_teach.data.saving import replacing
from hpi_teach.network.fitting.exposures import Exposures
from hpi_teach.network.fitting.ranges import Ranges
from hpi_teach.network.fitting.smoothing import MarketBranch
from hpi_teach.network.fitting.steps import Fitted
from hpi_teach.network.preparing.comparables import Comparables
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.preparing.shapes import Shapes
from hpi_teach.network.settings import Settings

FORMAT = 2  # the tests hold a file of each format, which must go on loading


def save(path: str | Path, settings: Settings, fitted: Fitted) -> None:
    inputs = fitted.inputs
    header = {
        "format": FORMAT,
        "settings": asdict(settings),
        "encoder": asdict(inputs.encoder) | {"means": list(inputs.encoder.means.items())},
        "shapes": asdict(inputs.shapes),
        "date": inputs.date,
        "first_period": str(inputs.periods[0].start_time.date()),
        "freq": inputs.periods.freqstr,
        "by": inputs.by,
        "markets": inputs.markets,
        "seen": inputs.seen,
        "source": fitted.source,
        "history": fitted.history.to_dict("split"),
    }
    for part in ("levels", "orders"):  # as pairs, because JSON would turn the name 3 into "3"
        header["encoder"][part] = list(header["encoder"][part].items())
    arrays: dict[str, Any] = {"counts": fitted.counts}
    parts = {"market": fitted.market, "exposures": fitted.exposures, "ranges": fitted.ranges}
    parts["comparables"] = inputs.comparables
    named = {part: vars(value) for part, value in parts.items() if value}
    for part, its_arrays in (named | {"background": fitted.background}).items():
        arrays |= {f"{part}.{name}": array for name, array in its_arrays.items()}
    arrays |= {name: weights.numpy() for name, weights in _weights(fitted.model).items()}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, header=json.dumps(header, default=np.generic.item), **arrays)


def load(path: str | Path) -> tuple[Settings, Fitted]:
    try:
        with zipfile.ZipFile(path), np.load(path, allow_pickle=False) as archive:
            header = json.loads(archive["header"].item())
            if header["format"] > FORMAT:
                raise InputError(f"{path} was saved by a newer hpi_teach. Upgrade to open it.")
            return _rebuild(header, dict(archive))
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a saved network, or it is damaged ({error}).") from error


def _rebuild(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> tuple[Settings, Fitted]:
    from hpi_teach.network.model import build_model
    from hpi_teach.network.storage import format_1

    if header["format"] == 1:
        header, arrays = format_1.migrate(header, arrays)

    def part(prefix: str) -> dict[str, Any]:
        names = [name for name in arrays if name.startswith(f"{prefix}.")]
        return {name.removeprefix(f"{prefix}."): arrays[name][()] for name in names}

    settings, saved, counts = Settings(**header["settings"]), header["encoder"], arrays["counts"]
    means, levels, orders = (dict(saved[name]) for name in ("means", "levels", "orders"))
    encoder = Encoder(Features(**saved["features"]), means, saved["gaps"], levels, orders)
    periods = pd.period_range(
        header["first_period"], None, counts.shape[1], header["freq"], "period"
    )
    shapes, comparables = Shapes(**header["shapes"]), Comparables(**part("comparables"))
    date, by, markets, seen = (header[name] for name in ("date", "by", "markets", "seen"))
    inputs = Inputs(encoder, shapes, date, periods, by, markets, seen, comparables)
    model = build_model(inputs, settings)
    for name, weights in _weights(model).items():
        weights.assign(arrays[name])
    return settings, Fitted(
        inputs,
        model,
        MarketBranch(**part("market")),
        Exposures(**part("exposures")),
        Ranges(**part("ranges")) if part("ranges") else None,
        counts,
        pd.DataFrame(**header["history"]).rename_axis("epoch"),
        part("background"),
        header["source"],
    )


def _weights(model: Any) -> dict[str, Any]:
    return {
        f"weights.{layer.name}.{weights.name}": weights
        for layer in model.layers
        for weights in layer.weights
    }
