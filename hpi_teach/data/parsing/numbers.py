"""Turn a column into numbers, with one spelling for the whole column."""

import functools
import re
import statistics

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hpi_teach.data.errors import InputError, option
from hpi_teach.data.parsing import cells

DECIMAL_OPTION = f'{option("decimal")}: "." or ","'
OTHER_MARK = {".": ",", ",": "."}

_CURRENCY = (
    r"[A-Z]{0,3}[$€£¥₹₩₪₺₽₫฿₱]|(?i:usd|eur|gbp|chf|[cn]ad|aud|nzd|[sd][ek]k|nok|pln|czk|huf|jpy"
    r"|cny|rmb|inr|krw|brl|mxn|zar|sgd|hkd|aed|euros?|dollars?|kr|zł|kč|fr|rs|rm|r)\.?|円|元|원"
)
_UNIT = r"(?i:m2|ft2|sq\.? ?(?:m|ft|feet)\.?|sf|qm|acres?|ha|km|mi|m|ft|years?|yrs?|%)"
_DIGITS = r"[.,]?\d(?:[\d.,' ’]*\d)?(?:[eE][-+]?\d+)?"
_BOTH_WAYS = r"-?[1-9]\d{0,2}[.,]\d{3}"
_FOOTNOTE = r"(?i) ?([*†]+|[(\[][bepr][)\]])$"  # break, estimated, provisional, revised
_FEW_LABELS = 30
_SLIPS = 20  # one cell in this many may have the wrong mark
_SPELLED_WITH = {
    decimal: rf"-?(\d+|[1-9]\d{{0,2}}([{group}]\d\d)*([{group} ]\d{{3}})+|)"
    rf"([{decimal}]\d+)?([eE][-+]?\d+)?"
    for decimal, group in OTHER_MARK.items()
}


def parse_numbers(column: pd.Series, decimal: str | None = None, money: bool = True) -> pd.Series:
    """Return the column as floats, with NaN where there is no number.

    Unless `decimal` is "." or ",", the column as a whole decides the mark. `money` may carry a
    currency, but no unit such as ``m²``.

    >>> parse_numbers(pd.Series(["650.000", "€ 1.240.000", " - "])).tolist()
    [650000.0, 1240000.0, nan]
    """
    if column.dtype.kind in "iuf":
        return column.astype(float)
    if column.dtype.kind in "bmMc":
        raise InputError(f"{column.name!r} holds {column.dtype} values, not numbers.")
    if decimal != "," and (plain := read_plain(column)) is not None:
        return plain
    is_text = cells.holds_text(column)
    values = np.full(len(column), np.nan)
    marks = cells.spelling_by_file(column.where(is_text), decimal_shown)
    for rows in marks.values() if {".", ","} <= set(marks) else [is_text]:
        values[rows & is_text] = _read_text(column[rows & is_text], decimal, money)
    values[~is_text] = pd.to_numeric(cells.as_text(column[~is_text]), errors="coerce")
    numbers = pd.Series(values, column.index, name=column.name)
    _require_same_scale(column[is_text], numbers[~is_text].dropna())
    remedy = f"Write them in full, in one unit, or name the decimal mark with {DECIMAL_OPTION}."
    if numbers.isna().all() and not cells.sample(column).str.contains(r"\d").any():
        remedy = "This is text. Name another column or, if it is a feature, list it as categorical."
    cells.require_readable(column, numbers, "numbers", remedy)
    return numbers


def read_plain(column: pd.Series) -> pd.Series | None:
    """The numbers, if every cell is spelled as a program writes it and has one meaning.

    Most columns are, and this is far quicker than `parse_numbers`.

    >>> read_plain(pd.Series(["85.5", "120"])).tolist(), read_plain(pd.Series(["2.560", "980"]))
    ([85.5, 120.0], None)
    """
    text = pa.array(cells.as_text(column))
    count = functools.partial(cells.count_matches, text)
    filled = len(text) - text.null_count
    if not filled or count(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE]-\d+)?") < filled:
        return None
    doubtful = count(_BOTH_WAYS)
    if doubtful and pc.sum(pc.match_substring(text, ".")).as_py() - doubtful <= doubtful / _SLIPS:
        return None
    return pd.Series(np.array(text.cast(pa.float64())), column.index, name=column.name)


def looks_like_number(text: pd.Series) -> pd.Series:
    """Which cells of tidy text are a number in some spelling."""
    figures = _figures(text, money=False)
    return cells.matches(figures, "|".join(_SPELLED_WITH.values())) & (figures != "")


def decimal_shown(text: pd.Series) -> str | None:
    """The decimal mark that tidy text proves, if any.

    >>> decimal_shown(pd.Series(["1.250", "85,5"])), decimal_shown(pd.Series(["1.250", "2.500"]))
    (',', None)
    """
    return _decimal_shown(_figures(text, money=False))


def unit_shown(column: pd.Series) -> str:
    """The words that follow most of a column's first numbers, if any do.

    >>> unit_shown(pd.Series(["0", "2 391 kr/mån", "980 kr/mån"]))
    'kr/mån'
    """
    found = (re.fullmatch(r"\D*[\d.,\s]*\d(\D*2?)", str(cell)) for cell in column.array[:_SLIPS])
    return statistics.mode([it[1].strip() for it in found if it] or [""])


def reads_both_ways(text: pd.Series) -> pd.Series:
    """Which cells of tidy text are like ``1.234``: a little over one, or over a thousand."""
    return cells.matches(_figures(text, money=False), _BOTH_WAYS)


def _read_text(column: pd.Series, decimal: str | None, money: bool) -> np.ndarray:
    text, positions = cells.distinct_text(column)
    figures = _figures(text, money, np.bincount(positions))
    shown = _decimal_shown(figures)
    mark = decimal or shown
    if mark is None:
        doubtful = cells.matches(figures, _BOTH_WAYS).to_numpy()[positions]
        # Beside 1240,125 the price 289,125 may well have three decimals.
        plain_prices = money and not cells.matches(figures, r"\d{4,}[.,]\d{3}").any()
        mark = _decimal_of_prices(column[doubtful], plain_prices) if doubtful.any() else "."
    values = _values(figures, mark)
    if money:
        other_way = np.where(np.isnan(values), _values(figures, OTHER_MARK[mark]), np.nan)
        misfits = np.isfinite(other_way)
        if decimal is None:  # 185000,50 has one meaning, even among prices such as 343,000.00
            values[misfits] = other_way[misfits]
        elif misfits.any() and shown == OTHER_MARK[decimal]:
            raise InputError(
                f"The decimal mark {decimal!r} does not fit {column.name!r}, which holds "
                f"{cells.example(column[misfits[positions]])}. Correct {DECIMAL_OPTION}."
            )
    return values[positions]


def _values(figures: pd.Series, decimal: str) -> np.ndarray:
    figures = figures.where(cells.matches(figures, _SPELLED_WITH[decimal]))
    plain = figures.str.replace(OTHER_MARK[decimal], "").str.replace(" ", "").str.replace(",", ".")
    plain = plain.where(cells.matches(plain, r"-?\.?[0-9][-+.0-9eE]*"))
    return plain.astype("float64[pyarrow]").to_numpy(float, copy=True, na_value=np.nan)


def _figures(text: pd.Series, money: bool, counts: np.ndarray | None = None) -> pd.Series:
    """Each cell's sign, digits and marks. It is empty if anything but the column's unit is left."""
    if cells.matches(text, r"[-\d.,]*\d|").all():
        return text
    text = text.str.replace(_FOOTNOTE, "", regex=True)
    text = text.str.replace("[−–]", "-", regex=True).str.replace(r"[.,]-+( |$)", " ", regex=True)
    unit = _CURRENCY if money else f"{_CURRENCY}|{_UNIT}"
    shape = rf"^[-+( ]*({_CURRENCY})?[-+( ]*({_DIGITS})[-) ]*({unit})?[) ]*$"
    fits = cells.matches(text, shape)
    if fits.mean() < 0.5 and (bare := _without_shared_unit(text, money)) is not None:
        return _figures(bare, money, counts)
    units = text.str.replace(shape, r"\1\3", regex=True).str.lower().where(fits, "")
    usage = pd.Series(1 if counts is None else counts, text.index).groupby(units).sum()
    usual = usage.drop("", errors="ignore").nlargest(1).index
    digits = text.str.replace(shape, r"\2", regex=True).str.replace("['’]", " ", regex=True)
    negative = cells.matches(text, r"\D*[-(].*|.*\d ?-\D*")
    return digits.mask(negative, "-" + digits).where(fits & units.isin(["", *usual]), "")


def _without_shared_unit(text: pd.Series, money: bool) -> pd.Series | None:
    """Words that go with nearly all the numbers are no part of them, in whatever language.

    Unless they are prices, the words must follow them and they must be many: "4 ROOM" is a label.
    """
    word = r"[^\d ,.+-][^\d,]" + ("*" if money else "{0,7}2?")  # as in kr/m2
    before, after = (word, f"({word})?") if money else (_CURRENCY, f"(per )?{word}")
    shape = rf"({before})?{_DIGITS} ?{after}"
    units = text[cells.matches(text, shape)].str.replace(_DIGITS, "1", regex=True)
    if units.empty or not (money or text.nunique() > _FEW_LABELS):
        return None
    is_usual = (units == units.mode()[0]).reindex(text.index, fill_value=False)
    if is_usual.sum() < cells.NEARLY_ALL * text.str.contains(r"\d").sum():
        return None
    return text.str.replace(rf"^\D*({_DIGITS}).*$", r"\1", regex=True).where(is_usual, "")


def _decimal_shown(figures: pd.Series) -> str | None:
    marked = figures[figures.str.contains("[.,]")]
    doubtful = cells.matches(marked, _BOTH_WAYS)
    proofs = {}
    for mark, spelling in _SPELLED_WITH.items():
        proof = marked[~doubtful & cells.matches(marked, spelling)]
        grouped = proof.str.contains(OTHER_MARK[mark], regex=False).any()
        # One slip such as 650,00 must not turn a whole column of 650,000 into decimals.
        at_stake = marked[doubtful].str.contains(mark, regex=False).sum()
        proofs[mark] = len(proof) if grouped or len(proof) > at_stake / _SLIPS else 0
    if proofs["."] != proofs[","]:
        return max(proofs, key=proofs.__getitem__)
    if doubtful.any() and not proofs["."]:
        return _decimal_by_size(marked[doubtful], figures[cells.matches(figures, r"[1-9]\d*")])
    return None


def _decimal_by_size(doubtful: pd.Series, whole: pd.Series) -> str | None:
    """Beside 980 and 870, the mark in 2.560 separates thousands."""
    leading = doubtful.str[:-4].astype(float).abs()
    marks = doubtful.str[-4].unique()
    if len(marks) == 1 and whole.astype(float).median() > 10 * leading.median():
        return OTHER_MARK[marks[0]]
    return None


def _decimal_of_prices(doubtful: pd.Series, money: bool) -> str:
    """Prices are not quoted to three decimals: 187,432 and a round 650.000 are thousands."""
    text = cells.as_text(doubtful)
    with_point = text.str.contains(r"\d\.\d")
    if money and not with_point.any():
        return "."
    if money and with_point.all() and text.str.contains(rf"0\D*$|{_CURRENCY}").mean() > 0.5:
        return ","
    raise InputError(
        f"In {doubtful.name!r}, the mark in {cells.example(doubtful)} could separate decimals or "
        f"thousands. Name the decimal mark with {DECIMAL_OPTION}."
    )


def _require_same_scale(text: pd.Series, numbers: pd.Series) -> None:
    """A spreadsheet set to another country takes 650.000 for 650 and leaves 1.240.000 as text."""
    if numbers.empty or numbers.max() >= 1000:
        return
    millions = text[cells.as_text(text).str.contains(r"\d[.,]\d{3}[.,]\d{3}")]
    if not millions.empty:
        raise InputError(
            f"{text.name!r} mixes text such as {cells.example(millions)} with numbers such as "
            f"{cells.example(numbers)}: a spreadsheet has taken thousands for decimals. "
            "Use the file as it was before the spreadsheet opened it."
        )
