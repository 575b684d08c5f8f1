"""Add new periods to a published index, without changing what was published."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.indices.steps.base import rebase, reliable_periods
from hpi_teach.indices.steps.estimate import Estimate, Index
from hpi_teach.indices.steps.frequencies import frequency_of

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
    """A movement splice: I(t) = published(L) * newer(t) / newer(L), at the last shared period L."""
    periods = pd.period_range(published.periods[0], newer.periods[-1], name="period")
    added, shared = periods[len(published.periods) :], _shared(published, newer)
    if added.empty:
        return published.noting(f"There is no period to add after {published.periods[-1]}.")
    new = newer.to_frame().reindex(added)
    if shared.empty:
        new[["index", "lower", "upper"]] = np.nan
        notes = ["No new values: this market has no period to link them to."]
    else:
        link = shared[-1]
        new["index"] *= published.values[link] / newer.values[link]
        margin, revision = _margin(published, newer, shared)
        new["lower"], new["upper"] = (new["index"] * np.exp(s * margin[added]) for s in (-1, 1))
        notes = [f"Published up to {published.periods[-1]}. Later periods are linked at {link}."]
        if abs(revision) > NOTABLE_REVISION:
            notes.append(f"The newer sales would revise {link} by {np.expm1(revision):+.1%}.")
    table = pd.concat([published.to_frame(), new])
    return published._with_path(
        np.log(table["index"].to_numpy()),
        _covariance(published, newer, periods),
        _counts=table["sales"].fillna(0).astype(int).set_axis(periods),
        degrees_of_freedom=newer.degrees_of_freedom,
        smoothed=published.smoothed or newer.smoothed,
        variant=published.variant or newer.variant,
        notes=(*notes, *newer.notes),
        features=newer.features,
        sales=newer.sales,
        source=newer.source,
        _filled=table["filled"].eq(True).to_numpy(),
        _published=table[["lower", "upper"]].to_numpy().T,
        _tables={},
    )


def splice_markets(
    published: Mapping[str, Index], newer: Mapping[str, Index], whole: Index
) -> dict[str, Index]:
    """Each local market, extended. One that only either index has is kept as far as it goes."""
    no_sales = replace(
        whole, _counts=0 * whole.counts, log_path=np.nan * whole.log_path, sales=None
    )
    local = {name: splice(part, newer.get(name, no_sales)) for name, part in published.items()}
    return local | {name: part for name, part in newer.items() if name not in local}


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


def _covariance(published: Estimate, newer: Estimate, periods: pd.PeriodIndex) -> np.ndarray:
    """For changes: the newer index's covariance, and the published one before that starts."""
    covariance = pd.DataFrame(newer.covariance, newer.periods, newer.periods)
    covariance = covariance.reindex(index=periods, columns=periods).to_numpy(copy=True)
    before = np.sum(published.periods < newer.periods[0])
    covariance[:before, :before] = published.covariance[:before, :before]
    return covariance
