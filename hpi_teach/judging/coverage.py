"""Do 90% intervals deserve the name? Set each against a second, independent estimate.

A table of claims has the ``change`` in log price that an index gives between two periods, and the
``margin`` of its interval. A table of checks has the ``gap`` between a claim and the second
estimate, the ``margin`` under test, the ``noise`` margin of a second estimate that is not under
test, and a ``block`` of checks that share their luck.
"""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.stats.bootstrap import bootstrap, interval

MARKET, LOCAL, HOMES, VALUES = "whole market", "local markets", "each home", "value ranges"
SPLIT, HELD_OUT = "split", "held out"
NARROW, DISAGREE = "too narrow", "disagree"
LEAST_COVERAGE = 0.85  # that still passes for 90%
MOST_MARKETS = 40  # the largest are checked
ERAS = 6  # homes' gains are checked between the middles of so many equal stretches of time
FEWEST = 5  # resales in a mean, or blocks in a test


def market_claims(index: PriceIndex, periods: pd.PeriodIndex) -> pd.DataFrame:
    """Every change over an eighth, a quarter and a half of the periods, in each market."""
    largest = sorted(index.local.values(), key=lambda part: -part.counts.sum())[:MOST_MARKETS]
    lags = {max(len(periods) // parts, 1) for parts in (8, 4, 2)}
    tables = {
        (MARKET if part is index else LOCAL, part.market, lag): _in_logs(part.change(lag), "change")
        for part in [index, *largest]
        for lag in lags
    }
    return pd.concat(tables, names=["subject", "which", "start", "end"])


def home_claims(model: Any, homes: pd.DataFrame, periods: pd.PeriodIndex) -> pd.DataFrame:
    """Each home's gain between each two eras."""
    tables = {
        (HOMES, early, middles(periods)[late]): _gains(model, homes, periods, early, late)
        for early, late in combinations(range(len(middles(periods))), 2)
    }
    claims = pd.concat(tables, names=["subject", "start", "end", "which"])
    return claims.reorder_levels(["subject", "which", "start", "end"])


def home_margins(
    model: Any, homes: pd.DataFrame, periods: pd.PeriodIndex, eras: np.ndarray
) -> np.ndarray:
    """The margin of each home's gain between two eras of its own."""
    margins = np.full(len(homes), np.nan)
    for early, late in combinations(np.unique(eras), 2):
        if (inside := (eras == (early, late)).all(axis=1)).any():
            margins[inside] = _gains(model, homes[inside], periods, early, late)["margin"]
    return margins


def middles(periods: pd.PeriodIndex) -> pd.PeriodIndex:
    count = min(ERAS, len(periods))
    return periods[((np.arange(count) + 0.5) * len(periods) / count).astype(int)]


def era_of(codes: np.ndarray, periods: pd.PeriodIndex) -> np.ndarray:
    return ((codes + 0.5) * len(middles(periods)) / len(periods)).astype(int)


def set_against(claims: pd.DataFrame, others: pd.DataFrame, test: str) -> pd.DataFrame:
    """Checks of claims against the same method's on other sales, or against a yardstick's."""
    both = claims.join(others.add_suffix(" 2"), how="inner").reset_index()
    gap, margin, noise = both["change"] - both["change 2"], both["margin"], both["margin 2"]
    if test == SPLIT:
        margin, noise = np.hypot(margin, noise), 0
    market = both["which"].astype(str).where(both["subject"] == LOCAL, "")
    block = market + " " + both["end"].astype(str)
    return _checks(both["subject"], test, gap, margin, noise, block)


def resale_checks(errors: pd.Series, margins: pd.Series, alike: list[np.ndarray]) -> pd.DataFrame:
    """Checks of homes' intervals against the mean error of held-out resales that are alike.

    One resale's error is nearly all the noise of its two prices. Resales of one place and the
    same eras share the index's error, while their noise averages out.
    """
    groups = errors.groupby(alike, dropna=False)
    count = groups.count()
    noise = special.stdtrit(count - 1, 0.95) * groups.sem()
    margin, block = margins.groupby(alike, dropna=False).mean(), np.arange(len(count))
    return _checks(HOMES, HELD_OUT, groups.mean(), margin, noise, block)[count >= FEWEST]


def value_checks(model: Any, sales: Sales, rows: np.ndarray) -> pd.DataFrame:
    """Checks of the ranges of `value` against the prices of some held-out sales."""
    lower, upper = np.log(model.value(sales.table.iloc[rows])[["lower", "upper"]].to_numpy(float).T)
    gap = sales.log_prices[rows] - (lower + upper) / 2
    return _checks(VALUES, HELD_OUT, gap, (upper - lower) / 2, 0, sales.period_codes[rows])


def summarise(checks: pd.DataFrame) -> pd.DataFrame:
    """For each subject and test: the coverage in percent, with its own interval, and a finding.

    ``stretch`` is the factor on the intervals' width that would make the coverage 90%.
    """
    rows = {}
    for name, its in checks.dropna().groupby(["subject", "test"]):
        excess = (its["gap"] ** 2 - its["noise"] ** 2).clip(0)
        stretch = (np.sqrt(excess) / its["margin"]).fillna(0)
        blocks = (stretch <= 1).groupby(its["block"]).agg(["sum", "size"]).to_numpy()
        if len(blocks) < FEWEST:
            continue
        share, draws = bootstrap(lambda b: b[:, 0].sum() / b[:, 1].sum(), blocks, in_time=True)
        lower, upper = interval(draws)
        finding = "hold" if share >= LEAST_COVERAGE else "unclear"
        if upper < LEAST_COVERAGE:  # against a hedonic index, the fault may be that index's
            finding = DISAGREE if name in [(MARKET, HELD_OUT), (LOCAL, HELD_OUT)] else NARROW
        needed = stretch.quantile(0.9, interpolation="higher")
        rows[name] = [100 * share, 100 * lower, 100 * upper, needed, finding]
    order = [(s, t) for s in (MARKET, LOCAL, HOMES, VALUES) for t in (SPLIT, HELD_OUT)]
    names = pd.MultiIndex.from_tuples([n for n in order if n in rows], names=["subject", "test"])
    columns = ["coverage", "lower", "upper", "stretch", "finding"]
    return pd.DataFrame([rows[name] for name in names], names, columns)


def _gains(
    model: Any, homes: pd.DataFrame, periods: pd.PeriodIndex, early: int, late: int
) -> pd.DataFrame:
    start, end = middles(periods)[[early, late]]
    gains = model.gains(homes, start=start, end=end)
    # A home that was built later has a later start.
    return _in_logs(gains, "gain").where(gains["start"].astype(str) == str(start))


def _in_logs(percents: pd.DataFrame, column: str) -> pd.DataFrame:
    change, lower, upper = np.log1p(percents[[column, "lower", "upper"]].to_numpy(float).T / 100)
    return pd.DataFrame({"change": change, "margin": (upper - lower) / 2}, percents.index)


def _checks(*columns: Any) -> pd.DataFrame:
    names = ["subject", "test", "gap", "margin", "noise", "block"]
    return pd.DataFrame(dict(zip(names, columns, strict=True)))
