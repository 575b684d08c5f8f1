"""One index relative to another, such as a town's to its city's."""

import numpy as np

from hpi_teach.data.errors import InputError
from hpi_teach.indices.steps.averaging import on_one_frequency
from hpi_teach.indices.steps.estimate import OVERALL, Estimate, Index
from hpi_teach.indices.steps.real_prices import mixed_money
from hpi_teach.indices.steps.smoothing import smooth
from hpi_teach.stats.shared_errors import combined, covariance_between


def relative(index: Index, other: Estimate) -> Index:
    """The ratio. Smoothed indices share errors that have no name, so theirs is found another way.

    The best estimate of it is the ratio of the unsmoothed indices, smoothed. This one errs by
    that one's error, and by its gap from it.
    """
    ratio = _ratio(index, other)
    if np.isfinite(ratio.log_path).sum() < 2:
        raise InputError("The two indices must both have a value in at least two periods.")
    if index._unsmoothed is None and other._unsmoothed is None:
        return ratio
    best = smooth(measured := _ratio(index._unsmoothed or index, other._unsmoothed or other))
    gap = ratio.log_path - best.log_path
    gap -= np.nan_to_num(ratio._base_level()[0] - best._base_level()[0])  # levels mean nothing
    covariance = best.covariance + np.outer(gap, gap)
    return ratio._with_path(ratio.log_path, covariance, notes=measured.notes, _unsmoothed=measured)


def _ratio(index: Index, other: Estimate) -> Index:
    """Var(a - b) = Var(a) + Var(b) - 2 Cov(a, b), where the last comes from what they share."""
    index, other = on_one_frequency(index, other)
    other, notes = other._over(index.periods), mixed_money(index, other)
    path, covariance = index.log_path - other.log_path, index.covariance + other.covariance
    if (shared := covariance_between(index.error_sources, other.error_sources)) is not None:
        covariance = covariance - shared - shared.T
    elif np.nansum(index.covariance) > 0 and np.nansum(other.covariance) > 0:
        notes.append(
            "Their errors are taken as independent. If they share sales, the interval is too "
            "wide: use one method for both."
        )
    same = np.eye(len(path))
    place = "the whole market" if other.market == OVERALL else f"{other.by} {other.market}"
    label = place if other.market != index.market else other.name.replace(",", "")
    return index._with_path(
        path,
        covariance,
        error_sources=combined([(same, index.error_sources), (-same, other.error_sources)]),
        degrees_of_freedom=min(index.degrees_of_freedom, other.degrees_of_freedom),
        adjustments=(*index.adjustments, f"relative to {label}"),
        notes=tuple(notes),
        _filled=(index.filled | other.filled).to_numpy() & np.isfinite(path),
        _tables={},
    )
