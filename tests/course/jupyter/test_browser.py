"""The course in a real JupyterLab. `-k 02_` checks one lesson's slides.

Set HPI_SLIDES to a folder to get a screenshot of every slide there.
"""

import os
from pathlib import Path

import browser
import kernels
import nbformat
import pytest
from nbformat.sign import NotebookNotary
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

from hpi_teach.course.lessons import linear_models
from hpi_teach.course.syllabus import all_lessons

expect.set_options(timeout=browser.PATIENCE * 1000)
QUESTION = linear_models.lesson.questions[0]
SLIDE = {"slideshow": {"slide_type": "slide"}}
SMALL_LESSON = [
    new_code_cell(
        "from hpi_teach.course.lessons.linear_models import lesson\n"
        "from hpi_teach.views.widget import Explorer\n"
        "import hpi_teach as hpi, ipywidgets, matplotlib.pyplot as plt\n"
        "hpi.use_course_style()",
        metadata={"slideshow": {"slide_type": "skip"}},
    ),
    new_markdown_cell("# Lines\n\nReading text. **A [slope](glossary.md#slope) tilts a line.**"),
    new_code_cell(
        'controls = {"slope": ipywidgets.IntSlider(1, max=9)}\n'
        "Explorer(lambda slope: plt.plot([0, slope]), controls)"
    ),
    new_markdown_cell("**Exercise 1.** Add two and two."),
    new_code_cell("answer = ..."),
    new_code_cell("lesson.quiz()", metadata=SLIDE),
]
OVERLAPPING_SAVES = """async () => {
    const { context } = jupyterapp.shell.currentWidget, saves = [];
    for (let count = 0; count < 10; count++) {
        context.model.setMetadata("count", count);
        saves.push(context.save());
        await new Promise(done => setTimeout(done, 20));
    }
    Promise.all(saves).then(() => (window.saved = true));
}"""


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as running:
        yield running


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("jupyter")


@pytest.fixture(scope="module")
def shared_lab(chromium, home):
    with (
        browser.lab_server(home / "course", home) as server,
        browser.offline_page(chromium) as page,
    ):
        # Keep the widgets that were saved with a notebook, which would be replaced by pictures.
        idle = "export const plugin = {id: 'idle', activate() {}}"
        page.route(
            "**/coming_back.js", lambda to: to.fulfill(body=idle, content_type="text/javascript")
        )
        write_small_lesson(home / "course")
        lab = open_small_lesson(page, server)
        lab.shut_down()
        page.add_style_tag(
            content=".jupyter-widgets-disconnected::before { display: none !important }"
        )
        yield lab


@pytest.fixture
def lab(shared_lab):
    yield shared_lab
    shared_lab.page.keyboard.press("Escape")
    shared_lab.shut_down()


def write_small_lesson(folder):
    kernel = {"name": "python3", "display_name": "Python 3"}
    folder.mkdir(exist_ok=True)
    notebook = new_notebook(cells=SMALL_LESSON, metadata={"kernelspec": kernel})
    nbformat.write(notebook, folder / "small.ipynb")


def open_small_lesson(page, server):
    return browser.Lab(page, "{}/lab/tree/small.ipynb?token={}".format(*server))


def type_answer(page, text):
    page.locator(".cm-content", has_text="answer =").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text)


# Last to first, so that this and test_lessons.py do not run the same lessons side by side.
@pytest.mark.parametrize("lesson", all_lessons()[::-1], ids=lambda lesson: lesson.name)
def test_every_slide_fits_in_type_for_the_back_row(lab, home, lesson, tmp_path_factory):
    """The lesson has been run already, and JupyterLab draws its widgets from their saved state."""
    notebook = kernels.run_blank(lesson.name, tmp_path_factory)
    notebook.cells = [cell for cell in notebook.cells if cell.source != kernels.TENSORFLOW_LOADED]
    nbformat.write(notebook, home / "course" / f"run_{lesson.name}.ipynb")
    NotebookNotary(data_dir=str(home / "JUPYTER_DATA_DIR")).sign(notebook)  # or no HTML is shown
    lab.open(f"run_{lesson.name}.ipynb")
    lab.draw_saved_widgets()

    faults = []
    for number in range(1, lab.start_slides() + 1):
        slide = lab.slide()
        assert slide["number"] == number
        if slide["pixels"] < 24 or slide["cut"]:
            words = " ".join(slide["text"].split()[:10])
            faults.append(f"{number}: {slide['pixels']:.0f} px, {slide['cut']} too wide: {words}")
        if pictures := os.environ.get("HPI_SLIDES"):
            lab.page.screenshot(path=Path(pictures) / f"{lesson.name}_{number:02}.png")
        lab.page.keyboard.press("PageDown")
    if faults:
        pytest.fail("\n".join(["Slides that do not fit 1280 x 720:", *faults]), pytrace=False)


def test_a_clicker_turns_slides_whatever_was_touched_last(lab):
    page = lab.page
    lab.open("small.ipynb")
    lab.run_all()
    assert lab.start_slides() == 3

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return lab.slide()["number"]

    keys = ["PageDown", "Space", "Space", "PageUp", "ArrowLeft", "ArrowRight", "a", "F5", "Home"]
    assert [press(key) for key in keys] == [2, 3, 3, 2, 1, 2, 2, 2, 1]
    for key, look in [("b", "brightness(0)"), ("PageDown", "none")]:  # a black screen, and back
        assert press(key) == 1
        expect(page.locator(".hpi-slides")).to_have_css("filter", look)
    assert page.evaluate(f"{browser.NOTEBOOK}.model.cells.length") == len(SMALL_LESSON)

    point = page.locator(".hpi-point")
    assert point.is_visible() and point.evaluate("e => e.parentNode.offsetHeight == e.offsetHeight")
    page.locator(".hpi-point a").click(force=True)
    assert page.evaluate(f"{browser.NOTEBOOK}.context.path") == "small.ipynb"

    picture, slider = page.locator(".hpi-explorer img"), page.locator(".noUi-base")
    before = picture.get_attribute("src")
    slider.click()
    expect(picture).not_to_have_attribute("src", before)
    page.locator(".noUi-handle").focus()
    value = page.locator(".widget-readout").inner_text()
    assert press("ArrowRight") == 2
    assert page.locator(".widget-readout").text_content() == value

    type_answer(page, "answer = 2 + 2; answer")
    assert press("ArrowLeft", "Shift+Enter") == 2
    expect(page.locator(".hpi-shown .jp-OutputArea-output")).to_have_text("4")
    assert press("PageDown") == 3

    page.locator(".hpi-quiz input[type=radio]").nth(QUESTION.options.index(QUESTION.right)).click()
    expect(page.get_by_text("Right.", exact=True)).to_be_visible()
    assert press("ArrowUp", "Home") == 1

    small = picture.bounding_box()["height"]
    page.set_viewport_size({"width": 1920, "height": 1080})
    assert lab.slide()["pixels"] >= 36
    assert picture.bounding_box()["height"] == pytest.approx(1.5 * small, rel=0.02)
    page.set_viewport_size({"width": browser.WIDTH, "height": browser.HEIGHT})
    page.keyboard.press("Escape")
    expect(page.get_by_text("Reading text.").last).to_be_visible()
    assert page.locator(".hpi-slides").count() == 0


def test_coming_back_after_shut_down(chromium, tmp_path):
    folder = tmp_path / "course"
    write_small_lesson(folder)
    with browser.lab_server(folder, tmp_path) as server, browser.offline_page(chromium) as page:
        lab = open_small_lesson(page, server)
        lab.run_all()
        lab.command("docmanager:save")
        page.evaluate(OVERLAPPING_SAVES)
        page.wait_for_function("window.saved")  # a question about a changed file would stop them

        lab = open_small_lesson(page, server)  # the page is loaded again, and the kernel lives on
        expect(page.locator(".hpi-explorer")).to_be_visible()

        options = page.locator(".hpi-quiz input[type=radio]")
        options.first.click()
        for place in [*range(1, len(QUESTION.options)), 0]:  # the keys stay in the quiz
            lab.wait_until_idle()
            page.keyboard.press("ArrowDown")
            expect(options.nth(place)).to_be_checked()

        type_answer(page, "answer = 4")
        page.get_by_role("menuitem", name="File").click()
        page.locator(".lm-Menu [data-command='filemenu:shutdown']").click()
        page.get_by_role("button", name="Shut Down").click()
        expect(page.get_by_text("Server stopped")).to_be_visible()

    with browser.lab_server(folder, tmp_path) as server, browser.offline_page(chromium) as page:
        lab = open_small_lesson(page, server)
        expect(page.locator(".cm-content", has_text="answer =")).to_have_text("answer = 4")
        expect(page.get_by_text("to use the widget again")).to_have_count(2)
        assert page.get_by_text("Error displaying widget").count() == 0
        assert page.locator(".jp-OutputArea img").evaluate("image => image.naturalWidth")
        lab.run_all()
        expect(page.get_by_text("Question 1 ✓")).to_be_visible()
        page.evaluate(f"{browser.NOTEBOOK}.sessionContext.restartKernel()")
        expect(page.get_by_text("to use the widget again")).to_have_count(2)
