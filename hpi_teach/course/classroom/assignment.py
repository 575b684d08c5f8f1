"""`Assignment`: a worksheet whose exercises carry marks and whose data come from a seed."""

import functools
import inspect
import runpy
from collections.abc import Callable, Container, Mapping, Sequence
from pathlib import Path
from typing import Any

from hpi_teach.course import notebooks
from hpi_teach.course.checks.exercise import Function, Verdict
from hpi_teach.course.checks.givens import Givens
from hpi_teach.course.checks.worksheet import Worksheet
from hpi_teach.course.classroom.task import Task
from hpi_teach.data.errors import InputError, require_known

# Handouts of format 1 are marked on the student's own data, those of format 2 on unseen data.
FORMAT = 2
_BUILT_IN_FOLDER = Path(__file__).parents[1] / "assignments"
_FOLLOWS = Verdict("right", "Right, given your earlier answer. A slip costs marks only once.")


class Assignment(Worksheet):
    """Tasks, a rubric for the written question, and the notebook that sets them.

    Parameters
    ----------
    notebook : Path
        The notebook to hand out. Its stem is the assignment's name.
    title : str
        Heads the gradebook's column and the feedback.
    rubric : list of (float, str)
        Marks for the written question, and what earns them. Only the marker sees it.

    Examples
    --------
    >>> assignment = Assignment("doubling.ipynb", "Doubling")
    >>> @assignment.task(marks=2, hint="See lesson 1.")
    ... def doubled(seed):
    ...     return 2 * seed
    >>> assignment.judge({"doubled": 42}, seed=21)["doubled"].outcome
    'right'
    """

    def __init__(
        self, notebook: str | Path, title: str, rubric: Sequence[tuple[float, str]] = ()
    ) -> None:
        self.notebook, self.rubric = Path(notebook), rubric
        self.figure_makers: list[Function] = []
        super().__init__(self.notebook.stem, title)

    def task(
        self, marks: float, hint: str, rtol: float = 1e-4, atol: float = 1e-9, compare: bool = True
    ) -> Callable[[Function], Task]:
        """Decorate a solution function, which becomes a `Task`. `hint` follows a wrong answer."""

        def add(solution: Function) -> Task:
            task = Task(solution, hint, rtol=rtol, atol=atol, marks=marks, compare=compare)
            self.exercises[task.name] = task
            return task

        return add

    def unpack(self, maker: Callable[[int], Sequence[Any]], *names: str) -> None:
        """Make a given of each of the values that `maker` returns for a seed."""
        made = functools.lru_cache(maxsize=2)(maker)  # a student's own seed, and the unseen one
        for place, name in enumerate(names):
            self.makers[name] = functools.partial(lambda place, seed: made(seed)[place], place)

    def figures(self, function: Function) -> Function:
        """Decorate a function of any givens that returns, by label, figures for the essay's marker.

        It is called with the student's own data and their `answers` on it.
        """
        self.figure_makers.append(function)
        return function

    @property
    def tasks(self) -> list[Task]:
        return [task for task in self.exercises.values() if isinstance(task, Task)]

    @property
    def written_marks(self) -> float:
        return sum(marks for marks, _ in self.rubric)

    @property
    def total_marks(self) -> float:
        return sum(task.marks for task in self.tasks) + self.written_marks

    def givens_for(
        self, seed: int, format: int = FORMAT, answers: Mapping[str, Any] | None = None
    ) -> Givens:
        """One student's data. A function may name as a parameter any given, `seed`, the handout's
        `format`, the student's `answers`, or an earlier task, which stands for its right answer.
        """
        solutions = {task.name: task.solution for task in self.tasks if task.compare}
        facts = {"seed": lambda: seed, "format": lambda: format, "answers": lambda: answers or {}}
        return Givens(solutions | self.makers | facts)

    def judge(
        self,
        answers: Mapping[str, Any],
        seed: int,
        format: int = FORMAT,
        typed_in: Container[str] = (),
    ) -> dict[str, Verdict]:
        """Judge each task against the data of this seed.

        A wrong answer is judged again with the student's earlier wrong answers in place of the
        right ones. Those that were `typed_in` do not count, or made-up numbers would earn marks.
        """
        givens = self.givens_for(seed, format, answers)
        verdicts, slips = {}, dict[str, Any]()
        for task in self.tasks:
            answer = answers.get(task.name)
            verdict = verdicts[task.name] = task.judge(answer, givens)
            if verdict.outcome != "not yet":
                continue
            if slips and _follows(task, answer, givens.replacing(slips)):
                verdicts[task.name] = _FOLLOWS
            if task.compare and task.name not in typed_in and task.name not in self.makers:
                slips[task.name] = answer
        return verdicts

    def with_slips_named(
        self, verdicts: Mapping[str, Verdict], answers: Mapping[str, Any], seed: int, format: int
    ) -> dict[str, Verdict]:
        """The same outcomes, with a cause for wrong answers that had none. This takes seconds."""
        givens, named = self.givens_for(seed, format, answers), dict(verdicts)
        for task in self.tasks:
            verdict = named.get(task.name)
            if verdict and verdict.outcome == "not yet" and not verdict.mistake:
                named[task.name] = task.slip_in(answers[task.name], givens) or verdict
        return named

    def marks_for(self, verdicts: Mapping[str, Verdict]) -> dict[str, float]:
        """The marks that each task earns."""
        return {
            task.name: task.marks if verdicts[task.name].outcome == "right" else 0
            for task in self.tasks
        }


def _follows(task: Task, answer: Any, givens: Givens) -> bool:
    try:
        return task.judge(answer, givens).outcome == "right"
    except Exception:  # the solution cannot start from such an answer
        return False


def built_in_notebook(name: str) -> Path:
    """Where the notebook of one of the course's own assignments is."""
    return notebooks.FOLDER / "assignments" / f"{name}.ipynb"


def built_in() -> dict[str, Path]:
    """The file that defines each of the course's own assignments, by the assignment's name.

    The students' edition has none.
    """
    names = sorted(path.stem for path in notebooks.FOLDER.glob("assignments/*_*.ipynb"))
    files = {name: _BUILT_IN_FOLDER / f"{name.partition('_')[2]}.py" for name in names}
    return {name: file for name, file in files.items() if file.exists()}


def require_full_course() -> None:
    """Stop a command that needs what the students' edition leaves out."""
    if not built_in():
        raise InputError("This is the students' edition. That command needs the full course.")


def solution_files(which: str) -> list[Path]:
    """The files that hold solutions when this assignment is graded, compiled copies included."""
    sources = [*built_in().values(), *([Path(which)] if which.endswith(".py") else [])]
    return [*sources, *{source.with_name("__pycache__") for source in sources}]


def load_assignment(which: str) -> Assignment:
    """A built-in assignment by its number or name, or the one that a ``.py`` file defines.

    Each call makes a new one, to which private checks can be added.
    """
    if not which.endswith(".py"):
        require_full_course()
        files = built_in()
        name = {name.partition("_")[0]: name for name in files}.get(which, which)
        require_known(name, files, "assignment")
        which = str(files[name])
    assignment = runpy.run_path(which).get("assignment")
    if not isinstance(assignment, Assignment) or not assignment.tasks:
        raise InputError(f"{which} must define `assignment`, an Assignment with at least one task.")
    for task in assignment.tasks:
        if not (task.compare or task.accepted or task.requirements):
            raise InputError(f"In {which}, any answer passes {task.name}. Give it a requirement.")
        _require_givens(task, [*assignment.givens_for(0).makers])
    return assignment


def _require_givens(task: Task, givens: list[str]) -> None:
    """A misspelt parameter would otherwise cost every student the task."""
    results = [*[task.solution] * task.compare, *task.accepted, *task.mistakes]
    for functions, first in [(results, 0), (task.requirements, 1)]:
        for function in functions:
            for name in list(inspect.signature(function).parameters)[first:]:
                require_known(name, givens, f"given for the task {task.name} called")
