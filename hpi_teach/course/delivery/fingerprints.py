"""Tell whether a file of the course has been edited, or cut short."""

import hashlib
import json
from pathlib import Path
from typing import Any


def fingerprint(path: Path) -> str | None:
    """A digest that an edit changes, but running and saving do not. None if it cannot be read.

    Work folders store these digests, so the way they are made must not change.
    """
    try:
        content = path.read_bytes().replace(b"\r\n", b"\n")
        if path.suffix == ".ipynb":
            cells = map(_as_typed, json.loads(content)["cells"])
            # Jupyter adds an empty cell when the last one is run.
            content = json.dumps([cell for cell in cells if cell["source"].strip()]).encode()
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None
    return hashlib.sha256(content).hexdigest()[:20]


def _as_typed(cell: dict[str, Any]) -> dict[str, Any]:
    """What a person chooses in a cell, without the outputs, ids and defaults that Jupyter adds."""
    metadata = cell.get("metadata", {})
    notes = {"notes": metadata["notes"]} if metadata.get("notes") else {}  # the speaker's
    return notes | {
        "type": cell["cell_type"],
        "source": "".join(cell["source"]),
        "tags": sorted(metadata.get("tags", [])),
        "slide": metadata.get("slideshow", {}).get("slide_type") or "",
    }


def is_cut_short(path: Path) -> bool:
    """Is this an empty file, or the start of a notebook without its end?"""
    try:
        content = path.read_bytes().rstrip()
    except OSError:
        return False
    unfinished = content.startswith(b"{") and not content.endswith(b"\n}")
    return not content or (unfinished and fingerprint(path) is None)
