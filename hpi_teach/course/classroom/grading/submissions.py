"""Read the notebooks in a folder, in its subfolders and in its zip archives."""

import ast
import hashlib
import json
import re
import time
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, Any

from hpi_teach.course.classroom.handout import CHECK, Stamp, find_stamp, fingerprint
from hpi_teach.data.errors import InputError

MAX_BYTES = 200_000_000  # of one notebook, and of all that one student's archive holds
_WANTED = re.compile(r".*\.(ipynb(\.txt|\.json)?|zip)", re.IGNORECASE | re.DOTALL)
_WORD = re.compile(r"[\"'(]*([^\W\d_][^\W_]*([-'’]\w+)*|[-$]?\d[\d,.]*%?)[\"'.,;:!?)]*")
_TEXT_CELL = re.compile(
    r"\s*(\w+\s*=\s*|print\()?f?(\"\"\"|'''|\"|')(?P<text>.*?)\2\)?\s*", re.DOTALL
)


@dataclass(frozen=True)
class Submission:
    """The text of a notebook's cells. `problem` says why there is none."""

    name: str  # its path within the folder of submissions
    modified: int = 0  # the file's time, in seconds
    code: list[str] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)
    given: list[int] = field(default_factory=list)  # the prose that it was handed out with
    problem: str = ""
    when: str = ""  # the grader first saw it
    sent: str = ""  # when it was handed in, if the platform says
    called_late: bool = False  # by the platform
    by_stranger: bool = False  # the roster does not know its sender, so only its stamp says whose

    @cached_property
    def digest(self) -> str:
        """What tells one version from another."""
        return hashlib.sha256(json.dumps([self.code, self.prose]).encode()).hexdigest()[:12]

    @cached_property
    def stamp(self) -> Stamp | None:
        return find_stamp("\n".join(self.code))

    @property
    def runnable_code(self) -> list[str]:
        """The code cells, with those that hold an essay left empty."""
        return ["" if essay_in(cell) else cell for cell in self.code]

    def written_answer(self, given: set[int]) -> str:
        """Every line of prose that the student added to the lines `given`, in whichever cell.

        Prose in code cells is taken too, if it is the greater part.
        """
        given, lines = given | {*self.given}, "\n\n".join(self.prose).splitlines()
        added = "\n".join("" if fingerprint(line) in given else line.rstrip() for line in lines)
        in_code = "\n\n".join(map(essay_in, self.code))
        if len(in_code.split()) > len(added.split()):
            added += f"\n\n{in_code}"
        return re.sub(r"\n{3,}", "\n\n", added).strip()


def fills_in(task: str, cell: str) -> bool:
    """Whether a cell sets a task's variable to more than its blank."""
    return bool(re.search(rf"^[ \t]*{re.escape(task)} *=(?!=| *\.\.\.)", cell, re.MULTILINE))


def essay_in(cell: str) -> str:
    """The text of a code cell that holds only sentences: bare, as comments, or as one string.

    >>> essay_in("# Homes with air are larger and newer, so the gap shrinks.")
    'Homes with air are larger and newer, so the gap shrinks.'
    >>> essay_in("# Homes with air are larger and newer, so the gap shrinks.\\ngap")
    ''
    """
    if (quoted := _TEXT_CELL.fullmatch(cell)) and quoted[2] not in quoted["text"]:
        text = quoted["text"]
    else:
        text = re.sub(r"^\s*?(#+ ?|%%markdown)", "", cell, flags=re.MULTILINE)
        if _has_statements(cell):
            return ""
    words = text.split()
    is_prose = len(words) >= 8 and sum(map(bool, map(_WORD.fullmatch, words))) >= 0.8 * len(words)
    return text.strip() if is_prose else ""


def _has_statements(cell: str) -> bool:
    """A cell that is not valid Python has them if it assigns, imports or calls something."""
    if _is_python(cell):
        return bool(ast.parse(cell).body)
    return bool(re.search(r"^\s*(import |[%!]\w|[\w.]+( ?=|\())", cell, re.MULTILINE))


def read_submissions(folder: Path) -> list[Submission]:
    """Every notebook but hidden ones such as checkpoints. `folder` may be a platform's archive."""
    found: list[Submission] = []
    if folder.is_dir():
        for path in sorted(folder.rglob("*")):
            name = _clean(path.relative_to(folder).as_posix())
            if not _is_wanted(name) or (path.is_dir() and not path.is_symlink()):
                continue
            if path.is_symlink() or not path.is_file():
                found.append(Submission(name, problem="The submission is a link, not a file."))
            else:
                with path.open("rb") as file:
                    found += _read(name, int(path.stat().st_mtime), file)
    elif zipfile.is_zipfile(folder):
        with zipfile.ZipFile(folder) as archive:
            found += _unpack("", archive, depth=0)
    else:
        raise InputError(f"{folder} is not a folder or a zip archive. Put the submissions in one.")
    if not found:
        raise InputError(f"There are no notebooks (.ipynb) in {folder}. Put them into it.")
    return found


def _is_wanted(name: str) -> bool:
    is_hidden = any(part.startswith(".") for part in PurePosixPath(name).parts)
    return bool(_WANTED.fullmatch(name)) and not is_hidden


def _read(name: str, modified: int, file: IO[bytes], depth: int = 0) -> list[Submission]:
    """Archives are read in memory, two deep at most. Nothing is ever unpacked to the disk."""
    too_large = [Submission(name, modified, problem=f"It is over {MAX_BYTES // 10**6} MB.")]
    if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        return too_large
    try:
        if not data.startswith(b"PK") or depth == 2:
            return [_notebook(name, modified, json.loads(data))]
        with zipfile.ZipFile(BytesIO(data)) as archive:
            if (
                sum(one.file_size for one in archive.filelist if _is_wanted(one.filename))
                > MAX_BYTES
            ):
                return too_large
            if found := [*_unpack(f"{name}/", archive, depth + 1)]:
                return found
    except MemoryError:  # the computer's fault, not the file's
        raise
    except Exception:  # a damaged archive or notebook can fail in any way
        pass
    return [Submission(name, modified, problem="The file is damaged, or is not a notebook.")]


def _unpack(prefix: str, archive: zipfile.ZipFile, depth: int) -> Iterator[Submission]:
    for member in archive.filelist:
        if _is_wanted(member.filename):
            modified = int(time.mktime((*member.date_time, 0, 0, -1)))
            with archive.open(member) as file:
                yield from _read(prefix + _clean(member.filename), modified, file, depth)


def _notebook(name: str, modified: int, notebook: dict[str, Any]) -> Submission:
    """Not with nbformat, which objects to harmless things such as a copied cell's id."""
    cells = []
    for sheet in notebook.get("worksheets", [notebook]):  # only nbformat 3 has them
        for cell in sheet["cells"]:
            text = "".join(cell["input"] if "input" in cell else cell["source"])
            if cell["cell_type"] == "heading":
                text = f"{'#' * min(cell['level'], 6)} {text}"
            cells.append((_clean(text), cell["cell_type"] == "code"))
    cells = _with_code_restored(cells)
    code, prose = ([text for text, is_code in cells if is_code == kind] for kind in (True, False))
    try:
        given = [*map(int, notebook["metadata"]["hpi_teach"]["given"])]
    except (KeyError, TypeError):  # some editors drop the metadata that they do not know
        given = []
    return Submission(name, modified, code, prose, given)


def _with_code_restored(cells: list[tuple[str, bool]]) -> list[tuple[str, bool]]:
    """One key turns a code cell into Markdown. It is code again if a task has no other answer.

    An attempt that was turned off on purpose has a successor, and stays text.
    """
    checked = {"work", *CHECK.findall("\n".join(text for text, _ in cells))}
    code = "\n".join(text for text, is_code in cells if is_code)
    missing = [name for name in checked if not fills_in(name, code)]
    restored = []
    for text, is_code in cells:
        bare = re.sub(r"^```\w*$", "", text, flags=re.MULTILINE)
        is_answer = not is_code and any(fills_in(name, bare) for name in missing)
        if is_answer and (CHECK.search(bare) or _is_python(bare)):
            text, is_code = bare, True
        restored.append((text, is_code))
    return restored


def _is_python(cell: str) -> bool:
    try:
        ast.parse(cell)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _clean(text: str) -> str:
    """JSON and file names can hold half of a character, which no report could be written with."""
    return text.encode(errors="replace").decode()
