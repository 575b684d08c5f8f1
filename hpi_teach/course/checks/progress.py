"""What the learner has tried and got right, kept in ``progress/`` beside the notebooks.

A success is an empty file, ``progress/<lesson>/<name>.done``. Each attempt adds a line to
``<name>.tries``: the date, the outcome and the mistake's name if it has one, with tabs between.
Several kernels can add to these at once. Learners keep the files, so the format must not change.
"""

import datetime
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from hpi_teach.course.notebooks import topic

FOLDER = Path.cwd() / "progress"  # a kernel starts in its notebook's folder

WHAT_IS_RECORDED = (
    "The folder `progress`, beside your notebooks, records each check and quiz answer: the date, "
    "whether it was right, and the name of the mistake if it has one. It never holds your code or "
    "your answers, and the course sends it nowhere. A teacher who has the folder can read it."
)


@dataclass(frozen=True)
class Record:
    """How one exercise or question went. `last` is the date of the last attempt, if known."""

    done: bool = False
    attempts: int = 0
    mistakes: tuple[str, ...] = ()
    last: str = ""


def record(lesson: str, name: str, right: bool = True, mistake: str | None = None) -> None:
    """Note an attempt at an exercise or a question."""
    (FOLDER / lesson).mkdir(parents=True, exist_ok=True)
    if right:
        (FOLDER / lesson / f"{name}.done").touch()
    with (FOLDER / lesson / f"{name}.tries").open("a", encoding="utf-8") as tries:
        print(
            datetime.date.today(),
            "right" if right else "not yet",
            mistake or "",
            sep="\t",
            file=tries,
        )
    if not (FOLDER / "README.txt").exists():
        (FOLDER / "README.txt").write_text(f"{WHAT_IS_RECORDED}\n", "utf-8")


def done(lesson: str) -> set[str]:
    """The names that have been answered correctly in a lesson, under any number that it has had."""
    folders = [folder for folder in FOLDER.glob("*") if topic(folder.name) == topic(lesson)]
    return {path.stem for folder in folders for path in folder.glob("*.done")}


def read(folder: Path) -> dict[str, dict[str, Record]]:
    """Every record in a progress folder, by the lesson's topic and then by name."""
    files = defaultdict(list)
    for path in sorted([*folder.glob("*/*.done"), *folder.glob("*/*.tries")]):
        files[topic(path.parent.name), path.stem].append(path)
    records: dict[str, dict[str, Record]] = {}
    for (lesson, name), paths in files.items():
        records.setdefault(lesson, {})[name] = _summary(paths)
    return records


def _summary(paths: list[Path]) -> Record:
    lines = [line for path in paths for line in path.read_text("utf-8", "replace").splitlines()]
    tries = [parts for line in lines if len(parts := line.split("\t")) == 3]
    is_done = any(path.suffix == ".done" for path in paths)
    return Record(
        is_done,
        attempts=max(len(tries), int(is_done)),  # a success may have no line, only its file
        mistakes=tuple(mistake for _, _, mistake in tries if mistake),
        last=max((date for date, _, _ in tries), default=""),
    )
