"""The levels of a categorical column, labelled alike whatever the column's dtype."""

import numpy as np
import pandas as pd

from hpi_teach.data.errors import require_known

BLANK = "(blank)"


def label(value: object) -> str:
    """Spell a level as text, so that 6, 6.0 and "6" are the same level.

    >>> label(6.0), label(" None "), label("")
    ('6', 'None', '(blank)')
    """
    if pd.isna(value) is True:
        return BLANK
    if isinstance(value, float | np.floating) and value.is_integer():
        value = int(value)
    return str(value).strip() or BLANK


def find_levels(column: pd.Series) -> list[str]:
    """The levels that occur, in order: numbers by size, then text, then blank."""
    return sorted(set(_factorize(column)[1]), key=_place)


def level_codes(column: pd.Series, levels: list[str]) -> np.ndarray:
    """Each row's position in `levels`. A level that is not there is an error."""
    codes, found = _factorize(column)
    positions = pd.Index(levels).get_indexer(found).astype(np.int32)
    for unseen in np.flatnonzero(positions < 0):
        require_known(found[unseen], levels, f"training sale whose {column.name!r} is")
    return positions[codes]


def _factorize(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return codes, [label(value) for value in values]


def _place(level: str) -> tuple[bool, bool, int, str]:
    return level == BLANK, not level.isdigit(), len(level) if level.isdigit() else 0, level
