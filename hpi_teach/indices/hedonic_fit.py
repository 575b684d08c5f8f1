"""`HedonicFit`: the time-dummy regression, with what each sale counts for and how noisy it is."""

from collections.abc import Callable

import numpy as np

from hpi_teach.data.encoder import Encoder
from hpi_teach.data.features import Features
from hpi_teach.data.lifetimes import Lifetimes, is_covered
from hpi_teach.data.sales import Sales
from hpi_teach.indices.cohorts import with_cohorts
from hpi_teach.indices.time_dummies import TimeDummies, time_dummies
from hpi_teach.stats.clusters import Clusters
from hpi_teach.stats.least_squares import Regression, robust_scale
from hpi_teach.stats.robust_errors import row_variances
from hpi_teach.stats.rushes import Rushes, find_rushes

TUKEY_LIMIT = 4.685  # robust standard deviations; keeps 95% of OLS's precision on normal noise
REWEIGHINGS = 5  # the weights have all but settled by then


class HedonicFit:
    """The regression behind the hedonic index. Other methods borrow its weights and variances.

    It is least squares, but for screened sales it allows for cohorts and clusters. `textbook`
    fits the plain model instead, in some other way.

    Attributes
    ----------
    of_cohorts : ndarray
        What each of the model's columns for cohorts adds to the index in each period.
    design_effects : ndarray
        How many times each sale's cluster inflates its variance.
    """

    def __init__(
        self,
        sales: Sales,
        features: Features,
        textbook: Callable[[TimeDummies], Regression] | None = None,
    ) -> None:
        self.sales, self.encoder = sales, Encoder.learn(sales, features)
        self.encoded = self.encoder.encode(sales.table)
        model = time_dummies(sales, self.encoder, self.encoded)
        self.of_cohorts = np.empty((len(sales.periods), 0))
        self.design_effects = np.ones(len(sales))
        self.notes: list[str] = []
        if careful := sales.screen and textbook is None:
            traits = self.encoder.traits(self.encoded)
            rushes = find_rushes(sales.period_codes, traits)
            lives = Lifetimes.learn(sales, self.encoder, self.encoded).of(self.encoded)
            model, self.of_cohorts = with_cohorts(
                model, sales.period_codes, lives, rushes.votes, sales.log_prices
            )
        self.model = model
        self.fit = textbook(model) if textbook else model.fit(sales.log_prices)
        if careful and self.fit.degrees_of_freedom > 0 and robust_scale(self.fit.noise) > 1e-9:
            self._allow_for_clusters(traits, rushes)
        self.weights = np.broadcast_to(self.fit.solver.root_weights**2, len(sales))
        self.degrees_of_freedom = self.fit.degrees_of_freedom * np.mean(1 / self.design_effects)

    def followed(self) -> np.ndarray:
        """Which sales are of a kind that the register covers. In a market with none, all count."""
        covered = is_covered(self.sales, self.encoder, self.encoded)
        return covered | ~covered.any()

    def noise(self) -> np.ndarray:
        """The standard deviation that each scaled row adds, signed as its residual is."""
        variances = row_variances(self.fit, self.sales.period_codes) * self.design_effects
        return np.copysign(np.sqrt(variances), self.fit.noise)

    def _allow_for_clusters(self, traits: list[np.ndarray], rushes: Rushes) -> None:
        """Any cluster widens the interval. A rush, which would rule its period, also counts less.

        One that is worth under two sales may be a block sold cheaply to its tenants, some of whom
        buy a month later, so all homes of its kind get Tukey's biweight. Other sales keep their
        weight, because the index is a mean over homes and not over districts.
        """
        codes, kinds = rushes
        clusters = Clusters.find(self.sales.period_codes, traits, self.fit.residuals, codes)
        self.design_effects = 1 / clusters.weights
        if not (in_rush := codes >= 0).any():
            return
        weights = votes = np.where(in_rush, clusters.weights, 1)
        codes = codes[in_rush]
        suspect = np.array(kinds)[np.bincount(codes, votes[in_rush]) < 2].any(axis=0)
        for _ in range(REWEIGHINGS if suspect.any() else 1):
            self.fit = self.model.fit(self.sales.log_prices, weights)
            misses = self.fit.residuals / np.sqrt(weights)
            misses /= TUKEY_LIMIT * robust_scale(misses) + 1e-9
            weights = votes * (1 - (suspect * misses) ** 2).clip(0.01) ** 2
        count = f"{in_rush.sum():,} sales in batches of alike homes"
        self.notes.append(f"{count} count as {votes[in_rush].sum():,.0f}.")
        # A rush's own design effect: the variance of its sum, over the sum of its variances.
        sums, squares = (np.bincount(codes, self.fit.noise[in_rush] ** n)[codes] for n in (1, 2))
        self.design_effects[in_rush] = np.maximum(sums**2 / (squares + 1e-18), 1 / votes[in_rush])
