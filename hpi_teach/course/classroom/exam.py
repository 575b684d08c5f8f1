"""Exam papers in several versions, and their keys, from the reviews' bank of problems.

Every version sets the same problems, so they are equally hard, in another order and with other
numbers. They come from a random secret, which is kept with the keys and which nobody chooses.
"""

import hashlib
import itertools
import random
import re
import secrets
import string
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from hpi_teach.course.classroom.reporting import render
from hpi_teach.course.notebooks import topic
from hpi_teach.course.review.bank import PROBLEMS
from hpi_teach.course.review.problem import Drawn, Problem
from hpi_teach.course.syllabus import SYLLABUS
from hpi_teach.data.errors import InputError, require_known
from hpi_teach.data.saving import replacing

LESSON_OF = {topic(name): one.number for name, one in SYLLABUS.items() if one.number is not None}
_SECRET = "keys/secret.txt"
_DRAWS = 50  # in search of an answer that no other version has


@dataclass(frozen=True)
class Paper:
    """One version of an exam."""

    version: str
    questions: list[Drawn]

    @property
    def code(self) -> str:
        """Printed on the paper and on its key, so that no paper is marked with another's."""
        text = "\n".join(question.text for question in self.questions)
        return f"{self.version}-{hashlib.sha256(text.encode()).hexdigest()[:4].upper()}"


def lessons_in(text: str) -> set[int]:
    """
    >>> sorted(lessons_in("1-3, 12"))
    [1, 2, 3, 12]
    """
    numbers: set[int] = set()
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", part)
        if not found or (first := int(found[1])) > (last := int(found[2] or first)):
            raise InputError(f"Write the lessons as numbers, such as 1-7,12, not {text!r}.")
        for end in (first, last):
            require_known(end, LESSON_OF.values(), "lesson")
        numbers.update(range(first, last + 1))
    return numbers


def secret_of(folder: Path) -> str:
    """That of the exam in this folder, or else a new one."""
    path = folder / _SECRET
    return path.read_text("utf-8") if path.exists() else secrets.token_hex(32)


def draw_papers(
    secret: str, lessons: Collection[int], questions: int | None, versions: int
) -> list[Paper]:
    """The same arguments give the same papers, and more versions leave the earlier as they were."""
    if not 1 <= versions <= len(string.ascii_uppercase):
        raise InputError(f"--versions must be from 1 to 26, not {versions}.")
    problems = _chosen(lessons, questions, random.Random(secret))
    # A review opens with seed 1, so students have seen those numbers worked out.
    taken = {problem.name: [problem.draw("1").answer] for problem in problems}
    papers = []
    for version in string.ascii_uppercase[:versions]:
        drawn = [_unlike(one, f"{secret}/{version}", taken[one.name]) for one in problems]
        random.Random(f"{secret}/{version}").shuffle(drawn)
        papers.append(Paper(version, drawn))
    return papers


def write_papers(papers: list[Paper], title: str, secret: str, folder: Path) -> None:
    """Write ``papers/`` and ``keys/``. Another exam's are never replaced: they may be printed."""
    pages = {folder / _SECRET: secret}
    for paper in papers:
        pages[folder / "papers" / f"paper_{paper.version}.html"] = render(
            "paper", title, paper=paper
        )
        key = folder / "keys" / f"key_{paper.version}.html"
        if not (key.exists() and paper.code in key.read_text("utf-8")):  # however it is worded
            pages[key] = render("key", title, paper=paper, lesson_of=LESSON_OF)
    if any(path.exists() and path.read_text("utf-8") != text for path, text in pages.items()):
        raise InputError(
            f"{folder} holds another exam, whose keys you may still need. "
            "Name a new folder with --out, or delete that one."
        )
    for path, text in pages.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")


def _chosen(lessons: Collection[int], count: int | None, chance: random.Random) -> list[Problem]:
    """One from each lesson before a second from any."""
    pool = [problem for problem in PROBLEMS if LESSON_OF[problem.topic] in lessons]
    count = min(10, len(pool)) if count is None else count
    if not 1 <= count <= len(pool):
        raise InputError(
            f"The bank has {len(pool)} problems on those lessons, so it cannot give {count}. "
            "Change --questions or --lessons."
        )
    chance.shuffle(pool)
    turns = {problem.topic: itertools.count() for problem in pool}
    return sorted(pool, key=lambda problem: next(turns[problem.topic]))[:count]


def _unlike(problem: Problem, seed: str, taken: list[float]) -> Drawn:
    """A draw whose answer is not among those `taken`, or failing that was taken longest ago."""

    def last_use(drawn: Drawn) -> int:
        alike = [abs(drawn.answer - answer) <= 2 * drawn.tolerance for answer in taken]
        return max(itertools.compress(range(len(taken)), alike), default=-1)

    drawn = min((problem.draw(f"{seed}/{turn}") for turn in range(_DRAWS)), key=last_use)
    taken.append(drawn.answer)
    return drawn
