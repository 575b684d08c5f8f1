"""`Overview`: who is where, what the class is stuck on, and its commonest mistakes."""

from collections import defaultdict
from dataclasses import dataclass, field

from hpi_teach.course.checks.exercise import prose
from hpi_teach.course.checks.progress import Record
from hpi_teach.course.classroom.following.learners import Learner
from hpi_teach.course.lesson import Lesson
from hpi_teach.course.notebooks import topic
from hpi_teach.course.syllabus import SYLLABUS, all_lessons


@dataclass
class Item:
    """An exercise or a quiz question, and the students who have tried it, by name."""

    lesson: Lesson
    name: str
    records: dict[str, Record] = field(default_factory=dict)

    @property
    def title(self) -> str:
        exercises = list(self.lesson.exercises)
        what = f"exercise {exercises.index(self.name) + 1}" if self.name in exercises else "quiz"
        return f"{label_of(self.lesson)}, {what}"

    @property
    def stuck(self) -> list[str]:
        """Those who have tried it, and not got it right."""
        return [who for who, record in self.records.items() if not record.done]

    def explanation_of(self, mistake: str) -> str:
        """What the check says of one of the exercise's own mistakes."""
        exercise = self.lesson.exercises.get(self.name)
        functions = [*exercise.mistakes, *exercise.diagnoses] if exercise else []
        return next((prose(one) for one in functions if one.__name__ == mistake), "")


class Overview:
    """Only today's exercises count. Lessons after the last that anyone has begun are left out."""

    def __init__(self, learners: list[Learner]) -> None:
        self.learners, self.items = learners, list[Item]()
        lessons = all_lessons()
        for lesson in lessons:
            for name in [*lesson.exercises, *(question.name for question in lesson.questions)]:
                found = {one.name: _records(one, lesson).get(name) for one in learners}
                self.items.append(Item(lesson, name, {who: r for who, r in found.items() if r}))
        begun = [at for at, one in enumerate(lessons) if any(_records(s, one) for s in learners)]
        self.lessons = lessons[: max(begun, default=0) + 1]

    def place_of(self, learner: Learner) -> str:
        """The lesson of their latest attempt. Among those of one day, the furthest."""
        begun = [lesson for lesson in reversed(self.lessons) if _records(learner, lesson)]
        if not begun:
            is_known = any(not source.problem for source in learner.sources)
            return "Not started" if is_known else "Not known"
        return label_of(max(begun, key=lambda lesson: self.last_day(learner, [lesson])))

    def last_day(self, learner: Learner, lessons: list[Lesson] | None = None) -> str:
        found = [_records(learner, lesson) for lesson in lessons or self.lessons]
        return max((record.last for records in found for record in records.values()), default="")

    def counts(self, learner: Learner, lesson: Lesson) -> tuple[int, int]:
        """How many of a lesson's exercises they have right, and how many they are stuck on."""
        tried = [one for name, one in _records(learner, lesson).items() if name in lesson.exercises]
        return sum(one.done for one in tried), sum(not one.done for one in tried)

    def sticking_points(self) -> list[Item]:
        """The items that anyone is stuck on, the worst first."""
        return sorted((one for one in self.items if one.stuck), key=lambda one: -len(one.stuck))

    def mistakes(self) -> list[tuple[Item, str, list[str]]]:
        """Each named mistake with the students who made it, the commonest first."""
        found = []
        for item in self.items:
            makers = defaultdict(list)
            for who, record in item.records.items():
                for mistake in record.mistakes:
                    makers[mistake].append(who)
            found += [(item, mistake, names) for mistake, names in makers.items()]
        return sorted(found, key=lambda one: -len(one[2]))


def label_of(lesson: Lesson) -> str:
    """Such as "Lesson 2" or "Review 1"."""
    number = SYLLABUS[lesson.name].number
    return lesson.name.replace("_", " ").title() if number is None else f"Lesson {number}"


def _records(learner: Learner, lesson: Lesson) -> dict[str, Record]:
    return learner.records.get(topic(lesson.name), {})
