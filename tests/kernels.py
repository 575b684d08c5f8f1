"""Run a notebook in a real kernel, and read what it showed."""

import copy
import os
import re
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell

from hpi_teach.course import notebooks
from hpi_teach.course.site.pages import read, run
from hpi_teach.course.syllabus import all_lessons

_ROBOT = Path(__file__).with_name("widget_user.py")
_WATCHER = Path(__file__).with_name("label_watcher.py")
WATCH_LABELS = f"import runpy\nrunpy.run_path({str(_WATCHER)!r})['watch']()"
TENSORFLOW_LOADED = "import sys\n'tensorflow' in sys.modules"
USE_WIDGETS = f"import runpy\nawait runpy.run_path({str(_ROBOT)!r})['use'](Out, lesson)"
SLOW = re.compile(r"epochs|TwoBranchNetwork|shap_values|\btrain\w*\(|compare\(|[Ee]xplore")


def run_lesson(name, tmp_path_factory):
    """One kernel runs a lesson as handed out, forgets its variables, and runs it solved.

    Returns both notebooks. The first ends with the cell `TENSORFLOW_LOADED`, and the second with
    `USE_WIDGETS`. The work is done once for all workers.
    """
    base = tmp_path_factory.getbasetemp()
    kept = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / f"{name}.ipynb"
    blank = read(name)
    with _one_at_a_time(kept.with_suffix(".lock")):
        if not kept.exists():
            both = copy.deepcopy(blank)
            both.cells += map(new_code_cell, [TENSORFLOW_LOADED, *_solved_code(blank, name)])
            both.cells.insert(0, new_code_cell(WATCH_LABELS))
            del run(both, tmp_path_factory.mktemp(name)).cells[0]
            nbformat.write(both, kept)
    solved, end = nbformat.read(kept, as_version=4), len(blank.cells) + 1
    blank.cells, solved.cells = solved.cells[:end], solved.cells[end:]
    blank.metadata = solved.metadata
    return blank, solved


@contextmanager
def _one_at_a_time(lock):
    while True:
        try:
            lock.touch(exist_ok=False)
            break
        except FileExistsError:
            time.sleep(0.2)
    try:
        yield
    finally:
        lock.unlink()


def run_blank(name, tmp_path_factory):
    return run_lesson(name, tmp_path_factory)[0]


def _solved_code(notebook, name):
    """Learners rerun cells, so each runs twice in a row, unless it is slow."""
    [lesson] = [lesson for lesson in all_lessons() if lesson.name == name]
    yield "%reset -f"
    for cell in notebooks.with_solutions(notebook, lesson).cells:
        if cell.cell_type == "code":
            yield from [cell.source] * (1 if SLOW.search(cell.source) else 2)
    yield USE_WIDGETS


def shown(cell):
    return "".join(
        output.get("text", "") + output.get("data", {}).get("text/plain", "")
        for output in cell.get("outputs", [])
    )


def noise(notebook):
    """Whatever reached stderr: warnings and log lines."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return [output.text for output in outputs if output.get("name") == "stderr"]
