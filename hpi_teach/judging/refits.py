"""Make indices again from parts of their sales, through joblib and with a progress bar."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from hpi_teach.data.errors import InputError
from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import LocalIndices, PriceIndex
from hpi_teach.indices.recipe import Recipe, options_for_part


def refit(
    indices: Sequence[PriceIndex], parts: Sequence[np.ndarray], n_jobs: int | None, label: str
) -> list[list[PriceIndex]]:
    """For each of `parts`, a mask over the sales, each index as it comes out from that part alone.

    The indices must all come from one fit, which is then repeated only once for each part.
    """
    sales, recipes = indices[0].sales, [index.recipe for index in indices]
    return run_fits([delayed(_refit)(sales, part, recipes) for part in parts], n_jobs, label)


def run_fits(tasks: list[Any], n_jobs: int | None, label: str, progress: bool = True) -> list[Any]:
    """The result of each of joblib's delayed calls."""
    line = "{desc}: |{bar:20}| fit {n}/{total}"
    with warnings.catch_warnings():
        # joblib takes a worker's import of TensorFlow for a leak, and harmlessly restarts it.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        results = Parallel(n_jobs, return_as="generator")(tasks)
        style = {"file": sys.stdout, "bar_format": line, "delay": 0.5, "disable": not progress}
        return list(tqdm(results, label, len(tasks), **style))


def fit_part(recipe: Recipe, sales: Sales, part: np.ndarray) -> Any:
    """The index, or the fitted model, from the sales where `part` is true."""
    if any(isinstance(v, np.ndarray) and len(v) != len(sales) for v in recipe.options.values()):
        raise InputError("The index has a weight for each of its own sales, and these are others.")
    try:
        return replace(recipe, options=options_for_part(recipe.options, part)).fit(
            sales.subset(part)
        )
    except InputError as error:
        raise InputError(f"The method cannot be fitted to part of the sales. {error}") from error


def by_fit(indices: Sequence[PriceIndex]) -> list[list[int]]:
    """Group the positions of indices that share a fit, such as one network's two readings."""
    groups: dict[int, list[int]] = {}
    for position, index in enumerate(indices):
        if index.recipe and index.recipe.can_refit and index.sales is not None:
            groups.setdefault(id(index.recipe.options), []).append(position)
    return list(groups.values())


def _refit(sales: Sales, part: np.ndarray, recipes: list[Recipe]) -> list[PriceIndex]:
    fitted = fit_part(recipes[0], sales, part)
    # Only the paths travel back from a worker.
    indices = [_whole_on_any_base(recipe).finish(fitted) for recipe in recipes]
    return [replace(index, sales=None, recipe=None, local=LocalIndices()) for index in indices]


def _whole_on_any_base(recipe: Recipe) -> Recipe:
    """No criterion needs the base or another fit's markets, and a vintage may end before either."""
    steps = (step for step in recipe.steps if step.name not in ("rebase", "with_local"))
    return replace(recipe, steps=tuple(steps))
