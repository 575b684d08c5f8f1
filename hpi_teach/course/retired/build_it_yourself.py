"""What has left lesson 11."""

from typing import Any

import numpy as np

from hpi_teach.course.checks import home_paths
from hpi_teach.course.checks.home_paths import as_index
from hpi_teach.course.lessons import build_it_yourself
from hpi_teach.course.lessons.build_it_yourself import READING, Inputs, _column
from hpi_teach.course.retired import retired_from
from hpi_teach.course.town import Town
from hpi_teach.data.sales import Sales

lesson = retired_from(build_it_yourself.lesson)


@lesson.exercise(
    hint="Add two layers: `exposure` on the last hidden layer, and `movement` on a few waves of "
    "the period. Multiply them, sum the products, and add that to the output.",
    second_hint="Make the waves for *your* number of quarters. Start the movements at zero, but "
    "not the exposures, and train for 600 steps or more.",
    probe=lambda model, inputs, sales, baseline, town, held_out: home_paths.examine(
        model, inputs, sales, baseline, town.truth, held_out
    ),
    **home_paths.BY_BEHAVIOUR,
)
def home_network(inputs: Inputs, target: np.ndarray, held_out: np.ndarray) -> Any:
    """It found which homes move together, from the prices alone."""
    import keras
    from keras import layers

    keras.utils.set_random_seed(0)
    count = inputs["period"].shape[1]
    waves = np.cos(np.pi * np.outer((np.arange(count) + 0.5) / count, [1, 2, 3, 4]))
    given = {name: keras.Input(array.shape[1:], name=name) for name, array in inputs.items()}
    at_zero = {"use_bias": False, "kernel_initializer": "zeros"}
    level = layers.Dense(1, **at_zero)(given["period"])
    movement = layers.Dense(2, **at_zero)(given["period"] @ waves.astype("float32"))

    place = layers.Embedding(int(inputs["district"].max()) + 1, 3)(given["district"])
    hidden = layers.Concatenate()([given["numbers"], layers.Flatten()(place)])
    hidden = layers.Dense(32, activation="relu")(hidden)
    quality, exposure = layers.Dense(1)(hidden), layers.Dense(2)(hidden)
    own_growth = keras.ops.sum(layers.Multiply()([exposure, movement]), axis=1, keepdims=True)
    home_network = keras.Model(list(given.values()), layers.Add()([level, quality, own_growth]))

    seen = {name: array[~held_out] for name, array in inputs.items()}
    schedule = keras.optimizers.schedules.CosineDecay(0.015, 16 * 40)
    home_network.compile(keras.optimizers.Adam(schedule), "mse", steps_per_execution=4)
    home_network.fit(seen, target[~held_out], (~held_out).sum() // 40 + 1, epochs=16, verbose=0)
    return home_network


def _beside_my_path(
    answer: Any, home_network: Any, inputs: Inputs, sales: Sales, town: Town
) -> Any:
    rows = np.array([sales.table.index.get_loc(town.my_row), *range(home_paths.HOMES)])
    paths = home_paths.sold_in_every_period(home_network, inputs, sales, rows)
    return _column(answer, len(sales.periods), "An index"), paths[0], paths[1:].mean(axis=0)


def against_other_homes(reading: Any) -> bool:
    """That holds only about half of what is particular to your home. Explain it against itself in
    the base period, so that only the date differs."""
    values, path, market = reading
    half_way = as_index((path + market) / 2)
    return np.linalg.norm(values - half_way) < 0.4 * np.linalg.norm(as_index(path) - half_way)


@lesson.exercise(
    hint="It is exercise 8 again, with your own row, the new network and a background of one sale.",
    second_hint="The background is the first row of each of your redated arrays: the same home, "
    "in the base period.",
    probe=_beside_my_path,
    compare=False,
    diagnoses=(against_other_homes, *READING),
)
def my_home(home_network: Any, inputs: Inputs, sales: Sales, town: Town) -> np.ndarray:
    """You read your network rightly, so any gap is its own error: one home is much harder than a
    town. You have gone from a table to the index of a single home."""
    import shap

    from hpi_teach.network.shap_support import explainable, shap_rules

    count = len(sales.periods)
    rows = [sales.table.index.get_loc(town.my_row)] * count
    redated = [np.eye(count), inputs["numbers"][rows], inputs["district"][rows]]
    with shap_rules():
        explainer = shap.DeepExplainer(explainable(home_network), [part[:1] for part in redated])
        my_home = 100 * np.exp(explainer.shap_values(redated)[0].sum(axis=(1, 2)))
    return my_home


lesson.open_question(
    "who_wins_the_home",
    "Now choose your home's truth. What changes, and why?",
    "The town's indices are now several percent off, however well they were trained, because they "
    "have one path for all. Your home's own line is usually closer, but not in every town: it is "
    "the path of homes that the network finds similar to yours.",
)


lesson.makers |= {name: stage.solution for name, stage in lesson.exercises.items()}
