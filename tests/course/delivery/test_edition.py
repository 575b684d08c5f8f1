"""The students' edition: what it must not hold, and that it works on its own."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
from classroom import assign, fill, opened, start_course, student_answers

from hpi_teach.cli import main
from hpi_teach.course import notebooks
from hpi_teach.course.classroom.assignment import built_in, load_assignment
from hpi_teach.course.delivery import edition
from hpi_teach.course.review.bank import PROBLEMS
from hpi_teach.course.review.review import Review
from hpi_teach.course.syllabus import all_lessons


def test_no_file_holds_a_solution_a_rubric_or_a_speakers_note():
    files = edition.files()
    assert not [name for name in files if "test" in name.split("/")[0] or name.endswith(".pyc")]
    text = " ".join(b" ".join(files.values()).decode(errors="replace").split())
    for assignment in map(load_assignment, built_in()):
        assert f"notebooks/assignments/{assignment.name}.ipynb" in files
        secrets = [criterion for _, criterion in assignment.rubric]
        for task in assignment.tasks:
            if task.name != "type_dummies":  # which repeats an exercise of lesson 2
                secrets.append(task.solution_code())
            secrets += [
                f"@{task.name}.mistake def {mistake.__name__}(" for mistake in task.mistakes
            ]
        assert [secret for secret in secrets if " ".join(secret.split()) in text] == []
    for name in filter(lambda name: name.endswith(".ipynb"), files):
        assert not any("notes" in cell["metadata"] for cell in json.loads(files[name])["cells"])


def test_it_has_only_the_problems_that_a_review_sets():
    text = b" ".join(edition.files().values()).decode(errors="replace")
    shipped = {one.name for one in PROBLEMS if inspect.getsource(one.solution) in text}
    reviews = [lesson for lesson in all_lessons() if isinstance(lesson, Review)]
    assert shipped == {problem.name for review in reviews for problem in review.problems}


def test_the_manual_links_only_to_pages_that_it_has():
    files = edition.files()
    text = "".join(files[name].decode() for name in files if name.startswith("docs/"))
    linked = {f"docs/{page}" for page in re.findall(r"\]\(([\w-]+\.\w+)[#)]", text)}
    assert "docs/colab.md" in linked and linked <= set(files)


def test_an_instructors_own_work_stays_out(tmp_path, monkeypatch):
    folder = shutil.copytree(notebooks.FOLDER, tmp_path / "notebooks")
    monkeypatch.setattr(notebooks, "FOLDER", folder)
    template = folder / "assignments" / "1_dummies_and_trees.ipynb"
    solved = fill(nbformat.read(template, 4), student_answers(1))
    expected = set(edition.files())
    nbformat.write(solved, folder / "trial.ipynb")
    nbformat.write(solved, template.with_stem("1_dummies_and_trees-Copy1"))
    (folder / "course.key").write_text("secret")
    tour = nbformat.read(folder / "00_tour.ipynb", 4)
    aside = {"slideshow": {"slide_type": "notes"}}
    tour.cells.append(nbformat.v4.new_markdown_cell("This is on the exam.", metadata=aside))
    nbformat.write(tour, folder / "00_tour.ipynb")
    files = edition.files()
    assert set(files) == expected and b"on the exam" not in files["notebooks/00_tour.ipynb"]
    nbformat.write(solved, template)
    assert main(["edition", str(tmp_path / "students.zip")]) == 1
    assert not (tmp_path / "students.zip").exists()


@pytest.mark.slow
def test_the_archive_builds_and_checks_a_handouts_form(tmp_path):
    assert main(["edition", str(tmp_path / "students.zip")]) == 0
    shutil.unpack_archive(tmp_path / "students.zip", tmp_path)
    assert (tmp_path / edition.TOP / "start.py").is_file()
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    subprocess.run(build, cwd=tmp_path / edition.TOP, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*/dist/*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")

    start_course(tmp_path, ["a"])
    assert assign(tmp_path, 1) == 0
    cells = fill(opened(tmp_path, "a"), {"air_gap": student_answers(1)["air_gap"]}).cells
    script = [cell.source for cell in cells if cell.cell_type == "code"]
    script += [
        "print(hpi.__file__, work.summary(), work.check('air_gap', [1, 2], 'a number'))",
        "print(Work(work.assignment, 'practice', 0, 2).mark())",
        "from hpi_teach.cli import main",
        "assert main(['lab', 'mine', '--copy-only']) == main(['edition', 'again.zip']) == 0",
        "assert main(['assign', '1', 'roster.csv']) == main(['exam']) == 1",
        "from hpi_teach.course.lessons.review_3 import lesson",
    ]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    printed = subprocess.check_output(
        [sys.executable, "-c", "\n".join(script)], cwd=tmp_path, env=environment, text=True
    )
    for said in ["installed", "1 of 8 answers are ready", "Not in the right form", "Not marked"]:
        assert said in printed
    assert not (tmp_path / "installed/hpi_teach/course/classroom/exam.py").exists()
    assert (tmp_path / "mine" / "00_tour.ipynb").is_file()
    assert (tmp_path / "again.zip").read_bytes() == (tmp_path / "students.zip").read_bytes()
