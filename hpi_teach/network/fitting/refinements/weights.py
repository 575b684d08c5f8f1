"""What each sale counts for: less in a cluster, and less where prices are noisy.

Some homes, and some years, have noisier prices than others: heteroskedasticity (lesson 7).
"""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.preparing.sample import Sample
from hpi_teach.stats.clusters import Clusters
from hpi_teach.stats.design import Design
from hpi_teach.stats.ridge import Ridge
from hpi_teach.stats.robust import centred_within, group_medians, weighted_means, winsorize
from hpi_teach.stats.smoother import smooth_path

SALES_TO_TRUST_SLOPES = 1_000  # with so many, the slopes of the noise are shrunk by half


@dataclass(frozen=True)
class Noise:
    """The variance of a home's price, where about 1 is usual.

    Attributes
    ----------
    slopes, mean
        The standard deviation is linear in the features. `mean` centres that line.
    levels : ndarray
        The variance of each dummy's coefficient, which adds to that of its homes.
    by_period : ndarray
        It multiplies their `variances`. The last entry holds for any later period too.
    """

    slopes: np.ndarray
    mean: float
    levels: np.ndarray = field(default_factory=lambda: np.zeros(0))
    by_period: np.ndarray = field(default_factory=lambda: np.ones(1))

    def variances(self, homes: Design) -> np.ndarray:
        slopes = np.pad(self.slopes, (0, homes.width - len(self.slopes)))  # splines may have none
        own = (1 + homes.predict(slopes) - self.mean).clip(0.6, 3) ** 2
        return own + homes.dummies @ self.levels if len(self.levels) else own


def weigh(sample: Sample, inputs: Inputs) -> tuple[Sample, Noise]:
    """The sales with weights, from a plain regression's residuals: which are alike, which large."""
    design = inputs.plain.design(sample.homes)
    ridge = Ridge(design, inputs.plain.groups, sample.periods, sample.weights)
    quality = design.predict(ridge.fit(sample.log_prices).coefficients)
    evidence = winsorize(sample.log_prices - quality, sample.periods)
    residuals = centred_within(evidence, sample.weights, sample.periods)

    # A street with two sales is known less well than one with fifty.
    sales = design.dummies.sum(axis=0)
    levels = 1 / (sales + ridge.penalties[: len(sales)])
    sizes = np.abs(residuals) + 1e-9
    trust = len(sizes) / (len(sizes) + SALES_TO_TRUST_SLOPES)
    slopes = trust * ridge.fit(sizes).coefficients / sizes.mean()
    noise = Noise(slopes, float(design.predict(slopes).mean()), levels)

    sample = _clustered(replace(sample, precisions=1 / noise.variances(design)), inputs, residuals)
    lots = pd.Series(sample.lots).groupby(sample.clusters).transform("first")  # held out together
    return replace(sample, lots=lots.to_numpy()), noise


def reweigh(
    sample: Sample, evidence: np.ndarray, noise: Noise, inputs: Inputs
) -> tuple[Sample, Noise]:
    """Better weights, from held-out evidence: the clusters anew, and the noise of each period."""
    sample = _clustered(sample, inputs, evidence, sample.markets)
    noise = replace(noise, by_period=_by_period(sample, evidence, inputs.model_periods))
    return replace(sample, precisions=sample.precisions / noise.by_period[sample.periods]), noise


def variance_of_one_sale(sample: Sample, evidence: np.ndarray, size: int) -> tuple[float, int]:
    """That of a sale of weight 1, and its *degrees of freedom*: the clusters less the means taken.

    A cluster's residuals are added up before they are squared, since they do not cancel.
    """
    groups = sample.market_periods(size)
    residuals = centred_within(evidence, sample.weights, groups)
    totals = np.bincount(sample.clusters, sample.weights * residuals)
    freedom = len(totals) - int(np.count_nonzero(np.bincount(groups)))
    mean_square = totals @ totals / sample.weights.sum()
    return max(mean_square * len(totals) / max(freedom, 0.5), 1e-14), freedom


def _clustered(
    sample: Sample, inputs: Inputs, residuals: np.ndarray, markets: np.ndarray | int = 0
) -> Sample:
    traits = inputs.encoder.traits(sample.homes)
    clusters = Clusters.find(sample.periods, traits, residuals, sample.rushes, markets)
    return replace(sample, clusters=clusters.codes, shares=clusters.weights)


def _by_period(sample: Sample, evidence: np.ndarray, periods: pd.PeriodIndex) -> np.ndarray:
    """The mean size of each period's residuals, smoothed as a price path is, and squared."""
    residuals = evidence - group_medians(evidence, sample.periods)
    sizes = np.abs(residuals) * np.sqrt(sample.precisions) + 1e-9
    means = weighted_means(sizes, sample.shares, sample.periods, len(periods))
    sales = np.bincount(sample.periods, sample.shares, len(periods))
    if sales.max() < 2:
        return np.ones(len(periods))
    # The median takes up one of a period's sales, and so makes its residuals too small.
    spare = np.where(sales >= 2, sales - 1, np.nan)
    logs = smooth_path(np.log(means * np.sqrt(sales / spare)), np.diag(1 / spare), periods).mean
    return np.exp(logs - logs[sample.periods].mean()) ** 2
