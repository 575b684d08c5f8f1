"""Guess which columns hold the date, the price and the ids, from their names and their cells."""

import re
from collections.abc import Sequence

import pandas as pd

from hpi_teach.data.choosing.column_types import holds_full_postcodes
from hpi_teach.data.errors import InputError, listing, option
from hpi_teach.data.files.headers import BY_POSITION
from hpi_teach.data.names import (
    DATE_WORDS,
    PRICE_WORDS,
    SALE_WORDS,
    find_column,
    has_word,
    plain_name,
)
from hpi_teach.data.parsing import cells
from hpi_teach.data.parsing.date_parts import find_date_parts
from hpi_teach.data.parsing.dates import YEAR_AND_MONTH, looks_like_date
from hpi_teach.data.parsing.numbers import looks_like_number

ID_WORDS = "id|key|ref|reference|uuid|guid|no|nr|number|numero|nummer|identifier"
_AMOUNT_WORDS = "amount|amt|paid|consideration|value|valeur|valor|koopsom"
_NOT_THE_PRICE = (
    "per|m2|sqm|sqft|sf|psf|log|ln|index|band|range|class|type|code|id|tax|assessed|appraised"
    "|land|loan|mortgage|rent|estimated?|date|year|.*[单單単][价價価].*"
)
_NOT_THE_DATE = (
    "built|build|construction|birth|renovated|renovation|updated|mod|modified|exported|ur[il]|link"
)
_PRICE_ALONE = "price|preis|prijs|pris|prix|precio|preco|prezzo|cena|hinta"
_HOME_WORDS = "property|parcel|home|house|building|dwelling"
_HOME_IDS = "pinx?|apn|uprn|pid|parid|parcel|parcelid|propertyid|bbl|address|[ps]aon"


def guess_columns(table: pd.DataFrame) -> dict[str, list[str]]:
    """The columns that could be the ``date``, ``price``, ``property_id`` and ``sale_id``.

    A list with one name is a plain choice. With several or none, ask. A date that is spread over
    several columns goes by its year.

    >>> table = pd.DataFrame({"Sold": ["1 Apr 2017"], "Price": ["$5,000"], "Parcel": ["007"]})
    >>> guess_columns(table)
    {'date': ['Sold'], 'price': ['Price'], 'property_id': ['Parcel'], 'sale_id': []}
    """
    return {
        "date": _dates(table),
        "price": _prices(table),
        "property_id": [n for n in table if _names_a_home(n) or holds_full_postcodes(table[n])],
        "sale_id": [name for name in table if _names_a_sale(name)],
    }


def could_be(table: pd.DataFrame, role: str, words: str) -> list[str]:
    """The columns that could hold the date or the price. Years count, if named with `words`."""
    if role == "price":
        return [name for name in _prices(table) if has_word(name, f"{PRICE_WORDS}|{words}")]
    years = [
        n for n in table if has_word(n, words) and cells.mostly(table[n], r"(19|20)\d\d(\.0)?")
    ]
    return _dates(table) or years


def choose_date(table: pd.DataFrame, names: Sequence[str], date_format: str | None) -> list[str]:
    """The date's column or columns. To name a year or a month is to name both."""
    chosen = [find_column(table, name) for name in names or [_only(table, "date", _dates(table))]]
    if len(chosen) == 1 and date_format is None and not _holds_dates(table[chosen[0]]):
        return next((parts for parts in find_date_parts(table) if chosen[0] in parts), chosen)
    return list(dict.fromkeys(chosen))


def choose_price(table: pd.DataFrame, name: str | None) -> str:
    """The price's column."""
    return _only(table, "price", _prices(table)) if name is None else find_column(table, name)


def _only(table: pd.DataFrame, role: str, candidates: list[str]) -> str:
    if len(candidates) == 1:
        return candidates[0]
    problem = "Several columns could be" if candidates else "No column is plainly"
    offers = [
        f"{name} ({listing(cells.sample(table[name]).str[:20].head(1))})"
        if _is_by_position(name)
        else name
        for name in candidates or table.columns
    ]
    raise InputError(
        f"{problem} the {role} of the sale. Name it with {option(role)}. "
        f"Choose from: {listing(offers, 20)}."
    )


def _dates(table: pd.DataFrame) -> list[str]:
    names = [n for n in table if not has_word(n, f"{_NOT_THE_DATE}|{ID_WORDS}|{_HOME_IDS}")]
    named = [n for n in names if has_word(n, DATE_WORDS) and cells.mostly(table[n], r".*\d.*\d.*")]
    dated = [n for n in names if not has_word(n, PRICE_WORDS) and _holds_dates(table[n])]
    # Beside whole dates, a year such as that of a lease is not the date of the sale.
    years = [n for n in named if not has_word(n, SALE_WORDS) and cells.mostly(table[n], r"\d{4}")]
    found = [name for name in names if name in dated or (name in named and name not in years)]
    in_parts = [parts[0] for parts in find_date_parts(table[names])]
    if not any(has_word(name, SALE_WORDS) for name in found):  # it may be the date of a listing
        found += [name for name in in_parts if has_word(name, SALE_WORDS) and name not in found]
    return (
        found
        or in_parts
        or years
        or [n for n in names if has_word(n, "month|period|day|sold") and _numeric(table[n])]
        or [n for n in names if _is_by_position(n) and cells.mostly(table[n], YEAR_AND_MONTH)]
    )


def _prices(table: pd.DataFrame) -> list[str]:
    if all(map(_is_by_position, table)):
        return [name for name in table if _holds_round_sums(table[name])]
    names = [name for name in table if not has_word(name, _NOT_THE_PRICE) and table[name].count()]
    names = [name for name in names if not (_names_a_sale(name) or has_word(name, DATE_WORDS))]
    priced = [name for name in names if has_word(name, PRICE_WORDS)]
    amounts = [name for name in names if has_word(name, _AMOUNT_WORDS) and _numeric(table[name])]
    of_the_sale = [name for name in amounts if has_word(name, SALE_WORDS) and name not in priced]
    found = ([name for name in priced if _numeric(table[name])] or priced) + of_the_sale or amounts
    # Beside a column called just "price", only sums of its size are rivals, as an asking price is.
    digits = {name: _whole_digits(table[name]).str.len().median() for name in found}
    bare = [digits[name] for name in found if re.fullmatch(_PRICE_ALONE, plain_name(name))]
    return [name for name in found if not (bare and digits[name] < bare[0] - 1)]


def _whole_digits(column: pd.Series) -> pd.Series:
    """The digits of some cells, before any decimals."""
    return cells.sample(column).str.replace(r"[.,]\d\d?\D*$|\D", "", regex=True)


def _holds_dates(column: pd.Series) -> bool:
    # The first test is quick, and rules out nearly every column of a wide table.
    could_be = cells.mostly(column, r".*(19|20|１９|２０)[0-9０-９]{2}.*|.*\w\W+\w+\W+\d\d.*")
    return could_be and looks_like_date(cells.sample(column)).mean() >= 0.5


def _holds_round_sums(column: pd.Series) -> bool:
    """With no name to go by: prices run to five digits, and most are round, unlike ids or areas."""
    return _numeric(column) and cells.matches(_whole_digits(column), r"\d{3,}00").mean() > 0.5


def _numeric(column: pd.Series) -> bool:
    return looks_like_number(cells.sample(column)).mean() >= 0.5


def _is_by_position(name: str) -> bool:
    return bool(re.fullmatch(BY_POSITION.format(r"\d+"), str(name)))


def _names_a_sale(name: str) -> bool:
    return has_word(name, SALE_WORDS) and has_word(name, ID_WORDS)


def _names_a_home(name: str) -> bool:
    if has_word(name, "size|area|type|value"):
        return False
    is_id = has_word(name, _HOME_WORDS) and has_word(name, ID_WORDS)
    return is_id or has_word(name, _HOME_IDS) or str(name).casefold() == "id"
