"""Step 1, the warm start: a ridge regression of log price on the periods and the features.

Gradient descent would need thousands of steps to find what a regression gives at once. The
coefficients become the network's skip connection, and the hidden layers learn what is left.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from hpi_teach.network.fitting.ranges import Noise
from hpi_teach.network.fitting.sample import Sample
from hpi_teach.network.fitting.within import Within, gram_with_periods
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.stats.clusters import Clusters
from hpi_teach.stats.design import Design
from hpi_teach.stats.ridge import fit_ridge
from hpi_teach.stats.robust import winsorize

USUAL_COEFFICIENT = 0.03  # in log price; the first guess at each group's size
SALES_TO_TRUST_SLOPES = 1_000  # with so many, the slopes of the noise are shrunk by half


@dataclass(frozen=True)
class WarmStart:
    """What the regressions found.

    Attributes
    ----------
    sample : Sample
        The sales, now with their clusters and precisions.
    coefficients : ndarray
        A column for each member, from the sales outside its fold.
    level, level_errors : ndarray
        Each period's log price. Errors in the coefficients reach it through the period's
        composition, with this covariance where that of a sale is 1.
    """

    sample: Sample
    coefficients: np.ndarray
    level: np.ndarray
    level_errors: np.ndarray
    noise: Noise


def warm_start(sample: Sample, design: Design, inputs: Inputs, members: int) -> WarmStart:
    periods, groups = sample.periods, inputs.groups

    # A first fit shows the clusters, and the wild prices, which `winsorize` pulls in.
    plain = Within(design, periods, sample.weights)
    first = fit_ridge(plain.moments(sample.log_prices), groups, USUAL_COEFFICIENT, rounds=3)
    quality = design.predict(first.coefficients)
    prices = quality + winsorize(sample.log_prices - quality, periods)
    residuals = plain.centred(prices - quality)
    clusters = Clusters.find(periods, sample.columns, residuals)

    # Regress each residual's size on the features, to find the noisy kinds of home.
    sizes = np.abs(residuals) + 1e-9
    slopes = fit_ridge(plain.moments(sizes), groups, USUAL_COEFFICIENT, rounds=3).coefficients
    slopes *= len(sizes) / (len(sizes) + SALES_TO_TRUST_SLOPES) / sizes.mean()
    noise = Noise(slopes, float(design.predict(slopes).mean()))
    precisions = 1 / noise.variances(design)
    sample = replace(
        sample, clusters=clusters.codes, shares=clusters.weights, precisions=precisions
    )

    # Weighted least squares chooses the penalties. Each member then leaves out its fold.
    weights, folds = sample.weights, sample.folds(members)
    grams = [
        gram_with_periods(design, periods, weights * (folds == n)) for n in range(max(members, 5))
    ]
    total = reduce(np.add, grams)  # X'WX is a sum over sales, so a fold can be subtracted from it
    whole = Within(design, periods, weights, total)
    ridge = fit_ridge(whole.moments(prices), groups, USUAL_COEFFICIENT, 3, first.prior_variances)
    rests = (
        Within(design, periods, weights * (folds != n), total - grams[n]) for n in range(members)
    )
    coefficients = np.column_stack([ridge.refit(rest.moments(prices)) for rest in rests])

    level = whole.means(prices - design.predict(coefficients.mean(axis=1)))
    composition = whole.column_means - np.average(whole.column_means, 0, whole.totals)
    empty = len(inputs.model_periods) - len(composition)  # the newest periods may have no sales
    level_errors = np.pad(ridge.covariance(composition) / ridge.variance, (0, empty))
    # A street with two sales is known less well than one with fifty.
    of_categories = design.dummies.T @ weights + ridge.penalties[: design.dummies.shape[1]]
    return WarmStart(
        sample, coefficients, level, level_errors, replace(noise, levels=1 / of_categories)
    )
