"""The mistakes that can be made in any exercise, derived from its solution.

A slip is one small edit of the solution's code: a term left out, the test set for the training
set, the mean for the median. An answer that equals what the edited code gives has made that slip.
Programmers know the idea as mutation testing. A slip of form edits the result instead.
"""

import ast
import copy
import inspect
import textwrap
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

Edit = tuple[str, str, ast.AST]  # the slip's name, its words, and what replaces the node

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
    "wrong_sign": ("The size is right, but the sign is not.", lambda right: -right),
    "ratio_for_change": (
        "That is a ratio. For a change in percent, subtract 1 and multiply by 100.",
        lambda right: 1 + right / 100,
    ),
    "level_for_change": (
        "That is off by 100: it is an index value, and the task asks for a change.",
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
    "not_in_logs": ("The task asks for logs, and you have undone them.", np.exp),
    "squared": ("That is the square of the answer. Take the root.", np.square),
    "rooted": ("That is the square root of the answer.", np.sqrt),
    "complement": ("That is the remainder: 1 minus the answer.", lambda right: 1 - right),
    "upside_down": ("Your ratio is upside down.", lambda right: 1 / right),
    "transposed": ("The numbers are right, but rows and columns are swapped.", np.transpose),
    "reversed_order": ("The values are right, but in the reverse order.", np.flip),
}

_CONFUSED = [
    {"mean", "median", "sum"},
    {"std", "var"},
    {"max", "min"},
    {"max", "mean"},
    {"maximum", "minimum"},
    {"idxmax", "idxmin"},
    {"argmax", "argmin"},
    {"nlargest", "nsmallest"},
    {"log", "log10"},
    {"diff", "pct_change"},
    {"lower", "upper"},
]
_STEPS = {"abs", "exp", "expm1", "log", "log1p", "sqrt", "square", "clip", "cumsum", "rebase"}
_STEPS |= {"dropna", "fillna", "pct_change", "diff", "sort_values", "query", "subset", "maximum"}
_NO_EFFECT = {"verbose", "progress", "random_state", "name"}
_SIGNS: dict[type, str] = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_SIGNS |= {ast.Eq: "==", ast.NotEq: "!="}
_OPERATORS: dict[type, list[tuple[type, str]]] = {
    ast.Add: [(ast.Sub, "subtract where you should add")],
    ast.Sub: [(ast.Add, "add where you should subtract")],
    ast.Mult: [(ast.Div, "divide where you should multiply")],
    ast.Div: [
        (ast.Mult, "multiply where you should divide"),
        (ast.Sub, "subtract where you should divide"),
    ],
}


@dataclass(frozen=True)
class Slip:
    """A solution with one edit. `function` asks for givens by name, as the solution does."""

    name: str
    words: str
    function: Callable[..., Any]


def slips_of(solution: Callable[..., Any], givens: Collection[str]) -> Iterator[Slip]:
    """Every slip that can be made in a solution, the commonest kinds first.

    >>> from hpi_teach.course.lessons.borrowing import april
    >>> "term_left_out" in {slip.name for slip in slips_of(april.solution, [])}
    True
    """
    definition = _definition(solution)
    if definition is None:
        return
    needs = list(inspect.signature(solution).parameters)
    yield from _other_data(solution, definition, needs, givens)
    nodes = [node for statement in definition.body for node in ast.walk(statement)]
    for kind in (_left_out, _confused, _misplaced(needs), _miscounted):
        for node in nodes:
            for name, words, replacement in kind(node):
                # deepcopy takes from its memo whatever it believes that it has copied already.
                edited = copy.deepcopy(definition, {id(node): replacement})
                yield Slip(name, f"You get that if you {words}.", _compiled(edited, solution))


def _definition(solution: Callable[..., Any]) -> ast.FunctionDef | None:
    """None if there is no source to edit, or if an edit could make it loop for ever."""
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(solution))).body[0]
    except (OSError, SyntaxError):
        return None
    if not isinstance(definition, ast.FunctionDef) or definition.name != solution.__name__:
        return None
    definition.decorator_list = []
    return None if any(isinstance(n, ast.While) for n in ast.walk(definition)) else definition


def _compiled(definition: ast.FunctionDef, solution: Callable[..., Any]) -> Callable[..., Any]:
    names = solution.__globals__ | dict(inspect.getclosurevars(solution).nonlocals)
    module = ast.fix_missing_locations(ast.Module([definition], []))
    exec(compile(module, "<slip>", "exec"), names)
    return names[definition.name]


def _other_data(
    solution: Callable[..., Any],
    definition: ast.FunctionDef,
    needs: list[str],
    givens: Collection[str],
) -> Iterator[Slip]:
    """The test set wherever the training set belongs, and the other way round."""
    for right, wrong, name, words in [
        ("train", "test", "fitted_on_the_test_set", "Learn from the training set alone."),
        ("test", "train", "scored_on_the_training_set", "Only unseen data give a fair score."),
    ]:
        swaps = {need: need.replace(right, wrong) for need in needs if right in need}
        if swaps and set(swaps.values()) <= set(givens):
            edited = copy.deepcopy(definition)
            edited.args.args = [ast.arg(n) for n in dict.fromkeys(swaps.get(n, n) for n in needs)]
            for node in ast.walk(edited):
                if isinstance(node, ast.Name):
                    node.id = swaps.get(node.id, node.id)
            found = f"You get that with the {wrong} set where the {right} set belongs. {words}"
            yield Slip(
                name, found.replace("train set", "training set"), _compiled(edited, solution)
            )


def _left_out(node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            yield "term_left_out", f"leave out the term {_code(right)}", left
            yield "term_left_out", f"leave out the term {_code(left)}", right
        case ast.BinOp(left, ast.Mult(), right):
            yield "factor_left_out", f"do not multiply by {_code(right)}", left
            yield "factor_left_out", f"do not multiply by {_code(left)}", right
        case ast.BinOp(left, ast.Div(), right):
            yield "factor_left_out", f"do not divide by {_code(right)}", left
        case ast.BinOp(left, ast.Pow(), right):
            yield "power_left_out", f"leave out the power {_code(right)}", left
        case ast.UnaryOp(ast.USub(), operand):
            yield "wrong_sign", f"leave out the minus before {_code(operand)}", operand
        case ast.UnaryOp(ast.Invert(), operand):
            yield "other_rows", f"take the rows that are {_code(operand)}, not the rest", operand
        case ast.Subscript(value, ast.Compare() | ast.BinOp(op=ast.BitAnd()) as rows):
            yield "all_rows", f"use all rows, not only those with {_code(rows)}", value
        case ast.List(items) if len(items) > 1:
            for item in items:
                rest = ast.List([other for other in items if other is not item], node.ctx)
                yield "term_left_out", f"leave out {_code(item)}", rest
        case ast.Constant(str(formula)) if " ~ " in formula:
            outcome, _, terms = formula.partition(" ~ ")
            for term in terms.split(" + "):
                others = " + ".join(other for other in terms.split(" + ") if other != term)
                shorter = ast.Constant(f"{outcome} ~ {others}")
                yield "term_left_out", f"leave `{term}` out of the formula", shorter
        case ast.Call():
            yield from _left_out_of_call(node)


def _left_out_of_call(call: ast.Call) -> Iterator[Edit]:
    owner = getattr(call.func, "value", None)
    step = getattr(call.func, "attr", getattr(call.func, "id", ""))
    if step in _STEPS:
        is_function = owner is None or ast.unparse(owner) in ("np", "keras.ops")
        for kept in call.args if is_function or owner is None else [owner]:
            yield f"{step}_left_out", f"leave out `{step}`", kept
    for option in call.keywords:
        if option.arg not in _NO_EFFECT:
            rest = [other for other in call.keywords if other is not option]
            yield (
                "option_left_out",
                f"leave out {_code(option)}",
                ast.Call(call.func, call.args, rest),
            )


def _confused(node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.Attribute(owner, name):
            for other in sorted(
                {n for group in _CONFUSED if name in group for n in group} - {name}
            ):
                words = f"use `{other}` where `{name}` belongs"
                yield f"{other}_for_{name}", words, ast.Attribute(owner, other, node.ctx)
        case ast.BinOp(left, operator, right):
            if isinstance(operator, ast.Sub | ast.Div):
                words = f"swap the two sides of {_code(node)}"
                yield "sides_swapped", words, ast.BinOp(right, operator, left)
            for kind, words in _OPERATORS.get(type(operator), []):
                yield "wrong_operation", f"{words} {_code(right)}", ast.BinOp(left, kind(), right)
        case ast.Compare(left, [sign], others) if type(sign) in _SIGNS:
            for kind in [kind for kind in _SIGNS if not isinstance(sign, kind)]:
                words = f"compare with `{_SIGNS[kind]}` where `{_SIGNS[type(sign)]}` belongs"
                yield "wrong_comparison", words, ast.Compare(left, [kind()], others)
        case ast.keyword("axis", ast.Constant(int(axis))):
            words = f"work along `axis={1 - axis}` where `axis={axis}` belongs"
            yield "wrong_axis", words, ast.keyword("axis", ast.Constant(1 - axis))


def _misplaced(needs: list[str]) -> Callable[[ast.AST], Iterator[Edit]]:
    def misplaced(node: ast.AST) -> Iterator[Edit]:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in needs:
            for other in [need for need in needs if need != node.id]:
                words = f"use `{other}` in a place where `{node.id}` belongs"
                yield "wrong_variable", words, ast.Name(other, ast.Load())

    return misplaced


def _miscounted(node: ast.AST) -> Iterator[Edit]:
    if isinstance(node, ast.Constant) and type(node.value) is int and node.value < 100:
        for other in (node.value + 1, node.value - 1):
            words = f"use {other} in a place where {node.value} belongs"
            yield "off_by_one", words, ast.Constant(other)


def _code(node: ast.AST) -> str:
    return f"`{textwrap.shorten(ast.unparse(node), 60, placeholder=' …')}`"
