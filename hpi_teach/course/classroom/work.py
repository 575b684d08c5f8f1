"""`Work`: what an assignment's notebook calls. It checks an answer's form, never its value.

Students keep their notebooks across releases: this module's name, and what each format means,
must not change.
"""

import contextlib
from typing import Any

from IPython.core.getipython import get_ipython

from hpi_teach.course.classroom.answers.as_json import from_json, to_json
from hpi_teach.course.classroom.answers.forms import require_form
from hpi_teach.course.classroom.answers.typed_in import looks_typed_in
from hpi_teach.course.classroom.assignment import (
    FORMAT,
    built_in,
    built_in_notebook,
    load_assignment,
)
from hpi_teach.course.classroom.handout import CHECK
from hpi_teach.course.classroom.running import collecting
from hpi_teach.data.errors import InputError
from hpi_teach.views.card import Card
from hpi_teach.views.style import BLUE, GREY, ORANGE


class Work:
    """One student's copy of an assignment.

    Parameters
    ----------
    assignment, student : str
        They tell the grader what this notebook is, and whose.
    seed : int
        The student's data are drawn from it. The grader puts another seed in its place.
    format : int
        The version of the handed-out notebook.

    Examples
    --------
    >>> work = Work("1_dummies_and_trees", student="practice", seed=0, format=2)
    >>> work.check("air_gap", [1, 2], "a number")
    Not in the right form. Expected a number, but got 2 values.
    """

    def __init__(self, assignment: str, student: str, seed: int, format: int) -> None:
        if format > FORMAT:
            raise InputError("This notebook was made by a newer hpi-teach. Upgrade the package.")
        self.assignment, self.student, self.format = assignment, student, format
        self.seed = seed if collecting.collector is None else collecting.collector.seed
        self._answers: dict[str, Any] = {}
        self._typed_in: dict[str, bool] = {}

    def check(self, name: str, answer: Any, form: str) -> Card:
        """Hand in the answer to a task if it has the right form, whether or not it is right."""
        self._answers.setdefault(name, None)
        if answer is ... or answer is None:
            return Card("Not attempted.", f"Replace `...` with {form} and run the cell.", GREY)
        try:
            text = to_json(answer)  # check what the grader will receive, not what was typed
            require_form(received := from_json(text), form)
        except InputError as error:
            return Card("Not in the right form.", str(error), ORANGE)
        self._answers[name] = received
        self._typed_in[name] = looks_typed_in(name, received, _cells_run())
        if collecting.collector is not None:
            collecting.collector.keep_checked(name, text)
        return Card("In the right form.", "Whether it is right is decided in marking.", BLUE)

    def summary(self) -> Card:
        """Which tasks still lack an answer in the right form, and which answers look typed in."""
        # A cell that crashed never reached its check, so look for the checks in the text too.
        texts = _cells_run()
        with contextlib.suppress(OSError):  # an instructor's own assignment, or the sandbox
            texts.insert(0, built_in_notebook(self.assignment).read_text(encoding="utf-8"))
        tasks = dict.fromkeys([*CHECK.findall("\n".join(texts)), *self._answers])
        missing = [f"`{name}`" for name in tasks if self._answers.get(name) is None]
        notes = [f"Still to do: {', '.join(missing)}."] if missing else []
        if self.format > 1 and (typed := [f"`{n}`" for n in tasks if self._typed_in.get(n)]):
            notes.append(
                f"A figure seems to be typed in for {', '.join(typed)}. Your code is marked on "
                "other data, where it would be wrong: compute it instead."
            )
        color = ORANGE if notes else BLUE
        if self._is_practice():
            notes.append("This is a practice copy, not one to hand in.")
            if self.assignment in built_in():
                notes.append("To mark it, run `work.mark()`.")
        elif not notes:
            notes.append("Check your written answer, save the notebook and hand it in.")
        title = f"{len(tasks) - len(missing)} of {len(tasks)} answers are ready."
        return Card(title, " ".join(notes), color)

    def mark(self) -> Card:
        """Mark the tasks of a practice copy, with the feedback that the grader would give."""
        if not self._is_practice():
            return Card("Not marked.", "This copy is marked after you hand it in.", GREY)
        if self.assignment not in built_in():
            return Card("Not marked.", "The students' edition has no solutions to mark with.", GREY)
        assignment = load_assignment(self.assignment)
        verdicts = assignment.judge(self._answers, self.seed, self.format)
        verdicts = assignment.with_slips_named(verdicts, self._answers, self.seed, self.format)
        earned = sum(assignment.marks_for(verdicts).values())
        title = f"{earned:g} of {assignment.total_marks - assignment.written_marks:g} marks."
        notes = [f"`{name}`: {v.message}" for name, v in verdicts.items() if v.outcome != "right"]
        return Card(title, " ".join(notes) or "Every task is right.", BLUE)

    def _is_practice(self) -> bool:
        return self.seed == 0 and built_in_notebook(self.assignment).is_file()


def _cells_run() -> list[str]:
    """The code of every cell that this kernel has run, in order."""
    shell = get_ipython()
    return list(shell.user_ns.get("_ih", [])) if shell else []
