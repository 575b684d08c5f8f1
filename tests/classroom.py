"""What an instructor and a student do, for the tests of assignments and grading."""

import csv
import re
import sys
import threading
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from hpi_teach.cli import main
from hpi_teach.course.classroom.running import cache, collecting
from hpi_teach.course.classroom.running.runner import Run
from hpi_teach.course.notebooks import checked_in

KEY = "the-course-key-of-the-tests"
REFERENCE = Path(__file__).parent / "reference"
SANDBOX = ["--no-sandbox"] if sys.platform == "win32" else []
GUIDE = (Path(__file__).parents[1] / "docs" / "assignments.md").read_text(encoding="utf-8")
_, PRIVATE, OWN_SETUP, OWN_TASK, OWN_FILE = re.findall(r"```py\n(.*?)```", GUIDE, re.DOTALL)
PER_FOOT = {"per_foot": "per_foot = sum(train.Sale_Price / train.Gr_Liv_Area) / 1000"}


def start_course(folder, students):
    """Write a roster of ids, or of ids with their names, and a fixed key beside it."""
    names = students if isinstance(students, dict) else dict.fromkeys(students, "")
    with (folder / "roster.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "name"), *names.items()])
    (folder / "course.key").write_text(KEY)


def own_assignment(folder, students, task=OWN_TASK, setup=OWN_SETUP, code=OWN_FILE):
    """The guide's example."""
    start_course(folder, students)
    cells = [
        new_code_cell(setup, metadata={"tags": ["setup"]}),
        new_markdown_cell("What does a square foot cost?", metadata={"notes": "A trial gave 121"}),
        new_code_cell(task, outputs=[new_output("stream", text="the instructor's trial")]),
        nbformat.v4.new_raw_cell(),
    ]
    nbformat.write(new_notebook(cells=cells), folder / "per_foot.ipynb")
    (folder / "per_foot.py").write_text(code)
    return folder / "per_foot.py"


def assign(folder, assignment, *options):
    arguments = [assignment, folder / "roster.csv", "--out", folder / "work", *options]
    return main(["assign", *map(str, arguments)])


def grade_arguments(folder, assignment, *options):
    arguments = [assignment, folder / "roster.csv", folder / "work", "--out", folder / "grades"]
    return ["grade", *map(str, [*arguments, "--jobs", 2, *SANDBOX, *options])]


def grade(folder, assignment, *options):
    return main(grade_arguments(folder, assignment, *options))


def run_here(job, runs_wanted):
    """Stands in for `run_job`, without the seconds that a kernel takes to start."""
    runs = [Run(), Run()]
    for seed, run in zip(job.seeds[:runs_wanted], runs, strict=False):
        collecting.collector = collecting.Collector(run.answers.__setitem__, job.tasks, seed)
        variables = {"display": repr}
        with plt.rc_context(), warnings.catch_warnings():
            for cell in job.cells if job.setup[0] in job.cells else [*job.setup, *job.cells]:
                try:
                    exec(cell, variables)
                except Exception as error:
                    run.problems.append(repr(error))
                collecting.collector.keep_variables(variables)
    collecting.collector = None
    return runs


def grade_here(monkeypatch, runs_wanted=2):
    def one_at_a_time(job, *_):
        with turn:
            return run_here(job, runs_wanted)

    turn = threading.Lock()
    monkeypatch.setattr(cache, "run_job", one_at_a_time)


def opened(folder, student):
    return nbformat.v4.reads((folder / "work" / f"{student}.ipynb").read_text(encoding="utf-8"))


def hand_in(folder, student, notebook):
    """Saved without validation, which would mend the repeated id of a copied cell."""
    text = nbformat.v4.writes(notebook)
    (folder / "work" / f"{student}.ipynb").write_text(text, encoding="utf-8")


def fill(notebook, answers, written="", before=()):
    """Put code in the blanks, an answer under the written question, and cells before the tasks."""
    for cell in notebook.cells:
        if (task := checked_in(cell)) in answers:
            cell.source = cell.source.replace(f"{task} = ...", answers[task].strip())
        elif cell.cell_type == "raw":
            cell.source = written
    first = next(at for at, cell in enumerate(notebook.cells) if checked_in(cell))
    notebook.cells[first:first] = map(new_code_cell, before)
    return notebook


def solve(folder, student, *answers, **more):
    """Fill in a student's handout, and hand it in."""
    hand_in(folder, student, fill(opened(folder, student), *answers, **more))


def student_answers(number):
    """Code for each task that takes another route than the package's solution."""
    text = (REFERENCE / f"answers_{number}.txt").read_text(encoding="utf-8")
    parts = re.split(r"^# task (\w+)\n", text, flags=re.MULTILINE)[1:]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_rows(path, table, encoding="utf-8-sig", delimiter=","):
    """As a spreadsheet would."""
    with path.open("w", encoding=encoding, newline="") as file:
        lines = [table[0].keys(), *(row.values() for row in table)]
        csv.writer(file, delimiter=delimiter).writerows(lines)


def marks(folder):
    return {row["id"]: row for row in rows(folder / "grades" / "marks.csv")}


def totals(folder):
    found = {student: row["total mark"] for student, row in marks(folder).items()}
    return {student: float(total) if total else None for student, total in found.items()}


def page(folder, name):
    text = (folder / "grades" / f"{name}.html").read_text(encoding="utf-8")
    return BeautifulSoup(text, "html.parser")
