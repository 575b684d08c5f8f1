"""The mistakes that can be made in any exercise, derived from its solution.

A slip is one small edit of the solution's code: a term left out, the test set for the training
set, the mean for the median. An answer that equals what the edited code gives has made that slip.
Programmers know the idea as mutation testing.

The learner's own code suggests further edits, since any of its numbers, labels or variables may
stand in the wrong place. It also rules out those that would give the same answer by coincidence.

Each slip is named in plain words. A detail may follow that quotes the solution, but never by the
solution's own variables, which the learner has not seen.
"""

import ast
import copy
import inspect
import itertools
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hpi_teach.course.checks.givens import Givens
from hpi_teach.course.checks.own_code import SUMMARIES, OwnCode, is_lookup, words_of
from hpi_teach.course.checks.rewrites import parsed, replaced, rewrites

Swaps = dict[Any, Any]  # nodes, and what replaces each
Quote = Callable[[ast.AST], str]  # code as the learner is to read it, or nothing if they may not

_LONGEST_QUOTE = 100

_ROWS = {"train": "the training set", "test": "the test set"}
_LEARN, _SCORE = "Learn from the training set alone.", "Only unseen data give a fair score."
_OTHER_ROWS = [
    ("test", "train", "scored_on_the_training_set", _SCORE),
    ("train", "test", "fitted_on_the_test_set", _LEARN),
]
for _whole in ("homes", "ames", "boston"):  # the lessons' names for all the rows
    _OTHER_ROWS += [
        ("train", _whole, "fitted_on_all_rows", _LEARN),
        ("test", _whole, "scored_on_all_rows", _SCORE),
        (_whole, "train", "only_the_training_set", "Leave none out."),
    ]
_CONFUSED = [["mean", "median", "sum"], ["std", "var"], ["max", "mean"], ["log", "log10"]]
_CONFUSED += [["min", "max", "idxmin", "idxmax", "argmin", "argmax"], ["maximum", "minimum"]]
_CONFUSED += [["diff", "pct_change"], ["qcut", "cut"], ["lower", "upper"], ["+", "-"], ["*", "/"]]
_CONFUSED += [["<", "<=", ">", ">="], ["params", "bse", "pvalues", "tvalues"]]
_RARELY_CONFUSED = [SUMMARIES, ["+", "*"], ["-", "/"], ["<", "<=", ">", ">=", "==", "!="]]
_STEPS = [*SUMMARIES, "abs", "exp", "log", "sqrt", "clip", "maximum", "minimum", "cumsum", "head"]
_STEPS += ["dropna", "fillna", "pct_change", "diff", "rolling", "sort_values", "rebase", "drop"]
_SIGNS: dict[str, Any] = {"<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE, "==": ast.Eq}
_SIGNS |= {"!=": ast.NotEq, "+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div}
_VERBS = {"+": "add", "-": "subtract", "*": "multiply by", "/": "divide by"}


class Slip(NamedTuple):
    """`answer` runs the solution with this slip in it, and may well raise an error."""

    name: str
    words: str
    answer: Callable[[], Any]


class Edit(NamedTuple):
    """What replaces a node. `detail` follows the `words`, with `parts` of the solution put in."""

    name: str
    words: str
    replacement: ast.AST
    detail: str = ""
    parts: Mapping[str, ast.AST] = {}


def as_code(node: ast.AST) -> str:
    return f"`{ast.unparse(node)}`"


def slips_of(
    solution: Callable[..., Any], givens: Givens, own: OwnCode, quote: Quote = as_code
) -> Iterator[Slip]:
    """Every slip that can be made in a solution, the likeliest first.

    >>> from hpi_teach.course.lessons.borrowing import april
    >>> "term_left_out" in {slip.name for slip in slips_of(april.solution, Givens({}), OwnCode())}
    True
    """
    yield from _other_rows(solution, givens)
    if (definition := _definition(solution)) is None:
        return
    ending = definition.body[-1]  # returns the answer by name, and that is no place for a slip
    nodes = [node for statement in definition.body[:-1] for node in ast.walk(statement)]
    names = solution.__globals__ | dict(inspect.getclosurevars(solution).nonlocals)
    names |= {"_alike": partial(_alike, own.values), "np": np} | own.variables()

    def run(swaps: Swaps, like_for_like: bool = False) -> Any:
        if like_for_like:
            calls = {
                old: f"_alike({ast.unparse(swaps[old])!r}, {ast.unparse(old)})" for old in swaps
            }
            swaps = {old: parsed(call) for old, call in calls.items()}
        made: dict[str, Any] = {}
        exec(ast.unparse(replaced(definition, swaps)), names, made)
        return givens.call(made[definition.name])

    edits = list(_edits(definition, nodes, own))
    if own.cell:
        edits.sort(key=partial(_distance, own, words_of(*definition.body[:-1])))
    for node in nodes:
        if isinstance(node, ast.Call | ast.BinOp | ast.Compare | ast.Subscript):
            detail, parts = ". Carry on from {A}", {"A": node}
            edit = Edit("stopped_early", "stop too soon", node, detail, parts)
            edits.append((edit, {ending: ast.Return(node)}))
    variables = _own_variables(nodes, definition.name)
    for edit, swaps in edits:
        words = f"You get that if you {edit.words}{_detail(edit, variables, quote)}."
        yield Slip(edit.name, words, partial(run, swaps, edit.name == "wrong_variable"))


def _edits(
    definition: ast.FunctionDef, nodes: list[ast.AST], own: OwnCode
) -> Iterator[tuple[Edit, Swaps]]:
    """Each slip, and the nodes that it replaces: throughout, or just once."""
    kinds: list[Callable[[ast.AST], Iterator[Edit]]] = [_rewritten, _left_out, _misordered]
    kinds.append(partial(_confused, own))
    if own.cell:
        values, answer = own.values, getattr(definition.body[-2:][0], "value", None)
        operands = _operands([*nodes, *own.nodes])
        kinds += [partial(_other_constant, own, operands), partial(_other_data, values, answer)]
        kinds += [partial(_other_option, own), partial(_one_too_many, own, values)]
    for kind in kinds:
        places: dict[tuple[str, ...], dict[ast.AST, Edit]] = defaultdict(dict)
        for node in nodes:
            for edit in kind(node):
                code = {letter: ast.unparse(part) for letter, part in edit.parts.items()}
                places[edit.name, edit.words, edit.detail.format(**code)][node] = edit
        for alike in places.values():
            yield next(iter(alike.values())), {at: each.replacement for at, each in alike.items()}
            if len(alike) > 1:
                yield from ((each, {at: each.replacement}) for at, each in alike.items())


def _distance(own: OwnCode, solution: Counter[str], slip: tuple[Edit, Swaps]) -> Any:
    """In how many words the edited solution and the learner's code differ.

    A whole phrase of the learner's says little about what is wrong in it, so those come last.
    """
    edit, swaps = slip
    old, new = words_of(*swaps), words_of(*swaps.values())
    phrase = new.total() // len(swaps) - 1 if edit.name == "wrong_variable" else 0
    return phrase, len((solution + new - old).keys() ^ own.words.keys())


def _own_variables(nodes: list[ast.AST], answer: str) -> dict[str, ast.AST | None]:
    """What each of a solution's variables stands for: None if it changes, as in a loop."""
    meanings: dict[str, ast.AST] = {}
    writes: Counter[str] = Counter()
    for node in nodes:
        match node:
            case ast.Assign([ast.Tuple(names)], ast.Tuple(values)):
                meanings |= dict(zip(map(ast.unparse, names), values, strict=False))
            case ast.Assign([ast.Name(name)], value):
                meanings[name] = value
            case (
                ast.Name(name, ast.Store())
                | ast.Subscript(ast.Name(name), _, ast.Store())
                | ast.Expr(ast.Call(ast.Attribute(ast.Name(name))))
            ):
                writes[name] += 1
    own = {node.id for node in _variables(nodes) if isinstance(node.ctx, ast.Store)} - {answer}
    return {name: meanings.get(name) if writes[name] == 1 else None for name in own}


def _detail(edit: Edit, variables: dict[str, ast.AST | None], quote: Quote) -> str:
    """Nothing, unless all that it quotes is short and can be put without those variables."""
    detail, quotes = edit.detail, {}
    for letter, part in edit.parts.items():
        for _ in variables:  # each may stand for code that holds another
            names = _variables(ast.walk(part))
            part = replaced(part, {name: variables.get(name.id) or name for name in names})
        is_known = not any(name.id in variables for name in _variables(ast.walk(part)))
        quotes[letter] = quote(part) if is_known else ""
        if f"{{{letter}}}" in detail and not 0 < len(quotes[letter]) <= _LONGEST_QUOTE:
            return ""
    return detail.format(**quotes)


def _definition(solution: Callable[..., Any]) -> ast.FunctionDef | None:
    """None if there is no source to edit, or if an edit could make it loop for ever."""
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(solution))).body[0]
    except (OSError, SyntaxError):
        return None
    if not isinstance(definition, ast.FunctionDef) or definition.name != solution.__name__:
        return None
    definition.decorator_list = []
    if ast.get_docstring(definition):
        del definition.body[0]
    if isinstance(last := definition.body[-1], ast.Return) and not isinstance(last.value, ast.Name):
        name, code = definition.name, ast.unparse(last).removeprefix("return") or "None"
        definition.body[-1:] = ast.parse(f"{name} = {code}; return {name}").body
    return None if any(isinstance(n, ast.While) for n in ast.walk(definition)) else definition


def _other_rows(solution: Callable[..., Any], givens: Givens) -> Iterator[Slip]:
    """The test set for the training set, say: in the solution, or in a model that it is given."""
    needs = list(inspect.signature(solution).parameters)

    def run(right: str, wrong: str) -> Any:
        if right in needs:
            return solution(*(givens[wrong if need == right else need] for need in needs))
        return givens.replacing({right: givens[wrong]}).call(solution)

    sources = {source for need in needs for source in givens.sources(need)}
    for right, wrong, name, words in _OTHER_ROWS:
        if right in {*needs, *sources} and wrong in givens.makers:
            used, wanted = (_ROWS.get(rows, "all the rows") for rows in (wrong, right))
            found = f"You get that with {used} in place of {wanted}. {words}"
            yield Slip(name, found, partial(run, right, wrong))


def _confused(own: OwnCode, node: ast.AST) -> Iterator[Edit]:
    """One method or operator for another. A rare confusion needs the learner's code to show it."""
    match node:
        case ast.Attribute(_, right):
            pass
        case ast.BinOp(_, sign, _) | ast.Compare(_, [sign], _):
            right = next((text for text, kind in _SIGNS.items() if type(sign) is kind), "")
        case _:
            return
    groups = _CONFUSED + _RARELY_CONFUSED if own.cell else _CONFUSED
    for other in dict.fromkeys(each for group in groups if right in group for each in group):
        if other != right and (own.may_hold(other) or own.may_hold(other.removesuffix("imum"))):
            words = f"use `{other}` where `{right}` belongs"
            if isinstance(node, ast.Attribute):
                yield Edit(f"{other}_for_{right}", words, ast.Attribute(node.value, other))
            else:
                wrong = _with_operator(node, _SIGNS[other]())
                # Without a place, one edit covers a comparison that is made on two tables.
                place = " in {A}" if isinstance(node, ast.BinOp) else ""
                yield Edit("wrong_operator", words, wrong, place, {"A": node})


def _with_operator(node: Any, sign: Any) -> ast.AST:
    if isinstance(node, ast.Compare):
        return ast.Compare(node.left, [sign], node.comparators)
    return ast.BinOp(node.left, sign, node.right)


def _rewritten(node: ast.AST) -> Iterator[Edit]:
    for name, wrong, parts, words in rewrites(node):
        detail = found[0] if (found := re.search(r"[.:] [^.:]*\{.*", words)) else ""
        words = words.removesuffix(detail)
        if name in ("term_left_out", "factor_left_out") and _is_number(parts[detail[-2]]):
            detail += " in {whole}"  # a bare number could stand anywhere
        yield Edit(name, words, wrong, detail, parts | {"whole": node})


def _step(node: Any) -> tuple[str, ast.AST] | None:
    """The name and the operand of a step such as ``np.exp(x)``, ``x.mean()`` or ``x ** 2``."""
    match node:
        case ast.Call(ast.Attribute(owner, name), arguments) if name in _STEPS:
            if ast.unparse(owner) not in ("np", "keras.ops"):
                return name, owner
            return next(((name, each) for each in arguments if not _is_number(each)), None)
        case ast.BinOp(base, ast.Pow(), power):
            return f"** {ast.unparse(power)}", base
    return None


def _left_out(node: ast.AST) -> Iterator[Edit]:
    if isinstance(node, ast.Call) and (step := _step(node)):
        yield Edit(f"{step[0]}_left_out", f"leave out `{step[0]}`", step[1])
    match node:
        case ast.Subscript(value, ast.Compare() | ast.BinOp(op=ast.BitAnd()) as rows):
            yield Edit("all_rows", "use too many rows", value, ". Keep those with {A}", {"A": rows})
        case ast.List(items) if len(items) > 1 and not any(map(_is_number, items[1:])):
            for item in items:
                rest = ast.List([other for other in items if other is not item])
                yield Edit(
                    "term_left_out", "leave out a column or a value", rest, ": {A}", {"A": item}
                )
        case ast.Constant(str(formula)) if " ~ " in formula:
            for term in formula.replace(" ~ ", " + ").split(" + "):
                shorter = formula.replace(f" + {term}", "").replace(f"~ {term} +", "~")
                quoted = ": {A}", {"A": ast.Constant(term)}
                words = "leave a term out of the formula"
                yield Edit("term_left_out", words, ast.Constant(shorter), *quoted)
                unlogged = ast.Constant(formula.replace(term, term.replace("np.log", "")))
                yield Edit("log_left_out", "leave a log out of the formula", unlogged, *quoted)
        case ast.Call(function, arguments, options):
            for option in [each for each in options if each.arg != "random_state"]:
                fewer = ast.Call(function, arguments, [o for o in options if o is not option])
                yield Edit("option_left_out", "leave out an option", fewer, ": {A}", {"A": option})


def _misordered(node: ast.AST) -> Iterator[Edit]:
    if (outer := _step(node)) and (inner := _step(outer[1])):
        sooner = replaced(node, {outer[1]: inner[1]})
        swapped = replaced(outer[1], {inner[1]: sooner})
        if inner[0] == "abs":  # a single number has no such method
            swapped = ast.Call(parsed("abs"), [sooner], [])
        yield Edit(
            "steps_swapped", f"take `{inner[0]}` after `{outer[0]}`. It comes first", swapped
        )
    match node:
        case ast.keyword("axis", ast.Constant(int(axis))):
            words = f"work along `axis={1 - axis}` where `axis={axis}` belongs"
            yield Edit("wrong_axis", words, ast.keyword("axis", ast.Constant(1 - axis)))
        case ast.BinOp(ast.BinOp(a, ast.Add() | ast.Sub() as sign, b) as group, then, c):
            yield _unbracketed(group, ast.BinOp(a, sign, ast.BinOp(b, then, c)))
    match node:
        case ast.BinOp(a, then, ast.BinOp(b, ast.Add() | ast.Sub() as sign, c) as group):
            yield _unbracketed(group, ast.BinOp(ast.BinOp(a, then, b), sign, c))
        case ast.BinOp(a, ast.Add() | ast.Sub() as sign, ast.BinOp(b, ast.Mult() as then, c)):
            for first, last in (b, c), (c, b):
                wrong = ast.BinOp(ast.BinOp(a, sign, first), then, last)
                quoted = ", and so multiply {A} by {B}", {"A": a, "B": last}
                yield Edit("brackets_misplaced", "misplace your brackets", wrong, *quoted)


def _unbracketed(group: ast.AST, wrong: ast.AST) -> Edit:
    return Edit("brackets_left_out", "leave out brackets", wrong, " around {A}", {"A": group})


def _operands(nodes: list[ast.AST]) -> set[ast.AST]:
    holders = [node for node in nodes if isinstance(node, ast.BinOp | ast.List)]
    return {part for holder in holders for part in ast.iter_child_nodes(holder)}


def _other_constant(own: OwnCode, operands: set[ast.AST], node: ast.AST) -> Iterator[Edit]:
    """A label or a number of the learner's. One that is far larger could keep a loop going."""
    constants = [each for each in own.nodes if isinstance(each, ast.Constant)]
    match node:
        case ast.Constant(str(right)):
            name = "wrong_label"
            others = [each.value for each in constants if isinstance(each.value, str)]
        case ast.Constant(int(right) | float(right)):
            # A number from a sum or a list would fit a setting, such as ReLU's 0, only by chance.
            alike = [each for each in constants if node in operands or each not in operands]
            numbers: list[Any] = [each.value for each in alike if _is_number(each)]
            name, others = "wrong_number", [n for n in numbers if n <= 100 * (right or 1)]
        case _:
            return
    for other in [each for each in dict.fromkeys(others) if each != right]:
        yield _misplaced(name, ast.Constant(other), node)


def _other_data(values: dict[str, Any], answer: Any, node: ast.AST) -> Iterator[Edit]:
    """Anything that the learner looks up, for any part of the solution but the answer itself."""
    if _is_data(node) and node is not answer:
        for other in [code for code in values if code != ast.unparse(node)]:
            yield _misplaced("wrong_variable", parsed(other), node)


def _misplaced(name: str, theirs: ast.AST, ours: ast.AST) -> Edit:
    words = f"use {as_code(theirs)} in the wrong place"
    return Edit(name, words, theirs, ", where {A} belongs", {"A": ours})


def _other_option(own: OwnCode, node: ast.AST) -> Iterator[Edit]:
    if isinstance(node, ast.keyword) and node.arg and not own.may_hold(node.arg):
        for other in [each.arg for each in own.nodes if isinstance(each, ast.keyword)]:
            words = f"set `{other}` where `{node.arg}` belongs"
            yield Edit("wrong_option", words, ast.keyword(other, node.value))


def _one_too_many(own: OwnCode, values: dict[str, Any], node: ast.AST) -> Iterator[Edit]:
    """A term, a factor, a step or a choice of rows of the learner's, which the solution lacks."""
    numbers = [code for code, value in values.items() if isinstance(value, float)]
    if isinstance(node, ast.BinOp | ast.Call):
        for code, sign in itertools.product(numbers, filter(own.may_hold, _VERBS)):
            words = f"{_VERBS[sign]} `{code}`, which does not belong there"
            yield Edit("term_too_many", words, ast.BinOp(node, _SIGNS[sign](), parsed(code)))
    for extra in own.nodes if _is_data(node) else []:
        if (step := _step(extra)) and not _variables(
            ast.walk(replaced(extra, {step[1]: parsed("0")}))
        ):
            words, wrong = f"take a step too many, `{step[0]}`", replaced(extra, {step[1]: node})
            yield Edit("step_too_many", words, wrong, ", on {A}", {"A": node})
        match extra:
            case ast.Subscript(ast.Attribute(table, "loc" | "iloc"), rows):
                if isinstance(node, ast.Name) and is_lookup(extra):
                    words, wrong = (
                        f"keep only the rows {as_code(rows)}",
                        replaced(extra, {table: node}),
                    )
                    yield Edit("only_some_rows", words, wrong, " of {A}", {"A": node})


def _is_data(node: ast.AST) -> bool:
    is_module = ast.unparse(node).partition(".")[0] in ("np", "pd", "smf", "keras")
    return isinstance(node, ast.BinOp | ast.Compare) or (is_lookup(node) and not is_module)


def _alike(values: dict[str, Any], code: str, right: Any) -> Any:
    """Swap only like for like: a column less a whole table would fill the memory."""
    if _kind(values[code]) != _kind(right):
        raise TypeError("not of one kind")
    return copy.deepcopy(values[code])  # the edited code may append to it, or fit it


def _kind(value: Any) -> Any:
    if isinstance(value, int | float) or hasattr(value, "ndim"):
        return np.ndim(value), np.shape(value)[1:] == (1,)
    return type(value)


def _variables(nodes: Iterable[ast.AST]) -> list[ast.Name]:
    return [node for node in nodes if isinstance(node, ast.Name) and node.id != "np"]


def _is_number(node: ast.AST) -> bool:
    return type(getattr(getattr(node, "operand", node), "value", "")) in (int, float)
