"""Run a notebook in a real kernel, and read what it showed."""

import ast
import copy
import os
import re
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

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
    """One kernel runs a lesson as handed out, and solved. Returns both notebooks.

    The first ends with the cell `TENSORFLOW_LOADED`, and the second with `USE_WIDGETS`. The work is
    done once for all workers.
    """
    base = tmp_path_factory.getbasetemp()
    kept = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / f"{name}.ipynb"
    [lesson] = [lesson for lesson in all_lessons() if lesson.name == name]
    blank = read(name)
    solved = notebooks.with_solutions(blank, lesson)
    blank.cells.append(new_code_cell(TENSORFLOW_LOADED))
    solved.cells.append(new_code_cell(USE_WIDGETS))
    steps = list(_steps(blank.cells, solved.cells))
    with _one_at_a_time(kept.with_suffix(".lock")):
        if not kept.exists():
            cells = [new_code_cell(same[0].source) for same in steps]
            both = new_notebook(cells=cells, metadata=blank.metadata)
            nbformat.write(run(both, tmp_path_factory.mktemp(name)), kept)
    both = nbformat.read(kept, as_version=4)
    for same, ran in zip(steps, both.cells, strict=True):
        for cell in same:
            cell.outputs, cell.execution_count = copy.deepcopy(ran.outputs), ran.execution_count
    blank.metadata = solved.metadata = both.metadata
    return blank, solved


def _steps(blank, solved):
    """The cells to run, in order. Those of one step get their outputs from one run.

    Where no cell uses an earlier answer, one pass serves both notebooks. Learners rerun cells, so
    one that sets a variable runs twice in a row, unless it is slow.
    """
    pairs = [pair for pair in zip(blank, solved, strict=True) if pair[0].cell_type == "code"]
    yield [new_code_cell(WATCH_LABELS)]
    if two_passes := _builds_on_answers(pairs[:-1]):
        yield from ([cell] for cell, _ in pairs)
        yield [new_code_cell("%reset -f")]
    for first, second in pairs:
        if first.source != second.source:
            yield from [[second]] if two_passes else [[first], [second]]
        else:
            yield [second] if two_passes else [first, second]
        if _names(second, ast.Store) and not SLOW.search(second.source):
            yield [second]


def _builds_on_answers(pairs):
    answers = set()
    for blank, solved in pairs:
        if answers & (_names(blank, ast.Load) - _names(blank, ast.Store)):
            return True
        answers -= _names(blank, ast.Store)
        if notebooks.checked_in(blank):
            answers |= _names(solved, ast.Store)
    return False


def _names(cell, use):
    nodes = ast.walk(ast.parse(cell.source))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, use)}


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


def shown(cell):
    return "".join(
        output.get("text", "") + output.get("data", {}).get("text/plain", "")
        for output in cell.get("outputs", [])
    )


def noise(notebook):
    """Whatever reached stderr: warnings and log lines."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return [output.text for output in outputs if output.get("name") == "stderr"]
