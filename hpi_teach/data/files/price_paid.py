"""HM Land Registry's Price Paid data for England and Wales: its bulk files and its reports."""

import re
from collections.abc import Sequence

import pandas as pd

from hpi_teach.data.names import find_column, plain_name

BULK = (
    *("Transaction id", "Price", "Date of transfer", "Postcode", "Property type", "New build"),
    *("Duration", "PAON", "SAON", "Street", "Locality", "Town", "District", "County"),
    *("Category", "Record status"),
)
REPORT = (*BULK[:7], "SAON", "PAON", *BULK[9:15], "Linked data URI")
_NOT_STANDARD = "Price Paid category B (not a standard sale)"
_FIRST_FIELDS = r"\{?[\dA-F-]{8,}\}?,\d+,[^,]+,[A-Z\d ]*,[DSTFO],[YN],[FLU]"


def column_names(row: Sequence[object]) -> tuple[str, ...] | None:
    """The names for a row of one of these files, which come without a header."""
    if len(row) != len(BULK) or not re.fullmatch(_FIRST_FIELDS, ",".join(map(str, row[:7]))):
        return None
    return REPORT if str(row[-1]).startswith("http") else BULK


def with_header_apart(data: bytes) -> tuple[bytes, int]:
    """The text, and the lines added to it: a report has its first sale on the header's line."""
    mended = data.replace(b',linked_data_uri"', b',linked_data_uri\n"', 1)
    return mended, len(mended) - len(data)


def superseded_rows(table: pd.DataFrame) -> dict[object, str]:
    """The records that a later one corrects or deletes, in whatever order the files came."""
    if not set(BULK) <= set(table.columns):
        return {}
    ids, is_update = table["Transaction id"].str.strip("{}"), table[BULK[-1]].isin(["C", "D"])
    ids = pd.concat([ids[~is_update], ids[is_update]]).dropna()
    return dict.fromkeys(ids.index[ids.duplicated(keep="last")], "replaced by a later record")


def flagged_rows(table: pd.DataFrame) -> dict[object, str]:
    """The rows that the registry itself keeps apart from standard sales, with the reason."""
    flags = {}
    if {"uniqueid", "pricepaid", "transactioncategory"} <= set(map(plain_name, table)):
        flags[_NOT_STANDARD] = table[find_column(table, "transaction_category")] == "B"
    elif set(BULK[:-1]) <= set(table.columns):
        flags[_NOT_STANDARD] = table["Category"] == "B"
        flags["deleted record"] = table.reindex(columns=BULK[-1:]).iloc[:, 0] == "D"
    return {row: reason for reason, flagged in flags.items() for row in table.index[flagged]}
