"""Answers that are the right result in another form: another unit, base, order or selection."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.course.checks.matching import matches
from hpi_teach.data.errors import listing

# The right result, in another form: the slip's name, its words, and how to get there.
FORMS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "fraction_for_percentage": (
        "That is 100 times too small. Does the task ask for a percentage, or for a base of 100?",
        lambda right: right / 100,
    ),
    "percentage_for_fraction": (
        "That is 100 times too large. Does the task ask for a fraction?",
        lambda right: right * 100,
    ),
    "wrong_unit": ("That is 1,000 times too large. Mind the unit.", lambda right: right * 1000),
    "in_thousands": ("That is 1,000 times too small. Mind the unit.", lambda right: right / 1000),
    "wrong_sign": ("The size is right, but the sign is not.", lambda right: -right),
    "ratio_for_change": (
        "That is a ratio. For a change in percent, subtract 1 and multiply by 100.",
        lambda right: 1 + right / 100,
    ),
    "level_for_change": (
        "That is 100 too high: a level, where the task asks for the change in percent.",
        lambda right: right + 100,
    ),
    "change_for_level": (
        "That is off by 100: it is a change, and the task asks for an index value.",
        lambda right: right - 100,
    ),
    "still_in_logs": ("That is still a log. Undo it with `np.exp`.", np.log),
    "index_in_logs": (
        "That is the change in logs. Take `np.exp` of it, and multiply by 100.",
        lambda right: np.log(right / 100),
    ),
    "log_as_percentage": (
        "That is 100 times a change in logs. For a percentage, take `np.exp` and subtract 1.",
        lambda right: 100 * np.log1p(right / 100),
    ),
    "change_in_logs": (
        "That is a change in logs. Take `np.exp` of it, subtract 1, and multiply by 100.",
        lambda right: np.log1p(right / 100),
    ),
    "log_as_index_points": (
        "You added a change in logs to 100. Take `np.exp` of it, and multiply by 100.",
        lambda right: 100 + 100 * np.log(right / 100),
    ),
    "not_in_logs": ("The task asks for logs, and you have undone them.", np.exp),
    "squared": ("That is the square of the answer. Take the root.", np.square),
    "rooted": ("That is the square root of the answer.", np.sqrt),
    "complement": ("That is the remainder: 1 minus the answer.", lambda right: 1 - right),
    "odds": (
        "That is one group over the other. Divide by the size of both together.",
        lambda right: right / (1 - right),
    ),
    "upside_down": ("Your ratio is upside down.", lambda right: 1 / right),
    "index_upside_down": (
        "That falls when it should rise. Is a ratio upside down, or a sign wrong inside `np.exp`?",
        lambda right: 100**2 / right,
    ),
    "transposed": ("The numbers are right, but rows and columns are swapped.", np.transpose),
    "reversed_order": ("The values are right, but in the reverse order.", np.flip),
    "added_up": ("You added the values up. Hand in each of them.", np.sum),
    "counted": (
        "That is how many there are. Hand in the values themselves.",
        lambda right: len(right) if len(right) > 4 else None,
    ),
    "last_value_only": (
        "That is the last value. Hand in all of them.",
        lambda right: np.asarray(right)[-1],
    ),
}
UNITS = ["fraction_for_percentage", "percentage_for_fraction", "wrong_unit", "in_thousands"]


def related(got: Any, right: Any) -> tuple[str, str] | None:
    """The name and words of a mistake that no single change of the result describes.

    >>> related([2, 4, 8], [1, 2, 4])[0], related(["a", "b"], {"a"})[0]
    ('wrong_base', 'one_too_many')
    """
    if not pd.api.types.is_list_like(got):
        return None
    if isinstance(right, pd.Series) and 1 < len(got) < len(right) and _is_part(got, right):
        return "only_some_rows", "Those are right, but you dropped the other rows. Keep them all."
    if isinstance(got, pd.DataFrame) and matches(len(got), right, 0, 0):
        return "not_counted", "Those are the right rows. How many are there?"
    if _holds_it(got, right):
        return "not_picked_out", "The answer is in there, beside other values. Pick it out."
    if isinstance(right, set | frozenset):
        return _other_members(*({str(member) for member in each} for each in (got, right)))
    if isinstance(right, tuple) and all(isinstance(step, str) for step in right):
        yours, ours = ", ".join(got), ", ".join(right)
        return "other_steps", f"In order, yours is `{yours}`. The task asks for `{ours}`."
    got, right = (np.asarray(each, float).squeeze() for each in (got, right))
    if got.shape != right.shape or len(np.unique(right)) < 3:
        return None
    if np.allclose(np.sort(got, None), np.sort(right, None)):
        return "other_order", "The values are right, but not their order."
    if np.ptp(got - right) < 1e-3 * np.ptp(right):
        return (
            "shifted",
            "Every value is off by the same amount. Is a term missing, or one too many?",
        )
    if np.allclose(got, right * (got * right).sum() / (right**2).sum(), 1e-5, 0):
        return (
            "wrong_base",
            "The proportions are right, but not the scale. Check your base or divisor.",
        )
    return None


def _is_part(got: Any, right: pd.Series) -> bool:
    return isinstance(got, pd.Series) and matches(got, right.reindex(got.index), 1e-5, 0)


def _holds_it(got: Any, right: Any) -> bool:
    """Is the right answer one of a few values or columns, or several columns of a table?"""
    if isinstance(got, pd.DataFrame) and isinstance(right, pd.DataFrame):
        return all(_holds_it(got, column) for _, column in right.items())
    parts = [part for _, part in got.items()] if isinstance(got, pd.DataFrame | pd.Series) else got
    return len(parts) <= 100 and any(matches(part, right, 1e-5, 0) for part in parts)


def _other_members(got: set[str], right: set[str]) -> tuple[str, str] | None:
    if got - right and len(got - right) < len(got):
        return (
            "one_too_many",
            f"Think again about {listing(f'`{name}`' for name in sorted(got - right))}.",
        )
    if got and got < right:
        return "one_missing", f"All of those belong, and you have left out {len(right - got)}."
    return None
