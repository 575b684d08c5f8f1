"""The one model that screening judges by: log price = the market in a span + the home's quality.

It is a ridge regression with Huber's loss, on every column that tells something of the price.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg

from hpi_teach.data.screening.sample import FEW_LEVELS, Column, Sample, Scale
from hpi_teach.stats.design import Design
from hpi_teach.stats.least_squares import HUBER_LIMIT, robust_scale

_MOST_COLUMNS, _MOST_DUMMIES = 30, 500  # these bound the time
_SALES_PER_TERM = 5  # so one deal with a code of its own cannot explain itself
_ROUNDS = 10


class Model:
    """The design: a dummy for each span and each common level, and a line for each number."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        most = min(_MOST_COLUMNS, len(sample) // _SALES_PER_TERM)
        columns = {name: sample.columns[name] for name in sample.telling[:most]}
        self._scales = {
            n: Scale.of(it.numbers) for n, it in columns.items() if it.numbers is not None
        }
        counts = {name: np.bincount(column.codes) for name, column in columns.items()}
        for (
            name
        ) in self._scales:  # of an amount's levels only the blank counts, unless it is a code
            is_code = sample.by_level[name] > 2 * sample.by_line[name]
            if not is_code and len(counts[name]) > FEW_LEVELS:
                counts[name] *= columns[name].levels.isna()
        commonest = np.sort(np.concatenate([[0], *counts.values()]))[-_MOST_DUMMIES:]
        least = max(commonest[0] + 1, _SALES_PER_TERM)
        self._levels = {name: columns[name].levels[counts[name] >= least] for name in columns}
        self.design = self.encode(columns, sample.spans)
        self._gram = self.design.gram()
        owners = [it for name, kept in self._levels.items() for it in ("", *[name] * len(kept))]
        self.owners = np.array([""] * len(sample.starts) + owners + [*self._scales], dtype=object)

    def encode(self, columns: Mapping[str, Column], spans: np.ndarray) -> Design:
        """The design of any sales. Rare levels share a first dummy, which is not fitted."""
        codes, sizes = [spans], [len(self.sample.starts)]
        for name, kept in self._levels.items():
            found = kept.astype(object).get_indexer(columns[name].levels.astype(object))
            codes.append(1 + found[columns[name].codes])
            sizes.append(1 + len(kept))
        numbers = np.zeros((len(spans), len(self._scales)), order="F")
        for position, (name, scale) in enumerate(self._scales.items()):
            if (values := columns[name].numbers) is not None:
                numbers[:, position] = scale(values)
        return Design.from_codes(codes, sizes, numbers)

    def fit(self, without: Collection[str]) -> "Appraisal":
        """Fit all columns but these. Each round pulls the wild prices in toward the last fit."""
        sample, is_span = self.sample, np.arange(len(self.owners)) < len(self.sample.starts)
        used = is_span | np.array([name != "" and name not in without for name in self.owners])
        penalty = np.diag(~is_span[used])  # an effect is expected to be as large as the noise
        factor = linalg.cho_factor(self._gram[np.ix_(used, used)] + penalty)
        medians = pd.Series(sample.log_prices).groupby(sample.spans).transform("median")
        target, coefficients = medians.to_numpy() + sample.excess, np.zeros(len(used))
        for _ in range(_ROUNDS):
            coefficients[used] = linalg.cho_solve(factor, self.design.moments(target)[used])
            residuals = sample.log_prices - self.design.predict(coefficients)
            limit = HUBER_LIMIT * robust_scale(residuals)
            target = sample.log_prices - residuals + residuals.clip(-limit, limit)
        market = coefficients[is_span]
        quality = sample.log_prices - residuals - market[sample.spans]
        return Appraisal(self, coefficients, market, quality, residuals)


@dataclass(frozen=True)
class Appraisal:
    """A fit: the `market` in each span, and the `quality` and residual of each sampled sale."""

    model: Model
    coefficients: np.ndarray
    market: np.ndarray
    quality: np.ndarray
    residuals: np.ndarray

    def effect(self, names: Collection[str]) -> np.ndarray:
        """The part of each quality that is due to these columns."""
        is_theirs = np.array([name in names for name in self.model.owners])
        return self.model.design.predict(self.coefficients * is_theirs)

    def quality_of(
        self, table: pd.DataFrame, rows: np.ndarray, without: Collection[str] = ()
    ) -> np.ndarray:
        """The quality of any rows of the table that the sample came from."""
        names = self.model.sample.telling[:_MOST_COLUMNS]
        columns = {name: Column.of(table[name].iloc[rows]) for name in names}
        design = self.model.encode(columns, np.zeros(len(rows), int))
        counts = [name not in ("", *without) for name in self.model.owners]
        return design.predict(self.coefficients * counts)
