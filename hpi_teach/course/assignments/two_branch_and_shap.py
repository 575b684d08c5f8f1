"""Assignment 4: read a price index out of two networks, by zeroing inputs and with SHAP.

No two computers train a network alike, so a figure that comes from one is checked against the
network that the student handed in. Those solutions continue from the notebook's earlier answers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.course.assignments import data
from hpi_teach.course.checks.matching import matches
from hpi_teach.course.classroom.answers.plain_network import PlainNetwork
from hpi_teach.course.classroom.assignment import Assignment, built_in_notebook

assignment = Assignment(
    built_in_notebook("4_two_branch_and_shap"),
    "The two-branch network and SHAP",
    rubric=[
        (2, "Explains that a final sum gives the quarter the same effect on every home."),
        (2, "Explains that the tangled index depends on the homes explained and the background."),
        (1, "Recommends an index by its distance from the truth, quoting the student's figures."),
        (1, "Notes that a low error in prices does not make a good index, or another sound doubt."),
    ],
)
assignment.given(data.layer_widths)
assignment.given(data.neuron_to_explain)
assignment.unpack(data.network_market, "table", "homes", "log_prices", "truth")
Answers = dict[str, Any]
FEATURES, QUARTERS = 4, 12


@assignment.given
def inputs(homes: np.ndarray, period_inputs: Any) -> list[np.ndarray]:
    return [homes, np.asarray(period_inputs, dtype=float)]


@assignment.given
def width(inputs: list[np.ndarray]) -> int:
    """That of the input for the quarters, by which it is told from the input for the features."""
    return inputs[1].shape[1]


@assignment.given
def every_quarter(inputs: list[np.ndarray], table: pd.DataFrame) -> np.ndarray:
    """The input of each quarter, in order of time."""
    return inputs[1][np.unique(table["quarter"], return_index=True)[1]]


@assignment.task(marks=1, hint="Lesson 8 turns each sale's period into a one-hot row.")
def period_inputs(table: pd.DataFrame) -> np.ndarray:
    """The market branch has no bias, so every quarter keeps its column."""
    period_inputs = pd.get_dummies(table["quarter"]).to_numpy(float)
    return period_inputs


@period_inputs.mistake
def dropped_a_quarter(table: pd.DataFrame) -> np.ndarray:
    """You left out a reference level, but the market branch has a weight for every quarter."""
    return period_inputs.solution(table)[:, 1:]


def two_inputs(network: PlainNetwork, width: int) -> bool:
    """The network does not have one input for the features and another for the quarters."""
    return sorted(layer.units for layer in network.of_kind("InputLayer")) == [FEATURES, width]


def branches_meet_last(network: PlainNetwork, width: int) -> bool:
    """The two branches must meet in a final sum, and nowhere else."""
    return [layer.kind for layer in network.fed_by(FEATURES, width)] == ["Add"]


def market_branch(network: PlainNetwork, width: int) -> bool:
    """The market branch should have one weight for each quarter, and no bias or activation."""
    layers = network.fed_by(width)[1:]
    return [(one.units, one.activation, len(one.weights)) for one in layers] == [(1, "linear", 1)]


def property_branch(network: PlainNetwork, layer_widths: tuple[int, int]) -> bool:
    """The sizes or the activations in the property branch are not those of your task."""
    layers = network.fed_by(FEATURES)[1:]
    steps = [step for one in layers for step in (one.units, one.activation)]
    wanted = [layer_widths[0], "relu", layer_widths[1], "relu", 1]
    return [step for step in steps if step not in (0, "linear")] == wanted


def mixes_home_and_quarter(network: PlainNetwork, width: int) -> bool:
    """No hidden layer with an activation sees both the home and the quarter."""
    return any(layer.activation != "linear" for layer in network.fed_by(FEATURES, width))


def fits_the_prices(network: PlainNetwork, inputs: list[np.ndarray], log_prices: Any) -> bool:
    """The network's error is above the bar. Train it for longer, or with a higher learning rate."""
    return np.sqrt(np.mean((network.predict(*inputs) - log_prices) ** 2)) < 0.24


@assignment.task(marks=2, hint="Lesson 8 builds the two branches in Keras.", compare=False)
def built_network(layer_widths: tuple[int, int]) -> Any:
    """Log price is the sum of what the home is and when it sold."""
    import keras

    home, period = keras.Input((4,), name="home"), keras.Input((12,), name="period")
    hidden = keras.layers.Dense(layer_widths[0], activation="relu")(home)
    hidden = keras.layers.Dense(layer_widths[1], activation="relu")(hidden)
    branches = [keras.layers.Dense(1)(hidden), keras.layers.Dense(1, use_bias=False)(period)]
    built_network = keras.Model([home, period], keras.layers.Add()(branches))
    return built_network


@assignment.task(marks=2, hint="Lesson 8 trains the two-branch network.", compare=False)
def trained_network(built_network: Any, homes: Any, period_inputs: Any, log_prices: Any) -> Any:
    """Both branches learn together."""
    import keras

    trained_network = built_network
    trained_network.compile(keras.optimizers.Adam(0.01), "mse")
    trained_network.fit([homes, period_inputs], log_prices, 128, epochs=15, verbose=0)
    return trained_network


@assignment.task(marks=1, hint="Join the two inputs with a `Concatenate` layer.", compare=False)
def tangled_network(homes: Any, period_inputs: Any, log_prices: Any) -> Any:
    """Every hidden unit sees both the home and the quarter."""
    import keras

    both = [keras.Input((4,), name="home"), keras.Input((12,), name="period")]
    hidden = keras.layers.Dense(32, activation="relu")(keras.layers.Concatenate()(both))
    tangled_network = keras.Model(both, keras.layers.Dense(1)(hidden))
    tangled_network.compile(keras.optimizers.Adam(0.01), "mse")
    tangled_network.fit([homes, period_inputs], log_prices, 128, epochs=15, verbose=0)
    return tangled_network


built_network.requirements.extend([two_inputs, branches_meet_last, market_branch, property_branch])
trained_network.requirements.extend([two_inputs, branches_meet_last, fits_the_prices])
tangled_network.requirements.extend([two_inputs, mixes_home_and_quarter, fits_the_prices])


def has_trained_network(_: Any, answers: Answers) -> bool:
    """This is checked against your `trained_network`, which was not found."""
    return isinstance(answers.get("trained_network"), PlainNetwork)


def has_tangled_network(_: Any, answers: Answers) -> bool:
    """This is checked against your `tangled_network`, which was not found."""
    return isinstance(answers.get("tangled_network"), PlainNetwork)


def starts_at_100(levels: Any) -> bool:
    """The first quarter is not 100. A network predicts logarithms, and knows no base period."""
    return matches(np.ravel(levels)[0], 100, rtol=1e-4, atol=0)


def _index_of(logs: np.ndarray) -> np.ndarray:
    return 100 * np.exp(logs - logs[0])


@assignment.task(marks=2, hint="Lesson 8 reads the index by zeroing inputs.", compare=False)
def residual_levels(trained_network: Any) -> np.ndarray:
    """With the home held still, only the market moves the prediction."""
    logs = trained_network.predict([np.zeros((12, 4)), np.eye(12)], verbose=0).ravel()
    residual_levels = 100 * np.exp(logs - logs[0])
    return residual_levels


@residual_levels.accepts
def with_blank_homes(answers: Answers, every_quarter: np.ndarray) -> np.ndarray:
    blank_homes = np.zeros((QUARTERS, FEATURES))
    return _index_of(answers["trained_network"].predict(blank_homes, every_quarter))


residual_levels.requirements.extend([has_trained_network, starts_at_100])


@assignment.task(marks=2, hint="Lesson 10 works DeepLIFT by hand.")
def neuron_shares(neuron_to_explain: list[np.ndarray]) -> np.ndarray:
    """Each input's push on the weighted sum, rescaled by how much of it the ReLU lets through."""
    weights, bias, point, reference = neuron_to_explain
    pushes = weights * (point - reference)
    change = max(point @ weights + bias, 0) - max(reference @ weights + bias, 0)
    neuron_shares = pushes * change / pushes.sum()
    return neuron_shares


@neuron_shares.mistake
def not_rescaled(neuron_to_explain: list[np.ndarray]) -> np.ndarray:
    """These add up to the change in the weighted sum, not to the change in the neuron's output."""
    weights, _, point, reference = neuron_to_explain
    return weights * (point - reference)


def _deeplift(
    network: PlainNetwork, row: Sequence[np.ndarray], background: Sequence[np.ndarray]
) -> np.ndarray:
    """What DeepExplainer gives for one row: a value for each column of the tables, in order.

    This is the rescale rule (lesson 10), averaged over the rows of the background. It does not
    cover embeddings or products.
    """
    here, there = network.feed(row), network.feed(background)
    gaps = np.hstack(list(row)) - np.hstack(list(background))
    # moved[layer][column, reference, unit] is how far that column has moved that unit.
    alone = gaps * np.eye(gaps.shape[1])[:, None, :]
    moved = network.feed(np.split(alone, np.cumsum([len(part) for part in row[:-1]]), axis=-1))
    for layer in network.layers:
        if layer.sources:
            end, start = layer.combine(here), layer.combine(there)
            here[layer.name], there[layer.name] = layer.activate(end), layer.activate(start)
            rise = here[layer.name] - there[layer.name]
            slope = rise / np.where(end == start, np.inf, end - start)
            moved[layer.name] = slope * layer.combine(moved)
    return moved[network.layers[-1].name].squeeze(axis=2).mean(axis=1)


def _shares(network: PlainNetwork, inputs: list[np.ndarray], *sale: np.ndarray) -> np.ndarray:
    """The SHAP values of the four features, then of the period."""
    shares = _deeplift(network, sale, [part[:50] for part in inputs])
    return np.append(shares[:FEATURES], shares[FEATURES:].sum())


@assignment.task(
    marks=2,
    hint="Lesson 10 calls DeepExplainer. Check the sale, the background and the sum.",
    rtol=0,
    atol=1e-4,
    compare=False,
)
def sale_shares(trained_network: Any, homes: Any, period_inputs: Any) -> np.ndarray:
    """The twelve one-hot columns are one fact, so their values are added."""
    import shap

    explainer = shap.DeepExplainer(trained_network, [homes[:50], period_inputs[:50]])
    of_home, of_period = explainer.shap_values([homes[100:101], period_inputs[100:101]])
    sale_shares = np.append(of_home, of_period.sum())
    return sale_shares


@sale_shares.accepts
def of_row_100(answers: Answers, inputs: list[np.ndarray]) -> np.ndarray:
    return _shares(answers["trained_network"], inputs, inputs[0][100], inputs[1][100])


sale_shares.requirements.append(has_trained_network)


@assignment.task(
    marks=2,
    hint="Lesson 10 builds the attributional index. Check the homes, the background and the sums.",
    compare=False,
)
def tangled_levels(tangled_network: Any, homes: Any, period_inputs: Any) -> np.ndarray:
    """The same homes sell in every quarter, so a change in composition cannot move the index."""
    import shap

    explainer = shap.DeepExplainer(tangled_network, [homes[:50], period_inputs[:50]])
    _, of_period = explainer.shap_values([np.tile(homes[:10], (12, 1)), np.eye(12).repeat(10, 0)])
    logs = of_period.sum(axis=(1, 2)).reshape(12, 10).mean(axis=1)
    tangled_levels = 100 * np.exp(logs - logs[0])
    return tangled_levels


def _same_homes(
    count: int, answers: Answers, inputs: list, every_quarter: np.ndarray
) -> np.ndarray:
    network, homes = answers["tangled_network"], inputs[0][:count]
    shares = [[_shares(network, inputs, home, at)[-1] for home in homes] for at in every_quarter]
    return _index_of(np.mean(shares, axis=1))


@tangled_levels.accepts
def of_the_same_homes(
    answers: Answers, inputs: list, every_quarter: np.ndarray, format: int
) -> np.ndarray:
    return _same_homes(300 if format == 1 else 10, answers, inputs, every_quarter)


@tangled_levels.mistake
def kept_the_real_dates(answers: Answers, inputs: list, table: pd.DataFrame) -> np.ndarray:
    """You explained each sale in its own quarter, so composition moves the index."""
    sales = zip(inputs[0][:300], inputs[1][:300], strict=True)
    shares = pd.Series([_shares(answers["tangled_network"], inputs, *sale)[-1] for sale in sales])
    return _index_of(shares.groupby(table["quarter"][:300]).mean().to_numpy())


@tangled_levels.accepts
def as_format_1_asks(answers: Answers, inputs: list, table: pd.DataFrame, format: int) -> Any:
    return kept_the_real_dates(answers, inputs, table) if format == 1 else None


tangled_levels.requirements.extend([has_tangled_network, starts_at_100])


def _distance(levels: Any, truth: pd.Series) -> float | None:
    """The RMSE of an index against the truth, in index points."""
    if levels is None:
        return None
    return np.sqrt(np.mean((np.ravel(levels) - truth.to_numpy()) ** 2))


@assignment.figures
def of_two_branches(answers: Answers, truth: pd.Series) -> dict[str, Any]:
    levels = answers["residual_levels"]
    return {"Index RMSE, two branches, either way": _distance(levels, truth)}


@assignment.figures
def of_the_tangled_one(answers: Answers, every_quarter: Any, truth: pd.Series) -> Answers:
    zeroed = with_blank_homes({"trained_network": answers["tangled_network"]}, every_quarter)
    by_shap = answers.get("tangled_levels")
    return {
        "Index RMSE, tangled, by zeroing": _distance(zeroed, truth),
        "Index RMSE, tangled, by SHAP": _distance(by_shap, truth),
    }


@assignment.figures
def of_the_prices(answers: Answers, inputs: list, log_prices: Any) -> dict[str, float]:
    tasks = {"two branches": "trained_network", "tangled": "tangled_network"}
    errors = {
        name: answers[task].predict(*inputs) - log_prices
        for name, task in tasks.items()
        if task in answers
    }
    return {f"Log price RMSE, {name}": np.sqrt(np.mean(one**2)) for name, one in errors.items()}
