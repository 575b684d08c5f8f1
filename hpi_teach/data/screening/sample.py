"""A sample of the sales, with what each column alone tells of their prices."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.data.parsing import cells
from hpi_teach.data.parsing.numbers import looks_like_number, parse_numbers

SURE = 3  # standard errors: beyond chance
FEW_LEVELS = 50  # more different numbers than this are amounts, not counts, grades or codes
ENOUGH = 15  # the fewest sales from which a test concludes anything
_SAMPLE_ROWS, _SAMPLE_CELLS = 20_000, 4_000_000  # these bound the time and the memory
_HARDLY = 0.01  # a share of a variance that is as good as none


@dataclass(frozen=True)
class Column:
    """A code for each sale's level, and the column's numbers if it has any."""

    codes: np.ndarray
    levels: pd.Index
    numbers: np.ndarray | None

    @classmethod
    def of(cls, column: pd.Series) -> "Column":
        if column.dtype == object:  # its cells may be lists, which cannot be compared
            column = cells.as_text(column.map(str, na_action="ignore"))
        codes, levels = pd.factorize(column, use_na_sentinel=False)
        if cells.is_text(column) and _are_numbers(levels[:ENOUGH].dropna()):
            with suppress(InputError):
                column = parse_numbers(column)
        if column.dtype.kind not in "iuf":
            return cls(codes, levels, None)
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
        return cls(codes, levels, np.where(np.abs(numbers) < 1e30, numbers, np.nan))


@dataclass(frozen=True)
class Scale:
    """Standardises a number, or its logarithm if it is positive. Extremes are pulled in."""

    low: float
    high: float
    mean: float = 0
    spread: float = 1

    @classmethod
    def of(cls, numbers: np.ndarray) -> "Scale":
        known = np.sort(numbers[np.isfinite(numbers)])
        low, high = known[[len(known) // 200, -1 - len(known) // 200]] if len(known) else (0, 0)
        values = cls(low, high)(np.append(known, low))
        return cls(low, high, values.mean(), values.std() + 1e-9)

    def __call__(self, numbers: np.ndarray) -> np.ndarray:
        values = numbers.clip(self.low, self.high)
        values = ((np.log(values) if self.low > 0 else values) - self.mean) / self.spread
        return np.where(np.isnan(values), 0, values)


class Sample:
    """Some sales in order of date, cut into spans of time within which the market moves little.

    Attributes
    ----------
    excess : ndarray
        Each log price less the mean of its span, with wild values pulled in.
    by_line, by_level : dict
        The share of the variance of `excess` that a column explains beyond chance: as a straight
        line, and with a mean for each level.
    telling : list of str
        The columns that explain some of it and are not set by the date, best first.
    """

    def __init__(
        self, table: pd.DataFrame, date: str, price: str, columns: Sequence[str], rows: np.ndarray
    ) -> None:
        """Draw from `rows`, which are positions in the table in order of date."""
        rows = spread_evenly(rows, min(_SAMPLE_ROWS, _SAMPLE_CELLS // (len(columns) + 1)))
        table = table.iloc[rows]
        self.days = table[date].to_numpy("datetime64[D]")
        self.log_prices = np.log(table[price].to_numpy())
        count = max(2, int(np.sqrt(len(rows)) / 2))
        self.starts = np.unique(self.days[np.arange(count) * len(rows) // count])
        self.spans = self.span_of(self.days)
        self.by_price = np.argsort(self.log_prices)
        self._months = pd.factorize(self.days.astype("datetime64[M]").view("int64"))[0]
        self.excess = self.within(tame(self.within(self.log_prices)))
        self.columns = {name: Column.of(table[name]) for name in columns}
        self.by_line = {name: self._by_line(it.numbers) for name, it in self.columns.items()}
        self.by_level = {n: explained(self.excess, it.codes) for n, it in self.columns.items()}
        best = sorted(columns, key=self.share, reverse=True)
        self.telling = [name for name in best if self.share(name) and not self.is_dated(name)]

    def __len__(self) -> int:
        return len(self.days)

    def share(self, name: str) -> float:
        return max(self.by_line[name], self.by_level[name])

    def span_of(self, days: np.ndarray) -> np.ndarray:
        return (np.searchsorted(self.starts, days, "right") - 1).clip(0)

    def within(self, values: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The values, which belong to these rows, less the mean of their span."""
        return values - group_means(values, self.spans[rows])

    def is_dated(self, name: str) -> bool:
        """Whether a column does not vary within months, as a season or an interest rate."""
        column = self.columns[name]
        if column.numbers is not None:
            known = np.isfinite(column.numbers)
            return explained(column.numbers[known], self._months[known]) > 1 - _HARDLY
        if self._months.max() > len(self) / 3:
            return False
        # Count the pairs of sales that differ, within months and in all.
        both = np.unique(self._months * len(column.levels) + column.codes, return_counts=True)[1]
        months, levels = np.bincount(self._months), np.bincount(column.codes)
        within = (months @ months - both @ both) / (months @ months - len(self))
        return bool(within < _HARDLY * (1 - levels @ levels / len(self) ** 2))

    @property
    def sizes(self) -> list[str]:
        """The three amounts that tell most of the price. A floor area will be among them."""
        names = [name for name in self.telling if self.by_line[name] > _HARDLY]
        return [name for name in names if len(self.columns[name].levels) > 2 * ENOUGH][:3]

    @cached_property
    def resales(self) -> np.ndarray:
        """The positions of first and second sales of the same homes, as two rows.

        They come from any column that acts as a home's id, so naming the id changes nothing: it
        has many levels, and sales that share one have the same size.
        """
        many = [name for name, it in self.columns.items() if len(it.levels) > len(self) / 5]
        for name in [name for name in many if name not in self.sizes][:ENOUGH]:
            pairs = consecutive(self.columns[name].codes)
            for size in (self.columns[it].codes for it in self.sizes):
                same = (size[pairs[0]] == size[pairs[1]]) & (
                    np.diff(self.days[pairs], axis=0)[0].view("int64") > 0
                )
                if same.sum() > max(ENOUGH, len(same) / 2):
                    return pairs[:, same]
        return np.empty((2, 0), int)

    def _by_line(self, numbers: np.ndarray | None) -> float:
        if numbers is None:
            return 0.0
        fit = correlation(self.within(Scale.of(numbers)(numbers)), self.excess) ** 2
        return _beyond_chance(fit, 1, len(self))


def consecutive(homes: np.ndarray) -> np.ndarray:
    """The positions of each home's neighbouring sales, as two rows. They come in order of date."""
    rows = np.flatnonzero((homes >= 0) & (np.bincount(homes + 1)[homes + 1] > 1))
    rows = rows[np.argsort(homes[rows], kind="stable")]
    return np.array([rows[:-1], rows[1:]])[:, np.diff(homes[rows]) == 0]


def group_means(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each value, the mean of its group."""
    return (np.bincount(codes, values) / np.bincount(codes).clip(1))[codes]


def explained(values: np.ndarray, codes: np.ndarray) -> float:
    """The share of a variance that lies between groups, beyond chance (one-way ANOVA)."""
    if not 0 < codes.max(initial=0) < len(codes) / 3:
        return 0.0
    fit = group_means(values, codes).var() / (values.var() + 1e-18)
    return _beyond_chance(fit, codes.max(), len(codes))


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Of two sets of deviations. It is 0 if either is constant."""
    return float(first @ second / np.sqrt((first @ first + 1e-9) * (second @ second + 1e-9)))


def tame(deviations: np.ndarray) -> np.ndarray:
    """Pull in the deviations that are over 1, and over six times the mean one."""
    reach = max(6 * np.abs(deviations).mean(), 1.0)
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
