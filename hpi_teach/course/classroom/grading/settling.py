"""One result from all of a student's marked versions, such that a further file costs nothing.

The best tasks count, with the latest written answer that has a mark. Under a late policy that is
worked out for what had come by each day, and the best day counts.
"""

from dataclasses import replace

from hpi_teach.course.classroom.grading.own_work import OwnWork
from hpi_teach.course.classroom.grading.result import Essay, Result
from hpi_teach.course.classroom.grading.submissions import Submission
from hpi_teach.course.classroom.grading.term import Term
from hpi_teach.course.classroom.grading.written import Sheet
from hpi_teach.course.classroom.roster import Student


def settle(
    student: Student, tried: list[Result], own_work: OwnWork, sheet: Sheet, term: Term
) -> Result:
    """`tried` holds the marks for each version's tasks, oldest first."""
    tried = tried or [Result(student, problems=["No notebook was found."])]
    for one in tried:
        one.lateness = term.lateness(student.id, one.submission)
    overrides, essays, options = term.overrides.get(student.id, {}), dict[str, Essay](), []

    def essay(text: str, source: str = "") -> Essay:
        return essays.setdefault(text, Essay(text, source, *sheet.entry(student.id, text)))

    for percent in sorted({one.lateness.percent for one in tried}):
        so_far = [one for one in tried if one.lateness.percent <= percent]
        best = max(reversed(so_far), key=_merit)
        versions = [one.submission for one in so_far if one.submission]
        others, answers = ([essay(*one) for one in found] for found in _texts(versions, own_work))
        # A mark that was given by hand, with no answer to go by, is the earliest of all.
        marked = [one for one in [essay(""), *others, *answers] if one.mark is not None]
        answer = _the_answer(answers)
        if answer and percent < 100 and not {"written", "total"} & {*overrides}:
            answer.is_waiting |= all(one.mark is None for one in answers[answers.index(answer) :])
        on_the_day = [one for one in so_far if one.lateness.percent == percent]
        options.append(
            replace(
                best,
                written_answer=answer.text if answer else "",
                marked_essay=marked[-1] if marked else None,
                lateness=(best if best.lateness.percent == percent else on_the_day[-1]).lateness,
                overrides=overrides,
            )
        )
    result = max(options, key=lambda one: (bool(one.fault), one.total or 0))
    result.essays = [one for one in essays.values() if one.text]
    return result


def _merit(result: Result) -> tuple:
    """A version that the computer failed on might have been the best, so it leaves a blank."""
    return bool(result.fault), result.earned, -result.lateness.days, not result.flags


def answer_in(versions: list[Submission], own_work: OwnWork) -> str:
    """The text that stands as the written answer, of versions that are in order."""
    answer = _the_answer([Essay(*one) for one in _texts(versions, own_work)[1]])
    return answer.text if answer else ""


def _texts(versions: list[Submission], own_work: OwnWork) -> list[list[tuple[str, str]]]:
    """The texts in scratch notebooks and those in handouts, each with its file's name."""
    versions = [one for one in versions if not one.problem]
    handouts = [one for one in versions if own_work.is_handout(one)] or versions
    groups = [one for one in versions if one not in handouts], handouts
    texts = [[(one.written_answer(own_work.given), one.name) for one in group] for group in groups]
    return [[one for one in group if one[0] and own_work.assignment.rubric] for group in texts]


def _the_answer(essays: list[Essay]) -> Essay | None:
    """The latest. But a text of under half the length is a note, such as an apology."""
    answer = None
    for essay in essays:
        if answer is None or 2 * len(essay.text) >= len(answer.text):
            answer = essay
    return answer
