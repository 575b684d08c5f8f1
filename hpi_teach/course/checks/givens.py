"""`Givens`: the data that a solution starts from, rebuilt on demand and found by name."""

import copy
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd


class Givens:
    """Values such as ``train``, each made once by the function of that name.

    The notebook's variables are not used, so changing them cannot change the right answer.
    """

    def __init__(
        self, makers: Mapping[str, Callable[..., Any]], known: Mapping[str, Any] | None = None
    ) -> None:
        self.makers, self.known = makers, dict(known or {})
        self.results: dict[Any, Any] = {}  # what solutions and mistakes made of these givens

    def replacing(self, replacements: Mapping[str, Any]) -> "Givens":
        """These givens with some replaced. Only those that are made from them are made anew."""

        def affected(name: str) -> bool:
            return name in replacements or any(map(affected, self.sources(name)))

        shared = {name: _getter(self, name) for name in self.makers if not affected(name)}
        return Givens({**self.makers, **shared}, replacements) if replacements else self

    def sources(self, name: str) -> list[str]:
        """The givens that this one is made from."""
        return list(inspect.signature(self.makers[name]).parameters) if name in self.makers else []

    def __getitem__(self, name: str) -> Any:
        if name not in self.known:
            self.known[name] = self.call(self.makers[name])
        value = self.known[name]
        return (
            copy.copy(value) if isinstance(value, pd.DataFrame | pd.Series | np.ndarray) else value
        )

    def call(self, function: Callable[..., Any], *first: Any) -> Any:
        """Call a function with `first`, then with the given that each further parameter names."""
        names = list(inspect.signature(function).parameters)[len(first) :]
        return function(*first, *[self[name] for name in names])


def _getter(givens: Givens, name: str) -> Callable[[], Any]:
    return lambda: givens[name]
