"""The lessons in order, and the learner's progress through them."""

import html
import importlib
import pkgutil

from IPython.display import HTML

from hpi_teach.course import lessons
from hpi_teach.course.checks import progress
from hpi_teach.course.lesson import Lesson


def all_lessons() -> list[Lesson]:
    """Every lesson that has a file in ``course/lessons``, in the order of their notebooks."""
    modules = pkgutil.iter_modules(lessons.__path__, prefix=f"{lessons.__name__}.")
    found = [importlib.import_module(module.name).lesson for module in modules]
    return sorted(found, key=lambda lesson: lesson.name)


def show_progress() -> HTML:
    """A table of the lessons, with the exercises and quiz questions that you have got right."""
    rows = []
    for lesson in all_lessons():
        done = progress.done(lesson.name)
        link = f'<a href="{lesson.name}.ipynb">{html.escape(lesson.title)}</a>'
        exercises = _bar(done, set(lesson.exercises))
        quiz = _bar(done, {question.name for question in lesson.questions})
        rows.append(_row("td", [str(int(lesson.name[:2])), link, exercises, quiz]))
    return HTML(f"<table>{_row('th', ['', 'Lesson', 'Exercises', 'Quiz'])}{''.join(rows)}</table>")


def _bar(done: set[str], names: set[str]) -> str:
    count = len(done & names)
    bar = f'<progress value="{count}" max="{len(names)}"></progress> {count} of {len(names)}'
    return bar if names else ""


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f'<{tag} style="text-align: left">{c}</{tag}>' for c in cells) + "</tr>"
