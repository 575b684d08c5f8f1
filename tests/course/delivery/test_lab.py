"""`hpi-teach lab` copies and upgrades the course."""

import errno
import itertools
import os
import shutil
import tempfile
from pathlib import Path

import nbformat
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_notebook
from release import FIRST, RELEASES, SECOND, unpack

from hpi_teach.cli import main
from hpi_teach.commands import lab as command
from hpi_teach.course import notebooks
from hpi_teach.course.delivery.fingerprints import fingerprint
from hpi_teach.course.delivery.work_folder import RECORD, WorkFolder


@pytest.fixture
def lab(capsys):
    """Run the command on a folder, and return what it said. A second run must do nothing."""

    def run(folder):
        assert main(["lab", str(folder), "--copy-only"]) == 0
        said, after = capsys.readouterr().out, contents(folder)
        assert main(["lab", str(folder), "--copy-only"]) == 0
        assert capsys.readouterr().out == f"{folder} is up to date. Nothing was changed.\n"
        assert contents(folder) == after
        return said

    return run


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Make the course consist of these notebooks, each with one cell."""

    def run(cells):
        monkeypatch.setattr(notebooks, "FOLDER", Path(tempfile.mkdtemp(dir=tmp_path)))
        for name, code in cells.items():
            write(notebooks.FOLDER / f"{name}.ipynb", code)

    return run


@pytest.fixture
def work(tmp_path):
    return tmp_path / "work"


def write(path, code):
    nbformat.write(new_notebook(cells=[new_code_cell(code)]), path)


def cells_in(folder):
    return {path.stem: nbformat.read(path, 4).cells[0].source for path in folder.glob("*.ipynb")}


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def versions(folder):
    return {name: fingerprint(folder / name) for name in notebooks.files_in(folder)}


def test_copies_what_is_missing_and_says_so(tmp_path, monkeypatch, lab, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["lab", "--copy-only"]) == 0
    assert "Copied: 00_tour.ipynb, " in capsys.readouterr().out
    mine = tmp_path / "hpi_course" / "01_linear_models.ipynb"
    lost = mine.with_name("02_dummy_encoding.ipynb")
    mine.write_text("my answers")
    lost.unlink()

    assert lab(mine.parent).endswith(":\n  Copied: 02_dummy_encoding.ipynb.\n")
    assert mine.read_text() == "my answers"
    assert lost.read_bytes() == (notebooks.FOLDER / lost.name).read_bytes()


def test_a_file_in_place_of_the_folder_is_refused(tmp_path, capsys):
    (tmp_path / "taken").write_text("mine")
    assert main(["lab", str(tmp_path / "taken")]) == 1
    assert "Name another folder" in capsys.readouterr().err


@pytest.mark.parametrize("release", RELEASES)
def test_a_releases_untouched_folder_becomes_todays(tmp_path, lab, release):
    folder = unpack("copied", tmp_path, release)
    shutil.copytree(unpack("saved", tmp_path, release), folder, dirs_exist_ok=True)
    glossary = folder / "glossary.md"
    glossary.write_bytes(glossary.read_bytes().replace(b"\n", b"\r\n"))  # as git does on Windows
    said = lab(folder)
    assert versions(folder) == versions(notebooks.FOLDER)
    assert "superseded: 08_repeat_sales_and_forests.ipynb" in said and "Kept" not in said


@pytest.mark.parametrize(
    ("release", "mine_was", "newer"),
    [
        (FIRST, "10_shap_index", "10_shap_index (new)"),
        (SECOND, "11_shap_index", "10_shap_index"),
    ],
)
def test_a_releases_answered_folder_keeps_everything_and_gains_todays(
    tmp_path, lab, release, mine_was, newer
):
    folder = unpack("answered", tmp_path, release)
    mine = {name: text for name, text in contents(folder).items() if name[0].isdigit()}
    progress = contents(folder / "progress")
    released = set(versions(unpack("copied", tmp_path, release)).values())
    said = lab(folder)
    assert mine.items() <= contents(folder).items() and contents(folder / "progress") == progress
    assert set(versions(notebooks.FOLDER).values()) - released <= set(versions(folder).values())
    assert f"Kept your {mine_was}.ipynb. The newer version is {newer}.ipynb." in said


@pytest.mark.parametrize("size", [0, 1, 4096, -3])
def test_a_notebook_that_the_first_release_cut_short_is_repaired(tmp_path, lab, size):
    folder = unpack("copied", tmp_path)
    for name in ["01_linear_models", "10_shap_index"]:
        path = folder / f"{name}.ipynb"
        path.write_bytes(stump := path.read_bytes()[:size])
    said = lab(folder)
    found = versions(folder)
    if size:
        assert (folder / "10_shap_index (damaged).txt").read_bytes() == stump
        assert "01_linear_models (damaged).txt" in said
        del found["01_linear_models (damaged).txt"], found["10_shap_index (damaged).txt"]
    assert found == versions(notebooks.FOLDER)


@pytest.mark.parametrize("backup", [".~1_a.ipynb", ".ipynb_checkpoints/1_a-checkpoint.ipynb"])
def test_answers_in_jupyters_backup_of_a_damaged_notebook_are_saved(publish, lab, work, backup):
    publish({"1_a": "first"})
    lab(work)
    (work / "1_a.ipynb").write_text("")
    (work / backup).parent.mkdir(exist_ok=True)
    write(work / backup, "mine")
    assert "1_a (recovered).ipynb" in lab(work)
    assert cells_in(work) == {"1_a": "first", "1_a (recovered)": "mine"}


def test_running_and_saving_is_no_change_but_any_edit_is(tmp_path):
    path = unpack("copied", tmp_path) / "02_dummy_encoding.ipynb"
    original, notebook = fingerprint(path), nbformat.read(unpack("saved", tmp_path) / path.name, 4)
    notebook.cells.append(new_code_cell())
    for cell in notebook.cells:  # what JupyterLab's property inspector adds
        cell.metadata = {
            "editable": True,
            "slideshow": {"slide_type": ""},
            "tags": [],
        } | cell.metadata
    nbformat.write(notebook, path)
    assert fingerprint(path) == original

    for edit in [
        lambda cells: cells[0].update(source=cells[0].source + " A note."),
        lambda cells: cells[0].update(cell_type="raw"),
        lambda cells: cells[0].metadata.update(slideshow={"slide_type": "skip"}),
        lambda cells: cells[0].metadata.update(tags=["revise"]),
        lambda cells: cells[0].metadata.update(notes="Ask the room."),
        lambda cells: cells.pop(3),
        lambda cells: cells.reverse(),
    ]:
        edited = nbformat.read(path, 4)
        edit(edited.cells)
        nbformat.write(edited, tmp_path / "edited.ipynb")
        assert fingerprint(tmp_path / "edited.ipynb") not in (original, None)


def test_a_newer_version_follows_the_course_until_it_is_edited_too(publish, lab, work):
    publish({"1_a": "first", "2_b": "one"})
    lab(work)
    write(work / "1_a.ipynb", "mine")
    assert "Nothing was changed" in lab(work)

    publish({"1_a": "second", "2_b": "two"})
    assert lab(work).splitlines()[1:] == [
        "  Brought up to date: 2_b.ipynb.",
        "  Kept your 1_a.ipynb. The newer version is 1_a (new).ipynb.",
    ]
    publish({"1_a": "third"})
    lab(work)
    assert cells_in(work) == {"1_a": "mine", "1_a (new)": "third"}

    write(work / "1_a (new).ipynb", "mine again")
    assert "Nothing was changed" in lab(work)
    publish({"1_a": "fourth"})
    lab(work)
    assert cells_in(work) == {"1_a": "mine", "1_a (new)": "mine again", "1_a (new 2)": "fourth"}

    (work / "1_a (new 2).ipynb").unlink()
    assert "Nothing was changed" in lab(work)


def test_renumbering_leaves_changed_notebooks_and_the_learners_own_copies(publish, lab, work):
    publish({"1_a": "a", "2_b": "b"})
    lab(work)
    shutil.copy(work / "1_a.ipynb", work / "1_a-Copy1.ipynb")
    write(work / "2_b.ipynb", "mine")
    publish({"1_b": "b", "2_a": "a"})
    assert "Kept your 2_b.ipynb. The newer version is 1_b.ipynb." in lab(work)
    assert cells_in(work) == {"1_b": "b", "2_a": "a", "2_b": "mine", "1_a-Copy1": "a"}


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_link_is_never_written_through(publish, lab, work, tmp_path):
    publish({"1_a": "first", "2_b": "one"})
    lab(work)
    (work / "1_a.ipynb").rename(tmp_path / "shared.ipynb")
    (work / "1_a.ipynb").symlink_to(tmp_path / "shared.ipynb")
    publish({"1_a": "second"})
    lab(work)
    assert cells_in(work) == {"1_a": "first", "1_a (new)": "second"}


@pytest.mark.parametrize("record", [None, b"", b"\xff\x00 what\n"])
def test_without_its_record_a_folder_loses_nothing(publish, lab, work, record):
    publish({"1_a": "first", "2_b": "one"})
    lab(work)
    write(work / "1_a.ipynb", "mine")
    (work / RECORD).unlink() if record is None else (work / RECORD).write_bytes(record)
    publish({"1_a": "second", "2_b": "one"})
    lab(work)
    assert cells_in(work) == {"1_a": "mine", "1_a (new)": "second", "2_b": "one"}


def fail_at(step, error, monkeypatch):
    """Make the writing of one file stop halfway."""
    steps = itertools.count()

    def fsync(file):
        if next(steps) == step:
            os.ftruncate(file, 20)
            raise error

    monkeypatch.setattr(os, "fsync", fsync)


FULL = OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("step", range(6))  # three notebooks, and the record after each
@pytest.mark.parametrize(("error", "status"), [(FULL, 1), (KeyboardInterrupt, 130)])
def test_a_failure_leaves_whole_files_and_a_rerun_ends_the_job(
    publish, lab, work, monkeypatch, step, error, status
):
    publish({"1_a": "a", "2_b": "b", "3_c": "c"})
    lab(work)
    write(work / "1_a.ipynb", "mine")
    publish({"1_a": "A", "2_b": "B", "4_c": "C"})
    fail_at(step, error, monkeypatch)
    assert main(["lab", str(work), "--copy-only"]) == status
    assert {"mine", "c"} < set(cells_in(work).values())
    assert [path.name for path in work.glob(".*")] == [RECORD]
    lab(work)
    assert cells_in(work) == {"1_a": "mine", "1_a (new)": "A", "2_b": "B", "4_c": "C"}


def test_a_failed_upgrade_does_not_shut_the_learner_out(publish, lab, work, monkeypatch, capsys):
    publish({"1_a": "first"})
    lab(work)
    publish({"1_a": "second"})
    fail_at(0, FULL, monkeypatch)
    served = []
    monkeypatch.setattr(command, "_serve", lambda folder, options: served.append(folder))
    assert main(["lab", str(work)]) == 0
    assert served == [work] and "No space left" in capsys.readouterr().err


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(1, 2), st.integers(1, 3), st.integers(0, 3)), max_size=6))
def test_no_history_of_edits_and_releases_loses_work(publish, tmp_path, history):
    work, mine, seen = Path(tempfile.mkdtemp(dir=tmp_path)), {}, set()
    for step, (number, version, edit) in enumerate(history):
        publish({f"{number}_a": (text := f"version {version}")})
        WorkFolder(work).update()
        found = cells_in(work)
        assert mine.items() <= found.items()
        untouched = [code for name, code in found.items() if name not in mine]
        assert untouched == [text] or (not untouched and text in seen)
        seen.add(text)
        for name in sorted(found)[edit : edit + 1]:
            mine[name] = f"mine {step}"
            write(work / f"{name}.ipynb", mine[name])
