"""`write_report`: one page that says what the indices found, how surely, and how to repeat it."""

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
from hpi_teach.views.plots import drivers
from hpi_teach.views.report import pictures
from hpi_teach.views.report.changes import spoken
from hpi_teach.views.report.findings import cautions, cross_checks, findings
from hpi_teach.views.report.gains import clear_gains
from hpi_teach.views.report.official import Beside
from hpi_teach.views.report.script import script, versions

SUFFIXES = (".html", ".htm")
MOST_ROW_NUMBERS = 1_000  # for each reason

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
    return "" if pd.isna(value) else f"{value:{form}}".replace("-", "\N{MINUS SIGN}")


_PAGES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.filters |= {"figure": _figure, "spoken": spoken, "listing": listing}


def write_report(
    path: str | Path,
    *indices: PriceIndex,
    network: Any = None,
    title: str | None = None,
    refit: bool = False,
    official: PriceIndex | pd.Series | None = None,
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
    """
    if not isinstance(path, str | Path):
        raise InputError('Give the file first: write_report("report.html", index, ...).')
    require_writable(path, SUFFIXES)
    given = as_indices(indices)
    sales = _shared_sales(given)
    found = findings(given)
    shown = [finding.index for finding in found]
    if isinstance(official, pd.Series):
        official = PriceIndex.from_series(official, "official")
    beside = None if official is None else Beside.of(shown[0], *as_indices([official]))
    scores = comparison.compare(*shown, refit=refit, official=official)

    page = _PAGES.get_template("report.html").render(
        title=title or "House prices" + (f" in {sales.source}" if sales.source else ""),
        sales=sales,
        found=found,
        cautions=cautions(found),
        cross_checks=cross_checks(found),
        beside=beside,
        network=network,
        gains=None if network is None else clear_gains(network, sales),
        importance=None if network is None else drivers.importance(network, sales),
        scores=scores.set_axis([finding.name for finding in found]).dropna(axis=1, how="all"),
        criteria=CRITERIA,
        effects=drivers.effects(shown, sales),
        set_aside=_by_reason(sales.set_aside),
        unpaired=_by_reason(sales.unpaired),
        pictures=pictures,
        script=script(given),
        versions=versions(),
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def _shared_sales(indices: list[PriceIndex]) -> Sales:
    found = [index.sales for index in indices if index.sales is not None]
    if not found:
        raise InputError("A report needs a whole-market index that was made from Sales.")
    if any(
        sales.origin != found[0].origin or not sales.counts.equals(found[0].counts)
        for sales in found
    ):
        raise InputError("These indices come from different sales. Write a report for each.")
    return found[0]


def _by_reason(rows: pd.DataFrame) -> list[tuple[str, int, str]]:
    return [
        (reason, len(labels), listing(labels, MOST_ROW_NUMBERS))
        for reason, labels in rows.groupby("reason")["row"]
    ]
