"""Build the course as a static site: the executed lessons, the glossary and the manual.

It needs the "site" extra, and Chrome, Chromium or Edge for the slides, but no network.
"""

import argparse
import os
from pathlib import Path

from hpi_teach.course.delivery import colab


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
    build_site(args.folder, args.install_from, jobs=min(os.cpu_count() or 1, 4))
    print(f"The site is ready: open {args.folder / 'index.html'}")
