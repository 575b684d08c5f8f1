"""Run the tests on a register in order, and keep what each of them found."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from hpi_teach.data.levels import label
from hpi_teach.data.screening import resales, units, usable
from hpi_teach.data.screening.deals import Groups
from hpi_teach.data.screening.followers import Suspicion, find_suspects, left_out
from hpi_teach.data.screening.marks import find_marks, may_mark
from hpi_teach.data.screening.model import Appraisal, Model
from hpi_teach.data.screening.sample import FEW_LEVELS, Column, Sample, spread_evenly
from hpi_teach.stats.least_squares import robust_scale

BULK = "one price for several homes (a bulk deal)"
REPEATED = "repeated sale id"


class Verdicts:
    """The first reason that was given for each of some rows."""

    def __init__(self, size: int) -> None:
        self.codes = np.full(size, -1, dtype=np.int32)
        self.reasons: list[str] = []

    def give(self, rows: np.ndarray, reason: str) -> None:
        """`rows` is a mask or positions."""
        self.codes[rows] = np.where(self.codes[rows] < 0, len(self.reasons), self.codes[rows])
        self.reasons.append(reason)

    @property
    def clear(self) -> np.ndarray:
        return self.codes < 0

    def to_frame(self, labels: pd.Index) -> pd.DataFrame:
        """The ``row`` label and the ``reason`` of each row that has one."""
        reasons = np.array(self.reasons, dtype=object)[self.codes[~self.clear]]
        rows = labels[~self.clear].to_flat_index()
        return pd.DataFrame({"row": rows, "reason": pd.Series(reasons, dtype=str)})


class Screening:
    """What the tests found in one table, whose dates and prices have been read.

    Parameters
    ----------
    faults : dict
        For each reason, the rows that have no usable date or price.
    columns : list of str
        The columns that may describe a home. Ids are among them, so naming one changes no verdict.
    homes, deeds : ndarray
        For each row, the code of its property id and of its sale id; -1 where it has none.
    screen : bool
        If false, only the rows that no method can use are set aside.

    Attributes
    ----------
    set_aside, unpaired : Verdicts
        The rows that are not used, and those that are not paired with their home's previous sale.
    suspects : dict
        The verdict on each column that follows the price, or may do so.
    histories : ndarray
        Like `homes`, but a home gets a new code whenever it stops being the same home.
    id_fault : str or None
        Why the property id cannot be a home's.
    remarks : dict
        Labelled lines on what was left as it is, but may surprise.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        date: str,
        price: str,
        faults: dict[str, np.ndarray],
        columns: Sequence[str],
        homes: np.ndarray,
        deeds: np.ndarray,
        screen: bool,
    ) -> None:
        self.set_aside, self.unpaired = Verdicts(len(table)), Verdicts(len(table))
        self.suspects: dict[str, Suspicion] = {}
        self.histories = homes
        self.id_fault: str | None = None
        self.remarks: dict[str, str | None] = {}
        self._table, self._homes = table, homes
        self._days, self._prices = table[date].to_numpy("datetime64[D]"), table[price].to_numpy()
        self._order = np.lexsort((self._prices, self._days))

        for reason, rows in faults.items():
            self.set_aside.give(rows, reason)
        # Copies of one sale would pass for a deal, and for more evidence than there is.
        self.set_aside.give(usable.are_copies(table, deeds), REPEATED)
        if not len(rows := self._remaining()):
            return
        nominal = usable.are_nominal(self._days[rows], self._prices[rows])
        self.set_aside.give(rows[nominal], "nominal price (under 1% of the median)")
        rows = rows[~nominal]
        strays = usable.are_strays(self._days[rows])
        self.set_aside.give(rows[strays], "stray date (years from the rest)")
        appraisal = self._screen_sales(date, price, columns, deeds) if screen else None
        rows = np.flatnonzero(self.set_aside.clear & (deeds >= 0))
        self.set_aside.give(rows[pd.Index(deeds[rows]).duplicated()], REPEATED)
        if appraisal and (homes[self.set_aside.clear] >= 0).any():
            self._screen_pairs(appraisal)

    def _remaining(self) -> np.ndarray:
        """The positions of the rows not yet set aside, in order of date and price."""
        return self._order[self.set_aside.clear[self._order]]

    def _screen_sales(
        self, date: str, price: str, columns: Sequence[str], deeds: np.ndarray
    ) -> Appraisal:
        table, rows = self._table, self._remaining()
        days, prices = self._days[rows], self._prices[rows]
        groups = Groups(days, prices)
        sample = Sample(table, date, price, columns, rows[groups.votes()])
        for name in sample.sizes:
            numbers = Column.of(table[name].iloc[rows]).numbers
            if numbers is not None and (annexes := groups.annexes(~(numbers > 0))).any():
                why = f"annex (another row's date and price, no {name!r})"
                self.set_aside.give(rows[annexes], why)
                return self._screen_sales(date, price, columns, deeds)
        self.suspects = find_suspects(model := Model(sample))
        appraisal = model.fit(followers := left_out(self.suspects))
        self.remarks["Sudden step"] = units.sudden_step(appraisal, price)
        self.set_aside.give(rows[groups.share_a_deed(deeds[rows], self._homes[rows])], BULK)
        self.set_aside.give(rows[groups.in_deals(appraisal, table, rows)], BULK)
        for name, level, discount in find_marks(appraisal, followers):
            whole = Column.of(table[name])
            marked = whole.levels.get_indexer([level]) == whole.codes
            mark = f"{name!r} is {_quoted(level)}: {discount:.0%} under like homes"
            self.set_aside.give(marked, f"not at market price ({mark})")
            followers.add(name)
        off_scale = units.are_off_scale(appraisal, table, rows, days, prices)
        self.set_aside.give(rows[off_scale], "price off the scale (another unit, or no home)")
        self.remarks["Mix of homes"] = _change_of_mix(sample, followers)
        return appraisal

    def _screen_pairs(self, appraisal: Appraisal) -> None:
        rows = self._remaining()
        days = self._days[rows]
        crowded = resales.are_crowded(self._homes[rows], np.ptp(days) / usable.YEAR)
        self.unpaired.give(rows[crowded], "id shared by too many sales")
        homes = np.where(crowded, -1, self._homes[rows])
        found = resales.Resales(homes, days, np.log(self._prices[rows]))
        sample, pairs = appraisal.model.sample, rows[found.pairs]

        def improvements(pairs: np.ndarray, without: Collection[str]) -> np.ndarray:
            quality = appraisal.quality_of(self._table, pairs.ravel(), without)
            return np.diff(quality.reshape(2, -1), axis=0)[0]

        marks = may_mark(sample)  # a home may gain and lose one, and still be the same home
        some = improvements(spread_evenly(pairs.T, 2_000).T, marks)
        self.id_fault = found.why_not_homes(some, robust_scale(sample.excess))
        if self.id_fault:
            return
        terms = improvements(pairs, {*sample.telling} - {*marks})
        for reason, faulty in found.faults(terms).items():
            self.unpaired.give(rows[found.pairs[1, faulty]], reason)
        by_home = np.argsort(homes, kind="stable")
        is_new = (np.diff(homes[by_home], prepend=-1) != 0) | ~self.unpaired.clear[rows[by_home]]
        self.histories = np.full(len(self._table), -1)
        self.histories[rows[by_home]] = np.where(homes[by_home] < 0, -1, is_new.cumsum())


def _change_of_mix(sample: Sample, without: Collection[str]) -> str | None:
    """Name a kind of home whose share of the sales changes by over a half, if there is one."""
    size, said = len(sample), []
    cuts = np.flatnonzero(np.diff(sample.days)) + 1
    cuts = cuts[np.minimum(cuts, size - cuts) >= max(size / 10, FEW_LEVELS)]
    for name in [name for name in sample.telling if name not in without and len(cuts)]:
        column = sample.columns[name]
        for code in np.flatnonzero(np.bincount(column.codes) > size / 20):
            sums = np.cumsum(column.codes == code)
            cut = cuts[np.abs(sums[cuts - 1] - cuts * sums[-1] / size).argmax()]
            early, late = sums[cut - 1] / cut, (sums[-1] - sums[cut - 1]) / (size - cut)
            line = (
                f"{early:.0%} of the early sales (to {sample.days[cut - 1]}) are "
                f"{_quoted(column.levels[code])} in {name!r}, and {late:.0%} of the later ones"
            )
            said.append((round(abs(early - late), 6), early, line))
    return max(said)[-1] if said and max(said)[0] > 0.5 else None


def _quoted(level: object) -> str:
    return "blank" if pd.isna(level) else repr(label(level))
