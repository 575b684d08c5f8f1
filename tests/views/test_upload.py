"""Lesson 17's upload widget, in a real JupyterLab."""

import browser
import nbformat
import pytest
from playwright.sync_api import expect

import hpi_teach as hpi

pytestmark = pytest.mark.slow

CELLS = [
    "import hpi_teach as hpi\nupload = hpi.SalesUpload()\nupload",
    "print(upload.sales.source, upload.sales.sale_id)",
]
AMBIGUOUS = "when;paid;<b>size</b>\n01/02/2020;250.000;50\n01/03/2020;1.250.000;90\n"


@pytest.fixture
def lab(tmp_path):
    folder, home = tmp_path / "course", tmp_path / "jupyter"
    folder.mkdir()
    home.mkdir()
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in CELLS])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / "upload.ipynb")
    with (
        browser.chromium() as chromium,
        browser.lab_server(folder, home) as (address, token),
        browser.offline_page(chromium) as page,
    ):
        lab = browser.Lab(page, f"{address}/lab/tree/upload.ipynb?token={token}")
        yield lab
        lab.shut_down()


def test_a_learner_uploads_files_and_settles_what_they_leave_open(lab, tmp_path):
    widget = lab.page.locator(".hpi-upload")

    def shows(text):
        expect(widget).to_contain_text(text, timeout=browser.PATIENCE * 1000)

    def upload(path):
        with lab.page.expect_file_chooser() as chooser:
            widget.get_by_role("button", name="Upload sales").click()
        chooser.value.set_files(path)

    lab.run_all()
    shows("Upload a file first.")

    (tmp_path / "small.csv").write_text(AMBIGUOUS)
    upload(tmp_path / "small.csv")
    shows("which part is the day. Give the “Date format” box")
    widget.get_by_label("Date format").fill("%d/%m/%Y")
    widget.get_by_label("Date format").press("Enter")
    shows("2020-02-01 to 2020-03-01")
    shows("Median price: 750,000")
    widget.get_by_label("Features").select_option(label="<b>size</b>")
    shows("<b>size</b> (numeric)")

    # Larger than the 10 MiB at which Jupyter would drop the connection by default.
    seattle = hpi.datasets.seattle()[::40].assign(remark="x" * 4000)
    seattle.loc[seattle.index.repeat(3)].to_csv(tmp_path / "large.csv", index=False)
    assert (tmp_path / "large.csv").stat().st_size > 10 * 2**20
    widget.get_by_role("button", name="Use another file").click()
    upload(tmp_path / "large.csv")
    shows("File: large.csv")
    widget.get_by_label("Sale id").select_option(label="sale_id")
    shows("2,166 repeated sale id")
    shows("tot_sf (log)")

    lab.run_all()
    printed = lab.cells()[1].outputs[0].text
    assert printed == "large.csv sale_id\n"
