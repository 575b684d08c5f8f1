"""Read what was tried in the lessons, from progress folders and saved notebooks. Nothing is run."""

import json
import os
import re
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from hpi_teach.course import notebooks
from hpi_teach.course.checks import progress
from hpi_teach.course.checks.progress import Record
from hpi_teach.course.classroom.grading.submissions import MAX_BYTES, fills_in
from hpi_teach.data.errors import InputError

Records = dict[str, dict[str, Record]]  # by the lesson's topic, and then by the exercise

_WANTED = (".ipynb", ".zip", ".done", ".tries")
_MOST_RECORD_BYTES = 1_000_000
_LESSON = re.compile(r"hpi_teach\.course\.lessons(?:\.| import )(\w+)")
_CHECK = re.compile(r"""\blesson\.check\(\s*["'](\w+)""")


@dataclass(frozen=True)
class Source:
    """A progress folder or a lesson's notebook. `path` leads through any archive that holds it."""

    path: PurePosixPath
    records: Records = field(default_factory=dict)
    is_notebook: bool = False
    problem: str = ""


def read_sources(paths: list[Path]) -> list[Source]:
    """Search folders and zip archives, two archives deep. Hidden files and links are left out."""
    found: list[Source] = []
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no {path}. Name students' folders, or handed-in lessons.")
        found += _read(path.resolve(), PurePosixPath(path.resolve().as_posix()), depth=0)
    if not found:
        raise InputError(
            "No progress folder or lesson was found there. Name the students' hpi_course folders, "
            "a folder that holds them, or a platform's download of handed-in lessons."
        )
    return found


def _read(path: Path, shown: PurePosixPath, depth: int) -> Iterator[Source]:
    try:
        if path.is_dir() and any([*path.glob("*/*.done"), *path.glob("*/*.tries")]):
            yield Source(shown, _progress_in(path))
        elif path.is_dir():
            for inner in sorted(path.iterdir()):
                if not inner.name.startswith(".") and not inner.is_symlink():
                    name = os.fsencode(inner.name).decode(errors="replace")
                    yield from _read(inner, shown / name, depth)
        elif path.is_file() and path.suffix.lower() == ".zip" and depth < 2:
            with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(path) as archive:
                wanted = [one for one in archive.filelist if one.filename.endswith(_WANTED)]
                # A platform's download holds a whole class, and any archive in it one student.
                if sum(one.file_size for one in wanted) > MAX_BYTES * (1 if depth else 25):
                    raise ValueError("it is too large")
                archive.extractall(scratch, wanted)
                yield from _read(Path(scratch), shown.with_suffix(""), depth + 1)
        elif path.is_file() and path.suffix.lower() == ".ipynb":
            if path.stat().st_size > MAX_BYTES:
                raise ValueError("it is too large")
            yield from _lesson_in(json.loads(path.read_bytes())["cells"], shown)
    except Exception as error:  # a student's file can be damaged in any way
        reason = error.strerror if isinstance(error, OSError) else "it is damaged or too large"
        yield Source(shown, is_notebook=not path.is_dir(), problem=f"was not read: {reason}")


def _progress_in(folder: Path) -> Records:
    for path in [*folder.glob("*/*.done"), *folder.glob("*/*.tries")]:
        is_plain = path.is_file() and not path.is_symlink() and not path.parent.is_symlink()
        if not is_plain or path.stat().st_size > _MOST_RECORD_BYTES:
            raise ValueError(f"the course did not write {path}")
    return progress.read(folder)


def _lesson_in(cells: list[dict[str, Any]], shown: PurePosixPath) -> Iterator[Source]:
    """A notebook shows only the last outcome of each check, and none of the quiz."""
    code = [("".join(one["source"]), one.get("outputs", [])) for one in cells if "outputs" in one]
    if lesson := _LESSON.search("\n".join(text for text, _ in code)):
        records, unrun = dict[str, Record](), False
        for text, outputs in code:
            for name in _CHECK.findall(text)[-1:]:
                unrun |= not outputs and fills_in(name, text) and text not in _as_handed_out()
                record = _outcome(name, text, outputs)
                if record and not records.get(name, Record()).done:
                    records[name] = record
        problem = "has answers whose checks were not run and saved" if unrun else ""
        yield Source(shown, {lesson[1]: records}, is_notebook=True, problem=problem)


@cache
def _as_handed_out() -> set[str]:
    """The text of every cell of the lessons. Some exercises begin with part of their answer."""
    lessons = (json.loads(path.read_bytes()) for path in notebooks.FOLDER.glob("*.ipynb"))
    return {"".join(cell["source"]) for lesson in lessons for cell in lesson["cells"]}


def _outcome(name: str, code: str, outputs: list[dict[str, Any]]) -> Record | None:
    for output in reversed(outputs):
        said = "".join(output.get("data", {}).get("text/plain", ""))
        mistake = str(output.get("metadata", {}).get("hpi_teach", {}).get("mistake") or "")
        if said.startswith(("Right.", "Not yet.")):
            return Record(said.startswith("Right."), 1, (mistake,) if mistake else ())
        if output["output_type"] == "error" and fills_in(name, code):
            return Record(attempts=1)
    return None
