"""An index of the housing stock: the indices of local markets, with fixed weights."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError, listing
from hpi_teach.data.levels import find_levels, label, level_codes
from hpi_teach.data.names import find_column
from hpi_teach.data.reading import read_values
from hpi_teach.indices.methods import method_named
from hpi_teach.indices.steps.estimate import Estimate, Index

Stock: TypeAlias = Mapping[object, float] | pd.Series | pd.DataFrame | str | Path
STOCK = "housing stock"
MOST_LEFT_OUT = 0.05  # the share of the weight that may lie in markets without an index


def lists_weights(table: pd.DataFrame, by: str | None) -> bool:
    """Whether a table has a row for each market and one other column, and not a row a home."""
    return by is not None and table.shape[1] == 2 and table[find_column(table, by)].is_unique


def market_weights(stock: Stock, by: str) -> dict[str, float]:
    """The weight of each market, as given or as its number of homes."""
    stock = read_values(stock) if isinstance(stock, str | Path) else stock
    if isinstance(stock, pd.DataFrame):
        by = find_column(stock, by)
        if lists_weights(stock, by):
            stock = stock.set_index(by).iloc[:, 0]
        else:
            markets = find_levels(stock[by])
            stock = pd.Series(np.bincount(level_codes(stock[by], markets)), markets)
    weights = pd.to_numeric(pd.Series(stock), errors="coerce").astype(float).rename(label)
    if not (weights.index.is_unique and weights.between(0, 1e300).all() and weights.sum() > 0):
        raise InputError(f"Expected one weight, of zero or more, for each market in {by!r}.")
    return weights.to_dict()


def weigh_markets(index: Index, local: Mapping[str, Estimate], weights: dict[str, float]) -> Index:
    """log I = sum of w log I(market), a geometric mean like the other indices here."""
    given = pd.Series(weights) / sum(weights.values())
    given = given[given > 0]
    measured = [name for name, part in local.items() if part.measured.any()]
    absent, shares = given.drop(measured, errors="ignore"), given.filter(measured)
    left_out = f"{absent.sum():.2%} of the stock is in markets that have no index"
    if absent.sum() > MOST_LEFT_OUT:
        raise InputError(
            f"{left_out}: {listing(absent.index)}. Those with one are {listing(measured)}. "
            "Check the names, or choose larger markets."
        )
    shares /= shares.sum()
    parts = [local[name] for name in shares.index]
    path = shares.to_numpy() @ [part.log_path for part in parts]
    # Separate regressions have independent errors. Smoothed ones do not: take the upper bound.
    shared_errors = index.smoothed or method_named(index.method).smooths
    factors = shares if shared_errors else shares**2
    covariance = sum(factor * part.covariance for factor, part in zip(factors, parts, strict=True))

    notes = [f"Fixed weights on {len(shares):,} markets by {index.by!r}."]
    if len(absent):
        notes.append(f"Left out: {left_out}: {listing(absent.index)}.")
    if unweighted := [name for name in measured if name not in weights]:
        notes.append(f"Markets with sales, but not in the stock: {listing(unweighted)}.")
    if np.isnan(path).any():
        advice = "Choose a longer period, or larger markets."
        if np.isfinite(path).sum() < 2:
            raise InputError(
                f"There are no two periods in which every market has a value. {advice}"
            )
        notes.append(f"No value where any market has none. {advice}")
    return replace(
        index,
        log_path=path,
        covariance=np.asarray(covariance),
        degrees_of_freedom=sum(part.degrees_of_freedom for part in parts),
        adjustments=(*index.adjustments, STOCK),
        notes=tuple(notes),
        _filled=np.any([part.filled for part in parts], axis=0) & np.isfinite(path),
        _published=None,
        _tables={},
    )
