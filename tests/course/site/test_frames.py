"""The settings that the site draws. `widget_user` checks that each lesson's can be reached."""

import itertools
import re

import ipywidgets
import matplotlib.pyplot as plt
import pytest

import hpi_teach as hpi
from hpi_teach.course.site import frames, pages
from hpi_teach.course.syllabus import all_lessons
from hpi_teach.views.widget import Explorer


def explorer(busy=""):
    def plot(rate, kind, bands):
        if rate > 0.9:
            raise hpi.InputError("Too fast.")
        plt.figure(figsize=(0.2, 0.2), label=f"{rate:g} {['one', 'two'][kind - 1]} {bands}")

    controls = {
        "rate": ipywidgets.FloatSlider(0.3, min=0, max=1, step=0.1),
        "kind": ipywidgets.Dropdown(options=[("one", 1), ("two", 2)], value=2),
        "bands": ipywidgets.Checkbox(True),
    }
    return Explorer(plot, controls, busy)


def test_a_panel_has_the_frame_that_its_labels_name_for_every_setting():
    [panel] = frames.record(explorer(), [{"rate": [0.7, 1], "kind": "one"}, {"bands": False}])
    stops = [control["stops"] for control in panel["controls"]]
    assert stops == [["0.3", "0.7", "1"], ["one", "two"], ["no", "yes"]]
    assert [control["opening"] for control in panel["controls"]] == [0, 1, 1]
    assert [frame["alt"] for frame in panel["frames"]] == [
        "Too fast." if rate == "1" else f"{rate} {kind} {bands == 'yes'}."
        for rate, kind, bands in itertools.product(*stops)
    ]


def test_questions_that_need_many_frames_get_a_panel_each():
    panels = frames.plan(explorer("Slow"), [{"rate": ..., "kind": 1}, {"bands": [True, False]}])
    assert list(panels) == ["As it opens", "Question 1", "Question 2"]
    rates = panels["Question 1"]["rate"]
    assert len(rates) == frames.MOST_SLOW_FRAMES and {0, 3, 10} <= set(rates)
    assert panels["Question 2"] == {"rate": [3], "kind": [1], "bands": [0, 1]}


@pytest.mark.parametrize("settings", [{"rate": 0.25}, {"rate": 2}, {"kind": "three"}, {"size": 1}])
def test_a_setting_that_the_widget_lacks_is_refused(settings):
    with pytest.raises(hpi.InputError, match=next(iter(settings))):
        frames.plan(explorer(), [settings])


def test_a_slider_of_whole_numbers_gives_whole_numbers():
    counting = Explorer(lambda n: plt.plot(range(n)), {"n": ipywidgets.IntSlider(2, max=2)})
    assert frames.record(counting, [{"n": ...}])[0]["controls"][0]["stops"] == ["0", "1", "2"]


@pytest.mark.parametrize("lesson", all_lessons(), ids=lambda lesson: lesson.name)
def test_the_questions_under_a_widget_name_their_settings(lesson):
    code = [cell.source for cell in pages.read(lesson.name).cells if cell.cell_type == "code"]
    asked = {
        name
        for above, below in itertools.pairwise(code)
        if re.search(r"explore\w*\(", above) and below.startswith("lesson.think(")
        for name in re.findall(r'"(\w+)"', below)
    }
    assert asked == set(lesson.settings)
