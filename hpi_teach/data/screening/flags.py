"""Sales that the register marks as not at market price: gifts, forced sales, shares of a home.

Such a mark is a level of some column. Like a poor district it goes with low prices, but it
describes the sale and not the home, so the homes that carry it look like the rest. The more other
signs there are of that, the smaller the discount that is needed.
"""

from collections.abc import Collection, Iterator

import numpy as np

from hpi_teach.data.names import PRICE_WORDS, SALE_WORDS, has_word
from hpi_teach.data.screening.appraisal import Appraisal, Sample, clip_wild
from hpi_teach.stats.least_squares import robust_scale

_MOST_LEVELS = 50
_LEAST_SALES = 5
_ERRATIC = 2.0  # times the scatter of the ordinary sales
# The least discount, in log price: if the values show a mark, if only the name does, if neither.
_SHOWN, _NAMED, _UNEXPLAINED = 0.15, 0.3, 0.6


def find_flags(
    appraisal: Appraisal, without: Collection[str], pairs: tuple[np.ndarray, np.ndarray]
) -> Iterator[tuple[str, object, float]]:
    """The column, level and mean discount of each mark.

    `without` are the columns that do not describe a home, and `pairs` the sample's resales.
    """
    sample = appraisal.sample
    for name, column in sample.columns.items():
        if name in without or name not in sample.scores or len(column.levels) > _MOST_LEVELS:
            continue
        counts = np.bincount(column.codes)
        means = np.bincount(column.codes, sample.excess) / counts
        # Ordinary sales may be outnumbered, but they are the dearest of the common levels.
        usual = np.argmax(np.where(counts >= counts.max() / 2, means, -np.inf))
        ordinary = column.codes == usual
        if ordinary.mean() < 0.3:
            continue
        for code in np.flatnonzero((counts >= _LEAST_SALES) & (means < means[usual] - _SHOWN)):
            marked = column.codes == code
            # The more sales would go, the more it takes: resales are no fault beside new homes.
            share = counts[code] / (counts[code] + counts[usual])
            least = max(_least_discount(name, marked, ordinary, appraisal, pairs), 0.8 * share)
            if means[usual] - means[code] > least / 2:
                gap = _gap(sample, {name, *without}, marked, ordinary, least >= _UNEXPLAINED)
                if gap > least:
                    yield name, column.levels[code], -np.expm1(-gap)


def _least_discount(
    name: str,
    marked: np.ndarray,
    ordinary: np.ndarray,
    appraisal: Appraisal,
    pairs: tuple[np.ndarray, np.ndarray],
) -> float:
    before, after = marked[pairs[0]], marked[pairs[1]]
    if (count := np.sum(before | after)) >= 10:
        if np.sum(before & after) > count / 2:
            return np.inf  # it stays with the home
        # A lot that gets a house only ever loses its level, and is left to the test of pairs.
        comes_and_goes = min(np.sum(before > after), np.sum(before < after)) >= count / 5
        if comes_and_goes and after[before].mean() < after.mean() + 0.15:
            return _SHOWN
    scatter, usual = (
        robust_scale(appraisal.residuals[rows] - np.median(appraisal.residuals[rows]))
        for rows in (marked, ordinary)
    )
    chance = np.exp(3 * 1.17 / np.sqrt(marked.sum()))  # three standard errors of a log MAD
    if scatter > max(_ERRATIC * usual, chance * usual, _SHOWN):
        return _SHOWN
    if has_word(name, rf"{SALE_WORDS}|{PRICE_WORDS}|arms?|\w*qualifi\w+|validity"):
        return _NAMED
    return _UNEXPLAINED if ordinary.mean() > 0.7 else np.inf


def _gap(
    sample: Sample, without: Collection[str], marked: np.ndarray, ordinary: np.ndarray, strict: bool
) -> float:
    """How far the marked homes sell under their value; 0 if they are simply poorer homes.

    If `strict`, the other columns must know the homes well, and find these no different.
    """
    fair = sample.appraise(without, among=ordinary)
    residuals = clip_wild(fair.residuals[marked])
    gap, chance = -residuals.mean(), 3 * residuals.std() / np.sqrt(len(residuals))
    poorer = fair.quality[ordinary].mean() - fair.quality[marked].mean()
    if strict and (fair.quality.std() < fair.residuals[ordinary].std() or abs(poorer) > gap / 8):
        return 0.0
    return float(gap) if gap > max(chance, 2 * poorer) else 0.0
