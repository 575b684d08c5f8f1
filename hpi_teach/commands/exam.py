"""Make printable exam papers in several versions, with their keys, from the reviews' bank.

The versions set the same problems, in another order and with other numbers. Each folder gets its
own draw. Run the command again on a folder to add versions to its exam.
"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("title", nargs="?", default="Exam", metavar="TITLE", help="(default: Exam)")
    add("--lessons", default="1-11", metavar="LIST", help="such as 1-7,12 (default: 1-11)")
    add("--questions", type=int, metavar="N", help="on each paper (default: up to 10)")
    add("--versions", type=int, default=3, metavar="N", help="from 1 to 26 (default: 3)")
    add("--out", type=Path, default=Path("exam"), metavar="FOLDER", help="(default: exam)")


def run(args: argparse.Namespace) -> None:
    from hpi_teach.course.classroom.assignment import require_full_course

    require_full_course()
    from hpi_teach.course.classroom.exam import draw_papers, lessons_in, secret_of, write_papers

    secret = secret_of(args.out)
    papers = draw_papers(secret, lessons_in(args.lessons), args.questions, args.versions)
    write_papers(papers, args.title, secret, args.out)
    print(f"Papers {', '.join(paper.code for paper in papers)} are in {args.out / 'papers'}.")
    print(f"Their keys are in {args.out / 'keys'}. Open each in a browser to print it.")
