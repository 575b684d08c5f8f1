"""Runs inside a lesson's kernel: uses the widgets that its cells showed."""

import asyncio

from hpi_teach.course.checks import progress
from hpi_teach.course.checks.quiz import Quiz
from hpi_teach.course.site import frames
from hpi_teach.views.widget import Explorer


async def use(outputs, lesson):
    """Move each control, answer the quiz, and print the names in the saved progress."""
    for explorer, asked in frames.explorers(outputs, lesson):
        frames.plan(explorer, asked)  # which refuses a question's setting that no control has
    for widget in list(outputs.values()):
        if isinstance(widget, Explorer):
            before = bytes(widget.picture.value)
            for control in widget.controls.values():
                move(control)
            while "<progress" in widget.status.value:  # a slow plot: only the last move is drawn
                await asyncio.sleep(0.05)
            assert (widget.status.value, bytes(widget.picture.value) != before) == ("", True)
        if isinstance(widget, Quiz):
            for page, question in zip(widget.children, widget.questions, strict=True):
                page.children[1].value = question.right
    print(*progress.done(lesson.name))


def move(control):
    assert "," not in getattr(control, "readout_format", ""), "the box would misread its own text"
    if hasattr(control, "options"):
        control.index = abs(control.index - 1)
    elif isinstance(control.value, bool):
        control.value = not control.value
    else:
        control.value += control.step if control.value < control.max else -control.step
