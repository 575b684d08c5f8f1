"""Exam papers and their keys, read as a student and a marker would."""

import re
import shutil
from itertools import pairwise

import pytest
from bs4 import BeautifulSoup

from hpi_teach.cli import main
from hpi_teach.course.classroom.exam import LESSON_OF, draw_papers
from hpi_teach.course.review.bank import PROBLEMS

SECRET = "the secret of the tests"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def test_a_key_holds_the_answers_to_its_own_paper_and_the_paper_none(tmp_path, monkeypatch):
    monkeypatch.setattr("secrets.token_hex", lambda _: SECRET)
    assert main(["exam", "<i>Midterm</i>", "--lessons", "6", "--versions", "2"]) == 0
    for version in "AB":
        paper = read(tmp_path / f"exam/papers/paper_{version}.html")
        key = read(tmp_path / f"exam/keys/key_{version}.html")
        assert paper.h1.text.startswith("<i>Midterm</i>")
        assert re.search(rf"{version}-\w{{4}}", paper.body.text)[0] in key.body.text
        number, start, end = re.search(
            r"(\d+)\. An index stands at (\d+) in one year and (\d+)", paper.text
        ).groups()
        by_hand = f"{100 * (int(end) - int(start)) / int(start):.1f}"
        assert [cell.text for cell in key("tr")[int(number)]("td")] == [number, by_hand, "6"]
        working = f"100 × ({end} ÷ {start} − 1)"
        assert working in key("section")[int(number) - 1].text and not key("code")
        assert by_hand not in str(paper) and working not in paper.text


def test_versions_set_the_same_problems_with_answers_that_cannot_be_copied():
    papers = draw_papers(SECRET, range(18), len(PROBLEMS), 4)
    assert len({tuple(one.problem.name for one in paper.questions) for paper in papers}) == 4
    for problem in PROBLEMS:
        drawn = [one for paper in papers for one in paper.questions if one.problem is problem]
        answers = sorted(one.answer for one in [*drawn, problem.draw("1")])
        gaps = [b - a for a, b in pairwise(answers)]
        assert len(drawn) == 4 and min(gaps) > drawn[0].tolerance, problem.name


def test_every_lesson_gets_a_question_before_any_gets_two():
    [paper] = draw_papers(SECRET, range(1, 8), 7, 1)
    assert sorted(LESSON_OF[one.problem.topic] for one in paper.questions) == [*range(1, 8)]


def test_the_same_command_elsewhere_gives_another_exam(tmp_path):
    """So neither a student nor last year's class can make the instructor's keys."""
    assert main(["exam"]) == main(["exam", "--out", "guess"]) == 0
    mine, guess = (read(tmp_path / name / "keys/key_A.html") for name in ("exam", "guess"))
    assert mine.table.text != guess.table.text


def test_an_exam_can_grow_but_is_never_replaced(tmp_path):
    assert main(["exam"]) == main(["exam", "--versions", "4"]) == 0
    before = {path: path.read_bytes() for path in tmp_path.glob("exam/*/*")}
    assert len(before) == 9 and main(["exam", "--questions", "5"]) == 1
    assert {path: path.read_bytes() for path in before} == before


def test_a_key_in_other_words_is_kept_and_one_to_another_paper_stops_the_command(tmp_path):
    assert main(["exam"]) == 0
    key = tmp_path / "exam/keys/key_A.html"
    key.write_text(reworded := key.read_text("utf-8").replace("Answer:", "So"), "utf-8")
    assert main(["exam", "--versions", "4"]) == 0
    shutil.rmtree(tmp_path / "exam/papers")
    assert main(["exam", "--questions", "5"]) == 1
    assert key.read_text("utf-8") == reworded


@pytest.mark.parametrize(
    "options",
    ["--lessons 7-1", "--lessons 1-99", "--lessons 0", "--questions 99", "--versions 0"],
)
def test_an_impossible_exam_is_refused(tmp_path, options):
    assert main(["exam", *options.split()]) == 1
    assert not (tmp_path / "exam").exists()
