"""Exercises and questions for lesson 14."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

import hpi_teach as hpi
from hpi_teach.course.checks import home_paths, training
from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.checks.home_paths import as_index
from hpi_teach.course.checks.matching import describe
from hpi_teach.course.lesson import Lesson
from hpi_teach.course.town import FEATURES, Town, found_town
from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.judging.simulation import SimulatedMarket

lesson = Lesson("14_every_home", "An index for every home")
training.give_recipe(lesson)


def town_arrays(town: Town) -> tuple[Sales, dict[str, np.ndarray], np.ndarray]:
    """A town's sales, inputs and target, as you made them in lesson 11."""
    sales = hpi.Sales(town.records, date="sold", price="price", freq="quarter")
    numbers = sales.table[[*FEATURES.log, *FEATURES.numeric, *FEATURES.ordinal]].astype(float)
    numbers[list(FEATURES.log)] = np.log(numbers[list(FEATURES.log)])
    inputs = {
        "period": np.eye(len(sales.periods))[sales.period_codes],
        "numbers": ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy(),
        "district": sales.table["district"].astype("category").cat.codes.to_numpy()[:, None],
    }
    return sales, inputs, sales.log_prices - sales.log_prices.mean()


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
def cosines() -> np.ndarray:
    return np.cos(np.pi * np.outer((np.arange(28) + 0.5) / 28, [1, 2, 3, 4])).astype("float32")


@lesson.given
def build_three_terms(build: Any, cosines: np.ndarray) -> Any:
    """The notebook's function. `start` is how the exposures start, for the sake of a mistake."""
    import keras
    from keras import layers

    def build_three_terms(inputs: Any, count: int = 2, start: str = "glorot_uniform") -> Any:
        plain = build(inputs)
        period, hidden = plain.inputs[0], plain.get_layer("quality").input
        exposure = layers.Dense(count, kernel_initializer=start, name="exposure")(hidden)
        movement = layers.Dense(count, use_bias=False, kernel_initializer="zeros", name="movement")
        own_growth = keras.ops.sum(exposure * movement(period @ cosines), axis=1, keepdims=True)
        return keras.Model(plain.inputs, plain.output + own_growth)

    return build_three_terms


@lesson.given
def alike_market() -> SimulatedMarket:
    return hpi.simulate_market(size=8_000, differences=0, freq="quarter")


@lesson.given
def alike(alike_market: SimulatedMarket) -> Sales:
    return alike_market.sales


@lesson.given
def contributions() -> pd.Series:
    """A stand-in. The notebook passes its network's SHAP values."""
    return pd.Series({"tot_sf": 0.02, "latitude": 0.11, "longitude": 0.05, "area": 0.08})


@lesson.given
def town() -> Town:
    return found_town("Newtown")


lesson.makers |= {
    "arrays": town_arrays,
    "town_sales": lambda arrays: arrays[0],
    "town_inputs": lambda arrays: arrays[1],
    "town_target": lambda arrays: arrays[2],
    "town_hedonic": lambda town_sales: hpi.hedonic_index(town_sales, FEATURES),
}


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
def only_the_level_rebased(levels: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """That does not start at 100. Subtract the first value of the *whole* path, slope included."""
    return as_index(levels) * np.exp(-1.5 * slopes)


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
    """Three different paths from two factors. With 20,000 homes there would still be only two."""
    toy_paths = toy_level + toy_exposures @ toy_movements.T
    return toy_paths


@toy_paths.mistake
def summed_too_soon(
    toy_level: np.ndarray, toy_exposures: np.ndarray, toy_movements: np.ndarray
) -> np.ndarray:
    """Each loading belongs to one factor. Multiply them in pairs first, and only then add."""
    return toy_level + np.outer(toy_exposures.sum(axis=1), toy_movements.sum(axis=1))


def _try_centring(centre: Any) -> Any:
    """Five homes, four periods and two movements."""
    random = np.random.default_rng(0)
    return centre(random.normal(size=4), random.normal(1, size=(5, 2)), random.normal(size=(4, 2)))


@lesson.exercise(
    hint="`exposures.mean(axis=0)` has one number for each factor. The level must gain what a "
    "home with just those loadings would have had from the factors.",
    second_hint="With that mean in `mean`, the level gains `movements @ mean`.",
    probe=_try_centring,
)
def centre() -> Any:
    """Each home loses exactly what the level gains."""

    def centre(level: np.ndarray, exposures: np.ndarray, movements: np.ndarray) -> tuple:
        mean = exposures.mean(axis=0)
        return level + movements @ mean, exposures - mean

    return centre


@centre.mistake
def factors_forgotten() -> Any:
    """The level must gain the mean loadings *times the factors*, which differs in each period."""
    return lambda level, exposures, movements: (
        level + exposures.mean(),
        exposures - exposures.mean(axis=0),
    )


@centre.mistake
def one_mean_for_all() -> Any:
    """Each factor has a mean loading of its own. Average over the homes, with `axis=0`."""
    return lambda level, exposures, movements: (
        level + movements.sum(axis=1) * exposures.mean(),
        exposures - exposures.mean(),
    )


def _examine_alike(
    model: Any, alike_market: SimulatedMarket, prepare: Any, inputs: Any, market: SimulatedMarket
) -> Any:
    sales, truth = alike_market
    hedonic = hpi.hedonic_index(sales, hpi.datasets.SEATTLE_FEATURES)
    checkup = home_paths.examine(model, prepare(sales), sales, hedonic, truth)
    training.require_trained_on(model, checkup, inputs, market, "Train a new one on `alike`.")
    return checkup


@lesson.exercise(
    hint="Do for `alike` what we did for `sales`: `prepare` it, centre its log prices, build and "
    "train. Use new names, so that you keep `inputs` and `target`.",
    probe=_examine_alike,
    **home_paths.BY_BEHAVIOUR | {"diagnoses": (*training.DIAGNOSES, home_paths.one_path)},
)
def alike_network(alike: Sales, prepare: Any, build_three_terms: Any, train: Any) -> Any:
    """With no differences to find, the third term fits noise. Flexibility has a price in
    variance, so test it on held-out sales."""
    alike_inputs = prepare(alike)
    alike_network = build_three_terms(alike_inputs)
    train(alike_network, alike_inputs, alike.log_prices - alike.log_prices.mean())
    return alike_network


@alike_network.mistake
def uncentred(alike: Sales, prepare: Any, build_three_terms: Any, train: Any) -> Any:
    model = build_three_terms(prepare(alike))
    train(model, prepare(alike), alike.log_prices, epochs=2)
    return model


@lesson.exercise(
    hint="There are two orders: the date first, or the home first. In each, how much does the "
    "product change when the factor goes from 0 to 0.1? Average the two.",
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
    """Your first value is what the date adds *after* the home has changed. Average that with what
    it adds before, when the loading is still 0."""
    return 0.2, 0.2


@two_shares.mistake
def the_date_first() -> tuple[float, float]:
    """Your first value is what the date adds *before* the home has changed. Average that with what
    it adds afterwards, when the loading is 2."""
    return 0.0, 0.2


@two_shares.mistake
def halved_twice() -> tuple[float, float]:
    """The second reference has the sale's own loading. So the home contributes nothing."""
    return 0.1, 0.1


@lesson.exercise(
    hint='Add up the contributions of `"latitude"`, `"longitude"` and `"area"`. That is a log, so '
    "turn it into a percentage.",
    atol=0.06,
)
def place_gain(contributions: pd.Series) -> float:
    """The three say much the same, and another seed would divide the credit differently. Their sum
    is steadier."""
    place = contributions["latitude"] + contributions["longitude"] + contributions["area"]
    place_gain = 100 * (np.exp(place) - 1)
    return place_gain


@place_gain.mistake
def added_percentages(contributions: pd.Series) -> float:
    """Percentages do not add. Add the logs, and use `np.exp` afterwards."""
    return 100 * np.expm1(contributions[["latitude", "longitude", "area"]]).sum()


@place_gain.mistake
def every_feature(contributions: pd.Series) -> float:
    """That is the whole of the home's lead. Keep only the three features that say where it is."""
    return 100 * np.expm1(contributions.sum())


def _examine_town(
    model: Any, town_inputs: Any, town_sales: Sales, town_hedonic: PriceIndex, town: Town
) -> home_paths.HomeCheckup:
    return home_paths.examine(model, town_inputs, town_sales, town_hedonic, town.truth)


@lesson.exercise(
    hint="Start from your network of lesson 11. Add loadings on the last hidden layer, and "
    "factors on a cosine basis. Multiply them, sum the products, and add that to the output.",
    second_hint="Make the cosines for *your* number of quarters. Start the factors at zero, but "
    "not the loadings. `train(home_network, town_inputs, town_target, epochs=16)` is enough.",
    probe=_examine_town,
    **home_paths.BY_BEHAVIOUR,
)
def home_network(town_inputs: Any, town_target: np.ndarray, train: Any) -> Any:
    """It found which homes move together, from the prices alone."""
    import keras
    from keras import layers

    keras.utils.set_random_seed(0)
    count = town_inputs["period"].shape[1]
    basis = np.cos(np.pi * np.outer((np.arange(count) + 0.5) / count, [1, 2, 3, 4]))
    given = {name: keras.Input(array.shape[1:], name=name) for name, array in town_inputs.items()}
    at_zero = {"use_bias": False, "kernel_initializer": "zeros"}
    level = layers.Dense(1, **at_zero)(given["period"])
    movement = layers.Dense(2, **at_zero)(given["period"] @ basis.astype("float32"))

    place = layers.Embedding(int(town_inputs["district"].max()) + 1, 3)(given["district"])
    hidden = layers.Concatenate()([given["numbers"], layers.Flatten()(place)])
    hidden = layers.Dense(32, activation="relu")(hidden)
    quality, exposure = layers.Dense(1)(hidden), layers.Dense(2)(hidden)
    own_growth = keras.ops.sum(layers.Multiply()([exposure, movement]), axis=1, keepdims=True)
    home_network = keras.Model(list(given.values()), layers.Add()([level, quality, own_growth]))
    train(home_network, town_inputs, town_target, epochs=16)
    return home_network


def _beside_my_path(
    answer: Any, home_network: Any, town_inputs: Any, town_sales: Sales, town: Town
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The learner's index, the network's log path for that home, and its path for the town."""
    values, count = np.ravel(answer), len(town_sales.periods)
    if values.dtype.kind not in "if" or len(values) != count:
        raise NotYet(f"An index needs {count} values, but you have {describe(answer)}.")
    rows = np.array([town_sales.table.index.get_loc(town.my_row), *range(home_paths.HOMES)])
    paths = home_paths.sold_in_every_period(home_network, town_inputs, town_sales, rows)
    return values, paths[0], paths[1:].mean(axis=0)


def _against_my_truth(reading: Any, town: Town, town_hedonic: PriceIndex) -> str:
    truth = town.truth.of(town.records.loc[[town.my_row]]).log_path
    ours, theirs = (
        home_paths.path_error(path, truth) for path in (reading[1], town_hedonic.log_path)
    )
    return f"Your home's path is off by {ours:.1f}%, and the town's hedonic index by {theirs:.1f}%."


@lesson.exercise(
    hint="Sell your home in every quarter, as in lesson 11, and take the date's SHAP values. "
    "Exercise 5 says which background to use.",
    second_hint="The background is the first row of each of your redated arrays: the same home, "
    "in the base period.",
    probe=_beside_my_path,
    compare=False,
    remark=_against_my_truth,
)
def my_home(home_network: Any, town_inputs: Any, town_sales: Sales, town: Town) -> np.ndarray:
    """You read your network rightly, so what remains is its own error. One home is much harder than
    a town."""
    import shap

    from hpi_teach.network.shap_support import explainable, shap_rules

    count = len(town_sales.periods)
    rows = [town_sales.table.index.get_loc(town.my_row)] * count
    redated = [np.eye(count), town_inputs["numbers"][rows], town_inputs["district"][rows]]
    with shap_rules():
        explainer = shap.DeepExplainer(explainable(home_network), [part[:1] for part in redated])
        my_home = 100 * np.exp(explainer.shap_values(redated)[0].sum(axis=(1, 2)))
    return my_home


@my_home.diagnosis
def against_other_homes(reading: Any) -> bool:
    """That holds only about half of what is particular to your home. Explain it against itself in
    the base period, so that only the date differs."""
    values, path, market = reading
    half_way, rebased = as_index((path + market) / 2), 100 * values / (values[0] or 1)
    return np.linalg.norm(rebased - half_way) < 0.4 * np.linalg.norm(as_index(path) - half_way)


@my_home.diagnosis
def not_an_index(reading: Any) -> bool:
    """The path is right. Now subtract its first value, take `np.exp`, and multiply by 100."""
    values, path, _ = reading
    forms = [path - path[0], as_index(path) / 100, 100 + 100 * (path - path[0])]
    return any(np.allclose(values, form, 1e-4, 1e-4) for form in forms)


@my_home.diagnosis
def another_home(reading: Any) -> bool:
    """That is not this network's path for your home. Its position is
    `town_sales.table.index.get_loc(town.my_row)`, and between your rows only the period may
    change."""
    return not np.allclose(reading[0], as_index(reading[1]), 1e-3)


lesson.makers["home_network"] = home_network.solution  # where no notebook passes its own

lesson.open_question(
    "find_the_district",
    "Move the star into the brightest patch. When does that home leave the city's path?",
    "In about 2014, as its truth does. Before that it swings like any home of its price. The "
    "hedonic line lacks the take-off, because it must also serve the rest of the city.",
    settings={"latitude": ..., "longitude": [-122.38, -122.33, -122.28]},
)
lesson.open_question(
    "small_and_large",
    "Far from that patch, switch between a small and a large home. What differs?",
    "The small one is usually cheaper, so it climbs further in 2011 and falls further in 2013. "
    "The hedonic line gives both the same path.",
    settings={"size": ["small", "large"]},
)
lesson.open_question(
    "at_the_edge",
    "Find a home that the network gets badly wrong. Where is it, and why there?",
    "Look along the rim of the bright patch. The true district has a sharp border, and a home is "
    "either in or out. The sales are too noisy to place that border exactly, so the network "
    "gives homes on both sides a part of the gain.",
    settings={"latitude": ..., "longitude": [-122.38, -122.33, -122.28]},
)
lesson.open_question(
    "why_it_wins",
    'A friend says: "The network won because neural networks are more powerful." In two '
    "sentences, give a better reason, and say when it would not win.",
    "Most of its lead over the hedonic index comes from letting homes differ along a few smooth "
    "paths, which a regression can do too, and only the rest from finding the loadings itself. "
    "Where all homes share one path, or "
    "the sales are too few to show the differences, it has nothing to gain and can fit noise.",
)

lesson.question(
    "no_exposure",
    "After centring, all of a home's loadings are 0. What is its index?",
    right=("The whole market's", "Its third term is zero, so only the level moves it."),
    wrong=[
        ("A flat line at 100", "It still follows the level."),
        ("It depends on the home's quality", "Quality is constant, and rebasing removes it."),
        ("The first factor", "A home follows a factor only as far as its loading says."),
    ],
)
lesson.question(
    "what_centring_changes",
    "What does centring the loadings change?",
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
    "about how much does the date's contribution grow?",
    right=("0.40", "All of the common 0.30, and half of the home's own 0.20."),
    wrong=[
        ("0.50", "That needs the home itself as the reference."),
        (
            "0.30",
            "That would hold in an additive network. Here the date gets a part of the product.",
        ),
        ("0.25", "Only the product is split. The level's change is all the date's."),
    ],
)
lesson.question(
    "both_at_zero",
    "You start both `exposure` and `movement` at zero. What does training give?",
    right=(
        "One path for all homes",
        "Each one's gradient is a multiple of the other, so both stay at zero.",
    ),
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
        ("Yes, in her loadings", "They are worked out from the features, which have not changed."),
        ("Yes, in the factors", "Those are shared by all homes."),
    ],
)
