"""Notice that a notebook's variable is no longer what a check took it to be."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from IPython import get_ipython


def notebook_variables() -> Mapping[str, Any]:
    """They may explain a wrong answer or show a stale one. They never make an answer right."""
    return getattr(get_ipython(), "user_ns", {})


def fingerprint(value: Any) -> Any:
    """Equal for equal data and for networks with equal weights. Other objects count by identity.

    >>> fingerprint([np.ones(2)]) == fingerprint([np.ones(2)]) != fingerprint([np.ones(3)])
    True
    """
    if isinstance(value, np.ndarray):
        return value.shape, hash(value.tobytes())
    if isinstance(value, pd.DataFrame | pd.Series):
        try:
            return fingerprint(pd.util.hash_pandas_object(value).to_numpy())
        except TypeError:  # a cell holds a list
            return id(value)
    if isinstance(value, Mapping):
        return {key: fingerprint(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [fingerprint(part) for part in value]
    if isinstance(value, str | int | float | np.generic | set):
        return repr(value)
    if hasattr(value, "layers") and not isinstance(value, type):
        return fingerprint(value.get_weights())
    tables = [getattr(value, name, None) for name in ("table", "records", "values")]
    tables = [table for table in tables if isinstance(table, pd.DataFrame | pd.Series)]
    return fingerprint(tables) if tables else id(value)


class Foundations:
    """What each answer was built on when it was checked, so that a stale one can be told."""

    def __init__(self) -> None:
        self.of: dict[str, dict[str, Any]] = {}

    def note(self, name: str, yours: Mapping[str, Any]) -> None:
        """Remember the values that came with an answer, and those that they rest on in turn."""
        earlier = {key: mark for given in yours for key, mark in self.of.get(given, {}).items()}
        self.of[name] = earlier | {given: fingerprint(value) for given, value in yours.items()}

    def stale(self, yours: Mapping[str, Any]) -> tuple[str, str] | None:
        """An earlier answer among these values, and what has changed under it."""
        present = {**notebook_variables(), **yours}
        for name in yours:
            for given, mark in self.of.get(name, {}).items():
                if given in present and fingerprint(present[given]) != mark:
                    return name, given
        return None
