"""`suggest_features`: the columns of a table that are worth offering as features."""

from itertools import islice

import numpy as np
import pandas as pd

from hpi_teach.data import limits
from hpi_teach.data.choosing.clocks import Correlations, period_design
from hpi_teach.data.choosing.kinds import are_years, infer_features
from hpi_teach.data.choosing.roles import ID_WORDS, guess_columns
from hpi_teach.data.encoder import Encoder
from hpi_teach.data.errors import InputError
from hpi_teach.data.hints import names_a_coordinate, names_a_time
from hpi_teach.data.names import PRICE_WORDS, has_word
from hpi_teach.data.parsing import cells
from hpi_teach.data.parsing.dates import looks_like_date
from hpi_teach.data.sales import Sales, require_sales
from hpi_teach.data.screening.appraisal import Column, Sample, spread_evenly
from hpi_teach.data.screening.followers import find_suspects, left_out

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
    require_sales(sales)
    sample = sales.sample()
    followers = left_out(
        sales.suspects_among(list(sample.columns)) if sales.screen else find_suspects(sample)
    )
    # Those that tell of the price come first. In a very wide table, only they are considered.
    is_narrow = len(sample.columns) <= limits.MAX_FEATURES
    others = [name for name in sample.columns if is_narrow or names_a_coordinate(name)]
    names = [name for name in dict.fromkeys([*sample.scores, *others]) if name not in followers]
    fitting = (name for name in names if _could_describe_a_home(name, sample))
    names = list(islice(fitting, limits.MAX_FEATURES))
    rows = sales.table[names].iloc[spread_evenly(np.arange(len(sales)), 50_000)]
    ids = guess_columns(rows)
    kinds = {
        name: kind
        for name in names
        if name not in ids["property_id"] + ids["sale_id"] and (kind := _kind(rows, name, sample))
    }
    # Coarse groupings first, so that a street is not crowded out by a house number.
    levels = {
        name: sales.table[name].nunique(False) for name in kinds if kinds[name] == "categorical"
    }
    room = min(limits.MAX_LEVELS, max(len(sales) // 2, _FEW_LEVELS))
    for name in sorted(levels, key=levels.__getitem__):
        room -= levels[name]
        if room < 0:
            del kinds[name]
    chosen = _without_clocks(sales, list(kinds), local)
    return [name for name in sales.table.columns if name in chosen]


def _could_describe_a_home(name: str, sample: Sample) -> bool:
    column = sample.columns[name]
    is_a_price = has_word(name, PRICE_WORDS) and len(column.levels) > 2
    if len(column.levels) < 2 or str(name).startswith("(column ") or is_a_price:
        return False
    return not _is_set_by_the_date(column, sample)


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


def _kind(rows: pd.DataFrame, name: str, sample: Sample) -> str | None:
    """The column's kind as a feature, or None if it is unreadable, free text or a numbering."""
    try:
        kind = infer_features(rows, [name]).kinds[name]
    except InputError:
        return None
    if kind != "categorical":
        return None if _is_numbering(name, sample) else kind
    count, text = rows[name].nunique(), cells.sample(rows[name])
    if count > rows[name].count() / 2 or (count > _FEW_LEVELS and name not in sample.scores):
        return None
    return None if looks_like_date(text).mean() > 0.5 or text.str.len().mean() > 60 else kind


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


def _without_clocks(sales: Sales, names: list[str], local: bool) -> list[str]:
    """Drop features until the rest leave the market to be measured. The most telling come first."""
    encoder = Encoder.learn(sales, names)
    gram = period_design(sales, encoder, encoder.encode(sales.table)).gram()
    correlations = Correlations.of(sales, encoder, gram)
    while worst := _candidates_to_go(sales, correlations, names):
        years = [name for name in worst if are_years(sales.table[name])]
        labels = [name for name in encoder.levels if name in names and name not in worst]
        age_goes = local or any(_dates_homes(sales, it, year) for it in labels for year in years)
        gone = ([name for name in worst if (name in years) != age_goes] or worst)[-1]
        correlations, names = correlations.without(gone), [name for name in names if name != gone]
    return names


def _dates_homes(sales: Sales, label: str, year: str) -> bool:
    """Whether a label nearly gives the year built, as that of a building does."""
    years = sales.table[year].astype(float).where(lambda years: years > 0)
    within = years.groupby(sales.table[label], observed=True).transform("var").mean()
    return bool(within < 0.2 * years.var())


def _candidates_to_go(sales: Sales, correlations: Correlations, names: list[str]) -> list[str]:
    if len(correlations.independent) > max(1, (len(sales) - len(correlations.periods)) / 2):
        return names[-1:]
    if rest := correlations.clocks():
        enough = max(min(rest.values()) + 0.1, _HARMLESS_R2)
        return [name for name in names if rest.get(name, np.inf) < enough]
    culprits = correlations.identify().culprits
    return [name for name in names if name in culprits]
