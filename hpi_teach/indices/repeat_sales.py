"""The repeat-sales index of Bailey, Muth and Nourse: compare each home with itself (lesson 12)."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hpi_teach.data.errors import listing, option, require_known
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
    estimator : {"ols", "robust", "weighted", "arithmetic"}
        Least squares; Huber's regression; Case and Shiller's weights, which trust a pair less the
        further apart its sales are; or Shiller's index of total value, as in S&P Case-Shiller.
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
    require_known(estimator, [*ESTIMATORS, "arithmetic"], "estimator")
    options = {"estimator": estimator, "pairing": pairing, "min_gap": min_gap}
    return measure(_repeat_sales, sales, by, repeat_sales_index, **options)


def _repeat_sales(sales: Sales, estimator: str, pairing: str, min_gap: int) -> PriceIndex:
    rows = np.array(pair_rows(sales, pairing, min_gap))
    pairs, size = pair_table(sales, *rows), len(sales.periods)
    bought, sold = sales.period_codes[rows]
    links = sparse.coo_array((np.ones(len(bought)), (bought, sold)), shape=(size, size))
    groups = connected_components(links, directed=False)[1]
    is_linked = groups == np.bincount(groups[bought]).argmax()  # the chain with the most pairs
    linked, rows = np.flatnonzero(is_linked), rows[:, is_linked[bought]]
    (bought, sold), logs = sales.period_codes[rows], sales.log_prices[rows]

    periods = sparse.eye_array(size, format="csr")
    design = Design(periods[sold] - periods[bought], np.empty((len(sold), 0)))
    fit = partial(regress, design, logs[1] - logs[0], linked[1:])
    result, notes = fit(robust=estimator == "robust"), [f"{len(sold):,} pairs of sales."]
    if estimator == "weighted":
        if (variances := _variance_by_gap(sold - bought, result.residuals)) is None:
            notes.append("Pairs further apart are no noisier here, so all get the same weight.")
        else:
            result = fit(weights=1 / variances)
    path, loadings = np.full(size, np.nan), np.zeros((size, size))
    path[linked] = np.append(0, result.coefficients)
    free, effects = np.ix_(linked[1:], linked[1:]), result.solver.design.dummies
    loadings[free] = result.solver.inverse
    if estimator == "arithmetic":
        # Shiller (1991): find the 1 / index that makes a home's two prices equal, on average over
        # the pairs that touch each period. The dummies are the instruments.
        prices = np.exp(logs - logs.mean())
        paid = periods[sold] * prices[1, :, None] - periods[bought] * prices[0, :, None]
        inverse = np.linalg.inv((moments := (effects.T @ paid).toarray())[free])
        deflators = -inverse @ moments[linked[1:], linked[0]]
        path[linked[1:]], loadings[free] = -np.log(deflators), inverse / deflators[:, None]
        effects = effects * np.exp(logs - logs.mean() - path[[bought, sold]]).mean(axis=0)[:, None]

    # A pair that is in the file twice says nothing more about the noise.
    distinct = len(pd.DataFrame(np.vstack([bought, sold, logs]).T).drop_duplicates())
    freedom = distinct - len(linked) + 1 or np.nan
    scatter = np.sqrt(result.noise @ result.noise / len(sold) * distinct / freedom)
    errors = _pair_errors(sales, rows, effects * scatter, result.noise, pairing)
    if len(unlinked := sales.periods[~is_linked & (sales.counts > 0)]):
        base = sales.periods[linked[0]]
        notes.append(
            f"Not linked to {base} by any chain of pairs, so no value: {listing(unlinked)}."
        )
    if np.isnan(freedom) or len(unlinked) > len(linked):
        notes.append(f"So few pairs need a longer period: choose one with {option('freq')}.")
    variant = "arithmetic" if estimator == "arithmetic" else None
    fields = {"variant": variant, "notes": tuple(notes), "_tables": {"pairs": pairs}}
    paired = np.bincount(sales.period_codes[np.unique(rows)], minlength=size)
    return linear_index(
        "repeat-sales", sales, path, loadings, errors, freedom, None, paired, **fields
    )


def _pair_errors(
    sales: Sales, rows: np.ndarray, effects: sparse.sparray, residuals: np.ndarray, pairing: str
) -> RowErrors:
    """A sale that ends one pair and begins the next puts its error in both, with opposite signs.

    Write a pair's error as z(second) cos a - z(first) sin a. Two such pairs then have the
    correlation -sin(2a) / 2, which their residuals show. Of "all" pairs it is taken to be -1/2.
    """
    _, earlier, later = np.intersect1d(rows[1], rows[0], return_indices=True)
    one, other = residuals[earlier], residuals[later]
    correlation = 2 * one @ other / (one @ one + other @ other or 1)
    angle = np.arcsin(1 if pairing == "all" else np.clip(-2 * correlation, 0, 1)) / 2
    each = sparse.eye_array(len(sales), format="csr")
    by_sale = (np.cos(angle) * each[rows[1]] - np.sin(angle) * each[rows[0]]).T @ effects
    design = Design(by_sale.tocsr(), np.empty((len(sales), 0)))
    return RowErrors(sales.table, design, np.ones(len(sales)), "pairs")


def _variance_by_gap(gaps: np.ndarray, residuals: np.ndarray) -> np.ndarray | None:
    """Case and Shiller's second stage: a line through the squared residuals, if it rises."""
    if np.ptp(gaps) == 0 or np.allclose(residuals, 0):
        return None
    slope, intercept = np.polyfit(gaps, residuals**2, deg=1)
    return max(intercept, 0) + slope * gaps if slope > 0 else None
