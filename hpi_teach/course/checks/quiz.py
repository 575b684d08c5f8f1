"""Questions: multiple choice that marks itself, and open ones with a model answer."""

import random
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import ipywidgets

from hpi_teach.course.checks.cards import Feedback, prose_as_html
from hpi_teach.views.style import GREEN, ORANGE
from hpi_teach.views.widget import WithStill

# ipywidgets gives each option one line, so a long one would be printed over the next.
_STYLE = """<style>
.hpi-quiz .widget-radio-box label { height: auto; display: flex; align-items: center }
.hpi-quiz .widget-radio-box input { order: -1; flex: none; height: auto; margin: 0 8px }
.hpi-quiz .widget-html-content, .hpi-quiz .widget-radio-box label {
  font-size: var(--jp-content-font-size1); line-height: 1.5
}
</style>"""
_SOLVED = Feedback("Solved.", "You got this one earlier. Answer it again if you like.", GREEN)


@dataclass(frozen=True)
class Question:
    """A question with one right option. Each option is a pair: its text, and the reason."""

    name: str
    text: str
    right: tuple[str, str]
    wrong: Sequence[tuple[str, str]]

    @property
    def options(self) -> list[tuple[str, str]]:
        """All options, shuffled the same way for every reader."""
        options = [self.right, *self.wrong]
        random.Random(self.text).shuffle(options)
        return options

    def feedback(self, option: tuple[str, str]) -> Feedback:
        if option == self.right:
            return Feedback("Right.", option[1], GREEN)
        return Feedback("Not yet.", option[1], ORANGE)


@dataclass(frozen=True, repr=False)
class OpenQuestions:
    """Questions to think over, each with a model answer that unfolds."""

    answers: dict[str, str]  # by the text of the question

    def _repr_html_(self) -> str:
        several = len(self.answers) > 1
        return "".join(
            f"<p><b>{f'{number}.' if several else 'Think it over.'}</b> {prose_as_html(text)}</p>"
            '<details style="margin-bottom: 1em"><summary>Show a model answer</summary>'
            f"{prose_as_html(answer)}</details>"
            for number, (text, answer) in enumerate(self.answers.items(), start=1)
        )

    def __repr__(self) -> str:
        return "\n".join(self.answers)


class Quiz(WithStill, ipywidgets.Tab):
    """One tab for each question, ticked once it is solved. It opens at the first that is not.

    `on_right` and `on_wrong` hear the name of each question as it is answered, and `solved` names
    those that were answered correctly on an earlier visit.
    """

    def __init__(
        self,
        questions: Sequence[Question],
        on_right: Callable[[str], object],
        solved: Collection[str] = (),
        on_wrong: Callable[[str], object] = str,
    ) -> None:
        self.on_wrong = on_wrong
        self.questions, self.on_right, self.solved = questions, on_right, set(solved)
        super().__init__([self._page(question) for question in questions])
        self._set_titles()
        unsolved = (
            place for place, question in enumerate(questions) if question.name not in solved
        )
        self.selected_index = next(unsolved, 0)
        self.add_class("hpi-quiz")

    def _set_titles(self) -> None:
        for place, question in enumerate(self.questions):
            self.set_title(place, f"Question {place + 1}{' ✓' * (question.name in self.solved)}")

    def _page(self, question: Question) -> ipywidgets.VBox:
        choices = ipywidgets.RadioButtons(
            options=[(option[0].replace("`", ""), option) for option in question.options],
            value=None,
            layout={"width": "auto"},
        )
        reply = ipywidgets.HTML(_SOLVED._repr_html_() if question.name in self.solved else "")

        def mark(change: dict[str, Any]) -> None:
            reply.value = question.feedback(change["new"])._repr_html_()
            if change["new"] == question.right:
                self.on_right(question.name)
                self.solved.add(question.name)
                self._set_titles()
            else:
                self.on_wrong(question.name)

        choices.observe(mark, names="value")
        heading = ipywidgets.HTML(f"{_STYLE}<b>{prose_as_html(question.text)}</b>")
        return ipywidgets.VBox([heading, choices, reply])

    def still(self) -> dict[str, str]:
        """A page whose options unfold."""
        page = "".join(
            f'<div class="hpi-question"><p><b>{prose_as_html(question.text)}</b></p>'
            + "".join(
                f"<details><summary>{prose_as_html(option[0])}</summary>"
                f"{question.feedback(option)._repr_html_()}</details>"
                for option in question.options
            )
            + "</div>"
            for question in self.questions
        )
        return {"text/html": page, "text/plain": "Run this cell to take the quiz."}
