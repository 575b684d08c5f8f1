"""Runs inside a lesson's kernel: warns of any label in a picture that is drawn in small type."""

import warnings

from matplotlib.text import Text

LEAST_POINTS = 12


def watch():
    draw = Text.draw

    def draw_and_measure(text, renderer):
        if text.get_visible() and text.get_text().strip() and text.get_size() < LEAST_POINTS:
            warnings.warn(f"The label {text.get_text()!r} has {text.get_size()} pt.", stacklevel=1)
        draw(text, renderer)

    Text.draw = draw_and_measure
