"""`compare`: every criterion for several indices, in one table (lesson 15)."""

import warnings
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.data.features import Features
from hpi_teach.data.sales import Sales
from hpi_teach.indices.lineup import as_indices, distinct_names
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps import seasons
from hpi_teach.judging import criteria
from hpi_teach.judging.fits import index_of
from hpi_teach.judging.refits import FOLDS, VINTAGES, Refits, can_refit
from hpi_teach.stats.bootstrap import differences

ERROR, VOLATILITY, REVISION = "error %", "volatility %", "revision %"
IN_SAMPLE, HELD_OUT, AHEAD = "in sample %", "held out %", "ahead %"
OFFICIAL, STL, ASSISTIVE = "gap to official %", "STL volatility %", "assistive %"

# How a criterion sums up one number for each period. The others have an error for each sale.
_OVER_PERIODS: dict[str, Callable[..., Any]] = {
    ERROR: np.nanstd,
    OFFICIAL: np.nanstd,
    VOLATILITY: np.nanmean,
    STL: partial(np.nanstd, ddof=1),
    REVISION: np.nanmean,
}
_ORDER = [ERROR, OFFICIAL, VOLATILITY, STL, IN_SAMPLE, HELD_OUT, AHEAD, ASSISTIVE, REVISION]


class Comparison(pd.DataFrame):
    """A table of scores, which shows a * beside each that is clearly worse than the best."""

    _metadata = ["_parts"]  # noqa: RUF012
    note = "Lower is better. * Clearly worse than the best, by a paired 90% bootstrap interval."

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """A row for each criterion and method.

        It has the ``score``, its ``difference`` from the best score with a paired 90% interval,
        and whether that is ``clear`` of zero.
        """
        tables = {criterion: paired(found, criterion) for criterion, found in self._parts.items()}
        return pd.concat(tables, names=["criterion", "method"])

    def marked(self) -> pd.DataFrame:
        """The scores as text, with their marks."""
        clear = self.intervals["clear"].unstack(0).reindex_like(self).eq(True)
        text = self.map(lambda cell: f"{cell:.2f}" if isinstance(cell, float) else str(cell))
        return text.replace("nan", "") + np.where(clear, "*", " ")

    def __repr__(self) -> str:
        return f"{self.marked().to_string()}\n{self.note}"

    def _repr_html_(self) -> str:
        return f"{self.marked().to_html()}<p>{self.note}</p>"


def compare(
    *indices: Any,
    truth: PriceIndex | None = None,
    refit: bool = True,
    folds: int = FOLDS,
    vintages: int = VINTAGES,
    n_jobs: int | None = None,
    official: PriceIndex | pd.Series | None = None,
    sales: Sales | None = None,
    progress: bool = True,
) -> Comparison:
    """One row for each index and one column for each criterion, in percent. Lower is better.

    The columns are the error against `truth`, the same gap to an `official` series, volatility,
    `stl_volatility`, the three tests of `accuracy`, `assistive_accuracy` and `revision`. One that
    cannot be had, such as accuracy without repeat sales, is left out.

    Parameters
    ----------
    indices : PriceIndex, Series, TwoBranchNetwork or function
        A network, or a function as for `backtest`, is fitted to the `sales`. That is how a model
        of your own gets the criteria that need refits.
    refit : bool
        False leaves out the criteria that fit each method ``folds + vintages`` more times.
    folds, vintages, n_jobs, progress
        As for `accuracy`.
    sales : Sales, optional
        By default, those of the first index that has any.

    Examples
    --------
    >>> import hpi_teach as hpi
    >>> sales = hpi.datasets.seattle_sales()
    >>> list(compare(hpi.repeat_sales_index(sales), refit=False))
    ['volatility %', 'STL volatility %', 'in sample %']
    """
    given = indices[0] if len(indices) == 1 and isinstance(indices[0], list | tuple) else indices
    sales = sales or next((i.sales for i in given if isinstance(i, PriceIndex) and i.sales), None)
    given = as_indices([index_of(method, sales) for method in given])
    judged = dict(zip(distinct_names(given), given, strict=True))
    parts: dict[str, dict[str, Any]] = {criterion: {} for criterion in _ORDER}
    fits = defaultdict(list)  # the names of the indices that come from each fit
    for name, index in judged.items():
        for criterion, reference in [(ERROR, truth), (OFFICIAL, official)]:
            if reference is not None:
                parts[criterion][name] = criteria.gaps_from(index, *as_indices([reference]))
        parts[VOLATILITY][name] = 100 * index.rolling_volatility()
        if seasons.shows_seasons(index):
            parts[STL][name] = 100 * seasons.remainder(index)
        own = index.sales or sales
        if own and own.periods.freq == index.periods.freq:
            with suppress(InputError):  # the sales may have no pairs
                parts[IN_SAMPLE][name] = 100 * criteria.pair_errors(index, sales=own)
        if refit and index.recipe and can_refit(index):
            fits[id(index.recipe.options)].append(name)

    # One valuation model serves all, with the features of the first index that has any.
    features = next((i.features for i in given if i.features and i.features.columns), None)
    for names in fits.values():
        refits = Refits([judged[name] for name in names], folds, vintages, n_jobs, progress)
        has_pairs = names[0] in parts[IN_SAMPLE]
        for criterion, each in _after_refits(refits, features, has_pairs).items():
            parts[criterion] |= zip(names, each, strict=True)

    parts = {criterion: found for criterion, found in parts.items() if found}
    table = Comparison({name: _scores(found, name) for name, found in parts.items()}, list(judged))
    table._parts = parts
    return table


def _after_refits(
    refits: Refits, features: Features | None, has_pairs: bool
) -> dict[str, list[Any]]:
    sales, vintages = refits.sales, refits.as_they_stood()
    found = {REVISION: [criteria.revisions(it) for it in vintages]}
    if features and set(features.columns) <= set(sales.table.columns):
        found[ASSISTIVE] = [100 * criteria.assisted_errors(it, sales, features) for it in vintages]
    if has_pairs:
        fold, tables = refits.without_homes()
        found[HELD_OUT] = [100 * criteria.held_out_errors(it, sales, fold) for it in tables]
        found[AHEAD] = [100 * criteria.ahead_errors(it, sales) for it in vintages]
    return found


def paired(parts: dict[str, Any], criterion: str) -> pd.DataFrame:
    """Each method's score and its difference from the best, on the same draws for all."""
    found = differences(partial(_sum_up, criterion), _rows(parts), criterion in _OVER_PERIODS)
    table = pd.DataFrame(found, list(parts), ["score", "difference", "lower", "upper"])
    return table.assign(clear=table["lower"] > criteria.ROUNDING)


def _scores(parts: dict[str, Any], criterion: str) -> pd.Series:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # no values give NaN
        return pd.Series(_sum_up(criterion, _rows(parts)), list(parts))


def _rows(parts: dict[str, Any]) -> np.ndarray:
    """A column for each method, and at least one row."""
    rows = pd.DataFrame({name: pd.Series(np.asarray(part)) for name, part in parts.items()})
    return (rows.dropna(how="all") if rows.count().any() else rows.reindex([0])).to_numpy()


def _sum_up(criterion: str, rows: np.ndarray) -> np.ndarray:
    if criterion in _OVER_PERIODS:
        return _OVER_PERIODS[criterion](rows, axis=0)
    return np.nanmedian(abs(rows), axis=0)
