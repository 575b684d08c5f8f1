"""How this folder was made. With a checkout of a release in FOLDER, run

    PYTHONPATH=FOLDER:tests python tests/released/make.py COMMIT

Never run it with later code: the files stand for what users have on their disks.

COMMIT.tar.xz   copied/     a work folder as `hpi-teach lab` left it
                answered/   the same, with answers typed in and progress recorded
                saved/      a lesson that was run and saved, but not edited
                classroom/  a roster and key, and for each assignment its handouts, submissions
                            and grades, with a marked written_marks.csv
                networks/   saved networks, and what `release.readings` gave for each. From
                            8890a6b on, also `release.readings_of_homes`
                published/  from 8890a6b on: the files in `release.PUBLISHED`, of the sales
                            up to 2015 in sales.csv
indices.csv     `release.classical_indices` on Seattle's quarters, at 8d92446
"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import matplotlib
import nbformat
import pandas as pd
import release
from nbclient import NotebookClient

import hpi_teach as hpi
from hpi_teach.cli import main
from hpi_teach.course import notebooks
from hpi_teach.course.syllabus import all_lessons

COMMIT = sys.argv[1]
IS_FIRST = COMMIT == release.FIRST
if IS_FIRST:
    from hpi_teach.course import progress
else:
    from hpi_teach.course.checks import progress


def work_folders():
    for name in ["copied", "answered"]:
        main(["lab", name, "--copy-only"])
    os.chdir("answered")
    progress.FOLDER = Path("progress")
    for lesson in all_lessons():
        path = Path(f"{lesson.name}.ipynb")
        nbformat.write(notebooks.with_solutions(nbformat.read(path, 4), lesson), path)
        for exercise in lesson.exercises:
            progress.record(lesson.name, exercise)
        pages = lesson.quiz().children if lesson.questions else []
        for page, question in zip(pages, lesson.questions, strict=True):
            page.children[1].value = question.right
    os.chdir("..")

    Path("saved").mkdir()
    notebook = nbformat.read("copied/02_dummy_encoding.ipynb", 4)
    NotebookClient(notebook, store_widget_state=False).execute()
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop("image/png", None)  # to keep the archive small
    nbformat.write(notebook, "saved/02_dummy_encoding.ipynb")


def classroom():
    from hpi_teach.course.classroom.assignment import load_assignment

    Path("classroom").mkdir()
    os.chdir("classroom")
    Path("roster.csv").write_text("id,name\n007,Élève Un\ns002,Student Two\n", "utf-8")
    for name in sorted(path.stem for path in (notebooks.FOLDER / "assignments").glob("*.ipynb")):
        main(["assign", name, "roster.csv"])
        shutil.copytree(f"handouts/{name}", f"submissions/{name}")
        for student, share in [("007", 1), ("s002", 0.5)]:
            path = f"submissions/{name}/{student}.ipynb"
            notebook = nbformat.read(path, 4)
            solved = notebooks.with_solutions(notebook, load_assignment(name)).cells
            reached = int(share * len(solved))
            notebook.cells[:reached] = solved[:reached]
            for cell in notebook.cells:
                if cell.source == "**Your answer:**":
                    cell.source += f"\n\nThe homes that sold differ, says {student}."
            nbformat.write(notebook, path)
        grade = ["grade", name, "roster.csv", f"submissions/{name}", "--jobs", "1"]
        main(grade)
        sheet = pd.read_csv(f"grades/{name}/written_marks.csv", dtype=str)
        sheet = sheet.assign(mark=["5.5", "2"], comment=["Très bien", "Say why."])
        sheet.to_csv(f"grades/{name}/written_marks.csv", index=False)
        main(grade)
    os.chdir("..")


def networks():
    Path("networks").mkdir()
    table = hpi.datasets.seattle()
    sales = hpi.Sales(table.iloc[::20], "sale_date", "sale_price", freq="quarter")
    local = {"by": "use_type", "hidden_dims": (8, 4), "num_models": 2, "dropout_rate": 0.1}
    networks = {
        "plain": hpi.TwoBranchNetwork(["tot_sf", "beds", "use_type"]),
        "linear": hpi.TwoBranchNetwork(["tot_sf", "bldg_grade"], hidden_dims=()),
        "local": hpi.TwoBranchNetwork(hpi.datasets.SEATTLE_FEATURES, **local),
    }
    for network in networks.values():
        network.fit(sales, progress=False)
    if not IS_FIRST:
        networks |= {"moving": with_movements_and_bends(), "comparables": with_comparables()}
    homes = table.iloc[::8000]
    for name, network in networks.items():
        network.save(f"networks/{name}.npz")
        readings = release.readings(network, homes)
        if not IS_FIRST:
            readings |= release.readings_of_homes(network, homes)
        text = json.dumps({what: values.tolist() for what, values in readings.items()})
        Path(f"networks/{name}.json").write_text(text)


def with_movements_and_bends():
    sales, _ = hpi.simulate_market(12_000, differences=1.5, freq="quarter", noise=0.7)
    features = hpi.Features(log=["tot_sf"], ordinal=["bldg_grade"], categorical=["area"])
    network = hpi.TwoBranchNetwork(features, num_models=2, hidden_dims=(8,))
    network.fit(sales, progress=False)
    assert network.home_indices(sales.table[:100]).iloc[:, -1].std() > 5
    return network


def with_comparables():
    sales, _ = hpi.simulate_market(12_000, freq="quarter")
    features = hpi.Features(log=["tot_sf"], location=["latitude", "longitude"])
    return hpi.TwoBranchNetwork(features, num_models=2, hidden_dims=(8,)).fit(sales, progress=False)


def published():
    Path("published").mkdir()
    os.chdir("published")
    columns = ["sale_date", "sale_price", "use_type", "tot_sf", "bldg_grade"]
    hpi.datasets.seattle()[columns].iloc[::20].to_csv("sales.csv", index=False)
    for name, options in release.PUBLISHED.items():
        early = ["--freq", "quarter", "--where", "sale_date < '2016-01-01'"]
        assert main(["index", "sales.csv", *early, *options, "--out", name]) == 0
    os.chdir("..")


def indices():
    sales = hpi.datasets.seattle_sales("quarter")
    table = pd.DataFrame({name: f(sales).values for name, f in release.classical_indices().items()})
    table.to_csv(release.RELEASED / "indices.csv", float_format="%.5f")


def anonymous(member):
    if "/runs/" in member.name and member.size > 100_000:
        return None  # a cache of trained models, which would double the archive
    return member.replace(uname="", gname="", mtime=0, deep=False)


def pack():
    with tarfile.open(release.RELEASED / f"{COMMIT}.tar.xz", "w:xz") as archive:
        for part in sorted(Path().iterdir()):
            archive.add(part, filter=anonymous)


if __name__ == "__main__":
    matplotlib.use("agg")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for step in [networks, indices if IS_FIRST else published, work_folders, classroom, pack]:
            step()
