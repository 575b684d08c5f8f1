"""Usual slips as rules for rewriting code. `A`, `B` and `C` stand for any expression."""

import ast
import copy
from collections.abc import Iterator
from functools import cache
from typing import Any

# By the right code: each slip's name, the wrong code, and the end of "You get that if you ...".
# The words must name the slip even when they are cut off before the clause with the first letter.
RULES = {
    "100 * A / B": [("not_rebased", "A", "do not rebase. Divide by {B}, and multiply by 100")],
    "100 * np.exp(A - B)": [
        ("not_rebased", "np.exp(A)", "do not rebase. Subtract {B}, and multiply by 100 at the end"),
        ("still_in_logs", "A", "stay in logs. Subtract {B}, take `np.exp`, and multiply by 100"),
    ],
    "A / B - 1": [
        ("points_for_percent", "(A - B) / 100", "give points, not percent of the start"),
        ("from_the_end", "1 - B / A", "measure from the wrong end. Divide by {B}, not {A}"),
        ("log_as_percentage", "np.log(A / B)", "give the change in logs. Divide, and subtract 1"),
    ],
    "np.exp(A - B)": [
        ("ratio_of_logs", "A / B", "divide logs. A ratio is `np.exp` of a difference of logs"),
        ("not_rebased", "np.exp(A)", "do not rebase. Subtract {B} before you take `np.exp`"),
        ("exp_too_soon", "1 + np.exp(A) - np.exp(B)", "subtract after `np.exp`. Subtract the logs"),
    ],
    "np.exp(A)": [
        ("log_as_percentage", "1 + A", "read a change in logs as a percentage. Take `np.exp`"),
        ("change_for_level", "np.exp(A) - 1", "subtract 1, which leaves only the gain"),
        ("wrong_base", "10.0 ** A", "raise 10 to it. Our logs are natural, so use `np.exp`"),
    ],
    "mean_absolute_error(A, B)": [
        ("rmse_for_mae", "np.mean((A - B) ** 2) ** 0.5", "take the RMSE. The MAE squares nothing"),
        ("mse_for_mae", "np.mean((A - B) ** 2)", "square the errors, not drop their signs"),
        ("signs_cancel", "np.mean(A - B)", "keep the errors' signs, so that they cancel"),
        ("signs_cancel", "abs(np.mean(A - B))", "drop the sign after the errors have cancelled"),
        ("sum_for_mean", "abs(A - B).sum()", "add the errors up, not average them"),
        ("median_for_mean", "np.median(abs(A - B))", "take the median error, not the mean"),
        ("score_for_mae", "1 - np.mean((A - B) ** 2) / np.var(A)", "call `score`, which is R²"),
    ],
    "np.sqrt(np.mean(A ** 2))": [("mae_for_rmse", "np.mean(abs(A))", "take the MAE, not the RMSE")],
    "A + B": [
        ("term_left_out", "A", "leave out a term: {B}"),
        ("term_left_out", "B", "leave out a term: {A}"),
    ],
    "A - B": [
        ("term_left_out", "A", "leave out a term: {B}"),
        ("term_left_out", "-B", "leave out a term: {A}"),
        ("term_left_out", "B", "leave out a subtraction. Take {B} from {A}"),
        ("sides_swapped", "B - A", "subtract the wrong way round. Take {B} from {A}"),
    ],
    "A * B": [
        ("factor_left_out", "A", "leave out a factor: {B}"),
        ("factor_left_out", "B", "leave out a factor: {A}"),
    ],
    "A / B": [
        ("factor_left_out", "A", "leave out a division. Divide by {B}"),
        ("sides_swapped", "B / A", "turn a ratio upside down. Divide {A} by {B}"),
    ],
    "A @ B": [("not_added", "A * B", "only multiply, with `*`. `@` multiplies and adds")],
    "A @ B + C": [("added_too_soon", "np.sum(A * B + C)", "repeat a term. Add {C} only once")],
    "np.mean(A)": [("first_row_only", "A[0]", "take the first value alone, not the mean of all")],
    "np.clip(A, B, C)": [
        ("limit_left_out", "np.maximum(A, B)", "set no upper limit"),
        ("limit_left_out", "np.minimum(A, C)", "set no lower limit"),
    ],
    "A.sum()": [("other_rows", "(~A).sum()", "count the rows that do not meet the condition")],
    "A ** 2": [
        ("square_left_out", "A", "do not square"),
        ("doubled_for_squared", "A * 2", "multiply by 2, where you should square with `** 2`"),
        ("caret_for_power", "A ^ 2", "write `^ 2`. In Python a square is `** 2`"),
    ],
    "A ** 2 + B ** 2": [("squared_too_late", "(A + B) ** 2", "square the sum, not its parts")],
    "A ** 2 - B ** 2": [("squared_too_late", "(A - B) ** 2", "square the gap, not its ends")],
    "A & B": [
        ("and_for_or", "A | B", "mix up `&` (both conditions) and `|` (either)"),
        ("condition_left_out", "A", "leave out a condition: {B}"),
        ("condition_left_out", "B", "leave out a condition: {A}"),
    ],
    "A | B": [
        ("and_for_or", "A & B", "mix up `&` (both conditions) and `|` (either)"),
        ("condition_left_out", "A", "leave out a condition: {B}"),
        ("condition_left_out", "B", "leave out a condition: {A}"),
    ],
    "-A": [("wrong_sign", "A", "leave out a minus: the one before {A}")],
    "~A": [("other_rows", "A", "take the wrong rows: those that are {A}, not the rest")],
    "A[B]": [
        ("miscounted", "A[B + 1]", "forget that the first place is 0. Take place {B}"),
        ("miscounted", "A[B - 1]", "count one place too few. Take place {B}"),
    ],
    "(A, B)": [("sides_swapped", "(B, A)", "let two values change places: {A} and {B}")],
    "np.where(A, B, C)": [("sides_swapped", "np.where(A, C, B)", "swap `np.where`'s two values")],
    "range(A)": [
        ("miscounted", "range(A - 1)", "stop one round too soon"),
        ("miscounted", "range(A + 1)", "go on for one round too many"),
    ],
    "A / (B / C)": [("brackets_left_out", "A / B / C", "leave out the divisor's brackets")],
}


def rewrites(node: ast.AST) -> Iterator[tuple[str, ast.expr, dict[str, ast.AST], str]]:
    """For each rule that fits: its name, the wrong code, what the letters stand for, its words.

    >>> [ast.unparse(wrong) for _, wrong, *_ in rewrites(parsed("price / area"))]
    ['price', 'area / price']
    """
    for right, slips in RULES.items():
        parts: dict[str, ast.AST] = {}
        if _fits(parsed(right), node, parts):
            for name, wrong, words in slips:
                letters = [each for each in ast.walk(parsed(wrong)) if _is_letter(each)]
                swaps = {each: parts[ast.unparse(each)] for each in letters}
                yield name, replaced(parsed(wrong), swaps), parts, words


@cache
def parsed(code: str) -> ast.expr:
    return ast.parse(code, mode="eval").body


def replaced(tree: Any, swaps: dict[Any, Any]) -> Any:
    """A copy of a tree, with other nodes in the place of some."""
    # deepcopy takes from its memo whatever it believes that it has copied already.
    return copy.deepcopy(tree, {id(old): new for old, new in swaps.items()})


def _is_letter(node: Any) -> bool:
    return isinstance(node, ast.Name) and node.id in ("A", "B", "C")


def _fits(pattern: Any, node: Any, parts: dict[str, ast.AST]) -> bool:
    if _is_letter(pattern):
        parts[pattern.id] = node
        return not isinstance(node, ast.Slice | ast.Starred)
    if isinstance(pattern, ast.expr_context):  # read or written to, it is all one
        return True
    if type(pattern) is not type(node):
        return False
    if isinstance(pattern, ast.AST):
        return all(_fits(part, getattr(node, key), parts) for key, part in ast.iter_fields(pattern))
    if isinstance(pattern, list):
        pairs = zip(pattern, node, strict=False)
        return len(pattern) == len(node) and all(_fits(*pair, parts) for pair in pairs)
    return pattern == node
