"""What has left lesson 9."""

from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.course.checks import training
from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.checks.keras_models import outputs
from hpi_teach.course.checks.training import Checkup
from hpi_teach.course.lessons.training import Array, Inputs, _examine
from hpi_teach.course.lessons.training import lesson as current
from hpi_teach.course.retired import retired_from
from hpi_teach.data.sales import Sales

lesson = retired_from(current)


@lesson.given
def fold(seen_target: Array) -> Array:
    return np.random.default_rng(0).permutation(len(seen_target)) % 3


@lesson.given
def predictions() -> Array:
    return np.array([[3, 1, 2], [6, 8, 7], [5, 4, 9], [4, 1, 3], [0, 2, 1]])


@lesson.given
def their_folds() -> Array:
    return np.array([2, 1, 2, 0, 0])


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
    the regression."""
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
    """That is a calibration slope. Where the hidden layers have learned only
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
