"""Ways to judge an index, the same for every method (lesson 15).

Volatility needs only the index, and is `PriceIndex.volatility`. STL volatility and assistive
accuracy are from the draft of Krause and Johnson's comparison of index methods
(``papers/hpi_comp/hpicomp2.Rmd`` in github.com/andykrause/hpi_research).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.data.encoder import Encoder
from hpi_teach.data.errors import InputError, require_known
from hpi_teach.data.features import Features
from hpi_teach.data.sales import Sales
from hpi_teach.indices.lineup import as_indices
from hpi_teach.indices.pairs import pair_rows
from hpi_teach.indices.paths import design_without_time
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps import seasons
from hpi_teach.indices.steps.averaging import on_one_frequency
from hpi_teach.judging.refits import FOLDS, VINTAGES, Refits
from hpi_teach.stats.estimable import NormalEquations, is_zero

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
    progress: bool = True,
) -> float:
    """How well the index carries a home's first price to its second: the median absolute error.

    Parameters
    ----------
    test : {"in sample", "held out", "ahead"}
        Use the index as it is; or refit it without each of `folds` groups of homes, and judge
        it on those; or predict each of the last `vintages` periods from the periods before it.
    sales : Sales, optional
        Where the pairs come from, in sample, if not from the index's own sales.
    n_jobs, progress
        Processes for the refits, as in joblib, and whether a bar counts them.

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
    settings = {"folds": folds, "vintages": vintages, "n_jobs": n_jobs, "progress": progress}
    return _typical(pair_errors(index, test, sales, **settings))


def revision(
    index: PriceIndex, vintages: int = VINTAGES, n_jobs: int | None = None, progress: bool = True
) -> float:
    """The mean absolute change, in percent, of published values when one period is added.

    It is averaged over the additions of each of the last `vintages` periods.

    Examples
    --------
    >>> import hpi_teach as hpi
    >>> revision(hpi.median_index(hpi.datasets.seattle_sales()), progress=False)
    0.0
    """
    [table] = Refits([index], FOLDS, vintages, n_jobs, progress).as_they_stood()
    return float(revisions(table).mean())


def assistive_accuracy(
    index: PriceIndex,
    features: Features | Sequence[str] | None = None,
    vintages: int = VINTAGES,
    n_jobs: int | None = None,
    progress: bool = True,
) -> float:
    """A valuation model's median error with the index's help, as a share of its error without.

    For each of the last `vintages` periods, a regression on the `features` learns from all earlier
    sales and values that period's. It does so once from the prices as they were paid, and once
    from prices brought up to date by the index as it then stood. 1 means no help.

    Examples
    --------
    >>> import hpi_teach as hpi
    >>> hedonic = hpi.hedonic_index(hpi.datasets.seattle_sales("year"), ["tot_sf", "area"])
    >>> assistive_accuracy(hedonic, vintages=2, progress=False) < 0.8
    True
    """
    if (features := index.features if features is None else features) is None:
        raise InputError(f"The {index.name} index has no features for the model. Pass features=...")
    refits = Refits([index], FOLDS, vintages, n_jobs, progress)
    return _typical(assisted_errors(refits.as_they_stood()[0], refits.sales, features))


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
    seasons.require_seasons(index)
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
    index: PriceIndex, test: str = "in sample", sales: Sales | None = None, **settings: Any
) -> np.ndarray:
    """Predicted second price / real second price - 1, for each pair. `settings` are of `Refits`."""
    require_known(test, ["in sample", "held out", "ahead"], "test")
    refits = Refits([index], **settings)
    if test == "held out":
        fold, [table] = refits.without_homes()
        return held_out_errors(table, refits.sales, fold)
    if test == "ahead":
        return ahead_errors(refits.as_they_stood()[0], refits.sales)
    if (sales := sales or index.sales) is None:
        raise InputError(f"The {index.name} index has no sales of its own. Pass sales=...")
    return np.expm1(gain_errors(index.values.to_frame(), 0, sales, *pair_rows(sales)))


def gain_errors(
    table: pd.DataFrame, column: Any, sales: Sales, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """Predicted less real log gain of each pair of sales, by its `column` of a table of values."""
    paths, period = np.log(table.reindex(sales.periods).to_numpy(float)), sales.period_codes
    predicted = paths[period[second], column] - paths[period[first], column]
    return predicted - (sales.log_prices[second] - sales.log_prices[first])


def held_out_errors(table: pd.DataFrame, sales: Sales, fold: np.ndarray) -> np.ndarray:
    """The errors on homes that were left out with all their sales."""
    first, second = pair_rows(sales)
    return np.expm1(gain_errors(table, fold[first], sales, first, second))


def ahead_errors(vintages: pd.DataFrame, sales: Sales) -> np.ndarray:
    """Errors on second sales in each vintage's next period, with its last value carried forward."""
    first, second = pair_rows(sales)
    before = vintages.columns.get_indexer(sales.periods[sales.period_codes[second]]) - 1
    carried, new = vintages.ffill(limit_area="outside"), before >= 0
    return np.expm1(gain_errors(carried, before[new], sales, first[new], second[new]))


def assisted_errors(
    vintages: pd.DataFrame, sales: Sales, features: Features | Sequence[str]
) -> np.ndarray:
    """The valuation model's errors with the index's help, over its median error without."""
    encoder, period = Encoder.learn(sales, features), sales.period_codes
    design, errors = design_without_time(encoder, encoder.encode(sales.table)), []
    # A period without a value takes its neighbours'.
    paths = np.log(vintages).interpolate(limit_direction="both").to_numpy().T
    ends = sales.periods.get_indexer(vintages.columns)
    for path, end, following in zip(paths, ends, ends[1:], strict=False):
        earlier, new = period <= end, period == following
        model, homes = NormalEquations(design.rows(earlier)), design.rows(new)
        targets = sales.log_prices, sales.log_prices + path[end] - path[period]
        values = np.array([homes.predict(model.coefficients(it[earlier])) for it in targets])
        priced = is_zero(homes.predict(model.null_vector))
        errors.append((values - sales.log_prices[new])[:, priced])
    unhelped, helped = np.hstack(errors)
    return helped / (_typical(unhelped) or np.nan)


def revisions(vintages: pd.DataFrame) -> pd.Series:
    """The mean absolute change, in percent, that each added period brought."""
    return 100 * np.log(vintages).diff(axis=1).abs().mean()


def _typical(errors: np.ndarray) -> float:
    """The median absolute error, over the pairs for which the index has both values."""
    return float(pd.Series(errors).abs().median())
