"""Lessons 14 to 17: their checks name a learner's faults, and their pictures show what they say."""

import kernels
import numpy as np
import pandas as pd
import pytest

import hpi_teach as hpi
from hpi_teach.course.checks import home_paths
from hpi_teach.course.lessons import every_home, local_markets
from hpi_teach.course.pictures import every_home as home_pictures
from hpi_teach.course.pictures import local_markets as local_pictures
from hpi_teach.course.practice import practice_file


def judge(module, name, answer, **yours):
    return module.lesson.exercises[name].judge(answer, module.lesson.givens.replacing(yours))


def test_a_revision_without_abs_is_refused():
    givens = local_markets.lesson.givens.replacing({"cutoff": "2011-07-01"})
    assert 'cutoff = "2011-07-01"' in str(kernels.read("15_local_markets").cells)
    revisions = 100 * (givens["values"] / givens["old_values"] - 1)
    answers = revisions.max(), revisions.min(), round(revisions.abs().max(), 2)
    verdicts = [local_markets.largest_revision.judge(answer, givens) for answer in answers]
    assert [v.mistake or v.outcome for v in verdicts] == ["signs_ignored"] * 2 + ["right"]


@pytest.mark.parametrize("growth", [12, 100 * (1.2**0.2 * 1.1**0.8 - 1), 11.9])
def test_a_blend_of_percentages_or_of_logs_is_right(growth):
    assert judge(local_markets, "shrunk", growth).outcome == "right"


def test_each_bar_of_the_race_is_the_distance_of_its_line_from_the_truth():
    paths, scores = local_pictures.plot_race("crash in the last month", 1_000)
    *racers, truth = np.log([line.get_ydata() for line in paths.lines])
    distances = 100 * np.sqrt(np.mean((np.array(racers) - truth) ** 2, axis=1))
    assert [bar.get_width() for bar in scores.patches] == pytest.approx(distances)
    assert np.flatnonzero(np.diff(truth) < -0.1).tolist() == [82]


def test_the_star_marks_the_nearest_home_of_the_chosen_size():
    homes = pd.DataFrame({"latitude": [47.5, 47.6, 47.7] * 2, "longitude": -122.3, "area": 6})
    homes["tot_sf"] = [900, 1500, 3000, 3100, 1000, 1600]
    paths = np.outer(np.arange(6), [0, 0.1])
    index = hpi.PriceIndex.from_series(
        pd.Series([1, 2], pd.period_range("2020", periods=2, freq="Y"))
    )
    city, ax = home_pictures.plot_home(homes, paths, 2 * paths, index, 47.58, -122.3, "large")
    assert city.lines[0].get_ydata() == [47.5]
    assert [line.get_ydata()[1] for line in ax.lines[1:]] == pytest.approx(100 * np.exp([0.3, 0.6]))


def test_lesson_13s_network_beats_the_baseline_and_needs_its_own_background():
    import shap

    from hpi_teach.network.shap_support import explainable, shap_rules

    givens = every_home.lesson.givens
    (sales, truth), inputs = givens["market"], givens["inputs"]
    model = givens["build_three_terms"](inputs)
    givens["train"](model, inputs, givens["target"], epochs=16)
    checkup = home_paths.examine(model, inputs, sales, givens["baseline"], truth)
    assert checkup.home_error < 0.6 * checkup.baseline_error
    assert "three units" in judge(every_home, "my_network", model).message

    # The date's share against one other home is the mean of the two homes' paths.
    own, other = home_paths.sold_in_every_period(model, inputs, sales, np.array([0, 1]))
    redated = [np.eye(28), inputs["numbers"][[0] * 28], inputs["area"][[0] * 28]]
    for row, path in enumerate([own, (own + other) / 2]):
        reference = [np.eye(28)[:1], inputs["numbers"][[row]], inputs["area"][[row]]]
        with shap_rules():
            shares = shap.DeepExplainer(explainable(model), reference).shap_values(redated)[0]
        assert shares.sum(axis=(1, 2)) == pytest.approx(path - path[0], abs=1e-4)


def test_an_exposure_that_sees_the_period_is_named():
    import keras
    from keras import layers

    period, numbers = keras.Input((28,), name="period"), keras.Input((9,), name="numbers")
    exposure = layers.Dense(3, name="exposure")(layers.Concatenate()([numbers, period]))
    product = keras.ops.sum(exposure * layers.Dense(3, name="movement")(period), 1, keepdims=True)
    terms = layers.Dense(1, name="level")(period) + layers.Dense(1, name="quality")(numbers)
    verdict = judge(every_home, "my_network", keras.Model([period, numbers], terms + product))
    assert "`exposure` sees the period" in verdict.message


@pytest.mark.parametrize("content", ["Date,Price\n2020-01-05,100\n2020-03-05,120\n", "no table"])
def test_the_export_keeps_an_index_under_its_own_files_name(content, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sales = hpi.read_sales(practice_file(), freq="year")
    (tmp_path / "newer.csv").write_text(content)
    [export] = [c for c in kernels.read("17_your_own_sales").cells if "write_report" in c.source]
    upload = hpi.SalesUpload("newer.csv")
    variables = {"upload": upload, "indices": [hpi.median_index(sales)], "my_network": None}
    exec(f"from pathlib import Path\nimport hpi_teach as hpi\n{export.source}", variables)
    written = sorted(path.name for path in tmp_path.glob("*_[ir]*"))
    assert written == ["practice_sales_index.csv", "practice_sales_report.html"]
