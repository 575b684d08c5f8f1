"""Notebooks for Google Colab, which install the course in their first cell."""

import argparse
import copy
import re
from pathlib import Path
from typing import TYPE_CHECKING

from hpi_teach.course import notebooks

if TYPE_CHECKING:
    from nbformat import NotebookNode

FOLDER = "colab"  # of the instructor's repository, where the links expect the notebooks
ADDRESS = "the address of the course's repository on GitHub, or of its wheel"

# The address goes into a shell command that students read: no quotes, spaces or password.
_ALLOWED = re.compile(r"(git\+)?https?://[\w.:-]+/[\w.~/@%+=?&#-]+", re.ASCII)
_GITHUB = re.compile(
    r"(?:git\+)?https://github\.com/(?P<repository>[\w.-]+/[\w.-]+?)(?:\.git)?"
    r"(?:(?:@|/tree/)(?P<branch>[\w./-]+?)|(?P<file>/(?:releases|archive|raw)/.+))?/?"
)
_LOCAL_LINK = re.compile(r"\[([^\]]+)\]\((?!https?:|#)([^)]+)\)")
_INSTALL = """\
# Run this first. It installs the course, if this machine does not have it yet.
import importlib.util

if importlib.util.find_spec("hpi_teach") is None:
    %pip install --quiet "{address}\""""


def add_option(parser: argparse.ArgumentParser) -> None:
    """Give a command the option ``--install-from``."""
    about = f"make notebooks for Colab, which install from {ADDRESS}"
    parser.add_argument("--install-from", type=pip_address, metavar="ADDRESS", help=about)


def pip_address(text: str) -> str:
    """An address as pip needs it.

    >>> pip_address("https://github.com/school/course/tree/spring")
    'git+https://github.com/school/course@spring'
    """
    if not _ALLOWED.fullmatch(text):
        raise argparse.ArgumentTypeError(
            f"give {ADDRESS}, such as https://github.com/OWNER/REPOSITORY. Students must be "
            "able to open it without a password. Write a space in it as %20."
        )
    found = _GITHUB.fullmatch(text)
    if not found or found["file"]:
        return text
    branch = f"@{found['branch']}" if found["branch"] else ""
    return f"git+https://github.com/{found['repository']}{branch}"


def link(address: str, file: str) -> str | None:
    """Where a file of `FOLDER` opens. There is no such link unless the course is on GitHub."""
    if not (found := _GITHUB.fullmatch(address)):
        return None
    host = "colab.research.google.com/github" if ".ipynb" in file else "github.com"
    return f"https://{host}/{found['repository']}/blob/{found['branch'] or 'main'}/{FOLDER}/{file}"


def with_install_cell(notebook: "NotebookNode", address: str) -> "NotebookNode":
    """A copy for Colab, where a notebook has no files beside it and there are no raw cells."""
    from nbformat.v4 import new_code_cell

    def relink(found: re.Match[str]) -> str:
        target = link(address, found[2].removeprefix("../"))
        return f"[{found[1]}]({target})" if target else found[1]

    changed = copy.deepcopy(notebook)
    for cell in changed.cells:
        if cell.cell_type != "code":
            cell.cell_type, cell.source = "markdown", _LOCAL_LINK.sub(relink, cell.source)
    metadata = {"tags": ["install"], "slideshow": {"slide_type": "skip"}}
    install = new_code_cell(_INSTALL.format(address=address), id="install", metadata=metadata)
    changed.cells.insert(0, install)
    return changed


def write_course(folder: Path, address: str) -> None:
    """Write the lessons, the practice assignments and the pages that they link to."""
    import nbformat

    for name in notebooks.files_in(notebooks.FOLDER):
        content = (notebooks.FOLDER / name).read_text("utf-8")
        if name.endswith(".ipynb"):
            content = nbformat.writes(with_install_cell(nbformat.reads(content, 4), address))
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, "utf-8")
