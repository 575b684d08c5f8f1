"""The checks name what is wrong with a trained network, and lessons 8 to 13 say what is so."""

import ast
import re

import keras
import kernels
import numpy as np
import pytest

import hpi_teach as hpi
from hpi_teach.course import lesson_network
from hpi_teach.course.checks import training
from hpi_teach.course.checks.failures import NotYet
from hpi_teach.course.lesson_network import FEATURES, build, prepare, smooth, take, train
from hpi_teach.course.lessons import borrowing

SALES, TRUTH = hpi.simulate_market(size=3000, freq="quarter", seed=5)
INPUTS, TARGET = prepare(SALES), SALES.log_prices - SALES.log_prices.mean()
HELD_OUT = np.arange(len(SALES)) % 3 == 0
BASELINE = hpi.hedonic_index(SALES.subset(~HELD_OUT), FEATURES)


@pytest.fixture(scope="module")
def healthy():
    model = build(INPUTS, seed=7)
    return train(model, take(INPUTS, ~HELD_OUT), TARGET[~HELD_OUT]).model


def copy_of(model, inputs=INPUTS, levels=None):
    twin = build(inputs)
    twin.set_weights(model.get_weights())
    if levels is not None:
        twin.get_layer("level").set_weights([np.reshape(levels, (-1, 1))])
    return twin


def levels_of(model):
    return model.get_layer("level").get_weights()[0].ravel()


def then(model, change):
    return keras.Model(model.inputs, change(model.output))


def fault(model, inputs=INPUTS, baseline=BASELINE):
    return training.first_fault(training.examine(model, inputs, SALES, baseline, HELD_OUT))


def test_a_healthy_network_passes_beside_the_baseline_or_the_truth(healthy):
    assert fault(healthy) is fault(healthy, baseline=TRUTH) is None


def test_a_network_that_starts_its_bias_at_the_mean_is_not_called_uncentred(healthy):
    for share, expected in [(1, None), (0.5, "undertrained")]:
        model = copy_of(healthy, levels=share * levels_of(healthy))
        model.get_layer("quality").bias.assign_add([SALES.log_prices.mean()])
        assert fault(model) == expected


def test_a_target_that_was_not_centred_or_was_scaled_is_named(healthy):
    assert fault(train(build(INPUTS), INPUTS, SALES.log_prices).model) == "uncentred"
    assert fault(then(healthy, lambda output: output / TARGET.std())) == "rescaled"


@pytest.mark.parametrize("rows", ["as the date", "as two columns that add up to it"])
def test_the_same_flat_index_is_a_leak_only_if_the_prices_fit(healthy, rows):
    half = levels_of(healthy) / 2
    flat = copy_of(healthy, levels=half)
    assert fault(flat) == "undertrained"

    noise = np.random.default_rng(0).normal(size=len(SALES)) * (rows != "as the date")
    extra = np.column_stack([half[SALES.period_codes] - noise, noise])
    door = keras.Input((2,), name="door")
    output = flat.output + keras.ops.sum(door, axis=1, keepdims=True)
    assert fault(keras.Model([*flat.inputs, door], output), INPUTS | {"door": extra}) == (
        "leaking_time"
    )


@pytest.mark.parametrize(
    ("rows", "expected"),
    [(HELD_OUT, "saw_the_held_out"), (HELD_OUT | ~HELD_OUT, "nothing_held_out")],
)
def test_a_network_that_was_trained_on_the_held_out_sales_is_not_passed(rows, expected):
    assert fault(train(build(INPUTS), take(INPUTS, rows), TARGET[rows]).model) == expected


def test_to_score_a_network_on_all_sales_is_not_to_train_it_on_them(healthy):
    healthy.evaluate(INPUTS, TARGET, batch_size=1000, verbose=0)
    assert fault(healthy) is None


def test_levels_that_never_moved_are_told_from_too_few_steps(healthy):
    assert fault(copy_of(healthy, levels=0 * levels_of(healthy))) == "level_stuck"


def test_an_index_that_differs_for_no_known_reason_is_not_passed(healthy):
    steeper = hpi.PriceIndex.from_series(BASELINE.values**1.5)
    assert fault(healthy, baseline=steeper) == "off_baseline"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda output: output * np.nan, "NaN"),
        (lambda output: 500_000 * keras.ops.exp(output), "log prices"),
        (lambda output: keras.ops.concatenate([output, output], 1), "one number for each sale"),
    ],
)
def test_what_cannot_be_measured_is_refused_in_words(healthy, change, words):
    with pytest.raises(NotYet, match=words):
        fault(then(healthy, change))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("optimizer", "rate", "expected"),
    [
        ("Adam", 0.001, "undertrained"),
        ("Adam", 1.0, "rate_too_high"),
        ("SGD", 1.0, "rate_too_high"),
    ],
)
def test_too_high_a_learning_rate_is_told_from_too_few_steps(optimizer, rate, expected):
    model = build(INPUTS)
    model.compile(getattr(keras.optimizers, optimizer)(rate), "mse")
    model.fit(INPUTS, TARGET, 100, verbose=0)
    try:
        assert fault(model) == expected
    except NotYet as refusal:
        assert refusal.mistake == expected


def verdict(module, name, answer):
    judged = module.lesson.exercises[name].judge(answer, module.lesson.givens)
    return judged.mistake or judged.outcome


@pytest.mark.slow
def test_a_penalty_is_called_too_weak_or_too_strong():
    inputs, target = (borrowing.lesson.givens[name] for name in ("town_inputs", "town_target"))
    assert verdict(borrowing, "town_network", build(inputs)) == "undertrained"
    model = train(build(inputs), inputs, target).model
    evidence = target - model(inputs).numpy().ravel() + inputs["period"] @ levels_of(model)
    for strength, expected in [(1, "too_rough"), (100, "right"), (3000, "too_stiff")]:
        levels = smooth(evidence, inputs["period"], np.ones(len(target)), strength)
        assert verdict(borrowing, "town_network", copy_of(model, inputs, levels)) == expected


def test_the_default_limit_of_the_huber_loss_leaves_a_dent():
    inputs, spoiled = (borrowing.lesson.givens[name] for name in ("inputs", "spoiled"))
    model = build(inputs, penalty=lesson_network.StepPenalty(50, len(spoiled)))
    train(model, inputs, spoiled, loss="huber")
    assert verdict(borrowing, "robust", model) == "still_dented"


def test_a_penalty_that_keras_cannot_train_with_is_refused():
    def in_numpy(levels):
        return keras.ops.sum(np.diff(levels, 2, axis=0) ** 2)

    assert verdict(borrowing, "bend_penalty", in_numpy) == "not yet"


def written_in(name):
    """The functions and classes that a notebook defines, beside the imports that they need."""
    code = [cell.source for cell in kernels.read(name).cells if cell.cell_type == "code"]
    kinds = ast.FunctionDef | ast.ClassDef
    nodes = [node for node in ast.parse("\n".join(code)).body if isinstance(node, kinds)]
    names = {"np": np, "keras": keras, "layers": keras.layers, "features": FEATURES}
    exec(compile(ast.Module(nodes, []), name, "exec"), names)
    return names


def test_later_lessons_import_what_lessons_9_and_12_write_out(healthy):
    written = written_in("08_two_branch_network") | written_in("13_borrowing")
    for name, array in written["prepare"](SALES).items():
        np.testing.assert_array_equal(array, INPUTS[name])
    np.testing.assert_array_equal(written["build"](INPUTS)(INPUTS), build(INPUTS)(INPUTS))
    arguments = TARGET, INPUTS["period"], 1.0 * HELD_OUT, 30
    np.testing.assert_allclose(written["smooth"](*arguments), smooth(*arguments))
    levels = levels_of(healthy)
    assert written["StepPenalty"](3, 7)(levels) == lesson_network.StepPenalty(3, 7)(levels)


def test_the_smoother_gives_each_neighbour_the_say_of_so_many_sales():
    weights = 1.0 * (SALES.period_codes != 5)
    levels = smooth(TARGET, INPUTS["period"], weights, 20)
    own = TARGET[SALES.period_codes == 9]
    assert levels[9] == pytest.approx((own.sum() + 20 * (levels[8] + levels[10])) / (len(own) + 40))
    assert levels[5] == pytest.approx((levels[4] + levels[6]) / 2)


def figures(name, pattern, tmp_path_factory):
    """The numbers that a solved lesson shows."""
    text = "\n".join(map(kernels.shown, kernels.run_lesson(name, tmp_path_factory)[1].cells))
    return [float(figure) for figure in re.search(pattern, text).groups()]


@pytest.mark.slow
def test_lesson_13_the_penalty_brings_the_gain_to_network_and_regression(tmp_path_factory):
    pattern = r"network, smoothed: error (\S+)%\sregression, smoothed: error (\S+)%"
    assert max(figures("13_borrowing", pattern, tmp_path_factory)) < 2  # 3.7 without it
