"""Run the examples in the README and the manual, and follow their links.

A page's ``python`` blocks run in order, and so do the ``hpi-teach`` lines of its ``bash`` blocks.
"""

import re
import shlex
from pathlib import Path

import pytest

from hpi_teach.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```(python|bash)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.slow
@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, code in examples(page):
        if language == "python":
            script = tmp_path / f"example_{len(list(tmp_path.iterdir()))}.py"
            script.write_text(code, "utf-8")  # so that an exercise can read its own source
            exec(compile(code, script, "exec"), names)
            continue
        for program, *arguments in map(shlex.split, code.replace("\\\n", " ").splitlines()):
            if program == "hpi-teach" and arguments[0] not in ("lab", "site"):
                assert main(arguments) == 0, arguments


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    links = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
