"""The rule: no other file outranks a student's own work, and no mark falls unless it is told."""

import json
import random
from itertools import chain

import pytest
from classroom import marks, page, rows
from nbformat.v4 import new_markdown_cell
from small_class import LESSON, MARKS, SmallClass, essay, notebook_of

from hpi_teach.course.notebooks import checked_in

NAMES = {"ann": "Ann One", "bo": "Bo Two", "cy": "Cy Three"}
SORRY = "Sorry it is late"


@pytest.fixture
def course(tmp_path, monkeypatch):
    return SmallClass(tmp_path, monkeypatch, NAMES)


@pytest.fixture
def marked(course):
    """Ann has 7 for her tasks and 6 for her essay."""
    course.receive("ann.ipynb", course.work("ann", written=essay("Ann")))
    course.grade()
    course.mark(lambda _: {"mark": 6, "comment": "Well argued, Ann."})
    assert course.grade()["ann"] == 13
    return course


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_the_rule_holds_through_any_sequence_of_mishaps(course, seed):
    """The expected marks come from what each student really wrote, which the grader cannot know."""
    chance, folder = random.Random(seed), {}
    seen = {student: [] for student in NAMES}  # the tasks and the essay of their own graded work
    given, before = {}, dict.fromkeys(NAMES)

    def hand_in(step):
        student, other = chance.sample([*NAMES], 2)
        tasks = chance.sample([*MARKS], chance.randint(1, 3))
        text = chance.choice([essay(f"{student} in step {step}"), ""])
        own = sum(map(MARKS.get, tasks)), text
        setup = course.work(student).cells[0].source
        notebook, holds = chance.choice(
            [
                *[(course.work(student, tasks, text), own)] * 3,
                (course.work(student, []), None),
                (course.work(other, MARKS, essay(f"{other}, copied in step {step}")), None),
                (notebook_of(chance.choice([setup, "x = 1"]), 2 * essay("a scrap")), None),
                (LESSON, None),
                ("cut sh", None),
            ]
        )
        name = chance.choice(["{}.ipynb", "{}/final.ipynb"]).format(student)
        course.receive(name, notebook)
        folder[name] = student, holds

    for step in range(9):
        for _ in range(chance.randint(0 if step else 1, 4)):
            hand_in(step)
        if len(folder) > 1 and chance.random() < 0.3:
            (course.inbox / (name := chance.choice(sorted(folder)))).unlink()
            del folder[name]
        now = course.grade()
        for student, name in NAMES.items():
            theirs = [holds for who, holds in folder.values() if who == student and holds]
            # Two essays that arrive together have no certain order.
            arrived = [holds for holds in theirs if holds not in [*chain(*seen[student])]]
            seen[student].append(arrived)
            if work := [*chain(*seen[student])]:
                batches = [{given.get((student, text)) for _, text in one} for one in seen[student]]
                latest = [found - {None} for found in batches if found - {None}][-1:]
                scraps = {mark for (who, text), mark in given.items() if who == student}
                allowed = latest[0] if latest else {0} | ({1} & scraps)
                assert now[student] - max(tasks for tasks, _ in work) in allowed
                if essays := {text for _, text in work if text}:
                    headings = page(course.folder, "written")("h2")
                    [heading] = [one for one in headings if one.text.startswith(student)]
                    assert heading.find_next("blockquote").text in essays
                assert "copied" not in page(course.folder, f"feedback/{student}").text
            assert essay("1") not in page(course.folder, "written").text  # the lesson's
            old, new = before[student], now[student]
            if old is not None and (new is None or new < old):
                figures = f"from {old:g} to {'none' if new is None else f'{new:g}'}"
                assert f"{student} ({name}): the total fell {figures}" in course.told
            else:
                assert f"{student} ({name}): the total" not in course.told
        before = now

        def mark_of(row):
            is_scrap = "scrap" in row["answer"]
            mark = given[row["id"], row["answer"]] = 1 if is_scrap else chance.randint(2, 6)
            return {"mark": mark, "comment": row["answer"]}

        if chance.random() < 0.6:
            course.mark(mark_of)


@pytest.mark.slow
@pytest.mark.parametrize("is_forgotten", [False, True])
def test_a_copy_that_is_replaced_takes_its_mark_and_comment_with_it(marked, is_forgotten):
    marked.receive("bo.ipynb", marked.work("ann", written=essay("Ann")))
    marked.grade()
    marked.mark(lambda _: {"mark": 5, "comment": "Familiar."})
    assert marked.grade()["bo"] == 12
    assert (
        "written answer is nearly the same as that of ann" in marks(marked.folder)["bo"]["similar"]
    )
    marked.receive("bo.ipynb", marked.work("bo", ["twice"], essay("Bo")))
    for path in marked.grades.glob("handed_in/bo *") if is_forgotten else ():
        path.unlink()
    assert marked.grade() == {"ann": 13, "bo": 2, "cy": None}
    assert "bo (Bo Two): the total fell from 12 to 2." in marked.told
    assert "Familiar" not in page(marked.folder, "feedback/bo").text
    assert [row["mark"] for row in rows(marked.grades / "written_marks.csv")] == ["6", "5", ""]
    marked.grade()
    assert "fell" not in marked.told and "from 12 to 2" in page(marked.folder, "summary").text


def test_a_copy_never_outranks_own_work_but_does_a_blank_handout(course):
    for student, tasks in {"bo": ["once"], "cy": []}.items():
        course.receive(f"{student}/own.ipynb", course.work(student, tasks))
        course.receive(f"{student}/z.ipynb", course.work("ann"))
    assert course.grade() == {"ann": None, "bo": 1, "cy": 7}
    assert "bo/z.ipynb" in marks(course.folder)["ann"]["notes"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ann.ipynb", "ann.zip/z.ipynb"])
@pytest.mark.parametrize("mishap", ["scratch", "lesson", "blank", "note", "damaged"])
def test_a_later_file_costs_nothing(marked, mishap, name):
    setup = marked.work("ann").cells[0].source
    later = {
        "scratch": notebook_of(f"{setup}\nonce = 5", 3 * essay("a scrap")),
        "lesson": LESSON,
        "blank": marked.work("ann", []),
        "note": marked.work("ann", written=SORRY),
        "damaged": [],
    }
    marked.receive(name, later[mishap])
    assert marked.grade()["ann"] == 13
    assert page(marked.folder, "written").blockquote.text == essay("Ann")
    assert "answers to mark" not in marked.told
    assert "summary.html: ann" in marked.told


def test_a_mark_stands_until_the_changed_answer_has_one(marked):
    notebook = marked.work("ann", written=essay("Ann"))
    notebook.cells.append(new_markdown_cell(SORRY))
    marked.receive("ann.ipynb", notebook)
    assert marked.grade()["ann"] == 13
    assert "for another version" in page(marked.folder, "feedback/ann").text
    marked.mark(lambda _: {"mark": 4})
    assert marked.grade()["ann"] == 11
    assert "from 13 to 11" in marked.told


def test_a_row_added_by_hand_is_not_for_an_answer_that_came_since(course):
    course.receive("ann.ipynb", course.work("ann", written=essay("a draft")))
    course.grade()
    with (course.grades / "written_marks.csv").open("a") as sheet:
        sheet.write("ann,,2\nbo,,5\n")
    course.receive("ann.ipynb", course.work("ann", written=essay("the final version")))
    assert course.grade() == {"ann": 9, "bo": 5, "cy": None}
    assert "written_marks.csv: 1" in course.told


def test_a_fall_is_told_in_a_folder_from_before_there_was_a_history(marked):
    (marked.grades / "history.json").unlink()
    (marked.grades / "written_marks.csv").unlink()
    marked.grade()
    assert "ann (Ann One): the total fell from 13 to 7." in marked.told


def test_a_strangers_copy_is_forgotten_once_it_is_put_in_its_place(course):
    course.receive("nickname_1002_7_hw.ipynb", course.work("ann"))
    assert course.grade()["ann"] == 7
    (course.inbox / "nickname_1002_7_hw.ipynb").rename(course.inbox / "bo.ipynb")
    course.receive("ann.ipynb", course.work("ann", ["once"]))
    assert course.grade()["ann"] == 1


@pytest.mark.parametrize("kind", ["markdown", "raw"])
def test_an_answer_in_a_cell_that_became_text_is_marked(course, kind):
    notebook = course.work("ann", written=essay("Ann"))
    for cell in [notebook.cells[0], next(filter(checked_in, notebook.cells))]:
        cell.cell_type = kind
    course.receive("Untitled.ipynb", notebook)
    turned_off = course.work("bo")
    turned_off.cells.append(new_markdown_cell('once = 0\nwork.check("once", once, "a number")'))
    course.receive("bo.ipynb", turned_off)
    assert course.grade() == {"ann": 7, "bo": 7, "cy": None}
    assert page(course.folder, "written").blockquote.text == essay("Ann")


def test_a_student_who_is_missing_from_the_roster_is_named(marked):
    (marked.folder / "roster.csv").write_text("id\nbo\n")
    marked.grade()
    assert "'ann'. Add that student to the roster" in marked.told and "Rename" not in marked.told
    assert "from 13 to none" in marked.told


def test_the_count_of_unchanged_work_is_of_students_and_not_of_versions(course):
    course.receive("bo.ipynb", course.work("bo"))
    for tasks in (["once"], ["twice"], MARKS):
        course.receive("ann.ipynb", course.work("ann", tasks))
        course.grade()
    assert "not run again: 1." in course.told
    course.grade()
    assert "not run again: 2." in course.told


def test_the_feedback_names_the_slip_in_the_version_that_counts(course):
    slipped = course.work("ann")
    cell = next(cell for cell in slipped.cells if checked_in(cell) == "twice")
    cell.source = cell.source.replace("2 * work.seed", "work.seed")
    course.receive("ann.ipynb", slipped)
    course.receive("ann/later.ipynb", course.work("ann", ["once"]))
    assert course.grade()["ann"] == 5
    assert "if you leave out a factor. Multiply." in page(course.folder, "feedback/ann").text


def test_a_files_name_cannot_rewrite_the_terminal(course):
    course.receive("all.zip/\x1b[2J.ipynb", LESSON)
    course.grade()
    assert "Not marked: all.zip/?[2J.ipynb" in course.told


def test_a_time_that_the_last_release_misread_is_read_again(course):
    for time, text in {"112 PM": "a draft", "530 PM": "the final version"}.items():
        name = f"3-7 - Ann One - Mar 1, 2027 {time}/hw.ipynb"
        course.receive(name, course.work("ann", written=essay(text)))
    course.grade()
    for path in course.grades.glob("handed_in/*"):
        kept = json.loads(path.read_bytes())
        old = {key: kept[key] for key in ("name", "modified", "code", "prose", "given", "problem")}
        when = "2027-03-01 23:02:00" if "112 PM" in kept["name"] else kept["sent"]
        path.write_text(json.dumps(old | {"when": when}))
    next(course.inbox.glob("*112 PM/*")).unlink()
    course.grade()
    assert page(course.folder, "written").blockquote.text == essay("the final version")
