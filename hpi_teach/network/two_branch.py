"""`TwoBranchNetwork`: fit the network, and ask it about markets and homes (lessons 8 to 15)."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from hpi_teach.data.choosing.kinds import infer_features
from hpi_teach.data.errors import InputError
from hpi_teach.data.features import Features
from hpi_teach.data.names import find_column
from hpi_teach.data.sales import Sales, require_sales
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.recipe import Recipe
from hpi_teach.indices.steps.base import rebase
from hpi_teach.indices.steps.frequencies import When, as_period, in_base, is_longer
from hpi_teach.indices.steps.stock import MOST_LEFT_OUT, STOCK
from hpi_teach.network import gains, valuation
from hpi_teach.network.fitted import Fitted
from hpi_teach.network.fitting.steps import fit_network
from hpi_teach.network.homes import Given, Homes
from hpi_teach.network.readings import Readings
from hpi_teach.network.settings import Settings, without_collecting_garbage
from hpi_teach.network.storage import archive

if TYPE_CHECKING:
    import keras
    import shap


class TwoBranchNetwork(Settings):
    """log price = level(period) + quality(home) + exposure(home) · movement(period) + noise.

    The market branch gives the level and a few movements. The property branch gives a home's
    quality, and how strongly it follows each movement. So every home has an index of its own.

    The settings are attributes, and take effect in the next `fit`. Wherever a method takes `homes`,
    they may be a DataFrame or a file, and are read as the sales were. A home with a level that
    never sold gets blanks.

    Parameters
    ----------
    features : Features or list of str, optional
        For a plain list the kinds are inferred.
    num_models : int
        Members of the ensemble. Each leaves out one fold of the sales. A lone one leaves out a
        fifth, so its ranges rest partly on sales that it trained on.
    num_epochs : int, optional
        Passes over the sales. By default 7 for 40,000 sales, and more for fewer.
    batch_size : int
        Sales in each step of gradient descent.
    hidden_dims : list of int
        The width of each hidden layer. With none, nothing is trained, which is several times
        quicker: the network is its warm start and the smoother.
    emb_size : int
        The length of the embedding of each level of a categorical feature.
    dropout_rate : float
        The share of hidden units that are switched off in each step.
    learning_rate : float
        The size of the first steps. It falls to zero along a cosine.
    seed : int
        The same seed gives the same index.
    by : str, optional
        A column that divides the sales into local markets. It is also a categorical feature.

    Examples
    --------
    >>> import hpi_teach as hpi
    >>> sales, truth = hpi.simulate_market(size=3000)
    >>> network = TwoBranchNetwork(["tot_sf", "bldg_grade", "area"]).fit(sales, progress=False)
    >>> hpi.error_against(network.residual_index(), truth) < 2
    True
    """

    _readings: Readings | None = None
    _market: PriceIndex  # the residual index, with its sales and recipe unless it was loaded
    _options: dict[str, Any]  # the settings of the last fit

    def fit(self, sales: Sales, progress: bool = True) -> Self:
        """Learn from the sales, afresh, and return the network itself."""
        require_sales(sales)
        features, settings, options = self._resolved(sales)
        line = "Training: |{bar:20}| epoch {n}/{total_fmt}"
        with (  # a progress bar, and two ways to save time
            tqdm(file=sys.stdout, bar_format=line, disable=not progress) as bar,
            threadpool_limits(1, "blas"),  # on matrices this small, more threads only wait
            without_collecting_garbage(),
        ):
            fitted = fit_network(sales, features, settings, bar)  # all the work is here
            return self._hold(fitted, options, sales)

    def residual_index(self) -> PriceIndex:
        """Read the market branch's level: the index of the homes that sold, while they existed."""
        self._require_fit()
        return self._market

    def attributional_index(self, homes: Given | None = None) -> PriceIndex:
        """Ask SHAP's DeepExplainer what each period adds to the mean log price of some homes.

        Parameters
        ----------
        homes : DataFrame or path, optional
            One home, a street, a price tier, or a file of the whole housing stock. They need the
            features, but no date or price. By default they are the homes that sold, and the result
            equals the residual index. Up to 5% of them may have a level that never sold, and are
            then left out with a note.
        """
        from hpi_teach.network.explaining import shap_paths  # importing SHAP takes two seconds

        readings, market = self._require_fit(), self._market
        paths = partial(shap_paths, readings.fitted)
        recipe = self._recipe(market.sales)
        if homes is None:
            recipe = recipe and recipe.then("attributional_index")
            return readings.market("attributional", paths, market.sales, recipe)
        read = self._read(homes)
        if np.mean(~read.known) > MOST_LEFT_OUT:
            raise InputError(f"{read.notes[-1]} That is too many: spell labels as the sales do.")
        [basket] = readings.baskets(read, 0 * read.markets)
        count = len(read.table)
        is_file = isinstance(homes, str | Path)
        return replace(
            rebase(readings.basket(basket, paths), market.base),
            adjustments=(STOCK if is_file else f"{count:,} home{'s' * (count > 1)}",),
            notes=tuple(read.notes),
            sales=market.sales,
            recipe=recipe
            and recipe.then("attributional_index", Path(homes) if is_file else read.given.copy()),
        )

    def home_indices(self, homes: Given) -> pd.DataFrame:
        """The values of each home's own `attributional_index`, with a column for each period.

        A home has none before homes like it first sold. If that is after the base, it is 100 then.
        """
        return self._home_tables(homes, [0])[0]

    def home_intervals(self, homes: Given) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The lower and the upper ends of the 90% intervals of `home_indices`."""
        lower, upper = self._home_tables(homes, [-1, 1])
        return lower, upper

    def gains(
        self,
        homes: Given,
        by: str | Sequence[str] | None = None,
        start: When | None = None,
        end: When | None = None,
    ) -> pd.DataFrame:
        """Each home's ``gain`` in percent, with its 90% interval ``lower`` to ``upper``.

        With `by`, one or more of their columns, there is a row for each group, and a count of its
        ``homes``. The gain runs from the base to the latest period, unless you give others. A year
        stands for its average. Homes that are newer than the start have a later ``start``.
        """
        readings = self._require_fit()
        span = gains.span(self._market, start, end)
        if by is None:
            return gains.of_homes(readings, self._read(homes), *span)
        return gains.of_groups(readings, self._read(homes), by, *span)

    def value(self, homes: Given) -> pd.DataFrame:
        """What each home would fetch at its date: a typical ``price``, in that ``period``.

        Its 90% range is ``lower`` to ``upper``. The date may lie in the period after the last of
        the sales. A home without one is valued in the same period as by `revalue`.
        """
        read = self._read(homes, date=True)
        inputs = self._fitted.inputs
        periods = read.periods(inputs, self._today)
        logs, deviations = valuation.price(self._fitted, read, periods)
        quantiles = valuation.require_ranges(self._fitted).quantiles_at(deviations)
        lower, upper = np.exp(logs + quantiles * deviations)
        table = {"price": np.exp(logs), "lower": lower, "upper": upper}
        table["period"] = inputs.model_periods[periods]
        return read.frame(table).astype({"period": object})  # or pandas would warn of rounding it

    def revalue(self, homes: Given, period: When | None = None) -> valuation.Valuation:
        """What homes are worth, each and in total: by default in the index's `latest` period.

        Where a home has the date and price of its purchase, these count beside its features, as far
        as they predicted the resales among the sales.
        """
        span = self._fitted.inputs.model_periods
        when = self._today if period is None else as_period(period, span)
        if is_longer(when, span) or when not in span:
            raise InputError(f"Give one period from {span[0]} to {span[-1]}, not {when}.")
        return valuation.revalue(self._fitted, self._read(homes, True, True), span.get_loc(when))

    def predict(self, homes: Given) -> pd.Series:
        """The log price of each home at its date. Take ``np.exp`` of it for a typical price."""
        read = self._read(homes, date=True)
        inputs = self._fitted.inputs
        graph = self._fitted.graph
        blocks = inputs.in_blocks(read.encoded, read.periods(inputs), read.markets)
        logs = np.concatenate([graph(arrays)["log_price"] for *_, arrays in blocks], dtype=float)
        return read.frame(logs)[0].rename("log_price")

    def explain(self, homes: Given, background: Given | None = None) -> "shap.Explanation":
        """Split each home's log price among its date and its features, for SHAP's own plots.

        The parts add up to `predict`, starting from the mean prediction for the `background`:
        by default, 100 of the training sales.
        """
        from hpi_teach.network.explaining import explain_prices

        others = None if background is None else self._read(background, date=True)
        return explain_prices(self._fitted, self._read(homes, date=True), others)

    def explain_gain(
        self, homes: Given, start: When | None = None, end: When | None = None
    ) -> "shap.Explanation":
        """Split each home's gain over the market's among its features, for SHAP's own plots.

        The base value is the market's gain in percent, and the parts lead from there to the home's,
        in percentage points. A location is one part. `start` and `end` are as in `gains`.
        """
        from hpi_teach.network.explaining import explain_gains

        return explain_gains(self._fitted, self._read(homes), *gains.span(self._market, start, end))

    @property
    def history(self) -> pd.DataFrame:
        """The members' mean Huber loss in each epoch, on their own sales and on their folds."""
        return self._fitted.history.copy()

    @property
    def keras_model(self) -> "keras.Model":
        """The model itself. Try ``.summary()``."""
        return self._fitted.price_model

    def save(self, path: str | Path) -> None:
        """Write the fitted network to one file, which holds numbers and text but no code."""
        archive.save(path, self._fitted, self._options)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a file that `save` wrote."""
        fitted, options = archive.load(path)
        return cls(**options)._hold(fitted, options, None)

    def __repr__(self) -> str:
        if self._readings is None:
            return f"TwoBranchNetwork({self.features!r}), not fitted yet"
        count = self._fitted.counts.sum()
        features = self._fitted.inputs.encoder.features
        return f"TwoBranchNetwork fitted to {count:,} sales\n{features!r}"

    def _resolved(self, sales: Sales) -> tuple[Features, Settings, dict[str, Any]]:
        """The features and checked settings for these sales, and the options to repeat the fit."""
        settings = Settings(**self.get_params())
        features = infer_features(sales.table, self.features)
        options = settings.get_params() | {"features": features, "hidden_dims": settings.widths}
        if self.by is not None:
            settings.by = find_column(sales.table, self.by)
            if settings.by not in features.columns:
                options["features"] = features = features + Features(categorical=[settings.by])
        if not features.columns:  # the hidden layers would have nothing to see
            settings.hidden_dims = ()
        return features, settings, options

    def _hold(self, fitted: Fitted, options: dict[str, Any], sales: Sales | None) -> Self:
        self._readings = Readings(fitted)
        self._options = options
        recipe = self._recipe(sales)
        recipe = recipe and recipe.then("residual_index")
        self._market = self._readings.market("residual", fitted.paths, sales, recipe)
        return self

    def _recipe(self, sales: Sales | None) -> Recipe | None:
        return None if sales is None else Recipe(type(self), self._options, sales.origin)

    def _require_fit(self) -> Readings:
        if self._readings is None:
            raise InputError("The network is not fitted yet. Call .fit(sales) first.")
        return self._readings

    @property
    def _fitted(self) -> Fitted:
        return self._require_fit().fitted

    @property
    def _today(self) -> pd.Period:
        return self._market.latest or self._market.periods[-1]

    def _read(self, homes: Given, date: bool = False, price: bool = False) -> Homes:
        return Homes.read(homes, self._fitted.inputs, date, price)

    def _home_tables(self, homes: Given, sides: list[int]) -> list[pd.DataFrame]:
        """For each side, the homes' indices moved by so many margins."""
        read = self._read(homes)
        periods = self._fitted.inputs.periods
        base = in_base(periods, self._market.base)
        every = np.eye(len(periods), dtype=bool)
        tables = np.empty((len(sides), len(read.table), len(periods)))
        start = 0
        for _, changes, margins in self._require_fit().changes(read, base, every, any(sides)):
            rows = slice(start, start := start + len(changes))
            tables[:, rows] = 100 * np.exp(changes + np.multiply.outer(sides, margins))
        return [read.frame(table, periods) for table in tables]
