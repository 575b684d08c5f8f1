"""Run the tests on a register in order, and keep what each of them found."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from hpi_teach.data.levels import label
from hpi_teach.data.screening import facts, resales, units
from hpi_teach.data.screening.coverage import Shift, greatest_shift
from hpi_teach.data.screening.deals import Groups
from hpi_teach.data.screening.followers import Suspicion, find_suspects, left_out
from hpi_teach.data.screening.land import are_plots
from hpi_teach.data.screening.marks import find_marks, may_mark
from hpi_teach.data.screening.model import Appraisal
from hpi_teach.data.screening.sample import YEAR, Column, Sample, spread_evenly
from hpi_teach.stats.least_squares import robust_scale

BULK = "one price for several homes (a bulk deal)"
REPEATED = "repeated sale id"


class Verdicts:
    """The first reason that was given for each of some rows. The others are `clear`."""

    def __init__(self, size: int) -> None:
        self.clear, self._reasons = np.ones(size, bool), np.empty(size, object)

    def give(self, rows: np.ndarray, reason: str) -> None:
        self._reasons[rows[self.clear[rows]]] = reason
        self.clear[rows] = False

    def to_frame(self, labels: pd.Index) -> pd.DataFrame:
        reasons = pd.Series(self._reasons[~self.clear], dtype=str)
        return pd.DataFrame({"row": labels[~self.clear].to_flat_index(), "reason": reasons})


class Screening:
    """What the tests find in one table, whose dates and prices have been read.

    `homes` and `deeds` are the codes of each row's property id and sale id; -1 where it has none.

    Attributes
    ----------
    set_aside, unpaired : Verdicts
        The rows that are not used, and those that are not paired with their home's previous sale.
    suspects : dict
        The verdict on each column that follows the price, or may do so.
    histories : ndarray
        Like `homes`, but a home gets a new code whenever it stops being the same home.
    id_fault, step : str or None
        Why the property id cannot be a home's, and any sudden step in prices that was let stand.
    shift : Shift or None
        Any great change in the mix of homes.
    """

    def __init__(
        self, table: pd.DataFrame, date: str, price: str, homes: np.ndarray, deeds: np.ndarray
    ) -> None:
        self.set_aside, self.unpaired = Verdicts(len(table)), Verdicts(len(table))
        self.suspects: dict[str, Suspicion] = {}
        self.id_fault: str | None = None
        self.step: str | None = None
        self.shift: Shift | None = None
        self._table, self._date, self._price = table, date, price
        self.histories, self._homes, self._deeds = homes, homes, deeds
        self._days, self._prices = table[date].to_numpy("datetime64[D]"), table[price].to_numpy()
        self._order = np.lexsort((self._prices, self._days))

    @threadpool_limits.wrap(1, "blas")  # on vectors this small, more threads only wait
    def run(self, faults: dict[str, np.ndarray], screen: bool) -> None:
        """`faults` are the rows with no usable date or price. Unscreened, only facts count."""
        give = self.set_aside.give
        for reason, faulty in faults.items():
            give(np.flatnonzero(faulty), reason)
        # Copies of one sale would pass for a deal, and for more evidence than there is.
        give(np.flatnonzero(facts.are_copies(self._table, self._deeds)), REPEATED)
        if not self.set_aside.clear.any():
            return
        rows, days, prices = self._remaining()
        real = ~facts.are_nominal(days, prices)
        give(rows[~real], "nominal price (under 1% of the median)")
        give(rows[real][facts.are_strays(days[real])], "stray date (years from the rest)")
        appraisal = self._screen_sales() if screen else None
        rows = np.flatnonzero(self.set_aside.clear & (self._deeds >= 0))
        give(rows[pd.Index(self._deeds[rows]).duplicated()], REPEATED)
        if appraisal and (self._homes[self.set_aside.clear] >= 0).any():
            self._screen_pairs(appraisal)

    def _remaining(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The positions, days and prices of the rows not set aside, in order of day and price."""
        rows = self._order[self.set_aside.clear[self._order]]
        return rows, self._days[rows], self._prices[rows]

    def _screen_sales(self) -> Appraisal:
        table, give, (rows, days, prices) = self._table, self.set_aside.give, self._remaining()
        groups = Groups(days, prices)
        if (copies := facts.are_pasted_again(table, rows, groups.sizes[groups.codes] > 1)).any():
            give(rows[copies], "copy (the table repeats a stretch of rows)")
            return self._screen_sales()
        sample = Sample(table, self._date, self._price, rows[groups.votes()])
        for name in sample.sizes:
            if (annexes := groups.annexes(~(Column.of(table[name]).numbers[rows] > 0))).any():
                give(rows[annexes], f"annex (another row's date and price, no {name!r})")
                return self._screen_sales()
        self.suspects = find_suspects(sample)
        appraisal = Appraisal(sample, followers := left_out(self.suspects))
        premiums = appraisal.premiums(days, prices)
        self.step = units.sudden_step(appraisal, self._price)
        give(rows[groups.share_a_deed(self._deeds[rows], self._homes[rows])], BULK)
        give(rows[groups.in_deals(appraisal, rows, premiums)], BULK)
        for name, level, discount in find_marks(appraisal, followers):
            whole = Column.of(table[name])
            mark = f"{name!r} is {label(level)!r}: {discount:.0%} under like homes"
            marked = whole.levels.get_indexer([level]) == whole.codes
            give(np.flatnonzero(marked), f"not at market price ({mark})")

        def appraise(some: np.ndarray) -> Appraisal:
            return Appraisal(Sample(table, self._date, self._price, some), followers)

        plots = are_plots(sample, rows, days, prices, appraise)
        give(rows[plots], "plot of land (sold by its year built, at under half the price)")
        off_scale = units.are_off_scale(appraisal, rows, premiums)
        give(rows[off_scale], "price off the scale (another unit, or no home)")
        self.shift = greatest_shift(appraisal)
        return appraisal

    def _screen_pairs(self, appraisal: Appraisal) -> None:
        rows, days, prices = self._remaining()
        crowded = resales.are_crowded(self._homes[rows], np.ptp(days) / YEAR)
        self.unpaired.give(rows[crowded], "id shared by too many sales")
        homes = np.where(crowded, -1, self._homes[rows])
        found = resales.Resales(homes, days, np.log(prices))
        pairs, marks = rows[found.pairs], may_mark(appraisal.sample)
        # A home may gain and lose a mark, and still be the same home.
        before, after = (appraisal.quality_of(spread_evenly(it, 2_000), marks) for it in pairs)
        self.id_fault = found.why_not_homes(after - before, robust_scale(appraisal.sample.excess))
        if self.id_fault:
            return
        before, after = (appraisal.quality_of(it, {*appraisal.effects} - {*marks}) for it in pairs)
        for reason, faulty in found.faults(after - before).items():
            self.unpaired.give(pairs[1, faulty], reason)
        by_home = np.argsort(homes, kind="stable")
        is_new = (np.diff(homes[by_home], prepend=-1) != 0) | ~self.unpaired.clear[rows[by_home]]
        self.histories = np.full(len(self._table), -1)
        self.histories[rows[by_home]] = np.where(homes[by_home] < 0, -1, is_new.cumsum())
