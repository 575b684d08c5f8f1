"""Seconds on the clock for each feature, through each interface.

Run: python benchmarks/interfaces.py [functions] [commands] [lessons]

Functions and commands run on an invented town, small and large. `lessons` runs every notebook in a
real kernel, and then redraws each widget.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

import nbformat
from markets import TOWN, invented_town
from measuring import measure, print_table

import hpi_teach as hpi
from hpi_teach.course.site import pages
from hpi_teach.course.syllabus import all_lessons
from hpi_teach.views.widget import as_png

SIZES = (2_000, 200_000)
COMMANDS = {
    "--help": ["--help"],
    "index (both neural indices and the hedonic)": [],
    "index --by kind": ["--by", "kind"],
    "index --method hedonic": ["--method", "hedonic"],
    "index --method median --plot": ["--method", "median", "--plot", "index.png"],
    "index --method forest": ["--method", "forest"],
    "index --method rolling --where": ["--method", "rolling", "--where", "rooms > 1"],
    "index --report": ["--report", "report.html"],
}
REDRAW_EVERY_WIDGET = """
import gc, statistics, time
from hpi_teach.views.widget import Explorer, as_png
took = []
for explorer in [thing for thing in gc.get_objects() if Explorer in type(thing).__mro__]:
    values = {name: control.value for name, control in explorer.controls.items()}
    start = time.perf_counter()
    as_png(lambda: explorer.plot(**values))
    took.append(time.perf_counter() - start)
print([statistics.median(took), max(took)] if took else [0.0, 0.0])
"""


def time_functions(size: int, folder: Path) -> dict[str, float]:
    seconds = {}

    def timed(name: str, function: Callable, *arguments: object, **options: object):
        start = time.perf_counter()
        result = function(*arguments, **options)
        seconds[name] = time.perf_counter() - start
        return result

    homes = invented_town(1, size // 2).sales  # so that each home sells twice
    market = timed("simulate_market", hpi.simulate_market, size, homes=homes, features=TOWN)
    table = market.sales.table
    table.assign(home=table["size"].factorize()[0]).to_csv(folder / "sales.csv", index=False)
    sales = timed("read_sales", hpi.read_sales, folder / "sales.csv", property_id="home")
    timed("median_index", hpi.median_index, sales)
    hedonic = timed("hedonic_index", hpi.hedonic_index, sales, TOWN)
    timed("hedonic_index, robust", hpi.hedonic_index, sales, TOWN, "robust")
    timed("hedonic_index, by zip", hpi.hedonic_index, sales, TOWN, by="zip")
    timed("repeat_sales_index", hpi.repeat_sales_index, sales)
    timed("forest_index", hpi.forest_index, sales, TOWN)
    timed("rolling_index", hpi.rolling_index, sales, TOWN)
    timed("imputation_index", hpi.imputation_index, sales, ["size", "built", "kind"])
    timed("stratified_index", hpi.stratified_index, sales, ["zip", "kind"])
    timed("smooth", hedonic.smooth)
    timed("seasonally_adjusted", hedonic.seasonally_adjusted)
    network = timed("network: fit", hpi.TwoBranchNetwork(TOWN).fit, sales, False)
    local = timed("network: fit by zip", hpi.TwoBranchNetwork(TOWN, by="zip").fit, sales, False)
    residual = timed("network: residual_index", network.residual_index)
    timed("network: attributional_index", network.attributional_index)
    by_zip = timed("network: attributional_index by zip", local.attributional_index)
    timed("network: predict every sale", network.predict, sales.table)
    timed("network: value every sale", network.value, sales.table)
    timed("network: the index of all homes", network.attributional_index, sales.table)
    timed("network: each home's index", network.home_indices, sales.table)
    timed("network: each home's interval", network.home_intervals, sales.table)
    timed("network: gains by zip", network.gains, sales.table, "zip")
    valuation = timed("network: revalue every sale", network.revalue, sales.table)
    study = hpi.ratio_study(valuation.table["value"], sales.table[sales.price])
    timed("ratio_study", repr, study)  # it works when it is read
    timed("network: explain 1,000 gains", network.explain_gain, sales.table.head(1_000))
    timed("network: explain 1,000 sales", network.explain, sales.table.head(1_000))
    timed("network: save", network.save, folder / "network.npz")
    timed("network: load", hpi.TwoBranchNetwork.load, folder / "network.npz")
    timed("relative_to", by_zip.local[1].relative_to, by_zip)
    timed("backtest hedonic", hpi.backtest, hedonic, progress=False)
    timed("compare hedonic, with refits", hpi.compare, hedonic)
    timed("plot_indices", as_png, partial(hpi.plot_indices, hedonic, residual))
    timed("plot_markets", as_png, partial(hpi.plot_markets, by_zip))
    timed("plot_gains_by_feature", as_png, partial(hpi.plot_gains_by_feature, network, sales.table))
    timed("write_report", hpi.write_report, folder / "report.html", hedonic, residual)
    return seconds


def functions(folder: Path) -> Iterator[list[object]]:
    _, small, large = (time_functions(size, folder) for size in (SIZES[0], *SIZES))  # imports first
    return ([name, small[name], large[name], f"{large[name] / small[name]:.0f}×"] for name in small)


def commands(folder: Path) -> Iterator[list[object]]:
    for size in SIZES:
        invented_town(1, size).sales.table.to_csv(folder / f"{size}.csv", index=False)
    for name, options in COMMANDS.items():
        program = [sys.executable, "-m", "hpi_teach", "index", *options]
        small, large = (measure([*program, f"{size}.csv"], cwd=folder).seconds for size in SIZES)
        yield [name, small, large, f"{large / small:.0f}×"]


def lessons(folder: Path) -> Iterator[list[object]]:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as `hpi-teach lab` does for its kernels
    for lesson in all_lessons():
        notebook = pages.read(lesson.name)
        notebook.cells.append(nbformat.v4.new_code_cell(REDRAW_EVERY_WIDGET))
        start = time.perf_counter()
        *cells, last = pages.run(notebook, folder).cells
        total = time.perf_counter() - start - _duration(last)
        first, *rest = [_duration(cell) for cell in cells if cell.cell_type == "code"]
        yield [lesson.name, total, first, max(rest), *json.loads(last.outputs[-1].text)]


def _duration(cell: nbformat.NotebookNode) -> float:
    stamps = (cell.metadata.execution[f"iopub.status.{state}"] for state in ("busy", "idle"))
    start, end = map(datetime.fromisoformat, stamps)
    return (end - start).total_seconds()


BY_SIZE = f"{SIZES[0]:,} sales|{SIZES[1]:,} sales|ratio"
TABLES = {
    "functions": (f"function|{BY_SIZE}", functions),
    "commands": (f"command|{BY_SIZE}", commands),
    "lessons": ("lesson|whole|first cell|slowest other cell|widget, median|widget, worst", lessons),
}

if __name__ == "__main__":
    for wanted in sys.argv[1:] or TABLES:
        header, rows = TABLES[wanted]
        with tempfile.TemporaryDirectory() as scratch:
            print_table(header.split("|"), [*rows(Path(scratch))])
