"""`Backtest`: the scores of a back-test, and what they mean in plain words."""

from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from hpi_teach.data.errors import option
from hpi_teach.judging import coverage
from hpi_teach.judging.coverage import HOMES, LOCAL, MARKET
from hpi_teach.stats.bootstrap import differences

HEDONIC = "smoothed hedonic"
LARGEST_ERROR = 0.25  # in log price: beyond it, the home was probably rebuilt or let go to ruin
LEAST_HOMES = 30  # for a bootstrap interval that can be trusted
WORTH_HAVING = 0.01  # the least share of the error that matters

_SUBJECTS = {
    MARKET: "The market's 90% intervals",
    LOCAL: "Local markets' 90% intervals",
    HOMES: "Single homes' 90% intervals",
    coverage.VALUES: "The 90% ranges of homes' values",
}
_TESTS = {coverage.SPLIT: "between halves of the sales", coverage.HELD_OUT: "on held-out sales"}


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """What `backtest` found. Print it for a few plain lines.

    Attributes
    ----------
    gains : DataFrame
        For each kind of index, its ``error`` in percent on held-out gains, and its ``difference``
        from the better of the two common indices, with a paired 90% interval. Most of the error
        is the noise of two prices, so small differences count.
    intervals : DataFrame
        For each subject and test: the ``coverage`` in percent with its own interval, the
        ``stretch`` in width that would make it 90, and a ``finding``.
    pairs, by_id : int, bool
        The number of held-out pairs, and whether each is of one home or of two that are alike.
    """

    gains: pd.DataFrame
    intervals: pd.DataFrame
    pairs: int
    by_id: bool

    @property
    def verdict(self) -> str:
        """Whether the method's finest indices are worth having, in one sentence."""
        if self.gains.empty:
            return (
                "Too few homes sold twice, or are alike in every feature, to show whether homes' "
                "own indices are worth having."
            )
        pairs = f"{self.pairs:,} held-out {'resales' if self.by_id else 'pairs of alike homes'}"
        finest, error = self.gains.index[0], self.gains["error"]
        misses = f"the gains of {pairs} by {error[finest]:.2f}%"
        if finest == MARKET:
            words = f"This method gives all homes one index, which misses {misses}"
            if HEDONIC not in error:
                return f"{words}."
            findings = {-1: "clearly less than", 0: "much like", 1: "clearly more than"}
            finding = findings[self._sign(MARKET) - self._sign(HEDONIC)]
            return f"{words}, {finding} a smoothed hedonic index's {error[HEDONIC]:.2f}%."
        finding = {-1: "are worth having", 0: "add nothing clear", 1: "do harm"}[self._sign(finest)]
        whose = "Homes' own" if finest == HOMES else "Local"
        return (
            f"{whose} indices {finding} here: they miss {misses}, "
            f"and one index for all homes by {error.filter([MARKET, HEDONIC]).min():.2f}%."
        )

    @property
    def lines(self) -> list[str]:
        """The verdict, and a sentence on each kind of interval."""
        lines = [self.verdict]
        for subject, tests in self.intervals.groupby("subject", sort=False):
            found = [
                f"{share:.0f}% {_TESTS[test]}" for (_, test), share in tests["coverage"].items()
            ]
            failed = tests[tests["finding"] == coverage.NARROW]
            finding = "hold" if (tests["finding"] == "hold").all() else "may be too narrow"
            if (tests["finding"] == coverage.DISAGREE).any():
                finding = "exclude what a plain hedonic index shows, though either may be at fault"
            if len(failed):
                finding = f"are too narrow, and need {failed['stretch'].min():.1f} times the width"
            lines.append(f"{_SUBJECTS[subject]} {finding}: they cover {' and '.join(found)}.")
        if self.intervals.empty:
            lines.append("There are no intervals to test, or too few.")
        if not self.by_id:
            lines.append(f"To test real resales, name the homes' {option('property_id', 'id')}.")
        return lines

    def _sign(self, row: str) -> int:
        """That of the difference in error, or 0 if it is unclear or too small to matter."""
        error, difference, lower, upper = self.gains.loc[row]
        matters = lower * upper > 0 and abs(difference) > WORTH_HAVING * error
        return int(np.sign(difference)) if matters else 0

    def __repr__(self) -> str:
        return "\n".join(self.lines)

    def _repr_html_(self) -> str:
        verdict, *others = map(escape, self.lines)
        return "<br>".join([f"<b>{verdict}</b>", *others])


def capped(errors: pd.Series) -> pd.Series:
    """Errors around their median, which is what all resold homes gain by upkeep, and capped."""
    return (errors - errors.median()).clip(-LARGEST_ERROR, LARGEST_ERROR)


def score_gains(errors: pd.DataFrame, homes: np.ndarray) -> pd.DataFrame:
    """The root mean square of each column of capped errors. The bootstrap draws whole homes."""
    columns = ["error", "difference", "lower", "upper"]
    if len(set(homes)) < LEAST_HOMES:
        return pd.DataFrame(columns=columns, dtype=float)
    sums = (errors.apply(capped) ** 2).assign(pairs=1).groupby(homes).sum().to_numpy()

    def scores(sums: np.ndarray) -> np.ndarray:
        return 100 * np.sqrt(sums[:, :-1].sum(axis=0) / sums[:, -1].sum())

    table = differences(scores, sums, among=errors.columns.isin([MARKET, HEDONIC]))
    return pd.DataFrame(table, errors.columns, columns)
