"""Fit any method to any sales: one of ours, or a function of your own."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.data.sales import Sales, require_sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.recipe import Recipe
from hpi_teach.indices.steps.frequencies import middles

HOW = (
    "Give the whole market's index as a method made it from sales in this run, a TwoBranchNetwork, "
    "or a function of the sales. For a Keras model of your own, give compare or backtest one that "
    "trains it and returns hpi.residual_index(model, inputs, sales)."
)


def recipe_of(method: Any, sales: Sales) -> Recipe:
    """How to fit the method afresh. Its `fit` gives an index, or a model with `residual_index`."""
    if isinstance(method, PriceIndex):
        if method.recipe is None or method.recipe.origin is None:
            raise InputError(f"This {method.name} index cannot be fitted again. {HOW}")
        return method.recipe
    if isinstance(method, type):
        raise InputError(f"Give an object, as in {method.__name__}(features), and not its class.")
    if hasattr(method, "residual_index"):
        # A copy is fitted, so that the user's own network stays as it is.
        return Recipe(lambda part: copy.copy(method).fit(part, progress=False), {}, sales.origin)
    if not callable(method) or hasattr(method, "fit"):
        raise InputError(f"A {type(method).__name__} is not a method. {HOW}")
    return Recipe(partial(_fit_function, method), {}, sales.origin)


def index_of(method: Any, sales: Sales | None) -> Any:
    """The index of a network or a function, with a recipe to refit it. Others pass as they are."""
    if not (callable(method) or hasattr(method, "residual_index")):
        return method
    if sales is None:
        raise InputError("A function or a network needs sales to be fitted to. Pass sales=...")
    require_sales(sales)
    recipe, name = recipe_of(method, sales), getattr(method, "__name__", "")
    index = replace(market_index(recipe.fit(sales)), sales=sales, recipe=recipe)
    is_own = name.isidentifier() and not name.endswith("_index")
    return replace(index, method=name) if is_own else index


def market_index(fitted: Any) -> PriceIndex:
    return fitted if isinstance(fitted, PriceIndex) else fitted.residual_index()


class Predictor:
    """Indices from any model that predicts log prices: ask it for the same homes on other dates."""

    def __init__(self, model: Any, sales: Sales) -> None:
        self.model, self.sales = model, sales

    def home_indices(self, homes: pd.DataFrame) -> pd.DataFrame:
        periods, paths = self.sales.periods, []
        for middle in middles(periods).floor("D"):
            redated = homes.drop(columns=self.sales.price).assign(**{self.sales.date: middle})
            paths.append(np.ravel(self.model.predict(redated)))
        logs = np.column_stack(paths).astype(float)
        if np.abs(logs).mean() > 100:
            raise InputError(
                f"The model predicts about {logs.mean():,.0f}. Train it on log prices."
            )
        return pd.DataFrame(100 * np.exp(logs - logs[:, :1]), homes.index, periods)

    def residual_index(self) -> PriceIndex:
        homes = self.sales.table.sample(min(len(self.sales), 500), random_state=0)
        return PriceIndex.from_series(np.exp(np.log(self.home_indices(homes)).mean()))


def _fit_function(function: Callable[[Sales], Any], sales: Sales) -> Any:
    fitted = function(sales)
    if isinstance(fitted, pd.Series):
        fitted = PriceIndex.from_series(fitted)
    elif not (isinstance(fitted, PriceIndex) or hasattr(fitted, "residual_index")):
        if not hasattr(fitted, "predict") or hasattr(fitted, "layers"):  # Keras needs arrays
            raise InputError(
                f"The function returned a {type(fitted).__name__}. Return an index, such as "
                "hpi.residual_index(model, inputs, sales), a fitted TwoBranchNetwork, or a model "
                "whose predict takes a table of dated homes and gives log prices."
            )
        return Predictor(fitted, sales)
    index = market_index(fitted)
    if index.periods.freq != sales.periods.freq or index.counts.sum() > len(sales):
        raise InputError(
            "The function's index has other periods than the sales that it was given, or more "
            "sales. It must use its own argument, or it will have seen what it is tested on."
        )
    return fitted
