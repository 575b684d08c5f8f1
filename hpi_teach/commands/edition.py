"""Make the students' edition: the course without assignments' solutions, exams or speaker notes.

Students unpack it and run `python start.py`. pip can also install the archive as it is.
"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, about = parser.add_argument, "the archive to write (default: %(default)s)"
    add("file", nargs="?", type=Path, default="students.zip", metavar="FILE", help=about)


def run(args: argparse.Namespace) -> None:
    from hpi_teach.course.delivery.edition import write_edition

    write_edition(args.file)
    print(f"The students' edition is {args.file}. They unpack it and run: python start.py")
