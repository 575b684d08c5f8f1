"""What the core's lessons work out by hand, or say of their results, is so."""

import re

import kernels
import numpy as np
import pytest

from hpi_teach.course.lessons import (
    layers_in_keras,
    linear_models,
    median_misleads,
    shap_index,
    single_neuron,
)
from hpi_teach.course.pictures.layers_in_keras import draw_backpropagation


def solved(module, name):
    return module.lesson.givens.call(module.lesson.exercises[name].solution)


def gradients_by_keras(weights, inputs, targets):
    import keras

    weights, inputs = [np.array(part, "float32") for part in weights], np.array(inputs, "float32")
    sizes = [len(bias) for bias in weights[1::2]]
    hidden = [keras.layers.Dense(size, "relu") for size in sizes[:-1]]
    model = keras.Sequential([keras.Input(inputs.shape[1:]), *hidden, keras.layers.Dense(1)])
    model.set_weights(weights)
    model.compile(keras.optimizers.SGD(1.0), "mse", run_eagerly=True)
    model.train_on_batch(inputs, np.array(targets, "float32"))
    return [old - new for old, new in zip(weights, model.get_weights(), strict=True)]


def test_r_squared_is_scikit_learns():
    model, test = (linear_models.lesson.givens[name] for name in ("model", "test"))
    expected = model.score(test[model.feature_names_in_], test["Sale_Price"])
    assert solved(linear_models, "r_squared") == pytest.approx(expected)


def test_the_bootstrap_of_a_mean_agrees_with_the_formula():
    expected = median_misleads.lesson.givens["base"].sem()
    assert solved(median_misleads, "mean_error") == pytest.approx(expected, rel=0.03)


def test_a_neurons_gradient_is_that_of_keras():
    weight, bias = gradients_by_keras([[[3]], [20]], [[1], [-2]], [26, 12])
    assert solved(single_neuron, "first_gradient") == pytest.approx((weight.item(), bias.item()))


@pytest.mark.parametrize(("x", "y"), [(5, 4.5), (10, 3), (1, 2)])
def test_backpropagation_in_the_picture_and_by_hand_is_that_of_keras(x, y):
    expected = [
        part.item() for part in gradients_by_keras([[[0.8]], [-1], [[0.5]], [1]], [[x]], [y])
    ]
    texts = "\n".join(text.get_text() for text in draw_backpropagation(x, y).texts)
    drawn = [float(found) for found in re.findall(r"^[wbvc]:.* (\S+)$", texts, re.MULTILINE)]
    assert drawn == pytest.approx(expected, abs=1e-4)
    if x == 10:
        assert solved(layers_in_keras, "tiny_gradient") == pytest.approx(expected[::2], abs=1e-4)


def test_a_layers_gradient_is_that_of_keras():
    [cell] = [c for c in kernels.read("05_layers_in_keras").cells if "z = x @ w + b" in c.source]
    exec(cell.source, names := {"np": np})
    w, b, v, c, x, y = (names[name] for name in "wbvcxy")
    expected = gradients_by_keras([w, b, v[:, None], [c]], [x], [y])[0]
    assert solved(layers_in_keras, "layer_gradient") == pytest.approx(expected, abs=1e-4)


def test_drone_photos_have_shaps_value_which_the_view_takes_away():
    import shap
    from sklearn.linear_model import LinearRegression

    listings, log_price = (shap_index.lesson.givens[name] for name in ("listings", "log_price"))
    model = LinearRegression().fit(listings, log_price)
    values = shap.LinearExplainer(model, listings.mean().to_frame().T).shap_values(listings)
    expected = values[listings["drone"] == 1, 1:].mean(axis=0)
    assert solved(shap_index, "drone_value") == pytest.approx(expected)
    assert expected == pytest.approx([0, 0.12], abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "pattern", "least", "most"),
    [
        ("05_layers_in_keras", r"w: (\S+)   b: -2.0   v: -12.0   c: -4.0", -10, -10),
        ("08_two_branch_network", r"at most (\S+) points", 0, 2),
        ("10_shap_index", r"at most (\S+) points", 0, 0.01),
        ("10_shap_index", r"drone photos: (\S+)", 0.11, 0.13),
    ],
)
def test_a_figure_is_as_the_prose_says(name, pattern, least, most, tmp_path_factory):
    text = "\n".join(map(kernels.shown, kernels.run_blank(name, tmp_path_factory).cells))
    assert least <= float(re.search(pattern, text)[1]) <= most
