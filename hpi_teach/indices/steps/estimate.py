"""`Estimate`: a path of log prices with its covariance, read as values with intervals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from scipy import special

from hpi_teach.data.errors import InputError, listing, require_whole
from hpi_teach.data.features import Features
from hpi_teach.data.sales import Sales
from hpi_teach.indices.steps.frequencies import (
    When,
    as_period,
    in_base,
    mean_level,
    middles,
    one_year,
    propagate,
)
from hpi_teach.stats.shared_errors import Sources, combined

OVERALL = "all"
BIAS = "bias"


class Published(NamedTuple):
    """Figures that must not change. The values of such an index are exp(log_path) as it stands."""

    bounds: np.ndarray
    changes: Callable[[int], pd.DataFrame | None]  # for a number of periods apart
    lag: int | None  # the number for which its file has a column of changes


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """The index of one market. `PriceIndex` describes the fields, and adds the steps as methods."""

    method: str
    _counts: pd.Series
    log_path: np.ndarray
    covariance: np.ndarray
    degrees_of_freedom: float = np.inf
    base: Any = None
    smoothed: bool = False
    market: str = OVERALL
    by: str | None = None
    notes: tuple[str, ...] = ()
    features: Features | None = None
    sales: Sales | None = None
    source: str | None = None
    variant: str | None = None
    adjustments: tuple[str, ...] = ()
    _filled: np.ndarray | None = None
    _published: Published | None = None
    # The parts of `covariance` that another index may share. One is the method's estimated `BIAS`.
    error_sources: Sources = field(default_factory=dict)
    _unsmoothed: "Estimate | None" = None  # what `smooth` was given, after the same later steps
    _tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if (blank := np.isnan(self.log_path)).any():  # a period without a value has no interval
            covariance = np.where(blank | blank[:, None], np.nan, self.covariance)
            object.__setattr__(self, "covariance", covariance)
        self.log_path.flags.writeable = self.covariance.flags.writeable = False
        if self.sales is not None:
            object.__setattr__(self, "source", self.sales.source)
        if self._published is None and not self.can_be_base(self.base):
            object.__setattr__(self, "base", self.periods[self.measured.argmax()])

    @property
    def name(self) -> str:
        parts = [self.method, self.variant, self.smoothed and "smoothed", *self.adjustments]
        return ", ".join(part for part in parts if part)

    @property
    def periods(self) -> pd.PeriodIndex:
        return self._counts.index

    @property
    def counts(self) -> pd.Series:
        return self._counts.rename("sales")

    @property
    def values(self) -> pd.Series:
        """The index itself."""
        if self._published is not None:
            return pd.Series(np.exp(self.log_path).round(12), self.periods, name="index")
        return pd.Series(
            100 * np.exp(self.log_path - self._base_level()[0]), self.periods, name="index"
        )

    @property
    def lower(self) -> pd.Series:
        """The low end of the 90% interval for the ratio to the base period."""
        return pd.Series(self._bounds()[0], self.periods, name="lower", copy=True)

    @property
    def upper(self) -> pd.Series:
        """The high end of that interval."""
        return pd.Series(self._bounds()[1], self.periods, name="upper", copy=True)

    @property
    def filled(self) -> pd.Series:
        """True where a value was bridged from other periods, not measured."""
        flags = False if self._filled is None else self._filled
        return pd.Series(flags, self.periods, name="filled", copy=True)

    @property
    def measured(self) -> np.ndarray:
        """True where there is a value that was not bridged."""
        return np.isfinite(self.log_path) & ~self.filled.to_numpy()

    def to_series(self) -> pd.Series:
        """The values, named after the method."""
        return self.values.rename(self.name)

    def to_frame(self) -> pd.DataFrame:
        """One row for each period: index, lower, upper, sales and filled."""
        return pd.concat([self.values, self.lower, self.upper, self.counts, self.filled], axis=1)

    def change(self, periods: int | str = 1) -> pd.DataFrame:
        """The percent change from so many `periods`, or a ``"year"``, before, with its interval."""
        lag = one_year(self.periods) if periods == "year" else periods
        require_whole(lag, 'periods, unless it is "year",', at_least=1)
        end, covariance = np.arange(int(lag), len(self.periods)), self.covariance
        start = end - int(lag)
        step = self.log_path[end] - self.log_path[start]
        variances = covariance[end, end] + covariance[start, start] - 2 * covariance[start, end]
        table = pd.DataFrame(self._in_percent(step, variances), self.periods[end])
        table = table.reindex(self.periods)
        published = self._published and self._published.changes(int(lag))
        return table if published is None else published.reindex_like(table).fillna(table)

    def change_between(
        self, start: When, end: When, versus: tuple[When, When] | None = None, yearly: bool = False
    ) -> pd.Series:
        """The percent ``change`` between two periods, with its interval ``lower`` to ``upper``.

        A longer period, such as ``"2015"``, stands for its average. `versus` is the start and end
        of another span: the result is then how much more this span grew than that one. With
        `yearly`, each span's growth is a rate a year, so that their lengths need not be equal.
        """
        step, gradient = 0.0, np.zeros(len(self.periods))
        for sign, span in zip([1, -1], [(start, end), *filter(None, [versus])], strict=False):
            ends = [self._valued_period(when) for when in span]
            first, last = (middles(period) for period in ends)
            if yearly and first == last:
                raise InputError(f"There is no yearly rate from {ends[0]} to {ends[1]}.")
            factor = sign / ((last - first) / pd.Timedelta(days=365.25) if yearly else 1)
            for weight, period in zip([-factor, factor], ends, strict=True):
                level, slopes = mean_level(self.log_path, in_base(self.periods, period))
                step, gradient = step + weight * level, gradient + weight * slopes
        variance = propagate(gradient[None], self.covariance)[0, 0]
        return pd.Series(self._in_percent(step, variance))

    def _in_percent(self, step: Any, variance: Any) -> dict[str, Any]:
        margin = self._margin(variance)
        logs = {"change": step, "lower": step - margin, "upper": step + margin}
        return {name: 100 * np.expm1(log) for name, log in logs.items()}

    def _covered_period(self, when: When) -> pd.Period:
        period = as_period(when, self.periods)
        if not (middles(self.periods).to_period(period.freq) == period).any():
            span = f"{self.periods[0]} to {self.periods[-1]}"
            raise InputError(f"The index has no period {period}. It runs from {span}.")
        return period

    def _valued_period(self, when: When) -> pd.Period:
        if self.can_be_base(period := self._covered_period(when)):
            return period
        if not (inside := in_base(self.periods, period)).any():
            span = f"{self.periods[0]} to {self.periods[-1]}"
            raise InputError(f"The index does not cover the whole of {period}, only {span}.")
        if (valued := self.values.dropna().index).empty:
            raise InputError(" ".join(["The index has no value in any period.", *self.notes]))
        before = middles(valued) < period.start_time
        nearest = listing([*valued[before][-1:], *valued[~before][:1]])
        why = ", which has no sales" if self.counts[inside].sum() == 0 < self.counts.sum() else ""
        raise InputError(
            f"The index has no value in {period}{why}. The nearest with a value: {nearest}. "
            "fill() bridges the gaps between values."
        )

    def noting(self, note: str) -> Self:
        """The same index with one more note."""
        return replace(self, notes=(*self.notes, note))

    def _with_path(self, log_path: np.ndarray, covariance: np.ndarray, **fields: Any) -> Self:
        """The same index on another path. Published bounds and errors belong to the old one."""
        fields = {"_published": None, "error_sources": {}, "_unsmoothed": None} | fields
        return replace(self, log_path=log_path, covariance=covariance, **fields)

    def _mapped(self, log_path: np.ndarray, gradients: np.ndarray, **fields: Any) -> Self:
        """The delta method: a path that is a function of this one, with the errors that follow."""
        covariance = propagate(gradients, self.covariance)
        sources = combined([(gradients, self.error_sources)])
        return self._with_path(log_path, covariance, error_sources=sources, **fields)

    def _over(self, periods: pd.PeriodIndex) -> Self:
        """The same index over more or fewer periods."""
        return self._mapped(
            pd.Series(self.log_path, self.periods).reindex(periods).to_numpy(),
            (periods.asi8[:, None] == self.periods.asi8).astype(float),
            _counts=self._counts.reindex(periods, fill_value=0),
            _filled=self.filled.reindex(periods, fill_value=False).to_numpy(),
        )

    def can_be_base(self, base: object) -> bool:
        """Whether it has a value in that period, or spans the whole of that longer one."""
        return isinstance(base, pd.Period) and bool(
            np.isfinite(self.log_path[in_base(self.periods, base)]).any()
        )

    def _base_level(self) -> tuple[float, np.ndarray]:
        return mean_level(self.log_path, in_base(self.periods, self.base))

    def _bounds(self) -> np.ndarray:
        """Var(x - w'x) = Var(x) - 2 Cov(x, w'x) + Var(w'x), where w weighs the base's periods."""
        if self._published is not None:
            return self._published.bounds
        weights = self._base_level()[1]
        used = weights > 0
        with_base = self.covariance[:, used] @ weights[used]
        variances = np.diag(self.covariance) - 2 * with_base + with_base[used] @ weights[used]
        margin = np.where(weights == 1, 0, self._margin(variances))
        return self.values.to_numpy() * np.exp([-margin, margin])

    def _margin(self, variances: np.ndarray) -> np.ndarray:
        return special.stdtrit(self.degrees_of_freedom, 0.95) * np.sqrt(np.maximum(variances, 0))


Index = TypeVar("Index", bound=Estimate)  # a step returns the kind of index that it was given
