"""Run lessons, and write their slides as PDF files.

It needs the "site" extra, and Chrome, Chromium or Edge.
"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "a number, a name such as review_1, or a notebook of your own (default: every lesson)"
    parser.add_argument("lessons", nargs="*", metavar="LESSON", help=about)
    parser.add_argument(
        "--out", type=Path, default=Path("slides"), metavar="FOLDER", help="(default: slides)"
    )
    parser.add_argument("--notes", action="store_true", help="put the speaker's notes under each")


def run(args: argparse.Namespace) -> None:
    from hpi_teach.course.site import slides

    for path in slides.write(args.lessons, args.out, args.notes):
        print(f"Wrote {path}", flush=True)
