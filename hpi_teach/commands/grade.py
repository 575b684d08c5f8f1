"""Run and mark a folder of submitted notebooks, and write a gradebook and feedback.

Students' code runs in a sandbox, with time and memory limits. Run the same command again to
resume, to add late work, or to count the marks for written answers. The deadline, extensions and
overrides are files among the grades, which `assign --deadline` or the first run writes.
"""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from hpi_teach.commands.assign import add_class_arguments, key_file
from hpi_teach.data.errors import InputError, listing, require_whole

if TYPE_CHECKING:
    from hpi_teach.course.classroom.grading.grader import Graded

_LIMITS = [
    ("--cell-limit", "SECONDS", 60, "processor time for one cell"),
    ("--time-limit", "SECONDS", 300, "processor time for one run of a notebook"),
    ("--memory-limit", "MB", 3000, "memory for one notebook"),
    ("--jobs", "N", min(os.cpu_count() or 1, 4), "notebooks to run at once"),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_class_arguments(parser)
    add = parser.add_argument
    about = "a folder or a zip archive of notebooks"
    add("submissions", type=Path, metavar="SUBMISSIONS", help=about)
    add("--out", type=Path, metavar="FOLDER", help="where to write (default: grades/ASSIGNMENT)")
    for option, unit, default, meaning in _LIMITS:
        add(option, type=int, default=default, metavar=unit, help=f"{meaning} (default: {default})")
    about = "a file or folder that notebooks may read, such as your own data (repeatable)"
    add("--share", type=Path, action="append", default=[], metavar="PATH", help=about)
    add("--no-sandbox", action="store_true", help="let students' code do whatever your account can")


def run(args: argparse.Namespace) -> None:
    from hpi_teach.course.classroom.assignment import load_assignment, solution_files
    from hpi_teach.course.classroom.course_key import read_key
    from hpi_teach.course.classroom.grading.grader import Grader
    from hpi_teach.course.classroom.grading.reports import write_reports
    from hpi_teach.course.classroom.grading.submissions import read_submissions
    from hpi_teach.course.classroom.roster import read_roster
    from hpi_teach.course.classroom.running.cache import RunCache
    from hpi_teach.course.classroom.running.runner import Limits
    from hpi_teach.course.classroom.running.sandbox import Sandbox

    for option, *_ in _LIMITS:
        require_whole(getattr(args, option[2:].replace("-", "_")), option, at_least=1)
    if missing := [path for path in args.share if not path.exists()]:
        raise InputError(f"There is no {listing(missing)} to --share.")
    roster, key = read_roster(args.roster, args.id_column), read_key(key_file(args))
    assignment, submissions = load_assignment(args.assignment), read_submissions(args.submissions)
    folder = args.out or Path("grades") / assignment.name
    hidden = [key_file(args), args.roster, args.submissions, folder]
    hidden += solution_files(args.assignment)
    grader = Grader(
        assignment,
        key,
        roster.students,
        folder,
        RunCache(folder / "runs", args.share, hidden),
        Limits(args.cell_limit, args.time_limit, args.memory_limit),
        None if args.no_sandbox else Sandbox.around_python(args.share, hidden),
    )
    graded = grader.grade(submissions, args.jobs)
    for fall in graded.history.falls_to(graded.results):  # before any interruption could hide it
        print(fall, flush=True)
    graded.history.save(graded.results)
    write_reports(assignment, roster, graded, folder)
    _tell(graded, folder)


def _tell(graded: "Graded", folder: Path) -> None:
    from hpi_teach.course.classroom.reporting import printable

    results = graded.results
    print(f"Marked {sum(bool(result.verdicts) for result in results)} of {len(results)} students.")
    if graded.reused:
        print(f"Students whose code is unchanged, and was not run again: {graded.reused}.")
    for name, advice in graded.unmatched.items():
        print(printable(f"Not marked: {name}. {advice}"))
    if missing := [result.student for result in results if result.submission is None]:
        print(f"No notebook from: {', '.join(map(str, missing))}.")
    if blank := [result.student for result in results if result.is_blank]:
        print(f"No answer, as in the blank handout, from: {', '.join(map(str, blank))}.")
    print(graded.term)
    if graded.undated:
        print(
            f"No time of handing in, and so no penalty, for {listing(graded.undated)}. "
            f"Enter the late ones in {folder / 'times.csv'}."
        )
    if noted := [result.student.id for result in results if result.notes or result.similar]:
        print(f"To look into in {folder / 'summary.html'}: {listing(noted)}.")
    if waiting := sum(result.is_waiting for result in results):
        print(f"Written answers to mark in {folder / 'written_marks.csv'}: {waiting}.")
    print(f"The gradebook is {folder / 'gradebook.csv'}.")
    if faults := {result.student.id: result.fault for result in results if result.fault}:
        raise InputError(
            f"This computer failed, so the gradebook is blank for {listing(faults)}. "
            f"{min(faults.values())} Mend that, and run the same command again."
        )
