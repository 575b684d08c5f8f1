"""The ridge regression, clusters, random effects and the smoother, against other answers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import BayesianRidge

from hpi_teach.stats.clusters import Clusters
from hpi_teach.stats.design import Design
from hpi_teach.stats.random_effects import fit_random_effects, left_out
from hpi_teach.stats.ridge import Ridge
from hpi_teach.stats.robust import weighted_medians
from hpi_teach.stats.rushes import find_rushes
from hpi_teach.stats.smoother import smooth_deviations, smooth_path

MONTHS = pd.period_range("2010-01", periods=48, freq="M")


def ridge_of(x, periods, weights, folds=0):
    design = Design.from_codes([], [], x)
    return Ridge(design, np.zeros(x.shape[1], int), periods, weights, folds)


@given(st.integers(0, 99))
def test_one_group_is_scikit_learns_bayesian_ridge(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(400, 40))
    y = x @ random.normal(0, 0.1, 40) + random.normal(0, 0.5, 400)
    ours = ridge_of(x, np.zeros(400, int), np.ones(400)).fit(y)
    theirs = BayesianRidge(tol=1e-9).fit(x, y)
    settled = ours.fit(y)
    np.testing.assert_allclose(settled.coefficients, theirs.coef_, atol=1e-3)


@given(st.integers(0, 99))
def test_a_ridge_without_a_fold_is_the_penalised_regression_with_period_dummies(seed):
    random = np.random.default_rng(seed)
    x, weights = random.normal(size=(300, 6)), random.uniform(0.2, 2, 300)
    periods, folds = random.integers(8, size=300), random.integers(3, size=300)
    y = x @ random.normal(0, 0.1, 6) + periods / 10 + random.normal(0, 0.3, 300)
    ridge = ridge_of(x, periods, weights, folds).fit(y)
    columns = np.hstack([x, np.eye(8)[periods]])
    penalty = np.diag([*ridge.penalties, *np.zeros(8)])
    rest = columns.T * weights * (folds != 1)
    expected = np.linalg.solve(rest @ columns + penalty, rest @ y)[:6]
    np.testing.assert_allclose(ridge.without(1), expected, atol=1e-9)

    # A step between two levels errs by its two means, and by the coefficients.
    step = np.array([-1, 1, 0, 0, 0, 0, 0, 0])
    whole = np.linalg.inv(columns.T * weights @ columns + penalty)[6:, 6:]
    of_means = np.diag(1 / np.bincount(periods, weights))
    assert step @ (of_means + ridge.level_covariance(len(step))) @ step == pytest.approx(
        step @ whole @ step
    )


def test_leverage_gives_what_refitting_without_a_unit_gives():
    random = np.random.default_rng(0)
    values, weights, units = random.normal(size=12), random.uniform(1, 2, 12), np.arange(12) // 2

    def shrunk(rows):
        precision = weights[rows].sum() + 4
        return weights[rows] @ values[rows] / precision, 1 / precision

    found = left_out(*shrunk(units >= 0), values, weights, units)
    np.testing.assert_allclose(np.transpose(found), [shrunk(units != unit) for unit in units])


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
    clusters = Clusters.find(period, [floor, estate], errors, np.full(8_000, -1))
    sizes = np.bincount(clusters.codes)[clusters.codes]
    correlations = (1 / clusters.weights - 1) / np.maximum(sizes - 1, 1)  # by Kish's formula
    assert correlations == pytest.approx(shared, abs=0.08)
    assert shared or sizes.max() == 1
    assert not shared or clusters.codes.max() + 1 == 24 * 24


@given(st.integers(0, 999), st.integers(0, 23))
def test_a_rush_is_found_in_any_period_and_a_busy_market_or_a_new_district_is_none(seed, when):
    random = np.random.default_rng(seed)
    period = np.append(random.integers(24, size=1_000), [when] * 300)
    estate, lift = random.integers(12, size=1_300), random.random(1_300) < 0.02
    district = (period >= 12) & (random.random(1_300) < 0.4)
    assert not find_rushes(period, [estate, lift, district]).kinds
    estate[1_000:] = 5
    codes = find_rushes(period, [estate, lift]).codes
    assert np.mean(codes[1_000:] == 0) > 0.9  # it may be those without a lift
    assert (codes[(period != when) | (estate != 5)] < 0).all()


@given(st.integers(0, 99))
def test_weighted_medians_are_the_medians_of_repeated_values(seed):
    random = np.random.default_rng(seed)
    values, (counts, groups) = random.normal(size=30), random.integers(1, 4, (2, 30))
    expected = pd.Series(values.repeat(counts)).groupby(groups.repeat(counts)).median()
    np.testing.assert_allclose(
        weighted_medians(values, counts, groups, 4), expected.reindex(range(4))
    )


def test_the_smoother_follows_ups_and_downs_that_last_one_period():
    periods, held = pd.period_range("2010-01", periods=96, freq="M"), []
    for seed in range(5):
        truth, noise = np.random.default_rng(seed).normal(0, [[0.06], [0.03]], (2, 96))
        path = smooth_path(truth + noise, 0.03**2 * np.eye(96), periods)
        held.append(np.abs(path.mean - truth) < 1.645 * np.sqrt(np.diag(path.covariance)))
    assert 0.85 < np.mean(held) < 0.95
