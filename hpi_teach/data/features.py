"""`Features`: which columns describe a home, and how each should be read."""

from collections.abc import Sequence
from dataclasses import dataclass

from hpi_teach.data import limits
from hpi_teach.data.errors import InputError
from hpi_teach.data.sales import as_names

KINDS = ("numeric", "log", "ordinal", "categorical", "location")


@dataclass(frozen=True, repr=False)
class Features:
    """The columns that describe a home, by kind (lessons 2, 7 and 8).

    Parameters
    ----------
    numeric : list of str
        Numbers used as they are, such as an age.
    log : list of str
        Positive numbers whose logarithm is used, such as a floor area.
    ordinal : list of str
        Counts, grades and ordered categories. The network also learns each step between them.
    categorical : list of str
        Labels with no order, such as a postcode.
    location : (str, str)
        A latitude and a longitude.

    Examples
    --------
    >>> Features(log=["tot_sf"], categorical=["area"]).kinds
    {'tot_sf': 'log', 'area': 'categorical'}
    """

    numeric: Sequence[str] = ()
    log: Sequence[str] = ()
    ordinal: Sequence[str] = ()
    categorical: Sequence[str] = ()
    location: Sequence[str] = ()

    def __post_init__(self) -> None:
        for kind in KINDS:
            object.__setattr__(self, kind, as_names(getattr(self, kind)))
        if len(self.location) not in (0, 2):
            raise InputError("location takes two columns: a latitude and a longitude.")
        names = [name for kind in KINDS for name in getattr(self, kind)]
        limits.require_at_most(len(names), limits.MAX_FEATURES, "features", "Choose fewer.")
        for name in names:
            if names.count(name) > 1:
                raise InputError(f"The feature {name!r} is listed twice. Give it one kind.")

    @property
    def kinds(self) -> dict[str, str]:
        """The kind of each column."""
        return {name: kind for kind in KINDS for name in getattr(self, kind)}

    @property
    def columns(self) -> list[str]:
        """Every column, whatever its kind."""
        return list(self.kinds)

    def __add__(self, other: "Features") -> "Features":
        return Features(*[(*getattr(self, kind), *getattr(other, kind)) for kind in KINDS])

    def __repr__(self) -> str:
        given = [f"{kind}={list(getattr(self, kind))}" for kind in KINDS if getattr(self, kind)]
        return f"Features({', '.join(given)})"
