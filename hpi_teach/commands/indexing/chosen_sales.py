"""Read the sales and choose the features that the options ask for."""

from argparse import Namespace

import pandas as pd

from hpi_teach.commands.indexing.chosen_methods import prices_homes
from hpi_teach.data import datasets
from hpi_teach.data.choosing.column_types import postcode_districts
from hpi_teach.data.choosing.kinds import infer_features
from hpi_teach.data.choosing.suggestions import by_reason, review_columns, without_features
from hpi_teach.data.errors import InputError
from hpi_teach.data.features import KINDS, Features
from hpi_teach.data.names import find_column, plain_name
from hpi_teach.data.origin import Origin
from hpi_teach.data.parsing.where import rows_where
from hpi_teach.data.reading import read_sales, read_values
from hpi_teach.data.sales import Sales
from hpi_teach.indices.methods import METHODS, methods_with
from hpi_teach.indices.steps.stock import lists_weights

_FORM = ("date_format", "decimal", "sheet", "encoding")
_SEATTLE = {"date": "sale_date", "price": "sale_price", "property_id": "pinx", "sale_id": "sale_id"}


def read(args: Namespace) -> Sales:
    """The sales in the files, or Seattle's. Their summary is printed."""
    date = args.date[0] if args.date and len(args.date) == 1 else args.date
    given = {"date": date, "price": args.price, "property_id": args.id, "sale_id": args.sale_id}
    given |= {name: getattr(args, name) for name in (*_FORM, "freq")}
    options = {name: it for name, it in given.items() if it is not None}
    options["screen"] = not args.no_screen
    if args.files:
        sales = read_sales(args.files, where=args.where, **options)
    else:
        for name in options.keys() & _FORM:
            raise InputError(f"--{name.replace('_', '-')} says how to read a FILE. There is none.")
        print("No FILE was given, so these are the bundled Seattle sales.")
        options = _SEATTLE | options
        sales = Sales(datasets.seattle(), origin=Origin(dataset="seattle"), **options)
        sales = sales if args.where is None else sales.subset(rows_where(sales.table, args.where))
    print(sales, flush=True)
    return sales


def read_homes(args: Namespace, methods: list[str]) -> pd.DataFrame | None:
    """The homes in ``--stock``, if it lists homes and one of the methods will price them."""
    if args.stock is None:
        return None
    table = read_values(args.stock)
    is_priced = any(prices_homes(METHODS[name], args.by) for name in methods)
    if args.by is None and not is_priced:
        able = " or ".join(name for name, method in METHODS.items() if method.takes_homes)
        raise InputError(f"--stock needs --by, or --method {able}.")
    return table if is_priced and not lists_weights(table, args.by) else None


def choose_features(
    args: Namespace, sales: Sales, methods: list[str], homes: pd.DataFrame | None
) -> Features:
    """The features that are named, or else those that suit the sales. The choice is printed."""
    features = _named(args, sales)
    if sum(map(bool, [features.columns, args.without, args.no_features])) > 1:
        raise InputError("Either name the features, or give --without, or give --no-features.")
    if set(methods).isdisjoint(methods_with("features")):
        return features
    remark, left_out = "as named", ""
    if not (features.columns or args.no_features):
        features, left_out = _suggested(args, sales, homes)
        remark = "chosen for you; drop some with --without, or name your own with --features"
    print(f"{'Features:':<14}{remark if features.columns else without_features(sales)}")
    for kind in KINDS:
        if names := getattr(features, kind):
            print(f"  {kind:<12}{', '.join(names)}", flush=True)
    if left_out:
        print(f"{'Not features:':<14}{left_out}", flush=True)
    return features


def _named(args: Namespace, sales: Sales) -> Features:
    """A column under --features that also has an option of its own takes that option's kind."""
    stated = infer_features(sales.table, Features(*[getattr(args, kind) for kind in KINDS]))
    listed = dict.fromkeys(find_column(sales.table, name) for name in args.features or ())
    return stated + infer_features(sales.table, [n for n in listed if n not in stated.columns])


def _suggested(args: Namespace, sales: Sales, homes: pd.DataFrame | None) -> tuple[Features, str]:
    """The features, and why the other columns are not."""
    is_seattle, usual = not args.files and homes is None, datasets.SEATTLE_FEATURES
    if is_seattle and not args.without:
        return usual, ""
    reasons = dict.fromkeys(usual.columns) if is_seattle else review_columns(sales)
    reasons |= {find_column(sales.table, name): "as you asked" for name in args.without or ()}
    if getattr(args, "weights", None):
        reasons[find_column(sales.table, args.weights)] = "the weights"
    if homes is not None:
        known = {*map(plain_name, [*homes, *postcode_districts(homes)])}
        for name in reasons:
            if plain_name(name) not in known:
                reasons[name] = reasons[name] or "the homes have no such column"
    names = [name for name, reason in reasons.items() if reason is None]
    return infer_features(sales.table, names), by_reason(reasons)
