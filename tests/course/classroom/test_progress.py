"""A class's progress, from folders that the lessons wrote and from notebooks that were saved."""

import json
import os
import shutil
import sys

import nbformat
import pytest
from bs4 import BeautifulSoup
from IPython.core.formatters import DisplayFormatter
from nbformat.v4 import new_output
from release import RELEASES, unpack

from hpi_teach.cli import main
from hpi_teach.course import notebooks
from hpi_teach.course.checks import progress
from hpi_teach.course.lessons.dummy_encoding import lesson

EXERCISE = lesson.exercises["type_dummies"]
MISTAKE = EXERCISE.mistakes[0]
COUNT = len(lesson.exercises)


@pytest.fixture
def show(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def tables(*arguments):
        assert main(["progress", *map(str, arguments)]) == 0
        page = BeautifulSoup((tmp_path / "progress.html").read_text("utf-8"), "html.parser")
        assert not page.select("script, img")
        return [
            [[cell.text.strip() for cell in row("td")] for row in table("tr")[1:]]
            for table in page("table")
        ]

    return tables


def attempt(folder, *functions):
    progress.FOLDER = folder / "progress"  # which conftest restores
    return [lesson.check(EXERCISE.name, lesson.givens.call(one)) for one in functions]


def save_lesson(path, card=None):
    """The lesson's notebook, with this card under the exercise, as Jupyter would save it."""
    notebook = nbformat.read(notebooks.FOLDER / f"{lesson.name}.ipynb", 4)
    if card:
        data, metadata = DisplayFormatter().format(card)
        cell = next(one for one in notebook.cells if notebooks.checked_in(one) == EXERCISE.name)
        cell.outputs = [new_output("display_data", data, metadata=metadata)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), "utf-8")


@pytest.mark.parametrize("given", ["each", "all", "zipped"])
def test_stuck_is_told_from_not_started(tmp_path, show, given):
    homes = {name: tmp_path / "home" / name / "hpi_course" for name in ("ann", "bo", "cy")}
    attempt(homes["ann"], MISTAKE, EXERCISE.solution)
    save_lesson(homes["bo"] / "my try.ipynb", attempt(homes["bo"], MISTAKE, MISTAKE)[0])
    save_lesson(homes["cy"] / f"{lesson.name}.ipynb")
    archive = shutil.make_archive("class", "zip", tmp_path / "home")
    where, stuck, mistakes = show(*{"each": homes.values(), "all": ["home"]}.get(given, [archive]))
    assert [(row[0], row[1], row[-1]) for row in where] == [
        ("ann", "Lesson 2", f"1/{COUNT}"),
        ("bo", "Lesson 2", f"0/{COUNT} !"),
        ("cy", "Not started", ""),
    ]
    assert [row[1:] for row in stuck] == [["1", "1", "1", "bo\xa0(2)"]]
    assert [row[:2] for row in mistakes] == [["2", "1"]]
    assert MISTAKE.__name__.replace("_", " ") in mistakes[0][3]


@pytest.mark.parametrize(
    "pattern",
    [
        "{}.ipynb",
        "{}_02_dummy_encoding (1).ipynb",
        "{}/lesson.ipynb",
        "{}_81_assignsubmission_file/02_dummy_encoding.ipynb",
        "Week_{}_attempt_2027-03-01-10-00-00_02_dummy_encoding.ipynb",
    ],
)
def test_handed_in_lessons_are_told_apart(tmp_path, show, pattern):
    cards = attempt(tmp_path / "elsewhere", EXERCISE.solution, MISTAKE)
    for name, card in zip(["ann", "bo"], cards, strict=True):
        save_lesson(tmp_path / "in" / pattern.format(name), card)
    where, _, mistakes = show("in")
    assert [(row[0], row[-1]) for row in where] == [("ann", f"1/{COUNT}"), ("bo", f"0/{COUNT} !")]
    assert mistakes[0][0] == "1"
    (tmp_path / "roster.csv").write_text("id,name\nann,<img src=x>\nbo,Bo\ncy,Cy\n")
    assert [row[:2] for row in show("in", "--roster", "roster.csv")[0]] == [
        ["ann <img src=x>", "Lesson 2"],
        ["bo Bo", "Lesson 2"],
        ["cy Cy", "Not known"],
    ]


def test_the_folders_of_earlier_releases_are_read(tmp_path, show):
    where, stuck, _ = show(*[unpack("answered", tmp_path / one, one) for one in RELEASES])
    assert len(where) == 2 and stuck == [["Nobody is stuck."]]
    assert all(row[4][0] != "0" and row[4] for row in where)  # lesson 1


def test_lessons_as_handed_out_hold_no_answers(tmp_path):
    assert main(["lab", str(tmp_path / "fresh"), "--copy-only"]) == 0
    assert main(["progress", str(tmp_path / "fresh"), "--out", str(tmp_path / "p.html")]) == 0
    assert "were not run" not in (tmp_path / "p.html").read_text("utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="it has no named pipes")
def test_one_students_damaged_files_do_not_stop_the_class(tmp_path, show, capsys):
    for name in ("ann", "bo"):
        attempt(tmp_path / "in" / name, MISTAKE)
    os.mkfifo(tmp_path / "in/bo/progress" / lesson.name / "pipe.tries")
    (tmp_path / "in/ann/cut.ipynb").write_text('{"cells": [')
    assert [row[1] for row in show("in")[0]] == ["Lesson 2", "Not known"]
    assert capsys.readouterr().out.count("was not read") == 2
    (tmp_path / "empty").mkdir()
    assert main(["progress", "empty"]) == main(["progress", "absent"]) == 1
