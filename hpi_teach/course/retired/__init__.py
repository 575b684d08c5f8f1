"""Exercises and open questions that have left the lessons, but that released notebooks still use.

Learners keep the notebooks that they have worked in. A module here has the name of a lesson's
module, and that lesson looks in it for any name that it no longer has.
"""

from hpi_teach.course.lesson import Lesson


def retired_from(current: Lesson) -> Lesson:
    """An empty lesson that starts from the givens of `current`, and may add or replace some."""
    lesson = Lesson(current.name, current.title)
    lesson.makers.update(current.makers)
    return lesson
