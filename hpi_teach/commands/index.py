"""Measure house prices from files of sales, or from the bundled Seattle sales.

Column names may differ from the file's in case, spaces and underscores. If you name no feature,
the columns that describe a home are chosen for you, and shown.
"""

import argparse

from hpi_teach.commands.indexing.arguments import add_sales_arguments, names, path
from hpi_teach.indices.methods import METHODS

DEFAULT_METHODS = [name for name, method in METHODS.items() if method.default]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [FILE ...] [options]"
    add_sales_arguments(parser)
    add = parser.add_argument_group("methods").add_argument
    add(
        "--method",
        metavar="NAME",
        type=names,
        action="extend",
        help=f"one or more of {', '.join(METHODS)} (default: {', '.join(DEFAULT_METHODS)})",
    )
    add("--by", metavar="COL", help="also measure each local market in this column")
    kinds = "hedonic, repeat-sales: ols, robust or weighted; repeat-sales also arithmetic"
    add("--estimator", metavar="NAME", help=kinds)
    add("--weights", metavar="COL", help="hedonic: the weight of each sale")
    add("--pairing", metavar="NAME", help="repeat-sales: consecutive (default) or all")
    add("--min-gap", metavar="N", type=int, help="repeat-sales: fewest periods apart (default: 1)")
    add("--window", metavar="N", type=int, help="rolling: its periods (default: a year and one)")
    add("--formula", metavar="NAME", help="imputation: fisher (default), laspeyres or paasche")
    add("--chained", action="store_true", default=None, help="imputation: link period to period")
    add("--strata", metavar="COL", type=names, help="stratified: the columns that make the strata")
    add("--appraisal", metavar="COL", help="spar: each home's appraised value at one date")
    add("--seed", metavar="N", type=int, default=0, help="for network and forest (default: 0)")

    add = parser.add_argument_group("steps, in this order").add_argument
    add("--stock", metavar="FILE", type=path, help="all homes, or a weight for each --by market")
    add("--smooth", action="store_true", help="take sampling noise out of the classical indices")
    add("--fill", action="store_true", help="bridge the periods that have no value")
    add("--deflate", metavar="FILE", type=path, help="consumer prices, to give real prices")
    add("--deflate-column", metavar="COL", help="their column, if that file has several")
    add("--deflate-where", metavar="EXPR", help="their rows, if that file has several series")
    add("--seasonally-adjust", action="store_true", help="take out the yearly pattern")
    add("--base", metavar="PERIOD", help="what is 100: 2020-03, or the mean of 2020Q1 or 2020")
    add("--extend", metavar="FILE.csv", type=path, help="add new periods to an earlier --out")

    add = parser.add_argument_group("output").add_argument
    add("--official", metavar="FILE", type=path, help="an official index, to measure the gap")
    add("--official-column", metavar="COL", help="its column, if that file has several")
    add("--official-where", metavar="EXPR", help="its rows: \"place_name == 'Oregon'\"")
    add("--compare", action="store_true", help="judge the methods; fits each nine more times")
    add("--backtest", action="store_true", help="test gains and intervals; five more fits")
    add("--change", metavar="N", type=_lag, help='add the change over N periods, or a "year"')
    add("--out", metavar="FILE.csv", type=path, help="the indices, with 90%% intervals")
    add("--plot", metavar="FILE.png", type=path, help="their plot (or .svg, .pdf)")
    add("--report", metavar="FILE.html", type=path, help="one page with everything")
    add("--look-up", action="store_true", help="let the report's readers look up any one home")


def run(args: argparse.Namespace) -> None:
    from hpi_teach.commands.indexing import chosen_methods, chosen_sales, chosen_steps, outputs

    outputs.check_paths(args)
    # The other files are read first, so that a fault in one costs no fit.
    official, cpi = (chosen_steps.read_other(args, option) for option in ("official", "deflate"))
    published = chosen_steps.read_published(args.extend) if args.extend else {}
    methods = args.method or [index.method for index in published.values()] or DEFAULT_METHODS
    methods = list(dict.fromkeys(methods))
    chosen_methods.check_options(args, methods)

    sales = chosen_sales.read(args)
    homes = chosen_sales.read_homes(args, methods)
    features = chosen_sales.choose_features(args, sales, methods, homes)
    indices, network = chosen_methods.fit(args, methods, sales, features, homes is not None)
    backtest = chosen_methods.backtest(args, indices) if args.backtest else None
    indices = [chosen_steps.adjusted(args, index, cpi) for index in indices]
    if published:
        indices = chosen_steps.extended(args, indices, published)
    outputs.show(args, indices, official, backtest)
    outputs.save(args, indices, network=network, official=official, backtest=backtest)


def _lag(text: str) -> int | str:
    if text != "year" and not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError('expected a number of periods, or "year"')
    return text if text == "year" else int(text)
