"""Amounts that are not all in one unit: prices in thousands, a new currency, feet and metres."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError, option
from hpi_teach.data.parsing import cells
from hpi_teach.data.screening.model import Appraisal
from hpi_teach.data.screening.sample import ENOUGH, FEW_LEVELS, SURE, Sample, correlation, explained
from hpi_teach.data.screening.usable import YEAR, typical_price
from hpi_teach.stats.least_squares import robust_scale

_OTHER_UNIT = np.log(50)  # no kind of home, and no devaluation, makes prices so many times higher
_LEAST_STEP = np.log(
    1.6
)  # no market falls so at once. The mark and the lev fell by 1.96 to the euro
_FAST_GROWTH = 0.3  # in a year, on top of what the register shows elsewhere
_FEET = np.log(10.76)  # square feet in a square metre
_CLEARLY = 0.2  # a correlation or a share that is more than noise


class Step(NamedTuple):
    """A jump in some logarithms, net of growth, and the share of it that the price shows."""

    size: float
    in_price: float
    words: str


def sudden_step(appraisal: Appraisal, price: str) -> str | None:
    """Describe a lasting jump in the price of like homes. Refuse one that no market could make."""
    sample = appraisal.model.sample
    step = _sharpest_step(sample, sample.log_prices - appraisal.quality)
    if step is None or step.in_price < 0.5:
        return None
    said = f"{price!r} {step.words}, as if the currency, the unit or the region changed."
    # It takes a year of sales to show that the market itself takes no such steps.
    if abs(step.size) > _OTHER_UNIT or (step.size < 0 and np.ptp(sample.days) > YEAR):
        raise InputError(
            f"{said} Convert the prices to one unit, or keep the sales on one side of that date "
            f"with {option('where')}. If the market did move so, turn off "
            f"{option('screen', 'no-screen')}."
        )
    return f"{said} It is read as a move of the market."


def why_not_one_unit(sample: Sample, name: str, logs: np.ndarray) -> str | None:
    """The evidence that an area has two units: it forms two clusters whose homes cost alike."""
    known, rows = logs[np.isfinite(logs)], np.isfinite(logs)
    is_high, prices = known > np.quantile(known, [0.02, 0.98]).mean(), sample.excess[rows]
    if min(is_high.sum(), (~is_high).sum()) < ENOUGH:
        return None
    gap, dearer = (it[is_high].mean() - it[~is_high].mean() for it in (known, prices))
    alike, least = known - gap * is_high, _CLEARLY + SURE / np.sqrt(len(known))
    if gap < SURE * alike.std() or correlation(alike - alike.mean(), prices) < least:
        return None
    for other, column in sample.columns.items():
        is_kind = len(column.levels) <= FEW_LEVELS and not sample.is_dated(other)
        if is_kind and other != name and explained(is_high * 1.0, column.codes[rows]) > 0.5:
            return None  # such as plots beside flats
    if (step := _sharpest_step(sample, logs)) and abs(step.in_price) < _CLEARLY:
        return f"{step.words}, as if its unit changed"
    if abs(gap / _FEET - 1) < _CLEARLY and abs(dearer) < _CLEARLY * gap:
        return "seems to be in two units: it is ten times as large for homes that are no dearer"
    return None


def _sharpest_step(sample: Sample, logs: np.ndarray) -> Step | None:
    """The sharpest change from one twentieth of the sales to the next, if it is large and lasts."""
    rows = np.lexsort((np.random.default_rng(0).random(len(sample)), sample.days))
    rows = rows[np.isfinite(logs[rows])]
    days, values, prices = sample.days[rows], logs[rows], sample.log_prices[rows]
    cuts = np.flatnonzero(np.diff(days[ENOUGH - 1 : 1 - ENOUGH])) + ENOUGH
    if not len(cuts):
        return None
    run, sums = max(len(days) // 20, ENOUGH), np.append(0, values.cumsum())
    early, late = np.minimum(cuts, run), np.minimum(len(days) - cuts, run)
    changes = (sums[cuts + late] - sums[cuts]) / late - (sums[cuts] - sums[cuts - early]) / early
    errors = np.sqrt(1 / early + 1 / late) * np.abs(np.diff(values)).mean() + 1e-9
    at = np.abs(changes / errors).argmax()
    cut, start, stop = cuts[at], cuts[at] - early[at], cuts[at] + late[at]

    runs = [slice(0, early[at]), slice(start, cut), slice(cut, stop), slice(-late[at], None)]
    first, before, after, last = (np.median(values[it]) for it in runs)
    step, years = after - before, (days[(cut + stop) // 2] - days[(start + cut) // 2]) / YEAR
    elsewhere = (abs(before - first) + abs(last - after)) / max(np.ptp(days) / YEAR - years, 1)
    size = abs(step) - (1.5 * elsewhere + _FAST_GROWTH) * years
    lasting = np.median(values[cut:][: 4 * run]) - np.median(values[:cut][-4 * run :])
    # Many cuts were tried, so chance reaches twice as far.
    if size < _LEAST_STEP or abs(step) < 2 * SURE * errors[at] or lasting / step < 0.6:
        return None
    factor, way = float(f"{np.exp(abs(step)):.2g}"), "larger" if step > 0 else "smaller"
    paid = np.median(prices[cut:stop]) - np.median(prices[start:cut])
    words = f"becomes about {factor:,g} times {way} around {days[cut]}"
    return Step(size * np.sign(step), paid / step, words)


def are_off_scale(
    appraisal: Appraisal,
    table: pd.DataFrame,
    rows: np.ndarray,
    days: np.ndarray,
    prices: np.ndarray,
) -> np.ndarray:
    """Which prices are many times above or below both the usual and what their home is worth."""
    gaps = np.log(prices) - appraisal.market[appraisal.model.sample.span_of(days)]
    limit = max(_OTHER_UNIT, 2 * SURE * robust_scale(appraisal.residuals))
    far = np.abs(gaps - np.median(appraisal.quality)) > limit
    far[far] = np.abs(gaps[far] - appraisal.quality_of(table, rows[far])) > limit / 2
    return far


def require_one_unit(prices: pd.Series) -> None:
    """Refuse files of which some give their prices in thousands, say, and some in full."""
    if not cells.by_file(prices).any():
        return
    files = prices[prices.between(0, np.inf, "neither")].groupby(level="file")
    typical = files.agg(typical_price)[files.size() > 2].sort_values()
    for at in np.flatnonzero(np.log(typical).diff() > _OTHER_UNIT):
        low, high = (f"{it:,.0f} in {file}" for file, it in typical.iloc[at - 1 : at + 1].items())
        raise InputError(
            f"The files seem to give {prices.name!r} in different units: a typical price is {low}, "
            f"but {high}. Convert the prices to one unit, or leave a file out."
        )
