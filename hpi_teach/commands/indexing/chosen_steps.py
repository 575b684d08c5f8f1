"""Read the other files that the options name, and apply the steps that they ask for."""

from argparse import Namespace
from pathlib import Path

from hpi_teach.data.errors import InputError, listing
from hpi_teach.indices.office.index_files import read_index, saved_methods, table_name
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.frequencies import as_period
from hpi_teach.indices.steps.stock import STOCK


def read_other(args: Namespace, option: str) -> PriceIndex | None:
    """The series in ``--official`` or ``--deflate``."""
    path, column, where = (getattr(args, option + part) for part in ("", "_column", "_where"))
    if (column or where) and not path:
        raise InputError(f"--{option}-{'column' if column else 'where'} needs --{option} FILE.")
    return path and read_index(path, column=column, where=where)


def read_published(path: Path) -> dict[str, PriceIndex]:
    """The indices in ``--extend``, by name."""
    if not (names := saved_methods(path)):
        raise InputError(f"--extend needs a table that --out wrote, and {path} is not one.")
    return {name: read_index(path, name) for name in names}


def adjusted(args: Namespace, index: PriceIndex, cpi: PriceIndex | None) -> PriceIndex:
    """The index after the steps, in the order of a statistical office."""
    if args.stock and STOCK not in index.adjustments:
        of_sales = "This is for the homes that sold. To weigh it by the stock, add --by."
        index = index.for_stock(args.stock) if index.local else index.noting(of_sales)
    if args.smooth:
        index = index.smooth()
    if args.fill:
        index = index.fill()
    if cpi is not None:
        index = index.deflate(cpi)
    if args.seasonally_adjust:
        index = index.seasonally_adjusted()
    return index.rebase(args.base) if args.base and not args.extend else index


def extended(
    args: Namespace, indices: list[PriceIndex], published: dict[str, PriceIndex]
) -> list[PriceIndex]:
    """The published indices, with the periods that the new ones add."""
    newer = {table_name(index): index for index in indices}
    if newer.keys() != published.keys():
        raise InputError(
            f"{args.extend} holds {listing(map(repr, published))}, but these options give "
            f"{listing(map(repr, newer))}. Use the options with which it was written."
        )
    for old in published.values():
        if args.base and as_period(args.base, old.periods) != old.base:
            raise InputError(f"{args.extend} has {old.base} = 100, and --base would change that.")
    return [published[name].extend(index) for name, index in newer.items()]
