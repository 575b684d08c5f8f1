"""The evidence that a column follows the market, from how it and the price move over time.

Three logs are compared: the column, the price and the home's quality. All three move when the mix
of homes does. The market moves the price alone if the column is a feature, and the column too if
it is a follower. The Bayes factor says which of the two accounts better for what is seen.
"""

import numpy as np
from scipy import special

from hpi_teach.data.screening.appraisal import Sample, clip_wild

COLUMN, PRICE, QUALITY = range(3)
_SHAPES = 6  # of a path over time: a line, a parabola and so on
_USUAL_GROWTH = 0.05  # of the market, in a year
_USUAL_DRIFT = 0.12  # of the mix: the correlation between a home's value and its date
_OTHER_DRIFT = 0.3  # as a share of that, in any respect but value
_BURSTS = 0.03  # likewise with every shape alike, as when a new estate comes up for sale
# How far the market and the mix may move, as multiples of the usual, and the chance of each.
_MULTIPLES, _CHANCES = np.array([0.3, 1, 3, 10, 30]), np.array([0.3, 0.55, 0.13, 0.015, 0.005])
# How a follower keeps up: the share of the market's movement, the error in that, and the chance.
_FOLLOWING = [(1, 0.07, 0.85), (0.6, 0.15, 0.15)]  # the second is a capped or stale valuation


class Movements:
    """How the column, the price and the quality vary among sales of one time, and over time.

    Attributes
    ----------
    within : ndarray
        Their covariances within spans of time.
    means : ndarray
        Their means in each span.
    paths : ndarray
        Their coefficients on each shape of path. The shapes are uncorrelated, with a variance of 1.
    """

    def __init__(self, sample: Sample, logs: np.ndarray, quality: np.ndarray) -> None:
        rows = np.isfinite(logs)
        present, spans = np.unique(sample.spans[rows], return_inverse=True)
        self._starts, self._count = sample.starts[present], len(spans)
        self._years = np.ptp(sample.days[rows]) / np.timedelta64(365, "D")

        values = np.array([logs[rows], sample.log_prices[rows], quality[rows]])
        raw = np.array([sample.within(row, rows) for row in values])
        tamed = np.array([clip_wild(row) for row in raw])
        values += tamed - raw
        self.within = tamed @ tamed.T / max(len(spans) - len(present), 1) + 1e-8 * np.eye(3)
        self.means = np.array([np.bincount(spans, row) for row in values]) / np.bincount(spans)
        powers = np.vander(spans / len(present), min(len(present), _SHAPES + 1), increasing=True)
        self.paths = (values @ np.linalg.qr(powers)[0][:, 1:]).T / np.sqrt(len(spans))

    def log_bayes_factor(self) -> float:
        """The evidence that the market moves the column as well as the price."""
        as_follower = [np.log(chance) + self._log_likelihood(*how) for *how, chance in _FOLLOWING]
        return float(special.logsumexp(as_follower) - self._log_likelihood(0, 0))

    def _log_likelihood(self, share: float, error: float) -> float:
        """Each shape's coefficients are normal: sampling noise, plus the mix, plus the market."""
        along = [np.outer(row, row) / row[at] for at, row in enumerate(self.within)]
        other = along[COLUMN] + self.within
        drift, bursts = (
            _USUAL_DRIFT**2 * (along[PRICE] + _OTHER_DRIFT**2 * other),
            _BURSTS**2 * other,
        )
        moved = np.outer([share, 1, 0], [share, 1, 0]) + np.diag([error**2, 0, 0])
        market = (_USUAL_GROWTH * (self._years + 0.5)) ** 2 / 12 * moved
        squares = _MULTIPLES[:, None, None] ** 2
        total = 0.0
        for order, path in enumerate(self.paths, start=1):  # the finer a shape, the less of it
            both = squares[:, None] * (drift / order**3 + bursts) + squares * market / order**3
            covariances = self.within / self._count + both.reshape(-1, 3, 3)
            misfits = np.linalg.inv(covariances) @ path @ path + np.linalg.slogdet(covariances)[1]
            total += special.logsumexp(-misfits / 2 + np.log(np.outer(_CHANCES, _CHANCES).ravel()))
        return total

    def at_stake(self) -> float:
        """How far the column moves the log index, as a root mean square."""
        return float(np.std(self._index(COLUMN, QUALITY) - self._index(QUALITY)))

    def both_answers(self, with_it: "Movements") -> str:
        """The market's change with the column and without, at the time when they differ most.

        In `with_it`, the column has helped to appraise the quality.
        """
        first, second = np.expm1([with_it._index(COLUMN, QUALITY), self._index(QUALITY)])
        span = np.abs(first - second).argmax()
        return (
            f"by {self._starts[span].item():%Y-%m}, prices have changed by about "
            f"{first[span]:+.0%} with it as a feature and {second[span]:+.0%} without"
        )

    def _index(self, *held: int) -> np.ndarray:
        """The log hedonic index of each span, with these held fixed."""
        slopes = np.linalg.solve(self.within[np.ix_(held, held)], self.within[held, PRICE])
        path = self.means[PRICE] - slopes @ self.means[list(held)]
        return path - path[0]
