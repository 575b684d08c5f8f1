"""Widgets on the second try: after a restart, an interruption or a change of mind."""

import asyncio

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter

from hpi_teach.course.lesson import Lesson
from hpi_teach.views.widget import Explorer


def example_lesson():
    lesson = Lesson("99_example", "Example")
    for name in ("first", "second"):
        lesson.question(name, f"The {name}?", ("Yes", "So it is."), [("No", "It is.")])
        lesson.open_question(name, f"Why {name}?", f"Because {name}.")
    return lesson


def slow_explorer(work):
    def stages(size):
        for stage in (1, 2, 3):
            work(size, stage)
            yield plt.figure, stage / 3

    return Explorer(lambda size: plt.figure(), {"size": ipywidgets.IntSlider()}, "Busy", stages)


def test_a_quiz_remembers_what_was_solved_and_opens_at_the_rest():
    quiz = example_lesson().quiz()
    for page, option in zip(quiz.children, ["Yes", "No"], strict=True):
        page.children[1].label = option
    for shown in (quiz, later := example_lesson().quiz()):
        assert [shown.get_title(0), shown.get_title(1)] == ["Question 1 ✓", "Question 2"]
    assert later.selected_index == 1


def test_a_widget_is_displayed_with_a_still():
    for widget, kind in [(example_lesson().quiz(), "text/html"), (slow_explorer(max), "image/png")]:
        data, _ = DisplayFormatter().format(widget)
        assert data["application/vnd.jupyter.widget-view+json"]["model_id"] == widget.model_id
        assert data[kind]


def test_several_open_questions_are_numbered_each_with_its_answer():
    page = example_lesson().think("second", "first")._repr_html_()
    assert page.index("1.</b> Why second?") < page.index("Because second.") < page.index("2.</b>")


def test_a_slow_plot_drops_a_setting_that_was_replaced():
    done = []
    explorer = slow_explorer(lambda *step: done.append(step))

    async def change_mind():
        for sizes, until in [([1, 2], (2, 1)), ([3], (3, 3))]:
            for size in sizes:
                explorer.controls["size"].value = size
            while until not in done:
                await asyncio.sleep(0)

    asyncio.run(change_mind())
    assert done == [(2, 1), (3, 1), (3, 2), (3, 3)]
    assert explorer.status.value == ""


def test_an_interrupted_plot_says_so_and_recovers():
    def work(size, stage):
        if (size, stage) == (1, 2):
            raise KeyboardInterrupt

    explorer = slow_explorer(work)
    explorer.controls["size"].value = 1
    assert "Stopped early" in explorer.status.value
    explorer.controls["size"].value = 2
    assert explorer.status.value == ""


def test_the_progress_bar_keeps_to_one_line_after_an_interrupted_fit(capsys):
    import keras

    from hpi_teach.network.progress import ProgressBar

    def stop(epoch, logs):
        raise KeyboardInterrupt

    model, x = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)]), np.ones((4, 1))
    model.compile("sgd", "mse")
    callbacks = [ProgressBar(), keras.callbacks.LambdaCallback(on_epoch_end=stop)]
    with pytest.raises(KeyboardInterrupt):
        model.fit(x, x, epochs=3, verbose=0, callbacks=callbacks)
    capsys.readouterr()
    model.fit(x, x, epochs=3, verbose=0, callbacks=[ProgressBar()])
    shown = capsys.readouterr().out
    assert shown.count("\n") == 1 and "\x1b" not in shown
    assert "epoch 3/3" in shown.split("\r")[-1]
