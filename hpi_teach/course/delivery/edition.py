"""The students' edition: the lessons, the package and ``start.py``, without what gives marks away.

Outside the package's code, a file goes in only if it is named here. So an instructor's own files,
the tests and the pages on teaching stay out, whatever a checkout holds.
"""

import re
import zipfile
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from hpi_teach.course import notebooks
from hpi_teach.course.classroom.assignment import built_in, load_assignment
from hpi_teach.course.classroom.handout import cleared, require_blanks
from hpi_teach.data.saving import replacing, require_writable

TOP = "hpi_teach_course"  # the one folder in the archive, which is also what pip expects
_PACKAGE = Path(__file__).parents[2]
_PROJECT = notebooks.FOLDER.parent  # a wheel carries the project's files inside the package
_PROJECT_FILES = ("start.py", "pyproject.toml", "constraints.txt", "LICENSE")
_MANUAL = (
    *("install", "colab", "your-own-sales", "command-line", "report", "data", "screening"),
    *("indices", "methods", "judging", "official-statistics", "hpipy"),
)
_LINK = re.compile(r"\[(?P<text>[^\]]+)\]\((?P<page>[\w-]+)\.(md|rst)(#[^)]*)?\)")
_WITHOUT_SOLUTIONS = ("__init__.py", "data.py")  # of course/assignments
_FOR_EXAMS = (
    *("review/bank.py", "review/reserve.py"),
    *("classroom/exam.py", "classroom/pages/paper.html", "classroom/pages/key.html"),
)
_LEFT_BY_TOOLS = (".pyc", ".pyo", ".orig", ".rej", ".bak", ".key", "~")
_README = """\
# House price indices: the students' edition

Did prices rise, or did different homes sell? In this folder, with Python 3.11 or later, run:

    python start.py

The first start installs what the course needs. Then the tour opens in your browser. Your notebooks
and your progress are kept in `hpi_course`: put there any assignment that your instructor sends.

If it does not start, see [docs/install.md](docs/install.md).
"""


def write_edition(path: Path) -> None:
    """Write `files` as a zip archive, which pip can also install."""
    require_writable(path, [".zip"])
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in files().items():
            entry = zipfile.ZipInfo(f"{TOP}/{name}", (2020, 1, 1, 0, 0, 0))  # the same every time
            entry.external_attr = 0o100644 << 16  # a plain file that anyone may read
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def files() -> dict[str, bytes]:
    """The contents of the edition's files, by their paths."""
    found = {name: (_PROJECT / name).read_bytes() for name in _PROJECT_FILES}
    for page in _PROJECT.glob("docs/*.md"):
        if page.stem in _MANUAL:
            found[f"docs/{page.name}"] = _LINK.sub(_if_included, page.read_text("utf-8")).encode()
    found["README.md"] = _README.encode()
    for path in filter(_is_for_students, _PACKAGE.rglob("*")):
        found[f"hpi_teach/{path.relative_to(_PACKAGE).as_posix()}"] = path.read_bytes()
    return dict(sorted((found | _notebooks()).items()))


def _for_students(notebook: NotebookNode) -> NotebookNode:
    """Without the speaker's notes of either kind, or the outputs of an instructor's own run."""
    notes = {"slide_type": "notes"}
    notebook.cells = [cell for cell in notebook.cells if cell.metadata.get("slideshow") != notes]
    return cleared(notebook)


def _if_included(link: re.Match[str]) -> str:
    """A link to a page that the edition lacks becomes plain text."""
    return link[0] if link["page"] in _MANUAL else link["text"]


def _notebooks() -> dict[str, bytes]:
    found, assignments = {}, built_in()
    for name in notebooks.files_in(notebooks.FOLDER):
        path = notebooks.FOLDER / name
        if path.suffix == ".md":
            found[f"notebooks/{name}"] = path.read_bytes()
        elif path.suffix == ".ipynb":
            notebook = _for_students(nbformat.read(path, as_version=4))
            if path.stem in assignments and path.parent.name == "assignments":
                require_blanks(notebook, load_assignment(path.stem))
            elif assignments and any("Work(" in cell.source for cell in notebook.cells):
                continue  # the instructor's copy of an assignment, perhaps solved
            found[f"notebooks/{name}"] = nbformat.writes(notebook).encode()
    return found


def _is_for_students(path: Path) -> bool:
    parts = path.relative_to(_PACKAGE).parts
    if parts[:2] == ("course", "assignments"):
        return len(parts) == 3 and path.name in _WITHOUT_SOLUTIONS
    if "/".join(parts).removeprefix("course/") in _FOR_EXAMS:
        return False
    is_the_projects = parts[0] in ("notebooks", "docs", *_PROJECT_FILES)
    is_stray = path.name.endswith(_LEFT_BY_TOOLS) or any(part[0] in ".#" for part in parts)
    return path.is_file() and not (is_the_projects or is_stray or "__pycache__" in parts)
