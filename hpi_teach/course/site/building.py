"""Gather the site's sources, run Sphinx on them, and put the result in a folder."""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from multiprocessing.pool import ThreadPool
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from hpi_teach.course import notebooks
from hpi_teach.course.delivery import colab
from hpi_teach.course.delivery.publishing import publishing
from hpi_teach.course.lesson import Lesson
from hpi_teach.course.site import pages
from hpi_teach.course.site.figures import Figures
from hpi_teach.course.syllabus import all_lessons
from hpi_teach.data.errors import InputError

DOCS = notebooks.FOLDER.parent / "docs"
_EXTRA = ["sphinx", "myst_nb", "sphinx_book_theme", "latex2mathml"]


def build_site(
    folder: Path,
    executed: Callable[[Lesson], NotebookNode],
    address: str | None = None,
    jobs: int = 1,
) -> None:
    """Build the site in `folder`. `executed` gives a lesson's notebook with its outputs.

    It is called for `jobs` lessons at once. With the `address` of the package, each lesson leads to
    a notebook for Colab. The folder changes only once Sphinx has finished without a warning.
    """
    if not all(map(importlib.util.find_spec, _EXTRA)):
        raise InputError(
            'The site needs the "site" extra. In the course\'s source folder, run: '
            'pip install ".[site]"'
        )
    with publishing(folder, "site") as built, tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        _gather_manual(source)
        figures = Figures(built / "notebooks")
        lessons = all_lessons()
        # Ctrl-C does not wait for this pool's threads, and their kernels end with this process.
        with ThreadPool(jobs) as pool:
            for lesson, notebook in zip(lessons, pool.imap(executed, lessons), strict=True):
                page = pages.lesson_page(notebook, lesson, figures)
                if address:
                    page.cells[0].source += _colab_link(address, f"{lesson.name}.ipynb")
                nbformat.write(page, source / "notebooks" / f"{lesson.name}.ipynb")
        if address:
            colab.write_course(built / colab.FOLDER, address)
        _run_sphinx(source, built)


def _gather_manual(source: Path) -> None:
    shutil.copytree(DOCS, source, copy_function=shutil.copyfile)
    for page in source.glob("*.md"):
        page.write_text(pages.manual_page(page.read_text("utf-8")), "utf-8")
    shutil.copytree(
        notebooks.FOLDER,
        source / "notebooks",
        ignore=shutil.ignore_patterns("*.ipynb", ".*", "assignments", "progress"),
    )


def _colab_link(address: str, file: str) -> str:
    if link := colab.link(address, file):
        return f'\n\n<p><a class="colab" href="{link}">Open in Colab</a></p>'
    return (
        f'\n\n<p><a class="colab" href="../{colab.FOLDER}/{file}" download>Download for Colab</a> '
        'then choose File > Upload notebook in <a href="https://colab.research.google.com">Colab</a>.'
        "</p>"
    )


def _run_sphinx(source: Path, built: Path) -> None:
    options = ["--fail-on-warning", "--quiet", "--no-color", "--doctree-dir", "doctrees"]
    sphinx = subprocess.run(
        [sys.executable, "-X", "utf8", "-m", "sphinx", *options, source, built],
        cwd=source.parent,
        capture_output=True,
        encoding="utf-8",
    )
    if sphinx.returncode:
        problems = sphinx.stderr.replace(str(source), "").strip()
        raise InputError(f"The site was not built. Mend these pages and try again:\n{problems}")
