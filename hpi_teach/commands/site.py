"""Build the course as a static site: the executed lessons, the glossary and the manual.

It needs the "site" extra, and Chrome, Chromium or Edge for the slides, but no network.
"""

import argparse
import os
import re
from pathlib import Path

from hpi_teach.course.delivery import colab


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    about = "a new or empty folder, or the folder of an earlier build (default: %(default)s)"
    add("folder", nargs="?", type=Path, default="site", metavar="FOLDER", help=about)
    colab.add_option(parser)
    about = "where instructors get the project's full source; the front page links to it"
    add("--source", type=_web_address, metavar="ADDRESS", help=about)


def run(args: argparse.Namespace) -> None:
    from hpi_teach.course.site.building import build_site

    os.environ.setdefault("OMP_NUM_THREADS", "1")  # a core for each lesson
    build_site(args.folder, args.install_from, args.source, jobs=min(os.cpu_count() or 1, 4))
    print(f"The site is ready: open {args.folder / 'index.html'}")


def _web_address(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s@]+", text):
        raise argparse.ArgumentTypeError("give an address that starts with https://, with no login")
    return text
