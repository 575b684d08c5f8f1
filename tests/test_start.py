"""start.py's decisions. Its installation is what CI itself begins with."""

import importlib.util
from pathlib import Path

import pytest

spec = importlib.util.spec_from_file_location("start", Path(__file__).parents[1] / "start.py")
start = importlib.util.module_from_spec(spec)
spec.loader.exec_module(start)


def test_uv_gets_the_index_that_pip_would_use():
    settings = start.uv_settings(
        ":env:.index-url='https://mirror.example/simple?a=b'\n"
        "global.index-url='https://other.example/simple'\n"
        "install.find-links='\\n/one\\n/two'\n"
        "global.cert='C:\\\\my files\\\\school.pem'\n"
        "global.timeout='60'\n"
    )
    assert settings["UV_INDEX_URL"] == "https://mirror.example/simple?a=b"
    assert settings["UV_FIND_LINKS"] == "/one,/two"
    assert settings["SSL_CERT_FILE"] == r"C:\my files\school.pem"
    assert "UV_INDEX_URL" not in start.uv_settings("")


@pytest.mark.parametrize(
    ("system", "machine", "folder", "advice"),
    [
        ("Darwin", "x86_64", "a", "Colab"),
        ("Windows", "AMD64", "a" * 120, "too long"),
        ("Windows", "AMD64", "a", "Visual C"),
        ("Windows", "ARM64", "a", "ARM"),
    ],
)
def test_a_machine_that_would_fail_is_told_what_to_do(monkeypatch, system, machine, folder, advice):
    def missing(name):
        raise FileNotFoundError(name)

    monkeypatch.setattr(start.platform, "system", lambda: system)
    monkeypatch.setattr(start.platform, "machine", lambda: machine)
    monkeypatch.setattr(start.ctypes, "CDLL", missing)
    monkeypatch.setattr(start, "PROJECT", Path(folder))
    with pytest.raises(SystemExit, match=advice):
        start.main([])
