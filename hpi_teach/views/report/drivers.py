"""What drives prices: each feature's effect in a regression, and its weight in the network."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.data.levels import label, level_codes
from hpi_teach.data.sales import Sales
from hpi_teach.indices.hedonic import hedonic_index
from hpi_teach.indices.price_index import PriceIndex

EXPLAINED_HOMES, BACKGROUND = 200, 20  # the time goes with their product
MOST_BARS = 15
MOST_LEVELS = 6  # of one feature: its cheapest and its dearest
FEWEST_SALES = 30  # of a level that is shown
_NO_EFFECT = {"cannot be told apart from the other features": np.full(3, np.nan)}


def effects(indices: list[PriceIndex], sales: Sales) -> pd.DataFrame:
    """The change in price, in percent, that goes with a change in each feature.

    It comes from a regression, against the commonest level: the first by name may have sold once.
    """
    features = next((it.features for it in indices if it.features and it.features.columns), None)
    if features is None:
        return pd.DataFrame()
    columns = map(sales.column, features.categorical)
    ranks = {it.name: level_codes(it, [*_counts(it).index]) for it in columns}
    homes = pd.DataFrame({**sales.table[[sales.date, sales.price, *features.columns]], **ranks})
    ranked = Sales(homes, sales.date, sales.price, freq=sales.freq, screen=False)
    hedonic = hedonic_index(ranked, features)
    # Streets mostly tell the town. A term for the odd town would distort those of its streets.
    distinct = [name for name in features.categorical if _keeps_most_levels(hedonic, ranked, name)]
    if len(distinct) < len(features.categorical):
        hedonic = hedonic_index(ranked, replace(features, categorical=distinct))
    table = hedonic.coefficients[["coefficient", "lower", "upper"]].iloc[1:]  # no intercept
    rows = [
        (name, kind, change, *(100 * np.expm1(logs)))
        for name, kind in features.kinds.items()
        for change, logs in _changes(table, sales.column(name), kind).items()
    ]
    return pd.DataFrame(rows, columns=["feature", "kind", "change", "effect", "lower", "upper"])


def _counts(column: pd.Series) -> pd.Series:
    """The sales of each level, the commonest first."""
    counts = column.value_counts(dropna=False).loc[lambda it: it > 0]
    return counts.groupby([label(it) for it in counts.index]).sum().sort_values(ascending=False)


def _keeps_most_levels(hedonic: PriceIndex, sales: Sales, name: str) -> bool:
    kept = hedonic.coefficients.index.str.startswith(f"{name} = ").sum()
    return kept == 0 or 2 * (kept + 1) > sales.column(name).nunique()


def _changes(table: pd.DataFrame, column: pd.Series, kind: str) -> dict[str, Any]:
    """A few changes that a reader can picture, each with its effect on the log price."""
    name = column.name
    if kind == "categorical":
        counts = _counts(column)
        levels = table.reindex([f"{name} = {rank}" for rank in range(len(counts))])
        levels = levels.set_axis(counts.index).dropna(how="all").sort_values("coefficient")
        sold = counts[levels.index]  # unless the rare levels go, one of a single sale will lead
        levels = levels[sold >= min(FEWEST_SALES, sold.max())]
        if len(levels) > MOST_LEVELS:
            levels = pd.concat([levels.head(MOST_LEVELS // 2), levels.tail(MOST_LEVELS // 2)])
        changes = {f"{it} instead of {counts.index[0]}": row for it, row in levels.iterrows()}
        return changes or _NO_EFFECT
    term = f"log({name})" if kind == "log" else name
    if term not in table.index:
        return _NO_EFFECT
    if kind == "log":
        return {"10% more": table.loc[term] * np.log(1.1)}
    step = 1 if kind == "ordinal" else _step(column)
    return {f"{step:,g} more": table.loc[term] * step}


def _step(column: pd.Series) -> float:
    """A round step to suit the column: 10 years of age, 0.01 degrees, 1 for a dummy."""
    values = pd.to_numeric(column, errors="coerce").astype(float)
    spread = values[np.isfinite(values)].std()
    step = 10 ** np.floor(np.log10(spread)) if spread > 0 else 1
    return max(step, 1) if (values.dropna() % 1 == 0).all() else step


def importance(network: Any, sales: Sales) -> pd.Series:
    """The mean size of each column's SHAP value over a sample of the homes, largest first."""
    homes = sales.table.sample(min(len(sales), EXPLAINED_HOMES), random_state=0)
    explanation = network.explain(homes, homes[:BACKGROUND])
    sizes = pd.Series(100 * np.abs(explanation.values).mean(axis=0), explanation.feature_names)
    return sizes.nlargest(MOST_BARS)
