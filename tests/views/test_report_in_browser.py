"""The report in a browser: on paper, on a phone and in the dark."""

import shutil
import subprocess

import browser
import firefox
import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe

import hpi_teach as hpi

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    sales, truth = hpi.simulate_market(4_000, mix_drift=0.6, freq="quarter")
    names = np.resize(["Green Park West", "Llanfairpwllgwyngyllgogerychwyrndrobwll"], len(sales))
    sales, path = sales.with_column("district", names), tmp_path_factory.mktemp("report") / "a.html"
    hedonic = hpi.hedonic_index(sales, hpi.datasets.SEATTLE_FEATURES, by="district")
    hpi.write_report(path, hedonic, hpi.median_index(sales, by="district"), official=truth)
    return path


def test_nothing_is_lost_in_print_or_cut_off_on_a_phone(report):
    with browser.chromium() as chromium, browser.offline_page(chromium) as page:
        page.goto(report.as_uri())
        hidden = "cells => cells.filter(cell => !cell.checkVisibility()).length"
        assert page.locator("td").evaluate_all(hidden) > 0
        page.emulate_media(media="print")
        assert page.locator("td").evaluate_all(hidden) == 0

        page.emulate_media(media="screen", color_scheme="dark")
        page.set_viewport_size({"width": 390, "height": 800})
        page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        spill = "cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth).length"
        assert page.locator("td, th").evaluate_all(spill) == 0
        found = Axe().run(page, options={"runOnly": ["color-contrast", "image-alt"]})
        assert not found.violations_count, found.generate_report()


def test_firefox_prints_the_folded_tables_and_fits_a_phone(report):
    with firefox.firefox_page() as page:
        page.goto(report.as_uri())
        printed = page.pdf()
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    program = shutil.which("pdftotext") or pytest.skip("No pdftotext.")
    text = subprocess.run(
        [program, "-", "-"], input=printed, capture_output=True, check=True
    ).stdout
    assert text.count(b"2013Q3") == 3  # in the table of each index, and of the official series


def test_a_folded_table_shows_on_screen_only_when_it_is_opened(report):
    shown = """() => [...document.querySelectorAll(".folded")].at(-1).offsetHeight > 0"""
    with firefox.firefox_page() as page:
        page.goto(report.as_uri())
        assert not page.evaluate(shown)
        page.evaluate("""() => [...document.querySelectorAll("summary")].at(-1).click()""")
        assert page.evaluate(shown)
