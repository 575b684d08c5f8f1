"""Find the lines of a file that are no sale or home of their own. Each gets a reason."""

import pandas as pd

from hpi_teach.data.parsing import cells

SHORT = "too few fields"
_TOTAL = r"(?i)(grand |sub-?)?(totals?|totaal|totale|sum|summe|gesamt|合計|合计):?"
_PHRASE = r"(?s)\D.*\pL.* .*"
_FIGURE = r"(?s)(.*[^\pL\d])?\d.*"  # but not the 2 of m2


def find(table: pd.DataFrame) -> dict[object, str]:
    """The lines that are cut short, the units below a header, and totals or notes at the foot."""
    files = cells.by_file(table.iloc[:, 0])
    reasons = dict.fromkeys(table.index[table.isna().all(axis=1)], SHORT)
    for line, row in table.groupby(files).head(1).iterrows():
        if _holds_units(row.dropna(), table):
            reasons[line] = "row of units"
    for line, row in table.groupby(files).tail(3).iterrows():
        label = cells.as_text(row.dropna().head(1))
        is_total = cells.matches(label, _TOTAL).any()
        is_note = row.count() == 1 < len(row) / 2 and cells.matches(label, _PHRASE).any()
        if (is_total or is_note) and table[label.index[0]].isin(label).sum() <= files.max() + 1:
            reasons[line] = "totals row" if is_total else "footnote"
    return reasons


def _holds_units(row: pd.Series, table: pd.DataFrame) -> bool:
    """A row of units has no figure, and its words, if any, mostly stand above figures."""
    if row.empty or cells.matches(row, _FIGURE).any():
        return False
    worded = row.index[~cells.means_nothing(row)]
    above_figures = [cells.mostly(table[name], _FIGURE) for name in worded]
    return not above_figures or sum(above_figures) > len(above_figures) / 2


def repeats(table: pd.DataFrame, date: str, price: str) -> dict[object, str]:
    """The sales that two downloads both hold, although a register revises some in between.

    Files overlap on a date if all the later one's rows are copies, or half of them beyond chance.
    There, each earlier sale accounts for one later sale at its price.
    """
    if not (files := cells.by_file(table[date])).any():
        return {}
    shared = pd.Series(files).groupby(table[date].to_numpy()).transform("nunique").to_numpy() > 1
    compared = table.loc[shared, table.groupby(files).count().all()]
    # An accountant's format writes 0 as a dash, which is read as a blank.
    compared = compared.fillna(dict.fromkeys(compared.select_dtypes("number"), 0))
    rows = table.loc[shared, [date, price]].set_axis(["date", "price"], axis=1)
    rows["of"], rows["cells"] = files[shared], pd.util.hash_pandas_object(compared, index=False)
    rows["is_copy"] = rows.groupby("cells")["of"].transform("min") < rows["of"]
    by_chance = rows.duplicated(["of", "cells"], keep=False).mean()
    overlaps = rows.groupby(["of", "date"])["is_copy"].transform("mean") >= min(0.5 + by_chance, 1)

    rows = rows.sort_values("is_copy", ascending=False, kind="stable")
    rows["turn"] = rows.groupby(["of", "date", "price"], dropna=False).cumcount()
    first = rows.groupby(["date", "price", "turn"], dropna=False)["of"].transform("min")
    is_repeat = (first < rows["of"]) & overlaps[rows.index]
    return dict.fromkeys(rows.index[is_repeat], "also in an earlier file")
