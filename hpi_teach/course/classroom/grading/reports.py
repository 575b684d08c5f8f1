"""Write the gradebook, the feedback pages, the written answers and the class summary."""

from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from hpi_teach.course.classroom.assignment import Assignment
from hpi_teach.course.classroom.grading.grader import Graded
from hpi_teach.course.classroom.grading.result import Result
from hpi_teach.course.classroom.grading.similarity import note_similarities
from hpi_teach.course.classroom.reporting import write_page
from hpi_teach.course.classroom.roster import Roster
from hpi_teach.data.saving import write_csv


def write_reports(assignment: Assignment, roster: Roster, graded: Graded, folder: Path) -> None:
    """Write into `folder` all that can be made again."""

    def write(page: str, path: Path, **values: Any) -> None:
        write_page(page, path, assignment.title, assignment=assignment, **values)

    results = graded.results
    (folder / "feedback").mkdir(parents=True, exist_ok=True)
    note_similarities(results, assignment)
    if assignment.rubric:
        write("written", folder / "written.html", results=results)
    totals = {result.student.id: result.total for result in results}
    roster.write_gradebook(
        assignment.title, assignment.total_marks, totals, folder / "gradebook.csv"
    )
    details = [_details(result, assignment) for result in results]
    write_csv(pd.DataFrame(details), folder / "marks.csv")
    for result in results:
        write("feedback", folder / "feedback" / f"{result.student.id}.html", result=result)
    counts = {"outcomes": _outcomes(results), "mistakes": _mistakes(results)}
    write("summary", folder / "summary.html", graded=graded, **counts)


def _details(result: Result, assignment: Assignment) -> dict[str, Any]:
    unwritten = result.verdicts and not result.is_waiting and result.written_mark is None
    overrides = result.overrides.values()
    return {
        "id": result.student.id,
        "name": result.student.name,
        **{task.name: "" for task in assignment.tasks},
        **{task: f"{marks:g}" for task, marks in result.task_marks.items()},
        "written mark": 0 if unwritten else result.written_mark,
        "penalty": result.penalty or "",
        "total mark": result.total,
        "file": result.submission.name if result.submission else "",
        "handed in": str(result.lateness.sent or "")[:16],
        "first seen": result.submission.when[:16] if result.submission else "",
        "days late": result.lateness.days or "",
        "overrides": " ".join(f"{one.item} {one.mark:g}: {one.reason}" for one in overrides),
        "notes": " ".join(result.notes),
        "similar": " ".join(result.similar),
    }


def _outcomes(results: list[Result]) -> Counter[tuple[str, str]]:
    return Counter(
        (task, verdict.outcome) for result in results for task, verdict in result.verdicts.items()
    )


def _mistakes(results: list[Result]) -> list[tuple[tuple[str, str, str], int]]:
    """Each named mistake with its task and explanation, the commonest first."""
    return Counter(
        (task, verdict.mistake, verdict.message)
        for result in results
        for task, verdict in result.verdicts.items()
        if verdict.mistake
    ).most_common()
