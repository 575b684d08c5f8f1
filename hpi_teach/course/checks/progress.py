"""What the learner has got right, kept in ``progress/`` beside the notebooks.

Each success is an empty file, ``progress/<lesson>/<name>.done``. Several kernels can add to that
at once, and no crash can corrupt it. Learners keep these files, so the names must not change.
"""

from pathlib import Path

from hpi_teach.course.notebooks import topic

FOLDER = Path.cwd() / "progress"  # a kernel starts in its notebook's folder


def record(lesson: str, name: str) -> None:
    """Note that an exercise or a question has been answered correctly."""
    (FOLDER / lesson).mkdir(parents=True, exist_ok=True)
    (FOLDER / lesson / f"{name}.done").touch()


def done(lesson: str) -> set[str]:
    """The names that have been answered correctly in a lesson, under any number that it has had."""
    folders = [folder for folder in FOLDER.glob("*") if topic(folder.name) == topic(lesson)]
    return {path.stem for folder in folders for path in folder.glob("*.done")}
