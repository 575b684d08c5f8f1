"""Turn the answers that a notebook's runs brought back into marks, in the grader's own process."""

import contextlib
from typing import Any

import numpy as np

from hpi_teach.course.checks.exercise import Verdict
from hpi_teach.course.classroom.answers.as_json import from_json
from hpi_teach.course.classroom.answers.plain_network import PlainNetwork
from hpi_teach.course.classroom.assignment import Assignment
from hpi_teach.course.classroom.grading.result import Result
from hpi_teach.course.classroom.running.runner import Run

_TYPED_IN = Verdict(
    "not yet",
    "That is right for your own data, but your code gave a wrong result on other data. "
    "A figure was probably typed in, not computed.",
    "typed_in",
)


def mark(result: Result, assignment: Assignment, format: int, runs: dict[int, Run]) -> None:
    """Enter in `result` the marks for two runs, by seed. The first is the one that counts.

    In format 1 that is the run on the student's own data, and otherwise the one on unseen data.
    """
    (seed, run), (other_seed, other_run) = runs.items()
    answers, others = _read(run), _read(other_run)
    unmoved = {task for task, text in run.answers.items() if text == other_run.answers.get(task)}
    verdicts = assignment.judge(answers, seed, format, typed_in=unmoved)
    wrong = [task for task, verdict in verdicts.items() if verdict.outcome == "not yet"]
    if wrong and format > 1:
        at_home = assignment.judge(others, other_seed, format, typed_in=unmoved)
        for task in wrong:
            if at_home[task].outcome == "right":
                # A network that cleared its bar at home is not failed for an unlucky draw.
                is_network = isinstance(others[task], PlainNetwork)
                verdicts[task] = at_home[task] if is_network else _TYPED_IN
    result.verdicts, result.marks = verdicts, assignment.marks_for(verdicts)
    result.answers, result.own_answers = answers, others if format > 1 else answers
    result.problems = run.problems


def figures(
    assignment: Assignment, answers: dict[str, Any], seed: int, format: int
) -> dict[str, str]:
    """What a written answer may quote, by label. Without any named, each task's short answer."""
    givens, found = assignment.givens_for(seed, format, answers), dict[str, Any]()
    for function in assignment.figure_makers:
        with contextlib.suppress(Exception):  # an answer that it needs is missing or malformed
            found |= givens.call(function)
    shown = {}
    for label, value in (found if assignment.figure_makers else answers).items():
        with contextlib.suppress(TypeError, ValueError):  # not numbers
            numbers = np.asarray(value, dtype=float)  # None becomes NaN
            if numbers.size <= 12 and np.isfinite(numbers).all():
                shown[label] = "; ".join(map(_rounded, numbers.flat))
    return shown


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.4g}"


def _read(run: Run) -> dict[str, Any]:
    answers = {}
    for task, text in run.answers.items():
        with contextlib.suppress(Exception):  # the student's code can send anything
            answers[task] = from_json(text)
    return answers
