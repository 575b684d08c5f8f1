"""Exercises and questions for lesson 14."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

import hpi_teach as hpi
from hpi_teach.course.checks import home_paths, training
from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.checks.home_paths import as_index
from hpi_teach.course.checks.keras_models import outputs
from hpi_teach.course.lesson import Lesson
from hpi_teach.data.errors import listing
from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.judging.simulation import SimulatedMarket

lesson = Lesson("14_every_home", "An index for every home")
training.give_recipe(lesson)

TERMS = ["level", "quality", "exposure", "movement"]


@lesson.given
def market() -> SimulatedMarket:
    return hpi.simulate_market(size=20_000, differences=1, freq="quarter", seed=1)


@lesson.given
def sales(market: SimulatedMarket) -> Sales:
    return market.sales


@lesson.given
def coefficients(inputs: Any, target: np.ndarray) -> np.ndarray:
    dummies, (size, others) = inputs["period"], np.hsplit(inputs["numbers"], [1])
    columns = np.hstack([dummies, dummies * size, others, np.eye(26)[inputs["area"].ravel()]])
    return LinearRegression(fit_intercept=False).fit(columns, target).coef_


@lesson.given
def levels(coefficients: np.ndarray) -> np.ndarray:
    return coefficients[:28]


@lesson.given
def slopes(coefficients: np.ndarray) -> np.ndarray:
    return coefficients[28:56]


@lesson.given
def toy_level() -> np.ndarray:
    return np.array([0.0, 0.1, 0.2, 0.3])


@lesson.given
def toy_movements() -> np.ndarray:
    return np.array([[0.0, 0.0], [0.1, 0.0], [0.0, 0.1], [-0.1, 0.2]])


@lesson.given
def toy_exposures() -> np.ndarray:
    return np.array([[1.0, 0.0], [0.0, 2.0], [-1.0, 0.5]])


@lesson.given
def waves() -> np.ndarray:
    return np.cos(np.pi * np.outer((np.arange(28) + 0.5) / 28, [1, 2, 3, 4])).astype("float32")


@lesson.given
def build_three_terms(build: Any, waves: np.ndarray) -> Any:
    """The notebook's function. `start` is how the exposures start, for the sake of a mistake."""
    import keras
    from keras import layers

    def build_three_terms(inputs: Any, count: int = 2, start: str = "glorot_uniform") -> Any:
        plain = build(inputs)
        period, hidden = plain.inputs[0], plain.get_layer("quality").input
        exposure = layers.Dense(count, kernel_initializer=start, name="exposure")(hidden)
        movement = layers.Dense(count, use_bias=False, kernel_initializer="zeros", name="movement")
        own_growth = keras.ops.sum(exposure * movement(period @ waves), axis=1, keepdims=True)
        return keras.Model(plain.inputs, plain.output + own_growth)

    return build_three_terms


@lesson.given
def paths(market: SimulatedMarket) -> np.ndarray:
    """A stand-in. The notebook passes its network's paths."""
    return np.log(market.truth.home_indices(market.sales.table).to_numpy())


@lesson.given
def base_values(sales: Sales) -> np.ndarray:
    """A stand-in. The notebook passes its network's values."""
    return np.log(sales.table["tot_sf"].to_numpy() + np.linspace(0, 1, len(sales)))


@lesson.given
def alike_market() -> SimulatedMarket:
    return hpi.simulate_market(size=8_000, differences=0, freq="quarter")


@lesson.given
def alike(alike_market: SimulatedMarket) -> Sales:
    return alike_market.sales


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


@lesson.exercise(
    hint="The home's log path is `levels` plus its size times `slopes`. Then do as for any index: "
    "subtract the first value, take `exp`, and multiply by 100."
)
def small_index(levels: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Try +1.5 as well. The small home climbs further in each boom, and falls further after it."""
    path = levels - 1.5 * slopes
    small_index = 100 * np.exp(path - path[0])
    return small_index


@small_index.mistake
def the_average_home(levels: np.ndarray) -> np.ndarray:
    """That is the index of a home whose size is 0. Add this home's size times `slopes`."""
    return as_index(levels)


@small_index.mistake
def a_large_home(levels: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """That is a large home's. This one's size is *minus* 1.5."""
    return as_index(levels + 1.5 * slopes)


@small_index.mistake
def only_the_level_rebased(levels: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """That does not start at 100. Subtract the first value of the *whole* path, slope included."""
    return as_index(levels) * np.exp(-1.5 * slopes)


@small_index.mistake
def still_logs(levels: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """That is the right log path. Subtract its first value, take `exp`, and multiply by 100."""
    return levels - 1.5 * slopes


@lesson.exercise(
    hint="The first home in the second period is 0.1 + (1 × 0.1 + 0 × 0). One `@` does that sum "
    "for every home and period.",
    second_hint="`toy_exposures` is 3 by 2, and `toy_movements.T` is 2 by 4. Their product is "
    "3 by 4, and NumPy adds `toy_level` to each of its rows.",
    probe=lambda table: np.asarray(table, float),
)
def toy_paths(
    toy_level: np.ndarray, toy_exposures: np.ndarray, toy_movements: np.ndarray
) -> np.ndarray:
    """Three different paths from two movements. With 20,000 homes there would still be only two."""
    toy_paths = toy_level + toy_exposures @ toy_movements.T
    return toy_paths


@toy_paths.mistake
def no_level(toy_exposures: np.ndarray, toy_movements: np.ndarray) -> np.ndarray:
    """That is how far each home leaves the common path. Add `toy_level`."""
    return toy_exposures @ toy_movements.T


@toy_paths.mistake
def on_its_side(
    toy_level: np.ndarray, toy_exposures: np.ndarray, toy_movements: np.ndarray
) -> np.ndarray:
    """The numbers are right, but we want a row for each home. Turn the table with `.T`."""
    return toy_paths.solution(toy_level, toy_exposures, toy_movements).T


@toy_paths.mistake
def summed_too_soon(
    toy_level: np.ndarray, toy_exposures: np.ndarray, toy_movements: np.ndarray
) -> np.ndarray:
    """Each exposure belongs to one movement. Multiply them in pairs first, and only then add."""
    return toy_level + np.outer(toy_exposures.sum(axis=1), toy_movements.sum(axis=1))


def _try_centring(centre: Any) -> Any:
    """Five homes, four periods and two movements."""
    random = np.random.default_rng(0)
    return centre(random.normal(size=4), random.normal(1, size=(5, 2)), random.normal(size=(4, 2)))


@lesson.exercise(
    hint="`exposures.mean(axis=0)` has one number for each movement. The level must gain what a "
    "home with just those exposures would have had from the movements.",
    second_hint="With that mean in `mean`, the level gains `movements @ mean`.",
    probe=_try_centring,
)
def centre() -> Any:
    """Each home loses exactly what the level gains. The library does this after it has trained."""

    def centre(level, exposures, movements):  # type: ignore[no-untyped-def]
        mean = exposures.mean(axis=0)
        return level + movements @ mean, exposures - mean

    return centre


@centre.mistake
def level_left_alone() -> Any:
    """The exposures are centred, but every home's path has changed. The level must gain what the
    homes lost."""
    return lambda level, exposures, movements: (level, exposures - exposures.mean(axis=0))


@centre.mistake
def exposures_left_alone() -> Any:
    """The level is right, but the exposures are still uncentred, so their mean now counts twice."""
    return lambda level, exposures, movements: (
        level + movements @ exposures.mean(axis=0),
        exposures,
    )


@centre.mistake
def taken_from_both() -> Any:
    """You took the mean from the exposures *and* from the level. The level must gain it."""
    return lambda level, exposures, movements: centre.solution()(level, exposures, -movements)


@centre.mistake
def one_mean_for_all() -> Any:
    """Each movement has a mean exposure of its own. Average over the homes, with `axis=0`."""
    return lambda level, exposures, movements: (
        level + movements.sum(axis=1) * exposures.mean(),
        exposures - exposures.mean(),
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


@lesson.exercise(
    hint="There are two orders: the date first, or the home first. In each, how much does the "
    "product change when the movement goes from 0 to 0.1? Average the two.",
    atol=0.001,
)
def two_shares() -> tuple[float, float]:
    """The home truly gained 0.2. Against another home, the date is credited with only half."""
    against_another = (0 * 0.1 + 2 * 0.1) / 2  # the date first, or the home first
    against_itself = (2 * 0.1 + 2 * 0.1) / 2
    two_shares = (against_another, against_itself)
    return two_shares


@two_shares.mistake
def the_home_first() -> tuple[float, float]:
    """Your first share is what the date adds *after* the home has changed. Average that with what
    it adds before, when the exposure is still 0."""
    return 0.2, 0.2


@two_shares.mistake
def the_date_first() -> tuple[float, float]:
    """Your first share is what the date adds *before* the home has changed. Average that with what
    it adds afterwards, when the exposure is 2."""
    return 0.0, 0.2


@two_shares.mistake
def halved_twice() -> tuple[float, float]:
    """The second reference has the sale's own exposure. So the home gets no share at all."""
    return 0.1, 0.1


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


def _examine_alike(model: Any, alike_market: SimulatedMarket, prepare: Any) -> Any:
    sales, truth = alike_market
    hedonic = hpi.hedonic_index(sales, hpi.datasets.SEATTLE_FEATURES)
    return home_paths.examine(model, prepare(sales), sales, hedonic, truth)


@lesson.exercise(
    hint="Do for `alike` what we did for `sales`: `prepare` it, centre its log prices, build and "
    "train. Use new names, so that you keep `inputs` and `target`.",
    probe=_examine_alike,
    **home_paths.BY_BEHAVIOUR | {"diagnoses": (*training.DIAGNOSES, home_paths.one_path)},
)
def alike_network(alike: Sales, prepare: Any, build_three_terms: Any, train: Any) -> Any:
    """With no differences to find, the third term fits noise. That is why the library keeps a
    movement only when the sales clearly show it."""
    alike_inputs = prepare(alike)
    alike_network = build_three_terms(alike_inputs)
    train(alike_network, alike_inputs, alike.log_prices - alike.log_prices.mean())
    return alike_network


@alike_network.mistake
def uncentred(alike: Sales, prepare: Any, build_three_terms: Any, train: Any) -> Any:
    model = build_three_terms(prepare(alike))
    train(model, prepare(alike), alike.log_prices, epochs=2)
    return model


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


lesson.open_question(
    "find_the_district",
    "Move the star into the brightest patch. When does that home leave the city's path?",
    "In about 2014, as its truth does. Before that it swings like any home of its price. The "
    "hedonic line misses the take-off, because it must also serve the rest of the city.",
)
lesson.open_question(
    "small_and_large",
    "Far from that patch, switch between a small and a large home. What differs?",
    "The small one is usually cheaper, so it climbs further in 2011 and falls further in 2013. "
    "The hedonic line gives both the same path.",
)
lesson.open_question(
    "at_the_edge",
    "Find a home that the network gets badly wrong. Where is it, and why there?",
    "Look along the rim of the bright patch. The true district has a sharp border, and a home is "
    "either in or out. The sales are too noisy to place that border exactly, so the network "
    "gives homes on both sides a part of the gain.",
)
lesson.open_question(
    "why_it_wins",
    'A friend says: "The network won because neural networks are more powerful." In two '
    "sentences, give a better reason, and say when it would not win.",
    "It won because the homes' paths differed, and it learned from the sales which homes move "
    "together, so that each path rests on thousands of sales. Where all homes share one path, or "
    "the sales are too few to show the differences, it has nothing to gain and can fit noise.",
)

lesson.question(
    "no_exposure",
    "After centring, all of a home's exposures are 0. What is its index?",
    right=("The whole market's", "Its third term is zero, so only the level moves it."),
    wrong=[
        ("A flat line at 100", "It still follows the level."),
        ("It depends on the home's quality", "Quality is constant, and rebasing removes it."),
        ("The first movement", "A home follows a movement only as far as it is exposed to it."),
    ],
)
lesson.question(
    "what_centring_changes",
    "What does centring the exposures change?",
    right=("The level", "It becomes the average home's path. The loss could not choose that."),
    wrong=[
        ("The predicted prices", "The level gains exactly what the third term loses."),
        ("Each home's own index", "That is a change in a prediction, and no prediction changes."),
        ("The training error", "It depends only on the predictions."),
    ],
)
lesson.question(
    "half_the_gain",
    "The city gained 0.30 in log price, and one home 0.50. Against a sample of other homes, "
    "about how much does the date's share of that home grow?",
    right=("0.40", "All of the common 0.30, and half of the home's own 0.20."),
    wrong=[
        ("0.50", "That needs the home itself as the reference."),
        ("0.30", "That would hold in an additive network. Here the date shares in the product."),
        ("0.25", "Only the product is split. The level's change is all the date's."),
    ],
)
lesson.question(
    "both_at_zero",
    "You start both `exposure` and `movement` at zero. What does training give?",
    right=("One path for all homes", "Each factor's gradient is the other, so both stay at zero."),
    wrong=[
        ("The same paths, a little later", "They never start: no step moves either layer."),
        ("A loss of NaN", "Nothing is divided by zero. The other two terms train as usual."),
        ("A flat index", "The level is a separate term, and learns the market as before."),
    ],
)
lesson.question(
    "new_kitchen",
    "An owner has rebuilt her kitchen. The data have no column for that. Does her index show it?",
    right=("No", "Her index is that of all homes with the same recorded features."),
    wrong=[
        ("Yes, in her exposures", "They are worked out from the features, which have not changed."),
        ("Yes, in the movements", "Those are shared by all homes."),
    ],
)
