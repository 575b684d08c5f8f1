"""Sales that the register marks as not at market price: gifts, forced sales, shares of a home.

A mark is a level of some column, and so is a poor district. Either can stay as a feature, which
holds its discount fixed. A level's sales go only if the values show that it describes the sale and
not the home: its homes are just like the rest, and they gain and lose it or fetch erratic prices.
"""

from collections.abc import Collection, Iterator

import numpy as np

from hpi_teach.data.screening.model import Appraisal
from hpi_teach.data.screening.sample import ENOUGH, FEW_LEVELS, MATERIAL, SURE, Column, Sample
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
    sample = appraisal.sample
    columns = {name: sample.columns[name] for name in may_mark(sample) if name in appraisal.effects}
    for name, column in columns.items():
        counts = np.bincount(column.codes)
        means, usual = np.bincount(column.codes, sample.excess) / counts, counts.argmax()
        for code in np.flatnonzero((means < means[usual] - MATERIAL) & (counts >= ENOUGH)):
            marked, ordinary = column.codes == code, column.codes == usual
            same = {name, *(other for other in columns if _gives(columns[other], marked))}
            rest = appraisal.residuals + sum(appraisal.effects[it] for it in same)
            gap = np.median(rest[ordinary]) - np.median(rest[marked])
            before, after = marked[sample.resales]
            is_shown = _is_erratic(rest, marked, ordinary)
            if np.sum(before | after) >= ENOUGH:  # then the resales know better
                is_shown = _comes_and_goes(before, after)
            # The more sales would go, the more it takes: resales are no fault beside new homes.
            is_deep = gap > max(MATERIAL, marked.mean())
            if is_deep and is_shown and _are_alike(sample, {*same, *without}, marked, ordinary):
                yield name, column.levels[code], -np.expm1(-gap)


def _gives(column: Column, marked: np.ndarray) -> bool:
    """Whether a column holds the same mark, say in words. A number that is missing does not."""
    is_missing = column.known.any() and not column.known[marked].all()
    return not (is_missing or np.isin(column.codes[~marked], column.codes[marked]).any())


def _comes_and_goes(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether resold homes both gain and lose the level, and seldom keep it."""
    # A lot that gets a house only ever loses its level, and is left to the test of pairs.
    gained, lost, kept = (int(it.sum()) for it in (after > before, before > after, before & after))
    return min(gained, lost) > (gained + lost + kept) / 10 and 2 * kept < gained + lost


def _is_erratic(prices: np.ndarray, marked: np.ndarray, ordinary: np.ndarray) -> bool:
    own, usual = (robust_scale(prices[it] - np.median(prices[it])) for it in (marked, ordinary))
    chance = np.exp(SURE * 1.17 / np.sqrt(marked.sum()))  # 1.17 / √n is the error of a log MAD
    return bool(own > max(_ERRATIC * usual, chance * usual, MATERIAL / 2))


def _are_alike(sample: Sample, without: set[str], marked: np.ndarray, ordinary: np.ndarray) -> bool:
    """Whether the homes have numbers, and none of them, nor its blanks, sets the marked apart."""
    gaps = []
    for name, column in sample.columns.items():
        if name not in without and column.known.any():
            for values in (column.scores, column.known * 1.0):
                deviations = sample.within(values) / (values.std() + 1e-9)
                gaps.append(abs(deviations[marked].mean() - deviations[ordinary].mean()))
    return max(gaps, default=np.inf) < _ALIKE
