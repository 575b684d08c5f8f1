"""`Problem`: a question for pencil and calculator, whose numbers change with a seed."""

import ast
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from hpi_teach.course.checks.exercise import Exercise, Function, Verdict, prose
from hpi_teach.course.checks.givens import Givens
from hpi_teach.course.review.arithmetic import arithmetic, equation

_DIGITS = ["the nearest whole number", "one decimal", "two decimals", "three decimals"]


@dataclass(frozen=True)
class Problem:
    """A solution function, and the values that each of its parameters may take.

    `topic` is the module of the lesson that teaches it. `wording` is a format string of the
    parameters, and `digits` the number of decimals that an answer needs.
    """

    solution: Function
    topic: str
    wording: str
    hint: str
    digits: int
    choices: Mapping[str, Sequence[float]]
    mistakes: list[Function] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.solution.__name__

    def mistake(self, function: Function) -> Function:
        """Decorate a function that makes a usual mistake. Its docstring explains the mistake."""
        self.mistakes.append(function)
        return function

    def draw(self, seed: str) -> "Drawn":
        """The same seed gives the same numbers, on any machine."""
        draws = random.Random(f"{seed}/{self.name}")
        numbers = {name: v[int(draws.random() * len(v))] for name, v in self.choices.items()}
        return Drawn(self, numbers)


@dataclass(frozen=True)
class Drawn:
    """A problem with its numbers filled in."""

    problem: Problem
    numbers: dict[str, float]

    @property
    def text(self) -> str:
        wording = self.problem.wording.format(**self.numbers)
        if not self.problem.digits and self.answer.is_integer():
            return wording
        return f"{wording} Give your answer to {_DIGITS[self.problem.digits]}."

    @property
    def answer(self) -> float:
        return self._result(self.problem.solution)

    @property
    def tolerance(self) -> float:
        """Just under one unit of the last digit: it may be rounded either way."""
        return 0.95 * 10.0**-self.problem.digits

    @property
    def working(self) -> list[str]:
        """The idea, and a line of arithmetic for each step. A step's variable gives its label."""
        solution, numbers = self.problem.solution, dict(self.numbers)
        lines = [prose(solution)]
        for step in ast.parse(self.exercise.solution_code()).body[1:]:
            assert isinstance(step, ast.Assign)
            name = ast.unparse(step.targets[0])
            if name == self.problem.name:
                label, result, digits = "answer", self.answer, self.problem.digits
            else:
                label = name.replace("_", " ")
                result = eval(ast.unparse(step.value), solution.__globals__, numbers)
                digits = len(f"{result:.5f}".rstrip("0").partition(".")[2])
            lines.append(f"{label.capitalize()}: {equation(step.value, numbers, result, digits)}")
            numbers[name] = round(result, digits)
        return lines

    @property
    def mistakes(self) -> dict[str, float]:
        """Each usual mistake's explanation and result, unless these numbers hide it."""
        results = {prose(mistake): self._result(mistake) for mistake in self.problem.mistakes}
        return {why: v for why, v in results.items() if abs(v - self.answer) > 2 * self.tolerance}

    @property
    def exercise(self) -> Exercise:
        problem, visible = self.problem, self.mistakes
        return _WithNumbers(
            problem.solution,
            problem.hint,
            atol=self.tolerance,
            rtol=1e-5,
            mistakes=[mistake for mistake in problem.mistakes if prose(mistake) in visible],
            numbers=self.numbers,
        )

    def judge(self, answer: Any) -> Verdict:
        return self.exercise.judge(answer, Givens({}))

    def _result(self, function: Function) -> float:
        return float(Givens({}, self.numbers).call(function))


@dataclass(frozen=True)
class _WithNumbers(Exercise):
    """An exercise that brings its own givens."""

    numbers: dict[str, float] = field(default_factory=dict)

    @property
    def needs(self) -> list[str]:
        return []

    def judge(self, answer: Any, givens: Givens) -> Verdict:
        return super().judge(answer, Givens({}, self.numbers))

    def _quoted(self, code: ast.AST) -> str:
        return arithmetic(code, self.numbers)  # the question names no variable

    def _rounding(self, got: Any) -> float:
        return self.atol  # the question itself asks for few digits

    def solution_code(self) -> str:
        values = ", ".join(map(str, self.numbers.values()))
        return f"{', '.join(self.numbers)} = {values}\n{super().solution_code()}"


def problem(
    topic: str, wording: str, hint: str, digits: int, **choices: Sequence[float]
) -> Callable[[Function], Problem]:
    """Decorate a solution function, which becomes a `Problem`."""
    return lambda solution: Problem(solution, topic, wording, hint, digits, choices)


def problems_in(*modules: ModuleType) -> list[Problem]:
    """The problems that these modules define, in order."""
    return [one for module in modules for one in vars(module).values() if isinstance(one, Problem)]


def hundredths(low: int, high: int) -> list[float]:
    """Both ends are included.

    >>> hundredths(5, 7)
    [0.05, 0.06, 0.07]
    """
    return [number / 100 for number in range(low, high + 1)]
