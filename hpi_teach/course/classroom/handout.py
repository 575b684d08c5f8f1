"""Make each student's notebook, and recognise it when it comes back."""

import copy
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from hpi_teach.course.classroom.assignment import FORMAT, Assignment
from hpi_teach.course.classroom.course_key import own_seed
from hpi_teach.course.classroom.roster import Student
from hpi_teach.data.errors import InputError
from hpi_teach.data.saving import replacing

CHECK = re.compile(r"""\bwork\.check\(\s*\\?["'](\w+)""")  # in a cell, or in a notebook's JSON
_STAMP = re.compile(
    r"""\bWork\(\s*(["'])(?P<assignment>.{1,200}?)\1,\s*student=(["'])(?P<student>.{0,200}?)\3,"""
    r"\s*seed=(?P<seed>\d{1,20}),\s*format=(?P<format>\d{1,9}),?\s*\)"
)


@dataclass(frozen=True)
class Stamp:
    """What the ``Work(...)`` line of a notebook says."""

    assignment: str
    student: str
    seed: int
    format: int


def find_stamp(code: str) -> Stamp | None:
    """Read the ``Work(...)`` line without running it.

    >>> find_stamp('work = Work("2_networks", student="ada", seed=5, format=1)')
    Stamp(assignment='2_networks', student='ada', seed=5, format=1)
    """
    if found := _STAMP.search(code):
        return Stamp(
            found["assignment"], found["student"], int(found["seed"]), int(found["format"])
        )
    return None


def cleared(notebook: NotebookNode) -> NotebookNode:
    """Remove the outputs and the hidden notes, which could hold an instructor's answers."""
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        cell.metadata.pop("notes", None)
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook


def read_template(assignment: Assignment) -> NotebookNode:
    """The assignment's notebook, `cleared`."""
    try:
        notebook = cleared(nbformat.read(assignment.notebook, as_version=4))
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"{assignment.notebook} is not a notebook: {error}") from error
    if find_stamp("\n".join(setup_code(notebook))) is None:
        raise InputError(
            f'{assignment.notebook} needs a code cell tagged "setup" with the line '
            f'work = Work("{assignment.name}", student="practice", seed=0, format={FORMAT})'
        )
    return notebook


def setup_code(template: NotebookNode) -> list[str]:
    """The cells tagged "setup". The grader runs them first, in case a student deleted them."""
    code = [cell for cell in template.cells if cell.cell_type == "code"]
    return [cell.source for cell in code if "setup" in cell.metadata.get("tags", [])]


def format_of(template: NotebookNode) -> int:
    """The format in which a template is handed out."""
    stamp = find_stamp("\n".join(setup_code(template)))
    return stamp.format if stamp else FORMAT


def fingerprint(line: str) -> int:
    """A short number that stands for a line of text."""
    return zlib.crc32(line.strip().encode())


def given_prose(template: NotebookNode) -> set[int]:
    """The fingerprints of the instructor's lines outside code cells, and of earlier wordings."""
    prose = [cell.source for cell in template.cells if cell.cell_type != "code"]
    earlier = template.metadata.get("hpi_teach", {}).get("given", [])
    return {*earlier, *(fingerprint(line) for text in prose for line in text.splitlines())}


def hand_out(
    assignment: Assignment,
    template: NotebookNode,
    students: list[Student],
    key: bytes,
    folder: Path,
) -> list[Path]:
    """Write ``<id>.ipynb`` for each student who has none in `folder`, and return the new files."""
    require_blanks(template, assignment)
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for student in students:
        path = folder / f"{student.id}.ipynb"
        if not path.exists() and not path.is_symlink():
            with replacing(path) as draft:
                nbformat.write(_personal(template, assignment.name, student.id, key), draft)
            written.append(path)
    return written


def _personal(template: NotebookNode, assignment: str, student: str, key: bytes) -> NotebookNode:
    def stamp(old: re.Match[str]) -> str:
        seed = own_seed(key, assignment, student, int(old["format"]))
        return f'Work("{assignment}", student="{student}", seed={seed}, format={old["format"]})'

    notebook = copy.deepcopy(template)
    # The template may be reworded before grading, and its old words are not the student's.
    notebook.metadata["hpi_teach"] = {"given": sorted(given_prose(template))}
    for cell in notebook.cells:
        cell.source = _STAMP.sub(stamp, cell.source)
    return notebook


def require_blanks(template: NotebookNode, assignment: Assignment) -> None:
    """Catch a task that the notebook never sets, or a solution left in after trying it out."""
    code = "\n".join(cell.source for cell in template.cells if cell.cell_type == "code")
    for task in assignment.tasks:
        values = re.findall(rf"^{task.name} *= *([^#\n]*)", code, re.MULTILINE)
        if {value.strip() for value in values} != {"..."}:
            raise InputError(
                f"{assignment.notebook} must leave the task {task.name} blank. "
                f"Give it the line `{task.name} = ...` and no other value."
            )
