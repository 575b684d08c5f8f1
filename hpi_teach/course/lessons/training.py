"""Exercises and questions for lesson 9."""

from typing import Any

import numpy as np
import pandas as pd

import hpi_teach as hpi
from hpi_teach.course.checks import training
from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.checks.keras_models import layers_of, outputs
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


@lesson.given
def fold(seen_target: Array) -> Array:
    return np.random.default_rng(0).permutation(len(seen_target)) % 3


@lesson.given
def predictions() -> Array:
    return np.array([[3, 1, 2], [6, 8, 7], [5, 4, 9], [4, 1, 3], [0, 2, 1]])


@lesson.given
def their_folds() -> Array:
    return np.array([2, 1, 2, 0, 0])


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


def _misses(model: Any, inputs: Inputs, target: Array) -> Array:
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
    """What counts is the number of steps times their size, and small steps at the end."""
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
    misses = target - network(inputs).numpy().ravel()
    held_out_error = np.sqrt(np.mean(misses[held_out] ** 2))
    return held_out_error


@held_out_error.mistake
def on_the_training_sales(network: Any, seen: Inputs, seen_target: Array) -> float:
    """That is the error on the training sales. `held_out` is True for the rows that you want."""
    return np.sqrt(np.mean(_misses(network, seen, seen_target) ** 2))


@held_out_error.mistake
def on_all_sales(network: Any, inputs: Inputs, target: Array) -> float:
    """That includes the training sales, which the network has studied. Keep `held_out` only."""
    return np.sqrt(np.mean(_misses(network, inputs, target) ** 2))


@held_out_error.mistake
def no_root(network: Any, inputs: Inputs, target: Array, held_out: Array) -> float:
    """That is the mean squared error, which Keras calls the loss. Take its square root."""
    return np.mean(_misses(network, inputs, target)[held_out] ** 2)


@held_out_error.mistake
def not_flattened(network: Any, inputs: Inputs, target: Array, held_out: Array) -> float:
    """The network gives a column, and the target is flat, so NumPy compared every sale with every
    prediction. Flatten the predictions with `.ravel()` first."""
    return np.sqrt(np.mean((target[held_out] - network(inputs).numpy()[held_out]) ** 2))


@lesson.exercise(
    hint="Work out a miss for each row of `seen`, put them in a Series, and group it by quarter.",
    second_hint="`pd.Series(misses).groupby(quarters).mean()`, where `misses` is "
    "`seen_target - slow(seen).numpy().ravel()`.",
    atol=1e-3,
)
def quarter_misses(
    slow: Any, seen: Inputs, seen_target: Array, sales: Sales, held_out: Array
) -> pd.Series:
    """They climb from below zero to above it: the rise that the network failed to learn."""
    misses = seen_target - slow(seen).numpy().ravel()
    quarter_misses = pd.Series(misses).groupby(sales.period_codes[~held_out]).mean()
    return quarter_misses


def _by_quarter(values: Array, inputs: Inputs) -> Array:
    return values @ inputs["period"] / inputs["period"].sum(axis=0)


@quarter_misses.mistake
def backwards(slow: Any, seen: Inputs, seen_target: Array) -> Array:
    """The signs are reversed. Take the prediction from the target."""
    return -_by_quarter(_misses(slow, seen, seen_target), seen)


@quarter_misses.mistake
def without_signs(slow: Any, seen: Inputs, seen_target: Array) -> Array:
    """Keep the signs. We want to know whether a quarter is priced too high or too low."""
    return _by_quarter(np.abs(_misses(slow, seen, seen_target)), seen)


@quarter_misses.mistake
def with_the_held_out(slow: Any, inputs: Inputs, target: Array) -> Array:
    """That includes the held-out sales. The question is whether it fits those that it was shown."""
    return _by_quarter(_misses(slow, inputs, target), inputs)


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
    **training.BY_BEHAVIOUR | {"diagnoses": [*training.DIAGNOSES[:-1], held_back]},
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


def _examine_quick(model: Any, inputs: Inputs, sales: Sales, held_out: Array) -> Checkup:
    checkup = _examine(model, inputs, sales, held_out)
    steps = int(model.optimizer.iterations) if getattr(model, "optimizer", None) else 0
    if not 0 < steps <= 40:
        raise NotYet(f"It has trained for {steps} steps. Give it one epoch of 40, with `train`.")
    return checkup


def flat_start(checkup: Checkup) -> str | bool:
    """One epoch cannot take the market branch far from where it starts. Before you train, set the
    weights of `get_layer("level")` to the first 28 coefficients."""
    return not checkup.follows_baseline and checkup.ends


@lesson.exercise(
    hint='`get_layer("level").set_weights` wants a list that holds one array, of 28 rows and 1 '
    "column. The function does the same for `slopes`.",
    second_hint="The array is `regression.coef_[:28].reshape(28, 1)`. Then call "
    "`train(quick, seen, seen_target, epochs=1, rate=0.003)`.",
    probe=_examine_quick,
    **training.BY_BEHAVIOUR | {"diagnoses": [flat_start, *training.DIAGNOSES]},
)
def quick(
    inputs: Inputs,
    seen: Inputs,
    seen_target: Array,
    regression: Any,
    build_with_skip: Any,
    train: Any,
) -> Any:
    """Forty small steps, and the whole rise is there. Undertraining now costs only the gain over
    the regression. That is why the library starts its network in this way."""
    quick = build_with_skip(inputs, regression.coef_)
    quick.get_layer("level").set_weights([regression.coef_[:28].reshape(28, 1)])
    train(quick, seen, seen_target, epochs=1, rate=0.003)
    return quick


def _members_misses(members: Any, inputs: Inputs, sales: Sales, held_out: Array) -> Array:
    """A row for each sale, and a column for each member. Each must be healthy."""
    if not isinstance(members, list | tuple) or len(members) != 3:
        raise NotYet("Hand in a list of three networks.")
    for number, member in enumerate(members):
        checkup = _examine(member, inputs, sales, held_out)
        if not checkup.fits:
            raise NotYet(f"Member {number} is not trained yet. {checkup.ends} Use `train` on each.")
    misses = sales.log_prices[:, None] - np.hstack([outputs(member, inputs) for member in members])
    return misses - misses.mean(axis=0)


def _errors_by_size(misses: Array, held_out: Array) -> str:
    errors = [f"{misses[held_out, :size].mean(axis=1).std():.4f}" for size in (1, 2, 3)]
    return f"The held-out errors of one, two and three members are {', '.join(errors)}."


@lesson.exercise(
    hint="Build the list first. Then loop with `enumerate`, and train each member on the rows "
    "where `fold != number`.",
    second_hint="In the loop: `train(member, take(seen, fold != number), "
    "seen_target[fold != number])`.",
    probe=_members_misses,
    compare=False,
    remark=_errors_by_size,
)
def members(
    inputs: Inputs, seen: Inputs, seen_target: Array, fold: Array, build: Any, train: Any, take: Any
) -> list[Any]:
    """The average errs less than its members do, though none of them is any better than before."""
    members = [build(inputs, width=64, seed=number) for number in range(3)]
    for number, member in enumerate(members):
        train(member, take(seen, fold != number), seen_target[fold != number])
    return members


@members.diagnosis
def all_alike(misses: Array) -> bool:
    """The members are one and the same. Call `build` three times, each with its own `seed`."""
    return np.ptp(misses, axis=1).max() < 1e-4


@members.diagnosis
def wrong_folds(misses: Array, held_out: Array, fold: Array) -> bool:
    """A member should do worst on the fold that it left out, and yours do not. Train each on the
    rows where `fold != number`."""
    errors = pd.DataFrame(misses[~held_out] ** 2).groupby(fold).mean().to_numpy()
    own_fold = np.eye(3, dtype=bool)
    return errors[own_fold].mean() < 1.08 * errors[~own_fold].mean()


@lesson.exercise(
    hint="Member 0 left out the sales whose fold is 0, and so on. So a sale's fold is the column "
    "that you want from its row.",
    second_hint="`table[rows, columns]`, with two arrays of equal length, picks one entry for each "
    "pair. The rows are `np.arange(5)`.",
)
def unseen(predictions: Array, their_folds: Array) -> Array:
    """These are *out-of-fold* predictions. Every sale has trained the ensemble, and tested it."""
    unseen = predictions[np.arange(len(predictions)), their_folds]
    return unseen


@unseen.mistake
def the_average(predictions: Array) -> Array:
    """That is the whole ensemble, and two of its three members trained on each of these sales."""
    return predictions.mean(axis=1)


@unseen.mistake
def those_that_saw_it(predictions: Array, their_folds: Array) -> Array:
    """Those are the two members that did see the sale. Member 0 *left out* fold 0."""
    return (predictions.sum(axis=1) - unseen.solution(predictions, their_folds)) / 2


def _on_three_networks(rule: Any) -> Any:
    """The trust in corrections that are too large, that point the wrong way, and too small."""
    misses = np.array([0.3, -0.1, 0.2, -0.2, 0.1])
    corrections = np.array([0.4, 0.1, 0.5, -0.3, -0.1])
    return [rule(scale * corrections, misses.copy()) for scale in (1, -1, 0.25)]


@lesson.exercise(
    hint="`corrections @ misses` multiplies them in pairs and adds up. The divisor is the same, "
    "with the corrections on both sides.",
    probe=_on_three_networks,
)
def trust() -> Any:
    """The library scales its hidden layers' output by such a share. Where they have learned only
    noise it is near 0, and the network falls back on its regression."""

    def trust(corrections: np.ndarray, misses: np.ndarray) -> float:
        return np.clip((corrections @ misses) / (corrections @ corrections), 0, 1)

    return trust


@trust.mistake
def not_clipped() -> Any:
    """That is the slope. Hold it between 0 and 1, so that no correction is reversed or enlarged."""
    return lambda corrections, misses: (corrections @ misses) / (corrections @ corrections)


@trust.mistake
def over_the_misses() -> Any:
    """That divides by the squares of the misses. We want a share of the corrections."""
    return lambda corrections, misses: np.clip((corrections @ misses) / (misses @ misses), 0, 1)


lesson.question(
    "flat_but_fits",
    "An index is far flatter than the baseline, yet the mean miss is near zero in every quarter. "
    "What do you try?",
    right=(
        "Look for a column that follows the date",
        "The rise is in the predictions but not in the market branch, so the other branch has it.",
    ),
    wrong=[
        ("Train for many more epochs at a higher rate", "It fits already. Nothing would push it."),
        ("Add dropout", "That treats memorising, which does not flatten an index like this."),
        ("Centre the target", "An uncentred network would miss whole quarters."),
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
    "ensemble_cures",
    "Which fault does an ensemble reduce?",
    right=(
        "The luck of one seed",
        "Members err in different directions there, so their average errs less.",
    ),
    wrong=[
        ("Time leakage", "Every member has the same column, and leaks in the same direction."),
        ("Undertraining", "The average of several flat indices is flat."),
        ("A missing feature", "No member can see it."),
    ],
)
lesson.open_question(
    "first_patient",
    "Cure the first patient by changing one control. Is there a second way?",
    "It is undertrained: the misses climb with the years, and the curves end above the regression. "
    "Raise the rate to 0.015, or keep it and train for 24 epochs. Both let the weights travel "
    "further, and the higher rate costs no time.",
)
lesson.open_question(
    "with_the_date",
    "Now add the date. Which pictures change? Do more epochs help?",
    "Only the index. The learning curves and the misses look as healthy as before, because the sum "
    "of the branches is still right. More epochs do not help: no split of the rise between the "
    "branches has a lower loss than another, so nothing pushes it back.",
)
lesson.open_question(
    "what_it_takes",
    "Take the date out, and overfit. What does it take? Does dropout cure it?",
    "Few sales and many epochs, at the high rate. More units or a longer embedding then part the "
    "curves a little further. Dropout of 0.25 closes most of the gap, but mainly by raising the "
    "training curve: judge it by the held-out one, which gains little. Going back to all the "
    "sales helps far more.",
)
