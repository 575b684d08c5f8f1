"""Find a home among the sales by its id or address, or list them all for a report's readers."""

from typing import Any

import pandas as pd

from hpi_teach.data.errors import InputError, listing, option
from hpi_teach.data.parsing import cells
from hpi_teach.data.sales import Sales


def last_sales(sales: Sales) -> tuple[pd.DataFrame, pd.Series]:
    """Each home's last sale, oldest first, and its name: its id, or without one its text."""
    table = sales.table
    names = list(sales.property_id) or [name for name in table if cells.is_text(table[name])]
    words = [cells.as_text(table[name]).fillna("") for name in names]
    text = words[0].str.cat(words[1:], " ") if words else pd.Series("", table.index)
    rows = pd.DataFrame({"text": text.array, "date": table[sales.date].array})
    rows["home"] = sales.home_codes if sales.property_id else -1
    rows = rows.sort_values("date", kind="stable")
    rows = rows[(rows["home"] < 0) | ~rows["home"].duplicated(keep="last")]
    return table.iloc[rows.index], cells.tidy(rows["text"])


def look_up(sales: Sales, text: str) -> pd.DataFrame:
    """The last sale of the one home whose name has every word of `text`, or with none of any."""
    homes, names = last_sales(sales)
    words = text.lower().replace(",", " ").split()
    plain = " " + names.str.lower().str.replace(",", " ") + " "
    found = pd.Series(True, names.index)
    for word in words:
        found &= plain.str.contains(f" {word} ", regex=False)
    if (exact := found & (plain.str.split().str.len() == len(words))).any():
        found = exact
    if not found.any():
        raise InputError(f"No home that sold has {text!r} in its id or address.")
    if words and len(several := names[found].unique()) > 1:
        raise InputError(f"{len(several):,} homes match: {listing(several, 5)}. Add a word.")
    return homes[found.to_numpy()].tail(1)


def directory(network: Any, sales: Sales) -> tuple[list[list], pd.Period]:
    """Each home's name, last sale and price, value and 90% range; and the period of the values."""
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
    return table.dropna().to_numpy(object).tolist()[::-1], valuation.period
