"""What the readers of dates, numbers and labels share: tidy text, and when to give up."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hpi_teach.data.errors import InputError

SAMPLE_ROWS = 2_000
UNREADABLE_SHARE = 0.1
NEARLY_ALL = 1 - UNREADABLE_SHARE
_NO_VALUE = r"(?i)[-–—−.:…?*$€£ ]*|na|n[./]a\.?|nan|nat|null|none|<na>|\\n|#(n/a|[a-z/0]+[!?])"
# Arabic, Persian, Devanagari, Bengali and Thai digits, and the Arabic marks between them.
_DIGITS = {ord(zero) + n: str(n) for zero in "٠۰०০๐" for n in range(10)} | {0x66B: ".", 0x66C: ","}

# The ``str`` type of pandas 3, which pandas 2.2 has under another name.
if pd.__version__.startswith("2.2."):
    TEXT = pd.StringDtype("pyarrow_numpy")
else:
    TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def as_text(column: pd.Series) -> pd.Series:
    """The column as text. Blanks stay blank, where ``astype("str")`` in pandas 2 writes "nan".

    >>> as_text(pd.Series([7, None], dtype="Int64")).tolist()
    ['7', nan]
    """
    return column.astype(TEXT)


def from_arrow(text: pa.ChunkedArray) -> pd.Series:
    """Arrow's text as a column, without a copy."""
    return text.to_pandas(types_mapper=lambda _: TEXT)


def is_text(column: pd.Series) -> bool:
    """Whether the column's type is text, or Python objects, which is how pandas 2 holds text."""
    return pd.api.types.is_string_dtype(column.dtype)


def matches(column: pd.Series, pattern: str) -> pd.Series:
    """Which cells match a regular expression in whole. That of pandas 2 mistakes ``a|b``.

    >>> matches(pd.Series(["a", "ab", None]), "a|b").tolist()
    [True, False, False]
    """
    found = pc.match_substring_regex(pa.array(as_text(column)), f"^(?:{pattern})$")
    return pd.Series(np.array(found.fill_null(False)), column.index)


def tidy(text: pd.Series) -> pd.Series:
    """Text with one form of each character, single spaces inside and none around."""
    text = as_text(text)
    if text.str.contains(r"[^ -~]|  ").any():
        text = text.str.normalize("NFKC").str.replace("[\\s\\x00\u200b\ufeff]+", " ", regex=True)
        if text.str.contains(f"[{''.join(map(chr, _DIGITS))}]").any():
            text = text.where(matches(text, ".*[0-9].*"), text.str.translate(_DIGITS))
    return text.str.strip()


def distinct_text(column: pd.Series) -> tuple[pd.Series, np.ndarray]:
    """Each different cell once, tidied, and each row's position among them.

    A million sales share a few thousand dates, so reading each spelling once is far quicker.
    """
    positions, cells = pd.factorize(as_text(column), use_na_sentinel=False)
    return tidy(pd.Series(cells)).fillna(""), positions


def means_nothing(column: pd.Series) -> pd.Series:
    """Where a date, a number or an id is blank, or a stand-in such as ``-`` or ``n/a``.

    >>> means_nothing(pd.Series([" - ", "N/A", "0", None])).tolist()
    [True, True, False, True]
    """
    if pd.api.types.is_numeric_dtype(column):
        return column.isna()
    return column.isna() | matches(as_text(column).str.strip(), _NO_VALUE)


def holds_text(column: pd.Series) -> np.ndarray:
    """Which cells are text. A spreadsheet column can mix text with true numbers and dates."""
    if isinstance(column.dtype, pd.StringDtype):
        return np.ones(len(column), dtype=bool)
    return np.array([isinstance(cell, str) for cell in column], dtype=bool)


def sample(column: pd.Series) -> pd.Series:
    """Tidy text from cells all along the column, without the empty ones."""
    filled = column.dropna()
    text = tidy(filled.iloc[:: max(1, len(filled) // SAMPLE_ROWS)])
    return text[~means_nothing(text)]


def mostly(column: pd.Series, pattern: str) -> bool:
    """Whether at least half of a few filled cells match a regular expression in whole."""
    filled = column.array[pd.notna(column.array)] if column.hasnans else column.array
    text = pa.array(filled[:: max(1, len(filled) // 200)].astype(TEXT))
    found = count_matches(text, f"(?s){pattern}")
    return found > 0 and 2 * found >= len(text) - count_matches(text, _NO_VALUE)


def count_matches(text: pa.Array, pattern: str) -> int:
    """How many cells of Arrow's text match in whole. This spares a wide table pandas' overhead."""
    return pc.sum(pc.match_substring_regex(text, f"^(?:{pattern})$")).as_py() or 0


def unreadable(column: pd.Series, values: pd.Series) -> np.ndarray:
    """Which cells hold something that did not become a value."""
    failed = values.isna().to_numpy(copy=True)
    if failed.any():
        failed[failed] = ~means_nothing(column[failed]).to_numpy(dtype=bool)
    return failed


def misread(column: pd.Series, values: pd.Series) -> pd.Series:
    """The cells that did not become a value, apart from words such as "withheld"."""
    failed = as_text(column[unreadable(column, values)])
    return failed[failed.str.contains(r"\d")]


def require_readable(column: pd.Series, values: pd.Series, what: str, remedy: str) -> None:
    """Allow a few slips, and words such as "withheld". More than that means a wrong reading."""
    failed, with_digits = column[unreadable(column, values)], misread(column, values)
    filled = len(failed) + values.count()
    if len(failed) > filled / 2 or len(with_digits) > max(2, UNREADABLE_SHARE * filled):
        raise InputError(
            f"Cannot read {len(failed):,} of the {filled:,} {what} in {column.name!r}, such as "
            f"{example(failed if with_digits.empty else with_digits)}. {remedy}"
        )


def example(cells: pd.Series) -> str:
    """The first of these cells and its place, for a message."""
    return f"{str(cells.iloc[0])[:40]!r} ({place(cells, 0)})"


def place(column: pd.Series, position: int) -> str:
    """Where a cell is, such as "line 7" or "2020.csv, line 7"."""
    label = column.index[position]
    if column.index.names[0] == "file":
        return f"{label[0]}, line {label[1]}"
    return f"{column.index.name or 'row'} {label}"


def by_file(column: pd.Series) -> np.ndarray:
    """For each row, the number of the file that it came from."""
    is_stacked = column.index.names[0] == "file"
    return np.asarray(column.index.codes[0]) if is_stacked else np.zeros(len(column), np.int8)


def spelling_by_file(
    column: pd.Series, spelling_of: Callable[[pd.Series], str | None]
) -> dict[str | None, np.ndarray]:
    """The rows of the files that share each spelling. Those files are read as one column."""
    files = by_file(column)
    if not files.any():
        return {None: np.ones(len(column), dtype=bool)}
    found = {file: spelling_of(sample(part)) for file, part in column.groupby(files)}
    return {
        spelling: np.isin(files, [file for file in found if found[file] == spelling])
        for spelling in dict.fromkeys(found.values())
    }
