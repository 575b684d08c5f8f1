"""Notebooks for Google Colab, which install the course in their first cell."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from hpi_teach.course.delivery.wording import worded_for

if TYPE_CHECKING:
    from nbformat import NotebookNode

FOLDER = "colab"  # of the instructor's repository, where the links expect the notebooks
EDITION = "students.zip"
ADDRESS = f"the address of a repository on GitHub for {FOLDER}/, or of the students' edition (.zip)"

# The address goes into a shell command that students read: no quotes, spaces or password.
_ALLOWED = re.compile(r"(git\+)?https?://[\w.:-]+/[\w.~/@%+=?&#-]+", re.ASCII)
_GITHUB = re.compile(
    r"(?:git\+)?https://github\.com/(?P<repository>[\w.-]+/[\w.-]+?)(?:\.git)?"
    r"(?:(?:@|/tree/(?=[^/]+/?$)|(?P<file>/raw/))(?P<branch>[\w./-]+?)"
    rf"(?(file)/{FOLDER}/{EDITION})|(?P<other_file>/(?:releases|archive|raw)/.+))?/?"
)
_PACKAGE = re.compile(r"git\+.*|[^?#]*\.(zip|whl|tar\.gz)([?#].*)?")
_PAGE_ABOUT_A_FILE = re.compile(r"/blob/|[?&]dl=0")  # on GitHub and GitLab, and on Dropbox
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
    """An address as pip needs it. A repository stands for the students' edition in its `FOLDER`.

    >>> pip_address("https://github.com/school/course/tree/spring")
    'https://github.com/school/course/raw/spring/colab/students.zip'
    """
    if not _ALLOWED.fullmatch(text):
        raise argparse.ArgumentTypeError(
            f"give {ADDRESS}, such as https://github.com/OWNER/REPOSITORY. Students must be "
            "able to open it without a password. Write a space in it as %20."
        )
    found = _GITHUB.fullmatch(text)
    if found and not (found["other_file"] or text.startswith("git+")):
        branch = found["branch"] or "main"
        return f"https://github.com/{found['repository']}/raw/{branch}/{FOLDER}/{EDITION}"
    if _PAGE_ABOUT_A_FILE.search(text) or not _PACKAGE.fullmatch(text):
        raise argparse.ArgumentTypeError(
            f"{text} is a web page, which pip cannot install. Give {ADDRESS}. The address of a "
            "file must start its download."
        )
    return text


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

    changed = worded_for("colab", notebook)
    for cell in changed.cells:
        if cell.cell_type != "code":
            cell.cell_type, cell.source = "markdown", _LOCAL_LINK.sub(relink, cell.source)
    metadata = {"tags": ["install"], "slideshow": {"slide_type": "skip"}}
    install = new_code_cell(_INSTALL.format(address=address), id="install", metadata=metadata)
    changed.cells.insert(0, install)
    return changed


def write_course(folder: Path, address: str) -> None:
    """Write the students' edition, and its notebooks and pages for Colab."""
    import nbformat

    from hpi_teach.course.delivery import edition

    folder.mkdir(exist_ok=True)
    edition.write_edition(folder / EDITION)
    for name, content in edition.files().items():
        if name.startswith("notebooks/"):
            path, text = folder / name.removeprefix("notebooks/"), content.decode()
            if name.endswith(".ipynb"):
                text = nbformat.writes(with_install_cell(nbformat.reads(text, 4), address))
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, "utf-8")
