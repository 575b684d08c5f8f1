"""The first release's saved networks and classical indices give the numbers that they gave."""

import json

import numpy as np
import pandas as pd
import pytest
from release import RELEASED, classical_indices, readings, unpack

import hpi_teach as hpi

INDICES = pd.read_csv(RELEASED / "indices.csv")


@pytest.fixture(scope="module")
def quarters():
    return hpi.datasets.seattle_sales("quarter", screen=False)  # as the release read them


@pytest.mark.parametrize("name", INDICES.columns[1:])
def test_a_classical_index_is_unchanged(name, quarters):
    np.testing.assert_allclose(classical_indices()[name](quarters).values, INDICES[name], atol=1e-4)


@pytest.mark.parametrize("name", ["plain", "linear", "local"])
def test_a_saved_network_reads_as_it_did_and_again_when_saved_anew(name, tmp_path):
    folder, homes = unpack("networks", tmp_path), hpi.datasets.seattle().iloc[::8000]
    expected = json.loads((folder / f"{name}.json").read_text())
    network = hpi.TwoBranchNetwork.load(folder / f"{name}.npz")
    found = readings(network, homes)
    for what, values in expected.items():
        np.testing.assert_allclose(
            np.ravel(found[what]), np.ravel(values), 1e-5, 1e-4, err_msg=what
        )

    network.save(tmp_path / "anew.npz")
    anew = hpi.TwoBranchNetwork.load(tmp_path / "anew.npz")
    np.testing.assert_allclose(anew.predict(homes), expected["predictions"], atol=1e-4)
    np.testing.assert_allclose(anew.residual_index().upper, network.residual_index().upper)
