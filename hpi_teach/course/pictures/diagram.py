"""Boxes, arrows and panels, for the lessons' pictures."""

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.text import Text

from hpi_teach.views.style import FIGURE_SIZE, GREY


def panels(
    count: int, widths: tuple[int, ...] | None = None, height: float = FIGURE_SIZE[1]
) -> list[Axes]:
    """A figure of the usual width, with several axes side by side."""
    size = FIGURE_SIZE[0], height
    _, axes = plt.subplots(1, count, figsize=size, width_ratios=widths, layout="constrained")
    return list(axes)


def canvas(height: float, words: str) -> Axes:
    """Blank axes, 8 units wide. The `words` are for a reader who cannot see the diagram."""
    figure = plt.figure(figsize=(FIGURE_SIZE[0], height))
    figure.set_label(f"Diagram. {words}")
    ax = figure.add_axes((0, 0, 1, 1))
    ax.set(xlim=(0, 8), ylim=(0, height))
    ax.axis("off")
    return ax


def box(ax: Axes, x: float, y: float, text: str, color: str = GREY) -> Text:
    """Text in a rounded frame, centred on a point."""
    frame = {"boxstyle": "round,pad=0.35", "facecolor": "white", "edgecolor": color, "lw": 1.8}
    return ax.text(x, y, text, ha="center", va="center", bbox=frame)


def arrow(
    ax: Axes, start: Text, end: Text, label: str = "", color: str = GREY, width: float = 1.4
) -> None:
    """An arrow from the edge of one box to the edge of another, with a label at its middle."""
    style = {"arrowstyle": "-|>", "color": color, "lw": width, "shrinkA": 3, "shrinkB": 3}
    edges = {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
    (x0, y0), (x1, y1) = start.get_position(), end.get_position()
    ax.annotate("", (x1, y1), (x0, y0), arrowprops=style | edges)
    ax.text((x0 + x1) / 2, (y0 + y1) / 2 + 0.1, label, ha="center", va="bottom", color=color)
