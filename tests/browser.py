"""Drive a real JupyterLab, started by `hpi-teach lab`, in Chromium."""

import os
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import nbformat
from label_watcher import LEAST_POINTS
from playwright.sync_api import sync_playwright

WIDTH, HEIGHT = 1280, 720
PATIENCE = 60  # seconds; every wait ends as soon as its condition holds
NOTEBOOK = "jupyterapp.shell.currentWidget"


@contextmanager
def chromium():
    names = ["chromium", "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:  # Playwright then fetches its own, once
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        )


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


@contextmanager
def file_server(folder):
    """Serve a folder on a free port, and yield its address."""
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def lab_server(folder, home):
    """Run `hpi-teach lab` on a free port, with Jupyter's own files in `home`."""
    places = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = os.environ | {name: str(home / name) for name in places}
    program = [sys.executable, "-m", "hpi_teach"]
    options = ["--no-browser", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    log = home / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            [*program, "lab", folder, *options], env=environment, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(rb"(http://127.0.0.1:\d+)\S*token=(\w+)", log.read_bytes())):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text("utf-8")
            time.sleep(0.1)
        yield found[1].decode(), found[2].decode()
    finally:
        server.terminate()
        server.wait()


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

    def open(self, path):
        self.command("docmanager:open", path=path)
        self.page.wait_for_function(f"{NOTEBOOK}?.context?.path == '{path}'")
        self.wait_until_idle()

    def shut_down(self):
        self.page.evaluate(f"{NOTEBOOK}.sessionContext.shutdown()")
        self.page.evaluate(f"{NOTEBOOK}.dispose()")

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
        self.page.evaluate(f"{NOTEBOOK}.content.activeCellIndex = 0")
        self.page.get_by_role("button", name="Slides", exact=True).click()
        return int(self.page.locator(".hpi-slides-bar output").inner_text().split("/")[1])

    def slide(self):
        """The slide on show: its number, its text, its smallest type and any width cut off.

        A picture has 100 pixels an inch, and `label_watcher` sees to the size of its labels.
        """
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
                number: parseInt(stage.querySelector('output').value),
                text: [...stage.querySelectorAll('.hpi-shown')].map(e => e.innerText).join(' '),
                pixels: Math.min(Math.min(13, ...sizes) * scale, ...labels),
                cut: Math.max(0, ...boxes.map(box => box.scrollWidth - box.clientWidth)),
            }}""",
            LEAST_POINTS,
        )
