"""Drive a real JupyterLab, started by `hpi-teach lab`, in Chromium."""

import re
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import nbformat
from label_watcher import LEAST_POINTS
from playwright.sync_api import expect

from hpi_teach.course.site.headless import PATIENCE, chromium, lab_server  # noqa: F401

WIDTH, HEIGHT = 1280, 720
NOTEBOOK = "jupyterapp.shell.currentWidget"
expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def offline_page(browser):
    """A new page, which fails the test if it has asked any other machine for anything."""
    context = browser.new_context(
        viewport={"width": WIDTH, "height": HEIGHT}, reduced_motion="reduce"
    )
    context.set_default_timeout(PATIENCE * 1000)
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    context.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), refuse)
    try:
        yield context.new_page()
    finally:
        context.close()
    assert outside == []


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *message):
        pass


@contextmanager
def file_server(folder):
    """Serve a folder on a free port, and yield its address."""
    handler = partial(QuietHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Lab:
    """JupyterLab in one page. The methods act on the notebook in front."""

    def __init__(self, page, address):
        self.page = page
        page.goto(address)
        page.wait_for_function(f"window.jupyterapp && {NOTEBOOK}?.context?.isReady")
        self.wait_until_idle()

    def command(self, name, **arguments):
        run = "async ([name, given]) => { await jupyterapp.commands.execute(name, given) }"
        self.page.evaluate(run, [name, arguments])

    def open(self, path, **options):
        """Ask until it is in front, which JupyterLab learns only from a new focus event.

        After a close, its launcher or a dialog about the closed file may yet take the focus.
        """
        deadline = time.monotonic() + PATIENCE
        self.command("docmanager:open", path=path, **options)
        while self.page.evaluate(f"{NOTEBOOK}?.context?.path") != path:
            assert time.monotonic() < deadline, self.page.inner_text("body")[-1000:]
            self.page.wait_for_timeout(200)
            self.page.keyboard.press("Escape")
            self.page.evaluate("document.activeElement.blur()")
            self.command("docmanager:open", path=path)
        self.wait_until_idle()

    def shut_down(self):
        self.page.evaluate(f"{NOTEBOOK}.sessionContext.shutdown()")
        self.page.evaluate(f"{NOTEBOOK}.dispose()")

    def close_all(self):
        """Also any that is behind, whose hidden widgets a later test would find. Kernels stay."""
        self.page.evaluate(
            "[...jupyterapp.shell.widgets('main')].forEach(one => one.context && one.dispose())"
        )

    def cells(self):
        return nbformat.from_dict(self.page.evaluate(f"{NOTEBOOK}.model.toJSON()")).cells

    def wait_until_idle(self):
        self.page.wait_for_function(
            f"{NOTEBOOK}.sessionContext?.session?.kernel?.connectionStatus == 'connected'"
        )
        # A kernel answers in order, so this reply comes after all that was asked before.
        self.page.evaluate(
            f"""async () => {{ await {NOTEBOOK}.sessionContext.session.kernel
                .requestExecute({{code: '', silent: true}}).done }}"""
        )

    def wait_for_widgets(self):
        self.page.wait_for_function("!document.body.textContent.includes('Loading widget...')")

    def draw_saved_widgets(self):
        """JupyterLab can give up on a widget before it has read their state. Ask it again."""
        self.page.wait_for_function(
            f"""() => {{
            const cells = {NOTEBOOK}.content.widgets;
            const saying = text => cells.filter(cell => cell.node.textContent.includes(text));
            const failed = saying('Error displaying widget');
            for (const {{model}} of failed) model.outputs.fromJSON(model.outputs.toJSON());
            return !failed.length && !saying('Loading widget...').length;
            }}""",
            polling=300,
        )

    def run_all(self):
        self.command("notebook:run-all-cells")
        self.wait_until_idle()
        self.wait_for_widgets()

    def start_slides(self):
        """Start from the first cell, and return the number of slides."""
        # Slides that are cut while the notebook is still being drawn are numbered anew at a turn.
        drawn = "(await import('/lab/extensions/hpi-teach/copies.js')).drawn"
        self.page.evaluate(f"async () => {drawn}({NOTEBOOK}.content)")
        self.page.evaluate(f"{NOTEBOOK}.content.activeCellIndex = 0")
        self.page.get_by_role("button", name="Slides", exact=True).click()
        count = self.page.locator(".hpi-slides-bar output", has_text="/")
        return int(count.inner_text().split("/")[1])

    def slide(self, number):
        """Wait for this slide, then give its text, its smallest type and any width cut off.

        A picture has 100 pixels an inch, and `label_watcher` sees to the size of its labels.
        """
        expect(self.page.locator(".hpi-slides-bar output")).to_have_text(re.compile(f"^{number} /"))
        return self.page.evaluate(
            """async labelPoints => {
            await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
            const stage = document.querySelector('.hpi-slides');
            const scale = stage.getBoundingClientRect().width / stage.offsetWidth;
            const all = [...stage.querySelectorAll('.hpi-shown *')]
                .filter(e => e.checkVisibility());
            const hasText = e => [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim());
            const sizes = all.filter(e => hasText(e) && !e.closest('mjx-container, sub, sup'))
                .map(e => parseFloat(getComputedStyle(e).fontSize)).filter(Boolean);
            const labels = all.filter(e => e.matches('img')).map(e => labelPoints * 100 / 72
                * e.getBoundingClientRect().width / (e.getAttribute('width') ?? e.naturalWidth));
            const boxes = all.filter(e => e.matches('.jp-OutputArea-output, .jp-RenderedMarkdown'));
            return {
                text: [...stage.querySelectorAll('.hpi-shown')].map(e => e.innerText).join(' '),
                pixels: Math.min(Math.min(13, ...sizes) * scale, ...labels),
                cut: Math.max(0, ...boxes.map(box => box.scrollWidth - box.clientWidth)),
            }}""",
            LEAST_POINTS,
        )
