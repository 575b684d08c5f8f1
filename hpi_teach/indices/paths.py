"""What the methods share: an index from a path of log prices and the errors of its sales."""

from typing import Any

import numpy as np

from hpi_teach.data.encoder import Encoded, Encoder
from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.estimate import BIAS
from hpi_teach.stats.design import Design
from hpi_teach.stats.robust import OUTVOTED, WINSOR_LIMIT, running_medians
from hpi_teach.stats.shared_errors import RowErrors, Sources, named_covariance


def linear_index(
    method: str,
    sales: Sales,
    path: np.ndarray,
    loadings: np.ndarray,
    errors: RowErrors,
    degrees_of_freedom: float,
    bias: np.ndarray | None = None,
    votes: np.ndarray | None = None,
    **fields: Any,
) -> PriceIndex:
    """An index whose error is `loadings` times the `errors` of its sums, plus any `bias`.

    `votes` is the number of sales that each period rests on, if that is not simply its count.
    """
    loadings = np.nan_to_num(loadings)
    covariance = loadings @ errors.covariance @ loadings.T
    others: Sources = {} if bias is None else {BIAS: bias[:, None]}
    if sales.screen:
        votes = sales.counts.to_numpy() if votes is None else votes
        others = {**others, **_wild_periods(path, covariance, votes)}
    covariance, sources = covariance + named_covariance(others), {errors: loadings, **others}
    return PriceIndex(
        method, sales.counts, path, covariance, degrees_of_freedom, error_sources=sources, **fields
    )


def _wild_periods(path: np.ndarray, covariance: np.ndarray, votes: np.ndarray) -> Sources:
    """A period of very few sales, far from the periods around it, may be off by that whole gap.

    It has too few residuals to show a wild price, which the smoother would then take for a crash.
    """
    mean = np.isfinite(path) / np.isfinite(path).sum().clip(1)
    variances = np.diag(covariance) - 2 * covariance @ mean + mean @ covariance @ mean  # around it
    gaps = path - running_medians(path)
    wild = np.flatnonzero((votes <= OUTVOTED) & (gaps**2 > WINSOR_LIMIT**2 * variances)).tolist()
    return {("wild", it, gaps[it]): gaps[it] * np.eye(len(path), 1, -it) for it in wild}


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
