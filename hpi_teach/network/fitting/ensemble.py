"""Judge each sale by the member that never saw it, and trust the members as far as they pass."""

from dataclasses import dataclass

import numpy as np

from hpi_teach.network.preparing.regressors import Regressors, WithinPeriods
from hpi_teach.stats.robust import student_step

LEAST_T = 4.5  # exposures must predict unseen sales by this many standard errors to count at all
UNDERSTATEMENT = 1.7  # of the quality's slope; chosen on held-out sales in Ames


@dataclass(frozen=True)
class Votes:
    """Each sale's quality and exposures, or what the hidden layers add: a column for each.

    `held_out` comes from the member that left the sale out, and `mean` from all of them.
    """

    held_out: np.ndarray
    mean: np.ndarray

    @classmethod
    def count(cls, outputs: np.ndarray, folds: np.ndarray) -> "Votes":
        """`outputs` has the shape (sales, members, 1 + movements)."""
        mean = outputs.mean(axis=1)
        offsets = outputs.mean(axis=0) - mean.mean(axis=0)  # a member's constant tells nothing
        judges = folds % outputs.shape[1]
        return cls(outputs[np.arange(len(folds)), judges] - offsets[judges], mean)

    def added_to(self, linear: np.ndarray, shares: np.ndarray, regressors: Regressors) -> "Votes":
        """The whole quality and exposures, centred on all sales and on each market in turn."""
        by_market = regressors.market_means(self.mean[:, 1:])[regressors.markets]
        centres = np.insert(by_market, 0, self.mean[:, 0].mean(), axis=1)
        return Votes(*(linear + shares * (vote - centres) for vote in (self.held_out, self.mean)))


def deal_folds(count: int, members: int) -> np.ndarray:
    """A fold for each sale. A lone member leaves out a fifth."""
    return np.arange(count) % (members if members > 1 else 5)


def trust(
    votes: Votes,
    movement: np.ndarray,
    missed: np.ndarray,
    unseen: np.ndarray,
    within: WithinPeriods,
) -> np.ndarray:
    """How much of each output to keep, from 0 to 1: the slope of what the linear start `missed`.

    In a thin market that is little, and where all homes share one path it is none of the exposures.
    """
    weights = within.weights * unseen
    missed = student_step(within.centred(missed), within.weights)
    noise = np.sqrt(weights @ missed**2 / unseen.sum())
    factors = np.column_stack([np.ones(len(missed)), movement[within.regressors.periods]])
    shares: list[float] = []
    for held_out, mean, factor in zip(votes.held_out.T, votes.mean.T, factors.T, strict=True):
        held_out, mean = (within.centred(vote) * factor for vote in (held_out, mean))
        covariance = weights @ (held_out * missed)
        is_clear = not shares or covariance > LEAST_T * noise * np.sqrt(weights @ held_out**2)
        # Averaging takes out the members' own errors, so the mean's variance is what counts.
        shares.append(np.clip(is_clear * covariance / (weights @ mean**2 + 1e-18), 0, 1))
        missed = missed - shares[-1] * held_out  # an exposure must add to what came before it
    return np.array(shares)


def for_the_ensemble(shares: np.ndarray) -> np.ndarray:
    """The shares to keep when all members together value a new home.

    The linear start has seen every sale, and has taken up part of what the members predict for it.
    So in a small market `trust` understates their worth.
    """
    return np.array([min(UNDERSTATEMENT * shares[0], 1), *shares[1:]])
