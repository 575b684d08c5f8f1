"""One fit of a market whose homes differ, for all the tests that only read a network."""

import numpy as np
import pytest

import hpi_teach as hpi


@pytest.fixture(scope="session")
def market():
    return hpi.simulate_market(15_000, differences=1, freq="quarter", seed=7)


@pytest.fixture(scope="session")
def network(market):
    seen = market.sales.subset(np.arange(15_000) >= 2_000)
    return hpi.TwoBranchNetwork(hpi.datasets.SEATTLE_FEATURES).fit(seen, progress=False)


@pytest.fixture(scope="session")
def unseen(market):
    return market.sales.table.head(2_000)
