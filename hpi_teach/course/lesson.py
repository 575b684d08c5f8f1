"""`Lesson`: what a notebook calls to check answers, give hints and run its quiz."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from hpi_teach.course.checks import progress
from hpi_teach.course.checks.exercise import Exercise, prose
from hpi_teach.course.checks.givens import Givens
from hpi_teach.course.checks.quiz import OpenQuestions, Question, Quiz
from hpi_teach.course.checks.worksheet import Worksheet
from hpi_teach.course.notebooks import topic
from hpi_teach.data.errors import require_known
from hpi_teach.views.card import Card
from hpi_teach.views.style import BLUE, GREEN, GREY, ORANGE

_COLORS = {"not attempted": GREY, "right": GREEN, "not yet": ORANGE}


class Lesson(Worksheet):
    """A worksheet that answers back."""

    def __init__(self, name: str, title: str) -> None:
        super().__init__(name, title)
        self.givens = Givens(self.makers)
        self.questions: list[Question] = []
        self.open_questions: dict[str, tuple[str, str]] = {}
        self.settings: dict[str, dict[str, Any]] = {}  # of a widget, for each open question on it

    def question(
        self, name: str, text: str, right: tuple[str, str], wrong: Sequence[tuple[str, str]]
    ) -> None:
        """Add a question to the quiz. Each option is a pair: its text, and the reason."""
        self.questions.append(Question(name, text, right, wrong))

    def open_question(
        self, name: str, text: str, answer: str, settings: dict[str, Any] | None = None
    ) -> None:
        """Add a question that `think` shows with its model answer folded away.

        A question about the widget above it names the `settings` that a reader must try, so that
        the site can draw them. Each control has a value, a list of values, or ``...`` for its
        whole range. A control that is not named stays as the widget opens.
        """
        self.open_questions[name] = text, answer
        if settings is not None:
            self.settings[name] = settings

    def check(self, name: str, answer: Any, **yours: Any) -> Card:
        """Say whether an answer is right.

        `yours` are givens that only the notebook can supply, such as a network that you trained.
        """
        if any(value is ... for value in yours.values()):
            return Card("Not attempted.", "First do the exercise that this builds on.", GREY)
        verdict = self._find(name).judge(answer, self._owner(name).givens.replacing(yours))
        message = verdict.message
        if verdict.outcome == "right":
            message += self._record(name)
        else:
            message += f' For help: `lesson.hint("{name}")` or `lesson.solution("{name}")`.'
        return Card(f"{verdict.outcome.capitalize()}.", message, _COLORS[verdict.outcome])

    def hint(self, name: str) -> Card:
        """A push in the right direction, and perhaps a second one to unfold."""
        exercise = self._find(name)
        more = ("Still stuck? Another hint", exercise.second_hint) if exercise.second_hint else None
        return Card("Hint.", exercise.hint, BLUE, folded=more)

    def solution(self, name: str) -> Card:
        """The worked solution."""
        exercise = self._find(name)
        return Card("Solution.", prose(exercise.solution), BLUE, exercise.solution_code())

    def think(self, *names: str) -> OpenQuestions:
        """One open question, or a numbered list of several, with model answers to reveal."""
        for name in names:
            require_known(name, self._owner(name).open_questions, "open question")
        return OpenQuestions(dict(self._owner(name).open_questions[name] for name in names))

    def quiz(self) -> Quiz:
        """The lesson's quiz, which marks itself."""
        return Quiz(self.questions, self._record, solved=progress.done(self.name))

    def _find(self, name: str) -> Exercise:
        exercises = self._owner(name).exercises
        require_known(name, exercises, "exercise")
        return exercises[name]

    def _owner(self, name: str) -> "Lesson":
        """This lesson or, for a name that only released notebooks use, its part in ``retired``."""
        module = f"hpi_teach.course.retired.{topic(self.name)}"
        if name not in self.exercises | self.open_questions and find_spec(module):
            retired: Lesson = import_module(module).lesson
            if name in retired.exercises | retired.open_questions:
                return retired
        return self

    def _record(self, name: str) -> str:
        try:
            progress.record(self.name, name)
        except OSError as error:
            return f" (Your progress could not be saved: {error.strerror}.)"
        return ""
