"""The four learning platforms: their exports, their imports, and their names for uploads."""

import json
import zipfile
from dataclasses import replace

import nbformat
import pytest
from paths import CASES

from hpi_teach.course.classroom.grading.owners import match
from hpi_teach.course.classroom.grading.record import Record, in_order
from hpi_teach.course.classroom.grading.submissions import Submission, read_submissions
from hpi_teach.course.classroom.roster import Student, read_roster

GRADEBOOKS = {
    "roster_canvas.csv": [
        "Student,ID,SIS User ID,SIS Login ID,Section,Trees",
        "Points Possible,,,,,20.0",
        '"One, Student",7001,U001,sone,ECON 310,12.5',
        '"Two, Student",7002,U002,stwo,ECON 310,',
    ],
    "roster_moodle.csv": [
        "First name,Last name,ID number,Email address,Trees",
        "Student,One,700001,one@example.edu,12.5",
        "Student,Two,700002,two@example.edu,",
    ],
    "roster_blackboard.xls": [
        '"Last Name","First Name","Username","Student ID","Trees"',
        '"One","Student","sone","00700001","12.5"',
        '"Two","Student","stwo","00700002",""',
    ],
    "roster_brightspace.csv": [
        "OrgDefinedId,Username,Trees Points Grade,End-of-Line Indicator",
        "#00700001,#student.one,12.5,#",
        "#00700002,#student.two,,#",
    ],
}


def gradebook(roster, title, path):
    one, two = roster.students
    roster.write_gradebook(title, 20, {one.id: 12.5, two.id: None}, path)
    return path.read_text("utf-8").splitlines()


def handout_of(student, name):
    return Submission(name, code=[f'Work("trees", student="{student}", seed=1, format=2)'])


def owners(submissions, students):
    found, unmatched = match(submissions, students)
    return {one.name: student for student, own in found.items() for one in own}, [
        one.name for one in unmatched
    ]


@pytest.mark.parametrize("export", GRADEBOOKS)
def test_an_export_gives_a_gradebook_without_its_old_grades(tmp_path, export):
    assert gradebook(read_roster(CASES / export), "Trees", tmp_path / "out") == GRADEBOOKS[export]


@pytest.mark.parametrize(
    ("export", "title", "heading"),
    [
        ("roster_canvas.csv", "Quiz 1", ",Section,Quiz 1 (501)"),
        (
            "roster_blackboard.xls",
            "Total",
            '"Student ID","Total [Total Pts: up to 10 Score] |9001"',
        ),
    ],
)
def test_marks_go_to_the_platforms_column_for_the_assignment(tmp_path, export, title, heading):
    assert gradebook(read_roster(CASES / export), title, tmp_path / "out")[0].endswith(heading)


@pytest.mark.parametrize(
    ("export", "name"),
    [
        ("roster_canvas.csv", "twostudent_LATE_7002_555_7001.ipynb"),
        ("roster_canvas.csv", "nickname_7002_555_7001.ipynb"),
        ("roster_moodle.csv", "Student Two_81_assignsubmission_file/one@example.edu.ipynb"),
        ("roster_blackboard.xls", "HW_2026_stwo_attempt_2026-09-01-10-00-00_sone.ipynb"),
        ("roster_brightspace.csv", "31-77 - Student Two - Sep 1, 2026 905 AM/00700001.ipynb"),
    ],
)
def test_a_file_belongs_to_whoever_uploaded_it(export, name):
    students = one, two = read_roster(CASES / export).students
    assert owners([handout_of(one.id, name)], students) == ({name: two.id}, [])


def test_an_unknown_sender_cannot_replace_the_author():
    students, copy = [Student("s001"), Student("s003")], handout_of("s001", "them_1003_s001.ipynb")
    own = handout_of("s001", "s001.ipynb")
    assert owners([own, copy], students) == ({own.name: "s001"}, [copy.name])
    uploaded = handout_of("s001", "author_1001_s001.ipynb")
    assert owners([uploaded], students) == ({uploaded.name: "s001"}, [])
    assert owners([uploaded, copy], students) == ({}, [uploaded.name, copy.name])


@pytest.mark.parametrize("classmate", [Student("lee"), Student("al", "", {"Last Name": "Lee"})])
def test_a_username_with_an_underscore_is_read_whole(classmate):
    file = handout_of("jo_lee", "HW_1_jo_lee_attempt_2026-09-01-10-00-00_a.ipynb")
    assert owners([file], [classmate, Student("jo_lee")]) == ({file.name: "jo_lee"}, [])
    assert owners([file], [classmate]) == ({}, [file.name])


@pytest.mark.parametrize(
    "files",
    [
        {"sub/1/2.ipynb": "2"},
        {"1/1.ipynb": "1", "1/2.ipynb": "2"},
        {"1/2.ipynb": "1", "2/2.ipynb": "2"},  # student 1 handed in a copy
    ],
)
def test_a_folder_is_a_students_unless_the_class_shows_otherwise(files):
    submissions = [handout_of(name[-7], name) for name in files]
    assert owners(submissions, [Student("1"), Student("2")]) == (files, [])


def test_namesakes_are_told_apart_by_their_notebooks():
    students = [Student("a", "Wei Zhang"), Student("b", "Wei Zhang")]
    files = [
        handout_of(s, f"Wei Zhang_{n}_assignsubmission_file/x.ipynb") for n, s in enumerate("ba")
    ]
    assert owners(files, students) == ({files[0].name: "b", files[1].name: "a"}, [])


def test_the_platforms_time_orders_attempts_and_a_new_download_changes_nothing(tmp_path):
    times = [
        "Sep 30, 2026 905 AM",
        "Sep 30, 2026 112 PM",
        "Sep 30, 2026 1102 PM",
        "Oct 1, 2026 1205 AM",
    ]
    files = [Submission(f"3-7 - A B - {at}/x.ipynb", -n, prose=[at]) for n, at in enumerate(times)]
    files += [
        Submission("a_2.ipynb", 1, prose=["by email"]),
        Submission("a_1.ipynb", 2, prose=["again"]),
    ]
    found, record = match(files, [Student("a", "A B")])[0]["a"], Record(tmp_path)
    for submission in found:
        record.enter("a", submission)
    later = Record(tmp_path)
    again = [later.enter("a", replace(one, modified=-one.modified)) for one in found]
    assert [one.prose[0] for one in in_order(again)] == [*times, "by email", "again"]


def test_archives_and_old_notebooks_are_read(tmp_path):
    cells = [nbformat.v4.new_markdown_cell("# Title"), nbformat.v4.new_code_cell("x = 1")]
    notebook = nbformat.v4.new_notebook(cells=cells)
    new, old = json.dumps(notebook), nbformat.writes(notebook, version=3)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../old.ipynb", old)
        archive.writestr("old.ipynb", old)
        archive.writestr("__MACOSX/._old.ipynb", "")
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.write(tmp_path / "a.zip", "a.zip")
        archive.writestr("b.ipynb.txt", new)
        archive.writestr("c.zip", (tmp_path / "a.zip").read_bytes()[:200])
    a, b, c = read_submissions(tmp_path / "all.zip")
    assert (a.name, a.code, a.prose) == ("a.zip/old.ipynb", ["x = 1"], ["# Title"])
    assert (b.code, b.prose) == (a.code, a.prose)
    assert "damaged" in c.problem
