import os
import signal
import subprocess
import sys

import browser
import ipywidgets
import kernels
import matplotlib.pyplot as plt
import nbformat
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import hpi_teach as hpi
from hpi_teach.cli import main
from hpi_teach.course.delivery.publishing import publishing
from hpi_teach.course.lesson import Lesson
from hpi_teach.course.site import building, frames, pages
from hpi_teach.course.syllabus import all_lessons
from hpi_teach.views.widget import Explorer

MOVING = "01_linear_models"  # the only lesson whose frames are drawn here


def test_the_real_site_builds_without_warnings_and_reads_offline(tmp_path, tmp_path_factory):
    def executed(lesson):
        if lesson.name == MOVING:
            return pages.run_with_frames(pages.read(MOVING), tmp_path_factory.mktemp("frames"))
        notebook = kernels.run_blank(lesson.name, tmp_path_factory)
        assert notebook.cells.pop().source == kernels.TENSORFLOW_LOADED
        return notebook

    building.build_site(tmp_path, executed, "git+https://github.com/school/course")
    with (
        browser.file_server(tmp_path) as address,
        browser.chromium() as chromium,
        browser.offline_page(chromium) as page,
    ):
        page.set_viewport_size({"width": 390, "height": 844})  # a phone
        for lesson in all_lessons():
            page.goto(f"{address}/notebooks/{lesson.name}.html")
            check_lesson_page(page.locator("article"), lesson)
            assert page.evaluate("document.documentElement.scrollWidth") <= 390, lesson.name
        page.goto(f"{address}/notebooks/{MOVING}.html")
        check_pictures_move_and_grow(page)
        for name in [f"notebooks/{MOVING}", "notebooks/08_two_branch_network", "install"]:
            page.goto(f"{address}/{name}.html")
            check_contrast(page)
        check_manual(page, address)


def check_pictures_move_and_grow(page):
    widget = page.locator("[data-widget]").first
    image, slider = widget.locator("img"), widget.locator("input[type=range]").first
    opening = image.get_attribute("src")
    slider.press("End")
    slider.press("ArrowLeft")
    assert image.get_attribute("src") != opening
    image.evaluate("image => image.decode()")
    assert image.bounding_box()["width"] < 390
    image.click()
    assert image.bounding_box()["width"] > 600


def check_contrast(page):
    """WCAG's level AA, as axe judges it, with everything unfolded."""
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for theme in ["light", "dark"]:
        page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
        found = Axe().run(page, options={"runOnly": ["color-contrast", "image-alt"]})
        assert found.violations_count == 0, (page.url, theme, found.generate_report()[:3000])


def check_manual(page, address):
    page.goto(f"{address}/index.html")
    for source in building.DOCS.glob("*.md"):
        if source.stem != "index":
            assert page.locator(f"article a[href='{source.stem}.html']").count()
    assert "not set" not in page.locator("footer.bd-footer-content").inner_text()

    page.goto(f"{address}/api.html")
    documented = page.locator("dt.sig").evaluate_all("all => all.map(entry => entry.id)")
    assert {f"hpi_teach.{name}" for name in hpi.__all__} - set(documented) == {"hpi_teach.datasets"}
    assert "hpi_teach.data.datasets.ames" in documented

    excerpt = page.locator("ul.search p.context")
    page.goto(f"{address}/search.html?q=hedonic")
    expect(excerpt.nth(5)).to_be_visible(timeout=browser.PATIENCE * 1000)
    assert [text for text in excerpt.all_text_contents() if "Contents" in text] == []


def check_lesson_page(article, lesson):
    solutions = article.locator("details.solution pre")
    codes = [exercise.solution_code() for exercise in lesson.exercises.values()]
    assert [text.strip() for text in solutions.all_text_contents()] == codes
    assert article.locator("details.hint").count() >= len(codes)
    assert not solutions.first.is_visible()
    article.locator("details.solution summary").first.click()
    assert solutions.first.is_visible()

    if lesson.questions:
        verdict = article.locator("details").get_by_text("Right.", exact=True)
        assert verdict.count() == len(lesson.questions) and not verdict.first.is_visible()
    assert (
        article.get_by_text("Open in Colab").get_attribute("href").endswith(f"{lesson.name}.ipynb")
    )
    load = "all => Promise.all(all.map(image => (image.loading = 'eager') && image.decode()))"
    article.locator("img").evaluate_all(load)
    texts = article.locator("img").evaluate_all("all => all.map(image => image.alt)")
    assert [text for text in texts if len(text.split()) < 3 or "<Figure" in text] == [], lesson.name
    assert [text for text in texts if text.startswith("Diagram") and len(text.split()) < 30] == []
    assert article.locator("a[href$='.ipynb'], a[href*='.md']").evaluate_all(
        "all => all.every(link => link.origin != location.origin)"
    )
    # A command that the converter does not know is left in the formula as text.
    assert [text for text in article.locator("math").all_text_contents() if "\\" in text] == []


def test_a_warning_stops_the_build_and_changes_nothing(tmp_path, monkeypatch):
    docs, site = tmp_path / "docs", tmp_path / "site"
    docs.mkdir()
    (docs / "conf.py").write_text("extensions = ['myst_parser']\nexclude_patterns = ['notebooks']")
    (docs / "index.md").write_text("# Front\n[gone](nowhere.md)")
    monkeypatch.setattr(building, "DOCS", docs)
    monkeypatch.setattr(building, "all_lessons", list)
    with pytest.raises(hpi.InputError, match=r"index\.md.*nowhere"):
        building.build_site(site, executed=None)
    assert not site.exists()


def test_a_new_build_removes_only_the_files_of_the_last(tmp_path):
    for name in ["old", "new"]:
        with publishing(tmp_path, "site") as built:
            (built / "pages").mkdir()
            (built / "pages" / f"{name}.html").write_text(name)
        (tmp_path / "pages" / "mine.html").write_text("mine")
    assert sorted(path.read_text() for path in tmp_path.glob("pages/*")) == ["mine", "new"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no process groups to signal")
def test_ctrl_c_stops_a_build_without_a_traceback(tmp_path):
    script = """
import nbformat, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores Ctrl-C
from hpi_teach import cli
from hpi_teach.course.site import pages
cell = nbformat.v4.new_code_cell(f"open({sys.argv[1]!r}, 'w').close(); import time; time.sleep(99)")
pages.read = lambda name: nbformat.v4.new_notebook(cells=[cell])
sys.exit(cli.main(["site"]))
"""
    os.mkfifo(running := tmp_path / "running")
    command = [sys.executable, "-c", script, running]
    build = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, process_group=0)
    running.read_text()  # waits for the cell
    os.killpg(build.pid, signal.SIGINT)
    assert build.communicate()[1].decode() == "hpi-teach: interrupted\n"
    assert not (tmp_path / "site").exists()


def test_a_slider_of_whole_numbers_gives_whole_numbers():
    explorer = Explorer(
        lambda size: plt.plot(range(size)), {"size": ipywidgets.IntSlider(2, max=2)}
    )
    assert frames.record(explorer)["controls"][0]["stops"] == ["0", "1", "2"]


def test_frames_are_drawn_with_the_values_that_their_labels_name():
    drawn = []

    def plot(**values):
        if values["rate"] > 0.9:
            raise hpi.InputError("Too fast.")
        drawn.append(values)
        plt.figure(figsize=(1, 1))

    controls = {
        "rate": ipywidgets.FloatSlider(0.3, min=0, max=1, step=0.1),
        "kind": ipywidgets.Dropdown(options=[("one", 1), ("two", 2)], value=2),
        "bands": ipywidgets.Checkbox(True),
    }
    recorded = frames.record(Explorer(plot, controls))
    rates, kinds, _ = (control["stops"] for control in recorded["controls"])
    labelled = [
        {"rate": float(rates[rate]), "kind": ["one", "two"].index(kinds[kind]) + 1, "bands": bands}
        for rate, kind, bands in (frame["setting"] for frame in recorded["frames"])
    ]
    assert labelled == drawn[1:] and labelled[0] == drawn[0] and len(labelled) == 6 * 2 * 2


@pytest.mark.parametrize("target", [".", "index.html"])
def test_a_place_that_it_did_not_make_is_left_alone(tmp_path, capsys, target):
    (tmp_path / "index.html").write_text("mine")
    assert main(["site", str(tmp_path / target)]) == 1
    assert "Name a new or empty folder" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_missing_extra_is_named(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "myst_nb", None)
    assert main(["site", str(tmp_path)]) == 1
    assert 'pip install ".[site]"' in capsys.readouterr().err


def test_links_and_dollar_signs_are_rewritten_for_the_site():
    text = "[a](../notebooks/glossary.md#leaf) [b](../hpi_teach/cli.py) [c](site.md)"
    assert pages.manual_page(text) == "[a](notebooks/glossary.md#leaf) b [c](site.md)"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(r"\\$5 or $x$")])
    assert pages.lesson_page(notebook, Lesson("", ""), None).cells[0].source == r"\$5 or $x$"
