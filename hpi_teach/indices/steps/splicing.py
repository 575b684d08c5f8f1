"""Add new periods to a published index, without changing what was published."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.indices.steps.base import rebase, reliable_periods
from hpi_teach.indices.steps.estimate import Estimate, Index, Published
from hpi_teach.indices.steps.frequencies import frequency_of, propagate

NOTABLE_REVISION = 0.01  # in log price


def require_spliceable(published: Estimate, newer: Estimate) -> None:
    for what, old, new in [
        ("periods", frequency_of(published.periods), frequency_of(newer.periods)),
        ("adjustments", ", ".join(published.adjustments), ", ".join(newer.adjustments)),
        ("markets", published.market, newer.market),
    ]:
        if old != new:
            raise InputError(
                f"The published index and the newer one differ in their {what}: "
                f"{old or 'none'} and {new or 'none'}. Make the newer one in the same way."
            )
    if _shared(published, newer).empty:
        raise InputError(
            f"The published index ends in {published.periods[-1]} and the newer one starts in "
            f"{newer.periods[0]}. To link them, its sales must reach back into a published period."
        )


def splice(published: Index, newer: Index) -> Index:
    """A movement splice: I(t) = published(L) * newer(t) / newer(L), at the last shared L before t.

    A blank was never published, so it is filled in the same way.
    """
    last = max(published.periods[-1], newer.periods[-1])
    periods = pd.period_range(published.periods[0], last, name="period")
    old, new = (index.to_frame().reindex(periods) for index in (published, newer))
    shared = _shared(published, newer)
    if shared.empty:
        new[["index", "lower", "upper"]] = np.nan
        notes = ["No new values: this market has no period to link them to."]
    else:
        new["index"] *= (old["index"] / new["index"])[shared].reindex(periods).ffill().bfill()
        margin, revision = _margin(published, newer, shared)
        new["lower"], new["upper"] = (new["index"] * np.exp(s * margin) for s in (-1, 1))
        end = published.values.last_valid_index()
        notes = [f"Published up to {end}. Later periods are linked at {shared[-1]}."]
        if abs(revision) > NOTABLE_REVISION:
            notes.append(f"The newer sales would revise {shared[-1]} by {np.expm1(revision):+.1%}.")
    added = old["index"].isna() & (new["index"].notna() | ~periods.isin(published.periods))
    if not added.any():
        return published.noting(f"There is no period to add after {published.periods[-1]}.")
    table = old.astype(float).mask(added, new.astype(float), axis=0)
    counts = old["sales"].where(old["sales"] > 0, table["sales"])
    bare = replace(published, sales=None, error_sources={}, _unsmoothed=None, _tables={})
    lag = published._published.lag if published._published else None
    return published._with_path(
        np.log(table["index"].to_numpy()),
        _covariance(published, newer, periods, shared),
        _counts=counts.fillna(0).astype(int),
        degrees_of_freedom=newer.degrees_of_freedom,
        smoothed=published.smoothed or newer.smoothed,
        variant=published.variant or newer.variant,
        notes=(*notes, *newer.notes),
        features=newer.features,
        sales=newer.sales,
        source=newer.source,
        _filled=table["filled"].eq(1).to_numpy(),
        _published=Published(table[["lower", "upper"]].to_numpy().T, bare.change, lag),
        _tables={},
    )


def splice_markets(
    published: Mapping[str, Index], newer: Mapping[str, Index], whole: Index
) -> dict[str, Index]:
    """Each local market, extended. One that only either index has is kept as far as it goes."""
    no_sales = replace(
        whole, _counts=0 * whole.counts, log_path=np.nan * whole.log_path, sales=None
    )
    started = {
        name: part
        for name, part in published.items()
        if part.values.notna().any() or name not in newer
    }
    local = {name: splice(part, newer.get(name, no_sales)) for name, part in started.items()}
    return {**published, **newer, **local}


def _shared(published: Estimate, newer: Estimate) -> pd.PeriodIndex:
    """The periods at which the two can be linked. The error of a thin one would stay for good."""
    return reliable_periods(published).intersection(newer.values.dropna().index)


def _margin(
    published: Estimate, newer: Estimate, shared: pd.PeriodIndex
) -> tuple[pd.Series, float]:
    """Half the interval of the log ratio to the published base, and the link's revision.

    The two indices share the sales of the link period, so its error cancels. What remains is the
    newer index's own error, any published one before that starts, and the revision forgone.
    """
    start, earlier = published.base, 0.0
    if not newer.can_be_base(start):
        start, earlier = shared[0], np.log(published.upper / published.values)[shared[0]]
    old, new = rebase(published, start), rebase(newer, start)
    revision = np.log(new.values[shared[-1]] / old.values[shared[-1]])
    margin = np.log(new.upper / new.values)
    return np.sqrt(margin**2 + earlier**2 + (1.645 * revision) ** 2), revision


def _covariance(
    published: Estimate, newer: Estimate, periods: pd.PeriodIndex, shared: pd.PeriodIndex
) -> np.ndarray:
    """For changes: the newer index's errors, and the published ones up to where that starts."""
    size, where = len(published.periods), newer.periods.get_indexer(periods)
    earlier = (where < 0) | np.isnan(newer.log_path[where])
    if shared.empty:
        return np.full((len(periods), len(periods)), np.nan)
    where[earlier] = newer.periods.get_loc(shared[0])
    to_start = earlier[:, None] * (np.eye(len(periods), size) - (published.periods == shared[0]))
    # A file has only each value's interval. Taken as independent, they overstate a change's.
    variances = np.diag((np.log(published.upper / published.values) / 1.645) ** 2)
    own = np.where(np.isnan(published.covariance), variances, published.covariance)
    return newer.covariance[np.ix_(where, where)] + propagate(to_start, own)
