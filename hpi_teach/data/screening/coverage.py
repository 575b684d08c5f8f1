"""A register that changes what it covers: mostly shops at first, say, and then mostly homes.

A dummy holds the gap between two kinds fixed. If their prices move apart, an index of all sales is
one of shops that runs on as one of homes, and tells what neither gained. So the index follows what
the register covers for most of its sales, and the other kinds get a path of their own.
"""

from typing import NamedTuple

import numpy as np

from hpi_teach.data.errors import listing
from hpi_teach.data.levels import label
from hpi_teach.data.screening.model import Appraisal
from hpi_teach.data.screening.sample import FEW_LEVELS, SURE, correlation, slope, tame

_RARE = 0.2  # the share of a kind where it is not covered


class Shift(NamedTuple):
    """A column whose mix shifts, the levels that no index should follow, and all that in words."""

    column: str
    uncovered: list[str]
    words: str


def greatest_shift(appraisal: Appraisal) -> Shift | None:
    """The kind of home whose share of the sales changes most, if that is by over a half."""
    sample, size, found = appraisal.sample, len(appraisal.sample), []
    cuts = np.flatnonzero(np.diff(sample.days)) + 1
    cuts = cuts[np.minimum(cuts, size - cuts) >= max(size / 10, FEW_LEVELS)]
    if not len(cuts):
        return None
    for name in [it for it in appraisal.effects if not sample.is_patchy(it)]:
        codes = sample.columns[name].codes
        for code in np.flatnonzero(np.bincount(codes) > size / 20):
            sums = np.cumsum(codes == code)
            cut = cuts[np.abs(sums[cuts - 1] - cuts * sums[-1] / size).argmax()]
            early, late = np.mean(codes[:cut] == code), np.mean(codes[cut:] == code)
            found.append((round(abs(early - late), 6), early, late, str(name), code, cut, name))
    if not found or max(found)[0] <= 1 / 2:
        return None
    _, early, late, _, code, cut, name = max(found)
    column = sample.columns[name]
    words = (
        f"{early:.0%} of the early sales (to {sample.days[cut - 1]}) are "
        f"{label(column.levels[code])!r} in {name!r}, and {late:.0%} of the later ones"
    )
    fewer, more = sorted(np.split(column.codes, [cut]), key=len)
    here, there = (np.bincount(it, minlength=len(column.levels)) / len(it) for it in (fewer, more))
    is_odd = there < _RARE * here
    # Kinds that are new are no change of coverage, so the rest must have sold all along.
    rest = [np.mean(~is_odd[part]) for part in np.array_split(fewer, 4)]
    if not 0 < min(rest) <= max(rest) < _RARE or not _moves_apart(appraisal, is_odd[column.codes]):
        return Shift(name, [], words)
    odd = [label(level) for level in column.levels[is_odd]]
    words += (
        f". Their prices move apart, so with {name!r} as a feature the indices that "
        f"hold features fixed follow all but {listing(map(repr, odd))}"
    )
    return Shift(name, odd, words)


def _moves_apart(appraisal: Appraisal, kind: np.ndarray) -> bool:
    """Whether a kind needs a trend of its own: a score test."""
    sample = appraisal.sample
    dummy, trend = sample.within(kind * 1.0), sample.within(kind * sample.spans)
    trend -= slope(trend, dummy) * dummy
    return abs(correlation(trend, tame(appraisal.residuals))) > SURE / np.sqrt(len(sample))
