"""Step 1, the warm start: a ridge regression of log price on the periods and the features.

Gradient descent would need thousands of steps to find what a regression gives at once. The
coefficients become the network's skip connection, and the hidden layers learn what is left.
"""

from dataclasses import dataclass

import numpy as np

from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.preparing.sample import Sample
from hpi_teach.stats.design import Design
from hpi_teach.stats.least_squares import robust_scale
from hpi_teach.stats.ridge import Ridge
from hpi_teach.stats.robust import weighted_means, winsorize


@dataclass(frozen=True)
class WarmStart:
    """What the regression found."""

    coefficients: np.ndarray  # a column for each member, solved without its fold
    intercepts: np.ndarray  # they make each member's qualities average zero
    residuals: np.ndarray  # (sales, members): log price less level and quality, divided by `scale`
    scale: float  # the standard deviation of a residual, wild prices aside
    quality_std: float  # the standard deviation of the quality, to standardise it by
    level_covariance: np.ndarray  # how far errors in the coefficients may move the levels


def warm_start(sample: Sample, design: Design, inputs: Inputs, members: int) -> WarmStart:
    """`Ridge` allows each period a level, but its `coefficients` are those of the features alone.

    It chooses a penalty for each group of columns, such as one category's dummies.
    """
    ridge = Ridge(design, inputs.groups, sample.periods, sample.weights, sample.folds(members))

    # A first fit shows the wild prices. `winsorize` pulls them in, and the second fit is steadier.
    quality = design.predict(ridge.fit(sample.log_prices).coefficients)
    tamed_logs = quality + winsorize(sample.log_prices - quality, sample.periods)
    second = ridge.fit(tamed_logs)

    coefficients = np.column_stack([second.without(fold) for fold in range(members)])
    qualities = design.predict(coefficients)  # a column for each member
    intercepts = -qualities.mean(axis=0)
    qualities += intercepts

    # A period's level is its mean evidence: log price less quality (lesson 13).
    level = weighted_means(tamed_logs - qualities.mean(axis=1), sample.weights, sample.periods)
    residuals = (sample.log_prices - level[sample.periods])[:, None] - qualities
    scale = robust_scale(residuals.mean(axis=1)) + 1e-6
    return WarmStart(
        coefficients,
        intercepts,
        residuals / scale,  # a network learns best from targets of about size 1 (lesson 5)
        scale,
        quality_std=float(qualities.var() + 1e-3) ** 0.5,
        level_covariance=second.level_covariance(len(inputs.model_periods)),
    )
