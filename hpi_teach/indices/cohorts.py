"""Homes that came onto the market late, or left it early, may follow a path of their own.

A time-dummy regression gives a new estate one premium for all time. If that premium grows, the
estate's arrival passes for a fall in prices. So each cohort gets a broken line of its own, and the
index adds each step of that line, weighted by the cohort's share of the homes selling then. A step
stays in the index for good, and so does its noise. So the line bends only where the sales show it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from hpi_teach.data.lifetimes import selling_rates
from hpi_teach.indices.time_dummies import TimeDummies
from hpi_teach.stats.design import Design
from hpi_teach.stats.least_squares import EXACT

PIECES = 8  # of a broken line that spans all periods


def with_cohorts(
    model: TimeDummies,
    period: np.ndarray,
    lives: np.ndarray,
    votes: np.ndarray,
    log_prices: np.ndarray,
) -> tuple[TimeDummies, np.ndarray]:
    """The model with any cohorts' columns, and what each adds to the index in each period.

    `lives` has the first and the last period of homes like each one sold, and `votes` what each
    counts for in its cohort's share.
    """
    size = period.max() + 1
    rows = np.flatnonzero((lives != [0, size - 1]).any(axis=1))
    if not len(rows):
        return model, np.empty((size, 0))
    length = max(size / PIECES, 1)
    spans, kind = np.unique(lives[rows], axis=0, return_inverse=True)
    cohorts, of_kind = np.unique(spans // length, axis=0, return_inverse=True)
    # A ramp is flat up to its bend, and rises from there on. The first is the cohort's intercept.
    ramps = np.maximum(np.arange(size)[:, None] / length - np.arange(-1, PIECES), 0)
    ramps[:, 0] = 1
    cohort = of_kind[kind]
    member = sparse.csr_array((np.ones(len(rows)), (rows, cohort)), (len(period), len(cohorts)))
    own = sparse.hstack([member * ramp[period, None] for ramp in ramps.T], "csr")
    own.eliminate_zeros()

    shares = _shares(period, votes, rows, spans, kind) @ np.eye(len(cohorts))[of_kind]
    steps = (np.diff(ramps, axis=0)[:, :, None] * shares[:, None]).reshape(size - 1, -1)
    effects = np.pad(steps.cumsum(axis=0), [(1, 0), (0, 0)])

    dummies, split = model.design.dummies, model.design.dummies.shape[1]
    design = Design(sparse.hstack([dummies, own], "csr"), model.design.numbers)
    features = model.features + own.shape[1] * (model.features >= split)
    model = replace(model, design=design, gram=design.gram(), features=features)
    # A bend costs what the BIC charges. It is free for a cohort that the index must not follow.
    costs = np.log(len(period)) * np.tile(shares.any(axis=0), PIECES + 1)
    kept = _worth_adding(model, new := split + np.arange(own.shape[1]), costs, log_prices)
    return replace(model, cohorts=new[kept]), effects[:, kept]


def _worth_adding(
    model: TimeDummies, new: np.ndarray, costs: np.ndarray, target: np.ndarray
) -> list[int]:
    """Forward selection among the `new` columns, while one has an F statistic above its cost."""
    fit, kept = model.fit(target), list[int]()
    # The gram matrix of what the model leaves of each new column and, last, of the target.
    cross, moments = model.gram[np.ix_(model.columns, new)], model.design.moments(fit.residuals)
    gram = model.gram[np.ix_(new, new)] - cross.T @ fit.solver.inverse @ cross
    left = np.block([[gram, moments[new, None]], [moments[new], fit.residuals @ fit.residuals]])
    while left[-1, -1] > EXACT:
        squares = np.diag(left)[:-1]
        gains = left[-1, :-1] ** 2 / np.where(squares > EXACT * len(target), squares, np.inf)
        freedom = fit.degrees_of_freedom - len(kept) - 1
        profits = gains * freedom - costs * np.abs(left[-1, -1] - gains)
        if not profits[best := profits.argmax()] > 0:
            break
        kept.append(best)
        left = left - np.outer(left[best], left[best]) / left[best, best]
    return kept


def _shares(
    period: np.ndarray, votes: np.ndarray, rows: np.ndarray, spans: np.ndarray, kind: np.ndarray
) -> np.ndarray:
    """For each step to the next period: each kind's share of the homes that sell on both sides.

    Sales outside `rows` are of one more kind, which lasts throughout. A kind's rate is that of its
    whole life, or the rush of its launch would count most.
    """
    sales = np.bincount(period, votes)
    first, last = pd.Series(period[rows]).groupby(kind).agg(["min", "max"]).to_numpy().T
    periods = np.arange(len(sales))
    sells = (first[:, None] <= periods) & (periods <= last[:, None])
    counts = np.append(np.bincount(kind, votes[rows]), np.delete(votes, rows).sum())
    *rates, lasting = selling_rates(counts, np.vstack([sells, periods >= 0]), sales)
    links = sells[:, :-1] & sells[:, 1:] & (spans[:, :1] <= periods[:-1]) & (np.diff(spans) > 0)
    weights = links.T * rates
    return weights / (weights.sum(axis=1, keepdims=True) + lasting).clip(1e-9)
