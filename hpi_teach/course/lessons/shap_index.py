"""Exercises and questions for lesson 10."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from hpi_teach.course.lesson import Lesson

lesson = Lesson("10_shap_index", "SHAP and the attributional index")
Array = np.ndarray


@lesson.given
def w() -> Array:
    return np.array([[1.0, -1.0, 2.0, 0.5], [2.0, 1.0, -1.0, 0.0], [-1.0, 0.5, 2.0, -2.0]])


@lesson.given
def v() -> Array:
    return np.array([0.5, 1.0, -0.25, 2.0])


@lesson.given
def reference() -> Array:
    return np.array([0.0, 0.0, 0.5])


@lesson.given
def home() -> Array:
    return np.array([2.0, 1.0, 1.5])


@lesson.given
def z0(reference: Array, w: Array) -> Array:
    return reference @ w + [-1, 1, 0, -1]


@lesson.given
def z(z0: Array, home: Array, reference: Array, w: Array) -> Array:
    return z0 + (home - reference) @ w


@lesson.given
def listings() -> pd.DataFrame:
    return _drone_town()[0]


@lesson.given
def log_price() -> Array:
    return _drone_town()[1]


def _drone_town() -> tuple[pd.DataFrame, Array]:
    random = np.random.default_rng(0)
    size, view = random.normal(size=2000), random.random(2000) < 0.3
    drone = random.random(2000) < np.where(view, 0.9, 0.1)
    log_price = 13 + 0.3 * size + 0.25 * view + random.normal(0, 0.15, 2000)
    return pd.DataFrame({"size": size, "drone": drone, "view": view}, dtype=float), log_price


# The notebook passes its own network, and what it found with it. These givens stand in for them.


@lesson.given
def base_value() -> float:
    return 13.1


@lesson.given
def number_values() -> Array:
    return np.random.default_rng(0).normal(0.01, 0.1, (100, 9))


@lesson.given
def one_home() -> list[Array]:
    return [np.eye(28), np.ones((28, 9))]


@lesson.given
def black_box() -> Any:
    import keras

    keras.utils.set_random_seed(0)
    period, numbers = keras.Input((28,)), keras.Input((9,))
    hidden = keras.layers.Dense(8, "relu")(keras.layers.Concatenate()([period, numbers]))
    return keras.Model([period, numbers], keras.layers.Dense(1)(hidden))


# Released notebooks pass `values` and `date_values` under their earlier names.
lesson.makers |= {
    "shares": lambda: np.array([0.3, 0.2, -0.05, 0.1, 0.01, 0.0, 0.08, -0.02]),
    "date_shares": lambda: np.linspace(-0.2, 0.3, 28),
    "values": lambda shares: shares,
    "date_values": lambda date_shares: date_shares,
}


@lesson.exercise(hint="For each input: its coefficient, times how far it lies from the reference.")
def linear_shares() -> Array:
    """They add up to 0.13, which is the gap between the two predictions."""
    linear_shares = np.array([0.1, -0.002, 0.05]) * (np.array([9, 60, 3]) - np.array([7, 50, 4]))
    return linear_shares


@linear_shares.mistake
def dropped_the_signs() -> Array:
    """The sizes are right. Keep the signs: a contribution can lower the prediction."""
    return np.abs(linear_shares.solution())


@lesson.exercise(
    hint="Read the table twice: what does the date add to the small home, and to the large one?"
)
def shapley_date() -> float:
    """Size gets (0.5 + 1.5) / 2 = 1 in the same way, and the two add up to the whole 1.5."""
    shapley_date = ((0.0 - 0.0) + (1.5 - 0.5)) / 2
    return shapley_date


@shapley_date.mistake
def date_first() -> float:
    """That is what the date adds when it goes first. Average it with the other order."""
    return 0.0


@shapley_date.mistake
def date_last() -> float:
    """That is the size's value, and also what the date adds when it goes last. Average what the
    date adds over both orders."""
    return 1.0


@shapley_date.mistake
def equal_halves() -> float:
    """That is half of the whole change. But size does something alone, and the date does not."""
    return 0.75


@shapley_date.mistake
def the_whole_gap() -> float:
    """That is the whole gap, which the date and the size divide between them."""
    return 1.5


@shapley_date.mistake
def took_deeplift() -> float:
    """That is DeepLIFT's approximation. The Shapley value averages over the two orders."""
    return 0.6


@lesson.exercise(
    hint="The sum now goes from −2 to 6, and the ReLU from 0 to 6. Find the multiplier, then "
    "multiply along each path: the input's change, its weight, the multiplier, and 0.5."
)
def deeplift_shares() -> Array:
    """They add up to `tiny(2, 1)`. The date is as before, yet its contribution has grown from
    0.6."""
    multiplier = (6 - 0) / (6 - -2)
    deeplift_shares = np.array([2, 1]) * np.array([3, 2]) * multiplier * 0.5
    return deeplift_shares


@deeplift_shares.mistake
def the_slope() -> tuple[float, float]:
    """You used the ReLU's slope, 1, so your contributions add up to 4 while the output rose by 3.
    Use the change in its output divided by the change in its input."""
    return 3, 1


@deeplift_shares.mistake
def the_old_multiplier() -> tuple[float, float]:
    """3/5 belonged to the other home. Each home and reference have a multiplier of their own."""
    return 1.8, 0.6


@deeplift_shares.mistake
def stopped_at_the_relu() -> tuple[float, float]:
    """Those are the contributions to the ReLU's change. The output's weight of 0.5 comes after
    it."""
    return 4.5, 1.5


@deeplift_shares.mistake
def shapley_values() -> tuple[float, float]:
    """Those are the exact Shapley values. DeepLIFT only comes near them: use its multiplier."""
    return 2.5, 0.5


@deeplift_shares.mistake
def split_evenly() -> tuple[float, float]:
    """They add up, but the gap is not split evenly. Follow each input's own change and weight."""
    return 1.5, 1.5


@lesson.exercise(
    hint="`z0` and `z` hold each neuron's two inputs, so one line gives all four multipliers. The "
    "sum over j is a matrix product.",
    second_hint="With those stored as `multipliers`, `w @ (multipliers * v)` is what one unit of "
    "each input is worth. Multiply that by how far each input lies from the reference.",
    atol=0.006,
)
def layer_shares(w: Array, v: Array, z0: Array, z: Array, home: Array, reference: Array) -> Array:
    """They add up to the gap. A neuron that is on at both ends has the multiplier 1, and one that
    is off at both has 0. Where z does not move at all, DeepLIFT uses the ordinary slope."""
    multipliers = (np.maximum(z, 0) - np.maximum(z0, 0)) / (z - z0)
    layer_shares = (home - reference) * (w @ (multipliers * v))
    return layer_shares


@layer_shares.mistake
def slopes_at_the_home(w: Array, v: Array, z: Array, home: Array, reference: Array) -> Array:
    """You used each ReLU's slope at the home, so these do not add up to the gap. The first neuron
    is off for a part of the way: use its chord."""
    return (home - reference) * (w @ ((z > 0) * v))


@lesson.exercise(hint="Add the base value and all the SHAP values. That is a log price.")
def price(base_value: float, values: Array) -> float:
    """SHAP values add in logs, so in dollars they multiply: a value of 0.1 is a factor of 1.105."""
    price = np.exp(base_value + values.sum())
    return price


@price.mistake
def exp_before_the_sum(base_value: float, values: Array) -> float:
    """That is about the base value alone. The SHAP values are logs: add them before you use
    `np.exp`."""
    return np.exp(base_value) + np.exp(values).sum()


@price.mistake
def logs_taken_for_percent(base_value: float, values: Array) -> float:
    """You took logs for percentages. Add the SHAP values to the base value first, then use
    `np.exp`."""
    return np.exp(base_value) * (1 + values.sum())


def _in_column_order(answer: Any) -> Any:
    """Importances that carry their features' names may be sorted."""
    from hpi_teach.course.lesson_network import NUMBERS

    is_named = isinstance(answer, pd.Series) and set(answer.index) == set(NUMBERS)
    return answer[NUMBERS] if is_named else answer


@lesson.exercise(
    hint="Drop the signs with `np.abs`, and average over the sales, which are the rows.",
    probe=_in_column_order,
    atol=6e-4,
)
def importance(number_values: Array) -> Array:
    """The beeswarm's rows are sorted by these. The waterfront ranks low although it is worth a
    great deal, because few homes have it."""
    importance = np.abs(number_values).mean(axis=0)
    return importance


@importance.mistake
def took_the_spread(number_values: Array) -> Array:
    """That is their standard deviation. The usual measure is the mean of `np.abs`."""
    return number_values.std(axis=0)


@lesson.exercise(
    hint="Which period should be 100? Subtract its value from them all, as in lesson 8."
)
def my_index(date_values: Array) -> Array:
    """Subtracting the first period's value also removes the background from the answer."""
    my_index = 100 * np.exp(date_values - date_values[0])
    return my_index


@my_index.mistake
def background_taken_for_base_period(date_values: Array) -> Array:
    """You took the background for the base period. A SHAP value of 0 means "like the background's
    average date", which is not the start of 2010. Subtract the first period's value."""
    return 100 * np.exp(date_values)


@my_index.mistake
def added_them_up_over_time(date_values: Array) -> Array:
    """Each value is a level already, not a change since the last period. Do not add them up."""
    return 100 * np.exp(np.cumsum(date_values - date_values[0]))


@lesson.exercise(
    hint="A background is a list with a table for each input, and `array[:1]` keeps the first row "
    "as a table. You need `explainable` and `shap_rules` again.",
    second_hint="The background is `[array[:1] for array in one_home]`. Of what "
    "`shap_values(one_home)` returns, take the first array, and sum it with `axis=(1, 2)`.",
    atol=1e-4,
)
def own_values(black_box: Any, one_home: list[Array]) -> Array:
    """Only the date differs from the background, so it gets the whole gap. `100 *
    np.exp(own_values)` is this home's own index, like one of the grey lines."""
    import shap

    from hpi_teach.network.shap_support import explainable, shap_rules

    with shap_rules():
        itself = shap.DeepExplainer(explainable(black_box), [array[:1] for array in one_home])
        own_values = itself.shap_values(one_home)[0].sum(axis=(1, 2))
    return own_values


@own_values.mistake
def the_features_values() -> Array:
    """Those belong to the features, and are all 0 as the home is its own background. The period's
    array is the first."""
    return np.zeros(28)


@own_values.diagnosis
def not_summed(answer: Any) -> bool:
    """There is still a value for each dummy. Add them up, with `.sum(axis=(1, 2))`."""
    return np.shape(answer)[:2] == (28, 28)


@own_values.diagnosis
def another_background(answer: Any) -> bool:
    """Against itself, the first quarter's value is exactly 0, and yours is not. Is your
    explainer new, with that one row as its background? Do you add up each sale's dummies, along
    `axis=(1, 2)`? And hand in the values, not an index."""
    return np.size(answer) == 28 and abs(np.ravel(answer)[0]) > 1e-4


@lesson.exercise(
    hint="Fit to `listings`, and apply the same rule. Then keep the rows with the photos, and "
    "average two columns.",
    atol=0.006,
)
def drone_value(listings: pd.DataFrame, log_price: Array) -> tuple[float, float]:
    """The credit has moved to the view. The homes and their prices are as before: only the model
    has changed. With real sales, you never know that every confounder is in it."""
    slopes = LinearRegression().fit(listings, log_price).coef_
    means = (slopes * (listings - listings.mean()))[listings["drone"] == 1].mean()
    drone_value = (means["drone"], means["view"])
    return drone_value


@drone_value.mistake
def gave_the_coefficients(listings: pd.DataFrame, log_price: Array) -> Array:
    """Those are the coefficients. Multiply each by how far its column lies from its mean."""
    return LinearRegression().fit(listings, log_price).coef_[1:]


@drone_value.mistake
def averaged_all_homes() -> tuple[float, float]:
    """Over all homes, any feature's SHAP values average 0. Keep only the homes with photos."""
    return 0.0, 0.0


lesson.question(
    "negative_share",
    "A home's size has a SHAP value of −0.1. What does that tell you?",
    right=(
        "Size lowers its prediction against the background",
        "By about 10%. Against a background of cottages, the same size might add to it.",
    ),
    wrong=[
        ("Larger homes are cheaper", "It is no slope. This home is probably a small one."),
        (
            "Adding a room would lower its price by about a tenth",
            "SHAP describes a model, and not what building work does.",
        ),
        ("The model is 10% too low for this home", "SHAP never sees the real price."),
    ],
)
lesson.question(
    "other_background",
    "You explain a two-branch network with another background. What happens?",
    right=(
        "The SHAP values shift, but not the index",
        "Every period's value moves by one constant, which rebasing removes.",
    ),
    wrong=[
        ("The base period moves", "You choose the base period afterwards, when you subtract."),
        (
            "The predictions change, and the index changes with them",
            "The base value and the SHAP values change. Their sum does not.",
        ),
        ("Nothing changes at all", "SHAP values are measured from the background."),
    ],
)
lesson.question(
    "agreement",
    "A two-branch network's residual and attributional indices agree exactly. What has that shown?",
    right=(
        "That our code is consistent",
        "They read the same weights, so they must agree. It tests the code, and not the index.",
    ),
    wrong=[
        ("That the index is close to the truth", "An untrained network's would agree as well."),
        ("That no feature leaks the date", "Both would lack the part that leaked."),
        ("That all homes in Seattle rose alike", "The wiring assumes that. It cannot discover it."),
    ],
)
lesson.question(
    "when_they_part",
    "Which change can make the two indices differ?",
    right=(
        "Feeding the period and the features to one hidden layer",
        "Then the date's effect depends on the home, and it matters which homes you ask about.",
    ),
    wrong=[
        ("A deeper property branch", "However deep it is, it adds one constant to every period."),
        (
            "Giving the market branch a hidden layer of ReLU units of its own",
            "It still sees only the date, for every home.",
        ),
        ("Fewer epochs", "Both indices would get worse together."),
    ],
)
lesson.open_question(
    "moving_the_date",
    "Move the quarter, with each network. Which bars change their length?",
    "With two branches, only the date's: the property branch never sees it. In the black box the "
    "others change a little too, because the date and the features interact, and SHAP divides an "
    "interaction between them.",
    settings={"month": ["2010Q1", "2012Q1", "2016Q4"], "network": ...},
)
lesson.open_question(
    "another_home",
    "Change the home, and then the background. What happens to the curve, in each network?",
    "With two branches, another home leaves it as it was, and another background only shifts it "
    "up or down. In the black box its shape changes too. That is why its index must average over "
    "many homes, and why you should say which homes and which background you used.",
    settings={"home": [0, 2], "background": ["any sales", "sales of 2010Q1"], "network": ...},
)
lesson.open_question(
    "real_dates",
    "A colleague's network mixes the date and the home. She skips the redating: she explains each "
    "real sale, and averages the date's SHAP value over the sales of each period. What could go "
    "wrong?",
    "Different homes sold in each period, and in her network the date's value depends on the "
    "home. If the homes that gained most happen to sell late, her index rises partly because the "
    "composition changed, which is the median's fault from lesson 6 in a milder form. With two "
    "branches her shortcut is harmless, since all homes of one period get the same value.",
    settings={},
)
