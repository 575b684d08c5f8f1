"""Alternative text for a figure, from its own titles, labels and lines."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST = 8  # lines or labels to name in one panel


def load_ipython_extension(shell: Any) -> None:
    """Put each figure's description in the metadata of its output."""
    shell.display_formatter.mimebundle_formatter.for_type_by_name(
        "matplotlib.figure", "Figure", lambda figure: ({}, {"alt": describe(figure)})
    )


def describe(figure: "Figure") -> str:
    """Say what a figure shows. Lines and boxes tell little, so a diagram has its words as a label.

    >>> from matplotlib.figure import Figure
    >>> ax = Figure().add_subplot(xlabel="Year", ylabel="Index")
    >>> _ = ax.plot([2010, 2016], [100, 152.8], label="hedonic"), ax.legend()
    >>> describe(ax.figure)
    'Chart. Index against Year. hedonic (from 100 to 153).'
    """
    words = str(figure.get_label())
    kind = "Chart" if any(ax.axison for ax in figure.axes) else "Diagram"
    parts = [words or kind, figure.get_suptitle()]
    parts += [part for ax in figure.axes if ax.axison or not words for part in _describe_panel(ax)]
    parts += [text.get_text() for legend in figure.legends for text in legend.get_texts()]
    sentences = dict.fromkeys(" ".join(part.split()).rstrip(".") for part in parts if part.strip())
    return ". ".join(sentences).replace(r"\$", "$") + "."


def _describe_panel(ax: Any) -> Iterator[str]:
    yield ax.get_title() or ax.get_title("left")
    yield " against ".join(filter(None, [ax.get_ylabel(), ax.get_xlabel()]))
    rows = [label.get_text() for label in ax.get_yticklabels()] if ax.axison else []
    yield ", ".join([row for row in rows if any(map(str.isalpha, row))][:_MOST])  # of named bars
    curves = [
        line
        for line in ax.lines
        if line.get_transform() == ax.transData and line.get_linestyle() != "None"
    ]
    if legend := ax.get_legend():
        for label in [text.get_text() for text in legend.get_texts()[:_MOST]]:
            yield label + _ends([line for line in curves if line.get_label() == label])
    elif len(curves) == 1:
        yield "One line" + _ends(curves)
    yield ", ".join([text.get_text() for text in ax.texts if text.get_text()][: 2 * _MOST])
    for colour_bar in ax.child_axes:
        yield from _describe_panel(colour_bar)


def _ends(lines: list[Any]) -> str:
    heights = [y for line in lines for _, y in line.get_xydata() if math.isfinite(y)]
    return f" (from {_rounded(heights[0])} to {_rounded(heights[-1])})" if len(heights) > 1 else ""


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
