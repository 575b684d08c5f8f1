"""The hedonic index: regress log price on the features and a dummy for each period (lesson 7)."""

from collections.abc import Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from hpi_teach.data.choosing.kinds import infer_features
from hpi_teach.data.encoder import Encoder
from hpi_teach.data.errors import InputError, listing, require_known
from hpi_teach.data.features import Features
from hpi_teach.data.sales import Sales, require_sales
from hpi_teach.indices.markets import measure
from hpi_teach.indices.paths import linear_index
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.time_dummies import TimeDummies, time_dummies
from hpi_teach.stats.least_squares import ESTIMATORS, Regression, regress
from hpi_teach.stats.robust_errors import curvature, row_variances, sandwich
from hpi_teach.stats.shared_errors import RowErrors

Weights: TypeAlias = str | pd.Series | np.ndarray | None


def hedonic_index(
    sales: Sales,
    features: Features | Sequence[str] | None = None,
    estimator: str | None = None,
    weights: Weights = None,
    by: str | None = None,
) -> PriceIndex:
    """The price of a home whose features are held fixed.

    Parameters
    ----------
    sales : Sales
    features : Features or list of str
        For a plain list the kinds are inferred. Ordinal features and a location enter as numbers.
    estimator : {"ols", "robust", "weighted"}
        Least squares (the default), Huber's regression, or weighted least squares.
    weights : str, Series or array, optional
        A column, or a weight for each row of the table. Giving them implies ``"weighted"``.
        Without them, that estimator trusts most the kinds of home whose prices scatter least.
    by : str, optional
        A column that divides the sales into local markets. Each gets a regression of its own.

    Returns
    -------
    PriceIndex
        With the regression table in ``coefficients``. Its standard errors are robust, so weights
        may be sampling weights or precisions.

    Examples
    --------
    >>> from hpi_teach import datasets
    >>> hedonic_index(datasets.seattle_sales(), datasets.SEATTLE_FEATURES)
    hedonic: 15... in 2016-12 (90% interval ...), 2010-01 = 100
    Features(...)
    """
    require_sales(sales)
    estimator = estimator or ("ols" if weights is None else "weighted")
    require_known(estimator, ESTIMATORS, "estimator")
    if weights is not None and estimator != "weighted":
        raise InputError(f"Weights need the estimator 'weighted', not {estimator!r}.")
    if weights is not None and not isinstance(weights, str):
        weights = _weight_of_each_sale(sales, weights)
    features = infer_features(sales.table, features)
    return measure(
        _hedonic, sales, by, hedonic_index, features=features, estimator=estimator, weights=weights
    )


def _hedonic(sales: Sales, features: Features, estimator: str, weights: Weights) -> PriceIndex:
    encoder = Encoder.learn(sales, features)
    model = time_dummies(sales, encoder, encoder.encode(sales.table))
    fit = partial(regress, model.design, columns=model.columns, gram=model.gram)
    if estimator != "weighted":
        result = fit(sales.log_prices, robust=estimator == "robust")
    elif weights is not None:
        result = fit(sales.log_prices, weights=_weight_of_each_sale(sales, weights))
    else:
        scatter = np.abs(fit(sales.log_prices).residuals)
        expected = scatter - fit(scatter).residuals
        floor = scatter.mean() / 2 + 1e-9  # or a lucky few would get all the weight
        result = fit(sales.log_prices, weights=np.maximum(expected, floor) ** -2)

    count = len(model.periods)
    sampling = sandwich(result, sales.period_codes)
    # Straight lines misprice the best and the worst homes alike. Where the mix drifts, that passes
    # for the market, and more sales do not cure it. So the interval holds variance plus bias².
    curve = curvature(result, model.quality(result), sales.period_codes)
    bias = result.solver.coefficients(curve * result.solver.root_weights)[:count]
    path, biases = np.full(len(sales.periods), np.nan), np.zeros(len(sales.periods))
    path[model.periods], biases[model.periods] = result.coefficients[:count], bias
    loadings = np.zeros((len(path), model.design.width))
    loadings[np.ix_(model.periods, model.columns)] = result.solver.inverse[:count]
    noise = np.copysign(np.sqrt(row_variances(result, sales.period_codes)), result.noise)
    errors = RowErrors(sales.table, result.solver.design, noise)
    confounded = sales.periods[model.confounded]
    tables = {"coefficients": _coefficient_table(result, sampling, model, sales, encoder)}
    note = f"No value where the only homes sold are alone of their kind: {listing(confounded)}."
    return linear_index(
        "hedonic",
        sales,
        path,
        loadings,
        errors,
        result.degrees_of_freedom,
        biases,
        notes=(note,) if len(confounded) else (),
        features=features,
        _tables=tables,
    )


def _weight_of_each_sale(sales: Sales, given: Weights) -> np.ndarray:
    """Weights in the order of the sales, from a column's name, a labelled Series or an array."""
    column = sales.column(given) if isinstance(given, str) else sales.align(given, "weights")
    column = pd.to_numeric(column, errors="coerce")
    weights = column.to_numpy(dtype=float, na_value=np.nan, copy=True)
    bad = ~(np.isfinite(weights) & (weights > 0))
    if bad.any():
        raise InputError(
            f"Every sale needs a positive weight, and {bad.sum():,} lack one, "
            f"the first in row {sales.table.index[bad][0]}."
        )
    return weights


def _coefficient_table(
    result: Regression, covariance: np.ndarray, model: TimeDummies, sales: Sales, encoder: Encoder
) -> pd.DataFrame:
    """Restate the fit the textbook way: an intercept, and each period against the first."""
    levels = [f"{name} = {level}" for name, found in encoder.levels.items() for level in found]
    names = np.array([*(f"period = {p}" for p in sales.periods), *levels, *encoder.number_names])
    centres = np.zeros(len(names))
    centres[len(sales.periods) + len(levels) :][: len(encoder.means)] = [*encoder.means.values()]
    columns = np.concatenate([model.periods, model.features])
    contrasts = np.eye(len(columns), len(model.columns))
    contrasts[0] -= centres[model.columns]
    contrasts[1 : len(model.periods), 0] = -1
    variances = np.sum(sparse.csr_array(contrasts) @ covariance * contrasts, axis=1)
    return result.table(
        contrasts @ result.coefficients, variances, ["intercept", *names[columns[1:]]]
    )
