"""The ridge regression, clusters, random effects and the smoother, against other answers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import BayesianRidge

from hpi_teach.stats.clusters import Clusters
from hpi_teach.stats.random_effects import fit_random_effects
from hpi_teach.stats.ridge import Moments, fit_ridge
from hpi_teach.stats.robust import weighted_medians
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
    jumps, wobbles = [], []
    for seed in range(4):
        measured = np.random.default_rng(seed).normal(0, 0.02, (10, 48))
        measured[0, 30:] -= 0.15
        struck, *others = smooth_deviations(measured, np.full((10, 48), 0.02**2), MONTHS)
        jumps.append(struck.mean[30] - struck.mean[29])
        wobbles += [path.mean.std() for path in others]
    assert np.mean(jumps) == pytest.approx(-0.15, abs=0.02)
    assert np.quantile(wobbles, 0.9) < 0.005 and max(wobbles) < 0.01


@pytest.mark.parametrize("direction", [1, -1], ids=["a fall that heals", "a bubble that pops"])
def test_a_jump_beside_a_drift_is_inside_its_interval(direction):
    since = np.arange(48) - 24
    dip = (-0.16 * (since >= 0) * (1 - since / 12).clip(0))[::direction]
    jump, into_dip = (np.eye(48)[24] - np.eye(48)[start] for start in (23, 0))
    held = []
    for seed in range(20):
        measured = np.random.default_rng(seed).normal(0, 0.02, (6, 48))
        measured[0] += dip
        path = next(smooth_deviations(measured, np.full((6, 48), 0.02**2), MONTHS))
        margins = [1.645 * np.sqrt(it @ path.covariance @ it) for it in (jump, into_dip)]
        held.append(np.abs([jump, into_dip] @ (path.mean - dip)) < margins)
    assert (np.mean(held, axis=0) >= 0.8).all()


def test_random_effects_of_one_size_are_shrunk_as_the_textbook_says():
    random = np.random.default_rng(0)
    true, precision = random.normal(0, 0.04, 4_000), 1 / 0.04**2
    measured = true + random.normal(0, 0.04, 4_000)
    gram = np.full((4_000, 1, 1), precision)
    means, covariances = fit_random_effects(gram, precision * measured[:, None])
    assert np.polyfit(measured, means[:-1, 0], 1)[0] == pytest.approx(1 / 2, abs=0.03)
    assert covariances[:-1].mean() == pytest.approx(0.04**2 / 2, rel=0.1)
    assert covariances[-1].item() ** 0.5 == pytest.approx(0.04, rel=0.15)


@pytest.mark.parametrize(("shared", "lasting"), [(0, 0), (0.5, 0), (0, 0.5)])
def test_clusters_are_found_where_errors_are_shared_within_a_period_alone(shared, lasting):
    random = np.random.default_rng(0)
    period, estate, floor = random.integers(24, size=(3, 8_000))
    errors = np.sqrt(shared) * random.normal(size=(24, 24))[period, estate]
    errors += np.sqrt(lasting) * random.normal(size=24)[estate] + random.normal(0, 0.5**0.5, 8_000)
    clusters = Clusters.find(period, [floor, estate], errors)
    assert clusters.correlation == pytest.approx(shared, abs=0.08)
    assert not shared or clusters.codes.max() + 1 == 24 * 24


@given(st.integers(0, 99))
def test_weighted_medians_are_the_medians_of_repeated_values(seed):
    random = np.random.default_rng(seed)
    values, (counts, groups) = random.normal(size=30), random.integers(1, 4, (2, 30))
    expected = pd.Series(values.repeat(counts)).groupby(groups.repeat(counts)).median()
    np.testing.assert_allclose(
        weighted_medians(values, counts, groups, 4), expected.reindex(range(4))
    )
