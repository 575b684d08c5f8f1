"""`Task`: an exercise for marks, and a verdict that says nothing of the right answer."""

import ast
import contextlib
import itertools
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.course.checks.exercise import (
    EXACT,
    Exercise,
    Function,
    Verdict,
    first_match,
    in_other_forms,
    prose,
    quietly,
)
from hpi_teach.course.checks.forms import FORMS, related
from hpi_teach.course.checks.givens import Givens
from hpi_teach.course.checks.matching import matches
from hpi_teach.course.checks.own_code import OwnCode

_ROUNDED = Verdict(
    "not yet", "Your method is right, but you rounded the result. Hand in every digit.", "rounded"
)


@dataclass(frozen=True)
class Task(Exercise):
    """Its `marks` are given in full or not at all.

    With ``compare=False`` the solution is not run, as no two trained networks are equal. The task
    is then judged by what it `accepts`, if anything, and by its requirements.
    """

    marks: float = 1
    accepted: list[Function] = field(default_factory=list)
    requirements: list[Function] = field(default_factory=list)

    def accepts(self, function: Function) -> Function:
        """Decorate a function of any givens that returns a right answer, or None if it has none."""
        self.accepted.append(function)
        return function

    def requirement(self, function: Function) -> Function:
        """Decorate a function of the answer, and of any givens, that must return True.

        Its docstring is the feedback when it does not.
        """
        self.requirements.append(function)
        return function

    def judge(self, answer: Any, givens: Givens) -> Verdict:
        if answer is None:
            return Verdict("not attempted", "No answer was found.")
        right = self._right(givens)
        if not right or any(self._equal(answer, result) for result in right):
            return self._unmet(answer, givens) or Verdict("right", "Right.")
        for mistake in self.mistakes:
            if self._equal(answer, _result(mistake, givens)):
                return Verdict("not yet", prose(mistake), mistake.__name__)
        if any(self._equal(answer, result, _rounding_of(answer)) for result in right):
            return _ROUNDED
        unnamed = Verdict("not yet", f"That is not the expected result. {self.hint}")
        return unnamed if self.compare else self._unmet(answer, givens) or unnamed

    def slip_in(self, answer: Any, givens: Givens) -> Verdict | None:
        """Name a slip as a lesson would, but by value alone: none of the student's code is run."""
        with quietly():  # an answer can have any shape at all
            right = [result for result in self._right(givens) if result is not None]
            if pd.isna(np.asarray(answer)).any():  # which any slip may give that fails
                return None
            forms = [form for result in right for form in in_other_forms(result, list(FORMS))]
            slips = self._slipped(givens, OwnCode()) if self.compare else []
            if found := first_match(answer, itertools.chain(slips, forms), EXACT, self.atol):
                return replace(found, message=f"{found.message} {self.hint}")
            if relation := related(answer, np.asarray(right[0], float)):  # it would quote labels
                return Verdict("not yet", f"{relation[1]} {self.hint}", relation[0])
        return None

    def _quoted(self, code: ast.AST) -> str:
        return ""  # a student may hand in again, or pass the feedback on

    def _right(self, givens: Givens) -> list[Any]:
        accepted = [_result(function, givens) for function in self.accepted]
        return [givens.call(self.solution), *accepted] if self.compare else accepted

    def _equal(self, answer: Any, result: Any, slack: float = 0) -> bool:
        with contextlib.suppress(Exception):  # an answer can have any shape at all
            return result is not None and matches(answer, result, self.rtol, self.atol + slack)
        return False

    def _unmet(self, answer: Any, givens: Givens) -> Verdict | None:
        for requirement in self.requirements:
            try:
                if not givens.call(requirement, answer):
                    return Verdict("not yet", prose(requirement), requirement.__name__)
            except Exception as error:
                cause = f"{requirement.__name__} raised {type(error).__name__}"
                return Verdict("not yet", f"Your answer could not be tried out. {self.hint}", cause)
        return None


def _result(function: Function, givens: Givens) -> Any:
    """None if it fails, as it may when it starts from one of the student's own answers."""
    with contextlib.suppress(Exception):
        return givens.call(function)


def _rounding_of(answer: Any) -> float:
    """How far rounding can have moved these numbers, if they have two to six digits.

    >>> _rounding_of([152.5, 100]), _rounding_of(84_000), _rounding_of(1 / 3), _rounding_of(0)
    (0.05, 500.0, 0, 0)
    """
    with contextlib.suppress(TypeError, ValueError, OverflowError):  # not numbers, or only zeros
        numbers = np.asarray(answer, dtype=float)
        first = int(f"{np.abs(numbers).max():e}".partition("e")[2])
        for last in range(first - 1, first - 6, -1) if numbers.any() else ():
            if np.allclose(numbers.round(-last), numbers, rtol=2e-7, atol=0):  # float32 too
                return 10.0**last / 2
    return 0
