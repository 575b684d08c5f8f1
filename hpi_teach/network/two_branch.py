"""`TwoBranchNetwork`: fit the network, and read the index from it (lessons 9 to 14)."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from hpi_teach.data.choosing.kinds import infer_features
from hpi_teach.data.errors import InputError
from hpi_teach.data.features import Features
from hpi_teach.data.names import find_column
from hpi_teach.data.reading import read_values
from hpi_teach.data.sales import Sales, require_sales
from hpi_teach.indices.markets import with_markets
from hpi_teach.indices.price_index import PriceIndex
from hpi_teach.indices.recipe import Recipe
from hpi_teach.indices.steps.frequencies import in_base
from hpi_teach.indices.steps.stock import STOCK, homes_to_price
from hpi_teach.network.fitting.steps import Fitted, fit_network
from hpi_teach.network.preparing.inputs import Arrays, require_homes
from hpi_teach.network.settings import Settings
from hpi_teach.network.storage import archive

if TYPE_CHECKING:
    import keras
    import shap


class TwoBranchNetwork:
    """log price = level(period) + quality(home) + exposure(home) · movement(period) + noise.

    The market branch gives the level and a few movements. The property branch gives a home's
    quality, and how strongly it follows each movement. So every home has an index of its own.

    Parameters
    ----------
    features : Features or list of str, optional
        For a plain list the kinds are inferred.
    num_models : int
        Members of the ensemble of hidden layers. Each leaves out one fold of the sales.
    num_epochs : int, optional
        Passes over the sales. By default about 8 for 40,000 sales or more, and up to 30 for fewer.
    batch_size : int
        Sales in each step of gradient descent.
    hidden_dims : list of int
        The width of each hidden layer. With none, nothing is trained: the network is its linear
        start and the smoother.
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

    def __init__(
        self,
        features: Features | Sequence[str] | None = None,
        num_models: int = 5,
        num_epochs: int | None = None,
        batch_size: int = 512,
        hidden_dims: Sequence[int] = (32, 16),
        emb_size: int = 8,
        dropout_rate: float = 0.0,
        learning_rate: float = 0.01,
        seed: int = 0,
        by: str | None = None,
    ) -> None:
        self.features = features
        self.settings = Settings(
            num_models,
            num_epochs,
            batch_size,
            hidden_dims,
            emb_size,
            dropout_rate,
            learning_rate,
            seed,
            by,
        )
        self._state: Fitted | None = None
        self._sales: Sales | None = None
        self._options: dict[str, Any] = {}

    def fit(self, sales: Sales, progress: bool = True) -> "TwoBranchNetwork":
        """Learn from the sales, afresh, and return the network itself."""
        require_sales(sales)
        features, by = infer_features(sales.table, self.features), self.settings.by
        if by is not None and (by := find_column(sales.table, by)) not in features.columns:
            features += Features(categorical=[by])
        line = "Training: |{bar:20}| epoch {n}/{total_fmt}{postfix}"
        with (
            tqdm(file=sys.stdout, bar_format=line, disable=not progress) as bar,
            threadpool_limits(1, "blas"),  # on matrices this small, more threads only wait
        ):
            self._state = fit_network(sales, features, replace(self.settings, by=by), bar)
        self._sales, self._options = sales, {"features": features, **asdict(self.settings)}
        return self

    def residual_index(self) -> PriceIndex:
        """Read the market branch's level. It is the average home's index, and so the market's."""
        from hpi_teach.network.readings import market_paths

        return self._whole_market("residual", *market_paths(self._fitted))

    def attributional_index(self, homes: pd.DataFrame | str | Path | None = None) -> PriceIndex:
        """Ask SHAP's DeepExplainer what each period adds to the mean log price of some homes.

        Parameters
        ----------
        homes : DataFrame or path, optional
            One home, a street, a price tier, or a file of the whole housing stock. They need the
            features, but no date or price. By default it is the average home, whose attributional
            index equals the residual index. Up to 5% of them may have a level that never sold, and
            are then left out with a note.
        """
        from hpi_teach.network.readings import Basket, shap_paths

        fitted = self._fitted
        if homes is None:
            return self._whole_market("attributional", *shap_paths(fitted, 0))
        is_file = isinstance(homes, str | Path)
        table: pd.DataFrame = read_values(homes) if is_file else homes
        require_homes(table)
        priced, notes = homes_to_price(table, fitted.inputs.encoder)
        basket = Basket.of(fitted, priced)
        level, deviation = shap_paths(fitted, basket.exposures)
        path = level + (basket.shares @ deviation if len(deviation) else 0)
        counts = fitted.counts[basket.shares > 0].sum(axis=0)
        index = self._index("attributional", path, basket.covariance(fitted), counts)
        if is_file:
            label, given = STOCK, Path(homes)
        else:
            label, given = f"{len(priced):,} home{'s' * (len(priced) > 1)}", table.copy()
        index = replace(index, adjustments=(label,), notes=tuple(notes))
        return with_markets(self._with_recipe(index, given), None, {})

    def home_indices(self, homes: pd.DataFrame) -> pd.DataFrame:
        """The values of each home's own `attributional_index`, with a column for each period."""
        from hpi_teach.network.readings import home_paths

        paths, market = home_paths(self._fitted, homes), self.residual_index()
        base = np.exp(paths[:, in_base(market.periods, market.base)])
        paths -= np.log(base.mean(axis=1, keepdims=True))
        np.exp(paths, out=paths)  # in place, because a whole stock makes a very large table
        paths *= 100
        return pd.DataFrame(paths, homes.index, market.periods, copy=False)

    def value(self, homes: pd.DataFrame) -> pd.DataFrame:
        """What each home would fetch: a typical ``price``, and a 90% range ``lower`` to ``upper``.

        It is valued at its date, which may lie in the period after the last of the sales. Without
        a column of dates, it is valued in the last period.
        """
        from hpi_teach.network.readings import in_blocks

        fitted, inputs = self._fitted, self._fitted.inputs
        if fitted.ranges is None:
            raise InputError(
                "This network was saved in format 1, which does not hold how far prices scatter. "
                "Fit it again for ranges, or take np.exp of its predict for the prices alone."
            )
        periods = inputs.read_dates(homes, ahead=True, undated=len(inputs.periods) - 1)
        logs = []
        for design, arrays in in_blocks(fitted, homes, periods):
            variances = fitted.market.variances(arrays["period"][:, 0], arrays["market"][:, 0])
            margins = fitted.ranges.margins(design, inputs.comparables, variances)
            logs.append(fitted.model(arrays).numpy() + np.pad(margins, [(0, 0), (1, 0)]))
        return pd.DataFrame(np.exp(np.concatenate(logs)), homes.index, ["price", "lower", "upper"])

    def predict(self, homes: pd.DataFrame) -> pd.Series:
        """The log price of each home at its date. Take ``np.exp`` of it for a typical price."""
        parts = [self.keras_model(arrays).numpy()[:, 0] for arrays in self._arrays(homes)]
        return pd.Series(np.concatenate(parts), homes.index, dtype=float, name="log_price")

    def explain(
        self, homes: pd.DataFrame, background: pd.DataFrame | None = None
    ) -> "shap.Explanation":
        """Split each home's log price among its date and its features, for SHAP's own plots.

        The parts add up to `predict`, starting from the mean prediction for the `background`:
        by default, 100 of the training sales.
        """
        import shap

        from hpi_teach.network.attribution import attribute

        inputs = self._fitted.inputs
        reference = self._fitted.background
        if background is not None:
            parts = list(self._arrays(background))
            reference = {name: np.concatenate([part[name] for part in parts]) for name in reference}
        results = [attribute(self.keras_model, arrays, reference) for arrays in self._arrays(homes)]
        table = pd.concat([inputs.by_column(shares) for shares, _ in results])
        colors, shown = inputs.describe(homes)
        base = np.full(len(homes), results[0][1])
        return shap.Explanation(table.to_numpy(), base, colors, shown, feature_names=list(table))

    @property
    def history(self) -> pd.DataFrame:
        """The members' mean Huber loss in each epoch, on their own sales and on their folds."""
        return self._fitted.history.copy()

    @property
    def keras_model(self) -> "keras.Model":
        """The model itself. Try ``.summary()``."""
        return self._fitted.model

    def save(self, path: str | Path) -> None:
        """Write the fitted network to one file, which holds numbers and text but no code."""
        archive.save(path, self.settings, self._fitted)

    @classmethod
    def load(cls, path: str | Path) -> "TwoBranchNetwork":
        """Read a file that `save` wrote."""
        settings, fitted = archive.load(path)
        network = cls(fitted.inputs.encoder.features, **asdict(settings))
        network._state = fitted
        return network

    def __repr__(self) -> str:
        if self._state is None:
            return f"TwoBranchNetwork({self.features!r}), not fitted yet"
        count, features = self._state.counts.sum(), self._state.inputs.encoder.features
        return f"TwoBranchNetwork fitted to {count:,} sales\n{features!r}"

    @property
    def _fitted(self) -> Fitted:
        if self._state is None:
            raise InputError("The network is not fitted yet. Call .fit(sales) first.")
        return self._state

    def _arrays(self, homes: pd.DataFrame) -> Iterator[Arrays]:
        from hpi_teach.network.readings import in_blocks

        periods = self._fitted.inputs.read_dates(homes)
        return (arrays for _, arrays in in_blocks(self._fitted, homes, periods))

    def _whole_market(self, method: str, level: np.ndarray, deviation: np.ndarray) -> PriceIndex:
        fitted, market = self._fitted, self._fitted.market
        overall = self._index(method, level, market.level_covariance, fitted.counts.sum(axis=0))
        parts = {
            name: self._index(method, level + deviation[n], market.local_covariances[n], counts)
            for n, (name, counts) in enumerate(
                zip(fitted.inputs.markets, fitted.counts, strict=False)
            )
        }
        return with_markets(self._with_recipe(overall), fitted.inputs.by, parts)

    def _index(
        self, method: str, path: np.ndarray, covariance: np.ndarray, counts: np.ndarray
    ) -> PriceIndex:
        fitted = self._fitted
        return PriceIndex(
            method,
            pd.Series(counts, fitted.inputs.periods),
            path.copy(),
            covariance[:-1, :-1],  # the period after the last is only for `value`
            max(fitted.market.degrees_of_freedom, 1),
            features=fitted.inputs.encoder.features,
            source=fitted.source,
            _filled=counts == 0,
        )

    def _with_recipe(self, index: PriceIndex, *homes: object) -> PriceIndex:
        if self._sales is None:  # it was loaded from a file
            return index
        recipe = Recipe(type(self), self._options, self._sales.origin)
        return replace(
            index, sales=self._sales, recipe=recipe.then(f"{index.method}_index", *homes)
        )
