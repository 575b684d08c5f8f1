"""Join changes between periods into an index, where each is a weighted sum of log prices."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from hpi_teach.data.sales import Sales
from hpi_teach.indices.paths import linear_index
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.time_dummies import TimeDummies
from hpi_teach.stats.design import Design
from hpi_teach.stats.least_squares import regress
from hpi_teach.stats.robust_errors import curvature, row_variances
from hpi_teach.stats.shared_errors import RowErrors


def join_links(
    method: str,
    sales: Sales,
    model: TimeDummies,
    links: list[tuple[int, int]],
    weights_in: Callable[[int], tuple[np.ndarray, np.ndarray]],
    for_average_home: bool = True,
    **fields: Any,
) -> PriceIndex:
    """An index whose log path is A y, with the covariance A Ω A' plus bias².

    Parameters
    ----------
    model : TimeDummies
        Its residuals give Ω and the bias, as they do for the hedonic index.
    links : list of (int, int)
        The period that each change leads from, and the one it leads to. It leads from the first
        link's start, or from where an earlier link led.
    weights_in : function
        For a period: which links use its sales, and for each of those a weight for each sale.
    for_average_home : bool
        The links follow the homes that sold at the time. If the index stands for the average home,
        the bias includes how far better or plainer homes than that one moved otherwise.
    """
    fit = regress(model.design, sales.log_prices, model.columns, gram=model.gram)
    period, quality = sales.period_codes, model.quality(fit)
    variances = row_variances(fit, period)
    omitted = curvature(fit, quality, period, changing_slope=for_average_home)
    blocks, order = [], np.argsort(period, kind="stable")
    for code in np.unique(period):
        using, weights = weights_in(code)
        blocks.append(
            sparse.csr_array(weights.T) @ sparse.eye_array(len(links), format="csr")[using]
        )
    effects = Design(sparse.vstack(blocks, "csr")[np.argsort(order)], np.empty((len(sales), 0)))
    errors = RowErrors(sales.table, effects, np.copysign(np.sqrt(variances), fit.noise))
    total = np.full((len(sales.periods), len(links)), np.nan)  # which links lead to each period
    total[links[0][0]] = 0
    for (start, end), unit in zip(links, np.eye(len(links)), strict=True):
        total[end] = total[start] + unit
    path, total = total @ effects.moments(sales.log_prices), np.nan_to_num(total)
    bias = total @ effects.moments(omitted)
    return linear_index(method, sales, path, total, errors, fit.degrees_of_freedom, bias, **fields)
