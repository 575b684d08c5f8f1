"""Write a file so that a failure or an interruption leaves the earlier file whole."""

import csv
import datetime
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd

from hpi_teach.data import limits
from hpi_teach.data.errors import InputError, listing
from hpi_teach.data.parsing import cells

TABLE_SUFFIXES = (".csv", ".xlsx")
_EXCEL_ROWS, _EXCEL_CHARACTERS = 1_048_575, 32_767  # below the header, and in one cell
_FORMULA = r"(?s) *[-=+@\t\r].*"
_NEGATIVE_NUMBER = r"-\d[\d.,]*"


def require_writable(path: str | Path, suffixes: Sequence[str]) -> None:
    """Find out before a long job, not after it, that its result could not be saved."""
    path = Path(path)
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file. Give a file name, such as index{suffixes[0]}.")
    if path.suffix.lower() not in suffixes:
        raise InputError(f"The name {path} should end in one of: {listing(suffixes)}.")
    try:
        with _draft_beside(path.resolve()) as draft:
            draft.touch()
        if path.exists():
            path.open("ab").close()  # fails if it is read-only, or open in Excel on Windows
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Check that its folder exists, "
            "and that no other program has the file open."
        ) from None


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a draft to write to. It takes the place of `path` only if the block succeeds.

    A file that is replaced keeps its permissions, so a private file stays private.
    """
    target = Path(path).resolve()
    with _draft_beside(target) as draft:
        if target.exists():
            draft.touch(mode=0o600)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())  # some disks report only now that they are full
        if target.exists():
            _copy_permissions(target, draft)
        draft.replace(target)


@contextmanager
def _draft_beside(target: Path) -> Iterator[Path]:
    """A free name. What `tempfile` makes is private to its owner, and stays so when moved."""
    draft = target.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def _copy_permissions(old: Path, new: Path) -> None:
    shutil.copystat(old, new)  # the mode and any access control list, but also the times
    os.utime(new)
    if hasattr(os, "chown"):
        status = old.stat()
        with suppress(OSError):  # allowed to members of the group
            os.chown(new, -1, status.st_gid)
        with suppress(OSError):  # allowed to an administrator
            os.chown(new, status.st_uid, -1)


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Save a table as CSV or Excel, by the end of its name, without its row labels."""
    require_writable(path, TABLE_SUFFIXES)
    (write_csv if Path(path).suffix.lower() == ".csv" else _write_excel)(table, path)


def write_csv(table: pd.DataFrame, path: str | Path, quote_all: bool = False) -> None:
    """Save a table whose text stays text in a spreadsheet, where ``=1+1`` would be a formula.

    The file is UTF-8. Excel on Windows assumes that only after a byte order mark, so a file with
    any character beyond ASCII starts with one.
    """
    safe = pd.DataFrame({n: _as_text(column) for n, (_, column) in enumerate(table.items())})
    safe.columns = pd.Index(_as_text(table.columns.to_series()))
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    text = safe.to_csv(index=False, lineterminator="\n", quoting=quoting)
    with replacing(path) as draft:
        draft.write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def _as_text(column: pd.Series) -> pd.Series:
    if not (cells.is_text(column) or column.dtype == "category"):
        return column
    text = cells.as_text(column)
    text = text.mask(
        cells.matches(text, _FORMULA) & ~cells.matches(text, _NEGATIVE_NUMBER), "'" + text
    )
    # Some releases of Python leave a lone carriage return unquoted, so that it starts a new row.
    return text.str.replace("\r\n?", "\n", regex=True)


def _write_excel(table: pd.DataFrame, path: str | Path) -> None:
    import xlsxwriter

    remedy = "That is Excel's. Save the table as CSV."
    limits.require_at_most(len(table), _EXCEL_ROWS, "rows", remedy)
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    options |= {"remove_timezone": True, "nan_inf_to_errors": True}
    columns = [_excel_cells(column) for _, column in table.items()]
    with replacing(path) as draft, draft.open("wb") as file:
        book = xlsxwriter.Workbook(file, options)
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, type(sheet).write_string)  # never a formula or a link
        sheet.set_column(0, len(columns) - 1, width=14)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, map(str, table.columns), book.add_format({"bold": True}))
        for number, row in enumerate(zip(*columns, strict=True), start=1):
            if sheet.write_row(number, 0, row):
                raise InputError(
                    f"A cell in row {number + 1:,} has over {_EXCEL_CHARACTERS:,} characters. "
                    "That is Excel's limit. Save the table as CSV."
                )
        book.close()


def _excel_cells(column: pd.Series) -> list:
    """Excel keeps 15 digits of a number, so a longer id is written as text, as a period is."""
    is_long_id = column.dtype.kind in "iu" and (column.abs() >= 10**15).any()
    values = column.astype(object).where(column.notna(), None).tolist()
    if column.dtype.kind in "iufbM" and not is_long_id:
        return values
    kept = (type(None),) if is_long_id else (type(None), int, float, datetime.date)
    return [value if isinstance(value, kept) else str(value) for value in values]
