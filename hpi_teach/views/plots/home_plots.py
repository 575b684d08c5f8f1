"""Which homes gained most, on a map and by feature (lesson 14)."""

import math
from functools import cache
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from hpi_teach.data.errors import InputError, require_whole
from hpi_teach.data.features import Features
from hpi_teach.data.homes import load_homes
from hpi_teach.data.levels import BLANK, label
from hpi_teach.data.names import find_column
from hpi_teach.indices.steps.base import is_thin
from hpi_teach.indices.steps.frequencies import When
from hpi_teach.network.gains import span
from hpi_teach.views.plots.labels import fitted
from hpi_teach.views.plots.local_plots import MOST_DOTS, as_map
from hpi_teach.views.plots.panels import draw_dots, new_panels
from hpi_teach.views.style import GREY, plain_label

if TYPE_CHECKING:
    from hpi_teach.network.two_branch import TwoBranchNetwork

MOST_GROUPS = 8
_GROUP = "group of homes"
LEAST_SPREAD = 5.0  # percentage points shown on either side, so that tiny gaps look tiny


def plot_gains_map(
    network: "TwoBranchNetwork",
    homes: pd.DataFrame,
    start: When | None = None,
    end: When | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A dot for each home, coloured by its own growth. Pale homes grew like the whole market.

    `start` and `end` are periods, by default the base and the latest.
    """
    return Growth(network, homes, start, end).plot_map(ax)


def plot_gains_by_feature(
    network: "TwoBranchNetwork",
    homes: pd.DataFrame,
    start: When | None = None,
    end: When | None = None,
    most: int = 4,
    columns: int = 2,
) -> Figure:
    """The growth of groups of homes, for the `most` features by which it differs most.

    Each bar is a 90% interval. The dashed line is the whole market.
    """
    require_whole(most, "most", at_least=1)
    require_whole(columns, "columns", at_least=1)
    growth = Growth(network, homes, start, end)
    if not growth.features.columns:
        raise InputError("The network has no features, so all homes gained the same.")
    telling = list(growth.groups().items())[:most]
    return growth.plot_groups({name: growth.by(groups) for name, groups in telling}, columns)


class Growth:
    """What enough of the homes to draw gained, in percent. Those not yet built are left out.

    Each ratio of prices is multiplied by `scale`, which can take out inflation.
    """

    def __init__(
        self,
        network: "TwoBranchNetwork",
        homes: pd.DataFrame,
        start: When | None,
        end: When | None,
        scale: float = 1,
    ) -> None:
        index, self.network, self.scale = network.residual_index(), network, scale
        self.features = index.features or Features()
        self.start, self.end = span(index, start, end)
        self.market = self._scaled(index.change_between(self.start, self.end)["change"])
        self.caption = f"Growth from {self.start} to {self.end} (%)"
        homes = load_homes(homes, None)[0]
        homes = homes.iloc[:: len(homes) // MOST_DOTS + 1].reset_index(drop=True)
        gains = network.gains(homes, start=self.start, end=self.end)
        existed = gains["gain"].notna() & (gains["start"] == self.start)
        self.homes, self.gains = homes[existed], self._scaled(gains["gain"][existed])

    def groups(self) -> dict[str, pd.Categorical]:
        """Each feature's groups of homes, from the feature by which gains differ most."""
        groups, spreads = {}, {}
        for name, kind in self.features.kinds.items():
            groups[name] = _groups(self.column(name), kind == "categorical", self.gains)
            spreads[name] = self.gains.groupby(groups[name], observed=True).transform("mean").var()
        known = [name for name in groups if groups[name].notna().any()]
        return {it: groups[it] for it in sorted(known, key=lambda it: -np.nan_to_num(spreads[it]))}

    def column(self, feature: str) -> pd.Series:
        return self.homes[find_column(self.homes, feature)]

    def by(self, groups: pd.Categorical) -> pd.DataFrame:
        """The ``gain`` of each group, with its interval ``lower`` to ``upper``."""
        homes = self.homes.assign(**{_GROUP: np.asarray(groups)})[groups.notna()]
        table = self.network.gains(homes, _GROUP, self.start, self.end)
        return self._scaled(table[["gain", "lower", "upper"]].reindex(groups.categories).dropna())

    def plot_map(self, ax: Axes | None = None) -> Axes:
        if not self.features.location:
            raise InputError("A map needs a network whose features include a location.")
        north, east = (self.column(name).astype(float) for name in self.features.location)
        height = plt.rcParams["figure.figsize"][1]
        ax = ax or plt.subplots(figsize=(5, height), layout="compressed")[1]
        spread = max((self.gains - self.market).abs().quantile(0.98), LEAST_SPREAD)
        norm, size = CenteredNorm(self.market, spread), np.clip(20_000 / len(north), 3, 30)
        dots = ax.scatter(east, north, size, self.gains, cmap="coolwarm", norm=norm, linewidths=0)
        caption = self.caption.replace(" from", "\nfrom")
        ax.figure.colorbar(dots, ax=ax, label=caption, extend="both")
        as_map(ax, north)
        return ax

    def plot_groups(self, tables: dict[str, pd.DataFrame], columns: int) -> Figure:
        figure = new_panels(len(tables), columns, 4 * columns, 2, sharex=True, layout="constrained")
        points = plt.rcParams["font.size"]
        for ax, (name, table) in zip(figure.axes, tables.items(), strict=True):
            rows = table[::-1].rename(lambda group: group[:24])
            ax.axvline(self.market, color=GREY, linestyle="--", linewidth=1)
            draw_dots(ax, rows["gain"], rows["lower"], rows["upper"])
            ax.set_title(plain_label(fitted(name, 2.2, points)), fontsize=points)
            ax.tick_params(labelbottom=True)
        low, high = ax.get_xlim()
        ax.set_xlim(min(low, self.market - LEAST_SPREAD), max(high, self.market + LEAST_SPREAD))
        figure.supxlabel(f"{self.caption},\nwith 90% intervals", fontsize=points)
        return figure

    def _scaled(self, percent: Any) -> Any:
        return (100 + percent) * self.scale - 100


def _groups(column: pd.Series, is_categorical: bool, gains: pd.Series) -> pd.Categorical:
    """The commonest levels in order of their growth, or a number's fifths in order of size."""
    if is_categorical or column.dtype.kind not in "iuf":
        labels = column.astype(object).map(cache(label), na_action="ignore").fillna(BLANK)
        common = _without_handfuls(labels).value_counts().head(3 * MOST_GROUPS).index
        ranked = gains.groupby(labels).mean()[common].sort_values().index
        ends = [*ranked[: MOST_GROUPS // 2], *ranked[-MOST_GROUPS // 2 :]]
        return pd.Categorical(labels.where(labels.isin(ends)), list(dict.fromkeys(ends)))
    values = column.astype(float)
    few = values.nunique() <= MOST_GROUPS
    ranks = values.rank(method="dense") if few else np.ceil(5 * values.rank(pct=True))
    form = "{:,.7g}" if values.max() >= 10_000 else "{:.7g}"  # a year has no comma
    spread = values.quantile(0.9) - values.quantile(0.1)
    decimals = max(1 - math.floor(math.log10(spread)), 0) if spread > 0 and not few else 2
    spans = values.groupby(ranks).agg(["min", "max"]).round(decimals).map(form.format).astype(str)
    names = spans["min"].where(spans["min"] == spans["max"], spans["min"] + " to " + spans["max"])
    groups = _without_handfuls(ranks).map(names)
    return pd.Categorical(groups, names[names.isin(groups.unique())].unique())


def _without_handfuls(groups: pd.Series) -> pd.Series:
    """Blank the groups that are too small to quote, which chance would put first or last."""
    counts = groups.value_counts()
    return groups.mask(groups.isin(counts.index[is_thin(counts)]))
