"""The path through the course, and the learner's progress along it."""

import html
import importlib
import pkgutil
import sys
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from IPython.display import HTML

from hpi_teach.course import lessons
from hpi_teach.course.checks import progress
from hpi_teach.course.lesson import Lesson


@dataclass(frozen=True)
class Entry:
    """A notebook's place in the course. `needs` numbers the lessons that it builds on."""

    name: str
    part: Literal["core", "elective", "review"]
    minutes: int
    needs: tuple[int, ...] = ()

    @property
    def number(self) -> int | None:
        """The lesson's number. A review has none."""
        return None if self.part == "review" else int(self.name[:2])


_PATH = [
    Entry("00_tour", "core", 15),
    Entry("01_linear_models", "core", 60),
    Entry("02_dummy_encoding", "core", 60, (1,)),
    Entry("03_decision_trees", "core", 60, (1, 2)),
    Entry("04_single_neuron", "core", 60, (1, 2)),
    Entry("05_layers_in_keras", "core", 90, (3, 4)),
    Entry("review_1", "review", 20, (5,)),
    Entry("06_median_misleads", "core", 50, (1, 3)),
    Entry("07_hedonic_index", "core", 55, (2, 6)),
    Entry("08_two_branch_network", "core", 60, (5, 7)),
    Entry("09_training", "core", 50, (8,)),
    Entry("10_shap_index", "core", 80, (8, 9)),
    Entry("11_build_it_yourself", "core", 80, (8, 9, 10)),
    Entry("review_2", "review", 20, (11,)),
    Entry("12_repeat_sales_and_forests", "elective", 60, (3, 7)),
    Entry("13_borrowing", "elective", 55, (9,)),
    Entry("14_every_home", "elective", 80, (11, 13)),
    Entry("15_local_markets", "elective", 50, (12, 13)),
    Entry("16_fair_valuation", "elective", 50, (7,)),
    Entry("17_your_own_sales", "elective", 65, (8, 15)),
    Entry("review_3", "review", 20, (17,)),
]
SYLLABUS = {entry.name: entry for entry in _PATH}
_ON_COLAB = "Colab gives each notebook a machine of its own, so this counts only this session."


def all_lessons() -> list[Lesson]:
    """Every lesson and review that has a file in ``course/lessons``, in the syllabus's order."""
    modules = pkgutil.iter_modules(lessons.__path__, prefix=f"{lessons.__name__}.")
    found = [importlib.import_module(module.name).lesson for module in modules]
    if unlisted := [lesson.name for lesson in found if lesson.name not in SYLLABUS]:
        raise LookupError(f"Add {', '.join(unlisted)} to the path in {__file__}.")
    return sorted(found, key=lambda lesson: list(SYLLABUS).index(lesson.name))


def sections() -> dict[str, list[Lesson]]:
    """The core and the electives, by heading. A review stands with the lessons before it."""
    core: list[Lesson] = []
    electives: list[Lesson] = []
    for lesson in all_lessons():
        (electives if electives or SYLLABUS[lesson.name].part == "elective" else core).append(
            lesson
        )
    return {"The core": core, "Electives": electives}


def show_progress() -> HTML:
    """A table of the lessons, with the exercises and quiz questions that you have got right."""
    rows = []
    for heading, section in sections().items():
        rows.append(_row("th", ["", heading, "Minutes", "Needs", "Exercises", "Quiz"]))
        rows += [_row("td", _cells(lesson)) for lesson in section]
    note = (
        _ON_COLAB if "google.colab" in sys.modules else f"As of {datetime.now():%d %b %Y, %H:%M}."
    )
    return HTML(f"<table>{''.join(rows)}</table><p>{note}</p>")


def _cells(lesson: Lesson) -> list[str]:
    entry, done = SYLLABUS[lesson.name], progress.done(lesson.name)
    return [
        "" if entry.number is None else str(entry.number),
        f'<a href="{lesson.name}.ipynb">{html.escape(lesson.title)}</a>',
        str(entry.minutes),
        ", ".join(map(str, entry.needs)),
        _bar(done, set(lesson.exercises)),
        _bar(done, {question.name for question in lesson.questions}),
    ]


def _bar(done: set[str], names: set[str]) -> str:
    count = len(done & names)
    bar = f'<progress value="{count}" max="{len(names)}"></progress> {count} of {len(names)}'
    return bar if names else ""


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f'<{tag} style="text-align: left">{c}</{tag}>' for c in cells) + "</tr>"
