"""Exercises and questions for lesson 13."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

import hpi_teach as hpi
from hpi_teach.course.checks import training
from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.checks.training import Checkup
from hpi_teach.course.lesson import Lesson
from hpi_teach.data.sales import Sales

lesson = Lesson("13_borrowing", "Smoothing")
Array = np.ndarray
Inputs = dict[str, Array]
training.give_recipe(lesson)

MOST_ERROR = 0.55  # of the hedonic index's error, which exercise 4 must get below


@lesson.given
def market() -> Any:
    return hpi.simulate_market(size=2000)


@lesson.given
def sales(market: Any) -> Sales:
    return market.sales


@lesson.given
def period(inputs: Inputs) -> Array:
    return inputs["period"]


@lesson.given
def fold(sales: Sales) -> Array:
    return np.arange(len(sales)) % 5


@lesson.given
def strengths() -> list[int]:
    return [1, 10, 100, 1000, 10000]


@lesson.given
def town_market() -> Any:
    return hpi.simulate_market(size=1000, seed=3)


@lesson.given
def town_inputs(town_market: Any, prepare: Any) -> Inputs:
    return prepare(town_market.sales)


@lesson.given
def town_target(town_market: Any) -> Array:
    return town_market.sales.log_prices - town_market.sales.log_prices.mean()


@lesson.given
def hedonic_error(town_market: Any) -> float:
    from hpi_teach.course.lesson_network import FEATURES

    return hpi.error_against(hpi.hedonic_index(town_market.sales, FEATURES), town_market.truth)


@lesson.given
def spoiled(sales: Sales, target: Array) -> Array:
    in_2013 = sales.table["sale_date"].dt.year.to_numpy() == 2013
    return target - np.log(10) * (in_2013 & (np.arange(len(sales)) % 12 == 0))


@lesson.given
def left(sales: Sales, inputs: Inputs, target: Array) -> pd.DataFrame:
    columns = np.hstack([inputs["period"], inputs["numbers"]])
    residual = target - LinearRegression().fit(columns, target).predict(columns)
    return pd.DataFrame({"area": sales.table["area"], "residual": residual})


@lesson.given
def totals(left: pd.DataFrame) -> pd.DataFrame:
    return left[::25].groupby("area", observed=False)["residual"].agg(["sum", "count", "mean"])


@lesson.given
def others(left: pd.DataFrame) -> pd.DataFrame:
    return left.drop(left.index[::25])


# The notebook passes what it found with its own network. This given stands in for that.


@lesson.given
def evidence(target: Array) -> Array:
    return target


def _on_two_paths(penalty: Any) -> Any:
    """A penalty's values for a crooked path, and for steady growth."""
    import tensorflow as tf

    paths = [[0.0, 0.3, 0.1, 0.7, 0.6], [0.0, 0.1, 0.2, 0.3, 0.4]]
    columns = [tf.constant(path)[:, None] for path in paths]
    with tf.GradientTape() as tape:
        tape.watch(columns)
        values = [penalty(column) for column in columns]
    if values[0] is ... or values[0] is None:
        return values[0]
    if not tf.is_tensor(values[0]) or tape.gradient(values[0], columns[0]) is None:
        raise NotYet("Keras cannot find a gradient through that. Use slices and `keras.ops` only.")
    return [value.numpy() for value in values]


def _steps(levels: Any) -> Any:
    return levels[1:] - levels[:-1]


@lesson.exercise(
    hint="`levels[1:] - levels[:-1]` gives the steps. Do the same again, to the steps.",
    probe=_on_two_paths,
    atol=1e-6,
)
def bend_penalty() -> Any:
    """A straight line now costs nothing, so a steady rise is not flattened at the ends. Economists
    know this penalty from the Hodrick-Prescott filter."""
    import keras

    def bend_penalty(levels: keras.Variable) -> float:
        steps = levels[1:] - levels[:-1]
        return keras.ops.sum((steps[1:] - steps[:-1]) ** 2)

    return bend_penalty


@bend_penalty.mistake
def absolute_bends() -> Any:
    """That charges for the size of each bend, which is a penalty too. We asked for its square."""
    return lambda levels: sum(abs(_steps(_steps(levels))))


@bend_penalty.mistake
def steps_again() -> Any:
    """That charges for the steps, so steady growth still pays. Take the steps' own steps."""
    return lambda levels: sum(_steps(levels) ** 2)


@bend_penalty.mistake
def two_months_apart() -> Any:
    """Those are steps over two months. A bend is one step less the step before it."""
    return lambda levels: sum((levels[2:] - levels[:-2]) ** 2)


@lesson.exercise(
    hint="It is a weighted mean of three numbers. April's own counts 10 times, and each neighbour "
    "20 times."
)
def april() -> float:
    """April's sales said 0.20, but they hold only a fifth of the votes."""
    april = (10 * 0.20 + 20 * 0.08 + 20 * 0.12) / (10 + 2 * 20)
    return april


@april.mistake
def divided_by_three() -> float:
    """A weighted mean divides by the sum of its weights, not by their number."""
    return (10 * 0.20 + 20 * 0.08 + 20 * 0.12) / 3


@april.mistake
def own_sales_count_once() -> float:
    """April's mean stands for 10 sales, so it counts 10 times."""
    return (0.20 + 20 * 0.08 + 20 * 0.12) / 41


@april.mistake
def plain_mean() -> float:
    """That gives the three months an equal say. Weight them by 10, 20 and 20."""
    return (0.20 + 0.08 + 0.12) / 3


@april.mistake
def one_neighbour_in_the_divisor() -> float:
    """There are two neighbours, so the weights add up to 10 + 20 + 20."""
    return (10 * 0.20 + 20 * 0.08 + 20 * 0.12) / 30


@lesson.exercise(
    hint="Two loops: over the strengths, and inside it over the five folds. The cell above is the "
    "inner step, with 0 in place of the fold's number.",
    second_hint="For one strength, start with `residuals = np.zeros(len(evidence))`. For each "
    "fold, "
    "fill in `residuals[fold == number]`. Then take one root mean square.",
    rtol=4e-4,
)
def held_out_errors(
    evidence: Array, period: Array, fold: Array, strengths: list[int], smooth: Any
) -> list[float]:
    """They fall and then rise again, with the lowest at 100."""
    held_out_errors = []
    for strength in strengths:
        residuals = np.zeros(len(evidence))
        for number in range(5):
            levels = smooth(evidence, period, np.where(fold == number, 0, 1), strength)
            residuals[fold == number] = (evidence - period @ levels)[fold == number]
        held_out_errors.append(np.sqrt(np.mean(residuals**2)))
    return held_out_errors


@held_out_errors.mistake
def nothing_held_out(
    evidence: Array, period: Array, strengths: list[int], smooth: Any
) -> list[float]:
    """Those levels have seen every sale, so the weakest penalty wins. Give the fold that you are
    scoring a weight of 0."""
    paths = [smooth(evidence, period, np.ones(len(evidence)), k) for k in strengths]
    return [np.std(evidence - period @ levels) for levels in paths]


@held_out_errors.mistake
def one_fold_only(
    evidence: Array, period: Array, fold: Array, strengths: list[int], smooth: Any
) -> list[float]:
    """That is fold 0 alone, and 400 sales leave much to luck. Let every fold have its turn."""
    paths = [smooth(evidence, period, np.sign(fold), k) for k in strengths]
    return [np.sqrt(np.mean((evidence - period @ levels)[fold == 0] ** 2)) for levels in paths]


def _examine_town(
    model: Any, town_inputs: Inputs, town_market: Any, inputs: Inputs, market: Any
) -> Checkup:
    checkup = training.examine(model, town_inputs, *town_market)
    training.require_trained_on(model, checkup, inputs, market, "Train it on `town_inputs`.")
    return checkup


def _scores(checkup: Checkup, hedonic_error: float) -> str:
    return f"Your index's error is {checkup.gap:.1f}%, and the hedonic one's {hedonic_error:.1f}%."


def too_rough(checkup: Checkup, hedonic_error: float) -> str | bool:
    """It still zigzags more than the true market does. Give `build` a penalty, or a stronger one.
    The count is now this town's."""
    ours, true = (np.diff(index.log_path).std() for index in (checkup.index, checkup.baseline))
    found = checkup.gap > MOST_ERROR * hedonic_error and ours > true and checkup.prices_well
    return found and _scores(checkup, hedonic_error)


def too_stiff(checkup: Checkup, hedonic_error: float) -> str | bool:
    """It is calmer than the true market, and flattens its swings. Weaken the penalty, and see that
    it is divided by the number of sales. Too little training flattens an index too."""
    found = checkup.gap > MOST_ERROR * hedonic_error and checkup.prices_well
    return found and _scores(checkup, hedonic_error)


def undertrained(checkup: Checkup) -> str | bool:
    """It does not yet fit the prices. Train it with `train`, on `town_target`. If you did, the
    penalty is so strong that the market cannot move."""
    return not checkup.prices_well and checkup.ends


@lesson.exercise(
    hint="Give `build` a `StepPenalty`, and train on this town's inputs and target. The strength "
    "that won above is a good first guess.",
    second_hint="`build(town_inputs, penalty=StepPenalty(100, len(town_target)))`",
    probe=_examine_town,
    compare=False,
    diagnoses=[
        training.rate_too_high,
        training.uncentred,
        training.rescaled,
        undertrained,
        too_rough,
        too_stiff,
    ],
    remark=_scores,
)
def town_network(
    town_inputs: Inputs, town_target: Array, build: Any, train: Any, StepPenalty: Any
) -> Any:
    """That is from a dozen sales a month. The best strength depends mostly on how noisy a price
    is and how fast the market moves, so it carries over from a similar town."""
    town_network = build(town_inputs, penalty=StepPenalty(100, len(town_target)))
    train(town_network, town_inputs, town_target)
    return town_network


def _examine_clean(model: Any, inputs: Inputs, market: Any) -> Checkup:
    return training.examine(model, inputs, *market)


def _dent(checkup: Checkup) -> float:
    """How far 2013 lies below the truth, compared with the other years, in log price."""
    gaps = np.log(checkup.index.values / checkup.baseline.values)
    in_2013 = gaps.index.year == 2013
    return gaps[~in_2013].mean() - gaps[in_2013].mean()


def still_dented(checkup: Checkup) -> str | bool:
    """The bad prices still pull too hard. Use the Huber loss, with a limit near an ordinary
    residual: Keras's default of 1 is five times that."""
    found = _dent(checkup) > 0.045 and not checkup.climb
    return found and f"In 2013 your index is {100 * _dent(checkup):.0f}% too low."


def unsmoothed(checkup: Checkup) -> str | bool:
    """The dent is gone, but the zigzag is back. Keep the penalty too."""
    return np.diff(checkup.index.log_path).std() > 0.035


@lesson.exercise(
    hint="Build it as `dented` was built, and pass `train` a `keras.losses.Huber`. How large is an "
    "ordinary residual here?",
    second_hint="`train(robust, inputs, spoiled, loss=keras.losses.Huber(delta=0.2))`",
    probe=_examine_clean,
    compare=False,
    diagnoses=[
        training.rate_too_high,
        training.uncentred,
        still_dented,
        unsmoothed,
        training.undertrained,
    ],
    remark=lambda checkup: f"Your index's error is {checkup.gap:.1f}%.",
)
def robust(inputs: Inputs, spoiled: Array, build: Any, train: Any, StepPenalty: Any) -> Any:
    """Nobody had to find the bad records. With clean prices the Huber loss costs next to nothing,
    so it makes a good default."""
    import keras

    robust = build(inputs, penalty=StepPenalty(50, len(spoiled)))
    train(robust, inputs, spoiled, loss=keras.losses.Huber(delta=0.2))
    return robust


@lesson.exercise(
    hint='The effects are `totals["sum"] / (totals["count"] + strength)`. Score them as the cell '
    "above scored the means.",
    rtol=4e-4,
    atol=6e-5,
)
def shrunk_errors(totals: pd.DataFrame, others: pd.DataFrame) -> list[float]:
    """Some shrinkage beats both the areas' own means and ignoring the areas, which is what a
    strength of 1,000 does."""
    shrunk_errors = []
    for strength in [2, 10, 1000]:
        effects = totals["sum"] / (totals["count"] + strength)
        gaps = others["residual"] - effects[others["area"]].to_numpy()
        shrunk_errors.append(np.sqrt(np.mean(gaps**2)))
    return shrunk_errors


@shrunk_errors.mistake
def divided_the_mean(totals: pd.DataFrame, others: pd.DataFrame) -> list[float]:
    """You divided the *mean* by the count plus the strength. Start from the sum."""
    return shrunk_errors.solution(totals.assign(sum=totals["mean"].fillna(0)), others)


@shrunk_errors.mistake
def scored_on_the_few(totals: pd.DataFrame, left: pd.DataFrame) -> list[float]:
    """Those are the sales that gave the effects, so the weakest penalty wins. Score on `others`."""
    return shrunk_errors.solution(totals, left[::25])


@lesson.exercise(
    hint="The column from `start` to `end` is `(ages - start) / (end - start)`, clipped to lie "
    "between "
    "0 and 1. Make one for each pair of neighbouring knots.",
    second_hint="The pairs are (0, 10), (10, 30) and (30, 80). `np.column_stack` sets a list of "
    "columns side by side.",
    atol=0.005,
)
def age_ramps() -> Array:
    """Past the last knot every column is flat, so an age that was typed wrongly does little harm. A
    column of squares would run away there."""
    years, knots = np.array([4, 10, 25, 45, 130]), np.array([0, 10, 30, 80])
    age_ramps = np.clip((years[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
    return age_ramps


def _past_each_knot() -> Array:
    return np.subtract.outer([4, 10, 25, 45, 130], [0, 10, 30])


@age_ramps.mistake
def hinges() -> Array:
    """Those hinges make a linear spline too. Ours are divided by their width, and stop at 1."""
    return np.maximum(0, _past_each_knot())


@age_ramps.mistake
def all_from_zero() -> Array:
    """Every column starts at age 0. Each should stay at 0 until its own first knot."""
    return np.clip(np.divide.outer([4, 10, 25, 45, 130], [10, 30, 80]), 0, 1)


@age_ramps.mistake
def over_the_end() -> Array:
    """A column should reach 1 at its second knot. Divide by its width, `end - start`."""
    return np.clip(_past_each_knot() / [10, 30, 80], 0, 1)


lesson.question(
    "empty_month",
    "One month has no sales at all. What level does the penalised network give it?",
    right=(
        "Halfway between its neighbours",
        "Only the penalty touches that weight, and two equal steps cost the least.",
    ),
    wrong=[
        ("Zero, where it started", "That is so with no penalty, and it makes a spike."),
        ("The same as the month before it", "The month after pulls just as hard."),
        ("The mean of all the months", "The penalty joins it to its neighbours only."),
    ],
)
lesson.question(
    "why_held_out",
    "Why not choose the strength that gives the smallest training error?",
    right=(
        "That is always no penalty at all",
        "Free levels fit their own sales best, luck included.",
    ),
    wrong=[
        ("That is always the strongest penalty", "A flat line has the largest training error."),
        ("It would let the date into the property branch", "The inputs are the same as before."),
        ("It would take too long", "It is quick. It only gives the wrong answer."),
    ],
)
lesson.question(
    "newest_month",
    "Prices have just begun to fall. What does a smoothed index show for the newest month?",
    right=(
        "Too small a fall",
        "That month leans on earlier, higher ones. Later sales will revise it downward.",
    ),
    wrong=[
        ("Too large a fall", "The penalty resists every step."),
        ("The true fall, without the noise", "It cannot yet tell this fall from noise."),
        ("No value", "Every month gets a level, even with one neighbour."),
    ],
)
lesson.question(
    "who_shrinks_most",
    "Under a ridge penalty, which area's effect loses the largest part of its own mean?",
    right=("The one with the fewest sales", "It keeps n / (n + k) of its mean."),
    wrong=[
        ("The one with the largest mean", "The part that is kept does not depend on the mean."),
        ("None: they all lose the same part", "That holds only if all have equally many sales."),
    ],
)
lesson.open_question(
    "best_strength",
    "Which strength comes closest to the truth? Did the held-out sales find it?",
    "About 100 to 300, which is where the held-out error was lowest too. The valley is broad: "
    "being out by a factor of three costs little, so steps of ten are fine enough for a search.",
    settings={"strength": ...},
)
lesson.open_question(
    "fewer_sales",
    "Keep a quarter of the sales. Does the best strength change much?",
    "Not much, though every error grows. The strength is counted in sales, so a month with fewer "
    "of its own leans harder on its neighbours without being told to.",
    settings={"strength": ..., "every": 4},
)
lesson.open_question(
    "a_crash",
    "Add the crash. When does the smoothed line begin to fall? Can any strength get it right?",
    "Months too early, and it goes on falling for months after, because many small steps cost less "
    "than one large one. A weaker penalty sharpens the fall, and lets the noise back in "
    "everywhere else. No one strength suits both.",
    settings={"strength": [3, 100, 1000], "crash": True},
)
