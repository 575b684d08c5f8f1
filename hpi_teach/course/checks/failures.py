"""What to tell a learner whose function or model fails when a check tries it out."""

import inspect
import re
import traceback
from typing import Any

from hpi_teach.course.checks.matching import describe

# A pattern in Python's own message, and the same cause in plain words.
_CAUSES = {
    r"name '(\w+)' is not defined": r"The name `\1` is not defined. Check its spelling.",
    r"^KeyError: '(\w+)'": r"There is no column or label `\1`.",
    r"Tensor' object has no attribute '(sum|mean|max|min|std|abs|reshape|diff)'": (
        r"A Keras tensor has no `.\1()`, unlike a NumPy array. Write `keras.ops.\1(...)`."
    ),
    r"has no attribute '(\w+)'": r"That value has no `.\1`. Check its spelling and its kind.",
    r"'ellipsis'": "There is still a `...` to fill in.",
    r"truth value": "`if`, `and`, `or` and `max` take one value, but the check passes many.",
    r"broadcast|mismatch|not aligned": "Two arrays do not fit together. Print their `.shape`.",
    r"interpreted as an integer": "If you meant to compare two values, use `np.maximum`.",
    r"^IndexError": "It asks for a position that does not exist.",
    r"^ZeroDivisionError": "It divides by zero.",
    r"for \^|'bitwise_xor'|'r?xor'": "In Python a power is `**`, not `^`.",
}


class NotYet(Exception):
    """Raised by a probe or a diagnosis. The learner sees its message as it stands."""

    def __init__(self, message: str, mistake: str | None = None) -> None:
        super().__init__(message)
        self.mistake = mistake


def explain(error: Exception, answer: Any, solution: Any = None) -> str:
    """Say in plain words why an answer could not be tried out.

    >>> explain(AttributeError("'int' object has no attribute 'shape'"), 3, solution=explain)
    'Expected a function, but got a single number.'
    """
    if isinstance(error, NotYet):
        return str(error)
    if type(error).__name__ == "NotFittedError":
        return "That model has not been fitted yet. Call its `fit` method."
    if solution is not None and describe(answer) != describe(solution):
        return f"Expected {describe(solution)}, but got {describe(answer)}."
    if inspect.isfunction(answer):
        return _explain_function(error, answer, solution)
    return f"Your answer, {describe(answer)}, could not be tried out. Read the task once more."


def _explain_function(error: Exception, answer: Any, solution: Any) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    own = [(frame, line) for frame, line in frames if frame.f_code is answer.__code__]
    if own:
        line = traceback.StackSummary.extract(own)[-1].line
        place = f" at `{line}`" if line else ""
        return f"Your function stops{place}. {_cause(error)}"
    if isinstance(error, TypeError) and "argument" in str(error) and solution is not None:
        names = ", ".join(f"`{name}`" for name in inspect.signature(solution).parameters)
        return f"The check calls your function with {names}. Keep its first line as it was given."
    return "Your function runs, but what it returns has the wrong form. Call it and look."


def _cause(error: Exception) -> str:
    for pattern, words in _CAUSES.items():
        if found := re.search(pattern, f"{type(error).__name__}: {error}"):
            return found.expand(words)
    return "Call it yourself in a new cell to see why."
