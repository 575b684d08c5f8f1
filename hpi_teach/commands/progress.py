"""Show who is where in the lessons, what the class is stuck on, and its commonest mistakes.

It reads students' course folders and handed-in lessons, also in zip archives, and runs nothing.
"""

import argparse
from collections import Counter
from pathlib import Path

_MOST_LINES = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    about = "a student's folder, one that holds several, or a platform's download"
    add("folders", nargs="+", type=Path, metavar="FOLDER", help=about)
    add("--roster", type=Path, metavar="FILE", help="to name the students, and show who is missing")
    add("--id-column", metavar="COL", help="the roster's column of ids")
    about = "the page to write (default: %(default)s)"
    add("--out", type=Path, default="progress.html", metavar="FILE", help=about)


def run(args: argparse.Namespace) -> None:
    from hpi_teach.course.checks.progress import WHAT_IS_RECORDED
    from hpi_teach.course.classroom.following.learners import learners_in
    from hpi_teach.course.classroom.following.overview import Overview, label_of
    from hpi_teach.course.classroom.following.sources import read_sources
    from hpi_teach.course.classroom.reporting import printable, write_page
    from hpi_teach.course.classroom.roster import read_roster
    from hpi_teach.data.errors import listing
    from hpi_teach.data.saving import require_writable

    require_writable(args.out, [".html"])
    students = read_roster(args.roster, args.id_column).students if args.roster else []
    sources = read_sources(args.folders)
    overview = Overview(learners_in(sources, students))
    problems = [f"{source.path} {source.problem}." for source in sources if source.problem]
    values = {"label_of": label_of, "problems": problems, "told": WHAT_IS_RECORDED}
    write_page("progress", args.out, "Progress", overview=overview, **values)

    places = Counter(map(overview.place_of, overview.learners))
    print("Who is where:")
    for place in [*map(label_of, overview.lessons), "Not started", "Not known"]:
        if places[place]:
            names = [one.name for one in overview.learners if overview.place_of(one) == place]
            print(f"  {place}: {printable(listing(names))}")
    print("Stuck on:" if overview.sticking_points() else "Nobody is stuck.")
    for item in overview.sticking_points()[:_MOST_LINES]:
        tried = f"{len(item.stuck)} of the {len(item.records)} who tried"
        print(f"  {item.title} ({item.name}): {tried}")
    print("Commonest mistakes:" if overview.mistakes() else "No named mistake is on record.")
    for item, mistake, names in overview.mistakes()[:_MOST_LINES]:
        print(f"  {item.title} ({item.name}): {printable(mistake[:80])}, by {len(names)}")
    for problem in problems:
        print(printable(problem))
    print(f"The whole table is in {args.out}.")
