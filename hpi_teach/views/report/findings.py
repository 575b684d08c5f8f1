"""What a report says first: which index to quote, what it found, and what to beware of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hpi_teach.data.errors import InputError, listing
from hpi_teach.indices.lineup import distinct_names, lacks_features, most_trusted
from hpi_teach.indices.methods import METHODS, Method, method_named
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.steps.real_prices import REAL
from hpi_teach.indices.steps.seasons import ADJUSTED
from hpi_teach.indices.steps.stock import STOCK
from hpi_teach.judging.agreement import disagreement
from hpi_teach.views.report.changes import Change, annual_change, overall_change

MEANINGS = {
    REAL: "Real prices are divided by consumer prices, so inflation is taken out.",
    ADJUSTED: "Seasonal adjustment takes out the pattern that repeats every year.",
    STOCK: "The housing stock is all homes, whether or not they sold.",
}


@dataclass(frozen=True)
class Finding:
    """What one index says, over its whole span and over the last year of it."""

    name: str
    index: PriceIndex
    overall: Change | None
    annual: Change | None

    @classmethod
    def of(cls, name: str, index: PriceIndex, like: Change | None = None) -> "Finding":
        overall = overall_change(index, like)
        return cls(name, index, overall, overall and annual_change(index, overall.end))

    @property
    def method(self) -> Method:
        return method_named(self.index.method)

    @property
    def subject(self) -> str:
        return subject(self.index)

    @property
    def meanings(self) -> list[str]:
        return [MEANINGS[word] for word in self.index.adjustments if word in MEANINGS]

    @property
    def is_real(self) -> bool:
        return REAL in self.index.adjustments

    @property
    def includes_season(self) -> bool:
        """Whether the overall change is unadjusted, and between different times of the year."""
        if self.overall is None or ADJUSTED in self.index.adjustments:
            return False
        return self.overall.start.month != self.overall.end.month

    @property
    def ignores_mix(self) -> bool:
        return lacks_features(self.index) or self.method is METHODS["median"]

    @property
    def weakness(self) -> str:
        return (METHODS["median"] if self.ignores_mix else self.method).weakness

    def markets(self) -> list["Finding"]:
        """Its local markets, from the one that gained most."""
        found = [Finding.of(name, part, self.overall) for name, part in self.index.local.items()]
        return sorted(found, key=lambda one: -one.overall.percent if one.overall else float("inf"))


def findings(indices: Sequence[PriceIndex]) -> list[Finding]:
    """A finding for each index, over one span where possible. The one to quote comes first.

    That is the most trusted of the indices that measure the same thing as the first one given,
    and that have a value in most periods.
    """
    own = [index for index in indices if index.sales is not None and index.latest is not None]
    if not own:
        raise InputError("None of these indices has a value, so there is nothing to report.")
    alike = [index for index in own if subject(index) == subject(own[0])]
    quoted = most_trusted([index for index in alike if index.values.notna().mean() > 0.5] or alike)
    span = overall_change(quoted)
    named = zip(_names(indices), indices, strict=True)
    found = [Finding.of(name, index, span) for name, index in named]
    return sorted(found, key=lambda finding: finding.index is not quoted)


def _names(indices: Sequence[PriceIndex]) -> list[str]:
    """The headline states the adjustments, so the names need them only where they differ."""
    if len({index.adjustments for index in indices}) == 1:
        indices = [replace(index, adjustments=()) for index in indices]
    return distinct_names(indices)


def subject(index: PriceIndex) -> str:
    """What the index measures, such as "Real prices of the housing stock"."""
    kinds = [word for word in (ADJUSTED, REAL) if word in index.adjustments]
    if STOCK in index.adjustments:
        homes = ["of the housing stock"]
    elif set(index.adjustments) - MEANINGS.keys():  # such as "3 homes"
        homes = ["of the chosen homes"]
    else:
        homes = []
    return " ".join([*kinds, "prices", *homes]).capitalize()


def cautions(found: Sequence[Finding]) -> list[str]:
    """What a reader must know before the headline."""
    words = [disagreement(*(finding.index for finding in found if finding.index.sales))]
    blind = [finding.name for finding in found if lacks_features(finding.index)]
    if found[0].ignores_mix or blind:
        where = "" if found[0].ignores_mix else f" by the {listing(blind)} index"
        words.append(
            f"No features of the homes are held fixed{where}, so a change in the mix of homes sold "
            "will pass for a change in prices. If larger or better homes sold later, prices seem "
            "to rise. Use a method with features such as floor area, type and district."
        )
    return [caution for caution in words if caution]


def cross_checks(found: Sequence[Finding]) -> list[Finding]:
    """The other indices that measure the same change from the sales, but not by the same fit."""
    quoted = found[0]
    return [
        other
        for other in found[1:]
        if other.index.sales is not None
        and other.subject == quoted.subject
        and other.overall
        and quoted.overall
        and other.overall.span == quoted.overall.span
        and not (other.method.reading and other.method.maker == quoted.method.maker)
    ]
