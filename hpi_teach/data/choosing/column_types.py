"""Read the columns of a file that describe a home: each is numbers or labels, as a whole."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.data.hints import names_a_code, names_a_coordinate
from hpi_teach.data.parsing import cells, numbers
from hpi_teach.data.parsing.durations import read_durations

_FULL_POSTCODE = r"(?i)[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d"  # UK, Canada


def read_columns(
    table: pd.DataFrame, names: Sequence[str], decimal: str | None
) -> tuple[dict[str, pd.Series], set[str]]:
    """These columns as numbers where nearly every cell is one, and as labels otherwise.

    Also returns the decimal marks that the table proves, which settle a column that proves none.

    >>> table = pd.DataFrame({"area": ["85,5 m²", "n/a"], "zip": ["02134", "10001"]})
    >>> pd.DataFrame(read_columns(table, ["area", "zip"], None)[0]).to_dict("list")
    {'area': [85.5, nan], 'zip': ['02134', '10001']}
    """
    read, samples = {}, {}
    decimals: set[str | None] = set()
    for name, column in table.items():
        if not cells.is_text(column):
            read[name] = column
        elif not names_a_code(name) and (plain := numbers.read_plain(column)) is not None:
            read[name] = _whole_if_possible(plain)
            if "." not in decimals and (plain[cells.holds_text(column)] % 1 > 0).any():
                decimals.add(".")
        elif (years := read_durations(column)) is not None:
            read[name] = years
        elif cells.mostly(column, ".*[0-9０-９].*") and _are_numbers(text := cells.sample(column)):
            samples[name] = text
            decimals.add(numbers.decimal_shown(cells.sample(column[cells.holds_text(column)])))
    marks = {decimal} if decimal else {mark for mark in decimals if mark}
    for name in names:
        if name in samples and not _are_codes(table[name], samples[name]):
            with suppress(InputError):  # it stays text, and infer_features says why if it is used
                values = numbers.parse_numbers(table[name], decimal_for(table[name], marks), False)
                read[name] = _whole_if_possible(values)
    return {name: read[name] if name in read else _labels(table[name]) for name in names}, marks


def postcode_districts(table: pd.DataFrame) -> dict[str, pd.Series]:
    """For each column of full postcodes, which few sales share, the district: LS6 of LS6 1AB."""
    districts = {}
    for name, column in table.items():
        if holds_full_postcodes(column) and f"{name} district" not in table:
            full = cells.as_text(column).where(cells.matches(column, _FULL_POSTCODE))
            districts[f"{name} district"] = full.str.upper().str[:-3].str.strip()
    return districts


def holds_full_postcodes(column: pd.Series) -> bool:
    """Whether a column holds postcodes that each cover a few homes."""
    return cells.is_text(column) and cells.mostly(column, _FULL_POSTCODE)


def read_ids(column: pd.Series) -> pd.Series:
    """Ids as text, exactly as they were written."""
    ids = cells.tidy(column)
    if column.dtype.kind == "f" or column.dtype == object:
        ids = ids.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    rounded = ids[cells.matches(ids, r"\d([.,]\d+)?[Ee]\+\d\d")]
    if not rounded.empty:
        raise InputError(
            f"A program has rounded the ids in {column.name!r}, such as "
            f"{cells.example(rounded)}, so different ones look alike. Export them again as text."
        )
    return ids


def _whole_if_possible(values: pd.Series) -> pd.Series:
    array = values.to_numpy()
    is_whole = ((np.floor(array) == array) & (np.abs(array) < 2**53)).all()
    return values.astype("int64") if is_whole else values


def _are_numbers(text: pd.Series) -> bool:
    others = (~numbers.looks_like_number(text)).sum()
    return others < len(text) / 2 and others <= max(1, cells.UNREADABLE_SHARE * len(text))


def _are_codes(column: pd.Series, text: pd.Series) -> bool:
    """Digits that would not survive as a number: a leading zero, a long id, a zone 4A beside 4."""
    if cells.matches(column, r"0\d+|\d{16,}").any():
        return True
    lettered = text[cells.matches(text, r"\d\d?[A-H]")]
    is_code = names_a_code(column.name) or lettered.duplicated().sum() > len(text) / 100
    return is_code and not text.str.contains(r"\d[.,]\d").any()


def decimal_for(column: pd.Series, decimals: set[str]) -> str | None:
    """The decimal mark to impose, or None to let the column decide."""
    text = cells.sample(column[cells.holds_text(column)])
    if numbers.decimal_shown(text) or not numbers.reads_both_ways(text).any():
        return None
    if names_a_coordinate(column.name):  # no latitude runs into thousands
        return "," if text.str.contains(",").any() else "."
    return None if len(decimals) > 1 else min(decimals, default=".")


def _labels(column: pd.Series) -> pd.Series:
    """Tidy text. "Flat", "FLAT" and "flat." all take the commonest of their spellings."""
    text, positions = cells.distinct_text(column)
    spellings = text.tolist()
    usual: dict[str, str | None] = {"": None}
    keys = [it.lower().rstrip(".") if len(it) > 2 else it for it in spellings]
    for place in np.argsort(-np.bincount(positions), kind="stable"):
        usual.setdefault(keys[place], spellings[place])
    labels = pd.array([usual[key] for key in keys], cells.TEXT).take(positions)
    return pd.Series(labels, column.index, name=column.name)
