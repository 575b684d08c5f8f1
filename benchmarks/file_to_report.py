"""Time and peak memory of `hpi-teach index FILE --report`, as the file grows.

Run: python benchmarks/file_to_report.py [SALES ...] [--against CHECKOUT]

Each file repeats the 16 columns of the Seattle sales, with new ids and 5% noise on the prices. The
command runs as a user would run it, in a new process, with its default methods and features. With
--against, another checkout of the project runs on the same files.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measuring import measure, print_table

import hpi_teach as hpi

SIZES = [2_000, 43_313, 433_130]
OPTIONS = "index sales.csv --id pinx --sale-id sale_id --report report.html"
COMMAND = [sys.executable, "-m", "hpi_teach", *OPTIONS.split()]


def write_sales(path: Path, size: int) -> None:
    seattle, random = hpi.datasets.seattle(), np.random.default_rng(0)
    for copy, start in enumerate(range(0, size, len(seattle))):
        part = seattle.head(size - start)
        noise = np.exp(random.normal(0, 0.05, len(part)))
        part.assign(
            pinx=f"{copy}" + part["pinx"],
            sale_id=f"{copy}-" + part["sale_id"],
            sale_price=(part["sale_price"] * noise).round().astype(int),
        ).to_csv(path, mode="a", header=copy == 0, index=False)


def rows(sizes: list[int], against: Path | None) -> Iterator[list[object]]:
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            write_sales(Path(folder, "sales.csv"), size)
            cost = measure(COMMAND, cwd=folder)
            row = [f"{size:,}", cost.cpu_seconds, cost.peak_gb]
            if against:
                path = {"PYTHONPATH": str(against.resolve())}
                other = measure(COMMAND, cwd=folder, env=os.environ | path)
                row += [other.cpu_seconds, other.peak_gb, cost.cpu_seconds / other.cpu_seconds]
        yield row


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("sizes", nargs="*", type=int, default=SIZES)
    parser.add_argument("--against", type=Path)
    args = parser.parse_args()
    theirs = ["its CPU seconds", "its peak, GB", "CPU ratio"] if args.against else []
    print_table(["sales", "CPU seconds", "peak, GB", *theirs], rows(args.sizes, args.against))
