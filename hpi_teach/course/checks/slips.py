"""The mistakes that can be made in any exercise, derived from its solution.

A slip is one small edit of the solution's code: a term left out, the test set for the training
set, the mean for the median. An answer that equals what the edited code gives has made that slip.
Programmers know the idea as mutation testing.
"""

import ast
import copy
import inspect
import textwrap
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.course.checks.givens import Givens

Edit = tuple[str, str, ast.AST]  # the slip's name, its words, and what replaces the node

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
    {"exp", "expm1"},
    {"diff", "pct_change"},
    {"lower", "upper"},
]
_LEARN, _SCORE = "Learn from the training set alone.", "Only unseen data give a fair score."
_OTHER_ROWS = [
    ("train", "test", "fitted_on_the_test_set", _LEARN),
    ("test", "train", "scored_on_the_training_set", _SCORE),
]
for _whole in ("homes", "ames", "boston"):  # the lessons' names for all the rows
    _OTHER_ROWS += [
        ("train", _whole, "fitted_on_all_rows", _LEARN),
        ("test", _whole, "scored_on_all_rows", _SCORE),
        (_whole, "train", "only_the_training_set", "The task asks about all the rows."),
    ]
_STEPS = {"abs", "exp", "expm1", "log", "log1p", "sqrt", "square", "clip", "cumsum", "rebase"}
_STEPS |= {"dropna", "fillna", "pct_change", "diff", "sort_values", "query", "subset", "maximum"}
_NO_EFFECT = {"verbose", "progress", "random_state", "name"}
_SIGNS: dict[type, str] = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_SIGNS |= {ast.Eq: "==", ast.NotEq: "!="}
_OPERATORS: dict[type, list[tuple[type, str]]] = {
    ast.Add: [
        (ast.Sub, "subtract where you should add"),
        (ast.Mult, "multiply where you should add"),
    ],
    ast.Sub: [
        (ast.Add, "add where you should subtract"),
        (ast.Div, "divide where you should subtract"),
    ],
    ast.Mult: [
        (ast.Div, "divide where you should multiply"),
        (ast.Add, "add where you should multiply"),
    ],
    ast.BitAnd: [(ast.BitOr, "write `|`, which means or, where `&` belongs before")],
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


def slips_of(solution: Callable[..., Any], givens: Givens) -> Iterator[Slip]:
    """Every slip that can be made in a solution, the commonest kinds first.

    >>> from hpi_teach.course.lessons.borrowing import april
    >>> "term_left_out" in {slip.name for slip in slips_of(april.solution, Givens({}))}
    True
    """
    definition = _definition(solution)
    if definition is None:
        return
    needs = list(inspect.signature(solution).parameters)
    yield from _other_data(solution, definition, needs, {*givens.makers, *givens.known})
    nodes = [node for statement in definition.body for node in ast.walk(statement)]
    yield from _stopped_early(solution, definition)
    kinds: list[Callable[[ast.AST], Iterator[Edit]]] = [
        _left_out,
        _misordered,
        _confused,
        _other_score,
    ]
    kinds += [_misplaced(needs, nodes), _miscounted(nodes)]
    for kind in [*kinds, _mislabelled(solution, definition, givens)]:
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
    names |= {"_alike": _alike, "np": np}
    module = ast.fix_missing_locations(ast.Module([definition], []))
    exec(compile(module, "<slip>", "exec"), names)
    return names[definition.name]


def _alike(wrong: Any, right: Any) -> Any:
    """Swap only like for like: a column less a whole table would fill the memory."""
    shapes = [getattr(value, "shape", ())[1:] for value in (wrong, right)]
    if getattr(wrong, "ndim", 0) != getattr(right, "ndim", 0) or (
        (1,) in shapes and shapes[0] != shapes[1]
    ):
        raise TypeError("not of one kind")
    return copy.deepcopy(wrong)  # the edited code may append to it, or fit it


def _other_data(
    solution: Callable[..., Any],
    definition: ast.FunctionDef,
    needs: list[str],
    givens: Collection[str],
) -> Iterator[Slip]:
    """Other rows throughout: the test set wherever the training set belongs, say."""
    for right, wrong, name, words in _OTHER_ROWS:
        swaps = {need: need.replace(right, wrong) for need in needs if right in need}
        if swaps and set(swaps.values()) <= set(givens):
            edited = copy.deepcopy(definition)
            edited.args.args = [ast.arg(n) for n in dict.fromkeys(swaps.get(n, n) for n in needs)]
            for node in ast.walk(edited):
                if isinstance(node, ast.Name):
                    node.id = swaps.get(node.id, node.id)
            found = f"You get that with `{wrong}` where `{right}` belongs. {words}"
            yield Slip(name, found, _compiled(edited, solution))


def _left_out(node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
            alone = ast.UnaryOp(ast.USub(), right) if isinstance(sign, ast.Sub) else right
            yield "term_left_out", f"leave out the term {_code(right)}", left
            yield "term_left_out", f"leave out the term {_code(left)}", alone
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr(), right):
            yield "condition_left_out", f"leave out the condition {_code(right)}", left
            yield "condition_left_out", f"leave out the condition {_code(left)}", right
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
        case ast.Subscript(value, ast.Constant(int()) | ast.UnaryOp(ast.USub())):
            whole = (
                value.value if isinstance(value, ast.Attribute) and value.attr == "iloc" else value
            )
            yield "all_values", f"keep all of {_code(whole)}, where one value is wanted", whole
        case ast.List(items) if len(items) > 1 and not all(map(_is_number, items)):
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


def _misordered(node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.BinOp(left, ast.Sub() | ast.Div() as operator, right):
            yield (
                "sides_swapped",
                f"swap the two sides of {_code(node)}",
                ast.BinOp(right, operator, left),
            )
    match node:
        case ast.BinOp(ast.BinOp(a, ast.Add() | ast.Sub() as inner, b) as group, outer, c):
            unbracketed = ast.BinOp(a, inner, ast.BinOp(b, outer, c))
        case ast.BinOp(a, outer, ast.BinOp(b, ast.Add() | ast.Sub() as inner, c) as group):
            unbracketed = ast.BinOp(ast.BinOp(a, outer, b), inner, c)
        case _:
            return
    yield "brackets_left_out", f"leave out the brackets around {_code(group)}", unbracketed


def _confused(node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.Attribute(owner, name):
            for other in sorted(
                {n for group in _CONFUSED if name in group for n in group} - {name}
            ):
                words = f"use `{other}` where `{name}` belongs"
                yield f"{other}_for_{name}", words, ast.Attribute(owner, other, node.ctx)
        case ast.BinOp(left, operator, right):
            for kind, words in _OPERATORS.get(type(operator), []):
                yield "wrong_operation", f"{words} {_code(right)}", ast.BinOp(left, kind(), right)
        case ast.Compare(left, [sign], others) if type(sign) in _SIGNS:
            for kind in [kind for kind in _SIGNS if not isinstance(sign, kind)]:
                words = f"compare with `{_SIGNS[kind]}` where `{_SIGNS[type(sign)]}` belongs"
                yield "wrong_comparison", words, ast.Compare(left, [kind()], others)
        case ast.Constant("M" | "Q" as period):
            other = {"M": "Q", "Q": "M"}[period]
            yield (
                "wrong_period",
                f'use the period `"{other}"` for `"{period}"`',
                ast.Constant(other),
            )
        case ast.keyword("axis", ast.Constant(int(axis))):
            words = f"work along `axis={1 - axis}` where `axis={axis}` belongs"
            yield "wrong_axis", words, ast.keyword("axis", ast.Constant(1 - axis))


def _other_score(node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.Call(ast.Name("mean_absolute_error"), [actual, predicted]):
            errors = f"np.subtract({ast.unparse(actual)}, {ast.unparse(predicted)})"
            for name, words, code in [
                ("rmse_for_mae", "take the RMSE, not the MAE", "np.mean({}**2) ** 0.5"),
                ("mse_for_mae", "square the errors, not drop their signs", "np.mean({}**2)"),
                ("sum_for_mean", "add the errors up, not average them", "abs({}).sum()"),
                ("median_for_mean", "take the median error, not the mean", "np.median(abs({}))"),
            ]:
                yield name, words, _parsed(code.format(errors))
        case ast.Call(
            ast.Attribute(_, "sqrt"),
            [ast.Call(ast.Attribute(_, "mean"), [ast.BinOp(base, ast.Pow())])],
        ):
            mae = _parsed(f"np.mean(np.abs({ast.unparse(base)}))")
            yield "mae_for_rmse", "take the MAE, not the RMSE", mae


def _parsed(code: str) -> ast.AST:
    return ast.parse(code, mode="eval").body


def _misplaced(needs: list[str], nodes: list[ast.AST]) -> Callable[[ast.AST], Iterator[Edit]]:
    made = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    variables = list(dict.fromkeys(needs + made))

    def misplaced(node: ast.AST) -> Iterator[Edit]:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in variables:
            for other in [name for name in variables if name != node.id]:
                words = f"use `{other}` in a place where `{node.id}` belongs"
                both: list[ast.expr] = [ast.Name(other, ast.Load()), node]
                yield "wrong_variable", words, ast.Call(ast.Name("_alike", ast.Load()), both, [])

    return misplaced


def _miscounted(nodes: list[ast.AST]) -> Callable[[ast.AST], Iterator[Edit]]:
    """A whole number that is off by one, or any number in another's place."""
    parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
    numbers = {number for node in nodes if type(number := getattr(node, "value", "")) is float}

    def miscounted(node: ast.AST) -> Iterator[Edit]:
        number = getattr(node, "value", "")
        near = {number - 1, number + 1, 1} if type(number) is int and number < 100 else set()
        for other in sorted((numbers if type(number) is float else near) - {number}):
            words = f"put {other} for the {number} in {_code(parents[node])}"
            yield "wrong_number", words, ast.Constant(other)

    return miscounted


def _mislabelled(
    solution: Callable[..., Any], definition: ast.FunctionDef, givens: Givens
) -> Callable[[ast.AST], Iterator[Edit]]:
    """Another column, period or coefficient. The solution is run to see which ones there are."""

    def mislabelled(node: ast.AST) -> Iterator[Edit]:
        match node:
            case ast.Subscript(owner, ast.Constant(str(label)), ast.Load()):
                found: list[Any] = []
                spy = ast.Call(ast.Name("_spy", ast.Load()), [owner], [])
                watched = _compiled(copy.deepcopy(definition, {id(owner): spy}), solution)
                watched.__globals__["_spy"] = lambda value: found.append(value) or value  # type: ignore[func-returns-value]
                givens.call(watched)
                for other in _labels(found[0], label) if found else []:
                    words = f"take `{other}` where `{label}` belongs"
                    yield "wrong_label", words, ast.Subscript(owner, ast.Constant(other), node.ctx)

    return mislabelled


def _labels(owner: Any, label: str) -> list[str]:
    """The other labels, the nearest first."""
    known = owner.keys() if isinstance(owner, pd.DataFrame | pd.Series) else []
    if isinstance(owner, pd.DataFrame) and label in owner:
        known = [name for name in owner if name == label or _same_kind(owner[name], owner[label])]
    labels = [str(other) for other in known] if len(known) < 100 else []
    if label not in labels:
        return []
    return sorted(labels, key=lambda other: abs(labels.index(other) - labels.index(label)))[1:]


def _same_kind(wrong: pd.Series, right: pd.Series) -> bool:
    """Numbers for numbers, and for labels only such as would not make a vast table of dummies."""
    if right.nunique() < 100 <= wrong.nunique() and right.dtype.kind not in "if":
        return False
    return (wrong.dtype.kind in "if") == (right.dtype.kind in "if")


def _stopped_early(solution: Callable[..., Any], definition: ast.FunctionDef) -> Iterator[Slip]:
    for place, statement in enumerate(definition.body[:-2]):
        if isinstance(statement, ast.Assign):
            edited = copy.deepcopy(definition)
            edited.body[place:] = [ast.Return(statement.value)]
            words = f"That is a step on the way: {_code(statement.value)}. Carry on from there."
            yield Slip("stopped_early", words, _compiled(edited, solution))


def _is_number(node: ast.AST) -> bool:
    return isinstance(getattr(getattr(node, "operand", node), "value", ""), int | float)


def _code(node: ast.AST) -> str:
    return f"`{textwrap.shorten(ast.unparse(node), 60, placeholder=' …')}`"
