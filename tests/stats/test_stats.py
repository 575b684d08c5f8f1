"""The ridge regression, the reduced-rank regression and the smoother, against other answers."""

from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import BayesianRidge

import hpi_teach as hpi
from hpi_teach.network.fitting.steps import _prepare
from hpi_teach.network.preparing.regressors import WithinPeriods
from hpi_teach.stats.low_rank import cosines, fit_low_rank
from hpi_teach.stats.ridge import Moments, fit_ridge
from hpi_teach.stats.smoother import smooth_deviations, smooth_path

MONTHS = pd.period_range("2010-01", periods=48, freq="M")


def moments(x, y):
    return Moments(x.T @ x, x.T @ y, y @ y, len(y))


@given(st.integers(0, 99))
def test_one_group_is_scikit_learns_bayesian_ridge(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(200, 40))
    y = x @ random.normal(0, 0.1, 40) + random.normal(0, 0.5, 200)
    ours = fit_ridge(moments(x, y), np.zeros(40, int), usual=0.1, rounds=30)
    theirs = BayesianRidge(fit_intercept=False, tol=1e-9).fit(x, y)
    np.testing.assert_allclose(ours.coefficients, theirs.coef_, atol=1e-3)
    np.testing.assert_allclose(ours.covariance(np.eye(40)), theirs.sigma_, atol=2e-5)


@pytest.mark.parametrize("rank", [0, 1, 2])
def test_as_many_movements_are_found_as_there_are(rank):
    random, curves = np.random.default_rng(rank), cosines((np.arange(20) + 0.5) / 20, 6)
    slopes_by_span = curves[:, :rank] @ random.normal(0, 0.05, (rank, 10))
    x = random.normal(size=(20, 300, 10))
    y = np.einsum("sni,si->sn", x, slopes_by_span) + random.normal(0, 0.1, (20, 300))
    shapes, ridge = fit_low_rank(list(map(moments, x, y)), curves, np.arange(10) // 5, 3)
    assert shapes.shape[1] == rank and (ridge is None) == (rank == 0)
    slopes = ridge.coefficients.reshape(rank, 10) if rank else np.empty((0, 10))
    np.testing.assert_allclose(curves @ shapes @ slopes, slopes_by_span, atol=0.015)


def test_movements_that_are_alike_in_time_are_told_apart_by_their_groups():
    random, curves = np.random.default_rng(0), cosines((np.arange(20) + 0.5) / 20, 6)
    movements = curves[:, :2] @ [[1, 1], [0.6, -0.6]]
    true = np.kron(np.eye(2), np.ones(5)) * random.normal(0, 0.05, 10)
    x = random.normal(size=(20, 300, 10))
    y = np.einsum("sni,si->sn", x, movements @ true) + random.normal(0, 0.1, (20, 300))
    shapes, _ = fit_low_rank(list(map(moments, x, y)), curves, np.arange(10) // 5, 3)
    assert np.abs(np.corrcoef(movements.T, (curves @ shapes).T)[:2, 2:]).max(axis=1).min() > 0.995


@given(st.integers(0, 99), st.floats(-20, 20))
def test_the_smoother_ignores_the_unit_of_money_and_gives_a_valid_covariance(seed, shift):
    measured = np.random.default_rng(seed).normal(0, 0.02, 24).cumsum()
    measured[seed % 24] = np.nan
    one, other = (smooth_path(measured + s, np.eye(24) * 1e-4, MONTHS[:24]) for s in (0, shift))
    np.testing.assert_allclose(other.mean - shift, one.mean, atol=1e-4)
    assert np.linalg.eigvalsh(one.covariance).min() > -1e-9


def test_one_markets_jump_leaves_the_others_flat():
    measured = np.random.default_rng(0).normal(0, 0.02, (10, 48))
    measured[0, 30:] -= 0.15
    struck, *others = smooth_deviations(measured, np.full((10, 48), 0.02**2), MONTHS)
    assert struck.mean[30] - struck.mean[29] == pytest.approx(-0.15, abs=0.02)
    assert max(path.mean.std() for path in others) < 0.005


def test_rounding_does_not_break_a_ridge_fit_of_millions_of_sales():
    """The moments of Seattle's sales, as if each came 300 times."""
    sales = hpi.datasets.seattle_sales()
    regressors, log_prices = _prepare(sales, hpi.datasets.SEATTLE_FEATURES, None)
    once = WithinPeriods(regressors, np.ones(len(sales))).moments(log_prices)
    many = Moments(*(300 * part for part in astuple(once)))
    groups = np.unique(regressors.inputs.kinds, return_inverse=True)[1]
    few, lots = (regressors.times(fit_ridge(m, groups, 0.03, 4).coefficients) for m in (once, many))
    assert np.std(lots - few) < 0.02
