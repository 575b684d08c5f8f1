"""Notice when two methods' indices of the same sales differ by far more than chance."""

from itertools import combinations

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError, listing
from hpi_teach.data.sales import Sales
from hpi_teach.indices.hedonic import hedonic_index
from hpi_teach.indices.lineup import as_indices, distinct_names, trust_rank
from hpi_teach.indices.pairs import pair_rows
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.base import first_base, reliable_periods

FAR_APART = 0.05  # between the nearer ends of two intervals, in log price


def disagreement(*indices: PriceIndex) -> str | None:
    """A few sentences on the two methods whose intervals lie furthest apart, if that is far.

    What is compared is the change from the first to the last period that both measure well.
    A cause is named only if a test finds it.

    Examples
    --------
    >>> import hpi_teach as hpi
    >>> sales, _ = hpi.simulate_market(size=10_000, mix_drift=0.6, freq="year")
    >>> features = hpi.datasets.SEATTLE_FEATURES
    >>> print(disagreement(hpi.median_index(sales), hpi.hedonic_index(sales, features)))
    The methods disagree by far more than chance. From 2010 to 2016, hedonic gives +...
    """
    given = sorted(as_indices(indices), key=trust_rank)
    widest, words = FAR_APART, None
    for pair in combinations(zip(given, distinct_names(given), strict=True), 2):
        (trusted, trusted_name), (other, other_name) = pair
        if _subject(trusted) != _subject(other):
            continue
        shared = reliable_periods(trusted).intersection(reliable_periods(other))
        if shared.empty:
            continue
        base = first_base(trusted)  # it passes over a weak first period
        start, end = base if other.can_be_base(base) else shared[0], shared[-1]
        one, two = (100 + index.change_between(start, end) for index in (trusted, other))
        apart = np.log(max(one["lower"] / two["upper"], two["lower"] / one["upper"]))
        if apart > widest:
            widest, suspects = apart, (trusted, other, start, end)
            words = (
                f"The methods disagree by far more than chance. From {start} to {end}, "
                f"{trusted_name} gives {one['change'] - 100:+.1f}% and {other_name} gives "
                f"{two['change'] - 100:+.1f}%. "
            )
    return words and words + _cause(*suspects)


def _subject(index: PriceIndex) -> tuple[object, ...]:
    """Real and nominal prices, or two markets, differ for good reason."""
    return index.market, index.adjustments, index.periods.freq, index.source


def _cause(one: PriceIndex, other: PriceIndex, start: pd.Period, end: pd.Period) -> str:
    """Imitate each index by a regression on its sales and features. Do those differ as much?"""

    def rise(index: PriceIndex) -> float:
        return np.log1p(index.change_between(start, end)["change"] / 100)

    def imitated(index: PriceIndex, sales: Sales) -> float:
        features = index.features
        if index.method == "repeat-sales":
            resold = np.isin(np.arange(len(sales)), pair_rows(sales))
            sales, features = sales.subset(resold), one.features or other.features
        return rise(hedonic_index(sales, features))

    advice = "A back-test shows which predicts held-out sales better."
    if one.sales is None or other.sales is None:
        return advice
    try:
        gap = imitated(one, one.sales) - imitated(other, other.sales)
    except InputError:
        return advice
    if not 0.5 < (share := gap / (rise(one) - rise(other))) < 2:
        return f"Which sales and features they use does not explain it. {advice}"
    if "repeat-sales" in (one.method, other.method) or len(one.sales) != len(other.sales):
        cause = "they use different sales, whose prices moved differently"
    else:
        fixed, also = ({*it.features.columns} if it.features else set() for it in (one, other))
        only_one = listing(sorted(fixed ^ also))
        cause = f"the mix of homes sold changed in what only one of them holds fixed ({only_one})"
    return (
        f"Cause: {cause}. Two regressions that differ in just that way show {share:.0%} of the gap."
    )
