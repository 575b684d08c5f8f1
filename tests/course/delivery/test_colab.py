import argparse
import os
import subprocess
import sys
import venv
import zipfile

import browser
import nbformat
import pytest
from nbformat.v4 import new_markdown_cell, new_notebook, new_raw_cell

from hpi_teach.cli import main
from hpi_teach.course import notebooks
from hpi_teach.course.delivery import colab, edition

REPOSITORY = "https://github.com/school/course"
WHEEL = "https://example.edu/hpi_teach-0.1.0-py3-none-any.whl"
EDITION = REPOSITORY + "/raw/{}/colab/students.zip"
OPENS = "https://colab.research.google.com/github/school/course/blob/{}/colab/00_tour.ipynb"


@pytest.mark.parametrize(
    ("given", "installed", "opens"),
    [
        (REPOSITORY, EDITION.format("main"), OPENS.format("main")),
        (f"{REPOSITORY}.git/", EDITION.format("main"), OPENS.format("main")),
        (f"{REPOSITORY}/tree/spring/", EDITION.format("spring"), OPENS.format("spring")),
        (f"{REPOSITORY}@term/1", EDITION.format("term/1"), OPENS.format("term/1")),
        (EDITION.format("v2"), None, OPENS.format("v2")),
        ("https://example.edu/students.zip?dl=1", None, None),
        (f"git+{REPOSITORY}.git@v2.1", None, OPENS.format("v2.1")),
        (f"{REPOSITORY}/releases/download/1/a.whl", None, OPENS.format("main")),
        (WHEEL, None, None),
    ],
)
def test_an_address_gives_what_pip_needs_and_a_link(given, installed, opens):
    assert colab.pip_address(given) == (installed or given)
    assert colab.link(colab.pip_address(given), "00_tour.ipynb") == opens


@pytest.mark.parametrize(
    "address",
    [
        "dist/a.whl",
        "https://example.edu/course/",
        "https://example.edu/view?file=students.zip",
        "https://example.edu/students.zip?dl=0",
        f"{REPOSITORY}/blob/main/students.zip",
        f"{REPOSITORY}/releases/tag/v1",
        f"{REPOSITORY}/tree/main/colab",
        f'{WHEEL}"; ls',
        f"{WHEEL}\n",
        f"{WHEEL}?$HOME",
        "https://me:secret@a.edu/a.whl",
    ],
)
def test_an_address_that_students_could_not_use_is_refused(address):
    with pytest.raises(argparse.ArgumentTypeError):
        colab.pip_address(address)


def test_links_lead_somewhere_in_colab_and_answer_boxes_can_be_edited():
    text = "[a](02_x.ipynb) [b](glossary.md#leaf) [c](https://keras.io)"
    notebook = new_notebook(cells=[new_markdown_cell(text), new_raw_cell("")])
    _, linked, box = colab.with_install_cell(notebook, REPOSITORY).cells
    assert OPENS.format("main").replace("00_tour", "02_x") in linked.source
    assert f"[b]({REPOSITORY}/blob/main/colab/glossary.md#leaf)" in linked.source
    assert box.cell_type == "markdown"
    assert colab.with_install_cell(notebook, WHEEL).cells[1].source == "a b [c](https://keras.io)"


@pytest.mark.slow
def test_one_command_makes_lessons_and_handouts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "roster.csv").write_text("id\nann\n")
    for address in [WHEEL, REPOSITORY]:  # the second run replaces the lessons
        assert main(["colab", address]) == 0
    assert main(["colab", REPOSITORY, "--roster", "roster.csv"]) == 0
    made = set(notebooks.files_in(tmp_path / "colab"))
    assert made == {*notebooks.files_in(notebooks.FOLDER), "students.zip"}
    with zipfile.ZipFile(tmp_path / "colab" / "students.zip") as archive:
        assert len(archive.namelist()) == len(edition.files())
    handouts = list(tmp_path.glob("handouts/*/ann.ipynb"))
    assert len(handouts) == len(list(notebooks.FOLDER.glob("assignments/*.ipynb")))
    for path in [*tmp_path.glob("colab/**/*.ipynb"), *handouts]:
        notebook = nbformat.read(path, 4)
        nbformat.validate(notebook)
        assert EDITION.format("main") in notebook.cells[0].source
        assert not any("notes" in cell.metadata for cell in notebook.cells), path


def test_a_cell_can_have_other_words_on_colab():
    marks = [{"colab": "Runtime"}, {"colab": ""}, {"site": ""}, {"colab": {"height": 1}}]
    cells = [new_markdown_cell("Kernel", metadata=mark) for mark in marks]
    reworded = colab.with_install_cell(new_notebook(cells=cells), WHEEL).cells[1:]
    assert [cell.source for cell in reworded] == ["Runtime", "Kernel", "Kernel"]


@pytest.mark.slow
def test_the_first_cell_installs_the_package_once(tmp_path):
    """A bare environment borrows IPython and pip from this one, and installs a stand-in."""
    name = "stand_in-0-py3-none-any.whl"
    with zipfile.ZipFile(tmp_path / name, "w") as wheel:
        wheel.writestr("stand_in/__init__.py", "print('the stand-in')")
        wheel.writestr("stand_in-0.dist-info/METADATA", "Name: stand-in\nVersion: 0\n")
        wheel.writestr("stand_in-0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        wheel.writestr("stand_in-0.dist-info/RECORD", "")
    builder = venv.EnvBuilder(symlinks=os.name != "nt")
    builder.create(tmp_path / "bare")
    python = builder.ensure_directories(tmp_path / "bare").env_exe
    borrowed = os.pathsep.join(path for path in sys.path if path.endswith("site-packages"))
    settings = os.environ | {"PYTHONPATH": borrowed, "IPYTHONDIR": str(tmp_path / "ipython")}

    with browser.file_server(tmp_path) as server:
        address = f"{server}/{name}"
        cell = colab.with_install_cell(new_notebook(), colab.pip_address(address)).cells[0].source
        (tmp_path / "cells.ipy").write_text(
            f"{cell}\n{cell}\nimport hpi_teach".replace("hpi_teach", "stand_in")
        )
        command = [python, "-m", "IPython", "cells.ipy"]
        printed = subprocess.check_output(command, cwd=tmp_path, env=settings, text=True)
    assert printed.count("restart the kernel") == 1 and "the stand-in" in printed
