"""Dates that a file spreads over several columns, such as ``YrSold`` and ``MoSold``."""

import re

import pandas as pd

from hpi_teach.data.errors import InputError, listing, option
from hpi_teach.data.names import has_word, words_of
from hpi_teach.data.parsing import cells

_WORDS = {
    "year": "year|yr|jahr|jaar|annee|ano|anno|ar|rok|年|년",
    "month": "month|mo|mon|mth|monat|maand|mois|mes|mese|manad|maned|miesiac|月|월",
    "quarter": "quarter|qtr|q|quartal|kwartaal|kvartal|trimestre",
    "day": "day|tag|dag|jour|dia|giorno|dzien|日|일",
}
JOINT = " + "  # between the names of the parts, in that of the whole date
_YEAR = r"(19|20)\d\d"


def find_date_parts(table: pd.DataFrame) -> list[list[str]]:
    """Each set of columns that are named alike but for year, month or quarter, and day.

    >>> find_date_parts(pd.DataFrame(columns=["YearBuilt", "MoSold", "YrSold"]))
    [['YrSold', 'MoSold']]
    """
    alike: dict[tuple[str, ...], dict[str, str]] = {}
    for name in table.columns:
        for part, words in _WORDS.items():
            if has_word(name, words):
                rest = tuple(word for word in words_of(name) if not re.fullmatch(words, word))
                alike.setdefault(rest, {})[part] = name
    found = []
    for parts in alike.values():
        order = ["year", "month", "day"] if "month" in parts else ["year", "quarter"]
        if set(order[:2]) <= set(parts):
            found.append([parts[part] for part in order if part in parts])
    return found


def join_date_parts(parts: pd.DataFrame, is_format_stated: bool = False) -> pd.Series:
    """The columns as one, with hyphens between them. Unless a format is stated, the year leads.

    >>> join_date_parts(pd.DataFrame({"qtr": [2, None], "year": [2017, 2018]})).tolist()
    ['2017-Q2', nan]
    """
    if len(parts.columns) == 1:
        return parts.iloc[:, 0]
    text = [cells.tidy(parts[name]).str.replace(r"\.0$", "", regex=True) for name in parts]
    text = [column.mask(cells.means_nothing(column)) for column in text]
    if not is_format_stated:
        text = _year_first(text)
    return text[0].str.cat(text[1:], sep="-").rename(JOINT.join(map(str, parts)))


def _year_first(text: list[pd.Series]) -> list[pd.Series]:
    """Order the parts as year, month, day, and mark a quarter with Q."""
    text = [part.str.replace(rf"^({_YEAR})(\d\d)$", r"\1-\3", regex=True) for part in text]
    years = [part for part in text if cells.mostly(part, rf"{_YEAR}(-\d\d)?")]
    if len(years) != 1 or len(text) > 3:
        raise InputError(
            f"Of {listing(part.name for part in text)}, one must hold the year in four digits. "
            f'Or say what they hold, joined by hyphens, with {option("date_format")}: "%y-%m".'
        )
    others = [part for part in text if part is not years[0]]
    others.sort(key=lambda part: has_word(part.name, _WORDS["day"]))
    second = others[0]
    if has_word(second.name, _WORDS["quarter"]):
        return [years[0], "Q" + second.str.replace(r"\D", "", regex=True)]
    is_plain = has_word(second.name, _WORDS["month"]) or cells.mostly(years[0], ".*-.*")
    if len(others) == 1 and not is_plain and cells.matches(second.dropna(), "[1-4]").all():
        raise InputError(
            f"{second.name!r} could hold months or quarters. Call the column month or quarter."
        )
    return [years[0], *others]
