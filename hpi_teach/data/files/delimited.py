"""Split the text of a CSV file into cells, remembering the line that each row starts on."""

import contextlib
import csv
import io
import itertools
import statistics
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hpi_teach.data import limits
from hpi_teach.data.errors import InputError
from hpi_teach.data.files import headers
from hpi_teach.data.files.text import SEPARATORS
from hpi_teach.data.parsing import cells

_HEAD_BYTES = 500_000


def read_delimited(data: bytes) -> pd.DataFrame:
    """Read UTF-8 text whose lines end in ``\\n``. A row with too few fields is left empty.

    >>> read_delimited(b"Sales\\n\\nday;paid\\n2020-01-15;250000,50\\n").to_dict("index")
    {4: {'day': '2020-01-15', 'paid': '250000,50'}}
    """
    head = data[:_HEAD_BYTES].decode("utf-8", errors="ignore")
    marks = [mark for mark in SEPARATORS if mark in head] or [","]
    splits = {mark: _first_rows(head, mark) for mark in marks}
    separator = max(marks, key=lambda mark: _merit(splits[mark])) if marks[1:] else marks[0]
    rows = splits[separator]
    if head and not rows:
        raise InputError(
            "Line 1 is too long for a header, or opens a quotation mark that stays open."
        )
    header, line = headers.find_header(rows)
    width = _width(header, [row for number, row in rows.items() if number > line and any(row)])
    limits.require_table_size(0, data.count(b"\n") * width)

    first_line = line + 1 + "".join(map(str, header)).count("\n")
    start = sum(len(text.encode()) + 1 for text in head.split("\n")[: first_line - 1])
    if start >= len(data):
        return headers.with_names(pd.DataFrame(columns=range(width)), header)
    body = _read_body(pa.py_buffer(data)[start:], separator, width, first_line)
    for _, spare in body.iloc[:, len(header) :].items():
        if spare.count() and spare[body.notna().any(axis=1)].nunique(dropna=False) > 1:
            raise _too_many_fields(spare.first_valid_index(), width, len(header))
    return headers.with_names(body, header)


def read_list(data: bytes) -> pd.DataFrame:
    """Read text whose first line is the header. A row may stop early.

    >>> read_list(b"id;name\\n007").to_dict("index")
    {2: {'id': '007', 'name': nan}}
    """
    text = data.decode()
    unquoted = "".join(text.lstrip().partition("\n")[0].split('"')[::2])
    separator = max(",;\t", key=unquoted.count)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = {}, 1
    try:
        for row in reader:
            if any(stripped := [cell.strip() or None for cell in row]):
                rows[line] = stripped
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Cannot read line {line} ({error}). Check its quotation marks.") from None
    if not rows:
        raise InputError(headers.EMPTY)
    header = rows.pop(min(rows))
    limits.require_columns(width := len(header))
    limits.require_table_size(len(rows), len(rows) * width)
    for line, fields in rows.items():
        if any(fields[width:]):
            raise _too_many_fields(line, len(fields), width)
    padded = [(row + [None] * width)[:width] for row in rows.values()]
    body = pd.DataFrame(padded, pd.Index(rows, int, name="line"), range(width), dtype=cells.TEXT)
    return headers.with_names(body, header)


def _first_rows(head: str, separator: str) -> headers.Rows:
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
    rows = {}
    line = 1
    with contextlib.suppress(csv.Error):  # a huge cell or an open quote: the body will tell which
        for row in itertools.islice(reader, headers.HEAD_ROWS):
            rows[line], line = row, reader.line_num + 1
    return rows


def _merit(rows: headers.Rows) -> tuple[int, int]:
    """The right separator sets the most dates and numbers free."""
    counts = headers.count_values({line: row for line, row in rows.items() if len(row) > 1})
    return counts["values"].sum(), counts["words"].sum()


def _width(header: Sequence[object], rows: list) -> int:
    """The fields in a row. The header may end in a separator, or all rows in one spare field."""
    usual = statistics.mode([len(row) for row in rows] or [len(header)])
    spare = {"".join(row[len(header) :]) for row in rows if len(row) == usual}
    # A field of 000 is the end of a price whose thousands were taken for another field.
    is_idle = len(spare) == 1 and len(rows) > 2 and not any("000" in row for row in rows)
    return len(header) if any(header[usual:]) or (any(spare) and not is_idle) else usual


def _read_body(data: pa.Buffer, separator: str, width: int, first_line: int) -> pd.DataFrame:
    table, misfits = _split(data, separator, width)
    fits = np.ones(len(table) + len(misfits), dtype=bool)
    fits[[row.number - 1 for row in misfits]] = False
    breaks = np.zeros(len(fits), dtype=np.int64)
    breaks[~fits] = [row.text.count("\n") for row in misfits]
    broken = [
        column for column in table.columns if pc.any(pc.match_substring(column, "\n")).as_py()
    ]
    for column in broken:
        breaks[fits] += pc.count_substring(column, "\n").to_numpy()
    lines = pd.Index(first_line + np.arange(len(fits)) + breaks.cumsum() - breaks, name="line")

    for column in broken:
        _require_closed_quotes(cells.from_arrow(column).set_axis(lines[fits]), separator, width)
    short = _short_rows(dict(zip(lines[~fits], misfits, strict=True)), separator, len(table))
    columns = dict(enumerate(table.columns))
    del table, broken
    for place in columns:  # one at a time, so that the text is never held twice
        text = pc.utf8_trim_whitespace(columns[place])
        columns[place] = cells.from_arrow(pc.if_else(pc.equal(text, ""), None, text))
    body = pd.DataFrame(columns, copy=False).set_axis(lines[fits]).dropna(how="all")
    return body.reindex(body.index.union(short).rename("line")) if short else body


def _split(data: pa.Buffer, separator: str, width: int) -> tuple[pa.Table, list]:
    """The rows that have `width` fields, as text, and the rows that do not."""
    names = [str(place) for place in range(width)]
    misfits = []

    def keep_aside(row: pyarrow.csv.InvalidRow) -> str:
        misfits.append(row)
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        # Rows are numbered only without threads. One block lets an open quote run to the end.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=keep_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    return table, misfits


def _short_rows(misfits: dict, separator: str, whole_rows: int) -> list[int]:
    """The lines with too few fields. Any field may be the lost one, so none can be trusted."""
    misfits = {line: row for line, row in misfits.items() if row.text.strip(separator + ' \t"\x1a')}
    if not misfits:
        return []
    width = next(iter(misfits.values())).expected_columns
    text = pd.Series({line: row.text for line, row in misfits.items()})
    _require_closed_quotes(text[text.str.count('"') % 2 == 1], separator, width)
    for line, row in misfits.items():
        if row.actual_columns > width:
            raise _too_many_fields(line, row.actual_columns, width)
    cut = [line for line, row in misfits.items() if row.actual_columns > 1]
    if len(cut) > max(3, cells.UNREADABLE_SHARE * whole_rows):
        raise InputError(
            f"{len(cut):,} lines, from line {cut[0]} on, have fewer fields than the {width} of the "
            "header. Open the file in a spreadsheet, check that the columns line up, and save it."
        )
    return list(misfits)


def _require_closed_quotes(text: pd.Series, separator: str, width: int) -> None:
    """A stray quotation mark swallows the rows after it into one cell."""
    text = text[text.str.contains("\n.")]
    edge = f"[{separator}\n]"
    swallowed = text.str.count(f"[{separator}]") >= width - 1
    swallowed &= text.str.contains(rf"{edge}\d[\d.,/-]{{5,}}(?:{edge}|$)")
    if swallowed.any():
        raise InputError(
            f'A quotation mark (") on line {swallowed.idxmax()} is not closed, so the lines after '
            "it would be lost. Close it or remove it."
        )


def _too_many_fields(line: int, count: int, width: int) -> InputError:
    return InputError(
        f"Line {line} has {count} fields, more than the {width} of the header. Put quotation marks "
        "around any value that contains the separator, or add the missing column name."
    )
