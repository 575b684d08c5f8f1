"""Run lessons, and write their slides as PDF files.

It needs the "site" extra, and Chrome, Chromium or Edge.
"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    about = "a number, a name such as review_1, or a notebook of your own (default: every lesson)"
    add("lessons", nargs="*", metavar="LESSON", help=about)
    add("--out", type=Path, default="slides", metavar="FOLDER", help="(default: %(default)s)")
    add("--notes", action="store_true", help="put the speaker's notes under each")


def run(args: argparse.Namespace) -> None:
    from hpi_teach.course.site import slides

    for path in slides.write(args.lessons, args.out, args.notes):
        print(f"Wrote {path}", flush=True)
