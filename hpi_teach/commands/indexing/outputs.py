"""Print the indices, and save them as a table, a plot and a report."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import hpi_teach as hpi
from hpi_teach.data.errors import InputError, listing
from hpi_teach.data.files.tables import files_in
from hpi_teach.data.saving import replacing, require_writable
from hpi_teach.indices.lineup import are_twins
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.frequencies import frequency_of
from hpi_teach.indices.steps.real_prices import mixed_money
from hpi_teach.judging.criteria import gaps_from

_SUFFIXES = {"out": [".csv"], "plot": [".png", ".svg", ".pdf"], "report": [".html", ".htm"]}
_OTHER_INPUTS = {
    "official": "the official index",
    "deflate": "the consumer prices",
    "stock": "the stock",
    "homes": "the homes",
}


def check_paths(args: Namespace, suffixes: Mapping[str, Sequence[str]] = _SUFFIXES) -> None:
    """Refuse an output that could not be saved, or that would replace an input."""
    inputs = dict.fromkeys(files_in(args.files) if args.files else [], "the sales")
    inputs |= {path: what for name, what in _OTHER_INPUTS.items() if (path := vars(args).get(name))}
    for option, path in _paths(args).items():
        for given, what in inputs.items():
            if given.exists() and path.exists() and path.samefile(given):
                raise InputError(f"--{option} would replace {what} in {given}. Rename it.")
        require_writable(path, suffixes[option])
    if args.out and any(args.out.resolve().parent == path.resolve() for path in args.files):
        raise InputError(
            f"--out is among the sales in {args.out.parent}, and would be read with them "
            "next time. Put it elsewhere."
        )


def show(
    args: Namespace, indices: list[PriceIndex], official: PriceIndex | None, backtest: Any
) -> None:
    """Print each index's latest value, and whatever a reader should know about it."""
    print()
    if words := hpi.disagreement(*indices):
        print(words, end="\n\n")
    for place, index in enumerate(indices):
        if twins := [other.name for other in indices[:place] if are_twins(index, other)]:
            print(f"{index.name}: the same as {twins[0]}, by construction.")
            continue
        print(index.headline())
        lines = [*_change(index, args.change or "year"), *_gap(index, official)]
        lines += [*_empty_periods(index), *index.notes, *index.warnings(), *_local_markets(index)]
        for line in lines:
            print(f"  {line}", flush=True)
    if args.compare:
        table = hpi.compare(*indices, official=official)
        print(f"\n{table.marked().T.to_string()}\n{table.note}")
    if backtest:
        print(f"\nBack-test:\n{backtest}")


def save(args: Namespace, indices: list[PriceIndex], **others: Any) -> None:
    """Write the files that the options name. The `others` are arguments of `write_report`."""
    if args.out:
        hpi.write_index(args.out, *indices, change=args.change)
    if args.plot or args.report:
        import matplotlib

        matplotlib.use("agg")  # files need no window
    if args.plot:
        lines = [*indices, others["official"]] if others["official"] else indices
        figure = hpi.plot_indices(*lines).figure.figure
        with replacing(args.plot) as draft:
            figure.savefig(draft, format=args.plot.suffix[1:], dpi=150, bbox_inches="tight")
    if args.report:
        hpi.write_report(args.report, *indices, refit=args.compare, look_up=args.look_up, **others)
    if paths := _paths(args):
        print(f"\nSaved {listing(paths.values())}.")


def _paths(args: Namespace) -> dict[str, Path]:
    return {option: getattr(args, option) for option in _SUFFIXES if vars(args).get(option)}


def _change(index: PriceIndex, periods: int | str) -> list[str]:
    changes = index.change(periods).dropna(subset="change")
    if index.latest not in changes.index:
        return []
    change, lower, upper = changes.loc[index.latest]
    span = f"{periods} {frequency_of(index.periods)}{'s' * (periods != 1)}"
    interval = f" (90% interval {lower:+.1f}% to {upper:+.1f}%)" if lower <= upper else ""
    return [f"Change over {'a year' if periods == 'year' else span}: {change:+.1f}%{interval}."]


def _gap(index: PriceIndex, official: PriceIndex | None) -> list[str]:
    if official is None:
        return []
    shared = gaps_from(index, official).dropna().index
    return [
        f"Gap to {official.source}: {hpi.error_against(index, official):.2f}% (root mean square "
        f"over {len(shared)} {frequency_of(shared)}s, {shared[0]} to {shared[-1]}).",
        *mixed_money(index, official),
    ]


def _empty_periods(index: PriceIndex) -> list[str]:
    gaps = {"No value": index.values.isna(), "Bridged, not measured": index.filled}
    lines = [f"{what}: {listing(index.periods[at])}." for what, at in gaps.items() if at.any()]
    if index.counts.median() == 0:
        lines.append("Most periods have no sale. Choose a longer one with --freq.")
    return lines


def _local_markets(index: PriceIndex) -> list[str]:
    if not index.local:
        return []
    lines = [f"{len(index.local):,} local markets by {index.by!r}."]
    empty = [name for name, part in index.local.items() if part.values.isna().all()]
    late = [
        f"{name} ({part.base})"
        for name, part in index.local.items()
        if part.base != index.base and name not in empty
    ]
    if late:
        lines.append(f"Markets with another base: {listing(late)}.")
    if empty:
        lines.append(f"Markets with no value: {listing(empty)}.")
        lines += [f"{empty[0]}: {note}" for note in index.local[empty[0]].notes]
    return lines
