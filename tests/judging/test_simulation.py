"""Homes that differ, local events and late turns, against what the prices themselves show."""

import numpy as np
import pytest

import hpi_teach as hpi

FLAT = {"trend": 0, "cycle": 0, "season": 0, "roughness": 0}


def test_each_price_moves_by_its_own_homes_truth():
    flat = hpi.simulate_market(2000, **FLAT).sales
    sales, truth = hpi.simulate_market(2000, differences=1, local_trends=0.01, local_event=-0.1)
    own = np.log(truth.home_indices(sales.table).to_numpy())
    at_sale = own[np.arange(2000), sales.period_codes] - np.log(100)
    assert np.std(sales.log_prices - flat.log_prices - at_sale) < 1e-3
    assert np.std(own[:, -1]) > 0.05
    np.testing.assert_allclose(np.exp(own.mean(axis=0)), truth.values)
    np.testing.assert_allclose(np.exp(own[:5].mean(axis=0)), truth.of(sales.table.head()).values)


def test_a_local_event_strikes_the_largest_market_alone():
    sales, truth = hpi.simulate_market(2000, **FLAT, local_event=-0.15)
    ends = {name: round(index.values.iloc[-1]) for name, index in truth.local.items()}
    assert ends.pop(str(sales.table["area"].mode()[0])) == 85 and set(ends.values()) == {100}


def test_a_late_turn_takes_the_last_three_periods():
    truth = hpi.simulate_market(2000, **FLAT, late_turn=-0.1).truth
    np.testing.assert_allclose(truth.values.tail(4), [100, 90, 81, 72.9])


def test_monthly_growth_is_as_rough_as_asked_and_persists():
    truth = hpi.simulate_market(2000, **FLAT | {"roughness": 0.003}, years=60).truth
    growth = np.log(truth.values).diff()
    assert growth.std() == pytest.approx(0.003, rel=0.15)
    assert growth.autocorr() == pytest.approx(0.6, abs=0.1)


def test_homes_from_elsewhere_have_no_truth():
    sales, truth = hpi.simulate_market(100)
    with pytest.raises(hpi.InputError, match="rows of the simulated sales"):
        truth.of(sales.table.set_axis(range(1, 101)))
