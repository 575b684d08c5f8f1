"""Read a series of price levels, such as an official index or consumer prices."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError, listing
from hpi_teach.data.files.tables import read_table
from hpi_teach.data.names import find_column, plain_name
from hpi_teach.data.parsing import cells
from hpi_teach.data.parsing.date_parts import find_date_parts, join_date_parts
from hpi_teach.data.parsing.dates import parse_dates
from hpi_teach.data.parsing.numbers import decimal_shown, looks_like_number, parse_numbers
from hpi_teach.data.parsing.where import rows_where

# Statistical offices write 2020 and 2020M01 too. Of 01/02/2020, one reading is evenly spaced.
_DATE_FORMATS = (None, "%Y", "%YM%m", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b-%y")
_FLAG = r" [a-z]{1,3}$"  # Eurostat's: b for a break in the series, p for provisional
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


def series_in(
    table: pd.DataFrame, source: str, date: str | None, column: str | None, where: str | None = None
) -> pd.Series:
    """The first column that holds periods, and the one column whose numbers vary, unless named."""
    table = _with_periods_down(table)
    if where and (table := table[rows_where(table, where)]).empty:
        raise InputError(f"No row of {source} meets {where}.")
    table = table if date else _with_parts_joined(table)
    name, periods = _periods_in(table, source, date)
    rows, periods = table.drop(columns=name)[periods.notna()], periods.dropna()
    if not periods.is_unique:
        repeated = periods[periods.duplicated()][0]
        raise InputError(f"In {source}, {repeated} has several rows. {_choice(rows, periods)}")
    levels = _levels(rows[find_column(rows, column) if column else _level_column(rows, source)])
    try:
        every = by_period(levels.set_axis(periods))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return every.loc[every.first_valid_index() : every.last_valid_index()]


def _with_parts_joined(table: pd.DataFrame) -> pd.DataFrame:
    """Join a year and its month or quarter. The FHFA and the BLS call either one "period"."""
    for name in [name for name in table if plain_name(name) == "period"]:
        if cells.mostly(table[name], r"[MQ]?\d\d?"):
            numbers = pd.to_numeric(cells.as_text(table[name]).str.lstrip("MQ"), errors="coerce")
            part = "quarter" if numbers.max() <= 4 else "month"
            table = table.drop(columns=name).assign(**{part: numbers.where(numbers <= 12)})
    for parts in find_date_parts(table):
        table = pd.concat([join_date_parts(table[parts]), table.drop(columns=parts)], axis=1)
    return table


def _periods_in(table: pd.DataFrame, source: str, date: str | None) -> tuple[str, pd.PeriodIndex]:
    for name in table.columns if date is None else [find_column(table, date)]:
        for labels in (table[name], _commonest_form(table[name])):
            if (periods := as_periods(labels)) is not None:
                return name, periods
    raise InputError(
        f"{source} has no column of dates or periods, such as 2020-01-31, 2020-01 or 2020Q1, "
        "that are a week, month, quarter or year apart. It needs a row for each period, and "
        f"has the columns {listing(table.columns, 20)}."
    )


def _choice(rows: pd.DataFrame, periods: pd.PeriodIndex) -> str:
    """How to choose one of several series, with the condition that gives the first."""
    terms, kept = [], np.ones(len(rows), bool)
    for name, labels in rows.items():
        alike = kept & (labels == labels.iloc[0]).to_numpy(bool, na_value=False)
        if 1 < alike.sum() < kept.sum() and not periods[kept].is_unique and not _is_figures(labels):
            quoted = name if str(name).isidentifier() else f"`{name}`"
            terms.append(f"{quoted} == {labels.iloc[0]!r}")
            kept = alike
    if not periods[kept].is_unique:
        return "Keep the rows of one series."
    return (
        "Choose one series with where (--official-where or --deflate-where on the command line), "
        f'such as "{" and ".join(terms)}".'
    )


def _is_figures(column: pd.Series) -> bool:
    return looks_like_number(cells.sample(column).str.replace(_FLAG, "", regex=True)).mean() > 0.5


def _level_column(rows: pd.DataFrame, source: str) -> str:
    names = [name for name in rows if rows[name].nunique() > 1 and _is_figures(rows[name])]
    if len(names) != 1:
        raise InputError(
            f"{'Several columns' if names else 'No column'} of {source} could hold the price "
            f"levels: {listing(names or rows.columns, 20)}. Name one with column "
            "(--official-column or --deflate-column on the command line)."
        )
    return names[0]


def _levels(column: pd.Series) -> pd.Series:
    """Where all are like 231.407, the mark changes no ratio. No figure is left out unread."""
    if column.dtype.kind in "iuf":
        return column
    text = cells.tidy(column).str.replace(_FLAG, "", regex=True)
    mark = decimal_shown(text.dropna()) or ("," if text.str.contains(",").any() else ".")
    with suppress(InputError):
        if cells.misread(text, levels := parse_numbers(text, mark, money=False)).empty:
            return levels
    odd = text[~looks_like_number(text.fillna("0")) & ~cells.means_nothing(text)]
    raise InputError(
        f"Cannot read the price levels in {column.name!r}, such as "
        f"{cells.example(text if odd.empty else odd)}. Write them as plain numbers."
    )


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
