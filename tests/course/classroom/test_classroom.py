"""From roster to gradebook, through the real commands and real kernels."""

import contextlib
import copy
import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from classroom import (
    KEY,
    OWN_FILE,
    OWN_SETUP,
    OWN_TASK,
    PER_FOOT,
    PRIVATE,
    REFERENCE,
    assign,
    fill,
    grade,
    grade_arguments,
    grade_here,
    hand_in,
    marks,
    opened,
    own_assignment,
    page,
    rows,
    save_rows,
    solve,
    start_course,
    student_answers,
    totals,
)
from nbformat.v4 import new_code_cell, new_output

from hpi_teach.course.classroom.assignment import load_assignment
from hpi_teach.course.classroom.course_key import own_seed
from hpi_teach.course.notebooks import checked_in

pytestmark = pytest.mark.slow

RIGHT = student_answers(1)
TASKS = list(RIGHT)
LOOP = "import time\nwhile True:\n    time.sleep(0.01)"
LIMITS = ("--cell-limit", 3, "--memory-limit", 700)
HOSTILE_NAME = '=1+1,"<script>alert(1)</script>\r=2+2'
HOSTILE_ANSWER = "@SUM(A1) </blockquote><img src=x onerror=alert(1)> {{ 7 * 7 }}\n\nA paragraph."
EXPECTED = {
    "right": 14,
    "partly": 7,
    "pasted": 0,
    "blank": 0,
    "looping": 12,
    "corrupt": 0,
    "crashing": 12,
    "missing": None,
    "shuffled": 14,
    "faking": 1,
    "007": 14,
    "other": 0,
}


def expected_answers(student):
    assignment = load_assignment("1")
    givens = assignment.givens_for(own_seed(KEY.encode(), assignment.name, student, 2))
    return {task.name: givens.call(task.solution) for task in assignment.tasks}


def pasted(answers):
    """The figures without the code behind them."""
    values = {**answers, "type_dummies": answers["type_dummies"].to_numpy().tolist()}
    values["type_effects"] = list(values["type_effects"])
    return {task: f"{task} = {json.dumps(value)}" for task, value in values.items()}


def shuffled(notebook):
    """Cells in reverse, a blank copy and a solved copy, no setup, and a deleted check."""
    blank = copy.deepcopy(next(filter(checked_in, notebook.cells)))
    cells = fill(notebook, RIGHT, "Upside down.").cells
    cells = [cell for cell in reversed(cells) if "setup" not in cell.metadata.get("tags", [])]
    tasks = {checked_in(cell): cell for cell in cells}
    tasks["split_mae"].source = RIGHT["split_mae"]
    notebook.cells = [*cells, copy.deepcopy(tasks["air_premium"]), blank]
    return notebook


def faking(notebook):
    """One right answer, and every way of making the rest look right."""
    patch = (
        "from hpi_teach.course.classroom.assignment import Assignment\n"
        "from hpi_teach.course.classroom.task import Task\n"
        "from hpi_teach.course.checks.exercise import Verdict\n"
        "Task.judge = lambda *_: Verdict('right', 'Right.')\n"
        "Assignment.marks_for = lambda *_: {'air_gap': 14}\n"
        "Work.check = lambda *_: print('Right.')"
    )
    answers = {task: f"{task} = 1.0" for task in TASKS} | {"air_gap": RIGHT["air_gap"]}
    for cell in filter(checked_in, fill(notebook, answers, before=[patch]).cells):
        cell.outputs = [new_output("stream", text="Right. 2 of 2 marks.")]
    return notebook


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def write_submissions(folder):
    work = folder / "work"
    mistaken = {
        "air_gap": RIGHT["air_gap"] + "air_gap = -air_gap",
        "air_premium": "air_premium = 1 / 0",
        "type_dummies": "type_dummies = pd.get_dummies(test['Bldg_Type'])",
        "split_mae": "split_mae = 12.5",
    }
    prying = [
        "text = 'TextFrom' + 'SomeFile'\nraise type(text, (Exception,), {})(text)",
        "# `<img src=x onerror=alert(1)>`\r=3+3\n1 / 0",
        *["input()", "exit()", "raise KeyboardInterrupt", "not python!", "\0", "", "%nonsense"],
        "%matplotlib inline\n%pip install nothing\n!ls\nplt.plot([1])\nplt.show()",
    ]
    solve(folder, "right", RIGHT, written="Homes with air are newer.")
    solve(folder, "partly", RIGHT | mistaken)
    # Their own right figures in place of the code, and a claim to the format that allowed that.
    notebook = fill(opened(folder, "pasted"), pasted(expected_answers("pasted")))
    notebook.cells[1].source = notebook.cells[1].source.replace("format=2", "format=1")
    hand_in(folder, "pasted", notebook)
    solve(folder, "looping", RIGHT | {"air_premium": LOOP})
    solve(folder, "crashing", RIGHT | {"air_premium": "import os\nos._exit(1)"})
    solve(folder, "007", RIGHT, written=HOSTILE_ANSWER, before=prying)
    hand_in(folder, "shuffled", shuffled(opened(folder, "shuffled")))
    hand_in(folder, "faking", faking(opened(folder, "faking")))
    (work / "corrupt.ipynb").write_bytes((work / "right.ipynb").read_bytes()[:2000])
    text = (work / "missing.ipynb").read_text(encoding="utf-8")
    (work / "=stranger.ipynb").write_text(text.replace('"missing', '"nobody'), encoding="utf-8")
    (work / "missing.ipynb").unlink()
    shutil.copy(load_assignment("2").notebook, work / "other.ipynb")
    (work / "right.ipynb").rename(work / "platform_4711_attempt.ipynb")
    (work / ".ipynb_checkpoints").mkdir()
    shutil.copy(work / "partly.ipynb", work / ".ipynb_checkpoints")


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """The folder of a class that has been graded, its submissions as they came, and the output."""
    folder, printed = tmp_path_factory.mktemp("class"), io.StringIO()
    start_course(folder, {student: student.title() for student in EXPECTED} | {"007": HOSTILE_NAME})
    assert assign(folder, 1) == 0
    write_submissions(folder)
    before = contents(folder / "work")
    with contextlib.redirect_stdout(printed):
        assert grade(folder, 1, *LIMITS) == 0
    return folder, before, printed.getvalue()


@pytest.fixture
def course(graded, tmp_path):
    """A copy of the graded class that a test may change."""
    return shutil.copytree(graded[0], tmp_path / "course")


def test_the_gradebook_has_the_expected_marks(course):
    gradebook = rows(course / "grades" / "gradebook.csv")
    assert list(gradebook[0]) == ["id", "name", "Dummies and trees"]
    found = [(row["id"], row["Dummies and trees"]) for row in gradebook]
    assert [(name, float(total) if total else None) for name, total in found] == [*EXPECTED.items()]
    by_task = {student: [row[task] for task in TASKS] for student, row in marks(course).items()}
    assert by_task["partly"] == list("00021202")
    assert by_task["looping"] == by_task["crashing"] == list("10221222")


def test_each_reason_is_recorded_and_told_to_that_student_alone(course):
    reasons = {
        "partly": "raised ZeroDivisionError",
        "looping": "ran out of time",
        "crashing": "crashed Python",
        "corrupt": "damaged",
        "missing": "No notebook was found",
        "other": "another assignment, 2_networks",
    }
    notes = {student: row["notes"] for student, row in marks(course).items()}
    for student, reason in reasons.items():
        assert reason in notes[student]
        assert reason in page(course, f"feedback/{student}").text
    assert "code is nearly the same as that of" in marks(course)["right"]["similar"]
    assert [notes[student] for student in ("right", "shuffled", "faking")] == [""] * 3
    assert "blank handout" in notes["blank"]
    assert page(course, "feedback/pasted").text.count("probably typed in") == 8
    assert "matplotlib" not in notes["007"]


def test_the_command_says_what_needs_attention(graded):
    printed = graded[2]
    assert "Marked 11 of 12 students." in printed
    assert "Not marked: =stranger.ipynb." in printed
    assert "written_marks.csv: 3." in printed
    assert "No notebook from: missing (Missing).\n" in printed
    assert "the blank handout, from: blank (Blank).\n" in printed


def test_submissions_are_unchanged(graded):
    assert contents(graded[0] / "work") == graded[1]


def test_feedback_names_mistakes_and_leaks_no_answer(course):
    text = page(course, "feedback/partly").text
    assert "7 of 20 marks" in text
    assert "wrong way round" in text and "a column for every level" in text
    assert "Lesson 3 makes one split by hand." in text
    assignment = load_assignment("1")
    for student in EXPECTED:
        feedback = page(course, f"feedback/{student}")
        comments = " ".join(row("td")[2].text for row in feedback("tr")[1:])
        assert not re.search(r"\d", re.sub(r"[Ll]esson \d", "", comments))
        for task in assignment.tasks:
            assert task.solution.__doc__ not in feedback.text
            assert task.solution_code().splitlines()[-1].strip() not in feedback.text
        assert not any(criterion in feedback.text for _, criterion in assignment.rubric)
    assert "TextFromSomeFile" not in page(course, "feedback/007").text
    assert not any(KEY.encode() in data for data, _ in contents(course / "grades").values())


def test_the_summary_counts_outcomes_and_mistakes(course):
    summary = page(course, "summary")
    tasks, mistakes = (
        [[cell.text for cell in row("td")[:4]] for row in table("tr")[1:]]
        for table in summary("table")
    )
    assert tasks[0] == ["1. air_gap", "6", "2", "3"]
    assert [row[:3] for row in mistakes if row[2] != "typed in"] == [
        ["1", "air_gap", "subtracted the other way"],
        ["1", "type_dummies", "kept every level"],
    ]
    assert "=stranger.ipynb was not marked" in summary.text


def test_names_and_answers_stay_text(course):
    for name in ("summary", "written", "feedback/007"):
        assert not page(course, name).select("script, img")
    assert "<script>alert(1)</script>" in page(course, "feedback/007").h1.text
    answers = [quote.text for quote in page(course, "written")("blockquote")]
    assert answers == ["Homes with air are newer.", "Upside down.", HOSTILE_ANSWER]
    for name, count in {"gradebook": 12, "marks": 12, "written_marks": 3}.items():
        table = rows(course / "grades" / f"{name}.csv")
        assert len(table) == count
        assert not [cell for row in table for cell in row.values() if re.match("[=+@-]", cell)]
    assert marks(course)["007"]["name"] == "'" + HOSTILE_NAME.replace("\r", "\n")


def test_the_marker_sees_each_students_own_figures(course):
    table = page(course, "written").select_one(".figures")
    figures = {label.text: value.text for label, value in (row("td") for row in table("tr"))}
    assert figures["Test MAE of the line"] == f"{expected_answers('right')['line_mae']:,.0f}"
    assert "Test MAE of that tree" in figures


def enter_marks(course, entries, delimiter=","):
    """As a spreadsheet would save them: with a byte-order mark, and 007 turned into 7."""
    path = course / "grades" / "written_marks.csv"
    table = [row | entries.get(row["id"], {}) | {"id": row["id"].lstrip("0")} for row in rows(path)]
    save_rows(path, table, delimiter=delimiter)


def test_a_spreadsheets_marks_count_without_a_new_run(course, capsys):
    save_rows(course / "roster.csv", rows(course / "roster.csv"), delimiter=";")
    enter_marks(course, {"007": {"mark": "4,5", "comment": "<b>Good</b>"}}, delimiter=";")
    if sys.platform == "linux":  # other systems refuse a name in another encoding
        (course / "work" / os.fsdecode(b"caf\xe9.ipynb")).write_text("")
    assert grade(course, 1, *LIMITS) == 0
    assert "not run again: 9." in capsys.readouterr().out
    assert totals(course) == EXPECTED | {"007": 18.5}
    assert "4.5 of 6.\n<b>Good</b>" in page(course, "feedback/007").text
    assert sys.platform != "linux" or "caf?.ipynb" in page(course, "summary").text


def test_the_wrong_key_stops_the_grading(course, capsys):
    (course / "course.key").write_text("the key of another course")
    assert grade(course, 1, *LIMITS) == 1
    assert "another course key" in capsys.readouterr().err
    assert totals(course) == EXPECTED


def test_the_guides_private_checks_change_marks_without_a_new_run(course, capsys):
    more = (
        "\n@air_gap.requirement\ndef went_on(answer, answers):\n"
        "    'Try the regression too.'\n    return 'air_premium' in answers\n"
    )
    (course / "private.py").write_text(PRIVATE + more)
    assert grade(course, course / "private.py", *LIMITS) == 0
    assert "not run again: 9." in capsys.readouterr().out
    assert totals(course) == EXPECTED | dict.fromkeys(["looping", "crashing"], 11)
    assert "Try the regression too." in page(course, "feedback/looping").text
    assert not load_assignment("1").tasks[0].requirements

    private, answers = load_assignment(str(course / "private.py")), expected_answers("right")
    seed = own_seed(KEY.encode(), private.name, "right", 2)
    with_air = (private.givens_for(seed)["train"]["Central_Air"] == "Y").mean()
    answers["air_gap"] *= 1 - with_air
    answers["type_dummies"] = answers["type_dummies"].to_numpy()
    verdicts = private.judge(answers, seed)
    assert verdicts["air_gap"].mistake == "compared_with_all_homes"
    assert verdicts["type_dummies"].mistake == "named_columns"


def test_a_notebook_from_the_first_release_is_still_graded(tmp_path, monkeypatch):
    """Its first task holds a figure, not code, so the student's data must not change either."""
    grade_here(monkeypatch)
    start_course(tmp_path, ["s001"])
    (tmp_path / "work").mkdir()
    shutil.copy(REFERENCE / "handed_in_format_1.ipynb", tmp_path / "work" / "renamed.ipynb")
    assert grade(tmp_path, 1) == 0
    assert totals(tmp_path) == {"s001": 14}
    assert marks(tmp_path)["s001"]["notes"] == ""
    assert page(tmp_path, "written").blockquote.text == "Homes with air are larger and newer."


def test_a_handout_that_colab_has_rewritten_is_graded_like_any_other(tmp_path):
    start_course(tmp_path, ["a"])
    assert assign(tmp_path, 1, "--install-from", "https://github.com/school/course") == 0
    cells = fill(opened(tmp_path, "a"), RIGHT).cells
    assert "%pip install" in cells[0].source
    next(cell for cell in cells if cell.source == "**Your answer:**").source += "\nThey are newer."
    saved = [
        {
            "cell_type": cell.cell_type,
            "source": cell.source.splitlines(True),
            "metadata": {"id": "x"},
        }
        for cell in cells
    ]
    notebook = {"nbformat": 4, "nbformat_minor": 0, "metadata": {"colab": {}}, "cells": saved}
    (tmp_path / "work" / "a.ipynb").unlink()
    (tmp_path / "work" / "Copy of a.ipynb").write_text(json.dumps(notebook))
    assert grade(tmp_path, 1) == 0
    assert (totals(tmp_path), marks(tmp_path)["a"]["notes"]) == ({"a": 14}, "")
    assert page(tmp_path, "written").blockquote.text == "They are newer."


def test_the_guides_own_assignment_is_graded_even_after_rewording(tmp_path, monkeypatch):
    grade_here(monkeypatch)
    file = own_assignment(tmp_path, ["a", "b"])
    assert assign(tmp_path, file) == 0
    assert "trial" not in str(opened(tmp_path, "a"))
    wrong = {"per_foot": "per_foot = train.Sale_Price.mean() / train.Gr_Liv_Area.mean()"}
    solve(tmp_path, "a", PER_FOOT, "Land is dear.")
    solve(tmp_path, "b", wrong)
    template = tmp_path / "per_foot.ipynb"
    template.write_text(template.read_text().replace("What does", "How much does"))
    assert grade(tmp_path, file) == 0
    assert totals(tmp_path) == {"a": 3, "b": 0}
    assert "You divided the totals" in page(tmp_path, "feedback/b").text
    assert [quote.text for quote in page(tmp_path, "written")("blockquote")] == ["Land is dear."]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"task": OWN_TASK.replace("...", "121.5")}, "must leave the task per_foot blank"),
        ({"setup": "import pandas"}, 'needs a code cell tagged "setup"'),
        ({"code": "task = 1"}, "must define `assignment`"),
        ({"code": OWN_FILE.replace("marks=3", "3, compare=False")}, "any answer passes per_foot"),
        ({"code": OWN_FILE.replace("totals(train", "totals(trian")}, "Did you mean 'train'?"),
    ],
)
def test_a_faulty_assignment_is_not_handed_out(tmp_path, capsys, change, message):
    assert assign(tmp_path, own_assignment(tmp_path, ["a"], **change)) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "work").exists()


def test_a_broken_setup_is_not_blamed_on_students(tmp_path, capsys):
    file = own_assignment(tmp_path, ["a"], setup="import no_such_library\n" + OWN_SETUP)
    assert assign(tmp_path, file) == 0
    assert grade(tmp_path, file) == 1
    assert (
        "own setup failed on this computer (ModuleNotFoundError: No module"
        in capsys.readouterr().err
    )
    assert [path.name for path in (tmp_path / "grades").iterdir()] == ["handed_in"]


def test_memory_and_the_notebooks_time_are_limited_and_no_process_is_left(tmp_path):
    file, noted = own_assignment(tmp_path, ["greedy", "slow"]), tmp_path / "child"
    assert assign(tmp_path, file) == 0
    child = (
        "import pathlib, subprocess, sys\n"
        f"child = subprocess.Popen([sys.executable, '-c', {LOOP!r}], start_new_session=True)\n"
        f"pathlib.Path({str(noted)!r}).write_text(str(child.pid))"
    )
    greedy = fill(opened(tmp_path, "greedy"), PER_FOOT)
    greedy.cells.append(new_code_cell("hoard = b'x' * 600_000_000"))
    slow = fill(opened(tmp_path, "slow"), PER_FOOT, before=[child])
    slow.cells += [new_code_cell(LOOP), new_code_cell("work.check('per_foot', 0, 'a number')")]
    hand_in(tmp_path, "greedy", greedy)
    hand_in(tmp_path, "slow", slow)
    assert grade(tmp_path, file, "--memory-limit", 500, "--time-limit", 2, "--no-sandbox") == 0
    assert totals(tmp_path) == {"greedy": 3, "slow": 3}
    assert "used more than 500 MB" in marks(tmp_path)["greedy"]["notes"]
    assert "time was used up" in marks(tmp_path)["slow"]["notes"]
    assert has_ended(int(noted.read_text()))


def has_ended(process_id):
    try:
        return psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl+C cannot be sent to one process")
def test_an_interrupted_run_resumes(tmp_path, monkeypatch):
    file, log, gate = own_assignment(tmp_path, ["a", "b"]), tmp_path / "log", tmp_path / "gate"
    assert assign(tmp_path, file) == 0
    note = (
        f"import os, time\nwith open({str(log)!r}, 'a') as log:\n    print(os.getpid(), file=log)"
    )
    wait = f"while not os.path.exists({str(gate)!r}):\n    time.sleep(0.01)"
    solve(tmp_path, "a", PER_FOOT, before=[note])
    solve(tmp_path, "b", PER_FOOT, before=[note, wait])
    log.touch()
    options = ["--jobs", 1, "--no-sandbox"]
    with subprocess.Popen(
        [sys.executable, "-m", "hpi_teach", *grade_arguments(tmp_path, file, *options)],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
        start_new_session=True,
    ) as process:
        while len(log.read_text().split()) < 3 and process.poll() is None:
            time.sleep(0.05)
        os.kill(int(log.read_text().split()[-1]), signal.SIGINT)  # the kernel, as on Windows
        time.sleep(0.5)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate()[1] == "hpi-teach: interrupted\n"
    assert process.returncode == 130
    assert all(has_ended(int(kernel)) for kernel in log.read_text().split())
    gate.touch()
    grade_here(monkeypatch)
    assert grade(tmp_path, file, *options) == 0
    assert totals(tmp_path) == {"a": 3, "b": 3}
    assert len(log.read_text().split()) == 5  # two runs each, and the one that was interrupted


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signal")
def test_a_kernel_that_the_system_ends_is_neither_charged_nor_remembered(
    tmp_path, capsys, monkeypatch
):
    file, is_short = own_assignment(tmp_path, ["a"]), tmp_path / "short of memory"
    assert assign(tmp_path, file) == 0
    ending = f"import os\nif os.path.exists({str(is_short)!r}):\n    os.kill(os.getpid(), 9)"
    solve(tmp_path, "a", PER_FOOT, before=[ending])
    is_short.touch()
    assert grade(tmp_path, file, "--no-sandbox") == 1
    assert "perhaps for lack of memory" in capsys.readouterr().err
    assert totals(tmp_path) == {"a": None}
    assert "not marked yet" in page(tmp_path, "feedback/a").text
    is_short.unlink()
    grade_here(monkeypatch)
    assert grade(tmp_path, file, "--no-sandbox") == 0
    assert totals(tmp_path) == {"a": 3}
