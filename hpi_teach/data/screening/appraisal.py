"""A rough hedonic model, made from a sample of the sales and whatever columns they have.

Screening asks it what a home should have fetched. Each column becomes one score, its own best
guess at the log price, and a regression blends the scores.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hpi_teach.data.errors import InputError
from hpi_teach.data.parsing import cells
from hpi_teach.data.parsing.numbers import looks_like_number, parse_numbers

SAMPLE_ROWS = 20_000
_MOST_SCORES = 30


@dataclass(frozen=True)
class Column:
    """A column of the sample: a code for each sale's level, and its numbers if it has any."""

    codes: np.ndarray
    levels: pd.Index
    numbers: np.ndarray | None

    @classmethod
    def of(cls, column: pd.Series) -> "Column":
        if column.dtype == object:  # its cells may be lists, which cannot be compared
            column = cells.as_text(column.map(str, na_action="ignore"))
        codes, levels = pd.factorize(column, use_na_sentinel=False)
        levels = pd.Index(levels, dtype=object if len(levels) < len(column) / 3 else None)
        return cls(codes, levels, _numbers(column, levels))


@dataclass(frozen=True)
class LevelEffects:
    """Each level's mean log price, shrunk toward zero as in a random-effects model."""

    levels: pd.Index
    effects: np.ndarray

    def __call__(self, column: Column) -> np.ndarray:
        found = self.levels.get_indexer(column.levels)
        return np.where(found < 0, 0, self.effects[found])[column.codes]


@dataclass(frozen=True)
class Line:
    """A straight line through a number, or through its logarithm."""

    is_logged: bool
    low: float
    high: float
    mean: float
    slope: float

    def __call__(self, column: Column) -> np.ndarray:
        numbers = np.full(len(column.codes), np.nan) if column.numbers is None else column.numbers
        values = numbers.clip(self.low, self.high)
        return self.slope * np.nan_to_num(
            (np.log(values) if self.is_logged else values) - self.mean
        )


class Sample:
    """Some sales in order of date, cut into spans of time within which the market moves little.

    Attributes
    ----------
    spans : ndarray
        The span of each sale.
    shuffled : ndarray
        The positions of the sales, still in order of date but at random within each day.
    excess : ndarray
        Each log price less the mean of its span, with wild values pulled in.
    scorers, scores : dict
        For each column that tells something of the price, best first, how to score it and its
        scores here.
    """

    def __init__(
        self, table: pd.DataFrame, date: str, price: str, columns: Sequence[str], rows: np.ndarray
    ) -> None:
        """Draw from `rows`, which are positions in the table in order of date."""
        self.rows = spread_evenly(rows)
        table = table.iloc[self.rows]
        self.days = days = table[date].to_numpy("datetime64[D]")
        self.log_prices = log_prices = np.log(table[price].to_numpy())
        self.starts = span_starts(days)
        self.spans = np.searchsorted(self.starts, days, "right") - 1
        self.shuffled = np.lexsort((np.random.default_rng(0).random(len(days)), days))
        self.excess = self.within(clip_wild(self.within(log_prices)))
        self.columns = {name: Column.of(table[name]) for name in columns}
        scorers = {name: _scorer(column, self.excess) for name, column in self.columns.items()}
        scores = {name: fit(self.columns[name]) for name, fit in scorers.items() if fit}
        best = sorted(scores, key=lambda name: -scores[name].var())
        self.scores = {name: scores[name] for name in best}
        self.scorers = {name: fit for name in best if (fit := scorers[name])}

    def __len__(self) -> int:
        return len(self.days)

    def within(self, values: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The values, which belong to these rows, less the mean of their span."""
        spans = self.spans[rows]
        return values - (np.bincount(spans, values) / np.bincount(spans).clip(1))[spans]

    def amounts_with_gaps(self, without: Collection[str]) -> list[str]:
        """Of the three amounts that tell most of the price, those that some sales lack."""
        columns = {name: self.columns[name] for name in self.scores if name not in without}
        amounts = [
            (name, it.numbers)
            for name, it in columns.items()
            if it.numbers is not None and len(it.levels) > 20
        ]
        return [name for name, numbers in amounts[:3] if not (numbers > 0).all()]

    def appraise(self, without: Collection[str], among: np.ndarray | None = None) -> "Appraisal":
        """Blend the best scores, leaving some columns out. Only the rows `among` teach it."""
        rows = slice(None) if among is None else among
        most = min(_MOST_SCORES, len(self.excess[rows]) // 8)
        names = [name for name in self.scores if name not in without][:most]
        target = self.within(self.excess[rows], rows)
        inputs = np.array([self.within(self.scores[name][rows], rows) for name in names])
        inputs = inputs.reshape(len(names), len(target))
        ridge = (target.var() + 1e-12) * np.eye(len(names))  # a prior of about 1 for each weight
        weights = np.linalg.solve(inputs @ inputs.T + ridge, inputs @ target)
        terms = dict(zip(names, weights, strict=True))
        quality = sum((terms[name] * self.scores[name] for name in names), np.zeros(len(self)))
        rest = self.log_prices - quality
        market = pd.Series(rest[rows]).groupby(self.spans[rows]).median()
        levels = np.interp(np.arange(len(self.starts)), market.index, market)
        return Appraisal(self, terms, levels, quality, rest - levels[self.spans])


@dataclass(frozen=True)
class Appraisal:
    """Log price = the market's level in a span + the home's quality + a residual."""

    sample: Sample
    weights: dict[str, float]
    levels: np.ndarray
    quality: np.ndarray
    residuals: np.ndarray

    def quality_of(self, table: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
        """The quality of any rows of the table that the sample came from."""
        total = np.zeros(len(rows))
        for name, weight in self.weights.items():
            total += weight * self.sample.scorers[name](Column.of(table[name].iloc[rows]))
        return total

    def level_on(self, days: np.ndarray) -> np.ndarray:
        return self.levels[(np.searchsorted(self.sample.starts, days, "right") - 1).clip(0)]


def span_starts(days: np.ndarray) -> np.ndarray:
    """The first dates of about half the root of n spans, which share n sorted dates equally."""
    count = max(2, min(int(np.sqrt(len(days)) / 2), 100))
    return np.unique(days[np.arange(count) * len(days) // count])


def spread_evenly(rows: np.ndarray, most: int = SAMPLE_ROWS) -> np.ndarray:
    """At most `most` of the rows, from all along them."""
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]


def clip_wild(values: np.ndarray) -> np.ndarray:
    """Pull in the deviations that are over six times the mean one, and over 1."""
    reach = max(6 * np.abs(values).mean(), 1.0)
    return values.clip(-reach, reach)


def _numbers(column: pd.Series, levels: pd.Index) -> np.ndarray | None:
    if cells.is_text(column):
        first = levels[:20].dropna()
        has_digits = all(any(map(str.isdigit, level)) for level in first)  # the quick test
        if not (has_digits and looks_like_number(cells.tidy(pd.Series(first))).all()):
            return None
        with suppress(InputError):
            column = parse_numbers(column)
    if column.dtype.kind not in "iuf":
        return None
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.abs(values) < 1e30, values, np.nan)


def _scorer(column: Column, excess: np.ndarray) -> LevelEffects | Line | None:
    """Whichever explains more, because numbers may be codes."""
    line = None if column.numbers is None else _line(column.numbers, excess)
    scorers = [fit for fit in (line, _level_effects(column, excess)) if fit]
    if len(scorers) == 2:
        return max(scorers, key=lambda fit: fit(column).var())
    return scorers[0] if scorers else None


def _level_effects(column: Column, excess: np.ndarray) -> LevelEffects | None:
    """One-way analysis of variance. None unless the levels differ beyond chance."""
    counts, size = np.bincount(column.codes), len(excess)
    if not 1 < len(counts) < size / 3:
        return None
    means = np.bincount(column.codes, excess) / counts
    between = counts @ means**2 / (len(counts) - 1)
    within = np.sum((excess - means[column.codes]) ** 2) / (size - len(counts)) + 1e-12
    if between / within < 1 + 3 * np.sqrt(2 / (len(counts) - 1)):
        return None
    variance = (between - within) * (len(counts) - 1) / (size - counts @ counts / size)
    return LevelEffects(column.levels, means * variance / (variance + within / counts))


def _line(numbers: np.ndarray, excess: np.ndarray) -> Line | None:
    """A simple regression. None unless its t statistic is over 2.5."""
    known = np.isfinite(numbers)
    if known.sum() < 8:
        return None
    low, high = np.quantile(numbers[known], [0.005, 0.995])
    values = numbers[known].clip(low, high)
    values = np.log(values) if low > 0 else values
    centred, target = values - values.mean(), excess[known] - excess[known].mean()
    product, square = centred @ target, centred @ centred
    if high == low or len(values) * product**2 <= 2.5**2 * square * (target @ target):
        return None
    return Line(low > 0, low, high, values.mean(), product / square)
