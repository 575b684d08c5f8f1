"""Read a series of price levels, such as an official index or consumer prices."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError, listing
from hpi_teach.data.files.tables import read_table
from hpi_teach.data.names import find_column
from hpi_teach.data.parsing import cells
from hpi_teach.data.parsing.date_parts import find_date_parts, join_date_parts
from hpi_teach.data.parsing.dates import parse_dates
from hpi_teach.data.parsing.numbers import looks_like_number, parse_numbers

# Statistical offices write 2020 and 2020M01 too. Of 01/02/2020, one reading is evenly spaced.
_DATE_FORMATS = (None, "%Y", "%YM%m", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b-%y")
_DAYS_APART = {"W": (7, 7), "M": (28, 31), "Q": (89, 92), "Y": (365, 366)}


def by_period(levels: pd.Series) -> pd.Series:
    """Price levels for every period from the first to the last, whatever their labels were.

    >>> by_period(pd.Series({"2020-03-31": 100, "2020-06-30": 102})).index
    PeriodIndex(['2020Q1', '2020Q2'], dtype='period[Q-DEC]', name='period')
    """
    periods = as_periods(levels.index.to_series()) if isinstance(levels, pd.Series) else None
    if periods is None or periods.hasnans:
        raise InputError(
            "Expected a Series labelled by periods, such as sales.periods, or by dates that are "
            "a week, month, quarter or year apart."
        )
    values = pd.to_numeric(levels, errors="coerce").to_numpy(float, na_value=np.nan)
    if (values <= 0).any() or np.isinf(values).any() or np.isnan(values).all():
        raise InputError("Expected one positive price level for each period. Are these logs?")
    if not periods.is_unique:
        raise InputError(
            f"Expected one price level for each period, and {periods[periods.duplicated()][0]} "
            "has several. Keep the rows of one series."
        )
    every = pd.period_range(periods.min(), periods.max(), name="period")
    return pd.Series(values, periods, name=levels.name).reindex(every)


def as_periods(labels: pd.Series) -> pd.PeriodIndex | None:
    """Labels as periods, whose length is the usual step between them. None if there is none."""
    if isinstance(labels.dtype, pd.PeriodDtype) and labels.array.freqstr[0] in _DAYS_APART:
        return pd.PeriodIndex(labels)
    if cells.is_text(labels) or labels.dtype == object:
        first_day = r"^\d{4}-\d\d-\d\d/"  # of a week, as pandas prints it
        labels = cells.as_text(labels).str.replace(first_day, "", regex=True)
    for date_format in _DATE_FORMATS:
        with suppress(InputError):
            dates = parse_dates(labels, date_format)
            steps = dates.drop_duplicates().sort_values().diff().dt.days
            for freq, (fewest, most) in _DAYS_APART.items():
                if fewest <= steps.min() <= most:
                    return pd.PeriodIndex(dates.dt.to_period(freq))
    return None


def read_series(path: str | Path) -> pd.Series:
    """The one series in a file."""
    return series_in(read_table(path), Path(path).name, None, None)


def series_in(table: pd.DataFrame, source: str, date: str | None, column: str | None) -> pd.Series:
    """The first column that holds periods, and the one column whose numbers vary, unless named."""
    table = _with_periods_down(table)
    for parts in find_date_parts(table) if date is None else []:
        table = pd.concat([join_date_parts(table[parts]), table.drop(columns=parts)], axis=1)
    for name in table.columns if date is None else [find_column(table, date)]:
        readings = map(as_periods, [table[name], _commonest_form(table[name])])
        if (periods := next((found for found in readings if found is not None), None)) is not None:
            break
    else:
        raise InputError(
            f"{source} has no column of dates or periods, such as 2020-01-31, 2020-01 or 2020Q1, "
            "that are a week, month, quarter or year apart. It needs a row for each period, and "
            f"has the columns {listing(table.columns, 20)}."
        )
    rows = table.drop(columns=name)[periods.notna()]
    if column is None:
        numbers = [
            other
            for other, values in rows.items()
            if values.nunique() > 1 and looks_like_number(cells.sample(values)).mean() > 0.5
        ]
        if len(numbers) != 1:
            raise InputError(
                f"{'Several columns' if numbers else 'No column'} of {source} could hold the price "
                f"levels: {listing(numbers or rows.columns, 20)}. Name one with column "
                "(--official-column or --deflate-column on the command line)."
            )
        column = numbers[0]
    levels = parse_numbers(rows[find_column(rows, column)], money=False)
    try:
        every = by_period(levels.set_axis(periods.dropna()))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return every.loc[every.first_valid_index() : every.last_valid_index()]


def _with_periods_down(table: pd.DataFrame) -> pd.DataFrame:
    """Turn a table that has a column for each period. Such a header is read as a first row."""
    labels = _commonest_form(table.iloc[0].astype(object))
    if labels.count() < 3 or as_periods(labels) is None:
        return table
    names = ["period", *map(str, table.iloc[1:, 0])]
    turned = table.iloc[:, 1:].T.set_axis(names, axis=1).reset_index(drop=True)
    if not turned.columns.is_unique:
        raise InputError(f"Keep one row for each name in the first column: {listing(names[1:])}.")
    return turned.apply(cells.as_text)


def _commonest_form(labels: pd.Series) -> pd.Series:
    """An office may list notes, years, quarters and months in one column. The months are kept.

    >>> _commonest_form(pd.Series(["2020", "2020 Q1", "2020 JAN", "2020 FEB"])).dropna().tolist()
    ['2020 JAN', '2020 FEB']
    """
    forms = cells.as_text(labels).str.replace(r"\d+", "0", regex=True)
    forms = forms.str.replace("[A-Za-z]+", "a", regex=True)
    return labels.where(forms.isin(forms.mode()[:1]))
