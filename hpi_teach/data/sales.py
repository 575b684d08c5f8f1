"""`Sales`: a table whose dates and prices have been checked, once, for every method."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hpi_teach.data import limits
from hpi_teach.data.errors import InputError, listing, option, require_known
from hpi_teach.data.names import find_column
from hpi_teach.data.origin import Losses, Origin
from hpi_teach.data.parsing import cells
from hpi_teach.data.parsing.dates import parse_dates
from hpi_teach.data.parsing.numbers import DECIMAL_OPTION, OTHER_MARK, parse_numbers
from hpi_teach.data.screening.facts import unreadable_or_empty
from hpi_teach.data.screening.followers import Suspicion, find_suspects
from hpi_teach.data.screening.sample import Sample
from hpi_teach.data.screening.units import require_one_unit
from hpi_teach.data.screening.verdicts import Screening

FREQUENCIES = {"week": "W", "month": "M", "quarter": "Q", "year": "Y"}


class Sales:
    """Sales of homes, each with a date, a price and a period (lesson 6).

    Parameters
    ----------
    table : DataFrame
        One row per sale. It is not changed.
    date, price : str
        The columns that hold the date and the price. Case and spaces in names do not matter.
    property_id : str or list of str, optional
        The column, or columns, that identify a home. Repeat sales needs it.
    sale_id : str, optional
        The column that identifies a sale. Later rows with the same id are set aside.
    freq : {"week", "month", "quarter", "year"}
        The length of a period.
    date_format : str, optional
        How dates are spelled, such as ``"%d/%m/%Y"``, where the column itself does not show it.
    decimal : {".", ","}, optional
        The decimal mark of prices held as text, where the column itself does not show it.
    screen : bool
        Whether to set aside bulk deals and sales marked as not at market price, to leave flips
        unpaired, and to refuse features that follow the price. Without it, each method is the
        textbook's estimator.
    origin, losses : optional
        Where the table came from, and what was lost on the way. `read_sales` gives them.

    Attributes
    ----------
    table : DataFrame
        The usable rows, in their own order and under their own labels.
    set_aside : DataFrame
        The other rows: ``row`` is the label in the table, ``reason`` says why.
    unpaired : DataFrame
        Likewise, the sales that are used but not paired with their home's previous sale.
    origin : Origin
        How to make these sales again.
    periods : PeriodIndex
        Every period from the first sale to the last.
    period_codes, log_prices : ndarray
        For each sale, its position in `periods` and the logarithm of its price.

    Examples
    --------
    >>> table = pd.DataFrame({"sold": ["2020-01-15", "2020-03-02", None], "price": [2e5, 3e5, 4e5]})
    >>> sales = Sales(table, date="sold", price="price")
    >>> sales.counts.tolist(), sales.set_aside["reason"].tolist()
    ([1, 0, 1], ['missing date'])
    """

    def __init__(
        self,
        table: pd.DataFrame,
        date: str,
        price: str,
        property_id: str | Sequence[str] | None = None,
        sale_id: str | None = None,
        freq: str = "month",
        date_format: str | None = None,
        decimal: str | None = None,
        screen: bool = True,
        *,
        origin: Origin | None = None,
        losses: Losses | None = None,
    ) -> None:
        if not isinstance(table, pd.DataFrame):
            raise InputError("Sales needs a pandas DataFrame. To read a file, use read_sales.")
        limits.require_at_most(len(table), limits.MAX_ROWS, "rows", "Split the table by region.")
        require_options(freq, decimal)
        self.date, self.price = find_column(table, date), find_column(table, price)
        if self.date == self.price:
            raise InputError(f"The date and the price cannot both be the column {self.date!r}.")
        self.property_id = tuple(find_column(table, name) for name in as_names(property_id))
        self.sale_id = None if sale_id is None else find_column(table, sale_id)
        self.freq, self.screen = freq, screen
        origin, losses = origin or Origin(), losses or Losses()
        options = {**self.roles, "date_format": date_format, "decimal": decimal, "screen": screen}
        self.origin = replace(origin, options=options | origin.options)
        self._lost_cells = losses.cells

        dates = parse_dates(table[self.date], date_format)
        prices = parse_numbers(table[self.price], decimal)
        self.spelling = self.origin.spelling(table[self.date], dates)
        require_one_unit(prices)
        faults = unreadable_or_empty(table[self.date], dates, table[self.price], prices)
        table = table.copy(deep=False)
        table[self.date], table[self.price] = dates, prices
        homes, deeds = _id_codes(table, self.property_id), _id_codes(table, as_names(self.sale_id))
        found = Screening(table, self.date, self.price, homes, deeds)
        found.run(faults, screen)
        self._screened, self._suspects = set(table if screen else ()), found.suspects
        self._id_fault, self._shift = found.id_fault, found.shift
        self._remarks = {
            "Sudden step": found.step,
            "Mix of homes": found.shift and found.shift.words,
        }
        self.set_aside = found.set_aside.to_frame(table.index)
        self.unpaired = found.unpaired.to_frame(table.index)
        if losses.rows:
            not_sales = pd.DataFrame(losses.rows.items(), columns=["row", "reason"])
            every = pd.concat([self.set_aside, not_sales])
            self.set_aside = every.sort_values("row", ignore_index=True)
        self._homes, self._histories = homes, found.histories
        self._hold(table, found.set_aside.clear)

    def _hold(self, table: pd.DataFrame, keep: np.ndarray) -> None:
        if not keep.all():
            table = table[keep]
            self._homes, self._histories = self._homes[keep], self._histories[keep]
        if table.empty:
            raise InputError(
                f"There is no usable sale. Rows set aside: {_count_reasons(self.set_aside)}."
            )
        period = table[self.date].dt.to_period(FREQUENCIES[self.freq])
        first, last = period.min(), period.max()
        count = last.ordinal - first.ordinal + 1
        if count == 1:
            raise InputError(
                f"All sales fall in one period, {first}, and an index needs at least two. "
                f"Add sales, or choose a shorter period with {option('freq')}."
            )
        remedy = f"They run from {first} to {last}. Choose a longer period with {option('freq')}."
        limits.require_at_most(count, limits.MAX_PERIODS, "periods", remedy)
        self.table = table
        self.periods = pd.period_range(first, last, name="period")
        self.period_codes = period.array.asi8 - first.ordinal
        self.log_prices = np.log(table[self.price].to_numpy())

    def __len__(self) -> int:
        return len(self.table)

    @property
    def roles(self) -> dict[str, object]:
        """The columns with a role, and the length of a period, as arguments for `Sales`."""
        ids = {"property_id": list(self.property_id) or None, "sale_id": self.sale_id}
        return {"date": self.date, "price": self.price, **ids, "freq": self.freq}

    @property
    def source(self) -> str | None:
        """The name of the files or the data set that the sales came from; None for a DataFrame."""
        return self.origin.source

    @property
    def followers(self) -> dict[str, str]:
        """The columns that follow the price or change their unit, and so cannot be features."""
        return {name: it.evidence for name, it in self._suspects.items() if it.verdict == "refused"}

    @property
    def doubts(self) -> dict[str, str]:
        """The columns that may follow the price, each with both answers. They may be named."""
        doubted = {name: its for name, its in self._suspects.items() if its.verdict != "refused"}
        return {name: f"{its.evidence} ({its.verdict})" for name, its in doubted.items()}

    @property
    def unreadable_cells(self) -> dict[str, int]:
        """For each column of numbers in a file, how many cells held something else."""
        counts = {name: self.table.index.isin(at).sum() for name, at in self._lost_cells.items()}
        return {name: int(count) for name, count in counts.items() if count}

    @property
    def counts(self) -> pd.Series:
        """The number of sales in each period."""
        return pd.Series(np.bincount(self.period_codes), self.periods, name="sales")

    @property
    def home_codes(self) -> np.ndarray:
        """A number for each sale's home, the same for its other sales; -1 where the id is blank."""
        if not self.property_id:
            raise InputError(
                "To find repeat sales, name the column that identifies a home: "
                f"{option('property_id', 'id')}."
            )
        return self._homes

    @property
    def history_codes(self) -> np.ndarray:
        """Like `home_codes`, but with a new number from each sale that is `unpaired`."""
        if self._id_fault:
            raise InputError(
                f"{listing(map(repr, self.property_id))} cannot be the id of a home: "
                f"{self._id_fault}. Give {option('property_id', 'id')} all the columns that single "
                "out a home, such as postcode, house number and flat."
            )
        return np.where(self.home_codes < 0, -1, self._histories)

    def column(self, name: str) -> pd.Series:
        """One column of the usable rows, or an error that offers the nearest name."""
        return self.table[find_column(self.table, name)]

    def subset(self, keep: np.ndarray | pd.Series) -> "Sales":
        """The sales where `keep` is true, without checking them again. A blank counts as false."""
        keep = self.align(keep, "true or false values")
        if not keep.dropna().isin([False, True]).all():
            raise InputError('subset needs true or false for each sale, as in table["beds"] > 2.')
        kept = keep.astype("boolean").to_numpy(bool, na_value=False)
        subsets = (*self.origin.subsets, kept.tobytes())
        return self._derive(self.table, kept, replace(self.origin, subsets=subsets))

    def with_column(self, name: str, values: np.ndarray | pd.Series) -> "Sales":
        """The same sales with one more column, which then follows its rows into every subset."""
        if name in self.table:
            raise InputError(f"The sales already have a column {name!r}. Choose another name.")
        column = self.align(values, f"values of {name!r}")
        table = self.table.assign(**{name: column.array})
        return self._derive(table, np.ones(len(self), bool), self.origin)

    def align(self, values: np.ndarray | pd.Series, what: str) -> pd.Series:
        """One value for each sale: from a Series by its row labels, from an array by position."""
        rows = self.table.index
        if not isinstance(values, pd.Series):
            if np.shape(values) != rows.shape:
                raise InputError(
                    f"There are {np.size(values):,} {what} for {len(rows):,} usable sales. "
                    "Make them from sales.table, or give a Series with the table's row labels."
                )
            return pd.Series(values, rows)
        if values.index.equals(rows):
            return values
        if not (rows.is_unique and values.index.is_unique):
            raise InputError(
                f"The {what} cannot be matched to the sales, because row labels repeat. "
                "Make them from sales.table, or call reset_index() on the table first."
            )
        if len(absent := rows[~rows.isin(values.index)]):
            raise InputError(
                f"The {what} have no row labelled {listing(absent, 3)}. A Series is matched to "
                "the sales by its row labels: make it from sales.table."
            )
        return values.reindex(rows)

    def _derive(self, table: pd.DataFrame, keep: np.ndarray, origin: Origin) -> "Sales":
        """New sales with these rows, which have been checked already."""
        derived = copy.copy(self)
        derived.origin, derived._remarks = origin, self._remarks if keep.all() else {}
        derived._hold(table, keep)
        return derived

    def summary(self) -> dict[str, str]:
        """What was read, as a few labelled lines."""
        dates = self.table[self.date]
        lines = {
            "Sales used": f"{len(self):,}",
            "Set aside": _count_reasons(self.set_aside),
            "Dates": f"{dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d} (column {self.date!r})",
            "Periods": f"{len(self.periods):,} {self.freq}s",
            "Median price": f"{self.table[self.price].median():,.0f} (column {self.price!r})",
        }
        if where := self.origin.options.get("where"):
            lines["Only where"] = where
        if self.unreadable_cells:
            counts = [f"{count:,} in {name!r}" for name, count in self.unreadable_cells.items()]
            lines["Not numbers"] = f"{listing(counts)} (left blank; the sales are kept)"
        if self._id_fault or len(self.unpaired):
            whole = self._id_fault and f"all, because the id is not a home's: {self._id_fault}"
            lines["Not paired"] = whole or _count_reasons(self.unpaired)
        if self.followers:
            lines["Refused"] = "; ".join(f"{n!r} {why}" for n, why in self.followers.items())
        if self.doubts:
            lines["In doubt"] = "; ".join(f"{n!r} {why}" for n, why in self.doubts.items())
        return lines | {label: text for label, text in self._remarks.items() if text}

    def __repr__(self) -> str:
        return "\n".join(f"{label + ':':<14}{text}" for label, text in self.summary().items())


def sample_of(sales: Sales) -> Sample:
    """Some of the sales, with what each other column tells of their prices."""
    order = np.lexsort((sales.log_prices, sales.table[sales.date].to_numpy()))
    return Sample(sales.table, sales.date, sales.price, order)


def uncovered_kinds(sales: Sales) -> dict[str, list[str]]:
    """By column, the levels that rule a part of the register but that no index should follow."""
    return {sales._shift.column: sales._shift.uncovered} if sales._shift else {}


def suspects_of(sales: Sales, names: Sequence[str]) -> dict[str, Suspicion]:
    """The columns that may follow the price. Any of `names` not yet screened is tested now."""
    late = {} if sales._screened.issuperset(names) else find_suspects(sample_of(sales))
    return sales._suspects | {name: late[name] for name in late.keys() - sales._screened}


def identifies_homes(sales: Sales, name: str) -> bool:
    """Whether one part of the property id nearly singles out a home, as a suburb does not."""
    homes = np.count_nonzero(np.bincount(sales.home_codes + 1)[1:])
    return not sales._id_fault and sales.table[name].nunique() > homes / 2


def as_names(names: str | Sequence[str] | None) -> tuple[str, ...]:
    """Accept no column name, one, or several."""
    if names is None:
        return ()
    return tuple(names) if pd.api.types.is_list_like(names) else (names,)  # type: ignore[return-value]


def require_options(freq: str, decimal: str | None) -> None:
    """Catch a slip in an option, before any file is read."""
    require_known(freq, FREQUENCIES, "frequency")
    if decimal not in (None, *OTHER_MARK):
        raise InputError(f"The decimal mark cannot be {decimal!r}. Give {DECIMAL_OPTION}.")


def require_sales(sales: Sales) -> None:
    """Catch the commonest slip: a method given the table instead of `Sales`."""
    if not isinstance(sales, Sales):
        raise InputError(
            f"Expected Sales, not a {type(sales).__name__}. "
            "Name the date and price first: Sales(table, date=..., price=...)."
        )


def _count_reasons(rows: pd.DataFrame) -> str:
    counts = rows["reason"].value_counts()
    return "; ".join(f"{count:,} {reason}" for reason, count in counts.items()) or "none"


def _id_codes(table: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """A number for each id, and -1 for a stand-in: the homes whose id is "n/a" are not one home."""
    parts = []
    for name in names:
        ids = table[name] if table[name].dtype.kind in "iuf" else cells.as_text(table[name])
        digits = 24 if ids.dtype.kind == "f" and ids.dtype.itemsize == 4 else 53  # binary ones
        if ids.dtype.kind == "f" and (ids.abs() >= 2**digits).any():
            raise InputError(
                f"The ids in {name!r} are too long for floating-point numbers, so different ones "
                "look alike. Read them as text, as read_sales does."
            )
        # Ranking sorts, which takes a third of the memory of pd.factorize's hash table.
        parts.append(ids.rank(method="dense").mask(cells.means_nothing(ids), 0).to_numpy(int) - 1)
    if len(parts) < 2:
        return parts[0] if parts else np.full(len(table), -1)
    # A blank flat number still leaves a street address.
    return np.where(np.max(parts, axis=0) < 0, -1, pd.Series(parts[0]).groupby(parts).ngroup())
