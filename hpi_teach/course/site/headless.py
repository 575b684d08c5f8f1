"""The course's JupyterLab and a browser, both unseen, for printing slides."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hpi_teach.data.errors import InputError

PATIENCE = 180  # seconds; every wait ends as soon as its condition holds
NEEDS_EXTRA = 'This needs the "site" extra. In the course\'s folder, run: pip install ".[site]"'


@contextmanager
def chromium() -> Iterator[Any]:
    """Playwright's handle on the first of Chromium, Chrome and Edge that starts."""
    if not importlib.util.find_spec("playwright"):
        raise InputError(NEEDS_EXTRA)
    from playwright.sync_api import Error, sync_playwright

    programs = filter(None, map(shutil.which, ["chromium", "chromium-browser"]))
    choices: list[dict[str, Any]] = [{"executable_path": program} for program in programs]
    with sync_playwright() as playwright:
        for choice in [*choices, {"channel": "chrome"}, {"channel": "msedge"}, {}]:
            with suppress(Error):
                browser = playwright.chromium.launch(
                    **choice, args=["--disable-gpu", "--disable-quic"], timeout=PATIENCE * 1000
                )
                break
        else:
            raise InputError(
                "The slides are printed by Chrome, Chromium or Edge, and none of them started. "
                "Install one, or run: python -m playwright install chromium"
            )
        yield browser


@contextmanager
def lab_server(folder: Path, home: Path) -> Iterator[tuple[str, str]]:
    """Run `hpi-teach lab` with Jupyter's own files in `home`. Yield its address and its token."""
    places = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = os.environ | {name: str(home / name) for name in places}
    program = [sys.executable, "-m", "hpi_teach", "lab", str(folder)]
    options = ["--no-browser", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    log = home / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            [*program, *options],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(rb"(http://127.0.0.1:\d+)\S*token=(\w+)", log.read_bytes())):
            if server.poll() is not None or time.monotonic() > deadline:
                raise InputError(f"JupyterLab did not start:\n{log.read_text('utf-8', 'replace')}")
            time.sleep(0.1)
        yield found[1].decode(), found[2].decode()
    finally:
        server.terminate()
        server.wait()
