"""Columns that follow the price, such as a fee, a tax, a loan or a valuation.

As a feature, such a column would explain the market away. Each amount gets odds of being one: prior
odds from what it looks like among sales of one time, times the evidence of how it moves over time.
Ever larger homes in a flat market can look just like a rising valuation, so the odds may stay open.
Then the likelier reading is taken, and both answers are stated.
"""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from hpi_teach.data import limits
from hpi_teach.data.hints import names_a_size
from hpi_teach.data.screening.appraisal import Column, Sample, spread_evenly
from hpi_teach.data.screening.looks import Looks
from hpi_teach.data.screening.movements import Movements
from hpi_teach.data.screening.units import why_not_one_unit

_LEAST_VALUES = 12  # fewer different ones are counts or grades, not amounts
_ROUNDING, _REAL = 0.03, 0.15  # how far a log ratio ranges over the middle 80% of the sales
_SURE = np.log(100)  # log odds, for or against, that settle whether a column follows the price
_HARMLESS = 0.005  # a root mean square change in the log index
_DISGUISED = np.log(1 / 1000)  # the prior odds of a column that is no amount


class Suspicion(NamedTuple):
    """What becomes of a column, and the evidence in words. Unless refused, it may be named."""

    verdict: Literal["refused", "not chosen", "taken for a feature"]
    evidence: str


def find_suspects(sample: Sample) -> dict[str, Suspicion]:
    """Each column that follows the price, or that may do so and would then change the index."""
    faults = {
        name: "is worked out from the price"
        for name, column in sample.columns.items()
        if name in sample.scores and not names_a_size(name) and _is_function(column, sample)
    }
    logs = {name: _logs(column) for name, column in sample.columns.items() if name not in faults}
    amounts = {name: values for name, values in logs.items() if values is not None}
    factors = _factors_of_price(sample, amounts)
    if len(amounts) > limits.MAX_FEATURES:  # the others will not be chosen
        amounts = {n: amounts[n] for n in amounts if n in sample.scores or n in sum(factors, ())}
    faults |= {name: why for name in amounts if (why := why_not_one_unit(sample, amounts[name]))}

    looks = Looks(sample)
    priors = {name: looks.log_odds(name, values) for name, values in amounts.items()}
    for name, score in sample.scores.items():  # a class of value, or the logarithm of a valuation
        if name not in {*amounts, *faults} and score.var() > sample.excess.var() / 2:
            amounts[name], priors[name] = score * sample.excess.var() / score.var(), _DISGUISED
    quality = sample.appraise({*faults, *amounts}).quality
    odds = {
        n: priors[n] + Movements(sample, amounts[n], quality).log_bayes_factor() for n in amounts
    }
    for pair in factors:  # only one of the two can hold the market
        size, rate = sorted(pair, key=odds.__getitem__)
        faults[rate] = f"is the price divided by {size!r}"
        priors[size] -= max(odds[rate], 0)

    found = {name: Suspicion("refused", why) for name, why in faults.items()}
    # What neither goes with the price nor looks like a part of it can only follow the date.
    waiting = [name for name in amounts if name in sample.scores or priors[name] > -_SURE]
    waiting = [name for name in waiting if name not in faults and odds[name] > -1.5 * _SURE]
    # The most innocent come first, and each that is cleared helps to judge the rest.
    waiting.sort(key=odds.__getitem__)

    def movements(name: str, unknown: set[str]) -> Movements:
        return Movements(sample, amounts[name], sample.appraise(unknown).quality)

    for position, name in enumerate(waiting):
        unknown = {*left_out(found), *waiting[position:]}
        if suspicion := _judge(movements(name, unknown), priors[name]):
            found[name] = suspicion
    for name in [name for name in found if found[name].verdict != "refused"]:
        without, with_it = left_out(found) | {name}, left_out(found) - {name}
        answers = movements(name, without).both_answers(movements(name, with_it))
        found[name] = Suspicion(found[name].verdict, f"{found[name].evidence}: {answers}")
    return found


def _judge(movements: Movements, log_prior_odds: float) -> Suspicion | None:
    odds = log_prior_odds + movements.log_bayes_factor()
    if odds > _SURE:
        return Suspicion("refused", "rises and falls with the market, like a fee or a loan")
    if odds < -_SURE or movements.at_stake() < _HARMLESS:
        return None
    return Suspicion("not chosen" if odds > 0 else "taken for a feature", "may follow the price")


def left_out(suspects: dict[str, Suspicion]) -> set[str]:
    """The suspects that are never chosen as features."""
    return {name for name, its in suspects.items() if its.verdict != "taken for a feature"}


def refused(suspects: dict[str, Suspicion]) -> dict[str, str]:
    """The evidence against each suspect that cannot be a feature even if it is named."""
    return {name: its.evidence for name, its in suspects.items() if its.verdict == "refused"}


def _logs(column: Column) -> np.ndarray | None:
    """The logarithms of what could be amounts of money. A cash buyer's loan of 0 is missing."""
    if column.numbers is None or len(column.levels) < _LEAST_VALUES:
        return None
    positive = column.numbers > 0
    if positive.sum() < _LEAST_VALUES or np.mean(column.numbers < 0) > 0.01:
        return None
    logs = np.log(np.where(positive, column.numbers, np.nan))
    return logs if _range(spread_evenly(logs[positive], 300)) > _REAL else None


def _is_function(column: Column, sample: Sample) -> bool:
    """Whether the price alone gives the column: its logarithm, say, or a band of prices."""
    if column.numbers is not None and len(column.levels) >= _LEAST_VALUES:
        rows = spread_evenly(np.flatnonzero(np.isfinite(column.numbers)), 1_000)
        ranks = np.array([pd.Series(v[rows]).rank() for v in (column.numbers, sample.log_prices)])
        if len(rows) > 20 and ranks.std(axis=1).all() and abs(np.corrcoef(ranks)[0, 1]) > 0.9995:
            return True
    if not 2 < len(column.levels) < len(sample) / 10:
        return False
    order = np.argsort(sample.log_prices)
    gaps, changes = np.diff(sample.log_prices[order]), np.diff(column.codes[order]) != 0
    # Bands touch. Kinds of home whose prices never overlap lie apart.
    return changes.sum() < len(column.levels) and np.median(gaps[changes]) < 3 * gaps.mean()


def _factors_of_price(sample: Sample, logs: dict[str, np.ndarray]) -> list[tuple[str, str]]:
    """The pairs of columns whose product is the price, as of a size and a price per area."""
    rows = spread_evenly(np.arange(len(sample)), 300)
    prices = sample.log_prices[rows]
    names = [name for name, values in logs.items() if _range(prices - values[rows]) > _REAL]
    values = np.array([logs[name][rows] for name in names])
    pairs = []
    for name in [name for name in sample.scores if name in names][:10]:
        exact = np.flatnonzero(_range(prices - logs[name][rows] - values) < _ROUNDING)
        pairs += [(name, names[other]) for other in exact if names[other] != name]
    return [pair for pair in pairs if all(_range(logs[name][rows]) > _ROUNDING for name in pair)]


def _range(values: np.ndarray) -> np.ndarray:
    """The range of the middle 80% along the last axis. Missing if there are under ten values."""
    ordered, count = np.sort(values), np.isfinite(values).sum(axis=-1, keepdims=True)
    low, high = (
        np.take_along_axis(ordered, at, -1) for at in (count // 10, count - 1 - count // 10)
    )
    return np.where(count >= 10, high - low, np.nan)[..., 0]
