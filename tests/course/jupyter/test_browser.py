"""The course in a real JupyterLab. `-k 02_` checks one lesson's slides.

Set HPI_SLIDES to a folder to get a screenshot of every slide there.
"""

import os
import time
from functools import partial
from pathlib import Path

import browser
import kernels
import nbformat
import pytest
import small_lesson
from nbformat.sign import NotebookNotary
from nbformat.v4 import new_code_cell, new_markdown_cell
from playwright.sync_api import expect

from hpi_teach.course.lessons import linear_models
from hpi_teach.course.syllabus import all_lessons

pytestmark = pytest.mark.slow
QUESTION = linear_models.lesson.questions[0]
CONTROLS = [
    new_code_cell("""
import pathlib, time
def plot(activation, price):
    pathlib.Path("drawn").write_text(f"{activation} {price}")
    while activation == "endless":
        time.sleep(0.05)
    plt.figure(figsize=(2, 1))
menu = ipywidgets.Dropdown(options=["linear", "relu", "endless"], description="Activation")
slider = ipywidgets.SelectionSlider(options=[(f"{n:,}", n) for n in range(0, 30_000, 5_000)])
Explorer(plot, {"activation": menu, "price": slider}, busy="Training")"""),
    new_code_cell("# train"),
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
        small_lesson.write(home / "course")
        lab = open_small_lesson(page, server)
        # Every notebook gets this kernel, which saves starting one for each.
        kernel = page.evaluate(f"{browser.NOTEBOOK}.sessionContext.session.kernel.id")
        lab.open = partial(lab.open, kernel={"id": kernel})
        lab.close_all()
        lab.command("docmanager:toggle-autosave")  # off: a dialog about a save would take the keys
        page.add_style_tag(
            content=".jupyter-widgets-disconnected::before { display: none !important }"
        )
        yield lab


@pytest.fixture
def lab(shared_lab):
    yield shared_lab
    shared_lab.page.keyboard.press("Escape")
    shared_lab.close_all()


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
        slide = lab.slide(number)
        if slide["pixels"] < 24 or slide["cut"]:
            words = " ".join(slide["text"].split()[:10])
            faults.append(f"{number}: {slide['pixels']:.0f} px, {slide['cut']} too wide: {words}")
        if pictures := os.environ.get("HPI_SLIDES"):
            lab.page.screenshot(path=Path(pictures) / f"{lesson.name}_{number:02}.png")
        lab.page.keyboard.press("PageDown")
    if faults:
        pytest.fail("\n".join(["Slides that do not fit 1280 x 720:", *faults]), pytrace=False)


def turn(lab, to, *keys):
    for key in keys:
        lab.page.keyboard.press(key)
    return lab.slide(to)


def test_a_clicker_turns_slides_whatever_was_touched_last(lab):
    page = lab.page
    lab.open("small.ipynb")
    lab.run_all()
    assert lab.start_slides() == 3

    keys = ["PageDown", "Space", "Space", "PageUp", "ArrowLeft", "ArrowRight", "a", "F5", "Home"]
    for key, number in zip(keys, [2, 3, 3, 2, 1, 2, 2, 2, 1], strict=True):
        turn(lab, number, key)
    for key, look in [("b", "brightness(0)"), ("PageDown", "none")]:  # a black screen, and back
        turn(lab, 1, key)
        expect(page.locator(".hpi-slides")).to_have_css("filter", look)
    assert page.evaluate(f"{browser.NOTEBOOK}.model.cells.length") == len(small_lesson.CELLS)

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
    assert "Not attempted" not in turn(lab, 2, "ArrowRight")["text"]
    assert page.locator(".widget-readout").text_content() == value
    assert "Not attempted" in page.locator(".hpi-shown").last.text_content()

    type_answer(page, "import pandas; answer = pandas.Series([2]).loc['typo']")
    turn(lab, 2, "Shift+Enter")
    expect(page.locator(".hpi-shown [data-error]")).to_have_attribute(
        "data-error", "KeyError: 'typo'"
    )
    slide = lab.slide(2)
    assert slide["pixels"] >= 24 and "Traceback" not in slide["text"]

    type_answer(page, "answer = 2 + 2; answer")
    turn(lab, 2, "ArrowLeft", "Shift+Enter")
    expect(page.locator(".hpi-shown .jp-OutputArea-output")).to_have_text("4")
    turn(lab, 3, "PageDown")

    options = page.locator(".hpi-slides .hpi-shown input[type=radio]:visible")
    expect(options).to_have_count(len(QUESTION.options))
    options.nth(QUESTION.options.index(QUESTION.right)).click()
    expect(page.locator(".hpi-slides").get_by_text("Right.", exact=True)).to_be_visible()
    turn(lab, 1, "ArrowUp", "Home")

    small = picture.bounding_box()["height"]
    page.set_viewport_size({"width": 1920, "height": 1080})
    page.wait_for_function(
        "document.querySelector('.hpi-slides').style.getPropertyValue('--hpi-scale') > 2"
    )
    assert lab.slide(1)["pixels"] >= 36
    assert picture.bounding_box()["height"] == pytest.approx(1.5 * small, rel=0.02)
    page.set_viewport_size({"width": browser.WIDTH, "height": browser.HEIGHT})

    with page.expect_popup() as opened:
        page.keyboard.press("p")
    speaker = opened.value
    expect(speaker.locator("aside em")).to_have_text("steep")
    expect(speaker.locator(".next")).to_contain_text("Add two and two")
    expect(speaker.locator(".clock")).to_contain_text(":")
    expect(page.get_by_text("steep")).to_have_count(0)
    speaker.keyboard.press("PageDown")
    lab.slide(2)
    expect(speaker.locator("aside")).to_have_text("Give them a minute.")

    with speaker.expect_event("close"):
        page.keyboard.press("Escape")
    expect(page.get_by_text("Reading text.").last).to_be_visible()
    expect(page.locator(".hpi-slides")).to_have_count(0)


def test_a_widget_hears_letters_typed_values_and_stop(lab, home):
    page = lab.page
    small_lesson.write(home / "course", "controls", [small_lesson.CELLS[0], *CONTROLS])
    lab.open("controls.ipynb")
    lab.run_all()
    drawn = home / "course" / "drawn"

    def expect_drawn(text):
        while not drawn.exists() or drawn.read_text() != text:
            assert time.monotonic() < deadline, drawn.read_text()
            page.wait_for_timeout(50)

    deadline = time.monotonic() + 3 * browser.PATIENCE
    page.get_by_label("Activation").focus()
    page.keyboard.press("r")
    expect_drawn("relu 0")
    assert [cell.cell_type for cell in lab.cells()] == ["code"] * 3

    box = page.locator(".hpi-list input")
    for typed, used in [("13000", "15,000"), ("nonsense", "15,000")]:
        box.fill(typed)
        box.press("Enter")
        expect(box).to_have_value(used)
        expect_drawn("relu 15000")

    page.get_by_label("Activation").select_option("endless")
    expect_drawn("endless 15000")
    lab.command("notebook:interrupt-kernel")
    expect(page.get_by_text("Stopped early")).to_be_visible()

    page.locator(".cm-content", has_text="# train").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("plot('endless', 1)")
    page.keyboard.press("Control+Enter")
    expect_drawn("endless 1")
    lab.command("notebook:interrupt-kernel")
    error = page.locator("[data-mime-type='application/vnd.jupyter.stderr']")
    expect(error).to_contain_text("Stopped")
    assert len(error.inner_text().strip().splitlines()) == 1


def test_coming_back_after_shut_down(chromium, tmp_path):
    folder = tmp_path / "course"
    reading = [new_markdown_cell("Far down.\n\n" * 40), new_code_cell("hpi.show_progress()")]
    first, *rest = small_lesson.CELLS
    small_lesson.write(folder, "small", [first, *reading, *rest])
    with browser.lab_server(folder, tmp_path) as server, browser.offline_page(chromium) as page:
        lab = open_small_lesson(page, server)
        lab.run_all()
        lab.command("docmanager:save")
        page.evaluate(OVERLAPPING_SAVES)
        page.wait_for_function("window.saved")  # a question about a changed file would stop them

        lab = open_small_lesson(page, server)  # the page is loaded again, and the kernel lives on
        expect(page.locator(".hpi-explorer")).to_be_visible()
        expect(page.locator("td progress[value='0']").first).to_be_visible()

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
        lab = browser.Lab(page, "{}/?token={}".format(*server))
        assert page.evaluate(f"{browser.NOTEBOOK}.context.path") == "small.ipynb"
        answer = page.locator(".jp-mod-active .cm-content")
        expect(answer).to_have_text("answer = 4")
        expect(page.get_by_text("to use the widget again")).to_have_count(2)
        expect(page.locator("td progress[value='1']")).to_have_count(1)  # the quiz's, and not rerun
        expect(answer).to_be_in_viewport()
        for stale in ["Error displaying widget", "Right."]:
            assert page.get_by_text(stale).count() == 0
        assert page.locator(".jp-OutputArea img").evaluate("image => image.naturalWidth")
        lab.run_all()
        expect(page.get_by_text("Question 1 ✓")).to_be_visible()
        page.evaluate(f"{browser.NOTEBOOK}.sessionContext.restartKernel()")
        expect(page.get_by_text("to use the widget again")).to_have_count(2)
