"""`Inputs`: from a table of homes to the arrays that the Keras model takes."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hpi_teach.data.encoder import Encoded, Encoder
from hpi_teach.data.errors import InputError
from hpi_teach.data.levels import level_codes
from hpi_teach.data.parsing.dates import parse_dates
from hpi_teach.data.sales import require_columns
from hpi_teach.network.preparing.comparables import Comparables
from hpi_teach.network.preparing.shapes import Shapes
from hpi_teach.stats.design import Design

Arrays = dict[str, np.ndarray]
BLOCK = 16_384  # sales that are worked on at once


def blocks(count: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, count, BLOCK)]


@dataclass(frozen=True)
class Inputs:
    """The model's inputs.

    ``period`` and ``market`` are codes, and ``market_period`` is one code for the pair.
    ``numbers`` come from `Shapes`. ``levels`` has a code for each categorical feature, counted on
    from the feature before it. Keras has no empty inputs, so either may be one column of zeros.
    The hidden layers see the first `seen` of the numbers. ``comparables`` is what the sales of
    homes just like this one add to its quality. It is zero during training.
    """

    encoder: Encoder
    shapes: Shapes
    date: str
    periods: pd.PeriodIndex
    by: str | None
    markets: list[str]
    seen: int
    comparables: Comparables = field(default_factory=Comparables)

    @property
    def level_counts(self) -> list[int]:
        return [len(levels) for levels in self.encoder.levels.values()] or [1]

    @property
    def number_kinds(self) -> np.ndarray:
        return self.shapes.kinds if self.shapes.limits else np.array(["number"])

    @property
    def kinds(self) -> np.ndarray:
        """The kind of each column of `design`. Each categorical feature is a kind of its own."""
        names = [f"level {position}" for position in range(len(self.level_counts))]
        return np.concatenate([np.repeat(names, self.level_counts), self.number_kinds])

    @property
    def model_periods(self) -> pd.PeriodIndex:
        """The periods that the model has weights for: those of the sales, and the next one."""
        return pd.period_range(self.periods[0], periods=self.period_count)

    @property
    def period_count(self) -> int:
        return len(self.periods) + 1

    @property
    def market_count(self) -> int:
        return len(self.markets) or 1

    def design(self, encoded: Encoded) -> Design:
        """The homes as the columns of a regression: a dummy for each level, then the numbers."""
        zeros = np.zeros((len(encoded.numbers), 1), np.float32)
        codes = [*encoded.codes.values()] or [zeros[:, 0]]
        numbers = self.shapes.numbers(encoded.numbers) if self.shapes.limits else zeros
        return Design.from_codes(codes, self.level_counts, numbers)

    def arrays(self, periods: np.ndarray, markets: np.ndarray, homes: Design) -> Arrays:
        """The model's inputs for homes that sold in these periods and markets."""
        levels = homes.codes.astype(np.int32)
        home = {"market": _as_codes(markets), "numbers": homes.numbers, "levels": levels}
        effects = self.comparables.effects[self.comparables.cells(homes), None]
        return self.clock(periods, markets) | home | {"comparables": effects.astype(np.float32)}

    def clock(self, periods: np.ndarray, markets: np.ndarray) -> Arrays:
        """The inputs that tell the time."""
        pairs = {"market_period": _as_codes(markets * self.period_count + periods)}
        return {"period": _as_codes(periods)} | (pairs if self.markets else {})

    def read(self, homes: pd.DataFrame) -> tuple[np.ndarray, Encoded]:
        """Check a table with the features. Returns each home's market, and the encoded homes."""
        require_homes(homes)
        encoded = self.encoder.encode(homes)
        markets = (
            level_codes(homes[self.by], self.markets) if self.by else np.zeros(len(homes), int)
        )
        return markets, encoded

    def read_dates(
        self, homes: pd.DataFrame, ahead: bool = False, undated: int | None = None
    ) -> np.ndarray:
        """Each home's period, which with `ahead` may be the one after the last of the sales.

        If the table has no column of dates, it is `undated` or else an error.
        """
        require_homes(homes)
        if undated is not None and self.date not in homes:
            return np.full(len(homes), undated)
        require_columns(homes, [self.date])
        known = self.model_periods if ahead else self.periods
        sold = parse_dates(homes[self.date], None).dt.to_period(known.freq)
        periods = known.get_indexer(sold)
        if (periods < 0).any():
            raise InputError(
                f"The network knows the market from {known[0]} to {known[-1]}, and "
                f"row {homes.index[periods < 0][0]} is dated {sold[periods < 0].iloc[0]}."
            )
        return periods

    def describe(self, homes: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The date and the features for SHAP's plots: as values to colour by, and as labels."""
        sold, columns = parse_dates(homes[self.date], None), []
        for name in self.encoder.features.columns:
            is_number = homes[name].dtype.kind in "iufb" and name not in self.encoder.levels
            columns.append(homes[name].astype(float if is_number else object))
        years = sold.dt.year + (sold.dt.day_of_year - 1) / 366
        periods = sold.dt.to_period(self.periods.freq).astype(str)
        return np.array([years, *columns], object).T, np.array([periods, *columns], object).T

    def by_column(self, shares: Arrays) -> pd.DataFrame:
        """Add up values that are shaped like the inputs into one for each original column."""
        owners, numbers = self.shapes.owners(), shares["numbers"]
        names = [*(self.encoder.levels or [""]), *self.encoder.number_owners]
        crossed = [names[column] for column in self.comparables.columns]
        parts = [
            (shares["period"] + shares.get("market_period", 0), [self.date]),
            (shares["market"], [self.by] if self.by else []),
            (numbers[:, : len(owners)] @ owners, self.encoder.number_owners),
            (shares["levels"], list(self.encoder.levels)),
            (shares["comparables"] / max(len(crossed), 1) * np.ones(len(crossed)), crossed),
        ]
        table = pd.DataFrame(0.0, range(len(numbers)), [self.date, *self.encoder.features.columns])
        for columns, labels in parts:
            for name, values in zip(labels, columns.T, strict=False):
                table[name] += values
        return table


def require_homes(homes: pd.DataFrame) -> None:
    if not isinstance(homes, pd.DataFrame) or homes.empty:
        raise InputError("Expected a DataFrame of one or more homes, such as table.iloc[[0]].")


def _as_codes(codes: np.ndarray) -> np.ndarray:
    return codes.astype(np.int32)[:, None]
