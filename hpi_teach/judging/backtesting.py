"""`backtest`: judge a method on sales that it has not seen, with no known truth (lesson 15)."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import delayed

from hpi_teach.data.choosing.kinds import infer_features
from hpi_teach.data.choosing.suggestions import suggest_features
from hpi_teach.data.errors import InputError
from hpi_teach.data.features import Features
from hpi_teach.data.levels import find_levels, level_codes
from hpi_teach.data.sales import Sales, require_sales
from hpi_teach.indices.hedonic import hedonic_index
from hpi_teach.indices.price_index import LocalIndices, PriceIndex
from hpi_teach.indices.recipe import Recipe
from hpi_teach.indices.steps.estimate import OVERALL
from hpi_teach.judging import coverage, criteria, splits
from hpi_teach.judging.coverage import HELD_OUT, HOMES, LOCAL, MARKET, SPLIT
from hpi_teach.judging.fits import market_index, recipe_of
from hpi_teach.judging.refits import run_fits
from hpi_teach.judging.verdict import HEDONIC, Backtest, capped, score_gains

RESALE_FOLDS = 3  # one fit for each, besides one for each half of the sales
MOST_TESTS = 10_000  # held-out pairs or prices that one fit is asked about
SAMPLE_HOMES = 200  # whose own intervals the halves compare


def backtest(
    method: Any, sales: Sales | None = None, n_jobs: int | None = None, progress: bool = True
) -> Backtest:
    """Test a method's gains and its 90% intervals on your own sales, in at most five fits.

    Three fits each leave out a third of the homes that sold twice, and predict their gains. Two
    fits each see half of the sales, and must agree with each other and with the other half.

    Parameters
    ----------
    method : PriceIndex, TwoBranchNetwork or function
        An index is made again by its own method, with any smoothing, in nominal prices. A network
        may be fitted or not, and is left as it is. A function takes `Sales` and returns an index,
        a fitted network, or any model whose ``predict(homes)`` gives log prices.
    sales : Sales
        By default, those of the index.
    n_jobs : int, optional
        Processes for the fits, as in joblib.

    Examples
    --------
    >>> import hpi_teach as hpi
    >>> result = backtest(hpi.median_index, hpi.datasets.seattle_sales("year"), progress=False)
    >>> result.pairs > 3000, list(result.gains.index)
    (True, ['whole market', 'smoothed hedonic'])
    """
    if getattr(method, "market", OVERALL) != OVERALL:
        raise InputError("Give the whole market's index. Its local markets are tested with it.")
    if sales is None and (sales := getattr(method, "sales", None)) is None:
        raise InputError("Give the sales to test on: backtest(method, sales).")
    require_sales(sales)
    recipe = recipe_of(method, sales)
    steps = tuple(step for step in recipe.steps if step.name in ("smooth", "fill"))
    features = infer_features(sales.table, getattr(method, "features", None))
    if not features.columns:
        features = infer_features(sales.table, suggest_features(sales))
    trial = _Trial(replace(recipe, steps=steps), sales, features)

    resales = splits.find_resales(sales, features)
    folds = splits.resale_folds(sales, resales, RESALE_FOLDS)
    half = splits.half_by_cluster(sales, features, getattr(method, "by", None))
    tasks = [delayed(trial.on_half)(half), delayed(trial.on_half)(~half)]
    tasks += [delayed(trial.on_resales)(folds != f, resales) for f in np.unique(folds[folds >= 0])]
    one, other, *tested = run_fits(tasks, n_jobs, "Back-test", progress)

    checks = [*one.checks, *other.checks, coverage.set_against(one.claims, other.claims, SPLIT)]
    for own, rest in [(one, other), (other, one)]:
        if rest.hedonic_claims is not None:
            checks.append(coverage.set_against(own.claims, rest.hedonic_claims, HELD_OUT))
    pairs = pd.concat(tested or [pd.DataFrame(columns=[MARKET])])
    errors = pairs.filter([HOMES, LOCAL, MARKET, HEDONIC]).dropna(axis=1, how="all").dropna()
    if "margin" in pairs and HOMES in errors:
        checks.append(trial.check_homes(pairs.loc[errors.index]))
    gains = score_gains(errors, resales.homes[errors.index.to_numpy(int)])
    return Backtest(gains, coverage.summarise(pd.concat(checks)), len(errors), resales.by_id)


def _gain_errors(fitted: Any, sales: Sales, first: np.ndarray, second: np.ndarray) -> pd.DataFrame:
    """Predicted less real log gain of each pair, by each kind of index that the fit has."""
    homes, index = sales.table.iloc[first], market_index(fitted)
    errors_by = partial(criteria.gain_errors, sales=sales, first=first, second=second)
    errors = pd.DataFrame({MARKET: errors_by(index.values.to_frame(), 0)}, second)
    if index.local and index.by in homes:
        names = find_levels(homes[index.by])
        local = pd.DataFrame({name: index.local.get(name, index).values for name in names})
        errors[LOCAL] = errors_by(local, level_codes(homes[index.by], names))
    if hasattr(fitted, "home_indices"):
        errors[HOMES] = errors_by(fitted.home_indices(homes).T, np.arange(len(homes)))
    return errors.apply(lambda column: column.fillna(errors[MARKET]))  # as a user would


class _Half(NamedTuple):
    """What the method and a plain hedonic index make of half of the sales."""

    claims: pd.DataFrame
    hedonic_claims: pd.DataFrame | None
    checks: list[pd.DataFrame]  # of values, against the other half's prices


@dataclass(frozen=True)
class _Trial:
    """The work of each fit. Only tables come back, since a worker may be far away."""

    recipe: Recipe
    sales: Sales
    features: Features

    def on_resales(self, seen: np.ndarray, resales: splits.Resales) -> pd.DataFrame:
        """The errors on the pairs that were not seen, labelled by the position of the second."""
        sales, fitted = self.sales, self._fit(seen)
        tested = _at_most(MOST_TESTS, self._testable(~seen, seen)[resales.first])
        first, second = resales.first[tested], resales.second[tested]
        if not len(first):
            return pd.DataFrame()
        pairs = _gain_errors(fitted, sales, first, second)
        with suppress(InputError):  # the sales may allow no hedonic index
            common = self._hedonic(fitted, seen, by=None).smooth()
            pairs[HEDONIC] = _gain_errors(common, sales, first, second)[MARKET]
        if hasattr(fitted, "gains"):
            eras = coverage.era_of(sales.period_codes[np.c_[first, second]], sales.periods)
            margins = coverage.home_margins(fitted, sales.table.iloc[first], sales.periods, eras)
            pairs = pairs.assign(early=eras[:, 0], late=eras[:, 1], margin=margins)
        return pairs

    def on_half(self, seen: np.ndarray) -> _Half:
        sales, fitted = self.sales, self._fit(seen)
        index = market_index(fitted)
        claims, hedonic_claims = coverage.market_claims(index, sales.periods), None
        with suppress(InputError):
            by = index.by if index.by in sales.table else None
            hedonic_claims = coverage.market_claims(self._hedonic(fitted, seen, by), sales.periods)
        if hasattr(fitted, "gains"):
            known_to_both = self._testable(True, seen) & self._testable(True, ~seen)
            sample = _at_most(SAMPLE_HOMES, known_to_both)
            homes = sales.table.iloc[sample].set_axis(sample)
            claims = pd.concat([claims, coverage.home_claims(fitted, homes, sales.periods)])
        rows, checks = _at_most(MOST_TESTS, self._testable(~seen, seen)), []
        if hasattr(fitted, "value") and len(rows):
            checks.append(coverage.value_checks(fitted, sales, rows))
        return _Half(claims, hedonic_claims, checks)

    def check_homes(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """The label with the most levels, such as a street, says which homes are alike."""
        labels = self.sales.table[list(self.features.categorical)].iloc[pairs.index]
        place = labels[labels.nunique().idxmax()].factorize()[0] if labels.size else 0 * pairs.index
        alike = [np.asarray(place), *pairs[["early", "late"]].to_numpy().T]
        return coverage.resale_checks(capped(pairs[HOMES]), pairs["margin"], alike)

    def _fit(self, seen: np.ndarray) -> Any:
        fitted = self.recipe.fit_part(self.sales, seen)
        return self.recipe.finish(fitted) if isinstance(fitted, PriceIndex) else fitted

    def _hedonic(self, fitted: Any, seen: np.ndarray, by: str | None) -> PriceIndex:
        """A plain hedonic index of the sales that were seen. The method's own fit may be one."""
        recipe = self.recipe
        is_plain = recipe.maker is hedonic_index and not recipe.options["estimator"]
        if is_plain and not recipe.steps and recipe.options["features"] == self.features:
            return fitted if by else replace(fitted, local=LocalIndices())
        return hedonic_index(self.sales.subset(seen), self.features, by=by)

    def _testable(self, wanted: np.ndarray | bool, seen: np.ndarray) -> np.ndarray:
        """Those of the wanted sales whose period and levels the fit can know of."""
        codes, table = self.sales.period_codes, self.sales.table
        known = wanted & (codes >= codes[seen].min()) & (codes <= codes[seen].max())
        for name in self.features.categorical:
            known &= table[name].isin(table[name][seen].unique()).to_numpy()
        return known


def _at_most(count: int, wanted: np.ndarray) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(np.flatnonzero(wanted))[:count])
