"""Features that together give the date, such as a building and the years left on its lease.

A blend of features that never varies within a period cannot be told from the periods at all.
For the near cases, the test regresses the date on the features. Where R² is near 1, the market's
trend is measured from whatever rounding is left over: its variance inflation factor is
1 / (1 - R²), and any small fault in the model is inflated with it.
"""

from collections.abc import Collection
from functools import lru_cache, partial

import numpy as np
from scipy import linalg

from hpi_teach.data.encoder import Encoded, Encoder
from hpi_teach.data.sales import Sales
from hpi_teach.data.screening.sample import ENOUGH, HARDLY
from hpi_teach.stats.design import Design
from hpi_teach.stats.least_squares import EXACT, independent_columns

_ALONE = 0.95  # an R² that gives the date, however it comes about
_TOGETHER, _SYNERGY = 0.6, 0.25  # or an R² this high, and this far above the sum of its parts
_SLIGHT = 0.1  # a part of that R², or of the periods
_CHANCE = 2  # so few sales can be a period's all, and alone of their kind, by chance


def period_design(sales: Sales, encoder: Encoder, encoded: Encoded) -> Design:
    """A dummy for every period and every level, and then the numbers."""
    sizes = [len(sales.periods), *map(len, encoder.levels.values())]
    return Design.from_codes([sales.period_codes, *encoded.codes.values()], sizes, encoded.numbers)


class Correlations:
    """How the feature columns of a `period_design` go with each other and with the periods.

    Reference levels and constants are left out. `periods` are those that have sales. Each method
    takes the names of the features to consider.
    """

    def __init__(self, sales: Sales, encoder: Encoder, gram: np.ndarray) -> None:
        size, self.periods = len(sales.periods), np.flatnonzero(sales.counts)
        starts = np.cumsum([size, *map(len, encoder.levels.values())])
        totals, squares = gram[:size].sum(axis=0), np.diag(gram)
        variation = squares - totals**2 / len(sales)
        varies = np.flatnonzero(variation > EXACT * squares + 1e-18)
        self._columns = columns = np.setdiff1d(varies[varies >= size], starts[:-1])
        names = [name for name, levels in encoder.levels.items() for _ in levels]
        self._owners = np.array(names + encoder.number_owners, dtype=object)[columns - size]
        self._is_number, self._counts = columns >= starts[-1], squares[self.periods]
        self.freedom = len(sales) - len(self.periods)

        scale, centres = variation[columns] ** -0.5, totals[columns] / len(sales)
        self._matrix = gram[np.ix_(columns, columns)] - np.outer(totals[columns], centres)
        self._matrix *= np.outer(scale, scale)
        self._means = (
            gram[np.ix_(self.periods, columns)] / self._counts[:, None] - centres
        ) * scale
        date = self.periods - np.average(self.periods, weights=self._counts)
        self._with_date = (self._counts * date) @ self._means / np.sqrt(self._counts @ date**2)
        self._factor = lru_cache(1)(partial(_factor, self._matrix, self._owners))

    def rank(self, names: Collection[str]) -> int:
        """How many coefficients the features need."""
        return len(self._factor(*names)[0])

    def identify(self, names: Collection[str]) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Compare how the features vary over all sales with how they vary within a period.

        Returns the columns of the design that add something to the periods, a mask of the periods
        whose level cannot be known all the same, and the features that must go.
        """
        kept = np.sort(self._factor(*names)[0])
        clear = kept[np.sort(independent_columns(self._within(kept))[0])]
        confounded, suspects = np.zeros(len(self.periods), bool), clear[self._is_number[clear]]
        if ENOUGH * len(suspects) > self.freedom:  # by chance, some blend of them hardly varies
            suspects = suspects[:0]
        if fixed := len(kept) - len(clear):
            blends = linalg.eigh(self._within(kept), subset_by_index=[0, fixed - 1])[1]
            paths = self._means[:, kept] @ blends
            apart = np.abs(paths - np.median(paths, axis=0))
            confounded = (apart >= HARDLY**2 * apart.max(axis=0)).any(axis=1)
            if confounded.mean() > _SLIGHT or self._counts[confounded].max() > _CHANCE:
                suspects = kept
        return self._columns[clear], confounded, self._most_fixed(suspects) if len(suspects) else []

    def clocks(self, names: Collection[str]) -> list[str]:
        """If the features nearly give the date, those whose going would end that.

        A mix of homes that drifts also tells of the date, but there each feature tells its part.
        Clocks tell far more together than apart.
        """
        together, coefficients = self._fit_date(names)
        if together < _TOGETHER:
            return []
        shares = {name: coefficients * (self._owners == name) for name in names}
        parts = {name: own @ self._matrix @ own for name, own in shares.items()}
        large = [name for name in names if parts[name] >= min(_SLIGHT, max(parts.values()))]
        rest = {name: self._fit_date([n for n in names if n != name])[0] for name in large}
        apart = min(rest[name] + self._fit_date([name])[0] for name in large)
        enough = max(min(rest.values()) + _SLIGHT, 1 / 2)
        return [n for n in large if rest[n] < enough and together > min(_ALONE, apart + _SYNERGY)]

    def _within(self, columns: np.ndarray) -> np.ndarray:
        means = self._means[:, columns]
        return self._matrix[np.ix_(columns, columns)] - means.T @ (means * self._counts[:, None])

    def _most_fixed(self, columns: np.ndarray) -> list[str]:
        """The features in the blend that varies least within periods, if it hardly does."""
        overall = self._matrix[np.ix_(columns, columns)]
        share, blend = linalg.eigh(self._within(columns), overall, subset_by_index=[0, 0])
        names = self._owners[columns][np.abs(blend[:, 0]) > HARDLY * np.abs(blend).max()]
        return list(dict.fromkeys(names)) if share[0] < HARDLY else []

    def _fit_date(self, names: Collection[str]) -> tuple[float, np.ndarray]:
        """The adjusted R² and the coefficients of a regression of the date on the features."""
        (kept, root), coefficients = self._factor(*names), np.zeros(len(self._columns))
        if not 0 < len(kept) < (count := self._counts.sum() - 1) - ENOUGH:
            return 0.0, coefficients
        coefficients[kept] = linalg.cho_solve(
            (root, False), self._with_date[kept], check_finite=False
        )
        return 1 - (1 - self._with_date @ coefficients) * count / (count - len(kept)), coefficients


def _factor(matrix: np.ndarray, owners: np.ndarray, *names: str) -> tuple[np.ndarray, np.ndarray]:
    """A largest set of these features' columns of which none is a blend of others, and its root."""
    own = np.flatnonzero([owner in names for owner in owners])
    kept, root = independent_columns(matrix[np.ix_(own, own)])
    return own[kept], root
