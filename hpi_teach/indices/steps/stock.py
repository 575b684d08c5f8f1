"""The housing stock: which of its homes can be priced, and its markets with fixed weights."""

import difflib
from collections.abc import Mapping
from itertools import pairwise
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
from hpi_teach.indices.steps.frequencies import propagate
from hpi_teach.stats.shared_errors import Sources, combined, named_covariance

Stock: TypeAlias = Mapping[object, float] | pd.Series | pd.DataFrame | str | Path
STOCK = "housing stock"
MOST_LEFT_OUT = 0.05  # the share of a stock that may be left out for want of sales


def lists_weights(table: pd.DataFrame, by: str | None) -> bool:
    """Whether a table has a row for each market and one other column, and not a row a home."""
    return by is not None and table.shape[1] == 2 and table[find_column(table, by)].is_unique


def market_weights(stock: Stock, by: str) -> tuple[dict[str, float], str]:
    """Each market's weight, as given or as its number of homes, and the mean that suits it."""
    stock, mean = read_values(stock) if isinstance(stock, str | Path) else stock, "arithmetic"
    if isinstance(stock, pd.DataFrame):
        by = find_column(stock, by)
        if lists_weights(stock, by):
            stock = stock.set_index(by).iloc[:, 0]
        else:
            markets, mean = find_levels(stock[by]), "geometric"
            stock = pd.Series(np.bincount(level_codes(stock[by], markets)), markets)
    weights = pd.to_numeric(pd.Series(stock), errors="coerce").astype(float).rename(label)
    if not (weights.index.is_unique and weights.between(0, 1e300).all() and weights.sum() > 0):
        raise InputError(f"Expected one weight, of zero or more, for each market in {by!r}.")
    return weights.to_dict(), mean


def known_homes(
    homes: pd.DataFrame, levels: Mapping[str, list[str]], most_left_out: float = 1
) -> tuple[np.ndarray, list[str]]:
    """Which homes have only labels that are among the sales' `levels`, and a note on the others."""
    known, unseen = np.ones(len(homes), bool), []
    for name, sold in levels.items():
        found = find_levels(homes[name])
        is_seen = np.isin(found, sold)
        known &= is_seen[level_codes(homes[name], found)]
        unseen += [_with_nearest(name, str(it), sold) for it in np.array(found)[~is_seen][:7]]
    count = f"{np.sum(~known):,} of {len(homes):,} homes"
    note = f"{count} are of a kind that never sold: {listing(unseen)}."
    if not known.any() or np.mean(~known) > most_left_out:
        raise InputError(f"{note} Spell their labels as the sales do.")
    return known, [f"Left out: {note}"] if unseen else []


def _with_nearest(name: str, level: str, levels: list[str]) -> str:
    nearest = [it for it in levels if level.casefold() in it.casefold()]
    nearest = nearest or difflib.get_close_matches(level, levels)
    return f"{name!r} is {level!r}" + "".join(f" (the sales have {it!r})" for it in nearest[:1])


def weigh_markets(
    index: Index, local: Mapping[str, Estimate], weights: dict[str, float], mean: str
) -> Index:
    """The weighted mean of the markets' indices. Each counts from its first value to its last."""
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
    parts = [local[name] for name in shares.index]
    path, gradients = _chained_mean(parts, shares.to_numpy(), mean == "arithmetic")
    advice = "Choose a longer period, or larger markets."
    if np.isfinite(path).sum() < 2:
        raise InputError(f"There are no two periods in which every market has a value. {advice}")

    notes = [f"The {mean} mean of {len(shares):,} markets by {index.by!r}, with fixed weights."]
    if len(absent):
        notes.append(f"Left out: {left_out}: {listing(absent.index)}.")
    if unweighted := [name for name in measured if name not in weights]:
        notes.append(f"Markets with sales, but not in the stock: {listing(unweighted)}.")
    if brief := [part.market for part in parts if not part.measured[[0, -1]].all()]:
        notes.append(f"These count only from their first value to their last: {listing(brief)}.")
    if np.isnan(path).any():
        notes.append(f"No value where any market has none. {advice}")
    sources = combined(zip(gradients, (part.error_sources for part in parts), strict=True))
    return index._with_path(
        path,
        _covariance(index, parts, gradients, sources),
        error_sources=sources,
        degrees_of_freedom=np.nansum([part.degrees_of_freedom for part in parts]) or np.nan,
        adjustments=(*index.adjustments, STOCK),
        notes=tuple(notes),
        _filled=np.any([part.filled for part in parts], axis=0) & np.isfinite(path),
        _tables={},
    )


def _chained_mean(
    parts: list[Estimate], weights: np.ndarray, arithmetic: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Link each period to the one before by the markets that exist in both.

    The result is the log path, and its gradient with respect to each market's.
    """
    logs, measured = np.log([it.values for it in parts]), np.array([it.measured for it in parts])
    exists = (measured.cumsum(axis=1) > 0) & (measured[:, ::-1].cumsum(axis=1)[:, ::-1] > 0)
    whole = np.flatnonzero(exists.any(axis=0) & (np.isfinite(logs) | ~exists).all(axis=0))
    size = logs.shape[1]
    path, gradients = np.full(size, np.nan), np.zeros((len(parts), size, size))
    path[whole[:1]] = 0
    for ends in pairwise(whole):
        both = np.flatnonzero(exists[:, ends].all(axis=1))
        levels = logs[np.ix_(both, ends)]
        values = weights[both, None] * np.exp(levels * arithmetic)
        totals = values.sum(axis=0) if len(both) else np.full(2, np.nan)
        means = np.log(totals) if arithmetic else (values * levels).sum(axis=0) / totals
        path[ends[1]] = path[ends[0]] + means[1] - means[0]
        gradients[:, ends[1]] = gradients[:, ends[0]]
        gradients[both[:, None], ends[1], ends] += values / totals * [-1, 1]
    for part, gradient in zip(parts, gradients, strict=True):  # each is relative to its base
        gradient -= np.outer(gradient.sum(axis=1).round(12), part._base_level()[1])
    return path, gradients


def _covariance(
    whole: Estimate, parts: list[Estimate], gradients: np.ndarray, sources: Sources
) -> np.ndarray:
    """Markets have no sale in common, but they may share named sources of error.

    Smoothed ones share errors that have no name, and the whole market's covariance holds those.
    Only the departure of their weights from their shares of the sales then adds to it.
    """
    if not sources and (whole.smoothed or method_named(whole.method).smooths):
        counts = np.array([part.counts.sum() for part in parts])
        shares = counts / counts.sum()
        gap = shares @ [part.log_path for part in parts] - whole.log_path
        total = whole.covariance + np.outer(gap, gap)
        gradients = gradients - shares[:, None, None] * (np.eye(len(gap)) - np.eye(len(gap))[0])
    else:
        total = named_covariance(sources)
    for part, gradient in zip(parts, gradients, strict=True):
        total = total + propagate(gradient, part.covariance - named_covariance(part.error_sources))
    return total
