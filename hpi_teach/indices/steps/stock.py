"""The housing stock: which of its homes can be priced, and its markets with fixed weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from hpi_teach.data.encoder import Encoder
from hpi_teach.data.errors import InputError, listing
from hpi_teach.data.levels import find_levels, label, level_codes
from hpi_teach.data.names import find_column
from hpi_teach.data.reading import read_values
from hpi_teach.indices.methods import method_named
from hpi_teach.indices.steps.estimate import Estimate, Index

Stock: TypeAlias = Mapping[object, float] | pd.Series | pd.DataFrame | str | Path
STOCK = "housing stock"
MOST_LEFT_OUT = 0.05  # the share of a stock that may be left out for want of sales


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


def homes_to_price(homes: pd.DataFrame, encoder: Encoder) -> tuple[pd.DataFrame, list[str]]:
    """Those homes whose labels all occur among the sales, and a note on any others."""
    homes = homes.rename(columns={find_column(homes, n): n for n in encoder.features.columns})
    keep, unseen = np.ones(len(homes), bool), []
    for name, levels in encoder.levels.items():
        found = find_levels(homes[name])
        is_seen = np.isin(found, levels)
        keep &= is_seen[level_codes(homes[name], found)]
        unseen += [f"{name} {level}" for level in np.array(found)[~is_seen]]
    if keep.all():
        return homes, []
    left_out = f"{np.sum(~keep):,} of {len(homes):,} homes are of a kind that never sold"
    if np.mean(~keep) > MOST_LEFT_OUT:
        raise InputError(f"{left_out}: {listing(unseen)}. Spell their labels as the sales do.")
    return homes[keep], [f"Left out: {left_out}: {listing(unseen)}."]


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
    if index.smoothed or method_named(index.method).smooths:
        covariance = _smoothed_covariance(index, local, shares)
    else:  # separate regressions have independent errors
        covariance = _independent_sum(local, shares)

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
    return index._with_path(
        path,
        covariance,
        degrees_of_freedom=sum(part.degrees_of_freedom for part in parts),
        adjustments=(*index.adjustments, STOCK),
        notes=tuple(notes),
        _filled=np.any([part.filled for part in parts], axis=0) & np.isfinite(path),
        _tables={},
    )


def _independent_sum(local: Mapping[str, Estimate], factors: pd.Series) -> np.ndarray:
    """The covariance of a weighted sum of markets whose errors are independent."""
    return np.asarray(sum(factor**2 * local[name].covariance for name, factor in factors.items()))


def _smoothed_covariance(
    whole: Estimate, local: Mapping[str, Estimate], weights: pd.Series
) -> np.ndarray:
    """Smoothed markets share errors, and the whole market's covariance holds those.

    With s each market's share of the sales, sum of w m = whole + sum of (w - s) m + gap. The
    factors w - s add up to zero, so shared errors cancel in the second term. The gap, between the
    sum of s m and the whole, counts as a bias. For the network it is zero.
    """
    known = np.isfinite(whole.log_path)
    parts = {name: part for name, part in local.items() if np.isfinite(part.log_path[known]).all()}
    counts = pd.Series({name: part.counts.sum() for name, part in parts.items()})
    shares = counts / counts.sum()
    gap = shares.to_numpy() @ [part.log_path for part in parts.values()] - whole.log_path
    own = _independent_sum(local, weights.sub(shares, fill_value=0))
    return whole.covariance + own + np.outer(gap, gap)
