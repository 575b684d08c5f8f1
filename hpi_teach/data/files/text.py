"""Load a text file, plain or gzip, once it is known to be text and within the limits."""

import gzip
import io
import re
from pathlib import Path

from hpi_teach.data import limits
from hpi_teach.data.errors import InputError, option

SEPARATORS = "\t;|,"
FORMS = "Give a whole CSV (plain or gzip), Excel or Parquet file."
_PIECE_BYTES = 1 << 20
_NOT_TABLES = {
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM....\0\0|.{8}(WEBP|heic)",
    "a PDF": rb"%PDF-",
    "a web page or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|table|\?xml|svg)\b",
    "JSON": rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:',
    "an archive": rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|.{257}ustar",
}


def read_utf8(path: Path, encoding: str | None, is_packed: bool) -> bytes:
    """The file's text as UTF-8, with lines that end in ``\\n``."""
    with gzip.open(path) if is_packed else path.open("rb") as file:
        _require_small(file, path)
        file.seek(0)
        text = _decoded(file.read(), encoding)
    return text.encode("utf-8", "replace").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _require_small(file: io.BufferedIOBase, path: Path) -> None:
    """Count in small pieces, and stop at a limit: a small gzip file can hold a huge table."""
    lines = cells = 0
    while piece := file.read(_PIECE_BYTES):
        lines += piece.count(b"\n") or piece.count(b"\r")
        cells += max(map(piece.count, SEPARATORS.encode()))
        limits.require_table_size(lines - 1, cells)
        limits.require_unpacked_size(file.tell(), path)


def _decoded(data: bytes, encoding: str | None) -> str:
    """Spreadsheets save Unicode or Windows-1252, unless they are set to another script."""
    for kind, signature in _NOT_TABLES.items():
        if re.match(signature, data[:1024], re.DOTALL):
            raise InputError(f"This is {kind}, not a table. {FORMS}")
    if encoding is not None:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{error}. Correct {option('encoding')}.") from None
    is_wide = data[:2] in (b"\xff\xfe", b"\xfe\xff")
    text = data.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    # UTF-8 may hold a stray byte, but in other text hardly any accent is valid UTF-8.
    if is_other := 2 * text.count("\ufffd") > len(text) - len(text.encode("ascii", "ignore")):
        text = data.decode("cp1252", "replace")
    if len(re.findall("[\x01-\x08\x0e-\x19]", text[:1000])) > 20:
        raise InputError(f"This is a binary file, not a table. {FORMS}")
    # No Western word has four accented letters or signs in a row.
    if is_other and re.search("[¡-ÿ\ufffd]{4}", text[:_PIECE_BYTES]):
        raise InputError(
            f"The text is neither Unicode nor Windows-1252. Name its encoding with "
            f"{option('encoding')}, such as cp949 (Korean), cp932 (Japanese), gb18030 or big5 "
            "(Chinese), cp1251 (Cyrillic) or cp1253 (Greek)."
        )
    return text
