"""Editors and mypy see every `hpi.` name with its type."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import hpi_teach as hpi


@pytest.mark.slow
def test_mypy_refuses_mistakes_and_knows_every_name(tmp_path):
    pytest.importorskip("mypy")
    lines = ["import hpi_teach as hpi", "hpi.hedonic_indx(1, 2, 3)", "hpi.median_index(1)"]
    lines += [f"reveal_type(hpi.{name})" for name in hpi.__all__]
    # Without the libraries' own types, this takes a second instead of a minute.
    options = ["--no-site-packages", "--follow-imports=silent", f"--cache-dir={tmp_path}"]
    command = [sys.executable, "-m", "mypy", "--config-file=", *options, "-c", "\n".join(lines)]
    said = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)

    errors = re.findall(r":(\d+): error: .*\[(.*)\]$", said.stdout, re.MULTILINE)
    assert errors == [("2", "attr-defined"), ("3", "arg-type")], said.stdout + said.stderr
    types = re.findall(r'Revealed type is "(.*)"', said.stdout)
    assert len(types) == len(hpi.__all__) > 30 and "Any" not in types
