"""A Sphinx extension that writes formulas as MathML, which browsers draw without the network."""

from typing import Any

from bs4 import BeautifulSoup
from docutils.nodes import SkipNode
from latex2mathml.converter import convert

_BREAKS = set("=≈+−×")  # a line may start with one of these


def setup(app: Any) -> dict[str, bool]:
    app.add_html_math_renderer("mathml", (_write_inline, None), (_write_block, None))
    return {"parallel_read_safe": True}


def mathml(latex: str, block: bool = False) -> str:
    """A formula as a run of ``<math>`` elements, since a browser breaks no line inside one."""
    # In LaTeX, {,} is a comma with no space after it.
    page = convert(latex.replace("{,}", r"\text{,}"), display="block" if block else "inline")
    row: Any = BeautifulSoup(page, "html.parser").select_one("math > mrow")
    pieces, after_term = [""], False
    for node in row.find_all(recursive=False):
        if after_term and node.text in _BREAKS:
            node.name, node["form"] = "mo", "infix"
            pieces.append("")
        pieces[-1] += str(node)
        if node.name == "mspace":
            if node.get("width") in ("1em", "2em"):  # between two formulas
                pieces.append("")
        else:
            after_term = node.name != "mo" or node.text in ")]%"
    opening = '<math displaystyle="true">' if block else "<math>"
    return "<wbr>".join(f"{opening}<mrow>{piece}</mrow></math>" for piece in pieces)


def _write_inline(writer: Any, node: Any) -> None:
    writer.body.append(mathml(node.astext()))
    raise SkipNode


def _write_block(writer: Any, node: Any) -> None:
    writer.body.append(f'<div class="formula">{mathml(node.astext(), block=True)}</div>')
    raise SkipNode
