"""`Record`: every notebook that each student has handed in, and when."""

import json
from collections import defaultdict
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path, PurePosixPath

from hpi_teach.course.classroom.grading.submissions import Submission
from hpi_teach.course.classroom.platforms import uploads_in
from hpi_teach.course.classroom.roster import folded
from hpi_teach.data.errors import InputError
from hpi_teach.data.saving import replacing


class Record:
    """A file in `folder` for each version, which outlives a notebook that is overwritten.

    A version keeps its first dates, so neither renaming it nor downloading it again makes it new.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.now = folder, str(datetime.now())
        self.versions: dict[str, dict[str, Submission]] = defaultdict(dict)
        for path in folder.glob("*.json"):
            student, _, digest = path.stem.rpartition(" ")
            try:
                self.versions[folded(student)][digest] = _read(path)
            except (ValueError, TypeError, KeyError):
                raise InputError(f"{path} is damaged. Restore it, or delete it.") from None

    def enter(self, student: str, submission: Submission) -> Submission:
        """Keep the submission if it is new, and return it with its first dates."""
        versions, digest = self.versions[folded(student)], submission.digest
        first = versions.get(digest)
        if first is None or (submission.sent and not "" < first.sent <= submission.sent):
            versions[digest] = replace(submission, when=first.when if first else self.now)
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(self.folder / f"{student} {digest}.json") as draft:
                draft.write_text(json.dumps(asdict(versions[digest]), indent=1), encoding="utf-8")
        return replace(versions[digest], name=submission.name)

    def of(self, student: str) -> list[Submission]:
        """The student's versions."""
        return list(self.versions[folded(student)].values())


def _read(path: Path) -> Submission:
    fields = json.loads(path.read_bytes())
    if "sent" not in fields and "." not in fields["when"]:
        # Version 0.2 kept the platform's time in `when`, and could misread it.
        uploads = [one for part in PurePosixPath(fields["name"]).parts for one in uploads_in(part)]
        fields["sent"] = next((upload.sent for upload in uploads if upload.sent), "")
    return Submission(**fields)


def in_order(submissions: list[Submission]) -> list[Submission]:
    """Oldest first. Among those that came together, by the file's time and then by its name."""
    return sorted(
        submissions,
        key=lambda one: (one.sent or one.when, one.modified, one.name.rpartition(".")[0]),
    )
