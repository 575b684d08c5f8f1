"""Which files are a student's own work on this assignment? No other file outranks one that is."""

import re

from hpi_teach.course.classroom.assignment import FORMAT, Assignment
from hpi_teach.course.classroom.course_key import own_seed
from hpi_teach.course.classroom.grading.submissions import Submission, fills_in
from hpi_teach.course.classroom.handout import fingerprint, given_prose, read_template
from hpi_teach.course.classroom.roster import Student, folded

_FORMATS = range(1, FORMAT + 1)


class OwnWork:
    """Tells a student's work from a classmate's, a blank handout, a scratch file and a lesson."""

    def __init__(self, assignment: Assignment, key: bytes, students: list[Student]) -> None:
        self.assignment, self.key = assignment, key
        self.template = read_template(assignment)
        self.given = given_prose(self.template)
        prose = [cell.source for cell in self.template.cells if cell.cell_type != "code"]
        self.question_lines = len(_lines_of(prose))
        self.ids = {folded(student.id): student.id for student in students}
        self.by_seed = {seed: one.id for one in students for seed in self._seeds(one.id)}

    def problem(self, submission: Submission) -> str:
        """Why a file cannot be anybody's work on this assignment, if it cannot."""
        stamp = submission.stamp
        if stamp and stamp.assignment != self.assignment.name:
            return f"The notebook is for another assignment, {stamp.assignment[:60]}."
        if stamp and stamp.format > FORMAT:
            return "The notebook was made by a newer hpi-teach than the grader's."
        is_lesson = any(re.search(r"hpi_teach\.course\.lessons", cell) for cell in submission.code)
        if is_lesson and not stamp and not self.is_handout(submission):
            return "The notebook is a lesson, not this assignment."
        return submission.problem

    def author(self, submission: Submission) -> str | None:
        """Whose handout it began as. The seed proves that, and failing it the id says so."""
        if (stamp := submission.stamp) is None:
            return None
        outsider = stamp.student if stamp.seed in self._seeds(stamp.student) else None
        return self.by_seed.get(stamp.seed) or self.ids.get(folded(stamp.student)) or outsider

    def format_of(self, student: str, submission: Submission) -> int | None:
        """The format whose seed the notebook carries. Its own ``format=`` could be edited."""
        return self._seeds(student).get(submission.stamp.seed) if submission.stamp else None

    def is_handout(self, submission: Submission) -> bool:
        """Whether it still holds half of the questions' text, as no scratch notebook does."""
        kept = _lines_of(submission.prose) & (self.given | {*submission.given})
        return 2 * len(kept) >= self.question_lines

    def names_a_task(self, submission: Submission) -> bool:
        code = "\n".join(submission.code)
        return any(task.name in code for task in self.assignment.tasks)

    def counted(
        self, student: str, files: list[Submission], recorded: list[Submission]
    ) -> list[Submission]:
        """The versions to mark, of those in the folder and those that only the record still has.

        They are all of the student's own. A classmate's handout counts only for want of any work of
        their own, and only while it is in the folder.
        """
        usable = [one for one in [*recorded, *files] if not self.problem(one)]
        own = [one for one in usable if self.author(one) in (student, None)]
        copies = [one for one in usable if one in files and one not in own]
        return own if any(map(self._holds_work, own)) else copies or own

    def _holds_work(self, submission: Submission) -> bool:
        tasks = self.assignment.tasks
        has_code = any(fills_in(task.name, cell) for task in tasks for cell in submission.code)
        has_prose = self.is_handout(submission) and submission.written_answer(self.given)
        return has_code or bool(has_prose)

    def _seeds(self, student: str) -> dict[int, int]:
        name = self.assignment.name
        return {own_seed(self.key, name, student, format): format for format in _FORMATS}


def _lines_of(cells: list[str]) -> set[int]:
    return {fingerprint(line) for cell in cells for line in cell.splitlines() if line.strip()}
