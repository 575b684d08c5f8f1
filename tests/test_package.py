"""The package as a whole: its wheel, and the direction of its imports."""

import ast
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["stats", "data", "indices", "network", "judging", "views", "course", "commands"]


def imports_of(layer):
    for path in (ROOT / "hpi_teach" / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield node.module
            elif isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)


def test_each_folder_imports_only_those_before_it():
    for position, layer in enumerate(LAYERS):
        used = {name.split(".")[1] for name in imports_of(layer) if name.startswith("hpi_teach.")}
        assert used <= set(LAYERS[: position + 1]), layer


def test_no_lower_folder_reaches_upward_by_a_name_in_a_string():
    """The package itself offers every layer's names, and `importlib` finds any module."""
    for layer in LAYERS[: LAYERS.index("views")]:
        assert {"hpi_teach", "importlib"}.isdisjoint(imports_of(layer)), layer


def test_no_two_sibling_folders_import_each_other():
    folders = [
        path.parent.relative_to(ROOT / "hpi_teach")
        for path in ROOT.glob("hpi_teach/*/*/__init__.py")
    ]
    uses = {
        folder.parts: {tuple(name.split(".")[1:3]) for name in imports_of(folder)}
        for folder in folders
    }
    assert [(a, b) for a in uses for b in uses if a < b and b in uses[a] and a in uses[b]] == []


@pytest.mark.slow
def test_the_wheel_works_away_from_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)  # through the source archive
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert "installed" in run("-c", "import hpi_teach; print(hpi_teach.__file__)")
    run("-m", "hpi_teach", "lab", "mine", "--copy-only")
    copied = {path.relative_to(tmp_path / "mine") for path in tmp_path.glob("mine/**/*.ipynb")}
    assert {Path("00_tour.ipynb"), Path("assignments/2_networks.ipynb")} <= copied
    options = ["--method", "hedonic", "--report", "report.html"]
    assert "43,313" in run("-m", "hpi_teach", "index", *options)
