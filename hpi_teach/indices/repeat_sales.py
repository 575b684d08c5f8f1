"""The repeat-sales index of Bailey, Muth and Nourse: compare each home with itself (lesson 12)."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hpi_teach.data.errors import listing, require_known
from hpi_teach.data.sales import Sales
from hpi_teach.indices.markets import measure
from hpi_teach.indices.pairs import pair_rows, pair_table
from hpi_teach.indices.paths import linear_index
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.stats.design import Design
from hpi_teach.stats.least_squares import ESTIMATORS, regress
from hpi_teach.stats.shared_errors import RowErrors


def repeat_sales_index(
    sales: Sales,
    estimator: str = "ols",
    pairing: str = "consecutive",
    min_gap: int = 1,
    by: str | None = None,
) -> PriceIndex:
    """The path that best explains the price changes of homes that sold more than once.

    Parameters
    ----------
    sales : Sales
        With a ``property_id``.
    estimator : {"ols", "robust", "weighted"}
        Least squares, Huber's regression, or Case and Shiller's weights, which trust a pair less
        the further apart its sales are.
    pairing : {"consecutive", "all"}
        Pair each sale with the home's next one, or with all its later ones.
    min_gap : int
        Leave out pairs fewer than this many periods apart, such as resales after building work.
    by : str, optional
        A column that divides the sales into local markets.

    Returns
    -------
    PriceIndex
        With its table of ``pairs``. A period that no chain of pairs links to the base has no value.

    Examples
    --------
    >>> from hpi_teach import datasets
    >>> len(repeat_sales_index(datasets.seattle_sales(screen=False), min_gap=12).pairs)
    3795
    """
    require_known(estimator, ESTIMATORS, "estimator")
    return measure(
        _repeat_sales,
        sales,
        by,
        repeat_sales_index,
        estimator=estimator,
        pairing=pairing,
        min_gap=min_gap,
    )


def _repeat_sales(sales: Sales, estimator: str, pairing: str, min_gap: int) -> PriceIndex:
    first, second = pair_rows(sales, pairing, min_gap)
    pairs, size = pair_table(sales, first, second), len(sales.periods)
    bought, sold = sales.period_codes[first], sales.period_codes[second]
    links = sparse.coo_array((np.ones(len(bought)), (bought, sold)), shape=(size, size))
    groups = connected_components(links, directed=False)[1]
    is_linked = groups == groups[bought.min()]
    linked, used = np.flatnonzero(is_linked), is_linked[bought]

    periods = sparse.eye_array(size, format="csr")
    design = Design(periods[sold[used]] - periods[bought[used]], np.empty((used.sum(), 0)))
    fit = partial(regress, design, pairs["log_change"].to_numpy()[used], linked[1:])
    result = fit(robust=estimator == "robust")

    notes = [f"{used.sum():,} pairs of sales."]
    if estimator == "weighted":
        variances = _variance_by_gap((sold - bought)[used], result.residuals)
        if variances is None:
            notes.append("Pairs further apart are no noisier here, so all get the same weight.")
        else:
            result = fit(weights=1 / variances)
    if len(unlinked := sales.periods[~is_linked & (sales.counts > 0)]):
        base = sales.periods[linked[0]]
        notes.append(
            f"Not linked to {base} by any chain of pairs, so no value: {listing(unlinked)}."
        )

    path, loadings = np.full(size, np.nan), np.zeros((size, size))
    path[linked] = np.append(0, result.coefficients)
    loadings[np.ix_(linked[1:], linked[1:])] = result.solver.inverse
    # A pair's error is booked to its second sale, or half to each where pairs share their sales.
    each = sparse.eye_array(len(sales), format="csr")
    booked = each[second[used]]
    if pairing == "all":
        booked = (booked - each[first[used]]) / np.sqrt(2)
    effects = Design((booked.T @ result.solver.design.dummies).tocsr(), np.empty((len(sales), 0)))
    scatter = np.sqrt(result.noise @ result.noise / result.degrees_of_freedom)
    errors = RowErrors(sales.table, effects, np.full(len(sales), scatter), "pairs")
    fields = {"notes": tuple(notes), "_tables": {"pairs": pairs}}
    return linear_index(
        "repeat-sales", sales, path, loadings, errors, result.degrees_of_freedom, **fields
    )


def _variance_by_gap(gaps: np.ndarray, residuals: np.ndarray) -> np.ndarray | None:
    """Case and Shiller's second stage: a line through the squared residuals, if it rises."""
    if np.ptp(gaps) == 0 or np.allclose(residuals, 0):
        return None
    slope, intercept = np.polyfit(gaps, residuals**2, deg=1)
    return max(intercept, 0) + slope * gaps if slope > 0 else None
