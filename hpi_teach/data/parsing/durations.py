"""Read years and months that are written out, in any language, as a number of years."""

import pandas as pd

from hpi_teach.data.parsing import cells

_WORD = r" ?[^\d ,./:-]\D*"  # each number has a word after it, unlike those in a postcode
_SHAPE = rf"\D*(?P<years>\d{{1,3}})(?P<year>{_WORD})(?:(?P<months>\d{{1,2}})(?P<month>{_WORD}))?"
_WORDINGS = 3  # a singular and up to two plurals


def read_durations(column: pd.Series) -> pd.Series | None:
    """The years, if nearly every cell has the same words around years and months under 12.

    >>> read_durations(pd.Series(["61 ans 9 mois", "1 an", "3 mois", "7 ans 6 mois"])).tolist()
    [61.75, 1.0, 0.25, 7.5]
    >>> read_durations(pd.Series(["3 bed 2 bath", "2 bed 1 bath", "4 bed 2 bath"]))
    >>> read_durations(pd.Series(["LS17 8AB", "LS6 9AB", "LS6 7AB"]))
    """
    if not cells.mostly(column, rf"[^\dA-Z]*\d{{1,3}}{_WORD}\d{{1,2}}{_WORD}"):
        return None
    years, is_plain = _read(column)
    return years if is_plain else None


def as_years(column: pd.Series) -> pd.Series:
    """The years in a column that is known to hold them, however few its cells."""
    return _read(column)[0]


def _read(column: pd.Series) -> tuple[pd.Series, bool]:
    text, positions = cells.distinct_text(column)
    parts = text.str.lower().str.extract(f"^{_SHAPE}$")
    years, months = (pd.to_numeric(parts[name]).astype(float) for name in ("years", "months"))
    year, month = (parts[name].str.strip(" ,.") for name in ("year", "month"))
    only_months = months.isna() & year.isin(month.dropna())
    each = (years + months.fillna(0) / 12).mask(only_months, years / 12).to_numpy()
    values = pd.Series(each[positions], column.index, name=column.name)
    # Months spread over the year, where a count of baths or floors is mostly small.
    are_months = months.max() < 12 and months.iloc[positions].quantile(0.75) > 5
    is_alike = max(year[~only_months].nunique(), month.nunique()) <= _WORDINGS
    is_read = cells.unreadable(column, values).sum() <= cells.UNREADABLE_SHARE * values.count()
    return values, are_months and is_alike and is_read
