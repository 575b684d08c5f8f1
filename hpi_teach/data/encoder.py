"""`Encoder`: turn the columns that describe a home into numbers, for every method alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hpi_teach.data import limits
from hpi_teach.data.choosing.kinds import are_years, infer_features
from hpi_teach.data.choosing.objections import objections
from hpi_teach.data.features import Features
from hpi_teach.data.levels import BLANK, find_levels, level_codes
from hpi_teach.data.names import find_column
from hpi_teach.data.parsing.numbers import parse_numbers
from hpi_teach.data.sales import Sales, require_sales


@dataclass(frozen=True)
class Encoded:
    """Homes as a matrix of centred numbers, and one array of level codes for each category."""

    numbers: np.ndarray
    codes: dict[str, np.ndarray]

    def rows(self, which: np.ndarray | slice) -> "Encoded":
        return Encoded(self.numbers[which], {name: c[which] for name, c in self.codes.items()})

    def standard_order(self, sales: Sales) -> np.ndarray:
        """Positions sorted by period, price and features, however the rows were shuffled."""
        blend = np.zeros(len(sales))
        for position, column in enumerate([*self.numbers.T, *self.codes.values()]):
            blend += np.sqrt(position + 2) * column
        return np.lexsort((blend.round(6), sales.log_prices, sales.period_codes))


@dataclass(frozen=True)
class Encoder:
    """What the training sales taught about each feature (lesson 2).

    A missing number becomes the mean, and a 0/1 column marks the gap, so no sale is lost.

    Attributes
    ----------
    means : dict
        The mean of each feature that is a number, after any logarithm.
    gaps : list of str
        Those of them that had missing values.
    levels : dict
        The levels of each categorical feature. The first is the reference level.
    orders : dict
        The levels, lowest first, of each ordinal feature that is an ordered category.
    years : list of str
        The numbers that are years. With screened sales, a year such as 0 or 206 is a blank.
    """

    features: Features
    means: dict[str, float]
    gaps: list[str]
    levels: dict[str, list[str]]
    orders: dict[str, list[str]]
    years: list[str] = field(default_factory=list)

    @classmethod
    def learn(cls, sales: Sales, features: Features | Sequence[str] | None) -> "Encoder":
        """Look at the features of the sales. Kinds are inferred for a plain list of columns."""
        require_sales(sales)
        features = infer_features(sales.table, features)
        objections(sales, named=features.columns)
        levels = {name: find_levels(sales.table[name]) for name in features.categorical}
        if levels:
            largest = max(levels, key=lambda name: len(levels[name]))
            remedy = f"{largest!r} has the most. Use a coarser grouping, or a location."
            count = sum(map(len, levels.values()))
            limits.require_at_most(count, limits.MAX_LEVELS, "category levels", remedy)
        orders = {
            name: [str(level) for level in column.cat.categories]
            for name in features.ordinal
            if getattr((column := sales.table[name]).dtype, "ordered", False)
        }
        years = [name for name in features.numeric if sales.screen and are_years(sales.table[name])]
        encoder = cls(features, {}, [], levels, orders, years)
        for name in (name for name in features.columns if name not in levels):
            values = encoder._values(sales.table[name])
            known = np.isfinite(values)
            encoder.means[name] = float(values[known].mean()) if known.any() else 0.0
            if not known.all():
                encoder.gaps.append(name)
        return encoder

    @property
    def number_owners(self) -> list[str]:
        """For each column of `Encoded.numbers`, the feature that it comes from."""
        return [*self.means, *self.gaps]

    @property
    def number_names(self) -> list[str]:
        """A label for each column of `Encoded.numbers`."""
        names = [f"log({name})" if name in self.features.log else name for name in self.means]
        return names + [f"{name} is missing" for name in self.gaps]

    def encode(self, homes: pd.DataFrame) -> Encoded:
        """Encode any table that has the feature columns."""
        named = {it: homes[find_column(homes, it)].rename(it) for it in self.features.columns}
        numbers = np.empty((len(homes), len(self.number_owners)), order="F")
        for position, (name, mean) in enumerate(self.means.items()):
            values = self._values(named[name])
            known = np.isfinite(values)
            numbers[:, position] = np.where(known, values - mean, 0)
            if name in self.gaps:
                numbers[:, len(self.means) + self.gaps.index(name)] = ~known
        codes = {name: level_codes(named[name], levels) for name, levels in self.levels.items()}
        return Encoded(numbers, codes)

    def traits(self, homes: Encoded) -> list[np.ndarray]:
        """A column for each feature, in which alike homes agree. A blank agrees with nothing."""
        found = dict(zip(self.means, homes.numbers.T, strict=False)) | homes.codes
        blanks = dict(zip(self.gaps, homes.numbers.T[len(self.means) :] > 0, strict=True))
        for name, levels in self.levels.items():
            blanks[name] = (np.array(levels) == BLANK)[homes.codes[name]]
        unique = -1e15 - np.arange(len(homes.numbers))
        return [np.where(blanks.get(name, False), unique, it) for name, it in found.items()]

    def _values(self, column: pd.Series) -> np.ndarray:
        if column.name in self.orders:
            known = column.notna().to_numpy()
            ranks = np.full(len(column), np.nan)
            ranks[known] = level_codes(column[known].astype(str), self.orders[column.name])
            return ranks
        values = _as_numbers(column)
        if column.name in self.features.log:
            return np.log(np.where(values > 0, values, np.nan))
        if column.name in self.years:
            return np.where((values > 999) & (values < 2200), values, np.nan)
        return values


def _as_numbers(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "iufb":
        return column.to_numpy(dtype=float, na_value=np.nan)
    return parse_numbers(column.astype(object).infer_objects()).to_numpy(dtype=float)
