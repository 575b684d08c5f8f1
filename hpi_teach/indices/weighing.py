"""The time-dummy regression for real registers: what each sale counts for, and how sure it is."""

from dataclasses import dataclass

import numpy as np

from hpi_teach.data.encoder import Encoded
from hpi_teach.data.sales import Sales
from hpi_teach.indices.time_dummies import TimeDummies
from hpi_teach.stats.clusters import Clusters, cross
from hpi_teach.stats.least_squares import Regression, regress, robust_scale
from hpi_teach.stats.robust_errors import row_variances

# A rush is a cluster of this many sales, and this many times as many as its kind of home has in an
# average period. A busy spring, or a district that is young, stays under that.
RUSH_SIZE, RUSH_RATIO = 5, 3
TUKEY_LIMIT = 4.685  # robust standard deviations; keeps 95% of OLS's precision on normal noise
REWEIGHINGS = 5  # the weights have all but settled by then


@dataclass(frozen=True)
class Weighed:
    """A fit, and how many times each sale's cluster inflates its variance."""

    fit: Regression
    design_effects: np.ndarray | float = 1.0
    votes: np.ndarray | float = 1.0

    @classmethod
    def by_clusters(cls, sales: Sales, encoded: Encoded, model: TimeDummies) -> "Weighed":
        """Least squares, unless screened sales hold batches: many alike homes sold at once.

        A batch gets about one vote. It may be a block sold off cheaply to its tenants, some of
        whom buy a month later, so all homes of its kind also get Tukey's biweight. Other sales
        keep their weight, because the index is a mean over homes and not over districts.
        """
        fit = regress(model.design, sales.log_prices, model.columns, gram=model.gram)
        if not (sales.screen and fit.degrees_of_freedom > 0 and robust_scale(fit.noise) > 1e-9):
            return cls(fit)
        features = [*encoded.numbers.T, *encoded.codes.values()]
        clusters = Clusters.find(sales.period_codes, features, fit.residuals)
        # Identical homes make a batch even if their residuals are too few to prove a cluster.
        codes = clusters.codes if clusters.correlation else cross([sales.period_codes, *features])
        sizes, effects = np.bincount(codes)[codes], 1 / clusters.weights
        if sizes.max() < RUSH_SIZE:
            return cls(fit, effects)
        member = np.zeros(len(codes), int)
        member[codes] = np.arange(len(codes))
        kinds = cross([0 * codes, *(it for it in features if (it == it[member[codes]]).all())])
        usual = np.bincount(kinds)[kinds] / np.count_nonzero(sales.counts)
        in_rush = (sizes >= RUSH_SIZE) & (sizes > RUSH_RATIO * usual)
        # With the root of its period's sales, one shared error outweighs all the others' errors.
        in_batch = in_rush & (sizes**2 >= sales.counts.to_numpy()[sales.period_codes])

        weights = votes = np.where(in_batch, 1 / sizes, 1)
        suspect = np.bincount(kinds, in_batch)[kinds] > 0
        for _ in range(REWEIGHINGS if in_batch.any() else 0):
            fit = regress(model.design, sales.log_prices, model.columns, weights)
            misses = fit.residuals / np.sqrt(weights)
            misses /= TUKEY_LIMIT * robust_scale(misses) + 1e-9
            weights = votes * (1 - (suspect * misses) ** 2).clip(0.01) ** 2
        # The variance of a rush's sum, over the sum of its variances.
        sums, squares = (np.bincount(codes, fit.noise**power)[codes] for power in (1, 2))
        return cls(
            fit, np.where(in_rush, np.maximum(sums**2 / (squares + 1e-18), 1), effects), votes
        )

    @property
    def weights(self) -> np.ndarray:
        return np.broadcast_to(self.fit.solver.root_weights**2, self.fit.noise.shape)

    @property
    def degrees_of_freedom(self) -> float:
        return self.fit.degrees_of_freedom * float(np.mean(1 / self.design_effects))

    def noise(self, sales: Sales) -> np.ndarray:
        """The standard deviation that each scaled row adds, signed as its residual is."""
        variances = row_variances(self.fit, sales.period_codes) * self.design_effects
        return np.copysign(np.sqrt(variances), self.fit.noise)

    @property
    def notes(self) -> list[str]:
        batched = np.extract(self.votes < 1, self.votes)
        note = f"{len(batched):,} sales in batches of alike homes count as {batched.sum():,.0f}."
        return [note] if len(batched) else []
