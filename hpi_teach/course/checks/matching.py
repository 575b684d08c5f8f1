"""Is an answer the same as the expected one? Any reasonable form of it counts."""

import inspect
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd


def matches(answer: Any, expected: Any, rtol: float, atol: float) -> bool:
    """Compare by content: a list passes for a Series, and columns may come in any order.

    >>> matches([1, 2.0001], pd.Series([1, 2]), rtol=1e-3, atol=0)
    True
    >>> matches([[1], [2, 3]], pd.DataFrame([[1, np.nan], [2, 3]]), rtol=1e-3, atol=0)
    False
    """
    answer, expected = _plain(answer), _plain(expected)
    is_column = isinstance(answer, pd.DataFrame) and answer.shape[1] == 1
    if is_column and not isinstance(expected, pd.DataFrame):
        answer = answer.iloc[:, 0]
    if isinstance(expected, set | frozenset):
        return pd.api.types.is_list_like(answer) and set(map(str, answer)) == set(
            map(str, expected)
        )
    if isinstance(expected, tuple):
        return (
            isinstance(answer, tuple | list | np.ndarray | pd.Series)
            and getattr(answer, "ndim", 1) > 0
            and len(answer) == len(expected)
            and all(matches(a, e, rtol, atol) for a, e in zip(answer, expected, strict=True))
        )
    if isinstance(expected, pd.DataFrame):
        return _same_table(answer, expected, rtol, atol)
    if isinstance(expected, pd.Series) and isinstance(answer, pd.Series):
        answer = _in_order_of(answer, expected)
    return _same_values(answer, expected, rtol, atol)


def half_last_digit(value: Any) -> float:
    """How far a decimal number may be from the one that it was rounded from.

    It is 0 for anything else, and for fewer than three digits, which could have come from anywhere.

    >>> half_last_digit(0.935), half_last_digit(6.3), half_last_digit([0.935])
    (0.0005, 0.0, 0.0)
    """
    digits = re.fullmatch(r"-?(\d+)\.(\d+)", str(value)) if isinstance(value, float) else None
    return 0.5 / 10 ** len(digits[2]) if digits and int(digits[1] + digits[2]) >= 100 else 0.0


def describe(value: Any) -> str:
    """Name the form of a value without giving the value away.

    >>> describe(np.zeros((3, 2)))
    'a table of 3 rows and 2 columns'
    """
    value = _plain(value)
    if isinstance(value, bool | np.bool_):
        return "True or False"
    if isinstance(value, Real):
        return "a single number"
    if isinstance(value, str | pd.Period):
        return "a label"
    if isinstance(value, tuple | list | set | frozenset):
        return f"{len(value):,} values"
    if isinstance(value, np.ndarray | pd.Series | pd.DataFrame | pd.Index):
        shape = [size for size in value.shape if size != 1]
        if len(shape) == 2:
            return f"a table of {shape[0]:,} rows and {shape[1]:,} columns"
        return f"{value.size:,} values" if shape else "a single number"
    if inspect.isfunction(value):
        return "a function"
    if hasattr(value, "layers"):
        return "a Keras model"
    if hasattr(value, "fit") and not inspect.isclass(value):
        return "a model"
    if inspect.isclass(value) or inspect.ismethod(value):
        return f"`{value.__name__}` itself. Call it, with brackets: `{value.__name__}()`"
    return f"a value of type {type(value).__name__}"


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return pd.Series(value)
    if hasattr(value, "to_series") and not isinstance(value, pd.Index):
        return value.to_series()  # a PriceIndex
    if hasattr(value, "toarray"):
        return value.toarray()  # a sparse matrix
    is_tensor = hasattr(value, "numpy") and type(value).__name__ != "KerasTensor"
    return value.numpy() if is_tensor else value  # a KerasTensor has a shape, but no values


def _in_order_of(answer: Any, expected: Any) -> Any:
    """Line rows up by label where both sides use the same labels; otherwise go by position."""
    if answer.index.equals(expected.index):
        return answer
    ours, theirs = expected.index.map(str), answer.index.map(str)
    if ours.is_unique and len(ours) == len(theirs) and set(ours) == set(theirs):
        return answer.iloc[theirs.get_indexer(ours)]
    return answer


def _same_table(answer: Any, expected: pd.DataFrame, rtol: float, atol: float) -> bool:
    if not isinstance(answer, pd.DataFrame | pd.Series | np.ndarray | list):
        return False
    try:
        np.shape(answer)  # refuses rows of unequal length, which pandas would pad
        table = _in_order_of(pd.DataFrame(answer), expected)
    except ValueError:
        return False
    if table.shape != expected.shape:
        return False
    if table.columns.is_unique and set(table.columns) == set(expected.columns):
        return all(_same_values(table[name], expected[name], rtol, atol) for name in expected)
    unused = [column for _, column in table.items()]
    for _, wanted in expected.items():
        found = (i for i, column in enumerate(unused) if _same_values(column, wanted, rtol, atol))
        if (position := next(found, None)) is None:
            return False
        del unused[position]
    return True


def _same_values(answer: Any, expected: Any, rtol: float, atol: float) -> bool:
    try:
        got, wanted = np.squeeze(np.asarray(answer)), np.squeeze(np.asarray(expected))
    except ValueError:  # ragged
        return False
    if got.shape != wanted.shape:
        return False
    try:
        return np.allclose(got.astype(float), wanted.astype(float), rtol, atol, equal_nan=True)
    except (TypeError, ValueError):  # labels, not numbers
        pairs = zip(got.flat, wanted.flat, strict=True)
        return all(str(a).strip().casefold() == str(b).casefold() for a, b in pairs)
