"""Which homes gained most, on a map and by feature (lesson 14)."""

import math
from functools import cache
from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from hpi_teach.data.errors import InputError, require_whole
from hpi_teach.data.features import Features
from hpi_teach.data.levels import label
from hpi_teach.views.plots.labels import fitted
from hpi_teach.views.plots.local_plots import MOST_DOTS, as_map
from hpi_teach.views.style import BLUE, GREY, plain_label

if TYPE_CHECKING:
    from hpi_teach.network.two_branch import TwoBranchNetwork

MOST_GROUPS = 8
LEAST_SPREAD = 5.0  # percentage points shown on either side, so that tiny gaps look tiny


def plot_gains_map(
    network: "TwoBranchNetwork",
    homes: pd.DataFrame,
    start: str | None = None,
    end: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A dot for each home, coloured by its own growth. Pale homes grew like the whole market.

    `start` and `end` are periods, by default the first and the last.
    """
    location = network.residual_index().features.location  # type: ignore[union-attr]
    if not location:
        raise InputError("A map needs a network whose features include a location.")
    homes, gains, market, caption = home_gains(network, homes, start, end)
    latitude, longitude = (homes[name].astype(float) for name in location)
    ax = ax or plt.subplots(figsize=(5, plt.rcParams["figure.figsize"][1]), layout="compressed")[1]
    norm = CenteredNorm(market, max((gains - market).abs().quantile(0.98), LEAST_SPREAD))
    size = np.clip(20_000 / len(homes), 3, 30)
    dots = ax.scatter(longitude, latitude, size, gains, cmap="coolwarm", norm=norm, linewidths=0)
    ax.figure.colorbar(dots, ax=ax, label=caption.replace(" from", "\nfrom"), extend="both")
    as_map(ax, latitude)
    return ax


def plot_gains_by_feature(
    network: "TwoBranchNetwork",
    homes: pd.DataFrame,
    start: str | None = None,
    end: str | None = None,
    most: int = 4,
    columns: int = 2,
) -> Figure:
    """The mean growth of groups of homes, for the `most` features by which it differs most.

    Each bar spans the middle 80% of a group's homes. The dashed line is the whole market.
    """
    require_whole(most, "most", at_least=1)
    require_whole(columns, "columns", at_least=1)
    features = network.residual_index().features
    if features is None or not features.columns:
        raise InputError("The network has no features, so all homes gained the same.")
    homes, gains, market, caption = home_gains(network, homes, start, end)
    groups = telling_groups(homes, features, gains)
    names = list(groups)[:most]

    width, columns = 4 * columns, min(len(names), columns)
    rows, points = math.ceil(len(names) / columns), plt.rcParams["font.size"]
    figure = plt.figure(figsize=(width, 0.4 + 2.1 * rows), layout="constrained")
    for number, name in enumerate(names, start=1):
        ax = figure.add_subplot(rows, columns, number, sharex=next(iter(figure.axes), None))
        grouped = gains.groupby(groups[name], observed=True)
        means = grouped.mean()
        places = np.arange(len(means))
        ax.axvline(market, color=GREY, linestyle="--", linewidth=1)
        ax.hlines(places, grouped.quantile(0.1), grouped.quantile(0.9), BLUE, alpha=0.35, lw=4)
        ax.plot(means, places, "o", color=BLUE)
        ax.set_yticks(places, [plain_label(group[:24]) for group in means.index])
        ax.set_title(plain_label(fitted(name, 2.2, points)), fontsize=points)
        ax.set_ylim(-0.6, len(means) - 0.4)
        ax.spines[["top", "right"]].set_visible(False)
    low, high = ax.get_xlim()
    ax.set_xlim(min(low, market - LEAST_SPREAD), max(high, market + LEAST_SPREAD))
    figure.supxlabel(caption, fontsize=points)
    return figure


def home_gains(
    network: "TwoBranchNetwork",
    homes: pd.DataFrame,
    start: str | None = None,
    end: str | None = None,
) -> tuple[pd.DataFrame, pd.Series, float, str]:
    """Enough of the homes to draw, each one's growth and the market's in percent, and a caption."""
    if isinstance(homes, pd.DataFrame):
        homes = homes.iloc[:: len(homes) // MOST_DOTS + 1].reset_index(drop=True)
    indices, market = network.home_indices(homes), network.residual_index()
    span: list[pd.Period] = [
        market.rebase(when).base if when else default
        for when, default in [(start, market.base), (end, market.latest)]
    ]

    def growth(values: pd.DataFrame) -> pd.Series:
        periods = values.columns
        before, after = (values.loc[:, periods.asfreq(p.freq) == p].mean(axis=1) for p in span)
        return 100 * (after / before - 1)

    overall = growth(market.values.to_frame().T).item()
    return homes, growth(indices), overall, f"Growth from {span[0]} to {span[1]} (%)"


def telling_groups(
    homes: pd.DataFrame, features: Features, gains: pd.Series
) -> dict[str, pd.Categorical]:
    """Each feature's groups of homes, starting with the feature by which gains differ most."""
    groups = {
        name: _groups(homes[name], kind == "categorical", gains)
        for name, kind in features.kinds.items()
    }
    spread = {
        name: gains.groupby(by, observed=True).transform("mean").var()
        for name, by in groups.items()
    }
    return dict(sorted(groups.items(), key=lambda item: -np.nan_to_num(spread[item[0]])))


def _groups(column: pd.Series, is_categorical: bool, gains: pd.Series) -> pd.Categorical:
    """The commonest levels in order of their growth, or a number's fifths in order of size."""
    if is_categorical or column.dtype.kind not in "iuf":
        labels = column.astype(object).fillna("").map(cache(label))
        common = labels.value_counts().head(3 * MOST_GROUPS).index
        ranked = gains.groupby(labels).mean()[common].sort_values().index
        ends = [*ranked[: MOST_GROUPS // 2], *ranked[-MOST_GROUPS // 2 :]]
        return pd.Categorical(labels.where(labels.isin(ends)), list(dict.fromkeys(ends)))
    values = column.astype(float)
    few = values.nunique() <= MOST_GROUPS
    ranks = values.rank(method="dense") if few else np.ceil(5 * values.rank(pct=True))
    form = "{:,.7g}" if values.max() >= 10_000 else "{:.7g}"  # a year has no comma
    spans = values.groupby(ranks).agg(["min", "max"]).map(form.format)
    names = spans["min"].where(spans["min"] == spans["max"], spans["min"] + " to " + spans["max"])
    return pd.Categorical(ranks.map(names), names.unique())
