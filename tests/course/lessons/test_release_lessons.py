"""Each release's lessons, with their answers typed in, run on today's package."""

import pytest
from release import FIRST, RELEASES, SECOND, run_cells, unpack

from hpi_teach.course.checks import progress
from hpi_teach.course.notebooks import topic
from hpi_teach.course.syllabus import all_lessons

FIRST_LESSONS = [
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
SECOND_LESSONS = [
    *FIRST_LESSONS[:10],
    *("10_training", "11_shap_index", "12_borrowing", "13_every_home", "14_local_markets"),
    *("15_build_it_yourself", "16_your_own_sales"),
]
each_lesson = pytest.mark.parametrize(
    ("release", "name"),
    [(FIRST, name) for name in FIRST_LESSONS] + [(SECOND, name) for name in SECOND_LESSONS],
)
# The changelog's one step for notebooks: a feature made from the price needs unscreened sales.
UPGRADE_STEP = (
    "leaky = hpi.hedonic_index(sales, ",
    "leaky = hpi.hedonic_index(hpi.read_sales(path, freq='quarter', screen=False), ",
)


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    return {it: unpack("answered", tmp_path_factory.mktemp(it), it) for it in RELEASES}


@pytest.mark.slow
@each_lesson
def test_an_answered_lesson_runs_and_is_right(release, name, answered, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook = answered[release] / f"{name}.ipynb"
    text = notebook.read_text("utf-8").replace(*UPGRADE_STEP)
    if topic(name) == "layers_in_keras":  # its checks ask nothing of how well a network has learned
        text = text.replace("epochs=30", "epochs=3")
    notebook.write_text(text, "utf-8")
    verdicts = run_cells(notebook)
    assert {name: text for name, text in verdicts.items() if not text.startswith("Right.")} == {}
    assert verdicts and progress.done(name) == set(verdicts)


@each_lesson
def test_progress_is_found_under_each_lessons_present_number(release, name, answered, monkeypatch):
    monkeypatch.setattr(progress, "FOLDER", answered[release] / "progress")
    lessons = {topic(lesson.name): lesson for lesson in all_lessons()}
    assert len(lessons) == len(all_lessons()), "two lessons differ only in their numbers"
    recorded = {path.stem for path in (progress.FOLDER / name).iterdir()}
    lesson = lessons[topic(name)]
    assert progress.done(lesson.name) == recorded
    assert recorded & set(lesson.exercises)
