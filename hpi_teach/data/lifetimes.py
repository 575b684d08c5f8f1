"""When homes like each one were on the market: not before their estate was built, for instance.

A kind of home is one level of a label, or all homes built in some year or later. Its absence at
the start of the sales, or at their end, counts if chance cannot explain it. A kind
that the register does not really cover ends as it starts, so it links no period to the next.
"""

from dataclasses import dataclass, field

import numpy as np

from hpi_teach.data.encoder import Encoded, Encoder
from hpi_teach.data.levels import BLANK
from hpi_teach.data.sales import Sales, uncovered_kinds
from hpi_teach.data.screening.land import year_built

CHANCE = 1e-6  # thousands of kinds are tested, and none should pass for new by chance


@dataclass(frozen=True)
class Lifetimes:
    """By default, every home exists in all `size` periods.

    Attributes
    ----------
    levels : list of ndarray
        For each categorical feature, the first and the last period of each level.
    years : list of (column, values, first periods)
        One for the year of construction, if that is among the encoder's numbers.
    """

    size: int
    levels: list[np.ndarray] = field(default_factory=list)
    years: list[tuple[int, np.ndarray, np.ndarray]] = field(default_factory=list)

    @classmethod
    def learn(
        cls, sales: Sales, encoder: Encoder, encoded: Encoded, weights: np.ndarray | None = None
    ) -> "Lifetimes":
        """When each kind of home first and last sold. `weights` say what each sale counts for."""
        size, calendar = len(sales.periods), sales.periods.year

        def by_period(codes: np.ndarray) -> np.ndarray:
            cells = codes * size + sales.period_codes
            return np.bincount(cells, weights, (codes.max() + 1) * size).reshape(-1, size)

        market, levels, years = by_period(0 * sales.period_codes)[0], [], []
        for name, codes in encoded.codes.items():
            # A blank is no kind of home, and does not show that any other kind is absent.
            table, is_named = by_period(codes), np.array(encoder.levels[name]) != BLANK
            named = table[is_named].sum(axis=0)
            first = is_named * _late_start(table, named)
            last = size - 1 - is_named * _late_start(table[:, ::-1], named[::-1])
            last[np.isin(encoder.levels[name], uncovered_kinds(sales).get(name, []))] = 0
            levels.append(np.column_stack([first, last]))
        means = [*encoder.means.values()]
        numbers = {n: encoded.numbers[:, n] + mean for n, mean in enumerate(means)}
        if (column := year_built(numbers, calendar[-1])) is not None:
            values, codes = np.unique(numbers[column].round(), return_inverse=True)
            or_later = (table := by_period(codes))[::-1].cumsum(axis=0)[::-1]
            first = _late_start(or_later, market, certain=values > calendar[0])
            # A few sales before that year were of the plot. If most are, homes sell off plan.
            is_early = calendar.to_numpy() < values[:, None]
            were_plots = np.sum(table * is_early, axis=1) < table.sum(axis=1) / 2
            first = np.maximum(first, were_plots * is_early.sum(axis=1))
            years.append((column, values - means[column] - 0.5, np.maximum.accumulate(first)))
        return cls(size, levels, years)

    def of(self, homes: Encoded) -> np.ndarray:
        """A row for each home: its first period and its last."""
        first, last = np.zeros(len(homes.numbers), int), np.full(len(homes.numbers), self.size - 1)
        for spans, codes in zip(self.levels, homes.codes.values(), strict=False):
            first, last = np.maximum(first, spans[codes, 0]), np.minimum(last, spans[codes, 1])
        for column, values, starts in self.years:
            steps = np.searchsorted(values, homes.numbers[:, column]) - 1
            is_known = homes.numbers[:, column] != 0  # the encoder gives a blank the mean
            first = np.maximum(first, is_known * starts[steps.clip(0)])
        return np.column_stack([first, np.maximum(first, last)])


def is_covered(sales: Sales, encoder: Encoder, homes: Encoded) -> np.ndarray:
    """Whether each home is of a kind that the register covers, and that an index should follow."""
    covered, kinds = np.ones(len(homes.numbers), bool), uncovered_kinds(sales)
    for name in kinds.keys() & homes.codes.keys():
        covered &= ~np.isin(encoder.levels[name], kinds[name])[homes.codes[name]]
    return covered


def selling_rates(counts: np.ndarray, exists: np.ndarray, sales: np.ndarray) -> np.ndarray:
    """How fast each kind of home sells, from its `counts` and the periods in which it `exists`.

    A new estate has had little time to gather sales. So each count is divided by the `sales` of its
    own periods, in rounds, until both agree. If all kinds always existed, these are the counts.

    >>> rates = selling_rates(np.array([20, 30]), np.array([[1, 1], [0, 1]]), np.array([10, 40]))
    >>> round(float(rates[1] / rates[0]), 1)
    3.0
    """
    rates = counts
    for _ in range(20):
        rates = counts / (exists @ (sales / (rates @ exists).clip(1e-9))).clip(1e-9)
    return rates


def _late_start(
    table: np.ndarray, market: np.ndarray, certain: np.ndarray | bool = False
) -> np.ndarray:
    """For each row of sales by period: its first period if its kind is new then, and else 0.

    The time before its first sale is set against a time of as many sales from then on, and no
    longer. So a kind that only grows commoner over the years is not taken for new.
    """
    so_far, first = np.cumsum(market), (table > 0).argmax(axis=1)
    before = np.append(0, so_far)[first]
    end = np.searchsorted(so_far, 2 * before).clip(first, len(so_far) - 1)
    sold_since = table.cumsum(axis=1)[np.arange(len(table)), end]
    return first * (certain | ((1 - before / so_far[end].clip(1e-9)) ** sold_since < CHANCE))
