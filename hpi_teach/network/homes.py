"""`Homes`: a user's table or file of homes, read as the sales were."""

import difflib
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from hpi_teach.data.encoder import Encoded
from hpi_teach.data.errors import InputError, listing
from hpi_teach.data.homes import read_homes
from hpi_teach.data.levels import find_levels, level_codes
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
        known, unseen = np.ones(len(table), bool), []
        for name, levels in (inputs.encoder.levels | {inputs.by: inputs.markets}).items():
            if name is not None:
                found = np.array(find_levels(table[name]))
                is_seen = np.isin(found, levels)
                known &= is_seen[level_codes(table[name], list(found))]
                unseen += [_with_nearest(name, str(it), levels) for it in found[~is_seen][:7]]
        if unseen:
            note = f"{np.sum(~known):,} of {len(known):,} homes are of a kind that never sold"
            if not known.any():
                raise InputError(f"{note}: {listing(unseen)}. Spell their labels as the sales do.")
            table, notes = table[known], [*notes, f"Left out: {note}: {listing(unseen)}."]
        by = inputs.by
        markets = level_codes(table[by], inputs.markets) if by else np.zeros(len(table), int)
        return cls(given, known, table, inputs.encoder.encode(table), markets, notes)

    def sold(self, inputs: Inputs) -> pd.Series:
        """The period of each home's date, or NaT."""
        undated = pd.Series(pd.NaT, self.table.index, "datetime64[ns]")
        return self.table.get(inputs.spelling["date"], undated).dt.to_period(inputs.periods.freq)

    def periods(self, inputs: Inputs, ahead: bool = False) -> np.ndarray:
        """The code of each home's period. With `ahead`, the next may do, or none for the last."""
        span, sold = inputs.model_periods if ahead else inputs.periods, self.sold(inputs)
        sold = sold.fillna(inputs.periods[-1]) if ahead else sold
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


def _with_nearest(name: str, level: str, levels: list[str]) -> str:
    nearest = [it for it in levels if level.casefold() in it.casefold()]
    nearest = nearest or difflib.get_close_matches(level, levels)
    return f"{name!r} is {level!r}" + "".join(f" (the sales have {it!r})" for it in nearest[:1])
