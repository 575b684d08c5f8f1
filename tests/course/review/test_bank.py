"""The bank covers the course, its numbers follow the seed, and its answers are right."""

import re

import numpy as np
import pytest
from scipy import optimize
from sklearn.metrics import r2_score

from hpi_teach.course.lessons import review_1
from hpi_teach.course.notebooks import topic
from hpi_teach.course.review.bank import PROBLEMS
from hpi_teach.course.review.problem import Drawn
from hpi_teach.course.syllabus import SYLLABUS

BANK = {problem.name: problem for problem in PROBLEMS}


def test_every_lesson_after_the_tour_has_a_problem():
    lessons = {topic(name) for name, entry in SYLLABUS.items() if entry.number}
    assert {problem.topic for problem in PROBLEMS} == lessons
    assert len(BANK) == len(PROBLEMS)


@pytest.mark.parametrize("problem", PROBLEMS, ids=BANK)
def test_a_rounded_answer_is_right_and_each_mistake_is_explained(problem):
    draws = [problem.draw(str(seed)) for seed in range(12)]
    assert len({drawn.text for drawn in draws}) > 5
    assert problem.draw("0") == draws[0]
    for drawn in draws:
        assert drawn.judge(round(drawn.answer, problem.digits)).outcome == "right"
        exec(drawn.exercise.solution_code(), names := {"np": np})
        assert names[problem.name] == pytest.approx(drawn.answer)
        assert drawn.mistakes
        for words, value in drawn.mistakes.items():
            assert drawn.judge(round(value, problem.digits)).message == words
    assert draws[0].judge(round(draws[0].answer) + 2).outcome == "not yet"


@pytest.mark.parametrize("problem", PROBLEMS, ids=BANK)
def test_a_calculator_gets_each_result_of_the_working(problem):
    keys = {"×": "*", "÷": "/", "−": "-", "²": "**2", "^": "**", "√": "sqrt", ",": ""}
    for drawn in map(problem.draw, "abcdefghij"):
        for line in drawn.working[1:]:
            assert re.fullmatch(r"[A-Z][a-z ]+: (exp|[\d.,() +−×÷²^√])+ [=≈] −?[\d.,]+", line)
            keyed, sign, result = re.split(" ([=≈]) ", line.translate(str.maketrans(keys)))
            value = eval(keyed.partition(": ")[2], {"exp": np.exp, "sqrt": np.sqrt})
            digit = 10.0 ** -len(result.partition(".")[2])
            assert value == pytest.approx(float(result), abs=1e-6 if sign == "=" else 0.51 * digit)
        assert drawn.judge(float(result)).outcome == "right"


def test_a_slip_in_a_review_is_told_in_the_questions_numbers():
    drawn = Drawn(BANK["next_weight"], {"x": 3, "y": 8, "w": 1.5, "rate": 0.02})
    assert drawn.judge(22.5).message == "You get that if you leave out a factor: 0.02."
    assert drawn.judge(-21).message.endswith("Carry on from 2 × (1.5 × 3 − 8) × 3.")


def lowest(loss):
    return optimize.minimize_scalar(loss).x


def slope(loss, at):
    return (loss(at + 1e-5) - loss(at - 1e-5)) / 2e-5


def squares(values):
    return len(values) * np.var(values)


OTHER_WAYS = {
    "r_squared": lambda spread, left: r2_score([-spread, spread], [left - spread, spread - left]),
    "split_gain": lambda small, low, large, high: squares([low] * small + [high] * large),
    "next_weight": lambda x, y, w, rate: w - rate * slope(lambda w: (w * x - y) ** 2, w),
    "hidden_gradient": lambda w, v, x, y: slope(lambda w: (v * max(w * x, 0) - y) ** 2, w),
    "ridge_effect": lambda count, mean, strength: lowest(
        lambda b: count * (mean - b) ** 2 + strength * b**2
    ),
    "smoothed_level": lambda count, own, before, after, strength: lowest(
        lambda b: count * (own - b) ** 2 + strength * ((b - before) ** 2 + (after - b) ** 2)
    ),
}


@pytest.mark.parametrize("name", OTHER_WAYS)
def test_a_formula_agrees_with_another_way_to_the_answer(name):
    drawn = BANK[name].draw("any")
    assert drawn.answer == pytest.approx(OTHER_WAYS[name](**drawn.numbers), rel=1e-5)


def test_a_review_checks_against_the_numbers_that_it_shows():
    lesson, old = review_1.lesson, BANK["r_squared"].draw("1")
    new = BANK["r_squared"].draw("Ada")
    try:
        lesson.draw("Ada")
        assert lesson.ask("r_squared").text == new.text
        outcomes = [lesson.check("r_squared", d.answer).facts["outcome"] for d in (old, new)]
    finally:
        lesson.draw(1)
    assert outcomes == ["not yet", "right"]
