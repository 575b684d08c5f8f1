"""The hedonic index: regress log price on the features and a dummy for each period (lesson 7)."""

from collections.abc import Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from hpi_teach.data.encoder import Encoder
from hpi_teach.data.errors import InputError, require_known
from hpi_teach.data.features import Features
from hpi_teach.data.sales import Sales, require_sales
from hpi_teach.indices.hedonic_fit import HedonicFit
from hpi_teach.indices.markets import measure
from hpi_teach.indices.paths import linear_index
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.time_dummies import TimeDummies, alone_of_their_kind
from hpi_teach.stats.least_squares import ESTIMATORS, Regression
from hpi_teach.stats.robust_errors import curvature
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
    estimator : {"ols", "robust", "weighted"}, optional
        The textbook's least squares, Huber's regression, or weighted least squares. The default is
        least squares too. But for screened sales it gives a batch of alike homes about one
        vote, and lets homes that were built late have a path of their own.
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
    estimator = estimator or (None if weights is None else "weighted")
    if estimator is not None:
        require_known(estimator, ESTIMATORS, "estimator")
    if weights is not None and estimator != "weighted":
        raise InputError(f"Weights need the estimator 'weighted', not {estimator!r}.")
    if weights is not None and not isinstance(weights, str):
        weights = _weight_of_each_sale(sales, weights)
    options = {"features": features, "estimator": estimator, "weights": weights}
    return measure(_hedonic, sales, by, hedonic_index, **options)


def _hedonic(
    sales: Sales, features: Features, estimator: str | None, weights: Weights
) -> PriceIndex:
    textbook = partial(_textbook_fit, sales, estimator, weights) if estimator else None
    hedonic = HedonicFit(sales, features, textbook)
    model, fit, solver = hedonic.model, hedonic.fit, hedonic.fit.solver

    # The log index is contrasts @ coefficients.
    contrasts = np.zeros((len(sales.periods), len(model.columns)))
    contrasts[:, : len(model.periods)] = np.nan
    contrasts[model.periods] = np.eye(len(model.periods), len(model.columns))
    contrasts[:, len(model.columns) - len(model.cohorts) :] += hedonic.of_cohorts
    path, contrasts = contrasts @ fit.coefficients, np.nan_to_num(contrasts)
    bread = np.zeros((len(model.columns), model.design.width))
    bread[:, model.columns] = solver.inverse
    errors = RowErrors(sales.table, solver.design, hedonic.noise())
    # Straight lines misprice the best and the worst homes alike. Where the mix drifts, that passes
    # for the market, and more sales do not cure it. So the interval holds variance plus bias².
    curve = curvature(fit, model.quality(fit), sales.period_codes)
    bias = contrasts @ solver.coefficients(curve * solver.root_weights)

    notes = [*hedonic.notes, *alone_of_their_kind(sales.periods[model.confounded])]
    if np.abs(hedonic.of_cohorts).max(initial=0) > 0.1:
        notes.append("Kinds of home that sold in only part of the time count only in that part.")
    covariance = bread @ errors.covariance @ bread.T  # White's sandwich
    tables = {"coefficients": _coefficient_table(fit, covariance, model, sales, hedonic.encoder)}
    fields = {"notes": tuple(notes), "features": features, "_tables": tables}
    freedom, loadings = hedonic.degrees_of_freedom, contrasts @ bread
    votes = np.bincount(sales.period_codes, 1 / hedonic.design_effects, len(path))
    return linear_index("hedonic", sales, path, loadings, errors, freedom, bias, votes, **fields)


def _textbook_fit(sales: Sales, estimator: str, weights: Weights, model: TimeDummies) -> Regression:
    if estimator != "weighted":
        return model.fit(sales.log_prices, robust=estimator == "robust")
    if weights is not None:
        return model.fit(sales.log_prices, _weight_of_each_sale(sales, weights))
    scatter = np.abs(model.fit(sales.log_prices).residuals)
    expected = scatter - model.fit(scatter).residuals
    floor = scatter.mean() / 2 + 1e-9  # or a lucky few would get all the weight
    return model.fit(sales.log_prices, np.maximum(expected, floor) ** -2)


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
    names, centres = np.full(model.design.width, "", object), np.zeros(model.design.width)
    split = model.design.dummies.shape[1]
    names[: len(sales.periods) + len(levels)] = [*(f"period = {p}" for p in sales.periods), *levels]
    names[split:] = encoder.number_names
    centres[split:][: len(encoder.means)] = [*encoder.means.values()]
    columns = np.concatenate([model.periods, model.features])
    contrasts = np.eye(len(columns), len(model.columns))
    contrasts[0] -= centres[model.columns]
    contrasts[1 : len(model.periods), 0] = -1
    variances = np.sum(sparse.csr_array(contrasts) @ covariance * contrasts, axis=1)
    return result.table(
        contrasts @ result.coefficients, variances, ["intercept", *names[columns[1:]]]
    )
