"""Run a lesson, and turn it into a page for a reader who has no kernel."""

import re
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from hpi_teach.course import notebooks
from hpi_teach.course.checks.cards import prose_as_html
from hpi_teach.course.checks.exercise import Exercise, prose
from hpi_teach.course.delivery.wording import worded_for
from hpi_teach.course.lesson import Lesson
from hpi_teach.course.site.figures import Figures
from hpi_teach.data.errors import InputError

WIDGET = "application/vnd.jupyter.widget-view+json"
_ABSENT = '<p class="widget-note">This widget works only in the notebook.</p>'
_DRAW_FRAMES = (
    "from hpi_teach.course.site.frames import display_frames\ndisplay_frames(Out, lesson)"
)


def read(name: str) -> NotebookNode:
    """A notebook of the course, by its name without the suffix."""
    return nbformat.read(notebooks.FOLDER / f"{name}.ipynb", as_version=4)


def run(notebook: NotebookNode, folder: Path) -> NotebookNode:
    """Run every cell in a fresh kernel that works in `folder`."""
    client = NotebookClient(
        notebook,
        timeout=600,
        coalesce_streams=True,  # so that a progress bar leaves only its last line
        shutdown_kernel="immediate",
        resources={"metadata": {"path": str(folder)}},
        extra_arguments=[
            "--IPKernelApp.log_level=ERROR",
            # Fewer searches for garbage among TensorFlow's objects save a tenth of the time.
            "--IPKernelApp.exec_lines=__import__('gc').set_threshold(50_000)",
            "--ext=hpi_teach.course.site.descriptions",
        ],
    )
    # Not `client.execute()`, which answers Ctrl-C with a traceback of its own.
    with client.setup_kernel():
        for place, cell in enumerate(notebook.cells):
            client.execute_cell(cell, place, client.code_cells_executed + 1)
        client.set_widgets_metadata()
    return notebook


def run_with_frames(notebook: NotebookNode, folder: Path) -> NotebookNode:
    """Run a notebook, and keep its widgets' frames in its metadata."""
    notebook.cells.append(new_code_cell(_DRAW_FRAMES))  # last, so as to change no other result
    run(notebook, folder)
    notebook.metadata["frames"] = notebook.cells.pop().outputs[-1].data["application/json"]
    return notebook


def execute(path: Path, frames: bool = False) -> NotebookNode:
    """Run a notebook: one of the course in a scratch folder, and any other in its own."""
    print(f"Running {path.stem}\n", end="", flush=True)  # in one piece, among other threads
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch) if path.parent == notebooks.FOLDER else path.parent
        try:
            return (run_with_frames if frames else run)(nbformat.read(path, 4), folder)
        except CellExecutionError as error:
            raise InputError(f"{path.stem} failed. {error.ename}: {error.evalue}") from None
        except ValueError as error:
            raise InputError(f"{path} is not a notebook. {error}") from None


def lesson_page(executed: NotebookNode, lesson: Lesson, figures: Figures) -> NotebookNode:
    """A copy that needs no kernel, with each exercise's hints and solution folded under it."""
    page = worded_for("site", executed)
    page.metadata.pop("widgets", None)  # or the page would fetch scripts to draw them
    recorded = page.metadata.pop("frames", {})
    cells = []
    for cell in page.cells:
        cells.append(cell)
        if name := notebooks.checked_in(cell):
            cell.outputs = []
            cells.append(new_markdown_cell(_folded_help(lesson.exercises[name])))
        elif cell.cell_type == "code":
            cell.outputs = [_without_kernel(output, recorded, figures) for output in cell.outputs]
        else:
            # JupyterLab needs two backslashes before a dollar sign, and MyST one.
            cell.source = cell.source.replace(r"\\$", r"\$")
    page.cells = cells
    return page


def manual_page(text: str) -> str:
    """A page of ``docs/``, with links for the site. One to a file that it lacks becomes text."""
    text = re.sub(r"\]\(\.\./(notebooks/[^/)]+)\)", r"](\1)", text)
    return re.sub(r"\[([^\]]+)\]\(\.\./[^)]*\)", r"\1", text)


def _folded_help(exercise: Exercise) -> str:
    hints = {"Hint": exercise.hint, "Another hint": exercise.second_hint}
    return "".join(
        f'<details class="hint"><summary>{title}</summary><p>{prose_as_html(hint)}</p></details>\n'
        for title, hint in hints.items()
        if hint
    ) + (
        '<details class="solution"><summary>Solution</summary>\n\n'
        f"```python\n{exercise.solution_code()}\n```\n\n"
        f"<p>{prose_as_html(prose(exercise.solution))}</p></details>"
    )


def _without_kernel(
    output: NotebookNode, recorded: dict[str, Any], figures: Figures
) -> NotebookNode:
    data = output.get("data", {})
    widget = data.get(WIDGET, {}).get("model_id")
    if widget in recorded:
        page = figures.widget(recorded[widget])
    elif "text/html" in data:
        page = re.sub(r'(href="\w+)\.ipynb"', r'\1.html"', data["text/html"])
    elif "image/png" in data:
        alt = output.metadata.get("alt", data["text/plain"])
        page = figures.picture(data["image/png"], alt, **output.metadata.get("image/png", {}))
    elif widget:
        page = _ABSENT
    else:
        return output
    return new_output("display_data", {"text/html": page})
