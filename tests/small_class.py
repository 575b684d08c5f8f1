"""A class with a tiny assignment, graded by the real command but without starting any kernel."""

import contextlib
import io
import json
import zipfile

import nbformat
from classroom import assign, fill, grade, grade_here, rows, save_rows, start_course, totals
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell

from hpi_teach.course.classroom.running import cache

MARKS = {"once": 1, "twice": 2, "thrice": 4}
SOLUTIONS = """
from pathlib import Path
from hpi_teach.course.classroom.assignment import Assignment

assignment = Assignment(Path(__file__).with_name("tiny.ipynb"), "Tiny", rubric=[(6, "Why.")])
""" + "".join(
    f"@assignment.task({marks}, 'Multiply.')\ndef {task}(seed):\n    return {times} * seed\n"
    for times, (task, marks) in enumerate(MARKS.items(), start=1)
)
SETUP = """from hpi_teach.course.classroom.work import Work
work = Work("tiny", student="practice", seed=0, format=2)"""


def essay(about):
    return f"Homes with air are larger and newer, which explains most of the gap, says {about}."


def notebook_of(code, prose):
    return new_notebook(cells=[new_code_cell(code), new_markdown_cell(prose)])


LESSON = notebook_of("from hpi_teach.course.lessons.tour import lesson\nonce = 1", 3 * essay("1"))


class SmallClass:
    def __init__(self, folder, monkeypatch, students):
        grade_here(monkeypatch)
        monkeypatch.setattr(cache, "PACKAGE", folder / "tiny.ipynb")  # less to fingerprint
        monkeypatch.setattr("os.fsync", lambda _: None)
        self.folder, self.inbox, self.grades = folder, folder / "work", folder / "grades"
        start_course(folder, students)
        cells = [new_code_cell(SETUP, metadata={"tags": ["setup"]})]
        for task in MARKS:
            check = f'{task} = ...\nwork.check("{task}", {task}, "a number")'
            cells += [new_markdown_cell(f"Take the seed {task}."), new_code_cell(check)]
        nbformat.write(new_notebook(cells=[*cells, new_raw_cell()]), folder / "tiny.ipynb")
        (folder / "tiny.py").write_text(SOLUTIONS)
        assert assign(folder, folder / "tiny.py") == 0
        self.handouts = self.inbox.rename(folder / "handouts")

    def work(self, student, tasks=MARKS, written=""):
        """The student's handout, with these tasks solved."""
        notebook = nbformat.v4.reads((self.handouts / f"{student}.ipynb").read_text("utf-8"))
        code = {task: f"{task} = {n} * work.seed" for n, task in enumerate(MARKS, start=1)}
        return fill(notebook, {task: code[task] for task in tasks}, written)

    def receive(self, name, notebook):
        """A name such as a.zip/b.ipynb adds to an archive."""
        archive, _, inner = name.partition(".zip/")
        (path := self.inbox / (f"{archive}.zip" if inner else name)).parent.mkdir(
            parents=True, exist_ok=True
        )
        if inner:
            with zipfile.ZipFile(path, "a") as file:
                file.writestr(inner, json.dumps(notebook))
        else:
            path.write_text(json.dumps(notebook), encoding="utf-8")

    def grade(self, status=0):
        """The totals. What the command said is kept in `told`."""
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            ended = grade(self.folder, self.folder / "tiny.py", "--no-sandbox", "--jobs", 1)
        self.told = printed.getvalue()
        assert ended == status, self.told
        return None if status else totals(self.folder)

    def mark(self, mark_of):
        """Fill the sheet's blank rows with what this function of a row gives."""
        if sheet := rows(path := self.grades / "written_marks.csv"):
            save_rows(path, [row if row["mark"] else row | mark_of(row) for row in sheet])

    def write(self, name, text):
        self.grades.mkdir(exist_ok=True)
        (self.grades / name).write_text(text, encoding="utf-8")
