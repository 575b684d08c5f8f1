"""The largest inputs that the package accepts. Larger ones are refused before memory is spent."""

from pathlib import Path

from hpi_teach.data.errors import InputError

MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000
MAX_CELL_LENGTH = 100_000  # characters
MAX_BYTES = 1_500_000_000  # unpacked
MAX_PERIODS = 2_000
MAX_LEVELS = 3_000  # over all categorical features together
MAX_FEATURES = 200
MAX_MARKETS = 1_000
MAX_MARKET_CELLS = 100_000_000  # markets x periods x periods: each market has a covariance matrix

SMALLER_FILE = "Split the file by region, or keep fewer columns."
# Registers unpack to 5 to 20 times their size. Far more than that is one value, repeated.
_MAX_EXPANSION, _HARMLESS_BYTES = 50, 200_000_000


def require_at_most(count: int, limit: int, what: str, remedy: str) -> None:
    """Raise an error that names the limit and the way around it."""
    if count > limit:
        raise InputError(f"There are {count:,} {what}, and the limit is {limit:,}. {remedy}")


def require_columns(count: int) -> None:
    """Refuse a file that is too wide."""
    require_at_most(count, MAX_COLUMNS, "columns", "Keep fewer.")


def require_table_size(rows: int, cells: int) -> None:
    """Refuse a file as soon as this many rows and cells have been counted."""
    require_at_most(rows, MAX_ROWS, "rows or more", SMALLER_FILE)
    require_at_most(cells, MAX_CELLS, "cells or more", SMALLER_FILE)


def require_unpacked_size(size: int, path: Path) -> None:
    """Refuse a file whose content takes too many bytes, in all or for a file of its size."""
    require_at_most(size, MAX_BYTES, "bytes or more of content", SMALLER_FILE)
    remedy = "That is for a packed file of this size. Remove the text that its rows repeat."
    require_at_most(size, most_unpacked_bytes(path), "bytes or more of content", remedy)


def most_unpacked_bytes(path: Path) -> int:
    """How many bytes the content of this file may take."""
    return min(max(_HARMLESS_BYTES, _MAX_EXPANSION * path.stat().st_size), MAX_BYTES)
