"""The prior odds that an amount follows the price, from how it looks among sales of one time.

A home that is 1% dearer has nearly 1% more of any money, and about 0.6% more floor area. A price
per area rises by the rest. Each kind of amount has a bell curve around its slope, and a weight for
how common it is in registers.
"""

import numpy as np

from hpi_teach.data.hints import names_a_rate, names_a_size
from hpi_teach.data.screening.appraisal import Sample, clip_wild

_SIZES = np.log([30, 65, 110, 1_400])  # usual median floor areas: in tsubo, m² and square feet
_SIGN = 20  # how much likelier a kind becomes for each sign of it
_MONEY_SCATTER = 0.45  # the most by which sums of money differ among sales at one price


class Looks:
    """What a sample's prices and its small counts, such as rooms, say of any amount."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        columns = [sample.columns[name] for name in sample.scores]
        counts = [
            it.numbers for it in columns if it.numbers is not None and 2 < len(it.levels) < 20
        ]
        self._counts = np.array([self._unit(it) for it in counts[:20]]).reshape(-1, len(sample))
        self._counts_with_price = self._counts @ self._unit(sample.log_prices)

    def log_odds(self, name: str, logs: np.ndarray) -> float:
        """Money or a price per area, against a size, a valuation of one date or anything else."""
        rows, quotient = np.isfinite(logs), self.sample.log_prices - logs
        own, price = clip_wild(self.sample.within(logs[rows], rows)), self.sample.excess[rows]
        slope = own @ price / (price @ price + 1e-12)
        scatter, spread = np.std(own - slope * price), own.std() / (price.std() + 1e-12)
        error = scatter / np.sqrt(price @ price + 1e-12)

        def near(usual: float, width: float) -> float:
            width = np.hypot(width, error)
            return np.exp(-0.5 * ((slope - usual) / width) ** 2) / width

        size = near(0.6, 0.25) * self._likeness_to_a_size(logs)
        # Dividing by a price per area gives back the area, as round as it was written.
        rate = near(0.4, 0.25) * self._likeness_to_a_size(quotient) * (0.3 < spread < 1.1)
        rate *= _SIGN**2 if _are_round(np.exp(quotient[rows])) else 1
        money = near(0.95, 0.08) + 0.2 * near(0.7, 0.2)  # the second has a fixed part too
        money *= scatter < _MONEY_SCATTER and spread > 0.3
        follower = 0.0003 + 0.1 * rate + 0.1 * money
        feature = 0.02 + 0.1 * near(0, 0.4) + size + 0.003 * money
        return float(
            np.log(follower / feature * _SIGN ** (2.0 * (names_a_rate(name) - names_a_size(name))))
        )

    def _likeness_to_a_size(self, logs: np.ndarray) -> float:
        """An area has a certain magnitude, and goes with the rooms more than the price does."""
        with_counts = self._counts @ self._unit(logs)
        has_rooms = (with_counts > np.maximum(0.4, self._counts_with_price + 0.03)).any()
        distance = np.abs(np.nanmedian(logs) - _SIZES).min()
        return (0.01 + np.exp(-0.5 * (distance / 0.4) ** 2)) * (_SIGN if has_rooms else 1)

    def _unit(self, values: np.ndarray) -> np.ndarray:
        """Deviations within spans, scaled so that the product of two is their correlation."""
        rows, unit = np.isfinite(values), np.zeros(len(values))
        unit[rows] = self.sample.within(values[rows], rows)
        return unit / (np.linalg.norm(unit) + 1e-12)


def _are_round(values: np.ndarray) -> bool:
    """Whether three in four lie close to a whole number, or to one with a single decimal."""
    misses = (np.abs(it - it.round()) for it in (values, 10 * values))
    return bool(np.median(values) > 10) and any(np.quantile(it, 0.75) < 0.15 for it in misses)
