"""A Sphinx extension that writes formulas as MathML, which browsers draw without the network."""

import re
from typing import Any

from bs4 import BeautifulSoup
from docutils.nodes import SkipNode
from latex2mathml.converter import convert

_BREAKS = set("=≈+−×")  # a line may start with one of these
# The converter would take the product 2ex for a length, as in \hspace{2ex}.
_NOT_A_LENGTH = re.compile(r"(?<=\d)(?=(?:ex|em|mu|pt|pc|bp|sp|cm|mm|in|dd|cc)(?![]}]))")


def setup(app: Any) -> dict[str, bool]:
    app.add_html_math_renderer("mathml", (_write_inline, None), (_write_block, None))
    return {"parallel_read_safe": True}


def mathml(latex: str, block: bool = False) -> str:
    """A formula as a run of ``<math>`` elements, since a browser breaks no line inside one."""
    latex = latex.replace("{,}", r"\text{,}")  # a comma with no space after it
    page = convert(_NOT_A_LENGTH.sub("{}", latex), display="block" if block else "inline")
    row: Any = BeautifulSoup(page, "html.parser").select_one("math > mrow")
    opening = '<math displaystyle="true"><mrow>' if block else "<math><mrow>"
    closing, after_term, parts = "</mrow></math>", False, []
    for node in row.find_all(recursive=False):
        if node.name == "mspace" and node.get("width") in ("1em", "2em"):  # between two equations
            parts.append(f"{closing}</span> <span>{opening}")
            after_term = False
            continue
        if after_term and node.text in _BREAKS:
            node.name = "mo"
            parts.append(f"{closing}<wbr>{opening}<mi></mi>")  # spaced as between two terms
        if node.name != "mspace":
            after_term = node.name != "mo" or node.text in ")]%"
        parts.append(str(node))
        if node.name == "mi" and node.text in ("log", "exp"):
            parts.append('<mspace width="0.17em"></mspace>')
    return f"<span>{opening}{''.join(parts)}{closing}</span>"


def _write_inline(writer: Any, node: Any) -> None:
    writer.body.append(mathml(node.astext()))
    raise SkipNode


def _write_block(writer: Any, node: Any) -> None:
    writer.body.append(f'<div class="formula">{mathml(node.astext(), block=True)}</div>')
    raise SkipNode
