"""Amounts that are not all in one unit: prices in thousands, a new currency, feet and metres."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError, option
from hpi_teach.data.parsing import cells
from hpi_teach.data.screening.appraisal import Appraisal, Sample
from hpi_teach.data.screening.usable import typical_price
from hpi_teach.stats.least_squares import robust_scale

OTHER_UNIT = 50  # no region, and no year of inflation, is this many times dearer than the next
_LEAST_STEP = np.log(1.5)  # under the smallest change of currency, such as the lev to the euro
_FEET = np.log(10.76)  # square feet in a square metre
_PRICE_STAYS = 0.2  # it moves by under this share of the difference in an amount
_FAST_GROWTH = 0.3  # in a year, on top of what the register shows elsewhere
_LEAST_SALES = 15  # in each unit


class Step(NamedTuple):
    """A jump in some logarithms, their scatter at one time, and the sales on each side of it."""

    day: np.datetime64
    size: float
    scatter: float
    before: np.ndarray
    after: np.ndarray

    def of(self, values: np.ndarray) -> float:
        """How far other values of the same sales move at this step."""
        return float(values[self.after].mean() - values[self.before].mean())

    def __str__(self) -> str:
        factor, way = (
            float(f"{np.exp(abs(self.size)):.2g}"),
            "larger" if self.size > 0 else "smaller",
        )
        return f"becomes about {factor:,g} times {way} around {self.day}"


def find_step(sample: Sample, logs: np.ndarray) -> Step | None:
    """The sharpest change from one run of sales to the next, if it is beyond growth and chance."""
    rows = sample.shuffled[np.isfinite(logs[sample.shuffled])]
    days, values, count = sample.days[rows], logs[rows], len(rows)
    cuts = np.flatnonzero(np.diff(days)) + 1
    cuts = cuts[(cuts >= _LEAST_SALES) & (cuts <= count - _LEAST_SALES)]
    if not len(cuts):
        return None
    run, sums = max(count // 20, _LEAST_SALES), np.append(0, values.cumsum())
    early, late = np.minimum(cuts, run), np.minimum(count - cuts, run)
    changes = (sums[cuts + late] - sums[cuts]) / late - (sums[cuts] - sums[cuts - early]) / early
    errors = np.sqrt(1 / early + 1 / late)
    at = np.abs(changes / errors).argmax()
    start, cut, stop = cuts[at] - early[at], cuts[at], cuts[at] + late[at]

    parts = values[:cut][:run], values[start:cut], values[cut:stop], values[cut:][-run:]
    first, before, after, last = map(np.median, parts)
    scatter = np.abs(np.diff(values)).mean() / 1.13  # 2 / √π, for normal values
    elapsed = days[(cut + stop) // 2] - days[(start + cut) // 2]
    growth = 1.5 * (abs(before - first) + abs(last - after)) * (elapsed / np.ptp(days))
    growth += _FAST_GROWTH * (elapsed / np.timedelta64(365, "D"))
    # It takes a year of sales to show that the market itself takes no small steps.
    smallest = _LEAST_STEP if np.ptp(days) > np.timedelta64(365, "D") else np.inf
    least = max(min(smallest + growth, np.log(OTHER_UNIT)), 6 * scatter * errors[at])
    lasting = np.median(values[cut:][: 4 * run]) - np.median(values[:cut][-4 * run :])
    if abs(after - before) < least or lasting / (after - before) < 0.6:
        return None
    return Step(days[cut], after - before, scatter, rows[start:cut], rows[cut:stop])


def require_no_step(appraisal: Appraisal, price: str) -> None:
    """Refuse prices that jump, unless the homes that sell jump with them."""
    prices = appraisal.sample.log_prices
    step = find_step(appraisal.sample, prices - appraisal.quality)
    if step and step.of(prices) / step.size > 0.5:
        raise InputError(
            f"{price!r} {step}, as if the currency, the unit or the region changed. Convert the "
            f"prices to one unit, or keep the sales on one side of that date with {option('where')}"
            f". If the market did move so, turn off {option('screen', 'no-screen')}."
        )


def why_not_one_unit(sample: Sample, logs: np.ndarray) -> str | None:
    """The evidence that an amount comes in two units: it differs, and the price does not."""
    step = find_step(sample, logs)
    # An age or a lot, which scatters more than a floor area, does jump when a new estate sells.
    if step and 0.1 < step.scatter < 0.6:
        is_large = abs(step.size) > max(2.5 * step.scatter, np.log(2.5))
        if is_large and step.of(sample.log_prices) / step.size < _PRICE_STAYS:
            return f"{step}, as if its unit changed"
    rows = np.isfinite(logs)
    if _mixes_feet_and_metres(logs[rows], sample.excess[rows]):
        return "seems to be in two units: it is ten times as large for homes that are no dearer"
    return None


def _mixes_feet_and_metres(logs: np.ndarray, log_prices: np.ndarray) -> bool:
    """Whether the values form two clusters, and go with the price within each but not between."""
    is_high = logs > np.quantile(logs, [0.02, 0.98]).mean()
    if min(is_high.sum(), (~is_high).sum()) < _LEAST_SALES:
        return False
    gap, dearer = (it[is_high].mean() - it[~is_high].mean() for it in (logs, log_prices))
    alike = logs - gap * is_high
    is_split = abs(gap - _FEET) < 0.4 and gap > 4 * alike.std()
    goes_with_price = np.cov(alike, log_prices)[0, 1] > 0.2 * alike.std() * log_prices.std()
    return bool(is_split and goes_with_price and dearer / gap < _PRICE_STAYS)


def are_off_scale(sample: Sample, days: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """Which prices are many times above or below the median of their time."""
    medians = pd.Series(sample.log_prices).groupby(sample.spans).median().to_numpy()
    at_the_time = medians[(np.searchsorted(sample.starts, days, "right") - 1).clip(0)]
    gaps = np.abs(np.log(prices) - at_the_time)
    return gaps > max(np.log(OTHER_UNIT), 6 * robust_scale(gaps))


def require_one_unit(prices: pd.Series) -> None:
    """Refuse files of which some give their prices in thousands, say, and some in full."""
    if not cells.by_file(prices).any():
        return
    files = prices[prices.between(0, np.inf, "neither")].groupby(level="file")
    typical = files.agg(typical_price)[files.size() > 2].sort_values()
    for at in np.flatnonzero(typical / typical.shift() > OTHER_UNIT):
        low, high = (f"{it:,.0f} in {file}" for file, it in typical.iloc[at - 1 : at + 1].items())
        raise InputError(
            f"The files seem to give {prices.name!r} in different units: a typical price is {low}, "
            f"but {high}. Convert the prices to one unit, or leave a file out."
        )
