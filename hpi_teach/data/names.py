"""Find a column by its name, however the name is typed, and split a name into words."""

import re
import unicodedata

import pandas as pd

from hpi_teach.data.errors import InputError, require_known

DATE_WORDS = r"(s|sales?|sold|deed|closing)?date|dt|\w*datum|fecha|dato|data|日期|日付"
PRICE_WORDS = (
    r"\w*(price|preis|prijs|pris)\w?|(sale)?prc|prix|precio|preco|prezzo|cena|hinta"
    "|.*(?<![评評])[价價価].*"  # 评价 is a rating or an appraisal
)
SALE_WORDS = "sales?|sold|transaction|transfer|deed|mutation"


def find_column(table: pd.DataFrame, name: str) -> str:
    r"""The table's own spelling of `name`. Case, spaces, underscores and line breaks may differ.

    >>> find_column(pd.DataFrame(columns=["Sale\nPrice "]), "sale_price")
    'Sale\nPrice '
    """
    matches = [column for column in table.columns if column == name]
    matches = matches or [
        column for column in table.columns if plain_name(column) == plain_name(name)
    ]
    if len(matches) > 1:
        raise InputError(f"Several columns are called {name!r}. Rename all but one.")
    if not matches:
        require_known(name, table.columns, "column")
    return matches[0]


def has_word(name: object, words: str) -> bool:
    """Whether a whole word of `name` matches the regular expression `words`.

    >>> has_word("GrLivArea", "area|size"), has_word("update", "date")
    (True, False)
    """
    return any(re.fullmatch(words, word) for word in words_of(name))


def words_of(name: object) -> list[str]:
    """The words of a column name, in lower case and without accents.

    >>> words_of("Wohnfläche (m²)"), words_of("saleDate")
    (['wohnflache', 'm2'], ['sale', 'date'])
    """
    letters = unicodedata.normalize("NFKD", str(name))
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare).casefold())


def plain_name(name: object) -> str:
    """What is left of a name without its case, spaces and underscores."""
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", str(name))).casefold()
