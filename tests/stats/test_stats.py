"""The ridge regression, the reduced-rank regression and the smoother, against other answers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import BayesianRidge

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
