"""The options that `index` and `value` share: how to read the sales, and their features."""

import argparse
import csv
from pathlib import Path

_FEATURE_OPTIONS = [
    ("--features", "A,B", "columns that describe a home; their kinds are inferred"),
    ("--numeric", "A,B", "numbers to use as they are, such as an age"),
    ("--log", "A,B", "numbers to take the logarithm of, such as a floor area"),
    ("--ordinal", "A,B", "counts and grades"),
    ("--categorical", "A,B", "labels, such as a postcode"),
    ("--location", "LAT,LON", "a latitude and a longitude"),
]


def add_sales_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", type=path, metavar="FILE", help="CSV, gzip, Excel, Parquet or a folder"
    )
    add = parser.add_argument_group("reading the file").add_argument
    add("--date", metavar="COL[,COL]", type=names, help="the date, or YEAR,MONTH, if in doubt")
    add("--price", metavar="COL", help="the price, if in doubt")
    add("--id", metavar="COL[,COL]", type=names, action="extend", help="what identifies a home")
    add("--sale-id", metavar="COL", help="what identifies a sale; repeats are set aside")
    add("--freq", metavar="PERIOD", default="month", help="week, month (default), quarter or year")
    add("--date-format", metavar="FORMAT", help='such as "%%d/%%m/%%Y", or "excel" for day numbers')
    add("--decimal", metavar="MARK", help='the decimal mark, "." or ","')
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--encoding", metavar="NAME", help="if neither Unicode nor Windows-1252, such as cp1250")
    add("--where", metavar="EXPR", help="keep only some rows: \"town == 'BEDOK' and rooms > 2\"")
    add("--no-screen", action="store_true", help="keep bulk deals, flips and the like")

    add = parser.add_argument_group("features").add_argument
    for option, form, meaning in _FEATURE_OPTIONS:
        add(option, metavar=form, type=names, action="extend", help=meaning)
    add("--without", metavar="A,B", type=names, action="extend", help="choose them, but not these")
    add("--no-features", action="store_true", help="use none")


def names(text: str) -> list[str]:
    """Split at commas. A name that has a comma in it goes in double quotes, as in a CSV file."""
    found = [name.strip() for row in csv.reader(text.splitlines()) for name in row]
    if not any(found):
        raise argparse.ArgumentTypeError("expected at least one name")
    return [name for name in found if name]


def path(text: str) -> Path:
    return Path(text).expanduser()
