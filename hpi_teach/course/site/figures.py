"""Save a site's pictures as small files, and write the HTML that shows them."""

import base64
import hashlib
import html
import io
import json
from pathlib import Path
from typing import Any

from PIL import Image


class Figures:
    """The pictures of the pages in `folder`. ``docs/_static/course.js`` moves their widgets."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def picture(self, png: str, alt: str, **size: int) -> str:
        """The HTML for a PNG file in base 64, at its own width and height unless they are given."""
        attributes = self._save(png) | size | {"alt": alt, "loading": "lazy"}
        tag = " ".join(f'{name}="{html.escape(str(value))}"' for name, value in attributes.items())
        return f'<div class="picture"><img {tag}></div>'

    def widget(self, panels: list[dict[str, Any]]) -> str:
        """The HTML for a widget that `frames.record` has drawn."""
        first = panels[0]
        place = 0
        for control in first["controls"]:
            place = place * len(control["stops"]) + control["opening"]
        saved = [
            panel | {"frames": [self._save(f["png"]) | {"alt": f["alt"]} for f in panel["frames"]]}
            for panel in panels
        ]
        opening = self.picture(**first["frames"][place])
        note = "This page has the settings that the questions need. The notebook has them all."
        data = html.escape(json.dumps(saved))
        return f'<div data-widget="{data}">{opening}<p class="widget-note">{note}</p></div>'

    def _save(self, png: str) -> dict[str, Any]:
        name = f"figures/{hashlib.sha256(png.encode()).hexdigest()[:16]}.webp"
        image = Image.open(io.BytesIO(base64.b64decode(png)))
        if not (path := self.folder / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            # A chart has few colours, and 256 of them make its file several times smaller.
            image.quantize(256, Image.Quantize.FASTOCTREE).save(path, lossless=True)
        return {"src": name, "width": image.width, "height": image.height}
