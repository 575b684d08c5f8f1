"""`ratio_study`: is a valuation fair? (lesson 16)

The measures and their ranges are those of the IAAO's Standard on Ratio Studies.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hpi_teach.data import limits
from hpi_teach.data.errors import InputError, require_whole
from hpi_teach.data.levels import find_levels, level_codes
from hpi_teach.stats.bootstrap import bootstrap, interval

# The range that each measure should lie in. That of the COD is for ordinary homes.
STANDARDS = {"median_ratio": (0.9, 1.1), "cod": (5, 15), "prd": (0.98, 1.03), "prb": (-0.05, 0.05)}


@dataclass(frozen=True, eq=False, repr=False)
class RatioStudy:
    """The measures of value ÷ price, with 90% bootstrap intervals.

    ``median_ratio`` is the level of the values. ``cod``, the coefficient of dispersion, is the
    mean distance from that median, in percent of it. ``prd``, the price-related differential, is
    above 1 if dear homes have lower ratios. ``prb``, the price-related bias, is the relative
    change in the ratio when a home's worth doubles.

    Attributes
    ----------
    sales : DataFrame
        The ``value``, ``price``, ``ratio`` and any ``group`` of each sale that was used.
    left_out : int
        The number of sales without a value or a price.
    """

    sales: pd.DataFrame
    left_out: int
    seed: int

    @cached_property
    def overall(self) -> pd.DataFrame:
        """A row for each measure. The finding is "unclear" if its interval crosses a limit."""
        table = self._measure(self.sales)
        low, high = np.transpose([*STANDARDS.values()])
        lower, upper = table["lower"], table["upper"]
        table["standard"] = [f"{a:g} to {b:g}" for a, b in STANDARDS.values()]
        cases = [upper < low, lower > high, (lower >= low) & (upper <= high)]
        return table.assign(finding=np.select(cases, ["below", "above", "within"], "unclear"))

    @cached_property
    def by_price(self) -> pd.DataFrame:
        """A row for each decile of price. A lucky price raises its decile and lowers its ratio."""
        return self._by_decile("price")

    @cached_property
    def by_value(self) -> pd.DataFrame:
        """A row for each decile of value. Here an error in a value raises both together."""
        return self._by_decile("value")

    @cached_property
    def by_group(self) -> pd.DataFrame:
        """A row for each group of `by`."""
        if "group" not in self.sales:
            raise InputError("This study has no groups. Give ratio_study by=, a label for each.")
        return self._by(self.sales["group"])

    def _by_decile(self, column: str) -> pd.DataFrame:
        share_below = (self.sales[column].rank() - 0.5) / len(self.sales)  # ties stay together
        return self._by((10 * share_below + 1).astype(int).rename(f"decile of {column}"))

    def _by(self, groups: pd.Series) -> pd.DataFrame:
        rows = {}
        for group, sales in self.sales.groupby(groups, observed=True):
            rows[group] = {"sales": len(sales), **sales[["price", "value"]].median()}
            for name, (estimate, lower, upper) in self._measure(sales).iterrows():
                rows[group] |= {name: estimate, f"{name}_lower": lower, f"{name}_upper": upper}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis(groups.name)

    def _measure(self, sales: pd.DataFrame) -> pd.DataFrame:
        rows = sales[["value", "price"]].sort_values(["price", "value"]).to_numpy()
        estimate, draws = bootstrap(_measures, rows, seed=self.seed)
        columns = np.column_stack([estimate, *interval(draws)])
        return pd.DataFrame(columns, list(STANDARDS), ["estimate", "lower", "upper"])

    def _title(self) -> str:
        blank = f", without {self.left_out:,} that lack a value or a price" if self.left_out else ""
        return f"Value ÷ price in {len(self.sales):,} sales{blank}, with 90% intervals"

    def __repr__(self) -> str:
        return f"{self._title()}\n{self.overall.round(3)}"

    def _repr_html_(self) -> str:
        return f"<b>{self._title()}</b>{self.overall.round(3).to_html()}"


def ratio_study(
    values: ArrayLike, prices: ArrayLike, by: ArrayLike | None = None, seed: int = 0
) -> RatioStudy:
    """Compare what homes were valued at with what they sold for, as assessors do.

    Parameters
    ----------
    values, prices : Series or array
        One of each for each sale, in money. Series are matched by their row labels. Use sales
        that the valuation has not seen. No ratio is trimmed, however far out.
    by : Series or array, optional
        A label for each sale, such as its district.
    seed : int
        The same seed gives the same intervals.

    Returns
    -------
    RatioStudy
        With the tables ``overall``, ``by_price``, ``by_value`` and ``by_group``.

    Examples
    --------
    >>> study = ratio_study([90, 200, 330], [100, 200, 300])
    >>> study.overall["estimate"].round(2).to_dict()
    {'median_ratio': 1.0, 'cod': 6.67, 'prd': 0.97, 'prb': 0.11}
    """
    require_whole(seed, "seed", at_least=0)
    table = _line_up({"values": values, "prices": prices} | ({} if by is None else {"by": by}))
    sales = pd.DataFrame({name: _amounts(table[f"{name}s"]) for name in ("value", "price")})
    sales["ratio"] = sales["value"] / sales["price"]
    if by is not None:
        levels = find_levels(table["by"])
        limits.require_at_most(len(levels), limits.MAX_MARKETS, "groups", "Choose a coarser by.")
        sales["group"] = pd.Categorical.from_codes(level_codes(table["by"], levels), levels)
    used = sales.dropna()
    if len(used) < 2:
        raise InputError("A ratio study needs at least two sales with both a value and a price.")
    return RatioStudy(used, len(sales) - len(used), seed)


def _measures(rows: np.ndarray) -> np.ndarray:
    values, prices = rows.T
    ratios = values / prices
    median = np.median(ratios)
    deviations = ratios / median - 1
    # Worth is half value and half price, so that an error in neither tilts the slope much.
    worth = np.log2((values / median + prices) / 2)
    worth -= worth.mean()
    cod = 100 * np.abs(deviations).mean()
    prd = ratios.mean() / (values.sum() / prices.sum())
    return np.array([median, cod, prd, worth @ deviations / (worth @ worth)])


def _line_up(given: dict[str, ArrayLike]) -> pd.DataFrame:
    """One table: Series by their row labels, and the others by position."""
    shapes = {name: np.shape(column) for name, column in given.items()}
    if len(set(shapes.values())) > 1 or len(shapes["values"]) != 1:
        raise InputError(
            "Expected columns of one length, such as table['price'], not names or whole tables. "
            f"The shapes are {shapes}."
        )
    rows = [column.index for column in given.values() if isinstance(column, pd.Series)]
    for other in rows[1:]:
        if not (other.equals(rows[0]) or (rows[0].is_unique and rows[0].isin(other).all())):
            raise InputError(
                "The columns have different row labels. Take them from the same rows, or match "
                "them by position with .to_numpy()."
            )
    return pd.DataFrame(given, index=rows[0] if rows else None)


def _amounts(column: pd.Series) -> pd.Series:
    amounts = pd.to_numeric(column, errors="coerce").astype(float)
    bad = column.notna() & ~(np.isfinite(amounts) & (amounts > 0))
    if bad.any():
        raise InputError(
            f"The {column.name} must be positive numbers, and {bad.sum():,} are not: "
            f"row {column[bad].index[0]} has {column[bad].iloc[0]}."
        )
    return amounts
