"""Ways to judge an index, the same for every method (lesson 15).

Volatility needs only the index, and is `PriceIndex.volatility`.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError, require_known, require_whole
from hpi_teach.data.sales import Sales
from hpi_teach.indices.lineup import as_indices
from hpi_teach.indices.pairs import pair_rows
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps import seasons
from hpi_teach.indices.steps.averaging import on_one_frequency
from hpi_teach.judging.refits import refit

TESTS = ("in sample", "held out", "ahead")
FOLDS = 5
VINTAGES = 4
ROUNDING = 1e-4  # in percent: two indices that differ by less are one


def error_against(index: PriceIndex | pd.Series, truth: PriceIndex | pd.Series) -> float:
    """The root mean square gap, in percent, between the log index and the true one.

    The mean gap is removed first, so that the choice of base does not matter. `truth` may be an
    official series: if its periods are longer, the index is averaged over them.

    Examples
    --------
    >>> import hpi_teach as hpi
    >>> sales, truth = hpi.simulate_market(size=3000)
    >>> error_against(hpi.median_index(sales), truth) > 5
    True
    """
    return float(np.sqrt(np.mean(gaps_from(*as_indices([index, truth])).dropna() ** 2)))


def accuracy(
    index: PriceIndex,
    test: str = "in sample",
    folds: int = FOLDS,
    vintages: int = VINTAGES,
    sales: Sales | None = None,
    n_jobs: int | None = None,
) -> float:
    """How well the index carries a home's first price to its second: the median absolute error.

    Parameters
    ----------
    test : {"in sample", "held out", "ahead"}
        Use the index as it is; or refit it without each of `folds` groups of homes, and judge
        it on those; or predict each of the last `vintages` periods from the periods before it.
    sales : Sales, optional
        Where the pairs come from, in sample, if not from the index's own sales.
    n_jobs : int, optional
        Processes for the refits, as in joblib. A ``joblib.parallel_config`` block works too.

    Returns
    -------
    float
        0.09 means that half of the second prices are predicted to within 9%.

    Examples
    --------
    >>> import hpi_teach as hpi
    >>> round(accuracy(hpi.repeat_sales_index(hpi.datasets.seattle_sales(screen=False))), 4)
    0.1074
    """
    return typical(pair_errors(index, test, folds, vintages, sales, n_jobs))


def revision(index: PriceIndex, vintages: int = VINTAGES, n_jobs: int | None = None) -> float:
    """The mean absolute change, in percent, of published values when one period is added.

    It is averaged over the additions of each of the last `vintages` periods.

    Examples
    --------
    >>> import hpi_teach as hpi
    >>> revision(hpi.median_index(hpi.datasets.seattle_sales()))  # doctest: +SKIP
    0.0
    """
    return float(revisions(past_vintages([index], vintages, n_jobs)[0]).mean())


def stl_volatility(index: PriceIndex | pd.Series) -> float:
    """The standard deviation, in percent, of what is neither trend nor season in the log index.

    Unlike `PriceIndex.volatility`, it does not count a real seasonal swing as noise.

    Examples
    --------
    >>> import hpi_teach as hpi
    >>> median = hpi.median_index(hpi.datasets.seattle_sales())
    >>> stl_volatility(median.smooth()) < stl_volatility(median)
    True
    """
    [index] = as_indices([index])
    if not seasons.shows_seasons(index):
        raise InputError(f"{seasons.TOO_SHORT} The {index.name} index has too few values.")
    return float(100 * seasons.remainder(index).std(ddof=1))


def gaps_from(index: PriceIndex, truth: PriceIndex) -> pd.Series:
    """Log index less log truth, in percent, around its mean. Shorter periods are averaged."""
    index, truth = on_one_frequency(index, truth)
    gaps = 100 * (np.log(index.values) - np.log(truth.values))
    if gaps.count() < 2:
        raise InputError(
            f"The {index.name} index ({index.periods[0]} to {index.periods[-1]}) and the "
            f"{truth.name} one ({truth.periods[0]} to {truth.periods[-1]}) "
            "have no period in common, or only one."
        )
    return gaps - gaps.mean()


def pair_errors(
    index: PriceIndex,
    test: str = "in sample",
    folds: int = FOLDS,
    vintages: int = VINTAGES,
    sales: Sales | None = None,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Predicted second price / real second price - 1, for each pair that the test covers."""
    require_known(test, TESTS, "test")
    if test == "held out":
        return held_out_errors([index], folds, n_jobs)[0]
    if test == "ahead":
        return ahead_errors(past_vintages([index], vintages, n_jobs)[0])
    sales = sales or index.sales
    if sales is None:
        raise InputError(f"The {index.name} index has no sales of its own. Pass sales=...")
    return _errors(index.values, sales, *pair_rows(sales))


def held_out_errors(indices: Sequence[PriceIndex], folds: int, n_jobs: int | None) -> np.ndarray:
    """For indices of one fit, the errors on homes that were left out with all their sales."""
    require_whole(folds, "folds", at_least=2)
    sales = sales_to_refit(indices[0])
    first, second = pair_rows(sales)
    # Homes are dealt into folds by price, so the folds do not depend on the order of the rows.
    ranked = first[np.lexsort((sales.log_prices[second], sales.log_prices[first]))]
    homes = pd.unique(sales.home_codes[ranked])
    fold = pd.Series(np.arange(len(homes)) % folds, homes).reindex(sales.home_codes).to_numpy()
    parts = [fold != left_out for left_out in range(folds)]
    errors = np.empty((len(indices), len(first)))
    for part, again in zip(parts, refit(indices, parts, n_jobs, "Holding out homes"), strict=True):
        out = ~part[first]
        errors[:, out] = [_errors(index.values, sales, first[out], second[out]) for index in again]
    return errors


def past_vintages(
    indices: Sequence[PriceIndex], vintages: int, n_jobs: int | None
) -> list[list[PriceIndex]]:
    """Each index of one fit as it stood before each of the last periods came in, and as it is."""
    require_whole(vintages, "vintages", at_least=1)
    sales = sales_to_refit(indices[0])
    ends = np.flatnonzero(sales.counts)[1:-1][-vintages:]
    if not len(ends):
        raise InputError("Earlier vintages need at least three periods with sales.")
    earlier = refit(
        indices, [sales.period_codes <= end for end in ends], n_jobs, "Earlier vintages"
    )
    return [list(history) for history in zip(*earlier, indices, strict=True)]


def ahead_errors(history: list[PriceIndex]) -> np.ndarray:
    """Errors on second sales in each vintage's next period, with its last value carried forward."""
    sales = sales_to_refit(history[-1])
    first, second = pair_rows(sales)
    sold, errors = sales.periods[sales.period_codes[second]], []
    for known, following in pairwise(history):
        new = sold == following.periods[-1]
        values = known.values.reindex(sales.periods)
        values[following.periods[-1]] = known.values.dropna().iloc[-1]
        errors.append(_errors(values, sales, first[new], second[new]))
    return np.concatenate(errors)


def vintage_table(history: list[PriceIndex]) -> pd.DataFrame:
    """A column for each vintage, named after its last period, based on their first shared one."""
    table = pd.DataFrame({index.periods[-1]: index.values for index in history})
    shared = table.dropna()
    return 100 * table / (shared.iloc[0] if len(shared) else np.nan)


def revisions(history: list[PriceIndex]) -> pd.Series:
    """The mean absolute change, in percent, that each added period brought."""
    return 100 * np.log(vintage_table(history)).diff(axis=1).abs().mean()


def typical(errors: np.ndarray) -> float:
    """The median absolute error, over the pairs for which the index has both values."""
    return float(pd.Series(errors).abs().median())


def _errors(values: pd.Series, sales: Sales, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    deflated = (
        sales.log_prices - np.log(values.reindex(sales.periods).to_numpy())[sales.period_codes]
    )
    return np.expm1(deflated[first] - deflated[second])


def sales_to_refit(index: PriceIndex) -> Sales:
    if index.sales is None or index.recipe is None or not index.recipe.can_refit:
        raise InputError(
            f"This {index.name} index cannot be refitted. Refits need an index that one of the "
            "package's methods made from sales in this run, and the whole market, not a local one. "
            "For a model of your own, give compare a function that fits it to any sales."
        )
    return index.sales
