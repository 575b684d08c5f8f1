"""Assistive accuracy: how much an index helps a valuation model that has no time input.

The criterion is from the draft of Krause and Johnson's comparison of index methods
(``papers/hpi_comp/hpicomp2.Rmd`` in github.com/andykrause/hpi_research).
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hpi_teach.data.encoder import Encoder
from hpi_teach.data.errors import InputError
from hpi_teach.data.features import Features
from hpi_teach.data.sales import Sales
from hpi_teach.indices.paths import design_without_time
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.judging import criteria
from hpi_teach.stats.estimable import NormalEquations, is_zero


def assistive_accuracy(
    index: PriceIndex,
    features: Features | Sequence[str] | None = None,
    vintages: int = criteria.VINTAGES,
    n_jobs: int | None = None,
) -> float:
    """A valuation model's median error with the index's help, as a share of its error without.

    For each of the last `vintages` periods, a regression on the `features` learns from all earlier
    sales and values that period's. It does so once from the prices as they were paid, and once
    from prices brought up to date by the index as it then stood. 1 means no help.

    Examples
    --------
    >>> import hpi_teach as hpi
    >>> sales = hpi.datasets.seattle_sales("quarter")
    >>> hedonic = hpi.hedonic_index(sales, hpi.datasets.SEATTLE_FEATURES)
    >>> assistive_accuracy(hedonic) < 0.5  # doctest: +SKIP
    True
    """
    features = index.features if features is None else features
    if features is None:
        raise InputError(
            f"The {index.name} index has no features for the valuation model. Pass features=..."
        )
    histories = criteria.past_vintages([index], vintages, n_jobs)
    return criteria.typical(relative_errors(histories, criteria.sales_to_refit(index), features)[0])


def relative_errors(
    histories: list[list[PriceIndex]], sales: Sales, features: Features | Sequence[str]
) -> np.ndarray:
    """For each index's vintages, the errors with its help over the median error without."""
    encoder = Encoder.learn(sales, features)
    design = design_without_time(encoder, encoder.encode(sales.table))
    period, errors = sales.period_codes, []
    for vintage in list(zip(*histories, strict=True))[:-1]:
        earlier = period <= sales.periods.get_loc(vintage[0].periods[-1])
        following = period == period[~earlier].min()
        model, homes = NormalEquations(design.rows(earlier)), design.rows(following)
        priced = is_zero(homes.predict(model.null_vector))
        rises = [np.zeros(len(sales.periods)), *(_rise(index, sales) for index in vintage)]
        targets = [(sales.log_prices + rise[period])[earlier] for rise in rises]
        values = np.array([homes.predict(model.coefficients(target)) for target in targets])
        errors.append((values - sales.log_prices[following])[:, priced])
    unhelped, *helped = np.hstack(errors)
    return np.array(helped) / (criteria.typical(unhelped) or np.nan)


def _rise(index: PriceIndex, sales: Sales) -> np.ndarray:
    """From each period to the index's last. A period without a value takes its neighbours'."""
    path = pd.Series(index.log_path, index.periods).reindex(sales.periods).to_numpy()
    path = pd.Series(path).interpolate(limit_direction="both").to_numpy()
    return path[-1] - path
