"""Read an index from a Keras model that you built yourself (lessons 8 to 11)."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError, require_known, require_whole
from hpi_teach.data.sales import Sales, as_names, require_sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.network.any_model import input_names, predict
from hpi_teach.network.preparing.inputs import Arrays


def residual_index(
    model: keras.Model, inputs: Any, sales: Sales, time: str | Sequence[str] = "period"
) -> PriceIndex:
    """What the model predicts in each period for the average home.

    That home has the mean of each input of numbers, and the commonest of each code or label.

    Parameters
    ----------
    model : keras.Model
        A functional model that predicts the log price, less any constant.
    inputs : dict or list of arrays
        What you gave to ``model.fit``, with a row for each of the `sales`.
    sales : Sales
    time : str or list of str
        The names of the inputs that depend on the period alone, in any encoding.

    Returns
    -------
    PriceIndex
        It has no interval, and no value for a period without sales.
    """
    arrays, clock = _read(model, inputs, sales, time)
    count = np.count_nonzero(sales.counts)
    home = {name: _average(array).repeat(count, axis=0) for name, array in arrays.items()}
    return _index("residual", predict(model, home | clock), sales)


def attributional_index(
    model: keras.Model,
    inputs: Any,
    sales: Sales,
    time: str | Sequence[str] = "period",
    num_homes: int = 50,
    seed: int = 0,
) -> PriceIndex:
    """The mean SHAP value of the time inputs, when the same homes are sold in every period.

    `num_homes` sales are drawn with `seed`. They are both those homes and DeepExplainer's
    background. The other parameters are those of `residual_index`.

    Examples
    --------
    >>> import hpi_teach as hpi
    >>> sales = hpi.datasets.seattle_sales("year")
    >>> period = keras.Input((7,), name="period")
    >>> model = keras.Model(period, keras.layers.Dense(1)(period))
    >>> inputs = {"period": np.eye(7)[sales.period_codes]}
    >>> by_shap = attributional_index(model, inputs, sales)
    >>> np.allclose(by_shap.values, residual_index(model, inputs, sales).values)
    True
    """
    from hpi_teach.network.attribution import attribute

    require_whole(num_homes, "num_homes", at_least=1)
    require_whole(seed, "seed", at_least=0)
    arrays, clock = _read(model, inputs, sales, time)
    chosen = np.random.default_rng(seed).permutation(len(sales))[:num_homes]
    count = np.count_nonzero(sales.counts)
    redated = {name: array[np.tile(chosen, count)] for name, array in arrays.items()}
    redated |= {name: array.repeat(len(chosen), axis=0) for name, array in clock.items()}
    shares, _ = attribute(model, redated, {name: array[chosen] for name, array in arrays.items()})
    of_time = np.hstack([shares[name].reshape(count, -1) for name in clock])
    return _index("attributional", of_time.sum(axis=1) / len(chosen), sales)


def _read(
    model: keras.Model, inputs: Any, sales: Sales, time: str | Sequence[str]
) -> tuple[Arrays, Arrays]:
    """All inputs by name, and the time inputs once for each period that has sales."""
    require_sales(sales)
    shapes = [out.shape[1:] for out in model.outputs] if getattr(model, "inputs", None) else []
    if shapes not in ([(1,)], [()]):
        raise InputError("Expected keras.Model(inputs, output), with one number as its output.")
    names = input_names(model)
    if not isinstance(inputs, Mapping):
        inputs = dict(
            zip(names, inputs if isinstance(inputs, list | tuple) else [inputs], strict=False)
        )
    arrays = {}
    for name, tensor in zip(names, model.inputs, strict=True):
        require_known(name, inputs, "array for the model's input")
        dtype = str if tensor.dtype == "string" else tensor.dtype
        array = np.asarray(inputs[name], dtype)
        shape = (len(sales), *tensor.shape[1:])
        if len(array) != len(sales) or array.size != np.prod(shape):
            raise InputError(f"The input {name!r} needs the shape {shape}, not {array.shape}.")
        arrays[name] = array.reshape(shape)

    _, first, back = np.unique(sales.period_codes, return_index=True, return_inverse=True)
    for name in as_names(time) or [""]:
        require_known(name, names, "time input")
        if not np.array_equal(arrays[name][first][back], arrays[name]):
            raise InputError(
                f"The input {name!r} differs between sales of one period, so it is not a time "
                "input alone. Give time an input of its own, with rows in the order of the sales."
            )
    typical = np.abs(predict(model, {name: array[first] for name, array in arrays.items()})).mean()
    if not typical < 100:
        raise InputError(f"The model predicts about {typical:,.0f}. Train it on log prices.")
    return arrays, {name: arrays[name][first] for name in as_names(time)}


def _average(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind == "f":
        return array.mean(axis=0, keepdims=True, dtype=float).astype(array.dtype)
    commonest = pd.DataFrame(array.reshape(len(array), -1)).mode().iloc[0]
    return commonest.to_numpy(array.dtype).reshape(1, *array.shape[1:])


def _index(method: str, values: np.ndarray, sales: Sales) -> PriceIndex:
    known = np.flatnonzero(sales.counts)
    size = len(sales.periods)
    path = np.full(size, np.nan)
    covariance = np.full((size, size), np.nan)
    path[known] = values
    return PriceIndex(method, sales.counts, path, covariance, sales=sales)
