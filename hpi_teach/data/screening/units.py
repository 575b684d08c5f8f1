"""Amounts that are not all in one unit: prices in thousands, a new currency, feet and metres."""

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError, option
from hpi_teach.data.hints import names_a_code
from hpi_teach.data.parsing import cells
from hpi_teach.data.screening.facts import typical_price
from hpi_teach.data.screening.model import Appraisal
from hpi_teach.data.screening.sample import (
    ENOUGH,
    FEW_LEVELS,
    SURE,
    YEAR,
    Sample,
    correlation,
    explained,
)

_OTHER_UNIT = np.log(50)  # no kind of home, and no devaluation, makes prices so many times higher
_LEAST_STEP = np.log(1.5)  # no market falls so at once. The mark fell by 1.96 to the euro
_FAST_GROWTH = 0.3  # in a year, on top of what the register shows before and after
_FEET = np.log(10.76)  # square feet in a square metre
_CLEARLY = 0.2  # a correlation or a share that is more than noise


def sudden_step(appraisal: Appraisal, price: str) -> str | None:
    """Describe a lasting jump in the price of like homes. Refuse one that no market could make."""
    sample = appraisal.sample
    step, paid, words = _sharpest_step(sample, sample.log_prices - appraisal.quality)
    if not step or paid / step < 1 / 2:
        return None
    said = f"{price!r} {words}, as if the currency, the unit or the region changed."
    # It takes a year of sales to show that the market itself takes no such steps.
    if abs(step) > _OTHER_UNIT or (step < 0 and np.ptp(sample.days) > YEAR):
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
    if min(is_high.sum(), (~is_high).sum()) < ENOUGH or names_a_code(name):  # a code has no unit
        return None
    gap, dearer = (it[is_high].mean() - it[~is_high].mean() for it in (known, prices))
    alike, least = known - gap * is_high, _CLEARLY + SURE / np.sqrt(len(known))
    if gap < SURE * alike.std() or correlation(alike - alike.mean(), prices) < least:
        return None
    for other, column in sample.columns.items():
        is_kind = len(column.levels) <= FEW_LEVELS and other != name and not sample.is_dated(other)
        if is_kind and explained(is_high * 1.0, column.codes[rows]) > 1 / 2:
            return None  # such as plots beside flats
    step, paid, words = _sharpest_step(sample, logs)
    if abs(paid) < _CLEARLY * abs(step):
        return f"{words}, as if its unit changed"
    if abs(gap / _FEET - 1) < _CLEARLY and abs(dearer) < _CLEARLY * gap:
        return "seems to be in two units: it is ten times as large for homes that are no dearer"
    return None


def _sharpest_step(sample: Sample, logs: np.ndarray) -> tuple[float, float, str]:
    """The sharpest change from one run of sales to the next, that of the price, and both in words.

    It is 0 unless it is far more than the runs before and after show: growth, or a step back.
    """
    rows = sample.in_turn[np.isfinite(logs[sample.in_turn])]
    days, values, run = sample.days[rows], pd.Series(logs[rows]), max(len(rows) // 20, ENOUGH)
    before, after = values.shift().rolling(run, ENOUGH), values[::-1].rolling(run, ENOUGH)
    errors = values.diff().abs().mean() * np.sqrt(1 / before.count() + 1 / after.count()) + 1e-9
    clearness = ((after.mean() - before.mean()).abs() / errors)[np.flatnonzero(np.diff(days)) + 1]
    if not clearness.max() > 2 * SURE:  # many days were tried, so chance reaches twice as far
        return 0, 0, ""
    cut = clearness.idxmax()
    sales = {"value": values, "paid": sample.log_prices[rows], "year": (days - days[0]) / YEAR}
    changes = pd.DataFrame(sales).groupby((values.index - cut) // run).median().diff()
    step, paid, years = changes.loc[0]
    rates = (changes["value"].abs() / changes["year"].clip(1 / 12)).reindex([-1, 1])
    growth = rates.fillna(_FAST_GROWTH).sum()  # a thin first run may span a whole boom
    pause = (days[cut] - days[cut - 1]) / YEAR
    size = abs(step) - growth * max(years, 1 / 12) - _FAST_GROWTH * pause
    factor, way = float(f"{np.exp(abs(step)):.2g}"), "larger" if step > 0 else "smaller"
    words = f"becomes about {factor:,g} times {way} around {days[cut]}"
    return np.sign(step) * size * (size > _LEAST_STEP), paid, words


def are_off_scale(appraisal: Appraisal, rows: np.ndarray, premiums: np.ndarray) -> np.ndarray:
    """Which prices are many times above or below both the usual and what their home is worth."""
    limit = max(_OTHER_UNIT, 2 * SURE * appraisal.scatter)
    far = np.abs(premiums - np.median(appraisal.quality)) > limit
    far[far] = np.abs(premiums[far] - appraisal.quality_of(rows[far])) > limit / 2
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
