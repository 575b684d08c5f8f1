"""Copy the course to a work folder and open it in JupyterLab.

Notebooks that you have not changed are brought up to date. One that you have changed is kept, and
its newer version is put beside it. Any option after FOLDER is passed on to JupyterLab.
"""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from hpi_teach.course import notebooks
from hpi_teach.data.errors import InputError

if TYPE_CHECKING:
    from hpi_teach.course.delivery.work_folder import Changes

# Jupyter's own kind of settings folder: no news or update checks, and the course's extension.
SETTINGS = Path(notebooks.__file__).parent / "jupyter"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    about = "where your notebooks and progress are kept (default: %(default)s)"
    add("folder", nargs="?", type=Path, default="hpi_course", metavar="FOLDER", help=about)
    add("--no-browser", action="store_true", help="only print the address")
    add("--port", type=int, help="the port to listen on (default: 8888)")
    add("--ip", help="the address to listen on (default: localhost)")
    add("--copy-only", action="store_true", help="do not start JupyterLab")
    add("more", nargs=argparse.REMAINDER, help="further options for JupyterLab")


def run(args: argparse.Namespace) -> None:
    # Everything after FOLDER lands in `more`, including this command's own options.
    copy_only = args.copy_only or "--copy-only" in args.more
    folder = args.folder.expanduser().resolve()
    try:
        _update(folder)
    except OSError as error:
        problem = f"The course cannot be copied to {folder}: {error.strerror}."
        if copy_only or not any(folder.glob("*.ipynb")):
            raise InputError(
                f"{problem} Name another folder, or mend that and try again."
            ) from error
        print(f"{problem} Opening the notebooks that are there.", file=sys.stderr)
    if not copy_only:
        _serve(folder, _jupyter_options(args))


def _update(folder: Path) -> None:
    from hpi_teach.course.delivery.work_folder import WorkFolder

    work = WorkFolder(folder)
    try:
        work.update()
    finally:  # an update that was cut short has done something too
        if lines := _describe(work.changes):
            print(f"In {folder}:", *lines, sep="\n  ", flush=True)
    if not lines:
        print(f"{folder} is up to date. Nothing was changed.", flush=True)


def _describe(changes: "Changes") -> list[str]:
    groups = {
        "Copied": changes.added,
        "Brought up to date": changes.updated,
        "Removed, as you had not changed them and they are superseded": changes.removed,
    }
    return [
        *(
            f"{old} was cut short. What it held is in {new}."
            for old, new in changes.set_aside.items()
        ),
        *(f"{what}: {', '.join(names)}." for what, names in groups.items() if names),
        *(f"Kept your {mine}. The newer version is {new}." for mine, new in changes.kept.items()),
    ]


def _jupyter_options(args: argparse.Namespace) -> list[str]:
    options = ["--no-browser"] if args.no_browser else []
    if args.port is not None:
        options.append(f"--port={args.port}")
    if args.ip is not None:
        options.append(f"--ip={args.ip}")
    return options + args.more


def _serve(folder: Path, options: list[str]) -> None:
    paths = [str(SETTINGS), os.environ.get("JUPYTER_CONFIG_PATH")]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, paths))
    # Otherwise a "python3" kernel that the user once installed would hide this environment's.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    os.chdir(folder)

    from jupyterlab.labapp import LabApp

    LabApp.launch_instance(options)
