"""The cards that a lesson shows. Their text is the course's own, so it may hold *emphasis*."""

import re
from dataclasses import dataclass, field
from typing import Any

from hpi_teach.views.card import Card, text_as_html

_CODE_OR_EMPHASIS = re.compile(r"<(code|pre)\b.*?</\1>|(?<![\w*])\*\b([^*<>]+)\b\*", re.DOTALL)


def prose_as_html(text: str) -> str:
    """Escape a lesson's text, and set its `code` and *emphasis*.

    >>> prose_as_html("It is *not* `a *b* c`, nor 2 * 3 * 4.")
    'It is <em>not</em> <code>a *b* c</code>, nor 2 * 3 * 4.'
    """
    return _emphasised(text_as_html(text))


def _emphasised(page: str) -> str:
    return _CODE_OR_EMPHASIS.sub(lambda part: f"<em>{part[2]}</em>" if part[2] else part[0], page)


@dataclass(frozen=True, repr=False)
class Feedback(Card):
    """A card of a lesson. A saved notebook keeps its `facts`, as the output's metadata."""

    facts: dict[str, Any] = field(default_factory=dict)

    def _repr_html_(self) -> str:
        return _emphasised(super()._repr_html_())

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, str], dict[str, Any]]:
        return {}, {"hpi_teach": self.facts} if self.facts else {}
