"""`objections`: the one answer to "may this column be a feature?"."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hpi_teach.data import limits
from hpi_teach.data.choosing.kinds import infer_features
from hpi_teach.data.choosing.roles import ID_WORDS, guess_columns
from hpi_teach.data.errors import InputError, option
from hpi_teach.data.hints import names_a_code, names_a_coordinate, names_a_time
from hpi_teach.data.names import PRICE_WORDS, has_word
from hpi_teach.data.parsing import cells
from hpi_teach.data.parsing.dates import looks_like_date
from hpi_teach.data.sales import Sales, as_names, identifies_homes, sample_of, suspects_of
from hpi_teach.data.screening.followers import left_out
from hpi_teach.data.screening.sample import ENOUGH, FEW_LEVELS, Sample, spread_evenly

AN_ID, TOO_MANY = "like an id", "too many columns"
_OLDEST, _LONGEST_LABEL = 130, 60  # years that a usual home has stood; letters


def objections(sales: Sales, named: Sequence[str] | None = None) -> dict[str, str | None]:
    """Each column but the date and the price, best first, and why it is no feature, or None.

    A user who names columns knows what they are, so only a column that would ruin the index is
    then objected to, by an error. Features that give the date only together are left to `clocks`.
    """
    if named is not None:
        for name in named:
            _require_sound(sales, name)
        return dict.fromkeys(named)
    sample = sample_of(sales)
    followers = left_out(suspects_of(sales, list(sample.columns)))
    # In a very wide table, only the columns that tell of the price are considered.
    is_narrow = len(sample.columns) <= limits.MAX_FEATURES
    others = [name for name in sample.columns if is_narrow or names_a_coordinate(name)]
    names = list(dict.fromkeys([*sample.telling, *others]))[: limits.MAX_FEATURES]
    rows = sales.table[names].iloc[spread_evenly(np.arange(len(sales)), len(sample))]
    guessed = guess_columns(rows)
    few = min(FEW_LEVELS, len(sample) / 10)  # "sale type id" names a kind of sale
    ids = {
        name for name in guessed["sale_id"] + guessed["property_id"] if rows[name].nunique() > few
    }
    ids |= set(as_names(sales.sale_id))
    ids |= {name for name in sales.property_id if identifies_homes(sales, name)}

    def objection(name: str) -> str | None:
        column = sample.columns[name]
        if name in ids:
            return AN_ID
        if name in followers:
            return "refused or in doubt"
        if len(column.levels) < 2:
            return "constant"
        if str(name).startswith("(column "):
            return "no name"
        if has_word(name, PRICE_WORDS) and len(column.levels) > 2:
            return "named as a price"
        if sample.is_dated(name):
            return "set by the date"
        if sample.is_patchy(name):
            return "blank or recoded for a part of the time"  # that would take in the market
        return _why_no_kind(rows, name, sample)

    rest = [name for name in sales.table if name not in (sales.date, sales.price, *names)]
    unseen = {name: TOO_MANY if name in sample.columns else "name used twice" for name in rest}
    return {name: objection(name) for name in names} | unseen


def _require_sound(sales: Sales, name: str) -> None:
    if name == sales.price:
        raise InputError(f"{name!r} is the price, so it cannot also be a feature.")
    if pd.api.types.is_datetime64_any_dtype(sales.column(name)):
        raise InputError(
            f"The feature {name!r} is a date, and features must describe the home. Leave it "
            "out, or turn a date of construction into a year."
        )
    suspicion = suspects_of(sales, [name]).get(name) if sales.screen else None
    if suspicion and suspicion.verdict == "refused":
        raise InputError(
            f"The feature {name!r} {suspicion.evidence}, so it would distort the index. Leave it "
            f"out. If it is a sound measure of the home, turn off {option('screen', 'no-screen')}."
        )


def _why_no_kind(rows: pd.DataFrame, name: str, sample: Sample) -> str | None:
    """Why a column can be neither a measurement nor a label, if it cannot."""
    try:
        kind = infer_features(rows, [name]).kinds[name]
    except InputError:
        return "dates" if rows[name].dtype.kind in "mM" else "numbers in mixed spellings or units"
    if kind != "categorical":
        return AN_ID if _is_numbering(name, sample) else None
    count, text = rows[name].nunique(), cells.sample(rows[name])
    if looks_like_date(text).mean() > 0.5:
        return "dates"
    if count > rows[name].count() / 2 or text.str.len().mean() > _LONGEST_LABEL:
        return "free text"
    return "too many levels" if count > FEW_LEVELS and not sample.share(name) else None


def _is_numbering(name: str, sample: Sample) -> bool:
    """Whether whole numbers only count rows, deeds, parcels or the houses in a street."""
    by_date = sample.columns[name].numbers[sample.columns[name].known]
    values = np.sort(by_date)
    if len(values) < 2 or (values % 1).any() or names_a_time(name):
        return False
    steps = np.diff(np.unique(values))  # a home that is resold repeats its number
    if len(steps) > max(len(values) / 2, ENOUGH):
        in_order = np.corrcoef(by_date.argsort(), np.arange(len(values)))[0, 1]  # Spearman's
        if max(np.mean(steps == 1), in_order) > 0.9 or has_word(name, "(object)?id"):
            return True
    low, highest = np.quantile(values, [0.02, 0.99])  # a count may hold a slip of the keyboard
    # Parcels are numbered by district, which tells of the price. A lot's size is never tiny.
    is_parcel = values[0] >= 1e6 or (names_a_code(name, "p?lot") and 0 < low < 10)
    if highest <= FEW_LEVELS or sample.by_line[name] > (0.25 if is_parcel else 0.01):
        return False
    is_unique = len(values) > _OLDEST and np.diff(values).all()
    outruns_ages = values[0] == 1 and highest > _OLDEST
    return bool(is_parcel or is_unique or outruns_ages or has_word(name, ID_WORDS))
