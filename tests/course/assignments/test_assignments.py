"""The assignments: their notebooks, solutions and mistakes, and the answers that they take."""

import functools
import json
import re

import nbformat
import numpy as np
import pandas as pd
import pytest
from classroom import (
    KEY,
    assign,
    fill,
    grade,
    grade_here,
    hand_in,
    marks,
    opened,
    solve,
    start_course,
    student_answers,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from kernels import noise, shown

from hpi_teach.course.assignments import data
from hpi_teach.course.checks.exercise import prose
from hpi_teach.course.classroom import assignment as assignments
from hpi_teach.course.classroom.answers.as_json import from_json, to_json
from hpi_teach.course.classroom.course_key import unseen_seed
from hpi_teach.course.classroom.grading.marking import figures, mark
from hpi_teach.course.classroom.grading.result import Result
from hpi_teach.course.classroom.handout import find_stamp
from hpi_teach.course.classroom.roster import Student
from hpi_teach.course.classroom.running.runner import Run
from hpi_teach.course.classroom.work import Work
from hpi_teach.course.notebooks import checked_in, with_solutions
from hpi_teach.course.site.pages import run

load_assignment = functools.cache(assignments.load_assignment)  # with the data that it has drawn
BUILT_IN = list(assignments.built_in())
each_assignment = pytest.mark.parametrize("name", BUILT_IN)


def as_received(answer):
    return from_json(to_json(answer))


def verdict_on(name, task, answer, seed=1, **earlier):
    assignment = load_assignment(name)
    givens = assignment.givens_for(seed)
    givens.known["answers"] = {task: as_received(value) for task, value in earlier.items()}
    return assignment.exercises[task].judge(as_received(answer), givens)


@pytest.mark.slow
@each_assignment
def test_the_solutions_earn_full_marks_and_give_the_markers_figures(tmp_path, monkeypatch, name):
    grade_here(monkeypatch, runs_wanted=1)
    assignment = load_assignment(name)
    start_course(tmp_path, ["model"])
    assert assign(tmp_path, name) == 0
    hand_in(tmp_path, "model", with_solutions(opened(tmp_path, "model"), assignment))
    assert grade(tmp_path, name) == 0
    row = marks(tmp_path)["model"]
    assert (row["notes"], row["total mark"]) == ("", "14.0")
    assert row["similar"].startswith("The code matches the solutions of")

    [run] = (tmp_path / "grades" / "runs").iterdir()
    texts = json.loads(run.read_bytes())[0]["answers"]
    answers = {task: from_json(text) for task, text in texts.items()}
    found = figures(assignment, answers, unseen_seed(KEY.encode(), name, "model"), 2)
    assert len(found) == {"1": 8, "2": 4, "3": 8, "4": 5, "5": 6}[name[0]]


@pytest.mark.slow
@pytest.mark.parametrize("name", BUILT_IN[1:])  # the first has a whole class in test_classroom
def test_another_way_earns_full_marks(tmp_path, monkeypatch, name):
    if not name.startswith("2"):  # one assignment trains its network in the real sandbox
        grade_here(monkeypatch, runs_wanted=1)
    start_course(tmp_path, ["student"])
    assert assign(tmp_path, name) == 0
    solve(tmp_path, "student", student_answers(name[0]))
    assert grade(tmp_path, name) == 0
    row = marks(tmp_path)["student"]
    assert (row["notes"], row["total mark"], row["similar"]) == ("", "14.0", "")


@each_assignment
def test_the_notebook_states_the_marks_that_are_given(name):
    assignment = load_assignment(name)
    cells = nbformat.read(assignment.notebook, as_version=4).cells
    text = "\n".join(cell.source for cell in cells)
    assert [*filter(None, map(checked_in, cells))] == [task.name for task in assignment.tasks]
    stated = re.findall(r"\*\*Task \d\*\* \((\d) marks?\)", text)
    assert [*map(int, stated)] == [task.marks for task in assignment.tasks]
    parts = re.findall(r"\((\d)\)", text.partition("The marks are for")[2])
    assert [*map(int, parts)] == [marks for marks, _ in assignment.rubric]
    assert (assignment.total_marks, assignment.written_marks) == (20, 6)
    assert not any(cell.get("outputs") for cell in cells)


@each_assignment
def test_a_handout_holds_no_solution_or_key(tmp_path, name):
    start_course(tmp_path, ["a", "b"])
    assert assign(tmp_path, name) == 0
    notebook, assignment = opened(tmp_path, "a"), load_assignment(name)
    assert KEY not in json.dumps(notebook) and KEY.encode().hex() not in json.dumps(notebook)
    stamps = [find_stamp(opened(tmp_path, student).cells[1].source) for student in "ab"]
    assert len({0, *(stamp.seed for stamp in stamps)}) == 3

    text = "\n".join(cell.source for cell in notebook.cells)
    assert set(re.findall(r"course\.assignments\b.*", text)) == {"course.assignments import data"}
    for task in assignment.tasks:
        lines = [line.strip() for line in task.solution_code().splitlines() if "=" in line]
        told = [prose(function) for function in [task.solution, *task.mistakes]]
        # The notebook itself shows how to unpack these two.
        lines = [line for line in lines if not line.endswith(("small_network", "to_explain"))]
        assert [secret for secret in lines + told if secret in text] == []
    assert not any(criterion in text for _, criterion in assignment.rubric)


@pytest.mark.slow
def test_a_blank_handout_runs_without_noise(tmp_path):
    """That of assignment 4 imports all that the others do, and SHAP."""
    start_course(tmp_path, ["a"])
    assert assign(tmp_path, 4) == 0
    notebook = opened(tmp_path, "a")
    notebook.cells.append(nbformat.v4.new_code_cell("work.mark()"))
    cells = run(notebook, tmp_path).cells
    assert noise(notebook) == []
    assert all(shown(cell).startswith("Not attempted.") for cell in filter(checked_in, cells))
    assert shown(cells[-2]).startswith("0 of 8 answers are ready.")
    assert shown(cells[-1]).startswith("Not marked.")


@pytest.mark.slow
@each_assignment
def test_each_mistake_is_named_and_a_classmates_figures_fail(name):
    assignment = load_assignment(name)
    givens, classmate = assignment.givens_for(2**31 - 1), assignment.givens_for(2)
    for task in assignment.tasks:
        for mistake in task.mistakes if task.compare else []:
            verdict = task.judge(as_received(givens.call(mistake)), givens)
            assert (verdict.mistake, verdict.message) == (mistake.__name__, prose(mistake))
        if task.compare:
            assert task.judge(as_received(givens.call(task.solution)), givens).outcome == "right"
            copied = as_received(classmate.call(task.solution))
            assert task.judge(copied, givens).outcome == "not yet"


def outcomes(name, typed_in=(), **answers):
    received = {task: as_received(answer) for task, answer in answers.items()}
    verdicts = load_assignment(name).judge(received, 1, typed_in=typed_in)
    return [verdicts[task].outcome for task in answers]


def test_a_slip_costs_marks_only_once():
    once = ["not yet", "right"]
    train, test = data.ames_homes(1)
    dummies = pd.get_dummies(train["Bldg_Type"], drop_first=True)
    columns = np.c_[dummies, train[["Gr_Liv_Area", "Year_Built"]], np.ones(1000)]
    effects = np.linalg.lstsq(columns, train["Sale_Price"], rcond=None)[0][:4]
    slipped = pd.get_dummies(test["Bldg_Type"], drop_first=True)
    gap = effects[0] - effects[2]
    assert outcomes("1", type_dummies=slipped, type_effects=effects, duplex_gap=gap) == [
        *once,
        "right",
    ]
    assert outcomes("1", type_effects=effects, duplex_gap=-gap) == ["not yet"] * 2
    assert outcomes("1", ["type_effects"], type_effects=[0] * 4, duplex_gap=0) == ["not yet"] * 2

    tracts, (weights, bias) = data.boston_tracts(1)[0], data.neuron(1)
    columns = np.c_[data.standardised(tracts, tracts), np.ones(380)]
    steps, prices = [np.r_[weights, bias]], tracts["CMEDV"].to_numpy()
    for _ in range(20):  # without the factor 2
        steps.append(steps[-1] - 0.05 * (columns @ steps[-1] - prices) @ columns / 380)
    loss = np.mean((columns @ steps[-1] - prices) ** 2)
    assert outcomes("2", next_weights=steps[1][:6], loss_after_20=loss) == once

    givens = load_assignment("3").givens_for(1)
    levels = 100 + 100 * np.log(givens["hedonic_levels"] / 100)
    indices = np.array([givens["median_levels"], levels, 1e4 / givens["repeat_levels"]])
    assert outcomes(
        "3",
        hedonic_levels=levels,
        last_interval=100 + 100 * np.log(givens["last_interval"] / 100),
        pair_matrix=-givens["pair_matrix"],
        repeat_levels=indices[2],
        updated_price=5e5 * levels[11] / levels[4],
        index_errors=np.linalg.norm(indices - givens["truth"].to_numpy(), axis=1) / 12**0.5,
    ) == [*once, *once, "right", "right"]


def test_rounding_is_named_when_it_is_the_only_fault():
    givens = load_assignment("3").givens_for(1)
    levels, price = givens["hedonic_levels"], givens["updated_price"]
    assert verdict_on("3", "hedonic_levels", levels.round(1)).mistake == "rounded"
    assert verdict_on("3", "updated_price", round(price, -4)).mistake == "rounded"
    assert verdict_on("3", "hedonic_levels", (levels + 0.2).round(1)).mistake is None
    assert verdict_on("3", "hedonic_levels", levels.round(3)).outcome == "right"


def test_a_slip_that_no_task_lists_is_named_without_quoting_the_solution():
    assignment, (train, test) = load_assignment("1"), data.ames_homes(1)
    answers = {
        "air_gap": train.query("Central_Air == 'Y'")["Sale_Price"].mean(),
        "air_premium": 1234.5,
        "type_effects": assignment.exercises["type_effects"].solution(test),
        "line_mae": np.nan,
        "split_mae": assignment.exercises["split_mae"].solution(
            *(homes.assign(Year_Built=homes["Year_Built"] + 1) for homes in (train, test))
        ),
        "tree_maes": np.divide(assignment.givens_for(1)["tree_maes"], 1000),
    }
    verdicts = assignment.judge(answers, 1)
    named = assignment.with_slips_named(verdicts, answers, 1, 2)
    assert {task: named[task].mistake for task in named if named[task] != verdicts[task]} == {
        "air_gap": "term_left_out",
        "type_effects": "fitted_on_the_test_set",
        "split_mae": "wrong_operator",
        "tree_maes": "in_thousands",
    }
    assert assignment.marks_for(named) == assignment.marks_for(verdicts)
    hint = assignment.exercises["air_gap"].hint
    assert named["air_gap"].message == f"You get that if you leave out a term. {hint}"


def test_the_depth_is_chosen_on_the_test_homes_only_in_format_1():
    assignment, (train, test) = load_assignment("1"), data.ames_homes(1)
    answers = {"tree_maes": assignment.exercises["tree_maes"].solution(train, test)}
    assert assignment.judge(answers, 1, format=1)["tree_maes"].outcome == "right"
    assert assignment.judge(answers, 1, format=2)["tree_maes"].outcome == "not yet"


@pytest.mark.slow
def test_the_summary_knows_of_a_crashed_task_and_of_typed_figures(tmp_path):
    start_course(tmp_path, ["a"])
    assert assign(tmp_path, 1) == 0
    changed = {"tree_maes": "tree_maes = 1 / 0", "split_mae": "split_mae = 51_377.2 - 918.5"}
    notebook = fill(opened(tmp_path, "a"), student_answers(1) | changed)
    next(cell for cell in notebook.cells if "1 / 0" in cell.source).metadata.tags = [
        "raises-exception"
    ]
    text = shown(run(notebook, tmp_path).cells[-1])
    assert text.startswith("7 of 8 answers are ready. Still to do: `tree_maes`.")
    assert "typed in for `split_mae`." in text and "hand it in" not in text


def test_a_students_data_never_change():
    """A class may be graded by a later release than the one that it worked with."""
    figures = [
        data.ames_homes(1)[1]["Sale_Price"].mean(),
        data.boston_tracts(1)[1]["CMEDV"].mean(),
        sum(np.sum(part) for part in [data.new_tract(1), *data.neuron(1), *data.small_network(1)]),
        sum(np.sum(part) for part in [*data.layer_widths(1), *data.neuron_to_explain(1)]),
        data.drifting_market(1)[0].table["sale_price"].mean(),
        data.network_market(1)[0]["sale_price"][:50].mean(),
        data.varied_market(1)[3].mean(),
    ]
    assert figures == pytest.approx(
        [230579.2, 22.538889, 28.154, 89.11, 614997.12, 610131.8, 110.778142], rel=1e-6
    )


def chain(*layers):
    import keras

    return keras.Sequential([keras.Input((6,)), *layers])


def test_each_fault_in_a_chain_of_layers_is_named():
    from keras.layers import Dense, Dropout

    first, second = data.layer_widths(1)
    faults = {
        "layer_sizes": chain(Dense(second, "relu"), Dropout(0.2), Dense(first, "relu"), Dense(1)),
        "activations": chain(Dense(first, "relu"), Dropout(0.2), Dense(second), Dense(1, "relu")),
        "dropout": chain(Dense(first, "relu"), Dense(second, "relu"), Dropout(0.2), Dense(1)),
    }
    for fault, network in faults.items():
        assert verdict_on("2", "built_network", network).mistake == fault
    untrained = verdict_on("2", "trained_network", faults["dropout"])
    assert untrained.mistake == "beats_the_line_in_training"

    # With more random hidden units than tracts, least squares learns the training tracts by heart.
    train = data.boston_tracts(1)[0]
    random, memoriser = np.random.default_rng(0), chain(Dense(400, "relu"), Dense(1))
    weights, biases = random.normal(size=(6, 400)), random.normal(size=400)
    hidden = np.maximum(data.standardised(train, train) @ weights + biases, 0)
    outputs = np.linalg.lstsq(hidden, train[["CMEDV"]], rcond=None)[0]
    memoriser.set_weights([weights, biases, outputs, np.zeros(1)])
    assert verdict_on("2", "trained_network", memoriser).mistake == "holds_up_in_testing"


def test_each_fault_in_two_branches_is_named():
    import keras
    from keras.layers import Concatenate, Dense

    keras.utils.set_random_seed(0)
    home, period = keras.Input((4,)), keras.Input((12,))
    quality, market = Dense(1)(Dense(3, "relu")(home)), Dense(1, use_bias=False)(period)
    additive = keras.Model([home, period], quality + market)
    tangled = keras.Model([home, period], Dense(1)(Dense(3, "relu")(Concatenate()([home, period]))))
    both = {"trained_network": additive, "tangled_network": tangled}
    biased, flat = keras.Model([home, period], quality + Dense(1)(period)), [100] * 12
    cases = [
        ("built_network", keras.Model(home, quality), {}, "two_inputs"),
        ("built_network", tangled, {}, "branches_meet_last"),
        ("built_network", biased, {}, "market_branch"),
        ("built_network", additive, {}, "property_branch"),
        ("trained_network", additive, {}, "fits_the_prices"),
        ("tangled_network", additive, {}, "mixes_home_and_quarter"),
        ("tangled_network", tangled, {}, "fits_the_prices"),
        ("residual_levels", flat, {}, "has_trained_network"),
        ("residual_levels", [1] * 12, both, "starts_at_100"),
        ("tangled_levels", flat, {}, "has_tangled_network"),
    ]
    for task, answer, earlier, fault in cases:
        assert verdict_on("4", task, answer, **earlier).mistake == fault
    for task, answer in {
        "residual_levels": flat,
        "sale_shares": [0] * 5,
        "tangled_levels": flat,
    }.items():
        assert verdict_on("4", task, answer, **both).outcome == "not yet"

    # A network that is built rightly on a wrong input earns its marks.
    fewer, (first, second) = keras.Input((11,)), data.layer_widths(1)
    quality = Dense(1)(Dense(second, "relu")(Dense(first, "relu")(home)))
    network = keras.Model([home, fewer], quality + Dense(1, use_bias=False)(fewer))
    dummies = pd.get_dummies(data.network_market(1)[0]["quarter"], drop_first=True)
    assert outcomes("4", period_inputs=dummies, built_network=network) == ["not yet", "right"]

    # Task 8 of format 1 asks for each sale in its own quarter, which lesson 10 calls biased.
    assignment, answers = load_assignment("4"), {"tangled_network": as_received(tangled)}
    task, givens = assignment.exercises["tangled_levels"], assignment.givens_for(1)
    givens.known["answers"] = answers
    answers["tangled_levels"] = givens.call(task.mistakes[0])
    assert assignment.judge(answers, 1, format=1)[task.name].outcome == "right"
    assert assignment.judge(answers, 1, format=2)[task.name].mistake == "kept_the_real_dates"


@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid", "softplus", "elu"])
def test_a_plain_network_predicts_as_keras_does(activation):
    from keras.layers import Activation, Dense, Dropout, Flatten

    hidden = [Dense(5, activation, bias_initializer="random_normal"), Dropout(0.5), Flatten()]
    model = chain(*hidden, Dense(3, use_bias=False), Activation(activation), Dense(1))
    tracts = np.random.default_rng(0).normal(0, 3, (20, 6))
    assert as_received(model).predict(tracts) == pytest.approx(np.ravel(model(tracts)), abs=1e-5)


def test_the_network_of_lesson_14_can_be_handed_in_and_its_faults_are_named():
    import keras
    from keras.layers import Add, Dense, Multiply

    from hpi_teach.course.lesson_network import build

    givens = load_assignment("5").givens_for(1)
    inputs = dict(zip(["period", "numbers", "area"], givens["inputs"], strict=True))
    plain, waves = build(inputs), np.cos(np.outer(np.arange(20), [0.1, 0.2, 0.3])).astype("float32")
    parts = [Dense(2)(plain.get_layer("quality").input), Dense(2)(plain.inputs[0] @ waves)]
    own_growth = keras.ops.sum(Multiply()(parts), axis=1, keepdims=True)
    model = keras.Model(plain.inputs, Add()([plain.output, own_growth]))
    some = [part[:50] for part in inputs.values()]
    assert as_received(model).predict(*some) == pytest.approx(np.ravel(model(some)), abs=1e-5)

    unembedded = keras.Model(plain.inputs, Add()([Dense(1)(part) for part in plain.inputs]))
    for task, network, fault in [
        ("additive_network", unembedded, "embeds_the_area"),
        ("additive_network", model, "branches_meet_in_a_sum"),
        ("additive_network", plain, "fits_the_prices"),
        ("exposure_network", plain, "branches_meet_in_a_product"),
        ("exposure_network", model, "beats_the_baseline"),
    ]:
        assert verdict_on("5", task, network).mistake == fault


def test_a_network_that_could_not_be_marked_is_refused_at_home():
    import keras
    from keras.layers import BatchNormalization, Dense, ReLU

    tract, shared = keras.Input((6,)), Dense(6)
    cases = [
        (chain(BatchNormalization(), Dense(1)), "A BatchNormalization layer cannot be marked"),
        (chain(Dense(1, "silu")), "Use only these activations"),
        (chain(Dense(1), ReLU(max_value=1)), "Use only these activations"),
        (keras.Model(tract, Dense(1)(tract) + 20), "A constant belongs in a layer's bias"),
        (keras.Model(tract, shared(shared(tract))), "once only"),
        (keras.Sequential([Dense(1)]), "must start with `keras.Input`"),
        (keras.Sequential, "cannot be handed in"),
    ]
    for network, message in cases:
        assert message in Work("2_networks", "a", 1, 1).check("task", network, "a network").text


@pytest.mark.parametrize(
    ("answer", "form", "text"),
    [
        (np.float32(1), "a number", "decided in marking"),
        (pd.Series([1.0]), "a number", "decided in marking"),
        (np.ones((3, 1)), "3 numbers", "decided in marking"),
        (pd.Period("2010Q1"), "a label", "decided in marking"),
        ([[1, 0], [0, 1]], "a table", "decided in marking"),
        (..., "a table", "Replace `...` with a table"),
        ("many", "a number", "Expected a number, but got a label."),
        ([1, np.nan], "2 numbers", "missing or infinite"),
        ([[1], [2, 3]], "a table", "Expected a table"),
        (np.mean, "a number", "cannot be handed in"),
        (np.zeros(10**6), "numbers", "far larger"),
    ],
)
def test_a_check_judges_the_form(answer, form, text):
    assert text in Work("1_dummies_and_trees", "a", 1, 1).check("task", answer, form).text


def test_only_a_practice_copy_tells_right_from_wrong():
    name, right = BUILT_IN[0], load_assignment("1").tasks[0].solution(data.ames_homes(0)[0])
    work = Work(name, "practice", seed=0, format=1)
    assert work.check("air_gap", -right, "a number") == work.check("air_gap", right, "a number")
    assert work.mark().title == "1 of 14 marks."
    work.check("air_gap", -right, "a number")
    assert "wrong way round" in work.mark().text
    work.check("air_gap", right / 1000, "a number")
    assert "Mind the unit" in work.mark().text
    with pytest.raises(ValueError, match="newer hpi-teach"):
        Work(name, "a", seed=1, format=3)


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda parts: (
        st.lists(parts, max_size=4)
        | st.dictionaries(
            st.sampled_from(["table", "series", "network", "name"]), parts, max_size=1
        )
    ),
    max_leaves=8,
)


@pytest.mark.slow
@settings(max_examples=12)
@given(anything)
def test_nonsense_from_a_kernel_earns_nothing(nonsense):
    for name in ("2", "4"):
        assignment = load_assignment(name)
        answers = {task.name: json.dumps(nonsense) for task in assignment.tasks}
        mark(result := Result(Student("a")), assignment, 2, {1: Run(answers), 2: Run()})
        assert result.total == 0
