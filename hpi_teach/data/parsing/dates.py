"""Turn a column into dates, with one format for the whole column."""

import datetime
import re

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError, option
from hpi_teach.data.parsing import cells
from hpi_teach.data.parsing.months import MONTHS, in_english

YEAR_AND_MONTH = r"(19|20)\d\d(0[1-9]|1[0-2])"
_OPTION = option("date_format")
_OFFSET = r" ?(Z|UTC|GMT)?([-+]\d\d(:?\d\d)?)?$"
_TIME = r"(T\d{4}|[T ,:]+\d\d?:\d\d).*$"
_FIELDS = {"%Y": r"\d{4}", "%y": r"\d\d", "%m": r"\d\d?", "%d": r"\d\d?", "%b": f"(?:{MONTHS})"}
# Formats that fit the same cells are rivals, so they are listed together.
_FORMATS = [
    ["%Y/%m/%d"],
    ["%d/%m/%Y", "%m/%d/%Y"],
    ["%d/%m/%y", "%m/%d/%y", "%y/%m/%d"],
    *(["%d/%b/%Y"], ["%b/%d/%Y"], ["%Y/%b/%d"], ["%d/%b/%y"], ["%b/%d/%y"]),
    *(["%Y/%m"], ["%m/%Y"], ["%b/%Y"], ["%Y/%b"]),
]
_DOUBTFUL = [form for rivals in _FORMATS if rivals[1:] for form in rivals]
_YEARS = 1700, 2200
_NO_DATE = np.datetime64("NaT", "us")


def parse_dates(column: pd.Series, date_format: str | None = None) -> pd.Series:
    """Return the column as dates on the local clock, with NaT where there is no date.

    `date_format` is like ``"%d/%m/%Y"``, ``"excel"`` for a spreadsheet's day numbers, or
    ``"decimal"`` for years such as 2013.25. By default the column as a whole decides.

    >>> parse_dates(pd.Series(["1/04/2017", "25/04/2017"])).dt.month.tolist()
    [4, 4]
    """
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.start_time
    if isinstance(column.dtype, np.dtype | pd.DatetimeTZDtype) and column.dtype.kind == "M":
        return column.dt.tz_localize(None)
    is_date = np.zeros(len(column), dtype=bool)
    if column.dtype == object:
        is_date[:] = [isinstance(cell, datetime.date) for cell in column]
    values = np.full(len(column), _NO_DATE)
    values[is_date] = _read_text(column[is_date], None)
    shapes = cells.spelling_by_file(column, lambda text: _commonest_shape(_simplified(text), 1)[0])
    for rows in shapes.values():
        values[rows & ~is_date] = _read_text(column[rows & ~is_date], date_format)
    dates = pd.Series(values, column.index, name=column.name)
    if dates.hasnans:
        cells.require_readable(column, dates, "dates", _remedy(column, date_format))
    _require_unswapped(column, dates, is_date)
    return dates


def looks_like_date(text: pd.Series) -> pd.Series:
    """Which cells of tidy text have the shape of a date."""
    shapes = "|".join(_shape(rivals[0]) for rivals in _FORMATS)
    plain = _simplified(text)
    has_year = plain.str.contains(r"(?:^|/)(?:19|20)\d\d(?:/|$)|/.*/\d\d$")
    return cells.matches(plain, shapes) & has_year & ~cells.matches(text, r"\d+[., ]\d+")


def format_shown(column: pd.Series, dates: pd.Series) -> str | None:
    """How text became `dates`, if a few of its rows alone might not show which part is the day.

    >>> text = pd.Series(["1.4.2017", "25.4.2017"])
    >>> format_shown(text, parse_dates(text))
    '%d/%m/%Y'
    """
    telling = np.flatnonzero(dates.dt.day > 12)
    if not (cells.is_text(column) and len(telling)):
        return None
    cell, date = str(column.iloc[telling[0]]), dates.iloc[telling[0]]
    written = "/".join(part.zfill(2) for part in re.findall(r"\d+", cell)[:3])
    return next((form for form in _DOUBTFUL if date.strftime(form) == written), None)


def _read_text(column: pd.Series, date_format: str | None) -> np.ndarray:
    if column.empty:
        return np.array([], dtype=_NO_DATE.dtype)
    text, positions = cells.distinct_text(column)
    text = text.str.replace(r"^(\d{4,})\.0$", r"\1", regex=True)
    if date_format is None or date_format in _DOUBTFUL:  # it only settles the order of the parts
        days, among_days = cells.distinct_text(_without_time(text))
        positions = among_days[positions]
        plain = _simplified(_year_and_month_apart(in_english(days)))
        rivals = [date_format] if date_format else _commonest_shape(plain, np.bincount(positions))
        dates = _best_reading(plain, rivals, positions, column)
    else:
        dates = _stated_reading(text, date_format)
    return dates.to_numpy(_NO_DATE.dtype)[positions]


def _year_and_month_apart(text: pd.Series) -> pd.Series:
    """Restore months that were stored as numbers: 202110, or 2021.1 beside 2021.09."""
    if cells.matches(text, r"\d{4}\.0\d").any():
        return text.str.replace(r"^(\d{4})\.1$", r"\1/10", regex=True)
    months = cells.matches(text, YEAR_AND_MONTH)
    # 201105 could be 5 November 2020, but 202105 has no such reading.
    is_settled = (months & ~cells.matches(text, "..(0[1-9]|1[0-2])..")).any()
    if is_settled and months.sum() >= cells.NEARLY_ALL * cells.matches(text, r"\d+").sum():
        return text.mask(months, text.str[:4] + "/" + text.str[4:])
    return text


def _without_time(text: pd.Series) -> pd.Series:
    text = text.str.replace(r" \d\d?:\d\d.*( (?:19|20)\d\d)$", r"\1", regex=True)
    return text.str.replace(_TIME, "", regex=True)


def _simplified(text: pd.Series) -> pd.Series:
    """Drop the time, the weekday and the zone, and put a slash between the parts that remain."""
    text = _without_time(text).str.lower()
    for pattern, replacement in [
        (r"\(?\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\)?", ""),
        (r"(\d{4}-\d\d-\d\d) ?(z|utc|[a-z]{2,3}t|[-+]\d\d:\d\d)$", r"\1"),
        (r"(\d)(st|nd|rd|th)\b( of)?", r"\1"),
        (rf"({MONTHS})[a-z]*", r"/\1/"),
        (r"^((?:19|20)\d\d)(\d\d)(\d\d)$", r"\1/\2/\3"),
        (r"第?([1-4]) ?(?:四半期|季度?|분기|q(?:uarter)?\b)", r"q\1"),
        (r"^([1-4])q(\d{4})$", r"\2q\1"),
        (r"^(q[1-4])\W*(\d{4})$", r"\2\1"),
        *((f"q{quarter + 1}$", f"/{3 * quarter + 1}") for quarter in range(4)),
        (r"[-–/., 年月日년월일]+", "/"),
    ]:
        text = text.str.replace(pattern, replacement, regex=True)
    return text.str.strip("/")


def _shape(date_format: str) -> str:
    return "/".join(_FIELDS[field] for field in date_format.split("/"))


def _commonest_shape(text: pd.Series, counts: np.ndarray | int) -> list[str]:
    return max(_FORMATS, key=lambda rivals: (counts * cells.matches(text, _shape(rivals[0]))).sum())


def _best_reading(
    text: pd.Series, rivals: list[str], positions: np.ndarray, column: pd.Series
) -> pd.Series:
    """Read with the format that fits most rows, unless a rival has a fair claim."""
    counts = np.bincount(positions)
    readings = {it: _to_dates(text.where(cells.matches(text, _shape(it))), it) for it in rivals}
    # Days that are taken for years put many sales in the future.
    if rivals[2:] and counts[readings["%y/%m/%d"] > pd.Timestamp.now()].sum() > counts.sum() / 20:
        del readings["%y/%m/%d"]
    best = max(readings, key=lambda form: counts[readings[form].notna()].sum())
    for form, other in readings.items():
        differs = (other.notna() & (other != readings[best])).to_numpy()
        if differs.any() and not _rules_out(readings[best], other, counts):
            raise InputError(
                f"The dates in {column.name!r}, such as {cells.example(column[differs[positions]])}"
                f', do not settle which part is the day. Give {_OPTION}: "{best}" or "{form}", '
                "where %d is the day and %m the month."
            )
    return _in_past_century(readings[best]) if "%y" in best else readings[best]


def _rules_out(best: pd.Series, other: pd.Series, counts: np.ndarray) -> bool:
    """Whether the rows that only `best` can read settle the matter."""
    only_best = counts[best.notna() & other.isna()].sum()
    only_other = counts[other.notna() & best.isna()].sum()
    both = best.notna() & other.notna()
    # Monthly dates read the wrong way round all fall in January: one slip must not cause that.
    huddled = best[both].dt.month.nunique() == 1 and other[both].dt.month.nunique() > 2
    return only_best > 20 * only_other and not (huddled and only_best < counts[both].sum() / 5)


def _stated_reading(text: pd.Series, date_format: str) -> pd.Series:
    if date_format == "excel":
        days = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
        return pd.to_datetime(days.where(days.between(61, 100_000)), unit="D", origin="1899-12-30")
    if date_format == "decimal":
        return _decimal_years(pd.to_numeric(text.str.replace(",", "."), errors="coerce"))
    if not re.search("%[Yy]", str(date_format)):
        raise InputError(
            f'Give "excel", "decimal" or the like of "%d/%m/%Y" to {_OPTION}, not {date_format!r}.'
        )
    text = text.where(text.str.contains(r"\d"))
    if re.fullmatch("(%[Yymd])+", date_format):  # stored as a number, 050423 loses its zero
        width = len(date_format) + 2 * date_format.count("%Y")
        text = text.str.replace(_TIME, "", regex=True)
        text = text.where(text.str.len() >= width - 1).str.zfill(width)
    if re.search("%[zZ]$", date_format):
        text, date_format = text.str.replace(_OFFSET, "", regex=True), date_format[:-2].strip()
    try:
        dates = _to_dates(text, date_format)
        dates = dates.fillna(_to_dates(text.str.replace(_TIME, "", regex=True), date_format))
    except (ValueError, re.error) as error:
        raise InputError(f"Cannot use {date_format!r} as {_OPTION}: {error}") from None
    return _in_past_century(dates) if "%y" in date_format else dates


def _decimal_years(years: pd.Series) -> pd.Series:
    """The fraction is the part of the year that has passed: 2013.25 is the start of April."""
    years = years.where(years.between(*_YEARS))
    months = (years - 1970) * 12
    if (months - months.round()).abs().max() < 0.07:  # twelfths, to two decimals or more
        return pd.Series(months.round().to_numpy().astype("datetime64[M]").astype(_NO_DATE.dtype))
    starts = pd.to_datetime(years // 1, format="%Y")
    days = years % 1 * (365 + starts.dt.is_leap_year)
    return starts + pd.to_timedelta(np.floor(days + 0.05), unit="D")


def _to_dates(text: pd.Series, date_format: str) -> pd.Series:
    dates = pd.to_datetime(text, format=date_format, errors="coerce")
    return dates.dt.tz_localize(None).dt.as_unit("us").where(dates.dt.year.between(*_YEARS))


def _in_past_century(dates: pd.Series) -> pd.Series:
    """A sale in the year 65 took place in 1965."""
    in_future = dates.dt.year > pd.Timestamp.now().year + 1
    return dates.mask(in_future, dates - pd.DateOffset(years=100))


def _remedy(column: pd.Series, date_format: str | None) -> str:
    text = cells.sample(column.head(cells.SAMPLE_ROWS))
    year = r"(1[0-5]\d?|2[3-9]\d)\d"  # 2020 is 109 in Taiwan, 1399 in Iran and 2563 in Thailand
    foreign = rf"{year}(/\d\d?/\d\d?|[01]\d[0-3]\d)|.*/.*/{year}|(平成|令和|民國).*"
    if cells.matches(_simplified(text), foreign).mean() > 0.5 and date_format in (None, "%Y%m%d"):
        return "They seem to be in another calendar. Convert them to the Gregorian one."
    if date_format is not None:
        return f"Check that {_OPTION}, now {date_format!r}, fits the whole column."
    if cells.matches(text, r"\d{4}|\d\d?").all():
        return (
            f"If the year and the month have a column each, name both as the {option('date')}. "
            f'For years alone, give "%Y" to {_OPTION}, and "year" to {option("freq")}.'
        )
    if cells.matches(_simplified(text), _shape("%b/%y")).all():
        return f'If Apr-17 is April 2017, give "%b-%y" to {_OPTION}.'
    if cells.matches(text, r"[\d.,]+").any():
        return (
            f'Say what such numbers mean with {_OPTION}: "%y%m%d" for 960423, "%Y%m" for 199604, '
            '"decimal" for 1996.31, or "excel" for a spreadsheet day number such as 35178.'
        )
    return (
        f'Name their spelling with {_OPTION}, such as "%d/%m/%Y". If it varies, '
        "rewrite them like 2017-04-25."
    )


def _require_unswapped(column: pd.Series, dates: pd.Series, is_date: np.ndarray) -> None:
    """A spreadsheet set to another country swaps day and month, and leaves the rest as text."""
    if not is_date.any():
        return
    converted, left = dates[is_date].dropna().dt, ~is_date & dates.notna().to_numpy()
    text = cells.as_text(column[left])
    could_be_swapped = (converted.day <= 12).all() and (converted.day != converted.month).any()
    could_not_be = (dates[left].dt.day > 12) & text.str.match(r"\s*\d\d?[-/.]\d\d?[-/.]")
    if could_be_swapped and left.any() and could_not_be.all():
        raise InputError(
            f"In {column.name!r}, only dates after the 12th are text, such as "
            f"{cells.example(text)}: a spreadsheet has probably swapped day and month in the "
            "others. Use the file as it was before the spreadsheet opened it."
        )
