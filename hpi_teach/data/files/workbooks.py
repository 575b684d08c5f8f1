"""Read the sheet of a workbook that holds the sales, under the row numbers that Excel shows."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum

from hpi_teach.data import limits
from hpi_teach.data.errors import InputError, listing, option, require_known
from hpi_teach.data.files import headers, trial_load

MAX_SHEET_CELLS = 20_000_000


def read_workbook(path: Path, sheet: str | None, header_first: bool) -> pd.DataFrame:
    """Read the named sheet, or else the only one that holds a table."""
    if zipfile.is_zipfile(path):
        _require_workbook(path)
    _require_small(path)
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        names = [tab.name for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
        if sheet is None:
            sheet = names[0] if header_first and names else _sheet_of_sales(book, names)
        require_known(sheet, names, "sheet")
        written = _load(book, sheet).to_python(skip_empty_area=False)
    rows = [[*map(_cell, row)] for row in written]
    header, line = headers.find_header(dict(enumerate(rows[: headers.HEAD_ROWS], 1)), header_first)
    body = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="row"), dtype=object)
    return headers.with_names(body.iloc[line:].dropna(how="all").infer_objects(), header)


def _require_workbook(path: Path) -> None:
    """Most workbooks are zip archives, and so are many other files."""
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if not any(re.fullmatch(r"xl/workbook\.\w+|content\.xml", name) for name in names):
            raise InputError(
                f"This is a zip archive or a document, not a workbook: it holds {listing(names, 3)}"
                ". Unpack it, or give a CSV, Excel or Parquet file."
            )
        limits.require_unpacked_size(sum(part.file_size for part in archive.infolist()), path)


def _require_small(path: Path) -> None:
    most = limits.most_unpacked_bytes(path)
    trial = [sys.executable, trial_load.__file__, path, most, MAX_SHEET_CELLS]
    if subprocess.run(list(map(str, trial)), capture_output=True, check=False).returncode:
        raise InputError(
            f"A sheet is too large: the limit is {MAX_SHEET_CELLS:,} cells, counting empty ones, "
            f"and {most:,} bytes of content for a file of this size. Delete unused rows and "
            "columns and any long text that the rows repeat, or save the sheet as CSV."
        )


def _sheet_of_sales(book: CalamineWorkbook, names: list[str]) -> str:
    tables = [name for name in names if len(names) == 1 or _holds_table(_load(book, name))]
    if len(tables) != 1:
        raise InputError(
            f"The sales could be on any of these sheets: {listing(tables or names, 20)}. "
            f"Name one with {option('sheet')}."
        )
    return tables[0]


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _holds_table(sheet: CalamineSheet) -> bool:
    counts = headers.count_values(dict(enumerate(sheet.to_python(nrows=headers.HEAD_ROWS))))
    return (counts["values"] >= 2).sum() >= 2


def _cell(cell: Any) -> object:
    """Excel stores every number as a float, which would turn the id 1024 into 1024.0."""
    if isinstance(cell, str):
        return cell.strip() or None
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
    return int(cell) if is_whole else cell
