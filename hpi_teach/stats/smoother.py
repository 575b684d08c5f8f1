"""Tell a market's path from the noise in its measurements (lesson 13).

This is Gaussian process regression (Rasmussen and Williams 2006): given the variance of each part
of the `PathPrior`, the best path has a closed form (their equations 2.23 and 2.24). The variances
maximise the marginal likelihood (5.8 and 5.9), so they adapt to each market. Nobody knows whether
or when a burst happened, so the result is an average over the candidates, by their probability.
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg, optimize, special
from threadpoolctl import threadpool_limits

from hpi_teach.stats.path_prior import VARIANCE_SPREAD, PathPrior

MOST_BURSTS = 5
DEVIATION = 0.3  # how large a part of a market's own path is expected to be, beside the whole's
POOLING_BUDGET = 1e8  # the sum of periods cubed, over the markets that choose the variances


@dataclass(frozen=True)
class Path:
    """The posterior mean of the log price in each period, and its covariance."""

    mean: np.ndarray
    covariance: np.ndarray


@threadpool_limits.wrap(1, "blas")  # on matrices this small, more threads only wait
def smooth_path(
    measured: np.ndarray, noise: np.ndarray, periods: pd.PeriodIndex, scale: float = 1.0
) -> Path:
    """Smooth log prices whose errors have the covariance `noise`. NaN marks an empty period."""
    series = _Series(measured, noise, PathPrior.over(periods, scale))
    return _average_over_bursts(series, _best_variances([series], series.prior.usual), refit=True)


def smooth_deviations(
    measured: np.ndarray, noise: np.ndarray, periods: pd.PeriodIndex
) -> Iterator[Path]:
    """Smooth each row of `measured`, a local market's distance from the whole.

    `noise` holds the variance of each value. One market alone says little about how far markets
    stray, so they share the variances of the parts, which the best measured of them choose.
    """
    prior = PathPrior.over(periods, DEVIATION)

    def series(market: int) -> _Series:
        return _Series(measured[market], np.diag(noise[market]), prior)

    best_first = np.argsort(-np.nansum(1 / noise, axis=1), kind="stable")[:100]
    cost = np.cumsum(np.isfinite(measured[best_first]).sum(axis=1) ** 3.0)
    pool = [series(market) for market in best_first[: max(3, np.sum(cost < POOLING_BUDGET))]]
    variances = _best_variances(pool, prior.usual)
    # One market's burst would pass for roughness in all of them, so choose again beside it.
    bursts = [member.next_burst(variances) for member in pool]
    pool = [it.given(b) if b.log_odds > 0 else it for it, b in zip(pool, bursts, strict=True)]
    variances = _best_variances(pool, variances)
    for market in range(len(measured)):
        yield _average_over_bursts(series(market), variances, refit=False)


def _average_over_bursts(series: "_Series", variances: np.ndarray, refit: bool) -> Path:
    """Bayesian model averaging: no burst, then one more at a time while that is plausible."""

    def score() -> float:
        return series.log_likelihood(variances) + _log_prior(variances, series.prior)

    scores = [score()]
    paths = [series.posterior(variances, refit)]
    for _ in range(min(MOST_BURSTS, len(series.seen) - 1)):
        burst = series.next_burst(variances)
        if refit:
            variances = _best_variances([series.given(burst)], variances)
            burst = series.next_burst(variances)
        # The burst's steps move the path by what the other parts do not explain of them.
        without = series.posterior(variances, refit)
        shifts = series.unexplained(variances)
        shifts = shifts[:, ::-1].cumsum(axis=1)[:, ::-1]
        spread = shifts @ burst.steps.covariance @ shifts.T
        paths.append(Path(without.mean + shifts @ burst.steps.mean, without.covariance + spread))
        scores.append(score() + burst.log_odds)
        if scores[-1] < scores[-2] + 1:
            break
        series = series.given(burst)
    chances = special.softmax(scores)
    mean = chances @ [path.mean for path in paths]
    spreads = [path.covariance + np.outer(path.mean - mean, path.mean - mean) for path in paths]
    return Path(mean, np.tensordot(chances, spreads, 1))


def _log_prior(log_variances: np.ndarray, prior: PathPrior) -> float:
    return -0.5 * np.sum((log_variances - prior.usual) ** 2) / VARIANCE_SPREAD**2


def _best_variances(pool: Sequence["_Series"], start: np.ndarray) -> np.ndarray:
    """The log variances of the parts under which all these series are most probable."""
    prior = pool[0].prior

    def loss(variances: np.ndarray) -> tuple[float, np.ndarray]:
        score = _log_prior(variances, prior)
        slope = (prior.usual - variances) / VARIANCE_SPREAD**2
        for series in pool:
            score += series.log_likelihood(variances)
            slope += series.gradient(variances)
        return -score, -slope

    bounds = [(-20, 3)] * len(start)
    return optimize.minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-6}).x


@dataclass(frozen=True)
class _Burst:
    """One more burst, anywhere: its posterior log odds, and the step into each period.

    The likeliest place for it adds `covariance` to the path's prior, and has `prior_log_odds`.
    """

    log_odds: float
    steps: Path
    covariance: np.ndarray
    prior_log_odds: float


class _Series:
    """One series of measurements. Its methods take the log variances of the parts."""

    def __init__(self, measured: np.ndarray, noise: np.ndarray, prior: PathPrior) -> None:
        self.prior = prior
        self.seen = np.flatnonzero(np.isfinite(measured))
        self.level = measured[self.seen].mean()
        self.values = measured[self.seen] - self.level
        self.noise = noise[np.ix_(self.seen, self.seen)] + 1e-12 * np.eye(len(self.seen))
        self.kernels = prior.kernels.take(self.seen, 1).take(self.seen, 2)
        self.bursts: np.ndarray | float = 0.0  # the covariance of those that are taken as given
        self.log_odds = 0.0
        self._last: tuple[object, np.ndarray, float] = (None, self.noise, 0.0)

    def given(self, burst: _Burst) -> "_Series":
        series = copy.copy(self)
        series.bursts = self.bursts + burst.covariance
        series._last = (None, self.noise, 0.0)
        series.log_odds = self.log_odds + burst.prior_log_odds
        return series

    def _covariance(self, variances: np.ndarray) -> np.ndarray:
        """The prior covariance of the path. The 1 leaves its overall level free."""
        return 1 + np.tensordot(np.exp(variances), self.prior.kernels, 1) + self.bursts

    def _precision(self, variances: np.ndarray) -> tuple[np.ndarray, float]:
        """The inverse of the measurements' covariance, and half its log determinant."""
        if self._last[0] != (key := tuple(variances)):
            total = self._covariance(variances)[self.seen][:, self.seen] + self.noise
            root = linalg.cholesky(total, lower=True, check_finite=False)
            inverse_root = linalg.lapack.dtrtri(root, lower=True)[0]
            self._last = key, inverse_root.T @ inverse_root, np.log(np.diag(root)).sum()
        return self._last[1:]

    def log_likelihood(self, variances: np.ndarray) -> float:
        """The log probability of the measurements and the given bursts, less a constant."""
        precision, half_log_determinant = self._precision(variances)
        return -0.5 * self.values @ precision @ self.values - half_log_determinant + self.log_odds

    def gradient(self, variances: np.ndarray) -> np.ndarray:
        precision = self._precision(variances)[0]
        weights = precision @ self.values
        slopes = np.tensordot(self.kernels, np.outer(weights, weights) - precision, 2)
        return 0.5 * np.exp(variances) * slopes

    def next_burst(self, variances: np.ndarray) -> _Burst:
        """A Bayesian regression of the measurements on the steps of each possible burst."""
        size = self.prior.kernels.shape[1]
        stairs = (np.arange(size)[:, None] >= np.arange(size + 1)).astype(float)
        weighted = self._precision(variances)[0] @ stairs[self.seen]
        gram = stairs[self.seen].T @ weighted
        cross = self.values @ weighted
        fits = []
        for kind in self.prior.bursts:
            grams = gram[kind.steps[:, :, None], kind.steps[:, None]]
            growth = np.eye(len(kind.covariance)) + kind.covariance @ grams
            covariances = np.linalg.solve(growth, kind.covariance)
            means = np.einsum("bij,bj->bi", covariances, cross[kind.steps])
            fit = np.sum(means * cross[kind.steps], axis=1) - np.linalg.slogdet(growth)[1]
            fits.append((kind, fit / 2 + kind.log_odds, means, covariances))

        total = special.logsumexp(np.concatenate([log_odds for _, log_odds, *_ in fits]))
        mean = np.zeros(size + 1)
        square = np.zeros((size + 1, size + 1))
        for kind, log_odds, means, covariances in fits:
            chances = np.exp(log_odds - total)[:, None]
            np.add.at(mean, kind.steps, chances * means)
            squares = chances[:, None] * (covariances + means[:, :, None] * means[:, None])
            np.add.at(square, (kind.steps[:, :, None], kind.steps[:, None]), squares)
        kind, log_odds, *_ = max(fits, key=lambda fit: fit[1].max())
        shapes = stairs[:, kind.steps[log_odds.argmax()]]
        steps = Path(mean[:size], (square - np.outer(mean, mean))[:size, :size])
        # Its neighbours in time and size would serve almost as well, so it takes their odds too.
        odds = kind.log_odds[log_odds.argmax()] + total - log_odds.max()
        return _Burst(total, steps, shapes @ kind.covariance @ shapes.T, odds)

    def unexplained(self, variances: np.ndarray) -> np.ndarray:
        """The matrix that gives what is left of a path when its smoothed self is taken away."""
        covariance = self._covariance(variances)
        left = np.eye(len(covariance))
        left[:, self.seen] -= covariance[:, self.seen] @ self._precision(variances)[0]
        return left

    def posterior(self, variances: np.ndarray, estimated: bool) -> Path:
        """The best path. If the variances were `estimated`, their error is in the covariance."""
        prior = self._covariance(variances)
        precision = self._precision(variances)[0]
        weights = precision @ self.values
        unexplained = self.unexplained(variances)
        covariance = unexplained @ prior
        if estimated:  # the delta method, with the Fisher information of the log variances
            scales = np.exp(variances)[:, None]
            shifts = unexplained @ (scales * (self.prior.kernels[:, :, self.seen] @ weights)).T
            shares = precision @ self.kernels * scales[:, None]
            information = np.einsum("aij,bji->ab", shares, shares) / 2
            information += np.eye(len(scales)) / VARIANCE_SPREAD**2
            covariance += shifts @ np.linalg.solve(information, shifts.T)
        return Path(self.level + prior[:, self.seen] @ weights, covariance)
