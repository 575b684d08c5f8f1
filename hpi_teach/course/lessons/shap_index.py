"""Exercises and questions for lesson 10."""

from typing import Any

import numpy as np

import hpi_teach as hpi
from hpi_teach.course.checks import training
from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.lesson import Lesson
from hpi_teach.data.sales import Sales

lesson = Lesson("10_shap_index", "SHAP and the attributional index")
Array = np.ndarray
training.give_recipe(lesson)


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
def sales() -> Sales:
    return hpi.datasets.seattle_sales("month")


@lesson.given
def background(inputs: dict[str, Array], sales: Sales) -> list[Array]:
    rows = np.random.default_rng(0).choice(len(sales), 100, replace=False)
    return [array[rows] for array in inputs.values()]


@lesson.given
def sale(inputs: dict[str, Array]) -> list[Array]:
    return [array[[113]] for array in inputs.values()]


# The notebook passes its own network, and what it found with it. These givens stand in for them.


@lesson.given
def base_value() -> float:
    return 13.1


@lesson.given
def shares() -> Array:
    return np.array([0.3, 0.2, -0.05, 0.1, 0.01, 0.0, 0.08, -0.02])


@lesson.given
def date_shares() -> Array:
    return np.linspace(-0.2, 0.3, 84)


@lesson.given
def redated() -> list[Array]:
    return [np.eye(84), np.ones((84, 7))]


@lesson.given
def network() -> Any:
    import keras

    period, home = keras.Input((84,)), keras.Input((7,))
    branches = [keras.layers.Dense(1)(period), keras.layers.Dense(1)(home)]
    return keras.Model([period, home], keras.layers.Add()(branches))


@lesson.exercise(hint="For each input: its coefficient, times how far it lies from the reference.")
def linear_shares() -> Array:
    """They add up to 0.13, which is the gap between the two predictions."""
    linear_shares = np.array([0.1, -0.002, 0.05]) * (np.array([9, 60, 3]) - np.array([7, 50, 4]))
    return linear_shares


@linear_shares.mistake
def no_reference() -> Array:
    """Those compare the sale with a home of grade 0. Subtract the reference's values first."""
    return np.array([0.9, -0.12, 0.15])


@linear_shares.mistake
def backwards() -> Array:
    """The signs are reversed. Take the reference from the sale, not the sale from the reference."""
    return -linear_shares.solution()


@linear_shares.mistake
def only_the_total() -> float:
    """That is the whole gap. Give its three parts."""
    return linear_shares.solution().sum()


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
    """That is what the date adds when it goes last. Average it with the other order."""
    return 1.0


@shapley_date.mistake
def equal_halves() -> float:
    """That is half of the whole change. But size does something alone, and the date does not."""
    return 0.75


@lesson.exercise(
    hint="The sum now goes from −2 to 6, and the ReLU from 0 to 6. Find the multiplier, then "
    "multiply along each path: the input's change, its weight, the multiplier, and 0.5."
)
def deeplift_shares() -> Array:
    """They add up to `tiny(2, 1)`. The date is as before, yet its share has grown from 0.6."""
    multiplier = (6 - 0) / (6 - -2)
    deeplift_shares = np.array([2, 1]) * np.array([3, 2]) * multiplier * 0.5
    return deeplift_shares


@deeplift_shares.mistake
def the_slope() -> tuple[float, float]:
    """You used the ReLU's slope, 1, so your shares add up to 4 while the output rose by 3. Use the
    change in its output divided by the change in its input."""
    return 3, 1


@deeplift_shares.mistake
def the_old_multiplier() -> tuple[float, float]:
    """3/5 belonged to the other home. Each home and reference have a multiplier of their own."""
    return 1.8, 0.6


@deeplift_shares.mistake
def stopped_at_the_relu() -> tuple[float, float]:
    """Those are the shares of the ReLU's change. The output's weight of 0.5 comes after it."""
    return 4.5, 1.5


@deeplift_shares.mistake
def shapley_values() -> tuple[float, float]:
    """Those are the exact Shapley values. DeepLIFT only comes near them: use its multiplier."""
    return 2.5, 0.5


@deeplift_shares.mistake
def date_before_size() -> Array:
    """The right shares, in the other order. Give size first."""
    return deeplift_shares.solution()[::-1]


@deeplift_shares.mistake
def per_unit() -> tuple[float, float]:
    """That is what one unit of each input is worth. Size moved by two units."""
    return 1.125, 0.75


@lesson.exercise(
    hint="`z0` and `z` hold each neuron's two inputs, so one line gives all four multipliers. The "
    "sum over j is a matrix product.",
    second_hint="`w @ (multipliers * v)` is what one unit of each input is worth. Multiply that by "
    "how far each input lies from the reference.",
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


@layer_shares.mistake
def only_the_multipliers(z0: Array, z: Array) -> Array:
    """Those are the right multipliers. Now carry them back to the three inputs."""
    return (np.maximum(z, 0) - np.maximum(z0, 0)) / (z - z0)


@layer_shares.mistake
def from_zero(w: Array, v: Array, z0: Array, z: Array, home: Array) -> Array:
    """The third input of the reference is not 0. Multiply by `home - reference`."""
    return home * (w @ (only_the_multipliers(z0, z) * v))


@layer_shares.mistake
def for_one_unit(w: Array, v: Array, z0: Array, z: Array) -> Array:
    """That is what one unit of each input is worth. Multiply by how far each one moved."""
    return w @ (only_the_multipliers(z0, z) * v)


@lesson.exercise(hint="Add the base value and all the shares. That is a log price.")
def price(base_value: float, shares: Array) -> float:
    """Shares add in logs, so in dollars they multiply: a share of 0.1 is a factor of 1.105."""
    price = np.exp(base_value + shares.sum())
    return price


@price.mistake
def no_exp(base_value: float, shares: Array) -> float:
    """That is the log price, the f(x) of the picture. Take `np.exp` of it."""
    return base_value + shares.sum()


@price.mistake
def no_base_value(shares: Array) -> float:
    """That is the ratio to the background. The shares start from `base_value`, not from zero."""
    return np.exp(shares.sum())


@price.mistake
def exp_before_the_sum(base_value: float, shares: Array) -> float:
    """That is about the base value alone. The shares are logs: add them before you use `np.exp`."""
    return np.exp(base_value) + np.exp(shares).sum()


@price.mistake
def shares_taken_for_percent(base_value: float, shares: Array) -> float:
    """You took logs for percentages. Add the shares to the base value first, then use `np.exp`."""
    return np.exp(base_value) * (1 + shares.sum())


@lesson.exercise(
    hint="Which month should be 100? Subtract its share from them all, as in lesson 8."
)
def my_index(date_shares: Array) -> Array:
    """Subtracting the first month's share also removes the background from the answer."""
    my_index = 100 * np.exp(date_shares - date_shares[0])
    return my_index


@my_index.mistake
def background_taken_for_base_period(date_shares: Array) -> Array:
    """You took the background for the base period. A share of 0 means "like the background's
    average date", which is not January 2010. Subtract the first month's share."""
    return 100 * np.exp(date_shares)


@my_index.mistake
def still_logs(date_shares: Array) -> Array:
    """These are still logs. Take `np.exp` of the differences, and multiply by 100."""
    return 100 + 100 * (date_shares - date_shares[0])


@my_index.mistake
def log_changes(date_shares: Array) -> Array:
    """These are the changes in log price. Take `np.exp` of them, and multiply by 100."""
    return date_shares - date_shares[0]


@my_index.mistake
def ratio_of_shares(date_shares: Array) -> Array:
    """You divided logs. A ratio of prices is `np.exp` of a difference of logs."""
    return 100 * date_shares / date_shares[0]


@my_index.mistake
def base_of_one(date_shares: Array) -> Array:
    """Nearly: this starts at 1. Multiply by 100."""
    return np.exp(date_shares - date_shares[0])


@lesson.exercise(
    hint="Make a new explainer. A background is a list with a table for each input, and "
    "`array[-1:]` keeps the last row as a table.",
    second_hint="The background is `[array[-1:] for array in redated]`. Of what `shap_values` "
    "returns, take the first array, and sum it with `axis=(1, 2)`.",
    atol=1e-4,
)
def late_shares(network: Any, redated: list[Array]) -> Array:
    """The last is now 0. Subtract `date_shares` from these, and you get one number 84 times."""
    import shap

    from hpi_teach.network.shap_support import explainable, shap_rules

    with shap_rules():
        late = shap.DeepExplainer(explainable(network), [array[-1:] for array in redated])
        late_shares = late.shap_values(redated)[0].sum(axis=(1, 2))
    return late_shares


@late_shares.mistake
def the_old_background(date_shares: Array) -> Array:
    """Those are the old shares. The background is fixed when an explainer is made: make another."""
    return date_shares


@late_shares.mistake
def the_first_month(date_shares: Array) -> Array:
    """Your background is the first row, January 2010. Take the last."""
    return date_shares - date_shares[0]


@late_shares.mistake
def the_home_shares() -> Array:
    """Those are the features' shares, all 0 as the home is its own background. The period's array
    is the first."""
    return np.zeros(84)


def _examine_and_explain(
    answer: Any, inputs: Any, sales: Sales, baseline: Any, sale: Any, background: Any
) -> training.Checkup:
    """A healthy network must come with the share that DeepExplainer gives its area."""
    from hpi_teach.network.attribution import attribute

    if not (isinstance(answer, tuple | list) and len(answer) == 2 and np.size(answer[1]) == 1):
        raise NotYet("Hand in a pair: your network, and one number, the area's share.")
    model, share = answer
    checkup = training.examine(model, inputs, sales, baseline)
    if training.first_fault(checkup) is None:
        rows, references = (dict(zip(inputs, part, strict=True)) for part in (sale, background))
        if not abs(share - attribute(model, rows, references)[0]["area"].sum()) < 6e-4:
            raise NotYet(
                "The network is healthy, but that is not its area's share, to three decimals. Make "
                "a new explainer for it, and sum the last of the arrays that `shap_values` returns."
            )
    return checkup


@lesson.exercise(
    hint="`build`, `train`, and then a new `DeepExplainer`, since an explainer belongs to one "
    "network. The area is the third input.",
    second_hint="Inside `with shap_rules():`, call `shap.DeepExplainer(explainable(mine), "
    "background).shap_values(sale)`, take `[2]`, and `.sum()` it.",
    probe=_examine_and_explain,
    **training.BY_BEHAVIOUR,
)
def explained(
    inputs: Any, target: Array, sale: Any, background: Any, build: Any, train: Any
) -> tuple[Any, float]:
    """The index is the same as ours, but the area's share need not be. Area, latitude and
    longitude say much the same, and each network divides the credit in its own way."""
    import shap

    from hpi_teach.network.shap_support import explainable, shap_rules

    mine = build(inputs, width=16, embedding=4, seed=1)
    train(mine, inputs, target)
    with shap_rules():
        its_shares = shap.DeepExplainer(explainable(mine), background).shap_values(sale)
    explained = (mine, its_shares[2].sum())
    return explained


@explained.mistake
def undertrained(inputs: Any, build: Any) -> tuple[Any, float]:
    return build(inputs), 0.0


lesson.question(
    "negative_share",
    "A home's size has a SHAP value of −0.1. What does that tell you?",
    right=(
        "Size lowers its prediction against the background",
        "By about 10%. Against a background of cottages, the same size might add to it.",
    ),
    wrong=[
        ("Larger homes are cheaper", "A share is no slope. This home is probably a small one."),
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
        "The shares shift, but not the index",
        "Every month's share moves by one constant, which rebasing removes.",
    ),
    wrong=[
        ("The base period moves", "You choose the base period afterwards, when you subtract."),
        (
            "The predictions change, and the index changes with them",
            "The base value and the shares change. Their sum does not.",
        ),
        ("Nothing changes at all", "The shares are measured from the background, so they move."),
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
        ("That no feature leaks the date", "Both would miss the part that leaked."),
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
        ("A deeper property branch", "However deep it is, it adds one constant to every month."),
        (
            "Giving the market branch a hidden layer of ReLU units of its own",
            "It still sees only the date, for every home.",
        ),
        ("Fewer epochs", "Both indices would get worse together."),
    ],
)
lesson.open_question(
    "which_bars",
    "Move the month. Which bars change?",
    "Only the date's changes its length. The others slide along with it, since each starts where "
    "the last one ends. The property branch never sees the month, so its shares cannot depend on "
    "it.",
)
lesson.open_question(
    "shift_or_shape",
    "Change the home, and then the background. Does the curve shift, or change its shape?",
    "Another home leaves it exactly as it was. Another background shifts it up or down, because "
    "its mean level is subtracted from every month. The shape never changes, so neither does the "
    "index. The features' bars do change: against the dearest tenth, most of a cheap home's turn "
    "more negative.",
)
lesson.open_question(
    "real_dates",
    "A colleague has a network in which the date and the home interact. She skips the redating: "
    "she explains each real sale, and averages the date's share over the sales of each month. What "
    "could go wrong?",
    "Different homes sold in each month, and in her network the date's share depends on the "
    "home. If the homes that gained most happen to sell late, her index rises partly because the "
    "mix changed, which is the median's fault from lesson 6 in a milder form. Explaining the same "
    "homes in every month holds the mix fixed. With two branches her shortcut is harmless, since "
    "all homes of one month get the same share.",
)
