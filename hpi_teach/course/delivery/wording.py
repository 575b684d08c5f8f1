"""Reword a notebook for a place that has no JupyterLab."""

import copy
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from nbformat import NotebookNode


def worded_for(place: Literal["site", "colab"], notebook: "NotebookNode") -> "NotebookNode":
    """A copy in which a cell's ``metadata[place]`` replaces its text or, if empty, removes it."""
    changed = copy.deepcopy(notebook)
    changed.cells = [cell for cell in changed.cells if cell.metadata.get(place) != ""]
    for cell in changed.cells:
        if isinstance(cell.metadata.get(place), str):  # Colab keeps a dict of its own there
            cell.source = cell.metadata.pop(place)
    return changed
