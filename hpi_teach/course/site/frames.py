"""Draw the settings that a widget's questions need, so that a page can move it without a kernel.

The settings form panels. A panel has a frame for every combination of its controls' stops, so no
control ever has to move another.
"""

import base64
import itertools
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
from IPython.display import display

from hpi_teach.course.checks.quiz import OpenQuestions
from hpi_teach.course.lesson import Lesson
from hpi_teach.course.site.descriptions import describe
from hpi_teach.data.errors import InputError, require_known
from hpi_teach.views.widget import Explorer, as_png

MOST_FRAMES, MOST_SLOW_FRAMES = 40, 8  # to which a panel's whole ranges are thinned
Option = tuple[str, Any]  # a label and a value
Grid = dict[str, list[int]]  # each control's stops, as places among its options
Settings = dict[str, Any]  # as `Lesson.open_question` takes them


def display_frames(outputs: Mapping[int, Any], lesson: Lesson) -> None:
    """Show, as data, the panels of every explorer among a kernel's outputs."""
    panels = {each.model_id: record(each, asked) for each, asked in explorers(outputs, lesson)}
    display({"application/json": panels}, raw=True)


def explorers(
    outputs: Mapping[int, Any], lesson: Lesson
) -> Iterator[tuple[Explorer, list[Settings]]]:
    """Each explorer among the outputs, with the settings of each question in the next cell."""
    names = {text: name for name, (text, _) in lesson.open_questions.items()}
    for count, output in list(outputs.items()):
        if isinstance(output, Explorer):
            below = outputs.get(count + 1)
            texts = below.answers if isinstance(below, OpenQuestions) else []
            asked = [lesson.settings.get(names[text], {}) for text in texts]
            yield output, asked or [{next(iter(output.controls)): ...}]


def plan(explorer: Explorer, asked: list[Settings]) -> dict[str, Grid]:
    """The panels, by title: one for all the questions if that is small, or else one for each."""
    most = MOST_SLOW_FRAMES if explorer.busy else MOST_FRAMES
    opening = _grid(explorer, {}, most)
    grids = [_grid(explorer, settings, most) for settings in asked]
    whole = {
        key: sorted({stop for grid in [opening, *grids] for stop in grid[key]}) for key in opening
    }
    if _size(whole) <= max(most, *map(_size, grids)):
        return {"": whole}
    panels = {f"Question {number}": grid for number, grid in enumerate(grids, start=1)}
    if all(opening[key][0] in grids[0][key] for key in opening):
        return panels
    return {"As it opens": opening} | panels


def record(explorer: Explorer, asked: list[Settings]) -> list[dict[str, Any]]:
    """Each panel's title, its controls, and its frames with the last control changing fastest."""
    choices = {key: _choices(control) for key, control in explorer.controls.items()}
    drawn: dict[tuple[int, ...], dict[str, str]] = {}
    panels = []
    for title, grid in plan(explorer, asked).items():
        settings = list(itertools.product(*grid.values()))
        for setting in settings:
            if setting not in drawn:
                stops = zip(grid, setting, strict=True)
                drawn[setting] = _draw(explorer, {key: choices[key][0][at][1] for key, at in stops})
        controls = [
            {
                "name": explorer.controls[key].description or key,
                "kind": _kind(explorer.controls[key]),
                "stops": [options[stop][0] for stop in grid[key]],
                "opening": _nearest(grid[key], own),
            }
            for key, (options, own) in choices.items()
        ]
        panels.append(
            {"title": title, "controls": controls, "frames": [drawn[s] for s in settings]}
        )
    return panels


def _grid(explorer: Explorer, settings: Settings, most: int) -> Grid:
    for key in settings:
        require_known(key, explorer.controls, "control")
    grid, ranges = {}, {}
    for key, control in explorer.controls.items():
        options, own = _choices(control)
        wanted = settings.get(key)
        grid[key] = [own]
        if wanted is ...:
            ranges[key] = len(options), own
        elif key in settings:
            values = wanted if isinstance(wanted, list | range) else [wanted]
            grid[key] = sorted({_place(key, options, value) for value in values})
    for room in range(most, 2, -1):
        grid |= {key: _thinned(count, own, room) for key, (count, own) in ranges.items()}
        if _size(grid) <= most:
            break
    return grid


def _size(grid: Grid) -> int:
    return math.prod(map(len, grid.values()))


def _place(key: str, options: list[Option], wanted: Any) -> int:
    for place, (label, value) in enumerate(options):
        if wanted in (label, value):
            return place
        with suppress(TypeError):
            if math.isclose(wanted, value):
                return place
    stops = ", ".join(label for label, _ in options)
    raise InputError(f"A question asks for {key} = {wanted!r}, but its stops are: {stops}.")


def _thinned(count: int, own: int, room: int) -> list[int]:
    kept = np.unique(np.linspace(0, count - 1, room).round().astype(int)).tolist()
    if own not in kept:  # it takes the place of a neighbour, but never of an end
        kept[1 + _nearest(kept[1:-1], own)] = own
    return kept


def _nearest(stops: list[int], own: int) -> int:
    return int(np.abs(np.subtract(stops, own)).argmin())


def _kind(control: Any) -> str:
    if isinstance(control.value, bool) and not hasattr(control, "options"):
        return "checkbox"
    return "range" if hasattr(control, "readout") or hasattr(control, "step") else "select"


def _choices(control: Any) -> tuple[list[Option], int]:
    """All that a control can be set to, and the place of its own value."""
    if _kind(control) == "checkbox":
        return [("no", False), ("yes", True)], int(control.value)
    if isinstance(getattr(control, "index", None), int):
        labelled = zip(control._options_labels, control._options_values, strict=True)
        return list(labelled), control.index
    if hasattr(control, "max") and np.isscalar(control.value):
        count = int((control.max - control.min) / control.step + 1e-9) + 1
        steps = (control.min + control.step * np.arange(count)).round(9)
        if isinstance(control, ipywidgets.FloatLogSlider):
            steps = control.base**steps
        values, own = steps.tolist(), int(np.abs(steps - control.value).argmin())
        values[own] = control.value
        return [(f"{value:g}", value) for value in values], own
    return [(str(control.value), control.value)], 0  # a box for typing has no list of values


def _draw(explorer: Explorer, values: dict[str, Any]) -> dict[str, str]:
    frame = {}

    def plot() -> None:
        try:
            explorer.plot(**values)
        except InputError as error:  # the widget refuses this setting too, in the same words
            plt.figure(figsize=(8, 1), label=str(error)).text(0.02, 0.5, str(error), wrap=True)
        frame["alt"] = describe(plt.gcf())

    png = as_png(plot)
    return frame | {"png": base64.b64encode(png).decode()}
