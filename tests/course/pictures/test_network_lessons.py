"""The pictures of the tour and of lessons 8 to 13 show what their lessons say they show."""

import re
from itertools import combinations

import keras
import kernels
import numpy as np
import pandas as pd
import pytest
import shap
from matplotlib.text import Text

import hpi_teach as hpi
from hpi_teach.course.lesson_network import build, prepare, train
from hpi_teach.course.lessons.shap_index import deeplift_shares, layer_shares, lesson
from hpi_teach.course.pictures import borrowing, shap_index, tour, two_branch_network
from hpi_teach.network.shap_support import shap_rules

QUARTERS = pd.period_range("2020Q1", periods=3, freq="Q")
INDEX = hpi.PriceIndex.from_series(pd.Series([100, 125, 150], QUARTERS))


def test_the_tour_divides_by_the_chosen_base():
    legend = tour.plot_from_base([INDEX], "2020Q2").get_legend()
    assert [text.get_text() for text in legend.texts] == ["mine: ends at 120.0"]


def test_an_epoch_shows_its_own_snapshot_rebased():
    snapshots = [np.log([[2], [2], [2 + step]]) for step in range(11)]
    ax = two_branch_network.plot_epoch(snapshots, INDEX, 0.1 * 3)
    assert ax.lines[-1].get_ydata() == pytest.approx([100, 100, 250])


@pytest.mark.parametrize("spread", [0.1, 1.0])
def test_no_label_of_the_embedding_touches_another(seattle, spread):
    vectors = np.random.default_rng(0).normal(size=(26, 2)) * spread
    vectors[0] = 1  # so that the others crowd together
    ax = two_branch_network.plot_embedding(vectors, seattle.table)
    ax.figure.canvas.draw()
    boxes = [Text.get_window_extent(label) for label in ax.texts]
    assert len(boxes) == 26
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_a_layer_by_hand_agrees_with_deep_explainer():
    w, v, reference, home = (lesson.givens[name] for name in ("w", "v", "reference", "home"))
    inputs = keras.Input((3,))
    layer = keras.Model([inputs], keras.layers.Dense(1)(keras.layers.Dense(4, "relu")(inputs)))
    layer.set_weights([w, lesson.givens["z0"] - reference @ w, v[:, None], np.zeros(1)])
    with shap_rules():
        expected = shap.DeepExplainer(layer, [reference[None]]).shap_values([home[None]])
    assert lesson.givens.call(layer_shares.solution) == pytest.approx(expected.ravel())


@pytest.mark.filterwarnings("ignore:Your TensorFlow version")
def test_a_network_still_trains_after_an_unguarded_explanation_has_failed():
    sales = hpi.simulate_market(size=200, freq="year").sales
    inputs = prepare(sales)
    network, rows = build(inputs), [array[:2] for array in inputs.values()]
    with pytest.raises(AttributeError, match="'NoneType' object has no attribute 'numpy'"):
        shap.DeepExplainer(network, rows).shap_values(rows)
    losses = train(network, inputs, sales.log_prices - 13, epochs=2).history["loss"]
    assert losses[1] < losses[0]


def test_a_strong_penalty_spreads_a_crash_over_the_months_around_it():
    sales, truth = hpi.simulate_market(size=2000)
    noiseless = truth.log_path[sales.period_codes]
    for strength, (least, most) in {1: (0.15, 0.23), 300: (0.0, 0.05)}.items():
        paths, curve = borrowing.plot_strength(noiseless, sales, truth, strength, crash=True)
        ours, true = np.log([line.get_ydata() for line in paths.lines])
        assert least < ours[59] - ours[60] < most
        assert curve.lines[1].get_ydata() == pytest.approx(100 * np.std(ours - true))


def test_the_flow_and_the_exercise_by_hand_agree_with_deep_explainer():
    inputs = keras.Input((2,))
    tiny = keras.Model([inputs], keras.layers.Dense(1)(keras.layers.Dense(1, "relu")(inputs)))
    tiny.set_weights([np.array(part) for part in ([[3], [2]], [-2], [[0.5]], [0])])
    homes = np.array([[1.0, 1.0], [2.0, 1.0]])
    with shap_rules():
        expected = shap.DeepExplainer(tiny, [np.zeros((1, 2))]).shap_values([homes])[..., 0]
    for home, shares in zip(homes, expected, strict=True):
        texts = [text.get_text() for text in shap_index.draw_flow(*home).texts]
        assert [float(text.split("=")[1]) for text in texts if "=" in text] == pytest.approx(shares)
    assert deeplift_shares.solution() == pytest.approx(expected[1])


def test_the_waterfall_of_a_linear_model_is_weight_times_gap():
    period, home = keras.Input((3,), name="period"), keras.Input((2,), name="home")
    joined = keras.layers.Concatenate()([period, home])
    model = keras.Model([period, home], keras.layers.Dense(1)(joined))
    model.set_weights([np.array([[0], [0.1], [0.4], [0.5], [-0.2]]), np.array([12])])
    background = [np.eye(3)[:2], np.array([[0, 0], [2, 0]])]
    homes = np.array([[9, 9], [3, 1]])
    shares, base = shap_index.explain_in_every_period(model, homes, background)
    table = pd.DataFrame(shares[1], QUARTERS, ["date", "size", "age"])
    fall, path = shap_index.plot_contributions(table, base, "2020Q3")
    steps = np.array([(bar.get_x(), bar.get_width()) for bar in fall.patches])
    assert steps == pytest.approx(np.array([(12.55, 0.35), (12.9, 1), (13.9, -0.2)]), abs=1e-5)
    assert path.lines[1].get_ydata() == pytest.approx([-0.05, 0.05, 0.35], abs=1e-5)


@pytest.mark.slow
def test_shaps_own_plot_hides_no_figure(tmp_path_factory):
    cells = kernels.run_blank("10_shap_index", tmp_path_factory).cells
    drawing = [cell for cell in cells if re.search(r"\b(plot|draw)\w*[.(]", cell.source)]
    drawing = [cell for cell in drawing if cell.cell_type == "code"]
    assert len(drawing) >= 5
    for cell in drawing:
        assert any("image/png" in output.get("data", {}) for output in cell.outputs), cell.source
