"""Save indices as one long table, and read that table or an official series back."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError, listing, option, require_known
from hpi_teach.data.files.tables import read_table
from hpi_teach.data.parsing import cells
from hpi_teach.data.parsing.numbers import parse_numbers
from hpi_teach.data.saving import require_writable, write_csv
from hpi_teach.indices.lineup import as_indices, numbered
from hpi_teach.indices.markets import with_markets
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.recipe import Recipe
from hpi_teach.indices.series import as_periods, series_in
from hpi_teach.indices.steps.estimate import OVERALL, Published
from hpi_teach.indices.steps.frequencies import holding, one_year

COLUMNS = ["method", "market", "period", "index", "lower", "upper", "sales"]
CHANGES = ["change", "change_lower", "change_upper"]
OWN_BASE = "its publisher's base"
_ROUNDING = 1e-5  # the table has six decimals


def write_index(path: str | Path, *indices: PriceIndex, change: int | str | None = None) -> None:
    """Save a CSV file with a row for each method, market and period, as ``--out`` does.

    A second index by one method is numbered, as in ``hedonic (2)``. With `change`, as for
    `PriceIndex.change`, it also has that change and its interval. A published index keeps its own.
    """
    if not isinstance(path, str | Path):
        raise InputError('Give the file first: write_index("index.csv", index, ...).')
    require_writable(path, [".csv"])
    tables, given = [], as_indices(indices)
    for index, name in zip(given, numbered([*map(table_name, given)], given), strict=True):
        lag = _lag(index, change)
        for part in [index, *index.local.values()]:
            names = {"method": name, "market": part.market}
            table = part.to_frame().assign(**names, period=part.periods.map(str))[COLUMNS]
            if lag is not None:
                table[CHANGES] = part.change(lag).to_numpy()
            tables.append(table)
    write_csv(pd.concat(tables, ignore_index=True).round(6), path)


def _lag(index: PriceIndex, change: int | str | None) -> int | str | None:
    published = index._published.lag if index._published else None
    if published and change not in (
        None,
        published,
        published == one_year(index.periods) and "year",
    ):
        raise InputError(
            f"The published changes are over {published} period(s), and other ones would replace "
            f"them. Leave out {option('change')}."
        )
    return published or change


def table_name(index: PriceIndex) -> str:
    """What the column ``method`` holds: the method, and any adjustment that changes its meaning."""
    return ", ".join([index.method, *index.adjustments])


def read_index(
    path: str | Path,
    method: str | None = None,
    date: str | None = None,
    column: str | None = None,
    where: str | None = None,
) -> PriceIndex:
    """Read an official index, consumer prices, or a table that `write_index` saved.

    The values stay as they are in the file, at the file's own frequency.

    Parameters
    ----------
    path : str or Path
        A CSV, Excel or Parquet file, with dates or periods as labels.
    method : str, optional
        Which index to read from a saved table of several. For another file, the name to give
        the series in place of ``"official"``.
    date, column : str, optional
        The columns that hold the periods and the levels, unless they are plain to see.
    where : str, optional
        The rows of one series in a file of many, such as ``"place_name == 'Oregon'"``.
    """
    table, source = read_table(path), Path(path).name
    parts, names = {}, _methods_in(table)
    if names:
        if method is None and len(names) > 1:
            raise InputError(f"{source} holds several indices. Name a method: {listing(names)}.")
        require_known(method or names[0], names, f"index in {source} called")
        rows = table[table["method"] == (method or names[0])]
        # `write_csv` puts a quote before what a spreadsheet would take for a formula.
        markets = rows["market"].str.replace(r"^'( *[-=+@])", r"\1", regex=True)
        parts = {name: _saved(part, source) for name, part in rows.groupby(markets, sort=False)}
        index = parts.pop(OVERALL if OVERALL in parts else next(iter(parts)))
    else:
        levels = series_in(table, source, date, column, where)
        index = _as_published(levels.to_frame("index"), method or "official")
    options = {"path": Path(path), "method": method, "date": date, "column": column, "where": where}
    index = replace(index, source=source, recipe=Recipe(read_index, options, origin=None))
    return with_markets(index, "market" if parts else None, parts)


def saved_methods(path: str | Path) -> list[str]:
    """The indices in a table that `write_index` saved; none for any other file."""
    return _methods_in(read_table(path))


def _methods_in(table: pd.DataFrame) -> list[str]:
    return list(table["method"].dropna().unique()) if set(COLUMNS) <= set(table.columns) else []


def _saved(rows: pd.DataFrame, source: str) -> PriceIndex:
    periods = as_periods(rows["period"])
    if periods is None or periods.hasnans or not periods.is_unique:
        raise InputError(f"{source} must have each period once for each method and market.")
    names = rows.columns.intersection([*COLUMNS[3:], *CHANGES])
    numbers = {name: parse_numbers(rows[name], _decimal(rows), money=False) for name in names}
    every = pd.period_range(periods.min(), periods.max(), name="period")
    index = _as_published(pd.DataFrame(numbers).set_axis(periods).reindex(every), "")
    method, *adjustments = re.sub(r" \(\d+\)$", "", rows["method"].iloc[0]).split(", ")
    return replace(
        index, method=method, adjustments=tuple(adjustments), market=rows["market"].iloc[0]
    )


def _decimal(rows: pd.DataFrame) -> str:
    """A spreadsheet may have saved the table again with decimal commas."""
    return "," if cells.as_text(rows["index"]).str.contains(",").any() else "."


def _as_published(table: pd.DataFrame, method: str) -> PriceIndex:
    """A file gives the intervals, but not how the errors of two periods go together."""
    table = table.reindex(columns=[*COLUMNS[3:], *CHANGES])
    changes = table[CHANGES].astype(float).set_axis(["change", "lower", "upper"], axis=1)
    lag = _lag_of(table["index"].to_numpy(float), changes["change"].to_numpy())
    return PriceIndex(
        method,
        table["sales"].fillna(0).astype(int),
        np.log(table["index"].to_numpy(float)),
        np.full((len(table), len(table)), np.nan),
        base=_base_of(table),
        _filled=(table["index"].notna() & (table["sales"] == 0)).to_numpy(),
        _published=Published(table[["lower", "upper"]].to_numpy(float).T, {lag: changes}.get, lag),
    )


def _lag_of(values: np.ndarray, changes: np.ndarray) -> int | None:
    """The number of periods that a file's changes span. It is not written, but the values tell."""
    at = np.flatnonzero(np.isfinite(changes))
    lags = np.arange(1, at[0] + 1) if len(at) else at
    misses = [np.abs(100 * (values[at] / values[at - lag] - 1) - changes[at]).max() for lag in lags]
    return int(lags[np.argmin(np.nan_to_num(misses, nan=np.inf))]) if misses else None


def _base_of(table: pd.DataFrame) -> pd.Period | str:
    """The period that is exactly 100, or else the longer period whose mean is."""
    values = table["index"]
    candidates = [values[~(table["upper"] > values)]]
    candidates += [values.groupby(holding(table.index, freq)).mean() for freq in "YQM"]
    for means in candidates:
        if len(found := means.index[(means - 100).abs() < _ROUNDING]):
            return found[0]
    return OWN_BASE
