"""Lessons 14 to 17: their checks name a learner's faults, and their pictures show what they say."""

import kernels
import numpy as np
import pandas as pd
import pytest

import hpi_teach as hpi
from hpi_teach.course.checks import home_paths
from hpi_teach.course.lessons import build_it_yourself, every_home, local_markets
from hpi_teach.course.pictures import build_it_yourself as town_pictures
from hpi_teach.course.pictures import every_home as home_pictures
from hpi_teach.course.pictures import local_markets as local_pictures
from hpi_teach.course.practice import practice_file
from hpi_teach.course.town import FEATURES, found_town

STAGES = build_it_yourself.lesson.givens


def judge(module, name, answer, **yours):
    return module.lesson.exercises[name].judge(answer, module.lesson.givens.replacing(yours))


def fault(stage, answer, **yours):
    verdict = judge(build_it_yourself, stage, answer, **yours)
    return verdict.mistake or verdict.outcome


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


def test_each_name_has_its_own_town_which_an_experiment_cannot_spoil():
    town, other = STAGES["town"], found_town("Ada")
    records = town.records
    records["price"] = 0
    assert town.records["price"].min() > 0
    assert hpi.error_against(other.truth, town.truth) > 1
    assert fault("sales", STAGES["sales"], town=other) == "other_sales"


def test_the_stages_before_the_network_name_their_faults():
    records, sales, inputs = STAGES["records"], STAGES["sales"], STAGES["inputs"]
    (target, held_out), numbers = STAGES["split"], inputs["numbers"]
    deed = (records["deed_number"] - records["deed_number"].mean()) / records["deed_number"].std()
    others = [name for name in FEATURES.columns if name != "district"]
    cases = {
        "sales": {
            "not_quarters": hpi.Sales(records, "sold", "price"),
            "other_sales": hpi.Sales(records.dropna(), "sold", "price", freq="quarter"),
            "right": hpi.Sales(records.sort_values("sold"), "sold", "price", freq="quarter"),
        },
        "features": {
            "unknown_column": FEATURES + hpi.Features(["rooms"]),
            "gives_the_price_away": FEATURES + hpi.Features(["agent_fee"]),
            "gives_the_date_away": FEATURES + hpi.Features(["deed_number"]),
            "left_out": hpi.Features(others),
            "wrong_kind": hpi.Features(log=others, categorical=["district"]),
            "right": hpi.Features(others[:4] + others[6:], [], [], ["district"], others[4:6]),
        },
        "hedonic": {"another_index": hpi.hedonic_index(sales, ["age"])},
        "inputs": {
            "not_dummies": inputs | {"period": sales.period_codes[:, None]},
            "has_gaps": inputs | {"numbers": np.where(numbers == 0, np.nan, numbers)},
            "no_codes": inputs | {"district": inputs["district"] + 1},
            "not_standardised": inputs | {"numbers": 100 * numbers},
            "leaks": inputs | {"numbers": np.column_stack([numbers, deed])},
            "numbers_missing": inputs | {"numbers": numbers[::-1]},
            "right": inputs | {"period": inputs["period"] > 0, "numbers": numbers[:, ::-1]},
        },
        "split": {
            "not_log_prices": (target / target.std(), held_out),
            "target_uncentred": (sales.log_prices, held_out),
            "wrong_share": (target, ~held_out),
            "quarters_held_out": (target, sales.period_codes > 15),
        },
    }
    for stage, answers in cases.items():
        assert [fault(stage, answer) for answer in answers.values()] == list(answers)


def test_the_stages_with_a_network_name_their_faults():
    import keras

    network, home_network, index = STAGES["network"], STAGES["home_network"], STAGES["residual"]
    assert fault("network", keras.models.clone_model(network)) == "undertrained"
    assert "different paths" in judge(build_it_yourself, "network", home_network).message
    assert fault("home_network", network) == "one_path"
    jumpy = keras.models.clone_model(network)
    shake = 0.013 * np.resize([[1], [-1]], (20, 1))
    jumpy.set_weights([w + shake if w.shape == shake.shape else w for w in network.get_weights()])
    assert fault("network", jumpy) == "unsettled"

    path = np.log(index / 100)
    readings = {"still_logs": path, "not_rebased": 2 * index, "no_exp": 100 + 100 * path}
    readings |= {"another_path": STAGES["baseline"], "right": index.round(1).tolist()}
    assert [fault("residual", answer) for answer in readings.values()] == list(readings)
    assert fault("attributional", (path / 2, index)) == "other_shares"
    assert fault("attributional", (path, index)) == "not_from_a_sample"
    assert fault("my_home", np.sqrt(STAGES["my_home"] * index)) == "against_other_homes"
    assert fault("my_home", index) == "another_path"


def test_the_score_shows_finished_stages_against_the_chosen_truth():
    town = STAGES["town"]
    mine = {"residual": town.truth.values.to_numpy(), "my home": ...}
    legends = [town_pictures.plot_score(town, mine, t).get_legend() for t in town_pictures.TRUTHS]
    hidden, whole, home = ([text.get_text() for text in legend.texts] for legend in legends)
    assert hidden == ["median", "residual"]
    assert whole[1] == "residual: 0.0%" != home[1]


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
