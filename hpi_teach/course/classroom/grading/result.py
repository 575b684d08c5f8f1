"""`Result`: how one student did."""

from dataclasses import dataclass, field
from typing import Any

from hpi_teach.course.checks.exercise import Verdict
from hpi_teach.course.classroom.grading.submissions import Submission
from hpi_teach.course.classroom.grading.term import Lateness, Override
from hpi_teach.course.classroom.roster import Student


@dataclass
class Essay:
    """The text that a student added to a notebook, and what the markers' sheet says of it."""

    text: str
    source: str = ""  # the notebook's name
    mark: float | None = None
    comment: str = ""
    is_waiting: bool = False


@dataclass
class Result:
    """The student sees `problems`; only the instructor sees `flags`.

    `verdicts` is empty if they handed in nothing, or if the computer failed with a `fault`.
    """

    student: Student
    submission: Submission | None = None
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    marks: dict[str, float] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    fault: str = ""
    flags: list[str] = field(default_factory=list)
    similar: list[str] = field(default_factory=list)
    answers: dict[str, Any] = field(default_factory=dict)  # on the data that count
    own_answers: dict[str, Any] = field(default_factory=dict)  # on the data of their handout
    figures: dict[str, str] = field(default_factory=dict)  # which a written answer may quote
    written_answer: str = ""
    essays: list[Essay] = field(default_factory=list)  # that one, and those of their other versions
    marked_essay: Essay | None = None  # whose mark counts
    lateness: Lateness = field(default_factory=Lateness)
    overrides: dict[str, Override] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        """All that the instructor should look into, but for similarities."""
        return [*filter(None, [self.fault]), *self.flags, *self.problems]

    @property
    def is_blank(self) -> bool:
        """Whether they handed in a notebook, but no answer of any kind is in it."""
        outcomes = {verdict.outcome for verdict in self.verdicts.values()}
        is_readable = bool(self.submission and not self.submission.problem)
        return is_readable and outcomes == {"not attempted"} and not self.essays

    @property
    def is_waiting(self) -> bool:
        """Whether there is a written answer that nobody has marked."""
        return any(essay.is_waiting for essay in self.essays)

    @property
    def task_marks(self) -> dict[str, float]:
        return self.marks | {item: one.mark for item, one in self.overrides.items() if one.is_task}

    @property
    def written_mark(self) -> float | None:
        return self._overridden("written", self.marked_essay and self.marked_essay.mark)

    @property
    def earned(self) -> float:
        return round(sum(self.task_marks.values()) + (self.written_mark or 0), 6)  # as 0.1 + 0.2

    @property
    def penalty(self) -> float:
        by_policy = round(self.earned * self.lateness.percent / 100, 2)
        return min(self._overridden("penalty", by_policy), self.earned)

    @property
    def total(self) -> float | None:
        has_none = self.fault or (not self.task_marks and self.written_mark is None)
        return self._overridden("total", None if has_none else round(self.earned - self.penalty, 6))

    def _overridden(self, item: str, mark: Any) -> Any:
        return self.overrides[item].mark if item in self.overrides else mark
