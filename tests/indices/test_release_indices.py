"""What the releases saved, and their classical indices, give the numbers that they gave."""

import json

import numpy as np
import pandas as pd
import pytest
from release import (
    FIRST,
    PUBLISHED,
    RELEASED,
    SECOND,
    classical_indices,
    readings,
    readings_of_homes,
    unpack,
)

import hpi_teach as hpi
from hpi_teach.cli import main

INDICES = pd.read_csv(RELEASED / "indices.csv")
NETWORKS = [(FIRST, name) for name in ["plain", "linear", "local"]]
NETWORKS += [(SECOND, name) for name in ["plain", "linear", "local", "moving", "comparables"]]


@pytest.fixture(scope="module")
def quarters():
    return hpi.datasets.seattle_sales("quarter", screen=False)  # as the release read them


@pytest.mark.parametrize("name", INDICES.columns[1:])
def test_a_classical_index_is_unchanged(name, quarters):
    np.testing.assert_allclose(classical_indices()[name](quarters).values, INDICES[name], atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("release", "name"), NETWORKS)
def test_a_saved_network_reads_as_it_did_and_again_when_saved_anew(release, name, tmp_path):
    folder, homes = unpack("networks", tmp_path, release), hpi.datasets.seattle().iloc[::8000]
    expected = json.loads((folder / f"{name}.json").read_text())
    network = hpi.TwoBranchNetwork.load(folder / f"{name}.npz")
    found = readings(network, homes) | (
        {} if release == FIRST else readings_of_homes(network, homes)
    )
    for what, values in expected.items():
        np.testing.assert_allclose(
            np.ravel(found[what]), np.ravel(values), 1e-5, 1e-4, err_msg=what
        )

    network.save(tmp_path / "anew.npz")
    anew = hpi.TwoBranchNetwork.load(tmp_path / "anew.npz")
    np.testing.assert_allclose(anew.predict(homes), expected["predictions"], atol=1e-4)
    np.testing.assert_allclose(anew.residual_index().upper, network.residual_index().upper)


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_file_gains_periods_and_keeps_every_figure(name, tmp_path, monkeypatch):
    monkeypatch.chdir(unpack("published", tmp_path, SECOND))
    options = ["--freq", "quarter", *PUBLISHED[name], "--extend", name, "--out", "new.csv"]
    assert main(["index", "sales.csv", *options]) == 0
    old, new = (pd.read_csv(file, index_col=[0, 1, 2]) for file in (name, "new.csv"))
    published = old.notna()
    pd.testing.assert_frame_equal(new.loc[old.index].where(published), old)
    assert new.xs("2016Q4", level="period")["index"].notna().all()
