"""Drive a stock Firefox through WebDriver BiDi. Playwright drives only a build of its own."""

import base64
import json
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import websocket

PATIENCE = 180  # seconds; every wait ends as soon as its condition holds


@contextmanager
def firefox_page():
    """A page in a new Firefox. The test is skipped on a machine that has none."""
    program = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("No Firefox.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        log = Path(profile, "log")
        options = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
        with log.open("wb") as output:
            firefox = subprocess.Popen([program, *options], stdout=output, stderr=output)
        try:
            address = _wait(lambda: re.search(rb"listening on (ws://\S+)", log.read_bytes()))[1]
            socket = websocket.create_connection(
                f"{address.decode()}/session", PATIENCE, suppress_origin=True
            )
            with closing(socket):
                yield Page(socket)
        finally:
            firefox.terminate()
            firefox.wait()


def _wait(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "Firefox took too long."
        time.sleep(0.1)
    return result


class Page:
    """A few of the methods of Playwright's page, so that one check can run in either browser."""

    def __init__(self, socket):
        self.socket = socket
        self._send("session.new", capabilities={})
        self.context = self._send("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._browse("navigate", url=url, wait="complete")

    def go_back(self):
        self._browse("traverseHistory", delta=-1)
        self.wait_for_function("document.readyState == 'complete'")

    def set_viewport_size(self, size):
        self._browse("setViewport", viewport=size)

    def evaluate(self, expression, argument=None):
        """The value of an expression or, if that is a function, its result for the argument."""
        script = f"""(async value => JSON.stringify(
            await (typeof value == "function" ? value({json.dumps(argument)}) : value) ?? null
        ))({expression})"""
        target = {"context": self.context}
        reply = self._send("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def wait_for_function(self, expression):
        _wait(lambda: self.evaluate(expression))

    def pdf(self):
        return base64.b64decode(self._browse("print")["data"])

    def screenshot(self):
        return base64.b64decode(self._browse("captureScreenshot")["data"])

    def _browse(self, command, **parameters):
        return self._send(f"browsingContext.{command}", context=self.context, **parameters)

    def _send(self, method, **parameters):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        reply = json.loads(self.socket.recv())  # no events were asked for, so this is the answer
        assert reply["type"] == "success", reply
        return reply["result"]
