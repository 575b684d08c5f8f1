"""Diagnose a network in which each home has a path of its own (lesson 14).

The same homes are sold in every period, and their paths are set beside a simulated truth.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.course.checks import training
from hpi_teach.course.checks.keras_models import outputs
from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.judging.truth import Truth

HOMES = 500  # how many are sold in every period


@dataclass(frozen=True)
class HomeCheckup(training.Checkup):
    """A `Checkup` whose index is the mean of the homes' paths. The new figures are in percent.

    Attributes
    ----------
    spread : float
        How far the homes' paths lie from their mean.
    home_error, baseline_error : float
        How far they lie from the true ones, and how far the baseline's single path does.
    """

    spread: float
    home_error: float
    baseline_error: float

    @property
    def scores(self) -> str:
        return (
            f"Your homes' paths are off by {self.home_error:.1f}%, and the hedonic baseline's "
            f"single path by {self.baseline_error:.1f}%."
        )


def as_index(log_paths: np.ndarray) -> np.ndarray:
    """One log path, or a row for each home, with the first period as 100."""
    return 100 * np.exp(log_paths - log_paths[..., :1])


def path_error(log_paths: np.ndarray, true_log_paths: np.ndarray) -> float:
    """The root mean squared gap in percent, once each home's mean gap is removed.

    >>> round(path_error(np.array([5.0, 5.02]), np.zeros((3, 2))), 6)
    1.0
    """
    return float(100 * np.sqrt(np.var(log_paths - true_log_paths, axis=-1).mean()))


def time_inputs(inputs: Mapping[str, np.ndarray], sales: Sales) -> list[str]:
    """The names of the inputs that are the same for all sales of a period."""
    _, first, back = np.unique(sales.period_codes, return_index=True, return_inverse=True)
    return [name for name, array in inputs.items() if np.array_equal(array[first][back], array)]


def sold_in_every_period(
    model: Any, inputs: Mapping[str, np.ndarray], sales: Sales, rows: np.ndarray
) -> np.ndarray:
    """Predictions with a row for each home at these positions, and a column for each period."""
    first = np.unique(sales.period_codes, return_index=True)[1]
    redated = {name: array[np.repeat(rows, len(first))] for name, array in inputs.items()}
    for name in time_inputs(inputs, sales):
        redated[name] = inputs[name][np.tile(first, len(rows))]
    return outputs(model, redated).reshape(len(rows), -1).astype(float)


def examine(
    model: Any,
    inputs: Mapping[str, np.ndarray],
    sales: Sales,
    hedonic: PriceIndex,
    truth: Truth,
    held_out: np.ndarray | None = None,
) -> HomeCheckup:
    """`training.examine` against the truth, and the homes' paths. Every period must have sales."""
    checkup = training.examine(model, inputs, sales, truth, held_out, time_inputs(inputs, sales))
    rows = np.random.default_rng(0).permutation(len(sales))[:HOMES]
    paths = sold_in_every_period(model, inputs, sales, rows)
    true_paths = np.log(truth.home_indices(sales.table.iloc[rows]).to_numpy())
    mean_path = paths.mean(axis=0)
    index = PriceIndex.from_series(pd.Series(np.exp(mean_path), sales.periods))
    return HomeCheckup(
        **vars(replace(checkup, index=index)),
        spread=path_error(paths, mean_path),
        home_error=path_error(paths, true_paths),
        baseline_error=path_error(hedonic.log_path, true_paths),
    )


def one_path(checkup: HomeCheckup) -> bool:
    """All your homes still share one path. Is the product of loadings and factors added to the
    output? And do not start both layers at zero: the gradient of each is then zero, for ever."""
    return checkup.spread < 0.01


def no_better(checkup: HomeCheckup) -> str | bool:
    """The network should cut that error by a fifth or more. The differences between homes are the
    last thing that it learns, so train for longer. Smooth factors and the Huber loss help too."""
    return checkup.home_error > 0.8 * checkup.baseline_error and checkup.scores


# The options of an exercise whose probe returns a `HomeCheckup`, in a market where homes differ.
BY_BEHAVIOUR: dict[str, Any] = {
    "compare": False,
    "diagnoses": (*training.DIAGNOSES, one_path, no_better),
    "remark": lambda checkup: checkup.scores,
}
