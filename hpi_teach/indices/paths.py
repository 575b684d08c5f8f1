"""What the methods share: an index from a path of log prices and the errors of its sales."""

from typing import Any

import numpy as np

from hpi_teach.data.encoder import Encoded, Encoder
from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.estimate import BIAS
from hpi_teach.stats.design import Design
from hpi_teach.stats.shared_errors import RowErrors, Sources


def linear_index(
    method: str,
    sales: Sales,
    path: np.ndarray,
    loadings: np.ndarray,
    errors: RowErrors,
    degrees_of_freedom: float,
    bias: np.ndarray | None = None,
    **fields: Any,
) -> PriceIndex:
    """An index whose error is `loadings` times the `errors` of its sums, plus any `bias`."""
    loadings = np.nan_to_num(loadings)
    sources: Sources = {errors: loadings} | ({} if bias is None else {BIAS: bias[:, None]})
    covariance = loadings @ errors.covariance @ loadings.T
    covariance += 0 if bias is None else np.outer(bias, bias)
    return PriceIndex(
        method, sales.counts, path, covariance, degrees_of_freedom, error_sources=sources, **fields
    )


def cell_errors(
    cells: np.ndarray, residuals: np.ndarray, of_median: bool = False
) -> tuple[np.ndarray, float]:
    """Each sale's part in the error of its cell's mean or median, and the degrees of freedom."""
    counts = np.bincount(cells)
    degrees_of_freedom = len(cells) - int(np.count_nonzero(counts)) or np.nan
    centred = residuals - (np.bincount(cells, residuals) / counts.clip(1))[cells]
    # The median of normal noise varies pi / 2 times as much as its mean.
    variance = centred @ centred / degrees_of_freedom * (np.pi / 2 if of_median else 1)
    return np.copysign(np.sqrt(variance), residuals) / counts[cells], degrees_of_freedom


def period_index(
    method: str, sales: Sales, path: np.ndarray, noise: np.ndarray, freedom: float, **fields: Any
) -> PriceIndex:
    """An index whose error in each period is the sum of the `noise` of that period's sales."""
    design = Design.from_codes([sales.period_codes], [len(path)], np.empty((len(sales), 0)))
    errors = RowErrors(sales.table, design, noise)
    return linear_index(method, sales, path, np.eye(len(path)), errors, freedom, **fields)


def design_without_time(encoder: Encoder, encoded: Encoded) -> Design:
    """The columns of a regression of log price on an intercept and the features alone."""
    intercept = np.zeros(len(encoded.numbers), dtype=int)
    sizes = [1, *map(len, encoder.levels.values())]
    return Design.from_codes([intercept, *encoded.codes.values()], sizes, encoded.numbers)
