"""The words in dates: months in any language, and a word such as "sold" that all cells share."""

import re
from collections import Counter
from functools import cache

import pandas as pd
from babel import Locale, localedata

from hpi_teach.data.parsing import cells

MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_WORD = r"[^\W\d_]{3,}"


def in_english(text: pd.Series) -> pd.Series:
    """Translate the months, and drop what says nothing. A cell with a stray word keeps it.

    >>> in_english(pd.Series(["vendu le 5 mars 2020", "vendu le 1 avril 2020"])).tolist()
    ['5 mar 2020', '1 apr 2020']
    """
    dated = text[text.str.contains(r"\d")]
    words = Counter(re.findall(_WORD, " ".join(dated).lower()))
    if not words or words.keys() <= _month_names("en").keys():
        return text
    has_day = cells.mostly(dated, r".*\d+([-/.]\d+){2}.*")
    months = {} if has_day else _likeliest_months(words)
    if not has_day and sum(words[word] for word in months) < len(dated) / 2:
        return text  # in "trimestre 2 2020", the word does say something
    shared = [word for word, count in words.items() if count >= cells.NEARLY_ALL * len(dated)]
    english = dict.fromkeys(shared, " ") | months

    def translated(word: re.Match) -> str:
        return english.get(word[0], word[0]) if len(word[0]) > 2 else " "

    spelled = (re.sub(r"[^\W\d_]+", translated, cell.lower()).strip(" :()") for cell in text)
    return cells.tidy(pd.Series(spelled, text.index))


def _likeliest_months(words: Counter[str]) -> dict[str, str]:
    """The reading of the languages that know most of the words, if they agree."""
    codes = [code for code in localedata.locale_identifiers() if len(code) == 2]
    readings = [{w: names[w] for w in words if w in names} for names in map(_month_names, codes)]
    known = [sum(words[word] for word in reading) for reading in readings]
    best = [reading for reading, count in zip(readings, known, strict=True) if count == max(known)]
    return best[0] if all(reading == best[0] for reading in best) else {}


@cache
def _month_names(language: str) -> dict[str, str]:
    """Each full or short name, from the Unicode CLDR, with the English month that it stands for."""
    return {
        word: MONTHS.split("|")[number - 1]
        for use in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in Locale(language).months[use][width].items()
        for word in re.findall(_WORD, name.lower())
    }
