"""What drives prices: each feature's effect in a regression, and its weight in the network."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.data.choosing.clocks import period_design
from hpi_teach.data.encoder import Encoded, Encoder
from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.stats.design import Design
from hpi_teach.stats.least_squares import EXACT
from hpi_teach.stats.ridge import Ridge
from hpi_teach.stats.shared_effects import OwnRegression, near_copies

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
    encoder = Encoder.learn(sales, features)
    homes, rows = encoder.encode(sales.table), []
    numbers = homes.numbers[:, : len(encoder.means)]  # a blank is no trait to hold fixed
    spreads = dict(zip(encoder.means, numbers.std(axis=0) + EXACT, strict=True))
    fits = _regressions(sales, encoder, Encoded(numbers / [*spreads.values()], homes.codes))
    for name, fit in fits:
        if (kind := features.kinds[name]) == "categorical":
            counts = np.bincount(homes.codes[name])
            changes = _of_levels(encoder.levels[name], counts, fit.coefficients)
        else:
            words, step = _step(sales.column(name), kind)
            changes = {words: np.array([step / spreads[name]])}
        found = {words: fit.estimate(contrast) for words, contrast in changes.items()}
        known = {words: logs for words, logs in found.items() if logs is not None} or _NO_EFFECT
        rows += [(name, kind, words, *(100 * np.expm1(logs))) for words, logs in known.items()]
    return pd.DataFrame(rows, columns=["feature", "kind", "change", "effect", "lower", "upper"])


def _regressions(
    sales: Sales, encoder: Encoder, homes: Encoded
) -> Iterator[tuple[str, OwnRegression]]:
    """One for each feature. A ridge regression on them all chooses the penalties."""
    design, periods = period_design(sales, encoder, homes), len(sales.periods)
    sizes = {name: len(it) for name, it in encoder.levels.items()} | dict.fromkeys(encoder.means, 1)
    owners = np.repeat(np.arange(len(sizes)), [*sizes.values()])
    groups = owners.clip(max=len(encoder.levels))  # all numbers share one penalty
    ridge = Ridge(
        Design(design.dummies[:, periods:], design.numbers),
        groups,
        sales.period_codes,
        np.ones(len(sales)),
    )
    penalties = np.pad(ridge.fit(sales.log_prices).penalties, (periods, 0))

    gram, target = design.gram(), sales.log_prices - sales.log_prices.mean()
    owns = np.arange(len(sizes))[:, None] == np.append([-1] * periods, owners)
    copies = near_copies(gram, gram[:periods].sum(axis=0), len(sales), owns)
    for name in encoder.features.kinds:
        place = [*sizes].index(name)
        yield name, OwnRegression(design, gram, target, penalties, owns[place], copies[place])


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
