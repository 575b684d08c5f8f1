"""`Lesson`: what a notebook calls to check answers, give hints and run its quiz."""

import difflib
import re
import traceback
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from hpi_teach.course.checks import progress
from hpi_teach.course.checks.cards import Feedback
from hpi_teach.course.checks.changes import Foundations, fingerprint, notebook_variables
from hpi_teach.course.checks.exercise import Exercise, Verdict, prose
from hpi_teach.course.checks.givens import Givens
from hpi_teach.course.checks.quiz import OpenQuestions, Question, Quiz
from hpi_teach.course.checks.worksheet import Worksheet
from hpi_teach.course.notebooks import topic
from hpi_teach.data.errors import listing, require_known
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
        self._foundations = Foundations()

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

    def check(self, name: str, answer: Any, **yours: Any) -> Feedback:
        """Say whether an answer is right.

        `yours` are givens that only the notebook can supply, such as a network that you trained.
        """
        if (exercise := self._find(name)) is None:
            return self._no_such_exercise(name)
        if any(value is ... for value in yours.values()):
            return Feedback("Not attempted.", "First do the exercise that this builds on.", GREY)
        name, verdict = exercise.name, self._judge(exercise, answer, yours)
        message = verdict.message
        if verdict.outcome != "right":
            message += f' For help: `lesson.hint("{name}")` or `lesson.solution("{name}")`.'
        if verdict.outcome != "not attempted":
            message += self._record(name, verdict.outcome == "right", verdict.mistake)
        facts = {"lesson": self.name, "exercise": name}
        facts |= {"outcome": verdict.outcome, "mistake": verdict.mistake or ""}
        title = f"{verdict.outcome.capitalize()}."
        return Feedback(title, message, _COLORS[verdict.outcome], facts=facts)

    def hint(self, name: str = "") -> Feedback:
        """A push in the right direction, and perhaps a second one to unfold."""
        if (exercise := self._find(name)) is None:
            return self._no_such_exercise(name)
        more = ("Still stuck? Another hint", exercise.second_hint) if exercise.second_hint else None
        return Feedback("Hint.", exercise.hint, BLUE, folded=more)

    def solution(self, name: str = "") -> Feedback:
        """The worked solution."""
        if (exercise := self._find(name)) is None:
            return self._no_such_exercise(name)
        return Feedback("Solution.", prose(exercise.solution), BLUE, exercise.solution_code())

    def think(self, *names: str) -> OpenQuestions:
        """One open question, or a numbered list of several, with model answers to reveal."""
        for name in names:
            require_known(name, self._owner(name).open_questions, "open question")
        return OpenQuestions(dict(self._owner(name).open_questions[name] for name in names))

    def quiz(self) -> Quiz:
        """The lesson's quiz, which marks itself."""
        on_wrong = partial(self._record, right=False)
        return Quiz(self.questions, self._record, progress.done(self.name), on_wrong)

    def _judge(self, exercise: Exercise, answer: Any, yours: Mapping[str, Any]) -> Verdict:
        if answer is not ... and (stale := self._foundations.stale(yours)):
            words = "You made `{0}` before `{1}` last changed, so they no longer belong together. "
            words += "Run the cells again, from the one that makes `{0}` down to this one."
            return Verdict("not yet", words.format(*stale), "stale_answer")
        verdict = exercise.judge(answer, self._owner(exercise.name).givens.replacing(yours))
        if verdict.outcome != "not attempted":
            self._foundations.note(exercise.name, yours)
        if verdict.outcome == "not yet" and (names := self._overwritten(exercise, answer, yours)):
            words = f"Your method is right, but {listing(f'`{name}`' for name in names)} no longer "
            words += "holds what the lesson put there. Run the cell that makes it, then this one."
            return Verdict("not yet", words, "changed_variable")
        return verdict

    def _overwritten(self, exercise: Exercise, answer: Any, yours: Mapping[str, Any]) -> list[str]:
        """The givens that differ in the notebook, if with those values the answer is right."""
        notebook, givens = notebook_variables(), self._owner(exercise.name).givens.replacing(yours)
        changed = [
            name
            for name in exercise.needs
            if name in notebook
            and name not in yours
            and not isinstance(mark := fingerprint(givens[name]), int)  # told by identity alone
            and mark != fingerprint(notebook[name])
        ]
        for names in [[name] for name in changed] + [changed] * (len(changed) > 1):
            theirs = givens.replacing({**yours, **{name: notebook[name] for name in names}})
            if exercise.accepts_with(answer, theirs):
                return names
        return []

    def _find(self, name: Any) -> Exercise | None:
        """Without quotes the name arrives as the variable's value, so it is read from the call."""
        call = traceback.extract_stack(limit=3)[0].line or ""
        for candidate in [name, *re.findall(r"\.(?:check|hint|solution)\(\s*(\w+)", call)]:
            if isinstance(candidate, str) and candidate in self._owner(candidate).exercises:
                return self._owner(candidate).exercises[candidate]
        return None

    def _owner(self, name: str) -> "Lesson":
        """This lesson or, for a name that only released notebooks use, its part in ``retired``."""
        module = f"hpi_teach.course.retired.{topic(self.name)}"
        if name not in self.exercises | self.open_questions and find_spec(module):
            retired: Lesson = import_module(module).lesson
            if name in retired.exercises | retired.open_questions:
                return retired
        return self

    def _no_such_exercise(self, name: Any) -> Feedback:
        near = difflib.get_close_matches(name, self.exercises) if isinstance(name, str) else []
        names = ", ".join(f'`"{known}"`' for known in near or self.exercises)
        return Feedback("Which exercise?", f"Give its name, in quotes: {names}.", ORANGE)

    def _record(self, name: str, right: bool = True, mistake: str | None = None) -> str:
        try:
            progress.record(self.name, name, right, mistake)
        except OSError as error:
            return f" (Your progress could not be saved: {error.strerror}.)"
        return ""
