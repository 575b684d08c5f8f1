"""Columns that follow the price, such as a fee, a tax, a loan or a valuation.

As a feature, such a column would explain the market away. An exact function of the price, alone or
with one other column, is a fact. Any other amount gets odds: from signs among sales of one time,
and from whether it has a price index of its own. Ever larger homes in a flat market can look just
like a rising valuation, so the odds may stay open. Then the likelier reading is taken, and both
answers are stated.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from hpi_teach.data import limits
from hpi_teach.data.hints import names_a_rate, names_a_size, names_a_value
from hpi_teach.data.screening.model import Appraisal
from hpi_teach.data.screening.sample import (
    ENOUGH,
    FEW_LEVELS,
    HARDLY,
    IN_ORDER,
    MATERIAL,
    Sample,
    correlation,
    slope,
    spread_evenly,
    tame,
)
from hpi_teach.data.screening.units import why_not_one_unit

REFUSED, NOT_CHOSEN, TAKEN = "refused", "not chosen", "taken for a feature"
_SETTLED = 2  # odds are in powers of ten: 100 to 1 refuses a column, and 1 to 100 clears it
_PRIOR, _SIGN = -1, 1.5  # the odds with no sign either way, and what one sign adds
_HARMLESS = 0.005  # the change in the log index (root mean square) that a doubt must risk
_EXACTLY = 0.9995  # the rank correlation that rounding leaves
_ROUGHLY = 0.8  # the share of pairs in order, both ways, for a size and an asking price per area
_LINKED = 0.45  # a correlation that is no accident
_MONEY = 0.8  # a home that is 1% dearer has nearly 1% more of any money, but 0.6% more floor area
_METRES, _FEET = (30, 150), (600, 2_500)  # the median floor area of most registers
_DISGUISED = 0.75  # a column with this R² may be a class of value, or the logarithm of a valuation
# How far the mix of homes may drift, as a correlation with the date, and the chance of each.
_DRIFTS = {0.03: 0.5, 0.2: 0.45, 1.0: 0.05}
_SHARES = {1: 0.8, 0.5: 0.2}  # likewise, how much of the market a follower shows: some are capped

Pair = tuple[str, str]


class Suspicion(NamedTuple):
    """What becomes of a column, and the evidence in words. Unless refused, it may be named."""

    verdict: str
    evidence: str


def find_suspects(sample: Sample) -> dict[str, Suspicion]:
    """Each column that probably follows the price, or that may and would then change the index."""
    faults = {n: "is worked out from the price" for n in sample.telling if _is_function(n, sample)}
    names = list(dict.fromkeys([*sample.telling, *sample.columns]))[: limits.MAX_FEATURES]
    sound = [name for name in names if name not in faults]
    amounts = dict(_amounts(sample, sound))
    ties, factors = _ties(sample, sound, amounts)
    for name, other in ties:  # the other is judged for itself: it may be a list price, or rooms
        may_be_size = (name, other) in factors and not _is_ratio(name, other, sample)
        may_be_source = (other, name) in ties and sample.by_line[name] > sample.by_line[other]
        if not (may_be_size or may_be_source or names_a_size(name)):
            faults.setdefault(name, f"is worked out from the price and {other!r}")
    amounts = {name: logs for name, logs in amounts.items() if name not in faults}
    faults |= {n: why for n in amounts if (why := why_not_one_unit(sample, n, amounts[n]))}

    odds = {name: _PRIOR + _SIGN * _signs(name, sample, logs) for name, logs in amounts.items()}
    unclear = {*faults, *(name for name in odds if odds[name] >= _PRIOR)}
    for name in [name for name in sample.telling if name not in {*amounts, *faults}]:
        if sample.share(name) > _DISGUISED and len(sample.columns[name].levels) > 3:
            amounts[name], odds[name] = Appraisal(sample, {*names} - {name}).quality, -_SETTLED
            unclear.add(name)
    fit = Appraisal(sample, unclear)
    for name, logs in amounts.items():
        odds[name] += _moves_with_market(sample, logs, fit.quality - fit.effects.get(name, 0))
    found = {name: Suspicion(REFUSED, why) for name, why in faults.items()}
    for pair in [pair for pair in factors if not faults.keys() & pair]:
        size, rate = sorted(pair, key=lambda name: odds.get(name, _PRIOR))  # one holds the market
        verdict, why = REFUSED, f"is the price divided by {size!r}"
        if odds.get(rate, _PRIOR) - odds.get(size, _PRIOR) < _SIGN:
            verdict, why = NOT_CHOSEN, f"{why}, or the other way round. Name the size"
        found.setdefault(rate, Suspicion(verdict, why))
        odds[size] = -np.inf

    likely = {*found, *(name for name in odds if odds[name] > 0)}
    for name in [n for n in sample.telling if odds.get(n, -np.inf) > -_SETTLED and n not in found]:
        if odds[name] >= _SETTLED:
            why = "rises and falls with the market, like a fee or a loan"
            found[name] = Suspicion(REFUSED, why)
            continue
        markets = [Appraisal(sample, it).market for it in (likely - {name}, likely | {name})]
        chance = 10 ** np.clip(odds[name], -1, 0)  # a wide gap is stated even at long odds
        if name in likely or chance * np.std(markets[0] - markets[1]) > _HARMLESS:
            found[name] = Suspicion(NOT_CHOSEN if name in likely else TAKEN, _both(sample, markets))
    return found


def left_out(suspects: dict[str, Suspicion]) -> set[str]:
    """The suspects that are never chosen as features."""
    return {name for name, its in suspects.items() if its.verdict != TAKEN}


def _is_function(name: str, sample: Sample) -> bool:
    """Whether the price alone gives the column: its logarithm, its real value or a band."""
    column, prices = sample.columns[name], sample.log_prices
    if names_a_size(name):
        return False
    if sample.by_line[name] and len(column.levels) >= ENOUGH:
        numbers = pd.Series(column.numbers)  # a duty may have a threshold and a cap
        rows = np.flatnonzero(numbers.between(numbers.min(), numbers.max(), "neither"))
        both = pd.DataFrame(np.column_stack([numbers, prices])[spread_evenly(rows, 1_000)])
        if abs(both.corr("spearman", ENOUGH).iloc[0, 1]) > _EXACTLY:
            return True
        # Neighbours in time were deflated alike. So is an area, where a launch has one rate, but a
        # tax's rate lasts far longer than a launch.
        lag = len(both) // 10 + 1 if _is_area(both[0].to_numpy(), _METRES, _FEET) else 1
        own, price = (it.diff(lag) for it in (np.log(both[0].where(both[0] > 0)), both[1]))
        misses = np.abs(own - price)[np.abs(price) > MATERIAL]
        if np.sum(misses < HARDLY) > max(len(misses) / 2, ENOUGH):
            return True
    if not 2 < len(column.levels) < len(sample) / 10:
        return False
    gaps, changes = np.diff(np.sort(prices)), np.diff(column.codes[prices.argsort()]) != 0
    # Bands touch. Kinds of home whose prices never overlap lie apart.
    return changes.sum() < len(column.levels) and np.median(gaps[changes]) < 3 * gaps.mean()


def _amounts(sample: Sample, names: list[str]) -> Iterator[tuple[str, np.ndarray]]:
    """The columns that could be money, with their logarithms. A cash buyer's loan of 0 is blank."""
    for name in names:
        numbers = sample.columns[name].numbers
        logs = np.log(np.where(numbers > 0, numbers, np.nan))
        has_enough = len(np.unique(logs)) > ENOUGH and np.mean(numbers < 0) < HARDLY
        if has_enough and np.nanstd(logs) > 5 * HARDLY:  # years and coordinates vary less
            yield name, logs


def _ties(
    sample: Sample, names: list[str], amounts: dict[str, np.ndarray]
) -> tuple[list[Pair], list[Pair]]:
    """Each column that is set by the price over another, or less another, with that other.

    The closest come first. The second list has the pairs whose product is about the price.

    Sales near in time are compared. Only their order counts, so a percentage or a logarithm is
    found too. It must hold both where the price overrules the other column and where it does not.
    """
    names = [name for name in names if sample.columns[name].known.any()]
    values = np.array([np.exp(sample.log_prices), *(sample.columns[it].numbers for it in names)])
    values = values[:, spread_evenly(sample.in_turn, 1_000)]
    plain, logs = (
        np.hstack([it[:, lag:] - it[:, :-lag] for lag in (1, 2, 3)])
        for it in (values, np.log(np.where(values > 0, values, np.nan)))
    )
    moves, shares = np.sign(np.nan_to_num(plain[1:])), []
    moves[[len(sample.columns[name].levels) <= ENOUGH for name in names]] = 0
    for changes in (logs, plain):
        gaps = np.sign(np.nan_to_num(changes[0] - changes[1:]))
        told = np.array([(gaps * (gaps * alone < 0)).T for alone in (changes[0], -changes[1:])])
        net = moves @ told / np.maximum(np.abs(moves) @ np.abs(told), 2 * ENOUGH)
        shares.append((1 + np.maximum(net.min(axis=0), -net.max(axis=0))) / 2)
    closest, is_product = np.maximum(*shares), np.minimum(shares[0], shares[0].T) > _ROUGHLY
    is_product |= _multiply_to_price(sample, names, amounts)
    tied = sorted(np.argwhere(is_product | (closest > IN_ORDER)), key=lambda at: -closest[*at])
    ties = [(names[first], names[second]) for first, second in tied]
    return ties, [pair for pair, at in zip(ties, tied, strict=True) if is_product[*at]]


def _multiply_to_price(
    sample: Sample, names: list[str], amounts: dict[str, np.ndarray]
) -> np.ndarray:
    """Which two amounts give most prices exactly. The other rows may hold another sale's rate."""
    exact, rows = np.zeros((len(names),) * 2, bool), spread_evenly(sample.in_turn, 1_000)
    logs = {names.index(name): its[rows] for name, its in amounts.items()}
    for one, other in combinations(logs, 2):
        misses = logs[one] + logs[other] - sample.log_prices[rows]
        if len(misses := misses[np.isfinite(misses)]) > 2 * ENOUGH:
            exact[one, other] = np.median(np.abs(misses - np.median(misses))) < HARDLY
    return exact | exact.T


def _is_ratio(name: str, other: str, sample: Sample) -> bool:
    """Whether a factor of the price is a pure number: the `other` is as large as a price."""
    low, high = np.exp(np.quantile(sample.log_prices, [HARDLY, 1 - HARDLY]))
    own, others = (it[it > 0] for it in (sample.columns[n].numbers for n in (name, other)))
    # A price per square foot is as large as a price in thousands.
    return low < np.median(others) < high and not (names_a_rate(other) or _is_area(own, _FEET))


def _signs(name: str, sample: Sample, logs: np.ndarray) -> int:
    """The signs that an amount is money or a price per area, less those that it is of the home."""
    rows = np.isfinite(logs)
    own, price = tame(sample.within(logs, rows)), sample.excess[rows]
    elasticity, fit = slope(own, price), correlation(own, price)
    links = [0.0]  # with each count, such as of rooms, among homes of one price
    for count in (sample.columns[it] for it in sample.telling[:ENOUGH] if it != name):
        if count.known.any() and 2 < len(count.levels) < 2 * ENOUGH:
            rooms = sample.within(count.scores, rows)
            links.append(correlation(own - elasticity * price, rooms - slope(rooms, price) * price))
    changes = np.abs(np.subtract(*logs[sample.resales]))
    changes = changes[np.isfinite(changes)]
    amount, quotient = np.exp(logs[rows]), np.exp(sample.log_prices - logs)[rows]
    is_money = elasticity > _MONEY and fit > 1 / 2 and not _is_area(amount, _METRES)
    gives_area = _is_area(quotient, _METRES, _FEET)
    signs = [
        (2, names_a_rate(name)),
        (2, gives_area and _is_round(quotient) and len(np.unique(amount)) > FEW_LEVELS),
        (1, min(links) < -_LINKED and fit > _LINKED / 2),
        (1, is_money or names_a_value(name)),
        (1, gives_area and elasticity < 1 / 2 and fit > _LINKED),
        (-1, _is_area(amount, _METRES, _FEET) and not is_money),
        (-1, fit < _LINKED),
        (-1, max(links) > _LINKED),
        (-2, names_a_size(name)),
        (-2, fit**2 < sample.by_level[name] / 2),  # its levels matter and its size does not: a code
        (-2, len(changes) >= ENOUGH and np.median(changes) == 0),  # a home keeps it when resold
    ]
    return sum(weight for weight, is_seen in signs if is_seen)


def _is_area(values: np.ndarray, *ranges: tuple[int, int]) -> bool:
    return any(low < np.median(values) < high for low, high in ranges)


def _is_round(values: np.ndarray) -> bool:
    """Dividing by a price per area gives back the area, as round as it was written."""
    return any(np.cos(2 * np.pi * values / step).mean() > 1 / 3 for step in (0.1, 1, 10))


def _moves_with_market(sample: Sample, logs: np.ndarray, quality: np.ndarray) -> float:
    """The Bayes factor for a follower. Which keeps level over time: it, or its ratio to the price?

    Either is taken net of `quality`, and only chance and a drifting mix of homes may then move it.
    """
    rows = np.isfinite(logs)
    spans = sample.spans[rows]
    # The shapes of a path: a level, a line and a parabola. A mix drifts mostly in a line.
    shapes = np.linalg.qr(np.vander(spans, min(len(np.unique(spans)), 3), increasing=True))[0]
    drifts = np.outer([*_DRIFTS], 1 / np.arange(1, shapes.shape[1]))

    def log_densities(values: np.ndarray) -> np.ndarray:
        """Of their path, for each drift. A mix drifts mostly toward dearer or cheaper homes."""
        deviations = tame(wild := sample.within(values, rows))
        path = (values[rows] - wild + deviations) @ shapes[:, 1:]
        reach = correlation(deviations, sample.excess[rows]) ** 2 + 1 / 4
        variances = (deviations.var() + 1e-9) * (1 + len(spans) * drifts**2 * reach)
        return -np.sum(path**2 / variances + np.log(variances), axis=1) / 2

    def log_likelihood(share: float) -> float:
        values = logs - share * sample.log_prices
        values -= quality * slope(sample.within(values, rows), sample.within(quality, rows))
        return special.logsumexp(log_densities(values) + of_quality, b=[*_DRIFTS.values()])

    of_quality = log_densities(quality) if quality.any() else 0  # it shows how far the mix drifts
    as_follower = special.logsumexp([*map(log_likelihood, _SHARES)], b=[*_SHARES.values()])
    # A drift can mimic a follower, so this counts as two signs at most.
    return min((as_follower - log_likelihood(0)) / np.log(10), 2 * _SIGN)


def _both(sample: Sample, markets: list[np.ndarray]) -> str:
    """The market's change with the column and without, at the time when they differ most."""
    first, second = (np.expm1(market - market[0]) for market in markets)
    span = np.abs(first - second).argmax()
    return (
        f"may follow the price: by {sample.starts[span].item():%Y-%m}, prices have changed by "
        f"about {first[span]:+.0%} with it as a feature and {second[span]:+.0%} without"
    )
