"""`compare`: every criterion for several indices, in one table (lesson 15)."""

import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.data.sales import Sales
from hpi_teach.indices.lineup import as_indices, distinct_names
from hpi_teach.indices.pairs import pair_rows
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.seasons import shows_seasons
from hpi_teach.judging import assistive, criteria
from hpi_teach.judging.refits import by_fit

ERROR, VOLATILITY, REVISION = "error %", "volatility %", "revision %"
IN_SAMPLE, HELD_OUT, AHEAD = "in sample %", "held out %", "ahead %"
OFFICIAL, STL, ASSISTIVE = "gap to official %", "STL volatility %", "assistive %"


def compare(
    *indices: PriceIndex | pd.Series,
    truth: PriceIndex | None = None,
    refit: bool = True,
    folds: int = criteria.FOLDS,
    vintages: int = criteria.VINTAGES,
    n_jobs: int | None = None,
    official: PriceIndex | pd.Series | None = None,
) -> pd.DataFrame:
    """One row for each index and one column for each criterion, in percent. Lower is better.

    The columns are the error against `truth`, the same gap to an `official` series, volatility,
    `stl_volatility`, the three tests of `accuracy`, `assistive_accuracy` and `revision`. One that
    cannot be had, such as accuracy without repeat sales, is left out.

    Parameters
    ----------
    refit : bool
        False leaves out the criteria that fit each method ``folds + vintages`` more times.
    folds, vintages, n_jobs
        As for `accuracy`.

    Examples
    --------
    >>> import hpi_teach as hpi
    >>> sales = hpi.datasets.seattle_sales()
    >>> list(compare(hpi.repeat_sales_index(sales), refit=False))
    ['volatility %', 'STL volatility %', 'in sample %']
    """
    judged = as_indices(indices)
    rows: list[dict[str, float]] = [{} for _ in judged]
    any_sales = next((index.sales for index in judged if index.sales), None)
    for row, index in zip(rows, judged, strict=True):
        if truth is not None:
            row[ERROR] = criteria.error_against(index, truth)
        if official is not None:
            row[OFFICIAL] = criteria.error_against(index, official)
        row[VOLATILITY] = 100 * index.volatility()
        if shows_seasons(index):
            row[STL] = criteria.stl_volatility(index)
        sales = index.sales or any_sales
        if sales and sales.periods.freq == index.periods.freq and _has_pairs(sales):
            row[IN_SAMPLE] = 100 * criteria.accuracy(index, sales=sales)

    # One valuation model serves all, with the features of the first index that has any.
    features = next((i.features for i in judged if i.features and i.features.columns), None)
    for positions in by_fit(judged) if refit else []:
        group = [judged[position] for position in positions]
        histories = criteria.past_vintages(group, vintages, n_jobs)
        for position, history in zip(positions, histories, strict=True):
            rows[position][REVISION] = criteria.mean_revision(history)
        sales = criteria.sales_to_refit(group[0])
        if features and set(features.columns) <= set(sales.table.columns):
            ratios = assistive.error_ratios(histories, sales, features)
            for position, ratio in zip(positions, ratios, strict=True):
                rows[position][ASSISTIVE] = 100 * ratio
        if _has_pairs(sales):
            held_out = criteria.held_out_errors(group, folds, n_jobs)
            for position, history, errors in zip(positions, histories, held_out, strict=True):
                rows[position][HELD_OUT] = 100 * criteria.typical(errors)
                rows[position][AHEAD] = 100 * criteria.typical(criteria.ahead_errors(history))
    table = pd.DataFrame(rows, distinct_names(judged))
    return table.filter(
        [ERROR, OFFICIAL, VOLATILITY, STL, IN_SAMPLE, HELD_OUT, AHEAD, ASSISTIVE, REVISION]
    )


def _has_pairs(sales: Sales) -> bool:
    try:
        return len(pair_rows(sales)[0]) > 0
    except InputError:
        return False
