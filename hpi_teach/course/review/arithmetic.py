"""Write a problem's code as arithmetic on paper, with the question's own numbers."""

import ast
import re
from collections.abc import Mapping

from hpi_teach.course.checks.rewrites import replaced

_SIGNS = {
    r" \*\* 2(?![\d.,])": "²",
    r" \*\* ": "^",
    r"\*": "×",
    "/": "÷",
    "-": "−",
    r"np\.sqrt": "√",
    r"np\.": "",
}


def arithmetic(code: ast.AST, numbers: Mapping[str, float]) -> str:
    """
    >>> arithmetic(ast.parse("np.exp(a - b) * b**2 / c"), {"a": 0.5, "b": -3, "c": 4000})
    'exp(0.5 − (−3)) × (−3)² ÷ 4,000'
    """
    names = [node for node in ast.walk(code) if isinstance(node, ast.Name) and node.id in numbers]
    text = ast.unparse(replaced(code, {name: _written(numbers[name.id]) for name in names}))
    for sign, on_paper in _SIGNS.items():
        text = re.sub(sign, on_paper, text)
    return text


def equation(code: ast.AST, numbers: Mapping[str, float], result: float, digits: int) -> str:
    """
    >>> equation(ast.parse("a / 3"), {"a": -2}, -2 / 3, digits=2)
    '(−2) ÷ 3 ≈ −0.67'
    """
    sign = "=" if abs(round(result, digits) - result) < 1e-9 else "≈"
    return f"{arithmetic(code, numbers)} {sign} {result:z,.{digits}f}".replace("-", "−")


def _written(number: float) -> ast.Name:
    return ast.Name(f"({number:,.10g})" if number < 0 else f"{number:,.10g}")
