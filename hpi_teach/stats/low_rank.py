"""Reduced-rank regression: slopes that change over time, as a sum of a few movements.

The model is y = sum over k of (x · slopes[k]) × movement[k](time). Given the movements it is a
ridge regression, and given the slopes it is a small one on cosines of time, so the two alternate
(the EM algorithm). A movement is added only if the marginal likelihood clearly favours it.

Any mix of the movements fits equally well. As in factor analysis, we rotate them to a simple
structure, in which each depends on few groups of columns. The other groups then shrink to nothing.
"""

from dataclasses import dataclass

import numpy as np

from hpi_teach.stats.ridge import Moments, Ridge, fit_ridge

COSINES = 8
USUAL_SLOPE = 0.002
LEAST_EVIDENCE = 13.0  # the gain in log marginal likelihood that one more movement must bring
ROUNDS = 3
DECAY = 3  # the prior variance of the k-th cosine is in proportion to k ** -DECAY
TAILS = 4.0  # degrees of freedom


@dataclass(frozen=True)
class _Fit:
    """`shapes` has the weight of each cosine in each movement, and `ridge` the slopes, in turn."""

    shapes: np.ndarray
    ridge: Ridge

    @property
    def rank(self) -> int:
        return self.shapes.shape[1]


def cosines(time: np.ndarray, count: int) -> np.ndarray:
    """The slowest cosines, a column for each, where `time` runs from 0 to 1."""
    return np.cos(np.pi * time[:, None] * np.arange(1, count + 1))


def fit_low_rank(
    spans: list[Moments], curves: np.ndarray, groups: np.ndarray, most: int
) -> tuple[np.ndarray, Ridge | None]:
    """`spans` holds the moments of each span of time, and `curves` a row of cosines for each.

    Returns the weights of the cosines, with a column for each movement, and the fit of the slopes,
    one movement after another. With no movement there is no fit.
    """
    problem, best = _Problem(spans, curves, groups), None
    shapes = np.empty((curves.shape[1], 0))
    while shapes.shape[1] < min(most, curves.shape[1]):
        fit = problem.slopes_given(np.column_stack([shapes, problem.next_shape(best)]), None)
        fit = problem.slopes_given(problem.rotated(problem.shapes_given(fit)), None, 3)
        for _ in range(ROUNDS):
            fit = problem.slopes_given(problem.shapes_given(fit), fit)
        if fit.ridge.log_evidence < (best.ridge.log_evidence if best else 0) + LEAST_EVIDENCE:
            break
        best, shapes = fit, fit.shapes
    if best is None:
        return shapes, None
    # Often one district or one kind of home moves alone, so the slopes get heavy tails.
    return shapes, problem.slopes_given(shapes, best, 8, TAILS).ridge


class _Problem:
    def __init__(self, spans: list[Moments], curves: np.ndarray, groups: np.ndarray) -> None:
        self.curves, self.groups = curves, groups
        self.grams = np.array([span.gram for span in spans])
        self.crosses = np.array([span.cross for span in spans])
        self.total, self.count = sum(s.total for s in spans), sum(s.count for s in spans)

    def slopes_given(
        self,
        shapes: np.ndarray,
        earlier: _Fit | None,
        rounds: int = 2,
        tails: float | None = None,
    ) -> _Fit:
        shapes = shapes / (np.sqrt(np.mean((self.curves @ shapes) ** 2, axis=0)) + 1e-12)
        groups = np.add.outer(np.arange(shapes.shape[1]) * len(self.groups), self.groups).ravel()
        start = earlier.ridge.prior_variances if earlier else None
        ridge = fit_ridge(self._moments(shapes), groups, USUAL_SLOPE, rounds, start, tails)
        return _Fit(shapes, ridge)

    def shapes_given(self, fit: _Fit) -> np.ndarray:
        slopes, rank, size = fit.ridge.coefficients, fit.rank, len(self.groups)
        second = np.outer(slopes, slopes) + fit.ridge.variance * fit.ridge.root @ fit.ridge.root.T
        # In each span: the expected products of the exposures, and of each with the target.
        products = np.tensordot(
            self.grams, second.reshape(rank, size, rank, size), ([1, 2], [1, 3])
        )
        with_target = self.crosses @ slopes.reshape(rank, size).T
        gram = sum(np.kron(np.outer(c, c), p) for c, p in zip(self.curves, products, strict=True))
        priors = np.arange(1.0, self.curves.shape[1] + 1) ** -DECAY
        priors *= 2 / priors.sum()  # a movement has a mean square of 1, and a cosine of a half
        gram += np.diag(np.repeat(fit.ridge.variance / priors, rank))
        solution = np.linalg.solve(gram, (self.curves.T @ with_target).ravel())
        return solution.reshape(-1, rank)

    def rotated(self, shapes: np.ndarray) -> np.ndarray:
        """Mix the shapes so that each is the one along which a single group's slopes vary most."""
        rank = shapes.shape[1]
        # Uncorrelated movements of one size, under one prior, favour no direction.
        scales = np.linalg.qr(self.curves @ shapes)[1] / np.sqrt(len(self.curves))
        shapes = shapes @ np.linalg.pinv(scales)
        ridge = fit_ridge(self._moments(shapes), np.tile(self.groups, rank), USUAL_SLOPE, 4)
        slopes, gram = ridge.coefficients.reshape(rank, -1), self.grams.sum(axis=0)
        by_group = [slopes * (self.groups == group) for group in np.unique(self.groups)]
        spreads = np.array([own @ gram @ own.T for own in by_group])
        axes = np.empty((rank, 0))
        for _ in range(rank):
            rest = np.eye(rank) - axes @ np.linalg.pinv(axes)  # takes out the axes found so far
            sizes, directions = np.linalg.eigh(rest @ spreads @ rest)
            group = sizes[:, -1].argmax()
            axis = spreads[group] @ directions[group, :, -1]
            axes = np.column_stack([axes, axis / (np.linalg.norm(axis) or 1)])
        return shapes @ axes

    def next_shape(self, fit: _Fit | None) -> np.ndarray:
        """A start: the shape along which one group's slopes change most, beyond mere noise."""
        left = self.crosses.copy()
        if fit:
            slopes = self.curves @ fit.shapes @ fit.ridge.coefficients.reshape(fit.rank, -1)
            left -= np.einsum("sij,sj->si", self.grams, slopes)
        by_curve, gram, candidates = left.T @ self.curves, self.grams.sum(axis=0) / 2, []
        variance = max(self.total / max(self.count, 1), 1e-14)
        for inside in (self.groups == group for group in np.unique(self.groups)):
            own = gram[np.ix_(inside, inside)]
            own = own + (0.1 * np.diag(own).mean() + 1e-9) * np.eye(len(own))
            explained = by_curve[inside].T @ np.linalg.solve(own, by_curve[inside]) / variance
            sizes, shapes = np.linalg.eigh(explained)
            candidates.append((np.sqrt(max(sizes[-1], 0)) - np.sqrt(len(own)), shapes[:, -1]))
        return max(candidates, key=lambda candidate: candidate[0])[1]

    def _moments(self, shapes: np.ndarray) -> Moments:
        """Of the regression on every column times every movement."""
        movements = (self.curves @ shapes).T
        gram = [[np.tensordot(a * b, self.grams, 1) for b in movements] for a in movements]
        return Moments(np.block(gram), (movements @ self.crosses).ravel(), self.total, self.count)
