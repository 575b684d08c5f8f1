"""Join changes between periods into an index, where each is a weighted sum of log prices."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from hpi_teach.indices.hedonic_fit import HedonicFit
from hpi_teach.indices.paths import linear_index
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.stats.design import Design
from hpi_teach.stats.robust_errors import curvature
from hpi_teach.stats.shared_errors import RowErrors

Links = Sequence[tuple[int, int]]  # the period that each change leads from, and the one it leads to


def link_sums(links: Links, size: int) -> np.ndarray:
    """Which links lead to each period from the first link's start. NaN where none do."""
    total = np.full((size, len(links)), np.nan)
    total[links[0][0]] = 0
    for (start, end), unit in zip(links, np.eye(len(links)), strict=True):
        total[end] = total[start] + unit
    return total


def join_links(
    method: str,
    hedonic: HedonicFit,
    links: Links,
    weights_in: Callable[[int], tuple[np.ndarray, np.ndarray]],
    notes: Sequence[str],
    for_average_home: bool = True,
    **fields: Any,
) -> PriceIndex:
    """An index whose log path is A y, with the covariance A Ω A' plus bias², both from `hedonic`.

    `weights_in` says for a period which links use its sales, and has a column of weights for each
    of those. The links follow the homes that sold at the time. `for_average_home` adds to the bias
    how far better or plainer homes than that one moved otherwise.
    """
    sales, fit, period = hedonic.sales, hedonic.fit, hedonic.sales.period_codes
    units = sparse.eye_array(len(links), format="csr")
    blocks = [sparse.csr_array(it) @ units[at] for at, it in map(weights_in, np.unique(period))]
    in_order = np.argsort(np.argsort(period, kind="stable"))
    effects = Design(sparse.vstack(blocks, "csr")[in_order], np.empty((len(sales), 0)))
    omitted = curvature(fit, hedonic.model.quality(fit), period, changing_slope=for_average_home)
    total, roots = link_sums(links, len(sales.periods)), fit.solver.root_weights
    path, bias = (total @ effects.moments(it * roots) for it in (sales.log_prices, omitted))
    errors, freedom = RowErrors(sales.table, effects, hedonic.noise()), hedonic.degrees_of_freedom
    fields |= {"notes": (*hedonic.notes, *notes), "features": hedonic.encoder.features}
    return linear_index(method, sales, path, total, errors, freedom, np.nan_to_num(bias), **fields)
