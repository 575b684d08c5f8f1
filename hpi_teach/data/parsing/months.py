"""Months that are named in another language than English."""

import re
from collections.abc import Iterator

import pandas as pd
from babel import Locale, localedata

from hpi_teach.data.parsing import cells

MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_WORD = r"[^\W\d_]{3,}"


def in_english(text: pd.Series) -> pd.Series:
    """Translate, if all the languages that know every word of these dates agree on the months.

    >>> in_english(pd.Series(["5 de marzo de 2020", "1 de abril de 2020"])).tolist()
    ['5 mar 2020', '1 apr 2020']
    """
    dated = text[text.str.contains(r"\d")]
    if not cells.matches(dated, r".*\pL{3}.*").any():
        return text
    words = set(re.findall(_WORD, " ".join(dated).lower()))
    if len(words) > 24 or words <= _month_names("en").keys():
        return text
    readings = {
        tuple(names[word] for word in words) for names in _languages() if words <= names.keys()
    }
    if len(readings) != 1:
        return text
    english = dict(zip(words, readings.pop(), strict=True))

    def translated(cell: str) -> str:
        """Short words, such as "de", say nothing."""
        parts = (
            english.get(part, "") if part.isalpha() else part
            for part in re.split(r"([^\W\d_]+)", cell.lower())
        )
        return " ".join("".join(parts).split())

    return cells.as_text(text.mask(text.index.isin(dated.index), text.map(translated)))


def _languages() -> Iterator[dict[str, str]]:
    return (_month_names(code) for code in localedata.locale_identifiers() if len(code) == 2)


def _month_names(language: str) -> dict[str, str]:
    """Each full or short name, from the Unicode CLDR, with the English month that it stands for."""
    return {
        word: MONTHS.split("|")[number - 1]
        for use in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in Locale(language).months[use][width].items()
        for word in re.findall(_WORD, name.lower())
    }
