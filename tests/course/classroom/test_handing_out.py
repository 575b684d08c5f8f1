"""Rosters, the course key, handouts, and the commands' options."""

import errno
import inspect
import os
import re
import sys
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest
from classroom import assign, grade, opened, start_course

from hpi_teach.course.classroom.assignment import load_assignment
from hpi_teach.course.classroom.handout import find_stamp
from hpi_teach.course.classroom.roster import read_roster
from hpi_teach.course.classroom.running.environment import environment


def test_a_full_disk_leaves_no_empty_key(tmp_path, monkeypatch):
    (tmp_path / "roster.csv").write_text("id\na\n")
    monkeypatch.setattr(os, "fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space")))
    assert assign(tmp_path, 1) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["roster.csv"]


def test_the_classroom_imports_nothing_from_the_assignments():
    folder = Path(inspect.getfile(load_assignment)).parent
    for path in folder.rglob("*.py"):
        assert not re.search(r"^\s*(from|import) .*\bassignments\b", path.read_text("utf-8"), re.M)


def test_assign_makes_a_key_and_never_replaces_a_notebook(tmp_path, capsys):
    roster, key = tmp_path / "roster.csv", tmp_path / "course.key"
    roster.write_text("Email,Group\no'neil@example.org,1\n", encoding="utf-8-sig")
    assert assign(tmp_path, 3, "--id-column", "email") == 0
    assert len(key.read_text().strip()) == 64
    assert sys.platform == "win32" or key.stat().st_mode & 0o077 == 0
    first = tmp_path / "work" / "o'neil@example.org.ipynb"
    first.write_text("work in progress")
    roster.write_text("id\no'neil@example.org\nzoë\n", encoding="utf-8")
    assert assign(tmp_path, 3) == 0
    assert first.read_text() == "work in progress"
    assert find_stamp(opened(tmp_path, "zoë").cells[1].source).student == "zoë"
    key.unlink()
    assert assign(tmp_path, 3) == 1
    assert "there is no course key" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("roster", "message"),
    [
        (b"id,name\n", "lists no students"),
        (b"student\na\n", "--id-column"),
        (b"id\nab\nAB\n", "repeats the id 'AB'"),
        (b"id\n../a\n", "cannot be a file name"),
        (b"id\nNUL\n", "cannot be a file name"),
        (b'id\n"a"");print(1"\n', "cannot be a file name"),
        (b"id,name\na,One, Student\n", "more than the 2 of the header"),
    ],
)
def test_a_bad_roster_is_refused(tmp_path, capsys, roster, message):
    (tmp_path / "roster.csv").write_bytes(roster)
    assert assign(tmp_path, 1) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["roster.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([9], "There is no assignment '9'"),
        ([1], "is not a folder"),
        ([1, "--share", "absent"], "There is no absent to --share"),
        ([1, "--jobs", 0], "--jobs must be a whole number of at least 1"),
        ([1, "--key-file", "absent.key"], "There is no course key at absent.key"),
    ],
)
def test_bad_options_are_refused(tmp_path, capsys, arguments, message):
    start_course(tmp_path, ["a"])
    assert grade(tmp_path, *arguments) == 1
    assert message in capsys.readouterr().err


def test_a_roster_can_be_a_workbook(tmp_path):
    pd.DataFrame({"id": [7001, 7002], "name": ["A", None]}).to_excel(
        tmp_path / "a.xlsx", index=False
    )
    students = read_roster(tmp_path / "a.xlsx").students
    assert [(student.id, student.name) for student in students] == [("7001", "A"), ("7002", "")]


def test_a_kernel_gets_what_windows_needs_to_name_its_user_and_machine(tmp_path, monkeypatch):
    needed = {"USERNAME": "teacher", "PROCESSOR_ARCHITECTURE": "AMD64"}
    for name, value in needed.items():
        monkeypatch.setenv(name, value)
    assert needed.items() <= environment(tmp_path).items()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_roster_is_read_as_spreadsheets_save_it(tmp_path, encoding):
    (tmp_path / "roster.csv").write_bytes("id,name\r\n007,Zoë\r\n".encode(encoding))
    [student] = read_roster(tmp_path / "roster.csv").students
    assert (student.id, student.name) == ("007", "Zoë")
