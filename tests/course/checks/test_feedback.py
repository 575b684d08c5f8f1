"""The mistakes that no lesson lists are named, changes are noticed, and attempts are recorded."""

import ast
import contextlib
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter

from hpi_teach.course import lesson as lesson_module
from hpi_teach.course.checks import changes, own_code, progress
from hpi_teach.course.checks.givens import Givens
from hpi_teach.course.checks.own_code import OwnCode
from hpi_teach.course.checks.slips import slips_of
from hpi_teach.course.lesson import Lesson

TRAIN, TEST = np.array([3.0, 5.0, 11.0, 17.0]), np.array([2.0, 9.0, 37.0])


@pytest.fixture
def lesson():
    lesson = Lesson("99_example", "Example")
    lesson.makers |= {"train": lambda: TRAIN, "test": lambda: TEST}

    @lesson.exercise("Do *not* peek at `a *b* c`.")
    def error(train, test):
        """In percent."""
        error = 100 * np.abs(test / train.mean() - 1).mean()
        return error

    @lesson.exercise("The centre.")
    def centre(train):
        """Of the training set."""
        centre = train[train > 3].mean() + 0.5
        return centre

    lesson.question("sign", "Which?", ("This", "Yes."), [("That", "No.")])
    return lesson


@pytest.fixture
def notebook(monkeypatch):
    variables = {}
    for module in (changes, own_code, lesson_module):
        monkeypatch.setattr(module, "notebook_variables", lambda: variables)
    return variables


RIGHT = 100 * (7 / 9 + 0 + 28 / 9) / 3


@pytest.mark.parametrize(
    ("name", "answer", "mistake"),
    [
        ("error", RIGHT / 100, "fraction_for_percentage"),
        ("error", -RIGHT, "wrong_sign"),
        ("error", 100 * (14 + 7 + 21) / 16 / 3, "fitted_on_the_test_set"),
        ("error", 100 * (6 + 4 + 2 + 8) / 9 / 4, "scored_on_the_training_set"),
        ("error", 100 * 21 / 27, "abs_left_out"),
        ("error", 21 / 27, "abs_left_out"),
        ("centre", 33.5, "sum_for_mean"),
        ("centre", 11, "term_left_out"),
        ("centre", 9.5, "all_rows"),
        ("centre", 42.17, ""),
    ],
)
def test_a_slip_is_named_from_the_solution_alone(lesson, name, answer, mistake):
    facts = lesson.check(name, answer).facts
    assert (facts["outcome"], facts["mistake"]) == ("not yet", mistake)


def typed(notebook, lesson, name, code):
    """Run a learner's cell, which ends in the answer, and check that."""
    *steps, answer = code.splitlines()
    cell = "\n".join([*steps, f"{name} = {answer}"])
    notebook.setdefault("In", [""]).append(f"{cell}\nlesson.check('{name}', {name})")
    exec(cell, notebook)
    return lesson.check(name, notebook[name])


@pytest.mark.parametrize(
    ("code", "mistake", "words"),
    [
        (
            "train[train > 3].mean() + 0.05",
            "wrong_number",
            "`0.05` in the wrong place, where `0.5` belongs",
        ),
        (
            "other[other > 3].mean() + 0.5",
            "wrong_variable",
            "`other` in the wrong place, where `train` belongs",
        ),
        ("np.log(train[train > 3]).mean() + 0.5", "step_too_many", "`log`"),
        ("train[train > 3].mean() + 0.5 + extra", "term_too_many", "`extra`"),
        ("train[train > 3].mean() / extra + 0.5", "term_too_many", "divide by `extra`"),
        ("np.median(train) / 7", "", "`median`, where the worked solution uses `mean`"),
        ("train[train > 3].std() + 0.5", "std_for_mean", "`std` where `mean`"),
        ("np.ptp(other) / 9", "other_data", "uses `other`, but never `train`"),
        ("17.5", "max_for_mean", "`max` where `mean`"),  # from a calculator
        ("np.ptp(train) + 7 / 2", "", "too high"),  # the same number, by coincidence
    ],
)
def test_the_learners_code_suggests_slips_and_rules_out_others(
    lesson, notebook, code, mistake, words
):
    notebook |= {"np": np, "train": TRAIN, "other": 2 * TEST, "extra": 1.234}
    card = typed(notebook, lesson, "centre", code)
    assert card.facts["mistake"] == mistake and words in card.text


def test_another_option_and_dropped_rows_are_named(lesson, notebook):
    notebook |= {"prices": pd.Series(TRAIN), "rows": [0, 2]}
    lesson.makers["prices"] = lambda: pd.Series(TRAIN)

    @lesson.exercise("Cap them.")
    def capped(prices):
        capped = prices.clip(upper=10)
        return capped

    assert lesson.check("capped", pd.Series(TRAIN[:2])).facts["mistake"] == "only_some_rows"
    for code, mistake in [
        ("prices.clip(lower=10)", "wrong_option"),
        ("prices.iloc[rows].clip(upper=10)", "only_some_rows"),
    ]:
        assert typed(notebook, lesson, "capped", code).facts["mistake"] == mistake


def test_a_number_from_a_sum_is_not_taken_for_a_setting(lesson, notebook):
    @lesson.exercise("A ReLU.")
    def output():
        output = 3 * max(0.8 * 10 - 1, 0)
        return output

    assert "leave out a term: `1` in" in typed(notebook, lesson, "output", "3 * 8").text


def test_a_variable_of_the_solution_is_spelt_out_unless_it_changes(lesson):
    @lesson.exercise("Two sums.")
    def gap(train, test):
        low, parts = train.min(), []
        spread = train.max() - low
        parts.append(test.sum())
        gap = spread + np.mean(parts)
        return gap

    assert "a term: `train.max() - train.min()`. For help" in lesson.check("gap", 48).text
    assert "leave out a term. For help" in lesson.check("gap", 14).text


def test_work_in_earlier_cells_counts_and_no_call_of_the_learners_is_run_again(lesson, notebook):
    calls = []
    notebook |= {"train": TRAIN, "calls": calls, "top": 17.0, "In": ["not python!"]}
    notebook["In"].append("top = train.max()")
    card = typed(notebook, lesson, "centre", "calls.append(1)\ntop + 0.5")
    assert card.facts["outcome"] == "not yet" and "never" not in card.text and calls == [1]


def test_no_slip_swaps_a_column_for_its_table(notebook):
    def spread(homes):
        spread = homes["price"] - homes["price"].median()
        return spread

    notebook["homes"] = pd.DataFrame({"price": TRAIN, "size": TRAIN / 2})
    givens, sizes = Givens({}, notebook), []
    for slip in slips_of(spread, givens, OwnCode(ast.parse("homes['size'] - homes").body)):
        with contextlib.suppress(Exception):
            sizes.append(np.size(slip.answer()))
    assert max(sizes) == len(TRAIN)


def test_trying_out_slips_leaves_the_givens_as_they_were(lesson):
    lesson.makers["depths"] = lambda: [1, 2]

    @lesson.exercise("A loop.")
    def errors(depths):
        errors = []
        errors.append(2 * depths[-1])
        return errors

    assert lesson.check("errors", [77]).facts["outcome"] == "not yet"
    assert lesson.givens["depths"] == [1, 2]


@pytest.mark.slow
def test_arbitrary_numbers_are_seldom_given_a_name(lesson):
    numbers = np.random.default_rng(0).uniform(0, 200, 200)
    assert sum(bool(lesson.check("error", number).facts["mistake"]) for number in numbers) <= 6


def test_an_overwritten_variable_is_named_only_if_it_explains_the_answer(lesson, notebook):
    notebook |= {"train": 2 * TRAIN, "test": TEST}
    card = lesson.check("centre", 18.5)
    assert card.facts["mistake"] == "changed_variable" and "`train`" in card.text
    assert lesson.check("centre", 42.17).facts["mistake"] == ""
    assert lesson.check("centre", 11.5).facts["outcome"] == "right"


def test_an_answer_that_rests_on_a_stale_one_is_refused_until_that_is_made_again(lesson, notebook):
    notebook["town"] = pd.Series([1, 2])
    lesson.check("centre", 11.5, town=notebook["town"])
    notebook["town"] = pd.Series([1, 2])
    assert lesson.check("error", RIGHT, centre=11.5).facts["outcome"] == "right"
    notebook["town"] = pd.Series([1, 3])
    assert lesson.check("error", RIGHT, centre=11.5).facts["mistake"] == "stale_answer"
    lesson.check("centre", 11.5, town=notebook["town"])
    assert lesson.check("error", RIGHT, centre=11.5).facts["outcome"] == "right"


def test_a_name_without_quotes_or_misspelt_gives_no_traceback(lesson):
    centre = ...
    assert lesson.hint(centre).text == "The centre."
    centre = TRAIN
    assert "train[train > 3]" in lesson.solution(centre).code
    assert '`"centre"`' in lesson.hint("center").text
    assert '`"error"`' in lesson.hint().text


def test_a_card_sets_emphasis_and_leaves_its_verdict_in_the_output(lesson):
    assert "Do <em>not</em> peek at <code>a *b* c</code>" in lesson.hint("error")._repr_html_()
    data, metadata = DisplayFormatter().format(lesson.check("centre", 11))
    assert set(data) == {"text/plain", "text/html"}
    assert metadata["hpi_teach"]["mistake"] == "term_left_out"


def test_progress_holds_attempts_and_mistakes_but_no_answer(lesson):
    (progress.FOLDER / "98_example").mkdir(parents=True)
    (progress.FOLDER / "98_example" / "error.done").touch()  # as a released course left it
    for answer in (..., 11, 42.17):
        lesson.check("centre", answer)
    lesson.quiz().children[0].children[1].value = ("That", "No.")
    records = progress.read(progress.FOLDER)["example"]
    assert {name: (r.done, r.attempts, r.mistakes) for name, r in records.items()} == {
        "error": (True, 1, ()),
        "centre": (False, 2, ("term_left_out",)),
        "sign": (False, 1, ()),
    }
    assert not any("42.17" in path.read_text() for path in progress.FOLDER.rglob("*.*"))
    assert progress.WHAT_IS_RECORDED in (progress.FOLDER / "README.txt").read_text()


@pytest.mark.slow
def test_in_a_real_shell_no_wrong_answer_passes_and_every_right_one_does():
    benchmark = Path(__file__).parents[3] / "benchmarks" / "feedback.py"
    command = [sys.executable, benchmark, benchmark.with_name("wrong_answers.txt"), "00", "01"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    counts = {what: int(count) for count, what in re.findall(r"(?m)^(\d+) (\w+ answers .+)", shown)}
    named, unnamed = counts.pop("wrong answers named"), counts.pop("wrong answers not named", 0)
    assert list(counts) == ["right answers passed"] and named > 4 * unnamed
    assert "Your code uses `line`, but never `model`" in shown
