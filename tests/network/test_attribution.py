"""Indices and SHAP values from models that students build."""

import keras
import numpy as np
import pytest
import shap
from keras import layers

import hpi_teach as hpi
from hpi_teach.network.attribution import attribute

SALES = hpi.simulate_market(300, years=2, freq="quarter").sales
RANDOM = np.random.default_rng(0)
HOME = RANDOM.normal(size=(300, 3)).astype("float32")
ONE_HOT = np.eye(8, dtype="float32")[SALES.period_codes]
CODES = SALES.period_codes[:, None]


def network(activation="relu", tangled=False, clock="one-hot"):
    keras.utils.set_random_seed(1)
    home = keras.Input((3,), name="home")
    if clock == "one-hot":
        period = time = keras.Input((8,), name="period")
    else:
        period = keras.Input((1,), name="period", dtype="int32")
        time = {
            "embedding": lambda: layers.Flatten()(layers.Embedding(8, 4, "normal")(period)),
            "encoding": lambda: layers.CategoryEncoding(8, "one_hot")(period),
            "nested": lambda: keras.Sequential([layers.Embedding(8, 4), layers.Flatten()])(period),
        }[clock]()
        time = layers.Flatten()(time)
    seen = layers.Concatenate()([home, time]) if tangled else home
    hidden = layers.Dropout(0.2)(layers.BatchNormalization()(layers.Dense(6, activation)(seen)))
    output = layers.Add()([layers.Dense(1)(hidden), layers.Dense(1, use_bias=False)(time)])
    inputs = {"period": ONE_HOT if clock == "one-hot" else CODES, "home": HOME}
    return keras.Model({"period": period, "home": home}, output), inputs


def both(model, inputs):
    return hpi.residual_index(model, inputs, SALES), hpi.attributional_index(model, inputs, SALES)


@pytest.mark.parametrize("clock", ["one-hot", "embedding", "encoding", "nested"])
def test_the_two_indices_agree_when_the_branches_meet_only_in_a_sum(clock):
    residual, attributional = both(*network(clock=clock))
    assert residual.values.std() > 0.1
    np.testing.assert_allclose(attributional.values, residual.values, rtol=1e-6)


def test_the_residual_index_is_the_market_weights():
    model, inputs = network()
    weights = next(w for w in model.get_weights() if w.shape == (8, 1)).ravel()
    found = hpi.residual_index(model, inputs, SALES).values
    np.testing.assert_allclose(found, 100 * np.exp(weights - weights[0]), rtol=1e-6)


@pytest.mark.parametrize("activation", ["relu", "tanh", "gelu", "silu", "leaky_relu", "mish"])
def test_they_part_when_time_meets_the_features(activation):
    residual, attributional = both(*network(activation, tangled=True))  # checks additivity too
    assert np.abs(attributional.values / residual.values - 1).max() > 1e-3


@pytest.mark.filterwarnings("ignore")
def test_bundled_rows_get_the_values_that_deep_explainer_gives_one_by_one():
    model, inputs = network(tangled=True)
    rows, background = ({k: v[part] for k, v in inputs.items()} for part in np.s_[:7, 7:30])
    shares, _ = attribute(model, rows, background)
    plain = keras.Model(model.inputs, model.output)
    explainer = shap.DeepExplainer(plain, [background[name] for name in shares])
    expected = explainer.shap_values([rows[name] for name in shares])
    for found, wanted in zip(shares.values(), expected, strict=True):
        np.testing.assert_allclose(found, wanted[..., 0], atol=1e-6)


def test_an_embedding_gets_the_share_of_its_one_hot_twin():
    embedded, inputs = network(tangled=True, clock="embedding")
    lookup = next(layer for layer in embedded.layers if isinstance(layer, layers.Embedding))
    rest = keras.Model([lookup.output, embedded.input["home"]], embedded.output)
    period, home = keras.Input((8,), name="period"), keras.Input((3,), name="home")
    dense = layers.Dense(4, use_bias=False)
    twin = keras.Model([period, home], rest([layers.Reshape((1, 4))(dense(period)), home]))
    dense.set_weights(lookup.get_weights())
    found = hpi.attributional_index(embedded, inputs, SALES)
    expected = hpi.attributional_index(twin, [ONE_HOT, HOME], SALES)
    np.testing.assert_allclose(found.values, expected.values, rtol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("problem", [KeyboardInterrupt, LookupError])
def test_training_works_after_an_explanation_that_stopped(problem, monkeypatch):
    model, inputs = network(tangled=True)

    def stop(*args):
        raise problem

    with monkeypatch.context() as patch:
        patch.setitem(shap.explainers._deep.deep_tf.op_handlers, "Relu", stop)
        with pytest.raises(problem if problem is KeyboardInterrupt else hpi.InputError):
            hpi.attributional_index(model, inputs, SALES)
    model.compile(keras.optimizers.Adam(0.05), "mse")
    losses = model.fit(inputs, HOME[:, 0], epochs=3, verbose=0).history["loss"]
    assert losses[-1] < losses[0]
    assert hpi.attributional_index(model, inputs, SALES).values.notna().all()


def test_a_layer_without_a_rule_is_refused_rather_than_misread():
    model, inputs = network(keras.ops.arctan, tangled=True)
    with pytest.raises(hpi.InputError, match="DeepExplainer"):
        hpi.attributional_index(model, inputs, SALES)


@pytest.mark.parametrize(
    ("change", "time", "message"),
    [
        ({}, "month", "no time input 'month'"),
        ({}, "home", "differs between sales of one period"),
        ({"home": HOME[:10]}, "period", "needs the shape"),
        ({"home": HOME * 1e6}, "period", "log prices"),
    ],
)
def test_slips_are_named(change, time, message):
    model, inputs = network()
    with pytest.raises(hpi.InputError, match=message):
        hpi.residual_index(model, inputs | change, SALES, time)


def test_the_residual_index_is_the_average_homes_also_for_raw_inputs():
    """Every real home gains 10% in the last period, but a home of zeros gains nothing."""
    period, area = keras.Input((8,), name="period"), keras.Input((1,), name="area")
    scaled = layers.Normalization(mean=2000, variance=100**2)(area)
    is_real = keras.ops.clip(scaled + 10, 0, 1)
    model = keras.Model([period, area], period[:, 7:] * is_real * float(np.log(1.1)))
    inputs = [ONE_HOT, RANDOM.normal(2000, 100, 300)]
    assert hpi.residual_index(model, inputs, SALES).values.iloc[-1] == pytest.approx(110)


@pytest.mark.parametrize(
    ("kind", "cure"),
    [
        ("StringLookup", "pd.factorize"),
        ("OneHot", "Embedding"),
        ("GlobalMaxPooling1D", "Flatten"),
        ("LSTM", "Dense"),
    ],
)
def test_a_layer_that_deep_explainer_cannot_follow_is_named_with_a_cure(kind, cure):
    period, labels = keras.Input((8,), name="period"), RANDOM.choice(["a", "b", "c"], 300)
    if kind == "StringLookup":
        home, values = keras.Input((1,), name="home", dtype="string"), labels
        signal = layers.Embedding(4, 2)(layers.StringLookup(vocabulary=[*"abc"])(home))
    elif kind == "OneHot":
        home, values = keras.Input((1,), name="home", dtype="int32"), labels == "a"
        signal = keras.ops.one_hot(home, 2)
    else:
        home, values = keras.Input((3, 1), name="home"), HOME
        signal = (layers.LSTM(2) if kind == "LSTM" else layers.GlobalMaxPooling1D())(home)
    output = layers.Dense(1)(layers.Concatenate()([layers.Flatten()(signal), period]))
    model = keras.Model([period, home], output)
    assert hpi.residual_index(model, [ONE_HOT, values], SALES).values.std() > 0
    with pytest.raises(hpi.InputError, match=rf"\({kind}\).*{cure}"):
        hpi.attributional_index(model, [ONE_HOT, values], SALES, num_homes=5)
