"""Load a workbook in a process of its own, and fail as soon as it proves too large.

A small file can stand for billions of cells, or for one long text in every cell. Running out of
memory in the library that reads it would end Python, and a learner's notebook with it.

Usage: python trial_load.py WORKBOOK MOST_BYTES MOST_CELLS
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import psutil
from python_calamine import CalamineWorkbook, SheetTypeEnum


def most_cells_in_a_sheet(path: str) -> int:
    """The empty cells above and left of a filled one are loaded too, so they count."""
    with Path(path).open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        names = [tab.name for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
        ends = [book.get_sheet_by_name(name, load_merged_cells=False).end for name in names]
    return max(((end[0] + 1) * (end[1] + 1) for end in ends if end), default=0)


def fits(path: str, most_bytes: int, most_cells: int) -> bool:
    """A damaged file counts as fitting: the real load will say what is wrong with it."""
    process = psutil.Process()
    limit = process.memory_info().rss + most_bytes
    loading = ThreadPoolExecutor(1).submit(most_cells_in_a_sheet, path)
    while wait([loading], timeout=0.005).not_done:
        if process.memory_info().rss > limit:
            return False
    return loading.exception() is not None or loading.result() <= most_cells


if __name__ == "__main__":
    # Unlike sys.exit, this does not wait for the thread.
    os._exit(0 if fits(sys.argv[1], *map(int, sys.argv[2:])) else 1)
