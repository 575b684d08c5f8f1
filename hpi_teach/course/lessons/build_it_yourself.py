"""The stages of lesson 11.

Every learner has another town and another network, so no stage is compared with its solution.
Each is judged by what it does, and the notebook hands the earlier answers to the later checks.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import hpi_teach as hpi
from hpi_teach.course.checks import home_paths, training
from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.checks.home_paths import as_index
from hpi_teach.course.checks.keras_models import layers_of
from hpi_teach.course.checks.matching import describe
from hpi_teach.course.lesson import Lesson
from hpi_teach.course.town import FEATURES, Town, found_town
from hpi_teach.data.errors import listing
from hpi_teach.data.features import Features
from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.judging.criteria import error_against

lesson = Lesson("11_build_it_yourself", "Build it yourself")

Inputs = dict[str, np.ndarray]
Split = tuple[np.ndarray, np.ndarray]


@lesson.given
def town() -> Town:
    return found_town("Newtown")


@lesson.given
def records(town: Town) -> pd.DataFrame:
    return town.records


@lesson.given
def baseline(sales: Sales) -> PriceIndex:
    return hpi.hedonic_index(sales, FEATURES)


@lesson.given
def target(split: Split) -> np.ndarray:
    return np.ravel(split[0])


@lesson.given
def held_out(split: Split) -> np.ndarray:
    return np.ravel(split[1])


def _of_type(kind: type, what: str) -> Any:
    """A probe that lets only one type of answer through."""

    def probe(answer: Any) -> Any:
        if not isinstance(answer, kind):
            raise NotYet(f"Expected {what}, but got {describe(answer)}.")
        return answer

    return probe


def _column(answer: Any, length: int, what: str) -> np.ndarray:
    values = np.ravel(answer.values if isinstance(answer, PriceIndex) else answer)
    if len(values) != length or values.dtype.kind not in "bif":
        raise NotYet(f"{what} needs {length:,} values, but you have {describe(answer)}.")
    return values


def _pair(answer: Any) -> Any:
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise NotYet(f"Expected a pair, but got {describe(answer)}.")
    return answer


@lesson.exercise(
    hint="`hpi.Sales` takes the table, the names of its `date` and `price` columns, and a `freq`.",
    probe=_of_type(Sales, "`hpi.Sales`"),
    compare=False,
    remark=lambda sales: f"Your town has {len(sales.periods)} quarters.",
)
def sales(records: pd.DataFrame) -> Sales:
    """`sales.table` holds its rows, and `sales.period_codes` numbers their quarters."""
    sales = hpi.Sales(records, date="sold", price="price", freq="quarter")
    return sales


@sales.diagnosis
def not_quarters(sales: Sales) -> bool:
    """These periods are not quarters. Pass `freq="quarter"`."""
    return sales.freq != "quarter"


@sales.diagnosis
def other_sales(sales: Sales, records: pd.DataFrame) -> bool:
    """These are not your town's prices. Use the column `price` as it is, and the whole of
    `records` with its row labels: a sale with one missing feature is still worth having."""
    return not sales.table[sales.price].sort_index().equals(records["price"].astype(float))


@lesson.exercise(
    hint="Ask of each column: could you know it by looking at the home, before anyone had "
    "thought of selling? Two fail that test.",
    second_hint="The kinds are `log`, `numeric`, `ordinal` and `categorical`, each a list of "
    "names. A log needs positive numbers, and text is always categorical.",
    probe=_of_type(Features, "`hpi.Features`"),
    compare=False,
)
def features() -> Features:
    """The fee is made from the price, and the deeds are numbered in order of date."""
    features = hpi.Features(
        log=["floor_area", "plot_area"],
        numeric=["age", "basement_area", "latitude", "longitude"],
        ordinal=["condition", "garage_cars"],
        categorical=["district"],
    )
    return features


@features.diagnosis
def unknown_column(features: Features, records: pd.DataFrame) -> str | bool:
    """Check the spelling against `records.columns`."""
    unknown = [f"`{name}`" for name in features.columns if name not in records]
    return bool(unknown) and f"The records have no column {listing(unknown)}."


@features.diagnosis
def gives_the_price_away(features: Features) -> bool:
    """One of those is made from the price. Hold it fixed, and the market cannot move."""
    return bool({"price", "agent_fee"} & {*features.columns})


@features.diagnosis
def gives_the_date_away(features: Features) -> bool:
    """One of those gives away the date. Draw each of your columns against `sold`."""
    return bool({"sold", "deed_number"} & {*features.columns})


@features.diagnosis
def left_out(features: Features) -> str | bool:
    """A feature that is left out can bias the index, if the composition of the sales changes."""
    missing = [f"`{name}`" for name in FEATURES.columns if name not in features.columns]
    return bool(missing) and f"You have not used {listing(missing)}."


@features.diagnosis
def wrong_kind(features: Features, records: pd.DataFrame) -> str | bool:
    """Labels are categorical, measurements are not, and a log needs positive numbers."""
    for name, kind in features.kinds.items():
        column, is_label = records[name], name in FEATURES.categorical
        if kind == "categorical":
            suits = is_label or column.nunique() <= 10
        else:
            suits = not is_label and (kind != "log" or column.min() > 0)
        if not suits:
            return f"The kind `{kind}` does not suit `{name}`."
    return False


@lesson.exercise(
    hint="`hpi.hedonic_index` takes the sales and the features. `hpi.plot_indices` draws any "
    "number of indices.",
    probe=_of_type(PriceIndex, "an index from the library"),
    compare=False,
    remark=lambda hedonic, sales: (
        f"It ends at {hedonic.values.iloc[-1]:.1f}, and the median index at "
        f"{hpi.median_index(sales).values.iloc[-1]:.1f}."
    ),
)
def hedonic(sales: Sales, features: Features) -> PriceIndex:
    """Wherever the two part, the composition of the sales has changed."""
    hedonic = hpi.hedonic_index(sales, features)
    return hedonic


@hedonic.diagnosis
def another_index(hedonic: PriceIndex, baseline: PriceIndex) -> bool:
    """That is not the hedonic index of your `sales` with all of your `features`."""
    is_hedonic = hedonic.method == "hedonic" and hedonic.periods.equals(baseline.periods)
    return not is_hedonic or error_against(hedonic, baseline) > 1


def _as_tables(answer: Any, sales: Sales) -> Inputs:
    if not isinstance(answer, Mapping) or "period" not in answer:
        raise NotYet('Expected a dict of arrays, one of which is called `"period"`.')
    for name, array in answer.items():
        if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf":
            raise NotYet(
                f"`{name}` must be a NumPy array of numbers. `.to_numpy(float)` makes one."
            )
        if name != "period" and (array.ndim != 2 or len(array) != len(sales)):
            raise NotYet(
                f"`{name}` has the shape {array.shape}. It needs {len(sales):,} rows and one or "
                "more columns. `.reshape(-1, 1)` makes a single column."
            )
    return dict(answer)


def _numbers(inputs: Inputs, sales: Sales) -> np.ndarray:
    """The property branch's columns, other than the codes."""
    others = inputs.keys() - home_paths.time_inputs(inputs, sales)
    tables = [inputs[name] for name in others if inputs[name].dtype.kind == "f"]
    return np.hstack([np.empty((len(sales), 0)), *tables])


def _found_in(numbers: np.ndarray, column: Any) -> bool:
    """Does any of the numbers rise and fall with this column, on whatever scale?"""
    ranks = pd.DataFrame(numbers).rank().loc[:, np.ptp(numbers, axis=0) > 0]
    return bool((ranks.corrwith(pd.Series(np.asarray(column)).rank()).abs() > 0.97).any())


@lesson.exercise(
    hint="You need three arrays. Row k of `np.eye` holds the dummies for quarter k. For the "
    "numbers: take logs where the kind says so, standardise, and fill the gaps.",
    second_hint='`sales.table["district"].astype("category").cat.codes` numbers the districts. '
    "`.fillna(0)` fills the gaps, and `.to_numpy()` makes an array.",
    probe=_as_tables,
    compare=False,
)
def inputs(sales: Sales, features: Features) -> Inputs:
    """This is most of the work, in any project. The network itself is a dozen lines."""
    numbers = sales.table[[name for name in features.columns if name != "district"]].astype(float)
    numbers[list(features.log)] = np.log(numbers[list(features.log)])
    district = sales.table["district"].astype("category").cat.codes
    inputs = {
        "period": np.eye(len(sales.periods))[sales.period_codes],
        "numbers": ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy(),
        "district": district.to_numpy().reshape(-1, 1),
    }
    return inputs


@inputs.diagnosis
def not_dummies(inputs: Inputs, sales: Sales) -> bool:
    """`period` needs a column for each quarter, with a 1 in the quarter of the sale and 0 in the
    others. `sales.period_codes` numbers the quarters."""
    return not np.array_equal(inputs["period"], np.eye(len(sales.periods))[sales.period_codes])


@inputs.diagnosis
def has_gaps(inputs: Inputs) -> str | bool:
    """Fill the missing values, and take no log of a column that holds zeros."""
    faulty = [f"`{name}`" for name, array in inputs.items() if not np.isfinite(array).all()]
    return bool(faulty) and f"There is NaN or infinity in {listing(faulty)}."


@inputs.diagnosis
def no_codes(inputs: Inputs, sales: Sales) -> bool:
    """An embedding needs one column of integers, which numbers the districts from 0."""
    district = sales.table["district"].to_numpy()
    count = len(set(district))
    return not any(
        len({*zip(district, codes.ravel(), strict=True)}) == count
        and np.array_equal(np.unique(codes), np.arange(count))
        for codes in inputs.values()
        if codes.dtype.kind in "iu" and codes.shape[1] == 1
    )


@inputs.diagnosis
def not_standardised(inputs: Inputs, sales: Sales) -> bool:
    """Not all of your numbers are standardised. Subtract each *column's* mean, and divide by that
    column's standard deviation."""
    numbers = _numbers(inputs, sales)
    return bool(
        (abs(numbers.mean(axis=0)) > 0.2).any() or (abs(numbers.std(axis=0) - 1) > 0.2).any()
    )


@inputs.diagnosis
def leaks(inputs: Inputs, sales: Sales) -> bool:
    """One of your numbers gives away the price or the date. Use only your `features`."""
    numbers = _numbers(inputs, sales)
    return _found_in(numbers, sales.log_prices) or _found_in(numbers, sales.period_codes)


@inputs.diagnosis
def numbers_missing(inputs: Inputs, sales: Sales) -> str | bool:
    """Give the network all that the baseline has, with rows in the order of `sales.table`."""
    numbers, wanted = _numbers(inputs, sales), [*FEATURES.log, *FEATURES.numeric, *FEATURES.ordinal]
    missing = [f"`{name}`" for name in wanted if not _found_in(numbers, sales.table[name])]
    return bool(missing) and f"Your numbers lack {listing(missing)}."


def _as_split(answer: Any, sales: Sales) -> Split:
    target, held_out = _pair(answer)
    return _column(target, len(sales), "`target`"), _column(held_out, len(sales), "`held_out`")


@lesson.exercise(
    hint="The target is the log price, centred. Every quarter needs some training sales.",
    second_hint="`np.arange(len(sales)) % 5 == 0` is True for every fifth sale.",
    probe=_as_split,
    compare=False,
)
def split(sales: Sales) -> Split:
    """`array[~held_out]` now picks the training rows of any of your arrays."""
    target = sales.log_prices - sales.log_prices.mean()
    held_out = np.arange(len(sales)) % 5 == 0
    split = (target, held_out)
    return split


@split.diagnosis
def not_log_prices(split: Split, sales: Sales) -> bool:
    """The target must be the natural log of the price, less a constant. Do not divide it by
    anything, or the level's weights will not be changes in log price."""
    return not np.ptp(split[0] - sales.log_prices) < 1e-3


@split.diagnosis
def target_uncentred(split: Split) -> str | bool:
    """A new network predicts about 0. Subtract the mean."""
    return abs(split[0].mean()) > 0.2 and f"Your target lies near {split[0].mean():.1f}."


@split.diagnosis
def wrong_proportion(split: Split) -> bool:
    """`held_out` must hold True and False, and be True for a tenth to a third of the sales."""
    return split[1].dtype != bool or not 0.09 < split[1].mean() < 0.35


@split.diagnosis
def quarters_held_out(split: Split, sales: Sales) -> bool:
    """Some quarters have few training sales or none, so their levels cannot be learned. Hold out
    sales from all quarters alike."""
    return pd.Series(split[1]).groupby(sales.period_codes).mean().max() > 0.6


def _examine(
    model: Any, inputs: Inputs, sales: Sales, baseline: PriceIndex, held_out: np.ndarray
) -> training.Checkup:
    time = home_paths.time_inputs(inputs, sales)
    checkup = training.examine(model, inputs, sales, baseline, held_out, time)
    paths = home_paths.sold_in_every_period(model, inputs, sales, np.arange(50))
    if home_paths.path_error(paths, paths[0]) > 0.01:
        raise NotYet(
            "In your network, homes have different paths, so the date and the home meet before "
            "the last step. Keep the branches apart, and join them with `Add`."
        )
    if not any(type(layer).__name__ == "Embedding" for layer in layers_of(model)):
        raise NotYet("There is no `Embedding`. The districts' codes are labels, not amounts.")
    return checkup


def unsettled(checkup: training.Checkup) -> str | bool:
    """With hundreds of sales in a quarter, a settled network comes within 1% of the baseline. Let
    the learning rate fall to 0, train for longer, or use less dropout."""
    return checkup.gap > 1 and f"{checkup.ends} The gap between the two is {checkup.gap:.1f}%."


@lesson.exercise(
    hint="The market branch is one `Dense` unit on the dummies. The property branch joins the "
    "numbers to the district's embedding, and ends in one unit. `Add` joins the two.",
    second_hint="`{name: array[~held_out] for name, array in inputs.items()}` are the training "
    "inputs. Use Adam with `CosineDecay(0.015, steps)`, where `steps` is the number of batches "
    "in all epochs together. About 300 are enough.",
    probe=_examine,
    **training.BY_BEHAVIOUR | {"diagnoses": (*training.DIAGNOSES, unsettled)},
)
def network(inputs: Inputs, target: np.ndarray, held_out: np.ndarray) -> Any:
    """You have built and trained a two-branch network, on sales that nobody else has."""
    import keras
    from keras import layers

    keras.utils.set_random_seed(0)
    given = {name: keras.Input(array.shape[1:], name=name) for name, array in inputs.items()}
    level = layers.Dense(1, use_bias=False, kernel_initializer="zeros")(given["period"])
    place = layers.Embedding(int(inputs["district"].max()) + 1, 3)(given["district"])
    hidden = layers.Concatenate()([given["numbers"], layers.Flatten()(place)])
    hidden = layers.Dense(32, activation="relu")(hidden)
    network = keras.Model(list(given.values()), layers.Add()([level, layers.Dense(1)(hidden)]))

    seen = {name: array[~held_out] for name, array in inputs.items()}
    schedule = keras.optimizers.schedules.CosineDecay(0.015, 10 * 40)
    network.compile(keras.optimizers.Adam(schedule), "mse", steps_per_execution=4)
    network.fit(seen, target[~held_out], (~held_out).sum() // 40 + 1, epochs=10, verbose=0)
    return network


def _path_of(model: Any, inputs: Inputs, sales: Sales, row: int = 0) -> np.ndarray:
    return home_paths.sold_in_every_period(model, inputs, sales, np.array([row]))[0]


def _beside_network(
    answer: Any, network: Any, inputs: Inputs, sales: Sales
) -> tuple[np.ndarray, np.ndarray]:
    """The learner's index, and the log path that it should have been made from."""
    return _column(answer, len(sales.periods), "An index"), _path_of(network, inputs, sales)


def still_logs(reading: Any) -> bool:
    """Those are still logs. Subtract the first, take `exp`, and multiply by 100."""
    return np.ptp(reading[0] - reading[1]) < 1e-3


def not_rebased(reading: Any) -> bool:
    """The shape is right, but the first quarter must be 100."""
    ratio = reading[0] / as_index(reading[1])
    return np.allclose(ratio, ratio[0], rtol=1e-3) and abs(ratio[0] - 1) > 1e-3


def no_exp(reading: Any) -> bool:
    """A change in logs is not a percentage. Take `exp` of it."""
    values, path = reading[:2]
    return not _follows(values, path) and np.allclose(values, 100 + 100 * (path - path[0]), 1e-3)


def another_path(reading: Any) -> str | bool:
    """Between your rows, only the period may change. If you have trained the network again, read
    it again."""
    values, path = reading[:2]
    ends = f"Yours ends at {values[-1]:.1f}, but the network's at {as_index(path)[-1]:.1f}."
    return not _follows(values, path) and ends


def _follows(values: np.ndarray, path: np.ndarray) -> bool:
    return np.allclose(values, as_index(path), rtol=1e-3)


READING = (still_logs, not_rebased, no_exp, another_path)


@lesson.exercise(
    hint="Make inputs with one row for each quarter: `np.eye` for the period, and the same home "
    "in every row. The network's predictions are then a log path.",
    second_hint="`array[[0] * count]` repeats the first row of an array `count` times.",
    probe=_beside_network,
    compare=False,
    diagnoses=READING,
)
def residual(network: Any, inputs: Inputs, sales: Sales) -> np.ndarray:
    """Any home gives the same index, because the branches meet only in a sum."""
    count = len(sales.periods)
    one_home = {name: array[[0] * count] for name, array in inputs.items()}
    path = network(one_home | {"period": np.eye(count)}).numpy().ravel()
    residual = 100 * np.exp(path - path[0])
    return residual


def _values_and_index(answer: Any, network: Any, inputs: Inputs, sales: Sales) -> Any:
    date_values, index = _pair(answer)
    date_values = _column(date_values, len(sales.periods), "`date_values`")
    return *_beside_network(index, network, inputs, sales), date_values


def other_values(reading: Any) -> bool:
    """Those are not the date's SHAP values. `shap_values` gives an array for each input. Take the
    period's, and sum it over *all* of its dummies, even those that are 0."""
    _, path, date_values = reading
    return not np.ptp(date_values - path) < 1e-3


def not_from_a_sample(reading: Any) -> bool:
    """Against a sample of sales, the date's SHAP value is negative in cheap quarters and positive
    in dear ones, and no quarter's is exactly 0. Hand in the values as DeepExplainer gave them."""
    date_values = reading[2]
    return not (date_values.min() < 0 < date_values.max()) or date_values[0] == 0


@lesson.exercise(
    hint="DeepExplainer takes lists of arrays, in the order of the network's inputs. Give it "
    "`explainable(network)`, inside `with shap_rules():`.",
    second_hint="`[tensor.name for tensor in network.inputs]` gives that order. Of the arrays "
    "that `shap_values` returns, take the period's, and sum it with `axis=(1, 2)`.",
    probe=_values_and_index,
    compare=False,
    diagnoses=(other_values, not_from_a_sample, *READING),
)
def attributional(network: Any, inputs: Inputs, sales: Sales) -> Any:
    """It equals your residual index, as it must in an additive network. That tests your code."""
    import shap

    from hpi_teach.network.shap_support import explainable, shap_rules

    count = len(sales.periods)
    order = [tensor.name for tensor in network.inputs]
    background = [inputs[name][:50] for name in order]
    redated = [np.eye(count) if name == "period" else inputs[name][[0] * count] for name in order]
    with shap_rules():
        explainer = shap.DeepExplainer(explainable(network), background)
        date_values = explainer.shap_values(redated)[order.index("period")].sum(axis=(1, 2))
    shap_index = 100 * np.exp(date_values - date_values[0])
    attributional = (date_values, shap_index)
    return attributional


# Where the notebook passes no answer to an earlier stage, its solution stands in.
lesson.makers |= {name: stage.solution for name, stage in lesson.exercises.items()}

lesson.open_question(
    "who_wins_the_town",
    "Uncover the town's truth. Which line is worst? Did your network beat the hedonic index?",
    "The median is far off, because the composition of the sales drifts. The network and the "
    "regression are usually within a few tenths of a point of each other. With hundreds of sales "
    "a quarter there is little left to gain, and the network gave up some of those sales for "
    "validation.",
    settings={"truth": ...},
)
lesson.open_question(
    "without_a_truth",
    "Suppose that the truth had stayed hidden. What evidence would you have for your indices?",
    "The network agrees with the hedonic baseline, its residuals show no trend over the quarters, "
    "and a second seed draws much the same path. None of that would reveal a feature that is "
    "missing from the records.",
    settings={},
)

lesson.question(
    "nan_loss",
    "Your loss is NaN from the very first batch. Where do you look first?",
    right=("At gaps in the inputs", "One NaN spreads to the loss, and from there to every weight."),
    wrong=[
        ("At the number of epochs", "More steps cannot repair a NaN."),
        ("At the width of the hidden layer", "Any width gives a finite first loss."),
        ("At the held-out sales", "They take no part in the training loss."),
    ],
)
lesson.question(
    "flat_but_fits",
    "Your index is flat and the baseline climbs, yet the network fits every quarter. What now?",
    right=(
        "Look for the date in a feature",
        "The rise is in the network, but in the wrong branch.",
    ),
    wrong=[
        (
            "Train for many more epochs than before",
            "That is for a trend in the residuals.",
        ),
        ("Add dropout", "That is for a held-out curve that turns up."),
        (
            "Trust the network",
            "A good fit does not show which branch holds the rise.",
        ),
    ],
)
lesson.question(
    "last_year_held_out",
    "Why not hold out the whole last year, as a forecaster would?",
    right=(
        "Its levels would never be trained",
        "Each quarter's weight learns only from its sales.",
    ),
    wrong=[
        ("A year has too few sales to give a steady score", "It has well over a thousand."),
        ("The homes would leak into the training", "Held-out sales take no part in it."),
        ("The target could not be centred", "Any constant near the mean will do."),
    ],
)
lesson.question(
    "twenty_seeds",
    "You try 20 seeds, and keep the one closest to the truth. What is its error worth?",
    right=("It flatters the method", "You chose by that score. On a new town, expect the average."),
    wrong=[
        ("It is what to expect on real sales", "Real sales have no truth to choose a seed by."),
        ("It shows that this seed is better", "It was luckier here. Try it on another town."),
    ],
)
