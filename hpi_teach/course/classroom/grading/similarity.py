"""Point out near-identical code and prose, and code that matches the solutions. No mark changes.

Two texts are compared by the share of the shorter one's runs of tokens that the other has too.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from hpi_teach.course.classroom.assignment import Assignment, built_in
from hpi_teach.course.classroom.grading.result import Result
from hpi_teach.course.classroom.handout import read_template
from hpi_teach.data.errors import listing

_SHARE = 0.8
_TOKEN = re.compile(r"#.*|\.?\w+|[^\s\"']")  # the kind of quote makes no difference

Runs = set[tuple[str, ...]]


def note_similarities(results: list[Result], assignment: Assignment) -> None:
    """Add to `similar` in each result."""
    cells = [cell.source for cell in read_template(assignment).cells if cell.cell_type == "code"]
    given = {line.strip() for cell in cells for line in cell.splitlines()}
    code = [_added_code(result, given) for result in results]
    _note_pairs(results, "code", [_runs(_unnamed(_tokens(text)), 6) for text in code], least=80)
    # Without figures, as a careful copier puts in their own.
    words = [re.findall(r"[^\W\d]+", result.written_answer.casefold()) for result in results]
    _note_pairs(results, "written answer", [_runs(own, 3) for own in words], least=8)

    solutions = {task.name: _runs(_tokens(task.solution_code()), 6) for task in assignment.tasks}
    modules = "|".join(["load_assignment", *(file.stem for file in built_in().values())])
    for result, text in zip(results, code, strict=True):
        own = _runs(_tokens(text), 6)
        same = [
            t for t, runs in solutions.items() if len(runs & own) >= max(12, _SHARE * len(runs))
        ]
        if len(same) >= min(2, len(solutions)):
            result.similar.append(f"The code matches the solutions of {listing(same, 8)}.")
        if re.search(rf"hpi_teach\.course.*\b({modules})\b", text):
            result.similar.append("The code tries to import the solutions.")


def _added_code(result: Result, given: set[str]) -> str:
    cells = result.submission.runnable_code if result.submission else []
    lines = [line.strip() for cell in cells for line in cell.splitlines()]
    return "\n".join(line for line in lines if line not in given and "Work(" not in line)


def _tokens(code: str) -> list[str]:
    return [token for token in _TOKEN.findall(code) if token[0] != "#"]


def _unnamed(tokens: list[str]) -> list[str]:
    """Give one name to all that is assigned to, so that renaming variables hides nothing."""
    assigned = {name for name, after in pairwise(tokens) if after == "=" and name.isidentifier()}
    return ["name" if token in assigned else token for token in tokens]


def _runs(tokens: Sequence[str], length: int) -> Runs:
    return {tuple(tokens[at : at + length]) for at in range(len(tokens) - length + 1)}


def _note_pairs(results: list[Result], what: str, runs: list[Runs], least: int) -> None:
    """Texts with fewer than `least` runs in common can agree by chance."""
    for result, own in zip(results, runs, strict=True):
        alike = [
            other.student.id
            for other, theirs in zip(results, runs, strict=True)
            if other is not result
            and len(own & theirs) >= max(least, _SHARE * min(len(own), len(theirs)))
        ]
        if alike:
            result.similar.append(f"The {what} is nearly the same as that of {listing(alike)}.")
