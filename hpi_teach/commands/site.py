"""Build the course as a static site: the executed lessons, the glossary and the manual.

It needs the "site" extra, and no network.
"""

import argparse
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from hpi_teach.course.delivery import colab
from hpi_teach.data.errors import InputError

if TYPE_CHECKING:
    from nbformat import NotebookNode

    from hpi_teach.course.lesson import Lesson


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("site"),
        metavar="FOLDER",
        help="a new or empty folder, or the folder of an earlier build (default: site)",
    )
    colab.add_option(parser)


def run(args: argparse.Namespace) -> None:
    from hpi_teach.course.site.building import build_site

    os.environ.setdefault("OMP_NUM_THREADS", "1")  # a core for each lesson
    build_site(args.folder, _execute, args.install_from, jobs=min(os.cpu_count() or 1, 4))
    print(f"The site is ready: open {args.folder / 'index.html'}")


def _execute(lesson: "Lesson") -> "NotebookNode":
    from nbclient.exceptions import CellExecutionError

    from hpi_teach.course.site import pages

    print(f"Running {lesson.name}\n", end="", flush=True)  # in one piece, among other threads
    with tempfile.TemporaryDirectory() as folder:
        try:
            return pages.run_with_frames(pages.read(lesson.name), Path(folder))
        except CellExecutionError as error:
            raise InputError(
                f"The site was not built, as {lesson.name} failed. {error.ename}: {error.evalue}"
            ) from None
