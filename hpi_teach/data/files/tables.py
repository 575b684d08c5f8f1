"""`read_table`: from files of any accepted form to a table of their cells."""

import zipfile
import zlib
from collections.abc import Sequence
from io import IOBase
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from hpi_teach.data import limits
from hpi_teach.data.errors import InputError, option
from hpi_teach.data.files.delimited import read_delimited, read_list
from hpi_teach.data.files.parquet import read_parquet
from hpi_teach.data.files.price_paid import with_header_apart
from hpi_teach.data.files.stacking import stack
from hpi_teach.data.files.text import FORMS, read_utf8
from hpi_teach.data.files.workbooks import read_workbook
from hpi_teach.data.parsing import cells

Paths: TypeAlias = str | Path | Sequence[str | Path]

_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
_DAMAGE = (EOFError, zlib.error, zipfile.BadZipFile, CalamineError, pa.ArrowException)


def read_table(
    path: Paths, sheet: str | None = None, encoding: str | None = None, header_first: bool = False
) -> pd.DataFrame:
    """Read the cells of a CSV, gzip, Excel or Parquet file, without interpreting them (lesson 17).

    The options are those of `read_sales`, which goes on to read dates and numbers. Rows are
    labelled by their line, or by (file, line). `header_first` is for a list that people type, such
    as a roster: the first line is the header, a row may stop early, and there may be no rows.

    >>> read_table(Path(__file__).parents[1] / "bundled" / "boston.csv").loc[2, "CMEDV"]
    '24.0'
    """
    files = files_in(path)
    names = [file.name for file in files]
    if len(set(names)) < len(names):
        names = [str(file) for file in files]
    tables = (_read_file(file, sheet, encoding, header_first) for file in files)
    table = next(tables) if len(files) == 1 else stack(zip(names, tables, strict=True))
    if table.empty and not header_first:
        raise InputError(f"{names[0]} has column names but no rows below them. Export it again.")
    return table


def as_paths(path: Paths) -> list[Path]:
    """Accept one path or several."""
    is_several = pd.api.types.is_list_like(path) and not isinstance(path, pd.DataFrame | IOBase)
    given: list = list(path) if is_several else [path]  # type: ignore[arg-type]
    if not all(isinstance(item, str | Path) for item in given):
        raise InputError("Expected a file's path, or a list of them. Tables go to Sales.")
    return [Path(item).expanduser() for item in given]


def files_in(path: Paths) -> list[Path]:
    """Each file once. A folder stands for the tables directly in it, in order of name."""
    files: dict[Path, Path] = {}
    for given in as_paths(path):
        found = sorted(filter(_could_be_table, given.glob("*"))) if given.is_dir() else [given]
        if not found:
            raise InputError(f"The folder {given} holds no CSV, Excel or Parquet file.")
        files |= {file.resolve(): file for file in found}
    if not files:
        raise InputError("The list of files is empty.")
    return list(files.values())


def _could_be_table(path: Path) -> bool:
    """Excel keeps a lock file whose name starts with ~ beside an open workbook."""
    return path.suffix.lower() in _SUFFIXES and path.name[0] not in ".~" and path.is_file()


def _read_file(
    path: Path, sheet: str | None, encoding: str | None, header_first: bool
) -> pd.DataFrame:
    """The content shows the form, whatever the extension. Every error names the file."""
    try:
        limits.require_unpacked_size(path.stat().st_size, path)
        with path.open("rb") as file:
            signature = file.read(4)
        if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            table = read_workbook(path, sheet, header_first)
        elif sheet is not None:
            raise InputError(f"This is not a workbook. Leave {option('sheet')} empty.")
        elif signature == b"PAR1":
            table = read_parquet(path)
        else:
            data = read_utf8(path, encoding, is_packed=signature[:2] == b"\x1f\x8b")
            table = read_list(data) if header_first else read_delimited(*with_header_apart(data))
        _require_short_cells(table)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except MemoryError:
        raise InputError(f"{path.name} does not fit in memory. {limits.SMALLER_FILE}") from None
    except OSError as error:
        remedy = "Check the path, and close the file in other programs." if error.errno else FORMS
        raise InputError(f"Cannot read {path}: {error.strerror or error}. {remedy}") from None
    except _DAMAGE as error:
        raise InputError(f"{path.name} is damaged or cut short ({error}). {FORMS}") from None
    return table


def _require_short_cells(table: pd.DataFrame) -> None:
    for name, column in table.items():
        if cells.is_text(column) and len(column):
            lengths = cells.as_text(column).str.len().fillna(0)
            what = f"characters in one cell of {name!r} ({cells.place(column, lengths.argmax())})"
            limits.require_at_most(int(lengths.max()), limits.MAX_CELL_LENGTH, what, "Shorten it.")
