"""Find the lines of a file that are no sale of their own."""

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.data.parsing import cells

_TOTAL = r"(?i)(grand |sub-?)?(totals?|totaal|totale|sum|summe|gesamt|合計|合计):?"


def find(table: pd.DataFrame, date_columns: list[str]) -> dict[object, str]:
    """The reason for each such line, by its row label."""
    files = cells.by_file(table.iloc[:, 0])
    repeats = _repeats(table, files, date_columns)
    reasons = dict.fromkeys(repeats, "also in an earlier file")
    undated = table[table[date_columns[0]].isna()]
    reasons |= dict.fromkeys(undated.index[undated.isna().all(axis=1)], "too few fields")
    return reasons | dict.fromkeys(totals(table), "totals row")


def totals(table: pd.DataFrame) -> list:
    """The labels of the rows, at the foot of a file, that add up the others."""
    files, found = cells.by_file(table.iloc[:, 0]), []
    for line, row in table.groupby(files).tail(3).iterrows():
        label = cells.as_text(row.dropna().head(1))
        is_total = cells.matches(label, _TOTAL).any()
        if is_total and table[label.index[0]].isin(label).sum() <= files.max() + 1:
            found.append(line)
    return found


def require_in_each_file(table: pd.DataFrame, names: list[str]) -> None:
    """A file that calls its date or price otherwise would lose every sale."""
    if table.index.names[0] == "file":
        filled = table[names].groupby(level="file").count().stack()
        for file, name in filled.index[filled == 0]:
            raise InputError(
                f"{file} has nothing in {name!r}. Leave the file out, or give the column that name."
            )


def _repeats(table: pd.DataFrame, files: np.ndarray, date_columns: list[str]) -> pd.Index:
    """Where downloads overlap, all that a file has for a date is in an earlier file too."""
    if not files.any():
        return table.index[:0]
    dates = table.groupby(date_columns, dropna=False, observed=True).ngroup().to_numpy()
    shared = pd.Series(files).groupby(dates).transform("nunique").to_numpy() > 1
    rows, files, dates = table[shared], files[shared], dates[shared]
    alike = pd.util.hash_pandas_object(rows, index=False).to_numpy()
    is_repeat = pd.Series(files).groupby(alike).transform("min") < files
    return rows.index[is_repeat.groupby([files, dates]).transform("all").to_numpy(bool)]
