"""Bulk deals: one price, paid for several homes and then recorded against each of them.

Sales that share a date and a price form a group. If it is a coincidence, the price is what one of
its homes is worth. If it is a deal, the price is nearer to what all of them are worth. Bayes' rule
weighs the two, and the register's other groups say how common deals are (empirical Bayes).
"""

import numpy as np
import pandas as pd
from scipy import special

from hpi_teach.data.screening.appraisal import Appraisal, span_starts
from hpi_teach.stats.least_squares import robust_scale

_LEAST_PRIOR = 0.001
_LEAST_SCATTER = 0.2  # equal flats share whatever the appraisal misses about their building
_RARE = 0.02  # a group less likely than this to form by chance needs some explanation
_TAILS = 5  # degrees of freedom of Student's t: prices have heavier tails than the normal
_UNEQUAL = 0.1  # a standard deviation of log value above which homes would not share a list price


class Groups:
    """The sales, in order of date and price, grouped by both.

    Attributes
    ----------
    codes : ndarray
        The group of each sale.
    sizes : ndarray
        The number of different homes in each group.
    """

    def __init__(self, days: np.ndarray, log_prices: np.ndarray, homes: np.ndarray) -> None:
        starts = np.append(True, (np.diff(days) > np.timedelta64(0)) | (np.diff(log_prices) != 0))
        self.codes, self.days, self.log_prices = (
            starts.cumsum() - 1,
            days[starts],
            log_prices[starts],
        )
        self.sizes = np.bincount(self.codes)
        named = np.flatnonzero((self.sizes[self.codes] > 1) & (homes >= 0))
        copies = pd.Index(self.codes[named] * (homes.max() + 1) + homes[named]).duplicated()
        self.sizes -= np.bincount(self.codes[named[copies]], minlength=len(self.sizes))
        spans = np.searchsorted(span_starts(self.days), self.days, "right")
        medians = pd.Series(self.log_prices).groupby(spans).transform("median").to_numpy()
        self._excess = self.log_prices - medians
        self._scatter = robust_scale(self._excess)

    def suspects(self) -> np.ndarray:
        """The sales that are plainly too dear for one home, and must not teach the appraisal."""
        too_dear = self._excess > np.maximum(np.log(self.sizes) / 2, 2.5 * self._scatter)
        return (too_dear & (self.sizes > 1))[self.codes]

    def in_deals(self, appraisal: Appraisal, table: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
        """Which sales are part of a deal. `rows` are their positions in the table."""
        surprise, several = np.zeros(len(self.sizes)), self.sizes > 1
        surprise[several] = _RARE / (_RARE + self._chance(several))
        is_dear = self._excess > np.log(self.sizes) / 2 - self._scatter
        tested = several & (is_dear | (surprise > 0.5))
        members = tested[self.codes]
        quality = pd.Series(appraisal.quality_of(table, rows[members])).groupby(self.codes[members])
        sizes, whole = self.sizes[tested], np.log(self.sizes[tested])
        premium = self.log_prices[tested] - appraisal.level_on(self.days[tested])
        premium -= quality.mean().to_numpy()

        scatter = max(robust_scale(appraisal.residuals), _LEAST_SCATTER)
        # Homes sell at a discount in bulk, and the file may hold only some of those in the deal.
        as_deal = _log_density(premium - 0.9 * whole, np.hypot(scatter, 0.25 * whole))
        evidence = as_deal - _log_density(premium, scatter)
        # Equal flats share a list price. Two may be a deal all the same, if deals are common here.
        possible = (sizes == 2) | (premium > whole / 2) | (quality.std().to_numpy() > _UNEQUAL)
        evidence[~possible] = -np.inf

        is_deal = np.zeros(len(self.sizes), bool)
        classes, peers = _size_class(sizes), np.bincount(_size_class(self.sizes))
        is_deal[tested] = _posterior(evidence, surprise[tested], classes, peers) > 0.5
        return is_deal[self.codes]

    def _chance(self, groups: np.ndarray) -> np.ndarray:
        """How likely these groups are to be so large, given how common their prices are (Poisson).

        With round prices and monthly dates, nearly every sale is in a group.
        """
        sizes = pd.Series(self.sizes)
        that_day = sizes.groupby(self.days).transform("sum").to_numpy()[groups]
        that_price = sizes.groupby(self.log_prices).transform("sum").to_numpy()[groups]
        share = (that_price - self.sizes[groups]) / np.maximum(sizes.sum() - that_day, 1)
        expected = that_day * share + 1e-12
        return special.pdtrc(self.sizes[groups] - 1, expected) / -np.expm1(-expected)

    def annexes(self, lacks_size: np.ndarray) -> np.ndarray:
        """Which rows are a cellar or a plot that was sold with a home, and carry the home's price.

        They have no floor area. Many such rows must have a twin that has one, and far
        more often than homes do.
        """
        homes = np.bincount(self.codes, ~lacks_size)[self.codes]
        twinned = lacks_size & (homes > 0)
        by_chance = np.sum(homes[~lacks_size] > 1) / max(np.sum(~lacks_size), 1)
        return twinned & (twinned.sum() > max(0.3, 2 * by_chance) * lacks_size.sum() >= 5)

    def share_a_deed(self, deeds: np.ndarray, homes: np.ndarray) -> np.ndarray:
        """Which sales have the date, the price and the sale id of another home's sale."""
        rows = np.flatnonzero((self.sizes[self.codes] > 1) & (deeds >= 0) & (homes >= 0))
        shared = np.zeros(len(deeds), bool)
        by_deed = pd.Series(homes[rows]).groupby([self.codes[rows], deeds[rows]])
        shared[rows] = by_deed.transform("nunique") > 1
        return shared


def _posterior(
    evidence: np.ndarray, surprise: np.ndarray, classes: np.ndarray, peers: np.ndarray
) -> np.ndarray:
    """Each group's chance of being a deal. Its prior is the mean chance of its peers (EM).

    That holds only as far as the group is a `surprise`, from 0 to 1.
    Large groups are seldom coincidences, so the least prior doubles with each class of size.
    """
    chances, least = np.ones(len(evidence)), np.minimum(_LEAST_PRIOR * 2.0**classes, 0.1)
    for _ in range(30):
        others = np.bincount(classes, chances)[classes] - chances
        prior = np.maximum(surprise * (others + 0.1) / (peers[classes] - 0.5), least)
        chances = special.expit(special.logit(prior) + evidence)
    return chances


def _size_class(sizes: np.ndarray) -> np.ndarray:
    """0 for one home, 1 for two, 2 for three or four, 3 for five to eight, and so on."""
    return np.ceil(np.log2(sizes)).astype(int)


def _log_density(values: np.ndarray, scale: np.ndarray | float) -> np.ndarray:
    return -np.log(scale) - (_TAILS + 1) / 2 * np.log1p((values / scale) ** 2 / _TAILS)
