"""Print slides as PDF. JupyterLab lays them out, so they are cut as they are in a lecture."""

import copy
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.pool import ThreadPool
from pathlib import Path

import nbformat
from bs4 import BeautifulSoup
from nbformat import NotebookNode
from nbformat.sign import NotebookNotary
from nbformat.v4 import new_code_cell, new_output

from hpi_teach.course import notebooks
from hpi_teach.course.site import headless
from hpi_teach.course.site.pages import WIDGET, execute
from hpi_teach.course.syllabus import SYLLABUS
from hpi_teach.data.errors import InputError, require_known
from hpi_teach.data.saving import replacing

WIDTH, HEIGHT = 1280, 720
HEIGHT_WITH_NOTES = 1810  # the shape of A4

_LAY_OUT = """async ([path, notes]) => {
    const kernelPreference = { shouldStart: false, canStart: false };
    const panel = await jupyterapp.commands.execute("docmanager:open", { path, kernelPreference });
    await Promise.all([panel.revealed, panel.context.ready]);
    const notebook = panel.content;
    await jupyterapp.commands.execute("hpi-teach:lay-out-slides", { notebook, notes });
    panel.dispose();
}"""
_CLEAR = """() => {
    document.body.classList.remove("hpi-sheets");
    document.querySelectorAll(".hpi-sheet").forEach(sheet => sheet.remove());
}"""


def write(lessons: Sequence[str], folder: Path, notes: bool) -> Iterator[Path]:
    """Run each lesson, or all if none is named, and yield each PDF file once it is written."""
    sources = list(dict.fromkeys(map(_find, lessons or SYLLABUS)))
    if len({source.stem for source in sources}) < len(sources):
        raise InputError("Two of these notebooks have the same name. Give each its own --out.")
    folder.mkdir(parents=True, exist_ok=True)
    # In a thread, since Playwright and the kernel's client each want an event loop to themselves.
    with printer(notes) as as_pdf, ThreadPool(1) as pool:
        for source, notebook in zip(sources, pool.imap(execute, sources), strict=True):
            path = folder / f"{source.stem}{'_with_notes' * notes}.pdf"
            with replacing(path) as draft:
                draft.write_bytes(as_pdf(notebook))
            yield path


def _find(lesson: str) -> Path:
    if Path(lesson).is_file():
        return Path(lesson).resolve()
    numbered = {entry.number: name for name, entry in SYLLABUS.items()}
    name = numbered.get(int(lesson), lesson) if lesson.isdecimal() else lesson
    require_known(name, SYLLABUS, "lesson")
    return notebooks.FOLDER / f"{name}.ipynb"


@contextmanager
def printer(notes: bool = False) -> Iterator[Callable[[NotebookNode], bytes]]:
    """Yield a function from a notebook that has been run to its slides, as a PDF file."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        headless.chromium() as browser,
        headless.lab_server(Path(home, "course"), Path(home)) as (address, token),
    ):
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        page.set_default_timeout(headless.PATIENCE * 1000)
        page.emulate_media(media="screen")
        page.goto(f"{address}/lab?token={token}")
        page.wait_for_function("window.jupyterapp?.restored.then(() => true)")

        def as_pdf(executed: NotebookNode) -> bytes:
            notebook = with_stills(executed)
            notary = NotebookNotary(data_dir=str(Path(home, "JUPYTER_DATA_DIR")))
            notary.sign(notebook)  # or JupyterLab would not show its HTML
            name = f"{notary.compute_signature(notebook)}.ipynb"
            notary.store.close()
            nbformat.write(notebook, Path(home, "course", name))
            page.evaluate(_LAY_OUT, [name, notes])
            height = HEIGHT_WITH_NOTES if notes else HEIGHT
            pdf = page.pdf(width=f"{WIDTH}px", height=f"{height}px", print_background=True)
            page.evaluate(_CLEAR)
            return pdf

        yield as_pdf


def with_stills(executed: NotebookNode) -> NotebookNode:
    """A copy in which a widget is its opening picture, and a quiz has a slide for each question."""
    notebook = copy.deepcopy(executed)
    notebook.metadata = nbformat.from_dict({"language_info": {"name": "python"}})
    notebook.cells = [part for cell in notebook.cells for part in _still_cells(cell)]
    return notebook


def _still_cells(cell: NotebookNode) -> Iterator[NotebookNode]:
    questions: list[str] = []
    for output in cell.get("outputs", []):
        if output.get("data", {}).pop(WIDGET, None):
            page = BeautifulSoup(output.data.get("text/html", ""), "html.parser")
            questions += map(str, page.select(".hpi-question"))
    if questions:
        cell.outputs = [new_output("display_data", {"text/html": questions[0]})]
    yield cell
    for question in questions[1:]:
        outputs = [new_output("display_data", {"text/html": question})]
        kind = cell.metadata.get("slideshow", {}).get("slide_type")
        metadata = {"slideshow": {"slide_type": "skip" if kind == "skip" else "slide"}}
        yield new_code_cell(cell.source, outputs=outputs, metadata=metadata)
