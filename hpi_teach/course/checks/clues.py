"""What to say about a wrong answer that is none of the usual mistakes."""

import inspect
import re
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.course.checks.matching import describe

NO_CLUE = "That is not the expected result. Read the task once more."
_SPLIT_IN_CODE = r"\d,000\b|return [^(\[\n]*\d,\d{3}\b"  # but not `range(0,100)`
_COMMA = (
    "A comma splits a number in two: Python reads `5,000` as 5 and 0. "
    "Write `5000` or `5_000`, and use a point for decimals."
)


def clue(answer: Any, expected: Any) -> str:
    """Say how an answer differs from the expected one, without giving that away.

    >>> clue([1, 2], [1, 2, 3])
    'Expected 3 values, but got 2 values.'
    """
    if describe(answer) != describe(expected):
        return f"Expected {describe(expected)}, but got {describe(answer)}."
    try:
        got, wanted = (np.asarray(value, dtype=float).ravel() for value in (answer, expected))
    except (TypeError, ValueError):  # labels, not numbers
        return NO_CLUE
    if got.size != wanted.size or not np.isfinite(wanted).all():
        return NO_CLUE
    if not np.isfinite(got).all():
        return "Your answer has missing or infinite values."
    return _clue_from_numbers(got, wanted)


def typed_as_prose(answer: Any, solution: Any) -> str:
    """What to say if a number seems to be typed as in a sentence: 5,000 or "12%". Else nothing.

    >>> typed_as_prose((5,000), 5000)  # doctest: +ELLIPSIS
    'A comma splits a number in two...'
    """
    if isinstance(answer, str) and re.fullmatch(r"[-$ ]*\d[\d,. ]*%?", answer):
        return "That is text. Type the number alone: no quotes, commas, dollar or percent sign."
    if inspect.isfunction(answer):
        return _COMMA if re.search(_SPLIT_IN_CODE, _source(answer)) else ""
    wanted = len(solution) if pd.api.types.is_list_like(solution) else 1
    if not isinstance(answer, tuple | list) or not wanted < len(answer) <= 3 * wanted:
        return ""
    typed = [part for part in answer if type(part) is int and abs(part) < 1000]
    return _COMMA if typed and (isinstance(answer, tuple) or 0 in typed) else ""


def _source(function: Any) -> str:
    try:
        return inspect.getsource(function)
    except OSError:
        return ""


def _clue_from_numbers(got: np.ndarray, wanted: np.ndarray) -> str:
    def near(values: np.ndarray, target: Any) -> bool:
        return np.allclose(values, target, rtol=0.01, atol=0)

    # A count or a year is not the better for being close, and has no digits to keep.
    if near(got, wanted) and (wanted % 1).any():
        return "Close. If you rounded along the way, keep more digits. If not, a detail differs."
    if got.size == 1:
        return f"That is too {'high' if got[0] > wanted[0] else 'low'}. Read the task once more."
    if got.size <= 4 and 0 < sum(right := np.isclose(got, wanted, rtol=1e-3)) < got.size:
        return f"Value number {np.argmin(right) + 1} is the first that is off."
    return NO_CLUE
