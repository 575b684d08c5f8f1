"""`OwnCode`: what the learner typed. It may explain a wrong answer, and never makes one right."""

import ast
import contextlib
import inspect
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from hpi_teach.course.checks.changes import notebook_variables
from hpi_teach.course.checks.givens import Givens
from hpi_teach.data.errors import listing

SUMMARIES = ["mean", "median", "sum", "std", "var", "max", "min", "count", "nunique"]
SUMMARIES += ["idxmax", "idxmin", "argmax", "argmin"]
_TOOLS = {*SUMMARIES, "abs", "exp", "log", "fit", "rebase", "relative_to"}
_WORD = re.compile(r"\d[\d.]*|\w+|[<>=!]=|\*\*|[-+*/<>&|~@^]")


@dataclass(frozen=True)
class OwnCode:
    """The statements of an exercise's `cell`, and the `earlier` ones that made its variables.

    Both are empty outside a notebook, and where the learner only typed a result.
    """

    cell: list[ast.stmt] = field(default_factory=list)
    earlier: list[ast.stmt] = field(default_factory=list)

    @classmethod
    def read(cls, exercise: str, givens: Givens) -> "OwnCode":
        """From IPython's history, whose last entry is the cell that is running."""
        *history, running = notebook_variables().get("In", [""])
        cell = [each for each in _statements(running) if ".check(" not in ast.unparse(each)]
        is_work = _names(cell, ast.Load) or any(isinstance(n, ast.BinOp) for n in _nodes(cell))
        if exercise not in running or not is_work:
            return cls()
        wanted, earlier = _names(cell, ast.Load) - _names(cell, ast.Store), []
        for statement in reversed([each for source in history for each in _statements(source)]):
            if made := _names([statement], ast.Store) & (wanted - set(givens.makers)):
                earlier.append(statement)
                wanted = (wanted - made) | _names([statement], ast.Load)
        return cls(cell, earlier)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(_nodes(self.cell))

    @cached_property
    def words(self) -> Counter[str]:
        return words_of(*self.cell, *self.earlier)

    def may_hold(self, word: str) -> bool:
        """Does it have this name or operator? Code that is unknown may hold anything."""
        return not self.cell or word in self.words

    def variables(self) -> dict[str, Any]:
        """The notebook's data and models that the cell starts from."""
        names = _names(self.cell, ast.Load) - _names(self.cell, ast.Store)
        known = notebook_variables()
        return {name: known[name] for name in names if name in known and _is_data(known[name])}

    @cached_property
    def values(self) -> dict[str, Any]:
        """What the cell looks up in those variables, such as ``train["age"]``, by that code."""
        variables, found = self.variables(), {}
        for code in map(ast.unparse, filter(is_lookup, self.nodes)):
            with contextlib.suppress(Exception):
                found[code] = eval(code, {}, variables)
        return {code: value for code, value in found.items() if _is_data(value)}

    def unused(self, needs: Iterable[str], givens: Givens) -> str:
        """A sentence on the first of these givens that the code neither uses nor makes again."""
        typed, used = _names(self.cell, ast.Load), _names(self.cell + self.earlier, ast.Load)
        used |= {source for name in used for source in givens.sources(name)}
        values = self.values
        for need in needs if values else []:
            sources, value = set(givens.sources(need)), givens[need]
            is_typed_out = isinstance(value, str | list) or inspect.isfunction(value)
            if need in used or (sources and sources <= typed) or is_typed_out:
                continue
            alike = [name for name in typed - {*needs} if type(values.get(name)) is type(value)]
            instead = f"uses `{min(alike)}`, but never" if alike else "never uses"
            return f"Your code {instead} `{need}`, which this task is about."
        return ""

    def other_tools(self, solution: Callable[..., Any]) -> str:
        """A sentence on where the method parts from the solution's. It need not be the mistake."""
        ours, theirs = _TOOLS & {*solution.__code__.co_names}, _TOOLS & words_of(*self.cell).keys()
        extra = [f"`{name}`" for name in sorted(theirs - ours)]
        missing = [f"`{name}`" for name in sorted(ours - self.words.keys())]
        if not (extra and missing):
            return ""
        return f"You use {listing(extra)}, where the worked solution uses {listing(missing)}."


def words_of(*code: ast.AST) -> Counter[str]:
    """The names, numbers and operators of some code, also those inside its strings."""
    return Counter(word for node in code for word in _WORD.findall(ast.unparse(node)))


def is_lookup(node: ast.AST) -> bool:
    """Is it a variable, a part of one or a summary of one? To run that again changes nothing.

    >>> [is_lookup(ast.parse(code).body[0].value) for code in ("t['a'].mean()", "model.fit(t)")]
    [True, False]
    """
    calls = [part for part in ast.walk(node) if isinstance(part, ast.Call | ast.NamedExpr)]
    return (
        isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
        and not isinstance(getattr(node, "ctx", None), ast.Store)
        and all(getattr(getattr(call, "func", None), "attr", "") in SUMMARIES for call in calls)
    )


def _is_data(value: Any) -> bool:
    return not (inspect.ismodule(value) or inspect.isroutine(value) or inspect.isclass(value))


def _statements(source: str) -> list[ast.stmt]:
    try:
        return ast.parse(source).body
    except SyntaxError:  # the history keeps cells that never ran
        return []


def _nodes(statements: list[ast.stmt]) -> Iterator[ast.AST]:
    return (node for statement in statements for node in ast.walk(statement))


def _names(statements: list[ast.stmt], use: type) -> set[str]:
    return {n.id for n in _nodes(statements) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}
