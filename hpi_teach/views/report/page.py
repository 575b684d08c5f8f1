"""`write_report`: one page that says what the indices found, how surely, and how to repeat it."""

import base64
import hashlib
import re
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from hpi_teach.data.errors import InputError, listing
from hpi_teach.data.sales import Sales
from hpi_teach.data.saving import replacing, require_writable
from hpi_teach.indices.lineup import as_indices
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.judging import comparison
from hpi_teach.judging.verdict import Backtest
from hpi_teach.views.look_up import directory
from hpi_teach.views.report import drivers, pictures
from hpi_teach.views.report.changes import spoken
from hpi_teach.views.report.findings import cautions, cross_checks, findings
from hpi_teach.views.report.gains import clear_gains
from hpi_teach.views.report.official import Beside
from hpi_teach.views.report.script import script, versions

SUFFIXES = (".html", ".htm")
MOST_ROW_NUMBERS = 1_000  # for each reason
_TEMPLATES = Path(__file__).parent / "templates"
_SEARCH = (_TEMPLATES / "look_up.js").read_text("utf-8")
_SEARCH_HASH = base64.b64encode(hashlib.sha256(_SEARCH.encode()).digest()).decode()

CRITERIA = {
    comparison.OFFICIAL: "The typical distance from the official series.",
    comparison.VOLATILITY: "How much growth jumps from period to period. Noise raises it, but so "
    "does a real crash: the smoothest index need not be the truest.",
    comparison.STL: "How much the index moves apart from its trend and its season.",
    comparison.IN_SAMPLE: "The median error when the index carries a home's price to its next "
    "sale. For repeat sales, fitted to those very pairs, it is no independent test.",
    comparison.HELD_OUT: "That error on homes that the fit did not see.",
    comparison.AHEAD: "That error in periods that the fit did not see.",
    comparison.ASSISTIVE: "The error in valuing homes with the index, as a share of the error "
    "without it.",
    comparison.REVISION: "How far past values move when a period is added.",
}


def _figure(value: float, form: str = ",.1f") -> str:
    form = re.sub(r"^(\+?)(?=,?\.)", r"\1z", form)  # z: never -0.0
    return "" if pd.isna(value) else f"{value:{form}}".replace("-", "\N{MINUS SIGN}")


_PAGES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_TEMPLATES),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.filters |= {"figure": _figure, "spoken": spoken, "listing": listing}
# The hash lets the page run that one script, and no other.
_PAGES.globals |= {"pictures": pictures, "search": _SEARCH, "search_hash": _SEARCH_HASH}


def write_report(
    path: str | Path,
    *indices: PriceIndex,
    network: Any = None,
    title: str | None = None,
    refit: bool = False,
    official: PriceIndex | pd.Series | None = None,
    backtest: Backtest | None = None,
    look_up: bool = False,
) -> None:
    """Save one self-contained HTML page about indices of the same sales (lesson 17).

    It gives the finding, how sure that is and which index to believe, and then the details.

    Parameters
    ----------
    path : str or Path
        Ends in ``.html``. An earlier file is replaced only once the new one is complete.
    *indices : PriceIndex
        The first decides what the headline is about, such as real prices or the housing stock.
    network : TwoBranchNetwork, optional
        Adds which homes gained most, and how much each feature matters according to SHAP.
    title : str, optional
        By default it names the source of the sales.
    refit : bool
        Also compare the indices on the criteria that fit each method several more times.
    official : PriceIndex or Series, optional
        A series to draw beside the index, at any frequency, and to measure the gap to.
    backtest : Backtest, optional
        The result of `backtest`, whose sentences the report repeats.
    look_up : bool
        Add a search for any one home's value. The page then holds every home's id and last price.
    """
    if not isinstance(path, str | Path):
        raise InputError('Give the file first: write_report("report.html", index, ...).')
    require_writable(path, SUFFIXES)
    given = as_indices(indices)
    sales, found = _shared_sales(given), findings(given)
    if network is not None and not hasattr(network, "gains"):
        network = None  # a user's own model says nothing of single homes
    if look_up and not (network and sales):
        raise InputError("look_up needs a TwoBranchNetwork as network, and an index of the sales.")
    shown = [finding.index for finding in found]
    if isinstance(official, pd.Series):
        official = PriceIndex.from_series(official, "official")
    beside = None if official is None else Beside(shown[0], *as_indices([official]))
    scores = comparison.compare(*shown, refit=refit, official=official)
    source = shown[0].source if sales is None else sales.source

    page = _PAGES.get_template("report.html").render(
        title=title or "House prices" + (f" in {source}" if source else ""),
        source=source,
        counts=shown[0].counts if sales is None else sales.counts,
        sales=sales,
        found=found,
        cautions=cautions(found, sales),
        cross_checks=cross_checks(found),
        beside=beside,
        backtest=backtest,
        directory=directory(network, sales) if look_up and sales else None,
        network=network if sales else None,
        gains=clear_gains(network, sales, found) if network and sales else None,
        importance=drivers.importance(network, sales) if network and sales else None,
        scores=scores.set_axis([finding.name for finding in found]).dropna(axis=1, how="all"),
        criteria=CRITERIA,
        effects=drivers.effects(shown, sales) if sales else pd.DataFrame(),
        set_aside=sales and _by_reason(sales.set_aside),
        unpaired=sales and _by_reason(sales.unpaired),
        script=script(given),
        versions=versions(),
    )
    with replacing(path) as draft:
        draft.write_text(_with_contents(page), encoding="utf-8", errors="replace")


def _with_contents(page: str) -> str:
    """Link to each heading. Users' text is escaped by now, so it cannot be taken for one."""
    links = []
    for heading in re.findall("<h2>(.*?)</h2>", page):
        name = "to-" + re.sub(r"\W+", "-", heading.lower())
        page = page.replace(f"<h2>{heading}<", f'<h2 id="{name}">{heading}<')
        links.append(f'<li><a href="#{name}">{heading}</a></li>')
    return page.replace("<!-- contents -->", "".join(links))


def _shared_sales(indices: list[PriceIndex]) -> Sales | None:
    """None for a network that was loaded from a file."""
    found = [index.sales for index in indices if index.sales is not None]
    if any(
        sales.origin != found[0].origin or not sales.counts.equals(found[0].counts)
        for sales in found
    ):
        raise InputError("These indices come from different sales. Write a report for each.")
    return next(iter(found), None)


def _by_reason(rows: pd.DataFrame) -> list[tuple[str, int, str]]:
    return [
        (reason, len(labels), listing(labels, MOST_ROW_NUMBERS))
        for reason, labels in rows.groupby("reason")["row"]
    ]
