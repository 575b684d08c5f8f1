"""`Exercise`: a solution function, the usual mistakes, and the verdict on an answer."""

import ast
import contextlib
import inspect
import io
import itertools
import textwrap
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from hpi_teach.course.checks.clues import NO_CLUE, clue, typed_as_prose
from hpi_teach.course.checks.failures import NotYet, explain
from hpi_teach.course.checks.forms import FORMS, UNITS, related
from hpi_teach.course.checks.givens import Givens
from hpi_teach.course.checks.matching import half_last_digit, matches
from hpi_teach.course.checks.own_code import OwnCode
from hpi_teach.course.checks.slips import as_code, slips_of

Function = Callable[..., Any]
Result = tuple[str, str, Any]  # a mistake's name, its words, and the answer that it gives

EXACT = 1e-5  # as close as two sums in float32 can be expected to agree
_PATIENCE = 2.0  # CPU seconds that one exercise may spend on trying out slips
_NOTHING = (
    "That gives `None`. Is a `return` missing? `print` shows a value, but hands back nothing."
)


@dataclass(frozen=True)
class Verdict:
    """How an answer fared. `mistake` names the usual mistake or the diagnosis, if any."""

    outcome: Literal["not attempted", "right", "not yet"]
    message: str
    mistake: str | None = None


_NOT_ATTEMPTED = Verdict("not attempted", "Replace `...` with your answer and run the cell.")


@dataclass(frozen=True)
class Exercise:
    """One blank to fill.

    Parameters
    ----------
    solution : function
        Its name is the exercise's, its parameters are givens, and its docstring is the remark
        that follows a right answer. It ends in ``return <its own name>``.
    hint : str
        A push in the right direction.
    probe : function, optional
        Reduces an answer that cannot be compared, such as a model or a function, to something
        that can: its predictions, say, or its layer sizes. Further parameters are givens.
    rtol, atol : float
        How close numbers must be.
    second_hint : str, optional
        A stronger push, folded away under the first.
    compare : bool
        Whether the answer must match the solution's. A trained network never does. With False
        the check runs neither solution nor mistakes: an answer is right if no `diagnosis` objects.
    remark : function, optional
        Of the probe's result and any givens: a sentence on a right answer, such as its score.
    """

    solution: Function
    hint: str
    probe: Function | None = None
    rtol: float = 1e-3
    atol: float = 1e-9
    second_hint: str = ""
    compare: bool = True
    remark: Function | None = None
    mistakes: list[Function] = field(default_factory=list)
    diagnoses: list[Function] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.solution.__name__

    @property
    def needs(self) -> list[str]:
        """The givens that the verdict on an answer starts from."""
        tests = [test for test in (self.probe, *self.diagnoses) if test]
        names = [name for test in tests for name in list(inspect.signature(test).parameters)[1:]]
        names += inspect.signature(self.solution).parameters if self.compare else []
        return list(dict.fromkeys(names))

    def mistake(self, function: Function) -> Function:
        """Decorate a function that makes a usual mistake. Its docstring explains the mistake."""
        self.mistakes.append(function)
        return function

    def diagnosis(self, function: Function) -> Function:
        """Decorate a function of the probe's result, and of any givens, that looks for one fault.

        It returns something false if the fault is absent. Otherwise the learner sees the text
        that it returns, if any, and then its docstring. The first fault found is the verdict.
        """
        self.diagnoses.append(function)
        return function

    def judge(self, answer: Any, givens: Givens) -> Verdict:
        """Look for each diagnosis's fault, then compare with the solution and each mistake."""
        if _holds(answer, ...):
            return _NOT_ATTEMPTED
        solution = self._results(self.solution, givens)[0] if self.compare else None
        try:
            got = answer if _holds(answer, None) else self.comparable(answer, givens)
            verdict = self._verdict(got, givens)
        except Exception as error:  # the learner's own function or model may raise anything
            named = error.mistake if isinstance(error, NotYet) else None
            verdict = Verdict("not yet", explain(error, answer, solution), named)
        if verdict.outcome == "not yet" and not verdict.mistake:
            return Verdict("not yet", typed_as_prose(answer, solution) or verdict.message)
        return verdict

    def accepts_with(self, answer: Any, givens: Givens) -> bool:
        """Would the answer be right with these givens, which may be unfit for the solution?"""
        with quietly():
            got = self.comparable(answer, givens)
            return not self._diagnose(got, givens) and (
                not self.compare
                or matches(got, self._results(self.solution, givens)[1], self.rtol, self.atol)
            )
        return False

    def _verdict(self, got: Any, givens: Givens) -> Verdict:
        if _holds(got, ...):
            return _NOT_ATTEMPTED
        if _holds(got, None):
            return Verdict("not yet", _NOTHING)
        objection = self._diagnose(got, givens) or (self.compare and self._compare(got, givens))
        if objection:
            return objection
        remark = givens.call(self.remark, got) if self.remark else ""
        return Verdict("right", f"{remark} {prose(self.solution)}".strip())

    def _diagnose(self, got: Any, givens: Givens) -> Verdict | None:
        for diagnosis in self.diagnoses:
            if found := givens.call(diagnosis, got):
                words = f"{found if isinstance(found, str) else ''} {prose(diagnosis)}"
                return Verdict("not yet", words.strip(), diagnosis.__name__)
        return None

    def _compare(self, got: Any, givens: Givens) -> Verdict | None:
        """The objection to an answer, if any. The closest match decides.

        The tolerance lets a right answer be rounded, but it can also span a mistake, such as the
        mean of `train` for the mean of all homes. So exact matches are looked for first.
        """
        functions = [self.solution, *self.mistakes]
        rounding = half_last_digit(got)
        tries = [(function, EXACT, min(rounding, self.atol)) for function in functions]
        tries += [(self.solution, self.rtol, self.atol)]
        for function, rtol, atol in tries:
            if matches(got, self._results(function, givens)[1], min(rtol, self.rtol), atol):
                if function is self.solution:
                    return None
                return Verdict("not yet", prose(function), function.__name__)
        return self._explained(got, givens)

    def _explained(self, got: Any, givens: Givens) -> Verdict:
        """The verdict on a wrong answer that is not exactly one of the exercise's own mistakes."""
        expected, own = self._results(self.solution, givens)[1], OwnCode.read(self.name, givens)
        usual = [(m.__name__, prose(m), self._results(m, givens)[1]) for m in self.mistakes]
        is_description = self.probe and _is_text(got)  # which fits many answers
        slips, again = itertools.tee([] if is_description else self._slipped(givens, own))
        if verdict := first_match(got, slips, EXACT, min(half_last_digit(got), self.atol)):
            return verdict
        slipped = list(again)
        scaled = [
            (name, f"{words} Yours also differs from that by a factor of 100.", other)
            for name, words, result in usual + slipped
            if name not in UNITS
            for *_, other in in_other_forms(result, UNITS[:2])
        ]
        verdict = (
            first_match(got, usual, self.rtol, 0)
            or first_match(got, usual, self.rtol, self.atol)
            or first_match(got, slipped, min(self.rtol, 1e-3), self._rounding(got))
            or first_match(got, scaled, EXACT, min(half_last_digit(got), self.atol))
        )
        if verdict:
            return verdict
        with quietly():
            if words := own.unused(self.needs, givens):
                return Verdict("not yet", words, "other_data")
        with quietly():
            if relation := related(got, expected):
                return Verdict("not yet", relation[1], relation[0])
        words = clue(got, expected) if self.probe is None else NO_CLUE
        return Verdict("not yet", f"{words} {own.other_tools(self.solution)}".strip())

    def _quoted(self, code: ast.AST) -> str:
        """A part of the solution, as a message may show it."""
        return as_code(code)

    def _rounding(self, got: Any) -> float:
        """A few numbers in a pair or a list may have been typed in, as roughly as the task
        allows."""
        if isinstance(got, tuple | list) and all(len(str(each)) <= 8 for each in got):
            return self.atol
        return min(half_last_digit(got), self.atol)

    def _slipped(self, givens: Givens, own: OwnCode) -> Iterator[Result]:
        """The right result in other forms, then what each slip gives, while time allows."""
        yield from in_other_forms(self._results(self.solution, givens)[1], list(FORMS))
        if not own.cell and (self.solution, "slips") in givens.results:
            yield from givens.results[self.solution, "slips"]
            return
        found: list[Result] = []
        start = time.process_time()
        for slip in slips_of(self.solution, givens, own, self._quoted):
            if time.process_time() - start > _PATIENCE:
                break
            count = len(found)
            with quietly():
                found.append((slip.name, slip.words, self.comparable(slip.answer(), givens)))
            yield from found[count:]
        if not own.cell:
            givens.results[self.solution, "slips"] = found

    def comparable(self, answer: Any, givens: Givens) -> Any:
        """The answer itself, or what the probe makes of it."""
        return answer if self.probe is None else givens.call(self.probe, answer)

    def _results(self, function: Function, givens: Givens) -> tuple[Any, Any]:
        """The answer that a solution or a mistake gives, and its comparable form."""
        if (function, self.probe) not in givens.results:
            answer = givens.call(function)
            givens.results[function, self.probe] = answer, self.comparable(answer, givens)
        return givens.results[function, self.probe]

    def solution_code(self) -> str:
        """The solution's body, between its docstring and its return: a cell ready to run."""
        source = textwrap.dedent(inspect.getsource(self.solution))
        definition = ast.parse(source).body[0]
        assert isinstance(definition, ast.FunctionDef)
        docstring, ending = definition.body[0], definition.body[-1]
        lines = source.splitlines()[docstring.end_lineno : ending.lineno - 1]
        return textwrap.dedent("\n".join(lines)).strip()


def first_match(got: Any, results: Iterable[Result], rtol: float, atol: float) -> Verdict | None:
    floor = 0 if np.isscalar(got) else 1e-9  # for an entry that should be 0
    for name, words, result in results:
        with quietly():
            if matches(got, result, rtol, max(atol, floor)):
                return Verdict("not yet", words, name)
    return None


def in_other_forms(result: Any, names: list[str]) -> list[Result]:
    forms = []
    with quietly():  # not every result is made of numbers
        result = list(result) if isinstance(result, set) else result
        is_labelled = isinstance(result, pd.Series | pd.DataFrame)
        numbers = result.astype(float) if is_labelled else np.asarray(result, float)
        for name in names:
            words, change = FORMS[name]
            with quietly():
                forms.append((name, words, change(numbers)))
    return [form for form in forms if form[2] is not None]


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """For code that is wrong on purpose: its errors, warnings and output are of no interest."""
    with (
        contextlib.suppress(Exception),
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(record=True),
    ):
        yield


def prose(function: Function) -> str:
    """A function's docstring as one paragraph."""
    return " ".join((function.__doc__ or "").split())


def _is_text(got: Any) -> bool:
    return isinstance(got[0] if isinstance(got, tuple) and got else got, str)


def _holds(answer: Any, marker: object) -> bool:
    """Is the answer, or any part of it, this very object?"""
    answer = list(answer.values()) if isinstance(answer, dict) else answer
    parts = answer if isinstance(answer, tuple | list) else [answer]
    return any(part is marker for part in parts)
