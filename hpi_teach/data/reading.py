"""`read_sales`: from files to `Sales`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from hpi_teach.data.choosing import column_types
from hpi_teach.data.choosing.roles import choose_date, choose_price
from hpi_teach.data.errors import InputError, option
from hpi_teach.data.files import not_sales, price_paid
from hpi_teach.data.files.stacking import require_in_each_file
from hpi_teach.data.files.tables import Paths, as_paths, read_table
from hpi_teach.data.names import find_column
from hpi_teach.data.origin import Losses, Origin, shown_path
from hpi_teach.data.parsing import cells, numbers
from hpi_teach.data.parsing.date_parts import join_date_parts
from hpi_teach.data.parsing.dates import format_shown, parse_dates
from hpi_teach.data.parsing.where import rows_where
from hpi_teach.data.sales import Sales, as_names, require_options


def read_sales(
    path: Paths,
    date: str | Sequence[str] | None = None,
    price: str | None = None,
    property_id: str | Sequence[str] | None = None,
    sale_id: str | None = None,
    freq: str = "month",
    date_format: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    screen: bool = True,
    where: str | None = None,
) -> Sales:
    """Read sales from a CSV, gzip, Excel or Parquet file (lesson 17).

    Where the file can be read in two ways, an error names the option that settles it.

    Parameters
    ----------
    path : str, Path, or a list of them
        The file. Several files, or those in a folder, are read as one table.
    date, price : str, optional
        The columns that hold the date and the price, unless they are plain to see. The date may
        be a list: the year, the month or quarter, and perhaps the day.
    property_id, sale_id, freq, date_format, decimal, screen
        As for `Sales`. Ids are never guessed.
    sheet : str, optional
        The sheet to read, where a workbook has several tables.
    encoding : str, optional
        The encoding of a text file that is neither Unicode nor Windows-1252.
    where : str, optional
        A condition on the rows to keep, such as ``"town == 'Bern' and rooms >= 3"``.

    Returns
    -------
    Sales
        Its rows, and those set aside, are labelled by their line in the file, or by (file, line).

    Examples
    --------
    >>> from pathlib import Path
    >>> sales = read_sales(Path(__file__).parent / "bundled" / "seattle_sales.csv.gz")
    >>> len(sales), sales.date, sales.price
    (43313, 'sale_date', 'sale_price')
    """
    require_options(freq, decimal)
    if date_format == "%Y" and freq != "year":
        raise InputError(f'These dates are years alone. Give "year" to {option("freq")}.')
    table = read_table(paths := as_paths(path), sheet, encoding)
    if len(table.columns) < 2:
        raise InputError(
            f"{paths[0].name} has one column, but a sale needs a date and a price. "
            "Separate the columns with commas, semicolons, tabs or pipes."
        )
    parts, price = choose_date(table, as_names(date), date_format), choose_price(table, price)
    require_in_each_file(table, [*parts, price])
    ids = [find_column(table, name) for name in (*as_names(property_id), *as_names(sale_id))]
    losses = Losses()
    table = losses.without(table, not_sales.find(table))
    table = losses.without(table, price_paid.superseded_rows(table))

    # The whole column decides how it is spelled, so it is read before any sale is left out.
    written = join_date_parts(table[parts], bool(date_format))
    dates = parse_dates(written, date_format)
    others = [name for name in table if name not in (dates.name, price, *ids)]
    columns, decimals = column_types.read_columns(table, others, decimal)
    prices = numbers.parse_numbers(table[price], decimal or _decimal_of(table[price], decimals))
    losses.cells.update({n: table.index[cells.unreadable(table[n], columns[n])] for n in others})
    unread = dict.fromkeys(table.index[cells.unreadable(table[price], prices)], "unreadable price")
    unread |= dict.fromkeys(table.index[cells.unreadable(written, dates)], "unreadable date")
    units = {n: numbers.unit_shown(table[n]) for n in others if columns[n].dtype.kind in "if"}
    columns |= {name: column_types.read_ids(table[name]) for name in ids}
    columns |= {str(dates.name): dates, price: prices, **column_types.postcode_districts(table)}
    table = pd.DataFrame({**table, **columns}, copy=False)

    if where is not None and where != "":
        if not (keep := rows_where(table, where)).any():
            raise InputError(f"None of the {len(table):,} rows meets {option('where')}: {where}")
        table = table[keep]
    table = losses.without(table, unread)
    table = losses.without(table, not_sales.repeats(table, str(dates.name), price))
    if screen:
        table = losses.without(table, price_paid.flagged_rows(table))
    if len(parts) > 1:
        table = table.drop(columns=[name for name in parts if name not in ids])

    options: dict[str, Any] = {"decimal": decimal, "sheet": sheet, "encoding": encoding}
    options |= {"date": parts if len(parts) > 1 else parts[0], "where": where}
    shown: dict[str, Any] = {"date_format": format_shown(written, dates), "units": units}
    shown["decimal"] = min(decimals) if len(decimals) == 1 else None
    origin = Origin(files=tuple(map(shown_path, paths)), options=options, shown=shown)
    roles = str(dates.name), price, property_id, sale_id
    return Sales(table, *roles, freq, date_format, decimal, screen, origin=origin, losses=losses)


def read_values(path: Paths) -> pd.DataFrame:
    """Read a file of homes or weights, with numbers and labels as `read_sales` would read them."""
    table = read_table(path)
    table = table.drop(list(not_sales.find(table)))
    columns, _ = column_types.read_columns(table, list(table), None)
    return pd.DataFrame(columns | column_types.postcode_districts(table), copy=False)


def _decimal_of(prices: pd.Series, decimals: set[str]) -> str | None:
    """In a file of decimal commas, 187.432 is in thousands even if no price proves it."""
    text = cells.sample(prices[cells.holds_text(prices)])
    is_silent = not text.str.contains(",").any() and numbers.decimal_shown(text) is None
    return "," if decimals == {","} and is_silent else None
