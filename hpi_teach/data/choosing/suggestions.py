"""`suggest_features`: the columns of a table that are worth offering as features."""

import numpy as np
import pandas as pd

from hpi_teach.data import limits
from hpi_teach.data.choosing.clocks import Correlations, period_design
from hpi_teach.data.choosing.kinds import are_years, infer_features
from hpi_teach.data.choosing.roles import ID_WORDS, guess_columns
from hpi_teach.data.encoder import Encoder
from hpi_teach.data.errors import InputError, listing
from hpi_teach.data.hints import names_a_coordinate, names_a_time
from hpi_teach.data.names import PRICE_WORDS, has_word
from hpi_teach.data.parsing import cells
from hpi_teach.data.parsing.dates import looks_like_date
from hpi_teach.data.sales import Sales, require_sales
from hpi_teach.data.screening.appraisal import Column, Sample, spread_evenly
from hpi_teach.data.screening.followers import find_suspects, left_out

_AN_ID, _TOO_MANY = "like an id", "too many columns"
_FEW_LEVELS = 30
_HARMLESS_R2 = 0.5  # of the date on the features that remain


def suggest_features(sales: Sales, local: bool = False) -> list[str]:
    """The columns that describe a home: no ids, free text, or traces of the price or the date.

    Of an age and a year built the age stays, which a constant-quality index holds fixed. Beside
    a building's label, or for `local` markets, the year stays: place and age can give the date.

    >>> from hpi_teach.data import datasets
    >>> suggest_features(datasets.seattle_sales())[:4]
    ['use_type', 'area', 'lot_sf', 'wfnt']
    """
    return [name for name, reason in review_columns(sales, local).items() if reason is None]


def review_columns(sales: Sales, local: bool = False) -> dict[str, str | None]:
    """Each column that has no role, with the reason why it is not suggested, or None if it is."""
    require_sales(sales)
    sample = sales.sample()
    suspects = left_out(
        sales.suspects_among(list(sample.columns)) if sales.screen else find_suspects(sample)
    )
    reasons: dict[str, str | None] = dict.fromkeys(sample.columns, _TOO_MANY)
    reasons |= dict.fromkeys(suspects, "refused or in doubt")
    # Those that tell of the price come first. In a very wide table, only they are considered.
    is_narrow = len(sample.columns) <= limits.MAX_FEATURES
    others = [name for name in sample.columns if is_narrow or names_a_coordinate(name)]
    names = [name for name in dict.fromkeys([*sample.scores, *others]) if name not in suspects]
    reasons |= {name: why for name in names if (why := _why_not_of_a_home(name, sample))}
    names = [name for name in names if reasons[name] == _TOO_MANY][: limits.MAX_FEATURES]

    rows = sales.table[names].iloc[spread_evenly(np.arange(len(sales)), 50_000)]
    ids = guess_columns(rows)
    reasons |= {name: _why_no_kind(rows, name, sample) for name in names}
    reasons |= dict.fromkeys(ids["property_id"] + ids["sale_id"], _AN_ID)
    names = [name for name in names if reasons[name] is None]
    # Coarse groupings first, so that a street is not crowded out by a house number.
    levels = {
        name: sales.table[name].nunique(False) for name in infer_features(rows, names).categorical
    }
    room = min(limits.MAX_LEVELS, max(len(sales) // 2, _FEW_LEVELS))
    for name in sorted(levels, key=levels.__getitem__):
        room -= levels[name]
        if room < 0:
            reasons[name] = "too many levels"
    return reasons | _clocks(sales, [name for name in names if reasons[name] is None], local)


def by_reason(reasons: dict[str, str | None]) -> str:
    """The columns that are not suggested, in a line.

    >>> by_reason({"area": None, "no": "id", "key": "id", "note": "free text"})
    'no, key (id); note (free text)'
    """
    return "; ".join(
        f"{listing(name for name in reasons if reasons[name] == reason)} ({reason})"
        for reason in dict.fromkeys(filter(None, reasons.values()))
    )


def _why_not_of_a_home(name: str, sample: Sample) -> str | None:
    column = sample.columns[name]
    if len(column.levels) < 2:
        return "constant"
    if str(name).startswith("(column "):
        return "no name"
    if has_word(name, PRICE_WORDS) and len(column.levels) > 2:
        return "named as a price"
    return "set by the date" if _is_set_by_the_date(column, sample) else None


def _is_set_by_the_date(column: Column, sample: Sample) -> bool:
    """Whether sales that are neighbours in time agree, as on a year, a batch or an interest rate.

    This is von Neumann's ratio: about 1 if the order of the sales is nothing to the column.
    """
    days, order = sample.days, sample.shuffled
    if column.numbers is not None:
        values = column.numbers[order][np.isfinite(column.numbers[order])]
        if len(values) > 10 and np.mean(np.diff(values) ** 2) < 0.2 * 2 * values.var():
            return True
    expected = 1 - np.sum((np.bincount(column.codes) / len(days)) ** 2)
    is_new = np.diff(column.codes[order]) != 0
    same_day = (np.diff(days) == np.timedelta64(0)) & (np.diff(sample.log_prices[order]) != 0)
    if same_day.sum() * expected > 5 and not is_new[same_day].any():
        return True
    return bool(len(days) * expected > 10 and is_new.mean() < 0.3 * expected)


def _why_no_kind(rows: pd.DataFrame, name: str, sample: Sample) -> str | None:
    """Why a column can be neither a measurement nor a label, if it cannot."""
    try:
        kind = infer_features(rows, [name]).kinds[name]
    except InputError:
        return "dates" if rows[name].dtype.kind in "mM" else "numbers in mixed spellings or units"
    if kind != "categorical":
        return _AN_ID if _is_numbering(name, sample) else None
    count, text = rows[name].nunique(), cells.sample(rows[name])
    if looks_like_date(text).mean() > 0.5:
        return "dates"
    if count > rows[name].count() / 2 or text.str.len().mean() > 60:
        return "free text"
    return "too many levels" if count > _FEW_LEVELS and name not in sample.scores else None


def _is_numbering(name: str, sample: Sample) -> bool:
    """Whether whole numbers only count rows or the houses in a street, and say nothing of price."""
    numbers = sample.columns[name].numbers
    values = np.array([]) if numbers is None else np.sort(numbers[np.isfinite(numbers)])
    if len(values) < 2 or (values % 1).any() or names_a_time(name):
        return False
    if np.mean(np.diff(values) == 1) > 0.9:
        return True
    score = sample.scores.get(name)
    if values[-1] < 60 or (score is not None and score.var() > 0.01 * sample.excess.var()):
        return False
    is_unique = len(values) > 200 and np.diff(values).all()
    outruns_ages = values[0] == 1 and values[-1] > 130
    return bool(outruns_ages or is_unique or values[0] >= 1e6 or has_word(name, ID_WORDS))


def _clocks(sales: Sales, names: list[str], local: bool) -> dict[str, str]:
    """The features that must go to leave the market measurable. The most telling come first."""
    encoder = Encoder.learn(sales, names)
    gram = period_design(sales, encoder, encoder.encode(sales.table)).gram()
    correlations = Correlations.of(sales, encoder, gram)
    reasons = {}
    while worst := _candidates_to_go(sales, correlations, names):
        years = [name for name in worst if are_years(sales.table[name])]
        labels = [name for name in encoder.levels if name in names and name not in worst]
        age_goes = local or any(_dates_homes(sales, it, year) for it in labels for year in years)
        gone = ([name for name in worst if (name in years) != age_goes] or worst)[-1]
        reasons[gone] = _TOO_MANY if _is_crowded(sales, correlations) else "helps to give the date"
        correlations, names = correlations.without(gone), [name for name in names if name != gone]
    return reasons


def _is_crowded(sales: Sales, correlations: Correlations) -> bool:
    return len(correlations.independent) > max(1, (len(sales) - len(correlations.periods)) / 2)


def _dates_homes(sales: Sales, label: str, year: str) -> bool:
    """Whether a label nearly gives the year built, as that of a building does."""
    years = sales.table[year].astype(float).where(lambda years: years > 0)
    within = years.groupby(sales.table[label], observed=True).transform("var").mean()
    return bool(within < 0.2 * years.var())


def _candidates_to_go(sales: Sales, correlations: Correlations, names: list[str]) -> list[str]:
    if _is_crowded(sales, correlations):
        return names[-1:]
    if rest := correlations.clocks():
        enough = max(min(rest.values()) + 0.1, _HARMLESS_R2)
        return [name for name in names if rest.get(name, np.inf) < enough]
    culprits = correlations.identify().culprits
    return [name for name in names if name in culprits]
