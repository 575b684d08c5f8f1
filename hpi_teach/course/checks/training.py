"""Diagnose a network that a learner trained, from what it predicts.

`examine` measures the network, and each of `DIAGNOSES` looks for one fault in the measurements.
Nothing is compared with another network, so neither the seed nor the machine matters.
"""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

import hpi_teach as hpi
from hpi_teach.course.checks.exercise import Function, prose
from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.checks.keras_models import outputs
from hpi_teach.course.checks.worksheet import Worksheet
from hpi_teach.data.errors import InputError
from hpi_teach.data.sales import Sales, as_names
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.judging.truth import Truth

MOST_ROWS = 5_000  # enough for a regression to set the standard


@dataclass(frozen=True)
class Checkup:
    """What `examine` found. Errors are root mean squares, in log price.

    Attributes
    ----------
    index, baseline : PriceIndex
        The network's residual index, and the one that it should resemble.
    period_residuals : Series
        The training sales' mean residual in each period.
    errors : DataFrame
        The rows ``network`` and ``regression``, and the columns ``training`` and ``held out``.
    standard_error : float
        Of a typical period's level.
    climb : float
        The mean prediction, unless a single weight supplies it.
    stretch : float
        How many times too far the predictions swing.
    date_share : float
        The largest squared correlation between the period and any mixture of the features.
    wild_rate : str
        A sentence on the optimiser's learning rate, if that is too high to settle.
    fitted_to_all : bool
        Whether sales should have been held out, and its last epoch went through all of them.
    """

    index: PriceIndex
    baseline: PriceIndex
    period_residuals: pd.Series
    errors: pd.DataFrame
    standard_error: float
    climb: float
    stretch: float
    date_share: float
    wild_rate: str
    fitted_to_all: bool

    @property
    def ends(self) -> str:
        ours, theirs = (index.values.dropna().iloc[-1] for index in (self.index, self.baseline))
        rival = "truth" if isinstance(self.baseline, Truth) else "baseline"
        return f"Your index ends at {ours:.1f}, and the {rival} at {theirs:.1f}."

    @property
    def follows_baseline(self) -> bool:
        return self._is_chance(np.log(self.index.values / self.baseline.values))

    @property
    def gap(self) -> float:
        """Between the index and the baseline, in percent."""
        return hpi.error_against(self.index, self.baseline)

    @property
    def prices_well(self) -> bool:
        """Is its training error near that of a regression on the same inputs, or below it?"""
        ours, theirs = self.errors["training"]
        return ours < 1.2 * theirs

    @property
    def fits(self) -> bool:
        return self.prices_well and self._is_chance(self.period_residuals)

    def _is_chance(self, gaps: pd.Series) -> bool:
        """Gaps may be as large as sampling error, but must not hold a part of the market's path."""
        path = np.log(self.baseline.values)
        along_path = abs(gaps.cov(path)) / path.std()
        # A smoother rightly leaves out the part of the baseline's swing that is only noise.
        allowed = 0.012 + self.standard_error**2 / path.std()
        return along_path < allowed and gaps.std() < np.hypot(0.02, 1.5 * self.standard_error)


def examine(
    model: Any,
    inputs: Mapping[str, np.ndarray],
    sales: Sales,
    baseline: PriceIndex,
    held_out: np.ndarray | None = None,
    time: str | Sequence[str] = "period",
) -> Checkup:
    """Measure a network that predicts log prices, less any constant.

    `inputs` has a row for each of the `sales`, and whole numbers in it are codes of categories.
    `held_out` is True for the rows that did not train the network. `time` names the inputs that
    depend on the period alone.
    """
    predicted = outputs(model, inputs)
    if predicted.size != len(sales):
        raise NotYet("The network must give one number for each sale: its log price.")
    predicted, actual = predicted.ravel().astype(float), sales.log_prices
    wild_rate = _wild_rate(model)
    if wild_rate and not np.abs(predicted).mean() < 100:
        words = "Each step overshot further than the last, so the predictions have blown up."
        raise NotYet(f"{wild_rate} {words} {prose(rate_too_high)}", rate_too_high.__name__)
    if not np.isfinite(predicted).all():
        raise NotYet(
            "The network predicts NaN. Look for a missing value in its inputs. If there is none, "
            "the steps were too large: build it afresh, and train with a lower learning rate."
        )
    try:
        index = hpi.residual_index(model, inputs, sales, time)
    except InputError as error:
        raise NotYet(str(error)) from error

    trained = np.ones(len(sales), bool) if held_out is None else ~np.asarray(held_out)
    sample = np.random.default_rng(0).permutation(np.flatnonzero(trained))[:MOST_ROWS]
    periods = np.eye(len(sales.periods))[sales.period_codes]
    columns = [_columns(array) for name, array in inputs.items() if name not in as_names(time)]
    features = np.hstack(columns)
    design = np.hstack([periods, features])
    regression = design @ np.linalg.lstsq(design[sample], actual[sample], rcond=1e-8)[0]
    residuals = pd.DataFrame({"network": actual - predicted, "regression": actual - regression})
    residuals -= residuals[trained].mean()
    sets = {"training": trained, "held out": ~trained}
    errors = pd.DataFrame(
        {name: (residuals[rows] ** 2).mean() ** 0.5 for name, rows in sets.items()}
    )

    by_period = residuals["network"][trained].groupby(sales.periods[sales.period_codes[trained]])
    largest_weight = max(np.abs(weights).max() for weights in model.get_weights())
    centred = [part[sample] - part[sample].mean(axis=0) for part in (periods, features)]
    return Checkup(
        index,
        baseline,
        period_residuals=by_period.mean(),
        errors=errors,
        standard_error=errors["training"]["regression"] * np.mean(1 / by_period.size()) ** 0.5,
        climb=predicted.mean() if largest_weight < 0.8 * abs(predicted.mean()) else 0.0,
        stretch=np.cov(predicted, actual)[0, 1] / regression.var(),
        date_share=np.cos(linalg.subspace_angles(*centred).min()) ** 2,
        wild_rate=wild_rate,
        fitted_to_all=not trained.all() and _rows_in_last_epoch(model) == len(sales),
    )


def require_trained_on(model: Any, this: Checkup, inputs: Any, other: Any, words: str) -> None:
    """Raise `NotYet` if, beside a regression, a network fits the `other` market's sales better."""
    checkups = this, examine(model, inputs, *other)
    here, there = (np.divide(*checkup.errors["training"]) for checkup in checkups)
    if there < min(here, 1):
        raise NotYet(
            f"It fits the lesson's first market better than this one. {words}", "other_market"
        )


def _wild_rate(model: Any) -> str:
    """A poor fit looks alike after too few steps and too long ones, so ask the optimiser.

    Adam and its kin move each weight by about the rate at every step, and a level of the index
    matters to 0.01. Plain SGD overshoots on the output's bias alone once its rate nears 1.
    """
    optimizer = getattr(model, "optimizer", None)
    if optimizer is None or not int(optimizer.iterations):
        return ""
    rate, kind = optimizer.get_config()["learning_rate"], type(optimizer).__name__
    falls = isinstance(rate, dict)  # a schedule, which may start higher
    start = rate["config"].get("initial_learning_rate", 0) if falls else rate
    most = (0.3 if kind == "SGD" else 0.025) * (3 if falls else 1)
    return f"You trained with {kind} at a rate of {start:.3g}." if start > most else ""


def _rows_in_last_epoch(model: Any) -> int:
    """Keras counts them to average the loss. It is 0 if a validation has reset the count since."""
    losses = getattr(getattr(model, "history", None), "history", {}).get("loss")
    is_intact = losses and np.isclose(losses[-1], float(model.metrics[0].result()), 1e-6, 0)
    return int(model.metrics[0].count.numpy()) if is_intact else 0


def _columns(array: np.ndarray) -> np.ndarray:
    """An input as a regression would take it: numbers as they are, and codes as dummies."""
    table = pd.DataFrame(np.reshape(array, (len(array), -1)))
    codes = table.select_dtypes("integer").columns
    return pd.get_dummies(table, columns=list(codes)).to_numpy(float)


def rate_too_high(checkup: Checkup) -> str | bool:
    """The learning rate is too high: the steps jump over the minimum, and more of them will not
    help. Build the network afresh, and use Adam at a rate that starts near 0.01 and falls to 0."""
    healthy = checkup.fits and checkup.follows_baseline
    return bool(checkup.wild_rate) and not healthy and checkup.wild_rate


def saw_the_held_out(checkup: Checkup) -> bool:
    """It does best on sales that it should never have seen. Build it afresh, and train it on the
    others: `~held_out` is True for those."""
    (training, held_out), (rival_training, rival) = checkup.errors.to_numpy()
    return held_out < rival and held_out / training < 0.95 * rival / rival_training


def uncentred(checkup: Checkup) -> str | bool:
    """The target is uncentred. A new network predicts about 0, so this one spent its training on
    the climb. Subtract the mean log price from the target, and build and train afresh."""
    found = abs(checkup.climb) > 1 and not checkup.fits
    return found and f"{checkup.ends} The network's outputs are near {checkup.climb:.0f}."


def rescaled(checkup: Checkup) -> str | bool:
    """Did you divide the target by its standard deviation? Only centre it, so that a weight of
    the level layer is still a change in log price."""
    found = checkup.stretch > 1.5
    return found and f"{checkup.ends} Every effect is {checkup.stretch:.1f} times too large."


def level_stuck(checkup: Checkup) -> str | bool:
    """It has learned to price homes, but its levels have never moved. Add the level to the output
    with no activation: a ReLU that starts at 0 passes no gradient back."""
    ours, theirs = checkup.errors["training"]
    return np.ptp(checkup.index.log_path) < 1e-6 and ours < 1.5 * theirs and checkup.ends


def undertrained(checkup: Checkup) -> str | bool:
    """It is undertrained: it does not yet fit the sales that it was shown. Give it more steps,
    at a learning rate that starts near 0.01 and falls to 0."""
    ours, theirs = checkup.errors["training"]
    symptom = (
        f"In one period it is off by {checkup.period_residuals.abs().max():.2f} on average."
        if checkup.prices_well
        else f"Its training error is {ours:.3f}, against a regression's {theirs:.3f}."
    )
    return not checkup.fits and f"{checkup.ends} {symptom}"


def leaking_time(checkup: Checkup) -> str | bool:
    """Time is leaking. The prices fit in every period, but the features give the date away, so
    the property branch holds a part of the market. More training will not help. Find the column
    that moves with the date, and take it out."""
    return not checkup.follows_baseline and checkup.date_share > 0.9 and checkup.ends


def overfitted(checkup: Checkup) -> str | bool:
    """It is overfitted: it has memorised its training sales. Try fewer units, fewer epochs or
    some dropout."""
    (training, held_out), (rival_training, rival) = checkup.errors.to_numpy()
    found = held_out > 1.02 * rival and held_out / training > 1.2 * rival / rival_training
    return found and (
        f"Its error is {training:.3f} on the training sales but {held_out:.3f} on the held-out "
        f"ones, where a regression has {rival:.3f}."
    )


def nothing_held_out(checkup: Checkup) -> bool:
    """You trained it on all the sales, so none are left to test it on. Build it afresh, and train
    it without those that are `held_out`."""
    return checkup.fitted_to_all


def off_baseline(checkup: Checkup) -> str | bool:
    """The prices fit, yet the two paths differ by more than chance allows. Draw them. If yours is
    a little too flat, train for longer. If not, does the property branch see every feature of the
    home, and nothing that moves with the date?"""
    return not checkup.follows_baseline and checkup.ends


DIAGNOSES = (
    rate_too_high,
    uncentred,
    rescaled,
    saw_the_held_out,
    level_stuck,
    undertrained,
    leaking_time,
    overfitted,
    nothing_held_out,
    off_baseline,
)


def summary(checkup: Checkup) -> str:
    """The learner's own figures, to go with a right answer."""
    ours, theirs = checkup.errors["held out"]
    held_out = f" Its held-out error is {ours:.3f}, and a regression's {theirs:.3f}."
    return checkup.ends + (held_out if np.isfinite(ours) else "")


# The options of an exercise whose probe returns a `Checkup`.
BY_BEHAVIOUR: dict[str, Any] = {"compare": False, "diagnoses": DIAGNOSES, "remark": summary}


def give_recipe(sheet: Worksheet) -> None:
    """Add the givens that follow from ``sales``, and the functions of `lesson_network`.

    The first are ``inputs``, ``target`` and the hedonic ``baseline``. TensorFlow is not loaded
    until one is needed.
    """

    def recipe() -> Any:
        return importlib.import_module("hpi_teach.course.lesson_network")

    def function(name: str) -> Function:
        return lambda: getattr(recipe(), name)

    names = ["prepare", "take", "build", "train", "StepPenalty", "smooth"]
    sheet.makers |= {name: function(name) for name in names}
    sheet.makers |= {
        "inputs": lambda sales: recipe().prepare(sales),
        "target": lambda sales: sales.log_prices - sales.log_prices.mean(),
        "baseline": lambda sales: hpi.hedonic_index(sales, recipe().FEATURES),
    }


def first_fault(checkup: Checkup) -> str | None:
    """The name of the first diagnosis that finds its fault."""
    return next((diagnosis.__name__ for diagnosis in DIAGNOSES if diagnosis(checkup)), None)
