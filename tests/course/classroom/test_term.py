"""One class through a term's mishaps. Each mark is worked out by hand from the tasks' marks.

Assignment 1 gives 1, 2, 2, 2, 1, 2, 2 and 2 marks for its tasks, and 6 for the written answer.
"""

import json
import os
import shutil
import signal
import sys
import zipfile

import nbformat
import pytest
from classroom import fill, marks, page, rows, save_rows, student_answers, totals
from release import unpack

from hpi_teach.cli import main
from hpi_teach.course.classroom.running import cache

NAME, RIGHT = "1_dummies_and_trees", student_answers(1)
NEW = {
    "ann": "Ann Late",
    "bo": "Bo Corrects",
    "cy": "Cy Copies",
    "di": "Di Absent",
    "ed": "Ed Slips",
}
ANNS = "Homes with air are larger and newer, so most of the raw gap belongs to size and age."


def first(count):
    return dict(list(RIGHT.items())[:count])


class Term:
    """The instructor's folder, in which the first release has graded and marked 007 and s002."""

    def __init__(self, folder):
        self.folder, self.inbox = folder, folder / "submissions" / NAME
        (folder / "grades" / NAME).rename(folder / "first")
        shutil.rmtree(folder / "grades")
        (folder / "first").rename(folder / "grades")
        self.sheet = folder / "grades" / "written_marks.csv"

    def enrol(self, students):
        with (self.folder / "roster.csv").open("a", encoding="utf-8") as roster:
            roster.writelines(f"{student},{name}\n" for student, name in students.items())
        assert main(["assign", "1", "roster.csv"]) == 0

    def notebook(self, student, answers, written="", before=()):
        handout = nbformat.read(self.folder / "handouts" / NAME / f"{student}.ipynb", 4)
        return fill(handout, answers, written, before)

    def receive(self, name, notebook):
        (self.inbox / name).write_text(json.dumps(notebook), encoding="utf-8")

    def grade(self):
        options = ["--out", "grades", "--share", "disk", "--jobs", "2"]
        return main(["grade", "1", "roster.csv", str(self.inbox), *options])

    def check(self, expected):
        assert totals(self.folder) == expected
        gradebook = rows(self.folder / "grades" / "gradebook.csv")
        found = {row["id"]: row["Dummies and trees"] for row in gradebook}
        assert {name: float(total) if total else None for name, total in found.items()} == expected


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the full disk is Linux's /dev/full")
def test_every_mark_survives_a_term(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(folder := unpack("classroom", tmp_path))
    (disk := folder / "disk").mkdir()
    term = Term(folder)

    # The package has been upgraded. Five students join, and get handouts of the new format.
    term.enrol(NEW)
    term.receive("bo.ipynb", term.notebook("bo", first(3), "Air is worth nothing."))
    slip = {"type_effects": RIGHT["type_effects"] + "type_effects = [-e for e in type_effects]"}
    ed = term.notebook("ed", first(5) | slip)  # task 5 builds rightly on a wrong task 4
    ed.cells.append(
        nbformat.v4.new_code_cell("# The line beats every tree, so the office should use it.")
    )
    with zipfile.ZipFile(term.inbox / "my homework.zip", "w") as archive:
        archive.writestr("final/Untitled.ipynb", json.dumps(ed))
    assert term.grade() == 0
    expected = {
        "007": 14 + 5.5,
        "s002": 5 + 2,
        "ann": None,
        "bo": 1 + 2 + 2,
        "cy": None,
        "di": None,
    }
    term.check(expected := expected | {"ed": 1 + 2 + 2 + 0 + 1})

    # Ann is late, Cy hands in her file as his, and Bo corrects his prose. The disk is full.
    saving = (
        f"with open({str(disk / 'file')!r} if os.listdir({str(disk)!r}) else 'mine', 'w') as f:"
    )
    ann = term.notebook("ann", RIGHT, ANNS, [f"import os\n{saving}\n    f.write('figures')"])
    term.receive("lateann_LATE_1001_77_ann.ipynb", ann)
    term.receive("copiescy_1003_78_ann.ipynb", ann)
    term.receive("bo_corrected.ipynb", term.notebook("bo", first(3), "Air is worth a little."))
    (disk / "file").symlink_to("/dev/full")
    assert term.grade() == 1
    assert "blank for ann, cy" in capsys.readouterr().err
    term.check(expected)

    # There is room again, but the instructor presses Ctrl-C.
    (disk / "file").unlink()
    with monkeypatch.context() as patch:
        patch.setattr(cache, "run_job", lambda *_: signal.default_int_handler(2, None))
        assert term.grade() == 130
    term.check(expected)
    assert term.grade() == 0
    assert "not run again: 5." in capsys.readouterr().out
    term.check(expected := expected | {"ann": 14, "cy": 14})
    assert "handed out to 'ann'" in marks(folder)["cy"]["notes"]
    assert page(folder, "written").text.count("written answer is nearly the same as that of") == 2
    assert "code is nearly the same as that of bo, cy, ed" in marks(folder)["ann"]["similar"]

    # Two markers share the answers. Their sheets are pasted together, and sorted without `code`.
    def marked(by_answer):
        return [
            row | by_answer.get((row["id"], row["answer"][:14]), {}) for row in rows(term.sheet)
        ]

    one = marked(
        {
            ("ann", ANNS[:14]): {"mark": "6", "comment": "Très bien.\nMerci."},
            ("bo", "Air is worth n"): {"mark": "1"},
        }
    )
    two = marked({("bo", "Air is worth a"): {"mark": "3,5"}, ("cy", ANNS[:14]): {"mark": "0"}})
    header = {column: column for column in one[0]}
    codes = [row["code"] for row in [*one, header, *two]]
    by_name = sorted([*one, header, *two], key=lambda row: row["name"])
    pasted = [row | {"code": code} for row, code in zip(by_name, codes, strict=True)]
    by_hand = dict.fromkeys(header, "") | {"id": "ed", "mark": "2"}
    save_rows(term.sheet, [*pasted, by_hand], "cp1252", ";")
    assert term.grade() == 0
    term.check(expected := expected | {"ann": 14 + 6, "bo": 5 + 3.5, "cy": 14 + 0, "ed": 6 + 2})
    assert page(folder, "feedback/ann").blockquote.text == "Très bien.\nMerci."

    # Bo overwrites his files with one more task and no prose. Flo joins. The rest is downloaded
    # again under other names, and Ed's archive goes missing.
    term.enrol({"flo": "Flo Joins"})
    (term.inbox / "bo_corrected.ipynb").unlink()
    term.receive("bo.ipynb", term.notebook("bo", first(4)))
    term.receive("flo.ipynb", term.notebook("flo", first(2) | {"air_gap": "air_gap = 1e5"}))
    (term.inbox / "s002.ipynb").rename(term.inbox / "Untitled (1).ipynb")
    os.utime(term.inbox / "007.ipynb")
    (term.inbox / "my homework.zip").unlink()
    assert term.grade() == 0
    term.check(expected | {"bo": 1 + 2 + 2 + 2 + 3.5, "flo": 0 + 2})
    assert "Written answers to mark" not in capsys.readouterr().out
    assert "7 of 8 students handed in" in page(folder, "summary").text
