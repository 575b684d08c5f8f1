"""Read the other files that the options name, and apply the steps that they ask for."""

from argparse import Namespace
from dataclasses import dataclass

from hpi_teach.data.errors import InputError, listing
from hpi_teach.indices.office.index_files import read_index, saved_methods, table_name
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.frequencies import as_period
from hpi_teach.indices.steps.stock import STOCK


@dataclass(frozen=True)
class OtherFiles:
    """The indices in other files. They are read first, so that a fault in one costs no fit."""

    official: PriceIndex | None
    cpi: PriceIndex | None
    published: dict[str, PriceIndex]


def read_other_files(args: Namespace) -> OtherFiles:
    for option in ("official", "deflate"):
        for part in ("column", "where"):
            if getattr(args, f"{option}_{part}") and not getattr(args, option):
                raise InputError(f"--{option}-{part} needs --{option} FILE.")
    names = saved_methods(args.extend) if args.extend else []
    if args.extend and not names:
        raise InputError(f"--extend needs a table that --out wrote, and {args.extend} is not one.")
    return OtherFiles(
        args.official
        and read_index(args.official, column=args.official_column, where=args.official_where),
        args.deflate
        and read_index(args.deflate, column=args.deflate_column, where=args.deflate_where),
        {name: read_index(args.extend, name) for name in names},
    )


def apply(args: Namespace, indices: list[PriceIndex], others: OtherFiles) -> list[PriceIndex]:
    """Each index after the steps, in the order of a statistical office."""
    indices = [_adjusted(args, index, others.cpi) for index in indices]
    if args.extend:
        return _extended(args, indices, others.published)
    return [index.rebase(args.base) if args.base else index for index in indices]


def _adjusted(args: Namespace, index: PriceIndex, cpi: PriceIndex | None) -> PriceIndex:
    if args.stock and STOCK not in index.adjustments:
        of_sales = "This is for the homes that sold. To weigh it by the stock, add --by."
        index = index.for_stock(args.stock) if index.local else index.noting(of_sales)
    if args.smooth:
        index = index.smooth()
    if args.fill:
        index = index.fill()
    if cpi is not None:
        index = index.deflate(cpi)
    return index.seasonally_adjusted() if args.seasonally_adjust else index


def _extended(
    args: Namespace, indices: list[PriceIndex], published: dict[str, PriceIndex]
) -> list[PriceIndex]:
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
