"""The first release's lessons, with their answers typed in, run on today's package."""

import pytest
from release import run_cells, unpack

from hpi_teach.course.checks import progress
from hpi_teach.course.notebooks import topic
from hpi_teach.course.syllabus import all_lessons

RELEASED_LESSONS = [
    "00_tour",
    "01_linear_models",
    "02_dummy_encoding",
    "03_decision_trees",
    "04_single_neuron",
    "05_layers_in_keras",
    "06_median_misleads",
    "07_hedonic_index",
    "08_repeat_sales_and_forests",
    "09_two_branch_network",
    "10_shap_index",
    "11_local_markets",
    "12_your_own_sales",
]
# The changelog's one step for notebooks: a feature made from the price needs unscreened sales.
UPGRADE_STEP = (
    "leaky = hpi.hedonic_index(sales, ",
    "leaky = hpi.hedonic_index(hpi.read_sales(path, freq='quarter', screen=False), ",
)


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    return unpack("answered", tmp_path_factory.mktemp("release"))


@pytest.mark.parametrize("name", RELEASED_LESSONS)
def test_an_answered_lesson_runs_and_is_right(name, answered, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook = answered / f"{name}.ipynb"
    notebook.write_text(notebook.read_text("utf-8").replace(*UPGRADE_STEP), "utf-8")
    verdicts = run_cells(notebook)
    assert {name: text for name, text in verdicts.items() if not text.startswith("Right.")} == {}
    assert verdicts and progress.done(name) == set(verdicts)


def test_progress_is_found_under_each_lessons_present_number(answered, monkeypatch):
    monkeypatch.setattr(progress, "FOLDER", answered / "progress")
    lessons = {topic(lesson.name): lesson for lesson in all_lessons()}
    assert len(lessons) == len(all_lessons()), "two lessons differ only in their numbers"
    for name in RELEASED_LESSONS:
        recorded = {path.stem for path in (progress.FOLDER / name).iterdir()}
        lesson = lessons[topic(name)]
        assert progress.done(lesson.name) == recorded
        assert recorded & set(lesson.exercises)
