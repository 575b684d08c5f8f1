"""Make notebooks for Google Colab, which install the course from ADDRESS in their first cell."""

import argparse
from pathlib import Path

from hpi_teach.commands import assign
from hpi_teach.course.delivery import colab


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("address", type=colab.pip_address, metavar="ADDRESS", help=colab.ADDRESS)
    about = "a new or empty folder, or that of an earlier run (default: %(default)s)"
    add("folder", nargs="?", type=Path, default=colab.FOLDER, metavar="FOLDER", help=about)
    add("--roster", metavar="FILE", help="also make each student's handouts, as `assign` does")


def run(args: argparse.Namespace) -> None:
    from hpi_teach.course.delivery.publishing import publishing

    with publishing(args.folder, "colab") as draft:
        colab.write_course(draft, args.address)
    print(f"The notebooks and the students' edition, {colab.EDITION}, are in {args.folder}.")
    print(f"Students will install {args.address}: see that it is that edition, and no more.")
    if tour := colab.link(args.address, "00_tour.ipynb"):
        print(f"Push them to the repository as {colab.FOLDER}/. The tour then opens at {tour}")
    else:
        print("Students open them in Colab with File > Upload notebook.")
    if args.roster:
        from hpi_teach.course.classroom.assignment import built_in

        parser = argparse.ArgumentParser()
        assign.add_arguments(parser)
        for name in built_in():
            assign.run(parser.parse_args([name, args.roster, "--install-from", args.address]))
