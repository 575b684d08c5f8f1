"""Join changes between periods into an index, where each is a weighted sum of log prices."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from hpi_teach.data.encoder import Encoder
from hpi_teach.data.features import Features
from hpi_teach.data.sales import Sales
from hpi_teach.indices.cohorts import with_cohorts
from hpi_teach.indices.paths import linear_index
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.weighing import Weighed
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


class Linker:
    """What the rolling and imputation indices share: one regression on all the sales.

    It gives each sale's weight and variance, and the bias, as it does for the hedonic index.
    """

    def __init__(self, sales: Sales, features: Features) -> None:
        self.sales, self.encoder = sales, Encoder.learn(sales, features)
        self.encoded = self.encoder.encode(sales.table)
        self.model = with_cohorts(sales, self.encoder, self.encoded)[0]
        self.weighed = Weighed.by_clusters(sales, self.encoded, self.model)

    def join(
        self,
        method: str,
        links: Links,
        weights_in: Callable[[int], tuple[np.ndarray, np.ndarray]],
        notes: Sequence[str],
        for_average_home: bool = True,
        **fields: Any,
    ) -> PriceIndex:
        """An index whose log path is A y, with the covariance A Ω A' plus bias².

        `weights_in` says for a period which links use its sales, and has a column of weights for
        each of those. The links follow the homes that sold at the time. `for_average_home` adds
        to the bias how far better or plainer homes than that one moved otherwise.
        """
        sales, fit = self.sales, self.weighed.fit
        period, roots, units = (
            sales.period_codes,
            fit.solver.root_weights,
            sparse.eye_array(len(links), format="csr"),
        )
        blocks = [
            sparse.csr_array(it) @ units[using] for using, it in map(weights_in, np.unique(period))
        ]
        in_order = np.argsort(np.argsort(period, kind="stable"))
        effects = Design(sparse.vstack(blocks, "csr")[in_order], np.empty((len(sales), 0)))
        omitted = curvature(fit, self.model.quality(fit), period, changing_slope=for_average_home)
        total = link_sums(links, len(sales.periods))
        path, bias = (total @ effects.moments(it * roots) for it in (sales.log_prices, omitted))
        errors = RowErrors(sales.table, effects, self.weighed.noise(sales))
        fields |= {"notes": (*self.weighed.notes, *notes), "features": self.encoder.features}
        freedom = self.weighed.degrees_of_freedom
        return linear_index(
            method, sales, path, total, errors, freedom, np.nan_to_num(bias), **fields
        )
