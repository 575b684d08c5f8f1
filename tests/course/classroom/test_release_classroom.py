"""A class that began on an earlier release is graded today as it was then."""

import json
from pathlib import Path

import pandas as pd
import pytest
from classroom import SANDBOX, grade_here
from release import FIRST, SECOND, unpack

from hpi_teach.cli import main

NAMES = ["1_dummies_and_trees", "2_networks", "3_classical_indices", "4_two_branch_and_shap"]
each_assignment = pytest.mark.parametrize(
    ("release", "name"),
    [(FIRST, name) for name in NAMES] + [(SECOND, name) for name in [*NAMES, "5_every_home"]],
)


@pytest.fixture(autouse=True)
def in_the_instructors_folder(release, tmp_path, monkeypatch):
    monkeypatch.chdir(unpack("classroom", tmp_path, release))


def table(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.mark.slow
@each_assignment
def test_regrading_gives_the_same_marks_and_keeps_the_written_ones(name, monkeypatch, capsys):
    """One student solved every task and the other about half. Both have a written mark."""
    trains = name[0] in "245"  # for many seconds, on solutions that test_assignments also runs
    grade_here(monkeypatch, runs_wanted=0 if trains else 1)
    grades = Path("grades", name)
    before = {path: table(path) for path in grades.glob("*.csv")}
    assert len(before) == 3
    for derived in [grades / "marks.csv", grades / "gradebook.csv", *grades.glob("feedback/*")]:
        derived.unlink()
    for run in grades.glob("runs/*"):  # or the notebooks might not be run again
        run.unlink()

    # Some editors drop the metadata, which lists the prose that the handout came with.
    saved = Path("submissions", name, "s002.ipynb")
    saved.write_text(json.dumps(json.loads(saved.read_bytes()) | {"metadata": {}}))

    assert main(["grade", name, "roster.csv", f"submissions/{name}", "--jobs", "1", *SANDBOX]) == 0
    assert "answers to mark" not in capsys.readouterr().out
    for path, released in before.items():
        if "handed in" in released:  # which held the time of grading
            released = released.rename(columns={"handed in": "first seen"})
        if trains:
            released = released.filter(["id", "written mark", "mark", "comment", "answer", "code"])
        pd.testing.assert_frame_equal(table(path)[released.columns], released, obj=path.name)
    assert "Très bien" in (grades / "feedback" / "007.html").read_text("utf-8")


@each_assignment
def test_assigning_again_leaves_the_handouts_as_they_are(name):
    before = {path: path.read_bytes() for path in Path("handouts", name).iterdir()}
    assert main(["assign", name, "roster.csv"]) == 0
    assert {path: path.read_bytes() for path in before} == before
