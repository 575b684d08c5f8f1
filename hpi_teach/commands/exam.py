"""Make printable exam papers in several versions, with their keys, from the reviews' bank.

The versions set the same problems, in another order and with other numbers. The course key and the
title decide those, so the same command gives the same papers again.
"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "title", nargs="?", default="Exam", metavar="TITLE", help="heads each paper (default: Exam)"
    )
    add(
        "--lessons", default="1-11", metavar="LIST", help="such as 1-7,12 (default: 1-11, the core)"
    )
    add("--questions", type=int, metavar="N", help="on each paper (default: up to 10)")
    add("--versions", type=int, default=3, metavar="N", help="from 1 to 26 (default: 3)")
    add("--out", type=Path, default=Path("exam"), metavar="FOLDER", help="(default: exam)")
    add(
        "--key-file", type=Path, metavar="FILE", help="(default: course.key, made if it is missing)"
    )


def run(args: argparse.Namespace) -> None:
    from hpi_teach.course.classroom.course_key import create_key, read_key
    from hpi_teach.course.classroom.exam import draw_papers, lessons_in, write_papers

    lessons, key = lessons_in(args.lessons), args.key_file or Path("course.key")
    if args.key_file is None and not key.exists():
        create_key(key)
        print(f"Created the course key {key}. Keep it safe and secret.")
    papers = draw_papers(read_key(key), args.title, lessons, args.questions, args.versions)
    write_papers(papers, args.title, args.out)
    print(f"Papers {', '.join(paper.code for paper in papers)} are in {args.out / 'papers'}.")
    print(f"Their keys are in {args.out / 'keys'}. Open each in a browser to print it.")
