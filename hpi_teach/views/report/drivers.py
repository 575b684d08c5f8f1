"""What drives prices: each feature's effect in a regression, and its weight in the network."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, special

from hpi_teach.data.choosing.clocks import period_design
from hpi_teach.data.encoder import Encoded, Encoder
from hpi_teach.data.parsing.cells import NEARLY_ALL
from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.stats.design import Design
from hpi_teach.stats.least_squares import EXACT
from hpi_teach.stats.ridge import Ridge

EXPLAINED_HOMES, BACKGROUND = 200, 20  # the time goes with their product
MOST_BARS = 15
MOST_LEVELS = 6  # of one feature: its cheapest and its dearest
FEWEST_SALES = 30  # of a level that is shown
_NO_EFFECT = {"cannot be measured in these sales": np.full(3, np.nan)}


def effects(indices: list[PriceIndex], sales: Sales) -> pd.DataFrame:
    """The change in price, in percent, that goes with a change in each feature."""
    features = next((it.features for it in indices if it.features and it.features.columns), None)
    if features is None:
        return pd.DataFrame()
    model = _Model(sales, Encoder.learn(sales, features))
    rows = [
        (name, kind, change, *(100 * np.expm1(logs)))
        for name, kind in features.kinds.items()
        for change, logs in (model.changes(name, kind) or _NO_EFFECT).items()
    ]
    return pd.DataFrame(rows, columns=["feature", "kind", "change", "effect", "lower", "upper"])


class _Model:
    """A ridge regression for each feature, in which it has no penalty and no near copy.

    So it takes all that it shares with other features. Least squares on them all would split that
    part by a few odd sales, into large effects that cancel.
    """

    def __init__(self, sales: Sales, encoder: Encoder) -> None:
        self.sales, self.encoder, homes = sales, encoder, encoder.encode(sales.table)
        numbers = homes.numbers[:, : len(encoder.means)]  # a blank is no trait to hold fixed
        spreads, periods = numbers.std(axis=0) + EXACT, len(sales.periods)
        self.spreads = dict(zip(encoder.means, spreads, strict=True))
        self.design = period_design(sales, encoder, Encoded(numbers / spreads, homes.codes))
        self.gram, self.names = self.design.gram(), [*encoder.levels, *encoder.means]
        sizes = [*map(len, encoder.levels.values()), *[1] * len(spreads)]
        owners = np.repeat(np.arange(len(sizes)), sizes)
        terms = Design(self.design.dummies[:, periods:], self.design.numbers)
        groups = owners.clip(max=len(encoder.levels))  # all numbers share one penalty
        ridge = Ridge(terms, groups, sales.period_codes, np.ones(len(sales))).fit(sales.log_prices)
        self.penalties = np.pad(ridge.penalties, (periods, 0))
        self.columns = np.pad(np.eye(len(sizes), dtype=bool)[:, owners], [(0, 0), (periods, 0)])

        # The share of each feature's variance that each other explains, as a street does a town's.
        totals = self.gram[:periods].sum(axis=0)
        cross = self.gram - np.outer(totals, totals / len(sales))
        explained = self.columns / (np.diag(self.gram) + EXACT) @ cross**2 @ self.columns.T
        told = explained / (self.columns @ np.diag(cross) + EXACT)
        self.overlaps = np.maximum(told, told.T) >= NEARLY_ALL

    def changes(self, name: str, kind: str) -> dict[str, np.ndarray]:
        """Changes that a reader can picture: in log price, with the wider of two intervals."""
        own = self.columns[place := self.names.index(name)]
        copies = self.overlaps[place] @ self.columns & ~own
        prices = self.sales.log_prices - self.sales.log_prices.mean()
        slight = EXACT * len(prices)  # a penalty that only makes the equations solvable
        penalties = np.where(copies, 1 / EXACT**2, self.penalties * ~own + slight)
        factor = linalg.cho_factor(self.gram + np.diag(penalties))
        coefficients = linalg.cho_solve(factor, self.design.moments(prices))
        residuals = prices - self.design.predict(coefficients)
        freedom = max(len(prices) - np.count_nonzero(self.sales.counts) - own.sum(), 1)
        if kind == "categorical":
            counts = np.diag(self.gram)[own]
            contrasts = _of_levels(self.encoder.levels[name], counts, coefficients[own])
        else:
            words, step = _step(self.sales.column(name), kind)
            contrasts = {words: np.array([step / self.spreads[name]])}
        found = {}
        for words, contrast in contrasts.items():
            solved = linalg.cho_solve(factor, np.bincount(np.flatnonzero(own), contrast, len(own)))
            if 2 * slight * solved @ solved < contrast @ solved[own]:  # or the sales do not tell it
                usual = contrast @ solved[own] * (prices @ residuals) / freedom
                whites = np.sum((self.design.predict(solved) * residuals) ** 2)
                margin = special.stdtrit(freedom, 0.95) * np.sqrt(max(usual, whites))
                found[words] = contrast @ coefficients[own] + np.array([0, -margin, margin])
        return found


def _of_levels(levels: list[str], counts: np.ndarray, logs: np.ndarray) -> dict[str, np.ndarray]:
    """The cheapest and the dearest against the commonest: the first by name may have sold once."""
    base, shown = counts.argmax(), logs.argsort()
    shown = shown[shown != base]
    shown = shown[counts[shown] >= min(FEWEST_SALES, counts[shown].max(initial=0))]
    return {
        f"{levels[it]} instead of {levels[base]}": np.bincount([it, base], [1, -1], len(levels))
        for it in np.delete(shown, slice(MOST_LEVELS // 2, -MOST_LEVELS // 2))
    }


def _step(column: pd.Series, kind: str) -> tuple[str, float]:
    """A round step to suit the column: 10 years of age, 0.01 degrees, 1 for a dummy."""
    if kind == "log":
        return "10% more", np.log(1.1)
    values = pd.to_numeric(column, errors="coerce").astype(float)
    spread = values[np.isfinite(values)].std()
    step = 10 ** np.floor(np.log10(spread)) if spread > 0 and kind != "ordinal" else 1
    step = max(step, 1) if (values.dropna() % 1 == 0).all() else step
    return f"{step:,g} more", step


def importance(network: Any, sales: Sales) -> pd.Series:
    """The mean size of each column's SHAP value over a sample of the homes, largest first."""
    homes = sales.table.sample(min(len(sales), EXPLAINED_HOMES), random_state=0)
    explanation = network.explain(homes, homes[:BACKGROUND])
    sizes = pd.Series(100 * np.abs(explanation.values).mean(axis=0), explanation.feature_names)
    return sizes.nlargest(MOST_BARS)
