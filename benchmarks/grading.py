"""Time `hpi-teach grade` on solved copies of assignments 1 and 4.

Run: python benchmarks/grading.py [FIRST [FOURTH]]

FIRST and FOURTH are the sizes of the two classes, or 0. Each student has their own data, and each
notebook holds the solutions, so every cell does its full work. The command runs as an instructor
would run it, in a new process, two notebooks at a time. The status is 1 if a student falls short
of full marks, or if a class of the default size misses its target.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import pandas as pd

from hpi_teach.course.classroom.assignment import Assignment, load_assignment
from hpi_teach.course.notebooks import with_solutions

TARGETS = {"1_dummies_and_trees": (100, 90), "4_two_branch_and_shap": (30, 300)}  # class, seconds


def hpi_teach(folder: Path, *arguments: str) -> None:
    command = [sys.executable, "-m", "hpi_teach", *arguments]
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)


def write_class(folder: Path, assignment: Assignment, size: int) -> None:
    pd.DataFrame({"id": [f"s{n}" for n in range(size)]}).to_csv(folder / "roster.csv", index=False)
    (folder / "course.key").write_text("the course key of the benchmark")
    hpi_teach(folder, "assign", assignment.name, "roster.csv", "--out", "work")
    for path in (folder / "work").iterdir():
        notebook = with_solutions(nbformat.read(path, as_version=4), assignment)
        notebook.cells.append(nbformat.v4.new_markdown_cell(f"The essay of {path.stem}."))
        nbformat.write(notebook, path)


def cpu_of_children() -> float:
    """Windows does not count it, and gives 0."""
    return os.times().children_user + os.times().children_system


def measure(name: str, size: int) -> tuple[float, float, int]:
    """Seconds on the clock, CPU seconds, and how many students earned every task's marks."""
    assignment = load_assignment(name)
    with tempfile.TemporaryDirectory() as scratch:
        write_class(folder := Path(scratch), assignment, size)
        start, cpu_before = time.perf_counter(), cpu_of_children()
        hpi_teach(folder, "grade", name, "roster.csv", "work", "--out", "grades", "--jobs", "2")
        seconds, cpu = time.perf_counter() - start, cpu_of_children() - cpu_before
        totals = pd.read_csv(folder / "grades" / "gradebook.csv")[assignment.title]
    return seconds, cpu, int((totals == sum(task.marks for task in assignment.tasks)).sum())


def main(sizes: list[int]) -> int:
    print("| assignment | notebooks | full marks | seconds | CPU seconds | target |")
    print("|---|---|---|---|---|---|")
    failed = False
    for (name, (full_size, limit)), size in zip(TARGETS.items(), sizes, strict=True):
        if not size:
            continue
        seconds, cpu, right = measure(name, size)
        figures = f"{size} | {right} | {seconds:.0f} | {cpu:.0f} | {limit} s for {full_size}"
        print(f"| {name} | {figures} |", flush=True)
        failed |= right < size or (size == full_size and seconds > limit)
    return int(failed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument, (default, _) in zip(["first", "fourth"], TARGETS.values(), strict=True):
        parser.add_argument(argument, nargs="?", type=int, default=default)
    args = parser.parse_args()
    sys.exit(main([args.first, args.fourth]))
