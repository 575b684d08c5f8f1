"""Every home's value, for a reader of the report to look up offline."""

import base64
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hpi_teach.data.errors import InputError, option
from hpi_teach.data.sales import Sales
from hpi_teach.views.look_up import last_sales

SCRIPT = (Path(__file__).parent / "templates" / "look_up.js").read_text("utf-8")


@dataclass(frozen=True)
class Directory:
    """For each home: its name, the date and price of its last sale, its value and 90% range."""

    rows: list[list]
    period: Any
    script: str = SCRIPT

    @classmethod
    def of(cls, network: Any, sales: Sales) -> "Directory":
        homes, names = last_sales(sales)
        if not names.str.len().any():
            raise InputError(
                f"To look a home up, give its address or id: {option('property_id', 'id')}."
            )
        valuation = network.revalue(homes)
        table = valuation.table[["value", "lower", "upper"]].round()
        table.insert(0, "paid", homes[sales.price].array)
        table.insert(0, "sold", homes[sales.date].dt.strftime("%Y-%m-%d").array)
        table.insert(0, "name", names.array)
        return cls(table.dropna().to_numpy(object).tolist()[::-1], valuation.period)

    @property
    def digest(self) -> str:
        """The page lets this one script run, and no other."""
        return base64.b64encode(hashlib.sha256(self.script.encode()).digest()).decode()
