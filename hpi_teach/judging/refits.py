"""Make indices again from parts of their sales, through joblib and with a progress bar."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from hpi_teach.data.errors import InputError, require_whole
from hpi_teach.data.sales import Sales
from hpi_teach.indices.pairs import pair_rows
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.recipe import Recipe
from hpi_teach.judging.fits import HOW, market_index

FOLDS, VINTAGES = 5, 4


@dataclass(frozen=True)
class Refits:
    """Indices from one fit, such as a network's two readings. Each refit serves them all.

    Each index gets a table of values, with a row for each period and a column for each refit.
    """

    indices: Sequence[PriceIndex]
    folds: int = FOLDS
    vintages: int = VINTAGES
    n_jobs: int | None = None
    progress: bool = True

    @property
    def sales(self) -> Sales:
        if (index := self.indices[0]).sales is None or not can_refit(index):
            raise InputError(f"This {index.name} index cannot be refitted. {HOW}")
        return index.sales

    def without_homes(self) -> tuple[np.ndarray, list[pd.DataFrame]]:
        """The fold of each sale's home, and the tables of values without each fold."""
        require_whole(self.folds, "folds", at_least=2)
        sales, (first, second) = self.sales, pair_rows(self.sales)
        # Homes are dealt into folds by price, so the folds do not depend on the order of the rows.
        ranked = first[np.lexsort((sales.log_prices[second], sales.log_prices[first]))]
        place = pd.Index(pd.unique(sales.home_codes[ranked])).get_indexer(sales.home_codes)
        fold = np.where(place < 0, -1, place % self.folds)
        return fold, self._tables([fold != it for it in range(self.folds)], "Holding out homes")

    def as_they_stood(self) -> list[pd.DataFrame]:
        """The tables of vintages, named after their last periods, on the first base they share."""
        require_whole(self.vintages, "vintages", at_least=1)
        sales = self.sales
        if len(ends := np.flatnonzero(sales.counts)[1:][-self.vintages - 1 :]) < 2:
            raise InputError("Earlier vintages need at least three periods with sales.")
        tables = self._tables([sales.period_codes <= end for end in ends[:-1]], "Earlier vintages")
        for table, index in zip(tables, self.indices, strict=True):
            table["now"] = index.values
            table.columns = sales.periods[ends]
        return [100 * table / table.iloc[table.notna().all(axis=1).argmax()] for table in tables]

    def _tables(self, parts: list[np.ndarray], label: str) -> list[pd.DataFrame]:
        recipes = [index.recipe for index in self.indices]
        tasks = [delayed(_values)(recipes, self.sales, part) for part in parts]
        by_index = zip(*run_fits(tasks, self.n_jobs, label, self.progress), strict=True)
        return [pd.DataFrame(dict(enumerate(values)), self.sales.periods) for values in by_index]


def can_refit(index: PriceIndex) -> bool:
    """Not if it holds values that were made elsewhere, or other periods than its sales'."""
    if index.sales is None or index.recipe is None:
        return False
    return {"extend", "averaged", "relative_to"}.isdisjoint(it.name for it in index.recipe.steps)


def run_fits(tasks: list[Any], n_jobs: int | None, label: str, progress: bool) -> list[Any]:
    """The result of each of joblib's delayed calls."""
    line = "{desc}: |{bar:20}| fit {n}/{total}"
    with warnings.catch_warnings():
        # joblib takes a worker's import of TensorFlow for a leak, and harmlessly restarts it.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        results = Parallel(n_jobs, return_as="generator")(tasks)
        style = {"file": sys.stdout, "bar_format": line, "delay": 0.5, "disable": not progress}
        return list(tqdm(results, label, len(tasks), **style))


def _values(recipes: list[Recipe], sales: Sales, part: np.ndarray) -> list[pd.Series]:
    """No criterion needs the base or another fit's markets, and a vintage may end before either."""
    fitted = recipes[0].fit_part(sales, part)
    indices = (recipe.finish(fitted, skip=["rebase", "with_local"]) for recipe in recipes)
    return [market_index(index).values for index in indices]
