"""Columns that follow the price, such as a fee, a tax, a loan or a valuation.

As a feature, such a column would explain the market away. An exact function of the price is a fact.
Any other amount gets odds: from signs among sales of one time, and from whether it has a price
index of its own. Ever larger homes in a flat market can look just like a rising valuation, so the
odds may stay open. Then the likelier reading is taken, and both answers are stated.
"""

from typing import Final, Literal, NamedTuple

import numpy as np
import pandas as pd

from hpi_teach.data import limits
from hpi_teach.data.hints import names_a_rate, names_a_size
from hpi_teach.data.screening.model import Model
from hpi_teach.data.screening.sample import (
    ENOUGH,
    FEW_LEVELS,
    Column,
    Sample,
    Scale,
    correlation,
    spread_evenly,
    tame,
)
from hpi_teach.data.screening.units import why_not_one_unit

TAKEN: Final = "taken for a feature"
_REFUSED = 2  # odds are in powers of ten: 100 to 1 refuses a column, and 1 to 100 clears it
_MOST_EVIDENCE = 4.5  # from its path alone, so what looks just like a floor area is at most doubted
_ROUNDING, _EXACTLY = 0.01, 0.9995  # what rounding leaves: in a logarithm, in a rank correlation
_HARMLESS = 0.005  # the change in the log index (root mean square) that a doubt must risk
_MONEY = 0.8  # a home that is 1% dearer has nearly 1% more of any money, but 0.6% more floor area
_FLOOR_AREAS = (30, 150), (600, 2_500)  # the median of most registers, in square metres and feet
_DISGUISED = 0.75  # a column with this R² may be a class of value, or the logarithm of a valuation
_WEAK = 0.2  # an R² with the price that few followers fall under
_LINKED = 0.4  # a correlation with the rooms, among homes of one price
# How far the mix of homes may drift, as a correlation with the date, and the chance of each.
_DRIFTS = {0.03: 0.5, 0.2: 0.45, 1.0: 0.05}
_SHARES = {1: 0.8, 0.5: 0.2}  # of the market's movement that a follower shows: some are capped


class Suspicion(NamedTuple):
    """What becomes of a column, and the evidence in words. Unless refused, it may be named."""

    verdict: Literal["refused", "not chosen", "taken for a feature"]
    evidence: str


def find_suspects(model: Model) -> dict[str, Suspicion]:
    """Each column that follows the price, or that may do so and would then change the index."""
    sample = model.sample
    faults = {n: "is worked out from the price" for n in sample.telling if _is_function(n, sample)}
    names = list(dict.fromkeys([*sample.telling, *sample.columns]))[: limits.MAX_FEATURES]
    logs = {name: _logs(sample.columns[name]) for name in names if name not in faults}
    amounts = {name: values for name, values in logs.items() if values is not None}
    faults |= {n: why for n in amounts if (why := why_not_one_unit(sample, n, amounts[n]))}

    priors = {name: _signs(name, sample, values) for name, values in amounts.items()}
    for name in [name for name in sample.telling if name not in {*amounts, *faults}]:
        column = sample.columns[name]
        if sample.share(name) > _DISGUISED and len(column.levels) > 3:
            amounts[name], priors[name] = model.fit({*names} - {name}).quality, -_REFUSED
    quality = model.fit({*faults, *amounts}).quality
    odds = {name: priors[name] + _evidence(sample, amounts[name], quality) for name in amounts}
    for pair in _factors_of_price(sample, amounts):  # only one of the two can hold the market
        size, rate = sorted(pair, key=odds.__getitem__)
        faults[rate], odds[size] = f"is the price divided by {size!r}", -np.inf
    found = {name: Suspicion("refused", why) for name, why in faults.items()}

    # The most innocent come first, and each that is cleared helps to judge the rest.
    waiting = [n for n in sample.telling if odds.get(n, -np.inf) > -_REFUSED and n not in faults]
    waiting.sort(key=odds.__getitem__)
    for position, name in enumerate(waiting):
        unknown = {*left_out(found), *waiting[position:]}
        without = model.fit(unknown)
        log_odds = priors[name] + _evidence(sample, amounts[name], without.quality)
        if log_odds >= _REFUSED:
            why = "rises and falls with the market, like a fee or a loan"
            found[name] = Suspicion("refused", why)
        elif log_odds > -_REFUSED:
            markets = np.array([model.fit(unknown - {name}).market, without.market])
            why = f"may follow the price: {_both_answers(sample, markets)}"
            if np.std(markets[0] - markets[1]) * min(10**log_odds, 1) > _HARMLESS:
                found[name] = Suspicion("not chosen" if log_odds > 0 else TAKEN, why)
    return found


def left_out(suspects: dict[str, Suspicion]) -> set[str]:
    """The suspects that are never chosen as features."""
    return {name for name, its in suspects.items() if its.verdict != TAKEN}


def _is_function(name: str, sample: Sample) -> bool:
    """Whether the price alone gives the column: its logarithm, say, or a band of prices."""
    column = sample.columns[name]
    if names_a_size(name):
        return False
    if sample.by_line[name] and column.numbers is not None and len(column.levels) >= ENOUGH:
        numbers = column.numbers  # a duty may have a threshold and a cap
        rows = np.flatnonzero((numbers > np.nanmin(numbers)) & (numbers < np.nanmax(numbers)))
        both = pd.DataFrame(np.column_stack([numbers, sample.log_prices])[spread_evenly(rows, 999)])
        if len(rows) >= ENOUGH and abs(both.corr("spearman").iloc[0, 1]) > _EXACTLY:
            return True
    if not 2 < len(column.levels) < len(sample) / 10:
        return False
    gaps = np.diff(sample.log_prices[sample.by_price])
    changes = np.diff(column.codes[sample.by_price]) != 0
    # Bands touch. Kinds of home whose prices never overlap lie apart.
    return changes.sum() < len(column.levels) and np.median(gaps[changes]) < 3 * gaps.mean()


def _factors_of_price(sample: Sample, amounts: dict[str, np.ndarray]) -> list[tuple[str, str]]:
    """The pairs of columns whose product is the price, as of a size and a price per area."""
    rows, names = spread_evenly(np.arange(len(sample)), 300), list(amounts)
    prices = np.diff(sample.log_prices[rows])
    changes = np.array([np.diff(amounts[name][rows]) for name in names])
    pairs = []
    for first, change in enumerate(changes):
        misses = np.abs(prices - change - changes[first + 1 :])
        moved = np.minimum(abs(change), abs(changes[first + 1 :])) > _ROUNDING
        exact, tried = np.sum(moved & (misses < _ROUNDING), axis=1), moved.sum(axis=1)
        others = np.flatnonzero(exact > np.maximum(tried / 2, ENOUGH))
        pairs += [(names[first], names[first + 1 + at]) for at in others]
    return pairs


def _logs(column: Column) -> np.ndarray | None:
    """The logarithms of what could be amounts of money. A cash buyer's loan of 0 is missing."""
    if column.numbers is None or min(len(column.levels), int(np.sum(column.numbers > 0))) < ENOUGH:
        return None
    logs = np.log(np.where(column.numbers > 0, column.numbers, np.nan))
    is_amount = np.nanstd(logs) > 5 * _ROUNDING and np.mean(column.numbers < 0) < _ROUNDING
    return logs if is_amount else None


def _signs(name: str, sample: Sample, logs: np.ndarray) -> float:
    """The signs that an amount is money or a price per area, less those that it is of the home."""
    rows = np.isfinite(logs)
    own, price = tame(sample.within(logs[rows], rows)), sample.excess[rows]
    slope, quotient = own @ price / (price @ price + 1e-9), np.exp(sample.log_prices - logs)[rows]
    counts = [sample.columns[it] for it in sample.telling[:ENOUGH] if it != name]
    links = [0.0]
    for count in counts:
        if count.numbers is not None and 2 < len(count.levels) < 2 * ENOUGH:
            rooms = sample.within(Scale.of(count.numbers)(count.numbers)[rows], rows)
            rooms -= price * (rooms @ price) / (price @ price + 1e-9)
            links.append(correlation(own - slope * price, rooms))
    changes = np.abs(np.subtract(*logs[sample.resales]))
    changes = changes[np.isfinite(changes)]
    # Dividing by a price per area gives back the area, as round as it was written.
    miss = min(np.quantile(abs(it - it.round()), 0.75) for it in (quotient, 10 * quotient))
    median, fit = np.exp(np.median(logs[rows])), correlation(own, price) ** 2
    is_metres, is_feet = (low < median < high for low, high in _FLOOR_AREAS)
    gives_area = any(low < np.median(quotient) < high for low, high in _FLOOR_AREAS)
    is_money = slope > _MONEY and fit > _WEAK and not is_metres
    signs = [
        (3, names_a_rate(name)),
        (3, gives_area and miss < 0.15 and len(np.unique(logs[rows])) > FEW_LEVELS),
        (2, min(links) < -_LINKED and fit > _WEAK / 2),
        (1.5, is_money),
        (1.5, gives_area and slope < 0.5 and fit > _WEAK),
        (-1.5, (is_metres or is_feet) and not is_money),
        (-1, fit < _WEAK),
        (-2, max(links) > _LINKED),
        (-3, names_a_size(name)),
        (-3, fit < sample.by_level[name] / 2),  # its levels matter and its size does not: a code
        (-3, len(changes) >= ENOUGH and np.median(changes) == 0),  # a home keeps it when resold
    ]
    return sum(weight for weight, is_seen in signs if is_seen) - 1


def _evidence(sample: Sample, logs: np.ndarray, quality: np.ndarray) -> float:
    """The Bayes factor that the market moves the column as well as the price.

    The column, the price and the quality each have a path over time: a line, a parabola and so on.
    Chance and the mix of homes move all three, in the way that they vary among sales of one time.
    """
    rows = np.isfinite(logs)
    values = np.array([logs[rows], sample.log_prices[rows], quality[rows]])
    deviations = np.array([sample.within(row, rows) for row in values])
    tamed, size = np.array([tame(row) for row in deviations]), rows.sum()
    within = tamed @ tamed.T / size
    time = sample.spans[rows] / len(sample.starts)
    shapes = np.linalg.qr(np.vander(time, min(len(np.unique(time)), 5), increasing=True))[0][:, 1:]
    paths = ((values + tamed - deviations) @ shapes).T / np.sqrt(size)
    # A mix drifts mostly toward dearer or cheaper homes, and mostly in a simple shape.
    mix = np.outer(within[1], within[1]) / (within[1, 1] + 1e-9) + within / 4
    drifts = np.outer(np.square([*_DRIFTS]), 1 / np.arange(1, len(paths) + 1) ** 2)
    noise = within / size + 1e-9 * np.eye(3) + drifts[..., None, None] * mix

    def log_likelihood(share: float) -> float:
        market = np.outer([share, 1, 0], [share, 1, 0]) + np.diag([share / 10, 0, 0]) ** 2
        covariances = noise + paths[:, 1, None, None] ** 2 * market
        misfits = np.einsum("si,dsij,sj->ds", paths, np.linalg.inv(covariances), paths)
        misfits += np.linalg.slogdet(covariances)[1]
        return np.logaddexp.reduce(np.log([*_DRIFTS.values()]) - misfits.sum(axis=1) / 2)

    as_follower = [np.log(chance) + log_likelihood(share) for share, chance in _SHARES.items()]
    return min((np.logaddexp(*as_follower) - log_likelihood(0)) / np.log(10), _MOST_EVIDENCE)


def _both_answers(sample: Sample, markets: np.ndarray) -> str:
    """The market's change with the column and without, at the time when they differ most."""
    first, second = np.expm1(markets - markets[:, :1])
    span = np.abs(first - second).argmax()
    return (
        f"by {sample.starts[span].item():%Y-%m}, prices have changed by about "
        f"{first[span]:+.0%} with it as a feature and {second[span]:+.0%} without"
    )
