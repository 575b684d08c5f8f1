"""Run the tests on a register in order, and keep what each of them found."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hpi_teach.data.levels import label
from hpi_teach.data.screening import resales, units, usable
from hpi_teach.data.screening.appraisal import Appraisal, Column, Sample, spread_evenly
from hpi_teach.data.screening.deals import Groups
from hpi_teach.data.screening.flags import find_flags
from hpi_teach.data.screening.followers import Suspicion, find_suspects, refused
from hpi_teach.stats.least_squares import robust_scale

BULK = "one price for several homes (a bulk deal)"
OFF_SCALE = "price off the scale (another unit, or no home)"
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
        The columns that have no role, and so may describe a home.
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

    def _years(self, rows: np.ndarray) -> float:
        return (self._days[rows[-1]] - self._days[rows[0]]) / np.timedelta64(365, "D")

    def _screen_sales(
        self, date: str, price: str, columns: Sequence[str], deeds: np.ndarray
    ) -> Appraisal:
        table, rows = self._table, self._remaining()
        groups = Groups(self._days[rows], np.log(self._prices[rows]), self._homes[rows])
        sample = Sample(table, date, price, columns, rows[~groups.suspects()])
        self.suspects = find_suspects(sample)
        followers = refused(self.suspects)
        for name in sample.amounts_with_gaps(followers):
            numbers = Column.of(table[name].iloc[rows]).numbers
            if numbers is not None and (annexes := groups.annexes(~(numbers > 0))).any():
                self.set_aside.give(
                    rows[annexes], f"annex (another row's date and price, no {name!r})"
                )
                return self._screen_sales(date, price, columns, deeds)
        appraisal = sample.appraise(followers)
        units.require_no_step(appraisal, price)
        self.set_aside.give(rows[groups.share_a_deed(deeds[rows], self._homes[rows])], BULK)
        self.set_aside.give(rows[groups.in_deals(appraisal, table, rows)], BULK)

        # Under a postcode's id, the type of home would come and go like a mark.
        is_doubtful = resales.sell_too_often(self._homes[rows], self._years(rows))
        pairs = resales.consecutive(np.where(is_doubtful, -1, self._homes[sample.rows]))
        for name, level, discount in find_flags(appraisal, followers, pairs):
            whole = Column.of(table[name])
            marked = (whole.levels.get_indexer([level]) == whole.codes) & self.set_aside.clear
            mark = "blank" if pd.isna(level) else repr(label(level))
            why = f"not at market price ({name!r} is {mark}: {discount:.0%} under like homes)"
            self.set_aside.give(marked, why)
        off_scale = units.are_off_scale(sample, self._days[rows], self._prices[rows])
        self.set_aside.give(rows[off_scale], OFF_SCALE)
        return appraisal

    def _screen_pairs(self, appraisal: Appraisal) -> None:
        rows = self._remaining()
        days, homes = self._days[rows], self._homes[rows]
        years = self._years(rows)
        crowded = resales.are_crowded(homes, years)
        self.unpaired.give(rows[crowded], resales.CROWDED)
        homes = np.where(crowded, -1, homes)
        found = resales.Resales.of(homes, days, np.log(self._prices[rows]))

        some = spread_evenly(np.arange(len(found.first)), 2_000)
        both = rows[np.append(found.first[some], found.second[some])]
        before, after = appraisal.quality_of(self._table, both).reshape(2, -1)
        scatter = robust_scale(appraisal.sample.excess)
        self.id_fault = resales.why_not_homes(found, after - before, homes, years, scatter)
        if self.id_fault:
            return
        for reason, faulty in found.faults().items():
            self.unpaired.give(rows[found.second[faulty]], reason)
        by_home = np.argsort(homes, kind="stable")
        is_new = (np.diff(homes[by_home], prepend=-1) != 0) | ~self.unpaired.clear[rows[by_home]]
        self.histories = np.full(len(self._table), -1)
        self.histories[rows[by_home]] = np.where(homes[by_home] < 0, -1, is_new.cumsum())
