"""Notice when two methods' indices of the same sales differ by far more than chance."""

from itertools import combinations

import numpy as np

from hpi_teach.indices.lineup import as_indices, distinct_names, lacks_features, trust_rank
from hpi_teach.indices.methods import METHODS, method_named
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.base import rebase, reliable_periods

FAR_APART = 0.05  # between the nearer ends of two intervals, in log price


def disagreement(*indices: PriceIndex) -> str | None:
    """A few sentences on the two methods whose intervals lie furthest apart, if that is far.

    What is compared is the change from the first to the last period that both measure well.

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
        one, two = (
            rebase(index, shared[0]).to_frame().loc[shared[-1]] for index in (trusted, other)
        )
        apart = np.log(max(one["lower"] / two["upper"], two["lower"] / one["upper"]))
        if apart > widest:
            widest = apart
            words = (
                f"The methods disagree by far more than chance. From {shared[0]} to {shared[-1]}, "
                f"{trusted_name} gives {one['index'] - 100:+.1f}% and {other_name} gives "
                f"{two['index'] - 100:+.1f}%. Likely cause: {_cause(trusted, other, other_name)}."
            )
    return words


def _subject(index: PriceIndex) -> tuple[object, ...]:
    """Real and nominal prices, or two markets, differ for good reason."""
    return index.market, index.adjustments, index.periods.freq, index.source


def _cause(trusted: PriceIndex, other: PriceIndex, name: str) -> str:
    if lacks_features(other):
        return f"{name} has no features, so {METHODS['median'].weakness}"
    if other.features and trusted.features and other.features != trusted.features:
        return "they hold different features fixed, and the homes sold changed in those"
    return f"the weak point of {name}, which is that {method_named(other.method).weakness}"
