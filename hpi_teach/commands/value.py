"""Say what homes are worth, from files of sales.

The network is fitted to the sales, and values each home in --homes. Where that file has the date
and the price of a purchase, they count too. Features are chosen among the columns that both have.
"""

import argparse
import sys

from hpi_teach.commands.indexing.arguments import add_sales_arguments, path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [FILE ...] --homes HOMES [--out values.csv] [options]"
    add = parser.add_argument_group("valuing").add_argument
    add("--homes", metavar="HOMES", type=path, required=True, help="a row for each home to value")
    add("--out", metavar="FILE.csv", type=path, help="or .xlsx: the homes, with their values")
    add("--period", metavar="PERIOD", help="such as 2020-03 (default: the last with enough sales)")
    add("--by", metavar="COL", help="a column of local markets, each with its own movement")
    add("--seed", metavar="N", type=int, default=0, help="for the network (default: 0)")
    add_sales_arguments(parser)


def run(args: argparse.Namespace) -> None:
    import hpi_teach as hpi
    from hpi_teach.commands.indexing import chosen_sales, outputs
    from hpi_teach.data.encoder import Encoder
    from hpi_teach.data.homes import load_homes, read_homes
    from hpi_teach.data.saving import TABLE_SUFFIXES
    from hpi_teach.indices.steps.frequencies import as_period

    outputs.check_paths(args, {"out": TABLE_SUFFIXES})
    homes, _ = load_homes(args.homes, args.encoding)
    sales = chosen_sales.read(args)
    features = chosen_sales.choose_features(args, sales, ["residual"], homes)
    if not features.columns and not args.no_features:
        raise hpi.InputError(
            f"{args.homes.name} has none of the features of the sales. Name its columns as theirs."
        )
    # A fault in the homes or the period should not cost a fit.
    period = args.period and as_period(args.period, sales.periods)
    read_homes(homes, sales.spelling, Encoder.learn(sales, features), price=True)

    network = hpi.TwoBranchNetwork(features, seed=args.seed, by=args.by)
    valuation = network.fit(sales, progress=sys.stdout.isatty()).revalue(args.homes, period)
    print(f"\n{valuation}")
    if args.out:
        valuation.save(args.out)
        print(f"\nSaved {args.out}.")
