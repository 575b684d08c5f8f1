"""The hedonic imputation index: a regression for each period prices the same homes (lesson 7).

With b(t) the coefficients of period t and x the mean home of a basket, the change from s to t is
x'(b(t) - b(s)): geometric double imputation. Laspeyres takes the homes sold in s, Paasche those
sold in t, and Fisher the mean of the two. The equations are in ``docs/official-statistics.md``.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from hpi_teach.data.encoder import Encoder
from hpi_teach.data.errors import InputError, listing, require_known
from hpi_teach.data.features import Features
from hpi_teach.data.homes import read_homes
from hpi_teach.data.sales import Sales
from hpi_teach.indices.hedonic_fit import HedonicFit
from hpi_teach.indices.markets import measure
from hpi_teach.indices.office.links import join_links
from hpi_teach.indices.paths import design_without_time
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.base import is_thin
from hpi_teach.indices.steps.stock import STOCK, homes_to_price
from hpi_teach.stats.design import Design
from hpi_teach.stats.estimable import NormalEquations, is_zero

BASKETS = {"laspeyres": [0], "paasche": [1], "fisher": [0, 1]}  # the earlier homes, the later ones
FEWEST_PRICED = 0.5  # the share of a basket that the regressions of both periods must price
_REMEDY = "Use a longer period, or fewer features."


def imputation_index(
    sales: Sales,
    features: Features | Sequence[str] | None = None,
    formula: str = "fisher",
    chained: bool = False,
    homes: pd.DataFrame | str | Path | None = None,
    by: str | None = None,
) -> PriceIndex:
    """A hedonic index in which each period has its own values of the features.

    `sales`, `features` and `by` are as for `hedonic_index`.

    Parameters
    ----------
    formula : {"fisher", "laspeyres", "paasche"}
        Price the homes of both periods, of the earlier one, or of the later one.
    chained : bool
        Compare each period with the one before it, and not with the first.
    homes : DataFrame or path, optional
        Price these homes instead, such as the whole housing stock. They need only the features.

    Examples
    --------
    >>> from hpi_teach import datasets
    >>> imputation_index(datasets.seattle_sales("year"), datasets.SEATTLE_FEATURES)
    imputation, Fisher: 15... in 2016 (90% interval ...), 2010 = 100
    Features(...)
    """
    require_known(formula := str(formula).lower(), BASKETS, "formula")
    if not isinstance(homes, pd.DataFrame | str | Path | None):
        raise InputError(f"homes must be a DataFrame or a file, not a {type(homes).__name__}.")
    if homes is not None and by is not None:
        raise InputError(
            "Give homes or by. For a stock by market, use by and then .for_stock(homes)."
        )
    homes = Path(homes) if isinstance(homes, str) else homes
    options = {"features": features, "formula": formula, "chained": chained, "homes": homes}
    return measure(_imputation, sales, by, imputation_index, **options)


def _imputation(
    sales: Sales, features: Features, formula: str, chained: bool, homes: pd.DataFrame | Path | None
) -> PriceIndex:
    hedonic = HedonicFit(sales, features)
    design, weights = design_without_time(hedonic.encoder, hedonic.encoded), hedonic.weights
    stock, notes = (None, []) if homes is None else _stock(homes, sales, hedonic.encoder)
    sold: list[int] = np.flatnonzero(sales.counts).tolist()
    inside = {code: np.flatnonzero(sales.period_codes == code) for code in sold}
    sold_in = {code: (design.rows(at), weights[at]) for code, at in inside.items()}
    rows = {code: Design.weighted(*sold_in[code]) for code in sold}
    null_vectors = {code: NormalEquations(rows[code]).null_vector for code in sold}

    first = last = sold[np.argmin(is_thin(sales.counts)[sold])]
    links, mean_homes, priced = [], [], []
    for code in (code for code in sold if code != first):
        other = last if chained else first
        ends = sorted([other, code])
        baskets = [sold_in[ends[end]] for end in BASKETS[formula]] if stock is None else [stock]
        vectors = null_vectors[other], null_vectors[code]
        means, shares = zip(*(_mean_home(*basket, vectors) for basket in baskets), strict=True)
        # Homes of a new kind cannot be priced in the other period, however many of them sell.
        established = _mean_home(*sold_in[other], vectors)[1]
        if min(shares) > 0 and max(min(shares), established) >= FEWEST_PRICED:
            links.append((other, code))
            mean_homes.append(np.mean(means, axis=0))
            priced.append(np.mean(shares))
            last = max(last, code)
    if not links:
        raise InputError(f"There are too few sales for a regression in each period. {_REMEDY}")
    (starts, stops), baskets_of_links = np.transpose(links), np.array(mean_homes)

    def weights_in(code: int) -> tuple[np.ndarray, np.ndarray]:
        """x'b is a weighted sum of the period's log prices: (X v)'y, where X'X v = x."""
        signs = (stops == code).astype(int) - (starts == code)
        using = np.flatnonzero(signs)
        solutions = NormalEquations(rows[code]).solve(signs[using, None] * baskets_of_links[using])
        return using, rows[code].predict(solutions.T)

    if len(missing := sales.periods[np.setdiff1d(sold, links)]):
        notes.append(f"Too few sales for a regression of their own: {listing(missing)}. {_REMEDY}")
    if np.mean(priced) < 0.95:
        notes.append(
            f"{1 - np.mean(priced):.0%} of the homes are left out of a typical comparison, "
            "because none of their kind sold in one of its two periods."
        )
    fields = {"variant": formula.title()} if homes is None else {"adjustments": (STOCK,)}
    return join_links("imputation", hedonic, links, weights_in, notes, homes is None, **fields)


def _mean_home(
    basket: Design, weights: np.ndarray, null_vectors: Sequence[np.ndarray]
) -> tuple[np.ndarray, float]:
    """The mean of the homes that both regressions can price, and their share of the basket."""
    priced = weights * np.all([is_zero(basket.predict(it)) for it in null_vectors], axis=0)
    return basket.moments(priced / (priced.sum() or 1)), priced.sum() / weights.sum()


def _stock(
    homes: pd.DataFrame | Path, sales: Sales, encoder: Encoder
) -> tuple[tuple[Design, np.ndarray], list[str]]:
    table, notes = homes_to_price(read_homes(homes, sales.spelling, encoder, False).table, encoder)
    return (design_without_time(encoder, encoder.encode(table)), np.ones(len(table))), notes
