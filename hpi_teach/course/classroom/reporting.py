"""Write a page for an instructor or a student from a template in ``pages/``. Text stays text."""

from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from hpi_teach.course.checks.cards import prose_as_html
from hpi_teach.data.saving import replacing
from hpi_teach.views.card import text_as_html

_PAGES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "pages"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
_PAGES.filters["prose"] = lambda text: Markup(text_as_html(text))  # which escapes the text
_PAGES.filters["course_prose"] = lambda text: Markup(prose_as_html(text))  # and so does this
_PAGES.filters["marks"] = "{:g}".format
_PAGES.filters["time"] = "{0.day} {0:%B %Y at %H:%M}".format


def render(template: str, subject: str, **values: Any) -> str:
    """`subject` begins the page's title."""
    return _PAGES.get_template(f"{template}.html").render(values, subject=subject)


def write_page(template: str, path: Path, subject: str, **values: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(render(template, subject, **values), encoding="utf-8")


def printable(text: str) -> str:
    """For text that a student chose, since a terminal obeys control characters."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
