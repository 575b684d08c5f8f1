"""Sales that the register marks as not at market price: gifts, forced sales, shares of a home.

A mark is a level of some column, and so is a poor district. Either can stay as a feature, which
holds its discount fixed. A level's sales go only if the values show that it describes the sale and
not the home: its homes are just like the rest, and they gain and lose it or fetch erratic prices.
"""

from collections.abc import Collection, Iterator

import numpy as np

from hpi_teach.data.screening.model import Appraisal
from hpi_teach.data.screening.resales import MATERIAL
from hpi_teach.data.screening.sample import ENOUGH, FEW_LEVELS, SURE, Column, Sample, Scale
from hpi_teach.stats.least_squares import robust_scale

_ERRATIC = 2  # times the scatter of the ordinary sales
_ALIKE = 0.5  # standard deviations between the marked homes and the ordinary, in every number


def may_mark(sample: Sample) -> list[str]:
    """The columns with few levels, of which one is ordinary: most sales have it."""
    counts = {name: np.bincount(sample.columns[name].codes) for name in sample.telling}
    return [n for n, it in counts.items() if len(it) <= FEW_LEVELS and it.max() > len(sample) / 2]


def find_marks(
    appraisal: Appraisal, without: Collection[str]
) -> Iterator[tuple[str, object, float]]:
    """The column, level and discount of each mark. `without` do not describe a home."""
    sample = appraisal.model.sample
    columns = {name: sample.columns[name] for name in may_mark(sample) if name not in without}
    for name, column in columns.items():
        counts = np.bincount(column.codes)
        means = np.bincount(column.codes, sample.excess) / counts
        ordinary, is_cheap = (
            column.codes == counts.argmax(),
            means < means[counts.argmax()] - MATERIAL,
        )
        for code in np.flatnonzero(is_cheap & (counts >= ENOUGH)):
            marked = column.codes == code
            same = [name, *(other for other in columns if _gives(columns[other], marked))]
            rest = appraisal.residuals + appraisal.effect(same)
            gap = np.median(rest[ordinary]) - np.median(rest[marked])
            # The more sales would go, the more it takes: resales are no fault beside new homes.
            if gap < max(MATERIAL, marked.mean()):
                continue
            is_shown = _comes_and_goes(marked, *sample.resales)
            if is_shown is None:
                is_shown = _is_erratic(rest, marked, ordinary)
            if is_shown and _are_alike(sample, {*same, *without}, marked, ordinary):
                yield name, column.levels[code], -np.expm1(-gap)


def _gives(column: Column, marked: np.ndarray) -> bool:
    """Whether a column holds the same mark, say in words. A number that is missing does not."""
    is_missing = column.numbers is not None and np.isnan(column.numbers[marked]).any()
    return not (is_missing or np.isin(column.codes[~marked], column.codes[marked]).any())


def _comes_and_goes(marked: np.ndarray, first: np.ndarray, second: np.ndarray) -> bool | None:
    """Whether homes both gain and lose the level, and seldom keep it. None if few resales say."""
    before, after = marked[first], marked[second]
    if (count := np.sum(before | after)) < ENOUGH:
        return None
    # A lot that gets a house only ever loses its level, and is left to the test of pairs.
    both_ways = min(np.sum(before > after), np.sum(before < after)) > count / 10
    return bool(both_ways and np.sum(before & after) < count / 3)


def _is_erratic(prices: np.ndarray, marked: np.ndarray, ordinary: np.ndarray) -> bool:
    own, usual = (robust_scale(prices[it] - np.median(prices[it])) for it in (marked, ordinary))
    chance = np.exp(SURE * 1.17 / np.sqrt(marked.sum()))  # 1.17 / √n is the error of a log MAD
    return bool(own > max(_ERRATIC * usual, chance * usual, MATERIAL / 2))


def _are_alike(sample: Sample, without: set[str], marked: np.ndarray, ordinary: np.ndarray) -> bool:
    """Whether the homes have numbers, and none of them, nor its blanks, sets the marked apart."""
    gaps = []
    for name, column in sample.columns.items():
        if name not in without and (numbers := column.numbers) is not None:
            for values in (Scale.of(numbers)(numbers), np.isnan(numbers) * 1.0):
                deviations = sample.within(values) / (values.std() + 1e-9)
                gaps.append(abs(deviations[marked].mean() - deviations[ordinary].mean()))
    return max(gaps, default=np.inf) < _ALIKE
