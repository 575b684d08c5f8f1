"""Whose is each file? What a platform or the instructor says outranks what the notebook says."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import replace
from pathlib import PurePosixPath

from hpi_teach.course.classroom.grading.submissions import Submission
from hpi_teach.course.classroom.platforms import Upload, uploads_in
from hpi_teach.course.classroom.roster import NAME_PARTS, Student, folded


def match(
    submissions: list[Submission], students: list[Student]
) -> tuple[dict[str, list[Submission]], list[Submission]]:
    """The submissions of each student by id, and those whose owner is in doubt."""
    directory, unmatched = _Directory(students, _names_outrank_folders(submissions)), []
    found: dict[str, list[Submission]] = {student.id: [] for student in students}
    strangers: dict[str, dict[tuple, list[Submission]]] = defaultdict(lambda: defaultdict(list))
    for submission in submissions:
        owner, upload, is_sure = directory.owner_of(submission)
        if upload:
            submission = replace(
                submission, sent=upload.sent, called_late=upload.is_late, by_stranger=not is_sure
            )
        if owner is None:
            unmatched.append(submission)
        elif upload and not is_sure:
            strangers[owner][upload.senders].append(submission)
        else:
            found[owner].append(submission)
    # A sender whom the roster does not know is taken at their word only if nobody else claims it.
    for owner, by_sender in strangers.items():
        files = [submission for files in by_sender.values() for submission in files]
        if found[owner] or len(by_sender) > 1:
            unmatched += files
        else:
            found[owner] = files
    return found, sorted(unmatched, key=lambda submission: submission.name)


def _names_outrank_folders(submissions: list[Submission]) -> bool:
    """Is ``1/2.ipynb`` student 2's assignment 1, or a copy that student 1 handed in?

    The whole class decides: whichever of the two agrees with more students' stamps.
    """
    by_name, by_folder = set(), set()
    for submission in submissions:
        if stamp := submission.stamp:
            *folders, name = (folded(_stem(part)) for part in PurePosixPath(submission.name).parts)
            if folded(stamp.student) in folders:
                by_folder.add(stamp)
            if folded(stamp.student) == name and folders:
                by_name.add(stamp)
    return len(by_name) > len(by_folder)


class _Directory:
    def __init__(self, students: list[Student], names_outrank_folders: bool) -> None:
        self.names_outrank_folders = names_outrank_folders
        self.ids = {folded(student.id): student.id for student in students}
        self.aliases: dict[str, set[str]] = defaultdict(set)
        for student in students:
            cells = [text for at, text in student.columns.items() if folded(at) not in NAME_PARTS]
            logins = [cell.partition("@")[0] for cell in [student.id, *cells]]
            words = student.name.replace(",", " ").split()
            names = ["".join(words[at:] + words[:at]) for at in range(len(words))]  # surname first
            for alias in filter(None, map(_letters, [student.id, *cells, *logins, *names])):
                self.aliases[alias].add(student.id)

    def owner_of(self, submission: Submission) -> tuple[str | None, Upload | None, bool]:
        """The owner's id, any platform's label, and whether the path proves the owner."""
        parts, stamp = PurePosixPath(submission.name).parts, submission.stamp
        signature = folded(stamp.student) if stamp else ""
        claimed = self.ids.get(signature)
        skips_folders = self.names_outrank_folders and folded(_stem(parts[-1])) == signature
        for part in parts:  # from the outside in, as the student chose the last part
            owner = self.ids.get(folded(part)) or self.ids.get(folded(_stem(part)))
            if owner and (owner == claimed or not skips_folders):
                return owner, None, True
            for upload in (uploads := uploads_in(part)):
                if owner := self._sender(upload, claimed):
                    return owner, upload, True
                if signature in map(folded, upload.senders):  # who is not on the roster
                    return None, upload, False
            if uploads:
                return claimed, uploads[-1], False
        leading = re.split(r"[_\s(-]", _stem(parts[-1]))[0]  # as in s005_corrected.ipynb
        return claimed or self.ids.get(folded(leading)), None, False

    def _sender(self, upload: Upload, claimed: str | None) -> str | None:
        known = [self.aliases[key] for key in map(_letters, upload.senders) if key in self.aliases]
        fitting = set.intersection(*known) if known else set()
        fitting = fitting & {self.ids.get(folded(one)) for one in upload.senders} or fitting
        if claimed in fitting:  # which tells namesakes apart
            return claimed
        return fitting.pop() if len(fitting) == 1 else None


def _stem(part: str) -> str:
    return re.sub(r"(\.(ipynb|zip|txt|json))+$", "", part, flags=re.IGNORECASE)


def _letters(text: str) -> str:
    """Platforms drop a name's accents, spaces and punctuation.

    >>> _letters("O'Neil, Zoë")
    'oneilzoe'
    """
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())
