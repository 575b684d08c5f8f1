"""Choose a kind for each column of a plain list of features."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError, option
from hpi_teach.data.features import KINDS, Features
from hpi_teach.data.hints import (
    LATITUDE,
    LONGITUDE,
    names_a_code,
    names_a_size,
    names_a_time,
)
from hpi_teach.data.names import find_column, has_word, words_of
from hpi_teach.data.parsing import cells, numbers
from hpi_teach.data.sales import as_names

_SAMPLE_ROWS = 50_000


def infer_features(table: pd.DataFrame, columns: Features | Sequence[str] | None) -> Features:
    """Give each column the kind that suits it, under the table's own spelling of its name.

    `Features` keep the kinds that they have. The rules are in ``docs/screening.md``.

    >>> homes = pd.DataFrame({"Floor area": [54, 120, 87], "zip": [98101, 98105, 98101]})
    >>> infer_features(homes, ["floor_area", "ZIP"])
    Features(log=['Floor area'], categorical=['zip'])
    """
    if isinstance(columns, Features):
        given = [getattr(columns, kind) for kind in KINDS]
        return Features(*[[find_column(table, name) for name in names] for names in given])
    names = [find_column(table, name) for name in as_names(columns)]
    table = table.iloc[:: 1 + len(table) // _SAMPLE_ROWS]
    location = _location(table, names)
    kinds = [(name, _kind(table[name])) for name in names if name not in location]
    kinds += [(name, "location") for name in location]
    return Features(*[[name for name, its in kinds if its == kind] for kind in KINDS])


def are_years(column: pd.Series) -> bool:
    """Whether a column holds calendar years. A zero stands for none."""
    if column.dtype.kind not in "iuf":
        return False
    values = column.to_numpy(float, na_value=np.nan)
    return bool(np.sum((values >= 1700) & (values <= 2100)) > 0.95 * np.sum(values > 0))


def _location(table: pd.DataFrame, names: list[str]) -> list[str]:
    """A latitude and a longitude: by name, or else two neighbours that look like degrees."""
    floats = {n: table[n].astype(float).dropna() for n in names if table[n].dtype.kind == "f"}
    degrees = [name for name, values in floats.items() if values.abs().median() <= 360]
    north = [n for n in degrees if has_word(n, LATITUDE) and floats[n].abs().median() <= 90]
    east = [name for name in degrees if has_word(name, LONGITUDE) and name not in north[:1]]
    if north and east:
        return [north[0], east[0]]
    # Homes are placed to four decimals or more, and a register covers a small part of the globe.
    fine = [name for name in degrees if (floats[name].round(3) != floats[name]).mean() > 0.5]
    for pair in pairwise(name for name in table if name in fine):
        low, middle, high = np.transpose([floats[name].quantile([0.1, 0.5, 0.9]) for name in pair])
        widths, is_north = high - low, np.abs(middle) <= 90
        if widths.max() < min(10 * widths.min(), np.abs(middle).max() / 10) and is_north.any():
            is_swapped = not is_north[0] or (is_north[1] and has_word(pair[0], r"x|lo\w*"))
            return list(pair[::-1] if is_swapped else pair)
    return []


def _kind(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "ordinal" if column.cat.ordered else "categorical"
    if column.dtype.kind in "mM":
        raise InputError(
            f"The feature {column.name!r} holds dates or times. "
            "Turn it into a number, such as a year built or an age."
        )
    if column.dtype == object:
        column = column.infer_objects()
    if column.dtype.kind not in "iufb":
        _require_labels(column)
        return "categorical"
    values = column.dropna().astype(float)
    return _kind_of_numbers(column.name, values[values.abs() < float("inf")])


def _require_labels(column: pd.Series) -> None:
    """Measurements left as text would make one category of each value."""
    text = cells.sample(column)
    if names_a_code(column.name) or text.nunique() <= 30 or text.str.match(r"0\d").any():
        return
    if numbers.looks_like_number(text).mean() > 0.5 and not cells.matches(text, r"\d+").all():
        numbers.parse_numbers(column, money=False)  # raises the precise reason, if there is one
        raise InputError(
            f"The feature {column.name!r} holds numbers as text, such as {cells.example(text)}. "
            f"Convert it to numbers, or list it as {option('categorical')}."
        )


def _kind_of_numbers(name: object, values: pd.Series) -> str:
    if values.nunique() <= 2 and not names_a_code(name):
        return "numeric"
    if (values % 1 == 0).all() and _is_code(name, values):
        return "categorical"
    if names_a_time(name) or are_years(values):
        return "numeric"
    positive = values[values > 0]
    if (values % 0.25 == 0).all() and values.min() >= -5 and positive.quantile(0.95) <= 20:
        return "ordinal" if values.nunique() <= 40 else "numeric"
    # Where sizes range from flats to office blocks, a 0 is a blank and a straight line is no use.
    is_vast = names_a_size(name) and positive.max() > 20 * positive.median()
    if values.min() < 0 or (len(positive) < 0.9 * len(values) and not is_vast):
        return "numeric"
    is_skewed = len(positive) == len(values) and positive.skew() > 1
    return "log" if names_a_size(name) or is_skewed else "numeric"


def _is_code(name: object, values: pd.Series) -> bool:
    """Whether whole numbers are labels."""
    if names_a_code(name):
        return True
    different, known = values.nunique(), values[values > 0]
    if different > len(values) / 2 or known.empty:
        return False
    if names_a_code(name, "month"):
        return known.max() <= 12
    if names_a_code(name, "use|market"):
        # Land use, or energy use? Many homes share each code, and few share a measurement.
        return (
            different <= min(30, len(values) / 10) or known.value_counts().iloc[0] > len(known) / 4
        )
    low, high = known.quantile([0.02, 0.98])
    if words_of(name) in (["area"], ["area", "no"], ["area", "number"]):
        # A district, or a floor area? Floor areas vary widely, and none is tiny.
        few = different <= 40 and not (values % 5 == 0).all()
        return few or low < 10 or high < 1.5 * low
    return low >= 10_000 and high < 1.1 * low and different <= len(values) / 10  # like postcodes
