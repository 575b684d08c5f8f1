"""A sample of the sales, with what each column alone tells of their prices."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.data.parsing import cells
from hpi_teach.data.parsing.numbers import looks_like_number, parse_numbers
from hpi_teach.stats.robust import centred_within

SURE = 3  # standard errors: beyond chance
ENOUGH = 15  # the fewest sales from which a test concludes anything
FEW_LEVELS = 50  # more different numbers than this are amounts, not counts, grades or codes
HARDLY = 0.01  # a share that is as good as none
IN_ORDER = 0.97  # the share of pairs of sales that a rule puts in order; chance gives a half
MATERIAL = 0.25  # a gap in log price that wear, taste and bargaining seldom make
YEAR = np.timedelta64(365, "D")
LEAP_YEAR = np.timedelta64(366, "D")  # where dates are years alone, neighbours lie so far apart
_SAMPLE_ROWS, _SAMPLE_CELLS = 20_000, 4_000_000  # these bound the time and the memory


@dataclass(frozen=True)
class Column:
    """A code for each sale's level, and its number: NaN for a blank, and for any label."""

    codes: np.ndarray
    levels: pd.Index
    numbers: np.ndarray

    @classmethod
    def of(cls, column: pd.Series) -> "Column":
        if column.dtype == object:  # its cells may be lists, which cannot be compared
            column = cells.as_text(column.map(str, na_action="ignore"))
        codes, levels = pd.factorize(column, use_na_sentinel=False)
        if cells.is_text(column) and _are_numbers(levels[:ENOUGH].dropna()):
            with suppress(InputError):
                column = parse_numbers(column)
        if column.dtype.kind not in "iuf":
            return cls(codes, levels, np.full(len(codes), np.nan))
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
        return cls(codes, levels, np.where(np.abs(numbers) < 1e30, numbers, np.nan))

    @cached_property
    def known(self) -> np.ndarray:
        """Which sales have a number."""
        return np.isfinite(self.numbers)

    @cached_property
    def scores(self) -> np.ndarray:
        """The numbers in standard deviations, logged if positive. Extremes are pulled in."""
        scores, values = np.zeros(len(self.codes)), self.numbers[self.known]
        if len(values):
            values = values.clip(*np.quantile(values, [HARDLY / 2, 1 - HARDLY / 2]))
            values = np.log(values) if values.min() > 0 else values
            scores[self.known] = (values - values.mean()) / (values.std() + 1e-9)
        return scores


class Sample:
    """Some `rows` of a table, in order of date, in spans of time in which the market moves little.

    Attributes
    ----------
    columns : dict
        All but the date and the price. Ids are among them, so naming one changes no verdict.
    excess : ndarray
        Each log price less the mean of its span, with wild values pulled in.
    by_line, by_level : dict
        The share of the variance of `excess` that a column explains beyond chance: as a straight
        line, and with a mean for each level.
    telling : list of str
        The columns that explain some of it and are not set by the date, best first.
    """

    def __init__(self, table: pd.DataFrame, date: str, price: str, rows: np.ndarray) -> None:
        names = table.columns.drop_duplicates(keep=False).drop([date, price])
        rows = spread_evenly(rows, min(_SAMPLE_ROWS, _SAMPLE_CELLS // (len(names) + 1)))
        self.table, some = table, table.iloc[rows]
        self.days = some[date].to_numpy("datetime64[D]")
        self.log_prices = np.log(some[price].to_numpy())
        count = max(2, int(np.sqrt(len(rows)) / 2))
        self.starts = np.unique(self.days[np.arange(count) * len(rows) // count])
        self.spans = self.span_of(self.days)
        self.excess = self.within(tame(self.within(self.log_prices)))
        self.columns = {name: Column.of(some[name]) for name in names}
        self.by_line, self.by_level = {}, {}
        for name, column in self.columns.items():
            fit = correlation(self.within(column.scores), self.excess) ** 2
            self.by_line[name] = _beyond_chance(fit, 1, len(rows))
            self.by_level[name] = explained(self.excess, column.codes)
        best = sorted(names, key=self.share, reverse=True)
        self.telling = [name for name in best if self.share(name) and not self.is_dated(name)]

    def __len__(self) -> int:
        return len(self.days)

    def share(self, name: str) -> float:
        return max(self.by_line[name], self.by_level[name])

    def span_of(self, days: np.ndarray) -> np.ndarray:
        return (np.searchsorted(self.starts, days, "right") - 1).clip(0)

    def within(self, values: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The values of these rows, less the mean of their span."""
        return centred_within(values[rows], np.ones(len(self))[rows], self.spans[rows])

    def is_dated(self, name: str) -> bool:
        """Whether a column hardly changes from one sale to the next, as a season or a rate does.

        This is the ratio of the Durbin-Watson test, within months. A rate that steps in mid-month
        need only halve it from day to day, if no two sales of one day differ.
        """
        column = self.columns[name]
        # Any numbers will do for labels, if they are in no order.
        values = column.numbers if column.known.any() else np.sin(column.codes)
        rows = self.in_turn[np.isfinite(values[self.in_turn])]
        changes, days, most = np.diff(values[rows]), self.days[rows], HARDLY
        same_day, counted = (np.diff(days.astype(f"datetime64[{unit}]")) == 0 for unit in "DM")
        if counted.sum() < max(ENOUGH, len(rows) / 2):
            return False
        if same_day.sum() >= ENOUGH and not changes[same_day].any() and (counted > same_day).any():
            counted, most = counted & ~same_day, 1 / 2  # districts may each sell on their own day
        return np.mean(changes[counted] ** 2) / 2 < most * values[rows].var()

    def is_patchy(self, name: str) -> bool:
        """Whether a column is blank or NA for a part of the time, or goes from words to digits."""
        codes, levels = self.columns[name].codes, self.columns[name].levels.to_series()
        forms = [blank := cells.means_nothing(levels)]
        if cells.is_text(levels):
            digits = cells.matches(levels, r"\d+")
            if min(digits.sum(), np.sum(~digits & ~blank)) > 1:  # a lone one may be a new district
                forms.append(digits)
        return any(explained(it.to_numpy(float)[codes], self.spans) > 1 / 2 for it in forms)

    @cached_property
    def in_turn(self) -> np.ndarray:
        """The positions of the sales in order of date, and by lot within a day."""
        return np.lexsort((np.random.default_rng(0).random(len(self)), self.days))

    @property
    def sizes(self) -> list[str]:
        """The three amounts that tell most of the price. A floor area will be among them."""
        names = [name for name in self.telling if self.by_line[name] > HARDLY]
        return [name for name in names if len(self.columns[name].levels) > 2 * ENOUGH][:3]

    @cached_property
    def resales(self) -> np.ndarray:
        """The positions of first and second sales of the same homes, as two rows.

        They come from any column that acts as a home's id: it has many levels, and sales that
        share one have the same size.
        """
        many = [name for name, it in self.columns.items() if len(it.levels) > len(self) / 5]
        for name in [name for name in many if name not in self.sizes][:ENOUGH]:
            first, second = pairs = consecutive(self.columns[name].codes)
            for size in (self.columns[it].codes for it in self.sizes):
                same = (size[first] == size[second]) & (self.days[first] < self.days[second])
                if same.sum() > max(ENOUGH, len(same) / 2):
                    return pairs[:, same]
        return np.empty((2, 0), int)


def consecutive(homes: np.ndarray) -> np.ndarray:
    """The positions of each home's neighbouring sales, as two rows. They come in order of date."""
    rows = np.flatnonzero((homes >= 0) & (np.bincount(homes + 1)[homes + 1] > 1))
    rows = rows[np.argsort(homes[rows], kind="stable")]
    return np.array([rows[:-1], rows[1:]])[:, np.diff(homes[rows]) == 0]


def explained(values: np.ndarray, codes: np.ndarray) -> float:
    """The share of a variance that lies between groups, beyond chance (one-way ANOVA)."""
    if not 0 < codes.max(initial=0) < len(codes) / 3:
        return 0.0
    between = values.var() - centred_within(values, np.ones(len(codes)), codes).var()
    return _beyond_chance(between / (values.var() + 1e-18), codes.max(), len(codes))


def slope(values: np.ndarray, on: np.ndarray) -> float:
    """Of the regression of one set of deviations on another. It is 0 if either is constant."""
    return float(values @ on / (on @ on + 1e-9))


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(first @ second / np.sqrt((first @ first + 1e-9) * (second @ second + 1e-9)))


def tame(deviations: np.ndarray) -> np.ndarray:
    """Pull in the deviations that are over 1, and over six times the mean one."""
    reach = max(2 * SURE * np.abs(deviations).mean(), 1.0)
    return deviations.clip(-reach, reach)


def spread_evenly(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the rows, from all along them."""
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]


def _beyond_chance(fit: float, terms: int, size: int) -> float:
    """An R² less what chance may give: a chi-square has mean k, variance 2k and a long tail."""
    chance = (terms + SURE * (np.sqrt(2 * terms) + 1)) / max(size - terms - 1, 1)
    return max(fit - chance * (1 - fit), 0.0) if size >= ENOUGH else 0.0


def _are_numbers(text: pd.Index) -> bool:
    has_digits = all(any(map(str.isdigit, cell)) for cell in text)  # the quick test
    return has_digits and bool(looks_like_number(cells.tidy(pd.Series(text))).all())
