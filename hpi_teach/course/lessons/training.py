"""Exercises and questions for lesson 9."""

from typing import Any

import numpy as np
import pandas as pd

import hpi_teach as hpi
from hpi_teach.course.checks import training
from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.checks.keras_models import layers_of
from hpi_teach.course.checks.training import Checkup
from hpi_teach.course.lesson import Lesson
from hpi_teach.data.sales import Sales

lesson = Lesson("09_training", "Training it well")
Array = np.ndarray
Inputs = dict[str, Array]
training.give_recipe(lesson)


def vendor_scores(sales: Sales) -> pd.DataFrame:
    """Three standardised columns for exercise 4. Two describe the home, and one the market."""
    table, random = sales.table, np.random.default_rng(0)
    mood = pd.Series(sales.log_prices).groupby(sales.period_codes).transform("mean").to_numpy()
    scores = pd.DataFrame(
        {
            "comfort": np.log(table["tot_sf"] / (table["beds"] + 1)).to_numpy(),
            "appeal": mood + random.normal(0, 0.02, len(sales)),
            "reach": -np.hypot(table["latitude"] - 47.61, table["longitude"] + 122.33).to_numpy(),
        }
    )
    return (scores - scores.mean()) / scores.std()


@lesson.given
def sales() -> Sales:
    seattle = hpi.datasets.seattle_sales("quarter")
    return seattle.subset(np.arange(len(seattle)) % 8 == 0)


@lesson.given
def held_out(sales: Sales) -> Array:
    return np.arange(len(sales)) % 3 == 0


@lesson.given
def few(sales: Sales) -> Array:
    return np.arange(len(sales)) % 9 == 1


@lesson.given
def seen(inputs: Inputs, held_out: Array, take: Any) -> Inputs:
    return take(inputs, ~held_out)


@lesson.given
def seen_target(target: Array, held_out: Array) -> Array:
    return target[~held_out]


@lesson.given
def scores(sales: Sales) -> pd.DataFrame:
    return vendor_scores(sales)


# The notebook passes the networks that it trained. These stand in for them.


@lesson.given
def network(inputs: Inputs, build: Any) -> Any:
    return build(inputs)


@lesson.given
def slow(network: Any) -> Any:
    return network


def _examine(model: Any, inputs: Inputs, sales: Sales, held_out: Array) -> Checkup:
    """Set a network beside the hedonic index of the sales that trained it."""
    from hpi_teach.course.lesson_network import FEATURES

    baseline = hpi.hedonic_index(sales.subset(~held_out), FEATURES)
    return training.examine(model, inputs, sales, baseline, held_out)


def _residuals(model: Any, inputs: Inputs, target: Array) -> Array:
    return target - model(inputs).numpy().ravel()


@lesson.exercise(
    hint='Three lines: `build`, then `compile` with an optimiser and the loss `"mse"`, then `fit` '
    "with the inputs, the target, a `batch_size` and some `epochs`. Hand in the model.",
    second_hint="Aim for a few hundred steps, such as 10 epochs in batches of 100. Give "
    "`keras.optimizers.Adam` a rate near 0.01, or better a `CosineDecay(0.015, steps)`.",
    probe=_examine,
    **training.BY_BEHAVIOUR,
)
def fitted(inputs: Inputs, seen: Inputs, seen_target: Array, build: Any) -> Any:
    """What counts is the number of steps times their size. A rate that falls to 0 makes the index
    steadier."""
    import keras

    fitted = build(inputs)
    schedule = keras.optimizers.schedules.CosineDecay(0.015, 10 * 37)  # 37 batches in an epoch
    fitted.compile(keras.optimizers.Adam(schedule), loss="mse")
    fitted.fit(seen, seen_target, batch_size=100, epochs=10, verbose=0)
    return fitted


@fitted.mistake
def undertrained(network: Any) -> Any:
    return network


@lesson.exercise(
    hint="Call `network` on the held-out inputs, and flatten the result with `.numpy().ravel()`. "
    "Subtract it from their target, then square, average and take the root.",
    atol=6e-4,
)
def held_out_error(network: Any, inputs: Inputs, target: Array, held_out: Array) -> float:
    """Keras reports the mean squared error, as `val_loss`. The picture shows its root."""
    residuals = target - network(inputs).numpy().ravel()
    held_out_error = np.sqrt(np.mean(residuals[held_out] ** 2))
    return held_out_error


@held_out_error.mistake
def on_the_training_sales(network: Any, seen: Inputs, seen_target: Array) -> float:
    """That is the error on the training sales. `held_out` is True for the rows that you want."""
    return np.sqrt(np.mean(_residuals(network, seen, seen_target) ** 2))


@held_out_error.mistake
def on_all_sales(network: Any, inputs: Inputs, target: Array) -> float:
    """That includes the training sales, which the network has studied. Keep `held_out` only."""
    return np.sqrt(np.mean(_residuals(network, inputs, target) ** 2))


@held_out_error.mistake
def not_flattened(network: Any, inputs: Inputs, target: Array, held_out: Array) -> float:
    """The network gives a column, and the target is flat, so NumPy compared every sale with every
    prediction. Flatten the predictions with `.ravel()` first."""
    return np.sqrt(np.mean((target[held_out] - network(inputs).numpy()[held_out]) ** 2))


@lesson.exercise(
    hint="Work out a residual for each row of `seen`, put them in a Series, and group it by "
    "quarter.",
    second_hint="`pd.Series(residuals).groupby(quarters).mean()`, where `residuals` is "
    "`seen_target - slow(seen).numpy().ravel()`.",
    atol=1e-3,
)
def quarter_misses(
    slow: Any, seen: Inputs, seen_target: Array, sales: Sales, held_out: Array
) -> pd.Series:
    """They climb from below zero to above it: the rise that the network failed to learn."""
    residuals = seen_target - slow(seen).numpy().ravel()
    quarter_misses = pd.Series(residuals).groupby(sales.period_codes[~held_out]).mean()
    return quarter_misses


def _by_quarter(values: Array, inputs: Inputs) -> Array:
    return values @ inputs["period"] / inputs["period"].sum(axis=0)


@quarter_misses.mistake
def without_signs(slow: Any, seen: Inputs, seen_target: Array) -> Array:
    """Keep the signs. We want to know whether a quarter is priced too high or too low."""
    return _by_quarter(np.abs(_residuals(slow, seen, seen_target)), seen)


@quarter_misses.mistake
def with_the_held_out(slow: Any, inputs: Inputs, target: Array) -> Array:
    """That includes the held-out sales. The question is whether it fits those that it was shown."""
    return _by_quarter(_residuals(slow, inputs, target), inputs)


def _examine_hers(answer: Any, sales: Sales, held_out: Array) -> Checkup:
    if not (isinstance(answer, tuple | list) and len(answer) == 2 and isinstance(answer[1], dict)):
        raise NotYet("Hand in a pair: the network, and the dict of its inputs for all the sales.")
    model, inputs = answer
    if any(len(array) != len(sales) for array in inputs.values()):
        raise NotYet("Hand in the inputs of all the sales, with the held-out ones.")
    if np.shape(inputs["numbers"])[1] < 11:
        raise NotYet("You have thrown out a harmless score. Which one differs between quarters?")
    return _examine(model, inputs, sales, held_out)


@lesson.exercise(
    hint="There are three faults, and the check names one at a time. Look at her target, her "
    "steps and her columns.",
    second_hint="`scores.groupby(sales.period_codes).mean().plot()` shows which score follows the "
    "market. Leave it out with `scores.drop(columns=...)`.",
    probe=_examine_hers,
    **training.BY_BEHAVIOUR,
)
def repaired(
    inputs: Inputs,
    scores: pd.DataFrame,
    seen_target: Array,
    held_out: Array,
    build: Any,
    train: Any,
    take: Any,
) -> tuple[Any, Inputs]:
    """`appeal` was little more than the quarter's mean price. A leak need not look like a date."""
    harmless = scores.drop(columns="appeal")
    her_inputs = inputs | {"numbers": np.column_stack([inputs["numbers"], harmless])}
    her_network = build(her_inputs)
    train(her_network, take(her_inputs, ~held_out), seen_target)
    repaired = (her_network, her_inputs)
    return repaired


@repaired.mistake
def leaking_time(
    inputs: Inputs, scores: pd.DataFrame, target: Array, build: Any, train: Any
) -> tuple[Any, Inputs]:
    hers = inputs | {"numbers": np.column_stack([inputs["numbers"], scores])}
    return train(build(hers), hers, target).model, hers


def _examine_wide(model: Any, inputs: Inputs, sales: Sales, few: Array) -> Checkup:
    checkup = _examine(model, inputs, sales, ~few)
    if max(getattr(layer, "units", 0) for layer in layers_of(model)) < 128:
        raise NotYet("A narrower network is one cure. Find another: keep `width=128`.")
    return checkup


def saw_the_others(checkup: Checkup) -> str | bool:
    """Some 600 sales cannot teach it that much, so it has seen the others too. Build it afresh,
    and train it on `take(inputs, few)` and `target[few]` alone."""
    ours, theirs = checkup.errors["held out"]
    return ours < 0.93 * theirs and training.summary(checkup)


def held_back(checkup: Checkup) -> str | bool:
    """It has not memorised, but neither has it learned enough. Ease off: try less dropout, or a
    few more epochs."""
    ours, theirs = checkup.errors["held out"]
    return ours > 1.1 * theirs and training.summary(checkup)


@lesson.exercise(
    hint="Look at where the held-out curve is lowest. Or make memorising harder.",
    second_hint="Try `build(inputs, width=128, dropout=0.1)`, and 8 epochs at a rate of 0.008.",
    probe=_examine_wide,
    # Not `off_baseline`: with 20 sales in a quarter the baseline is too noisy.
    **training.BY_BEHAVIOUR | {"diagnoses": [saw_the_others, *training.DIAGNOSES[:-1], held_back]},
)
def tamed(inputs: Inputs, target: Array, few: Array, build: Any, train: Any, take: Any) -> Any:
    """With so few sales, a well-trained network can do little better than the regression."""
    tamed = build(inputs, width=128, dropout=0.1)
    train(tamed, take(inputs, few), target[few], epochs=8, rate=0.008)
    return tamed


@tamed.mistake
def overfitted(inputs: Inputs, target: Array, few: Array, build: Any, train: Any, take: Any) -> Any:
    large = build(inputs, width=128, embedding=8)
    return train(large, take(inputs, few), target[few], epochs=30).model


def _four_faults(answer: Any) -> list[int]:
    if not isinstance(answer, list | tuple) or [n in range(1, 6) for n in answer] != [True] * 4:
        raise NotYet("Hand in a list of four numbers from 1 to 5, for A, B, C and D.")
    return list(answer)


@lesson.exercise(
    hint="Ask of each: does it fit its training sales? If so, does it fit the others? If not, how "
    "did the training begin?",
    probe=_four_faults,
)
def faults() -> list[int]:
    """Each fault has one symptom that the others lack. Look for that before you change anything."""
    faults = [3, 5, 4, 2]
    return faults


@faults.diagnosis
def misread_a(found: list[int]) -> bool:
    """Look again at A. Every quarter fits, so the rise is somewhere in the network. Where?"""
    return found[0] != 3


@faults.diagnosis
def misread_b(found: list[int]) -> bool:
    """Look again at B. It does far better on the sales that it has seen than on the others."""
    return found[1] != 5


@faults.diagnosis
def misread_c(found: list[int]) -> bool:
    """Look again at C. A new network errs by about 0.5 on a centred target, so training made it
    worse."""
    return found[2] != 4


@faults.diagnosis
def misread_d(found: list[int]) -> bool:
    """Look again at D. The rise that its index lacks is still in the residuals."""
    return found[3] != 2


lesson.question(
    "flat_but_fits",
    "An index is far flatter than the baseline, yet the mean residual is near zero in every "
    "quarter. What do you try?",
    right=(
        "Look for a column that follows the date",
        "The rise is in the predictions but not in the market branch, so the other branch has it.",
    ),
    wrong=[
        ("Train for many more epochs at a higher rate", "It fits already. Nothing would push it."),
        ("Add dropout", "That treats memorising, which does not flatten an index like this."),
        ("Centre the target", "An uncentred network would not fit every quarter."),
    ],
)
lesson.question(
    "last_rows",
    "Your sales are sorted by date, and you hold out the last fifth. What goes wrong?",
    right=(
        "The last quarters never get a level",
        "No training sale touches their weights, which stay at zero. Keras's `validation_split` "
        "takes the last rows, so beware of it.",
    ),
    wrong=[
        ("Nothing: the network continues the trend", "Each quarter has a weight of its own."),
        ("Time leaks into the property branch", "Its columns are the same as before."),
        ("The held-out error looks too good", "It looks dreadful, with the market missing."),
    ],
)
lesson.question(
    "flat_curve",
    "With a falling learning rate, the training curve ends flat. What has that shown?",
    right=(
        "Very little",
        "The last steps are tiny, so any curve ends flat. Compare its height with a regression's.",
    ),
    wrong=[
        ("That the network has learned all it can", "An undertrained one ends flat too."),
        ("That it has not overfitted", "Only the held-out curve can show that."),
        ("That the index is right", "A leaky network's curve is perfectly healthy."),
    ],
)
lesson.question(
    "more_epochs",
    "Which fault do more epochs cure?",
    right=("Undertraining", "Its weights are on their way, and need only more steps."),
    wrong=[
        ("Too high a learning rate", "Dead units get no gradient, however long you wait."),
        ("Time leakage", "The prices fit already, so nothing pushes the rise back."),
        ("Overfitting", "More epochs give it more time to memorise."),
    ],
)
lesson.open_question(
    "first_patient",
    "Cure the first patient by changing one control. Is there a second way?",
    "It is undertrained: the residuals climb with the years, and the curves end above the "
    "regression. Raise the rate to 0.015, or keep it and train for 24 epochs. Both let the "
    "weights travel further, and the higher rate costs no time.",
    settings={"rate": [0.003, 0.015], "epochs": [4, 24], "diagnose": [False, True]},
)
lesson.open_question(
    "with_the_date",
    "Now add the date. Which pictures change? Do more epochs help?",
    "Only the index. The learning curves and the residuals look as healthy as before, because the "
    "sum of the branches is still right. More epochs do not help: no split of the rise between "
    "the branches has a lower loss than another, so nothing pushes it back.",
    settings={"rate": 0.015, "epochs": [8, 24], "dated": [False, True]},
)
lesson.open_question(
    "what_it_takes",
    "Take the date out, and overfit. What does it take? Does dropout cure it?",
    "Few sales and many epochs, at a rate of 0.015. More units or a longer embedding then part the "
    "curves a little further. Dropout of 0.25 closes most of the gap, but mainly by raising the "
    "training curve: judge it by the held-out one, which gains little. Going back to all the "
    "sales helps far more.",
    settings={"rate": 0.015, "epochs": 24, "every": 6, "width": [32, 128], "dropout": [0.0, 0.25]},
)
