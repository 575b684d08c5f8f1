"""`Review`: a lesson whose exercises are drawn from the bank."""

from hpi_teach.course.checks.cards import Feedback
from hpi_teach.course.lesson import Lesson
from hpi_teach.course.review import electives, indices, models
from hpi_teach.course.review.problem import problems_in
from hpi_teach.views.style import BLUE


class Review(Lesson):
    """`names` are those of the bank's problems, in the order of the notebook."""

    def __init__(self, name: str, title: str, names: list[str]) -> None:
        super().__init__(name, title)
        by_name = {problem.name: problem for problem in problems_in(models, indices, electives)}
        self.problems = [by_name[name] for name in names]
        self.draw(1)

    def draw(self, seed: object) -> None:
        """Give every question the numbers that go with this seed: any number or word."""
        self.drawn = {problem.name: problem.draw(str(seed)) for problem in self.problems}
        self.exercises = {name: drawn.exercise for name, drawn in self.drawn.items()}

    def ask(self, name: str) -> Feedback:
        """A question, with the numbers of the last `draw`."""
        if (exercise := self._find(name)) is None:
            return self._no_such_exercise(name)
        number = list(self.drawn).index(exercise.name) + 1
        return Feedback(f"Exercise {number}.", self.drawn[exercise.name].text, BLUE)
