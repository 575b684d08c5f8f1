"""Find the lines of a file that are no sale or home of their own. Each gets a reason."""

import pandas as pd

from hpi_teach.data.parsing import cells

SHORT = "too few fields"
_TOTAL = r"(?i)(grand |sub-?)?(totals?|totaal|totale|sum|summe|gesamt|合計|合计):?"
_FIGURE = r"(?s)(.*[^\pL\d])?\d.*"  # but not the 2 of m2


def find(table: pd.DataFrame) -> dict[object, str]:
    """The lines that are cut short, the units below a header, and the totals at a file's foot."""
    files = cells.by_file(table.iloc[:, 0])
    reasons = dict.fromkeys(table.index[table.isna().all(axis=1)], SHORT)
    for line, row in table.groupby(files).head(1).iterrows():
        if _holds_units(row.dropna(), table):
            reasons[line] = "row of units"
    for line, row in table.groupby(files).tail(3).iterrows():
        label = cells.as_text(row.dropna().head(1))
        is_total = cells.matches(label, _TOTAL).any()
        if is_total and table[label.index[0]].isin(label).sum() <= files.max() + 1:
            reasons[line] = "totals row"
    return reasons


def _holds_units(row: pd.Series, table: pd.DataFrame) -> bool:
    """A row of units has no figure, and its words, if any, mostly stand above figures."""
    if row.empty or cells.matches(row, _FIGURE).any():
        return False
    worded = row.index[~cells.means_nothing(row)]
    above_figures = [cells.mostly(table[name], _FIGURE) for name in worded]
    return not above_figures or sum(above_figures) > len(above_figures) / 2


def repeats(table: pd.DataFrame, date_columns: list[str]) -> dict[object, str]:
    """Where downloads overlap, all that a file has for a date is in an earlier file too."""
    if not (files := cells.by_file(table.iloc[:, 0])).any():
        return {}
    dates = table.groupby(date_columns, dropna=False, observed=True).ngroup().to_numpy()
    shared = pd.Series(files).groupby(dates).transform("nunique").to_numpy() > 1
    rows, files, dates = table[shared], files[shared], dates[shared]
    alike = pd.util.hash_pandas_object(rows, index=False).to_numpy()
    is_repeat = pd.Series(files).groupby(alike).transform("min") < files
    is_overlap = is_repeat.groupby([files, dates]).transform("all").to_numpy(bool)
    return dict.fromkeys(rows.index[is_overlap], "also in an earlier file")
