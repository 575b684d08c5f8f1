"""`PriceIndex`, and its smoother."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hpi_teach as hpi
from hpi_teach.stats.smoother import smooth_path

MONTHS = pd.period_range("2010-01", periods=96, freq="M")
YEARS = np.arange(96) / 12
BOOM = 0.03 * YEARS + 0.1 * np.sin(YEARS) + 0.02 * np.cos(2 * np.pi * YEARS)


@pytest.fixture(scope="module")
def hedonic(seattle):
    return hpi.hedonic_index(seattle, hpi.Features(numeric=["tot_sf", "beds", "baths"]))


def smoothed(truth, spread, seed=0):
    measured = truth + np.random.default_rng(seed).normal(0, spread, 96)
    return measured, smooth_path(measured, spread**2 * np.eye(96), MONTHS)


def test_volatility_matches_the_reference(hedonic, seattle):
    assert hedonic.volatility() == pytest.approx(0.022898, abs=1e-6)
    assert hpi.repeat_sales_index(seattle).volatility() == pytest.approx(0.037437, abs=1e-6)


def test_rebasing_moves_the_interval_too(hedonic, seattle):
    moved = hedonic.rebase("2016-12")
    assert moved.to_frame().loc["2016-12", ["index", "lower", "upper"]].tolist() == [100] * 3
    assert moved.lower["2010-01"] == pytest.approx(1e4 / hedonic.upper["2016-12"])
    assert hedonic.values["2010-01"] == 100
    for period, cause in [("2020-01", "runs from 2010-01 to 2016-12"), ("soon", "not a period")]:
        with pytest.raises(hpi.InputError, match=cause):
            hedonic.rebase(period)


def test_an_index_cannot_be_changed(hedonic):
    before = hedonic.to_frame()
    for series in (hedonic.values, hedonic.counts, hedonic.lower):
        series.iloc[:] = 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        hedonic.method = "mine"
    with pytest.raises(ValueError, match="read-only"):
        hedonic.log_path[0] = 0
    pd.testing.assert_frame_equal(hedonic.to_frame(), before)


@given(st.lists(st.floats(1e-3, 1e9), min_size=2, max_size=30), st.data())
def test_the_base_changes_no_ratio(levels, data):
    index = hpi.PriceIndex.from_series(pd.Series(levels, MONTHS[: len(levels)]))
    base = data.draw(st.integers(0, len(levels) - 1))
    expected = 100 * np.divide(levels, levels[base])
    np.testing.assert_allclose(index.rebase(MONTHS[base]).values, expected)


def test_filling_assumes_steady_growth():
    filled = hpi.PriceIndex.from_series(pd.Series([100, 800], MONTHS[[0, 3]])).fill()
    np.testing.assert_allclose(filled.values, [100, 200, 400, 800])
    assert filled.filled.tolist() == [False, True, True, False]


def test_a_name_stays_text_in_the_display():
    index = hpi.PriceIndex.from_series(pd.Series([1, 2], MONTHS[:2]), "<script>")
    assert "<script>" not in index._repr_html_()


def test_smoothing_halves_the_error_and_its_intervals_cover():
    gains, covered = [], []
    for seed in range(20):
        measured, path = smoothed(BOOM, 0.02, seed)
        gains.append(np.std(path.mean - BOOM) / np.std(measured - BOOM))
        variances = np.diag(path.covariance)
        margin = 1.645 * np.sqrt(variances + variances[0] - 2 * path.covariance[0])
        covered.append(np.abs(path.mean - path.mean[0] - BOOM + BOOM[0])[1:] < margin[1:])
    assert np.mean(gains) < 0.5
    assert 0.82 < np.mean(covered) < 0.97


def test_a_crash_stays_sharp_and_none_is_invented():
    crash = np.diff(smoothed(BOOM - 0.12 * (YEARS >= 5), 0.01)[1].mean)
    assert crash.argmin() == 59 and crash.min() == pytest.approx(-0.12, abs=0.02)
    assert np.abs(np.diff(smoothed(BOOM, 0.01)[1].mean)).max() < 0.03


def test_precise_measurements_are_left_alone_however_rough():
    measured, path = smoothed(np.random.default_rng(1).normal(0, 0.05, 96), 1e-5)
    np.testing.assert_allclose(path.mean, measured, atol=1e-5)


def test_a_gap_is_bridged_with_a_wider_interval():
    sales, truth = hpi.simulate_market(8000, mix_drift=0)
    gap = (sales.period_codes >= 40) & (sales.period_codes < 52)
    whole, bridged = (
        hpi.hedonic_index(part, hpi.datasets.SEATTLE_FEATURES).smooth()
        for part in (sales, sales.subset(~gap))
    )
    assert np.flatnonzero(bridged.filled).tolist() == list(range(40, 52))
    assert hpi.error_against(bridged, truth) < 1.5
    assert (bridged.upper / bridged.lower).iloc[46] > (whole.upper / whole.lower).iloc[46]


def test_a_last_month_with_a_fraction_of_its_sales_is_not_quoted():
    months = pd.period_range("2020-01", periods=6, freq="M").to_timestamp()
    sold = months.repeat([900, 1000, 200, 950, 500, 200])
    index = hpi.median_index(hpi.Sales(pd.DataFrame({"sold": sold, "paid": 9}), "sold", "paid"))
    assert str(index.latest) == "2020-05"
    assert index.warnings() == [
        "Far fewer sales than usual at the end, so not quoted: 200 in 2020-06."
    ]
