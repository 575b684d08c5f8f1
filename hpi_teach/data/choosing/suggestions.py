"""`suggest_features`: as many of the columns that may be features as the sales can bear."""

from hpi_teach.data import limits
from hpi_teach.data.choosing.clocks import Correlations, period_design
from hpi_teach.data.choosing.kinds import are_years, infer_features
from hpi_teach.data.choosing.objections import TOO_MANY, objections
from hpi_teach.data.encoder import Encoder
from hpi_teach.data.errors import listing
from hpi_teach.data.sales import Sales, require_sales
from hpi_teach.data.screening.sample import FEW_LEVELS


def suggest_features(sales: Sales) -> list[str]:
    """The columns that describe a home: no ids, free text, or traces of the price or the date.

    Of an age and a year built the year stays, so the index follows the same homes as they age.

    >>> from hpi_teach.data import datasets
    >>> suggest_features(datasets.seattle_sales())[:4]
    ['use_type', 'area', 'lot_sf', 'wfnt']
    """
    return [name for name, reason in review_columns(sales).items() if reason is None]


def review_columns(sales: Sales) -> dict[str, str | None]:
    """Each column but the date and the price, with the reason why it is not suggested, or None."""
    require_sales(sales)
    reasons = objections(sales)
    features = infer_features(sales.table, [name for name in reasons if reasons[name] is None])
    # Coarse groupings first, so that a street is not crowded out by a house number.
    levels = {name: sales.table[name].nunique(False) for name in features.categorical}
    room = min(limits.MAX_LEVELS, max(len(sales) // 2, FEW_LEVELS))
    for name in sorted(levels, key=levels.__getitem__):
        room -= levels[name]
        reasons[name] = "too many levels" if room < 0 else None
    reasons |= _clocks(sales, [name for name in reasons if reasons[name] is None])
    return {name: reasons[name] for name in sales.table if name in reasons}


def by_reason(reasons: dict[str, str | None]) -> str:
    """The columns that are not suggested, in a line.

    >>> by_reason({"area": None, "no": "id", "key": "id", "note": "free text"})
    'no, key (id); note (free text)'
    """
    return "; ".join(
        f"{listing(name for name in reasons if reasons[name] == reason)} ({reason})"
        for reason in dict.fromkeys(filter(None, reasons.values()))
    )


def without_features(sales: Sales) -> str:
    """What to say of an index that has no features."""
    risk = "none, so a change in the mix of homes will pass for a change in prices"
    if not sales.property_id:
        return risk
    return f"{risk}. With an id and no features, repeat sales is the method for these sales"


def _clocks(sales: Sales, names: list[str]) -> dict[str, str]:
    """The features that must go to leave the market measurable. The most telling come first."""
    encoder = Encoder.learn(sales, names)
    gram = period_design(sales, encoder, encoder.encode(sales.table)).gram()
    correlations, reasons = Correlations(sales, encoder, gram), {}
    while names := [name for name in names if name not in reasons]:
        if correlations.rank(names) > max(1, correlations.freedom / 2):
            reasons[names[-1]] = TOO_MANY
        elif worst := correlations.clocks(names) or correlations.identify(names)[2]:
            others = [name for name in worst if not are_years(sales.table[name])]
            reasons[max(others or worst, key=names.index)] = "helps to give the date"
        else:
            break
    return reasons
