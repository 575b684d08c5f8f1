"""Join changes between periods into an index, where each is a weighted sum of log prices."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hpi_teach.data.sales import Sales
from hpi_teach.indices.paths import spread_out
from hpi_teach.indices.time_dummies import TimeDummies
from hpi_teach.stats.least_squares import regress
from hpi_teach.stats.robust_errors import curvature, row_variances


def join_links(
    sales: Sales,
    model: TimeDummies,
    links: list[tuple[int, int]],
    weights_in: Callable[[int], tuple[np.ndarray, np.ndarray]],
    for_average_home: bool = True,
) -> dict[str, Any]:
    """The fields of an index whose log path is A y, with the covariance A Ω A' plus bias².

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
    changes, biases = np.zeros((2, len(links)))
    shared = np.zeros((len(links), len(links)))
    for code in np.unique(period):
        using, weights = weights_in(code)
        inside = period == code
        changes[using] += weights @ sales.log_prices[inside]
        biases[using] += weights @ omitted[inside]
        shared[np.ix_(using, using)] += weights * variances[inside] @ weights.T

    sums = {links[0][0]: np.zeros(len(links))}  # which links lead to each period
    for (start, end), unit in zip(links, np.eye(len(links)), strict=True):
        sums[end] = sums[start] + unit
    total = np.array(list(sums.values()))
    covariance = total @ (shared + np.outer(biases, biases)) @ total.T
    known = np.array(list(sums))
    path, covariance = spread_out(len(sales.periods), known, total @ changes, covariance)
    return {
        "log_path": path,
        "covariance": covariance,
        "degrees_of_freedom": fit.degrees_of_freedom,
        "_bias": np.bincount(known, total @ biases, len(path)),
    }
