"""The front page's list of lessons, and the links under each lesson's title."""

import html
from collections.abc import Collection
from pathlib import Path

from hpi_teach.course.delivery import colab
from hpi_teach.course.lesson import Lesson
from hpi_teach.course.syllabus import SYLLABUS, sections


def complete_front_page(source: Path, with_slides: Collection[str], repository: str | None) -> None:
    """Put the lessons in ``index.md``, and any page of the manual that its menu does not name."""
    front = (source / "index.md").read_text("utf-8")
    names = {page.stem for page in source.glob("*.md")} - {"index", *front.splitlines()}
    if names:
        front += "\n".join(
            ["\n```{toctree}", ":caption: More", ":maxdepth: 1", "", *sorted(names), "```"]
        )
    front = front.replace("<!-- lessons -->", _lesson_tables(with_slides))
    link = repository and f'<a href="{html.escape(repository)}">Get the full source</a>'
    where = f'<p class="buttons">{link}</p>' if link else "Ask whoever published this site for it."
    front = front.replace("<!-- source -->", where)
    (source / "index.md").write_text(front, "utf-8")


def _lesson_tables(with_slides: Collection[str]) -> str:
    """Markdown for each part of the syllabus: its length, a table, and its part of the menu."""
    parts = []
    for heading, lessons in sections().items():
        hours = (
            sum(
                SYLLABUS[lesson.name].minutes
                for lesson in lessons
                if SYLLABUS[lesson.name].part != "review"
            )
            / 60
        )
        parts += [
            f"## {heading}: about {hours:.0f} hours",
            "",
            "| Lesson | Minutes | Needs | |",
            "|---|--:|---|---|",
        ]
        parts += [_row(lesson, lesson.name in with_slides) for lesson in lessons]
        parts += ["", "```{toctree}", f":caption: {heading}", ":hidden:", ""]
        parts += [*(f"notebooks/{lesson.name}" for lesson in lessons), "```", ""]
    return "\n".join(parts)


def lesson_links(name: str, has_slides: bool, address: str | None) -> str:
    """HTML that leads from a lesson's page to the places where it can be run or shown."""
    links = ['<a href="../index.html#for-learners">Get the course</a>']
    if has_slides:
        links.append(f'<a href="../slides/{name}.pdf">Slides (PDF)</a>')
    if address and (link := colab.link(address, f"{name}.ipynb")):
        links.append(f'<a href="{html.escape(link)}">Open in Colab</a>')
    elif address:
        links.append(
            f'<a href="../{colab.FOLDER}/{name}.ipynb" download>Download for Colab</a> then choose '
            "File > Upload notebook there."
        )
    return f'<p class="buttons">{" ".join(links)}</p>'


def _row(lesson: Lesson, has_slides: bool) -> str:
    entry = SYLLABUS[lesson.name]
    title = f"{entry.number}. {lesson.title}" if entry.number else lesson.title
    slides = f'<a href="slides/{lesson.name}.pdf">Slides</a>' if has_slides else ""
    needs = ", ".join(map(str, entry.needs))
    return f"| [{title}](notebooks/{lesson.name}.ipynb) | {entry.minutes} | {needs} | {slides} |"
