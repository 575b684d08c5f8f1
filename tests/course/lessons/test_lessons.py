"""What every lesson must do. `pytest -k 02_` runs one lesson's share."""

import ast
import doctest
import inspect
import re
import textwrap

import kernels
import nbformat
import pytest

from hpi_teach.course import notebooks
from hpi_teach.course.checks.own_code import OwnCode
from hpi_teach.course.checks.slips import slips_of
from hpi_teach.course.syllabus import SYLLABUS, all_lessons

LESSONS = all_lessons()
CORE = [entry for entry in SYLLABUS.values() if entry.part == "core"]
WITHOUT_TENSORFLOW = {  # these start at once, because they never import it
    *["linear_models", "dummy_encoding", "decision_trees", "single_neuron", "median_misleads"],
    *["hedonic_index", "repeat_sales_and_forests", "fair_valuation"],
}
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
TAUGHT = [lesson for lesson in LESSONS if not lesson.name.startswith("review")]
each_taught = pytest.mark.parametrize("lesson", TAUGHT, ids=lambda lesson: lesson.name)
GLOSSARY = (notebooks.FOLDER / "glossary.md").read_text("utf-8")
TERMS = re.findall(r"^## (.+)$", GLOSSARY, re.MULTILINE)


def broken_links(text):
    """The links to other files of the course that lead to no file, or to no glossary term."""
    targets = {f"glossary.md#{term.replace(' ', '-')}" for term in TERMS}
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", text)
    links = [f"glossary.md{link}" if link.startswith("#") else link for link in links]
    return [
        link for link in links if link not in targets and not (notebooks.FOLDER / link).is_file()
    ]


def quotes(text):
    return re.findall(r"`([^`]+)`", text)


def verdicts(notebook):
    checks = [cell for cell in notebook.cells if notebooks.checked_in(cell)]
    return {notebooks.checked_in(cell): kernels.shown(cell) for cell in checks}


@pytest.mark.slow
@each_lesson
def test_runs_quietly_with_every_blank_left_and_then_with_every_solution(lesson, tmp_path_factory):
    notebook, solved = kernels.run_lesson(lesson.name, tmp_path_factory)
    assert kernels.noise(notebook) == kernels.noise(solved) == []
    assert list(verdicts(notebook)) == list(lesson.exercises)
    assert [text for text in verdicts(notebook).values() if "Not attempted." not in text] == []
    if lesson.name.partition("_")[2] in WITHOUT_TENSORFLOW:
        assert kernels.shown(notebook.cells[-1]) == "False"
    assert [text for text in verdicts(solved).values() if "Right." not in text] == []
    saved = set(kernels.shown(solved.cells[-1]).splitlines()[-1].split())
    assert saved == {*lesson.exercises, *(question.name for question in lesson.questions)}

    # A cell's `quotes` metadata lists the figures that its prose takes from the outputs.
    everything_shown = "".join(map(kernels.shown, notebook.cells))
    assert "The same as ours: False" not in everything_shown  # the library, against the lesson
    for cell in notebook.cells:
        for figure in cell.metadata.get("quotes", []):
            assert figure in cell.source
            assert figure.replace(",", "") in everything_shown.replace(",", ""), figure


@pytest.mark.slow
@each_taught
def test_each_mistake_is_named_and_nonsense_is_refused_in_plain_words(lesson):
    for exercise in lesson.exercises.values():
        assert exercise.diagnoses or exercise.compare, exercise.name
        for mistake in exercise.mistakes:
            verdict = exercise.judge(lesson.givens.call(mistake), lesson.givens)
            assert (verdict.outcome, verdict.mistake) == ("not yet", mistake.__name__)
            assert verdict.message
        for nonsense in ["no idea", -12345.6, [], {"a": 1}, object(), len, [[1], [2, 3]]]:
            verdict = exercise.judge(nonsense, lesson.givens)
            assert verdict.outcome == "not yet", exercise.name
            assert not re.search(r"[a-z]Error\b|\x1b", verdict.message), exercise.name


@each_taught
def test_no_slip_names_a_variable_that_the_notebook_has_not_shown(lesson):
    shown = set()
    for cell in kernels.read(lesson.name).cells:
        is_code = cell.cell_type == "code"
        shown |= {*re.findall(r"\w+", cell.source if is_code else " ".join(quotes(cell.source)))}
        if (exercise := lesson.exercises.get(notebooks.checked_in(cell))) and exercise.compare:
            code = exercise.solution.__code__
            unseen = (
                {*code.co_varnames, *code.co_cellvars, *lesson.makers} - shown - {*code.co_names}
            )
            for slip in slips_of(exercise.solution, lesson.givens, OwnCode()):
                named = re.findall(r"(?<![\w.'])\w+\b(?![='])", " ".join(quotes(slip.words)))
                assert not unseen & {*named}, slip.words


@each_taught
def test_has_the_parts_of_a_lesson(lesson):
    notebook = kernels.read(lesson.name)
    nbformat.validate(notebook)
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    asked = "".join(re.findall(r"lesson\.think\(([^)]+)\)", code))
    assert set(re.findall(r"\w+", asked)) == set(lesson.open_questions)
    for exercise in lesson.exercises.values():
        definition = ast.parse(textwrap.dedent(inspect.getsource(exercise.solution))).body[0]
        assert ast.unparse(definition.body[-1]) == f"return {exercise.name}"
        assert ast.get_docstring(definition) and exercise.hint
        assert not re.search(r"# (type:|noqa)", exercise.solution_code())  # which learners read
    names = [*lesson.exercises, *(question.name for question in lesson.questions)]
    assert len(names) == len(set(names))
    if not lesson.name.endswith("_tour"):
        assert len(lesson.exercises) >= 6 and len(lesson.questions) >= 4 and lesson.open_questions
        assert "lesson.quiz()" in code


def test_the_core_takes_twelve_hours_and_each_lesson_needs_only_earlier_ones():
    assert sum(entry.minutes for entry in CORE) == 12 * 60
    for entry in SYLLABUS.values():
        assert entry.number is None or all(need < entry.number for need in entry.needs)
    assert [lesson.name for lesson in LESSONS] == list(SYLLABUS)


@pytest.mark.parametrize("entry", CORE[1:], ids=lambda entry: entry.name)
def test_a_core_lesson_opens_as_the_syllabus_says_and_has_speaker_notes(entry):
    cells = kernels.read(entry.name).cells
    opening = cells[0].source.partition("You need")[2]
    assert f"about {entry.minutes} minutes".replace("60 minutes", "an hour") in opening
    linked = {int(number) for number in re.findall(r"\]\((\d\d)_", opening)}
    assert linked <= set(entry.needs) and max(linked, default=0) == max(entry.needs, default=0)
    assert sum("notes" in cell.metadata for cell in cells) >= 3


@pytest.mark.parametrize("entry", CORE, ids=lambda entry: entry.name)
def test_the_core_uses_the_textbooks_words(entry):
    [lesson] = [lesson for lesson in LESSONS if lesson.name == entry.name]
    texts = [
        cell.source + cell.metadata.get("notes", "") for cell in kernels.read(entry.name).cells
    ]
    texts += [repr(lesson.questions), repr(lesson.open_questions)]
    for exercise in lesson.exercises.values():
        functions = [exercise.solution, *exercise.mistakes, *exercise.diagnoses]
        texts += [exercise.hint, exercise.second_hint, *(f.__doc__ or "" for f in functions)]
    assert re.findall(r"(?i)\b(?:miss|misses|shares?|linear start)\b", " ".join(texts)) == []


@each_lesson
def test_neither_length_nor_position_gives_the_quiz_away(lesson):
    questions = lesson.questions
    longest = [q.name for q in questions if all(len(q.right[0]) > len(w[0]) for w in q.wrong)]
    assert len(longest) <= len(questions) / 2, longest
    assert len({question.options.index(question.right) for question in questions}) != 1


@each_lesson
def test_every_link_leads_somewhere(lesson):
    cells = kernels.read(lesson.name).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert broken_links(prose) == []


def test_the_tours_progress_cell_runs_by_itself():
    [cell] = [
        cell for cell in kernels.read(LESSONS[0].name).cells if "show_progress" in cell.source
    ]
    *start, last = cell.source.splitlines()
    exec("\n".join(start), names := {})
    assert eval(last, names).data.count("<a ") == len(LESSONS)


def test_the_primer_shows_what_its_code_gives():
    text = (notebooks.FOLDER / "primer.md").read_text("utf-8")
    examples = doctest.DocTestParser().get_doctest(text.replace("```", ""), {}, "primer", None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert (outcome.failed, outcome.attempted > 40, broken_links(text)) == (0, True, [])


def test_glossary_is_in_order_and_each_term_names_its_lesson():
    assert sorted({term.lower() for term in TERMS}) == TERMS
    assert broken_links(GLOSSARY) == []
    for entry in GLOSSARY.split("\n## ")[1:]:
        assert re.search(r"\]\(\d\d_\w+\.ipynb\)", entry), entry
