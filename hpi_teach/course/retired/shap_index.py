"""What has left lesson 10."""

from typing import Any

import numpy as np

import hpi_teach as hpi
from hpi_teach.course.checks import training
from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.lessons import shap_index
from hpi_teach.course.lessons.shap_index import Array
from hpi_teach.course.retired import retired_from
from hpi_teach.data.sales import Sales

lesson = retired_from(shap_index.lesson)


training.give_recipe(lesson)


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


@lesson.given
def redated() -> list[Array]:
    return [np.eye(84), np.ones((84, 7))]


@lesson.given
def network() -> Any:
    import keras

    period, home = keras.Input((84,)), keras.Input((7,))
    branches = [keras.layers.Dense(1)(period), keras.layers.Dense(1)(home)]
    return keras.Model([period, home], keras.layers.Add()(branches))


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
