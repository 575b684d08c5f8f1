"""`Homes`: a user's table or file of homes, read as the sales were."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from hpi_teach.data.encoder import Encoded
from hpi_teach.data.errors import InputError
from hpi_teach.data.homes import read_homes
from hpi_teach.data.levels import level_codes
from hpi_teach.indices.steps.stock import known_homes
from hpi_teach.network.preparing.inputs import Inputs

Given: TypeAlias = pd.DataFrame | str | Path


@dataclass(frozen=True)
class Homes:
    """`given` has every row. The other fields have those that are `known`: whose levels all sold.

    `table` has the features, and any date and price, under the names that the sales gave them.
    """

    given: pd.DataFrame
    known: np.ndarray
    table: pd.DataFrame
    encoded: Encoded
    markets: np.ndarray
    notes: list[str]

    @classmethod
    def read(cls, homes: Given, inputs: Inputs, date: bool = False, price: bool = False) -> "Homes":
        given, table, notes = read_homes(homes, inputs.spelling, inputs.encoder, date, price)
        by = inputs.by
        levels = inputs.encoder.levels | ({by: inputs.markets} if by else {})
        known, left_out = known_homes(table, levels)
        table = table[known]
        markets = level_codes(table[by], inputs.markets) if by else np.zeros(len(table), int)
        return cls(given, known, table, inputs.encoder.encode(table), markets, notes + left_out)

    def sold(self, inputs: Inputs) -> pd.Series:
        """The period of each home's date, or NaT."""
        undated = pd.Series(pd.NaT, self.table.index, "datetime64[ns]")
        return self.table.get(inputs.spelling["date"], undated).dt.to_period(inputs.periods.freq)

    def periods(self, inputs: Inputs, today: pd.Period | None = None) -> np.ndarray:
        """The code of each home's period. With a `today`, the next may do, or none for today."""
        span = inputs.periods if today is None else inputs.model_periods
        sold = self.sold(inputs) if today is None else self.sold(inputs).fillna(today)
        if (outside := (codes := span.get_indexer(sold)) < 0).any():
            date = sold[outside].iloc[0]
            fault = f"has no {inputs.spelling['date']!r}" if pd.isna(date) else f"is dated {date}"
            raise InputError(
                f"The network knows the market from {span[0]} to {span[-1]}, and "
                f"row {sold.index[outside][0]} {fault}."
            )
        return codes

    def frame(self, values: np.ndarray | dict, columns: pd.Index | None = None) -> pd.DataFrame:
        """Results for the known homes, under the user's row labels. The others get blanks."""
        frame = pd.DataFrame(values, np.flatnonzero(self.known), columns, copy=False)
        if not self.known.all():
            frame = frame.reindex(range(len(self.known)))
        frame.index, frame.attrs["notes"] = self.given.index, self.notes
        return frame
