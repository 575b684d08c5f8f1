"""Whose is each progress folder and handed-in lesson? Lessons carry no id, so their paths tell."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import PurePosixPath

from hpi_teach.course.checks.progress import Record
from hpi_teach.course.classroom.following.sources import Records, Source
from hpi_teach.course.classroom.grading.owners import match
from hpi_teach.course.classroom.grading.submissions import Submission
from hpi_teach.course.classroom.platforms import uploads_in
from hpi_teach.course.classroom.roster import Student

_OURS = ("hpi_course", "hpi_teach_course", "notebooks", "progress")
_COPY = r"Copy of |-Copy\d+|\(.*?\)"  # what editors, browsers and `lab` add to a name


@dataclass
class Learner:
    """All that one student's sources say. Without any, nothing is known."""

    name: str
    records: Records = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)

    def add(self, source: Source) -> None:
        """A notebook and a folder can tell of the same attempts, so the counts are not summed."""
        self.sources.append(source)
        for lesson, records in source.records.items():
            for name, new in records.items():
                old = self.records.setdefault(lesson, {}).get(name, Record())
                self.records[lesson][name] = Record(
                    old.done or new.done,
                    max(old.attempts, new.attempts),
                    tuple(dict.fromkeys(old.mistakes + new.mistakes)),
                    max(old.last, new.last),
                )


def learners_in(sources: list[Source], students: list[Student]) -> list[Learner]:
    """Everyone on the roster, if there is one, and then the others, named after their files."""
    learners = {one.id: Learner(f"{one.id} {one.name}".strip()) for one in students}
    paths = _distinct_tails([source.path for source in sources])
    labels = _labels(sources, paths)
    for source in sorted(sources, key=lambda one: labels[one.path].casefold()):
        label = labels[source.path]
        found = match([Submission(label), Submission(paths[source.path])], students)[0]
        owner = next((student for student, own in found.items() if own), label)
        learners.setdefault(owner, Learner(label)).add(source)
    return list(learners.values())


def _labels(sources: list[Source], paths: dict[PurePosixPath, str]) -> dict[PurePosixPath, str]:
    """The platform's name for the sender, or else the folder's name, or else the file's.

    A folder is one student's unless it holds the same lesson under several people's names.
    """
    names: dict[tuple[PurePosixPath, str], set[str]] = defaultdict(set)
    for source in sources:
        for lesson in source.records if source.is_notebook else ():
            names[source.path.parent, lesson].add(_own_words(source))
    work_folders = {source.path.parent for source in sources if not source.is_notebook}
    shared = {folder for (folder, _), found in names.items() if len(found - {""}) > 1}
    labels, folders = {}, {}
    for source in sources:
        path = source.path
        if uploads := [one for part in paths[path].split("/") for one in uploads_in(part)[:1]]:
            labels[path] = " ".join(uploads[0].senders)
        elif path.parent in shared - work_folders and path.parent.name not in _OURS:
            labels[path] = _own_words(source) or path.name
        else:
            folder = path.parent if source.is_notebook or path.name in _OURS else path
            folders[path] = PurePosixPath(*(one for one in folder.parts if one not in _OURS))
    tails = _distinct_tails([*folders.values()])
    return labels | {path: tails[folder] for path, folder in folders.items()}


def _own_words(source: Source) -> str:
    """What a student added to the lesson's name, or put in its place."""
    lessons = "|".join(rf"(\d+_)?{re.escape(lesson)}" for lesson in source.records)
    return re.sub(f"{_COPY}|{lessons}", "", source.path.stem).strip(" _-")


def _distinct_tails(paths: list[PurePosixPath]) -> dict[PurePosixPath, str]:
    """Each path without the folders that all of them begin with."""
    levels = zip(*(path.parts[:-1] for path in paths), strict=False)
    shared = len([*takewhile(lambda names: len({*names}) == 1, levels)])
    return {path: "/".join(path.parts[shared:]) for path in paths}
