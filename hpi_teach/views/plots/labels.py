"""Keep a plot's words readable: legends clear of curves, and names clear of each other."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patheffects import withStroke
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

from hpi_teach.views.style import BLACK, plain_label

_NAME: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "va": "center"}
_NAME |= {"path_effects": [withStroke(linewidth=2.5, foreground="white")], "in_layout": False}
_POINTER = {"arrowstyle": "-", "color": BLACK, "linewidth": 0.5, "shrinkB": 0}
# Where a name may go, in points from what it names, nearest first.
_ANGLES = np.radians(range(90, 450, 30))
_SHIFTS = [(0, 0), *((r * np.cos(a), r * np.sin(a)) for r in range(6, 91, 6) for a in _ANGLES)]


def add_legend(ax: Axes) -> None:
    """A legend in a free corner or, if every corner has a curve, in room made above them."""
    ax.autoscale_view()
    box = ax.legend(frameon=False).get_window_extent()
    curves = (line.get_transform().transform_path(line.get_path()) for line in ax.lines)
    if not any(curve.intersects_bbox(box, filled=False) for curve in curves):
        return
    for columns in (4, 3, 2, 1):
        box = ax.legend(frameon=False, loc="upper left", ncols=columns).get_window_extent()
        if box.x1 <= ax.bbox.x1:
            break
    left_for_curves = max((box.y0 - ax.bbox.y0) / ax.bbox.height, 0.3)
    ax.set_ylim(top=(ax.transAxes - ax.transData).transform((0, 1 / left_for_curves))[1])


def label_points(
    ax: Axes, xs: Iterable[float], ys: Iterable[float], names: Iterable[object]
) -> None:
    """Write each name at its point, or at the nearest free place with a line to the point.

    Call it last, when the axes have their size. A name for which there is no room is left out.
    """
    ax.figure.figure.draw_without_rendering()
    pixels, size = ax.figure.dpi / 72, FontProperties().get_size()
    taken: list[Bbox] = []
    for x, y, name in zip(xs, ys, names, strict=True):
        half = pixels * np.array([_width(str(name), size) + 3, size + 2]) / 2
        for shift in _SHIFTS:
            centre = ax.transData.transform((x, y)) + pixels * np.array(shift)
            box = Bbox([centre - half, centre + half])
            is_inside = all(ax.bbox.contains(*corner) for corner in box.get_points())
            if is_inside and not box.count_overlaps(taken):
                taken.append(box)
                pointer = _POINTER if any(shift) else None
                ax.annotate(plain_label(name), (x, y), shift, arrowprops=pointer, **_NAME)
                break


def fitted(text: str, inches: float, size: float) -> str:
    """A name on at most two lines of that width. If it is too long, its middle goes.

    >>> fitted("Green Park West", inches=0.8, size=9).splitlines()
    ['Green Park', 'West']
    """
    most = int(72 * inches / (0.45 * size))  # a letter is seldom narrower than that, on average
    for letters in range(min(len(text), most), 1, -1):
        lines = textwrap.wrap(text, letters)
        if len(lines) > 2:
            lines = [f"{text[: letters - 1]}…", f"…{text[1 - letters :]}"]
        if all(_width(line, size) <= 72 * inches for line in lines):
            return "\n".join(lines)
    return text


def _width(text: str, size: float) -> float:
    """In points."""
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=size), False)[0]
