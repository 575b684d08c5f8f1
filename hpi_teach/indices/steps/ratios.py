"""One index relative to another, such as a town's to its city's."""

import numpy as np

from hpi_teach.data.errors import InputError
from hpi_teach.indices.steps.averaging import on_one_frequency
from hpi_teach.indices.steps.estimate import OVERALL, Estimate, Index
from hpi_teach.indices.steps.frequencies import propagate
from hpi_teach.indices.steps.real_prices import mixed_money
from hpi_teach.stats.shared_errors import combined, covariance_between


def relative(index: Index, other: Estimate) -> Index:
    """Var(a - b) = Var(a) + Var(b) - 2 Cov(a, b), where the last comes from what they share."""
    index, other = on_one_frequency(index, other)
    path = index.log_path - other.values.reindex(index.periods).pipe(np.log).to_numpy()
    if np.isfinite(path).sum() < 2:
        raise InputError("The two indices must both have a value in at least two periods.")
    align = (index.periods.asi8[:, None] == other.periods.asi8).astype(float)
    covariance = index.covariance + propagate(align, other.covariance)
    theirs = combined([(align, other.error_sources)])
    notes = mixed_money(index, other)
    if (shared := covariance_between(index.error_sources, theirs)) is not None:
        covariance = covariance - shared - shared.T
    elif np.nansum(index.covariance) > 0 and np.nansum(other.covariance) > 0:
        notes.append(
            "Their errors are taken as independent. If they share sales, the interval is too "
            "wide: use one method for both, and smooth only the ratio."
        )
    covariance[np.isnan(path)] = covariance[:, np.isnan(path)] = np.nan
    same = np.eye(len(path))
    place = "the whole market" if other.market == OVERALL else f"{other.by} {other.market}"
    label = place if other.market != index.market else other.name.replace(",", "")
    return index._with_path(
        path,
        covariance,
        error_sources=combined([(same, index.error_sources), (-same, theirs)]),
        degrees_of_freedom=min(index.degrees_of_freedom, other.degrees_of_freedom),
        adjustments=(*index.adjustments, f"relative to {label}"),
        notes=tuple(notes),
        _filled=(index.filled | other.filled).reindex(index.periods).to_numpy() & np.isfinite(path),
        _tables={},
    )
