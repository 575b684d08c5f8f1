"""Make a personal notebook of an assignment for each student on a roster.

Each student's data come from their id and the course key. A notebook that is already there is
never replaced, so run this again when a student joins late.
"""

import argparse
from pathlib import Path

from hpi_teach.course.delivery import colab


def add_class_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments that `assign` and `grade` share."""
    add = parser.add_argument
    add("assignment", metavar="ASSIGNMENT", help="1 to 5, or a .py file of your own")
    about = "a table with one row a student, or a platform's export"
    add("roster", type=Path, metavar="ROSTER", help=about)
    add("--id-column", metavar="COL", help="the column of ids (default: id, or the platform's)")
    about = "the course key (default: course.key beside the roster, which assign creates)"
    add("--key-file", type=Path, metavar="FILE", help=about)


def key_file(args: argparse.Namespace) -> Path:
    """Where the course key is."""
    return args.key_file or args.roster.parent / "course.key"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_class_arguments(parser)
    add = parser.add_argument
    add("--out", type=Path, metavar="FOLDER", help="where to write (default: handouts/ASSIGNMENT)")
    add("--deadline", metavar="TIME", help='such as "2027-03-01 17:00"')
    about = "where --deadline is kept: the --out of `grade` (default: grades/ASSIGNMENT)"
    add("--grades", type=Path, metavar="FOLDER", help=about)
    colab.add_option(parser)


def run(args: argparse.Namespace) -> None:
    from hpi_teach.course.classroom.assignment import load_assignment
    from hpi_teach.course.classroom.course_key import create_key, read_key
    from hpi_teach.course.classroom.grading.term import Term, set_deadline
    from hpi_teach.course.classroom.handout import hand_out, read_template
    from hpi_teach.course.classroom.roster import read_roster
    from hpi_teach.data.errors import InputError

    students = read_roster(args.roster, args.id_column).students
    assignment = load_assignment(args.assignment)
    if args.deadline is not None:
        grades = args.grades or Path("grades") / assignment.name
        set_deadline(grades, args.deadline)
        print(Term(grades, assignment, students))
    folder = args.out or Path("handouts") / assignment.name
    key = key_file(args)
    if args.key_file is None and not (key.exists() and key.stat().st_size):
        if any((folder / f"{student.id}.ipynb").exists() for student in students):
            raise InputError(
                f"{folder} has notebooks already, but there is no course key at {key}. "
                "Name the key that made them with --key-file, or choose another folder with --out."
            )
        create_key(key)
        print(f"Created the course key {key}. Keep it safe and secret: grading needs it.")
    template = read_template(assignment)
    if args.install_from:
        template = colab.with_install_cell(template, args.install_from)
    written = hand_out(assignment, template, students, read_key(key), folder)
    print(f"Notebooks written to {folder}: {len(written)}.")
    if kept := len(students) - len(written):
        print(f"Already there, and left as they were: {kept}.")
