import gc
import os

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

import hpi_teach as hpi
from hpi_teach.course.checks import progress

matplotlib.use("agg")
os.environ.pop("MPLBACKEND", None)  # kernels started by tests must draw inline
# Tests run side by side, and the threads of their workers and kernels would only fight for cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
gc.set_threshold(50_000)  # search the libraries' many objects for garbage less often
settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def leave_no_trace(tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "FOLDER", tmp_path / "progress")
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def seattle():
    return hpi.datasets.seattle_sales(screen=False)
