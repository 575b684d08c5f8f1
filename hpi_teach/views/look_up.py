"""Find a home among the sales by its id or address."""

import pandas as pd

from hpi_teach.data.errors import InputError, listing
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
