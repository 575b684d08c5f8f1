"""Split the text of a CSV file into cells, remembering the line that each row starts on."""

import contextlib
import csv
import io
import itertools
import statistics
from collections.abc import Iterator, Sequence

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


def read_delimited(data: bytes, added_lines: int = 0) -> pd.DataFrame:
    """Read UTF-8 text whose lines end in ``\\n``. A row with too few fields is left empty.

    >>> read_delimited(b"Sales\\n\\nday;paid\\n2020-01-15;250000,50\\n").to_dict("index")
    {4: {'day': '2020-01-15', 'paid': '250000,50'}}
    """
    head = data[:_HEAD_BYTES].decode("utf-8", errors="ignore")
    marks = [mark for mark in SEPARATORS if mark in head] or [","]
    separator = max(marks, key=lambda mark: _merit(_first_rows(head, mark)))
    rows = _first_rows(head, separator)
    if head and not rows:
        raise InputError("Line 1 is too long for a header, or opens a quote that stays open.")
    header, line = headers.find_header(rows)
    width = _width(header, [row for number, row in rows.items() if number > line and any(row)])
    limits.require_table_size(0, data.count(b"\n") * width)

    above = line + "".join(map(str, header)).count("\n")
    start = sum(len(text.encode()) + 1 for text in head.split("\n")[:above])
    below = pa.py_buffer(data)[start:] if start < len(data) else b"\n"
    body = _read_body(below, separator, width, above + 1 - added_lines)
    for _, spare in body.iloc[:, len(header) :].items():
        is_idle = spare.nunique() == 1 and spare.count() > body.notna().any(axis=1).sum() / 2
        if spare.count() and not is_idle:
            raise _too_many_fields(spare.first_valid_index(), width, len(header))
    return headers.with_names(body, header)


def read_list(data: bytes) -> pd.DataFrame:
    """Read text whose first line is the header. A row may stop early.

    >>> read_list(b"id;name\\n007").to_dict("index")
    {2: {'id': '007', 'name': nan}}
    """
    text = data.decode()
    unquoted = "".join(text.lstrip().partition("\n")[0].split('"')[::2])
    every = _rows(text, max(",;\t", key=unquoted.count), strict=True)
    rows = {line: [cell.strip() or None for cell in row] for line, row in every}
    rows = {line: row for line, row in rows.items() if any(row)}
    header, line = headers.find_header(dict(itertools.islice(rows.items(), 1)), is_first=True)
    del rows[line]
    limits.require_table_size(len(rows), len(rows) * (width := len(header)))
    for line, row in rows.items():
        if any(row[width:]):
            raise _too_many_fields(line, len(row), width)
    padded = [(row + [None] * width)[:width] for row in rows.values()]
    body = pd.DataFrame(padded, pd.Index(rows, int, name="line"), range(width), dtype=cells.TEXT)
    return headers.with_names(body, header)


def _rows(text: str, separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Cannot read line {line} ({error}). Check its quotation marks.") from None


def _first_rows(head: str, separator: str) -> headers.Rows:
    rows: dict[int, list[str]] = {}
    with contextlib.suppress(InputError):  # a huge cell or an open quote: the body will tell which
        rows.update(itertools.islice(_rows(head, separator), headers.HEAD_ROWS))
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
    is_idle = len(spare - {""}) == 1 and len(rows) > 2 and not any("000" in row for row in rows)
    return len(header) if any(header[usual:]) or (any(spare) and not is_idle) else usual


def _read_body(data: pa.Buffer, separator: str, width: int, first_line: int) -> pd.DataFrame:
    columns, misfits = _split(data, separator, width)
    rows = pd.RangeIndex(1, len(columns[0]) + len(misfits) + 1)
    whole = rows.difference(misfits.index)
    # A quoted cell may span lines.
    broken = (it for it in columns if pc.any(pc.match_substring(it, "\n")).as_py())
    texts = [misfits["text"], *(cells.from_arrow(column).set_axis(whole) for column in broken)]
    spanning = pd.concat([text[text.str.contains("\n")] for text in texts])
    breaks = spanning.str.count("\n").groupby(level=0).sum().reindex(rows, fill_value=0)
    lines = (first_line - 1 + rows + breaks.cumsum() - breaks).astype(int).rename("line")

    _require_closed_quotes(spanning.rename(lines), separator, width)
    short = _short_rows(misfits.rename(lines), separator, width, len(whole))
    for place in range(width):  # one at a time, so that the text is never held twice
        text = pc.utf8_trim_whitespace(columns[place])
        columns[place] = cells.from_arrow(pc.if_else(pc.equal(text, ""), None, text))
    body = pd.DataFrame(dict(enumerate(columns)), copy=False).set_axis(lines[whole])
    body = body.dropna(how="all")
    return body.reindex(body.index.union(short).rename("line")) if len(short) else body


def _split(data: pa.Buffer, separator: str, width: int) -> tuple[list, pd.DataFrame]:
    """The columns of the rows that have `width` fields, and the other rows by their number."""
    names, misfits = [str(place) for place in range(width)], []

    def keep_aside(row: pyarrow.csv.InvalidRow) -> str:
        misfits.append((row.number, row.actual_columns, row.text))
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
    aside = pd.DataFrame(misfits, columns=["row", "fields", "text"])
    return table.columns, aside.astype({"row": int, "text": cells.TEXT}).set_index("row")


def _short_rows(misfits: pd.DataFrame, separator: str, width: int, whole_rows: int) -> pd.Index:
    """The lines with too few fields. Any field may be the lost one, so none can be trusted."""
    fields = misfits["fields"][misfits["text"].str.strip(separator + ' \t"\x1a') != ""]
    for line, count in fields[fields > width].items():
        raise _too_many_fields(line, count, width)
    cut = fields.index[fields > 1]  # a single field is a note
    if len(cut) > max(3, cells.UNREADABLE_SHARE * whole_rows):
        raise InputError(
            f"{len(cut):,} lines, from line {cut[0]} on, have fewer fields than the {width} of the "
            "header. Open the file in a spreadsheet, check that the columns line up, and save it."
        )
    return fields.index


def _require_closed_quotes(text: pd.Series, separator: str, width: int) -> None:
    """A stray quotation mark swallows the rows after it, with their dates, into one cell."""
    edge = f"[{separator}\n]"
    swallowed = text.str.contains("\n.") & (text.str.count(f"[{separator}]") >= width - 1)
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
