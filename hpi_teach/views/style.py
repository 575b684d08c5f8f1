"""The look that every plot shares: a colour-blind-safe palette, and one colour for each method."""

import io
import re
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.font_manager import get_font_names

from hpi_teach.indices.methods import METHODS, REFERENCES
from hpi_teach.views import stopping

# The palette of Okabe and Ito, "Color Universal Design" (2008).
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY, BLACK = "#CC79A7", "#56B4E9", "#7F7F7F", "#000000"
PALETTE = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY, BLACK]
GRID = "#E8E8E8"

_NAMES = ["blue", "orange", "green", "red", "purple", "sky", "grey", "black"]
METHOD_COLORS = {
    name: PALETTE[_NAMES.index(row.color)]
    for name, row in (METHODS | REFERENCES).items()
    if row.color
}
SPARE_COLORS = [SKY, PURPLE, GREEN, GREY, RED, BLACK, BLUE, ORANGE]  # the best known ones last

# A slide of 1280 x 720 gives a picture at least two pixels a point, so these labels have 24 pixels.
# A figure of this many inches then fills its width, and leaves room for three lines of text.
LABEL_POINTS, FIGURE_SIZE = 12, (8.4, 3.4)

# Matplotlib's own font lacks Chinese, Japanese and Korean letters. It tries these next.
FALLBACK_FONTS = [
    *("Noto Sans CJK JP", "WenQuanYi Micro Hei"),  # Linux
    *("Hiragino Sans GB", "Hiragino Sans", "Apple SD Gothic Neo"),  # macOS
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),  # Windows
]
plt.rcParams["font.family"] += sorted({*FALLBACK_FONTS} & {*get_font_names()})


def use_course_style() -> None:
    """Give this notebook's own plots the course's size, labels, palette and grid."""
    if "inline" in plt.get_backend():
        stopping.shorten_traceback()
        from matplotlib_inline.backend_inline import set_matplotlib_formats

        set_matplotlib_formats("retina")  # twice the pixels, which a slide needs
    style: dict[Any, Any] = {
        "figure.figsize": FIGURE_SIZE,
        "font.size": LABEL_POINTS,
        "axes.titlesize": "medium",
        "figure.titlesize": "medium",
        "figure.labelsize": "medium",
        "savefig.pad_inches": 0.03,
        "axes.prop_cycle": plt.cycler(color=PALETTE),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": GRID,
        "legend.frameon": False,
        "legend.labelspacing": 0.25,
        "legend.handlelength": 1.4,
        "legend.handletextpad": 0.5,
        "legend.columnspacing": 1.2,
    }
    plt.rcParams.update(style)


def new_axes(ax: Axes | None = None) -> Axes:
    """Return `ax`, or fresh axes in the course's style if there is none."""
    if ax is None:
        figure, ax = plt.subplots(figsize=FIGURE_SIZE)
        across, up = (plt.rcParams["font.size"] / 72 / inches for inches in FIGURE_SIZE)  # one em
        figure.subplots_adjust(6.5 * across, 3.6 * up, 1 - 1.8 * across, 1 - 2 * up)
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(color=GRID)
        ax.set_axisbelow(True)
    return ax


def as_png(draw: Callable[[], Any], dpi: int = 100) -> bytes:
    """Call a pyplot function and return its figure as a PNG file, without showing it."""
    earlier = set(plt.get_fignums())
    try:
        draw()  # not under plt.ioff(): as a kernel's first figure, that would hide all later ones
        buffer = io.BytesIO()
        plt.gcf().savefig(buffer, format="png", dpi=dpi, pil_kwargs={"compress_level": 1})
        return buffer.getvalue()
    finally:
        for number in set(plt.get_fignums()) - earlier:
            plt.close(number)


def plain_label(text: object) -> str:
    """A user's text for matplotlib, where $ starts a formula and a first _ hides a label."""
    return re.sub("^_", "\N{ZERO WIDTH SPACE}_", str(text).replace("$", r"\$"))
