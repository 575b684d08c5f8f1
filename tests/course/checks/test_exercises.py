"""What a check says about answers that no lesson foresaw."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from hpi_teach.course.checks import keras_models
from hpi_teach.course.checks.exercise import Exercise
from hpi_teach.course.checks.givens import Givens
from hpi_teach.course.lesson import Lesson


def judge(answer, expected, mistakes=(), **options):
    exercise = Exercise(lambda: expected, "A hint.", mistakes=list(mistakes), **options)
    return exercise.judge(answer, Givens({}))


@pytest.mark.parametrize(
    ("answer", "expected", "words"),
    [
        (152, 152.5, "keep more digits"),
        (1980, 1985, "too low"),
        (7, 0, "too high"),
        ([1, np.nan], [1, 2], "missing"),
        ([2, 1, 7], [1, 2, 4], "not the expected result"),
        ([1, 2, 7], [1, 2, 4], "number 3 is the first"),
        ("Duplex", "OneFam", "not the expected result"),
        (None, 3, "`None`"),
        ((5, 000), 5000, "comma"),
        ((1, 250, 000), 1_250_000.0, "comma"),
        ((0, 35), 0.35, "point for decimals"),
        ((5, 000, 100), (5000, 100), "comma"),
        ([150, 000, 200, 000], pd.Series([150_000, 200_000]), "comma"),
        ([1, 2, 3], [1, 2], "Expected 2 values"),
        ((5, 100), (5000, 100), "number 1 is the first"),
        ("$5,000", 5000, "That is text"),
        ("12%", 12, "That is text"),
        (pd.Series([1]).median, 1, "`median()`"),
    ],
)
def test_a_wrong_answer_gets_a_clue(answer, expected, words):
    verdict = judge(answer, expected)
    assert (verdict.outcome, verdict.mistake) == ("not yet", None)
    assert words in verdict.message


def test_a_function_that_returns_nothing_is_told_so():
    verdict = judge(lambda x: None, abs, probe=lambda function: [function(-1), function(2)])
    assert "`return`" in verdict.message


def test_an_exact_mistake_is_named_before_one_that_is_only_near():
    def left_in_logs():
        return 0.30

    def gave_a_fraction():
        return 0.3499

    verdict = judge(0.35, 34.99, [left_in_logs, gave_a_fraction], atol=0.06)
    assert verdict.mistake == "gave_a_fraction"


@pytest.mark.parametrize(
    ("answer", "mistake"),
    [(0.93656, None), (0.94, None), (0.937, None), (0.93532, "of_test"), (0.935, "of_test")],
)
def test_a_mistake_inside_the_tolerance_is_named_unless_rounding_explains_it(answer, mistake):
    def of_test():
        return 0.93532

    verdict = judge(answer, 0.93656, [of_test], atol=0.005)
    assert (verdict.outcome == "right", verdict.mistake) == (mistake is None, mistake)


def test_a_table_of_one_column_passes_for_a_set_or_a_pair():
    assert judge(pd.DataFrame({"mean": [1.5, 2.5]}), (1.5, 2.5)).outcome == "right"
    assert judge(pd.DataFrame({"row": [80, 45]}), {45, 80}).outcome == "right"
    assert judge(pd.DataFrame({"row": [80, 46]}), {45, 80}).outcome == "not yet"


def test_a_sparse_matrix_passes_for_a_table():
    table = pd.DataFrame({"a": [0, 1, 0], "b": [1, 0, 0]})
    assert judge(sparse.csr_matrix(table), table).outcome == "right"
    assert judge(sparse.csr_matrix(1 - table), table).outcome == "not yet"


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda area: slope * area, "The name `slope` is not defined"),  # noqa: F821
        (lambda area: max(0, area), "passes many"),
        (lambda area: area ^ 2, "`**`"),
        (lambda area, slope: area, "calls your function with `x`"),
        (lambda area: int("wide"), "Call it yourself"),
        (7, "Expected a function, but got a single number"),
        (eval("lambda area: area['size']"), "stops."),
    ],
)
def test_a_function_that_fails_is_explained_in_plain_words(function, words):
    assert words in judge(function, lambda x: x, probe=lambda f: f(np.array([1.0, 2.0]))).message


def test_a_comma_inside_a_function_is_found():
    def price(area):
        return 5,000 + 100 * area  # fmt: skip

    def no_fault_of_commas(area):
        return np.clip(area, 0,100)  # fmt: skip

    for function in (price, no_fault_of_commas):
        verdict = judge(function, lambda area: 5000 + 100 * area, probe=lambda f: f(np.arange(3)))
        assert ("comma" in verdict.message) == (function is price)


def test_a_keras_model_is_tried_however_it_takes_its_inputs():
    import keras

    a, b = keras.Input((2,), name="a"), keras.Input((), name="b")
    total = keras.ops.sum(a, axis=1, keepdims=True) - b[:, None]
    data = {"a": np.ones((3, 2)), "b": np.arange(3), "unused": None}
    for inputs in ([a, b], [b, a], {"b": b, "a": a}):
        assert keras_models.outputs(keras.Model(inputs, total), data).ravel().tolist() == [2, 1, 0]

    layer = keras.layers.Dense(1)
    for answer, words in [
        (layer(a), "`keras.Model(inputs, output)`"),
        (keras.Sequential([layer]), "`keras.Input(shape=...)`"),
        (keras.Model(a, layer(a)), "`shape=(2,)`, but the data need `shape=(3,)`"),
        (keras.Model([a, b], total), "needs 1 input"),
        (layer, "Expected a Keras model"),
    ]:
        options = {"compare": False, "probe": lambda m: keras_models.outputs(m, np.ones((4, 3)))}
        assert words in judge(answer, None, **options).message


def test_what_a_learner_trained_is_diagnosed_without_running_the_solution():
    lesson = Lesson("99_example", "Example")

    @lesson.given
    def truth():
        return 153

    @lesson.exercise(
        "First.", second_hint="Second.", compare=False, remark=lambda end: f"At {end}."
    )
    def end():
        """Well trained."""
        raise AssertionError("too slow for a check")

    @end.diagnosis
    def undertrained(end, truth):
        """Train for longer."""
        return end < truth - 5 and f"It ends at {end}, not {truth}."

    assert "It ends at 114, not 153. Train for longer." in repr(lesson.check("end", 114))
    assert repr(lesson.check("end", 150)) == "Right. At 150. Well trained."
    assert "not 200" in repr(lesson.check("end", 150, truth=200))
    assert "Not attempted" in repr(lesson.check("end", 150, truth=...))
    assert "Second.</details>" in lesson.hint("end")._repr_html_()


def test_replacing_a_given_remakes_only_those_that_are_made_from_it():
    makers = {"data": lambda: object(), "slope": lambda: 1, "twice": lambda slope: 2 * slope}
    givens = Givens(makers)
    assert givens["twice"] == 2
    yours = givens.replacing({"slope": 5})
    assert (yours["twice"], givens["twice"]) == (10, 2)
    assert yours["data"] is givens["data"]
