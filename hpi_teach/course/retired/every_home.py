"""What only the released notebooks on every home's index use."""

from typing import Any

import numpy as np
import pandas as pd

import hpi_teach as hpi
from hpi_teach.course.checks import home_paths
from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.checks.home_paths import as_index
from hpi_teach.course.checks.keras_models import outputs
from hpi_teach.course.lessons import every_home
from hpi_teach.course.retired import retired_from
from hpi_teach.data.errors import listing
from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.judging.simulation import SimulatedMarket

lesson = retired_from(every_home.lesson)
lesson.makers["waves"] = every_home.cosines


TERMS = ["level", "quality", "exposure", "movement"]


@lesson.given
def paths(market: SimulatedMarket) -> np.ndarray:
    """A stand-in. The notebook passes its network's paths."""
    return np.log(market.truth.home_indices(market.sales.table).to_numpy())


@lesson.given
def base_values(sales: Sales) -> np.ndarray:
    """A stand-in. The notebook passes its network's values."""
    return np.log(sales.table["tot_sf"].to_numpy() + np.linspace(0, 1, len(sales)))


@lesson.given
def boom() -> Sales:
    seattle = hpi.datasets.seattle_sales("quarter")
    return seattle.subset(seattle.table["sale_date"] >= "2012-01-01")


@lesson.given
def library(boom: Sales) -> Any:
    """A quick stand-in. The notebook passes the network that it fitted."""
    return hpi.TwoBranchNetwork(hpi.datasets.SEATTLE_FEATURES, hidden_dims=[]).fit(
        boom, progress=False
    )


def _sees(model: Any, layer: Any, inputs: Any) -> set[str]:
    """The inputs that change a layer's output when they are swapped for other sales'."""
    import keras

    part, some = keras.Model(model.inputs, layer.output), {n: a[:50] for n, a in inputs.items()}
    before = outputs(part, some)
    return {n for n in inputs if (outputs(part, some | {n: inputs[n][50:100]}) != before).any()}


def _examine_wiring(
    model: Any, inputs: Any, market: SimulatedMarket, baseline: PriceIndex
) -> home_paths.HomeCheckup:
    checkup = home_paths.examine(model, inputs, market.sales, baseline, market.truth)
    named = {layer.name: layer for layer in model.layers}
    if missing := [f"`{name}`" for name in TERMS if name not in named]:
        raise NotYet(f"These layers are missing: {listing(missing)}. Give each its `name=`.")
    for name in TERMS:
        sources = _sees(model, named[name], inputs)
        if name in ("level", "movement") and sources - {"period"}:
            raise NotYet(f"`{name}` is in the market branch, so it must see only the period.")
        if name in ("quality", "exposure") and "period" in sources:
            raise NotYet(f"Time is leaking: `{name}` sees the period. It must see only the home.")
    if {named[name].output.shape[-1] for name in ("exposure", "movement")} != {3}:
        raise NotYet("For three movements, `exposure` and `movement` need three units each.")
    return checkup


@lesson.exercise(
    hint="Start as in lesson 8: three inputs, an embedding and hidden layers. Two layers come out "
    "of the last hidden one, and two out of the period. Follow the drawing from left to right.",
    second_hint="The output is `Add` of the level, the quality, and `keras.ops.sum` of `Multiply` "
    "of exposure and movement, with `axis=1, keepdims=True`. Train for about 16 epochs.",
    probe=_examine_wiring,
    **home_paths.BY_BEHAVIOUR,
)
def my_network(inputs: Any, target: np.ndarray, waves: np.ndarray, train: Any) -> Any:
    """You have now wired the three terms that the library uses."""
    import keras
    from keras import layers

    period, numbers = keras.Input((28,), name="period"), keras.Input((9,), name="numbers")
    area = keras.Input((1,), dtype="int32", name="area")
    at_zero = {"use_bias": False, "kernel_initializer": "zeros"}
    level = layers.Dense(1, name="level", **at_zero)(period)
    movement = layers.Dense(3, name="movement", **at_zero)(period @ waves)

    place = layers.Flatten()(layers.Embedding(26, 4)(area))
    hidden = layers.Dense(32, activation="relu")(layers.Concatenate()([numbers, place]))
    quality = layers.Dense(1, name="quality")(hidden)
    exposure = layers.Dense(3, name="exposure")(hidden)

    own_growth = keras.ops.sum(layers.Multiply()([exposure, movement]), axis=1, keepdims=True)
    my_network = keras.Model([period, numbers, area], layers.Add()([level, quality, own_growth]))
    train(my_network, inputs, target, epochs=16, loss=keras.losses.Huber(0.2))
    return my_network


@my_network.mistake
def undertrained(inputs: Any, build_three_terms: Any) -> Any:
    return build_three_terms(inputs, 3)


@my_network.mistake
def one_path(inputs: Any, target: np.ndarray, build_three_terms: Any, train: Any) -> Any:
    model = build_three_terms(inputs, 3, start="zeros")
    train(model, inputs, target)
    return model


def _cheapest_third(values: np.ndarray) -> np.ndarray:
    return values < np.quantile(values, 1 / 3)


@lesson.exercise(
    hint="`np.quantile(base_values, 1 / 3)` is the value below which a third of the homes lie. "
    "Pick those rows of `paths`, and average them.",
    second_hint="`paths[cheap].mean(axis=0)` is the tier's log path. Turn it into an index.",
)
def cheap_index(paths: np.ndarray, base_values: np.ndarray) -> np.ndarray:
    """Lesson 17 shows how badly a regression goes wrong when tiers are cut by sale price."""
    cheap = base_values < np.quantile(base_values, 1 / 3)
    path = paths[cheap].mean(axis=0)
    cheap_index = 100 * np.exp(path - path[0])
    return cheap_index


@cheap_index.mistake
def cut_by_price(paths: np.ndarray, sales: Sales) -> np.ndarray:
    """You cut by sale price. That takes in dear homes that sold early, and leaves out cheap ones
    that sold late. Cut by `base_values`."""
    return as_index(paths[_cheapest_third(sales.log_prices)].mean(axis=0))


@cheap_index.mistake
def the_dearest(paths: np.ndarray, base_values: np.ndarray) -> np.ndarray:
    """That is the dearest third."""
    return cheap_index.solution(paths, -base_values)


@cheap_index.mistake
def mean_of_indices(paths: np.ndarray, base_values: np.ndarray) -> np.ndarray:
    """Nearly. You averaged the homes' indices, which leans toward the largest gains. Average the
    *log* paths, as the market's index does, and take `exp` last."""
    return as_index(paths[_cheapest_third(base_values)]).mean(axis=0)


def _last_value(library: Any, homes: pd.DataFrame) -> float:
    """What `attributional_index` ends at, without the cost of SHAP."""
    return np.exp(np.log(library.home_indices(homes).iloc[:, -1]).mean())


@lesson.exercise(
    hint='`boom.table.query("bldg_grade <= 6")` is one group. Give it to '
    "`library.attributional_index`, and take `.values.iloc[-1]`.",
    atol=0.06,
)
def grade_gap(library: Any, boom: Sales) -> float:
    """In this boom the modest homes gained far more. One index for the city hides that."""
    modest = library.attributional_index(boom.table.query("bldg_grade <= 6"))
    grand = library.attributional_index(boom.table.query("bldg_grade >= 10"))
    grade_gap = modest.values.iloc[-1] - grand.values.iloc[-1]
    return grade_gap


@grade_gap.mistake
def the_other_way(library: Any, boom: Sales) -> float:
    """The sign is wrong. Subtract the high grades' value from the low grades'."""
    modest, grand = map(boom.table.query, ["bldg_grade <= 6", "bldg_grade >= 10"])
    return _last_value(library, grand) - _last_value(library, modest)


@grade_gap.mistake
def ends_left_out(library: Any, boom: Sales) -> float:
    """Grades 6 and 10 themselves belong in the groups. Use `<=` and `>=`."""
    modest, grand = map(boom.table.query, ["bldg_grade < 6", "bldg_grade > 10"])
    return _last_value(library, modest) - _last_value(library, grand)
